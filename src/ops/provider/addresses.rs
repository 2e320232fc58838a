//! The two sites, and where people reach them.

use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Console,
    Portal,
}

// Each is kept as an origin, as in `https://hooks.example.com`.
#[derive(clap::Args, Clone)]
pub struct Addresses {
    /// Where merchants reach the portal, for links and mail
    #[arg(long, env = "PIXHOOK_PUBLIC_URL", value_parser = |text: &str| origin(text, Site::Portal))]
    public_url: Option<String>,

    /// Where operators reach the console, for links and single sign-on
    #[arg(long, env = "PIXHOOK_CONSOLE_URL", value_parser = |text: &str| origin(text, Site::Console))]
    console_url: Option<String>,
}

impl Site {
    /// All of a site is under this path, so a proxy can publish one and not the other.
    pub fn root(self) -> &'static str {
        match self {
            Self::Console => "/console",
            Self::Portal => "/portal",
        }
    }

    /// Gives the whole address of a path inside this site, as reached at `origin`.
    pub fn url(self, origin: &str, path: &str) -> String {
        format!("{origin}{}{path}", self.root())
    }

    pub fn of(user: &crate::model::User) -> Self {
        if user.account_id.is_some() { Self::Portal } else { Self::Console }
    }

    /// Gives `wanted` if it is one of this site's pages, and otherwise its first page.
    pub fn own_page(self, wanted: &str) -> &str {
        let is_inside = wanted.strip_prefix(self.root()).is_some_and(|rest| rest.starts_with(['/', '?']));
        if is_inside && wanted.bytes().all(|byte| byte.is_ascii_graphic()) { wanted } else { self.root() }
    }
}

impl Addresses {
    pub fn origin(&self, site: Site) -> Option<&str> {
        match site {
            Site::Console => self.console_url.as_deref(),
            Site::Portal => self.public_url.as_deref(),
        }
    }

    /// Gives the address of a path at the site's own origin, or at `otherwise` if none is set.
    pub fn link(&self, site: Site, path: &str, otherwise: &str) -> String {
        site.url(self.origin(site).unwrap_or(otherwise), path)
    }

    /// Tells which site is meant by a request for `/` with this `Host` header.
    pub fn site_at(&self, host: &str) -> Site {
        let is_at = |site| self.origin(site).is_some_and(|origin| origin.rsplit('/').next() == Some(host));
        if is_at(Site::Portal) && !is_at(Site::Console) { Site::Portal } else { Site::Console }
    }
}

fn origin(text: &str, site: Site) -> Result<String, String> {
    let is_plain = |url: &Url| {
        let has_extras = !url.username().is_empty() || url.query().is_some() || url.fragment().is_some();
        let path = url.path().trim_end_matches('/');
        matches!(url.scheme(), "http" | "https") && !has_extras && (path.is_empty() || path == site.root())
    };
    let url = Url::parse(text.trim()).ok().filter(is_plain);
    let expected =
        || format!("expected an address such as https://hooks.example.com, with no path but {}", site.root());
    url.map(|url| url.origin().ascii_serialization()).ok_or_else(expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_may_end_in_its_sites_path_and_in_no_other() {
        for text in ["https://Pix.example", " https://pix.example:443/ ", "https://pix.example/portal/"] {
            assert_eq!(origin(text, Site::Portal).as_deref(), Ok("https://pix.example"));
        }
        for text in ["pix.example", "ftp://pix.example", "https://pix.example/hooks", "https://a:b@pix.example"] {
            assert!(origin(text, Site::Portal).is_err(), "{text}");
        }
    }
}
