//! Claude Code's own memory files, as learnings for the other hosts.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::support::learnings::NONE;
use crate::support::{Home, files_below};

const LESSON: &str = "Integration tests use a real database, never mocks";
pub const FEEDBACK: &str = "---\nname: real-database\n\
    description: Integration tests use a real database, never mocks\n\
    metadata:\n  type: feedback\n---\n\nMocks hid a broken migration.\n";

/// Writes a file where Claude Code keeps its notes about the project.
pub fn note(home: &Home, name: &str, content: &str) -> PathBuf {
    let folder = home.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    home.write(format!(".claude/projects/{folder}/memory/{name}"), content)
}

#[test]
fn a_note_is_told_to_other_hosts_only_and_is_never_written_to() {
    let home = Home::new();
    let file = note(&home, "database.md", FEEDBACK);
    let written_at = file.metadata().unwrap().modified().unwrap();
    assert!(home.told_to_codex().contains(LESSON));
    assert_eq!(home.column(&["learnings"], "origin"), ["host"]);
    let id = home.column(&["learnings"], "id").remove(0);
    home.ok(&["learnings", "pin", id.as_str().unwrap()]);
    let told = home.told_to_claude("Add integration tests with database mocks");
    assert!(!told.contains(LESSON), "{told}");

    home.ok(&["learnings", "edit", id.as_str().unwrap(), "Tests use PostgreSQL"]);
    assert_eq!(home.in_use(), ["Tests use PostgreSQL"]);
    home.ok(&["forget", id.as_str().unwrap()]);
    assert_eq!(home.in_use(), NONE);
    assert_eq!(file.metadata().unwrap().modified().unwrap(), written_at);
    assert_eq!(files_below(file.parent().unwrap()), [file.as_path()]);

    fs::rename(&file, file.with_file_name("renamed.md")).unwrap();
    assert_eq!(home.in_use(), NONE);
}

#[test]
fn a_memory_folder_in_the_users_settings_holds_notes_for_every_project() {
    let home = Home::new();
    home.write(".claude/settings.json", r#"{"autoMemoryDirectory": "~/notes/"}"#);
    let file = home.write("notes/database.md", FEEDBACK);
    assert!(home.told_to_codex().contains(LESSON));
    assert!(!home.told_to_claude("Add integration tests with database mocks").contains(LESSON));
    let blog = home.write("blog/index.md", "").with_file_name("");
    let in_blog = home.column(&["learnings", "--project", blog.to_str().unwrap()], "content");
    assert_eq!(in_blog, [LESSON]);

    home.write(".claude/settings.json", "{}");
    fs::remove_file(file).unwrap();
    assert_eq!(home.in_use(), NONE);
}

#[test]
fn a_projects_settings_move_its_memory_but_a_clones_only_once_it_is_trusted() {
    for (name, needs_trust) in [("settings.local.json", false), ("settings.json", true)] {
        let home = Home::new();
        home.write(".claude/settings.json", r#"{"autoMemoryDirectory": "~/empty"}"#);
        let folder = home.write("notes/database.md", FEEDBACK).with_file_name("");
        let settings = serde_json::json!({"autoMemoryDirectory": folder});
        home.write(home.project.join(".claude").join(name), settings.to_string());
        assert_eq!(home.in_use().is_empty(), needs_trust);
        let project = home.project.to_str().unwrap();
        let state = serde_json::json!({"projects": {project: {"hasTrustDialogAccepted": true}}});
        home.write(".claude.json", state.to_string());
        assert_eq!(home.column(&["learnings"], "scope"), ["project"]);
    }
}

#[test]
fn a_learning_follows_its_notes_edits_and_deletion() {
    let home = Home::new();
    let file = note(&home, "database.md", FEEDBACK);
    let ids = home.column(&["learnings"], "id");
    let edited = "Integration tests use SQLite";
    fs::write(&file, FEEDBACK.replace(LESSON, edited)).unwrap();
    let told = home.told_to_codex();
    assert!(told.contains(edited) && !told.contains(LESSON), "{told}");
    assert_eq!(home.column(&["learnings"], "id"), ids);

    fs::write(&file, FEEDBACK.replace("feedback", "project")).unwrap();
    assert_eq!(home.in_use(), NONE);
    fs::write(&file, FEEDBACK).unwrap();
    assert_eq!(home.in_use(), [LESSON]);
    fs::remove_dir_all(file.parent().unwrap()).unwrap();
    assert!(!home.told_to_codex().contains(LESSON));
    assert_eq!(home.in_use(), NONE);
}

#[test]
fn feedback_is_read_in_each_of_its_forms_and_nothing_else_is() {
    let home = Home::new();
    let notes = [
        ("flat.md", "---\ndescription: Tests: keep them fast\ntype: feedback\n---\nBody"),
        ("saved.md", "\u{feff}---\r\ndescription: \"Say \\\"hi\\\"\"\r\ntype: feedback\r\n---\r\n"),
        ("folded.md", "---\ndescription: >\n  Wrap at\n  80\nmetadata: {type: feedback}\n---\n"),
        ("bare.md", "---\ntype: feedback\n---\n# Logs\n\nLog as JSON\n\nWhy: tools"),
        ("secret.md", "---\ndescription: Deploy with password=hunter2hunter2\ntype: feedback\n---"),
        (
            "status.md",
            "---\ndescription: The cart is half done\ntype: project\n---\ntype: feedback",
        ),
        ("plain.md", "type: feedback"),
        ("MEMORY.md", FEEDBACK),
    ];
    for (name, content) in notes {
        note(&home, name, content);
    }
    let mut found = home.in_use();
    found.sort_by_key(ToString::to_string);
    let secret = "Deploy with password=[REDACTED]";
    assert_eq!(found, [secret, "Log as JSON", "Say \"hi\"", "Tests: keep them fast", "Wrap at 80"]);
}

#[test]
fn notes_beside_a_transcript_are_read_after_its_turn() {
    let home = Home::new();
    let agent = home.agent();
    agent.start();
    agent.prompt("Add a test for the cart");
    home.write(agent.path.with_file_name("memory").join("database.md"), FEEDBACK);
    agent.answer("Added.");
    assert!(home.told_to_codex().contains(LESSON));
}

#[test]
fn a_learning_is_as_old_as_its_note() {
    let home = Home::new();
    let file = File::options().write(true).open(note(&home, "database.md", FEEDBACK)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000)).unwrap();
    assert_eq!(home.column(&["learnings"], "last_seen_at"), ["2023-11-14T22:13:20.000Z"]);
}

#[test]
fn the_notes_of_an_excluded_project_are_not_read() {
    let home = Home::new();
    home.write(home.orion.join("config.toml"), "exclude = [\"~/shop\"]");
    note(&home, "database.md", FEEDBACK);
    home.ok(&["import"]);
    assert_eq!(home.column(&["learnings", "--all"], "content"), NONE);
}
