//! Which earlier sessions a prompt brings up.

use std::fs;

use chrono::TimeDelta;

use crate::support::transcript::Transcript;
use crate::support::{Home, files_below};

const ASKED_AGAIN: &str = "The websocket reconnect loop is back after a token refresh";

fn finished(home: &Home, days_ago: i64, task: &str, file: &str, answer: &str) -> String {
    let transcript = Transcript { age: TimeDelta::days(days_ago), ..home.transcript() };
    home.import(transcript.user(task).edits(file).says(answer));
    transcript.id
}

fn websocket_fix(home: &Home, days_ago: i64) -> String {
    finished(
        home,
        days_ago,
        "Fix the websocket reconnect loop after a token refresh",
        "src/socket.ts",
        "The websocket kept the old token, so each reconnect was refused. It now reads it anew.",
    )
}

/// The newest session, which a briefing names.
fn other_work(home: &Home) -> String {
    finished(home, 1, "Round invoice totals to whole cents", "src/invoice.ts", "They are rounded.")
}

#[test]
fn a_session_on_the_same_subject_is_recalled_once_with_what_came_of_it() {
    let home = Home::new();
    let id = websocket_fix(&home, 3);
    other_work(&home);
    let agent = home.agent();
    agent.start();
    let told = agent.prompt(ASKED_AGAIN);
    for part in [&id[..8], "3 days ago", "Fix the websocket", "src/socket.ts", "kept the old token"]
    {
        assert!(told.contains(part), "no {part} in {told}");
    }
    agent.answer("The websocket reconnect loop follows each token refresh.");
    home.ok(&["process-turn"]);
    assert_eq!(agent.prompt(ASKED_AGAIN), "");
    agent.start_by("compact");
    assert_eq!(agent.prompt(ASKED_AGAIN), "");
}

#[test]
fn nothing_is_said_of_other_subjects_other_projects_or_what_the_briefing_gave() {
    let home = Home::new();
    websocket_fix(&home, 3);
    let last = other_work(&home);
    for prompt in [
        "Add a token bucket to the upload endpoint",
        "Fix the failing test, commit it and push the branch",
        "Invoice totals are not rounded to whole cents",
    ] {
        let agent = home.agent();
        assert!(agent.start().contains(&last[..8]));
        assert_eq!(agent.prompt(prompt), "", "{prompt}");
        home.ok(&["forget", &agent.id]);
    }
    let blog = home.write(home.root.join("blog/README"), "");
    assert_eq!(home.agent_in(blog.parent().unwrap()).prompt(ASKED_AGAIN), "");
}

#[test]
fn at_most_two_are_recalled_and_a_repeated_prompt_brings_no_more() {
    let home = Home::new();
    let ids = [6, 5, 4].map(|days_ago| websocket_fix(&home, days_ago));
    let agent = home.agent();
    let told = agent.prompt(ASKED_AGAIN);
    assert_eq!(ids.map(|id| told.contains(&id[..8])), [false, true, true], "{told}");
    assert_eq!(agent.prompt(ASKED_AGAIN), "");
}

#[test]
fn a_pasted_error_recalls_the_session_that_met_it() {
    let home = Home::new();
    let error = "Error: listen EADDRINUSE: address already in use, socket held by storybook";
    let transcript = home.transcript();
    transcript.user("Get the preview going").fails("npm start", error).says("I freed the port.");
    home.import(&transcript);
    assert!(home.agent().prompt(&format!("I get this:\n{error}")).contains(&transcript.id[..8]));
}

#[test]
fn a_forgotten_session_leaves_no_term_behind() {
    let home = Home::new();
    let id = websocket_fix(&home, 3);
    home.ok(&["forget", &id]);
    for file in files_below(&home.orion) {
        let content = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        assert!(!content.contains("websocket"), "{}", file.display());
    }
    assert_eq!(home.agent().prompt(ASKED_AGAIN), "");
}

#[test]
fn the_answer_on_the_subject_is_quoted_and_not_the_last_one() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript
        .user("Fix the websocket reconnect loop after a token refresh")
        .says("The websocket kept the old token, so each reconnect was refused.")
        .user("Thanks, push it")
        .says("Pushed to origin.");
    home.import(&transcript);
    let told = home.agent().prompt(ASKED_AGAIN);
    assert!(told.contains("kept the old token") && !told.contains("Pushed"), "{told}");
}
