//! The one integration test program. Every test drives the built binary in a throwaway home.

#![allow(clippy::unwrap_used, reason = "in a test's helpers, a panic is the failure")]
#![cfg_attr(windows, allow(dead_code, reason = "some helpers serve only the tests for Unix"))]

mod agents_file;
mod brief;
mod commands;
mod compactions;
mod confinement;
mod disabled;
mod export;
mod first_day;
mod forget;
mod forget_copies;
mod host_memory;
mod kept_turns;
mod layers;
mod lesson_rules;
mod lessons;
mod listings;
mod memory_tools;
mod old_stores;
mod personal_learnings;
mod pins;
mod pre_tool;
mod prompts;
mod recall;
mod recall_sessions;
mod requirement;
mod search;
mod subagent_start;
mod subagents;
mod suggestions;
mod supersede;
mod support;
mod sync_briefs;
mod sync_chosen;
mod sync_destinations;
mod titles;
mod told_learnings;
mod verdicts;

// These need a shell, git, tmux, signals or a server of their own.
#[cfg(unix)]
mod blame;
#[cfg(unix)]
mod branches;
#[cfg(unix)]
mod briefing;
#[cfg(unix)]
mod browse;
#[cfg(unix)]
mod continuity;
#[cfg(unix)]
mod dialects;
#[cfg(unix)]
mod discover;
#[cfg(unix)]
mod doctor;
#[cfg(unix)]
mod evidence;
#[cfg(unix)]
mod exclusion;
#[cfg(unix)]
mod extractor;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod first_run;
#[cfg(unix)]
mod guards;
#[cfg(unix)]
mod history;
#[cfg(unix)]
mod hosts;
#[cfg(unix)]
mod identity;
#[cfg(unix)]
mod import;
#[cfg(unix)]
mod install;
#[cfg(unix)]
mod merges;
#[cfg(unix)]
mod model_review;
#[cfg(unix)]
mod orion_app;
#[cfg(unix)]
mod ownership;
#[cfg(unix)]
mod packaging;
#[cfg(unix)]
mod placing;
#[cfg(unix)]
mod privacy_settings;
#[cfg(unix)]
mod project_settings;
#[cfg(unix)]
mod projects;
#[cfg(unix)]
mod proof;
#[cfg(unix)]
mod properties;
#[cfg(unix)]
mod redact;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod reopen;
#[cfg(unix)]
mod repair;
#[cfg(unix)]
mod reports;
#[cfg(unix)]
mod resume;
#[cfg(unix)]
mod round_trips;
#[cfg(unix)]
mod snapshots;
#[cfg(unix)]
mod stale;
#[cfg(unix)]
mod status;
#[cfg(unix)]
mod store_faults;
#[cfg(unix)]
mod symbols;
#[cfg(unix)]
mod sync;
#[cfg(unix)]
mod sync_adoption;
#[cfg(unix)]
mod sync_connections;
#[cfg(unix)]
mod sync_outages;
#[cfg(unix)]
mod sync_restores;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod worded_rules;
#[cfg(unix)]
mod workers;
#[cfg(unix)]
mod workers_lifecycle;

// These set the clock with faketime.
#[cfg(target_os = "linux")]
mod folder;
#[cfg(target_os = "linux")]
mod folder_faults;
#[cfg(target_os = "linux")]
mod folder_simulation;
#[cfg(target_os = "linux")]
mod simulation;
