//! Reading `PIXHOOK_ARCHIVE_URL`, and opening the store that it names.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use object_store::local::LocalFileSystem;
use object_store::path::Path;
use url::Url;

use super::bucket::Bucket;
use super::folder::Folder;
use super::{Archive, Medium, Result};

const EXPECTED: &str = "expected file:///a/folder or s3://bucket/prefix";

#[derive(Clone)]
pub struct Location {
    url: Url,
    place: Place,
    /// This has more roots for a bucket's certificate.
    pub ca_file: Option<PathBuf>,
}

#[derive(Clone)]
enum Place {
    Folder(PathBuf),
    /// The client is made at the first use and then kept, with its connections and credentials.
    Bucket {
        name: String,
        prefix: Path,
        client: Arc<OnceLock<Arc<Bucket>>>,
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
        Ok(Self { url, place, ca_file: None })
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
        let location = self.clone();
        super::off_thread(move || location.open_here()).await
    }

    fn open_here(self) -> Result<Archive> {
        match self.place {
            Place::Folder(root) => {
                let store = Arc::new(LocalFileSystem::new_with_prefix(&root)?);
                Ok(Archive { store, medium: Medium::Folder(Arc::new(Folder::open(&root)?)), version_id: None })
            }
            Place::Bucket { name, prefix, client } => {
                let bucket = match client.get() {
                    Some(bucket) => bucket.clone(),
                    None => Arc::new(Bucket::new(&name, prefix, self.ca_file.as_deref())?),
                };
                let bucket = client.get_or_init(|| bucket).clone();
                Ok(Archive { store: bucket.reads.clone(), medium: Medium::Bucket(bucket), version_id: None })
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
            assert_eq!(url.parse::<Location>().unwrap().to_string(), url);
        }
        for url in ["/archive", "file:archive", "file://a/b", "s3:///a", "s3://id:key@b", "s3://b?x=1", "https://b/a"] {
            assert!(url.parse::<Location>().is_err(), "{url}");
        }
    }
}
