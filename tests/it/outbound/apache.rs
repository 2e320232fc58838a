//! A real Apache in front of a receiver, in the TLS settings that merchants have. curl is the control.

use serde_json::json;

use super::*;

/// Makes a root, and under it `<name>.pem` and `<name>.key` for each kind of key and digest.
const MAKE_FILES: &str = r#"set -e
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=root -keyout root.key -out root.pem
    issue() {
        name=$1 digest=$2; shift 2
        openssl req -newkey "$@" -nodes -subj "/CN=$name" -addext subjectAltName=IP:127.0.0.1 -keyout "$name.key" |
            openssl x509 -req -CA root.pem -CAkey root.key -copy_extensions copy "$digest" -out "$name.pem"
    }
    issue rsa -sha256 rsa:2048
    issue shop -sha256 rsa:2048
    issue sha224 -sha224 rsa:2048
    issue sha3 -sha3-256 rsa:2048
    issue p521 -sha512 ec -pkeyopt ec_paramgen_curve:P-521
    issue ed25519 -sha256 ed25519
    issue sha1 -sha1 rsa:2048
    issue short -sha256 rsa:1024"#;

struct Lab {
    files: Process,
    node: Node,
    receiver: Receiver,
}

impl Lab {
    async fn new() -> Self {
        let mut files = Program::new("sh").args(["-c", MAKE_FILES]).spawn();
        files.wait().await.success();
        let root = files.directory().join("root.pem");
        let node = Node::with(&[NO_EARLY_RETRY, ("PIXHOOK_CA_FILE", root.to_str().unwrap())]).await;
        Self { files, node, receiver: Receiver::start().await }
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.files.directory().display())
    }

    /// Returns the server and its URL.
    async fn apache(&self, certificate: &str, settings: &str) -> (Process, String) {
        let modules = ["mpm_event", "authz_core", "ssl", "headers", "proxy", "proxy_http"]
            .map(|name| format!("LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"))
            .concat();
        let (files, upstream) = (self.path(""), self.receiver.address);
        let (apache, port) = spawn_listening(|port| {
            let configuration = format!(
                "{modules}
                ServerName 127.0.0.1\nListen 127.0.0.1:{port}\nErrorLog error.log\nPidFile pid\nDefaultRuntimeDir .
                User nobody\nGroup nogroup
                SSLEngine on\n{settings}
                SSLCertificateFile {files}{certificate}.pem\nSSLCertificateKeyFile {files}{certificate}.key
                SSLCACertificateFile {files}root.pem
                RequestHeader set X-Client %{{SSL_CLIENT_S_DN}}s
                ProxyPass / http://{upstream}/"
            );
            let apache = Program::new("apache2").file("apache.conf", configuration);
            let root = apache.directory().to_str().unwrap().to_owned();
            apache.args(["-X", "-d", &root, "-f", "apache.conf"])
        })
        .await;
        (apache, format!("https://127.0.0.1:{port}/hook"))
    }

    async fn curl_reaches(&self, url: &str) -> bool {
        let (root, certificate, key) = (self.path("root.pem"), self.path("shop.pem"), self.path("shop.key"));
        let curl = Program::new("curl").args(["--fail", "--noproxy", "*", "--tlsv1.2", "--data", "{}", url]);
        curl.args(["--cacert", &root, "--cert", &certificate, "--key", &key]).run().await.status.success()
    }
}

#[tokio::test]
async fn a_certificate_is_shown_when_only_the_path_demands_it() {
    let lab = Lab::new().await;
    let read = |name| std::fs::read_to_string(lab.path(name)).unwrap();
    let pair = json!({"client_certificate": {"certificate": read("shop.pem"), "key": read("shop.key")}});
    for protocol in ["TLSv1.2", "TLSv1.3"] {
        let settings = format!("SSLProtocol {protocol}\n<Location /hook>\nSSLVerifyClient require\n</Location>");
        let (_apache, url) = lab.apache("rsa", &settings).await;
        assert!(lab.curl_reaches(&url).await, "{protocol}");

        let merchant = lab.node.merchant().await;
        let webhook = merchant.webhook_with(&url, pair.clone()).await;
        // The second goes on the kept connection, and the third is far larger than one TLS record.
        for padding in [0, 0, 100_000] {
            let payload = json!({"amount": 1, "note": "a".repeat(padding)});
            let event = json!({"account_id": merchant.account_id, "event_type": "pix.charge.paid", "payload": payload});
            let id = lab.node.publish_event(event).await.remove(0);
            assert_succeeded(&lab.node.wait_for_attempts(&id, 1).await["attempts"][0]);
            let request = lab.receiver.requests().pop().unwrap();
            assert_eq!((request.delivery_id(), request.header("X-Client")), (id.as_str(), Some("CN=shop")));
            assert!(request.is_signed_with(&webhook.secret));
        }
        assert_failed(&attempt_at(&lab.node, &url).await, "client_certificate_refused", "demands a client certificate");
    }
}

#[tokio::test]
async fn older_suites_and_uncommon_certificates_are_reached() {
    let lab = Lab::new().await;
    for (certificate, settings) in [
        ("rsa", "SSLProtocol TLSv1.2\nSSLCipherSuite ECDHE-RSA-AES256-SHA384"),
        ("rsa", "SSLProtocol TLSv1.2\nSSLCipherSuite ECDHE-RSA-AES128-SHA"),
        ("rsa", "SSLProtocol TLSv1.2\nSSLCipherSuite AES128-SHA"),
        ("rsa", "SSLProtocol TLSv1.2\nSSLCipherSuite AES256-GCM-SHA384"),
        ("rsa", "SSLOpenSSLConfCmd Curves P-521"),
        ("p521", "SSLProtocol TLSv1.2"),
        ("p521", "SSLProtocol TLSv1.3"),
        ("ed25519", ""),
        ("sha224", ""),
        ("sha3", ""),
    ] {
        let (_apache, url) = lab.apache(certificate, settings).await;
        assert!(lab.curl_reaches(&url).await, "{certificate} {settings}");
        let attempt = attempt_at(&lab.node, &url).await;
        assert_eq!(attempt["response_status"], 200, "{certificate} {settings}: {attempt}");
    }
}

#[tokio::test]
async fn what_curl_refuses_too_fails_with_its_real_cause() {
    const LAX: &str = "SSLCipherSuite DEFAULT:@SECLEVEL=0";
    let lab = Lab::new().await;
    for (certificate, settings, kind, cause) in [
        ("rsa", &*format!("SSLProtocol TLSv1.1\n{LAX}"), "tls", "nothing newer than TLS 1.1"),
        ("rsa", "SSLProtocol TLSv1.2\nSSLCipherSuite CAMELLIA128-SHA", "tls", "no cipher suite or curve in common"),
        ("sha1", LAX, "certificate_untrusted", "digest algorithm too weak"),
        ("short", LAX, "certificate_untrusted", "key too weak"),
    ] {
        let (_apache, url) = lab.apache(certificate, settings).await;
        assert!(!lab.curl_reaches(&url).await, "{certificate} {settings}");
        assert_failed(&attempt_at(&lab.node, &url).await, kind, cause);
    }
    assert!(lab.receiver.requests().is_empty());
}
