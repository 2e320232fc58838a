//! The model's states, in words for people.

use strum::VariantArray;

use super::cookies::Notice;
use super::view::View;
use super::webhook_options;
use crate::dialect::Dialect;
use crate::model::{
    ActorKind, ErrorKind, HeldReason, JobKind, JobState, Language, Message, Reason, ResentAfter, Role, Status,
    WebhookOptions,
};
use crate::ops::history::deliveries::{Delivery, LoggedAttempt};
use crate::ops::jobs::Job;
use crate::ops::monitoring::health::WebhookHealth;

/// A state, with the style sheet's class for its colour.
pub struct Badge {
    pub tone: &'static str,
    pub label: &'static str,
}

/// Why an attempt failed, in the reader's language.
pub struct ErrorText {
    pub text: String,
    /// The stored English, if it says more than the translation.
    pub original: Option<String>,
}

/// A `<select>`'s values and labels.
pub type Options = Vec<(String, String)>;

pub fn options<T: VariantArray + ToString + Copy>(label: impl Fn(&T) -> &'static str) -> Options {
    T::VARIANTS.iter().map(|variant| (variant.to_string(), label(variant).to_owned())).collect()
}

impl View {
    pub fn status(&self, status: &Status) -> Badge {
        match status {
            Status::Pending => Badge { tone: "info", label: self.t("pending") },
            Status::Delivered => Badge { tone: "good", label: self.t("delivered") },
            Status::Failed => Badge { tone: "bad", label: self.t("failed") },
            Status::Expired => Badge { tone: "warn", label: self.t("expired") },
        }
    }

    /// A cancelled delivery is stored as failed, but must not be taken for a failure and replayed.
    pub fn delivery_state(&self, delivery: &Delivery) -> Badge {
        if delivery.failed_for(Reason::Cancelled) {
            return Badge { tone: "plain", label: self.t("cancelled") };
        }
        self.status(&delivery.status)
    }

    pub fn health(&self, webhook: &WebhookHealth) -> Badge {
        let (tone, label) = match webhook {
            WebhookHealth { is_active: false, .. } => ("warn", self.t("paused")),
            WebhookHealth { paused_by: Some(HeldReason::SendingPaused), .. } => {
                ("warn", self.t("all-sending-is-paused"))
            }
            WebhookHealth { paused_by: Some(_), .. } => ("warn", self.t("account-inactive")),
            WebhookHealth { failing_since: Some(_), .. } => ("bad", self.t("failing")),
            WebhookHealth { behind: true, .. } => ("warn", self.t("behind")),
            WebhookHealth { untried: true, .. } => ("plain", self.t("not-tried-yet")),
            _ => ("good", self.t("healthy")),
        };
        Badge { tone, label }
    }

    pub fn response_time(&self, webhook: &WebhookHealth) -> String {
        webhook.response_ms.map_or_else(|| "–".to_owned(), |mean| self.milliseconds(mean))
    }

    pub fn oldest_held(&self, webhook: &WebhookHealth) -> String {
        webhook.oldest_held_seconds.map_or_else(|| "–".to_owned(), |seconds| self.milliseconds(seconds * 1_000.0))
    }

