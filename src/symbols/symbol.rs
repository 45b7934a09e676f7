//! What is known of one definition or import.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::named::named_enum;

named_enum! {
    pub enum SymbolKind as "kind of symbol" {
        Function = "function",
        Method = "method",
        Class = "class",
        Struct = "struct",
        Trait = "trait",
        Interface = "interface",
        Enum = "enum",
        Type = "type",
        Constant = "constant",
        Macro = "macro",
        Module = "module",
        Import = "import",
    }
}

impl SymbolKind {
    /// Whether the index lists it under `classes`.
    pub fn is_class_like(self) -> bool {
        matches!(self, Self::Class | Self::Struct | Self::Trait | Self::Interface | Self::Enum)
    }
}

/// Lines count from 1.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    pub kind: SymbolKind,
    pub line: usize,
    pub end_line: usize,
    pub parent: Option<Cow<'a, str>>,
}
