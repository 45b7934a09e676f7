//! What an administrator does to a database: dump it, restore it, empty it and close it.

use std::process::Command;

use super::Run;
use super::cluster::server_program;
use super::postgres::Database;

const EMPTY: &str = "DROP SCHEMA public CASCADE; CREATE SCHEMA public;";

pub struct Dump(String);

impl Database {
    pub fn dump(&self) -> Dump {
        let mut dump = Command::new(server_program("pg_dump"));
        Dump(Run::of(dump.env_clear().arg(self.url()), "").ok().stdout)
    }

    pub fn restore(&self, dump: &Dump) {
        let mut psql = Command::new(server_program("psql"));
        psql.env_clear().args(["-q1", "-v", "ON_ERROR_STOP=1", "-f", "-", &self.url()]);
        self.disconnect_all();
        Run::of(&mut psql, format!("{EMPTY}\n{}", dump.0)).ok();
    }

    pub fn empty(&self) {
        self.disconnect_all();
        self.execute(EMPTY);
    }

    fn disconnect_all(&self) {
        self.on_server(&format!(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{}'",
            self.name
        ));
    }
}
