//! How an operator's command reaches the database, whether or not `serve` is running.

use super::output;
use crate::config::Database;
use crate::model::{Actor, ActorKind};
use crate::ops::{self, Change, Ops};

pub async fn with_ops(database: &Database, work: impl AsyncFnOnce(&Ops) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let opened = database.open().await?;
    // Whoever forgot DATABASE_URL must not believe that they have paused production.
    if let (Some(postgres), None) = (&opened.embedded, &database.data_dir) {
        output::note(format!(
            "DATABASE_URL is not set: using the embedded database in {}",
            postgres.data_dir().display()
        ));
    }
    let result = work(&opened.ops).await;
    opened.close().await;
    result
}

/// Makes one change in the name of whoever runs the command.
pub async fn commit<T>(ops: &Ops, work: impl AsyncFnOnce(&mut Change) -> ops::Result<T>) -> ops::Result<T> {
    let mut change = ops.change(actor()).await?;
    let result = work(&mut change).await?;
    change.commit().await?;
    Ok(result)
}

/// Returns the audit log's name for whoever runs a command.
pub fn actor() -> Actor {
    let name = ["SUDO_USER", "USER"].into_iter().find_map(|variable| std::env::var(variable).ok());
    let name = name.unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()));
    Actor { kind: ActorKind::Command, id: None, name, ..Actor::system() }
}
