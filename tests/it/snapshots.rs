//! The exact text that people and models read, so that a change of wording shows in a diff.
//!
//! `INSTA_UPDATE=always cargo test --test it snapshots::` rewrites the files in `snapshots/`.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::Home;
use crate::support::agent::{Agent, context};
use crate::support::transcript::Transcript;

/// Compares text with its snapshot, less what differs from run to run.
#[track_caller]
pub fn assert_snapshot(name: &str, home: &Home, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.add_filter(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]");
    let text = text.replace(home.root.to_str().unwrap(), "[home]");
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Each command line and its output, as a terminal shows them.
fn terminal(home: &Home, lines: &[&str]) -> String {
    let mut screen = String::new();
    for line in lines {
        let args: Vec<&str> = line.split_whitespace().collect();
        screen += &format!("$ orion-hook {line}\n{}\n", home.ok(&args));
    }
    screen
}

/// A home with two checkouts. Their remotes keep project keys and learning ids fixed.
fn home_with_checkouts() -> Home {
    let home = Home::new();
    for name in ["shop", "blog"] {
        let url = format!("https://example.com/team/{name}.git");
        home.git(name, &["init"]);
        home.git(name, &["remote", "add", "origin", &url]);
    }
    home
}

/// A transcript whose short id is `digit` eight times.
fn transcript(home: &Home, digit: char, age: TimeDelta) -> Transcript {
    let id = format!("{}-0000-4000-8000-000000000000", digit.to_string().repeat(8));
    let new = home.transcript();
    let path = new.path.with_file_name(format!("{id}.jsonl"));
    Transcript { id, path, age, ..new }
}

/// Imports sessions that ended in different ways, in the nine days before `end`.
fn import_history(home: &Home, end: DateTime<Utc>) {
    let offset = Utc::now() - end;

    transcript(home, '1', offset + TimeDelta::days(9))
        .user("Explain how the cart computes its total")
        .says("The cart adds up the price of each item, then takes off any discount.");

    transcript(home, '2', offset + TimeDelta::days(2))
        .user("Set up the build for the checkout page")
        .fails("cargo build", "error: openssl not found")
        .runs("cargo build --features vendored")
        .edits("Cargo.toml")
        .says("The build works now.")
        .user("Use pnpm, not npm")
        .runs("pnpm install")
        .says("The packages are installed with pnpm.");

    transcript(home, '3', offset + TimeDelta::hours(26))
        .user("Export the invoices as PDF")
        .edits("invoice.py")
        .says("I can draw the pages myself or print them from HTML. Which option do you want?");

    let call = json!({
        "type": "tool_use", "id": "last", "name": "Bash", "input": {"command": "pytest -q"},
    });
    transcript(home, '4', offset + TimeDelta::hours(3))
        .user("Add tax to the cart total")
        .edits("cart.py")
        .line(json!({"type": "assistant", "gitBranch": "tax", "message": {"content": [call]}}));

    let mut elsewhere = transcript(home, '5', offset + TimeDelta::hours(5));
    elsewhere.cwd = home.root.join("blog");
    elsewhere.user("Fix the total of comments in the feed").edits("feed.py");

    home.ok(&["import"]);
}

/// Recent sessions, and learnings both found in them and added by hand.
pub fn home_with_history() -> Home {
    let home = home_with_checkouts();
    import_history(&home, Utc::now());
    home.ok(&["learnings", "add", "--pin", "Prices are in cents"]);
    home.ok(&["learnings", "add", "Run database migrations with sqlx, never by hand"]);
    home.ok(&["learnings", "add", "Never edit api/client.ts by hand"]);
    home
}

pub fn agent(home: &Home, digit: char) -> Agent<'_> {
    home.agent_of(transcript(home, digit, TimeDelta::zero()))
}

/// A live session that has edited `NOTES.md` and waits for its next prompt.
fn running_peer(home: &Home) -> Agent<'_> {
    let peer = agent(home, '6');
    peer.prompt("Write the release notes");
    peer.edits("NOTES.md");
    peer.answer("The notes are written.");
    peer
}

fn before_tool(agent: &Agent, tool: &str, input: Value) -> String {
    context(&agent.fire("pre-tool", "PreToolUse", json!({"tool_name": tool, "tool_input": input})))
}

