//! A connection to Redis, and the keys that are kept there. Every key expires, and none is per
//! session.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use redis::streams::StreamReadReply;
use redis::{Client, Connection, FromRedisValue, cmd};

use super::envelope::{Body, EVERYONE, Envelope, SigningKey};
use crate::config::Config;
use crate::time::{DAY, MINUTE, Timestamp};

const PRESENCE: &str = "orion-hook:computers";
const TIMEOUT: Duration = Duration::from_secs(4);
const REPLY_TTL: Duration = MINUTE;
const MAX_STREAM_ENTRIES: usize = 10_000;
/// Redis's clock is trusted only this far, so that turning it back cannot revive a forgotten
/// message.
pub const MAX_CLOCK_GAP: Duration = Duration::from_secs(300);
/// Deletes an entry, and the stream with its last one. Returns whether the entry was there.
const REMOVE_ENTRY: &str = "local removed = redis.call('XDEL', KEYS[1], ARGV[1]) \
    if redis.call('XLEN', KEYS[1]) == 0 then redis.call('DEL', KEYS[1]) end return removed";

/// The two streams that each computer has.
#[derive(Clone, Copy)]
pub enum Stream {
    Requests,
    Notifications,
}

impl Stream {
    fn key(self, computer: &str) -> String {
        match self {
            Self::Requests => format!("orion-hook:requests:{computer}"),
            Self::Notifications => format!("orion-hook:notifications:{computer}"),
        }
    }

    pub fn ttl(self) -> Duration {
        match self {
            Self::Requests => MINUTE,
            Self::Notifications => DAY,
        }
    }
}

/// What it takes to connect, checked without touching the network.
#[derive(Clone)]
pub struct Endpoint {
    client: Client,
    key: SigningKey,
    pub computer: String,
}

impl Endpoint {
    pub fn new(config: &Config) -> Result<Self> {
        let key = config.relay.key.as_deref().context(
            "other computers are reached with signed messages; set ORION_RELAY_KEY to the same \
             secret on each",
        )?;
        let url = config
            .relay
            .url
            .as_deref()
            .context("other computers are reached through Redis; set ORION_REDIS_URL")?;
        let client = Client::open(url.trim()).map_err(|_| {
            anyhow!(
                "ORION_REDIS_URL is not valid; write redis://[:PASSWORD@]HOST[:PORT][/DB], \
                 or rediss://"
            )
        })?;
        Ok(Self { client, key: SigningKey::new(key)?, computer: config.computer.clone() })
    }

    /// Without the password.
    pub fn address(&self) -> String {
        self.client.get_connection_info().addr().to_string()
    }

    pub fn unreachable(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!(
            "cannot use Redis at {} ({cause}); check that it runs, and ORION_REDIS_URL",
            self.address()
        )
    }

    pub fn connect(&self) -> Result<RedisConnection> {
        // This fails only if a provider is in place already.
        let _ = crate::crypto::provider().install_default();
        let connection = self.client.get_connection_with_timeout(TIMEOUT).and_then(|connection| {
            connection.set_read_timeout(Some(TIMEOUT))?;
            connection.set_write_timeout(Some(TIMEOUT))?;
            Ok(connection)
        });
        Ok(RedisConnection {
            connection: connection.map_err(|error| self.unreachable(error))?,
            endpoint: self.clone(),
        })
    }
}

pub struct RedisConnection {
    connection: Connection,
    endpoint: Endpoint,
}

/// An entry of one of this computer's streams, or why it is refused.
pub struct StreamEntry {
    pub id: String,
    pub envelope: Result<Envelope>,
}

impl RedisConnection {
    pub fn computer(&self) -> &str {
        &self.endpoint.computer
    }

    pub fn now(&mut self) -> Result<Timestamp> {
        let (seconds, micros): (i64, i64) = self.query(&cmd("TIME"))?;
        let now = Timestamp(seconds.saturating_mul(1000).saturating_add(micros / 1000));
        ensure!(
            u128::from(now.0.abs_diff(Timestamp::now().0)) <= MAX_CLOCK_GAP.as_millis(),
            "Redis's clock ({now}) is minutes away from this computer's; set both right"
        );
        Ok(now)
    }

    /// An envelope from this computer that is good until `deadline`.
    pub fn envelope(&mut self, to: &str, deadline: Instant, body: Body) -> Result<Envelope> {
        let expires = self.now()? + deadline.saturating_duration_since(Instant::now());
        Ok(Envelope::new(self.computer(), to, expires, body))
    }

