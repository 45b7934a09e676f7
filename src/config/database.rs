//! Which PostgreSQL database is configured, if any, and how far it is trusted.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Config;
use super::address::Address;
use super::conninfo::{self, Parameters};
use super::encryption::Demands;
use super::source::{Source, variable};
use crate::named::named;

/// What `migrate` and `install --postgres` take when nothing is given or configured.
const DEFAULT_DATABASE_URL: &str =
    "postgresql://claude:claude_dev@localhost:5432/continuous_claude";

/// The parameters that are understood, each with the variable that supplies it when it is left out.
const PARAMETERS: &[(&str, Option<&str>)] = &[
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("port", Some("PGPORT")),
    ("dbname", Some("PGDATABASE")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("options", Some("PGOPTIONS")),
    ("application_name", Some("PGAPPNAME")),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS")),
];

/// Parameters of libpq and of other drivers that mean nothing to a connection this short.
const WITHOUT_EFFECT: &[&str] = &[
    "client_encoding",
    "fallback_application_name",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "pgbouncer",
    "sslcompression",
    "sslsni",
    "tcp_user_timeout",
];

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize
)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum DatabaseKind {
    // It was named for this purpose, and gets the projects that were chosen.
    Dedicated,
    // It came from `DATABASE_URL`: it may be an application's own, and differs between
    // projects.
    Ambient,
}

named!(DatabaseKind, "kind of database");

#[derive(Clone)]
pub struct Database {
    pub address: Address,
    pub password: Option<String>,
    pub kind: DatabaseKind,
    /// As the person wrote it, password included. None if it was read back from the store.
    pub spelling: Option<String>,
    /// An application's variable names it, whether or not `database_url` does too.
    pub is_named_by_app: bool,
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} database {}", self.kind, self.address)
    }
}

impl Database {
    /// The first name that is set decides, even if its value is wrong: the next is another
    /// database.
    pub(super) fn configured(
        source: &mut Source,
        user_home: Option<&Path>,
    ) -> Result<Option<Self>> {
        let (name, text, kind) = if let Some(text) = source.text("database_url") {
            ("ORION_DATABASE_URL or database_url", text, DatabaseKind::Dedicated)
        } else if let Some(text) = variable("CONTINUOUS_CLAUDE_DB_URL") {
            ("CONTINUOUS_CLAUDE_DB_URL", text, DatabaseKind::Dedicated)
        } else if let Some(text) = variable("DATABASE_URL")
            && conninfo::is_postgres(&text)
        {
            ("DATABASE_URL", text, DatabaseKind::Ambient)
        } else {
            return Ok(None);
        };
        let mut database = Self::parse(&text, kind, user_home)
            .with_context(|| format!("no database is used until {name} is corrected"))?;
        let mut of_apps =
            ["CONTINUOUS_CLAUDE_DB_URL", "DATABASE_URL"].into_iter().filter_map(variable);
        database.is_named_by_app = of_apps.any(|url| {
            url == text
                || Self::parse(&url, DatabaseKind::Ambient, user_home)
                    .is_ok_and(|theirs| theirs.address.is_same_as(&database.address))
        });
        Ok(Some(database))
    }

    pub fn parse(text: &str, kind: DatabaseKind, user_home: Option<&Path>) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "it is empty");
        let mut parameters = Parameters::new();
        let mut demands = Demands::default();
        for (key, value) in conninfo::parse(text)? {
            if PARAMETERS.iter().any(|(known, _)| *known == key) {
                parameters.insert(key, value);
            } else if !WITHOUT_EFFECT.contains(&key.as_str())
                && !demands.take(&key, &value)?
                && kind == DatabaseKind::Dedicated
            {
                // An application's URL may hold its own driver's parameters; ours holds a typing
                // error.
                bail!("its parameter {key:?} is not supported");
            }
        }
        demands.take_variables(&parameters)?;
        fill_defaults(&mut parameters, user_home)?;
        demands.apply(&mut parameters)?;
        let password = parameters.remove("password");
        let address = Address::new(parameters)?;
        Ok(Self {
            address,
            password,
            kind,
            spelling: Some(text.trim().to_owned()),
            is_named_by_app: false,
        })
    }
}

impl Config {
    /// The one given, else the configured one, else the default.
    pub fn database_to_set_up(&self, given: Option<&str>) -> Result<Database> {
        match (given, &self.database, &self.database_problem) {
            (None, Some(database), _) => Ok(database.clone()),
            (None, None, Some(problem)) => bail!("{problem}"),
            _ => Database::parse(
                given.unwrap_or(DEFAULT_DATABASE_URL),
                DatabaseKind::Dedicated,
                self.user_home.as_deref(),
            )
            .context("that does not name a PostgreSQL database"),
        }
    }

    pub fn uses(&self, address: &Address) -> bool {
        self.database.as_ref().is_some_and(|database| database.address.is_same_as(address))
    }
}

/// Settles everything that depends on this process, since another may make the connection.
fn fill_defaults(parameters: &mut Parameters, user_home: Option<&Path>) -> Result<()> {
    let mut fill = |key: &str, value: Option<String>| {
        if let Some(value) = value {
            parameters.entry(key.to_owned()).or_insert(value);
        }
    };
    for (key, name) in PARAMETERS {
        fill(key, name.and_then(variable));
    }
    fill("user", super::person::login_name());
    fill("port", Some("5432".into()));
    let usual_files = [
        ("passfile", ".pgpass"),
        ("sslrootcert", ".postgresql/root.crt"),
        ("sslcrl", ".postgresql/root.crl"),
        ("sslcert", ".postgresql/postgresql.crt"),
        ("sslkey", ".postgresql/postgresql.key"),
    ];
    for (key, name) in usual_files {
        let usual = user_home.map(|home| home.join(name)).filter(|path| path.exists());
        fill(key, usual.map(|path| path.to_string_lossy().into_owned()));
    }
    for (key, _) in usual_files {
        if let Some(path) = parameters.get_mut(key).filter(|path| *path != "system") {
            *path = std::path::absolute(&*path)?.to_string_lossy().into_owned();
        }
    }
    Ok(())
}

/// The variables that name a database, or say how to reach it.
pub(super) fn variables() -> Vec<&'static str> {
    let mut names = vec![
        "CONTINUOUS_CLAUDE_DB_URL",
        "DATABASE_URL",
        "PGGSSENCMODE",
        "PGREQUIRESSL",
        "PGSERVICE",
    ];
    names.extend(PARAMETERS.iter().filter_map(|(_, variable)| *variable));
    names.extend(super::encryption::UNSUPPORTED_VARIABLES);
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_names_the_database_of_continuous_claude() {
        let database =
            Database::parse(DEFAULT_DATABASE_URL, DatabaseKind::Dedicated, None).unwrap();
        assert_eq!(database.address.to_string(), "claude@localhost:5432/continuous_claude");
        assert_eq!(database.password.as_deref(), Some("claude_dev"));
        assert!(!format!("{database:?} {:?}", database.address).contains("claude_dev"));
    }

    #[test]
    fn a_mistyped_parameter_is_refused_unless_the_url_is_an_applications() {
        let url = "postgres://ann@db/shop?connection_limit=5";
        assert!(Database::parse(url, DatabaseKind::Dedicated, None).is_err());
        assert!(Database::parse(url, DatabaseKind::Ambient, None).is_ok());
        assert!(
            Database::parse(&format!("{url}&requirepeer=postgres"), DatabaseKind::Ambient, None)
                .is_err()
        );
    }
}
