//! Storing a dialect's file for all nodes, and listing the dialects.

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::{event_types, rehearsal};
use crate::dialect::comparison::Comparison;
use crate::dialect::file::Version;
use crate::dialect::{Dialect, EventKind, Registry, TEST_EVENT, covers};
use crate::model::{FieldErrors, Time, message};
use crate::ops::input::params::{Input, Params};
use crate::ops::{Change, Error, Ops, Result};
use crate::store::history::audit::Entry;
use crate::store::registry::{self as stored, EventTypeRow, VersionRow};

#[derive(Serialize, ToSchema)]
pub struct DialectSummary {
    pub name: String,
    pub title: String,
    pub events: Vec<String>,
    /// Merchants may choose it for a new webhook.
    pub is_offered: bool,
    /// A registration that names no dialect gets it.
    pub is_default: bool,
    /// The first version of a file is 1. A built-in dialect has none.
    pub version: Option<usize>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub updated_at: Option<Time>,
}

#[derive(Serialize, ToSchema)]
pub struct DialectDetail {
    #[serde(flatten)]
    pub summary: DialectSummary,
    /// This is the newest version's file. A built-in dialect has none.
    pub source: Option<String>,
}

#[derive(ToSchema)]
pub struct NewDialect {
    /// This is the text of a dialect file, in TOML.
    #[schema(min_length = 1, max_length = 32768)]
    pub source: String,
    /// True stores nothing, and shows what the file would change in recent events.
    #[schema(required = false)]
    pub dry_run: bool,
}

#[derive(Serialize, ToSchema)]
pub struct AddedDialect {
    pub name: String,
    pub version: usize,
    /// This is false if the file was the newest version already.
    pub is_new: bool,
    /// The file is stored, and yet these may need a fix.
    pub warnings: Vec<String>,
    /// Only a dry run has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Comparison>,
}

impl Input for NewDialect {
    const ONLY_IN_REPLIES: &[&str] = &["name", "title", "events", "is_offered", "is_default", "version", "updated_at"];

    fn read(params: &mut Params) -> Self {
        Self { source: params.get("source").unwrap_or_default(), dry_run: params.get("dry_run").unwrap_or_default() }
    }
}

impl DialectSummary {
    fn new(dialect: &Dialect, registry: &Registry, versions: &[VersionRow]) -> Self {
        let own: Vec<&VersionRow> = versions.iter().filter(|row| row.name == dialect.name()).collect();
        Self {
            name: dialect.name().to_owned(),
            title: dialect.profile.title.clone(),
            events: dialect.catalogue().iter().map(|kind| kind.name.to_string()).collect(),
            is_offered: registry.offer.includes(dialect.name()),
            is_default: registry.offer.default == dialect.name(),
            version: Some(own.len()).filter(|count| *count > 0),
            updated_at: own.last().map(|row| row.added_at),
        }
    }
}

/// Lists the built-in ones first.
pub async fn list(ops: &Ops) -> Result<Vec<DialectSummary>> {
    let registry = ops.registry().await?;
    let versions = stored::versions(&ops.db.pool, None).await?;
    Ok(registry.dialects().iter().map(|dialect| DialectSummary::new(dialect, &registry, &versions)).collect())
}

pub async fn show(ops: &Ops, name: &str) -> Result<DialectDetail> {
    let registry = ops.registry().await?;
    let dialect = registry.dialect(name).ok_or(Error::NotFound("dialect"))?;
    let mut versions = stored::versions(&ops.db.pool, Some(name)).await?;
    let summary = DialectSummary::new(dialect, &registry, &versions);
    Ok(DialectDetail { summary, source: versions.pop().map(|row| row.source) })
}

