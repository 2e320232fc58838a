//! The commands.

mod account;
mod audit;
mod brake;
mod cancel;
mod completions;
mod database;
mod delivery;
mod demo;
mod first_start;
mod flags;
mod import;
mod input;
mod job;
mod key;
mod listen;
mod migrate;
mod output;
mod publish;
mod rekey;
mod replay;
mod serve;
mod status;
mod terminal;
mod token;
mod user;
mod webhook;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::config::{self, Database};
use crate::model::{Actor, ActorKind};
use crate::store::describe_error;
use database::with_ops;

/// Sends the webhooks of PIX payments: stored, signed, retried and replayable.
#[derive(clap::Parser)]
#[command(name = "pixhook", version, max_term_width = 110)]
#[command(after_help = "With no command, pixhook serves. Each setting is also a variable, read from .env too.")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    database: Database,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Migrate, then serve the APIs and pages and send deliveries
    Serve(Box<config::Serve>),
    /// Watch the whole job on a throwaway database: register, publish, fail, replay
    Demo(demo::Args),
    /// Show whether all is well: backlog, recent outcomes and failing webhooks
    Status(status::Args),
    /// Find deliveries, and see what each receiver answered
    #[command(alias = "deliveries")]
    Delivery(delivery::Args),
    /// Send deliveries again: by id, by a file of ids, or all that failed or expired and match a filter
    Replay(Box<replay::Args>),
    /// Follow or stop bulk replays
    #[command(alias = "jobs")]
    Job(job::Args),
    /// Fail the pending deliveries that match a filter
    Cancel(Box<cancel::Args>),
    /// Hold all sending on all nodes, while publishing goes on
    Pause(output::Format),
    /// Undo `pause`, and send what was held
    Resume(output::Format),
    /// Show who changed or replayed what, newest first
    Audit(audit::Args),
    /// Manage merchants' accounts
    #[command(alias = "accounts")]
    Account(account::Args),
    /// Manage merchants' API keys
    #[command(alias = "keys")]
    Key(key::Args),
    /// Manage merchants' webhooks, and see which are failing
    #[command(alias = "webhooks")]
    Webhook(Box<webhook::Args>),
    /// Manage the bearer tokens of publishers and operators
    #[command(alias = "tokens")]
    Token(token::Args),
    /// Take over another sender's accounts and webhooks, with their ids and secrets
    Import(import::Args),
    /// Bring the database's schema up to date
    Migrate(migrate::Args),
    /// Seal every stored secret under PIXHOOK_MASTER_KEY, once all nodes have it and the previous key
    Rekey(output::Format),
    /// Manage who signs in to the console and the portal
    User(user::Args),
    /// Post a sample event, or a file of events, to a running service
    Publish(publish::Args),
    /// Receive webhooks on this machine, verify them and print them
    Listen(listen::Args),
    /// Print the script that completes commands and flags in a shell
    Completions(completions::Args),
}

impl Command {
    async fn run(self, database: &Database) -> anyhow::Result<()> {
        match self {
            Self::Serve(settings) => serve::run(*settings, database).await,
            Self::Demo(args) => demo::run(args).await,
            Self::Status(args) => with_ops(database, async |ops| status::run(args, ops).await).await,
            Self::Delivery(args) => with_ops(database, async |ops| delivery::run(args, ops).await).await,
            Self::Replay(args) => with_ops(database, async |ops| replay::run(*args, ops).await).await,
            Self::Job(args) => with_ops(database, async |ops| job::run(args, ops).await).await,
            Self::Cancel(args) => with_ops(database, async |ops| cancel::run(*args, ops).await).await,
            Self::Pause(format) => with_ops(database, async |ops| brake::pause(format, ops).await).await,
            Self::Resume(format) => with_ops(database, async |ops| brake::resume(format, ops).await).await,
            Self::Audit(args) => with_ops(database, async |ops| audit::run(args, ops).await).await,
            Self::Account(args) => with_ops(database, async |ops| account::run(args, ops).await).await,
            Self::Key(args) => with_ops(database, async |ops| key::run(args, ops).await).await,
            Self::Webhook(args) => with_ops(database, async |ops| webhook::run(*args, ops).await).await,
            Self::Token(args) => with_ops(database, async |ops| token::run(args, ops).await).await,
            Self::Import(args) => with_ops(database, async |ops| import::run(args, ops).await).await,
            Self::Migrate(args) => migrate::run(args, database).await,
            Self::User(args) => with_ops(database, async |ops| user::run(args, ops).await).await,
            Self::Rekey(format) => with_ops(database, async |ops| rekey::run(format, ops).await).await,
            Self::Publish(args) => publish::run(args).await,
            Self::Listen(args) => listen::run(args).await,
            Self::Completions(args) => completions::run(args, definition()),
        }
    }
}

pub fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format!("error: {}", describe_error(error.as_ref())));
            ExitCode::FAILURE
        }
    }
}

fn run() -> anyhow::Result<()> {
    config::env_file::load()?;
    let definition = definition();
    let arguments = serving_by_default(&definition, std::env::args_os().collect());
    let cli = Cli::from_arg_matches(&definition.get_matches_from(arguments)).unwrap_or_else(|error| error.exit());

    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(cli.command.run(&cli.database));
    // A name lookup that hangs must not keep the process from ending.
    runtime.shutdown_background();
    result
}

/// Every command and flag, as `--help` and completions show them.
fn definition() -> clap::Command {
    naming_variables(Cli::command())
}

/// A refused value is reported under its variable's name, a blank variable counts as unset, and help shows no values.
fn naming_variables(command: clap::Command) -> clap::Command {
    command.mut_subcommands(naming_variables).mut_args(|arg| {
        let Some(name) = arg.get_env().map(|name| name.to_string_lossy().into_owned()) else { return arg };
        let is_blank = std::env::var(&name).is_ok_and(|value| value.trim().is_empty());
        let arg = if is_blank { arg.env(None) } else { arg };
        let takes_value = arg.get_action().takes_values();
        arg.value_name(&*name.leak()).hide_env(takes_value).hide_env_values(true)
    })
}

fn serving_by_default(definition: &clap::Command, mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_setting =
        |first: &OsString| first.to_string_lossy().starts_with("--") && first != "--help" && first != "--version";
    let names_a_command = arguments.iter().skip(1).any(|argument| definition.find_subcommand(argument).is_some());
    if !names_a_command && arguments.get(1).is_none_or(is_setting) {
        arguments.insert(arguments.len().min(1), "serve".into());
    }
    arguments
}

/// The audit log's name for whoever runs a command.
fn actor() -> Actor {
    let name = ["SUDO_USER", "USER"].into_iter().find_map(|variable| std::env::var(variable).ok());
    let name = name.unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()));
    Actor { kind: ActorKind::Command, name, address: None }
}
