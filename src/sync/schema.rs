//! Decides whether a database is ours to use, and brings its tables up to this release's.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use tokio_postgres::error::SqlState;

use super::connection::{Connection, server_error};
use super::setback;
use crate::config::{Database, DatabaseKind};

/// Only ever added to, and each may run twice. `orion_schema.version` counts those that a database
/// has had, and a program that knows fewer leaves it alone.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/postgres/0001_shared_tables.sql"),
    include_str!("../../migrations/postgres/0002_migration_count.sql"),
    include_str!("../../migrations/postgres/0003_marks_and_personal.sql"),
    include_str!("../../migrations/postgres/0004_owners.sql"),
];
pub const VERSION: usize = MIGRATIONS.len();
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(600);

/// How much leave we have to create tables. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Consent {
    /// Only where the database shows that it is meant for sessions.
    IfRecognised,
    IfEmpty,
    Given,
}

impl Consent {
    /// A database that was named for this purpose needs no more.
    pub fn of(database: &Database, if_ambient: Self) -> Self {
        if database.kind == DatabaseKind::Dedicated { Self::Given } else { if_ambient }
    }
}

/// The uuid column of `archival_memory` that names a learning.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LearningKey {
    Id,
    OrionId,
}

impl fmt::Display for LearningKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Id { "id" } else { "orion_id" })
    }
}

/// Why a database is left untouched.
#[derive(Debug)]
pub enum NotOurs {
    Empty,
    OtherApplication,
    UnrelatedTable(&'static str),
}

impl fmt::Display for NotOurs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const CHOICE: &str =
            "run `orion-hook migrate` to use it, or set ORION_DATABASE_URL to another database";
        match self {
            Self::Empty => {
                write!(
                    f,
                    "DATABASE_URL names an empty database that may be another application's; \
                        {CHOICE}"
                )
            }
            Self::OtherApplication => {
                write!(f, "DATABASE_URL seems to be another application's database; {CHOICE}")
            }
            Self::UnrelatedTable(table) => write!(
                f,
                "its `{table}` table is another application's and is never altered; \
                 set ORION_DATABASE_URL to another database and run `orion-hook migrate`"
            ),
        }
    }
}

impl std::error::Error for NotOurs {}

/// Column names with their types.
type Columns = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Survey {
    name: String,
    is_empty: bool,
    is_standby: bool,
    tables: BTreeMap<String, Columns>,
    #[serde(skip)]
    version: usize,
}

/// Reads only the catalogue, so it is harmless in anybody's database.
const SURVEY: &str = r"
    SELECT json_build_object(
        'name', current_database(),
        'is_standby', pg_is_in_recovery(),
        'is_empty', NOT EXISTS (
            SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT LIKE 'pg\_%'
                AND nspname <> 'information_schema'
              AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid
                  AND deptype = 'e')),
        'tables', json_object_agg(name, (
            SELECT coalesce(json_object_agg(attname, atttypid::regtype), '{}') FROM pg_attribute
            WHERE attrelid = to_regclass(name) AND attnum > 0 AND NOT attisdropped)))
    FROM unnest('{sessions,archival_memory,orion_forgotten,orion_schema,orion_marks,
        orion_personal}'::text[]) name";

impl Survey {
    fn of(connection: &Connection) -> Result<Self> {
        let mut survey: Self = connection.ask(SURVEY, &[])?;
        setback::refuse_standby(survey.is_standby)?;
        survey.tables.retain(|_, columns| !columns.is_empty());
        if survey.tables.contains_key("orion_schema") {
            survey.version = connection
                .ask("SELECT to_json(coalesce(max(version), 0)) FROM orion_schema", &[])?;
            check_version(survey.version)?;
        }
        Ok(survey)
    }

    fn type_of(&self, table: &str, column: &str) -> Option<&str> {
        self.tables.get(table)?.get(column).map(String::as_str)
    }

    /// None count where somebody has since dropped or replaced a table.
    fn migrations_done(&self) -> usize {
        let tables =
            ["sessions", "archival_memory", "orion_forgotten", "orion_marks", "orion_personal"];
        if tables.iter().all(|table| self.type_of(table, "orion_change").is_some()) {
            self.version
        } else {
            0
        }
    }

