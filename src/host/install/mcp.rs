//! Our entry among a host's MCP servers.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::file::SettingsFile;
use super::hooks::or_insert;
use super::program::{NAME, Program};

/// How a settings file lists MCP servers: by name, each with a `command`.
pub trait ServerList: Sync {
    /// The top-level key of the list.
    fn key(&self) -> &'static str;

    fn add(&self, file: &mut SettingsFile, ours: &Program) -> Result<()>;

    fn set_program(&self, file: &mut SettingsFile, name: &str, ours: &Program) -> Result<()>;

    /// Adds to our entry what an earlier release did not write.
    fn complete(&self, _file: &mut SettingsFile, _name: &str) -> Result<()> {
        Ok(())
    }

    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()>;
}

pub struct ServerEntry {
    pub name: String,
    pub program: String,
}

/// The names of everyone's servers.
pub fn names(list: &dyn ServerList, content: &Value) -> Vec<String> {
    match content[list.key()].as_object() {
        Some(servers) => servers.keys().cloned().collect(),
        None => Vec::new(),
    }
}

/// Ours, under whatever name the user gave it.
pub fn find(list: &dyn ServerList, content: &Value, ours: &Program) -> Option<ServerEntry> {
    for (name, server) in content[list.key()].as_object()? {
        let (program, subcommand) = match &server["command"] {
            words @ Value::Array(_) => (&words[0], &words[1]),
            program => (program, &server["args"][0]),
        };
        let Some(program) = program.as_str() else { continue };
        if (name == NAME || ours.is_named_by(program)) && subcommand == "mcp" {
            return Some(ServerEntry { name: name.clone(), program: program.to_owned() });
        }
    }
    None
}

/// An entry that is already there keeps all but its path, since the user may have added to it.
pub fn register(list: &dyn ServerList, file: &mut SettingsFile, ours: &Program) -> Result<()> {
    let Some(old) = find(list, &file.content()?, ours) else { return list.add(file, ours) };
    if old.program != ours.path() && !ours.is_found_from_home(&old.program) {
        list.set_program(file, &old.name, ours)?;
    }
    list.complete(file, &old.name)
}

pub fn remove(list: &dyn ServerList, file: &mut SettingsFile, ours: &Program) -> Result<()> {
    match find(list, &file.content()?, ours) {
        Some(server) => list.remove(file, &server.name),
        None => Ok(()),
    }
}

/// The usual list: `mcpServers` in a JSON file.
pub struct JsonServers;

impl ServerList for JsonServers {
    fn key(&self) -> &'static str {
        "mcpServers"
    }

    fn add(&self, file: &mut SettingsFile, ours: &Program) -> Result<()> {
        add_to_json(file, self.key(), json!({"command": ours.path(), "args": ["mcp"]}))
    }

    fn set_program(&self, file: &mut SettingsFile, name: &str, ours: &Program) -> Result<()> {
        file.edit_json(|root| {
            root[self.key()][name]["command"] = ours.path().into();
            Ok(())
        })
    }

    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        remove_from_json(file, self.key(), name)
    }
}

/// Adds our server to the list under `key`.
pub fn add_to_json(file: &mut SettingsFile, key: &str, server: Value) -> Result<()> {
    file.edit_json(|root| {
        let servers = or_insert(root, key, json!({})).as_object_mut();
        let servers = servers.with_context(|| format!("{key:?} must be an object"))?;
        servers.insert(NAME.into(), server);
        Ok(())
    })
}

/// The list goes with its last server.
pub fn remove_from_json(file: &mut SettingsFile, key: &str, name: &str) -> Result<()> {
    file.edit_json(|root| {
        if let Some(servers) = root[key].as_object_mut() {
            servers.shift_remove(name);
            if servers.is_empty() {
                root.shift_remove(key);
            }
        }
        Ok(())
    })
}

/// The usual list, for a host whose entries need more than a command.
pub struct JsonServersWith(pub fn() -> Value);

impl ServerList for JsonServersWith {
    fn key(&self) -> &'static str {
        JsonServers.key()
    }

    fn add(&self, file: &mut SettingsFile, ours: &Program) -> Result<()> {
        JsonServers.add(file, ours)?;
        self.complete(file, NAME)
    }

    fn complete(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        file.edit_json(|root| {
            add_missing(&mut root[self.key()][name], &self.0());
            Ok(())
        })
    }

    fn set_program(&self, file: &mut SettingsFile, name: &str, ours: &Program) -> Result<()> {
        JsonServers.set_program(file, name, ours)
    }

    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        JsonServers.remove(file, name)
    }
}

fn add_missing(value: &mut Value, wanted: &Value) {
    let (Some(members), Some(wanted)) = (value.as_object_mut(), wanted.as_object()) else { return };
    for (key, member) in wanted {
        add_missing(or_insert(members, key, member.clone()), member);
    }
}
