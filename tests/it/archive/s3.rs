//! An archive in a bucket of SeaweedFS, which checks each request's signature.

use futures_util::TryStreamExt;
use object_store::aws::AmazonS3Builder;
use object_store::{ObjectStore, ObjectStoreExt};
use sha2::{Digest, Sha256};

use super::*;

const KEY_ID: &str = "archiver";
const SECRET: &str = "the-bucket's-secret";
const PORTS: [&str; 8] = [
    "s3.port",
    "s3.port.grpc",
    "master.port",
    "master.port.grpc",
    "volume.port",
    "volume.port.grpc",
    "filer.port",
    "filer.port.grpc",
];

struct Seaweed {
    data: TempDir,
    ports: [u16; 8],
    endpoint: String,
}

impl Seaweed {
    fn new() -> Self {
        let listeners = PORTS.map(|_| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|listener| listener.local_addr().unwrap().port());
        Self { data: tempfile::tempdir().unwrap(), ports, endpoint: format!("http://127.0.0.1:{}", ports[0]) }
    }

    /// Returns once the bucket `records` exists.
    async fn start(&self) -> Process {
        let credentials = json!([{"accessKey": KEY_ID, "secretKey": SECRET}]);
        let users = json!({"identities": [{"name": KEY_ID, "credentials": credentials, "actions": ["Admin"]}]});
        let server = Program::new("weed")
            .file("users.json", users.to_string())
            .args(["server", "-s3", "-s3.config=users.json", "-s3.port.iceberg=0", "-master.telemetry=false"])
            .args(["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.peers=none"])
            .args(["-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0"])
            .args([format!("-dir={}", self.data.path().display())])
            .args(PORTS.iter().zip(self.ports).map(|(name, port)| format!("-{name}={port}")))
            .spawn();
        let bucket = format!("http://127.0.0.1:{}/buckets/records/", self.ports[6]);
        let make_bucket = async || http_client().post(&bucket).send().await.is_ok_and(|reply| reply.status() != 503);
        until("the bucket", make_bucket).await;
        until("the S3 port", async || http_client().get(&self.endpoint).send().await.is_ok()).await;
        server
    }

    fn settings(&self) -> [(&str, &str); 6] {
        [
            ("PIXHOOK_ARCHIVE_URL", "s3://records/pix/hook"),
            ("AWS_ENDPOINT_URL", &self.endpoint),
            ("AWS_ALLOW_HTTP", "true"),
            ("AWS_REGION", "sa-east-1"),
            ("AWS_ACCESS_KEY_ID", KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", SECRET),
        ]
    }

    /// Makes a request of the bucket, which curl signs. Returns the reply's body.
    async fn call(&self, method: &str, path: &str, body: &str) -> String {
        let curl = Program::new("curl").args(["--silent", "--fail-with-body", "--aws-sigv4", "aws:amz:sa-east-1:s3"]);
        let curl = curl.args(["--user", &format!("{KEY_ID}:{SECRET}"), "--request", method, "--data-binary", body]);
        let curl = curl.args(["--header", &format!("x-amz-content-sha256: {}", hex::encode(Sha256::digest(body)))]);
        curl.args([format!("{}/records{path}", self.endpoint)]).run().await.success()
    }

    /// Returns the ids of the versions that are no longer current.
    async fn old_versions(&self) -> Vec<String> {
        let listing = self.call("GET", "?versions=", "").await;
        let old = listing.split("<Version>").filter(|entry| entry.contains("<IsLatest>false"));
        old.map(|entry| entry.split_once("<VersionId>").unwrap().1.split('<').next().unwrap().to_owned()).collect()
    }

    async fn download(&self) -> Folder {
        #[expect(deprecated, reason = "the tests need no post-quantum key exchange")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = AmazonS3Builder::new().with_endpoint(&self.endpoint).with_allow_http(true);
        let builder = builder.with_access_key_id(KEY_ID).with_secret_access_key(SECRET);
        let bucket = builder.with_bucket_name("records").build().unwrap();

        let folder = Folder::new();
        for object in bucket.list(None).try_collect::<Vec<_>>().await.unwrap() {
            let path = folder.path().join(object.location.as_ref().strip_prefix("pix/hook/").unwrap());
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bucket.get(&object.location).await.unwrap().bytes().await.unwrap()).unwrap();
        }
        folder
    }
}

#[tokio::test]
async fn two_nodes_archive_to_a_bucket_through_an_outage() {
    let (shop, seaweed) = (Shop::open().await, Seaweed::new());
    let settings = seaweed.settings();
    let (first, _second) = tokio::join!(worker(&shop.db, &settings), worker(&shop.db, &settings));
    let mut ids = shop.publish(30).await;
    first.process.wait_for_output("Connection refused").await;
    shop.receiver.wait_for(30).await;
    assert_eq!(shop.db.count("events").await, 30);

    // A replay between the write and the removal makes the file be replaced.
    faults::refuse(&shop.db, "UPDATE OF after_id", "true").await;
    let _server = seaweed.start().await;
    shop.db.wait_for_count(&format!("archive WHERE problem LIKE '%{}%'", faults::REFUSED), 1).await;
    shop.api.admin().post(&format!("/api/admin/deliveries/{}/replay", ids[0]), json!({})).await.expect(202);
    faults::allow(&shop.db).await;
    ids.extend(shop.publish(30).await);
    shop.wait_until_archived().await;
    seaweed.download().await.assert_holds_once(&ids).await;

    let find = || pixhook(&["archive", "find", "--delivery", &ids[0], "--json"]).settings(&settings);
    assert_eq!(find().run().await.json()[0]["deliveries"][0]["attempt_count"], 2);
    let refusal = find().env("AWS_SECRET_ACCESS_KEY", "hunter2").run().await.failure();
    assert!(refusal.contains("403") && !refusal.contains("hunter2"), "{refusal}");
    assert!(!first.logs().contains(SECRET));
}

