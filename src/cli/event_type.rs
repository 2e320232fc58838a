//! `pixhook event-type`: the types of event that publishers may post.

use std::path::PathBuf;

use serde_json::json;

use super::database::commit;
use super::input;
use super::output::{self, Format};
use crate::ops::Ops;
use crate::ops::registry::event_types::{self, NewEventType};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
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
    },
    /// List the types, the built-in ones too
    List,
}

pub async fn run(Args { action, format }: Args, ops: &Ops) -> anyhow::Result<()> {
    match action {
        Action::Add { name, description, sample } => {
            let sample = sample.as_deref().map(input::read_text).transpose()?;
            let new = NewEventType { name, description, sample };
            let added = commit(ops, async |change| event_types::add(change, new).await).await?;
            let verb = if added.is_new { "Added" } else { "Updated" };
            format.print(&added, format!("{verb} the event type {}.", added.name))
        }
        Action::List => {
            let types = event_types::list(ops).await?;
            let rows = types.iter().map(|one| {
                [one.name.clone(), if one.built_in { "built in" } else { "yours" }.to_owned(), one.description.clone()]
            });
            let table = output::table(["name", "origin", "description"], rows, "");
            format.print(&json!({"event_types": types}), table)
        }
    }
}
