//! Which earlier sessions a prompt brings up.

use std::fs;

use chrono::TimeDelta;
use serde_json::json;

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

const DUPLICATES: &str = "The customer import makes duplicate rows again";

fn rule_for_duplicates(home: &Home) -> String {
    let transcript = Transcript { age: TimeDelta::days(9), ..home.transcript() };
    transcript
        .user("The customer import makes duplicate rows")
        .says("I would match duplicate rows by email, and keep the newest row.")
        .user("No, billing refers to the first one")
        .says("Settled: rows match by lowercased email, and the oldest survives a collision.");
    home.import(&transcript);
    transcript.id
}

#[test]
fn a_proposal_that_was_turned_down_is_not_quoted() {
    let home = Home::new();
    rule_for_duplicates(&home);
    let told = home.agent().prompt(DUPLICATES);
    assert!(told.contains("billing refers") && told.contains("the oldest survives"), "{told}");
    assert!(!told.contains("newest row"), "{told}");
}

#[test]
fn a_session_that_amended_the_rule_comes_first() {
    let home = Home::new();
    let amendment = Transcript { age: TimeDelta::days(2), ..home.transcript() };
    amendment
        .user("On a collision of rows by lowercased email, the oldest often lacks the phone")
        .says("Amended: of duplicate rows with one email, the fullest survives a collision.");
    home.import(&amendment);
    let first = rule_for_duplicates(&home);
    let unbriefed = home.agent();
    let told = unbriefed.prompt(DUPLICATES);
    home.ok(&["forget", &unbriefed.id]);
    let place = |text: &str| told.find(text).unwrap_or_else(|| panic!("no {text} in {told}"));
    assert!(place("the fullest survives") < place(&first[..8]));

    // The briefing quotes the amendment, and the old rule is not told after it.
    let briefed = home.agent();
    assert!(briefed.start().contains("the fullest survives"));
    assert_eq!(briefed.prompt(DUPLICATES), "");
}

#[test]
fn a_briefed_session_is_recalled_for_what_the_briefing_left_out() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript
        .user("Fix the websocket reconnect loop after a token refresh")
        .says("The websocket kept the old token, so each reconnect was refused.")
        .user("Now paint the logo blue")
        .says("The logo is blue.");
    home.import(&transcript);
    let agent = home.agent();
    assert!(agent.start().contains("The logo is blue"));
    assert!(agent.prompt(ASKED_AGAIN).contains("kept the old token"));
}

#[test]
fn a_plan_that_the_prompt_names_recalls_the_session_that_wrote_it() {
    let home = Home::new();
    finished(&home, 3, "Think about sales tax", "docs/q3-steps.md", "Rates come first.");
    assert!(home.agent().prompt("Carry out @docs/q3-steps.md").contains("Rates come first"));
}

#[test]
fn a_stock_prompt_recalls_nothing() {
    let home = Home::new();
    let stock = "Audit the staged diff for hidden regressions and sloppy wording";
    for days_ago in [5, 4, 3] {
        finished(&home, days_ago, stock, "a.ts", "The audit of the diff found no regressions.");
    }
    assert_eq!(home.agent().prompt(stock), "");
}

#[test]
fn the_hosts_words_beside_a_loaded_tool_are_not_quoted_as_the_persons() {
    let home = Home::new();
    let found = json!([{"type": "tool_reference", "tool_name": "Read"}]);
    let blocks = json!([
        {"type": "tool_result", "tool_use_id": "call", "content": found},
        {"type": "text", "text": "Tool loaded."},
    ]);
    let transcript = home.transcript();
    transcript
        .user("Fix the websocket reconnect loop after a token refresh")
        .calls("ToolSearch", json!({"query": "select:Read"}))
        .line(json!({"type": "user", "message": {"role": "user", "content": blocks}}))
        .says("The websocket kept the old token, so each reconnect was refused.");
    home.import(&transcript);
    let told = home.agent().prompt(ASKED_AGAIN);
    assert!(told.contains("kept the old token") && !told.contains("Tool loaded"), "{told}");
}

#[test]
fn a_commits_hash_brings_up_the_session_that_made_it() {
    let home = Home::new();
    let maker = Transcript { age: TimeDelta::days(3), ..home.transcript() };
    maker.user("Cache the exchange rates").edits("src/rates.ts");
    maker.calls("Bash", json!({"command": "git commit -am 'Cache rates'"}));
    home.import(
        maker.result("[main 4f2a9c1] Cache rates", false).says("They are kept for an hour."),
    );
    other_work(&home);

    for (prompt, is_told) in
        [("Why 4f2a9c1d77?", true), ("Revert 4F2A9C1", true), ("Revert 4f2a9c2", false)]
    {
        let agent = home.agent();
        agent.start();
        assert_eq!(agent.prompt(prompt).contains("kept for an hour"), is_told, "{prompt}");
    }
}

#[test]
fn of_several_commits_the_named_one_is_told_and_a_bare_yes_is_not_quoted() {
    let home = Home::new();
    let maker = Transcript { age: TimeDelta::days(3), ..home.transcript() };
    let commit = |hash: &str, subject: &str| {
        maker.calls("Bash", json!({"command": format!("git commit -am '{subject}'")}));
        maker.result(&format!("[main {hash}] {subject}"), false)
    };
    maker.user("Redraw the logo in green").edits("logo.svg").edits("icon.svg");
    commit("9b8c7d1", "Redraw the logo").says("The logo is green. Shall I go on with the list?");
    maker.user("yes").edits("src/rates.ts");
    commit("4f2a9c1", "Cache exchange rates").says("Exchange rates are cached for an hour.");
    maker.user("Translate the footer into German").edits("footer.html").edits("de.po");
    home.import(commit("77aa0b3", "Translate the footer").says("The footer is translated."));
    other_work(&home);

    let agent = home.agent();
    agent.start();
    let told = agent.prompt("Why 4f2a9c1?");
    assert!(told.contains("cached for an hour") && !told.contains("\"yes\""), "{told}");
    assert!(!told.contains("Committed \"Translate"), "{told}");
}

#[test]
fn the_request_after_a_bare_command_is_taken_for_the_task() {
    let home = Home::new();
    let id = finished(&home, 3, "Plan the sales tax", "docs/tax-plan.md", "It has three steps.");
    other_work(&home);
    let is_recalled_after = |first: &str| {
        let agent = home.agent();
        agent.start();
        agent.prompt(first);
        agent
            .prompt("Follow @docs/tax-plan.md for the Lisbon kiosks and tablets")
            .contains(&id[..8])
    };
    assert!(is_recalled_after("/implement"));
    assert!(!is_recalled_after("Translate the help pages into Spanish"));
}
