//! Takes the terminal over, and gives it back however the browser ends.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{process, thread};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};

use crate::platform::signals;

const WATCH_EVERY: Duration = Duration::from_millis(100);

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
        watch_for_the_end()?;
        enter()?;
        Ok(taken)
    }

    /// Leaves the terminal to the shell, until the person comes back.
    pub fn suspend(&mut self) -> Result<()> {
        give_back();
        signals::suspend()?;
        enter()?;
        self.wipe()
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

fn enter() -> Result<()> {
    IS_TAKEN.store(true, Ordering::SeqCst);
    terminal::enable_raw_mode().context("cannot read single keys from this terminal")?;
    execute!(io::stdout(), EnterAlternateScreen)?;
    // Else a pasted line break would resume a session. Old Windows consoles cannot do it.
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    Ok(())
}

/// Ends the process at a signal, or when the terminal is gone. It needs a thread of its own, because
/// crossterm reads a closed terminal for ever.
fn watch_for_the_end() -> Result<()> {
    let caught = signals::catch_endings()?;
    thread::Builder::new().spawn(move || {
        while caught.load(Ordering::SeqCst) == 0 && io::stdin().is_terminal() {
            thread::sleep(WATCH_EVERY);
        }
        let _no_more_drawing = io::stdout().lock();
        give_back();
        // As a shell reports a signal. A closed terminal counts as the first, SIGHUP.
        process::exit(128 + caught.load(Ordering::SeqCst).max(1) as i32);
    })?;
    Ok(())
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
