//! Carries notifications between computers. One may be sent twice, and is stored once.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::envelope::{Body, Envelope};
use super::link::{Link, MAX_CLOCK_GAP, Stream};
use crate::store::{Listener, Notification, Store};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

pub fn forward(link: &mut Link, store: &Store) -> Result<()> {
    for (Listener { computer, id: listener }, notification) in store.outgoing_notifications()? {
        let (id, deadline) =
            (notification.id.clone(), Instant::now() + Stream::Notifications.life());
        let envelope = link.envelope(
            &computer.unwrap_or_default(),
            deadline,
            Body::Notification { listener, notification },
        )?;
        link.post(Stream::Notifications, &Envelope { id: id.clone(), ..envelope })?;
        store.remove_notification(&id)?;
    }
    Ok(())
}

/// Moves all that waits on Redis into the store. Any number of processes may do so at once.
pub fn collect(link: &mut Link, store: &Store, mut patience: Option<Duration>) -> Result<()> {
    loop {
        let entries = link.entries(Stream::Notifications, patience.take())?;
        if entries.is_empty() {
            return Ok(());
        }
        for entry in entries {
            match entry.envelope {
                Ok(envelope) => store.write(|store| keep(store, envelope))?,
                Err(error) => tracing::warn!("a notification is refused: {error:#}"),
            }
            link.remove(Stream::Notifications, &entry.id)?;
        }
    }
}

/// True only the first time that this computer meets the envelope.
pub fn is_new(store: &Store, envelope: &Envelope) -> Result<bool> {
    store.claim_relayed(&envelope.id, envelope.expires + MAX_CLOCK_GAP, Timestamp::now())
}

fn keep(store: &Store, envelope: Envelope) -> Result<()> {
    if is_new(store, &envelope)?
        && let Body::Notification { listener, notification } = envelope.body
        && store.worker(&listener.parse()?)?.is_none_or(|worker| worker.ended_at.is_none())
    {
        let text = Redacted::new(&notification.text);
        store.add_notification(
            &Listener::local(listener),
            &Notification { computer: envelope.from, text, ..notification },
        )?;
    }
    Ok(())
}
