//! The model's states, in words for people.

use strum::VariantArray;

use super::view::View;
use crate::model::{ActorKind, ErrorKind, Reason, Role, Status, UserRole};
use crate::ops::access::sign_ins::Refusal;
use crate::ops::history::deliveries::Delivery;
use crate::ops::incidents::replays::{Replay, ReplayState};
use crate::ops::monitoring::health::WebhookHealth;

/// A state, with the style sheet's class for its colour.
pub struct Badge {
    pub tone: &'static str,
    pub label: &'static str,
}

/// A `<select>`'s values and labels.
pub type Options = Vec<(String, String)>;

pub fn options<T: VariantArray + ToString>(label: impl Fn(&T) -> &'static str) -> Options {
    T::VARIANTS.iter().map(|variant| (variant.to_string(), label(variant).to_owned())).collect()
}

impl View {
    pub fn status(&self, status: &Status) -> Badge {
        match status {
            Status::Pending => Badge { tone: "info", label: self.t("Pending") },
            Status::Delivered => Badge { tone: "good", label: self.t("Delivered") },
            Status::Failed => Badge { tone: "bad", label: self.t("Failed") },
            Status::Expired => Badge { tone: "warn", label: self.t("Expired") },
        }
    }

    pub fn health(&self, webhook: &WebhookHealth) -> Badge {
        match (webhook.is_active, webhook.failing_since, webhook.last_success_at) {
            (false, ..) => Badge { tone: "warn", label: self.t("Paused") },
            (_, Some(_), _) => Badge { tone: "bad", label: self.t("Failing") },
            (_, _, Some(_)) => Badge { tone: "good", label: self.t("Healthy") },
            _ => Badge { tone: "plain", label: self.t("Not tried yet") },
        }
    }

    pub fn activity(&self, is_active: &bool) -> Badge {
        if *is_active {
            Badge { tone: "good", label: self.t("Active") }
        } else {
            Badge { tone: "warn", label: self.t("Inactive") }
        }
    }

    pub fn replay_state(&self, replay: &Replay) -> Badge {
        match replay.state {
            ReplayState::Running => Badge { tone: "info", label: self.t("Running") },
            ReplayState::Done => Badge { tone: "good", label: self.t("Done") },
            ReplayState::Cancelled => Badge { tone: "plain", label: self.t("Stopped") },
        }
    }

    pub fn reason(&self, reason: &Reason) -> &'static str {
        match reason {
            Reason::AttemptsExhausted => self.t("Every attempt failed"),
            Reason::EndpointGone => self.t("The endpoint is gone"),
            Reason::EndpointUnavailable => self.t("The endpoint stayed unavailable"),
            Reason::WebhookDeleted => self.t("The webhook was deleted"),
            Reason::Cancelled => self.t("Cancelled by an operator"),
            Reason::ExpiryGuard => self.t("Too late to send"),
        }
    }

    pub fn reason_advice(&self, reason: &Reason) -> &'static str {
        match reason {
            Reason::AttemptsExhausted => self.t("No more will be made. Once the receiver is fixed, replay it."),
            Reason::EndpointGone => {
                self.t("The receiver answered that this URL is gone for good, so its webhook was paused. Resume it, then replay.")
            }
            Reason::EndpointUnavailable => {
                self.t("It waited three days, in which its webhook had no success. Once that works, replay it.")
            }
            Reason::WebhookDeleted => self.t("It has nowhere to go, so it cannot be replayed."),
            Reason::Cancelled => self.t("It will not be sent unless it is replayed."),
            Reason::ExpiryGuard => {
                self.t("A delay on the sender's side kept its first attempt from starting in time. Replay it to send it now.")
            }
        }
    }

    pub fn error_kind(&self, kind: &ErrorKind) -> &'static str {
        match kind {
            ErrorKind::HttpStatus => self.t("Error from the receiver"),
            ErrorKind::Redirect => self.t("Redirected"),
            ErrorKind::Timeout => self.t("Timed out"),
            ErrorKind::ConnectionRefused => self.t("Connection refused"),
            ErrorKind::ConnectionClosed => self.t("Connection closed"),
            ErrorKind::Unreachable => self.t("Unreachable"),
            ErrorKind::UnknownHost => self.t("Unknown host name"),
            ErrorKind::BlockedAddress => self.t("Private address"),
            ErrorKind::CertificateExpired => self.t("Expired certificate"),
            ErrorKind::CertificateUntrusted => self.t("Untrusted certificate"),
            ErrorKind::CertificateWrongName => self.t("Certificate for another name"),
            ErrorKind::ClientCertificateRefused => self.t("Client certificate refused"),
            ErrorKind::Tls => self.t("TLS failed"),
            ErrorKind::InvalidResponse => self.t("Not an HTTP answer"),
            ErrorKind::Interrupted => self.t("Interrupted"),
            ErrorKind::Internal => self.t("Fault on the sender's side"),
        }
    }

    /// The latest attempt in a few words.
    pub fn last_result(&self, delivery: &Delivery) -> String {
        match (delivery.last_response_status, &delivery.last_error_kind, &delivery.reason) {
            (Some(status), ..) => format!("HTTP {status}"),
            (_, Some(kind), _) => self.error_kind(kind).to_owned(),
            (_, _, Some(reason)) => self.reason(reason).to_owned(),
            _ if delivery.in_flight => self.t("Being sent now").to_owned(),
            _ => self.t("Waiting").to_owned(),
        }
    }

    pub fn user_role(&self, role: &UserRole) -> &'static str {
        match role {
            UserRole::Admin => self.t("Admin"),
            UserRole::Viewer => self.t("Viewer"),
        }
    }

    pub fn token_role(&self, role: &Role) -> &'static str {
        match role {
            Role::Admin => self.t("Admin"),
            Role::Viewer => self.t("Viewer"),
            Role::Publisher => self.t("Publisher"),
        }
    }

    pub fn actor_kind(&self, kind: &ActorKind) -> &'static str {
        match kind {
            ActorKind::Token => self.t("Token"),
            ActorKind::ApiKey => self.t("API key"),
            ActorKind::User => self.t("User"),
            ActorKind::Command => self.t("Command line"),
            ActorKind::System => self.t("Automatic"),
        }
    }

    pub fn refusal(&self, refusal: Refusal) -> &'static str {
        match refusal {
            Refusal::Wrong => self.t("The password is wrong."),
            Refusal::Throttled => self.t("Too many wrong passwords. Try again in 15 minutes."),
        }
    }
}
