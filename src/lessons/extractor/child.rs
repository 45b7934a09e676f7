//! Runs a program under a deadline, and leaves none of its processes behind.

use std::io::{Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::platform::programs::ProcessGroup;
use crate::text;

const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(10);
const PIPE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(mut command: Command, input: &str, timeout: Duration) -> Result<Output> {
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
    Ok(Output { status, stdout: text::without_controls(&stdout).into_owned(), stderr })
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
