//! The languages that are indexed: one row and one query file each.
//!
//! To add one, add its grammar's crate, a row to [`LANGUAGES`] and a tree-sitter query in
//! `queries/`. `query.rs` describes the captures.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use super::outline::{self, Outliner};
use super::query::SymbolQuery;

pub struct Language {
    pub name: &'static str,
    extensions: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    /// Joined in order, so that a language can build on another's file.
    pub queries: &'static [&'static str],
    /// Cuts function bodies out, for speed. Without one, the whole file is parsed.
    pub outliner: Option<Outliner>,
    /// Whether very long lines mean a minifier's output, rather than a table of data.
    pub gets_minified: bool,
}

const C: &str = include_str!("queries/c.scm");
const JAVASCRIPT: &str = include_str!("queries/javascript.scm");
const TYPESCRIPT: &str = include_str!("queries/typescript.scm");

pub const LANGUAGES: &[Language] = &[
    Language {
        name: "c",
        extensions: &["c", "h"],
        grammar: || tree_sitter_c::LANGUAGE.into(),
        queries: &[C],
        outliner: Some(outline::c),
        gets_minified: false,
    },
    Language {
        name: "cpp",
        extensions: &["cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++"],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        queries: &[C, include_str!("queries/cpp.scm")],
        outliner: Some(outline::c),
        gets_minified: false,
    },
    Language {
        name: "go",
        extensions: &["go"],
        grammar: || tree_sitter_go::LANGUAGE.into(),
        queries: &[include_str!("queries/go.scm")],
        outliner: None,
        gets_minified: false,
    },
    Language {
        name: "java",
        extensions: &["java"],
        grammar: || tree_sitter_java::LANGUAGE.into(),
        queries: &[include_str!("queries/java.scm")],
        outliner: None,
        gets_minified: false,
    },
    Language {
        name: "javascript",
        extensions: &["js", "jsx", "mjs", "cjs"],
        grammar: || tree_sitter_javascript::LANGUAGE.into(),
        queries: &[JAVASCRIPT, include_str!("queries/javascript_fields.scm")],
        outliner: Some(outline::script_with_jsx),
        gets_minified: true,
    },
    Language {
        name: "python",
        extensions: &["py", "pyi", "pyw"],
        grammar: || tree_sitter_python::LANGUAGE.into(),
        queries: &[include_str!("queries/python.scm")],
        outliner: Some(outline::python),
        gets_minified: false,
    },
    Language {
        name: "rust",
        extensions: &["rs"],
        grammar: || tree_sitter_rust::LANGUAGE.into(),
        queries: &[include_str!("queries/rust.scm")],
        outliner: Some(outline::rust),
        gets_minified: false,
    },
    Language {
        name: "tsx",
        extensions: &["tsx"],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        queries: &[JAVASCRIPT, TYPESCRIPT],
        outliner: Some(outline::script_with_jsx),
        gets_minified: false,
    },
    Language {
        name: "typescript",
        extensions: &["ts", "mts", "cts"],
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        queries: &[JAVASCRIPT, TYPESCRIPT],
        outliner: Some(outline::typescript),
        gets_minified: false,
    },
];

/// A row of [`LANGUAGES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct LanguageId(usize);

impl LanguageId {
    pub fn of_path(path: &Path) -> Option<Self> {
        Self::of_extension(path.extension()?.to_str()?)
    }

    fn of_extension(extension: &str) -> Option<Self> {
        LANGUAGES.iter().position(|language| language.extensions.contains(&extension)).map(Self)
    }

    /// C and C++ share `.h`, so only a header's text tells them apart.
    pub fn of_file(path: &str, text: &str) -> Option<Self> {
        const CPP_ONLY: [&str; 6] =
            ["class ", "namespace ", "template <", "template<", "public:", "using "];
        let is_cpp = |line: &str| CPP_ONLY.iter().any(|start| line.trim_start().starts_with(start));
        if path.ends_with(".h") && text.lines().any(is_cpp) {
            return Self::of_extension("hpp");
        }
        Self::of_path(Path::new(path))
    }

    pub fn row(self) -> &'static Language {
        &LANGUAGES[self.0]
    }

    /// Compiled on first use, because that costs more than parsing a typical file.
    pub fn query(self) -> Result<&'static SymbolQuery> {
        static COMPILED: [OnceLock<Result<SymbolQuery>>; LANGUAGES.len()] =
            [const { OnceLock::new() }; LANGUAGES.len()];
        let row = self.row();
        COMPILED[self.0]
            .get_or_init(|| SymbolQuery::compile(&(row.grammar)(), &row.queries.concat()))
            .as_ref()
            .map_err(|error| {
                anyhow!("the built-in {} query is invalid; please report this: {error}", row.name)
            })
    }
}
