//! What the fuzz targets share.

pub mod compile;
pub mod hack;
