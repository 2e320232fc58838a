use serde_json::{Value, json};

use super::{assert_has, command, json};
use crate::support::*;

const WEBHOOK: &str = "6f1d2c3b-4a59-4e68-8f70-1a2b3c4d5e6f";

const CLEAN: &str = r#"account_id,account_name,signing_key,webhook_id,url,events,dialect,secret,allow_insecure,is_active,description
10014,Padaria São João,,6f1d2c3b-4a59-4e68-8f70-1a2b3c4d5e6f,{url}/owem,"pix.charge.paid,pix.payout.failed",,0042-old,true,true,"Loja; ""nova"""
10015,Mercado,fypay-old-key,,{url}/fypay,CashIn,fypay,,true,true,
10015,,,,{url}/fypay,CashOut,fypay,,true,false,
10016,Sem webhooks,,,,,,,,,
"#;

const SPREADSHEET: &str = "\u{feff}Webhooks de dezembro;;;;;;;;;;\r\n;;;;;;;;;;\r\n\
    ACCOUNT_ID;Account Name;signingKey;Webhook ID;URL;Events;Dialect;Secret;Allow Insecure;is-active;Description\r\n\
    10014;Padaria São João;NULL;6F1D2C3B-4A59-4E68-8F70-1A2B3C4D5E6F;{url}/owem;pix.payout.failed | pix.charge.paid;Owem;\
    0042-old;VERDADEIRO;Sim;\"Loja; \"\"nova\"\"\"\r\n\r\n\
    10015;;;;{url}/fypay;{CashOut};FyPay;;VERDADEIRO;FALSO;\r\n\
    10015;Mercado;fypay-old-key;;{url}/fypay;CashIn;FyPay;;VERDADEIRO;VERDADEIRO;\r\n\
    10016;Sem webhooks;;;;;;;;;\r\n;;;;;;;;;;\r\n";

const JSON_LINES: &str = r#"{"account_id": 10014, "webhook_id": "6f1d2c3b-4a59-4e68-8f70-1a2b3c4d5e6f", "url": "{url}/owem", "events": ["pix.charge.paid", "pix.payout.failed"], "secret": "0042-old", "allow_insecure": true, "description": "Loja; \"nova\""}

{"accountId": 10015, "signingKey": "fypay-old-key", "url": "{url}/fypay", "events": ["CashIn"], "dialect": "fypay", "secret": null, "allowInsecure": true}
{"account_id": 10015, "url": "{url}/fypay", "events": "CashOut", "dialect": "fypay", "allow_insecure": true, "is_active": false}
{"account_id": "10016"}
"#;

async fn import(db: &Database, flags: &str, file: &str) -> Finished {
    command(db, format!("import old.csv {flags}").trim_end()).file("old.csv", file).run().await
}

#[tokio::test]
async fn merchants_keep_their_ids_and_secrets_and_every_form_of_the_file_means_the_same() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let (db, file) = (&node.db, |form: &str| form.replace("{url}", &receiver.url()));
    let tallies =
        |report: Value, kind: &str| ["accounts", "webhooks", "signing_keys"].map(|of| report[of][kind].clone());

    assert_eq!(tallies(import(db, "--dry-run --json", &file(CLEAN)).await.json(), "new"), [3, 3, 1]);
    assert_eq!(db.count("accounts WHERE id > 0").await, 0);
    assert_eq!(tallies(import(db, "--json", &file(CLEAN)).await.json(), "new"), [3, 3, 1]);
    let audited = db.count("audit_log").await;
    // Any value that was read differently would be refused as a conflict.
    for form in [CLEAN, SPREADSHEET, JSON_LINES] {
        assert_eq!(tallies(import(db, "--json", &file(form)).await.json(), "unchanged"), [3, 3, 1]);
    }
    assert_eq!(db.count("audit_log").await, audited);
    assert_eq!(json(db, &format!("webhook show {WEBHOOK}")).await["description"], r#"Loja; "nova""#);

    let owem = receiver.wait_for_delivery(&node.publish(10014).await).await;
    assert!(owem.is_signed_with("0042-old"));
    let fypay_webhook = text(&json(db, "account show 10015").await["webhooks"][0]["id"]);
    json(db, &format!("webhook test {fypay_webhook}")).await;
    let fypay = &receiver.requests()[1];
    assert!(fypay.is_signed_with("fypay-old-key"));

    json(db, &format!("webhook rotate-secret {WEBHOOK} --secret newer")).await;
    let refusal = import(db, "", &file(CLEAN).replace("fypay-old-key", "another-key")).await.failure();
    assert_has(&refusal, &format!("line 2: differs in secret from webhook {WEBHOOK}"));
    assert_has(&refusal, "line 3: differs in signing_key from account 10015");
    assert!(!["newer", "0042-old", "fypay-old-key", "another-key"].iter().any(|secret| refusal.contains(secret)));
}

