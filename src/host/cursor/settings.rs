//! Cursor's settings: where they are, and what we register.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Cursor, PROGRAM, PROJECT_VARIABLE};
use crate::config::HostFolders;
use crate::host::install::command_hooks::CommandHooks;
use crate::host::install::events::{
    COMPACTION, END, POST_TOOL, PROMPT, START, STOP, TOOL, before_tools, on, on_tools,
};
use crate::host::install::file::Syntax;
use crate::host::install::mcp::{self, JsonServersWith};
use crate::host::install::read_tools::ToolApprovals;
use crate::host::install::versioned::VersionedHooks;
use crate::host::install::{self, Attachment, Installer, NO_HOME, SettingsPaths, hooks};

const FOLDER: &str = ".cursor";
const TOOLS: &str = "^(Write|Delete|Shell)$";

const HOOKS: VersionedHooks = VersionedHooks(CommandHooks {
    events: &[
        on("sessionStart", START),
        on("beforeSubmitPrompt", PROMPT),
        before_tools("preToolUse", TOOLS),
        // Before a tool, a hook can give no context.
        on_tools("postToolUse", TOOLS, TOOL),
        on_tools("postToolUseFailure", "^Shell$", POST_TOOL),
        on("preCompact", COMPACTION),
        // The first has the answer's text, and the second how the turn ended.
        on("afterAgentResponse", STOP),
        on("stop", STOP),
        on("sessionEnd", END),
    ],
    grouped: false,
    handler: hooks::handler,
    // It does not start a server in the project's folder.
    servers: &JsonServersWith(|| json!({"env": {PROJECT_VARIABLE: "${workspaceFolder}"}})),
    takes_args: false,
    local_file: None,
    enables_plugin: |_| false,
    check_switches: |_, _, _| Ok(Vec::new()),
});

pub fn user_folder(folders: &HostFolders) -> Option<PathBuf> {
    folders.in_home(FOLDER)
}

impl Installer for Cursor {
    fn is_present(&self, folders: &HostFolders) -> bool {
        install::has_folder_or_program(user_folder(folders), PROGRAM, folders)
    }

    fn files(&self, project: Option<&Path>, folders: &HostFolders) -> Result<SettingsPaths> {
        let folder = match project {
            Some(project) => project.join(FOLDER),
            None => user_folder(folders).context(NO_HOME)?,
        };
        Ok(SettingsPaths {
            hooks_file: folder.join("hooks.json"),
            mcp_file: folder.join("mcp.json"),
        })
    }

    fn is_guest(&self) -> bool {
        false
    }

    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::JsonWithComments
    }

    fn server_names(&self, content: &Value, _: &[&Path]) -> Vec<String> {
        mcp::names(HOOKS.0.servers, content)
    }

    fn attachment(&self) -> &dyn Attachment {
        &HOOKS
    }

    fn tool_approvals(&self) -> Option<&dyn ToolApprovals> {
        None
    }

    fn advice(&self) -> Option<String> {
        None
    }
}
