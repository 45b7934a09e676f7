//! Reads a language's query file, and asks it what a single syntax node is.

use anyhow::Result;
use tree_sitter::{Node, Query, QueryCursor, QueryMatch, StreamingIterator};

use super::symbol::SymbolKind;

/// What a capture's name stands for. The tree is searched from the top. Where a pattern fits a
/// node, the search goes on only where the pattern says.
#[derive(Clone, Copy)]
enum Capture {
    /// `@function`, `@class` or another kind: the definition.
    Defines(SymbolKind),
    Name,
    /// A parent that is named and does not enclose it, as a Go receiver is.
    Parent,
    /// A node to search for its members.
    Members,
    /// A node to search for more definitions in the same scope.
    Beside,
    /// `@owner`, `@skip` and `@_anything`: the pattern counts, the captured node does not.
    /// An owner, such as Rust's `impl`, gives members a parent but is no symbol. A skipped node
    /// is not searched.
    Marker,
}

/// One pattern that fits a node.
#[derive(Default)]
pub struct PatternMatch<'tree> {
    pattern: usize,
    pub kind: Option<SymbolKind>,
    pub name: Option<Node<'tree>>,
    pub parent: Option<Node<'tree>>,
    pub members: Option<Node<'tree>>,
    pub beside: Option<Node<'tree>>,
}

pub struct SymbolQuery {
    query: Query,
    captures: Vec<Capture>,
}

impl SymbolQuery {
    pub fn compile(grammar: &tree_sitter::Language, source: &str) -> Result<Self> {
        let query = Query::new(grammar, source)?;
        let captures =
            query.capture_names().iter().map(|name| capture_named(name)).collect::<Result<_>>()?;
        Ok(Self { query, captures })
    }

    /// The patterns rooted at `node`, in source order. For each name, the earliest pattern wins.
    pub fn pattern_matches<'tree>(
        &self,
        cursor: &mut QueryCursor,
        node: Node<'tree>,
        text: &str,
    ) -> Vec<PatternMatch<'tree>> {
        let mut pattern_matches = Vec::new();
        let mut matches =
            cursor.set_max_start_depth(Some(0)).matches(&self.query, node, text.as_bytes());
        while let Some(found) = matches.next() {
            pattern_matches.push(self.pattern_match(found));
        }
        let position =
            |pattern_match: &PatternMatch| pattern_match.name.map(|name| name.end_byte());
        pattern_matches
            .sort_by_key(|pattern_match| (position(pattern_match), pattern_match.pattern));
        pattern_matches.dedup_by_key(|pattern_match| position(pattern_match));
        pattern_matches
    }

    fn pattern_match<'tree>(&self, found: &QueryMatch<'_, 'tree>) -> PatternMatch<'tree> {
        let mut pattern_match =
            PatternMatch { pattern: found.pattern_index, ..PatternMatch::default() };
        for capture in found.captures() {
            match self.captures[capture.index as usize] {
                Capture::Defines(kind) => pattern_match.kind = Some(kind),
                Capture::Name => pattern_match.name = Some(capture.node),
                Capture::Parent => pattern_match.parent = Some(capture.node),
                Capture::Members => pattern_match.members = Some(capture.node),
                Capture::Beside => pattern_match.beside = Some(capture.node),
                Capture::Marker => {}
            }
        }
        pattern_match
    }
}

fn capture_named(name: &str) -> Result<Capture> {
    Ok(match name {
        "name" => Capture::Name,
        "parent" => Capture::Parent,
        "members" => Capture::Members,
        "beside" => Capture::Beside,
        "owner" | "skip" => Capture::Marker,
        _ if name.starts_with('_') => Capture::Marker,
        _ => Capture::Defines(name.parse()?),
    })
}
