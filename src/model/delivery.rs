//! The states of a delivery, and of the jobs that change many.

use std::time::Duration;

use super::word_enum;

word_enum! {
    /// Where a delivery stands.
    Status {
        Pending,
        Delivered,
        Failed,
        Expired,
    }
}

word_enum! {
    /// Why a delivery is `failed` or `expired`.
    Reason {
        AttemptsExhausted,
        /// The receiver answered that the URL is gone for good, which also paused its webhook.
        EndpointGone,
        /// The delivery was held for too long, during which its webhook had no success.
        EndpointUnavailable,
        WebhookDeleted,
        Cancelled,
        /// Its event was erased before it could be delivered.
        Erased,
        /// Its dialect's file could not write its request.
        BadTemplate,
        /// Its first attempt did not start in time. This is the only reason of an `expired` delivery.
        ExpiryGuard,
    }
}

word_enum! {
    /// Why a delivery is held. If several apply, the first of these is given.
    HeldReason {
        /// An operator has paused all sending.
        SendingPaused,
        AccountInactive,
        WebhookPaused,
        /// Another delivery with its ordering key must end first.
        Ordering,
        /// Its webhook is resting after a 429.
        TooManyRequests,
        /// Its webhook's `rate_limit` allows no more requests yet.
        RateLimit,
        /// It waits for a free slot.
        Concurrency,
    }
}

word_enum! {
    JobKind {
        Replay,
        Cancellation,
        Retraction,
        Erasure,
    }
}

word_enum! {
    /// A replay is `done` once all its matches are back in the queue; the last may still be on their way.
    JobState {
        Running,
        Done,
        /// Somebody has stopped it. An erasure never is.
        Cancelled,
        /// An erasure has done all that it can, and its `remaining` lists what is left.
        Incomplete,
    }
}

word_enum! {
    /// The part of its work that an erasure has reached. They come in this order.
    ErasureStage {
        Database,
        /// It is waiting for the pending deliveries of the events that it has found.
        Pending,
        Archive,
        /// It is erasing the operator's notices that quote a receiver's answer to an erased event.
        Notices,
        ArchivedNotices,
        /// It is removing what a bucket with versioning has kept of the files.
        OldVersions,
    }
}

word_enum! {
    /// What an erasure takes its text to be.
    ReadAs {
        Cpf,
        Cnpj,
        Phone,
        Address,
        Words,
    }
}

word_enum! {
    /// What an erasure has taken, and so what the id beside this is of.
    ItemKind {
        Event,
        /// A hash of what was published as an event.
        Publish,
        /// The receiver's replies to a delivery.
        Replies,
        /// The texts in the filter of a job or an export.
        Filter,
        /// A webhook's last error, and the notices about it.
        Errors,
    }
}

impl HeldReason {
    /// Says whether only a person can end it.
    pub fn is_pause(self) -> bool {
        matches!(self, Self::SendingPaused | Self::AccountInactive | Self::WebhookPaused)
    }
}

impl Reason {
    pub fn status(self) -> Status {
        if self == Self::ExpiryGuard { Status::Expired } else { Status::Failed }
    }
}

/// What a dialect makes of an attempt that reached, or tried to reach, its receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Delivered,
    RetryAfter(Duration),
    Exhausted,
    /// Fail the delivery and pause its webhook.
    Gone,
}