    pub fn held_reason(&self, reason: &HeldReason) -> &'static str {
        match reason {
            HeldReason::SendingPaused => self.t("held-sending-paused"),
            HeldReason::AccountInactive => self.t("held-account-inactive"),
            HeldReason::WebhookPaused => self.t("held-webhook-paused"),
            HeldReason::Ordering => self.t("held-ordering"),
            HeldReason::TooManyRequests => self.t("held-too-many-requests"),
            HeldReason::RateLimit => self.t("held-rate-limit"),
            HeldReason::Concurrency => self.t("held-concurrency"),
        }
    }

    pub fn waiting(&self, reason: &HeldReason, count: &i64) -> String {
        format!("{} {}", self.plural("waiting-count", count), self.held_reason(reason))
    }

    pub fn account_state(&self, is_active: &bool) -> Badge {
        if *is_active {
            Badge { tone: "good", label: self.t("active") }
        } else {
            Badge { tone: "warn", label: self.t("inactive") }
        }
    }

    pub fn job_kind(&self, kind: &JobKind) -> &'static str {
        match kind {
            JobKind::Replay => self.t("bulk-replay"),
            JobKind::Cancellation => self.t("cancellation"),
            JobKind::Retraction => self.t("retraction"),
            JobKind::Erasure => self.t("erasure"),
        }
    }

    pub fn job_state(&self, state: &JobState) -> Badge {
        match state {
            JobState::Running => Badge { tone: "info", label: self.t("running") },
            JobState::Done => Badge { tone: "good", label: self.t("done") },
            JobState::Cancelled => Badge { tone: "plain", label: self.t("stopped") },
            JobState::Incomplete => Badge { tone: "bad", label: self.t("incomplete") },
        }
    }

    /// A list does not know whether what a replay has queued has also been sent, so it does not say "done".
    pub fn state_in_list(&self, job: &Job) -> Badge {
        if (job.kind, job.state) == (JobKind::Replay, JobState::Done) {
            return Badge { tone: "plain", label: self.t("all-queued") };
        }
        self.job_state(&job.state)
    }

    pub fn reason(&self, reason: &Reason) -> &'static str {
        match reason {
            Reason::AttemptsExhausted => self.t("every-attempt-failed"),
            Reason::EndpointGone => self.t("the-endpoint-is-gone"),
            Reason::EndpointUnavailable => self.t("the-endpoint-stayed-unavailable"),
            Reason::WebhookDeleted => self.t("the-webhook-was-deleted"),
            Reason::Cancelled => self.t("cancelled-by-an-operator"),
            Reason::Erased => self.t("event-erased"),
            Reason::BadTemplate => self.t("request-not-written"),
            Reason::ExpiryGuard => self.t("too-late-to-send"),
        }
    }

    pub fn reason_advice(&self, reason: &Reason) -> String {
        match reason {
            Reason::AttemptsExhausted => self.t("reason-attempts-exhausted-advice").to_owned(),
            Reason::EndpointGone => self.t("reason-endpoint-gone-advice").to_owned(),
            Reason::EndpointUnavailable => {
                self.fill("reason-endpoint-unavailable-advice", "limit", self.hold_limit_in_words())
            }
            Reason::WebhookDeleted => self.t("reason-webhook-deleted-advice").to_owned(),
            Reason::Cancelled => self.t("reason-cancelled-advice").to_owned(),
            Reason::Erased => self.t("event-erased-advice").to_owned(),
            Reason::BadTemplate => self.t("reason-bad-template-advice").to_owned(),
            Reason::ExpiryGuard => self.t("reason-expiry-guard-advice").to_owned(),
        }
    }

    pub fn resent_after(&self, cause: &ResentAfter) -> &'static str {
        match cause {
            ResentAfter::ConnectionClosed => self.t("resent-after-connection-closed"),
            ResentAfter::TokenRefused => self.t("resent-after-token-refused"),
        }
    }

    pub fn error_kind(&self, kind: &ErrorKind) -> &'static str {
        match kind {
            ErrorKind::HttpStatus => self.t("error-from-the-receiver"),
            ErrorKind::Redirect => self.t("redirected"),
            ErrorKind::Challenge => self.t("firewall-challenge"),
            ErrorKind::Oauth2 => self.t("no-oauth2-token"),
            ErrorKind::Timeout => self.t("timed-out"),
            ErrorKind::ConnectionRefused => self.t("connection-refused"),
            ErrorKind::ConnectionClosed => self.t("connection-closed"),
            ErrorKind::Unreachable => self.t("unreachable"),
            ErrorKind::UnknownHost => self.t("unknown-host-name"),
            ErrorKind::BlockedAddress => self.t("private-address"),
            ErrorKind::CertificateExpired => self.t("expired-certificate"),
            ErrorKind::CertificateUntrusted => self.t("untrusted-certificate"),
            ErrorKind::CertificateWrongName => self.t("certificate-for-another-name"),
            ErrorKind::ClientCertificateRefused => self.t("client-certificate-refused"),
            ErrorKind::Tls => self.t("tls-failed"),
            ErrorKind::InvalidResponse => self.t("not-an-http-answer"),
            ErrorKind::BadTemplate => self.t("request-not-written"),
            ErrorKind::Interrupted => self.t("interrupted"),
            ErrorKind::Internal => self.t("fault-on-the-senders-side"),
        }
    }

    /// Tells of the latest attempt in a few words.
    pub fn last_result(&self, delivery: &Delivery) -> String {
        match (delivery.last_response_status, &delivery.last_error_kind, &delivery.reason) {
            _ if delivery.arrived_before_cancelling() => self.t("cancelled-but-arrived").to_owned(),
            (Some(status), ..) => format!("HTTP {status}"),
            (_, Some(kind), _) => self.error_kind(kind).to_owned(),
            (_, _, Some(reason)) => self.reason(reason).to_owned(),
            _ if delivery.in_flight => self.t("being-sent-now").to_owned(),
            _ => self.t("waiting").to_owned(),
        }
    }

    pub fn notice_text(&self, notice: &Notice) -> String {
        let text = match notice {
            Notice::Saved => self.t("notice-saved"),
            Notice::Replayed => self.t("notice-replayed"),
            Notice::Tested => self.t("notice-tested"),
            Notice::Stopped => self.t("notice-stopped"),
            Notice::Resumed => self.t("notice-resumed"),
            Notice::Deleted => self.t("notice-deleted"),
            Notice::Revoked => self.t("notice-revoked"),
            Notice::RevokedOnlyLink => self.t("notice-revoked-only-link"),
            Notice::LinkWasUsed => self.t("notice-link-was-used"),
            Notice::Retracted { count } => return self.plural("notice-retracted-count", count),
            Notice::Removed => self.t("notice-removed"),
            Notice::PasswordSet => self.t("notice-password-set"),
            Notice::NothingTicked => self.t("notice-nothing-ticked"),
            Notice::FailedInPause { count } => return self.plural("notice-failed-in-pause", count),
            Notice::ReplayedSome { going, waiting, in_flight, left_out } => {
                let mut parts = Vec::from_iter(
                    (*going > 0 || waiting.is_empty()).then(|| self.plural("notice-replayed-count", going)),
                );
                parts.extend(waiting.iter().map(|(reason, count)| self.waiting(reason, count)));
                parts.extend((*in_flight > 0).then(|| self.plural("left-out-in-flight", in_flight)));
                parts.extend((*left_out > 0).then(|| self.plural("notice-not-replayed", left_out)));
                return parts.join(" ");
            }
            Notice::CancelledSome { done, left_out } => {
                let rest = (*left_out > 0).then(|| self.plural("notice-not-cancelled", left_out));
                return format!("{} {}", self.plural("notice-cancelled-count", done), rest.unwrap_or_default());
            }
        };
        text.to_owned()
    }

    /// Says why an event of this type had no delivery.
    pub fn why_no_delivery(&self, event_type: &str) -> &'static str {
        let by_chave = self.registry.dialects().iter().filter(|dialect| dialect.profile.routes_by_chave);
        if by_chave.flat_map(Dialect::catalogue).any(|kind| kind.name == event_type) {
            self.t("no-delivery-advice-chave")
        } else {
            self.t("no-delivery-advice")
        }
    }

    pub fn role(&self, role: &Role) -> &'static str {
        match role {
            Role::Admin => self.t("admin"),
            Role::Support => self.t("support"),
            Role::Viewer => self.t("viewer"),
            Role::Dashboard => self.t("dashboard"),
            Role::Publisher => self.t("publisher"),
            Role::Metrics => self.t("metrics"),
        }
    }

    pub fn roles_of_people(&self, is_operator: bool) -> Options {
        Role::of_people(is_operator).iter().map(|role| (role.to_string(), self.role(role).to_owned())).collect()
    }

    /// Names a field, or a group of them, as its form does.
    pub fn field_label<'a>(&self, name: &'a str) -> &'a str {
        match name {
            "name" => self.t("name"),
            "reference" => self.t("account-reference"),
            "is_active" => self.t("active"),
            "alert_emails" => self.t("alert-emails"),
            "url" => "URL",
            "allow_insecure" => self.t("allow-plain-http"),
            "description" => self.t("description-optional"),
            "events" => self.t("events"),
            "event_patterns" => self.t("event-patterns"),
            "chave" => self.t("pix-key"),
            "headers" => self.t("custom-headers"),
            "oauth2" => "OAuth 2",
            "status" => self.t("status"),
            "reason" => self.t("reason"),
            "event_id" => self.t("event-id"),
            "webhook_id" => self.t("webhook-id"),
            _ => webhook_options::fields(self, &WebhookOptions::default())
                .iter()
                .find(|option| option.name == name)
                .map_or(name, |option| option.label),
        }
    }

    pub fn actor_kind(&self, kind: &ActorKind) -> &'static str {
        match kind {
            ActorKind::Token => self.t("token"),
            ActorKind::ApiKey => self.t("api-key"),
            ActorKind::User => self.t("user"),
            ActorKind::PortalLink => self.t("portal-link"),
            ActorKind::Command => self.t("command-line"),
            ActorKind::System => self.t("automatic"),
        }
    }

    pub fn attempt_error(&self, attempt: &LoggedAttempt) -> Option<ErrorText> {
        let general = attempt.error_kind.map(|kind| kind.describe(attempt.response_status));
        Some(self.stored_error(attempt.error.as_ref()?, attempt.error_coded.as_ref(), general))
    }

    pub fn last_error(&self, webhook: &WebhookHealth) -> Option<ErrorText> {
        let general = webhook.last_error_kind.map(|kind| kind.describe(None));
        Some(self.stored_error(webhook.last_error.as_ref()?, webhook.last_error_coded.as_ref(), general))
    }

    /// English readers get the text that was stored. Others get its code's text, or else the general one of its kind.
    fn stored_error(&self, english: &str, coded: Option<&serde_json::Value>, general: Option<Message>) -> ErrorText {
        let exact = coded.and_then(|coded| Message::stored_beside(english, coded));
        match exact.or(general) {
            Some(message) if self.language != Language::English => {
                let original = (message.to_string() != english).then(|| english.to_owned());
                ErrorText { text: self.say(&message), original }
            }
            _ => ErrorText { text: english.to_owned(), original: None },
        }
    }
}
