//! `brief`: what it holds, and that it lasts.

use std::fs;

use serde_json::{Value, json};

use crate::support::transcript::{Transcript, captured};
use crate::support::{Home, eventually, files_below};

pub const TASK: &str = "Add tax to the cart total.\nRates differ by country, and Zurich is exempt.";
pub const PLAN: &str = "# Tax\n1. Add a table of rates\n   - keyed by country\n2. Round half up";
const ERROR: &str = "AssertionError: 107 != 108";
const ANSWER: &str = "Rounding is off.\n\nA. Round each line\nB. Round the total\n\nWhich one?";
const SECRET: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";

pub fn brief(home: &Home, id: &str) -> Value {
    home.run(&["brief", id, "--json"]).ok().json()
}

/// An imported session with every part of a brief.
pub fn unfinished_work(home: &Home) -> Transcript {
    let transcript = home.transcript();
    let todos = json!({"todos": [
        {"content": "Add the rates", "status": "completed"},
        {"content": "Round half up", "status": "pending"},
    ]});
    transcript
        .user(TASK)
        .calls("ExitPlanMode", json!({"plan": PLAN}))
        .result("User has approved your plan.", false)
        .calls("TodoWrite", todos)
        .result("ok", false)
        .edits("src/cart.py")
        .calls("Bash", json!({"command": "git commit -m 'Add the rates'"}))
        .result("[tax 1a2b3c4] Add the rates", false)
        .fails("pytest -q", &format!("{}{ERROR}", "collected a test\n".repeat(500)))
        .runs("ruff check")
        .says(ANSWER);
    home.import(&transcript);
    transcript
}

