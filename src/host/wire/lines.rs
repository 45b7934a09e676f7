//! Reads a transcript's complete lines from an offset, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use super::{json, packed};
use crate::host::database::{self, LINE_BYTES, RowLines};
use crate::text;
use crate::text::read_text;

pub const MAX_LINE_BYTES: u64 = 32 << 20;
const MARK_BYTES: u64 = 256;

pub enum Line<'a> {
    Text(&'a [u8]),
    TooLong,
}

pub struct Lines {
    source: Source,
    buffer: Vec<u8>,
    /// The file is one JSON object spread over many lines, and is returned as one.
    pub is_document: bool,
    /// Just past the last line returned.
    pub offset: u64,
    /// The newlines before `offset`.
    pub newlines: u32,
}

enum Source {
    File(BufReader<File>),
    Unpacked(Cursor<Vec<u8>>),
    Rows(Box<dyn RowLines>),
}

impl Lines {
    /// `path` is a file, or a transcript in a database.
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = match path.metadata() {
            Ok(metadata) => metadata,
            Err(error) => {
                let rows = database::open_transcript(path)?.ok_or(error)?;
                return Ok(Self::new(Source::Rows(rows), false));
            }
        };
        // Opening a pipe would wait for its writer.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if packed::is_packed(path) {
            return Ok(Self::new(Source::Unpacked(Cursor::new(packed::unpack(path)?)), false));
        }
        let mut reader = BufReader::with_capacity(128 << 10, File::open(path)?);
        let is_json = path.extension() == Some("json".as_ref());
        let is_document = is_json && matches!(reader.fill_buf()?, [b'{', b'\n' | b'\r', ..]);
        Ok(Self::new(Source::File(reader), is_document))
    }

    fn new(source: Source, is_document: bool) -> Self {
        Self { source, buffer: Vec::new(), is_document, offset: 0, newlines: 0 }
    }

    pub fn seek(&mut self, offset: u64, newlines: u32) -> io::Result<()> {
        self.offset = offset;
        self.newlines = newlines;
        match &mut self.source {
            Source::File(reader) => drop(reader.seek(SeekFrom::Start(offset))?),
            Source::Unpacked(bytes) => bytes.set_position(offset),
            Source::Rows(_) => {}
        }
        Ok(())
    }

    /// A hash of how the transcript starts and of what precedes `offset`; none if it is shorter.
    pub fn mark(&self, offset: u64) -> Option<String> {
        match &self.source {
            Source::File(reader) => file_mark(reader.get_ref(), offset).ok(),
            Source::Unpacked(bytes) => file_mark(Cursor::new(bytes.get_ref()), offset).ok(),
            Source::Rows(rows) => rows_mark(rows.as_ref(), offset),
        }
    }

    /// None at the end, or at a line that is still being written. Call it no more after that.
    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        let reader: &mut dyn BufRead = match &mut self.source {
            Source::File(reader) => reader,
            Source::Unpacked(bytes) => bytes,
            Source::Rows(rows) => {
                let index = self.offset / LINE_BYTES;
                if index >= rows.count() {
                    return Ok(None);
                }
                self.buffer = rows.line(index)?;
                self.offset += LINE_BYTES;
                self.newlines += 1;
                return Ok(Some(Line::Text(&self.buffer)));
            }
        };
        let mut length = 0;
        loop {
            self.buffer.clear();
            // JSON holds no NUL, so a document is read to its end.
            let end = if self.is_document { 0 } else { b'\n' };
            let mut limited = (&mut *reader).take(MAX_LINE_BYTES + 1);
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

/// None until the transcript has a line.
pub fn first(path: &Path) -> Option<Vec<u8>> {
    let mut lines = Lines::open(path).ok()?;
    let Line::Text(line) = lines.next().ok()?? else { return None };
    Some(line.to_vec())
}

fn file_mark(mut file: impl Read + Seek, offset: u64) -> io::Result<String> {
    let length = offset.min(MARK_BYTES);
    let mut bytes = vec![0; 2 * length as usize];
    let (head, tail) = bytes.split_at_mut(length as usize);
    read_at(&mut file, 0, head)?;
    read_at(&mut file, offset - length, tail)?;
    Ok(text::fingerprint(bytes))
}

/// Leaves the file's position where the buffered reader expects it.
fn read_at(mut file: impl Read + Seek, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    let position = file.stream_position()?;
    file.seek(SeekFrom::Start(offset))?;
    let result = file.read_exact(bytes);
    file.seek(SeekFrom::Start(position))?;
    result
}

fn rows_mark(rows: &dyn RowLines, offset: u64) -> Option<String> {
    match offset / LINE_BYTES {
        0 => Some(text::fingerprint("")),
        read if read > rows.count() => None,
        read => Some(text::fingerprint(rows.key(0) + &rows.key(read - 1))),
    }
}

/// A last line may lack its newline for good, as in a file that an editor saved.
fn is_whole(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"}")
        && json::objects(&read_text(line)).all(|object| object.is_ok())
}
