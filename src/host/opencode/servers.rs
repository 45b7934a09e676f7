//! opencode's list of MCP servers, in which a `command` is a list of words.

use anyhow::Result;
use serde_json::json;

use crate::host::install::file::SettingsFile;
use crate::host::install::mcp::{self, ServerList};

pub struct Servers;

impl ServerList for Servers {
    fn key(&self) -> &'static str {
        "mcp"
    }

    fn add(&self, file: &mut SettingsFile, words: &[String]) -> Result<()> {
        let server = json!({"type": "local", "command": words});
        mcp::add_to_json(file, self.key(), server)
    }

    fn set_command(&self, file: &mut SettingsFile, name: &str, words: &[String]) -> Result<()> {
        file.edit_json(|root| {
            root[self.key()][name]["command"] = json!(words);
            Ok(())
        })
    }

    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        mcp::remove_from_json(file, self.key(), name)
    }
}
