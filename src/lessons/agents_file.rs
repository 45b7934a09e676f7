//! Keeps a project's learnings in a marked block of a file that agents read, such as `AGENTS.md`.

use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::model::learning::Learning;
use crate::platform::files;
use crate::store::{Scope, Store};
use crate::text;

pub const DEFAULT_NAME: &str = "AGENTS.md";

const BEGIN: &str = "<!-- orion-hook:learnings:begin -->";
const END: &str = "<!-- orion-hook:learnings:end -->";
const HEADING: [&str; 3] = [
    "<!-- `orion-hook learnings write` replaces this block. Edit the learnings instead. -->",
    "",
    "## Learnings",
];
const MAX_LEARNING: usize = 4000;

pub struct Written {
    pub learnings: usize,
    pub changed: bool,
}

/// Every byte outside the block stays as it is. No block is added that would be empty.
pub fn write(store: &Store, scope: &Scope, path: &Path) -> Result<Written> {
    let mut learnings = store.learnings(scope)?;
    learnings.retain(|learning| learning.is_active() && learning.is_for_team());
    // Seeing a learning again must not move its line.
    learnings.sort_by_key(|learning| (!learning.pinned, learning.created_at, learning.id.clone()));

    let old = read(path)?;
    let new = with_block(old.as_deref().unwrap_or_default(), &learnings)
        .with_context(|| format!("{} was left as it is", path.display()))?;
    let changed = new != old.as_deref().unwrap_or_default();
    if changed && old.is_some() {
        ensure!(!fs::metadata(path)?.permissions().readonly(), "{} is read-only", path.display());
        files::replace(path, &new)?;
    } else if changed {
        // Unlike our own files, it is for others to read.
        fs::write(path, &new).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Written { learnings: learnings.len(), changed })
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let cannot_read = || format!("cannot read {}", path.display());
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => ensure!(
            metadata.with_context(cannot_read)?.is_file(),
            "{} is not a file; name one, such as {DEFAULT_NAME}",
            path.display()
        ),
    }
    fs::read(path).map(Some).with_context(cannot_read)
}

fn with_block(old: &[u8], learnings: &[Learning]) -> Result<Vec<u8>> {
    ensure!(!old.contains(&0), "it is UTF-16, or not text; save it as UTF-8");
    let line_end = match old.iter().position(|byte| *byte == b'\n') {
        Some(at) if old[..at].ends_with(b"\r") => "\r\n",
        _ => "\n",
    };
    let block = render(learnings).join(line_end);
    if let Some(place) = find_block(old)? {
        return Ok([&old[..place.start], block.as_bytes(), &old[place.end..]].concat());
    }
    if learnings.is_empty() {
        return Ok(old.to_vec());
    }
    let gap = if old == text::byte_order_mark(old) {
        String::new()
    } else if old.ends_with(b"\n") {
        line_end.to_owned()
    } else {
        line_end.repeat(2)
    };
    Ok([old, gap.as_bytes(), block.as_bytes(), line_end.as_bytes()].concat())
}

fn render(learnings: &[Learning]) -> Vec<String> {
    let mut lines = vec![BEGIN.to_owned()];
    if !learnings.is_empty() {
        lines.extend(HEADING.map(str::to_owned));
        lines.push(String::new());
        lines.extend(learnings.iter().map(item));
        lines.push(String::new());
    }
    lines.push(END.to_owned());
    lines
}

/// One line, which cannot pose as a marker, hide what follows it in a comment, or make a host
/// read another file, as `@~/notes.md` would.
fn item(learning: &Learning) -> String {
    let needs = &learning.prerequisites;
    let mut line = format!("- {}", learning.content.line(MAX_LEARNING));
    for (label, values) in
        [("on", &needs.os), ("for", &needs.paths), ("with the MCP server", &needs.mcp_servers)]
    {
        if !values.is_empty() {
            line.push_str(&format!(" ({label} {})", values.join(", ")));
        }
    }
    let mut line = text::line(&text::without_controls(&line), usize::MAX);
    for path_start in ['~', '/', '.'] {
        line = line.replace(&format!(" @{path_start}"), &format!(" \\@{path_start}"));
    }
    line.replace("<!--", "&lt;!--")
}

struct Marker {
    text: &'static str,
    line: usize,
    offset: usize,
}

/// From the start of the first marker to the end of the second.
fn find_block(file: &[u8]) -> Result<Option<Range<usize>>> {
    match &markers(file)[..] {
        [] => Ok(None),
        [begin, end] if begin.text == BEGIN && end.text == END => {
            Ok(Some(begin.offset..end.offset + END.len()))
        }
        broken => {
            let lines: Vec<String> = broken.iter().map(|marker| marker.line.to_string()).collect();
            bail!(
                "its markers (line {}) are not one pair; keep one {BEGIN} and one {END} after it, \
                 or remove them all",
                lines.join(", ")
            )
        }
    }
}

/// The markers that have a line to themselves, other than those shown in a code fence.
fn markers(file: &[u8]) -> Vec<Marker> {
    let mut offset = text::byte_order_mark(file).len();
    let (mut found, mut fenced) = (Vec::new(), Vec::new());
    let mut open_fence: Option<&[u8]> = None;
    for (index, line) in file[offset..].split_inclusive(|byte| *byte == b'\n').enumerate() {
        match (open_fence, fence(line)) {
            (None, Some(opening)) => open_fence = Some(opening),
            (Some(opening), Some(closing)) if closing.starts_with(opening) => {
                open_fence = None;
                fenced.clear();
            }
            _ => {}
        }
        for text in [BEGIN, END] {
            if line.trim_ascii_end() == text.as_bytes() {
                let list = if open_fence.is_some() { &mut fenced } else { &mut found };
                list.push(Marker { text, line: index + 1, offset });
            }
        }
        offset += line.len();
    }
    // A fence that is never closed hides nothing, or each run would add a block below it.
    found.extend(fenced);
    found
}

/// The run of backticks or tildes with which a line opens or closes a code fence.
fn fence(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    let mark = line.first().filter(|mark| matches!(mark, b'`' | b'~'))?;
    let (run, rest) = line.split_at(line.iter().take_while(|byte| *byte == mark).count());
    if run.len() >= 3 && !rest.contains(mark) { Some(run) } else { None }
}
