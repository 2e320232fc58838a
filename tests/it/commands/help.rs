//! The commands and flags are a promise to people's scripts, so any change to them shows here.

use super::assert_has;
use crate::support::*;

#[tokio::test]
async fn every_commands_help_is_as_released() {
    let (mut pages, mut to_visit) = (String::new(), vec![Vec::<String>::new()]);
    while let Some(path) = to_visit.pop() {
        let program = pixhook(&[]).args(&path).args(["--help"]).env("PIXHOOK_MASTER_KEY", MASTER_KEY);
        let help = program.run().await.success();
        assert!(!help.contains(MASTER_KEY), "{path:?} shows a secret");

        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let names: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
        to_visit.extend(names.into_iter().rev().map(|name| [&path[..], &[name.to_owned()]].concat()));

        // The commands share the database settings, so they stand once.
        let mut is_shared = false;
        let own = help.lines().filter(|line| {
            if line.starts_with(char::is_alphabetic) {
                is_shared = *line == "Database:" && !path.is_empty();
            }
            !is_shared
        });
        let own: Vec<_> = own.map(str::trim_end).collect();
        let words = [&["pixhook".to_owned()], &path[..]].concat();
        pages += &format!("$ {} --help\n{}\n\n", words.join(" "), own.join("\n").trim_end());
    }
    crate::releases::interfaces::assert_commands_are_kept(&pages);
    insta::assert_snapshot!("help", pages);
}

#[tokio::test]
async fn a_commands_help_lists_only_the_settings_that_it_uses() {
    let settings = ["--database-url", "--master-key", "--archive-url", "--allow-networks", "--dialects", "--retention"];
    for (command, used) in [
        ("serve", &settings[..]),
        ("listen", &[]),
        ("publish", &[]),
        ("dialect check", &[]),
        ("migrate", &["--database-url"]),
        ("token create", &["--database-url", "--master-key"]),
        ("archive find", &["--archive-url"]),
        ("erase", &["--database-url", "--master-key", "--archive-url"]),
        ("event list", &["--database-url", "--master-key", "--archive-url"]),
        ("webhook list", &["--database-url", "--master-key"]),
        ("webhook create", &["--database-url", "--master-key", "--allow-networks", "--dialects"]),
    ] {
        let help = pixhook(&[]).args(command.split(' ')).args(["--help"]).run().await.success();
        let listed: Vec<_> = settings.into_iter().filter(|flag| help.contains(&format!("  {flag} <"))).collect();
        assert_eq!(listed, used, "{command}");
    }
    pixhook(&["--pool-size", "4", "dialect", "check", "owem", "--retention", "9d"]).run().await.success();
}

#[tokio::test]
async fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = pixhook(&["completions", shell]).run().await.success();
        assert_has(&script, "rotate-secret");
        assert_has(&script, "end-to-end-id");
    }
}
