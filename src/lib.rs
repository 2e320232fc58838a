//! pixhook is a program, not a library: see the README. Nothing here is a stable interface but [`main`].

mod dialect;
#[doc(hidden)]
pub mod embedded;
mod model;
mod ops;
mod outbound;
mod store;
mod telemetry;
mod web;

/// Runs the `pixhook` command.
pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
