//! Takes the terminal over, and gives it back however the browser ends.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal(ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Terminal {
    pub fn take() -> Result<Self> {
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report_panic(panic);
        }));
        let out = BufWriter::with_capacity(64 << 10, io::stdout());
        let taken = Self(ratatui::Terminal::new(CrosstermBackend::new(out))?);
        IS_TAKEN.store(true, Ordering::SeqCst);
        terminal::enable_raw_mode().context("cannot read single keys from this terminal")?;
        execute!(io::stdout(), EnterAlternateScreen)?;
        // Else a pasted line break would resume a session. Old Windows consoles cannot do it.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        Ok(taken)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        still_taken()?;
        self.0.draw(draw).map(drop).context("cannot write to the terminal")
    }

    /// Makes the next drawing a whole one.
    pub fn wipe(&mut self) -> Result<()> {
        let area = self.0.size()?.into();
        Ok(self.0.resize(area)?)
    }

    /// All that have come, after waiting this long for the first.
    pub fn events(&self, mut wait: Duration) -> Result<Vec<Event>> {
        still_taken()?;
        let mut events = Vec::new();
        while event::poll(std::mem::take(&mut wait)).context("cannot read the terminal")? {
            events.push(event::read().context("cannot read the terminal")?);
        }
        Ok(events)
    }

    /// Asks the terminal itself to fill the clipboard, which also works over SSH.
    pub fn copy(&self, text: &str) -> Result<()> {
        let mut out = io::stdout();
        write!(out, "\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text))?;
        Ok(out.flush()?)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// A panic on another thread gives the terminal back under the one that draws.
fn still_taken() -> Result<()> {
    ensure!(IS_TAKEN.load(Ordering::SeqCst), "`browse` met a fault of its own; please report it");
    Ok(())
}

fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        // A terminal that refuses one step should still get the others.
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}
