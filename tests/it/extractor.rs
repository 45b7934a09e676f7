//! The model extractor, with a shell script as the model.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::{BINARY, Home, eventually};

const PROMPT: &str = "The totals are off because prices are kept in cents";
/// Keeps each prompt, then prints the answer.
pub const RECORDING: &str =
    r#"cat > "$(mktemp "$HOME/calls/$(date +%s%N).XXX")"; cat "$HOME/answer""#;

pub fn home_with(command: &str) -> Home {
    let home =
        Home::new().with("ORION_EXTRACTOR", "command").with("ORION_EXTRACTOR_COMMAND", command);
    fs::create_dir(home.root.join("calls")).unwrap();
    set_answer(
        &home,
        json!([{"content": "Prices are in cents", "kind": "convention", "quote": "prices are  kept in cents"}]),
    );
    home
}

/// With a `claude` on PATH that refuses a line break in an argument, as a `.cmd` file does.
pub fn home_with_claude() -> Home {
    let home = Home::new();
    fs::create_dir(home.root.join("calls")).unwrap();
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *'\n'*) exit 9;; esac\n{RECORDING}\n! grep -q is_error \"$HOME/answer\"\n"
    );
    let file = home.write("bin/claude", script);
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}/bin:/usr/bin:/bin", home.root.display());
    home.with("PATH", path)
}

pub fn verbose_answer() -> String {
    let learnings =
        json!([{"content": "Prices are in cents", "quote": "prices are kept in cents"}]);
    json!([{"type": "system"}, {"type": "result", "structured_output": {"learnings": learnings}}])
        .to_string()
}

pub fn limit_reached() -> String {
    json!({"type": "result", "counters": vec![0; 500], "is_error": true, "api_error_status": 429,
           "result": "Session limit: resets 3pm"})
    .to_string()
}

pub fn set_answer(home: &Home, learnings: Value) {
    home.write("answer", format!("Here it is:\n```json\n{}\n```", json!({"learnings": learnings})));
}

