//! Finds a compression in a chat. `PreCompress` does not show one: it fires before every request.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;

use crate::host::wire::json::{self, Object};
use crate::text::fingerprint;

pub const SUMMARY_END: &str = "</state_snapshot>";

pub fn last_summary(chat: &Path, from: u64) -> io::Result<Option<String>> {
    let mut file = File::open(chat)?;
    file.seek(SeekFrom::Start(from))?;
    let mut last = None;
    for line in BufReader::new(file).split(b'\n') {
        let line = line?;
        if memmem::find(&line, SUMMARY_END.as_bytes()).is_none() {
            continue;
        }
        for record in json::intact_objects(&String::from_utf8_lossy(&line)) {
            let rewritten = record.object("$set").objects("messages");
            last = rewritten.iter().chain([&record]).rev().find_map(summary_in).or(last);
        }
    }
    Ok(last)
}

/// A summary stands in the user's place, but nobody typed it.
fn summary_in(message: &Object) -> Option<String> {
    let text = message.get("content")?.joined_text();
    let is_untyped = message.is("type", "user") && message.get("displayContent").is_none();
    (is_untyped && text.contains(SUMMARY_END)).then(|| fingerprint(&*text))
}
