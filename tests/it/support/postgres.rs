//! A fresh database for each test, on a real server: the one in `ORION_TEST_DATABASE_URL`, else a
//! container where Docker answers, else a local cluster.

use std::any::Any;
use std::sync::LazyLock;

use postgres::config::Host;
use postgres::{Client, Config, NoTls, SimpleQueryMessage};
use serde_json::{Value, json};

#[cfg(unix)]
use super::cluster::Cluster;
use super::{Home, Run};

/// The table that Orion's requirement defines.
pub const REQUIREMENT_SCHEMA: &str = "
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, working_on TEXT, last_heartbeat TIMESTAMP DEFAULT NOW(),
        outcome TEXT, summary TEXT, created_at TIMESTAMP DEFAULT NOW(), updated_at TIMESTAMP DEFAULT NOW());
    CREATE INDEX idx_sessions_project ON sessions(project);
    CREATE INDEX idx_sessions_heartbeat ON sessions(last_heartbeat DESC);";

/// A superuser's URL, and whatever keeps that server running.
static SERVER: LazyLock<(String, Box<dyn Any + Send + Sync>)> = LazyLock::new(|| {
    if let Some(url) = std::env::var("ORION_TEST_DATABASE_URL").ok().filter(|url| !url.is_empty()) {
        return (url, Box::new(()));
    }
    #[cfg(unix)]
    return super::server::start();
    #[cfg(windows)]
    panic!("set ORION_TEST_DATABASE_URL to a PostgreSQL superuser's URL")
});

impl Home {
    /// A computer that shares through `url`, and whose project is a clone of one repository.
    pub fn sharing(computer: &str, url: &str) -> Self {
        let home = Self::new().with("ORION_COMPUTER", computer).with("ORION_DATABASE_URL", url);
        home.write(".gitconfig", "[user]\nemail = dev@example.com\n");
        home.init_checkout("git@example.com:team/shop.git");
        home
    }

    /// Ends a session in Orion's dialect with work left, and returns the reply, error or not.
    pub fn abandon(&self, id: &str, task: &str) -> Value {
        let payload = json!({"sessionId": id, "workingOn": task, "outcome": "abandoned"});
        Run::of(&mut self.command(&["end-cleanup"]), payload.to_string()).ok().json()
    }

    /// What `doctor` says of sharing, one finding a line.
    pub fn sync_findings(&self) -> String {
        let findings = self.run(&["doctor", "--json"]).json();
        let of_sync =
            findings.as_array().unwrap().iter().filter(|finding| finding["check"] == "sync");
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        of_sync
            .map(|finding| {
                ["status", "cause", "fix"].map(|key| text(&finding[key])).join(": ") + "\n"
            })
            .collect()
    }
}

pub struct Database {
    server: Config,
    pub name: String,
}

impl Database {
    pub fn new() -> Self {
        Self::create(&SERVER.0, &format!("orion_test_{:x}", fastrand::u64(..)))
    }

    /// One that `schema` has been run in.
    pub fn with(schema: &str) -> Self {
        let database = Self::new();
        database.execute(schema);
        database
    }

    #[cfg(unix)]
    pub fn on(cluster: &Cluster, name: &str) -> Self {
        Self::create(&cluster.url(), name)
    }

    fn create(server_url: &str, name: &str) -> Self {
        let server: Config = server_url.parse().unwrap();
        server.connect(NoTls).unwrap().batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
        Self { server, name: name.to_owned() }
    }

    pub fn url(&self) -> String {
        let password = self.server.get_password().unwrap_or_default();
        self.url_as(
            self.server.get_user().unwrap_or("postgres"),
            &String::from_utf8_lossy(password),
        )
    }

    /// The URL of a new role that may only log in. The role has the database's name.
    pub fn url_of_plain_role(&self) -> String {
        const PASSWORD: &str = "plain-horse";
        self.execute(&format!("CREATE ROLE {} LOGIN PASSWORD '{PASSWORD}'", self.name));
        self.url_as(&self.name, PASSWORD)
    }

    pub fn allow_connections(&self, allowed: bool) {
        self.on_server(&format!("ALTER DATABASE {} ALLOW_CONNECTIONS {allowed}", self.name));
    }

    fn url_as(&self, user: &str, password: &str) -> String {
        let host = match &self.server.get_hosts()[0] {
            Host::Tcp(host) => escaped(host),
            #[cfg(unix)]
            Host::Unix(folder) => escaped(&folder.to_string_lossy()),
        };
        let port = self.server.get_ports().first().unwrap_or(&5432);
        format!("postgresql://{}:{}@{host}:{port}/{}", escaped(user), escaped(password), self.name)
    }

    pub fn connect(&self) -> Client {
        self.server.clone().dbname(&self.name).connect(NoTls).unwrap()
    }

    /// Runs a statement from outside this database.
    pub fn on_server(&self, sql: &str) {
        self.server.connect(NoTls).unwrap().batch_execute(sql).unwrap();
    }

    pub fn execute(&self, sql: &str) {
        self.connect().batch_execute(sql).unwrap_or_else(|error| panic!("{sql}: {error:?}"));
    }

    /// Each row as psql's unaligned output has it: `a|b`, with nothing for null.
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let messages =
            self.connect().simple_query(sql).unwrap_or_else(|error| panic!("{sql}: {error:?}"));
        let line = |message| match message {
            SimpleQueryMessage::Row(row) => Some(
                (0..row.len())
                    .map(|column| row.get(column).unwrap_or_default())
                    .collect::<Vec<_>>()
                    .join("|"),
            ),
            _ => None,
        };
        messages.into_iter().filter_map(line).collect()
    }

    /// Every column of every table, to show that nothing was created or altered.
    pub fn columns(&self) -> Vec<String> {
        self.rows("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, 2")
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Ok(mut server) = self.server.connect(NoTls) {
            let _ = server.batch_execute(&format!("DROP DATABASE {} WITH (FORCE)", self.name));
            let _ = server.batch_execute(&format!("DROP ROLE IF EXISTS {}", self.name));
        }
    }
}

fn escaped(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'-' | b'.' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}
