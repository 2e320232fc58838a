mod dialects;
pub mod support;
