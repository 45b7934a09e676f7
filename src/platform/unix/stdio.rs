//! Watches stdin and stdout with `poll`.

use std::io;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::platform::stdio::{CHUNK_BYTES, StdinRead};

/// Waits up to `timeout` for stdin, and appends what has arrived to `bytes`.
pub fn read_stdin(bytes: &mut Vec<u8>, timeout: Duration) -> Result<StdinRead> {
    let stdin = io::stdin();
    let timeout = Timespec::try_from(timeout).ok();
    match poll(&mut [PollFd::new(&stdin, PollFlags::IN)], timeout.as_ref()) {
        Ok(0) => return Ok(StdinRead::TimedOut),
        Ok(_) => {}
        Err(Errno::INTR) => return Ok(StdinRead::Interrupted),
        Err(error) => return Err(error).context("cannot wait for stdin"),
    }
    bytes.reserve(CHUNK_BYTES);
    match rustix::io::read(&stdin, spare_capacity(bytes)) {
        Ok(0) | Err(Errno::BADF) => Ok(StdinRead::Closed),
        Ok(_) => Ok(StdinRead::Data),
        Err(Errno::INTR | Errno::AGAIN) => Ok(StdinRead::Interrupted),
        Err(error) => Err(error).context("cannot read stdin"),
    }
}

/// Whether the process that read our stdout has closed it.
pub fn is_stdout_closed() -> bool {
    let stdout = io::stdout();
    // macOS reports nothing about a file for which no event is asked.
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}
