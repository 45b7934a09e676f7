//! `read`.

use std::io::{self, Write};

use anyhow::Result;

use super::output;
use crate::config::Config;
use crate::history::read::{Position, Size, read};
use crate::ingest::catch_up;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or a unique start of it
    id: String,
    /// Show what surrounds this line, such as one that `search` gave
    #[arg(long, value_name = "LINE", conflicts_with = "from")]
    around: Option<u32>,
    /// Start at this line
    #[arg(long, value_name = "LINE")]
    from: Option<u32>,
    /// So many items, each of them whole [default: 50, shortened to 15 KB in all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = Store::open(config)?;
        let session = catch_up::find_current(&store, config, &self.id)?;
        let position = match (self.around, self.from) {
            (Some(line), _) => Position::Around(line),
            (None, Some(line)) => Position::From(line),
            (None, None) => Position::Start,
        };
        let size = match self.limit {
            Some(limit) => Size::Items(limit),
            None => Size::Bounded(None),
        };
        let page = read(&store, &session.id, position, size)?;
        let mut advice = page.advice(|name, line| format!("--{name} {line}"));
        if page.items.iter().any(|item| item.shortened) {
            advice.push("With --limit N, no text is shortened.".into());
        }
        if self.json {
            output::json(&page.items)?;
            for line in advice {
                let _ = writeln!(io::stderr(), "{line}");
            }
            return Ok(());
        }
        let width = page.items.iter().map(|item| item.speaker.len()).fold(6, usize::max);
        for item in &page.items {
            let label = format!("{:>5}  {:<width$}  ", item.line, item.speaker);
            output::labelled(&label, &item.text)?;
        }
        for line in advice {
            output::say(line)?;
        }
        Ok(())
    }
}
