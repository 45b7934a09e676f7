//! Finds what to parse again in a file with syntax errors.
//!
//! One unclosed bracket, or syntax newer than the grammar, can swallow every definition after it.
//! Parsed one by one, the others come out whole.

use std::ops::Range;

use tree_sitter::{Node, Tree};

/// Whole lines that probably hold one top-level definition.
pub struct Piece {
    pub bytes: Range<usize>,
    /// How many lines come before it.
    pub row: usize,
}

pub fn damaged_pieces(tree: &Tree, text: &str) -> Vec<Piece> {
    let root = tree.root_node();
    if !root.has_error() {
        return Vec::new();
    }
    let damaged: Vec<_> = if root.is_error() {
        vec![root]
    } else {
        root.children(&mut root.walk()).filter(Node::has_error).collect()
    };
    let mut pieces = split(text);
    pieces.retain(|piece| {
        let next = damaged.partition_point(|node| node.end_byte() <= piece.bytes.start);
        damaged.get(next).is_some_and(|node| node.start_byte() < piece.bytes.end)
    });
    pieces
}

/// A piece starts with a word at the margin, after a blank, indented or closing line.
fn split(text: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut piece = Piece { bytes: 0..0, row: 0 };
    let mut may_start = false;
    for (row, line) in text.split_inclusive('\n').enumerate() {
        if may_start && line.starts_with(char::is_alphabetic) {
            let start = piece.bytes.end;
            pieces.push(std::mem::replace(&mut piece, Piece { bytes: start..start, row }));
        }
        piece.bytes.end += line.len();
        may_start = line.starts_with(char::is_whitespace)
            || line.trim_end().ends_with([';', '{', '}', ')']);
    }
    pieces.push(piece);
    pieces
}
