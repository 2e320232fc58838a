//! A program written against a release keeps working: its routes, fields, commands and flags are all still there.
//!
//! The snapshots of OpenAPI and `--help` hold all that was released. Their tests call this module before they compare
//! or update them, so a snapshot can only grow. Each description is broken into one-line facts.

use std::collections::BTreeSet;

use serde_json::Value;

const OPENAPI: &str = include_str!("../api/snapshots/it__api__openapi__openapi.snap");
const HELP: &str = include_str!("../commands/snapshots/it__commands__help__help.snap");

/// A fact is a place, as in `get /readyz 200 .worked`, and what holds there.
type Facts = BTreeSet<(String, String)>;

const REQUIRED: &str = "required";

fn without_front_matter(snapshot: &str) -> &str {
    snapshot.splitn(3, "---\n").nth(2).unwrap()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn resolve<'a>(document: &'a Value, part: &'a Value) -> &'a Value {
    part["$ref"].as_str().map_or(part, |reference| document.pointer(&reference[1..]).unwrap())
}

fn add_schema(facts: &mut Facts, document: &Value, place: &str, schema: &Value) {
    let schema = resolve(document, schema);
    for kind in items(&schema["type"]).chain(schema["type"].is_string().then_some(&schema["type"])) {
        facts.insert((place.to_owned(), format!("type {kind}")));
    }
    facts.extend(items(&schema["enum"]).map(|word| (place.to_owned(), format!("word {word}"))));
    for name in items(&schema["required"]) {
        facts.insert((format!("{place}.{}", name.as_str().unwrap()), REQUIRED.to_owned()));
    }
    for (name, member) in members(&schema["properties"]) {
        facts.insert((format!("{place}.{name}"), "exists".to_owned()));
        add_schema(facts, document, &format!("{place}.{name}"), member);
    }
    if schema["items"].is_object() {
        add_schema(facts, document, &format!("{place}[]"), &schema["items"]);
    }
    for part in ["allOf", "oneOf", "anyOf"].into_iter().flat_map(|keyword| items(&schema[keyword])) {
        add_schema(facts, document, place, part);
    }
}

fn add_body(facts: &mut Facts, document: &Value, place: &str, body: &Value) {
    for (media_type, content) in members(&resolve(document, body)["content"]) {
        facts.insert((place.to_owned(), media_type.clone()));
        add_schema(facts, document, place, &content["schema"]);
    }
}

/// Returns the facts of what callers send, and then those of what they get.
fn api_facts(document: &Value) -> (Facts, Facts) {
    let (mut sent, mut got) = (Facts::new(), Facts::new());
    for (path, methods) in members(&document["paths"]) {
        for (method, operation) in members(methods) {
            let route = format!("{method} {path}");
            sent.insert((route.clone(), operation["operationId"].to_string()));
            for parameter in items(&operation["parameters"]).map(|parameter| resolve(document, parameter)) {
                let place = format!("{route} {}.{}", parameter["in"], parameter["name"]);
                sent.extend((parameter["required"] == true).then(|| (place.clone(), REQUIRED.to_owned())));
                add_schema(&mut sent, document, &place, &parameter["schema"]);
            }
            add_body(&mut sent, document, &format!("{route} body"), &operation["requestBody"]);
            for (status, response) in members(&operation["responses"]) {
                add_body(&mut got, document, &format!("{route} {status} "), response);
            }
        }
    }
    for (name, webhook) in members(&document["webhooks"]) {
        add_body(&mut got, document, &format!("webhook {name} "), &webhook["post"]["requestBody"]);
    }
    (sent, got)
}

/// Lists what `old` promised and `new` does not.
fn api_breaks(old: &Value, new: &Value) -> Vec<String> {
    let ((old_sent, old_got), (new_sent, new_got)) = (api_facts(old), api_facts(new));
    // A text that lists no words may hold any.
    let still_holds = |facts: &Facts, fact: &(String, String)| {
        let lists_words = || facts.iter().any(|(place, what)| *place == fact.0 && what.starts_with("word"));
        facts.contains(fact) || (fact.1.starts_with("word") && !lists_words())
    };
    let dropped_inputs = old_sent.iter().filter(|fact| fact.1 != REQUIRED && !still_holds(&new_sent, fact));
    let dropped_outputs = old_got.iter().filter(|fact| !still_holds(&new_got, fact));
    let mut breaks: Vec<String> =
        dropped_inputs.chain(dropped_outputs).map(|(place, what)| format!("{place} has lost: {what}")).collect();

    // A new member may be required only inside something new.
    for (place, _) in new_sent.difference(&old_sent).filter(|(_, what)| what == REQUIRED) {
        let outer = place.rsplit_once('.').unwrap().0;
        let route = outer.split(" \"").next().unwrap();
        if old_sent.iter().any(|(old_place, _)| old_place == route) {
            breaks.push(format!("{place} is now required"));
        }
    }
    breaks
}

/// Finds each command, with its flags, variables and listed words.
fn help_facts(pages: &str) -> Facts {
    let mut facts = Facts::new();
    for page in pages.split("$ pixhook ").skip(1) {
        let (command, help) = page.split_once('\n').unwrap();
        let mut found = vec!["exists"];
        for line in help.lines().map(str::trim).filter(|line| line.starts_with('-')) {
            let names = line.split("  ").next().unwrap().split([' ', ',', '<', '>', ':']);
            found.extend(names.filter(|name| name.starts_with('-') || name.starts_with("PIXHOOK_")));
        }
        let text = help.split_whitespace().collect::<Vec<_>>().join(" ");
        for label in ["[possible values: ", "[aliases: ", "[alias: ", "[env: "] {
            let lists = text.split(label).skip(1).map(|rest| rest.split(']').next().unwrap());
            found.extend(lists.flat_map(|list| list.split(", ")));
        }
        facts.extend(found.into_iter().map(|what| (command.to_owned(), what.to_owned())));
    }
    facts
}

pub fn assert_api_is_kept(present: &Value) {
    let breaks = api_breaks(&serde_json::from_str(without_front_matter(OPENAPI)).unwrap(), present);
    assert!(breaks.is_empty(), "{breaks:#?}");
}

pub fn assert_commands_are_kept(present: &str) {
    let lost: Vec<_> = help_facts(HELP).difference(&help_facts(present)).cloned().collect();
    assert!(lost.is_empty(), "{lost:#?}");
}

#[test]
fn a_lost_field_or_word_and_a_new_demand_are_found() {
    let released: Value = serde_json::from_str(without_front_matter(OPENAPI)).unwrap();
    for (pointer, replacement, found) in [
        ("/components/schemas/Account/properties", serde_json::json!({}), ".is_active has lost: exists"),
        ("/components/schemas/Status/enum", serde_json::json!(["pending"]), "has lost: word \"expired\""),
        ("/components/schemas/NewAccount/required", serde_json::json!(["name", "id"]), "body.id is now required"),
    ] {
        let mut changed = released.clone();
        *changed.pointer_mut(pointer).unwrap() = replacement;
        assert!(api_breaks(&released, &changed).iter().any(|line| line.ends_with(found)), "{pointer}");
    }
}

#[test]
fn words_and_variables_are_among_the_facts_of_a_command() {
    let facts = help_facts(HELP);
    assert!(facts.contains(&("token create --help".to_owned(), "publisher".to_owned())));
    assert!(facts.contains(&("serve --help".to_owned(), "PIXHOOK_LISTEN".to_owned())));
}
