//! Deliveries as JSON Lines, each as the APIs show it.

use serde::Serialize;
use serde_json::value::RawValue;

use crate::dialect;
use crate::ops::history::deliveries::DeliveryDetail;

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    detail: DeliveryDetail,
    /// A body with a line break does not fit a line, so `body` is compacted. This then has the bytes that were signed.
    #[serde(skip_serializing_if = "Option::is_none")]
    exact_body: Option<String>,
}

pub fn lines(deliveries: Vec<DeliveryDetail>) -> Vec<u8> {
    let mut lines = Vec::new();
    for mut detail in deliveries {
        let body = detail.body.get();
        let exact_body = (body.contains('\n') || body.contains('\r')).then(|| body.to_owned());
        if let Some(body) = &exact_body {
            detail.body = RawValue::from_string(dialect::compact(body)).expect("compact JSON is still JSON");
        }
        serde_json::to_writer(&mut lines, &Line { detail, exact_body }).expect("a delivery can be written as JSON");
        lines.push(b'\n');
    }
    lines
}
