//! Secrets in files, and variables that are misspelt.

use crate::support::*;

#[tokio::test]
async fn a_secret_can_come_from_a_file() {
    let db = Database::new().await;
    let create = pixhook(&["account", "create", "From Files"])
        .settings(&[("DATABASE_URL_FILE", "url"), ("PIXHOOK_TOKEN_FILE", "only-publish-reads-this")])
        .file(".env", "PIXHOOK_MASTER_KEY_FILE=key")
        .file("url", format!("{}\n", db.url))
        .file("key", format!("\u{feff}{MASTER_KEY}\r\n"));
    let created = create.run().await;
    assert_eq!((created.status.code(), created.stderr.as_str()), (Some(0), ""));
    assert_eq!(db.count("accounts WHERE name = 'From Files'").await, 1);
}

#[tokio::test]
async fn a_secret_file_that_cannot_be_used_stops_the_command() {
    for (command, name) in [
        ("status", "DATABASE_URL"),
        ("status", "PIXHOOK_MASTER_KEY"),
        ("status", "PIXHOOK_MASTER_KEY_PREVIOUS"),
        ("serve", "PIXHOOK_EGRESS_PROXY"),
        ("serve", "PIXHOOK_NOTICE_URL"),
        ("serve", "PIXHOOK_NOTICE_SECRET"),
        ("publish", "PIXHOOK_TOKEN"),
        ("listen", "WEBHOOK_SECRET"),
    ] {
        let variable = format!("{name}_FILE");
        let from = |path| pixhook(&[command]).env(&variable, path).file("empty", "\n").file("two", "hunter2\nhunter2");
        for (program, cause) in [
            (from("hunter2"), "No such file"),
            (from("empty"), "is empty"),
            (from("two"), "one line"),
            (from("two").env(name, "hunter2"), "both set"),
        ] {
            let message = program.run().await.failure();
            assert!(
                message.contains(&variable) && message.contains(cause) && !message.contains("hunter2"),
                "{message}"
            );
        }
    }
}

#[tokio::test]
async fn an_unknown_variable_gets_a_warning_with_the_nearest_known_one() {
    let db = Database::new().await;
    for (unknown, nearest) in [
        ("PIXHOOK_RETENTON", "PIXHOOK_RETENTION"),
        ("PIXHOOK_DATABASE_URL", "DATABASE_URL"),
        ("PIXHOOK_MASTERKEY_FILE", "PIXHOOK_MASTER_KEY_FILE"),
        ("pixhook_role", "PIXHOOK_ROLE"),
    ] {
        let finished = db.pixhook(&["token", "list"]).env(unknown, "hunter2").run().await;
        let warning = format!("warning: {unknown} is not a setting, and is ignored; the nearest one is {nearest}\n");
        assert_eq!((finished.status.code(), finished.stderr), (Some(0), warning));
    }

    let of_services = [
        ("PIXHOOK_SERVICE_HOST", "10.0.0.11"),
        ("PIXHOOK_SERVICE_PORT", "80"),
        ("PIXHOOK_SERVICE_PORT_HTTP", "80"),
        ("PIXHOOK_PORT", "tcp://10.0.0.11:80"),
        ("PIXHOOK_PORT_80_TCP", "tcp://10.0.0.11:80"),
        ("PIXHOOK_PORT_80_TCP_PROTO", "tcp"),
        ("PIXHOOK_PORT_80_TCP_PORT", "80"),
        ("PIXHOOK_PORT_80_TCP_ADDR", "10.0.0.11"),
        ("PIXHOOK_DB_SERVICE_HOST", "10.0.0.12"),
        ("PIXHOOK_DB_PORT", "tcp://10.0.0.12:5432"),
    ];
    assert_eq!(db.pixhook(&["token", "list"]).settings(&of_services).run().await.stderr, "");
    let by_hand = db.pixhook(&["token", "list"]).env("PIXHOOK_PORT", "9000").run().await.stderr;
    assert!(by_hand.contains("PIXHOOK_PORT is not a setting"), "{by_hand}");

    let node = db.node(&[("PIXHOOK_LOG_FORMAT", "json"), ("PIXHOOK_POOLSIZE", "4")]).await;
    let first: serde_json::Value = serde_json::from_str(node.logs().lines().next().unwrap()).unwrap();
    assert!(first["level"] == "WARN" && text(&first["message"]).ends_with("PIXHOOK_POOL_SIZE"), "{first}");
}
