//! Mail to merchants, through a real mail server: Mailpit.

use serde_json::json;

use super::*;
use crate::outbound::{Authority, closed_port, spawn_listening};

const END_THE_HOUR: &str = "UPDATE alert_pauses SET ends_at = now()";

struct Mailpit {
    api: Api,
    _process: Process,
}

impl Mailpit {
    async fn start(smtp_port: u16, with: impl FnOnce(Program) -> Program) -> Self {
        let (process, port) = spawn_listening(|port| {
            let (smtp, http) = (format!("127.0.0.1:{smtp_port}"), format!("127.0.0.1:{port}"));
            let flags = ["--smtp", &smtp, "--listen", &http, "--disable-version-check", "--smtp-disable-rdns"];
            with(Program::new("mailpit").args(flags).args(["--database", "mail.db"]))
        })
        .await;
        Self { api: Api::at(&format!("http://127.0.0.1:{port}")), _process: process }
    }

    /// Returns the newest, once there are this many, and fails if there are more.
    async fn wait_for(&self, count: u64) -> Value {
        let total = async || self.api.get("/api/v1/messages").await.expect(200)["total"].as_u64().unwrap();
        until(&format!("mail {count}"), async || total().await >= count).await;
        assert_eq!(total().await, count);
        self.api.get("/api/v1/message/latest").await.expect(200)
    }
}

fn settings(smtp_url: &str) -> Vec<(&str, &str)> {
    vec![
        NO_RETRIES,
        ("PIXHOOK_NOTICE_AFTER", "200ms"),
        ("PIXHOOK_SMTP_URL", smtp_url),
        ("PIXHOOK_MAIL_FROM", "alerts@bank.example"),
        ("PIXHOOK_PUBLIC_URL", "https://portal.bank.example"),
        ("PIXHOOK_BRAND_NAME", "Banco São Bento"),
    ]
}

async fn merchant_with(node: &Node, emails: Value) -> Merchant {
    let merchant = node.merchant().await;
    let path = format!("/api/admin/accounts/{}", merchant.account_id);
    node.admin().patch(&path, json!({"alert_emails": emails})).await.expect(200);
    merchant
}

#[tokio::test]
async fn each_incident_is_mailed_once_and_an_account_at_most_once_an_hour() {
    let (_, smtp_port) = closed_port();
    let mail = Mailpit::start(smtp_port, |program| program).await;
    let smtp_url = format!("smtp://127.0.0.1:{smtp_port}");
    let logo = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
    std::fs::write(&logo, include_bytes!("../../../docs/console.png").split_at(999).0).unwrap();
    let mut settings = settings(&smtp_url);
    settings.extend([("PIXHOOK_BRAND_LOGO_FILE", logo.path().to_str().unwrap()), ("PIXHOOK_BRAND_COLOR", "#820ad1")]);
    let node = Node::with(&settings).await;
    let _second_node = node.db.node(&settings).await;

    let receiver = Receiver::answering(Answer::with(500, &[], "hush-reply")).await;
    let merchant = merchant_with(&node, json!(["Ana@shop.example", "dev@shop.example"])).await;
    let url = format!("{}/hush-path?token=hush-query", receiver.url().replace("://", "://shop:hush-password@"));
    let fields = json!({"dialect": "standard", "description": "<b>Caixa</b>"});
    let webhook = merchant.webhook_with(&url, fields).await;
    let silent = node.merchant().await;
    silent.webhook(&receiver.url()).await;
    node.publish(silent.account_id).await;
    let mut event = paid_event(merchant.account_id);
    event["payload"]["external_id"] = json!("hush-payload");
    node.publish_event(event).await;

    let failing = mail.wait_for(1).await;
    assert_eq!(each(&failing["To"], "Address"), ["ana@shop.example", "dev@shop.example"]);
    assert_eq!(failing["From"], json!({"Name": "Banco São Bento", "Address": "alerts@bank.example"}));
    assert!(text(&failing["Subject"]).contains(&format!("Webhook failing: {}", receiver.address)), "{failing}");
    let link = format!("https://portal.bank.example/portal/webhooks/{}", webhook.id);
    for part in [text(&failing["Text"]), text(&failing["HTML"])] {
        assert!([&link, "Todas as tentativas", "Every attempt"].iter().all(|words| part.contains(words)), "{part}");
    }
    assert!(text(&failing["HTML"]).contains("#820ad1") && !text(&failing["HTML"]).contains("<b>Caixa"));
    assert_eq!(failing["Inline"][0]["ContentID"], "logo");
    assert!(!failing.to_string().contains("hush") && !failing.to_string().contains(&webhook.secret), "{failing}");

    // The end of the hour brings no second mail of the same incident.
    node.db.wait_for_count("webhook_health WHERE mailed = 'failing'", 1).await;
    node.db.execute(END_THE_HOUR).await;
    receiver.answer(Answer::Status(200));
    node.publish(merchant.account_id).await;
    assert!(text(&mail.wait_for(2).await["Subject"]).contains("Webhook recovered"));
    node.db.wait_for_count("webhook_health WHERE mailed = 'recovered'", 1).await;

    receiver.answer(Answer::Status(410));
    node.publish(merchant.account_id).await;
    node.db.wait_for_count("webhook_health WHERE incident = 'gone'", 1).await;
    // Another account's mail shows that the chore has passed this one over.
    let other = merchant_with(&node, json!(["other@shop.example"])).await;
    other.webhook(&receiver.url()).await;
    node.publish(other.account_id).await;
    assert_eq!(mail.wait_for(3).await["To"][0]["Address"], "other@shop.example");
    node.db.wait_for_count("webhook_health WHERE mailed = 'failing'", 1).await;
    node.db.execute(END_THE_HOUR).await;
    assert!(text(&mail.wait_for(4).await["Text"]).contains("It answered 410"));

    node.db.wait_for_count("webhook_health WHERE mailed = 'gone'", 1).await;
    node.db.execute(END_THE_HOUR).await;
    receiver.answer(Answer::Status(500));
    merchant.api.patch(&format!("/api/external/webhooks/{}", webhook.id), json!({"is_active": true})).await.expect(200);
    node.publish(merchant.account_id).await;
    assert!(text(&mail.wait_for(5).await["Subject"]).contains("Webhook failing"));
}

