//! Which project a session belongs to, as remotes, folders and work trees change.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::learnings::NONE;
use crate::support::postgres::Database;
use crate::support::transcript::Transcript;

const RULE: &str = "In this repo always use dbmate, never psql.";

fn checkout(home: &Home, folder: &str, remote: &str) {
    home.git(folder, &["init"]);
    home.git(folder, &["remote", "add", "origin", remote]);
}

fn said_in(home: &Home, folder: &str, text: &str) -> Value {
    let transcript = Transcript { cwd: home.root.join(folder), ..home.transcript() };
    home.import(transcript.user("Set up the web app").says("Done.").user(text))
}

fn listed(home: &Home, folder: &str, listing: &str, field: &str) -> Vec<Value> {
    home.column(&[listing, "--project", home.root.join(folder).to_str().unwrap()], field)
}

fn exclude(home: &Home, pattern: &str) {
    home.write(home.orion.join("config.toml"), format!("exclude = ['{pattern}']"));
}

#[test]
fn clones_of_a_template_take_their_own_history_to_their_own_remotes() {
    let home = Home::new();
    for folder in ["shop", "blog"] {
        checkout(&home, folder, "https://example.com/kit/template.git");
    }
    let shop = said_in(&home, "shop", RULE);
    let blog = said_in(&home, "blog", "In this repo always use hugo, never jekyll.");
    for folder in ["shop", "blog"] {
        let remote = format!("https://example.com/team/{folder}.git");
        home.git(folder, &["remote", "set-url", "origin", &remote]);
    }
    assert_eq!(listed(&home, "shop", "sessions", "id"), [shop["id"].clone()]);
    assert_eq!(listed(&home, "blog", "sessions", "id"), [blog["id"].clone()]);
    assert_eq!(home.in_use(), [RULE]);
}

#[test]
fn a_folder_that_later_holds_another_repository_inherits_nothing() {
    let home = Home::new();
    checkout(&home, "shop", "https://example.com/one/shop.git");
    home.git("shop", &["commit", "--allow-empty", "-m", "One"]);
    home.say(RULE);
    fs::remove_dir_all(&home.project).unwrap();
    checkout(&home, "shop", "https://example.com/two/bank.git");
    home.git("shop", &["commit", "--allow-empty", "-m", "Two"]);
    assert!(!home.told_to_claude("Run the dbmate migration, not psql").contains("dbmate"));
    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.in_use(), NONE);
    assert_eq!(home.column(&["learnings", "--all"], "content"), [RULE]);
}

#[test]
fn the_same_path_on_a_colleagues_computer_joins_nothing() {
    let database = Database::new();
    let colleague = Home::sharing("theirs", &database.url());
    colleague.say(RULE);
    colleague.ok(&["sync"]);
    fs::remove_dir_all(&colleague.project).unwrap();
    let mut home = Home::new().with("ORION_DATABASE_URL", database.url());
    home.project.clone_from(&colleague.project);
    checkout(&home, home.project.to_str().unwrap(), "https://example.com/two/bank.git");
    home.ok(&["sync"]);
    assert_eq!(home.in_use(), NONE);
    assert_eq!(home.column(&["sessions"], "id"), NONE);
}

#[test]
fn after_a_change_of_project_each_turn_stays_where_it_happened() {
    let home = Home::new();
    for folder in ["shop", "blog", "private"] {
        checkout(&home, folder, &format!("https://example.com/team/{folder}.git"));
    }
    exclude(&home, "private");
    let mut agent = home.agent();
    agent.start();
    agent.prompt("Set up the web app");
    agent.answer("Done.");
    let turns = [
        ("shop", RULE),
        ("blog", "In this repo always use hugo, never jekyll."),
        ("private", "In this repo always use zanzibar, never paper."),
    ];
    for (folder, rule) in turns {
        agent.transcript.cwd = home.root.join(folder);
        agent.prompt(rule);
        agent.answer("Noted.");
    }
    agent.end("other");
    for _ in 0..2 {
        assert_eq!(listed(&home, "shop", "learnings", "content"), [RULE]);
        assert_eq!(listed(&home, "blog", "learnings", "content"), [turns[1].1]);
        assert!(!home.ok(&["export", "--all"]).contains("zanzibar"));
        assert!(!home.turns().concat().contains("zanzibar"));
        home.ok(&["import", "--rebuild"]);
    }
}

#[test]
fn entering_a_work_tree_changes_the_branch() {
    let home = Home::new();
    checkout(&home, "shop", "https://example.com/team/shop.git");
    home.git("shop", &["commit", "--allow-empty", "-m", "Start"]);
    home.git("shop", &["worktree", "add", "-b", "tax", ".claude/worktrees/tax"]);
    let mut agent = home.agent();
    agent.start();
    agent.transcript.cwd = home.project.join(".claude/worktrees/tax");
    agent.prompt("Add tax to the cart total");
    agent.answer("Done.");
    assert_eq!(home.column(&["sessions"], "branch"), ["tax"]);
}

