//! The database that pixhook runs by itself when `DATABASE_URL` is not set.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use pixhook::embedded::Postgres;
use rustix::process::{Pid, geteuid, kill_process, test_kill_process};
use tempfile::TempDir;

use crate::support::*;

fn scratch() -> TempDir {
    tempfile::Builder::new().prefix("pixhook-test-").tempdir_in("/tmp").unwrap()
}

fn on(data_dir: &Path, arguments: &[&str]) -> Program {
    pixhook(arguments).env("PIXHOOK_DATA_DIR", data_dir)
}

async fn serve(data_dir: &Path) -> (Process, Api) {
    let process = on(data_dir, &["serve"]).spawn();
    let address = process.wait_for_output("listening on http://").await;
    (process, Api::at(&format!("http://{address}")))
}

async fn new_token(data_dir: &Path, name: &str) -> String {
    text(&on(data_dir, &["token", "create", "--role", "viewer", "--name", name, "--json"]).run().await.json()["token"])
}

async fn assert_accepts(api: &Api, token: &str) {
    api.with_token(token).get("/api/admin/accounts").await.expect(200);
}

fn pid_file(data_dir: &Path) -> PathBuf {
    data_dir.join("postgres/postmaster.pid")
}

fn pid_file_lines(data_dir: &Path) -> Vec<String> {
    fs::read_to_string(pid_file(data_dir)).unwrap().lines().map(str::to_owned).collect()
}

fn postmaster(data_dir: &Path) -> Pid {
    Pid::from_raw(pid_file_lines(data_dir)[0].parse().unwrap()).unwrap()
}

#[tokio::test]
async fn the_server_lives_as_long_as_its_users_and_keeps_their_data() {
    let scratch = scratch();
    let data_dir = &scratch.path().join("São Paulo, \"dados\"");

    let (early, concurrent) = tokio::join!(new_token(data_dir, "early"), new_token(data_dir, "concurrent"));
    assert!(!pid_file(data_dir).exists(), "the last command stops the server");
    assert_eq!(fs::metadata(data_dir.join("master.key")).unwrap().permissions().mode() & 0o777, 0o600);

    let (mut node, api) = serve(data_dir).await;
    let server = postmaster(data_dir);
    for token in [&early, &concurrent, &new_token(data_dir, "beside").await] {
        assert_accepts(&api, token).await;
    }
    assert_eq!(postmaster(data_dir), server, "a command joins the server of `serve`, and leaves it running");

    node.end(Signal::KILL).await;
    until("the server to end after kill -9", async || test_kill_process(server).is_err()).await;

    let (mut node, api) = serve(data_dir).await;
    assert_accepts(&api, &early).await;
    node.end(Signal::INT).await.success();
    assert!(!pid_file(data_dir).exists());
}

#[tokio::test]
async fn what_a_power_cut_leaves_does_not_block_the_next_start() {
    let scratch = scratch();
    let data_dir = scratch.path();
    fs::create_dir_all(data_dir.join("postgres.new/half-made")).unwrap();
    let (mut node, _) = serve(data_dir).await;
    let token = new_token(data_dir, "before").await;
    let mut stale = pid_file_lines(data_dir);
    kill_process(postmaster(data_dir), Signal::KILL).unwrap();
    node.end(Signal::KILL).await;

    // After a restart of the machine, the old id may be that of another process of the same user.
    let mut bystander = Program::new("sleep").args(["600"]);
    bystander.command.uid(fs::metadata(pid_file(data_dir)).unwrap().uid());
    let mut bystander = bystander.spawn();
    stale[0] = bystander.pid().as_raw_nonzero().to_string();

    for leftover in [stale.join("\n"), String::new()] {
        fs::write(pid_file(data_dir), leftover).unwrap();
        let (mut node, api) = serve(data_dir).await;
        assert_accepts(&api, &token).await;
        node.end(Signal::TERM).await.success();
    }
    let end = bystander.end(Signal::TERM).await.status;
    assert_eq!(end.signal(), Some(Signal::TERM.as_raw()), "it was left alone");
}

#[tokio::test]
async fn a_path_too_long_for_a_socket_works_and_the_server_is_private_and_durable() {
    let scratch = scratch();
    let postgres = Postgres::open(&scratch.path().join("long".repeat(40))).await.unwrap();
    let socket_dir = postgres.socket_path().parent().unwrap().to_owned();
    assert_eq!(fs::metadata(&socket_dir).unwrap().permissions().mode() & 0o777, 0o700);

    let settings = ["-XAt", "-c", "SHOW fsync", "-c", "SHOW synchronous_commit", "-c", "SHOW listen_addresses"];
    assert_eq!(postgres_program("psql").args(settings).args([postgres.url()]).run().await.success(), "on\non\n\n");
    postgres.close().await;
    assert!(!socket_dir.exists());
}

/// CI relies on this to run the suite on a second version.
#[tokio::test]
async fn no_server_on_the_path_is_newer_than_the_one_chosen() {
    let chosen: i32 = Database::empty().await.value("SELECT current_setting('server_version_num')::int / 10000").await;
    assert!(chosen >= 14);
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap()) {
        if folder.join("initdb").is_file() {
            let printed = Program::new(folder.join("postgres")).args(["--version"]).run().await.success();
            let major = printed.split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty());
            assert!(major.unwrap().parse::<i32>().unwrap() <= chosen, "{printed}");
        }
    }
}

#[tokio::test]
async fn a_temporary_server_takes_its_files_with_it() {
    let postgres = Postgres::temporary(&[]).await.unwrap();
    let (data_dir, server) = (postgres.data_dir().to_owned(), postmaster(postgres.data_dir()));
    drop(postgres);
    until("its files to go", async || !data_dir.exists()).await;
    assert!(test_kill_process(server).is_err());
}

#[tokio::test]
async fn a_directory_that_cannot_be_used_is_refused_with_the_cause() {
    let scratch = scratch();
    let refusal = async |name: &str| on(&scratch.path().join(name), &["migrate"]).run().await.failure();

    fs::create_dir_all(scratch.path().join("old/postgres")).unwrap();
    fs::write(scratch.path().join("old/postgres/PG_VERSION"), "12\n").unwrap();
    fs::write(scratch.path().join("file"), "").unwrap();
    fs::create_dir(scratch.path().join("closed")).unwrap();
    fs::set_permissions(scratch.path().join("closed"), fs::Permissions::from_mode(0o500)).unwrap();
    let closed = if geteuid().is_root() { "no other user can enter" } else { "Permission denied" };

    for (name, cause) in [
        ("old", "its data is PostgreSQL 12's"),
        ("file/data", "Not a directory"),
        ("two\nlines", "one line of UTF-8"),
        ("closed/data", closed),
    ] {
        let message = refusal(name).await;
        assert!(message.contains("cannot open the embedded database") && message.contains(cause), "{message}");
    }
}