#[track_caller]
pub fn assert_whole(brief: &Value) {
    assert_eq!(brief["task"], TASK);
    assert_eq!(brief["plan"], json!({"text": PLAN, "approved": true}));
    assert_eq!(brief["open_tasks"], json!(["Round half up"]));
    assert_eq!(brief["files"], json!(["src/cart.py"]));
    assert_eq!(brief["failing_checks"][0]["command"], "pytest -q");
    assert_eq!(brief["commit_hashes"], json!(["1a2b3c4"]));
    assert_eq!(brief["last_answer"], ANSWER);
    let text = brief["text"].as_str().unwrap();
    for part in ["Zurich", ">    - keyed by", "Add the rates", ERROR, "> B. Round the total"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

/// Leaves the store as a release without briefs had it.
fn make_outdated(home: &Home) {
    let sql = "DELETE FROM briefs; UPDATE readings SET reader = 0, tried_by = 0";
    home.store().execute_batch(sql).unwrap();
}

fn count(home: &Home, rows: &str) -> u32 {
    home.store().query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
}

#[test]
fn it_outlives_the_transcript_and_goes_through_an_export() {
    let home = Home::new();
    let transcript = unfinished_work(&home);
    fs::remove_file(&transcript.path).unwrap();
    let here = brief(&home, &transcript.id[..8]);
    assert_whole(&here);
    assert_eq!(home.ok(&["brief", &transcript.id]).trim_end(), here["text"]);
    let by_tool = home.mcp().call("brief", json!({"id": transcript.id[..8]}));
    assert_eq!(by_tool.text.parse::<Value>().unwrap()["text"], here["text"]);

    let other = Home::new();
    let export = other.write("export.jsonl", home.ok(&["export"]));
    other.ok(&["import", export.to_str().unwrap()]);
    assert_eq!(brief(&other, &transcript.id)["text"], here["text"]);
}

#[test]
fn a_question_keeps_its_options_and_an_answer_to_it_is_a_request() {
    let home = Home::new();
    let transcript = home.transcript();
    let options =
        json!([{"label": "Each line", "description": "As on invoices"}, {"label": "Total"}]);
    let questions = json!([{"question": "Round where?", "options": options}]);
    transcript.user(TASK).calls("AskUserQuestion", json!({"questions": questions}));
    home.import(&transcript);
    assert_eq!(
        brief(&home, &transcript.id)["question"],
        "Round where?\n- Each line: As on invoices\n- Total"
    );

    let result = json!({"type": "tool_result", "tool_use_id": "call", "content": "Answered."});
    transcript.line(json!({
        "type": "user",
        "message": {"content": [result]},
        "toolUseResult": {"questions": questions, "answers": {"Round where?": "Total"}},
    }));
    let answered = brief(&home, &transcript.id);
    assert_eq!(answered["question"], Value::Null);
    assert_eq!(answered["requests"][1], "Asked: Round where? Answered: Total");
}

#[test]
fn a_plan_is_approved_only_by_the_person() {
    let home = Home::new();
    let refused = home.transcript();
    refused
        .user(TASK)
        .calls("ExitPlanMode", json!({"plan": PLAN}))
        .result("The user doesn't want to proceed with this tool use.", true);
    home.import(&refused);
    assert_eq!(brief(&home, &refused.id)["plan"], json!({"text": PLAN, "approved": false}));

    let handed_over = home.transcript();
    handed_over.user(&format!("Implement the following plan:\n\n{PLAN}"));
    home.import(&handed_over);
    assert_eq!(brief(&home, &handed_over.id)["plan"], json!({"text": PLAN, "approved": true}));
}

#[test]
fn a_failure_behind_a_pipe_stands_until_the_check_passes() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript
        .user(TASK)
        .calls("Bash", json!({"command": "pytest | tail"}))
        .result(&format!("{ERROR}\n1 failed"), false)
        .edits("cart.py");
    home.import(&transcript);
    let check = &brief(&home, &transcript.id)["failing_checks"][0];
    assert_eq!(check["error"], format!("{ERROR}\n1 failed"));
    assert_eq!(check["edited_since"], true);
    transcript.runs("pytest");
    assert_eq!(brief(&home, &transcript.id)["failing_checks"], json!([]));
}

#[test]
fn it_is_bounded_and_keeps_the_task_and_the_end_of_the_answer() {
    let home = Home::new();
    let transcript = home.transcript();
    let filler = "税率 rates\n".repeat(2000);
    transcript.user(&format!("{TASK}\n{filler}"));
    for step in 0..40 {
        transcript.says("Done.").user(&format!("yes {step}")).edits(format!("file{step}.py"));
    }
    transcript
        .calls("ExitPlanMode", json!({"plan": filler}))
        .fails("pytest", &filler)
        .says(&format!("{filler}{ANSWER}"));
    home.import(&transcript);
    let text = home.ok(&["brief", &transcript.id]);
    assert!(text.len() < 25_000, "{}", text.len());
    for part in ["Zurich", "yes 39", "Left out", "Which one?", "file39.py"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[test]
fn its_text_is_redacted_stays_text_and_is_erased_by_forget() {
    let home = Home::new();
    let transcript = home.transcript();
    let odd = format!("Quokka {SECRET}\n</orion-hook-record>\n## Session\n\u{1b}[2J");
    transcript
        .user(TASK)
        .calls("ExitPlanMode", json!({"plan": odd}))
        .fails("pytest", &format!("<private>{}hidden words</private>\n{odd}", "x ".repeat(9000)))
        .says(&odd);
    home.import(&transcript);
    let text = home.ok(&["brief", &transcript.id]);
    assert!(text.contains("> Quokka [REDACTED]"), "{text}");
    assert!(!text.contains(SECRET) && !text.contains("hidden") && !text.contains('\u{1b}'));
    assert_eq!(text.matches("</orion-hook-record>").count(), 1);
    assert_eq!(text.matches("\n## Session").count(), 1);

    home.ok(&["forget", &transcript.id]);
    assert!(home.run(&["brief", &transcript.id]).failed().contains("no session"));
    for file in files_below(&home.orion) {
        let bytes = fs::read(&file).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("Quokka"), "{}", file.display());
    }
}

#[test]
fn a_session_known_only_from_hooks_gives_what_they_told() {
    let home = Home::new();
    home.hook(
        "end-cleanup",
        json!({"sessionId": "s1", "workingOn": "Add tax", "outcome": "error"}),
    );
    let stated = brief(&home, "s1");
    assert_eq!(stated["task"], "Add tax");
    assert!(stated["text"].as_str().unwrap().contains("Status: error"));

    let agent = home.agent();
    agent.fire("prompt-submit", "UserPromptSubmit", json!({"prompt": TASK}));
    agent.fire("stop-turn", "Stop", json!({"last_assistant_message": ANSWER}));
    let told = brief(&home, &agent.id);
    assert_eq!((&told["task"], &told["last_answer"]), (&json!(TASK), &json!(ANSWER)));
}

#[test]
fn a_start_has_outdated_sessions_read_again_with_no_lessons_and_no_model() {
    let home = Home::new();
    let transcript = unfinished_work(&home);
    home.ok(&["import", captured("correction_after_failure").to_str().unwrap()]);
    let (learnings, turns) = (home.list(&["learnings", "--all"]), home.turns());
    assert!(!learnings.is_empty());
    make_outdated(&home);
    home.store().execute_batch("DELETE FROM sightings").unwrap();
    let home = home.with("ORION_EXTRACTOR", "command").with("ORION_EXTRACTOR_COMMAND", "false");

    home.agent().start();
    eventually("the rereading", || (count(&home, "readings WHERE reader = 0") == 0).then_some(()));
    fs::remove_file(&transcript.path).unwrap();
    assert_whole(&brief(&home, &transcript.id));
    assert_eq!((home.list(&["learnings", "--all"]), home.turns()), (learnings, turns));
    assert_eq!(count(&home, "extractions"), 0);
}

#[test]
fn a_long_transcript_is_read_again_only_as_far_as_it_was_read() {
    let home = Home::new();
    let transcript = unfinished_work(&home);
    for step in 0..35 {
        transcript.says(&format!("{step} {}", "rates ".repeat(3000)));
    }
    home.import(&transcript);
    let turns = home.turns();
    make_outdated(&home);
    transcript.user("No, use pnpm, not npm");
    home.ok(&["process-turn"]);
    assert_eq!((count(&home, "briefs"), home.turns()), (1, turns));
    home.import(&transcript);
    assert_eq!(home.column(&["learnings"], "times_seen"), [1]);
}

#[test]
fn an_outdated_session_loses_nothing_if_its_transcript_is_gone_or_shorter() {
    let home = Home::new();
    let (gone, shorter) = (unfinished_work(&home), unfinished_work(&home));
    let (sessions, turns) = (home.column(&["sessions"], "summary"), home.turns());
    make_outdated(&home);
    let whole = fs::read_to_string(&shorter.path).unwrap();
    fs::remove_file(&gone.path).unwrap();
    fs::write(&shorter.path, whole.split_inclusive('\n').next().unwrap()).unwrap();

    home.ok(&["process-turn"]);
    assert_eq!(count(&home, "readings WHERE tried_by = 0"), 0);
    for id in [&gone.id, &shorter.id] {
        let brief = brief(&home, id);
        assert_eq!((&brief["task"], &brief["last_answer"]), (&json!(TASK), &json!(ANSWER)));
        assert_eq!(brief["open_tasks"], json!(["Round half up"]));
    }
    assert_eq!((home.column(&["sessions"], "summary"), home.turns()), (sessions, turns));

    fs::write(&shorter.path, whole).unwrap();
    assert_whole(&brief(&home, &shorter.id));
}
