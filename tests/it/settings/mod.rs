//! Flags, variables and `.env`.

mod database_url;
mod variables;

use crate::support::*;

#[tokio::test]
async fn a_bad_value_stops_the_start_with_its_name_and_the_form_expected() {
    let db = Database::new().await;
    for (name, value, form) in [
        ("PIXHOOK_LISTEN", "8080", "127.0.0.1:8080"),
        ("PIXHOOK_ROLE", "boss", "worker"),
        ("PIXHOOK_RETENTION", "soon", "90d"),
        ("PIXHOOK_RETENTION", "9999999y", "100 years"),
        ("PIXHOOK_ARCHIVE_URL", "/var/archive", "file:///"),
        ("PIXHOOK_ARCHIVE_URL", "s3://key:hunter2@bucket", "AWS_"),
        ("PIXHOOK_OWEM_RETRY_DELAYS", "30s,later", "30s"),
        ("PIXHOOK_ALLOW_NETWORKS", "10.0.0.0/8,office", "CIDR"),
        ("PIXHOOK_MIGRATE", "perhaps", "boolean"),
        ("PIXHOOK_PUBLIC_URL", "hooks.example.com", "https://"),
        ("PIXHOOK_BRAND_COLOR", "purple", "#820ad1"),
        ("PIXHOOK_BRAND_LOGO_FILE", "logo.bmp", ".png"),
        ("PIXHOOK_OIDC_CLIENT_SECRET", "hunter2", "together"),
        ("PIXHOOK_CONSOLE_PASSWORDS", "false", "PIXHOOK_OIDC_ISSUER"),
        ("PIXHOOK_SMTP_URL", "smtp://a:hunter2@127.0.0.1", "PIXHOOK_MAIL_FROM"),
        ("PIXHOOK_MASTER_KEY", "hunter2", "64 hex digits"),
        ("PIXHOOK_MASTER_KEY", "", "openssl rand"),
        ("DATABASE_URL", "mysql://root:hunter2@127.0.0.1/x", "postgres://"),
    ] {
        let message = db.pixhook(&[]).env(name, value).run().await.failure();
        assert!(message.contains(name) && message.contains(form) && !message.contains("hunter2"), "{message}");
    }
}

#[tokio::test]
async fn production_never_starts_on_the_embedded_database_by_accident() {
    for flags in [["--role", "worker"], ["--listen", "0.0.0.0:0"]] {
        assert!(pixhook(&flags).env("DATABASE_URL", "").run().await.failure().contains("--embedded"));
    }
}

#[tokio::test]
async fn an_env_file_works_as_people_save_it_or_names_the_line() {
    let db = Database::new().await;
    let saved = format!(
        "\u{feff}# Ours\r\nexport DATABASE_URL=\"{}\"\r\n\r\nPIXHOOK_MASTER_KEY = '{MASTER_KEY}' # secret\r\n\
         PIXHOOK_CA_FILE=\r\nPIXHOOK_RETENTION=\"\"\r\nPIXHOOK_LISTEN=overridden\r\nPIXHOOK_ROLE=worker ",
        db.url
    );
    let node = Node::run(&db, pixhook(&[]).file(".env", saved)).await;
    node.admin().get("/metrics").await.expect(200);
    node.admin().get("/api/admin/accounts").await.expect(404);

    for line in [
        "PIXHOOK_MASTER_KEY hunter2",
        "PIXHOOK_MASTER_KEY='hunter2",
        "PIXHOOK_MASTER_KEY=hunter2 x",
        "PIXHOOK_MASTER_KEY=abc$hunter2",
        "PIXHOOK_ROLE=hunter2",
        "A=hunter2\0",
        "A=hunter2\rB=1",
    ] {
        let file = format!("# {line:?}\nPIXHOOK_ROLE=all\n{line}\nPIXHOOK_MIGRATE=true\n");
        let message = pixhook(&[]).file(".env", file).run().await.failure();
        assert!(message.contains(".env, line 3") && !message.contains("hunter2"), "{message}");
    }
}

#[tokio::test]
async fn serve_can_leave_the_schema_to_migrate_and_refuses_a_later_one() {
    let db = Database::empty().await;
    assert!(db.pixhook(&["serve"]).env("PIXHOOK_MIGRATE", "false").run().await.failure().contains("pixhook migrate"));
    assert_eq!(db.count("pg_tables WHERE schemaname = 'public'").await, 0);

    assert!(db.pixhook(&["migrate"]).unset("PIXHOOK_MASTER_KEY").run().await.success().contains("Applied"));
    assert!(db.pixhook(&["migrate"]).run().await.success().contains("up to date"));
    db.execute("INSERT INTO schema_migrations (number) SELECT max(number) + 1 FROM schema_migrations").await;
    for migrate in ["false", "true"] {
        let refusal = db.pixhook(&["serve"]).env("PIXHOOK_MIGRATE", migrate).run().await.failure();
        assert!(refusal.contains("a later release's"), "{refusal}");
    }
}

#[tokio::test]
async fn every_setting_is_in_the_example_file_and_the_reference() {
    let help = pixhook(&["serve", "--help"]).run().await.success();
    let names = |text: &str| -> std::collections::BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_uppercase() && c != '_');
        words.filter(|word| word.starts_with("PIXHOOK_") || *word == "DATABASE_URL").map(str::to_owned).collect()
    };
    let settings = names(&help);
    assert!(settings.contains("PIXHOOK_STANDARD_TIMEOUT"));
    for text in [include_str!("../../../.env.example"), include_str!("../../../docs/settings.md")] {
        let missing: Vec<_> = settings.difference(&names(text)).cloned().collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
