//! `uninstall`.

use anyhow::Result;

use super::output;
use super::target::Target;
use crate::config::Config;
use crate::host::install::{Plan, Program};
use crate::model::session::HostName;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let ours = Program::current(&config.hosts)?;
        let mut plan = Plan::new(&ours);
        self.target
            .sites(config, HostName::ALL)?
            .iter()
            .try_for_each(|site| plan.uninstall(site))?;

        let done = self.target.save(&plan)?;
        if done.is_empty() {
            return output::say("Nothing of orion-hook is registered there.");
        }
        done.iter().try_for_each(output::say)?;
        output::say(format_args!(
            "What was recorded stays in {}, and your settings in {}.",
            config.home.display(),
            config.file.display()
        ))
    }
}
