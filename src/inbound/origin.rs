//! Where a caller reaches us, as far as its request shows.

use http::HeaderMap;
use http::header::HOST;

/// The caller may write both headers, so use the result only in what goes back to that caller.
pub fn requested_origin(headers: &HeaderMap) -> String {
    let is_https = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    format!("{}://{host}", if is_https { "https" } else { "http" })
}
