//! Reads, checks and changes a webhook's options, for the APIs, the pages, the commands and the import alike.

use utoipa::ToSchema;

use crate::model::{FieldErrors, WebhookOptions, limits, message};
use crate::ops::input::params::{Input, Params};

/// An option that is `None` here stays as it is.
#[derive(Clone, Copy, Default, ToSchema)]
pub struct OptionChanges {
    /// Null removes it.
    #[schema(value_type = Option<i32>, minimum = 1)]
    pub max_concurrency: Option<Option<i32>>,
    /// Null removes it.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 10_000)]
    pub rate_limit: Option<Option<i32>>,
    pub ordered: Option<bool>,
}

impl OptionChanges {
    pub fn applied_to(self, present: WebhookOptions) -> WebhookOptions {
        WebhookOptions {
            max_concurrency: self.max_concurrency.unwrap_or(present.max_concurrency),
            rate_limit: self.rate_limit.unwrap_or(present.rate_limit),
            ordered: self.ordered.unwrap_or(present.ordered),
        }
    }
}

impl Input for OptionChanges {
    fn read(params: &mut Params) -> Self {
        Self {
            max_concurrency: params.get_removable("max_concurrency"),
            rate_limit: params.get_removable("rate_limit"),
            ordered: params.get_switch("ordered"),
        }
    }

    fn check(&self) -> FieldErrors {
        self.applied_to(WebhookOptions::default()).check()
    }
}

impl Input for WebhookOptions {
    fn read(params: &mut Params) -> Self {
        OptionChanges::read(params).applied_to(Self::default())
    }

    fn check(&self) -> FieldErrors {
        let Self { max_concurrency, rate_limit, ordered: _ } = *self;
        let mut errors = FieldErrors::default();
        if max_concurrency.is_some_and(|ceiling| ceiling < 1) {
            errors.add("max_concurrency", message!("not-positive"));
        }
        if rate_limit.is_some_and(|limit| !(1..=limits::RATE_LIMIT).contains(&limit)) {
            errors.add("rate_limit", message!("out-of-range", min = 1, max = limits::RATE_LIMIT));
        }
        errors
    }
}
