//! Our entry among a host's MCP servers.

use anyhow::Result;
use serde_json::{Value, json};

use super::file::SettingsFile;
use super::json::{object_in, or_insert};
use super::program::{NAME, Program};
use super::{Plan, Site, guard};

/// How a settings file lists MCP servers: by name, each with a `command`.
pub trait ServerList: Sync {
    /// The top-level key of the list.
    fn key(&self) -> &'static str;

    /// Makes the entry if it is missing, and adds what it lacks. `words` are the program and its
    /// arguments, if they are to be set.
    fn put(&self, file: &mut SettingsFile, name: &str, words: Option<&[String]>) -> Result<()>;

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
    let Some(old) = old else {
        // What has our name and does not run us is replaced whole.
        if names(list, &file.content()?).iter().any(|name| name == NAME) {
            list.remove(file, NAME)?;
        }
        return list.put(file, NAME, Some(&words));
    };
    let stays = old.program == words[0] || ours.is_found_from_home(&old.program);
    list.put(file, &old.name, (!stays).then_some(&words))
}

pub fn remove(list: &dyn ServerList, file: &mut SettingsFile, ours: &Program) -> Result<()> {
    match find(list, &file.content()?, ours) {
        Some(server) => list.remove(file, &server.name),
        None => Ok(()),
    }
}

/// A list in a JSON file.
pub struct JsonServers {
    pub key: &'static str,
    /// The members of an entry that runs these words.
    pub command: fn(&[String]) -> Value,
    /// What else the host needs in it.
    pub more: fn() -> Value,
}

impl JsonServers {
    pub const USUAL: Self = Self::with(|| json!({}));

    pub const fn with(more: fn() -> Value) -> Self {
        let command = |words: &[String]| json!({"command": words[0], "args": words[1..]});
        Self { key: "mcpServers", command, more }
    }
}

impl ServerList for JsonServers {
    fn key(&self) -> &'static str {
        self.key
    }

    fn put(&self, file: &mut SettingsFile, name: &str, words: Option<&[String]>) -> Result<()> {
        file.edit_json(|root| {
            let server = object_in(object_in(root, self.key)?, name)?;
            if let Some(Value::Object(command)) = words.map(self.command) {
                server.extend(command);
            }
            add_missing(&mut root[self.key][name], &(self.more)());
            Ok(())
        })
    }

    /// The list goes with its last server.
    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        file.edit_json(|root| {
            let servers = object_in(root, self.key)?;
            servers.shift_remove(name);
            if servers.is_empty() {
                root.shift_remove(self.key);
            }
            Ok(())
        })
    }
}

fn add_missing(value: &mut Value, wanted: &Value) {
    let (Some(members), Some(wanted)) = (value.as_object_mut(), wanted.as_object()) else { return };
    for (key, member) in wanted {
        add_missing(or_insert(members, key, member.clone()), member);
    }
}
