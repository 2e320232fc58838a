//! PEM is read whole or refused, and what is not PEM is named.

use openssl::pkcs12::Pkcs12;
use openssl::pkey::PKey;
use openssl::x509::X509;

use super::*;
use crate::outbound::{Authority, attempt_for};

async fn create(db: &Database, account_id: i64, url: &str, file: impl AsRef<[u8]>) -> Finished {
    let create =
        db.pixhook(&["webhook", "create", "--events=pix.charge.paid", "--client-certificate=f", "--client-key=f"]);
    create.args([format!("--account={account_id}"), format!("--url={url}")]).file("f", file).run().await
}

#[tokio::test]
async fn a_chain_is_shown_whole_however_it_was_joined_or_pasted() {
    let authority = Authority::new("Shop");
    let node = Node::with(&[("PIXHOOK_CA_FILE", authority.file())]).await;
    let receiver = Receiver::over_tls(authority.issue("127.0.0.1").server(Some(&authority))).await;
    let pair = authority.issue("sender.example");
    let whole = pair.chain + &pair.key;
    for file in [
        [b"Bag Attributes\n    friendlyName: Jo\xe3o\n", whole.as_bytes()].concat(),
        whole.replace("-----\n-----", "----------").into(),
        whole.replace("-----BEGIN", "\u{feff}-----BEGIN").into(),
        whole.replace('\n', "\r\n\r\n    ").into(),
        whole.replace('\n', " ").into(),
        whole.replace('\n', "\\n").into(),
    ] {
        let account_id = node.account().await;
        create(&node.db, account_id, &receiver.url(), &file).await.success();
        assert_eq!(attempt_for(&node, account_id).await["response_status"], 200, "{}", String::from_utf8_lossy(&file));
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_whole_is_refused_with_what_it_is() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let pair = Authority::new("Shop").issue("sender.example");
    let leaf = X509::from_pem(pair.chain.as_bytes()).unwrap();
    let key = PKey::private_key_from_pem(pair.key.as_bytes()).unwrap();
    let pfx = Pkcs12::builder().pkey(&key).cert(&leaf).build2("password").unwrap().to_der().unwrap();
    let (first, second) = pair.chain.split_at(pair.chain.rfind("-----BEGIN").unwrap());
    let with_second = |second: &str| format!("{}{first}{second}", pair.key).into_bytes();

    let account_id = node.account().await;
    for (file, cause) in [
        (pfx.clone(), "openssl pkcs12 -in"),
        (openssl::base64::encode_block(&pfx).into_bytes(), "openssl pkcs12 -in"),
        (leaf.to_der().unwrap(), "openssl x509 -inform der"),
        (with_second(&second[1..]), "damaged"),
        (with_second(&second[40..]), "damaged"),
        (with_second(&second[..second.len() - 40]), "damaged"),
        (with_second(&second.replace("CERTIFICATE", "PKCS7")), "PKCS7"),
    ] {
        assert_has(&create(&node.db, account_id, "https://shop.example/", file).await.failure(), cause);
    }
    let serve = node.db.pixhook(&["serve", "--client-cert-file=f", "--client-key-file=f"]);
    assert_has(&serve.file("f", pfx).run().await.failure(), "openssl pkcs12 -in");
}
