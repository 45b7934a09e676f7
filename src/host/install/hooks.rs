//! Our entries in a settings file's `hooks` object: writing, recognising and removing them.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::events::{self, Event};
use super::json::Object;
use super::program::{NAME, Program};
use crate::model::session::HostName;
use crate::text::shell_word;

/// One of our hooks, as a file registers it.
pub struct Entry {
    pub event: String,
    pub hook: String,
    pub program: String,
    /// It is meant for Orion's runner, which shares its file with Claude Code.
    pub for_orion: bool,
    /// Its index in the event's list, and in its group; a flat entry has no group.
    pub position: (usize, Option<usize>),
    pub command: String,
    pub name: Option<String>,
}

impl Entry {
    pub fn serves(&self, host: HostName) -> bool {
        self.for_orion == (host == HostName::Orion)
    }
}

/// Our entries for any host, in the file's order.
pub fn entries(hooks: &Value, ours: &Program) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (event, list) in hooks.as_object().into_iter().flatten() {
        for (index, item) in list.as_array().into_iter().flatten().enumerate() {
            let grouped = item["hooks"].as_array().into_iter().flatten().enumerate();
            let handlers =
                grouped.map(|(inner, handler)| (Some(inner), handler)).chain([(None, item)]);
            entries
                .extend(handlers.filter_map(|(inner, handler)| {
                    recognise(handler, event, (index, inner), ours)
                }));
        }
    }
    entries
}

/// Makes `wanted` our only entries for the host. Ours stay where they were, because Codex ties
/// its trust in everyone's hooks to their positions.
pub fn register(root: &mut Object, host: HostName, wanted: &[Event], ours: &Program) -> Result<()> {
    let mut old = entries(root.get("hooks").unwrap_or(&Value::Null), ours);
    old.retain(|entry| entry.serves(host));
    if old.is_empty() && wanted.is_empty() {
        return Ok(());
    }
    let hooks = or_insert(root, "hooks", json!({}))
        .as_object_mut()
        .context("\"hooks\" must be an object")?;
    let mut names: Vec<&str> = wanted.iter().map(|event| event.name).collect();
    names.extend(
        old.iter()
            .map(|entry| entry.event.as_str())
            .filter(|name| wanted.iter().all(|e| e.name != *name)),
    );
    names.dedup();
    for name in names {
        let list = or_insert(hooks, name, json!([])).as_array_mut();
        let list = list.with_context(|| format!("\"hooks.{name}\" must be a list"))?;
        let mut vacated = None;
        for entry in old.iter().rev().filter(|entry| entry.event == name) {
            let (index, inner) = entry.position;
            let group = list.get_mut(index).and_then(|item| item.get_mut("hooks")?.as_array_mut());
            match inner.zip(group) {
                Some((inner, group)) if group.len() > 1 => drop(group.remove(inner)),
                _ => {
                    list.remove(index);
                    vacated = Some(index);
                }
            }
        }
        let at = vacated.unwrap_or(list.len());
        let new = wanted
            .iter()
            .filter(|event| event.name == name)
            .flat_map(|event| items(host, event, ours));
        list.splice(at..at, new);
        if list.is_empty() {
            hooks.shift_remove(name);
        }
    }
    if hooks.is_empty() {
        root.shift_remove("hooks");
    }
    Ok(())
}

/// The member of that name; `null` counts as absent.
pub fn or_insert<'a>(object: &'a mut Object, key: &str, empty: Value) -> &'a mut Value {
    let member = object.entry(key).or_insert(Value::Null);
    if member.is_null() {
        *member = empty;
    }
    member
}

pub fn command(host: HostName, hook: &str, ours: &Program) -> String {
    let flag = if host == HostName::Claude { String::new() } else { format!(" --host {host}") };
    format!("{} {hook}{flag}", shell_word(ours.path()))
}

fn items(host: HostName, event: &Event, ours: &Program) -> Vec<Value> {
    let handlers = event.hooks.iter().map(|&(hook, seconds)| {
        let (command, millis) = (command(host, hook, ours), seconds * 1000);
        match host {
            HostName::Claude | HostName::Codex => json!({"type": "command", "command": command, "timeout": seconds}),
            HostName::Gemini => {
                json!({"name": format!("{NAME}-{hook}"), "type": "command", "command": command, "timeout": millis})
            }
            HostName::Orion => json!({"command": command, "timeout": millis}),
        }
    });
    let handlers = handlers.collect();
    match (host, event.matcher) {
        (HostName::Orion, _) => handlers,
        (_, Some(matcher)) => vec![json!({"matcher": matcher, "hooks": handlers})],
        (_, None) => vec![json!({"hooks": handlers})],
    }
}

/// A command line that does more than run one of our hooks is the user's own.
fn recognise(
    handler: &Value,
    event: &str,
    position: (usize, Option<usize>),
    ours: &Program,
) -> Option<Entry> {
    let command = handler["command"].as_str()?;
    let words = match handler["args"].as_array() {
        Some(args) => [command]
            .into_iter()
            .chain(args.iter().filter_map(Value::as_str))
            .map(Into::into)
            .collect(),
        None => shlex::split(command)?,
    };
    let is_prefix = |word: &&String| {
        ["exec", "env"].contains(&word.as_str())
            || word.split_once('=').is_some_and(|(name, _)| !name.contains('/'))
    };
    let words: Vec<&str> = words.iter().skip_while(is_prefix).map(String::as_str).collect();
    let [program, hook, flags @ ..] = &words[..] else { return None };
    let is_compound = flags.iter().any(|word| word.contains([';', '|']) || word.contains("&&"));
    let is_group = position.1.is_none() && handler["hooks"].is_array();
    (ours.is_named_by(program) && events::is_hook(hook) && !is_compound && !is_group).then(|| {
        Entry {
            event: event.to_owned(),
            hook: (*hook).to_owned(),
            program: (*program).to_owned(),
            for_orion: flags.contains(&"orion") || flags.contains(&"--host=orion"),
            position,
            command: command.to_owned(),
            name: handler["name"].as_str().map(str::to_owned),
        }
    })
}
