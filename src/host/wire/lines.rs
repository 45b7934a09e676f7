//! Reads a transcript's complete lines from an offset, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::json;
use crate::text;

pub const MAX_LINE_BYTES: u64 = 32 << 20;
const MARK_BYTES: u64 = 256;

pub enum Line<'a> {
    Text(&'a [u8]),
    TooLong,
}

pub struct Lines {
    reader: BufReader<File>,
    buffer: Vec<u8>,
    /// The file is one JSON object spread over many lines, and is returned as one.
    pub is_document: bool,
    /// Just past the last line returned.
    pub offset: u64,
    /// The newlines before `offset`.
    pub newlines: u32,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for its writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut reader = BufReader::with_capacity(128 << 10, File::open(path)?);
        let is_json = path.extension() == Some("json".as_ref());
        Ok(Self {
            is_document: is_json && matches!(reader.fill_buf()?, [b'{', b'\n' | b'\r', ..]),
            reader,
            buffer: Vec::new(),
            offset: 0,
            newlines: 0,
        })
    }

    pub fn seek(&mut self, offset: u64, newlines: u32) -> io::Result<()> {
        self.offset = offset;
        self.newlines = newlines;
        self.reader.seek(SeekFrom::Start(offset))?;
        Ok(())
    }

    /// A hash of how the file starts and of what precedes `offset`; none if the file is shorter.
    pub fn mark(&self, offset: u64) -> Option<String> {
        let length = offset.min(MARK_BYTES);
        let mut bytes = vec![0; 2 * length as usize];
        let (head, tail) = bytes.split_at_mut(length as usize);
        self.read_at(0, head).ok()?;
        self.read_at(offset - length, tail).ok()?;
        Some(text::fingerprint(bytes))
    }

    /// Leaves the file's position where the buffered reader expects it.
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut file = self.reader.get_ref();
        let position = file.stream_position()?;
        file.seek(SeekFrom::Start(offset))?;
        let result = file.read_exact(bytes);
        file.seek(SeekFrom::Start(position))?;
        result
    }

    /// None at the end, or at a line that is still being written. Call it no more after that.
    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        let mut length = 0;
        loop {
            self.buffer.clear();
            // JSON holds no NUL, so a document is read to its end.
            let end = if self.is_document { 0 } else { b'\n' };
            let mut limited = self.reader.by_ref().take(MAX_LINE_BYTES + 1);
            let read = limited.read_until(end, &mut self.buffer)? as u64;
            length += read;
            let closed = self.buffer.ends_with(&[end]);
            if !closed && read > MAX_LINE_BYTES {
                continue;
            }
            let too_long = length - u64::from(closed) > MAX_LINE_BYTES;
            let is_complete = if closed {
                true
            } else if too_long {
                self.is_document
            } else {
                is_whole(&self.buffer)
            };
            if !is_complete {
                return Ok(None);
            }
            self.offset += length;
            self.newlines += u32::from(closed);
            return Ok(Some(if too_long { Line::TooLong } else { Line::Text(&self.buffer) }));
        }
    }
}

/// A last line may lack its newline for good, as in a file that an editor saved.
fn is_whole(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"}")
        && json::objects(&json::lossy(line)).all(|object| object.is_ok())
}