#[test]
fn briefing_and_notice_at_a_start() {
    let home = home_with_history();
    let _peer = running_peer(&home);
    let startup = json!({"source": "startup"});
    let reply = agent(&home, '7').fire("session-start-continuity", "SessionStart", startup);
    assert_snapshot("briefing", &home, &context(&reply));
    assert_snapshot("notice", &home, reply["systemMessage"].as_str().unwrap());
}

#[test]
fn briefing_after_a_compaction() {
    let home = home_with_history();
    let agent = agent(&home, '7');
    agent.start();
    agent.prompt("Rename the stock module");
    agent.edits("stock.py").runs("pytest -q");
    agent.answer("The module is renamed, and the tests pass.");
    assert_snapshot("briefing_after_compaction", &home, &agent.start_by("compact"));
}

#[test]
fn reminder_at_a_prompt() {
    let home = home_with_history();
    let reminder = agent(&home, '7').prompt("Write a database migration for the orders table");
    assert_snapshot("reminder_at_prompt", &home, &reminder);
}

#[test]
fn reminders_before_a_tool() {
    let home = home_with_history();
    let _peer = running_peer(&home);
    let agent = agent(&home, '7');
    let reminders = [
        before_tool(&agent, "Edit", json!({"file_path": agent.cwd.join("NOTES.md")})),
        before_tool(&agent, "Edit", json!({"file_path": agent.cwd.join("api/client.ts")})),
    ];
    assert_snapshot("reminders_before_tool", &home, &reminders.join("\n\n"));
}

#[test]
fn threads() {
    let home = home_with_history();
    let screen = terminal(&home, &["threads", "threads --all", "threads close 4444"]);
    assert_snapshot("threads", &home, &screen);
}

#[test]
fn sessions() {
    let home = home_with_history();
    let _peer = running_peer(&home);
    assert_snapshot("sessions", &home, &terminal(&home, &["sessions", "sessions --all"]));
}

#[test]
fn show() {
    let home = home_with_history();
    let screen = terminal(&home, &["show 2222", "show 3333", "show 4444", "show 4444 --json"]);
    assert_snapshot("show", &home, &screen);
}

#[test]
fn learnings() {
    let home = home_with_history();
    let mut screen = terminal(&home, &["learnings"]);
    for id in home.column(&["learnings"], "id") {
        screen += &terminal(&home, &[&format!("show {}", id.as_str().unwrap())]);
    }
    assert_snapshot("learnings", &home, &screen);
}

#[test]
fn search() {
    let home = home_with_history();
    let screen = terminal(&home, &["search cart total", "search openssl", "search --all total"]);
    assert_snapshot("search", &home, &screen);
}

#[test]
fn stats() {
    let home = home_with_checkouts();
    // Weeks are counted from Monday, so this history ends at a fixed time.
    import_history(&home, "2025-03-06T12:00:00Z".parse().unwrap());
    assert_snapshot("stats", &home, &terminal(&home, &["stats", "stats --all"]));
}

#[test]
fn empty_listings() {
    let home = home_with_checkouts();
    let mut screen = String::new();
    for command in ["threads", "sessions", "learnings", "search cart", "stats"] {
        screen += &terminal(&home, &[command, &format!("{command} --all")]);
    }
    assert_snapshot("empty_listings", &home, &screen);
}

/// The names that a help text lists, in whichever group.
fn subcommands(help: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for section in help.split("\n\n") {
        let Some((heading, lines)) = section.split_once(":\n") else { continue };
        if !["Options", "Arguments", "Example"].contains(&heading.trim())
            && !heading.starts_with(' ')
        {
            names.extend(lines.lines().filter_map(|line| line.split_whitespace().next()));
        }
    }
    names.retain(|name| *name != "help");
    names
}

/// The help of a command and of every command below it.
fn help_tree(home: &Home, command: &str) -> String {
    let own = terminal(home, &[format!("{command} --help").trim_start()]);
    let mut screen = own.clone();
    for name in subcommands(&own) {
        screen += &help_tree(home, &format!("{command} {name}"));
    }
    screen
}

#[test]
fn help() {
    let home = Home::new();
    assert_snapshot("help", &home, &help_tree(&home, ""));
}

#[test]
fn mcp_tools() {
    let home = Home::new();
    let tools = serde_json::to_string_pretty(&home.mcp().tools()).unwrap();
    assert_snapshot("mcp_tools", &home, &tools);
}
