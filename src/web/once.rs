//! Gives each form one effect, however often it is sent.
//!
//! Each page puts a random id in its forms. A request that repeats an earlier one, id and all, gets that one's reply.

use std::time::Duration;

use axum::body::Body;
use axum::extract::{OriginalUri, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, Method, StatusCode, Uri};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use tracing::Instrument;

use super::cookies;
use super::form::{self, FORM_ID, ID_BYTES};
use super::frame::{self, Frame};
use super::problem::{PageResult, Problem};
use crate::ops::Ops;
use crate::ops::access::submissions::Submission;

/// A repeat waits this long for the first request to be answered.
const WAIT_FOR_FIRST: Duration = Duration::from_secs(30);
const WAIT_TO_RECORD: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
}

pub async fn take_once(
    State(frame): State<Frame>,
    OriginalUri(uri): OriginalUri,
    request: Request,
    next: Next,
) -> Response {
    if request.method() != Method::POST || frame::is_cross_site(request.headers()) {
        return next.run(request).await;
    }
    let v = frame.view(&request, &uri);
    // A second click makes the browser hang up on the first. In a task of its own, the first still runs to its end.
    let work = tokio::spawn(answer(frame.ops, uri, request, next).in_current_span());
    work.await.unwrap_or(Err(Problem::Unavailable)).unwrap_or_else(|problem| problem.show(&v))
}

async fn answer(ops: Ops, uri: Uri, request: Request, next: Next) -> PageResult {
    let (parts, body) = request.into_parts();
    let body = form::read_body(body).await?;
    let request = Request::from_parts(parts, Body::from(body.clone()));
    let has_id = form_urlencoded::parse(&body).any(|(name, value)| name == FORM_ID && value.len() == 2 * ID_BYTES);
    let Some(sender) = sender_of(&uri, request.headers()).filter(|_| has_id) else {
        return Ok(next.run(request).await);
    };

    let submission = Submission::new(&[format!("{} {sender}\n", uri.path()).as_bytes(), &body].concat());
    let earlier = timeout(WAIT_FOR_FIRST, submission.earlier_reply(&ops)).await.map_err(|_| Problem::Unanswered)?;
    if let Some(kept) = earlier? {
        return serde_json::from_slice::<Reply>(&kept).map_err(|_| Problem::Unanswered)?.into_page();
    }

    let reply = Reply::read(next.run(request).await).await?;
    let record = async {
        match serde_json::to_vec(&reply) {
            Ok(bytes) if reply.is_final() => submission.keep(&ops, &bytes).await,
            _ => submission.forget(&ops).await,
        }
    };
    // If this fails, a repeat is told that the form has had no answer. This request still gets its own.
    let _ = timeout(WAIT_TO_RECORD, record).await;
    reply.into_page()
}

/// A reply may show a secret, so only the sign-in that asked for it gets it again.
/// There is no sender, and nothing to remember, if the request is sure to be turned away.
fn sender_of(uri: &Uri, headers: &HeaderMap) -> Option<String> {
    let is_for_guests = uri.path().ends_with("/sign-in") || uri.path().ends_with("/join");
    if is_for_guests { Some(String::new()) } else { cookies::read(headers, cookies::SIGN_IN) }
}

impl Reply {
    async fn read(response: Response) -> Result<Self, Problem> {
        let (parts, body) = response.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.map_err(|_| Problem::Unavailable)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let headers = parts.headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect();
        Ok(Self { status: parts.status.as_u16(), headers, body: text(&body) })
    }

    /// Any other refusal may pass, so the same request may try again.
    fn is_final(&self) -> bool {
        self.status < 400 || self.status == StatusCode::UNPROCESSABLE_ENTITY
    }

    fn into_page(self) -> PageResult {
        let mut response = Response::builder().status(self.status);
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        response.body(Body::from(self.body)).map(IntoResponse::into_response).map_err(|_| Problem::Unavailable)
    }
}
