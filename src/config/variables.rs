//! The variables that settings are read from: secrets in files, names that are misspelt, and `.env` in the
//! working directory. A variable that is already set wins over `.env`.
//!
//! Libraries for this format expand an undefined variable to nothing and cannot name a line, so the
//! parser is here. No message repeats any part of a value, since a value may be a secret.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;
use std::str::Chars;

use anyhow::{Context, anyhow, bail, ensure};
use clap::{Arg, Command};
use regex::Regex;

/// Returns a variable's value. A blank one counts as unset.
pub fn value_of(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Reads the secret of each of these settings whose `NAME_FILE` is set, and returns it under `NAME`.
pub fn secrets_from_files<'a>(settings: impl Iterator<Item = &'a Arg>) -> anyhow::Result<Vec<(String, String)>> {
    let mut secrets = vec![];
    for name in settings.filter_map(secret_variable) {
        let Some(path) = value_of(&format!("{name}_FILE")) else { continue };
        ensure!(value_of(name).is_none(), "{name} and {name}_FILE are both set; keep only one");
        // The path is not shown, because it may be the secret itself, put there by mistake.
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read the file in {name}_FILE"))?;
        let secret = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        ensure!(!secret.trim().is_empty(), "the file in {name}_FILE is empty");
        ensure!(!secret.contains(['\0', '\r', '\n']), "the file in {name}_FILE must hold one line of UTF-8 text");
        secrets.push((name.to_owned(), secret.to_owned()));
    }
    Ok(secrets)
}

/// A setting is marked as a secret with `hide_env_values = true`.
fn secret_variable(setting: &Arg) -> Option<&str> {
    if setting.is_hide_env_values_set() { setting.get_env()?.to_str() } else { None }
}

/// Returns a warning for each `PIXHOOK_` variable that no command reads.
pub fn warn_of_unknown(program: &Command) -> Vec<String> {
    let mut known = BTreeSet::new();
    collect_names(program, &mut known);

    let mut warnings = vec![];
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        let upper_case = name.to_uppercase();
        if upper_case.starts_with("PIXHOOK_")
            && !known.contains(&*name)
            && !is_from_kubernetes(&name, &value.to_string_lossy())
            && let Some(nearest) = nearest(&upper_case, &known)
        {
            warnings.push(format!("{name} is not a setting, and is ignored; the nearest one is {nearest}"));
        }
    }
    warnings
}

/// Kubernetes gives each pod variables that start with the name of each Service, such as `pixhook` or `pixhook-db`.
/// A `PIXHOOK_PORT` of its making holds a URL, so one that a person has set is still warned of.
fn is_from_kubernetes(name: &str, value: &str) -> bool {
    let injected = Regex::new("^(.+)_(SERVICE_HOST|SERVICE_PORT|SERVICE_PORT_.+|PORT_[0-9]+_(TCP|UDP|SCTP).*)$");
    injected.is_ok_and(|injected| injected.is_match(name)) || (name.ends_with("_PORT") && value.contains("://"))
}

fn collect_names(command: &Command, names: &mut BTreeSet<String>) {
    for setting in command.get_arguments() {
        names.extend(setting.get_env().map(|name| name.to_string_lossy().into_owned()));
        names.extend(secret_variable(setting).map(|name| format!("{name}_FILE")));
    }
    for subcommand in command.get_subcommands() {
        collect_names(subcommand, names);
    }
}

/// The prefix is left out of the comparison, so that `PIXHOOK_DATABASE_URL` leads to `DATABASE_URL`.
fn nearest<'a>(name: &str, known: &'a BTreeSet<String>) -> Option<&'a String> {
    let likeness = |other: &str| {
        strsim::normalized_damerau_levenshtein(
            name.trim_start_matches("PIXHOOK_"),
            other.trim_start_matches("PIXHOOK_"),
        )
    };
    known.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
}

const SYNTAX: &str = "expected NAME=value, with a value that has spaces in quotes, and each quote closed";
const BAD_ESCAPE: &str = r"a \ in the value escapes nothing; put the value in single quotes";
const UNDEFINED: &str =
    "a $ in the value names no variable that is set or defined above; to keep the $, put the value in single quotes";

struct Definition {
    line: usize,
    value: String,
}

/// Returns the file's variables, or none if there is no file.
pub fn read_env_file() -> anyhow::Result<Vec<(String, String)>> {
    let text = match std::fs::read_to_string(".env") {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(vec![]),
        text => text.context("cannot read .env as UTF-8 text")?,
    };
    parse_env_file(&text, &|name| std::env::var(name).ok())
}

