//! `browse`: a full-screen browser for sessions and learnings. This thread only reads keys and
//! draws. All that touches the store runs in [`background`], so that no key waits for it.

mod actions;
mod app;
mod background;
mod document;
mod draw;
mod input;
mod keys;
mod list;
mod pager;
mod respond;
mod row;
mod terminal;
mod view;

use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::listing::Coverage;
use super::resume;
use crate::config::Config;
use crate::store::Store;
use app::{App, Chore, Exit};
use background::Background;
use terminal::Terminal;

/// How long a key is waited for before replies are looked at again.
const WHILE_BUSY: Duration = Duration::from_millis(2);
const WHILE_IDLE: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// Words to search for at once
    query: Vec<String>,
    #[command(flatten)]
    coverage: Coverage,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        ensure!(
            io::stdin().is_terminal()
                && io::stdout().is_terminal()
                && crate::config::variable("TERM").is_none_or(|name| name != "dumb"),
            "`browse` needs a terminal; without one, use `orion-hook sessions` or `orion-hook search`"
        );
        // It may have to be upgraded or explained, which is better done once and on a plain screen.
        drop(Store::open(config)?);
        let background = Background::start(config, self.coverage.project(config))?;
        match show(App::new(background, &self.query.join(" "), self.coverage.all))? {
            Exit::Quit => Ok(()),
            Exit::Resume(ready) => resume::start(&ready.session, &ready.launch),
        }
    }
}

/// The terminal is as it was when this returns, and every change that was asked for is saved.
fn show(mut app: App) -> Result<Exit> {
    let mut terminal = Terminal::take()?;
    let mut is_outdated = true;
    loop {
        is_outdated |= app.catch_up()?;
        if let Some(exit) = app.exit.take() {
            return Ok(exit);
        }
        match app.chore.take() {
            Some(Chore::Copy(text)) => terminal.copy(&text)?,
            Some(Chore::Repaint) => terminal.wipe()?,
            Some(Chore::Suspend) => app.background.while_idle(|| terminal.suspend())?,
            None => {}
        }
        if std::mem::take(&mut is_outdated) {
            terminal.draw(|frame| draw::screen(frame, &mut app))?;
        }
        for event in terminal.events(if app.is_busy() { WHILE_BUSY } else { WHILE_IDLE })? {
            app.on_event(event);
            is_outdated = true;
        }
    }
}
