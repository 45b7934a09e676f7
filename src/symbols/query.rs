//! Reads a language's query file, and asks it what a single syntax node is.

use anyhow::Result;
use tree_sitter::{Node, Query, QueryCursor, QueryMatch, StreamingIterator};

use super::symbol::Kind;

/// What a capture's name stands for. docs/symbols.md describes each.
#[derive(Clone, Copy)]
enum Capture {
    Defines(Kind),
    Name,
    Parent,
    Members,
    Beside,
    /// `@owner`, `@skip` and `@_anything`: the pattern counts, the captured node does not.
    Marker,
}

/// One pattern that fits a node.
#[derive(Default)]
pub struct Finding<'tree> {
    pattern: usize,
    pub kind: Option<Kind>,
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
    pub fn findings<'tree>(
        &self,
        cursor: &mut QueryCursor,
        node: Node<'tree>,
        text: &str,
    ) -> Vec<Finding<'tree>> {
        let mut findings = Vec::new();
        let mut matches =
            cursor.set_max_start_depth(Some(0)).matches(&self.query, node, text.as_bytes());
        while let Some(found) = matches.next() {
            findings.push(self.finding(found));
        }
        let position = |finding: &Finding| finding.name.map(|name| name.end_byte());
        findings.sort_by_key(|finding| (position(finding), finding.pattern));
        findings.dedup_by_key(|finding| position(finding));
        findings
    }

    fn finding<'tree>(&self, found: &QueryMatch<'_, 'tree>) -> Finding<'tree> {
        let mut finding = Finding { pattern: found.pattern_index, ..Finding::default() };
        for capture in found.captures() {
            match self.captures[capture.index as usize] {
                Capture::Defines(kind) => finding.kind = Some(kind),
                Capture::Name => finding.name = Some(capture.node),
                Capture::Parent => finding.parent = Some(capture.node),
                Capture::Members => finding.members = Some(capture.node),
                Capture::Beside => finding.beside = Some(capture.node),
                Capture::Marker => {}
            }
        }
        finding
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
