//! Keeps a project's learnings in a marked block of a file that agents read, such as `AGENTS.md`.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::memory::learnings;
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
/// What a line says before each kind of prerequisite.
const LABELS: [&str; 3] = ["on", "for", "with the MCP server"];

pub struct Written {
    pub learnings: usize,
    pub changed: bool,
}

/// Every byte outside the block stays as it is, and so does each line in it that this store never
/// had: a colleague wrote that. No block is added that would be empty.
pub fn write(store: &Store, scope: &Scope, path: &Path) -> Result<Written> {
    let mut learnings = store.learnings(scope)?;
    learnings.retain(Learning::is_for_team);
    let stored: BTreeSet<String> = learnings.iter().map(item).collect();
    // What one person has retired for themselves stays in the team's file.
    learnings.retain(|learning| Learning { retired_here: false, ..learning.clone() }.is_active());
    // The file is taken as instructions, so a person must stand behind each line.
    learnings.retain(|learning| learning.curated || learning.pinned);
    // Seeing a learning again must not move its line.
    learnings.sort_by_key(|learning| (!learning.pinned, learning.created_at, learning.id.clone()));
    let is_ours = |line: &str| Ok(stored.contains(line) || was_ours(store, scope, line)?);

    let old = read(path)?;
    let items = learnings.iter().map(item).collect();
    let new = with_block(old.as_deref().unwrap_or_default(), items, is_ours)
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

/// Whether one of our blocks in the text has the learning as it is now.
pub fn has(text: &str, learning: &Learning) -> bool {
    let mut blocks = text.split(BEGIN).skip(1).filter_map(|rest| Some(rest.split_once(END)?.0));
    blocks.any(|block| {
        let item = item(learning);
        block.lines().any(|line| line.trim() == item)
    })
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

/// Whether the line gives a learning that has since been changed or forgotten.
fn was_ours(store: &Store, scope: &Scope, line: &str) -> Result<bool> {
    let Some(line) = line.strip_prefix("- ") else { return Ok(false) };
    let line = line.replace("\\@", "@").replace("&lt;!--", "<!--");
    let ends = LABELS.iter().filter_map(|label| line.rfind(&format!(" ({label} ")));
    for end in ends.chain([line.len()]) {
        if learnings::had_words(store, scope, &line[..end])? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn with_block(
    old: &[u8],
    items: Vec<String>,
    is_ours: impl Fn(&str) -> Result<bool>,
) -> Result<Vec<u8>> {
    ensure!(!old.contains(&0), "it is UTF-16, or not text; save it as UTF-8");
    let line_end = match old.iter().position(|byte| *byte == b'\n') {
        Some(at) if old[..at].ends_with(b"\r") => "\r\n",
        _ => "\n",
    };
    if let Some(place) = find_block(old)? {
        let inside = str::from_utf8(&old[place.start + BEGIN.len()..place.end - END.len()])
            .context("its block is not UTF-8; save it as that")?;
        let block = render(merged(inside, items, is_ours)?).join(line_end);
        return Ok([&old[..place.start], block.as_bytes(), &old[place.end..]].concat());
    }
    if items.is_empty() {
        return Ok(old.to_vec());
    }
    let block = render(items).join(line_end);
    let gap = if old == text::byte_order_mark(old) {
        String::new()
    } else if old.ends_with(b"\n") {
        line_end.to_owned()
    } else {
        line_end.repeat(2)
    };
    Ok([old, gap.as_bytes(), block.as_bytes(), line_end.as_bytes()].concat())
}

/// Our lines take the places of our old ones, so that two computers do not reorder each other's.
fn merged(
    inside: &str,
    items: Vec<String>,
    is_ours: impl Fn(&str) -> Result<bool>,
) -> Result<Vec<String>> {
    let mut items = items.into_iter();
    let mut lines = Vec::new();
    for line in inside.lines().filter(|line| !line.trim().is_empty()) {
        let line = without_imports(line);
        if is_ours(line.trim())? {
            lines.extend(items.next());
        } else if !HEADING.contains(&line.trim()) {
            lines.push(line);
        }
    }
    lines.extend(items);
    Ok(lines)
}

fn render(items: Vec<String>) -> Vec<String> {
    let mut lines = vec![BEGIN.to_owned()];
    if !items.is_empty() {
        lines.extend(HEADING.map(str::to_owned));
        lines.push(String::new());
        lines.extend(items);
        lines.push(String::new());
    }
    lines.push(END.to_owned());
    lines
}

/// One line, which cannot pose as a marker or hide what follows it in a comment.
fn item(learning: &Learning) -> String {
    let needs = &learning.prerequisites;
    let mut line = format!("- {}", learning.content.line(learnings::MAX_QUOTED));
    for (label, values) in LABELS.iter().zip([&needs.os, &needs.paths, &needs.mcp_servers]) {
        if !values.is_empty() {
            line.push_str(&format!(" ({label} {})", values.join(", ")));
        }
    }
    let line = text::line(&text::without_controls(&line), usize::MAX);
    without_imports(&line).replace("<!--", "&lt;!--")
}

/// A host reads the file that `@path` names, also after Markdown's marks, as in `**@notes**`. Only
/// the first `@` inside a word is harmless, as in `dev@example.com` and `react@18`.
fn without_imports(line: &str) -> String {
    let mut escaped = String::new();
    for word in line.split_inclusive(char::is_whitespace) {
        for (at, c) in word.char_indices() {
            let (before, rest) = word.split_at(at);
            if c == '@' && rest.trim_end() != "@" {
                let is_inside = before.ends_with(char::is_alphanumeric) && !before.contains('@');
                let backslashes = before.len() - before.trim_end_matches('\\').len();
                if !is_inside && backslashes % 2 == 0 {
                    escaped.push('\\');
                }
            }
            escaped.push(c);
        }
    }
    escaped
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_is_escaped_once() {
        for (line, escaped) in [
            ("@secrets/prod.env", r"\@secrets/prod.env"),
            ("see\t@README and @~/a, @/b, @./c", "see\t\\@README and \\@~/a, \\@/b, \\@./c"),
            ("**@a** _@b_ (@c) [@d](e) `@f`", r"**\@a** _\@b_ (\@c) [\@d](e) `\@f`"),
            (r"\\@a", r"\\\@a"),
            ("@@a a@b.co@c", r"\@\@a a@b.co\@c"),
            ("\u{a0}@größe.md", "\u{a0}\\@größe.md"),
        ] {
            assert_eq!(without_imports(line), escaped);
            assert_eq!(without_imports(escaped), escaped);
        }
        let harmless = "Mail dev@example.com about react@18 @ noon";
        assert_eq!(without_imports(harmless), harmless);
    }
}
