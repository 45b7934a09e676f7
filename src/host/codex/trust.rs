//! Codex keeps what the person decided about a hook by its place, in their `config.toml`, under
//! `hooks.state."FILE:event_name:GROUP:INDEX"`.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::host::install::hooks::HookEntry;
use crate::host::install::{Plan, Site, program};

/// An event's name in lower case, and `GROUP:INDEX`.
type Place = (String, String);

pub fn state_of<'a>(config: &'a Value, hooks_file: &Path, entry: &HookEntry) -> &'a Value {
    let position = format!("{}:{}", entry.position.in_event, entry.position.in_group.unwrap_or(0));
    let place = Some((entry.event.to_lowercase(), position));
    let mut states = config["hooks"]["state"].as_object().into_iter().flatten();
    states.find(|(key, _)| place_in(key, hooks_file) == place).map_or(&Value::Null, |it| it.1)
}

/// Moves each decision along with its hook, which would otherwise stop without a word.
pub fn follow_hooks(site: &Site, plan: &mut Plan, before: &Value) -> Result<()> {
    let after = plan.file(site, &site.hooks_file)?.content()?;
    let (mut hooks, mut moves) = (hooks_in(&after), Vec::new());
    for (from, hook) in hooks_in(before) {
        let same = hooks.iter().position(|(to, other)| to.0 == from.0 && *other == hook);
        moves.extend(same.map(|index| (from, hooks.remove(index).0)).filter(|it| it.0 != it.1));
    }
    if moves.is_empty() {
        return Ok(());
    }
    let config = Site::locate(site.host, None, &plan.config.hosts)?.mcp_file;
    plan.file(site, &config)?.edit_toml(|root| {
        let states = root.get_mut("hooks").and_then(|it| it.get_mut("state")?.as_table_like_mut());
        let Some(states) = states else { return Ok(()) };
        let mut moved = Vec::new();
        for key in Vec::from_iter(states.iter().map(|(key, _)| key.to_owned())) {
            let Some(place) = place_in(&key, &site.hooks_file) else { continue };
            if let Some((_, to)) = moves.iter().find(|(from, _)| *from == place) {
                let new_key = format!("{}{}", &key[..key.len() - place.1.len()], to.1);
                moved.extend(states.remove(&key).map(|state| (new_key, state)));
            } else if moves.iter().any(|(_, to)| *to == place) {
                states.remove(&key);
            }
        }
        moved.into_iter().for_each(|(key, state)| drop(states.insert(&key, state)));
        Ok(())
    })
}

/// Everyone's handlers, each with its matcher.
fn hooks_in(settings: &Value) -> Vec<(Place, [&Value; 2])> {
    let mut hooks = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (number, group) in groups.as_array().into_iter().flatten().enumerate() {
            for (index, handler) in group["hooks"].as_array().into_iter().flatten().enumerate() {
                let place = (event.to_lowercase(), format!("{number}:{index}"));
                hooks.push((place, [&group["matcher"], handler]));
            }
        }
    }
    hooks
}

fn place_in(key: &str, hooks_file: &Path) -> Option<Place> {
    let (stem, rest) = key.rsplit_once(".json:")?;
    let (event, position) = rest.split_once(':')?;
    program::is_same_file(Path::new(&format!("{stem}.json")), hooks_file)
        .then(|| (event.replace('_', ""), position.to_owned()))
}
