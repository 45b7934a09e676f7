//! Finds definitions by name, best match first.

use std::fs::File;
use std::io;

use serde::Serialize;

use super::document;
use super::symbol::{Symbol, SymbolKind};

/// Guesses are plentiful in a large project, and only the closest are worth reading.
const MAX_GUESSES: usize = 20;

#[derive(Debug, Serialize)]
pub struct Match {
    pub name: String,
    pub kind: SymbolKind,
    /// Relative to the root.
    pub path: String,
    pub line: usize,
    pub end_line: usize,
    pub parent: Option<String>,
}

impl Match {
    /// Such as `Store.open`.
    pub fn qualified_name(&self) -> String {
        match &self.parent {
            Some(parent) => format!("{parent}.{}", self.name),
            None => self.name.clone(),
        }
    }
}

/// How a name fits a query, best first. All but `Exact` ignore case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    OtherCase,
    Prefix,
    Substring,
    Typos(usize),
    Abbreviation,
}

struct NameQuery<'a> {
    whole: &'a str,
    name: &'a str,
    lowercase: String,
    parent: Option<&'a str>,
}

pub fn search(index: File, query: &str, limit: Option<usize>) -> io::Result<Vec<Match>> {
    let query = NameQuery::new(query);
    let mut found = Vec::new();
    document::read(index, |file| {
        for symbol in file.symbols {
            let Some(fit) = query.fit(&symbol) else { continue };
            let Symbol { name, kind, line, end_line, parent } = symbol;
            let (path, parent) = (file.path.to_string(), parent.map(String::from));
            found.push((fit, Match { name: name.into(), kind, path, line, end_line, parent }));
        }
    })?;
    // Stable, so equal matches stay in the order of their paths and lines.
    found.sort_by_key(|(fit, found)| (*fit, found.name.len()));
    let certain = found.partition_point(|(fit, _)| *fit <= Fit::Substring);
    found.truncate((certain + MAX_GUESSES).min(limit.unwrap_or(usize::MAX)));
    Ok(found.into_iter().map(|(_, found)| found).collect())
}

impl<'a> NameQuery<'a> {
    /// `Parent.name` and `Parent::name` ask for one type's member.
    fn new(query: &'a str) -> Self {
        let query = query.trim();
        let mut parts = parts_backwards(query);
        let name = parts.next().unwrap_or(query);
        Self { whole: query, name, lowercase: name.to_lowercase(), parent: parts.next() }
    }

    fn fit(&self, symbol: &Symbol) -> Option<Fit> {
        let is_whole = symbol.name == self.whole;
        if symbol.kind == SymbolKind::Import || !(is_whole || self.fits_parent(symbol)) {
            return None;
        }
        if is_whole || symbol.name == self.name {
            return Some(Fit::Exact);
        }
        let (name, wanted) = (symbol.name.to_lowercase(), self.lowercase.as_str());
        match name.find(wanted) {
            Some(0) if name.len() == wanted.len() => Some(Fit::OtherCase),
            Some(0) => Some(Fit::Prefix),
            Some(_) => Some(Fit::Substring),
            None => guess(wanted, &name),
        }
    }

    fn fits_parent(&self, symbol: &Symbol) -> bool {
        let Some(wanted) = self.parent else { return true };
        let Some(path) = &symbol.parent else { return false };
        let Some(parent) = parts_backwards(path).next() else { return false };
        parent.eq_ignore_ascii_case(wanted)
    }
}

fn parts_backwards(name: &str) -> impl Iterator<Item = &str> {
    name.rsplit(['.', ':']).filter(|part| !part.is_empty())
}

fn guess(query: &str, name: &str) -> Option<Fit> {
    if let Some(count) = typos(query, name) {
        return Some(Fit::Typos(count));
    }
    if abbreviates(query, name) { Some(Fit::Abbreviation) } else { None }
}

/// One typo is allowed from four letters, and two from eight.
fn typos(query: &str, name: &str) -> Option<usize> {
    let allowed = (query.len() / 4).min(2);
    if allowed == 0 || query.len().abs_diff(name.len()) > allowed {
        return None;
    }
    let typos = strsim::osa_distance(query, name);
    if typos <= allowed { Some(typos) } else { None }
}

/// Whether the name has the query's letters in order, and they are at least a quarter of it.
fn abbreviates(query: &str, name: &str) -> bool {
    let mut letters = name.chars();
    name.len() <= 4 * query.len()
        && query.chars().all(|wanted| letters.any(|letter| letter == wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(query: &str, name: &str) -> Option<Fit> {
        let symbol = Symbol {
            name: name.into(),
            kind: SymbolKind::Method,
            line: 1,
            end_line: 1,
            parent: Some("db::Store".into()),
        };
        NameQuery::new(query).fit(&symbol)
    }

    #[test]
    fn names_fit_in_tiers() {
        for (query, expected) in [
            ("load_config", Some(Fit::Exact)),
            ("LOAD_config", Some(Fit::OtherCase)),
            ("load", Some(Fit::Prefix)),
            ("config", Some(Fit::Substring)),
            ("laod_config", Some(Fit::Typos(1))),
            ("loadConfig", Some(Fit::Typos(1))),
            ("ldcfg", Some(Fit::Abbreviation)),
            ("lg", None),
            ("save_config", None),
        ] {
            assert_eq!(fit(query, "load_config"), expected, "{query}");
        }
    }

    #[test]
    fn a_qualified_query_checks_the_parent() {
        assert_eq!(fit("Store.open", "open"), Some(Fit::Exact));
        assert_eq!(fit("db::Store::open", "open"), Some(Fit::Exact));
        assert_eq!(fit("Geo.Shapes", "Geo.Shapes"), Some(Fit::Exact));
        assert_eq!(fit("File.open", "open"), None);
    }
}
