//! `pixhook dialect` and `pixhook event-type`: the operator's own formats, and the types that publishers may post.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use serde::Serialize;
use serde_json::json;

use super::database::{commit, with_ops};
use super::output::{self, Format};
use super::{flags, input, rehearsal};
use crate::config::Database;
use crate::dialect::file::{Mistake, Version};
use crate::dialect::{Dialect, EventKind, SampleRequest};
use crate::ops::Ops;
use crate::ops::registry::dialects::{self, AddedDialect, DialectSummary, NewDialect};
use crate::ops::registry::event_types::{self, NewEventType};

const SAMPLE_URL: &str = "https://shop.example/hook";

pub type DialectArgs = flags::Subcommands<DialectAction>;

#[derive(clap::Subcommand)]
pub enum DialectAction {
    /// Check a file, and print a sample request for each of its events. It needs no database
    Check {
        /// TOML, - for standard input, or the name of a built-in dialect
        file: PathBuf,
        /// Instead, compare its requests with those that another sender made, in JSON Lines. It exits 1 if any differs
        #[arg(long, value_name = "RECORDING")]
        against: Option<PathBuf>,
    },
    /// Store a file's dialect for all nodes, or a new version of it, and add the event types that it names
    Add {
        /// TOML, or - for standard input
        file: PathBuf,
        /// Store nothing, and show what it would change in recent events
        #[arg(long)]
        dry_run: bool,
    },
    /// List the dialects, the built-in ones too
    List,
    /// Print the newest file of a dialect
    Show { name: String },
}

#[derive(Serialize)]
struct Sample {
    event_type: String,
    #[serde(flatten)]
    request: SampleRequest,
}

impl DialectArgs {
    pub fn needs_database(&self) -> bool {
        !matches!(self.action, DialectAction::Check { .. })
    }
}

pub async fn run_dialect(DialectArgs { action, format }: DialectArgs, database: &Database) -> anyhow::Result<()> {
    match action {
        DialectAction::Check { file, against } => {
            let (warnings, dialect) = match file.to_str().and_then(Dialect::built_in) {
                Some(built_in) => (Vec::new(), built_in.clone()),
                None => read_dialect(&file).map(|(_, version)| (version.warnings(), version.into_dialect()))?,
            };
            match against {
                Some(recording) => rehearsal::run(dialect, &recording, format),
                None => check(&dialect, &warnings, format),
            }
        }
        DialectAction::Add { file, dry_run } => {
            let (source, _) = read_dialect(&file)?;
            with_ops(database, async |ops| add(ops, NewDialect { source, dry_run }, format).await).await
        }
        DialectAction::List => with_ops(database, async |ops| list(ops, format).await).await,
        DialectAction::Show { name } => with_ops(database, async |ops| show(ops, &name, format).await).await,
    }
}

/// Returns a file's text and its dialect. The error shows the line of the mistake.
pub fn read_dialect(path: &Path) -> anyhow::Result<(String, Version)> {
    let source = input::read_text(path)?;
    let version = Version::read_new(&source).map_err(|Mistake { line, cause, .. }| {
        let text = output::clean(source.lines().nth(line - 1).unwrap_or_default());
        anyhow!("{}, line {line}: {}\n  {line} | {text}", path.display(), output::clean(&cause))
    })?;
    Ok((source, version))
}

fn check(dialect: &Dialect, warnings: &[String], format: Format) -> anyhow::Result<()> {
    // Only an event with no sample can fail here, and a warning says so.
    let samples: Vec<Sample> = dialect.kinds_with_test().filter_map(|kind| Sample::of(dialect, kind)).collect();
    let described: Vec<String> = samples.iter().map(Sample::describe).collect();
    let verdict = if warnings.is_empty() { "is good" } else { "can be added" };
    let text = format!("{}\n\nThe file of {dialect} {verdict}.{}", described.join("\n\n"), as_lines(warnings));
    format.print(&json!({"name": dialect.name(), "samples": samples, "warnings": warnings}), text)
}

fn as_lines(warnings: &[String]) -> String {
    warnings.iter().map(|warning| format!("\nWarning: {}", output::clean(warning))).collect()
}

