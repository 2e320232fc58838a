//! How an operator's command reaches the database, whether or not `serve` is running.

use super::output;
use crate::config::Database;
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
    let mut change = ops.change(super::actor()).await?;
    let result = work(&mut change).await?;
    change.commit().await?;
    Ok(result)
}
