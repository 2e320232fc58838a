//! The commands.

mod access;
mod database;
mod demo;
mod flags;
mod help;
mod history;
mod incidents;
mod input;
mod listen;
mod merchants;
mod node;
mod output;
mod publish;
mod registry;
mod rehearsal;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches};
use database::with_ops;
use history::{audit, delivery, erase, event, export, retention};
use incidents::{emergency, job, replay, status};
use merchants::{account, import, key, webhook};
use node::{maintenance, serve, startup};

use crate::config::{self, Database};
use crate::model::JobKind;
use crate::store::describe_error;
use crate::telemetry::{self, LogGuard};

/// An ending node waits this long for someone to read its last lines.
const LAST_LINES_TIMEOUT: Duration = Duration::from_secs(2);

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
    /// Find published events, whether or not a webhook got them
    #[command(alias = "events")]
    Event(event::Args),
    /// Send deliveries again: by id, by a file of ids, or all that failed or expired and match a filter
    Replay(Box<replay::Args>),
    /// Follow or stop bulk replays, cancellations, retractions and erasures
    #[command(alias = "jobs")]
    Job(job::Args),
    /// Fail the pending deliveries that match a filter
    Cancel(Box<emergency::CancelArgs>),
    /// Remove a payer's data from the history and the archive, for LGPD
    Erase(erase::Args),
    /// The same as `job`, for erasures alone
    #[command(alias = "erasures")]
    Erasure(job::Args),
    /// Hold all sending on all nodes, while publishing goes on
    Pause(output::Format),
    /// Undo `pause`, and send what was held
    Resume(output::Format),
    /// Show who changed or replayed what, newest first
    Audit(audit::Args),
    /// Set how long the database keeps events
    Retention(retention::RetentionArgs),
    /// Find events that retention has moved to the archive
    Archive(retention::ArchiveArgs),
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
    Token(access::TokenArgs),
    /// Add your own formats from files, and list the dialects
    #[command(alias = "dialects")]
    Dialect(registry::DialectArgs),
    /// Add your own types of event, and list them all
    #[command(alias = "event-types")]
    EventType(registry::EventTypeArgs),
    /// Take over another sender's accounts and webhooks, with their ids and secrets
    Import(import::Args),
    /// Write deliveries or webhooks to standard output, as a file
    Export(export::Args),
    /// Bring the database's schema up to date
    Migrate,
    /// Seal every stored secret under PIXHOOK_MASTER_KEY, once all nodes have it and the previous key
    Rekey(output::Format),
    /// Manage who signs in to the console and the portal
    User(access::UserArgs),
    /// Post a sample event, or a file of events, to a running service
    Publish(publish::Args),
    /// Receive webhooks on this machine, verify them and print them
    Listen(listen::Args),
    /// Print the script that completes commands and flags in a shell
    Completions(CompletionsArgs),
}

impl Command {
    fn reads_database_url(&self) -> bool {
        match self {
            Self::Dialect(args) => args.needs_database(),
            _ => !matches!(self, Self::Demo(_) | Self::Publish(_) | Self::Listen(_) | Self::Completions(_)),
        }
    }

