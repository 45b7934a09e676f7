//! Reads a hook's payload without ever waiting on a pipe that nobody closes.

use std::io::{self, IsTerminal};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::config::variable;
use crate::host::wire::json;
use crate::log;
use crate::text;

const MAX_PAYLOAD_BYTES: usize = 16 << 20;
const CHUNK_BYTES: usize = 64 << 10;

/// What arrived, blank if nothing did, and whether that is all of it.
/// Stdin beats `HOOK_PAYLOAD`, but is not waited on for long when that is set.
pub fn payload(until: Instant) -> (String, Result<()>) {
    let from_environment = variable("HOOK_PAYLOAD");
    let mut bytes = Vec::new();
    let read = if io::stdin().is_terminal() {
        Ok(())
    } else {
        read(&mut bytes, until, from_environment.is_some())
    };
    let text = text::decode(&bytes).unwrap_or_else(|| json::lossy(&bytes).into_owned());
    (if text.trim().is_empty() { from_environment.unwrap_or_default() } else { text }, read)
}

fn read(bytes: &mut Vec<u8>, until: Instant, has_other_source: bool) -> Result<()> {
    let stdin = io::stdin();
    loop {
        let left = until.saturating_duration_since(Instant::now());
        let wait = if has_other_source && bytes.is_empty() { left / 50 } else { left };
        match poll(
            &mut [PollFd::new(&stdin, PollFlags::IN)],
            Timespec::try_from(wait).ok().as_ref(),
        ) {
            Err(Errno::INTR) => continue,
            Ok(0) if has_other_source => return Ok(()),
            Ok(0) => {
                log::warn("stdin was never closed; going on with what had arrived");
                return Ok(());
            }
            ready => ready.context("cannot wait for stdin")?,
        };
        bytes.reserve(CHUNK_BYTES);
        match rustix::io::read(&stdin, spare_capacity(bytes)) {
            Ok(0) | Err(Errno::BADF) => return Ok(()),
            Err(Errno::INTR | Errno::AGAIN) => continue,
            read => read.context("cannot read stdin")?,
        };
        ensure!(
            bytes.len() <= MAX_PAYLOAD_BYTES,
            "the payload is over {} MB, and was refused",
            MAX_PAYLOAD_BYTES >> 20
        );
        if bytes.trim_ascii_end().ends_with(b"}")
            && json::objects(&json::lossy(bytes)).all(|object| object.is_ok())
        {
            return Ok(());
        }
    }
}
