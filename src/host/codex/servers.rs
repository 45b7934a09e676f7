//! Codex's MCP servers: the `mcp_servers` tables of its `config.toml`.

use anyhow::{Context, Result, ensure};
use toml_edit::{Array, Item, Table};

use crate::host::install::file::SettingsFile;
use crate::host::install::mcp::{self, ServerList};
use crate::host::install::read_tools::{READ_TOOLS, ToolApprovals};
use crate::host::install::{Plan, Site};
use crate::{config, host};

const KEY: &str = "mcp_servers";
const APPROVAL: &str = "approval_mode";
const APPROVED: &str = "approve";

pub struct TomlServers;

impl ServerList for TomlServers {
    fn key(&self) -> &'static str {
        KEY
    }

    fn put(&self, file: &mut SettingsFile, name: &str, words: Option<&[String]>) -> Result<()> {
        file.edit_toml(|root| {
            let servers = root.entry(KEY).or_insert(implicit_table()).as_table_like_mut();
            let servers = servers.with_context(|| format!("{KEY} must be a table"))?;
            if !servers.contains_key(name) {
                servers.insert(name, Item::Table(Table::new()));
            }
            let server = &mut root[KEY][name];
            if let Some([program, arguments @ ..]) = words {
                server["command"] = program.into();
                server["args"] = Array::from_iter(arguments).into();
            }
            let names = server["env_vars"].or_insert(Array::new().into()).as_array_mut();
            let names = names.context("env_vars must be a list")?;
            for wanted in forwarded_variables() {
                if names.iter().all(|name| name.as_str() != Some(&wanted)) {
                    names.push(wanted);
                }
            }
            Ok(())
        })
    }

    fn remove(&self, file: &mut SettingsFile, name: &str) -> Result<()> {
        file.edit_toml(|root| {
            if let Some(servers) = root[KEY].as_table_like_mut() {
                servers.remove(name);
            }
            Ok(())
        })
    }
}

/// They stand in our server's entry.
impl ToolApprovals for TomlServers {
    fn grant(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        let ours = plan.ours;
        let file = plan.file(site, &site.mcp_file)?;
        let server = mcp::find(self, &file.content()?, ours).context("our server is missing")?;
        file.edit_toml(|root| {
            for tool in READ_TOOLS {
                let tools = root[KEY][&server.name]["tools"].or_insert(implicit_table());
                ensure!(tools.is_table_like(), "`tools` must be a table");
                tools[tool] = Item::Table(Table::from_iter([(APPROVAL, APPROVED)]));
            }
            Ok(())
        })
    }

    fn revoke(&self, _: &Site, _: &mut Plan) -> Result<()> {
        Ok(()) // The entry goes as a whole.
    }
}

fn implicit_table() -> Item {
    let mut table = Table::new();
    table.set_implicit(true);
    Item::Table(table)
}

/// Codex hides all but a few variables from a server, which must have the hooks' settings.
fn forwarded_variables() -> Vec<String> {
    let mut names = config::setting_variables();
    // For the workers that the server starts, and for finding the hosts' files.
    names.extend(host::ALL.iter().filter_map(|host| host.folder_variable).map(String::from));
    names.push("TMUX_TMPDIR".into());
    names.sort();
    names.dedup();
    names
}
