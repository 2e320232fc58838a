//! The states of an erasure.

use super::word_enum;

word_enum! {
    /// An erasure is `done` once neither the database nor the archive holds what it was to remove.
    ErasureState {
        Running,
        Done,
    }
}

word_enum! {
    /// The part of its work that an erasure has reached. They come in this order.
    ErasureStage {
        Database,
        Archive,
        /// It is erasing the operator's notices that quote a receiver's answer to an erased event.
        Notices,
        ArchivedNotices,
    }
}
