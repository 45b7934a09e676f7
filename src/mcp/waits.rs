//! Lets each caller's newest wait end its older ones. Gemini CLI abandons a call without saying so,
//! and the abandoned wait would take the answer.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// For each listener, the flag of its newest wait.
#[derive(Default)]
pub struct Waits(Mutex<HashMap<String, Arc<AtomicBool>>>);

pub struct Wait(Arc<AtomicBool>);

impl Waits {
    pub fn begin(&self, listener: &str) -> Wait {
        let is_overtaken = Arc::new(AtomicBool::new(false));
        let mut newest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(older) = newest.insert(listener.to_owned(), Arc::clone(&is_overtaken)) {
            older.store(true, Ordering::Relaxed);
        }
        Wait(is_overtaken)
    }
}

impl Wait {
    pub fn is_overtaken(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