async fn add(ops: &Ops, new: NewDialect, format: Format) -> anyhow::Result<()> {
    let added = commit(ops, async |change| dialects::add(change, new).await).await?;
    let AddedDialect { name, version, is_new, warnings, changes } = &added;
    let text = if let Some(changes) = changes {
        let changes = rehearsal::describe(changes, "recent event", "recent events");
        format!("{changes}\n\nThis was a dry run of version {version} of {name}, so nothing was stored.")
    } else if *is_new {
        format!("Stored version {version} of {name}. All nodes use it from now on.")
    } else {
        format!("This is version {version} of {name} already.")
    };
    format.print(&added, text + &as_lines(warnings))
}

async fn list(ops: &Ops, format: Format) -> anyhow::Result<()> {
    let dialects = dialects::list(ops).await?;
    let row = |dialect: &DialectSummary| {
        let offered = match (dialect.is_default, dialect.is_offered) {
            (true, _) => "yes, the default",
            (false, true) => "yes",
            (false, false) => "no",
        };
        let version = dialect.version.map_or("built in".to_owned(), |version| version.to_string());
        [dialect.name.clone(), dialect.title.clone(), version, dialect.events.len().to_string(), offered.to_owned()]
    };
    let table = output::table(["name", "title", "version", "events", "offered"], dialects.iter().map(row), "");
    format.print(&json!({"dialects": dialects}), table)
}

async fn show(ops: &Ops, name: &str, format: Format) -> anyhow::Result<()> {
    let dialect = dialects::show(ops, name).await.context("`pixhook dialect list` has the names")?;
    let built_in =
        || format!("{name} is built in, and has no file. Its events: {}", output::list(&dialect.summary.events));
    // The line end that printing adds is the file's own last one, so that adding it again changes nothing.
    let file = dialect.source.as_deref().map(|source| source.strip_suffix('\n').unwrap_or(source).to_owned());
    format.print(&dialect, file.unwrap_or_else(built_in))
}

impl Sample {
    fn of(dialect: &Dialect, kind: &EventKind) -> Option<Self> {
        let request = dialect.sample_request(kind, SAMPLE_URL, None).ok()?;
        Some(Self { event_type: kind.name.to_string(), request })
    }

    fn describe(&self) -> String {
        let SampleRequest { url, headers, body, secret } = &self.request;
        let mut lines = vec![format!("# {}, with the secret {secret}", self.event_type), format!("POST {url}")];
        lines.extend(headers.iter().map(|(name, value)| format!("{name}: {value}")));
        lines.extend([""].into_iter().chain(body.lines()).map(str::to_owned));
        lines.iter().map(|line| output::clean(line)).collect::<Vec<_>>().join("\n")
    }
}

pub type EventTypeArgs = flags::Subcommands<EventTypeAction>;

#[derive(clap::Subcommand)]
pub enum EventTypeAction {
    /// Add a type of your own, which publishers may post and `standard` webhooks may take
    Add {
        /// Such as boleto.paid
        name: String,
        /// What it means, for the merchant who chooses among the types
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        /// A payload in JSON, for `pixhook publish` and the API's description; - is standard input
        #[arg(long, value_name = "FILE")]
        sample: Option<PathBuf>,
        /// Let standard webhooks take a type that came from a file, with all that the file leaves out. It cannot be undone
        #[arg(long)]
        offer_whole_payload: bool,
    },
    /// List the types, the built-in ones too
    List,
}

pub async fn run_event_type(EventTypeArgs { action, format }: EventTypeArgs, ops: &Ops) -> anyhow::Result<()> {
    match action {
        EventTypeAction::Add { name, description, sample, offer_whole_payload } => {
            let sample = sample.as_deref().map(input::read_text).transpose()?;
            let new =
                NewEventType { name, description, sample, offer_whole_payload: offer_whole_payload.then_some(true) };
            let added = commit(ops, async |change| event_types::add(change, new).await).await?;
            let verb = if added.is_new { "Added" } else { "Updated" };
            format.print(&added, format!("{verb} the event type {}.{}", added.name, as_lines(&added.warnings)))
        }
        EventTypeAction::List => {
            let types = event_types::list(ops).await?;
            let rows = types.iter().map(|one| {
                [one.name.clone(), if one.built_in { "built in" } else { "yours" }.to_owned(), one.description.clone()]
            });
            let table = output::table(["name", "origin", "description"], rows, "");
            format.print(&json!({"event_types": types}), table)
        }
    }
}
