//! `pixhook pause` and `pixhook resume`: the emergency brake.

use crate::cli::database::commit;
use crate::cli::output::{self, Format};
use crate::ops::Ops;
use crate::ops::brake::{self, Brake};

pub async fn pause(format: Format, ops: &Ops) -> anyhow::Result<()> {
    let brake = commit(ops, brake::pause).await?;
    format.print(
        &brake,
        format!("Sending is {}. Publishing goes on; `pixhook resume` sends what was held.", state(brake)),
    )
}

pub async fn resume(format: Format, ops: &Ops) -> anyhow::Result<()> {
    let brake = commit(ops, brake::resume).await?;
    format.print(&brake, format!("Sending is {}.", state(brake)))
}

pub fn state(brake: Brake) -> String {
    let Some(since) = brake.paused_at else { return "on".to_owned() };
    let why = if brake.restored_copy { format!(": {}", brake::WHY_A_COPY_WAITS) } else { String::new() };
    format!("PAUSED since {}{why}", output::time(since))
}
