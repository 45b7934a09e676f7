//! Carries notifications between computers. One may be sent twice, and is stored once.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::connection::{MAX_CLOCK_GAP, RedisConnection, Stream};
use super::envelope::{Body, Envelope};
use crate::store::{Listener, Notification, Store};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

pub fn forward(connection: &mut RedisConnection, store: &Store) -> Result<()> {
    for (Listener { computer, id: listener }, notification) in store.outgoing_notifications()? {
        let id = notification.id.clone();
        let deadline = Instant::now() + Stream::Notifications.ttl();
        let envelope = connection.envelope(
            &computer.unwrap_or_default(),
            deadline,
            Body::Notification { listener, notification },
        )?;
        connection.post(Stream::Notifications, &Envelope { id: id.clone(), ..envelope })?;
        store.remove_notification(&id)?;
    }
    Ok(())
}

/// Moves all that waits on Redis into the store. Any number of processes may do so at once.
pub fn collect(
    connection: &mut RedisConnection,
    store: &Store,
    mut timeout: Option<Duration>,
) -> Result<()> {
    loop {
        let entries = connection.entries(Stream::Notifications, timeout.take())?;
        if entries.is_empty() {
            return Ok(());
        }
        for entry in entries {
            match entry.envelope {
                Ok(envelope) => store.write(|store| save(store, envelope))?,
                Err(error) => tracing::warn!("a notification is refused: {error:#}"),
            }
            connection.remove(Stream::Notifications, &entry.id)?;
        }
    }
}

/// True only the first time that this computer meets the envelope.
pub fn is_new(store: &Store, envelope: &Envelope) -> Result<bool> {
    store.claim_relayed(&envelope.id, envelope.expires + MAX_CLOCK_GAP, Timestamp::now())
}

fn save(store: &Store, envelope: Envelope) -> Result<()> {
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
