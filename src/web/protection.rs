//! What keeps other sites from posting to, framing or scripting these pages.

use axum::response::{IntoResponse, Response};
use http::header::{self, HeaderMap, HeaderValue};

const CONTENT_POLICY: &str =
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub async fn add_headers(mut response: Response) -> impl IntoResponse {
    for (name, usual) in [(header::CACHE_CONTROL, "no-store"), (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY)] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(usual));
    }
    let headers = [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // With `no-referrer`, browsers would blank the `Origin` of our own forms.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    (headers, response)
}

/// Browsers name where a form came from, in headers that a page cannot set: `Sec-Fetch-Site` over
/// HTTPS and `Origin` always. A request with neither is from no browser, and so borrows nobody's cookie.
pub fn is_cross_site(headers: &HeaderMap) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    let Some(origin) = headers.get(header::ORIGIN) else { return false };
    let host = origin.to_str().ok().and_then(|origin| origin.split_once("://")).map(|(_, host)| host);
    host.is_none_or(|host| headers.get(header::HOST).is_none_or(|ours| ours != host))
}

/// Tells where the browser that posted this form reaches us. Behind a proxy, only the browser knows.
pub fn origin(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::ORIGIN)?.to_str().ok()
}
