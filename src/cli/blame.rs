//! `blame`.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;

use super::{listing, output};
use crate::config::Config;
use crate::history::blame::{File, FoundBy, Run, blame};
use crate::ingest::catch_up;
use crate::store::Scope;

const MAX_TEXT: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// A file, or some of its lines. The project is the one that holds it
    #[arg(value_name = "FILE[:LINE[-LINE]]")]
    place: String,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let (path, lines) = match split(&self.place) {
            Some(parts) if !Path::new(&self.place).is_file() => parts,
            _ => (self.place.as_str(), 1..=usize::MAX),
        };
        let file = File::at(config, path.as_ref())?;
        let store = listing::settled_store(config)?;
        listing::follow_checkouts(&store, config, Some(&file.project))?;
        catch_up::read_running(&store, config, &file.project)?;
        let runs = blame(&store, &file, lines, &Scope::ALL)?;
        if self.json {
            return output::json(&runs);
        }
        let width = runs.iter().map(|run| numbers(run).len()).max().unwrap_or(0);
        runs.iter().try_for_each(|run| print(run, width))
    }
}

fn split(place: &str) -> Option<(&str, RangeInclusive<usize>)> {
    let (path, lines) = place.rsplit_once(':')?;
    let (from, to) = lines.split_once('-').unwrap_or((lines, lines));
    Some((path, from.parse().ok()?..=to.parse().ok()?))
}

fn numbers(run: &Run) -> String {
    if run.from == run.to { run.from.to_string() } else { format!("{}-{}", run.from, run.to) }
}

fn print(run: &Run, width: usize) -> Result<()> {
    let commit = run.commit.as_deref().map_or("uncommitted", |hash| hash.get(..7).unwrap_or(hash));
    let start = format!("{:width$}  {commit:11}", numbers(run));
    let Some(id) = &run.session_id else { return output::say(format_args!("{start}  unknown")) };
    let task = run.working_on.as_ref().map(|task| task.line(MAX_TEXT)).unwrap_or_default();
    output::say(format!("{start}  {}  {task}", id.short()).trim_end())?;
    let guess = match run.found_by {
        Some(FoundBy::Neighbour) => Some("Likely: it wrote a line nearby."),
        Some(FoundBy::Commit) => Some("Likely: it made the commit."),
        Some(FoundBy::Subject) => Some("Likely: it made a commit with the same subject."),
        Some(FoundBy::Edit) | None => None,
    };
    let details = [
        guess.map(String::from),
        run.prompt.as_ref().map(|prompt| format!("Asked: {}", prompt.line(MAX_TEXT))),
        run.line.map(|line| format!("More: orion-hook read {} --around {line}", id.short())),
    ];
    details
        .iter()
        .flatten()
        .try_for_each(|detail| output::say(format_args!("{:width$}  {detail}", "")))
}
