//! The parameters of `DATABASE_URL`, on real servers with and without TLS, and beside `psql`.

use std::path::Path;

use crate::faults::as_server_user;
use crate::outbound::{Authority, Pair, closed_port};
use crate::support::*;

#[tokio::test]
async fn what_asks_for_tls_never_connects_in_plain_text() {
    let db = Database::new().await;
    let link = db.proxy().await;
    let url = link.url.split('?').next().unwrap();
    let migrate = |query: &str| db.pixhook(&["migrate"]).env("DATABASE_URL", format!("{url}?{query}"));

    for (program, cause) in [
        (migrate("ssl=true"), "server does not support TLS"),
        (migrate("sslrootcert=system"), "server does not support TLS"),
        (migrate("").env("PGREQUIRESSL", "1"), "server does not support TLS"),
        (migrate("").env("PGSSLMODE", "require"), "server does not support TLS"),
        (migrate("sslmod=require"), "sslmod in DATABASE_URL"),
        (migrate("SSLMODE=require"), "SSLMODE in DATABASE_URL"),
        (migrate("slmode=verify-full"), "slmode in DATABASE_URL"),
        (migrate("tls=true"), "tls in DATABASE_URL"),
        (migrate("sslpassword=hunter2"), "sslpassword in DATABASE_URL"),
        (migrate("channel_binding=require"), "channel_binding in DATABASE_URL"),
        (migrate("application_name=x?sslmode=require"), "a second `?`"),
        (migrate("sslmode=require&sslrootcert=system"), "needs sslmode=verify-full"),
        (migrate("sslmode=verify-ca&sslrootcert=absent.pem"), "cannot read sslrootcert in DATABASE_URL (absent.pem)"),
        (migrate("").env("PGSSLMODE", "requre"), "invalid PGSSLMODE"),
        (migrate("").env("PGCHANNELBINDING", "require"), "PGCHANNELBINDING"),
        (migrate("").env("PGGSSENCMODE", "require"), "PGGSSENCMODE"),
    ] {
        let message = program.run().await.failure();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{cause}: {message}");
    }

    let query = "sslmode=disable&channel_binding=prefer&pasword=hunter2";
    let finished = migrate(query).env("PGSSLMODE", "require").run().await;
    assert_eq!(finished.stderr, "warning: pasword in DATABASE_URL is not supported, and is ignored\n");
    finished.success();
}

/// Makes a cluster that speaks TLS. It lasts as long as the returned process's directory.
async fn make_cluster(db: &Database) -> Process {
    let initdb =
        postgres_program("initdb").args(["-D", ".", "-U", "pixhook", "-E", "UTF8", "--no-locale", "--no-sync"]);
    let mut initdb = as_server_user(db, initdb).spawn();
    initdb.wait().await.success();
    initdb
}

