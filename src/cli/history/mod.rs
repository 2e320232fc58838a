//! The commands that read, export and remove what has happened.

pub mod audit;
pub mod delivery;
pub mod erase;
pub mod event;
pub mod export;
pub mod retention;
