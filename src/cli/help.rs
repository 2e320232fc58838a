//! How `--help` shows the settings.

use clap::{Arg, Command};

/// Returns the commands and flags as people see them.
pub fn prepare(program: Command) -> Command {
    let program = naming_variables(program);
    let shared: Vec<Arg> = program.get_arguments().cloned().collect();
    program.mut_subcommands(|command| with_settings(command, &[], &shared))
}

/// Gives a command its own copy of each shared setting, hidden unless it uses it.
/// It still takes the hidden ones, so that a script can give every command the same flags.
fn with_settings(mut command: Command, parents: &[&str], shared: &[Arg]) -> Command {
    let name = command.get_name().to_owned();
    let path = [parents, &[&name]].concat();
    for setting in shared {
        if command.get_arguments().all(|own| own.get_id() != setting.get_id()) {
            command = command.arg(setting.clone().hide(!uses(&path, setting.get_id().as_str())));
        }
    }
    command.mut_subcommands(|action| with_settings(action, &path, shared))
}

/// Says whether a command uses one of the settings in `config::Database`.
fn uses(command: &[&str], setting: &str) -> bool {
    let registers_webhooks = matches!(command, ["import"] | ["webhook", "create" | "update"]);
    match (command, setting) {
        (["serve"], _) => true,
        (["archive", "find"] | ["erase"] | ["event", "list"], "archive_url" | "ca_file") => true,
        (["demo" | "publish" | "listen" | "completions"] | ["dialect", "check"] | ["archive", "find"], _) => false,
        (_, "database_url" | "data_dir") => true,
        (_, "master_key" | "master_key_previous" | "migrate") => command != ["migrate"],
        (_, "allow_networks") => registers_webhooks,
        (_, "default_dialect" | "offered_dialects") => {
            registers_webhooks || matches!(command, ["dialect", "add" | "list"])
        }
        _ => false,
    }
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
