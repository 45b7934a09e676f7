//! What a host gives its model anyway, from the project's instruction files.

use std::fs;
use std::path::Path;

use super::Listener;
use crate::text;

/// A longer file is no instruction file.
const MAX_BYTES: u64 = 256 << 10;

/// Their text, with that of the Markdown files which they name as `@path`.
pub fn text(listener: &Listener) -> String {
    let mut all = String::new();
    for name in listener.host.instruction_files {
        let file = listener.project.root.join(name);
        let own = read(&file);
        for import in own.split_whitespace().filter_map(|word| word.strip_prefix('@')) {
            if import.ends_with(".md") {
                all.push_str(&read(&file.with_file_name(import)));
            }
        }
        all.push_str(&own);
    }
    all
}

fn read(file: &Path) -> String {
    if !file.metadata().is_ok_and(|facts| facts.is_file() && facts.len() <= MAX_BYTES) {
        return String::new();
    }
    format!("{}\n", text::read_text(&fs::read(file).unwrap_or_default()))
}