#[test]
fn an_excluded_repositorys_removed_work_tree_is_not_imported() {
    let home = Home::new();
    checkout(&home, "shop", "https://example.com/team/shop.git");
    home.git("shop", &["commit", "--allow-empty", "-m", "Start"]);
    home.git("shop", &["worktree", "add", "../tax"]);
    exclude(&home, "~/shop");
    let agent = home.agent_in("tax");
    agent.start();
    agent.prompt("Add tax to the cart total");
    home.git("shop", &["worktree", "remove", "../tax"]);
    home.ok(&["import"]);
    assert_eq!(home.column(&["sessions", "--all"], "id"), NONE);
}

#[test]
fn mcp_shows_nothing_of_a_project_that_braces_exclude() {
    let home = Home::new();
    home.say("Look at zanzibar");
    assert!(home.mcp().call("search", json!({"query": "zanzibar"})).text.contains("Look at"));
    exclude(&home, "~/{shop,other}");
    assert!(!home.mcp().call("search", json!({"query": "zanzibar"})).text.contains("Look at"));
}

#[test]
fn every_spelling_of_a_remote_is_one_project() {
    let repositories: [&[&str]; 3] = [
        &["git@ssh.dev.azure.com:v3/org/proj/shop", "https://dev.azure.com/org/proj/_git/shop"],
        &[
            "https://git.example.com/scm/web/shop.git",
            "ssh://git@git.example.com:7999/web/shop.git",
        ],
        &[
            "https://github.com/team/shop",
            "ssh://git@ssh.github.com:443/team/shop.git",
            "work:team/shop.git",
            "gh:team/shop",
        ],
    ];
    for spellings in repositories {
        let home = Home::new();
        home.write(".ssh/config", "Host work\n  HostName github.com\n");
        home.write(".gitconfig", "[include]\npath = more.gitconfig\n");
        home.write("more.gitconfig", "[url \"https://github.com/\"]\ninsteadOf = gh: # short\n");
        for (n, remote) in spellings.iter().enumerate() {
            checkout(&home, &format!("clone{n}"), remote);
            said_in(&home, &format!("clone{n}"), "Add tax");
        }
        assert_eq!(home.column(&["projects"], "sessions"), [spellings.len()], "{spellings:?}");
    }
}

#[test]
fn rows_that_were_stored_under_an_ssh_alias_are_found_once_it_is_resolved() {
    let home = Home::new();
    checkout(&home, "shop", "work:team/shop.git");
    let session = home.say(RULE);
    home.write(".ssh/config", "Host work\n  HostName github.com\n");
    assert_eq!(home.column(&["sessions"], "id"), [session]);
    assert_eq!(home.in_use(), [RULE]);
    assert_eq!(home.column(&["projects"], "key"), ["github.com/team/shop"]);
}

#[test]
fn an_at_sign_in_a_remotes_path_keeps_its_host() {
    let home = Home::new();
    checkout(&home, "shop", "https://example.com/@team/shop.git");
    home.say("Add tax");
    let key = home.column(&["projects"], "key")[0].to_string();
    assert!(key.contains("example.com/@team/shop"), "{key}");
}

#[test]
fn a_vanished_work_tree_belongs_to_the_repository_that_its_transcript_names() {
    let home = Home::new();
    checkout(&home, "shop", "git@example.com:team/shop.git");
    let id = uuid::Uuid::new_v4().to_string();
    let git = json!({"repository_url": "https://example.com/team/shop.git"});
    let lines = [
        ("session_meta", json!({"id": id, "cwd": home.root.join("gone"), "git": git})),
        ("event_msg", json!({"type": "user_message", "message": "Add tax to the cart total"})),
    ];
    let rollout = lines.map(|(kind, payload)| {
        format!(
            "{}\n",
            json!({"timestamp": chrono::Utc::now().to_rfc3339(), "type": kind, "payload": payload})
        )
    });
    let name = format!(".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{id}.jsonl");
    home.write(name, rollout.concat());
    home.ok(&["import"]);
    assert_eq!(home.column(&["sessions"], "id"), [id]);
}

#[test]
fn a_folder_of_another_system_is_kept_as_given() {
    let home = Home::new();
    let folder = r"C:\Users\dev\shop";
    let transcript = Transcript { cwd: PathBuf::from(folder), ..home.transcript() };
    assert_eq!(home.import(transcript.user("Add tax"))["project"], folder);
    assert_eq!(home.column(&["sessions"], "id"), NONE);
}

#[test]
fn a_renamed_folder_is_joined_by_a_merge() {
    let home = Home::new();
    fs::create_dir(home.root.join("store")).unwrap();
    said_in(&home, "store", RULE);
    fs::remove_dir(home.root.join("store")).unwrap();
    assert_eq!(home.in_use(), NONE);
    home.ok(&["projects", "merge", "../store", "."]);
    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.in_use(), [RULE]);
    assert_eq!(home.column(&["projects"], "sessions"), [1]);
}

#[test]
fn a_reftable_repository_has_its_branch_read() {
    let home = Home::new();
    home.git("shop", &["init", "--ref-format=reftable", "--initial-branch=tax"]);
    home.hook("session-register", json!({"sessionId": "s1", "projectDir": home.root.join("shop")}));
    assert_eq!(home.show("s1")["branch"], "tax");
}
