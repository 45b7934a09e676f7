//! Waiting for notifications, from this computer and from others.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::relay::{self, Endpoint};
use super::request::Answer;
use super::{Caller, Workers, events};
use crate::config::Config;
use crate::store::Store;
use crate::text;
use crate::time::HOUR;

const MAX_AT_ONCE: usize = 20;
const POLL: Duration = Duration::from_millis(50);
const TEND_EVERY: Duration = Duration::from_millis(500);
/// However short the wait, Redis gets this long to hand over what it holds.
const FIRST_COLLECTION: Duration = Duration::from_secs(3);

impl Workers<'_> {
    /// A call that is `cancelled` takes nothing, since its answer would reach nobody.
    pub fn wait(
        &self,
        caller: &Caller,
        seconds: f64,
        cancelled: impl Fn() -> bool,
    ) -> Result<Answer> {
        let timeout =
            Duration::try_from_secs_f64(seconds.clamp(0.0, HOUR.as_secs_f64())).unwrap_or_default();
        let collector =
            Endpoint::new(self.config).ok().map(|endpoint| Collector::start(self.config, endpoint));
        let (started, mut tended) = (Instant::now(), None::<Instant>);
        let mut taken = Vec::new();
        while !cancelled() {
            if tended.is_none_or(|at| at.elapsed() >= TEND_EVERY) {
                self.tend()?;
                tended = Some(Instant::now());
            }
            let collecting =
                collector.as_ref().is_some_and(|collector| collector.first.get().is_none());
            let is_late = started.elapsed()
                >= if collecting { timeout.max(FIRST_COLLECTION) } else { timeout };
            taken = events::take(&self.store, &caller.listener, MAX_AT_ONCE)?;
            if is_late || !taken.is_empty() {
                break;
            }
            thread::sleep(POLL);
        }
        let mut message = format!("{}.", text::count(taken.len(), "notification"));
        match collector.as_ref().map(|collector| collector.first.get()) {
            Some(Some(Err(error))) => {
                message += &format!(" Other computers may not have been heard: {error}.")
            }
            Some(None) if taken.is_empty() => {
                message += " Other computers were not heard: Redis has not answered."
            }
            _ => {}
        }
        Ok(Answer {
            notifications: Some(taken.into_iter().map(Into::into).collect()),
            ..Answer::new(message)
        })
    }
}

/// Fetches from Redis for as long as a caller waits, so that a computer needs no relay just to listen.
struct Collector {
    first: OnceLock<Result<(), String>>,
}

impl Collector {
    /// Its thread ends once the returned handle is dropped.
    fn start(config: &Config, endpoint: Endpoint) -> Arc<Self> {
        let collector = Arc::new(Self { first: OnceLock::new() });
        let (config, handle) = (config.clone(), Arc::downgrade(&collector));
        thread::spawn(move || {
            let report = |result| {
                handle.upgrade().map(|collector| drop(collector.first.set(result))).is_some()
            };
            let collect = || -> Result<()> {
                let (store, mut link) = (Store::open(&config)?, endpoint.connect()?);
                relay::collect(&mut link, &store, None)?;
                while report(Ok(())) {
                    relay::collect(&mut link, &store, Some(TEND_EVERY))?;
                }
                Ok(())
            };
            while collect().is_err_and(|error| report(Err(format!("{error:#}")))) {
                thread::sleep(TEND_EVERY);
            }
        });
        collector
    }
}
