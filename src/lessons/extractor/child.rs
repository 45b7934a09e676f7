//! Runs a program under a deadline, and leaves none of its processes behind.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::platform::programs::ProcessGroup;
use crate::text;
use crate::text::redact::Redacted;

const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const MAX_ERROR_CHARS: usize = 300;
const POLL: Duration = Duration::from_millis(10);
const PIPE_TIMEOUT: Duration = Duration::from_secs(5);

/// Returns its stdout.
pub fn run(mut command: Command, input: &str, timeout: Duration) -> Result<String> {
    let group = ProcessGroup::new()?;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = group.spawn(&mut command).with_context(|| {
        format!("cannot start {}; is it on PATH?", command.get_program().display())
    })?;
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_owned();
        thread::spawn(move || stdin.write_all(input.as_bytes()));
    }
    let stdout = collect(child.stdout.take());
    let stderr = collect(child.stderr.take());

    let started = Instant::now();
    while child.try_wait()?.is_none() && started.elapsed() < timeout {
        thread::sleep(POLL);
    }
    let finished = child.try_wait()?;
    drop(group);
    let Some(status) = finished else {
        if child.kill().is_ok() {
            let _ = child.wait();
        }
        bail!(
            "the extractor gave no answer within {} ms; extractor_timeout_ms raises that",
            timeout.as_millis()
        );
    };
    // A process that left the group may still hold a pipe.
    let stdout = stdout.recv_timeout(PIPE_TIMEOUT).unwrap_or_default();
    let stderr = stderr.recv_timeout(PIPE_TIMEOUT).unwrap_or_default();
    let error_text = if stderr.trim().is_empty() { &stdout } else { &stderr };
    ensure!(
        status.success(),
        "the extractor failed ({status}): {}",
        Redacted::new(error_text).line(MAX_ERROR_CHARS)
    );
    Ok(text::without_controls(&stdout).into_owned())
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            let _ = pipe.by_ref().take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
            let _ = std::io::copy(&mut pipe, &mut std::io::sink());
        }
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}
