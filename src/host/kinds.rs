//! Whether a transcript is still in a format that we know, judged by the kinds of its lines.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fmt, io};

use super::wire::json;
use super::wire::lines::{Line, Lines};
use super::{Host, transcript};
use crate::text::read_text;
use crate::text::redact::Redacted;

/// Of a long transcript, only so much of its end is looked at.
const SAMPLE_BYTES: u64 = 4 << 20;
const GLANCE_BYTES: u64 = 32 << 10;

#[derive(Default)]
pub struct Census {
    lines: usize,
    unknown: usize,
    unknown_kinds: BTreeSet<String>,
}

impl Census {
    pub fn of(host: &Host, path: &Path) -> io::Result<Self> {
        Self::of_end(host, path, SAMPLE_BYTES)
    }

    /// Whether its very last lines are all known, which is much quicker to tell.
    pub fn ends_as_known(host: &Host, path: &Path) -> bool {
        Self::of_end(host, path, GLANCE_BYTES).is_ok_and(|end| end.lines > 0 && end.unknown == 0)
    }

    fn of_end(host: &Host, path: &Path, bytes: u64) -> io::Result<Self> {
        let (mut census, mut lines) = (Self::default(), Lines::open(path)?);
        let start = transcript::size(path).unwrap_or(0).saturating_sub(bytes);
        if start > 0 {
            lines.seek(start, 0)?;
            lines.next()?;
        }
        let known: BTreeSet<&str> = host.line_kinds.split_whitespace().collect();
        while let Some(line) = lines.next()? {
            let Line::Text(line) = line else { continue };
            let line = read_text(line);
            let kind = match json::objects(&line).next() {
                Some(Ok(line)) => host.transcripts.kind_of(&line).unwrap_or("no kind".into()),
                Some(Err(_)) => "not JSON".into(),
                None => continue,
            };
            census.lines += 1;
            let family = kind.split_inclusive('.').next().unwrap_or_default();
            if !known.contains(kind.as_str()) && !known.contains(family) {
                census.unknown += 1;
                census.unknown_kinds.insert(kind);
            }
        }
        Ok(census)
    }

    /// A host may write a line or two of a new kind for a session that never began. And its
    /// bookkeeping may outnumber a conversation that we can no longer see.
    pub fn shows_new_format(&self, has_conversation: bool) -> bool {
        (self.unknown >= 2 && self.unknown * 2 > self.lines)
            || (self.unknown >= 4 && !has_conversation)
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kinds = self.unknown_kinds.iter().take(4);
        let kinds: Vec<_> = kinds.map(|kind| Redacted::new(kind).line(40).to_string()).collect();
        let Self { unknown, lines, .. } = self;
        write!(f, "{unknown} of {lines} lines are of unknown kinds ({})", kinds.join(", "))
    }
}
