//! A blocking connection that never waits longer than it was allowed to.
//!
//! Every statement is unnamed, takes one round trip and leaves no state in the session, which is
//! what a pooler in transaction mode needs.

use std::fmt;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio_postgres::config::SslMode as Negotiation;
use tokio_postgres::error::DbError;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config};

use super::tls;
use crate::config::{Database, Server, SslMode};

const STATEMENT_TIMEOUT: Duration = Duration::from_secs(30);
const CLOSE_TIMEOUT: Duration = Duration::from_millis(20);
const PASSED_AS_WRITTEN: &[&str] =
    &["dbname", "user", "options", "application_name", "sslnegotiation", "channel_binding"];

pub type SqlParameters<'a> = [(&'a (dyn ToSql + Sync), Type)];

#[derive(Clone, Copy)]
pub enum Timeout {
    /// A hook's: everything is over by then.
    Until(Instant),
    /// A command's or the drainer's: only a step that stalls is given up.
    WhileItAnswers,
}

#[derive(Debug)]
pub struct TimedOut;

impl fmt::Display for TimedOut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the server did not answer in time")
    }
}

impl std::error::Error for TimedOut {}

/// What the server itself said, if the error came from it.
pub fn server_error(error: &anyhow::Error) -> Option<&DbError> {
    error.downcast_ref::<tokio_postgres::Error>()?.as_db_error()
}

pub struct Connection {
    // Dropping the client first is what makes the driver say goodbye.
    client: Client,
    driver: Driver,
}

impl Connection {
    /// Connects to one of the database's servers, at `ip` unless it has a Unix socket.
    pub fn to_server(
        database: &Database,
        server: &Server,
        ip: Option<IpAddr>,
        timeout: Timeout,
    ) -> Result<Self> {
        let mut driver = Driver::new(timeout)?;
        let mut config = settings(database, server, ip)?;
        let mode = if ip.is_some() { database.address.ssl_mode()? } else { SslMode::Disable };
        let tls = tls::connector(&database.address, mode)?;
        let (first, second) = match mode {
            SslMode::Disable => (Negotiation::Disable, None),
            SslMode::Allow => (Negotiation::Disable, Some(Negotiation::Require)),
            SslMode::Prefer => (Negotiation::Prefer, Some(Negotiation::Disable)),
            SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull => {
                (Negotiation::Require, None)
            }
        };
        let (client, task) = driver.wait(database.address.connect_timeout()?, async {
            let mut connected = config.ssl_mode(first).connect(tls.clone()).await;
            if let (Err(error), Some(second)) = (&connected, second)
                && may_concern_tls(error)
                && let Ok(retried) = config.ssl_mode(second).connect(tls).await
            {
                connected = Ok(retried);
            }
            // The client reports whatever ends the connection.
            connected.map(|(client, connection)| {
                (client, tokio::spawn(async { drop(connection.await) }))
            })
        })?;
        driver.task = Some(task);
        Ok(Self { client, driver })
    }

    pub fn set_timeout(&mut self, timeout: Timeout) {
        self.driver.timeout = timeout;
    }

    /// Runs a query that returns one JSON value.
    pub fn ask<T: DeserializeOwned>(&self, sql: &str, parameters: &SqlParameters) -> Result<T> {
        let row =
            self.driver.wait(STATEMENT_TIMEOUT, self.client.query_typed_one(sql, parameters))?;
        serde_json::from_value(row.try_get(0)?)
            .context("the server's answer has an unexpected shape")
    }

    pub fn execute(&self, sql: &str, parameters: &SqlParameters) -> Result<()> {
        self.driver.wait(STATEMENT_TIMEOUT, self.client.query_typed(sql, parameters)).map(drop)
    }

    /// Runs statements that take no parameters.
    pub fn script(&self, sql: &str, timeout: Duration) -> Result<()> {
        self.driver.wait(timeout, self.client.batch_execute(sql))
    }
}

/// The addresses of a host's name.
pub fn look_up(name: &str, patience: Duration, timeout: Timeout) -> Result<Vec<IpAddr>> {
    if let Ok(ip) = name.parse() {
        return Ok(vec![ip]);
    }
    let found = Driver::new(timeout)?.wait(patience, tokio::net::lookup_host((name, 0)));
    Ok(found.context("error connecting to server")?.map(|address| address.ip()).collect())
}

struct Driver {
    runtime: Option<Runtime>,
    task: Option<JoinHandle<()>>,
    timeout: Timeout,
}

impl Driver {
    fn new(timeout: Timeout) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        Ok(Self { runtime: Some(runtime), task: None, timeout })
    }

    fn wait<T, E: std::error::Error + Send + Sync + 'static>(
        &self,
        timeout: Duration,
        step: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        let timeout = match self.timeout {
            Timeout::Until(deadline) => {
                deadline.saturating_duration_since(Instant::now()).min(timeout)
            }
            Timeout::WhileItAnswers => timeout,
        };
        let runtime = self.runtime.as_ref().context("the connection is closed")?;
        Ok(runtime
            .block_on(async { tokio::time::timeout(timeout, step).await })
            .map_err(|_| TimedOut)??)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(task) = self.task.take() {
            let _ = self.wait(CLOSE_TIMEOUT, task);
        }
        // A plain drop would wait for a name lookup that hangs.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// A failed handshake, or no `pg_hba.conf` line for this kind of connection.
fn may_concern_tls(error: &tokio_postgres::Error) -> bool {
    let unlisted = tokio_postgres::error::SqlState::INVALID_AUTHORIZATION_SPECIFICATION;
    error.code() == Some(&unlisted)
        || error.to_string().contains("TLS")
        || error.as_db_error().is_some_and(|error| error.message().contains("SSL"))
}

fn settings(database: &Database, server: &Server, ip: Option<IpAddr>) -> Result<Config> {
    let address = &database.address;
    let mut pairs = String::new();
    for key in PASSED_AS_WRITTEN {
        if let Some(value) = address.get(key) {
            let escaped = value.replace('\\', r"\\").replace('\'', r"\'");
            pairs.push_str(&format!("{key}='{escaped}' "));
        }
    }
    let mut config: Config = pairs.parse()?;
    config.host(&server.host).port(server.port);
    if let Some(ip) = ip {
        config.hostaddr(ip);
    }
    if let Some(password) = database.password.clone().or_else(|| address.password_for(server)) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name(env!("CARGO_PKG_NAME"));
    }
    Ok(config)
}
