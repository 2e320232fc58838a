//! Dialects that an operator writes as TOML, with Jinja templates. `docs/dialect-files.md` gives the format.

mod definition;
mod review;
mod version;

use std::sync::OnceLock;

use bytes::Bytes;
use http::HeaderMap;
pub use version::{Version, time_in};

use super::proof::Proof;
use super::rules::{Profile, Rules};
use super::signature::new_text_key;
pub use super::template::Mistake;
use super::{Dialect, Rejection, Signed, Signing, Writing};
use crate::model::{Message, Revision, Time, message};

/// A delivery's body is first written by the version that its event met. All else is the newest version's.
struct Versions {
    newest: Version,
    newest_since: Revision,
    /// The oldest is the first.
    earlier: Vec<Earlier>,
}

/// Few events outlive their version unsent, so it is read only if one does.
struct Earlier {
    since: Revision,
    source: String,
    version: OnceLock<Result<Version, Mistake>>,
}

/// Makes one dialect of a file's versions, each with the revision that added it, oldest first.
pub fn dialect(mut sources: Vec<(Revision, String)>, read_at: Revision) -> Result<Dialect, Mistake> {
    let (newest_since, source) = sources.pop().unwrap_or_default();
    let newest = Version::read(&source)?;
    let earlier = sources.into_iter().map(|(since, source)| Earlier { since, source, version: OnceLock::new() });
    let profile = Profile { read_at: Some(read_at), ..newest.profile.clone() };
    Ok(Dialect::new(profile, Versions { newest, newest_since, earlier: earlier.collect() }))
}

impl Version {
    /// Makes a dialect of a file that is not stored.
    pub fn into_dialect(self) -> Dialect {
        let profile = self.profile.clone();
        Dialect::new(profile, Versions { newest: self, newest_since: Revision::default(), earlier: Vec::new() })
    }
}

impl Versions {
    fn at(&self, revision: Revision) -> Result<&Version, Mistake> {
        // A revision from before the first version gets the first.
        let in_force = self.earlier.iter().rfind(|earlier| earlier.since <= revision).or(self.earlier.first());
        match in_force.filter(|_| revision < self.newest_since) {
            Some(earlier) => {
                earlier.version.get_or_init(|| Version::read(&earlier.source)).as_ref().map_err(Clone::clone)
            }
            None => Ok(&self.newest),
        }
    }

    fn explain(&self, Mistake { line, cause, .. }: Mistake) -> Message {
        message!("attempt-bad-template", dialect = self.newest.profile.name, line, cause)
    }
}

impl Rules for Versions {
    /// Every webhook gets a secret, since a later version may begin to use it.
    fn new_secret(&self, given: Option<&str>) -> Result<Option<String>, Message> {
        let secret = new_text_key(given)?;
        let tried = self.newest.try_secret(&secret);
        tried.map_err(|mistake| message!("secret-unusable", cause = mistake.cause))?;
        Ok(Some(secret))
    }

    fn body(&self, writing: &Writing) -> Result<Bytes, Message> {
        self.at(writing.revision).and_then(|version| version.body(writing)).map_err(|mistake| self.explain(mistake))
    }

    fn sign(&self, signing: &Signing, signed: &mut Signed) -> Result<(), Message> {
        self.newest.sign(signing, signed).map_err(|mistake| self.explain(mistake))
    }

    fn verify(&self, headers: &HeaderMap, body: &[u8], secret: &str, now: Time) -> Result<(), Rejection> {
        version::verify(&self.newest, headers, body, secret, now)
    }

    fn proof(&self) -> Option<Proof> {
        Proof::of(&self.newest.carriers, false)
    }

    fn test_payload(&self, _events: &[String]) -> String {
        self.newest.test_payload.clone()
    }
}
