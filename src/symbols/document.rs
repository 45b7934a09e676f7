//! The layout of `symbol-index.json`.
//!
//! Each source file's object has a line to itself, so that an update can copy it and a look-up can
//! read it without holding the whole document in memory.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use super::manifest::Entry;
use super::root::Root;
use super::symbol::{Kind, Symbol};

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
    let names = |wanted: fn(Kind) -> bool| {
        let mut seen = HashSet::new();
        let of_kind = symbols.iter().filter(|symbol| wanted(symbol.kind));
        of_kind.map(|symbol| symbol.name.as_ref()).filter(|name| seen.insert(*name)).collect()
    };
    serde_json::to_vec(&FileObject {
        path,
        functions: names(|kind| kind == Kind::Function),
        classes: names(Kind::is_class_like),
        methods: names(|kind| kind == Kind::Method),
        imports: names(|kind| kind == Kind::Import),
        symbols,
    })
}

/// Copies each entry's object from the file paired with it, and points the entry at the copy.
pub fn write(
    target: &File,
    root: &Root,
    note: Option<&str>,
    entries: Vec<(&mut Entry, &File)>,
) -> io::Result<()> {
    let languages: BTreeSet<_> =
        entries.iter().map(|(entry, _)| entry.language.row().name).collect();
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
    let (mut written, mut separator, mut object) = (head.len() as u64, "\n", Vec::new());
    for (entry, holder) in entries {
        object.resize(entry.length as usize, 0);
        holder.read_exact_at(&mut object, entry.offset)?;
        output.write_all(separator.as_bytes())?;
        output.write_all(&object)?;
        entry.offset = written + separator.len() as u64;
        (written, separator) = (entry.offset + entry.length, ",\n");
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
