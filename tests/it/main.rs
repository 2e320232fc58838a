mod dialects;
mod recovery;
pub mod support;
mod delivery;
mod settings;
