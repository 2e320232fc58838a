//! pixhook's own certificate.

use super::*;
use crate::telemetry::metric;

const CERT_FILE: (&str, &str) = ("PIXHOOK_CLIENT_CERT_FILE", "client.pem");
const KEY_FILE: (&str, &str) = ("PIXHOOK_CLIENT_KEY_FILE", "client.key");
const EXPIRY: &str = "pixhook_client_certificate_expiry_timestamp_seconds";

#[tokio::test]
async fn a_renewed_certificate_is_used_without_a_restart() {
    let (servers, old_issuer, new_issuer) = (Authority::new("servers"), Authority::new("old"), Authority::new("new"));
    let (old, new) = (old_issuer.issue_until("pixhook", 2090), new_issuer.issue_until("pixhook", 2091));
    let as_notepad_saves = |pem: &str| format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    let db = Database::new().await;
    let serve = db.pixhook(&["serve"]).settings(&[NO_EARLY_RETRY, CERT_FILE, KEY_FILE]);
    let serve = serve.file(CERT_FILE.1, as_notepad_saves(&old.chain)).file(KEY_FILE.1, as_notepad_saves(&old.key));
    let node = Node::run(&db, serve.env("PIXHOOK_CA_FILE", servers.file())).await;

    let wants_old = Receiver::over_tls(servers.issue("127.0.0.1").server(Some(&old_issuer))).await;
    let wants_new = Receiver::over_tls(servers.issue("127.0.0.1").server(Some(&new_issuer))).await;
    let (wants_old, wants_new) = (&wants_old.url(), &wants_new.url());
    assert_succeeded(&attempt_at(&node, wants_old).await);
    assert_failed(&attempt_at(&node, wants_new).await, "client_certificate_refused", "make the server trust it");
    assert_eq!(metric(&node, EXPIRY).await, 3_786_912_000.0);

    std::fs::write(node.process.directory().join(CERT_FILE.1), &new.chain).unwrap();
    node.process.wait_for_output("is not the key of the first certificate").await;
    assert_succeeded(&attempt_at(&node, wants_old).await);

    std::fs::write(node.process.directory().join(KEY_FILE.1), &new.key).unwrap();
    until("the new expiry", async || metric(&node, EXPIRY).await == 3_818_448_000.0).await;
    assert_succeeded(&attempt_at(&node, wants_new).await);
    // Neither a pooled connection nor a resumed session goes on under the old one.
    assert_failed(&attempt_at(&node, wants_old).await, "client_certificate_refused", "make the server trust it");
}

#[tokio::test]
async fn a_bad_pair_or_root_file_stops_the_start_with_the_cause() {
    let (db, authority) = (Database::new().await, Authority::new("clients"));
    let (pair, other) = (authority.issue("pixhook"), authority.issue("pixhook"));
    let locked_key = pair.key.replace("PRIVATE KEY", "ENCRYPTED PRIVATE KEY");
    let both = [CERT_FILE, KEY_FILE];
    let cases: [(&[_], &str, &str, &str); 8] = [
        (
            &both,
            &pair.chain,
            &other.key,
            "PIXHOOK_CLIENT_KEY_FILE (client.key) is not the key of the first certificate",
        ),
        (&both, &pair.chain, &locked_key, "has a passphrase"),
        (&both, &pair.chain, &pair.key[..100], "no whole private key"),
        (&both, &pair.chain[..200], &pair.key, "damaged or cut short"),
        (&both, &pair.key, &pair.chain, "holds no certificate"),
        (&[CERT_FILE], &pair.chain, &pair.key, "must be set together"),
        (&[CERT_FILE, (KEY_FILE.0, "absent.key")], &pair.chain, "", "PIXHOOK_CLIENT_KEY_FILE (absent.key)"),
        (&[("PIXHOOK_CA_FILE", KEY_FILE.1)], "", &pair.key, "PIXHOOK_CA_FILE (client.key)"),
    ];
    for (settings, chain, key, cause) in cases {
        let serve = db.pixhook(&["serve"]).settings(settings).file(CERT_FILE.1, chain).file(KEY_FILE.1, key);
        let said = serve.run().await.failure();
        assert!(said.contains(cause), "{cause}: {said}");
        assert!(!said.contains(pair.key.lines().nth(1).unwrap()), "{said}");
    }
}
