//! Checks every use of a message in the source against the files of both languages.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Language, Message, message};

const LANGUAGES: [Language; 2] = [Language::English, Language::Portuguese];

/// One place that names a message.
#[derive(Debug)]
struct Call {
    code: &'static str,
    arguments: Vec<&'static str>,
    /// The pages' `t` can give only a text of one line.
    is_plain: bool,
}

fn read_all(path: &Path) -> String {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| read_all(&entry.unwrap().path())).collect();
    }
    let is_source = path.extension().is_some_and(|ending| ending == "rs" || ending == "html");
    if is_source && !path.ends_with(file!()) { std::fs::read_to_string(path).unwrap() } else { String::new() }
}

/// Splits the text after a call's opening bracket at its own commas.
fn parameters(text: &str) -> Vec<&str> {
    let mut parameters = Vec::new();
    let (mut start, mut depth, mut in_string) = (0, 0, false);
    for (index, c) in text.char_indices() {
        match c {
            '"' => in_string = !in_string,
            _ if in_string => {}
            ',' | ')' if depth == 0 => {
                parameters.push(text[start..index].trim());
                start = index + 1;
                if c == ')' {
                    break;
                }
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    parameters.retain(|parameter| !parameter.is_empty());
    parameters
}

fn calls_in(source: &'static str) -> Vec<Call> {
    let mut calls = Vec::new();
    for opening in ["message!(", ".t(", ".fill(", ".plural("] {
        for (index, _) in source.match_indices(opening) {
            let parameters = parameters(&source[index + opening.len()..]);
            let Some(code) = parameters.first().and_then(|first| first.strip_prefix('"')) else { continue };
            let arguments = match opening {
                ".fill(" => vec![parameters[1].trim_matches('"')],
                ".plural(" => vec!["count"],
                _ => parameters[1..].iter().map(|pair| pair.split('=').next().unwrap().trim()).collect(),
            };
            calls.push(Call { code: code.trim_end_matches('"'), arguments, is_plain: opening == ".t(" });
        }
    }
    calls
}

fn all_calls() -> Vec<Call> {
    calls_in((read_all(Path::new("src")) + &read_all(Path::new("templates"))).leak())
}

/// A call fits if its text exists, needs no other argument, and shows each one that it is given.
fn fits(call: &Call, language: Language) -> bool {
    if call.is_plain {
        return language.plain_text(call.code).is_some();
    }
    ["1", "2"].into_iter().all(|count| {
        let value = |name: &str| if name == "count" { count.to_owned() } else { format!("<{name}>") };
        let mut message = Message::new(call.code);
        for name in &call.arguments {
            message = message.with(name, value(name));
        }
        message.known_text(language).is_some_and(|text| call.arguments.iter().all(|name| text.contains(&value(name))))
    })
}

#[test]
fn every_message_has_a_text_with_its_arguments_in_both_languages() {
    let calls = all_calls();
    for language in LANGUAGES {
        let wrong: Vec<&Call> = calls.iter().filter(|call| !fits(call, language)).collect();
        assert!(wrong.is_empty(), "these do not fit locales/{}: {wrong:#?}", language.tag());
    }
}

#[test]
fn every_text_is_used() {
    let used: BTreeSet<&str> = all_calls().iter().map(|call| call.code).collect();
    for language in LANGUAGES {
        let entries = language.files().lines().filter(|line| line.starts_with(char::is_alphabetic));
        let codes = entries.map(|line| line.split(' ').next().unwrap());
        let unused: Vec<&str> = codes.filter(|code| !used.contains(code)).collect();
        assert!(unused.is_empty(), "nothing uses these of locales/{}: {unused:?}", language.tag());
    }
}

#[test]
fn an_unknown_code_or_a_wrong_argument_is_found() {
    let source = r#"
        message!("too-long", max = limit(1, ")")); v.fill("time-ago", "span", x); v.plural("match-count", n);
        message!("too-lung", max); message!("too-long"); message!("too-long", min); message!("blank", max);
        v.t("too-long"); v.fill("time-ago", "time", x); v.plural("save", n);
    "#;
    let calls = calls_in(source);
    let fitting: Vec<&str> = calls.iter().filter(|call| fits(call, Language::English)).map(|call| call.code).collect();
    assert_eq!((calls.len(), fitting), (10, vec!["too-long", "time-ago", "match-count"]));
}

#[test]
fn counts_follow_the_language_and_other_arguments_stay_as_they_are() {
    let matches = |count: i64| LANGUAGES.map(|language| message!("match-count", count).text(language));
    assert_eq!(matches(0), ["0 deliveries match", "0 entregas encontradas"]);
    assert_eq!(matches(1), ["1 delivery matches", "1 entrega encontrada"]);
    assert_eq!(matches(12_000), ["12,000 deliveries match", "12.000 entregas encontradas"]);
    assert_eq!(message!("too-long", max = 2_048).to_string(), "should be at most 2048 characters");
    assert_eq!(message!("header-twice", key = "{ $key }").to_string(), "can't set { $key } twice");
}
