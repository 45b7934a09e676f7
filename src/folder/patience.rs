//! Keeps the folder from holding up a hook, and the work on it from holding the store for long.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::store::{PAUSE_BETWEEN_BATCHES, Store};

/// How long one transaction keeps hooks waiting.
const STEP: Duration = Duration::from_millis(25);

#[derive(Clone, Copy)]
pub enum Patience {
    Endless,
    Bounded {
        /// For any one answer of the file system.
        each: Duration,
        until: Instant,
    },
}

impl Patience {
    pub fn within(time: Duration, each: Duration) -> Self {
        Self::Bounded { each, until: Instant::now() + time }
    }

    fn has_run_out(self) -> bool {
        matches!(self, Self::Bounded { until, .. } if Instant::now() >= until)
    }

    /// None if it takes too long. Nothing interrupts a read from a drive that hangs, so that is left
    /// behind on a thread.
    pub fn wait_for<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        match self {
            Self::Endless => Some(work()),
            Self::Bounded { .. } if self.has_run_out() => None,
            Self::Bounded { each, until } => {
                let (sender, receiver) = mpsc::channel();
                thread::Builder::new().spawn(move || sender.send(work()).is_ok()).ok()?;
                receiver
                    .recv_timeout(each.min(until.saturating_duration_since(Instant::now())))
                    .ok()
            }
        }
    }
}

/// Does the work for each item, in short transactions. False if time ran out.
pub fn in_steps<T>(
    store: &Store,
    items: impl IntoIterator<Item = T>,
    patience: Patience,
    mut work: impl FnMut(T) -> Result<()>,
) -> Result<bool> {
    let mut items = items.into_iter().peekable();
    while items.peek().is_some() {
        if patience.has_run_out() {
            return Ok(false);
        }
        store.write(|_| {
            let started = Instant::now();
            while let Some(item) = items.next_if(|_| started.elapsed() < STEP) {
                work(item)?;
            }
            Ok(())
        })?;
        if items.peek().is_some() {
            thread::sleep(PAUSE_BETWEEN_BATCHES);
        }
    }
    Ok(true)
}
