//! Our entry among a host's MCP servers.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{Array, Item, Table};

use super::file::{SettingsFile, Syntax};
use super::hooks::or_insert;
use super::program::{NAME, Program};

const JSON_KEY: &str = "mcpServers";
const TOML_KEY: &str = "mcp_servers";

/// Codex hides all but a few variables from a server, which would then not find the hooks' store.
const FORWARDED_VARIABLES: [&str; 11] = [
    "ORION_HOME",
    "XDG_DATA_HOME",
    "XDG_CONFIG_HOME",
    "ORION_COMPUTER",
    "ORION_DATABASE_URL",
    "ORION_WORKER_COMMAND",
    "ORION_REDIS_URL",
    "ORION_RELAY_KEY",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "TMUX_TMPDIR",
];

pub struct Server {
    pub name: String,
    pub program: String,
}

/// Everyone's servers, with those that Claude Code keeps for one project in the user's file.
pub fn names(file: &SettingsFile, projects: &[&Path]) -> Result<Vec<String>> {
    let content = file.content()?;
    let of_projects =
        projects.iter().map(|project| &content["projects"][&*project.to_string_lossy()][JSON_KEY]);
    let lists = [&content[JSON_KEY], &content[TOML_KEY]].into_iter().chain(of_projects);
    Ok(lists.filter_map(Value::as_object).flat_map(|servers| servers.keys().cloned()).collect())
}

/// Ours, under whatever name the user gave it.
pub fn find(file: &SettingsFile, ours: &Program) -> Result<Option<Server>> {
    let content = file.content()?;
    let servers = &content[if file.syntax() == Syntax::Toml { TOML_KEY } else { JSON_KEY }];
    Ok(servers.as_object().into_iter().flatten().find_map(|(name, server)| {
        let program = server["command"].as_str()?;
        let is_ours = (name == NAME || ours.is_named_by(program)) && server["args"][0] == "mcp";
        is_ours.then(|| Server { name: name.clone(), program: program.to_owned() })
    }))
}

/// An entry that is already there keeps all but its path, since the user may have added to it.
pub fn register(file: &mut SettingsFile, ours: &Program) -> Result<()> {
    let old = find(file, ours)?;
    if old.as_ref().is_some_and(|old| old.program == ours.path()) {
        return Ok(());
    }
    if file.syntax() != Syntax::Toml {
        return file.edit_json(|root| {
            let servers = or_insert(root, JSON_KEY, json!({})).as_object_mut();
            let servers = servers.with_context(|| format!("{JSON_KEY:?} must be an object"))?;
            match old {
                Some(old) => servers[&old.name]["command"] = Value::from(ours.path()),
                None => drop(
                    servers.insert(NAME.into(), json!({"command": ours.path(), "args": ["mcp"]})),
                ),
            }
            Ok(())
        });
    }
    file.edit_toml(|root| {
        let mut parent = Table::new();
        parent.set_implicit(true);
        let servers = root.entry(TOML_KEY).or_insert(Item::Table(parent));
        if let Some(old) = old {
            servers[&old.name]["command"] = ours.path().into();
            return Ok(());
        }
        let mut server = Table::new();
        server["command"] = ours.path().into();
        server["args"] = Array::from_iter(["mcp"]).into();
        server["env_vars"] = Array::from_iter(FORWARDED_VARIABLES).into();
        let servers =
            servers.as_table_like_mut().with_context(|| format!("{TOML_KEY} must be a table"))?;
        servers.insert(NAME, Item::Table(server));
        Ok(())
    })
}

pub fn remove(file: &mut SettingsFile, ours: &Program) -> Result<()> {
    let Some(Server { name, .. }) = find(file, ours)? else { return Ok(()) };
    if file.syntax() == Syntax::Toml {
        return file.edit_toml(|root| {
            root[TOML_KEY].as_table_like_mut().map(|servers| servers.remove(&name));
            Ok(())
        });
    }
    file.edit_json(|root| {
        root[JSON_KEY].as_object_mut().map(|servers| servers.shift_remove(&name));
        if root[JSON_KEY] == json!({}) {
            root.shift_remove(JSON_KEY);
        }
        Ok(())
    })
}
