//! Source text in, symbols out.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::Result;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, QueryCursor, Tree};

use super::language::LanguageId;
use super::query::{PatternMatch, SymbolQuery};
use super::recovery;
use super::symbol::{Symbol, SymbolKind};
use crate::platform::system::thread_cpu_seconds;

/// Error recovery can take minutes on text that is not the language at all. This counts CPU time,
/// because a low-priority process may wait long for its turn.
const PARSE_CPU_SECONDS: i64 = 5;

#[derive(Default)]
pub struct Extractor {
    parser: Parser,
    cursor: QueryCursor,
}

/// The definition that a node lies in.
#[derive(Clone, Copy)]
struct Enclosing<'a> {
    name: &'a str,
    has_methods: bool,
}

/// Keyed by the byte position of the name.
type ByPosition = BTreeMap<usize, Symbol<'static>>;

/// A node that is still to be searched.
struct PendingNode<'a> {
    node: Node<'a>,
    enclosing: Option<Enclosing<'a>>,
}

struct QualifiedName<'a> {
    name: Node<'a>,
    qualifier: Option<Node<'a>>,
}

impl Extractor {
    pub fn symbols(&mut self, language: LanguageId, text: &str) -> Result<Vec<Symbol<'static>>> {
        let outline = language.row().outliner.and_then(|outliner| outliner(text));
        self.symbols_as_written(language, outline.as_deref().unwrap_or(text))
    }

    fn symbols_as_written(
        &mut self,
        language: LanguageId,
        text: &str,
    ) -> Result<Vec<Symbol<'static>>> {
        self.parser.set_language(&(language.row().grammar)())?;
        let deadline = thread_cpu_seconds() + PARSE_CPU_SECONDS;
        let Some(tree) = self.parse(text, deadline) else { return Ok(Vec::new()) };
        let query = language.query()?;
        let mut symbols = self.collect(query, &tree, text);
        for piece in recovery::damaged_pieces(&tree, text) {
            let Some(tree) = self.parse(&text[piece.bytes.clone()], deadline) else { break };
            for (position, mut symbol) in self.collect(query, &tree, &text[piece.bytes.clone()]) {
                symbol.line += piece.row;
                symbol.end_line += piece.row;
                symbols.entry(piece.bytes.start + position).or_insert(symbol);
            }
        }
        Ok(symbols.into_values().collect())
    }

    fn parse(&mut self, text: &str, deadline: i64) -> Option<Tree> {
        let mut steps = 0_u64;
        let mut within_budget = |_: &ParseState| {
            steps += 1;
            // Reading this clock is a system call.
            let is_late = steps.is_multiple_of(64) && thread_cpu_seconds() > deadline;
            if is_late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.parser.reset();
        self.parser.parse_with_options(
            &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut within_budget)),
        )
    }

    /// Descends through nodes that no pattern fits, which covers conditionals, exports and syntax
    /// errors. Where one fits, it goes only where the pattern says, so never into a function.
    fn collect(&mut self, query: &SymbolQuery, tree: &Tree, text: &str) -> ByPosition {
        let mut symbols = ByPosition::new();
        let mut walker = tree.walk();
        let mut pending = vec![PendingNode { node: tree.root_node(), enclosing: None }];
        while let Some(PendingNode { node, enclosing }) = pending.pop() {
            let pattern_matches = query.pattern_matches(&mut self.cursor, node, text);
            if pattern_matches.is_empty() {
                for child in node.named_children(&mut walker) {
                    if child.named_child_count() > 0 {
                        pending.push(PendingNode { node: child, enclosing });
                    }
                }
            }
            for pattern_match in pattern_matches {
                // A name found twice keeps what was learned last, from the deeper node.
                symbols.extend(define(node, &pattern_match, enclosing, text, &mut pending));
            }
        }
        symbols
    }
}

/// The match's symbol with the byte position of its name. Queues what is left to search.
fn define<'a>(
    node: Node<'a>,
    pattern_match: &PatternMatch<'a>,
    enclosing: Option<Enclosing<'a>>,
    text: &'a str,
    pending: &mut Vec<PendingNode<'a>>,
) -> Option<(usize, Symbol<'static>)> {
    let written = pattern_match.name?;
    let QualifiedName { name: name_node, qualifier } = match pattern_match.kind {
        // An import keeps its whole path, and sheds only an alias.
        Some(SymbolKind::Import) if written.kind() != "aliased_import" => {
            QualifiedName { name: written, qualifier: None }
        }
        _ => innermost_name(written),
    };
    let name = spelling(name_node, text)?;
    let has_methods = pattern_match.kind != Some(SymbolKind::Module);
    if let Some(members) = pattern_match.members {
        pending
            .push(PendingNode { node: members, enclosing: Some(Enclosing { name, has_methods }) });
    }
    if let Some(beside) = pattern_match.beside {
        pending.push(PendingNode { node: beside, enclosing });
    }

    let mut enclosing = enclosing;
    if let Some(parent) = pattern_match.parent.or(qualifier)
        && let Some(name) = spelling(innermost_name(parent).name, text)
    {
        enclosing = Some(Enclosing { name, has_methods: true });
    }
    let kind = match (pattern_match.kind?, enclosing) {
        (SymbolKind::Function, Some(Enclosing { has_methods: true, .. })) => SymbolKind::Method,
        (SymbolKind::Method, None) => SymbolKind::Function,
        (kind, _) => kind,
    };
    let line = name_node.start_position().row + 1;
    let end = node.end_position();
    let symbol = Symbol {
        name: Cow::Owned(name.to_owned()),
        kind,
        line,
        // A preprocessor line's node takes in its line break.
        end_line: line.max(end.row + usize::from(end.column > 0)),
        parent: enclosing.map(|enclosing| Cow::Owned(enclosing.name.to_owned())),
    };
    Some((name_node.start_byte(), symbol))
}

/// Unwraps declarators, generics and paths, which nest to any depth and so defeat a query:
/// `*Shape<T>::area(int)` gives `area` and its qualifier `Shape<T>`.
fn innermost_name(mut node: Node) -> QualifiedName {
    let mut qualifier = None;
    while node.named_child_count() > 0 && node.kind() != "operator_cast" {
        qualifier = node.child_by_field_name("scope").or(qualifier);
        let Some(inner) = wrapped_node(node) else { break };
        node = inner;
    }
    QualifiedName { name: node, qualifier }
}

fn wrapped_node(node: Node) -> Option<Node> {
    for field in ["declarator", "name", "type"] {
        if let Some(inner) = node.child_by_field_name(field) {
            return Some(inner);
        }
    }
    if node.kind().ends_with("_declarator") || node.kind() == "pointer_type" {
        return node.named_children(&mut node.walk()).last();
    }
    None
}

/// A name on one line, without the quotes or brackets of an import.
fn spelling<'a>(node: Node, text: &'a str) -> Option<&'a str> {
    let written = text.get(node.byte_range())?;
    let bare = match node.kind() {
        "operator_cast" => written.split('(').next()?,
        kind if kind.contains("string") => written.trim_matches(['"', '\'', '`', '<', '>']),
        _ => written,
    };
    let name = bare.split(char::is_control).next()?.trim();
    if name.is_empty() { None } else { Some(name) }
}

#[cfg(test)]
mod tests;