pub fn calls(home: &Home) -> Vec<String> {
    let mut paths: Vec<_> =
        fs::read_dir(home.root.join("calls")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// A session whose transcript is large enough for the model.
pub fn agent(home: &Home) -> Agent<'_> {
    let agent = home.agent();
    agent.line(json!({"type": "api-request", "padding": "x".repeat(11_000)}));
    agent
}

fn turn(agent: &Agent, prompt: &str) {
    agent.prompt(prompt);
    agent.answer("I see.");
}

fn is_running(pid: &str) -> bool {
    fs::read_to_string(Path::new("/proc").join(pid.trim()).join("stat"))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn the_model_reads_each_turn_once_redacted_with_context_and_known_learnings() {
    let home = home_with(RECORDING);
    let agent = agent(&home);
    turn(&agent, &format!("{PROMPT}, token=abcd1234efgh"));
    turn(&agent, "Now show prices with two decimals");
    let [first, second] = &calls(&home)[..] else { panic!("{:?}", calls(&home)) };
    assert!(
        first.contains(&format!(
            "<excerpt>\nPERSON: {PROMPT}, token=[REDACTED]\n\nAGENT: I see.\n</excerpt>"
        )),
        "{first}"
    );
    assert!(
        second.contains("<known>\n- Prices are in cents")
            && second.contains(&format!("<earlier>\nPERSON: {PROMPT}")),
        "{second}"
    );
    // The second answer quotes what is only context, so it is dropped.
    let [learning] = &home.list(&["learnings"])[..] else { panic!() };
    assert_eq!(
        (&learning["origin"], &learning["times_seen"], &learning["source"]["line"]),
        (&json!("model"), &json!(1), &json!(2))
    );
}

#[test]
fn no_model_is_called_unasked() {
    let home = home_with(RECORDING).with("ORION_EXTRACTOR", "");
    let agent = agent(&home);
    for _ in 0..1000 {
        agent.user(PROMPT).says("I see.");
    }
    turn(&agent, PROMPT);
    assert_eq!(calls(&home).len(), 0);
}

#[test]
fn small_scripted_and_imported_transcripts_cost_nothing() {
    let home = home_with(RECORDING);
    turn(&home.agent(), PROMPT);
    let script = agent(&home);
    script.line(json!({"type": "user", "promptSource": "sdk", "message": {"content": PROMPT}}));
    script.answer("I see.");
    let old = agent(&home);
    home.import(old.user(PROMPT));
    home.ok(&["process-turn"]);
    assert_eq!(calls(&home).len(), 0);
    home.ok(&["import", "--rebuild", "--extract", old.path.to_str().unwrap()]);
    assert_eq!(calls(&home).len(), 1);
}

#[test]
fn an_answer_that_is_not_yet_in_the_transcript_is_read_too() {
    let home = home_with(RECORDING);
    let agent = agent(&home);
    agent.prompt(PROMPT);
    agent.fire(
        "stop-turn",
        "Stop",
        json!({"last_assistant_message": "Dividing by 100 mended it."}),
    );
    home.ok(&["process-turn"]);
    assert!(calls(&home)[0].contains("AGENT: Dividing by 100 mended it."));
}

#[test]
fn long_stretches_go_in_pieces_within_the_daily_cap() {
    let home = home_with(RECORDING).with("ORION_EXTRACTOR_DAILY_CALLS", "2");
    let agent = agent(&home);
    for number in 0..3 {
        agent.user(&format!("Part {number}: {}", "word ".repeat(3000)));
    }
    agent.answer("I see.");
    let parts: Vec<bool> = calls(&home)
        .iter()
        .enumerate()
        .map(|(at, call)| call.contains(&format!("<excerpt>\nPERSON: Part {at}")))
        .collect();
    assert_eq!(parts, [true, true]);
    assert!(
        home.run(&["doctor"])
            .stdout
            .contains("2 of 2 model calls today, so the daily cap is reached; 1 session waiting")
    );
}

#[test]
fn a_failed_answer_is_retried_and_given_up_after_five_tries() {
    let home = home_with(RECORDING);
    let answer = fs::read(home.root.join("answer")).unwrap();
    home.write("answer", "Sorry, {no}");
    let agent = agent(&home);
    turn(&agent, PROMPT);
    assert!(home.run(&["doctor"]).stdout.contains("failed: the extractor printed no JSON object"));
    home.write("answer", answer);
    home.ok(&["process-turn"]);
    assert_eq!(home.list(&["learnings"]).len(), 1);

    let before = calls(&home).len();
    home.write("answer", "");
    turn(&agent, "Now show prices with two decimals");
    (0..7).for_each(|_| drop(home.ok(&["process-turn"])));
    assert_eq!(calls(&home).len() - before, 5);
}

#[test]
fn a_limit_is_shown_and_waited_out_and_a_verbose_answer_is_read() {
    let home = home_with_claude()
        .with("ORION_EXTRACTOR", "claude")
        .with("ORION_EXTRACTOR_DAILY_CALLS", "3");
    home.write("answer", limit_reached());
    turn(&agent(&home), PROMPT);
    (0..7).for_each(|_| drop(home.ok(&["process-turn"])));
    let report = home.run(&["doctor"]).stdout;
    assert!(report.contains("(HTTP 429) Session limit: resets 3pm"), "{report}");

    // Only the person's command tries during the pause.
    let before = calls(&home).len();
    home.write("answer", verbose_answer());
    let other = agent(&home);
    other.prompt("Now show prices with two decimals");
    other.fire("stop-turn", "Stop", json!({"last_assistant_message": "I see."}));
    eventually("the drainer", || home.turns().concat().contains("two decimals").then_some(()));
    assert_eq!(calls(&home).len(), before);
    home.ok(&["process-turn"]);
    assert_eq!(home.in_use(), ["Prices are in cents"]);
}

#[test]
fn ratings_count_only_for_what_the_session_was_shown() {
    let home = home_with(RECORDING);
    let ids = ["Prices are in euros", "Logos are blue"]
        .map(|text| home.run(&["learnings", "add", text, "--json"]).json()["id"].clone());
    home.write(
        "answer",
        json!({"learnings": [], "ratings": ids.clone().map(|id| json!({"id": id, "score": -3}))})
            .to_string(),
    );
    turn(&agent(&home), PROMPT);
    assert!(
        calls(&home)[0].contains(&format!(
            "<shown>\n- Prices are in euros (id: {})",
            ids[0].as_str().unwrap()
        ))
    );
    assert_eq!(ids.map(|id| home.show(id.as_str().unwrap())["rating"].clone()), [-3, 0]);
}

#[test]
fn many_stops_start_one_extractor_and_its_whole_group_ends_at_the_deadline() {
    let home = home_with(r#"sleep 600 & echo $! >> "$HOME/pids"; wait"#)
        .with("ORION_EXTRACTOR_TIMEOUT_MS", "1500");
    let agent = agent(&home);
    agent.prompt(PROMPT);
    let running = || {
        fs::read_to_string(home.root.join("pids"))
            .unwrap_or_default()
            .lines()
            .filter(|pid| is_running(pid))
            .count()
    };
    for _ in 0..200 {
        agent.fire("stop-turn", "Stop", json!({"last_assistant_message": "I see."}));
        assert!(running() <= 1);
    }
    home.ok(&["process-turn"]);
    assert!(home.root.join("pids").exists());
    eventually("the extractor's children to end", || (running() == 0).then_some(()));
}

#[test]
fn the_extractor_dies_with_a_killed_worker_and_its_turns_wait() {
    let home = home_with(&format!(
        r#"[ -e "$HOME/pids" ] || {{ sleep 600 & echo $! $PPID > "$HOME/pids"; wait; }}; {RECORDING}"#
    ));
    let agent = agent(&home);
    agent.prompt(PROMPT);
    agent.fire("stop-turn", "Stop", json!({}));
    let pids = eventually("the extractor", || {
        fs::read_to_string(home.root.join("pids")).ok().filter(|pids| pids.ends_with('\n'))
    });
    let (sleeper, worker) = pids.trim().split_once(' ').unwrap();
    assert!(home.program("kill").args(["-KILL", worker]).status().unwrap().success());
    eventually("the extractor's child to end", || (!is_running(sleeper)).then_some(()));
    home.ok(&["process-turn"]);
    assert_eq!(home.column(&["learnings"], "times_seen"), [1]);
}

#[test]
fn a_nested_agent_is_neither_registered_nor_imported() {
    let home = home_with(&format!(
        "{RECORDING}; {BINARY} session-register --session-id nested < /dev/null > /dev/null"
    ));
    let agent = agent(&home);
    turn(&agent, PROMPT);
    home.transcript().user(&calls(&home)[0]).says("{}");
    home.ok(&["import"]);
    assert_eq!(
        (calls(&home).len(), home.column(&["sessions", "--all"], "id")),
        (1, vec![json!(agent.id)])
    );
}

#[test]
fn a_command_with_a_secret_is_not_stored_and_waits_for_a_process_that_has_it() {
    let command = format!("API_KEY=hunter2hunter2; {RECORDING}");
    let home = home_with(&command);
    home.write("answer", "");
    turn(&agent(&home), PROMPT);
    let stored: String = home
        .store()
        .query_row("SELECT settings || local FROM extractions, sessions", [], |row| row.get(0))
        .unwrap();
    assert!(!stored.contains("hunter2"), "{stored}");
    set_answer(&home, json!([{"content": "Prices are in cents", "quote": "cents"}]));
    let home = home.with("ORION_EXTRACTOR_COMMAND", "").with("ORION_EXTRACTOR", "");
    home.ok(&["process-turn"]);
    assert_eq!(home.list(&["learnings"]).len(), 0);
    let home = home.with("ORION_EXTRACTOR_COMMAND", command);
    home.ok(&["process-turn"]);
    assert_eq!(home.list(&["learnings"]).len(), 1);
}

#[test]
fn a_quote_from_fenced_text_teaches_nothing() {
    let home = home_with(RECORDING);
    turn(&agent(&home), &format!("Look at this\n```\n{PROMPT}\n```"));
    assert_eq!((calls(&home).len(), home.list(&["learnings"]).len()), (1, 0));
}
