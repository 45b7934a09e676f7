//! opencode's list of MCP servers, in which a `command` is a list of words.

use anyhow::Result;
use serde_json::json;

use crate::host::install::Program;
use crate::host::install::file::SettingsFile;
use crate::host::install::mcp::{self, ServerList};

pub struct Servers;

impl ServerList for Servers {
    fn key(&self) -> &'static str {
        "mcp"
    }

    fn add(&self, file: &mut SettingsFile, ours: &Program) -> Result<()> {
        let server = json!({"type": "local", "command": [ours.path(), "mcp"]});
        mcp::add_to_json(file, self.key(), server)
    }

    fn set_program(&self, file: &mut SettingsFile, name: &str, ours: &Program) -> Result<()> {
        file.edit_json(|root| {
            let mut command = &mut root[self.key()][name]["command"];
            if command.is_array() {
                command = &mut command[0];
            }
            *command = ours.path().into();
            Ok(())
        })
    }

    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        mcp::remove_from_json(file, self.key(), name)
    }
}