#[tokio::test]
async fn a_mail_that_is_put_off_waits_alone_and_is_dropped_when_the_url_is_replaced() {
    let (_, smtp_port) = closed_port();
    let _mail = Mailpit::start(smtp_port, |program| program.args(["--chaos-triggers", "Recipient:450:100"])).await;
    let smtp_url = format!("smtp://127.0.0.1:{smtp_port}");
    let (node, receiver) = (Node::with(&settings(&smtp_url)).await, Receiver::answering(Answer::Status(500)).await);
    let merchant = merchant_with(&node, json!(["dev@shop.example"])).await;
    let webhook = merchant.webhook(&receiver.url()).await;
    node.publish(merchant.account_id).await;
    node.db.wait_for_count("alert_pauses WHERE ends_at - now() BETWEEN '6 s' AND '1 min'", 1).await;
    assert_eq!(node.db.count("webhook_health WHERE incident = 'failing' AND mailed IS NULL").await, 1);

    let path = format!("/api/external/webhooks/{}", webhook.id);
    merchant.api.patch(&path, json!({"url": "https://shop.example/new"})).await.expect(200);
    assert_eq!(node.db.count("webhook_health WHERE incident = 'url_changed' AND mailed = 'recovered'").await, 1);
}

#[tokio::test]
async fn a_server_that_is_down_delays_no_delivery_and_a_bad_address_stops_no_other() {
    // This server takes connections, and says nothing.
    let mute = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let smtp_port = mute.local_addr().unwrap().port();
    let smtp_url = format!("smtp://pixhook:hush%2Fhush@localhost:{smtp_port}?tls=required");
    let authority = Authority::new("mail");
    let mut settings = settings(&smtp_url);
    settings.extend([("PIXHOOK_CA_FILE", authority.file()), ("PIXHOOK_POOL_SIZE", "4")]);
    let node = Node::with(&settings).await;
    let (broken, healthy) = (Receiver::answering(Answer::Status(500)).await, Receiver::start().await);
    let merchant = merchant_with(&node, json!(["left@old.example", "dev@shop.example"])).await;
    merchant.webhook(&broken.url()).await;
    node.publish(merchant.account_id).await;

    let (mut waiting, _) = in_time("a connection for mail", mute.accept()).await.unwrap();
    let neighbour = node.merchant().await;
    neighbour.webhook(&healthy.url()).await;
    node.publish_many(paid_event(neighbour.account_id), 50).await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 50).await;
    let is_still_open = futures_util::FutureExt::now_or_never(tokio::io::AsyncReadExt::read_u8(&mut waiting)).is_none();
    assert!(is_still_open, "the deliveries must not have waited for the mail's time-out");

    drop((mute, waiting));
    node.process.wait_for_output("cannot send mail").await;
    let pair = authority.issue("localhost");
    let mail = Mailpit::start(smtp_port, |program| {
        let program =
            program.file("cert.pem", &pair.chain).file("key.pem", &pair.key).file("users", "pixhook:hush/hush");
        let tls = ["--smtp-tls-cert", "cert.pem", "--smtp-tls-key", "key.pem", "--smtp-require-starttls"];
        program.args(tls).args(["--smtp-auth-file", "users", "--smtp-allowed-recipients", "@shop.example$"])
    })
    .await;
    assert!(text(&mail.wait_for(1).await["Subject"]).contains("Webhook failing"));
    node.db.wait_for_count("webhook_health WHERE mailed = 'failing'", 1).await;
    assert!(!node.logs().contains("hush"));
}

/// Mailpit offers SMTPUTF8, so a relay in between takes that offer out.
#[tokio::test]
async fn an_address_that_the_server_cannot_take_keeps_no_other_from_its_mail() {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    let (_, smtp_port) = closed_port();
    let mail = Mailpit::start(smtp_port, |program| program).await;
    let relay = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let smtp_url = format!("smtp://{}", relay.local_addr().unwrap());
    tokio::spawn(async move {
        loop {
            let (mut from_node, mut to_node) = relay.accept().await.unwrap().0.into_split();
            let server = tokio::net::TcpStream::connect(("127.0.0.1", smtp_port)).await.unwrap();
            let (from_server, mut to_server) = server.into_split();
            tokio::spawn(async move { tokio::io::copy(&mut from_node, &mut to_server).await });
            tokio::spawn(async move {
                let mut lines = BufReader::new(from_server).lines();
                while let Ok(Some(line)) = lines.next_line().await {
                    let _ = to_node.write_all(format!("{}\r\n", line.replace("SMTPUTF8", "HELP")).as_bytes()).await;
                }
            });
        }
    });
    let node = Node::with(&settings(&smtp_url)).await;
    let merchant = merchant_with(&node, json!(["joão@shop.example", "ana@pão.example"])).await;
    let receiver = Receiver::answering(Answer::Status(500)).await;
    merchant.webhook(&receiver.url()).await;
    node.publish(merchant.account_id).await;

    assert_eq!(each(&mail.wait_for(1).await["To"], "Address"), ["ana@xn--po-sia.example"]);
    node.db.wait_for_count("webhook_health WHERE mailed = 'failing'", 1).await;
    assert!(node.logs().contains("alert address 1 was not mailed"));
}