    fn check(&self, consent: Consent) -> Result<(), NotOurs> {
        let needed: [(_, &[&str]); 2] = [
            ("sessions", &["id", "project", "working_on", "last_heartbeat"]),
            ("archival_memory", &["id", "content"]),
        ];
        for (table, columns) in needed {
            if self.tables.contains_key(table)
                && columns.iter().any(|column| self.type_of(table, column).is_none())
            {
                return Err(NotOurs::UnrelatedTable(table));
            }
        }
        match self.type_of("sessions", "id") {
            Some("text" | "character varying") => Ok(()),
            Some(_) => Err(NotOurs::UnrelatedTable("sessions")),
            None if self.version > 0 || consent == Consent::Given => Ok(()),
            None if !self.is_empty => Err(NotOurs::OtherApplication),
            None if consent == Consent::IfEmpty || self.name == "continuous_claude" => Ok(()),
            None => Err(NotOurs::Empty),
        }
    }

    fn learning_key(&self) -> LearningKey {
        match self.type_of("archival_memory", "id") {
            None | Some("uuid") => LearningKey::Id,
            Some(_) => LearningKey::OrionId,
        }
    }
}

pub fn check_version(version: usize) -> Result<()> {
    ensure!(
        version <= VERSION,
        "its schema is from a newer version (schema {version}; this one knows {VERSION}); \
            upgrade orion-hook"
    );
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Readiness {
    Current,
    NeedsMigrating,
}

pub struct Inspection {
    pub learning_key: LearningKey,
    pub readiness: Readiness,
}

/// Changes nothing. A database that may not be used is an error.
pub fn inspect(connection: &Connection, consent: Consent) -> Result<Inspection> {
    let survey = Survey::of(connection)?;
    survey.check(consent)?;
    let done = survey.migrations_done();
    Ok(Inspection {
        learning_key: survey.learning_key(),
        readiness: if done < VERSION { Readiness::NeedsMigrating } else { Readiness::Current },
    })
}

/// Migrates if need be, and returns how the database was found.
/// After an error the connection may be inside a failed transaction, and must be dropped.
pub fn adopt(connection: &Connection, consent: Consent) -> Result<Inspection> {
    let found = inspect(connection, consent)?;
    if found.readiness == Readiness::NeedsMigrating {
        migrate(connection, consent)?;
    }
    Ok(found)
}

/// Runs the migrations that the database lacks, or says who can.
/// After an error the connection may be inside a failed transaction.
fn migrate(connection: &Connection, consent: Consent) -> Result<()> {
    let Err(error) = run_migrations(connection, consent) else { return Ok(()) };
    match server_error(&error) {
        Some(denial) if *denial.code() == SqlState::INSUFFICIENT_PRIVILEGE => bail!(
            "this role has no right to migrate it ({}); \
                run `orion-hook migrate URL` once as the tables' owner",
            denial.message()
        ),
        _ => Err(error.context("cannot migrate it")),
    }
}

fn run_migrations(connection: &Connection, consent: Consent) -> Result<()> {
    // One process migrates at a time. While ALTER TABLE waits for a table, the table's other users
    // queue behind it, so it soon gives up. New tables go beside an existing `sessions`.
    const BEGIN: &str = "
        BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL idle_in_transaction_session_timeout = '10s';
        SELECT pg_advisory_xact_lock(122546222362113);
        SET LOCAL lock_timeout = '1s';
        SELECT set_config('search_path', relnamespace::regnamespace || ',' ||
            current_setting('search_path'), true)
        FROM pg_class WHERE oid = to_regclass('sessions')";
    connection.script(BEGIN, MIGRATION_TIMEOUT)?;
    let survey = Survey::of(connection)?;
    survey.check(consent)?;
    let done = survey.migrations_done();
    if done >= VERSION {
        return connection.script("COMMIT", MIGRATION_TIMEOUT);
    }
    let script = format!(
        "{}
        INSERT INTO orion_schema (version) VALUES ({VERSION})
        ON CONFLICT (only_row) DO UPDATE SET version = {VERSION};
        COMMIT",
        MIGRATIONS[done..].concat()
    );
    connection.script(&script, MIGRATION_TIMEOUT)
}
