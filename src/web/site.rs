//! The two sites, which share most of their pages.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Console,
    Portal,
}

impl Site {
    /// All of a site is under this path, so a proxy can publish one and not the other.
    pub fn root(self) -> &'static str {
        match self {
            Self::Console => "/console",
            Self::Portal => "/portal",
        }
    }

    /// Gives `wanted` if it is one of this site's pages, and otherwise its first page.
    pub fn own_page(self, wanted: &str) -> &str {
        let is_inside = wanted.strip_prefix(self.root()).is_some_and(|rest| rest.starts_with(['/', '?']));
        if is_inside && wanted.bytes().all(|byte| byte.is_ascii_graphic()) { wanted } else { self.root() }
    }
}
