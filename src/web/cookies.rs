//! The cookies that the pages read and set.

use axum::response::AppendHeaders;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cookie::time::Duration;
use cookie::{Cookie, CookieBuilder, SameSite};
use http::HeaderMap;
use http::header::{COOKIE, HeaderName, SET_COOKIE};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::HeldReason;
use crate::ops::provider::Site;

pub const SIGN_IN: &str = "pixhook_sign_in";
/// This cookie lasts while an operator is at the OpenID provider.
pub const SIGN_ON: &str = "pixhook_sign_on";
/// This cookie says why the last sign-on was refused.
pub const REFUSAL: &str = "pixhook_refusal";
/// This cookie marks a browser that came by a hand-off link, and holds the origin that it came from.
pub const DASHBOARD: &str = "pixhook_dashboard";
pub const NOTICE: &str = "pixhook_notice";
pub const LANGUAGE: &str = "pixhook_language";
/// This cookie holds the reader's zone, in minutes east of UTC. The script sets it.
pub const ZONE: &str = "pixhook_zone";

/// It is added beside any other cookie that the response sets.
pub type SetCookie = AppendHeaders<[(HeaderName, String); 1]>;

pub fn read(headers: &HeaderMap, name: &str) -> Option<String> {
    // Another program on this host may have set cookies that are not ASCII.
    let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == name)
        .map(|cookie| cookie.value().to_owned())
}

/// Writes a value in the characters that a cookie may hold.
pub fn encode(value: &impl Serialize) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(value).unwrap_or_default())
}

pub fn read_encoded<T: DeserializeOwned>(headers: &HeaderMap, name: &str) -> Option<T> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(read(headers, name)?).ok()?).ok()
}

pub fn set(site: Site, name: &str, value: &str, https_only: bool) -> SetCookie {
    header(cookie(site, name, value).secure(https_only))
}

pub fn keep(site: Site, name: &str, value: &str) -> SetCookie {
    header(cookie(site, name, value).max_age(Duration::days(365)))
}

pub fn clear(site: Site, name: &str) -> SetCookie {
    header(cookie(site, name, "").removal())
}

fn cookie<'a>(site: Site, name: &'a str, value: &'a str) -> CookieBuilder<'a> {
    Cookie::build((name, value)).path(site.root()).http_only(true).same_site(SameSite::Lax)
}

fn header(cookie: CookieBuilder<'_>) -> SetCookie {
    AppendHeaders([(SET_COOKIE, cookie.to_string())])
}

/// What the next page says of the change that led to it. It travels in a cookie, and so holds no text.
#[derive(Clone, Serialize, Deserialize)]
pub enum Notice {
    Saved,
    Replayed,
    Tested,
    Stopped,
    Resumed,
    Deleted,
    Revoked,
    /// The link is revoked, but its user has another way in.
    RevokedOnlyLink,
    LinkWasUsed,
    Removed,
    PasswordSet,
    NothingTicked,
    FailedInPause {
        count: i64,
    },
    ReplayedSome {
        going: i64,
        waiting: Vec<(HeldReason, i64)>,
        in_flight: i64,
        left_out: i64,
    },
    Retracted {
        count: i64,
    },
    CancelledSome {
        done: i64,
        left_out: i64,
    },
}

impl Notice {
    pub fn is_warning(&self) -> bool {
        match self {
            Self::ReplayedSome { waiting, in_flight, left_out, .. } => !waiting.is_empty() || in_flight + left_out > 0,
            Self::CancelledSome { left_out, .. } => *left_out > 0,
            other => matches!(other, Self::NothingTicked | Self::FailedInPause { .. } | Self::LinkWasUsed),
        }
    }
}
