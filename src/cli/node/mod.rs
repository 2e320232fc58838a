//! The commands that set up and run a node.

pub mod migrate;
pub mod rekey;
pub mod serve;
pub mod startup;
