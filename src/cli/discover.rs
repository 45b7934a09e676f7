//! `learnings discover`: says what it costs, asks, and shows progress.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::listing::IMPORT_HINT;
use crate::config::ModelProgram;
use crate::lessons::discover::Discovery;
use crate::memory::Admitted;
use crate::store::Store;
use crate::text::{count, grouped};

#[derive(clap::Args)]
pub struct Args {
    /// Spend the tokens without asking
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    /// Returns whether the person went through with it. With `json`, nothing goes to stdout.
    pub fn run(self, store: &Store, project: &Admitted, json: bool) -> Result<bool> {
        let discovery = Discovery::plan(store, project)?;
        let total = discovery.messages();
        if total == 0 {
            tell(json, &format!("No message of yours is unread in this project. {IMPORT_HINT}"));
            return Ok(true);
        }
        let model = &project.config().model;
        let reader = match &model.program {
            ModelProgram::Host { model } => format!("claude ({model})"),
            _ => "your extractor command".to_owned(),
        };
        let cost = format!(
            "This sends {} that you typed to {reader}, in {}: about {} tokens.",
            count(total, "message"),
            count(discovery.calls(), "call"),
            grouped(discovery.tokens().next_multiple_of(100) as u64)
        );
        tell(json, &cost);
        if !self.yes && !agrees()? {
            tell(json, "Nothing was sent.");
            return Ok(false);
        }
        let style = ProgressStyle::with_template("Reading {wide_bar} {pos}/{len} messages")?;
        let bar = ProgressBar::new(total as u64).with_style(style);
        bar.tick();
        let result = discovery.run(model, |read| {
            bar.set_position(read as u64);
            if bar.is_hidden() {
                tell(json, &format!("Read {read} of {}.", count(total, "message")));
            }
        });
        let read = bar.position();
        bar.finish_and_clear();
        result.with_context(|| {
            format!("read {read} of {} (run it again for the rest)", count(total, "message"))
        })?;
        Ok(true)
    }
}

/// On stderr, since it is no part of the result of the command that says it.
pub fn mention() {
    let _ = writeln!(
        io::stderr(),
        "`orion-hook learnings discover` has a model find the rules that you typed in a project. \
         It says the cost and asks first."
    );
}

/// The calls go on if nobody reads this.
fn tell(json: bool, line: &str) {
    let _ = if json { writeln!(io::stderr(), "{line}") } else { writeln!(io::stdout(), "{line}") };
}

fn agrees() -> Result<bool> {
    ensure!(
        io::stdin().is_terminal() && io::stderr().is_terminal(),
        "nothing was sent, since there is no terminal to ask at; --yes spends those tokens"
    );
    write!(io::stderr(), "Go on? You can stop with Ctrl-C and continue later. [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
