//! The dialog that shows a new secret, once.

use askama::Template;

use super::view::View;

#[derive(Template)]
#[template(path = "secret.html")]
pub struct Secret<'a> {
    pub v: &'a View,
    pub title: &'a str,
    pub advice: &'a str,
    /// Each value comes after its label.
    pub values: &'a [(&'a str, &'a str)],
    /// The dialog leads on to this path inside the site.
    pub next: &'a str,
}
