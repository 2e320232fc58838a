//! The README's walk-through, run as it stands. Only the ports are swapped for free ones.

use std::path::Path;

use super::assert_has;
use crate::support::*;

fn blocks(language: &str) -> Vec<&'static str> {
    let readme = include_str!("../../../README.md");
    let section = readme.split_once("## First delivery\n").unwrap().1.split("\n## ").next().unwrap();
    section.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)).collect()
}

fn terminal(script: &str) -> Program {
    let executable_folder = Path::new(env!("CARGO_BIN_EXE_pixhook")).parent().unwrap();
    let mut shell = Program::new("bash").args(["-ec", script]);
    shell.command.env_clear();
    let data_dir = shell.directory().join("data");
    let path = format!("{}:{}", executable_folder.display(), std::env::var("PATH").unwrap());
    shell.env("PATH", path).env("PIXHOOK_DATA_DIR", data_dir).env("PIXHOOK_LISTEN", "127.0.0.1:0")
}

#[tokio::test]
async fn the_walk_through_ends_in_a_verified_delivery() {
    let [serve, listen, register, publish] = blocks("sh\n")[..] else { panic!("expected four blocks of commands") };
    let mut service = terminal(&format!("exec {serve}")).spawn();
    service.wait_for_output("/console/join").await;
    let greeting = service.output();
    let exports: Vec<_> = greeting.lines().filter(|line| line.starts_with("  export ")).collect();
    assert_eq!(exports.len(), 4);

    let listener = terminal(&format!("exec {}", listen.replace("9000", "0"))).spawn();
    let port = listener.wait_for_output("listening on http://127.0.0.1:").await;
    let script = format!("{}\n{}\n{publish}", exports.join("\n"), register.replace("9000", &port));
    assert_has(&terminal(&script).run().await.success(), r#""worked":true"#);

    listener.wait_for_output(r#"{"event_type""#).await;
    let varies = |line: &&str| line.starts_with("received ") || line.starts_with("delivery ");
    for line in blocks("text\n")[0].lines().filter(|line| !varies(line)) {
        assert_has(&listener.output(), line);
    }
    service.end(Signal::TERM).await.success();
}
