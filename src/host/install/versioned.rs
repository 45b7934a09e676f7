//! Command hooks in a file that must also state the version of its format.

use anyhow::Result;
use serde_json::{Value, json};

use super::audit::{Audit, Registration};
use super::command_hooks::CommandHooks;
use super::file::SettingsFile;
use super::hooks::or_insert;
use super::{Attachment, EventCommand, Plan, Program, Site};

const VERSION_KEY: &str = "version";

pub struct VersionedHooks(pub CommandHooks);

impl Attachment for VersionedHooks {
    fn install(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        plan.file(site, &site.hooks_file)?.edit_json(|root| {
            or_insert(root, VERSION_KEY, json!(1));
            Ok(())
        })?;
        self.0.install(site, plan)
    }

    fn uninstall(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        self.0.uninstall(site, plan)?;
        for path in [&site.hooks_file, &site.mcp_file] {
            let file = plan.file(site, path)?;
            if file.is_changed() {
                restore_frame(file)?;
            }
        }
        Ok(())
    }

    fn commands(&self, site: &Site, ours: &Program) -> Vec<EventCommand> {
        self.0.commands(site, ours)
    }

    fn audit(&self, site: &Site, audit: &Audit) -> Result<Registration> {
        self.0.audit(site, audit)
    }
}

/// Only a backup tells whether the version and the empty lists were there before `install`, and
/// whether the file was. These hosts complain of a file that lacks them.
fn restore_frame(file: &mut SettingsFile) -> Result<()> {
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
