//! Source text in, symbols out.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::Result;
use rustix::time::{ClockId, clock_gettime};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, QueryCursor, Tree};

use super::language::LanguageId;
use super::query::{Finding, SymbolQuery};
use super::recovery;
use super::symbol::{Kind, Symbol};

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
struct Scope<'a> {
    name: &'a str,
    has_methods: bool,
}

/// Keyed by the byte position of the name.
type ByPosition = BTreeMap<usize, Symbol<'static>>;
type Pending<'a> = Vec<(Node<'a>, Option<Scope<'a>>)>;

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
        let deadline = cpu_seconds() + PARSE_CPU_SECONDS;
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
            let is_late = steps.is_multiple_of(64) && cpu_seconds() > deadline;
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
        let mut pending: Pending = vec![(tree.root_node(), None)];
        while let Some((node, scope)) = pending.pop() {
            let findings = query.findings(&mut self.cursor, node, text);
            if findings.is_empty() {
                let children =
                    node.named_children(&mut walker).filter(|child| child.named_child_count() > 0);
                pending.extend(children.map(|child| (child, scope)));
            }
            for finding in findings {
                // A name found twice keeps what was learned last, from the deeper node.
                symbols.extend(define(node, &finding, scope, text, &mut pending));
            }
        }
        symbols
    }
}

fn cpu_seconds() -> i64 {
    clock_gettime(ClockId::ThreadCPUTime).tv_sec
}

/// The finding's symbol with the byte position of its name. Queues what is left to search.
fn define<'a>(
    node: Node<'a>,
    finding: &Finding<'a>,
    scope: Option<Scope<'a>>,
    text: &'a str,
    pending: &mut Pending<'a>,
) -> Option<(usize, Symbol<'static>)> {
    let written = finding.name?;
    let (name_node, qualifier) = match finding.kind {
        // An import keeps its whole path, and sheds only an alias.
        Some(Kind::Import) if written.kind() != "aliased_import" => (written, None),
        _ => innermost_name(written),
    };
    let name = spelling(name_node, text)?;
    let has_methods = finding.kind != Some(Kind::Module);
    pending.extend(finding.members.map(|members| (members, Some(Scope { name, has_methods }))));
    pending.extend(finding.beside.map(|beside| (beside, scope)));

    let stated_parent =
        finding.parent.or(qualifier).and_then(|parent| spelling(innermost_name(parent).0, text));
    let scope = stated_parent.map(|name| Scope { name, has_methods: true }).or(scope);
    let kind = match (finding.kind?, scope) {
        (Kind::Function, Some(Scope { has_methods: true, .. })) => Kind::Method,
        (Kind::Method, None) => Kind::Function,
        (kind, _) => kind,
    };
    let (line, end) = (name_node.start_position().row + 1, node.end_position());
    let symbol = Symbol {
        name: Cow::Owned(name.to_owned()),
        kind,
        line,
        // A preprocessor line's node takes in its line break.
        end_line: line.max(end.row + usize::from(end.column > 0)),
        parent: scope.map(|scope| Cow::Owned(scope.name.to_owned())),
    };
    Some((name_node.start_byte(), symbol))
}

/// Unwraps declarators, generics and paths, which nest to any depth and so defeat a query:
/// `*Shape<T>::area(int)` gives `area` and its qualifier `Shape<T>`.
fn innermost_name(mut node: Node) -> (Node, Option<Node>) {
    let mut qualifier = None;
    while node.named_child_count() > 0 && node.kind() != "operator_cast" {
        qualifier = node.child_by_field_name("scope").or(qualifier);
        let is_wrapper = node.kind().ends_with("_declarator") || node.kind() == "pointer_type";
        let inner = ["declarator", "name", "type"]
            .iter()
            .find_map(|field| node.child_by_field_name(field))
            .or_else(|| node.named_children(&mut node.walk()).last().filter(|_| is_wrapper));
        match inner {
            Some(inner) => node = inner,
            None => break,
        }
    }
    (node, qualifier)
}

/// A name on one line, without the quotes or brackets of an import.
fn spelling<'a>(node: Node, text: &'a str) -> Option<&'a str> {
    let written = text.get(node.byte_range())?;
    let bare = match node.kind() {
        "operator_cast" => written.split('(').next()?,
        kind if kind.contains("string") => written.trim_matches(['"', '\'', '`', '<', '>']),
        _ => written,
    };
    Some(bare.split(char::is_control).next()?.trim()).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests;
