//! How to reach a database: its servers, and what is asked of them.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::conninfo::{self, Parameters};
use super::encryption::{self, SslMode};
use crate::named::named;
use crate::platform::files;
use crate::text;

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Where libpq looks when an address names no host.
const USUAL_HOSTS: &[&str] =
    if cfg!(windows) { &["localhost"] } else { &["/var/run/postgresql", "/tmp"] };

/// Which of several servers will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum ServerRole {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

named!(ServerRole, "target_session_attrs");

/// One entry of the lists `host`, `hostaddr` and `port`.
pub struct Server {
    /// A name, an IP address, or the folder of a Unix socket.
    pub host: String,
    /// Where to connect, in place of looking `host` up.
    pub hostaddr: Option<String>,
    pub port: u16,
}

impl Server {
    pub fn is_socket(&self) -> bool {
        self.hostaddr.is_none() && self.host.starts_with('/')
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// It holds no password, so it may be stored and shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address(Parameters);

impl Address {
    pub(super) fn new(parameters: Parameters) -> Result<Self> {
        let address = Self(parameters);
        address.servers()?;
        address.role()?;
        address.connect_timeout()?;
        Ok(address)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The same for every spelling of one connection.
    pub fn fingerprint(&self) -> String {
        let parts = ["host", "hostaddr", "port", "dbname", "user", "options"]
            .map(|key| self.get(key).unwrap_or_default());
        text::fingerprint(parts.join("\n"))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }

    pub fn ssl_mode(&self) -> Result<SslMode> {
        encryption::ssl_mode(&self.0)
    }

    pub fn role(&self) -> Result<ServerRole> {
        self.get("target_session_attrs").map_or(Ok(ServerRole::Any), str::parse)
    }

    /// For each server. Unlike libpq, we never wait without end.
    pub fn connect_timeout(&self) -> Result<Duration> {
        let seconds: i32 = match self.get("connect_timeout") {
            Some(text) => text.trim().parse().context("its connect_timeout is not a number")?,
            None => 0,
        };
        match u64::try_from(seconds) {
            Ok(seconds @ 1..) => Ok(Duration::from_secs(seconds)),
            _ => Ok(DEFAULT_CONNECT_TIMEOUT),
        }
    }

    /// The schemas that `options` asks for.
    pub fn search_path(&self) -> Option<String> {
        conninfo::setting_in(self.get("options")?, "search_path")
    }

    /// In the order in which they were written.
    pub fn servers(&self) -> Result<Vec<Server>> {
        let (hosts, addresses) = (self.list("host"), self.list("hostaddr"));
        let count = hosts.len().max(addresses.len()).max(1);
        ensure!(
            hosts.is_empty() || addresses.is_empty() || hosts.len() == addresses.len(),
            "give one hostaddr for each host"
        );
        let ports = self.list("port");
        ensure!(ports.len() <= 1 || ports.len() == count, "give one port, or one for each host");
        let mut servers = Vec::new();
        for n in 0..count {
            let port = match entry(&ports, if ports.len() == 1 { 0 } else { n }) {
                Some(text) => text.parse().ok().context("its port is not a number up to 65535")?,
                None => DEFAULT_PORT,
            };
            let hostaddr = entry(&addresses, n);
            match entry(&hosts, n).or(hostaddr.clone()) {
                Some(host) => servers.push(Server { host, hostaddr, port }),
                None => {
                    for host in USUAL_HOSTS {
                        servers.push(Server { host: (*host).into(), hostaddr: None, port });
                    }
                }
            }
        }
        Ok(servers)
    }

    fn list(&self, key: &str) -> Vec<&str> {
        match self.get(key) {
            Some(text) => text.split(',').map(str::trim).collect(),
            None => Vec::new(),
        }
    }

    /// As libpq does, we pass over a password file that other users can read.
    pub fn has_exposed_passfile(&self) -> bool {
        let Some(path) = self.get("passfile").map(Path::new) else { return false };
        path.exists() && !files::is_owner_only(path)
    }

    /// From the password file.
    pub fn password_for(&self, server: &Server) -> Option<String> {
        if self.has_exposed_passfile() {
            return None;
        }
        let file = text::read_text(&std::fs::read(self.get("passfile")?).ok()?).into_owned();
        let port = server.port.to_string();
        let user = self.get("user").unwrap_or_default();
        let name = self.get("dbname").unwrap_or(user);
        let password = conninfo::password_in(&file, [&server.host, &port, name, user]);
        if password.is_none() && server.is_socket() {
            return conninfo::password_in(&file, ["localhost", &port, name, user]);
        }
        password
    }
}

/// None where the list leaves it blank.
fn entry(list: &[&str], n: usize) -> Option<String> {
    match list.get(n) {
        None | Some(&"") => None,
        Some(text) => Some((*text).to_owned()),
    }
}

/// Such as `ann@db.example.com:5432/memory`.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(user) = self.get("user") {
            write!(f, "{user}@")?;
        }
        let host = self.get("host").or(self.get("hostaddr")).unwrap_or("(local socket)");
        let name = self.get("dbname").or(self.get("user")).unwrap_or_default();
        write!(f, "{host}:{}/{name}", self.get("port").unwrap_or_default())
    }
}
