//! The style sheet, scripts and icons, which are built into the binary, and the brand's colour and logo.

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

/// Each of the pages' icons is one stroked SVG path on a square of 24.
pub fn icon_outline(name: &str) -> &'static str {
    match name {
        "overview" => "M3 12h4l3-8 4 16 3-8h4",
        "send" => "M21 3 3 10l7.5 3.5L14 21zM21 3 10.5 13.5",
        "event" => "M13 3 5 13.5h6L10.5 21 19 10.5h-6z",
        "download" => "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
        "link" => "M9 7H7A5 5 0 0 0 7 17h2M15 7h2a5 5 0 0 1 0 10h-2M8 12h8",
        "replay" => "M4.5 14a8 8 0 1 0 .5-5.5M4 3.5V9h5.5",
        "shop" => "M3 9l2-5h14l2 5zM5 9v11h14V9M10 20v-6h4v6",
        "person" => "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4.5 20.5c1.5-6.5 13.5-6.5 15 0",
        "key" => "M7 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8M11 12h10v4M17 12v3",
        "list" => "M5 3h14v18H5zM9 8h6M9 12h6M9 16h3",
        "braces" => {
            "M9 4H8a2 2 0 0 0-2 2v4l-2 2 2 2v4a2 2 0 0 0 2 2h1M15 4h1a2 2 0 0 1 2 2v4l2 2-2 2v4a2 2 0 0 1-2 2h-1"
        }
        "book" => "M12 6.5C10 4.5 7 4.5 3 5v14c4-.5 7-.5 9 1.5 2-2 5-2 9-1.5V5c-4-.5-7-.5-9 1.5v14",
        "search" => "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5 20 20",
        "pause" => "M8.5 5v14M15.5 5v14",
        "check" => "M5 12.5l4.5 4.5L19 7",
        "plus" => "M12 5v14M5 12h14",
        _alert => "M12 3.5 2.5 20h19zM12 10v4M12 17v.1",
    }
}
