//! Reading `PIXHOOK_ARCHIVE_URL`, and making a client for the store that it names.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{Certificate, ClientConfigKey, ClientOptions, ObjectStore, RetryConfig};
use url::Url;

use super::{Archive, Result};
use crate::outbound;

const EXPECTED: &str = "expected file:///a/folder or s3://bucket/prefix";

#[derive(Clone)]
pub struct Location {
    url: Url,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Folder(PathBuf),
    /// The client is made at the first use and then kept, with its connections and credentials.
    Bucket {
        name: String,
        prefix: Path,
        client: Arc<OnceLock<Arc<dyn ObjectStore>>>,
    },
}

impl FromStr for Location {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let url = Url::parse(text.trim()).map_err(|_| EXPECTED)?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login || url.port().is_some() || url.query().is_some() || url.fragment().is_some() {
            return Err("it takes no password, port, query or fragment; the AWS_ variables give a store's settings");
        }
        // The parser would take `file:archive` for `/archive`.
        let is_absolute = text.contains("://");
        let place = match (url.scheme(), url.host_str()) {
            ("file", None) if is_absolute => Place::Folder(url.to_file_path().map_err(|()| EXPECTED)?),
            ("s3", Some(bucket)) => Place::Bucket {
                name: bucket.to_owned(),
                prefix: Path::from_url_path(url.path()).map_err(|_| EXPECTED)?,
                client: Arc::default(),
            },
            _ => return Err(EXPECTED),
        };
        Ok(Self { url, place })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

impl Location {
    /// Does not check that there is an archive here. A folder must exist.
    pub async fn open(&self) -> Result<Archive> {
        let place = self.place.clone();
        super::off_thread(move || place.open()).await
    }
}

impl Place {
    fn open(self) -> Result<Archive> {
        match self {
            Self::Folder(root) => {
                let store = LocalFileSystem::new_with_prefix(&root)?.with_fsync(true);
                Ok(Archive { store: Arc::new(store), root: Some(root) })
            }
            Self::Bucket { name, prefix, client } => {
                let store = match client.get() {
                    Some(store) => store.clone(),
                    None => s3_client(&name, prefix)?,
                };
                Ok(Archive { store: client.get_or_init(|| store).clone(), root: None })
            }
        }
    }
}

fn s3_client(bucket: &str, prefix: Path) -> Result<Arc<dyn ObjectStore>> {
    // reqwest needs a default provider. This fails only if there is one already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange; the threat model says so")]
    let _ = rustls::crypto::ring::default_provider().install_default();

    let builder = AmazonS3Builder::from_env();
    let allow_http = builder.get_config_value(&AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp));
    let mut options = ClientOptions::new()
        .with_config(ClientConfigKey::AllowHttp, allow_http.unwrap_or_else(|| false.to_string()))
        .with_no_system_certificates(true);
    for root in outbound::system_roots() {
        options = options.with_root_certificate(Certificate::from_der(root)?);
    }
    // The default tries for three minutes before it reports anything. Our callers try again by themselves.
    let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(30), ..RetryConfig::default() };

    let store = builder.with_bucket_name(bucket).with_client_options(options).with_retry(retry).build()?;
    Ok(Arc::new(PrefixStore::new(store, prefix)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_path_or_a_bucket_is_a_location() {
        for url in ["file:///var/lib/archive", "file:///a%20b/", "s3://bucket", "s3://bucket/a/b/"] {
            assert_eq!(url.parse::<Location>().unwrap().to_string(), url);
        }
        for url in ["/archive", "file:archive", "file://a/b", "s3:///a", "s3://id:key@b", "s3://b?x=1", "https://b/a"] {
            assert!(url.parse::<Location>().is_err(), "{url}");
        }
    }
}
