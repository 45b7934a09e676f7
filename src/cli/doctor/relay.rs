//! Whether other computers can be reached, and can reach this one.

use anyhow::Result;

use super::Subject;
use super::finding::Finding;
use crate::text::count;
use crate::worker::relay::{self, Endpoint};

pub fn check(Subject { config, .. }: &Subject) -> Result<Vec<Finding>> {
    if config.relay.url.is_none() {
        return Ok(Vec::new());
    }
    let online = relay::computers(&Endpoint::new(config)?)?;
    let finding = if online.iter().any(|computer| computer.name == config.computer) {
        Finding::ok(format!("{} online, this one included", count(online.len(), "computer")))
    } else {
        Finding::warn(
            "no relay runs on this computer",
            "run `orion-hook relay`, so that others can reach it",
        )
    };
    Ok(vec![finding])
}