/// Runs the cluster on a loopback port with this certificate, and returns its URL.
async fn serve_tls(db: &Database, cluster: &Path, pair: &Pair) -> (Process, String) {
    let install = Program::new("sh").args(["-c", r#"umask 077; cat >"$0/server.pem""#]).args([cluster]);
    as_server_user(db, install.stdin(format!("{}{}", pair.chain, pair.key))).run().await.success();
    let (_, port) = closed_port();
    let postgres = postgres_program("postgres")
        .args(["-F", "-h", "127.0.0.1", "-p", &port.to_string(), "-k", "", "--ssl=on"])
        .args(["--ssl_cert_file=server.pem", "--ssl_key_file=server.pem"]);
    let postgres = as_server_user(db, postgres.env("PGDATA", cluster).env("LC_ALL", "C")).spawn();
    postgres.wait_for_output("ready to accept connections").await;
    (postgres, format!("postgres://pixhook@127.0.0.1:{port}/postgres"))
}

async fn psql_connects(url: &str, system_roots: &str) -> bool {
    let psql = postgres_program("psql").args(["-Xc", "SELECT 1", url]).env("SSL_CERT_FILE", system_roots);
    psql.run().await.status.success()
}

#[tokio::test]
async fn sslrootcert_alone_says_whom_to_trust() {
    let db = Database::empty().await;
    let (right, wrong) = (Authority::new("right"), Authority::new("wrong"));
    let cluster = make_cluster(&db).await;
    let (mut postgres, url) = serve_tls(&db, cluster.directory(), &right.issue("127.0.0.1")).await;
    let on = |command, url: &str, system: &Authority| {
        db.pixhook(&[command]).env("DATABASE_URL", url).env("SSL_CERT_FILE", system.file())
    };

    for mode in ["require", "verify-ca", "verify-full"] {
        for (roots, system, connects) in [(&right, &wrong, true), (&wrong, &right, false)] {
            let url = format!("{url}?sslmode={mode}&sslrootcert={}", roots.file());
            assert_eq!(psql_connects(&url, system.file()).await, connects, "psql, {mode}");
            let finished = on("migrate", &url, system).run().await;
            assert_eq!(finished.status.success(), connects, "{mode}: {finished:?}");
            assert_eq!(finished.stderr.contains("Set sslrootcert"), !connects, "{mode}: {finished:?}");
        }
    }

    on("migrate", &format!("{url}?ssl=true"), &wrong).run().await.success();
    on("migrate", &format!("{url}?sslrootcert=system"), &right).run().await.success();
    on("migrate", &url, &right).env("PGSSLROOTCERT", "system").run().await.success();
    let untrusted = on("migrate", &format!("{url}?sslrootcert=system"), &wrong).run().await.failure();
    assert!(untrusted.contains("UnknownIssuer"), "{untrusted}");

    // Receivers are still checked against the system's roots, which a node warns of when it has none.
    let strict = format!("{url}?sslmode=verify-full&sslrootcert={}", right.file());
    let mut node = Node::run(&db, on("serve", &strict, &wrong)).await;
    node.anonymous().get("/readyz").await.expect(200);
    node.stop().await;
    assert!(!node.logs().contains("no root certificates"), "{}", node.logs());
    postgres.end(Signal::INT).await;
}

/// Certificates as PostgreSQL's manual makes them: one that signs itself, and one that a root signs.
/// OpenSSL 3.2 and later make version 1 only with `-x509v1`, which earlier ones lack.
#[cfg(feature = "external-tests")]
const MAKE_CERTIFICATES: &str = "
    openssl genrsa -out key.pem 2048 &&
    openssl req -x509 -key key.pem -subj /CN=root -out root.pem &&
    openssl req -x509 -key key.pem -subj /CN=127.0.0.1 -out self-signed.pem &&
    openssl req -new -key key.pem -subj /CN=127.0.0.1 -out request.pem &&
    sign='openssl x509 -req -in request.pem -CA root.pem -CAkey key.pem -set_serial 1' &&
    { openssl req -x509v1 -config /dev/null -in request.pem -CA root.pem -CAkey key.pem -out version-1.pem ||
        $sign -out version-1.pem; } &&
    echo basicConstraints=CA:FALSE >extensions && $sign -extfile extensions -out common-name.pem";

#[cfg(feature = "external-tests")]
#[tokio::test]
async fn a_certificate_that_only_psql_accepts_is_refused_with_the_difference() {
    let db = Database::empty().await;
    let mut openssl = Program::new("sh").args(["-c", MAKE_CERTIFICATES]).spawn();
    openssl.wait().await.success();
    let read = |name| std::fs::read_to_string(openssl.directory().join(name)).unwrap();
    let cluster = make_cluster(&db).await;

    for (certificate, root, difference) in [
        ("version-1.pem", "root.pem", "version 1"),
        ("self-signed.pem", "self-signed.pem", "CA:FALSE"),
        ("common-name.pem", "root.pem", "common name"),
    ] {
        let pair = Pair { chain: read(certificate), key: read("key.pem") };
        let (mut postgres, url) = serve_tls(&db, cluster.directory(), &pair).await;
        let url = format!("{url}?sslmode=verify-full&sslrootcert={}", openssl.directory().join(root).display());
        assert!(psql_connects(&url, "/dev/null").await, "{certificate}");
        let message = db.pixhook(&["migrate"]).env("DATABASE_URL", url).run().await.failure();
        assert!(message.contains(difference) && message.contains("psql"), "{message}");
        postgres.end(Signal::INT).await;
    }
}
