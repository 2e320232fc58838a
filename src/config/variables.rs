//! The variables that settings are read from: secrets in files, and names that are misspelt.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use clap::{Arg, Command};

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
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        let upper_case = name.to_uppercase();
        if upper_case.starts_with("PIXHOOK_")
            && !known.contains(&*name)
            && let Some(nearest) = nearest(&upper_case, &known)
        {
            warnings.push(format!("{name} is not a setting, and is ignored; the nearest one is {nearest}"));
        }
    }
    warnings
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
