//! `man`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::output;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write them into
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let folder = self.folder.display();
        // A man page lists the commands itself.
        let program = super::definition().after_help(None::<&str>);
        fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(program, &self.folder))
            .with_context(|| format!("cannot write to {folder}"))?;
        output::say(format_args!("Wrote the man pages to {folder}."))
    }
}
