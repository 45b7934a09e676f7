//! Codex's MCP servers: the `mcp_servers` tables of its `config.toml`.

use anyhow::{Context, Result};
use toml_edit::{Array, Item, Table};

use super::DESCRIPTION;
use crate::host;
use crate::host::install::file::SettingsFile;
use crate::host::install::mcp::ServerList;
use crate::host::install::program::{NAME, Program};

const KEY: &str = "mcp_servers";

pub struct TomlServers;

impl ServerList for TomlServers {
    fn key(&self) -> &'static str {
        KEY
    }

    fn add(&self, file: &mut SettingsFile, ours: &Program) -> Result<()> {
        let mut server = Table::new();
        server["command"] = ours.path().into();
        server["args"] = Array::from_iter(["mcp"]).into();
        server["env_vars"] = forwarded_variables().into();
        file.edit_toml(|root| {
            let mut parent = Table::new();
            parent.set_implicit(true);
            let servers = root.entry(KEY).or_insert(Item::Table(parent)).as_table_like_mut();
            let servers = servers.with_context(|| format!("{KEY} must be a table"))?;
            servers.insert(NAME, Item::Table(server));
            Ok(())
        })
    }

    fn set_program(&self, file: &mut SettingsFile, name: &str, ours: &Program) -> Result<()> {
        file.edit_toml(|root| {
            root[KEY][name]["command"] = ours.path().into();
            Ok(())
        })
    }

    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        file.edit_toml(|root| {
            if let Some(servers) = root[KEY].as_table_like_mut() {
                servers.remove(name);
            }
            Ok(())
        })
    }
}

/// Codex hides all but a few variables from a server, which would then not find the hooks' store.
fn forwarded_variables() -> Array {
    Array::from_iter([
        "ORION_HOME",
        "XDG_DATA_HOME",
        "XDG_CONFIG_HOME",
        "ORION_COMPUTER",
        "ORION_PERSON",
        "ORION_DATABASE_URL",
        "ORION_WORKER_COMMAND",
        "ORION_REDIS_URL",
        "ORION_RELAY_KEY",
        // For the workers that the server starts.
        host::DEFAULT.description().folder_variable,
        DESCRIPTION.folder_variable,
        "TMUX_TMPDIR",
    ])
}
