//! `symbol-index`.

use anyhow::Result;

use super::context::HookContext;
use crate::host::reply::Reply;
use crate::platform::detach::spawn_detached;
use crate::symbols::{self, Root};

/// The hidden command that the detached process runs.
pub const BACKGROUND_COMMAND: &str = "symbol-index-background";

pub fn run(context: &HookContext) -> Result<Reply> {
    match Root::at(&context.project, context.config) {
        Ok(root) => {
            spawn_detached(&[BACKGROUND_COMMAND.as_ref(), root.path().as_os_str()])?;
            Ok(Reply::saying("Symbol indexing started in background"))
        }
        // Starting a session in such a folder is no failure.
        Err(declined) => Ok(Reply::saying(format!("{declined:#}"))),
    }
}

/// With `--wait`.
pub fn run_in_foreground(context: &HookContext) -> Result<Reply> {
    let update = symbols::index(&Root::at(&context.project, context.config)?)?;
    Ok(Reply::saying(update.to_string()))
}
