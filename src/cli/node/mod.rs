//! The commands that set up and run a node.

pub mod maintenance;
pub mod serve;
pub mod startup;
