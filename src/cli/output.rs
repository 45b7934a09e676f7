//! Printing: lines, tables and JSON.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use console::Term;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::wrapping;
use crate::platform::files;
use crate::text;

/// The fields that hold a command for the person to copy.
const COMMAND_LABELS: [&str; 2] = ["resume", "move"];

/// Whoever read our output has closed it, as `head` does. That is no failure.
#[derive(Debug)]
pub struct ReaderLeft;

impl Display for ReaderLeft {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("stdout was closed")
    }
}

/// The width of the terminal. None if stdout is none.
pub fn columns() -> Option<usize> {
    Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

/// Prints lines for a person. At a terminal they are broken between words.
pub fn say(lines: impl Display) -> Result<()> {
    if columns().is_none() {
        return verbatim(lines);
    }
    lines.to_string().split('\n').try_for_each(|line| {
        let (lead, rest) = wrapping::split_lead(line);
        labelled(lead, rest)
    })
}

/// Prints a text after a label, with all of its rows under the first.
pub fn labelled(label: &str, text: &str) -> Result<()> {
    styled(label, text, str::to_owned)
}

/// As [`labelled`]. `style` is given each row, and may add escape sequences.
pub fn styled(label: &str, text: &str, style: impl Fn(&str) -> String) -> Result<()> {
    let indent = console::measure_text_width(label);
    let Some(columns) = columns() else {
        return verbatim(label.to_owned() + &text.replace('\n', &format!("\n{:indent$}", "")));
    };
    let text = text.replace('\t', "    ");
    let rows = text.split('\n').flat_map(|line| wrapping::prose(line, indent, columns));
    verbatim(wrapping::hang(label, &rows.collect::<Vec<_>>(), columns, style))
}

/// Tells of a problem on stderr.
pub fn complain(problem: &impl Display) {
    let columns = Term::stderr().size_checked().map(|(_, columns)| usize::from(columns));
    for line in format!("orion-hook: {problem}").split('\n') {
        let rows = columns.map_or(vec![line], |columns| wrapping::prose(line, 0, columns));
        let _ = writeln!(io::stderr(), "{}", rows.join("\n"));
    }
}

/// Prints a line as it is. Unlike `println!`, it does not panic on a closed pipe.
pub fn verbatim(line: impl Display) -> Result<()> {
    match writeln!(io::stdout().lock(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::msg(ReaderLeft))
        }
        result => result.context("cannot write to stdout"),
    }
}

/// Writes to stdout for `-`, else to a private file that appears only once it is whole.
pub fn document(
    path: &Path,
    what: &str,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let streamed = if path == Path::new("-") || path == Path::new("/dev/stdout") {
        buffered(&mut io::stdout().lock(), write)
    } else if path.metadata().is_ok_and(|file| !file.is_file()) {
        // A pipe or a device must not be replaced.
        let mut file =
            File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        buffered(&mut file, write)
    } else {
        files::replace_with(&std::path::absolute(path)?, |out| buffered(out, write))?;
        return say(format_args!("Wrote {what} to {}.", path.display()));
    };
    streamed.map_err(|error| match error.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(io::ErrorKind::BrokenPipe) => anyhow::Error::msg(ReaderLeft),
        _ => error.context(format!("cannot write {what}")),
    })
}

fn buffered(out: &mut dyn Write, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(out);
    write(&mut out)?;
    Ok(out.flush()?)
}

/// Shows a bar on a terminal while the files are gone through.
pub fn with_progress(files: &[PathBuf]) -> Result<impl Iterator<Item = &PathBuf>> {
    let style = ProgressStyle::with_template("Importing {wide_bar} {pos}/{len} files, {eta} left")?;
    Ok(ProgressBar::new(files.len() as u64).with_style(style).wrap_iter(files.iter()))
}

pub fn json(value: &impl Serialize) -> Result<()> {
    verbatim(serde_json::to_string_pretty(value)?)
}

/// Prints `label  value` lines, leaving out those without a value.
pub fn fields(fields: &[(&str, Option<String>)]) -> Result<()> {
    let mut present = Vec::new();
    for (label, value) in fields {
        if let Some(value) = value {
            present.push((label, value));
        }
    }
    let width = present.iter().map(|(label, _)| label.len() + 2).max().unwrap_or(0);
    for (label, value) in present {
        let (padded, value) = (format!("{label:width$}"), text::without_controls(value));
        match columns().filter(|_| COMMAND_LABELS.contains(&label.trim())) {
            Some(columns) => verbatim(padded + &wrapping::shell_line(&value, width, columns))?,
            None => labelled(&padded, &value)?,
        }
    }
    Ok(())
}
