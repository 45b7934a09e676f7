//! Our entry among a host's MCP servers.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::file::SettingsFile;
use super::hooks::or_insert;
use super::program::{NAME, Program};
use super::{Plan, Site, guard};

/// How a settings file lists MCP servers: by name, each with a `command`.
pub trait ServerList: Sync {
    /// The top-level key of the list.
    fn key(&self) -> &'static str;

    /// `words` are the program and its arguments.
    fn add(&self, file: &mut SettingsFile, words: &[String]) -> Result<()>;

    fn set_command(&self, file: &mut SettingsFile, name: &str, words: &[String]) -> Result<()>;

    /// Adds to our entry what an earlier release did not write.
    fn complete(&self, _file: &mut SettingsFile, _name: &str) -> Result<()> {
        Ok(())
    }

    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()>;
}

pub struct ServerEntry {
    pub name: String,
    pub program: String,
    /// It looks for the program, as a project's must.
    is_guarded: bool,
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
        let mut words = Vec::new();
        for part in [&server["command"], &server["args"]] {
            words.extend(part.as_array().map_or(vec![part], Vec::from_iter));
        }
        let words: Vec<&str> = words.into_iter().filter_map(Value::as_str).collect();
        let (program, is_guarded) = match words[..] {
            ["git", "-c", _, NAME] => (NAME, true),
            [program, "mcp", ..] if name == NAME || ours.is_named_by(program) => (program, false),
            _ => continue,
        };
        return Some(ServerEntry { name: name.clone(), program: program.to_owned(), is_guarded });
    }
    None
}

/// An entry that is already there keeps all but its command, since the user may have added to it.
pub fn register(site: &Site, plan: &mut Plan) -> Result<()> {
    let (list, ours) = (site.servers(), plan.ours);
    let file = plan.file(site, &site.mcp_file)?;
    let old = find(list, &file.content()?, ours);
    // A guest shares the entry of a host that needs the guard.
    let is_guarded = site.needs_guard() || old.as_ref().is_some_and(|old| old.is_guarded);
    let words = if is_guarded { guard::server() } else { vec![ours.path().into(), "mcp".into()] };
    let Some(old) = old else { return list.add(file, &words) };
    if old.program != words[0] && !ours.is_found_from_home(&old.program) {
        list.set_command(file, &old.name, &words)?;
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

    fn add(&self, file: &mut SettingsFile, words: &[String]) -> Result<()> {
        add_to_json(file, self.key(), json!({"command": words[0], "args": words[1..]}))
    }

    fn set_command(&self, file: &mut SettingsFile, name: &str, words: &[String]) -> Result<()> {
        file.edit_json(|root| {
            root[self.key()][name]["command"] = json!(words[0]);
            root[self.key()][name]["args"] = json!(words[1..]);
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

    fn add(&self, file: &mut SettingsFile, words: &[String]) -> Result<()> {
        JsonServers.add(file, words)?;
        self.complete(file, NAME)
    }

    fn complete(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        file.edit_json(|root| {
            add_missing(&mut root[self.key()][name], &self.0());
            Ok(())
        })
    }

    fn set_command(&self, file: &mut SettingsFile, name: &str, words: &[String]) -> Result<()> {
        JsonServers.set_command(file, name, words)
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
