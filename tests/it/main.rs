mod dialects;
mod recovery;
pub mod support;
