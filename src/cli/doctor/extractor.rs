//! The model extractor's spending and failures.

use anyhow::Result;

use super::{Finding, Subject};
use crate::lessons::extract::{self, MAX_ATTEMPTS, PAUSE};
use crate::text::count;

pub fn check(Subject { config, store, .. }: &Subject) -> Result<Vec<Finding>> {
    // If the store cannot be read, its own check says why.
    let Some((calls, waiting)) = store
        .as_ref()
        .ok()
        .and_then(|store| extract::calls_today(store).ok().zip(store.extractions().ok()))
    else {
        return Ok(Vec::new());
    };
    let backlog = format!("{} waiting", count(waiting.len(), "session"));
    let spending = match config.extractor.as_ref().map(|extractor| i64::from(extractor.daily_calls))
    {
        None => Finding::ok(format!("rules only; {} today", count(calls as usize, "model call"))),
        Some(cap) if calls >= cap => Finding::warn(
            format!("{calls} of {cap} model calls today, so the daily cap is reached; {backlog}"),
            "wait until midnight UTC, or raise extractor_daily_calls",
        ),
        Some(cap) => Finding::ok(format!("{calls} of {cap} model calls today; {backlog}")),
    };
    let failure = waiting.iter().find_map(|extraction| {
        let error = extraction.error.as_ref()?;
        if extraction.attempts == 0 {
            let fix = format!(
                "the turns wait, and are tried again after {} minutes; `orion-hook process-turn` tries now",
                PAUSE.as_secs() / 60
            );
            return Some(Finding::warn(error.to_string(), fix));
        }
        let cause = format!("try {} of {MAX_ATTEMPTS} failed: {error}", extraction.attempts);
        Some(Finding::warn(cause, "correct that and run `orion-hook process-turn`"))
    });
    Ok([spending].into_iter().chain(failure).collect())
}
