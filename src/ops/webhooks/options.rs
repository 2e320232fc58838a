//! Reads, checks and changes a webhook's options, for the APIs, the pages, the commands and the import alike.

use utoipa::ToSchema;

use crate::model::{FieldErrors, WebhookOptions, message};
use crate::ops::input::params::{Input, Params};

/// An option that is `None` here stays as it is.
#[derive(Clone, Copy, Default, ToSchema)]
pub struct OptionChanges {
    /// Null removes it.
    #[schema(value_type = Option<i32>, minimum = 1)]
    pub max_concurrency: Option<Option<i32>>,
}

impl OptionChanges {
    pub fn applied_to(self, present: WebhookOptions) -> WebhookOptions {
        WebhookOptions { max_concurrency: self.max_concurrency.unwrap_or(present.max_concurrency) }
    }
}

impl Input for OptionChanges {
    fn read(params: &mut Params) -> Self {
        Self { max_concurrency: params.get_removable("max_concurrency") }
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
        let Self { max_concurrency } = *self;
        let mut errors = FieldErrors::default();
        if max_concurrency.is_some_and(|ceiling| ceiling < 1) {
            errors.add("max_concurrency", message!("not-positive"));
        }
        errors
    }
}
