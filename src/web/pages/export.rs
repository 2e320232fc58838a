//! Downloading a filtered list of deliveries as CSV.

use axum::Router;
use axum::body::Body;
use axum::response::IntoResponse;
use axum::routing::get;
use futures_util::TryStreamExt;
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};

use crate::ops::exports::deliveries::{Export, FileFormat};
use crate::ops::input::filter::Search;
use crate::web::filter_form;
use crate::web::form::Form;
use crate::web::problem::PageResult;
use crate::web::visitor::Visitor;

pub fn routes() -> Router {
    Router::new().route("/deliveries/export", get(download))
}

/// The page's time-out ends with the headers, so the file may take as long as its client needs.
async fn download(visitor: Visitor, form: Form) -> PageResult {
    let (ops, scope, now) = (&visitor.ops, visitor.scope, visitor.v.now);
    let filter = Search::parse(filter_form::params(&form), now)?.filter;
    let permit = scope.account_id().map(|account_id| ops.limiter.for_export(account_id)).transpose()?;
    let export = Export { ops: ops.clone(), scope, format: FileFormat::Csv, batches_at_once: 1 };
    let chunks = export.start(visitor.actor(), filter).await?;

    let file = chunks.map_ok(move |chunk| {
        // The permit lasts as long as this closure, which is until the download ends or is abandoned.
        let _held = &permit;
        chunk.bytes
    });
    // An error breaks the connection, so that a browser does not take a part of the file for the whole.
    let file = file.inspect_err(|error| tracing::error!(%error, "cannot finish an export"));
    let disposition = format!("attachment; filename=\"deliveries-{}.csv\"", now.format("%Y-%m-%d-%H%M%S"));
    let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &disposition)];
    Ok((headers, Body::from_stream(file)).into_response())
}
