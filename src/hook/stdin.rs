//! Reads a hook's payload without ever waiting on a pipe that nobody closes.

use std::io::{self, IsTerminal};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::config::variable;
use crate::host::wire::json;
use crate::log;
use crate::platform::stdio::{self, StdinRead};
use crate::text;

const MAX_PAYLOAD_BYTES: usize = 16 << 20;

/// What arrived, blank if nothing did, and whether that is all of it.
/// Stdin beats `HOOK_PAYLOAD`, but is not waited on for long when that is set.
pub fn payload(until: Instant) -> (String, Result<()>) {
    let from_environment = variable("HOOK_PAYLOAD");
    let mut bytes = Vec::new();
    let read = read(&mut bytes, until, from_environment.is_some()).map(|has_ended| {
        if !has_ended && from_environment.is_none() {
            log::warn("stdin was never closed; going on with what had arrived");
        }
    });
    let text = text::read_text(&bytes).into_owned();
    if text.trim().is_empty() {
        return (from_environment.unwrap_or_default(), read);
    }
    (text, read)
}

/// For a run that may well have none, and so says nothing of a silent pipe.
pub fn has_payload(until: Instant) -> bool {
    let mut bytes = Vec::new();
    let _ = read(&mut bytes, until, false);
    text::read_text(&bytes).trim_start().starts_with('{')
}

/// False if the time ran out.
fn read(bytes: &mut Vec<u8>, until: Instant, has_other_source: bool) -> Result<bool> {
    if io::stdin().is_terminal() {
        return Ok(true);
    }
    loop {
        let left = until.saturating_duration_since(Instant::now());
        let wait = if has_other_source && bytes.is_empty() { left / 50 } else { left };
        match stdio::read_stdin(bytes, wait)? {
            StdinRead::Data => {}
            StdinRead::Interrupted => continue,
            StdinRead::Closed => return Ok(true),
            StdinRead::TimedOut => return Ok(false),
        }
        ensure!(
            bytes.len() <= MAX_PAYLOAD_BYTES,
            "the payload is over {} MB, and was refused",
            MAX_PAYLOAD_BYTES >> 20
        );
        if bytes.trim_ascii_end().ends_with(b"}")
            && json::objects(&text::read_text(bytes)).all(|object| object.is_ok())
        {
            return Ok(true);
        }
    }
}
