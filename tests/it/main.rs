//! The one integration test program. Every test drives the built binary in a throwaway home.

#![allow(clippy::unwrap_used, reason = "in a test's helpers, a panic is the failure")]

mod brief;
mod briefing;
mod continuity;
mod dialects;
mod doctor;
mod evidence;
mod export;
mod extractor;
mod faults;
mod history;
mod hosts;
mod import;
mod install;
mod lessons;
mod listings;
mod memory_tools;
mod merges;
mod old_stores;
mod orion_app;
mod pre_tool;
mod projects;
mod prompts;
mod properties;
mod recall;
mod relay;
mod repair;
mod reports;
mod requirement;
mod resume;
mod search;
mod snapshots;
mod stale;
mod store_faults;
mod supersede;
mod support;
mod symbols;
mod sync;
mod sync_adoption;
mod sync_briefs;
mod sync_connections;
mod sync_outages;
mod verdicts;
mod workers;
mod workers_lifecycle;
