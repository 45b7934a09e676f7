//! Gemini CLI approves tools by policy files. It reads the user's, but not a project's.

use std::path::PathBuf;

use anyhow::Result;

use crate::host::install::program::NAME;
use crate::host::install::read_tools::{AllowList, READ_TOOLS, ToolApprovals};
use crate::host::install::{Plan, Site};
use crate::text::fingerprint;

/// Earlier releases wrote this setting, of which it warns at each start.
const DEPRECATED: AllowList = AllowList {
    section: "tools",
    list: "allowed",
    rule: |server, tool| format!("mcp_{server}_{tool}"),
};

pub struct Policy;

impl ToolApprovals for Policy {
    fn grant(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        plan.file(site, &file(site, plan)?)?.set_text(format!(
            "[[rule]]\nmcpName = {NAME:?}\ntoolName = {READ_TOOLS:?}\n\
             decision = \"allow\"\npriority = 100\n"
        ));
        DEPRECATED.revoke(site, plan)
    }

    fn revoke(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        if let Ok(file) = file(site, plan) {
            plan.file(site, &file)?.delete();
        }
        DEPRECATED.revoke(site, plan)
    }

    fn are_outdated(&self, site: &Site) -> Result<bool> {
        Ok(DEPRECATED.are_in(&site.content(&site.hooks_file)?))
    }
}

/// Each site has its own, so that `uninstall` takes back only what that one granted.
fn file(site: &Site, plan: &Plan) -> Result<PathBuf> {
    let project = site.project.as_ref().map(|dir| fingerprint(dir.as_os_str().as_encoded_bytes()));
    let name = project.map_or(format!("{NAME}.toml"), |hash| format!("{NAME}-{hash}.toml"));
    let user = Site::locate(site.host, None, &plan.config.hosts)?;
    Ok(user.hooks_file.with_file_name("policies").join(name))
}
