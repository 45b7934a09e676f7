//! Asking another computer. The network is used on a thread of its own, so that no step, not even a
//! name lookup, can keep the caller waiting.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::connection::{Endpoint, RedisConnection, Stream};
use super::envelope::{Body, Expired, RequestProgress};
use crate::worker::Caller;
use crate::worker::request::{Computer, WorkerRequest, WorkerResponse};

/// How long Redis and the other computer may be silent. A request is good for no longer, so one
/// that was reported as failed does not run later.
const SILENCE_TIMEOUT: Duration = Duration::from_millis(4300);

enum CallStep<T> {
    /// The request is with Redis.
    Posted,
    /// The other computer is at work on it.
    Working,
    Done(Result<T>),
}

pub fn ask(
    endpoint: &Endpoint,
    computer: &str,
    caller: &Caller,
    request: WorkerRequest,
) -> Result<WorkerResponse> {
    let body = Body::Request { caller: caller.listener.id.clone(), depth: caller.depth, request };
    let to = computer.to_owned();
    let mut deadline = Instant::now() + SILENCE_TIMEOUT;
    with_timeout(endpoint, computer, move |connection, steps| {
        expect_online(connection, &to)?;
        let envelope = connection.envelope(&to, deadline, body)?;
        connection.post(Stream::Requests, &envelope)?;
        steps.send(CallStep::Posted).ok();
        while Instant::now() < deadline {
            if let Some(reply) = connection.next_reply(&envelope.id)?
                && reply.from == to
                && let Body::Reply { request, progress } = reply.body
                && request == envelope.id
            {
                match progress {
                    RequestProgress::Working => drop(steps.send(CallStep::Working)),
                    RequestProgress::Done(answer) => return Ok(*answer),
                    RequestProgress::Failed(cause) => bail!("on {to}: {cause}"),
                }
                deadline = Instant::now() + SILENCE_TIMEOUT;
            }
        }
        Err(offline(&to))
    })
}

/// The computers whose relay runs, this one included if its does.
pub fn computers(endpoint: &Endpoint) -> Result<Vec<Computer>> {
    with_timeout(endpoint, "", |connection, _| {
        let mut online = Vec::new();
        for (name, heartbeat) in connection.heartbeats()? {
            if let Ok(envelope) = heartbeat
                && let Body::Heartbeat { at, .. } = envelope.body
            {
                online.push(Computer { name, last_seen: at.to_string(), local: false });
            }
        }
        Ok(online)
    })
}

fn expect_online(connection: &mut RedisConnection, computer: &str) -> Result<()> {
    match connection.heartbeats()?.remove(computer) {
        Some(Ok(_)) => Ok(()),
        Some(Err(error)) if !error.is::<Expired>() => {
            bail!("the heartbeat of {computer} is refused: {error}")
        }
        _ => Err(offline(computer)),
    }
}

fn offline(computer: &str) -> anyhow::Error {
    anyhow!(
        "the computer {computer:?} is offline or unknown; run `orion-hook relay` there, or see \
         list_computers"
    )
}

fn with_timeout<T: Send + 'static>(
    endpoint: &Endpoint,
    computer: &str,
    exchange: impl FnOnce(&mut RedisConnection, &Sender<CallStep<T>>) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (steps, progress) = mpsc::channel();
    let own = endpoint.clone();
    thread::spawn(move || {
        let result = own.connect().and_then(|mut connection| exchange(&mut connection, &steps));
        steps.send(CallStep::Done(result)).ok()
    });
    let mut deadline = Instant::now() + SILENCE_TIMEOUT;
    let mut timeout_error = endpoint.unreachable("no answer");
    loop {
        match progress.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(CallStep::Posted) => timeout_error = offline(computer),
            Ok(CallStep::Working) => {
                deadline = Instant::now() + SILENCE_TIMEOUT;
                timeout_error = anyhow!(
                    "{computer} went offline while it worked on this; see list_sessions before \
                     you repeat it"
                );
            }
            Ok(CallStep::Done(result)) => return result,
            Err(_) => return Err(timeout_error),
        }
    }
}
