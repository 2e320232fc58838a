//! Adding and listing the types of event that publishers may post.

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::dialect::{self, EventKind};
use crate::model::{FieldErrors, Message, limits, message};
use crate::ops::input::params::{Input, Params};
use crate::ops::{Change, Error, Ops, Result};
use crate::store::history::audit::Entry;
use crate::store::registry::{self as stored, EventTypeRow};

#[derive(Serialize, ToSchema)]
pub struct EventType {
    pub name: String,
    pub description: String,
    pub built_in: bool,
    /// This is a payload that could be published.
    #[schema(value_type = Option<Object>)]
    pub sample: Option<Box<RawValue>>,
}

#[derive(ToSchema)]
#[schema(examples(json!({"name": "boleto.paid", "description": "A boleto was paid", "sample": {"id": "b-1"}})))]
pub struct NewEventType {
    /// It has letters, digits and any of `._-:/`.
    #[schema(min_length = 1, max_length = 100)]
    pub name: String,
    #[schema(max_length = 500)]
    pub description: Option<String>,
    /// `pixhook publish` sends this payload, and the API's description shows it.
    #[schema(value_type = Option<Object>)]
    pub sample: Option<String>,
    /// True lets `standard` webhooks take a type that came from a file, with all that the file leaves out. It cannot be undone.
    pub offer_whole_payload: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct AddedEventType {
    pub name: String,
    /// This is false if the type was there already. Its description and its sample were then replaced, if given.
    pub is_new: bool,
    /// The type is stored, and yet these may need a look.
    pub warnings: Vec<String>,
}

impl Input for NewEventType {
    const ONLY_IN_REPLIES: &[&str] = &["built_in", "is_new"];

    fn read(params: &mut Params) -> Self {
        Self {
            name: params.get("name").unwrap_or_default(),
            description: params.get("description"),
            sample: params.take("sample", |json| Ok::<_, Message>(json.to_owned())),
            offer_whole_payload: params.get("offer_whole_payload"),
        }
    }

    fn check(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        errors.add_from("name", dialect::check_own_type_name(&self.name));
        errors.check_line("description", self.description.as_deref().unwrap_or_default(), limits::DESCRIPTION_CHARS);
        errors.add_from("sample", self.sample.as_deref().map(dialect::check_sample).transpose());
        errors
    }
}

impl From<&EventKind> for EventType {
    fn from(kind: &EventKind) -> Self {
        Self {
            name: kind.name.to_string(),
            description: kind.meaning.to_string(),
            built_in: kind.is_built_in(),
            sample: kind.sample().and_then(|sample| RawValue::from_string(sample).ok()),
        }
    }
}

/// Lists the built-in ones first.
pub async fn list(ops: &Ops) -> Result<Vec<EventType>> {
    Ok(ops.registry().await?.event_types().map(EventType::from).collect())
}

pub async fn add(change: &mut Change, new: NewEventType) -> Result<AddedEventType> {
    new.check().into_result()?;
    stored::lock(&mut change.tx).await?;
    let registry = change.registry().await?;
    let NewEventType { name, description, sample, offer_whole_payload } = new;
    let is_new = registry.own_type(&name).is_none();
    // Offering a file's type shows what the file leaves out, so it must be asked for.
    let is_standard = is_new || registry.is_standard(&name) || offer_whole_payload == Some(true);
    if is_standard && offer_whole_payload == Some(false) {
        return Err(FieldErrors::one("offer_whole_payload", message!("type-is-offered")).into());
    }
    let warnings = if is_standard {
        let files = registry.dialects().iter().filter(|dialect| dialect.is_from_file() && dialect.has(&name));
        let effect =
            "merchants can see its sample and its whole payload, also of past events and what that file leaves out";
        files.map(|file| format!("{file} has this type too. Through the standard dialect, {effect}.")).collect()
    } else {
        let how =
            "To offer them its whole payload for good, give --offer-whole-payload, or in the API offer_whole_payload";
        vec![format!("It came from a file, and is still not offered to standard webhooks. {how}.")]
    };

    let row =
        EventTypeRow { name: name.clone(), description, sample: sample.as_deref().map(dialect::compact), is_standard };
    if put_all(change, &[row]).await? {
        stored::raise_revision(&mut change.tx).await?;
    }
    Ok(AddedEventType { name, is_new, warnings })
}

/// Says whether anything changed. The caller holds the registry's lock, has changed nothing yet, and raises the revision.
pub(super) async fn put_all(change: &mut Change, rows: &[EventTypeRow]) -> Result<bool> {
    let registry = change.registry().await?;
    let present = registry.event_types().filter(|kind| !kind.is_built_in()).count();
    if present + rows.iter().filter(|row| registry.own_type(&row.name).is_none()).count() > limits::OWN_EVENT_TYPES {
        return Err(Error::Unprocessable(message!("too-many-event-types", max = limits::OWN_EVENT_TYPES)));
    }
    let mut changed = false;
    for row in rows {
        if stored::put_event_type(&mut change.tx, row).await? {
            let (subject, details) = (Some(row.name.clone()), json!({"description": row.description}));
            change.audit(Entry { action: "event_type.add", account_id: None, subject, details }).await?;
            changed = true;
        }
    }
    Ok(changed)
}
