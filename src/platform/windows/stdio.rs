//! Reads stdin in a thread, because Windows cannot wait on a pipe with a time limit.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::platform::stdio::{CHUNK_BYTES, StdinRead};

thread_local! {
    static CHUNKS: Receiver<io::Result<Vec<u8>>> = start_reading();
}

/// Waits up to `timeout` for stdin, and appends what has arrived to `bytes`.
pub fn read_stdin(bytes: &mut Vec<u8>, timeout: Duration) -> Result<StdinRead> {
    match CHUNKS.with(|chunks| chunks.recv_timeout(timeout)) {
        Ok(Err(error)) if error.kind() == io::ErrorKind::Interrupted => Ok(StdinRead::Interrupted),
        Ok(chunk) => {
            bytes.extend(chunk.context("cannot read stdin")?);
            Ok(StdinRead::Data)
        }
        Err(RecvTimeoutError::Timeout) => Ok(StdinRead::TimedOut),
        Err(RecvTimeoutError::Disconnected) => Ok(StdinRead::Closed),
    }
}

fn start_reading() -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let chunk = match io::stdin().read(&mut buffer) {
                Ok(0) => return,
                Ok(length) => Ok(buffer[..length].to_vec()),
                Err(error) => Err(error),
            };
            if sender.send(chunk).is_err() {
                return;
            }
        }
    });
    receiver
}

/// Windows tells that only to a write.
pub fn is_stdout_closed() -> bool {
    false
}
