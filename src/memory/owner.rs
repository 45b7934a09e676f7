//! A row belongs to its person. Commands change a colleague's only when they are told to.

use anyhow::{Result, bail};

use crate::config::Config;
use crate::store::Item;
use crate::text::short_id;

/// Whose rows a command may change.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Own,
    Others,
}

impl Reach {
    /// `others` is the flag `--others`.
    pub fn with(others: bool) -> Self {
        if others { Self::Others } else { Self::Own }
    }

    pub fn covers(self, config: &Config, person: &Option<String>) -> bool {
        self == Self::Others || config.colleague(person).is_none()
    }

    pub fn check(
        self,
        config: &Config,
        kind: Item,
        id: &str,
        person: &Option<String>,
    ) -> Result<()> {
        match (self, config.colleague(person)) {
            (Self::Own, Some(name)) => bail!(
                "the {kind} {} belongs to {name}; add --others to change what they shared",
                short_id(id)
            ),
            _ => Ok(()),
        }
    }
}
