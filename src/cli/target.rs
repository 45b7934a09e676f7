//! What `install` and `uninstall` share: whose settings they edit, and saving those.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::output;
use crate::config::Config;
use crate::host::install::{Plan, Site};
use crate::model::session::HostName;

#[derive(clap::Args)]
pub struct Target {
    /// Only this host: claude, codex, gemini or orion. May be repeated
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',')]
    hosts: Vec<HostName>,
    /// Edit this project's settings instead of the user's
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Say what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Target {
    pub fn sites(&self, config: &Config, usual_hosts: &[HostName]) -> Result<Vec<Site>> {
        let project = self.project.as_ref().map(|dir| {
            ensure!(dir.is_dir(), "{} is not a folder; check --project", dir.display());
            dir.canonicalize().with_context(|| format!("cannot open {}", dir.display()))
        });
        let project = project.transpose()?;
        let chosen = if self.hosts.is_empty() { usual_hosts } else { &self.hosts };
        let hosts = HostName::ALL.iter().filter(|host| chosen.contains(host));
        hosts.map(|host| Site::locate(*host, project.as_deref(), &config.hosts)).collect()
    }

    /// Returns what was done, for printing once all is saved: a reader that leaves must not stop it half way.
    pub fn save(&self, plan: &Plan) -> Result<Vec<String>> {
        let mut done = Vec::new();
        for file in plan.changes() {
            let path = file.path.display();
            done.push(match (!self.dry_run).then(|| file.save()) {
                None => format!("Would write {path}"),
                Some(Ok(None)) => format!("Created {path}"),
                Some(Ok(Some(backup))) => {
                    format!(
                        "Updated {path} (backup: {})",
                        backup.file_name().unwrap_or_default().display()
                    )
                }
                Some(Err(error)) => return done.iter().try_for_each(output::say).and(Err(error)),
            });
        }
        Ok(done)
    }
}
