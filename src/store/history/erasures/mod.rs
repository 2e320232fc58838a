//! Erasing events.
//!
//! | File | Its job |
//! | --- | --- |
//! | `jobs` | Stores each erasure and its progress |
//! | `search` | Reads the events that an erasure must look at |
//! | `scrub` | Marks events as erased, and removes their contents |
//! | `filters` | Removes their payment ids from bulk replays and the audit log |
//! | `late_results` | Keeps an attempt that ends afterwards from bringing anything back |

pub mod filters;
pub mod jobs;
pub mod late_results;
pub mod scrub;
pub mod search;
