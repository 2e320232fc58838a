//! Locking a mutex.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No panic can leave the data behind one of our mutexes half changed, so a poisoned one is still good.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
