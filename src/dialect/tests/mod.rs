//! The dialects as pure functions.
