//! Dialects that an operator writes as TOML, with Jinja templates. `docs/dialect-files.md` gives the format.

mod definition;
mod filters;
mod inputs;
mod templates;
mod version;

use bytes::Bytes;
use http::HeaderMap;
pub use templates::Mistake;
pub use version::Version;

use super::rules::{Profile, Rules};
use super::signature::text_key;
use super::{Dialect, Rejection, Signed, Signing, Writing};
use crate::model::{Message, Revision, Time, message};

/// A delivery's body is written by the version that its event met. All else is the newest version's.
struct Versions {
    newest: Version,
    newest_since: Revision,
    /// Each has the revision that added it. The oldest is the first.
    earlier: Vec<(Revision, Version)>,
}

/// Makes one dialect of a file's versions, oldest first. There is none if the list is empty.
pub fn dialect(mut versions: Vec<(Revision, Version)>, read_at: Revision) -> Option<Dialect> {
    let (newest_since, newest) = versions.pop()?;
    let profile = Profile { read_at: Some(read_at), ..newest.profile.clone() };
    Some(Dialect::new(profile, Versions { newest, newest_since, earlier: versions }))
}

impl Version {
    /// Makes a dialect of a file that is not stored.
    pub fn into_dialect(self) -> Dialect {
        let profile = self.profile.clone();
        Dialect::new(profile, Versions { newest: self, newest_since: Revision::default(), earlier: Vec::new() })
    }
}

impl Versions {
    fn at(&self, revision: Revision) -> &Version {
        if revision >= self.newest_since {
            return &self.newest;
        }
        let in_force = self.earlier.iter().rfind(|(since, _)| *since <= revision);
        // A revision from before the first version gets the first.
        in_force.or(self.earlier.first()).map_or(&self.newest, |(_, version)| version)
    }

    fn explain(&self, Mistake { line, cause }: Mistake) -> Message {
        message!("attempt-bad-template", dialect = self.newest.profile.name, line, cause)
    }
}

impl Rules for Versions {
    /// Every webhook gets a secret, since a later version may begin to use it.
    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message> {
        let secret = text_key(given)?;
        let tried = self.newest.try_secret(&secret);
        tried.map_err(|mistake| message!("secret-unusable", cause = mistake.cause))?;
        Ok(Some(secret))
    }

    fn body(&self, writing: &Writing) -> Result<Bytes, Message> {
        self.at(writing.revision).body(writing).map_err(|mistake| self.explain(mistake))
    }

    fn sign(&self, signing: &Signing, signed: &mut Signed) -> Result<(), Message> {
        self.newest.sign(signing, signed).map_err(|mistake| self.explain(mistake))
    }

    fn verify(&self, headers: &HeaderMap, body: &[u8], secret: &str, now: Time) -> Result<(), Rejection> {
        version::verify(&self.newest, headers, body, secret, now)
    }

    fn test_payload(&self, _events: &[String]) -> String {
        self.newest.test_payload.clone()
    }
}
