//! The domain's types and rules. Nothing here touches files, the clock or processes.

pub mod app_context;
pub mod learning;
pub mod project;
pub mod session;
pub mod version;
