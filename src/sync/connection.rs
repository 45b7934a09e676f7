//! A blocking connection that never waits longer than it was allowed to.
//!
//! Every statement is unnamed, takes one round trip and leaves no state in the session, which is
//! what a pooler in transaction mode needs.

use std::fmt;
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
use crate::config::{Database, SslMode};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(30);
const CLOSE_TIMEOUT: Duration = Duration::from_millis(20);
const USUAL_SOCKET_FOLDERS: &str = "/var/run/postgresql,/tmp";
const PASSED_AS_WRITTEN: &[&str] = &[
    "hostaddr",
    "port",
    "dbname",
    "user",
    "options",
    "application_name",
    "connect_timeout",
    "sslnegotiation",
    "channel_binding",
    "target_session_attrs",
    "load_balance_hosts",
];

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
    pub fn open(database: &Database, timeout: Timeout) -> Result<Self> {
        let mut driver = Driver {
            runtime: Some(Builder::new_current_thread().enable_all().build()?),
            task: None,
            timeout,
        };
        let (mut config, mode) = settings(database)?;
        let tls = tls::connector(&database.address, mode)?;
        let servers = u32::try_from(config.get_hosts().len())?;
        let per_server = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        let (first, second) = match mode {
            SslMode::Disable => (Negotiation::Disable, None),
            SslMode::Allow => (Negotiation::Disable, Some(Negotiation::Require)),
            SslMode::Prefer => (Negotiation::Prefer, Some(Negotiation::Disable)),
            SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull => {
                (Negotiation::Require, None)
            }
        };
        let (client, task) = driver.wait(per_server * servers, async {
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

struct Driver {
    runtime: Option<Runtime>,
    task: Option<JoinHandle<()>>,
    timeout: Timeout,
}

impl Driver {
    fn wait<T>(
        &self,
        timeout: Duration,
        step: impl Future<Output = Result<T, tokio_postgres::Error>>,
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
            let _ = self.wait(CLOSE_TIMEOUT, async { Ok(task.await) });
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

fn settings(database: &Database) -> Result<(Config, SslMode)> {
    let address = &database.address;
    let mut pairs = String::new();
    for key in PASSED_AS_WRITTEN {
        if let Some(value) = address.get(key) {
            let escaped = value.replace('\\', r"\\").replace('\'', r"\'");
            pairs.push_str(&format!("{key}='{escaped}' "));
        }
    }
    let mut config: Config = pairs.parse()?;
    let hosts = address.get("host").or(address.get("hostaddr")).unwrap_or(USUAL_SOCKET_FOLDERS);
    for host in hosts.split(',') {
        config.host(host);
    }
    if let Some(password) = database.password.clone().or_else(|| address.password_from_file()) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name(env!("CARGO_PKG_NAME"));
    }
    let only_sockets =
        hosts.split(',').all(|host| host.starts_with('/')) && address.get("hostaddr").is_none();
    Ok((config, if only_sockets { SslMode::Disable } else { address.ssl_mode()? }))
}
