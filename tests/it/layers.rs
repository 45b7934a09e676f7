//! The direction of imports, as docs/architecture.md gives it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::support::files_below;

/// From the top down. A module imports from its own layer or from those below.
const LAYERS: [&[&str]; 7] = [
    &["lib", "main", "cli", "hook", "mcp", "view", "properties"],
    &["dispatch"],
    &["tell"],
    &[
        "ingest",
        "continuity",
        "history",
        "lessons",
        "sync",
        "worker",
        "symbols",
        "report",
        "archive",
        "folder",
    ],
    &["memory"],
    &["store", "host", "git"],
    &["model", "config", "text", "time", "crypto", "platform", "log", "named"],
];

/// The store's ways to write a session, a learning or a tombstone.
const WRITES: [&str; 9] = [
    "put_session",
    "delete_session",
    "put_learning",
    "delete_learning",
    "put_tombstone",
    "add_turns",
    "add_evidence",
    "delete_turns_between",
    "delete_evidence_between",
];

/// Each file's module, its path below `src`, and its code without its tests.
fn sources() -> Vec<(String, String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for file in
        files_below(&top).iter().filter(|file| file.extension().is_some_and(|end| end == "rs"))
    {
        let path = file.strip_prefix(&top).unwrap().to_str().unwrap().replace('\\', "/");
        let code = fs::read_to_string(file)
            .unwrap()
            .split("\n#[cfg(test)]\nmod tests")
            .next()
            .unwrap()
            .to_owned();
        sources.push((path.split(['/', '.']).next().unwrap().to_owned(), path, code));
    }
    sources
}

fn imports(code: &str) -> BTreeSet<String> {
    let pattern = regex::Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    let lines: String = code.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let lists = pattern
        .captures_iter(&lines)
        .map(|found| found[1].to_owned())
        .collect::<Vec<_>>()
        .join(",");
    lists
        .split(',')
        .map(|name| name.trim_matches(['{', '}', ' ']).split("::").next().unwrap().to_owned())
        .filter(|name| !name.is_empty())
        .collect()
}

fn layer(module: &str) -> usize {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&module))
        .unwrap_or_else(|| panic!("{module} is in no layer"))
}

#[test]
fn imports_point_down_and_make_no_circle() {
    let mut edges = BTreeSet::new();
    for (module, path, code) in sources() {
        for imported in imports(&code).into_iter().filter(|imported| *imported != module) {
            assert!(layer(&imported) >= layer(&module), "{path} imports {imported}");
            edges.insert((module.clone(), imported));
        }
    }
    // Modules that import nothing are taken away until none is left.
    while let Some(leaf) =
        edges.iter().map(|(_, to)| to).find(|to| edges.iter().all(|(from, _)| from != *to)).cloned()
    {
        edges.retain(|(_, to)| *to != leaf);
    }
    assert_eq!(edges, BTreeSet::new(), "these imports lead into a circle");
}

#[test]
fn only_memory_writes_sessions_and_learnings() {
    for (module, path, code) in sources() {
        for write in WRITES.iter().filter(|write| code.contains(&format!(".{write}("))) {
            assert!(["memory", "store"].contains(&module.as_str()), "{path} calls {write}");
        }
    }
}

#[test]
fn the_store_asks_git_only_about_old_data() {
    for (_, path, code) in
        sources().iter().filter(|(module, path, _)| module == "store" && path != "store/upgrade.rs")
    {
        assert!(!imports(code).contains("git"), "{path}");
    }
}