    async fn run(self, database: &Database) -> anyhow::Result<()> {
        match self {
            Self::Serve(settings) => serve::run(*settings, database).await,
            Self::Demo(args) => demo::run(args).await,
            Self::Status(args) => with_ops(database, async |ops| status::run(args, ops).await).await,
            Self::Delivery(args) => with_ops(database, async |ops| delivery::run(args, ops).await).await,
            Self::Event(args) => with_ops(database, async |ops| event::run(args, ops).await).await,
            Self::Replay(args) => with_ops(database, async |ops| replay::run(*args, ops).await).await,
            Self::Job(args) => with_ops(database, async |ops| job::run(args, None, ops).await).await,
            Self::Cancel(args) => with_ops(database, async |ops| emergency::cancel(*args, ops).await).await,
            Self::Erase(args) => with_ops(database, async |ops| erase::run(args, ops).await).await,
            Self::Erasure(args) => {
                with_ops(database, async |ops| job::run(args, Some(JobKind::Erasure), ops).await).await
            }
            Self::Pause(format) => with_ops(database, async |ops| emergency::pause(format, ops).await).await,
            Self::Resume(format) => with_ops(database, async |ops| emergency::resume(format, ops).await).await,
            Self::Audit(args) => with_ops(database, async |ops| audit::run(args, ops).await).await,
            Self::Retention(args) => with_ops(database, async |ops| retention::run_retention(args, ops).await).await,
            Self::Archive(args) => retention::run_archive(args, database).await,
            Self::Account(args) => with_ops(database, async |ops| account::run(args, ops).await).await,
            Self::Key(args) => with_ops(database, async |ops| key::run(args, ops).await).await,
            Self::Webhook(args) => with_ops(database, async |ops| webhook::run(*args, ops).await).await,
            Self::Token(args) => with_ops(database, async |ops| access::run_token(args, ops).await).await,
            Self::Dialect(args) => registry::run_dialect(args, database).await,
            Self::EventType(args) => with_ops(database, async |ops| registry::run_event_type(args, ops).await).await,
            Self::Import(args) => with_ops(database, async |ops| import::run(args, ops).await).await,
            Self::Export(args) => with_ops(database, async |ops| export::run(args, ops).await).await,
            Self::Migrate => maintenance::migrate(database).await,
            Self::User(args) => with_ops(database, async |ops| access::run_user(args, ops).await).await,
            Self::Rekey(format) => with_ops(database, async |ops| maintenance::rekey(format, ops).await).await,
            Self::Publish(args) => publish::run(args).await,
            Self::Listen(args) => listen::run(args).await,
            Self::Completions(args) => print_completions(args, help::prepare(Cli::command())),
        }
    }
}

pub fn main() -> ExitCode {
    let mut log = None;
    let result = run(&mut log);
    let code = if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    let report = move || {
        if let Err(error) = result {
            output::note(format!("error: {}", describe_error(error.as_ref())));
        }
    };
    match log {
        Some(log) => finish_log(log, report),
        None => report(),
    }
    code
}

/// Writes a node's last lines from another thread, so that a log that nobody reads cannot keep it from ending.
fn finish_log(log: LogGuard, report: impl FnOnce() + Send + 'static) {
    let (written, wait) = mpsc::channel();
    std::thread::spawn(move || {
        drop(log);
        report();
        written.send(())
    });
    let _ = wait.recv_timeout(LAST_LINES_TIMEOUT);
}

/// Leaves the log's guard in `log` if the command keeps a log.
fn run(log: &mut Option<LogGuard>) -> anyhow::Result<()> {
    startup::load_env_file()?;
    let program = Cli::command();
    let arguments = serving_by_default(&program, std::env::args_os().collect());
    if let Some(command) = named_command(&program, &arguments) {
        startup::load_secret_files(&program, command)?;
    }
    // clap reads the variables as it builds a definition, so this one is built after the secrets are in place.
    let matches = help::prepare(Cli::command()).get_matches_from(arguments);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());

    let mut warnings = config::variables::warn_of_unknown(&program);
    if cli.command.reads_database_url() {
        warnings.extend(startup::prepare_database_url(&cli.database)?);
    }
    if let Command::Serve(settings) = &cli.command {
        *log = Some(telemetry::start_logging(&settings.logs));
    }
    for warning in warnings {
        match log {
            Some(_) => tracing::warn!("{warning}"),
            None => output::note(format!("warning: {warning}")),
        }
    }

    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(cli.command.run(&cli.database));
    // A name lookup that hangs must not keep the process from ending.
    runtime.shutdown_background();
    result
}

fn named_command<'a>(definition: &'a clap::Command, arguments: &[OsString]) -> Option<&'a clap::Command> {
    arguments.iter().skip(1).find_map(|argument| definition.find_subcommand(argument))
}

fn serving_by_default(definition: &clap::Command, mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_setting =
        |first: &OsString| first.to_string_lossy().starts_with("--") && first != "--help" && first != "--version";
    if named_command(definition, &arguments).is_none() && arguments.get(1).is_none_or(is_setting) {
        arguments.insert(arguments.len().min(1), "serve".into());
    }
    arguments
}

#[derive(clap::Args)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

fn print_completions(args: CompletionsArgs, mut command: clap::Command) -> anyhow::Result<()> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "pixhook", &mut script);
    output::write_line(String::from_utf8(script)?.trim_end())
}
