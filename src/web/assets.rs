//! The style sheet, scripts and icon, which are built into the binary, and the brand's colour and logo.

use std::sync::LazyLock;

use axum::Router;
use axum::extract::RawQuery;
use axum::routing::{MethodRouter, get};
use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use sha2::{Digest, Sha256};

use crate::ops::provider::Brand;

const STYLE: &str =
    concat!(include_str!("assets/base.css"), include_str!("assets/forms.css"), include_str!("assets/data.css"));
const SCRIPT: &str =
    concat!(include_str!("assets/app.js"), include_str!("assets/live.js"), include_str!("assets/drafts.js"));
const ICON: &str = include_str!("assets/icon.svg");
const CSS: &str = "text/css; charset=utf-8";

/// This is the query of each asset's URL, so that a browser may keep the file for good.
pub static VERSION: LazyLock<String> =
    LazyLock::new(|| hex::encode(&Sha256::digest([STYLE, SCRIPT, ICON].concat())[..6]));

pub fn routes(brand: &Brand) -> Router {
    let mut routes = Router::new()
        .route("/assets/style.css", built_in(CSS, STYLE))
        .route("/assets/app.js", built_in("text/javascript; charset=utf-8", SCRIPT))
        .route("/assets/icon.svg", built_in("image/svg+xml", ICON));
    if let Some(style) = brand_style(brand) {
        routes = routes.route("/assets/brand.css", from_settings(CSS, style.into()));
    }
    if let Some(logo) = &brand.logo {
        routes = routes.route("/assets/logo", from_settings(logo.media_type, logo.bytes.clone()));
    }
    routes
}

fn built_in(media_type: &'static str, content: &'static str) -> MethodRouter {
    get(move |RawQuery(version): RawQuery| async move {
        // During an upgrade, this node may be asked for another release's file.
        let caching = if version.as_ref() == Some(&*VERSION) { "max-age=31536000, immutable" } else { "no-store" };
        ([(CONTENT_TYPE, media_type), (CACHE_CONTROL, caching)], content)
    })
}

fn from_settings(media_type: &'static str, content: Bytes) -> MethodRouter {
    // A drawing program puts styles inside an SVG file. It may have those, and no script.
    let policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox";
    let headers = [(CONTENT_TYPE, media_type), (CACHE_CONTROL, "max-age=300"), (CONTENT_SECURITY_POLICY, policy)];
    get(move || async move { (headers, content) })
}

/// Buttons have the brand's very colour. Text has the nearest shade that can be read.
fn brand_style(brand: &Brand) -> Option<String> {
    let color = brand.color?;
    let (on_it, on_light, on_dark) = (color.text_on_it(), color.as_text_on_light(), color.as_text_on_dark());
    Some(format!(
        ":root {{ --button: {color}; --on-accent: {on_it}; --accent: light-dark({on_light}, {on_dark}); \
         --accent-soft: color-mix(in srgb, {color} 10%, var(--card)); }}"
    ))
}