fn parse_env_file(text: &str, environment: &dyn Fn(&str) -> Option<String>) -> anyhow::Result<Vec<(String, String)>> {
    if let Some(index) = text.lines().position(|line| line.contains(['\0', '\r'])) {
        bail!(".env, line {}: holds a NUL or a lone CR; save the file as UTF-8, with LF or CRLF line ends", index + 1);
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut parser = Parser { rest: text.chars().peekable(), line: 1, environment, defined: BTreeMap::new() };
    while parser.rest.peek().is_some() {
        let line = parser.line;
        parser.read_line().map_err(|cause| anyhow!(".env, line {line}: {cause}"))?;
    }
    Ok(parser.defined.into_iter().map(|(name, definition)| (name, definition.value)).collect())
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    line: usize,
    environment: &'a dyn Fn(&str) -> Option<String>,
    defined: BTreeMap<String, Definition>,
}

impl Parser<'_> {
    /// Reads one line, or several if a quote spans them.
    fn read_line(&mut self) -> anyhow::Result<()> {
        self.skip_spaces();
        if !matches!(self.rest.peek(), None | Some('\n' | '#')) {
            self.read_definition()?;
            self.skip_spaces();
        }
        if self.skip('#') {
            self.take_while(|letter| letter != '\n');
        }
        ensure!(matches!(self.next(), None | Some('\n')), SYNTAX);
        Ok(())
    }

    fn read_definition(&mut self) -> anyhow::Result<()> {
        let line = self.line;
        let mut name = self.read_name()?;
        if name == "export" && self.rest.peek() != Some(&'=') {
            name = self.read_name()?;
        }
        ensure!(self.skip('='), SYNTAX);
        self.skip_spaces();
        let value = if self.rest.peek() == Some(&'#') { String::new() } else { self.read_value()? };

        // systemd and Docker take the last of two values. Taking either could differ from what its writer meant.
        if let Some(earlier) = self.defined.get(&name) {
            ensure!(earlier.value == value, "{name} has another value on line {}; keep only one", earlier.line);
        }
        self.defined.insert(name, Definition { line, value });
        Ok(())
    }

    fn read_name(&mut self) -> anyhow::Result<String> {
        let name = self.take_while(|letter| is_in_name(letter) || letter == '.');
        ensure!(name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'), SYNTAX);
        self.skip_spaces();
        Ok(name)
    }

    fn read_value(&mut self) -> anyhow::Result<String> {
        let mut value = String::new();
        let mut in_double_quotes = false;
        while in_double_quotes || self.rest.peek().is_some_and(|letter| !letter.is_whitespace()) {
            match self.next().context(SYNTAX)? {
                '"' => in_double_quotes = !in_double_quotes,
                '\'' if !in_double_quotes => {
                    value += &self.take_while(|letter| letter != '\'');
                    ensure!(self.skip('\''), SYNTAX);
                }
                '\\' => match self.next() {
                    Some('n') => value.push('\n'),
                    Some(escaped @ ('\\' | '\'' | '"' | '$' | ' ')) => value.push(escaped),
                    _ => bail!(BAD_ESCAPE),
                },
                '$' => value += &self.read_variable().context(UNDEFINED)?,
                letter => value.push(letter),
            }
        }
        Ok(value)
    }

    /// Reads `NAME` or `{NAME}`, and returns that variable's value.
    fn read_variable(&mut self) -> Option<String> {
        let has_braces = self.skip('{');
        let name = self.take_while(|letter| is_in_name(letter) || (has_braces && letter == '.'));
        if has_braces && !self.skip('}') {
            return None;
        }
        (self.environment)(&name).or_else(|| Some(self.defined.get(&name)?.value.clone()))
    }

    fn next(&mut self) -> Option<char> {
        let letter = self.rest.next()?;
        if letter == '\n' {
            self.line += 1;
        }
        Some(letter)
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> String {
        let mut taken = String::new();
        while self.rest.peek().is_some_and(|letter| is_wanted(*letter)) {
            taken.extend(self.next());
        }
        taken
    }

    fn skip(&mut self, letter: char) -> bool {
        self.rest.next_if_eq(&letter).is_some()
    }

    fn skip_spaces(&mut self) {
        self.take_while(|letter| letter.is_whitespace() && letter != '\n');
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value_of_a(text: &str) -> anyhow::Result<String> {
        let variables = parse_env_file(text, &|name| (name == "FROM_OUTSIDE").then(|| "outside".to_owned()))?;
        Ok(variables.into_iter().find(|(name, _)| name == "A").unwrap().1)
    }

    #[test]
    fn values_are_unquoted_and_expanded() {
        for (text, value) in [
            ("A=x#y # it's a comment", "x#y"),
            ("A= # nothing", ""),
            (r#"export A = 'a $b \c "d"'"#, r#"a $b \c "d""#),
            (r#"A="it's \$5\n"\ more"#, "it's $5\n more"),
            ("A='two\r\nlines'\r\n", "two\nlines"),
            ("DB_HOST=db\nA=$DB_HOST:${DB_HOST}x", "db:dbx"),
            ("FROM_OUTSIDE=inside\nA=\"$FROM_OUTSIDE\"", "outside"),
            ("B=\nA=x${B}y", "xy"),
            ("A=same\nA='same'", "same"),
        ] {
            assert_eq!(value_of_a(text).unwrap(), value, "{text}");
        }
    }

    #[test]
    fn a_doubtful_line_is_refused_by_its_number_and_without_its_value() {
        for (text, start) in [
            ("A=hunter2\n\nA=other", ".env, line 3: A has another value on line 1"),
            ("A=\nA=hunter2", ".env, line 2: A has another value on line 1"),
            ("B='1\n2'\nA=pa$hunter2", ".env, line 3: a $"),
            ("A=\"${hunter2}\"", ".env, line 1: a $"),
            ("A=hunter2$", ".env, line 1: a $"),
            ("A=$B\nB=hunter2", ".env, line 1: a $"),
            ("B=1\nA=${B:-hunter2}", ".env, line 2: a $"),
            (r"A=C:\hunter2", r".env, line 1: a \"),
            ("A=\"hunter2\nB=1\n", ".env, line 1: expected NAME=value"),
        ] {
            let message = format!("{:#}", value_of_a(text).unwrap_err());
            assert!(message.starts_with(start) && !message.contains("hunter2"), "{text}: {message}");
        }
    }
}
