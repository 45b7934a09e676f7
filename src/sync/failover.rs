//! Tries a database's servers in turn, as libpq does, until one answers and is of the right kind.

use std::net::IpAddr;
use std::time::Instant;

use anyhow::{Error, Result, anyhow, ensure};
use serde::Deserialize;
use uuid::Uuid;

use super::connection::{self, Connection, TimedOut, Timeout, server_error};
use super::search_path;
use crate::config::{Database, Server, ServerRole};

pub fn connect(database: &Database, timeout: Timeout) -> Result<Connection> {
    let mut servers = database.address.servers()?;
    if database.address.get("load_balance_hosts") == Some("random") {
        servers.sort_by_cached_key(|_| Uuid::new_v4());
    }
    let mut connection = match database.address.role()? {
        ServerRole::PreferStandby => {
            first_fitting(database, &servers, ServerRole::Standby, share_of(timeout, 2))
                .or_else(|_| first_fitting(database, &servers, ServerRole::Any, timeout))?
        }
        role => first_fitting(database, &servers, role, timeout)?,
    };
    connection.set_timeout(timeout);
    search_path::check(&connection, &database.address)?;
    Ok(connection)
}

struct Failure<'a> {
    server: &'a Server,
    error: Error,
}

fn first_fitting(
    database: &Database,
    servers: &[Server],
    role: ServerRole,
    timeout: Timeout,
) -> Result<Connection> {
    let mut failures = Vec::new();
    for (tried, server) in servers.iter().enumerate() {
        match connect_to(database, server, role, share_of(timeout, servers.len() - tried)) {
            Ok(connection) => return Ok(connection),
            Err(error) => failures.push(Failure { server, error }),
        }
    }
    Err(combined(failures))
}

/// A silent server must leave some of a hook's time to those after it.
fn share_of(timeout: Timeout, parts: usize) -> Timeout {
    let Timeout::Until(deadline) = timeout else { return timeout };
    let now = Instant::now();
    Timeout::Until(now + deadline.saturating_duration_since(now).div_f64(parts as f64))
}

fn connect_to(
    database: &Database,
    server: &Server,
    role: ServerRole,
    timeout: Timeout,
) -> Result<Connection> {
    let attempt = |ip: Option<IpAddr>| -> Result<Connection> {
        let connection = Connection::to_server(database, server, ip, timeout)?;
        check_role(&connection, role)?;
        Ok(connection)
    };
    if server.is_socket() {
        return attempt(None);
    }
    let name = server.hostaddr.as_ref().unwrap_or(&server.host);
    let mut kept: Option<Error> = None;
    for ip in connection::look_up(name, database.address.connect_timeout()?, timeout)? {
        match attempt(Some(ip)) {
            Ok(connection) => return Ok(connection),
            Err(error) if kept.as_ref().is_some_and(|kept| weight(kept) > weight(&error)) => {}
            Err(error) => kept = Some(error),
        }
    }
    Err(kept.unwrap_or_else(|| anyhow!("error connecting to server: its name has no address")))
}

#[derive(Deserialize)]
struct ServerState {
    is_standby: bool,
    is_read_only: bool,
}

fn check_role(connection: &Connection, role: ServerRole) -> Result<()> {
    if role == ServerRole::Any {
        return Ok(());
    }
    let sql = "SELECT json_build_object('is_standby', pg_is_in_recovery(),
                   'is_read_only', current_setting('transaction_read_only')::boolean)";
    let state: ServerState = connection.ask(sql, &[])?;
    let fits = match role {
        ServerRole::ReadWrite => !state.is_read_only,
        ServerRole::ReadOnly => state.is_read_only,
        ServerRole::Primary => !state.is_standby,
        ServerRole::Standby => state.is_standby,
        ServerRole::Any | ServerRole::PreferStandby => true,
    };
    ensure!(fits, "the server does not fit target_session_attrs={role}; name one that does");
    Ok(())
}

/// Of several errors, the heaviest decides what happens next, and which fix is named.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Unreachable,
    Other,
    /// The drainer may get through where a hook had no time.
    TimedOut,
    SaidByServer,
}

fn weight(error: &Error) -> Weight {
    if server_error(error).is_some() {
        Weight::SaidByServer
    } else if error.is::<TimedOut>() {
        Weight::TimedOut
    } else if error.to_string().starts_with("error connecting") {
        Weight::Unreachable
    } else {
        Weight::Other
    }
}

/// One error that says what became of each server.
fn combined(mut failures: Vec<Failure>) -> Error {
    failures.sort_by_key(|failure| weight(&failure.error));
    let Some(heaviest) = failures.pop() else { return anyhow!("it names no server") };
    if failures.is_empty() {
        return heaviest.error;
    }
    let mut text = String::new();
    for Failure { server, error } in failures {
        text.push_str(&format!("{server}: {error:#}, and "));
    }
    heaviest.error.context(format!("{text}{}", heaviest.server))
}
