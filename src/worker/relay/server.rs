//! Serves other computers. One thread talks to Redis; each request is carried out on another.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::connection::{Endpoint, RedisConnection, Stream};
use super::envelope::{Body, Envelope, RequestProgress};
use super::notifications;
use crate::config::Config;
use crate::log;
use crate::platform::files::Lock;
use crate::platform::system;
use crate::store::Listener;
use crate::text;
use crate::text::redact::Redacted;
use crate::worker::request::WorkerRequest;
use crate::worker::{Caller, LOCAL, Workers};

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
const HEARTBEAT_TTL: Duration = Duration::from_secs(8);
const IDLE_WAIT: Duration = Duration::from_millis(200);
const BUSY_WAIT: Duration = Duration::from_millis(10);
const RECONNECT_WAIT: Duration = Duration::from_millis(500);
const MIN_KEY_BYTES: usize = 16;

struct Relay<'a> {
    workers: Workers<'a>,
    home: String,
    tasks: Vec<RunningRequest>,
}

/// A request whose answer has not been sent yet. It outlasts a lost connection.
struct RunningRequest {
    from: String,
    request: String,
    /// Set by the thread that carries it out.
    result: Arc<OnceLock<RequestProgress>>,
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
        "the relay runs what other computers ask, so it needs a key; set ORION_RELAY_KEY to the \
         same secret on each",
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
    let home = text::fingerprint(format!("{:?} {:?}", system::host_name(), config.home));
    let mut relay = Relay { workers: Workers::open(config)?, home, tasks: Vec::new() };
    let mut last_failure = String::new();
    loop {
        let Err(error) = endpoint.connect().and_then(|mut connection| {
            relay.claim_name(&mut connection)?;
            eprintln!(
                "orion-hook: serving as {} through Redis at {}",
                config.computer,
                endpoint.address()
            );
            last_failure.clear();
            relay.run(&mut connection)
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
    fn claim_name(&self, connection: &mut RedisConnection) -> Result<()> {
        if let Some(Ok(Envelope { body: Body::Heartbeat { home, .. }, from, .. })) =
            connection.heartbeats()?.remove(connection.computer())
            && home != self.home
        {
            bail!(NameTaken(from));
        }
        connection.announce(&self.home, HEARTBEAT_TTL)
    }

    fn run(&mut self, connection: &mut RedisConnection) -> Result<std::convert::Infallible> {
        let mut last_heartbeat = Instant::now();
        loop {
            if last_heartbeat.elapsed() >= HEARTBEAT_INTERVAL {
                last_heartbeat = Instant::now();
                connection.announce(&self.home, HEARTBEAT_TTL)?;
                for task in &self.tasks {
                    task.send_progress(connection, RequestProgress::Working)?;
                }
                self.workers.supervise()?;
            }
            let wait = if self.tasks.is_empty() { IDLE_WAIT } else { BUSY_WAIT };
            for entry in connection.entries(Stream::Requests, Some(wait))? {
                if connection.remove(Stream::Requests, &entry.id)?
                    && let Err(error) = entry.envelope.and_then(|envelope| self.begin(envelope))
                {
                    log::warn(format_args!("a request is refused: {error:#}"));
                }
            }
            notifications::collect(connection, &self.workers.store, None)?;
            // Notifications go before answers, so a caller that muted a session can drop every one
            // from it.
            notifications::forward(connection, &self.workers.store)?;
            self.answer(connection)?;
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
            session: None,
            listener: Listener { computer: Some(envelope.from.clone()), id: caller },
            depth,
        };
        let task =
            RunningRequest { from: envelope.from, request: envelope.id, result: Arc::default() };
        let config = self.workers.config.clone();
        let result = Arc::clone(&task.result);
        thread::Builder::new().spawn(move || result.set(run_request(&config, &caller, request)))?;
        self.tasks.push(task);
        Ok(())
    }

    fn answer(&mut self, connection: &mut RedisConnection) -> Result<()> {
        // A task's thread has let go of the result once it has set it, or has panicked.
        while let Some(at) = self.tasks.iter().position(|task| Arc::strong_count(&task.result) == 1)
        {
            let task = &self.tasks[at];
            let progress = match task.result.get() {
                Some(progress) => progress.clone(),
                None => RequestProgress::Failed("the relay failed; see its output".into()),
            };
            task.send_progress(connection, progress)?;
            self.tasks.remove(at);
        }
        Ok(())
    }
}

fn run_request(config: &Config, caller: &Caller, request: WorkerRequest) -> RequestProgress {
    match Workers::open(config).and_then(|workers| workers.serve(caller, request)) {
        Ok(answer) => RequestProgress::Done(answer.into()),
        Err(error) => RequestProgress::Failed(Redacted::new(&format!("{error:#}")).to_string()),
    }
}

impl RunningRequest {
    fn send_progress(
        &self,
        connection: &mut RedisConnection,
        progress: RequestProgress,
    ) -> Result<()> {
        connection.reply(
            &self.from,
            &self.request,
            Body::Reply { request: self.request.clone(), progress },
        )
    }
}
