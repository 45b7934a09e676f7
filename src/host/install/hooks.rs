//! Our entries in a settings file's `hooks` object: writing, recognising and removing them.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use strum::VariantArray;

use super::events::TimedHook;
use super::guard;
use super::json::{object_in, or_insert};
use super::program::Program;
use crate::host::event::Hook;
use crate::host::{ALL, Host};

/// One of our hooks, as a file registers it.
pub struct HookEntry {
    pub event: String,
    pub hook: Hook,
    pub program: String,
    /// The host that it is meant for, if that is a guest in this file.
    pub guest: Option<&'static Host>,
    pub position: EntryPosition,
    pub command: String,
    pub name: Option<String>,
    /// It has the whole guard that a project's settings need.
    pub is_guarded: bool,
}

#[derive(Clone, Copy)]
pub struct EntryPosition {
    /// The index of the entry, or of its group, in the event's list.
    pub in_event: usize,
    /// None for a flat entry, which has no group.
    pub in_group: Option<usize>,
}

/// What is to stand in one event's list.
pub struct EventItems {
    pub event: &'static str,
    pub items: Vec<Value>,
}

impl HookEntry {
    /// The program as the command line spells it, quotes included.
    pub fn spelled_program(&self) -> Option<String> {
        let line = guard::unwrap(&self.command).unwrap_or(self.command.clone());
        let (before, _) = line.split_once(&format!(" {}", self.hook))?;
        Some(guard::program_in(before).unwrap_or(before).to_owned())
    }

    pub fn serves(&self, host: &'static Host) -> bool {
        match self.guest {
            Some(guest) => guest.name == host.name,
            None => !host.settings.is_guest,
        }
    }
}

/// Our entries for any host, in the file's order.
pub fn entries(hooks: &Value, ours: &Program) -> Vec<HookEntry> {
    let mut entries = Vec::new();
    for (event, list) in hooks.as_object().into_iter().flatten() {
        for (in_event, item) in list.as_array().into_iter().flatten().enumerate() {
            let Some(group) = item["hooks"].as_array() else {
                let position = EntryPosition { in_event, in_group: None };
                entries.extend(recognise(item, event, position, ours));
                continue;
            };
            for (index, handler) in group.iter().enumerate() {
                let position = EntryPosition { in_event, in_group: Some(index) };
                entries.extend(recognise(handler, event, position, ours));
            }
        }
    }
    entries
}

/// Makes `wanted` our only entries for the host. Ours stay where they were, because a host may
/// tie its trust in everyone's hooks to their positions.
pub fn register(
    root: &mut Map<String, Value>,
    host: &'static Host,
    wanted: &[EventItems],
    ours: &Program,
) -> Result<()> {
    let mut old = entries(root.get("hooks").unwrap_or(&Value::Null), ours);
    old.retain(|entry| entry.serves(host));
    if old.is_empty() && wanted.is_empty() {
        return Ok(());
    }
    let hooks = object_in(root, "hooks")?;
    let mut events: Vec<&str> = Vec::new();
    for event in wanted.iter().map(|it| it.event).chain(old.iter().map(|it| it.event.as_str())) {
        if !events.contains(&event) {
            events.push(event);
        }
    }
    for event in events {
        let list = or_insert(hooks, event, json!([])).as_array_mut();
        let list = list.with_context(|| format!("\"hooks.{event}\" must be a list"))?;
        let at = remove_entries(list, event, &old).unwrap_or(list.len());
        let rows = wanted.iter().filter(|wanted| wanted.event == event);
        list.splice(at..at, rows.flat_map(|wanted| wanted.items.iter().cloned()));
        if list.is_empty() {
            hooks.shift_remove(event);
        }
    }
    if hooks.is_empty() {
        root.shift_remove("hooks");
    }
    Ok(())
}

/// Returns the first place in the event's list that became free.
fn remove_entries(list: &mut Vec<Value>, event: &str, entries: &[HookEntry]) -> Option<usize> {
    let mut freed = None;
    for entry in entries.iter().rev().filter(|entry| entry.event == event) {
        let EntryPosition { in_event, in_group } = entry.position;
        if let Some(index) = in_group
            && let Some(group) = list[in_event]["hooks"].as_array_mut()
            && group.len() > 1
        {
            group.remove(index);
        } else {
            list.remove(in_event);
            freed = Some(in_event);
        }
    }
    freed
}

/// The usual handler, with its timeout in seconds.
pub fn handler(command: String, hook: &TimedHook) -> Value {
    json!({"type": "command", "command": command, "timeout": hook.seconds})
}

pub fn group(matcher: Option<&str>, handlers: Vec<Value>) -> Value {
    match matcher {
        Some(matcher) => json!({"matcher": matcher, "hooks": handlers}),
        None => json!({"hooks": handlers}),
    }
}

/// A command line that does more than run one of our hooks is the user's own.
fn recognise(
    handler: &Value,
    event: &str,
    position: EntryPosition,
    ours: &Program,
) -> Option<HookEntry> {
    let command = handler["command"].as_str()?;
    let unwrapped = guard::unwrap(command);
    let words = command_words(unwrapped.as_deref().unwrap_or(command), &handler["args"])?;
    let words = guard::inside(&words).unwrap_or(&words);
    let start = words.iter().position(|word| !is_prefix(word))?;
    let [program, subcommand, flags @ ..] = &words[start..] else { return None };
    let hook = *Hook::VARIANTS.iter().find(|hook| hook.as_str() == subcommand)?;
    let is_compound = flags.iter().any(|word| word.contains([';', '|']) || word.contains("&&"));
    if is_compound || !ours.is_named_by(program) {
        return None;
    }
    Some(HookEntry {
        event: event.to_owned(),
        hook,
        program: program.clone(),
        guest: guest_named_in(flags),
        position,
        command: command.to_owned(),
        name: handler["name"].as_str().map(str::to_owned),
        is_guarded: unwrapped.is_some(),
    })
}

/// With `args`, the command is a program's path and no shell reads it.
fn command_words(command: &str, args: &Value) -> Option<Vec<String>> {
    let Some(args) = args.as_array() else { return shlex::split(command) };
    let mut words = vec![command.to_owned()];
    words.extend(args.iter().filter_map(Value::as_str).map(str::to_owned));
    Some(words)
}

/// Whether it is one of the words before the program in `exec env NAME=value program`.
fn is_prefix(word: &str) -> bool {
    match word.split_once('=') {
        Some((name, _)) => !name.contains('/'),
        None => matches!(word, "exec" | "env" | "&"),
    }
}

fn guest_named_in(flags: &[String]) -> Option<&'static Host> {
    let is_named = |name| flags.iter().any(|flag| flag.trim_start_matches("--host=") == name);
    ALL.iter().copied().find(|host| host.settings.is_guest && is_named(host.name.as_str()))
}