#[tokio::test]
async fn an_erasure_removes_a_files_old_versions_or_lists_those_that_are_locked() {
    let (shop, seaweed) = (Shop::open().await, Seaweed::new());
    let _server = seaweed.start().await;
    let versioning = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
    seaweed.call("PUT", "?versioning=", versioning).await;
    let _node = worker(&shop.db, &seaweed.settings()).await;
    let archive_and_erase = async |cpf: &str| {
        shop.api.publish_event(payer_event(shop.merchant.account_id, cpf, "one")).await;
        shop.wait_until_archived().await;
        shop.db.pixhook(&["erase", "--containing", cpf, "--yes", "--json"]).settings(&seaweed.settings()).run().await
    };
    assert_eq!(archive_and_erase(CPF).await.json()["erased_in_archive"], 1);
    assert_eq!(seaweed.old_versions().await, [""; 0]);

    let rule = "<Rule><DefaultRetention><Mode>COMPLIANCE</Mode><Days>1</Days></DefaultRetention></Rule>";
    let lock = format!(
        "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled>{rule}</ObjectLockConfiguration>"
    );
    seaweed.call("PUT", "?object-lock=", &lock).await;
    let first = archive_and_erase("52998224725").await;
    let [locked] = seaweed.old_versions().await.try_into().unwrap();
    // The second finds no event, and must still say that the text is there.
    let again = ["erase", "--containing", "52998224725", "--yes", "--json"];
    for ended in [first, shop.db.pixhook(&again).settings(&seaweed.settings()).run().await] {
        let job: Value = serde_json::from_str(&ended.stdout).unwrap();
        assert_eq!(job["state"], "incomplete");
        assert!(
            job["remaining"].as_array().unwrap().len() == 1 && text(&job["remaining"][0]).contains(&locked),
            "{job}"
        );
        assert!(ended.failure().contains("incomplete"));
    }
    // The locked version holds nothing of another payer.
    assert_eq!(erase(&shop.api, json!({"containing": "98765432100"})).await["remaining"], json!([]));
}

#[tokio::test]
async fn the_client_obeys_its_settings_and_sends_a_checksum() {
    let (db, authority) = (Database::new().await, crate::outbound::Authority::new("Private"));
    let store = Receiver::over_tls(authority.issue("127.0.0.1").server(None)).await;
    store.answer(Answer::Status(404));
    let private = Seaweed { endpoint: format!("https://{}", store.address), ..Seaweed::new() };
    let find = |more: &[(&str, &str)]| {
        let find = pixhook(&["archive", "find", "--external-id", "x"]).settings(&private.settings());
        find.env("PIXHOOK_CA_FILE", authority.file()).settings(more).run()
    };
    assert!(find(&[]).await.failure().contains("has no pixhook-archive.json"));

    assert!(find(&[("AWS_TIMEOUT", "")]).await.failure().contains("has no pixhook-archive.json"));
    let serve = db.pixhook(&["serve"]).settings(&private.settings()).env("AWS_TIMEOUT", "soon");
    assert!(serve.run().await.failure().contains("AWS_TIMEOUT"));

    let proxy = Receiver::answering(Answer::Status(403)).await;
    find(&[("AWS_PROXY_URL", &format!("http://{}", proxy.address))]).await.failure();
    assert!(proxy.connections() > 0);

    let mut node = worker(&db, &[&private.settings()[..], &[("PIXHOOK_CA_FILE", authority.file())]].concat()).await;
    let has_checksum = |request: &Received| request.header("x-amz-checksum-sha256").is_some();
    until("a PUT with a checksum", async || store.requests().iter().any(has_checksum)).await;
    node.stop().await;

    store.answer(Answer::Hold);
    assert!(find(&[("AWS_TIMEOUT", "100ms")]).await.failure().contains("timed out"));
}

#[tokio::test]
async fn a_store_that_ignores_conditions_is_refused() {
    let (db, store) = (Database::new().await, Receiver::start().await);
    let database: String = db.value("SELECT id::text FROM cluster").await;
    let marker = json!({"id": uuid::Uuid::nil(), "database": database}).to_string();
    store.answer(Answer::with(200, &[("ETag", "\"1\""), ("Last-Modified", "Sun, 01 Mar 2026 12:00:00 GMT")], marker));
    let careless = Seaweed { endpoint: format!("http://{}", store.address), ..Seaweed::new() };
    let node = worker(&db, &careless.settings()).await;
    node.process.wait_for_output("ignores If-None-Match").await;
    assert_eq!(db.count("archive WHERE id IS NULL").await, 1);
}
