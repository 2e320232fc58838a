//! Taking data out: the history of deliveries, and the webhooks themselves. Each export is audited before it starts.

pub mod deliveries;
mod spreadsheet;
pub mod webhooks;
