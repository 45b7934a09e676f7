//! Checks of the sync folder. They read it, and change nothing.

use anyhow::Result;

use super::{Finding, Subject};
use crate::folder;
use crate::platform::files;
use crate::text::count;

/// It finds nothing if there is no such folder.
pub fn check(Subject { config, store, now, .. }: &Subject) -> Result<Vec<Finding>> {
    // If the store cannot be read, its own check says why.
    let (Some(top), Ok(store)) = (&config.sync_folder, store) else { return Ok(Vec::new()) };
    let survey = folder::survey(config, Some(store), top)?;
    let state = match store.folder_outbox()?.len() {
        0 => format!("syncing through {}", top.display()),
        waiting => {
            format!("syncing through {}; {} to write", top.display(), count(waiting, "change"))
        }
    };
    let mut findings = vec![if files::is_writable(top) {
        Finding::ok(state)
    } else {
        Finding::fail(format!("{} cannot be written to", top.display()), "check its permissions")
    }];
    if let Some(problem) = survey.online_only {
        findings.push(Finding::warn(problem, "choose Keep Downloaded for the folder in Finder"));
    }
    if survey.computers.is_empty() {
        findings.push(Finding::ok("no other computer has been heard from"));
    }
    for computer in survey.computers {
        let heard =
            format!("{} was last heard from {}", computer.name, computer.heard_at.age(*now));
        findings.push(match computer.yet_to_erase {
            0 => Finding::ok(heard),
            items => Finding::warn(
                format!("{heard}, and has yet to erase {} that you forgot", count(items, "item")),
                format!(
                    "run `orion-hook sync` there and then here, or delete {} if that computer is gone",
                    computer.folder.display()
                ),
            ),
        });
    }
    Ok(findings)
}
