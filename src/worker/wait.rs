//! Waiting for notifications, from this computer and from others.

use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::relay::{self, Endpoint};
use super::request::WorkerResponse;
use super::{Caller, Workers, events};
use crate::config::Config;
use crate::store::Store;
use crate::text;
use crate::time::{HOUR, Timestamp};

const MAX_AT_ONCE: usize = 20;
const POLL: Duration = Duration::from_millis(50);
const SUPERVISE_INTERVAL: Duration = Duration::from_millis(500);
/// However short the wait, Redis gets this long to hand over what it holds.
const FIRST_COLLECTION: Duration = Duration::from_secs(3);

impl Workers<'_> {
    /// A call that is `cancelled` takes nothing, since its answer would reach nobody. Not every host
    /// says so, and so a new prompt for the caller ends the wait too.
    pub fn wait(
        &self,
        caller: &Caller,
        seconds: f64,
        cancelled: impl Fn() -> bool,
    ) -> Result<WorkerResponse> {
        let timeout =
            Duration::try_from_secs_f64(seconds.clamp(0.0, HOUR.as_secs_f64())).unwrap_or_default();
        let collector =
            Endpoint::new(self.config).ok().map(|endpoint| Collector::start(self.config, endpoint));
        let started = Instant::now();
        let mut supervised_at: Option<Instant> = None;
        let mut taken = Vec::new();
        let prompted_at = self.prompted_at(caller)?;
        while !cancelled() && self.prompted_at(caller)? == prompted_at {
            if supervised_at.is_none_or(|at| at.elapsed() >= SUPERVISE_INTERVAL) {
                self.supervise()?;
                supervised_at = Some(Instant::now());
            }
            let collecting =
                collector.as_ref().is_some_and(|collector| collector.first.get().is_none());
            let limit = if collecting { timeout.max(FIRST_COLLECTION) } else { timeout };
            let is_late = started.elapsed() >= limit;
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
        Ok(WorkerResponse {
            notifications: Some(taken.into_iter().map(Into::into).collect()),
            ..WorkerResponse::new(message)
        })
    }

    fn prompted_at(&self, caller: &Caller) -> Result<Option<Timestamp>> {
        let Some(id) = &caller.session else { return Ok(None) };
        Ok(self.store.session(id)?.map(|session| session.prompted_at))
    }
}

/// Fetches from Redis for as long as a caller waits, so that a computer needs no relay just to
/// listen.
struct Collector {
    first: OnceLock<Result<(), String>>,
}

impl Collector {
    /// Its thread ends once the returned handle is dropped.
    fn start(config: &Config, endpoint: Endpoint) -> Arc<Self> {
        let collector = Arc::new(Self { first: OnceLock::new() });
        let config = config.clone();
        let handle = Arc::downgrade(&collector);
        thread::spawn(move || {
            while let Err(error) = Self::collect(&handle, &config, &endpoint) {
                if !Self::record(&handle, Err(format!("{error:#}"))) {
                    break;
                }
                thread::sleep(SUPERVISE_INTERVAL);
            }
        });
        collector
    }

    fn collect(handle: &Weak<Self>, config: &Config, endpoint: &Endpoint) -> Result<()> {
        let store = Store::open(config)?;
        let mut connection = endpoint.connect()?;
        relay::collect(&mut connection, &store, None)?;
        while Self::record(handle, Ok(())) {
            relay::collect(&mut connection, &store, Some(SUPERVISE_INTERVAL))?;
        }
        Ok(())
    }

    /// Keeps the result if it is the first. False once nobody waits.
    fn record(handle: &Weak<Self>, result: Result<(), String>) -> bool {
        let Some(collector) = handle.upgrade() else { return false };
        collector.first.get_or_init(|| result);
        true
    }
}
