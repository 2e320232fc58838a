//! pixhook is a program, not a library: see the README. Nothing here is a stable interface but [`main`].

mod api;
mod archive;
mod cli;
mod config;
mod dialect;
mod dispatch;
#[doc(hidden)]
pub mod embedded;
mod inbound;
mod model;
mod ops;
mod outbound;
mod server;
mod store;
mod telemetry;
mod web;

/// Runs the `pixhook` command.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
