//! The chips of the nand2tetris course.
//!
//! This crate is internal to Quad and has no stable interface.
