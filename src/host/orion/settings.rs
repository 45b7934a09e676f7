//! Orion's hooks: flat entries in the settings files of the host that it is built on.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::Orion;
use crate::config::HostFolders;
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{END, PROMPT, START, TimedHook, on};
use crate::host::install::file::Syntax;
use crate::host::install::mcp::JsonServers;
use crate::host::install::read_tools::ToolApprovals;
use crate::host::install::{Attachment, Installer, SettingsPaths};

const HOOKS: CommandHooks = CommandHooks {
    events: &[on("SessionStart", START), on("UserPromptSubmit", PROMPT), on("Stop", END)],
    grouped: false,
    handler,
    servers: &JsonServers,
    takes_args: false,
    local_file: None,
    enables_plugin: |_| false,
    check_switches: |_, _, _| Ok(Vec::new()),
};

impl Installer for Orion {
    /// It has neither a settings folder nor a program on `PATH` of its own.
    fn is_present(&self, _: &HostFolders) -> bool {
        false
    }

    fn files(&self, project: Option<&Path>, folders: &HostFolders) -> Result<SettingsPaths> {
        self.base.installer().files(project, folders)
    }

    fn is_guest(&self) -> bool {
        true
    }

    fn syntax(&self, file: &Path) -> Syntax {
        self.base.installer().syntax(file)
    }

    fn server_names(&self, content: &Value, projects: &[&Path]) -> Vec<String> {
        self.base.installer().server_names(content, projects)
    }

    fn attachment(&self) -> &dyn Attachment {
        &HOOKS
    }

    fn tool_approvals(&self) -> Option<&dyn ToolApprovals> {
        None
    }

    fn advice(&self) -> Option<String> {
        let base = self.base.title();
        Some(format!("{base} reads this file too, and warns of these flat entries."))
    }
}

fn handler(command: String, timed: &TimedHook) -> Value {
    json!({"command": command, "timeout": timed.seconds * 1000})
}
