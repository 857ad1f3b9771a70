//! What several passes share: analyses, and ways to change a function.

pub mod alias;
pub mod condition;
pub mod constant;
pub mod copy;
pub mod duplicate;
pub mod exposure;
pub mod loop_facts;
pub mod loops;
pub mod preheaders;
pub mod query;
pub mod signs;
