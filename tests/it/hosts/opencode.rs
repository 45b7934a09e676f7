//! opencode as a host: its database, and the payloads of our plugin.

pub mod client;
mod history;
mod hooks;
mod install;
mod version_2;
