mod api;
mod dialects;
mod outbound;
mod recovery;
pub mod support;
mod delivery;
mod settings;
mod telemetry;
