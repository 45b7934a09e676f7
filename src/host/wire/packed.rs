//! Transcripts that a host has compressed with Zstandard. Offsets count the unpacked bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use ruzstd::decoding::StreamingDecoder;

const MAX_BYTES: u64 = 1 << 30;

pub fn is_packed(path: &Path) -> bool {
    path.extension() == Some("zst".as_ref())
}

/// The file's path before it was packed.
pub fn plain_name(path: &Path) -> PathBuf {
    if is_packed(path) { path.with_extension("") } else { path.to_owned() }
}

/// Into memory, so that no copy of a host's history is written.
pub fn unpack(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (BufReader::new(File::open(path)?), Vec::new());
    while !file.fill_buf()?.is_empty() {
        let frame = StreamingDecoder::new(&mut file).map_err(io::Error::other)?;
        frame.take(MAX_BYTES - bytes.len() as u64).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == MAX_BYTES {
            return Err(io::Error::other("it holds over 1 GB; unpack it with `zstd -d`"));
        }
    }
    Ok(bytes)
}

/// The header usually states it.
pub fn size(path: &Path) -> io::Result<u64> {
    let frame = StreamingDecoder::new(File::open(path)?).map_err(io::Error::other)?;
    match frame.decoder.content_size() {
        0 => Ok(unpack(path)?.len() as u64),
        size => Ok(size),
    }
}
