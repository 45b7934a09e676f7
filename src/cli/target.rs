//! What `install` and `uninstall` share: whose settings they edit, and saving those.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::output;
use crate::config::Config;
use crate::host::install::{Plan, SettingsFile, Site};
use crate::host::{self, Host};

#[derive(clap::Args)]
pub struct Target {
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', value_parser = host::parse)]
    #[arg(help = format!("Only this host: {}. May be repeated", host::choices()))]
    hosts: Vec<&'static Host>,
    /// Edit this project's settings instead of the user's
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Say what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Target {
    pub fn sites(&self, config: &Config, usual_hosts: &[&'static Host]) -> Result<Vec<Site>> {
        let project = self.project()?;
        let chosen = if self.hosts.is_empty() { usual_hosts } else { &self.hosts };
        let mut sites = Vec::new();
        for &host in host::ALL {
            if chosen.iter().any(|chosen| chosen.name == host.name) {
                sites.push(Site::locate(host, project.as_deref(), &config.hosts)?);
            }
        }
        Ok(sites)
    }

    /// Whether it is every host of the user's.
    pub fn is_everything(&self) -> bool {
        self.hosts.is_empty() && self.project.is_none()
    }

    pub fn project(&self) -> Result<Option<PathBuf>> {
        let Some(dir) = &self.project else { return Ok(None) };
        ensure!(dir.is_dir(), "{} is not a folder; check --project", dir.display());
        let dir =
            dunce::canonicalize(dir).with_context(|| format!("cannot open {}", dir.display()))?;
        Ok(Some(dir))
    }

    /// Returns what was done, for printing once all is saved: a reader that leaves must not stop it
    /// half way.
    pub fn save(&self, plan: &Plan) -> Result<Vec<String>> {
        let mut done = Vec::new();
        for file in plan.changes() {
            let path = file.path.display();
            if self.dry_run {
                let verb = if file.is_deleted() { "remove" } else { "write" };
                done.push(format!("Would {verb} {path}"));
                continue;
            }
            match file.save() {
                Ok(None) if file.is_deleted() => done.push(format!("Removed {path}")),
                Ok(None) => done.push(format!("Created {path}")),
                Ok(Some(backup)) => {
                    let folder = file.path.parent().unwrap_or(&file.path);
                    let backup = backup.strip_prefix(folder).unwrap_or(&backup).display();
                    done.push(format!("Updated {path} (backup: {backup})"));
                }
                Err(error) => {
                    for line in done {
                        output::say(line)?;
                    }
                    return Err(error);
                }
            }
        }
        Ok(done)
    }
}

/// Fails if there are such files, saying for each what to do by hand.
pub fn refuse(
    read_only: &[SettingsFile],
    fix: impl Fn(&SettingsFile) -> Result<String>,
) -> Result<()> {
    let mut messages = Vec::new();
    for file in read_only {
        messages.push(format!(
            "{} is read-only, and was left as it is. Find where it is made, and {}",
            file.path.display(),
            fix(file)?
        ));
    }
    ensure!(messages.is_empty(), "{}", messages.join("\n"));
    Ok(())
}
