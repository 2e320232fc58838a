//! An archive in an S3 bucket: its clients, and the old versions of its files, which `object_store` can only read.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use bytes::Bytes;
use http::{Method, StatusCode};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey, Checksum};
use object_store::client::{HttpClient, HttpConnector, HttpRequestBody, ReqwestConnector};
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::signer::{SignedUrlOptions, Signer};
use object_store::{Certificate, ClientOptions, ObjectStore, RetryConfig};
use serde::Deserialize;

use super::{Error, Result};
use crate::outbound;

/// A read may take any time while its bytes keep coming.
const SILENCE: Duration = Duration::from_secs(30);
/// A write shows no progress, so it gets time for a whole file at 0.5 Mbit/s.
const WRITE_TIMEOUT: Duration = Duration::from_mins(10);

pub struct Bucket {
    pub reads: Arc<dyn ObjectStore>,
    pub writes: PrefixStore<AmazonS3>,
    prefix: Path,
    signer: AmazonS3,
    http: HttpClient,
}

/// What a bucket with versioning has kept of a file that was replaced or deleted.
pub struct OldVersions {
    pub name: String,
    /// This is its name in the bucket, with the prefix.
    pub key: String,
    pub ids: Vec<String>,
    /// The file has no present version.
    pub is_deleted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    #[serde(default, rename = "Version")]
    versions: Vec<Listed>,
    is_truncated: bool,
    next_key_marker: Option<String>,
    next_version_id_marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    key: String,
    version_id: String,
    is_latest: bool,
}

impl Bucket {
    pub fn new(name: &str, prefix: Path, ca_file: Option<&std::path::Path>) -> anyhow::Result<Self> {
        // reqwest needs a default provider. This fails only if there is one already.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange; the threat model says so")]
        let _ = rustls::crypto::ring::default_provider().install_default();

        let mut to_read = ClientOptions::new().with_no_system_certificates(true).with_timeout_disabled();
        for root in outbound::trusted_roots(ca_file)? {
            to_read = to_read.with_root_certificate(Certificate::from_der(&root)?);
        }
        let mut to_write = to_read.clone().with_timeout(WRITE_TIMEOUT);
        to_read = to_read.with_read_timeout(SILENCE);

        // A bucket with Object Lock refuses a write that has no checksum.
        let mut builder = AmazonS3Builder::new().with_checksum_algorithm(Checksum::SHA256);
        for (name, key, value) in variables() {
            if let AmazonS3ConfigKey::Client(key) = key {
                // The library's own error would not name the variable, and could show a proxy's password.
                let alone = ClientOptions::new().with_no_system_certificates(true).with_config(key, &value);
                ensure!(ReqwestConnector::default().connect(&alone).is_ok(), "{name} has a value that cannot be read");
                (to_read, to_write) = (to_read.with_config(key, &value), to_write.with_config(key, &value));
            }
            builder = builder.with_config(key, value);
        }
        // The default tries for three minutes before it reports anything. Our callers try again by themselves.
        let retry = RetryConfig { max_retries: 3, retry_timeout: SILENCE, ..RetryConfig::default() };
        let builder = builder.with_bucket_name(name).with_retry(retry);
        let reads = builder.clone().with_client_options(to_read.clone()).build()?;
        let writes = builder.with_client_options(to_write).with_credentials(reads.credentials().clone()).build()?;
        Ok(Self {
            reads: Arc::new(PrefixStore::new(reads.clone(), prefix.clone())),
            writes: PrefixStore::new(writes, prefix.clone()),
            prefix,
            signer: reads,
            http: ReqwestConnector::default().connect(&to_read)?,
        })
    }

    /// Returns the first file that sorts after `after`, starts with `start`, and has old versions.
    pub async fn next_old_versions(&self, start: &str, after: Option<&str>) -> Result<Option<OldVersions>> {
        let mut markers = Vec::from_iter(after.map(|name| ("key-marker", self.key_of(name))));
        // These are one file's. A page may end among them.
        let mut versions: Vec<Listed> = Vec::new();
        let has_old = |versions: &[Listed]| versions.iter().any(|version| !version.is_latest);
        'pages: loop {
            let query = [vec![("versions", String::new()), ("prefix", self.key_of(start))], markers].concat();
            let Some(reply) = self.request(Method::GET, &Path::ROOT, query).await? else { return Ok(None) };
            let page: Listing =
                quick_xml::de::from_reader(&reply[..]).map_err(|cause| Error::Store(cause.to_string()))?;
            for version in page.versions {
                if versions.first().is_some_and(|first| first.key != version.key) {
                    if has_old(&versions) {
                        break 'pages;
                    }
                    versions.clear();
                }
                versions.push(version);
            }
            if !page.is_truncated {
                break;
            }
            let next = [("key-marker", page.next_key_marker), ("version-id-marker", page.next_version_id_marker)];
            markers = next.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        }
        let is_deleted = !versions.iter().any(|version| version.is_latest);
        versions.retain(|version| !version.is_latest);
        let Some(first) = versions.first() else { return Ok(None) };
        let key = first.key.clone();
        let name = key.strip_prefix(&self.key_of("")).unwrap_or_default().to_owned();
        Ok(Some(OldVersions {
            name,
            key,
            ids: versions.into_iter().map(|version| version.version_id).collect(),
            is_deleted,
        }))
    }

    pub async fn remove_version(&self, name: &str, version_id: &str) -> Result<()> {
        let path = self.prefix.parts().chain(Path::from(name).parts()).collect();
        let reply = self.request(Method::DELETE, &path, vec![("versionId", version_id.to_owned())]).await?;
        reply.map(drop).ok_or_else(|| Error::Refused("it cannot delete a version".to_owned()))
    }

    fn key_of(&self, name: &str) -> String {
        if self.prefix.is_root() { name.to_owned() } else { format!("{}/{name}", self.prefix) }
    }

    /// Returns the reply's body, or nothing if the store has no such request.
    async fn request(&self, method: Method, path: &Path, query: Vec<(&str, String)>) -> Result<Option<Bytes>> {
        let query = SignedUrlOptions::new().with_query(query);
        let url = self.signer.signed_url_opts(method.clone(), path, Duration::from_mins(15), &query).await?;
        let request = http::Request::builder().method(method).uri(url.as_str()).body(HttpRequestBody::empty());
        let reply = self.http.execute(request.map_err(|cause| Error::Store(cause.to_string()))?).await?;
        // The body of an error may repeat the signed URL.
        match reply.status() {
            status if status.is_success() => Ok(Some(reply.into_body().bytes().await?)),
            StatusCode::NOT_IMPLEMENTED => Ok(None),
            status @ (StatusCode::BAD_REQUEST | StatusCode::FORBIDDEN | StatusCode::METHOD_NOT_ALLOWED) => {
                Err(Error::Refused(status.to_string()))
            }
            status => Err(Error::Store(format!("it answered {status}"))),
        }
    }
}

/// Lists the `AWS_` variables that the library knows, but for the blank ones.
fn variables() -> impl Iterator<Item = (String, AmazonS3ConfigKey, String)> {
    std::env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok().filter(|name| name.starts_with("AWS_"))?;
        let value = value.into_string().ok().filter(|value| !value.trim().is_empty())?;
        let key = name.to_lowercase().parse().ok()?;
        Some((name, key, value))
    })
}