    pub fn announce(&mut self, home: &str, ttl: Duration) -> Result<()> {
        let at = self.now()?;
        let heartbeat = Envelope::new(
            self.computer(),
            EVERYONE,
            at + ttl,
            Body::Heartbeat { home: home.into(), at },
        );
        let signed = self.endpoint.key.sign(&heartbeat)?;
        self.write(cmd("HSET").arg(PRESENCE).arg(&heartbeat.from).arg(signed), PRESENCE, ttl)
    }

    /// Each computer's last heartbeat, or why it does not count.
    pub fn heartbeats(&mut self) -> Result<BTreeMap<String, Result<Envelope>>> {
        let signed: BTreeMap<String, Vec<u8>> = self.query(cmd("HGETALL").arg(PRESENCE))?;
        let now = self.now()?;
        let mut heartbeats = BTreeMap::new();
        for (name, signed) in signed {
            let heartbeat = match self.endpoint.key.verify(&signed, EVERYONE, now) {
                Ok(envelope) if envelope.from != name => Err(anyhow!("it is another computer's")),
                verified => verified,
            };
            heartbeats.insert(name, heartbeat);
        }
        Ok(heartbeats)
    }

    pub fn post(&mut self, stream: Stream, envelope: &Envelope) -> Result<()> {
        let key = stream.key(&envelope.to);
        let signed = self.endpoint.key.sign(envelope)?;
        let mut add = cmd("XADD");
        add.arg(&key)
            .arg("MAXLEN")
            .arg("~")
            .arg(MAX_STREAM_ENTRIES)
            .arg("*")
            .arg("envelope")
            .arg(signed);
        self.write(&add, &key, stream.ttl())
    }

    /// The oldest entries, waiting up to `timeout` for one. They stay until they are removed.
    pub fn entries(
        &mut self,
        stream: Stream,
        timeout: Option<Duration>,
    ) -> Result<Vec<StreamEntry>> {
        let mut read = cmd("XREAD");
        read.arg("COUNT")
            .arg(100)
            .arg(timeout.map(|timeout| ("BLOCK", timeout.as_millis() as u64)));
        let reply: Option<StreamReadReply> =
            self.query(read.arg("STREAMS").arg(stream.key(self.computer())).arg("0"))?;
        let Some(reply) = reply else { return Ok(Vec::new()) };
        let now = self.now()?;
        let entries = reply.keys.into_iter().flat_map(|key| key.ids).map(|entry| {
            let signed: Vec<u8> = entry.get("envelope").unwrap_or_default();
            StreamEntry {
                envelope: self.endpoint.key.verify(&signed, self.computer(), now),
                id: entry.id,
            }
        });
        Ok(entries.collect())
    }

    /// False if another reader removed it first.
    pub fn remove(&mut self, stream: Stream, entry: &str) -> Result<bool> {
        self.query(cmd("EVAL").arg(REMOVE_ENTRY).arg(1).arg(stream.key(self.computer())).arg(entry))
    }

    pub fn reply(&mut self, to: &str, request: &str, body: Body) -> Result<()> {
        let envelope = self.envelope(to, Instant::now() + REPLY_TTL, body)?;
        let key = reply_key(request);
        let signed = self.endpoint.key.sign(&envelope)?;
        self.write(cmd("RPUSH").arg(&key).arg(signed), &key, REPLY_TTL)
    }

    /// Waits a second for the next valid reply.
    pub fn next_reply(&mut self, request: &str) -> Result<Option<Envelope>> {
        let popped: Option<(String, Vec<u8>)> =
            self.query(cmd("BLPOP").arg(reply_key(request)).arg(1))?;
        let now = self.now()?;
        let Some((_, signed)) = popped else { return Ok(None) };
        Ok(self.endpoint.key.verify(&signed, self.computer(), now).ok())
    }

    fn query<T: FromRedisValue>(&mut self, command: &redis::Cmd) -> Result<T> {
        command.query(&mut self.connection).map_err(|error| self.endpoint.unreachable(error))
    }

    /// Writes a key and its expiry in one step.
    fn write(&mut self, command: &redis::Cmd, key: &str, ttl: Duration) -> Result<()> {
        let mut both = redis::pipe();
        both.atomic().add_command(command.clone()).pexpire(key, ttl.as_millis() as i64);
        both.exec(&mut self.connection).map_err(|error| self.endpoint.unreachable(error))
    }
}

fn reply_key(request: &str) -> String {
    format!("orion-hook:replies:{request}")
}
