//! Printing: lines, tables and JSON.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::platform::files;
use crate::text;

/// Whoever read our output has closed it, as `head` does. That is no failure.
#[derive(Debug)]
pub struct ReaderLeft;

impl Display for ReaderLeft {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("stdout was closed")
    }
}

/// Prints a line. Unlike `println!`, it does not panic on a closed pipe.
pub fn say(line: impl Display) -> Result<()> {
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
    say(serde_json::to_string_pretty(value)?)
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
    let line_break = format!("\n{:width$}", "");
    for (label, value) in present {
        let value = text::without_controls(value).replace('\n', &line_break);
        say(format_args!("{label:width$}{value}"))?;
    }
    Ok(())
}
