//! Keeping URLs' queries out of the files that leave the database.

use super::delivery_record::{Delivery, LoggedAttempt};
use crate::outbound::masks::{mask_lookalikes, without_query};

/// Takes the query out of each URL, and whatever looks like one out of each reply.
pub(super) fn strip_queries(delivery: &mut Delivery, attempts: &mut [LoggedAttempt]) {
    for attempt in attempts {
        let headers = attempt.response_headers.iter_mut().flat_map(|headers| headers.values_mut());
        let texts = headers.chain(&mut attempt.response_excerpt).chain(&mut attempt.error);
        for text in texts.filter(|text| text.contains('?')) {
            *text = mask_lookalikes(text);
        }
        if let Some(url) = &mut attempt.url {
            url.truncate(without_query(url).len());
        }
    }
    delivery.url.truncate(without_query(&delivery.url).len());
}
