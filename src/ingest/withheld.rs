//! What hooks have noted about the parts of a host's session that must not be read.
//!
//! A disabled hook opens no store, and the notes must outlast one. So they are lines in a file that
//! is named by a hash of the session's id. They hold no text. Hooks run side by side, so each only
//! appends, and a line that is there twice does no harm.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::host::transcript;
use crate::host::wire::lines::Lines;
use crate::model::session::SessionId;
use crate::platform::files;
use crate::text;
use crate::time::Timestamp;

/// Why nothing of a session is read. The later is the stronger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    Disabled,
    /// One of the folders that its window has open is excluded.
    ExcludedRoot,
}

/// What was written to a transcript during a pause.
#[derive(Clone, Serialize, Deserialize)]
pub struct Gap {
    reason: Reason,
    pub bytes: Range<u64>,
    /// The file's mark at the end of `bytes`. In another file, only the times can tell.
    pub mark: Option<String>,
    pub times: Range<Timestamp>,
}

#[derive(Serialize, Deserialize)]
enum Line {
    Paused(Reason, Timestamp),
    Resumed(Gap),
    /// The person has asked for what was withheld for this reason, or for a weaker one.
    Released(Reason),
    SubagentCrossed(u64),
}

#[derive(Default)]
pub struct Withheld {
    file: PathBuf,
    pause: Option<(Reason, Timestamp)>,
    pub gaps: Vec<Gap>,
    /// The transcript's size whenever a subagent touched an excluded project, which the transcript
    /// itself does not show.
    pub crossings: Vec<u64>,
}

impl Withheld {
    /// `id` is the host's. Notes that cannot be read, as a full disk leaves them, count as a pause.
    pub fn of(home: &Path, id: &SessionId) -> Self {
        let file = home.join("excluded").join(text::fingerprint(id.as_str()));
        let mut notes = Self { file, ..Self::default() };
        let unreadable = || Line::Paused(Reason::Disabled, Timestamp::default());
        match fs::read_to_string(&notes.file) {
            Ok(text) if !text.is_empty() => {
                for line in text.lines().filter(|line| !line.is_empty()) {
                    notes.apply(serde_json::from_str(line).unwrap_or_else(|_| unreadable()));
                }
            }
            Err(_) if !notes.file.exists() => {}
            _ => notes.apply(unreadable()),
        }
        notes
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    pub fn pause_reason(&self) -> Option<Reason> {
        self.pause.map(|(reason, _)| reason)
    }

    /// Whether a hook has ever noted anything of the session.
    pub fn has_notes(&self) -> bool {
        self.file.exists()
    }

    pub fn pause(&mut self, reason: Reason) -> Result<()> {
        if self.pause.is_some_and(|(present, _)| present >= reason) {
            return Ok(());
        }
        self.add(Line::Paused(reason, Timestamp::now()))
    }

    /// Ends a pause. All that the transcript has gained after `read_bytes` stays out.
    pub fn resume(&mut self, path: &Path, read_bytes: u64) -> Result<()> {
        let Some((reason, since)) = self.pause else { return Ok(()) };
        let size = transcript::size(path).unwrap_or(0);
        let since = if read_bytes == 0 { Timestamp::default() } else { since };
        let mark = Lines::open(path).ok().and_then(|lines| lines.mark(size));
        self.add(Line::Resumed(Gap {
            reason,
            bytes: read_bytes..size,
            mark: mark.filter(|_| read_bytes <= size),
            times: since..Timestamp::now(),
        }))
    }

    /// For a transcript that the person has named. Returns whether more of it may now be read.
    pub fn release(&mut self, config: &Config) -> Result<bool> {
        let up_to = if config.exclude.is_empty() { Reason::ExcludedRoot } else { Reason::Disabled };
        let paused_for = self.pause_reason();
        let is_news = self.gaps.iter().map(|gap| gap.reason).chain(paused_for).any(|r| r <= up_to);
        if is_news {
            self.add(Line::Released(up_to))?;
        }
        Ok(is_news)
    }

    pub fn note_crossing(&mut self, transcript_bytes: u64) -> Result<()> {
        if self.crossings.contains(&transcript_bytes) {
            return Ok(());
        }
        self.add(Line::SubagentCrossed(transcript_bytes))
    }

    fn add(&mut self, line: Line) -> Result<()> {
        // The line before may have been cut short.
        let text = format!("\n{}", serde_json::to_string(&line)?);
        let write =
            || -> io::Result<()> { files::open_private(&self.file)?.write_all(text.as_bytes()) };
        write().with_context(|| format!("cannot write {}", self.file.display()))?;
        self.apply(line);
        Ok(())
    }

    fn apply(&mut self, line: Line) {
        match line {
            Line::Paused(reason, at) => {
                let (present, since) = self.pause.unwrap_or((reason, at));
                self.pause = Some((reason.max(present), since));
            }
            Line::Resumed(gap) => {
                self.pause = None;
                self.gaps.push(gap);
            }
            Line::Released(up_to) => {
                self.pause.take_if(|(reason, _)| *reason <= up_to);
                self.gaps.retain(|gap| gap.reason > up_to);
            }
            Line::SubagentCrossed(bytes) => self.crossings.push(bytes),
        }
    }
}
