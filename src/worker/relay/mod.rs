//! Other computers, reached through signed messages on Redis streams.

mod client;
mod connection;
mod envelope;
mod notifications;
mod server;

pub use client::{ask, computers};
pub use connection::Endpoint;
pub use notifications::collect;
pub use server::serve;
