//! The settings that belong to the cluster. The database records them, so a node that lacks one changes nothing.

use std::time::Duration;

use serde_json::json;

use super::{Change, Ops, Result};
use crate::model::Actor;
use crate::model::duration::Period;
use crate::store::cluster as store;
pub use crate::store::cluster::Settings;
use crate::store::history::audit::Entry;

pub const DEFAULT_HOLD_LIMIT: Period = Period(Duration::from_hours(72));
pub const DEFAULT_NOTICE_AFTER: Period = Period(Duration::from_mins(15));

/// Returns the settings of a node that was given these.
pub async fn settings_with(ops: &Ops, given: Settings) -> Result<Settings> {
    Ok(merge(given, store::get(&ops.db.pool).await?.settings))
}

/// Records what a starting node was given, and logs each setting that it takes from the cluster instead.
pub async fn record(ops: &Ops, given: Settings) -> Result<()> {
    let mut settings = store::get(&ops.db.pool).await?.settings;
    if merge(given, settings) != settings {
        let mut change = ops.change(Actor::system()).await?;
        settings = update(&mut change, "settings.update", |recorded| merge(given, recorded)).await?;
        change.commit().await?;
    }

    let given_by_name = json!(given);
    for (name, value) in json!(settings).as_object().into_iter().flatten() {
        if given_by_name[name].is_null() && !value.is_null() {
            tracing::info!("PIXHOOK_{} is not set, so the cluster's stays: {value}", name.to_uppercase());
        }
    }
    if let (Some(given), Some(kept)) = (given.retention, settings.retention)
        && given < kept
    {
        tracing::warn!(
            "PIXHOOK_RETENTION is {given}, and the cluster's stays {kept}: only `pixhook retention set {given}` shortens it"
        );
    }
    Ok(())
}

/// Changes the recorded settings, and returns them.
pub(super) async fn update(
    change: &mut Change,
    action: &'static str,
    changed: impl FnOnce(Settings) -> Settings,
) -> Result<Settings> {
    let before = store::lock(&mut change.tx).await?.settings;
    let after = changed(before);
    if after != before {
        store::set_settings(&mut change.tx, after).await?;
        let entry = |settings| Entry { action, account_id: None, subject: None, details: json!(settings) };
        change.audit(entry(after).compared_with(&entry(before))).await?;
    }
    Ok(after)
}

fn merge(given: Settings, recorded: Settings) -> Settings {
    Settings {
        // A shorter period would remove history, so no node's setting is enough for it.
        retention: given.retention.max(recorded.retention),
        hold_limit: given.hold_limit.or(recorded.hold_limit),
        notice_after: given.notice_after.or(recorded.notice_after),
        console_passwords: given.console_passwords.or(recorded.console_passwords),
    }
}
