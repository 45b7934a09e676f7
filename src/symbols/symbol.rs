//! What is known of one definition or import.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::named::named;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum SymbolKind {
    Function,
    Method,
    Class,
    Struct,
    Trait,
    Interface,
    Enum,
    Type,
    Constant,
    Macro,
    Module,
    Import,
}

named!(SymbolKind, "kind of symbol");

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
