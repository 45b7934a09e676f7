//! Runs a program under a deadline, and leaves none of its processes behind.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::text;

const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const MAX_COMPLAINT: usize = 300;
const POLL: Duration = Duration::from_millis(10);

/// A process group that ends when this is dropped. Its leader waits on a pipe from us, so the
/// group also ends if we are killed.
struct Group(Child);

impl Group {
    fn new() -> Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read _; kill -KILL 0"]).process_group(0);
        Ok(Self(
            leader
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .context("cannot start /bin/sh")?,
        ))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

/// Returns its stdout.
pub fn run(mut command: Command, input: &str, timeout: Duration) -> Result<String> {
    let group = Group::new()?;
    command
        .process_group(group.0.id() as i32)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| {
        format!("cannot start {}; is it on PATH?", command.get_program().display())
    })?;
    let (stdin, input) = (child.stdin.take(), input.to_owned());
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
    let (stdout, stderr) = (collect(child.stdout.take()), collect(child.stderr.take()));

    let started = Instant::now();
    while child.try_wait()?.is_none() && started.elapsed() < timeout {
        thread::sleep(POLL);
    }
    let finished = child.try_wait()?;
    drop(group);
    let Some(status) = finished else {
        let _ = child.kill().and_then(|()| child.wait());
        bail!(
            "the extractor gave no answer within {} ms; extractor_timeout_ms raises that",
            timeout.as_millis()
        );
    };
    // A process that left the group may still hold a pipe.
    let [stdout, stderr] =
        [stdout, stderr].map(|pipe| pipe.recv_timeout(Duration::from_secs(5)).unwrap_or_default());
    let complaint = if stderr.trim().is_empty() { &stdout } else { &stderr };
    ensure!(
        status.success(),
        "the extractor failed ({status}): {}",
        crate::text::redact::Redacted::new(complaint).line(MAX_COMPLAINT)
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
