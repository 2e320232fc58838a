//! A real nginx that demands a client certificate, with RSA files made as a bank's guide would have them made.

use super::*;

const MAKE_FILES: &str = "
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=clients -keyout clients.key -out clients.pem &&
    openssl genrsa -traditional -out client.key 2048 &&
    openssl req -new -key client.key -subj /CN=pixhook |
        openssl x509 -req -CA clients.pem -CAkey clients.key -set_serial 1 -out client.pem";

/// `clients` is the file of the authority that it trusts, and `answer` is what it does with a request.
pub fn demanding_certificate(port: u16, protocol: &str, server: &Pair, clients: &str, answer: &str) -> Program {
    let block = format!(
        "server {{
            listen 127.0.0.1:{port} ssl;
            ssl_protocols {protocol};
            ssl_certificate server.pem; ssl_certificate_key server.key;
            ssl_verify_client on; ssl_client_certificate {clients};
            location / {{ {answer}; }}
        }}"
    );
    Program::nginx(&block).file("server.pem", &server.chain).file("server.key", &server.key)
}

#[tokio::test]
async fn nginx_accepts_pixhook_only_with_its_certificate() {
    let mut openssl = Program::new("sh").args(["-c", MAKE_FILES]).spawn();
    openssl.wait().await.success();
    let made = |name| openssl.directory().join(name).into_os_string().into_string().unwrap();
    let servers = Authority::new("servers");
    let trusting = ("PIXHOOK_CA_FILE", servers.file());
    let (cert_file, key_file) = (made("client.pem"), made("client.key"));
    let showing = [("PIXHOOK_CLIENT_CERT_FILE", &*cert_file), ("PIXHOOK_CLIENT_KEY_FILE", &*key_file), trusting];
    let (with, without) = (Node::with(&showing).await, Node::with(&[trusting]).await);

    for protocol in ["TLSv1.2", "TLSv1.3"] {
        let server = servers.issue("127.0.0.1");
        let answer = "return 200 '$ssl_client_s_dn $ssl_protocol'";
        let nginx = |port| demanding_certificate(port, protocol, &server, &made("clients.pem"), answer);
        let (_nginx, port) = spawn_listening(nginx).await;
        let url = format!("https://127.0.0.1:{port}/pix");

        let accepted = attempt_at(&with, &url).await;
        assert_succeeded(&accepted);
        assert_eq!(accepted["response_excerpt"], format!("CN=pixhook {protocol}"));

        let refused = attempt_at(&without, &url).await;
        assert_failed(&refused, "http_status", "answered 400");
        assert!(text(&refused["response_excerpt"]).contains("No required SSL certificate"), "{refused}");
    }
}
