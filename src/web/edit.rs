//! Saving an edit form without undoing what a colleague has changed since it was opened.
//!
//! The form remembers a digest of each part as it was shown. A part that the user left alone takes its present value.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::form::{Form, WHOLE, query};
use super::view::View;
use crate::model::{FieldErrors, message};

/// This hidden field holds the digests.
const SHOWN: &str = "shown";

/// Marks a form that has just been filled from the stored values.
pub fn begin(mut form: Form) -> Form {
    form.add(SHOWN, query(digests(&form)));
    form
}

/// Brings `typed` up to date with `present`, which is filled from the values that are stored now.
/// It fails if both have changed one part. Sending the form again then replaces the colleague's value.
pub fn merge(v: &View, typed: &mut Form, present: &Form) -> Result<(), FieldErrors> {
    let shown = typed.remove(SHOWN);
    let shown: BTreeMap<String, String> = form_urlencoded::parse(shown.as_bytes()).into_owned().collect();
    let original = typed.clone();
    let (ours, theirs) = (digests(&original), digests(present));

    let mut conflicts = FieldErrors::default();
    // A form with no digests was not opened from a page of ours, so all of it is meant.
    let parts: BTreeSet<&str> = ours.keys().chain(theirs.keys()).copied().filter(|_| !shown.is_empty()).collect();
    for part in parts {
        let (before, ours, theirs) = (shown.get(part), ours.get(part), theirs.get(part));
        if theirs == before || theirs == ours {
            continue;
        }
        if ours == before {
            typed.fields.retain(|(name, _)| part_of(name) != part);
            typed.fields.extend(present.fields.iter().filter(|(name, _)| part_of(name) == part).cloned());
        } else {
            conflicts
                .add(WHOLE, message!("edit-conflict", field = v.field_label(part), value = in_words(v, present, part)));
        }
    }
    typed.add(SHOWN, query(theirs));
    conflicts.into_result()
}

fn in_words(v: &View, form: &Form, part: &str) -> String {
    let values: Vec<&str> = filled(form, part).into_iter().map(|(_, value)| value).collect();
    match values[..] {
        [] => v.t("empty-or-off").to_owned(),
        ["true"] => v.t("answer-yes").to_owned(),
        _ => values.join(", "),
    }
}

/// Fields that make sense only together are one part.
fn part_of(field: &str) -> &str {
    if field.starts_with("header_") { "headers" } else { field.split('.').next().unwrap_or(field) }
}

/// Lists a part's fields that are not blank, in an order that does not depend on the page's.
fn filled<'a>(form: &'a Form, part: &str) -> Vec<(&'a str, &'a str)> {
    let fields = form.fields.iter().map(|(name, value)| (name.as_str(), value.trim()));
    let mut filled: Vec<_> = fields.filter(|(name, value)| part_of(name) == part && !value.is_empty()).collect();
    filled.sort_unstable();
    filled
}

/// A part that is all blank has no digest.
fn digests(form: &Form) -> BTreeMap<&str, String> {
    let mut digests = BTreeMap::new();
    for part in BTreeSet::from_iter(form.fields.iter().map(|(name, _)| part_of(name))) {
        let fields = filled(form, part);
        if !fields.is_empty() {
            digests.insert(part, hex::encode(&Sha256::digest(query(fields))[..8]));
        }
    }
    digests
}
