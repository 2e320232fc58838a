//! The commands for when something goes wrong: seeing it, stopping it and making up for it.

pub mod catch_up;
pub mod emergency;
mod id_file;
pub mod job;
pub mod replay;
pub mod status;
