//! Reading `PIXHOOK_ARCHIVE_URL`, and opening the store that it names.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use url::Url;

use super::bucket::Bucket;
use super::folder::Folder;
use super::{Archive, Medium, Result};

const EXPECTED: &str = "invalid PIXHOOK_ARCHIVE_URL: expected file:///a/folder or s3://bucket/prefix";

#[derive(Clone)]
pub struct Location {
    url: Url,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Folder(PathBuf),
    Bucket(Arc<Bucket>),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

impl Location {
    /// Checks the settings, and reaches for nothing. `ca_file` has more roots for a bucket's certificate.
    pub fn new(text: &str, ca_file: Option<&std::path::Path>) -> anyhow::Result<Self> {
        let url = Url::parse(text.trim()).map_err(|_| anyhow!(EXPECTED))?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        ensure!(
            !has_login && url.port().is_none() && url.query().is_none() && url.fragment().is_none(),
            "invalid PIXHOOK_ARCHIVE_URL: it takes no password, port, query or fragment; the AWS_ variables give a store's settings"
        );
        // The parser would take `file:archive` for `/archive`.
        let is_absolute = text.contains("://");
        let place = match (url.scheme(), url.host_str()) {
            ("file", None) if is_absolute => Place::Folder(url.to_file_path().map_err(|()| anyhow!(EXPECTED))?),
            ("s3", Some(name)) => {
                let prefix = Path::from_url_path(url.path()).map_err(|_| anyhow!(EXPECTED))?;
                Place::Bucket(Arc::new(
                    Bucket::new(name, prefix, ca_file).context("invalid settings for the archive's bucket")?,
                ))
            }
            _ => bail!(EXPECTED),
        };
        Ok(Self { url, place })
    }

    /// Does not check that there is an archive here. A folder must exist.
    pub async fn open(&self) -> Result<Archive> {
        match self.place.clone() {
            Place::Bucket(bucket) => {
                Ok(Archive { store: bucket.reads.clone(), medium: Medium::Bucket(bucket), version_id: None })
            }
            Place::Folder(root) => {
                super::off_thread(move || {
                    let store = Arc::new(LocalFileSystem::new_with_prefix(&root)?);
                    Ok(Archive { store, medium: Medium::Folder(Arc::new(Folder::open(&root)?)), version_id: None })
                })
                .await
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_path_or_a_bucket_is_a_location() {
        for url in ["file:///var/lib/archive", "file:///a%20b/", "s3://bucket", "s3://bucket/a/b/"] {
            assert_eq!(Location::new(url, None).unwrap().to_string(), url);
        }
        for url in ["/archive", "file:archive", "file://a/b", "s3:///a", "s3://id:key@b", "s3://b?x=1", "https://b/a"] {
            assert!(Location::new(url, None).is_err(), "{url}");
        }
    }
}