/// Stores a dialect or a new version of it, with the event types that it names.
pub async fn add(change: &mut Change, NewDialect { source, dry_run }: NewDialect) -> Result<AddedDialect> {
    let version = Version::read_new(&source)
        .map_err(|mistake| FieldErrors::one("source", message!("as-given", text = mistake)))?;
    let name = version.name().to_owned();
    if !dry_run {
        stored::lock(&mut change.tx).await?;
    }
    let earlier = stored::versions(&mut *change.tx, Some(&name)).await?;
    let mut warnings = [version.warnings(), warnings_here(change, &version).await?].concat();
    let is_new = earlier.last().is_none_or(|newest| newest.source != source);
    let number = earlier.len() + usize::from(is_new);

    let registry = change.registry().await?;
    let present = registry.dialect(&name);
    let subscribed = stored::subscribed_types(&mut change.tx, &name).await?;
    let is_dropped = |name: &&str| !version.catalogue().iter().any(|kind| kind.name == **name);
    let takes_nothing = |name: &&str| !version.catalogue().iter().any(|kind| covers(name, &kind.name));
    let named: Vec<&str> = subscribed.iter().map(String::as_str).filter(takes_nothing).collect();
    if is_new && !named.is_empty() {
        return Err(Error::Conflict(message!("dialect-drops-events", items = named.join(", "))));
    }
    let had = present.iter().flat_map(|present| present.catalogue()).map(|kind| &*kind.name);
    let by_pattern: Vec<&str> =
        had.filter(is_dropped).filter(|name| subscribed.iter().any(|taken| covers(taken, name))).collect();
    if !by_pattern.is_empty() {
        warnings.push(format!("Webhooks that take them by a pattern no longer get {}.", by_pattern.join(", ")));
    }
    let mut changes = None;
    if dry_run {
        let settings = present.map(|present| version.changed_settings(present)).unwrap_or_default();
        if !settings.is_empty() {
            warnings.push(format!("It also changes {}.", settings.join(", ")));
        }
        changes = Some(rehearsal::of_recent_events(change, present, &version.into_dialect()).await?);
    } else if is_new {
        let own_types = version.catalogue().iter().filter(|kind| !kind.is_built_in());
        event_types::put_all(change, &own_types.map(event_type_row).collect::<Vec<_>>()).await?;
        let revision = stored::raise_revision(&mut change.tx).await?;
        stored::add_version(&mut change.tx, revision, &name, &source).await?;
        let (subject, details) = (Some(name.clone()), json!({"version": number}));
        change.audit(Entry { action: "dialect.add", account_id: None, subject, details }).await?;
    }
    Ok(AddedDialect { name, version: number, is_new, warnings, changes })
}

/// Warns of a moved ordering key, and of each built-in dialect that shows what the file's templates leave out.
async fn warnings_here(change: &mut Change, version: &Version) -> Result<Vec<String>> {
    let registry = change.registry().await?;
    let mut warnings = Vec::new();
    let moved = registry.dialect(version.name()).map(|before| version.moved_ordering_keys(before)).unwrap_or_default();
    if !moved.is_empty() {
        let effect = "On an ordered webhook, a new event does not wait for a pending one whose key was another";
        warnings.push(format!("The ordering key of {} has moved. {effect}.", moved.join(", ")));
    }
    for dialect in registry.dialects().iter().filter(|dialect| !dialect.is_from_file()) {
        let subscribed = stored::subscribed_types(&mut change.tx, dialect.name()).await?;
        let is_offered = registry.offer.includes(dialect.name());
        // A merchant can add a type to a webhook that it has.
        let is_open = is_offered || !subscribed.is_empty();
        let is_sent = |name: &&str| (is_open && dialect.has(name)) || subscribed.iter().any(|taken| taken == name);
        let types = version.catalogue().iter().map(|kind| &*kind.name).filter(|name| *name != TEST_EVENT);
        let sent: Vec<&str> = types.filter(is_sent).collect();
        if !sent.is_empty() {
            let to_whom = if is_offered {
                "any merchant who chooses it, unless PIXHOOK_DIALECTS leaves it out"
            } else {
                "any merchant who has a webhook in it already"
            };
            warnings.push(format!("{dialect} sends the whole payload of {} to {to_whom}.", sent.join(", ")));
        }
    }
    Ok(warnings)
}

fn event_type_row(kind: &EventKind) -> EventTypeRow {
    let description = Some(kind.meaning.to_string()).filter(|text| !text.is_empty());
    EventTypeRow { name: kind.name.to_string(), description, sample: kind.sample(), is_standard: false }
}