#[tokio::test]
async fn a_reserved_webhook_id_is_refused() {
    let db = Database::new().await;
    let of_notices = "00000000-0000-7000-8000-000000000001";
    for id in ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff", of_notices] {
        let file = format!("account_id,webhook_id,url,events,secret\n1,{id},https://a.example/,pix.charge.paid,s\n");
        assert_has(&import(&db, "", &file).await.failure(), "webhook_id is reserved");
    }
    assert_eq!(db.count("webhooks").await, 0);
}

#[tokio::test]
async fn every_bad_row_is_reported_and_nothing_is_stored() {
    let db = Database::new().await;
    let rows = [
        ("1,https://a.example/,pix.charge.paid,good,", ""),
        ("", ""),
        ("10.014,https://a.example/,pix.charge.paid,s,", "account_id must be a whole number"),
        ("2,http://a.example/,pix.charge.paid,s,", "URL must use HTTPS"),
        ("2,https://b.example/,pix.paid,s,maybe", "invalid events: pix.paid; is_active must be true or false"),
        ("2,https://c.example/,pix.charge.paid,NULL,", "secret can't be blank"),
        ("2,https://d.example/,pix.charge.paid,\"1,23457E+15\",", "rounded by a spreadsheet"),
        ("2,https://e.example/,pix.charge.paid,pix.charge.expired,s,", "has 6 cells under a header of 5"),
        ("1,https://a.example/,pix.charge.paid,other,", "differs in secret from the same webhook on line 2"),
        ("3,,pix.charge.paid,s,", "url can't be blank"),
    ];
    let file = format!("account_id,url,events,secret,is_active\n{}\n", rows.map(|(row, _)| row).join("\n"));
    let refused = import(&db, "--json", &file).await;
    let report: Value = serde_json::from_str(&refused.stdout).unwrap();
    let expected: Vec<_> = (2..).zip(rows).filter(|(_, (_, cause))| !cause.is_empty()).collect();
    for (reported, (line, (_, cause))) in report["errors"].as_array().unwrap().iter().zip(expected) {
        assert_eq!(reported["line"], json!(line));
        assert_has(&text(&reported["error"]), cause);
    }
    assert_has(&refused.failure(), "nothing was imported, because 8 rows are bad");

    let misspelt = "account_id,Ativo\n1,false\n";
    for (file, cause) in [
        (misspelt, "unknown columns: ativo"),
        ("conta,url\n1,https://a.example/\n", "no row is a header with an account_id column"),
        ("account_id\n", "a header and no rows"),
        ("[{\"account_id\": 1}]", "a JSON array"),
        ("{\"account_id\": 1}\n{\"account_id\": 2", "line 2: is not a whole JSON object"),
    ] {
        assert_has(&import(&db, "", file).await.failure(), cause);
    }
    assert_eq!(db.count("accounts WHERE id > 0").await, 0);
    assert_eq!(import(&db, "--ignore Ativo --json", misspelt).await.json()["accounts"]["new"], 1);
}
