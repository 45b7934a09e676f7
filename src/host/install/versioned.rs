//! Command hooks in a file that must also state the version of its format.

use anyhow::Result;
use serde_json::{Value, json};

use super::file::SettingsFile;
use super::json::or_insert;

const VERSION_KEY: &str = "version";

pub fn add_version(file: &mut SettingsFile) -> Result<()> {
    file.edit_json(|root| {
        or_insert(root, VERSION_KEY, json!(1));
        Ok(())
    })
}

/// Only a backup tells whether the version and the empty lists were there before `install`, and
/// whether the file was. These hosts complain of a file that lacks them.
pub fn restore_frame(file: &mut SettingsFile) -> Result<()> {
    if !file.is_changed() {
        return Ok(());
    }
    let now = file.content()?;
    let settings = without_frame(&now);
    for backup in file.backups().iter().rev() {
        let Ok(before) = backup.content() else { continue };
        if without_frame(&before) == settings {
            if before != now || settings.is_none() {
                file.set_text(backup.text().to_owned());
            }
            return Ok(());
        }
    }
    if settings.is_none() {
        file.delete();
    }
    Ok(())
}

/// None if a file has nothing but a version and empty lists.
fn without_frame(content: &Value) -> Option<Value> {
    let mut root = content.as_object()?.clone();
    root.shift_remove(VERSION_KEY);
    without_empty(&Value::Object(root))
}

fn without_empty(value: &Value) -> Option<Value> {
    match value {
        Value::Object(members) => {
            let mut kept = serde_json::Map::new();
            for (key, member) in members {
                if let Some(member) = without_empty(member) {
                    kept.insert(key.clone(), member);
                }
            }
            if kept.is_empty() { None } else { Some(Value::Object(kept)) }
        }
        Value::Array(items) if items.is_empty() => None,
        _ => Some(value.clone()),
    }
}
