//! Lets a host call our read-only MCP tools without asking each time.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::json::{object_in, or_insert};
use super::program::NAME;
use super::{Plan, Site};

/// The worker tools that only read are left out, since they reach every project and computer.
pub const READ_TOOLS: [&str; 8] =
    ["search", "threads", "brief", "read", "sessions", "commands", "find_symbol", "blame"];
/// So many of them, from the first, have been approved by every release.
const ALWAYS_APPROVED: usize = 7;

/// How a host's settings say that a tool needs no approval.
pub trait ToolApprovals: Sync {
    fn grant(&self, site: &Site, plan: &mut Plan) -> Result<()>;

    fn revoke(&self, site: &Site, plan: &mut Plan) -> Result<()>;

    /// Whether they were granted in a way that `grant` now replaces.
    fn are_outdated(&self, _site: &Site) -> Result<bool> {
        Ok(false)
    }
}

/// A list of rules at `section.list` in the JSON file that holds the hooks.
pub struct AllowList {
    pub section: &'static str,
    pub list: &'static str,
    /// The host's name for a server's tool.
    pub rule: fn(server: &str, tool: &str) -> String,
}

impl AllowList {
    fn rules(&self) -> [Value; READ_TOOLS.len()] {
        READ_TOOLS.map(|tool| (self.rule)(NAME, tool).into())
    }

    pub fn are_in(&self, settings: &Value) -> bool {
        let Some(rules) = settings[self.section][self.list].as_array() else { return false };
        self.rules()[..ALWAYS_APPROVED].iter().all(|rule| rules.contains(rule))
    }
}

impl ToolApprovals for AllowList {
    fn grant(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        let Self { section, list, .. } = *self;
        plan.file(site, &site.hooks_file)?.edit_json(|root| {
            let rules = or_insert(object_in(root, section)?, list, json!([])).as_array_mut();
            let rules = rules.with_context(|| format!("\"{section}.{list}\" must be a list"))?;
            for rule in self.rules() {
                if !rules.contains(&rule) {
                    rules.push(rule);
                }
            }
            Ok(())
        })
    }

    /// Only the whole set is ours: a few of these rules are the person's own.
    fn revoke(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        if !self.are_in(&site.content(&site.hooks_file)?) {
            return Ok(());
        }
        let (Self { section, list, .. }, ours) = (self, self.rules());
        let file = plan.file(site, &site.hooks_file)?;
        let mut earlier = file.backups().into_iter().map(|it| it.content().unwrap_or_default());
        let before = earlier.rfind(|settings| !self.are_in(settings)).unwrap_or_default();
        let before = &before[section];
        file.edit_json(|root| {
            let Some(members) = root[*section].as_object_mut() else { return Ok(()) };
            let Some(rules) = members[*list].as_array_mut() else { return Ok(()) };
            let own = before[list].as_array();
            rules.retain(|rule| !ours.contains(rule) || own.is_some_and(|own| own.contains(rule)));
            if rules.is_empty() && own.is_none() {
                members.shift_remove(*list);
            }
            if members.is_empty() && before.is_null() {
                root.shift_remove(*section);
            }
            Ok(())
        })
    }
}
