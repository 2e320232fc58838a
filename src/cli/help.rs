//! How `--help` shows the settings.

use clap::{Arg, Command};

/// Returns the commands and flags as people see them.
pub fn prepare(program: Command) -> Command {
    let program = naming_variables(program);
    let shared: Vec<Arg> = program.get_arguments().cloned().collect();
    let is_of_archive = |setting: &Arg| matches!(setting.get_id().as_str(), "archive_url" | "ca_file");
    program.mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        let command = command.mut_subcommands(|action| match (name.as_str(), action.get_name()) {
            ("dialect", "check") => hiding(action, shared.iter()),
            ("archive", "find") => hiding(action, shared.iter().filter(|setting| !is_of_archive(setting))),
            _ => action,
        });
        hiding(command, shared.iter().filter(|setting| !uses(&name, setting.get_id().as_str())))
    })
}

/// Says whether a command uses one of the settings in `config::Database`.
fn uses(command: &str, setting: &str) -> bool {
    match (command, setting) {
        ("serve", _) => true,
        ("demo" | "publish" | "listen" | "completions", _) => false,
        (_, "database_url" | "data_dir") => true,
        (_, "master_key" | "master_key_previous" | "migrate") => command != "migrate",
        ("archive" | "erase" | "erasure" | "job", "archive_url" | "ca_file") => true,
        ("webhook" | "import", "allow_networks") => true,
        ("webhook" | "import" | "dialect", "default_dialect" | "offered_dialects") => true,
        _ => false,
    }
}

/// The command still takes them, so that a script can give every command the same flags.
fn hiding<'a>(command: Command, settings: impl Iterator<Item = &'a Arg>) -> Command {
    let is_own = |setting: &Arg| command.get_arguments().any(|own| own.get_id() == setting.get_id());
    let hidden: Vec<Arg> =
        settings.filter(|setting| !is_own(setting)).map(|setting| setting.clone().hide(true)).collect();
    command.args(hidden)
}

/// A refused value is reported under its variable's name, a blank variable counts as unset, and help shows no values.
fn naming_variables(command: Command) -> Command {
    command.mut_subcommands(naming_variables).mut_args(|arg| {
        let Some(name) = arg.get_env().map(|name| name.to_string_lossy().into_owned()) else { return arg };
        let is_blank = std::env::var(&name).is_ok_and(|value| value.trim().is_empty());
        let arg = if is_blank { arg.env(None) } else { arg };
        let takes_value = arg.get_action().takes_values();
        arg.value_name(&*name.leak()).hide_env(takes_value).hide_env_values(true)
    })
}
