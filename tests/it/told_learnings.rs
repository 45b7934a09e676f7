//! Every session hears the learnings in use, and the person can take one out of use.

use chrono::TimeDelta;
use serde_json::json;

use crate::support::Home;
use crate::support::learnings::NONE;
use crate::support::transcript::Transcript;

const RULE: &str = "In this repo always use dbmate, never psql.";

fn rule(number: usize) -> String {
    format!("Module{number} needs flag{number} at port{number}")
}

#[test]
fn an_old_rule_a_long_one_and_many_pins_are_told_whole() {
    let home = Home::new();
    home.import(
        Transcript { age: TimeDelta::days(80), ..home.transcript() }.user(RULE).says("Noted."),
    );
    let long =
        format!("Run the importer{} but only when the queue is empty", " with care".repeat(60));
    home.add_learning(&long, &[]);
    let briefing = home.agent().start();
    assert!(briefing.contains(&format!("{RULE} (")) && briefing.contains(&long), "{briefing}");

    for number in 0..70 {
        home.add_learning(&rule(number), &["--pin"]);
    }
    let briefing = home.agent().start();
    assert!((0..70).all(|number| briefing.contains(&rule(number))), "{briefing}");
}

#[test]
fn what_does_not_fit_is_counted_for_the_person_and_told_when_a_prompt_matches() {
    let home = Home::new();
    home.add_learning("Run database migrations with sqlx, never by hand", &[]);
    let said_twice = [RULE, RULE].map(|text| home.add_learning(text, &[]));
    let rules: Vec<String> = (0..80).map(rule).collect();
    home.hook("outcome", json!({"sessionId": "run", "learnings": rules}));

    let agent = home.agent();
    let reply =
        agent.fire("session-start-continuity", "SessionStart", json!({"source": "startup"}));
    let briefing = reply["additionalContext"].as_str().unwrap();
    let (_, learnings) = briefing.split_once("## Recent Learnings\n").unwrap();
    assert!(learnings.lines().next().unwrap().contains(&said_twice[0][..8]), "{learnings}");
    assert!(!learnings.contains("sqlx") && learnings.len() < 3200, "{learnings}");
    let left_out = 82 - learnings.matches("id: ").count();
    assert!(
        reply["systemMessage"].as_str().unwrap().contains(&format!("{left_out} learnings")),
        "{reply}"
    );

    assert_eq!(agent.prompt("Restyle the footer"), "");
    assert!(agent.prompt("Add a database migration with sqlx").contains("never by hand"));
}

#[test]
fn one_that_arrives_later_is_told_once_at_the_next_prompt() {
    let home = Home::new();
    let agent = home.agent();
    agent.start();
    home.say(RULE);
    assert!(agent.prompt("Restyle the footer").contains(RULE));
    assert_eq!(
        agent.prompt("Now use dbmate in this repo to add a table").matches("id: ").count(),
        0
    );
}

#[test]
fn only_what_a_person_took_up_is_written_and_a_host_that_reads_it_is_not_told_it() {
    let home = Home::new();
    home.say(RULE);
    home.add_learning("Prices are in cents", &[]);
    home.ok(&["learnings", "write"]);
    let file = std::fs::read_to_string(home.project.join("AGENTS.md")).unwrap();
    assert!(file.contains("cents") && !file.contains("dbmate"), "{file}");
    let told = home.told_to_codex();
    assert!(!told.contains("cents") && told.contains(&format!("{RULE} (")), "{told}");
    assert!(home.agent().start().contains("cents"));
}

#[test]
fn a_learning_is_retired_even_if_pinned_and_accepted_again() {
    let home = Home::new();
    let id = home.add_learning(RULE, &["--pin"]);
    assert!(home.run(&["learnings", "retire", &id, "nonesuch"]).failed().contains("nonesuch"));
    assert_eq!(home.in_use(), [RULE]);
    home.ok(&["learnings", "retire", &id]);
    assert_eq!(home.in_use(), NONE);
    assert_eq!(home.column(&["learnings", "--retired"], "status"), ["retired"]);
    home.ok(&["learnings", "accept", &id]);
    assert_eq!(home.in_use(), [RULE]);
}

#[test]
fn stats_count_a_rule_that_had_to_be_said_again() {
    let home = Home::new();
    home.say(RULE);
    assert_eq!(home.column(&["stats"], "rules_repeated"), [0]);
    home.say(RULE);
    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.column(&["stats"], "rules_repeated"), [1]);
}

#[test]
fn a_running_session_hears_once_of_an_edit_a_replacement_and_a_return() {
    let home = Home::new();
    let id = home.add_learning("Use pnpm, not yarn", &[]);
    let agent = home.agent();
    agent.start();
    let hears = |news: &[&str]| {
        let told = agent.prompt("Restyle the footer");
        assert!(news.iter().all(|it| told.contains(it)), "{told}");
        assert_eq!(agent.prompt("Restyle the header"), "");
    };
    home.ok(&["learnings", "rate", &id, "1"]);
    assert_eq!(agent.prompt("Restyle the menu"), "");
    home.ok(&["learnings", "edit", &id, "Use pnpm, not npm"]);
    hears(&["Now reads: Use pnpm, not npm"]);
    let new = home.add_learning("Use npm, not pnpm", &[]);
    hears(&[
        "No longer holds: Use pnpm, not npm",
        &format!("replaced by {}", &new[..8]),
        "Use npm, not pnpm",
    ]);
    home.ok(&["learnings", "accept", &id]);
    hears(&["No longer holds: Use npm, not pnpm", "Use pnpm, not npm"]);
}
