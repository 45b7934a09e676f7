//! Serves other computers. One thread talks to Redis; each request is carried out on another.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::envelope::{Body, Envelope, Progress};
use super::link::{Endpoint, Link, Stream};
use super::notifications;
use crate::config::Config;
use crate::log;
use crate::platform::files::Lock;
use crate::store::Listener;
use crate::text;
use crate::text::redact::Redacted;
use crate::worker::{Caller, LOCAL, Workers};

const BEAT: Duration = Duration::from_secs(1);
const HEARTBEAT_LIFE: Duration = Duration::from_secs(8);
const IDLE_WAIT: Duration = Duration::from_millis(200);
const BUSY_WAIT: Duration = Duration::from_millis(10);
const RECONNECT_WAIT: Duration = Duration::from_millis(500);
const MIN_KEY_BYTES: usize = 16;

struct Relay<'a> {
    workers: Workers<'a>,
    home: String,
    tasks: Vec<Task>,
}

/// A request whose answer has not been sent yet. It outlasts a lost connection.
struct Task {
    from: String,
    request: String,
    /// Set by the thread that carries it out.
    result: Arc<OnceLock<Progress>>,
}

#[derive(Debug)]
struct NameTaken(String);

impl std::fmt::Display for NameTaken {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "another computer's relay is called {:?}; set ORION_COMPUTER to a name of its own",
            self.0
        )
    }
}

/// Returns only if the settings are wrong. Redis may come and go.
pub fn serve(config: &Config) -> Result<()> {
    let key = config.relay.key.as_deref().context(
        "the relay runs what other computers ask, so it needs a key; set ORION_RELAY_KEY to the same secret on each",
    )?;
    let endpoint = Endpoint::new(config)?;
    ensure!(
        config.computer != LOCAL,
        "a computer cannot be called {LOCAL:?}; set ORION_COMPUTER to another name"
    );
    let _only = Lock::try_take(&config.home.join("relay.lock"))?
        .context("a relay already runs for this ORION_HOME")?;
    if key.len() < MIN_KEY_BYTES {
        log::warn("ORION_RELAY_KEY is short enough to guess; make one with `openssl rand -hex 32`");
    }
    if config.relay.roots.is_empty() {
        log::warn("ORION_RELAY_ROOTS is empty, so other computers can start no worker here");
    }
    let home =
        text::fingerprint(format!("{:?} {:?}", rustix::system::uname().nodename(), config.home));
    let mut relay = Relay { workers: Workers::open(config)?, home, tasks: Vec::new() };
    let mut last_failure = String::new();
    loop {
        let Err(error) = endpoint.connect().and_then(|mut link| {
            relay.claim_name(&mut link)?;
            eprintln!(
                "orion-hook: serving as {} through Redis at {}",
                config.computer,
                endpoint.address()
            );
            last_failure.clear();
            relay.run(&mut link)
        });
        if error.is::<NameTaken>() {
            return Err(error);
        }
        let failure = format!("{error:#}; trying again");
        if failure != last_failure {
            log::warn(&failure);
        }
        last_failure = failure;
        thread::sleep(RECONNECT_WAIT);
    }
}

impl Relay<'_> {
    fn claim_name(&self, link: &mut Link) -> Result<()> {
        if let Some(Ok(Envelope { body: Body::Heartbeat { home, .. }, from, .. })) =
            link.heartbeats()?.remove(link.computer())
            && home != self.home
        {
            bail!(NameTaken(from));
        }
        link.announce(&self.home, HEARTBEAT_LIFE)
    }

    fn run(&mut self, link: &mut Link) -> Result<std::convert::Infallible> {
        let mut beaten = Instant::now();
        loop {
            if beaten.elapsed() >= BEAT {
                beaten = Instant::now();
                link.announce(&self.home, HEARTBEAT_LIFE)?;
                self.tasks.iter().try_for_each(|task| task.report(link, Progress::Working))?;
                self.workers.tend()?;
            }
            let wait = if self.tasks.is_empty() { IDLE_WAIT } else { BUSY_WAIT };
            for entry in link.entries(Stream::Requests, Some(wait))? {
                if link.remove(Stream::Requests, &entry.id)?
                    && let Err(error) = entry.envelope.and_then(|envelope| self.begin(envelope))
                {
                    log::warn(format_args!("a request is refused: {error:#}"));
                }
            }
            notifications::collect(link, &self.workers.store, None)?;
            // Notifications go before answers, so a caller that muted a session can drop every one from it.
            notifications::forward(link, &self.workers.store)?;
            self.answer(link)?;
        }
    }

    /// The request is recorded before it runs: a crash in between loses it, and never repeats it.
    fn begin(&mut self, envelope: Envelope) -> Result<()> {
        ensure!(
            notifications::is_new(&self.workers.store, &envelope)?,
            "it was carried out before"
        );
        let Body::Request { caller, depth, request } = envelope.body else {
            bail!("it is no request")
        };
        let caller = Caller {
            listener: Listener { computer: Some(envelope.from.clone()), id: caller },
            depth,
        };
        let task = Task { from: envelope.from, request: envelope.id, result: Arc::default() };
        let (config, result) = (self.workers.config.clone(), Arc::clone(&task.result));
        thread::Builder::new().spawn(move || {
            result.set(
                match Workers::open(&config).and_then(|workers| workers.serve(&caller, request)) {
                    Ok(answer) => Progress::Done(answer.into()),
                    Err(error) => {
                        Progress::Failed(Redacted::new(&format!("{error:#}")).to_string())
                    }
                },
            )
        })?;
        self.tasks.push(task);
        Ok(())
    }

    fn answer(&mut self, link: &mut Link) -> Result<()> {
        // A task's thread has let go of the result once it has set it, or has panicked.
        while let Some(at) = self.tasks.iter().position(|task| Arc::strong_count(&task.result) == 1)
        {
            let task = &self.tasks[at];
            let crashed = || Progress::Failed("the relay failed; see its output".into());
            task.report(link, task.result.get().cloned().unwrap_or_else(crashed))?;
            self.tasks.remove(at);
        }
        Ok(())
    }
}

impl Task {
    fn report(&self, link: &mut Link, progress: Progress) -> Result<()> {
        link.reply(
            &self.from,
            &self.request,
            Body::Reply { request: self.request.clone(), progress },
        )
    }
}
