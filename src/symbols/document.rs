//! The layout of `symbol-index.json`.
//!
//! Each source file's object has a line to itself, so that an update can copy it and a look-up can
//! read it without holding the whole document in memory.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};

use serde::{Deserialize, Serialize};

use super::manifest::IndexEntry;
use super::root::Root;
use super::symbol::{Symbol, SymbolKind};
use crate::platform::files;

const BUFFER_BYTES: usize = 256 * 1024;

#[derive(Serialize)]
struct FileObject<'a> {
    path: &'a str,
    functions: Vec<&'a str>,
    classes: Vec<&'a str>,
    methods: Vec<&'a str>,
    imports: Vec<&'a str>,
    symbols: &'a [Symbol<'a>],
}

/// The part of a file's object that a look-up needs.
#[derive(Deserialize)]
pub struct FileSymbols<'a> {
    #[serde(borrow)]
    pub path: Cow<'a, str>,
    #[serde(borrow)]
    pub symbols: Vec<Symbol<'a>>,
}

pub fn file_object(path: &str, symbols: &[Symbol]) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&FileObject {
        path,
        functions: unique_names(symbols, |kind| kind == SymbolKind::Function),
        classes: unique_names(symbols, SymbolKind::is_class_like),
        methods: unique_names(symbols, |kind| kind == SymbolKind::Method),
        imports: unique_names(symbols, |kind| kind == SymbolKind::Import),
        symbols,
    })
}

fn unique_names<'a>(symbols: &'a [Symbol], is_wanted: fn(SymbolKind) -> bool) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    let mut names = Vec::new();
    for symbol in symbols {
        let name = symbol.name.as_ref();
        if is_wanted(symbol.kind) && seen.insert(name) {
            names.push(name);
        }
    }
    names
}

/// An entry, and the file that it points into.
pub struct StoredObject<'a> {
    pub entry: &'a mut IndexEntry,
    pub file: &'a File,
}

/// Copies each object to `target`, and points its entry at the copy.
pub fn write(
    target: &File,
    root: &Root,
    note: Option<&str>,
    objects: Vec<StoredObject>,
) -> io::Result<()> {
    let languages: BTreeSet<_> =
        objects.iter().map(|object| object.entry.language.row().name).collect();
    let mut head = format!(
        r#"{{"root":{},"languages":{},"#,
        serde_json::to_string(&root.path().to_string_lossy())?,
        serde_json::to_string(&languages)?
    );
    if let Some(note) = note {
        head += &format!(r#""note":{},"#, serde_json::to_string(note)?);
    }
    head += r#""files":["#;

    let mut output = BufWriter::with_capacity(BUFFER_BYTES, target);
    output.write_all(head.as_bytes())?;
    let mut written = head.len() as u64;
    let mut separator = "\n";
    let mut object = Vec::new();
    for StoredObject { entry, file } in objects {
        object.resize(entry.length as usize, 0);
        files::read_exact_at(file, &mut object, entry.offset)?;
        output.write_all(separator.as_bytes())?;
        output.write_all(&object)?;
        entry.offset = written + separator.len() as u64;
        written = entry.offset + entry.length;
        separator = ",\n";
    }
    output.write_all(b"\n]}\n")?;
    output.flush()
}

pub fn read(index: File, mut visit: impl FnMut(FileSymbols)) -> io::Result<()> {
    for line in BufReader::with_capacity(BUFFER_BYTES, index).lines().skip(1) {
        match line?.trim_end_matches(',') {
            "]}" => return Ok(()),
            object => visit(serde_json::from_str(object)?),
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}
