//! `post-tool`. It opens the store only for an error that says something, and writes only when it
//! has an answer.

use anyhow::Result;

use super::context::HookContext;
use crate::history::fixes;
use crate::host::reply::Reply;
use crate::model::session::entry::Action;
use crate::model::session::error_signature::ErrorSignature;
use crate::model::session::fix;
use crate::store::{Item, Note};

pub fn run(context: &HookContext) -> Result<Reply> {
    Ok(match recall(context)? {
        Some(text) => Reply { context: Some(text), ..Reply::saying("Recalled a fix") },
        None => Reply::saying("Nothing to say"),
    })
}

fn recall(context: &HookContext) -> Result<Option<String>> {
    let Some(error) = error_of_command(context) else { return Ok(None) };
    let (store, id, reader) = (context.store()?, context.session_id()?, context.reader()?);
    let found = store.read(|store| fixes::find(store, &context.project, id, &error))?;
    let Some(found) = found else { return Ok(None) };
    let Some(text) = found.render(context.now) else { return Ok(None) };
    let fingerprint = error.fingerprint();
    // In one write, since commands that run side by side often fail alike.
    store.write(|store| {
        let note = Note::ToldFix(&fingerprint);
        if store.has_note(&reader, note)? || store.is_forgotten(Item::Session, id.as_str())? {
            return Ok(None);
        }
        store.add_note(&reader, note, context.now)?;
        context.audit(&[(Item::Session, found.failure.session.as_str())], &text)?;
        Ok(Some(text))
    })
}

fn error_of_command(context: &HookContext) -> Option<ErrorSignature> {
    let Some(Action::Run { command }) = &context.event.tool else { return None };
    fix::error_of(command, context.event.error_lines.as_ref()?)
}
