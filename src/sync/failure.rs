//! Puts a failed sync into words, and remembers it so that hooks back off.

use anyhow::Result;
use tokio_postgres::error::SqlState;

use super::connection::{TimedOut, server_error};
use super::schema::NotOurs;
use crate::config::{Address, Database};
use crate::store::{FailureKind, Remote, Store, SyncFailure};
use crate::text::redact::{MASK, Redacted};
use crate::time::Timestamp;

/// The cause, with the fix where one is known, and never the password.
fn cause(error: &anyhow::Error, database: &Database) -> Redacted {
    let mut text = match server_error(error) {
        Some(said) => {
            let fix = match *said.code() {
                SqlState::INVALID_PASSWORD => "; correct the user or password",
                SqlState::INVALID_CATALOG_NAME => "; create it, or correct its name",
                SqlState::INSUFFICIENT_PRIVILEGE => "; grant this role that right",
                SqlState::LOCK_NOT_AVAILABLE => {
                    "; another program holds the table, so end its transaction"
                }
                SqlState::INVALID_SCHEMA_NAME => {
                    "; create the schema in `search_path`, and grant this role its use"
                }
                _ if said.message().contains("unsupported startup parameter") => {
                    "; take `options` out of the URL, and set them with ALTER ROLE"
                }
                _ => "",
            };
            let context = error.chain().take_while(|cause| !cause.is::<tokio_postgres::Error>());
            format!(
                "{}{}{fix}",
                context.map(|cause| format!("{cause}: ")).collect::<String>(),
                said.message()
            )
        }
        None => {
            let text = format!("{error:#}");
            let fix = if text.contains("UnknownRevocationStatus") {
                "; sslcrl needs an up-to-date list from each authority"
            } else if text.contains("invalid peer certificate") {
                "; check sslrootcert and the host's name"
            } else if text.contains("does not support TLS") {
                "; turn `ssl` on in the server, since the URL or a PG variable demands it"
            } else if text.contains("password missing") && database.address.has_exposed_passfile() {
                "; the password file is not read while others may read it, so run `chmod 600` on it"
            } else if text.contains("password missing") {
                "; give one in the URL, PGPASSWORD or ~/.pgpass"
            } else if error.is::<TimedOut>() || text.contains("error connecting") {
                "; check that it runs and can be reached"
            } else {
                ""
            };
            text + fix
        }
    };
    // A short password may be an ordinary word, and masking that word would give it away.
    if let Some(password) = &database.password
        && password.len() > 8
    {
        text = text.replace(password, MASK);
    }
    Redacted::new(&text).line(600)
}

pub fn explain(error: &anyhow::Error, database: &Database) -> SyncFailure {
    let kind = match error.downcast_ref() {
        Some(NotOurs::Empty) => FailureKind::EmptyDatabase,
        Some(_) => FailureKind::OtherApplication,
        None => FailureKind::Outage,
    };
    SyncFailure { kind, cause: cause(error, database), at: Timestamp::now() }
}

/// An error of the store itself says nothing about the database, and is returned.
pub fn record(
    store: &Store,
    remote: &Remote,
    database: &Database,
    error: anyhow::Error,
) -> Result<SyncFailure> {
    if error.is::<rusqlite::Error>() {
        return Err(error);
    }
    let failure = explain(&error, database);
    store.set_failure(remote, Some(&failure))?;
    Ok(failure)
}

pub fn notice(address: &Address, failure: &SyncFailure) -> String {
    match failure.kind {
        FailureKind::Outage => {
            format!(
                "PostgreSQL at {address} is unavailable, so changes wait here: {}",
                failure.cause
            )
        }
        _ => format!("PostgreSQL at {address} is not used: {}", failure.cause),
    }
}
