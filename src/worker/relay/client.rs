//! Asking another computer. The network is used on a thread of its own, so that no step, not even a
//! name lookup, can keep the caller waiting.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::envelope::{Body, Expired, Progress};
use super::link::{Endpoint, Link, Stream};
use crate::worker::Caller;
use crate::worker::request::{Answer, Computer, Request};

/// How long Redis and the other computer may be silent. A request is good for no longer, so one
/// that was reported as failed does not run later.
const PATIENCE: Duration = Duration::from_millis(4300);

enum Step<T> {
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
    request: Request,
) -> Result<Answer> {
    let body = Body::Request { caller: caller.listener.id.clone(), depth: caller.depth, request };
    let (to, deadline) = (computer.to_owned(), Instant::now() + PATIENCE);
    bounded(endpoint, computer, move |link, steps| {
        expect_online(link, &to)?;
        let envelope = link.envelope(&to, deadline, body)?;
        link.post(Stream::Requests, &envelope)?;
        steps.send(Step::Posted).ok();
        let mut deadline = deadline;
        while Instant::now() < deadline {
            if let Some(reply) = link.next_reply(&envelope.id)?.filter(|reply| reply.from == to)
                && let Body::Reply { request, progress } = reply.body
                && request == envelope.id
            {
                match progress {
                    Progress::Working => drop(steps.send(Step::Working)),
                    Progress::Done(answer) => return Ok(*answer),
                    Progress::Failed(cause) => bail!("on {to}: {cause}"),
                }
                deadline = Instant::now() + PATIENCE;
            }
        }
        Err(offline(&to))
    })
}

/// The computers whose relay runs, this one included if its does.
pub fn computers(endpoint: &Endpoint) -> Result<Vec<Computer>> {
    bounded(endpoint, "", |link, _| {
        let online = link.heartbeats()?.into_iter().filter_map(|(name, heartbeat)| match heartbeat
            .ok()?
            .body
        {
            Body::Heartbeat { at, .. } => {
                Some(Computer { name, last_seen: at.to_string(), local: false })
            }
            _ => None,
        });
        Ok(online.collect())
    })
}

fn expect_online(link: &mut Link, computer: &str) -> Result<()> {
    match link.heartbeats()?.remove(computer) {
        Some(Ok(_)) => Ok(()),
        Some(Err(error)) if !error.is::<Expired>() => {
            bail!("the heartbeat of {computer} is refused: {error}")
        }
        _ => Err(offline(computer)),
    }
}

fn offline(computer: &str) -> anyhow::Error {
    anyhow!(
        "the computer {computer:?} is offline or unknown; run `orion-hook relay` there, or see list_computers"
    )
}

fn bounded<T: Send + 'static>(
    endpoint: &Endpoint,
    computer: &str,
    exchange: impl FnOnce(&mut Link, &Sender<Step<T>>) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (steps, progress) = mpsc::channel();
    let own = endpoint.clone();
    thread::spawn(move || {
        steps.send(Step::Done(own.connect().and_then(|mut link| exchange(&mut link, &steps)))).ok()
    });
    let (mut deadline, mut silence) =
        (Instant::now() + PATIENCE, endpoint.unreachable("no answer"));
    loop {
        match progress.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Step::Posted) => silence = offline(computer),
            Ok(Step::Working) => {
                deadline = Instant::now() + PATIENCE;
                silence = anyhow!(
                    "{computer} went offline while it worked on this; see list_sessions before you repeat it"
                );
            }
            Ok(Step::Done(result)) => return result,
            Err(_) => return Err(silence),
        }
    }
}
