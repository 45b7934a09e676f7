//! `completions`.

use anyhow::Result;
use clap_complete::Shell;

use super::output;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<()> {
        // Written to memory first, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut super::definition(),
            env!("CARGO_PKG_NAME"),
            &mut script,
        );
        output::verbatim(String::from_utf8_lossy(&script).trim_end())
    }
}
