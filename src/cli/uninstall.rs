//! `uninstall`.

use anyhow::Result;

use super::target::{self, Target};
use super::{link, output};
use crate::config::Config;
use crate::host;
use crate::host::install::{Plan, Program};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let ours = Program::current(&config.hosts)?;
        let mut plan = Plan::new(&ours, config);
        for site in self.target.sites(config, host::ALL)? {
            site.attachment().uninstall(&site, &mut plan)?;
            if let Some(approvals) = site.host.settings.tool_approvals {
                approvals.revoke(&site, &mut plan)?;
            }
        }

        plan.delete_emptied();
        let read_only = plan.take_read_only();
        let done = self.target.save(&plan)?;
        if self.target.is_everything() && !self.target.dry_run {
            link::remove(&config.hosts);
        }
        if done.is_empty() && read_only.is_empty() {
            return output::say("Nothing of orion-hook is registered there.");
        }
        for line in done {
            output::say(line)?;
        }
        target::refuse(&read_only, |_| Ok("take the orion-hook entries out there".into()))?;
        output::say(format_args!(
            "What was recorded stays in {}, and your settings in {}.",
            config.home.display(),
            config.file.display()
        ))
    }
}
