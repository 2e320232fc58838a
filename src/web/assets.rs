//! The style sheet, script and icon, which are built into the binary.

use std::sync::LazyLock;

use axum::Router;
use axum::extract::RawQuery;
use axum::routing::{MethodRouter, get};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use sha2::{Digest, Sha256};

const STYLE: &str =
    concat!(include_str!("assets/base.css"), include_str!("assets/forms.css"), include_str!("assets/data.css"));
const SCRIPT: &str = include_str!("assets/app.js");
const ICON: &str = include_str!("assets/icon.svg");

/// This is the query of each asset's URL, so that a browser may keep the file for good.
pub static VERSION: LazyLock<String> =
    LazyLock::new(|| hex::encode(&Sha256::digest([STYLE, SCRIPT, ICON].concat())[..6]));

pub fn routes() -> Router {
    Router::new()
        .route("/assets/style.css", file("text/css; charset=utf-8", STYLE))
        .route("/assets/app.js", file("text/javascript; charset=utf-8", SCRIPT))
        .route("/assets/icon.svg", file("image/svg+xml", ICON))
}

fn file(media_type: &'static str, content: &'static str) -> MethodRouter {
    get(move |RawQuery(version): RawQuery| async move {
        // During an upgrade, this node may be asked for another release's file.
        let caching = if version.as_ref() == Some(&*VERSION) { "max-age=31536000, immutable" } else { "no-store" };
        ([(CONTENT_TYPE, media_type), (CACHE_CONTROL, caching)], content)
    })
}
