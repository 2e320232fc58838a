//! What happens around every page: learning who asks, wording problems, and keeping other sites from posting to,
//! framing or scripting it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{ConnectInfo, OriginalUri, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use chrono::{Offset, Utc};
use http::header::{self, ACCEPT_LANGUAGE, HeaderValue, REFERER};
use http::{HeaderMap, Uri};

use super::problem::{PageResult, Problem};
use super::view::{self, View};
use super::visitor::Guest;
use super::{Settings, cookies, form};
use crate::inbound::{client_address, requested_origin};
use crate::model::Language;
use crate::ops::brake::{self, Brake};
use crate::ops::provider::Site;
use crate::ops::{self, Ops};

/// A database that has gone silent never fails by itself.
const PAGE_TIMEOUT: Duration = Duration::from_secs(40);

#[derive(Clone)]
pub struct Frame {
    pub site: Site,
    pub ops: Ops,
    pub settings: Arc<Settings>,
}

pub async fn surround(
    State(frame): State<Frame>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    OriginalUri(uri): OriginalUri,
    request: Request,
    next: Next,
) -> Response {
    let mut v = frame.view(&request, &uri);
    let reply = tokio::time::timeout(PAGE_TIMEOUT, frame.serve(&mut v, peer, request, next)).await;
    let response = match reply {
        Ok(Ok(response)) => response,
        Ok(Err(problem)) => problem.show(&v),
        Err(_timed_out) => Problem::Unavailable.show(&v),
    };
    let clear_notice = v.notice.as_ref().map(|_| cookies::clear(frame.site, cookies::NOTICE));
    (clear_notice, response).into_response()
}

impl Frame {
    pub fn view(&self, request: &Request, uri: &Uri) -> View {
        let headers = request.headers();
        let is_read = request.method().is_safe();
        let cookie = |name| cookies::read(headers, name);
        let accepted = headers.get(ACCEPT_LANGUAGE).and_then(|header| header.to_str().ok()).unwrap_or_default();
        let language = cookie(cookies::LANGUAGE).and_then(|tag| Language::from_tag(&tag));
        let path = |uri: &Uri| uri.path_and_query().map(ToString::to_string).unwrap_or_default();
        View {
            site: self.site,
            settings: self.settings.clone(),
            form_id: hex::encode(rand::random::<[u8; form::ID_BYTES]>()),
            registry: self.ops.registry_cache.last_read(),
            language: language.unwrap_or_else(|| Language::accepted(accepted)),
            zone: cookie(cookies::ZONE).and_then(|minutes| view::zone(&minutes)).unwrap_or(Utc.fix()),
            now: self.ops.db.clock.now(),
            // A form's own address cannot be visited, so the page that held it stands for it.
            here: if is_read { path(uri) } else { referrer(headers).as_ref().map(path).unwrap_or_default() },
            user: None,
            account: None,
            brake: Brake::default(),
            notice: cookies::read_encoded(headers, cookies::NOTICE).filter(|_| is_read),
        }
    }

    async fn serve(&self, v: &mut View, peer: SocketAddr, mut request: Request, next: Next) -> PageResult {
        let headers = request.headers();
        if !request.method().is_safe() && is_cross_site(headers) {
            return Err(Problem::CrossSite);
        }
        let token = cookies::read(headers, cookies::SIGN_IN);
        if let Some(token) = &token {
            let _permit = self.ops.limiter.for_credentials(token.as_bytes()).await?;
            let user = ops::access::sign_ins::user(&self.ops, token).await?;
            let user = user.filter(|user| user.vouched_at.is_some() || v.takes_passwords());
            v.user = user.filter(|user| user.account_id.is_none() == v.is_console());
        }
        let own_account = v.user.as_ref().and_then(|user| user.account_id);
        let _permit = match own_account {
            Some(account_id) => Some(self.ops.limiter.for_account(account_id).await?),
            None => None,
        };
        if let Some(account_id) = own_account {
            v.account = Some(ops::merchants::accounts::get(&self.ops, account_id).await?);
        } else if v.user.is_some() {
            v.brake = brake::show(&self.ops).await?;
        }
        if v.user.is_some() {
            v.registry = self.ops.registry().await.map_err(ops::Error::from)?;
        }
        let address = client_address(headers, peer.ip(), &self.settings.trusted_proxies);
        // Behind a proxy, only the browser that has posted a form knows where it reaches us.
        let posted_from = headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
        let origin = posted_from.or(self.settings.addresses.origin(self.site));
        let origin = origin.map_or_else(|| requested_origin(headers), str::to_owned);
        let guest = Guest { v: v.clone(), ops: self.ops.clone(), address, origin, token };
        request.extensions_mut().insert(guest);
        let mut response = next.run(request).await;
        match response.extensions_mut().remove::<Problem>() {
            Some(problem) => Err(problem),
            None => Ok(response),
        }
    }
}

pub fn referrer(headers: &HeaderMap) -> Option<Uri> {
    headers.get(REFERER)?.to_str().ok()?.parse().ok()
}

const CONTENT_POLICY: &str =
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub async fn add_protection(mut response: Response) -> impl IntoResponse {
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
