//! Reads a source file as text, whatever its encoding.

use std::io::{self, Read};
use std::path::Path;

use crate::platform::files;
use crate::text;

pub const MAX_FILE_BYTES: u64 = 1024 * 1024;
const MINIFIED_MEAN_LINE_BYTES: usize = 300;

pub fn read(path: &Path, expected_size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_size as usize + 1);
    // A symlink or a pipe may have replaced the file since it was listed.
    files::open_no_follow(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte order mark, or else Latin-1. `None` for a binary.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let text = match str::from_utf8(bytes) {
        Ok(_) => text::read_text(bytes),
        Err(_) => encoding_rs::WINDOWS_1252.decode(bytes).0,
    };
    if text.contains('\0') { None } else { Some(text.into_owned()) }
}

pub fn looks_minified(text: &str) -> bool {
    // An inline source map is one long line in otherwise readable code.
    let code = text.split("//# sourceMappingURL=").next().unwrap_or(text);
    let mut bytes = 0;
    let mut lines = 0;
    for line in code.lines() {
        // Minifiers keep licences, whose many short lines would hide the one long line.
        let is_comment =
            line.len() < MINIFIED_MEAN_LINE_BYTES && line.trim_start().starts_with(['/', '*']);
        if !is_comment {
            bytes += line.len();
            lines += 1;
        }
    }
    bytes > MINIFIED_MEAN_LINE_BYTES * lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_gives_the_same_text() {
        let encodings: [&[u8]; 5] = [
            b"a\xc3\xa9",
            b"\xef\xbb\xbfa\xc3\xa9",
            b"a\xe9",
            b"\xff\xfea\0\xe9\0",
            b"\xfe\xff\0a\0\xe9",
        ];
        for bytes in encodings {
            assert_eq!(decode(bytes).as_deref(), Some("aé"), "{bytes:?}");
        }
    }

    #[test]
    fn an_inline_source_map_is_not_minification() {
        assert!(!looks_minified(&format!(
            "function f() {{}}\n//# sourceMappingURL={}",
            "A".repeat(9000)
        )));
        assert!(looks_minified(&"function f(){};".repeat(100)));
    }

    #[test]
    fn a_licence_neither_hides_minification_nor_counts_as_it() {
        let licence = format!("/*!\n{} */\n", " * Some terms.\n".repeat(30));
        assert!(looks_minified(&format!("{licence}{}", "function f(){};".repeat(100))));
        assert!(
            !looks_minified(&format!("{licence}function f() {{}}")) && !looks_minified(&licence)
        );
    }
}
