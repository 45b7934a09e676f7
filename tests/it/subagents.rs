//! A subagent's work counts for its parent, and the text that holds decisions is kept.

use std::fs;

use serde_json::json;

use crate::forget::is_on_disk;
use crate::support::Home;
use crate::support::transcript::Transcript;

const TASK: &str = "Add tax to the cart";

/// What `read` shows, each item with its speaker.
fn read(home: &Home, id: &str) -> Vec<String> {
    let items = home.list(&["read", id]);
    let text = |item: &serde_json::Value, key: &str| item[key].as_str().unwrap().to_owned();
    items.iter().map(|item| format!("{}: {}", text(item, "speaker"), text(item, "text"))).collect()
}

fn reports(parent: &Transcript, report: &str) {
    let content = json!([{"type": "text", "text": report}]);
    let block = json!({"type": "tool_result", "tool_use_id": "call", "content": content});
    // The host writes `status` first.
    let details = format!(r#"{{"status":"completed","agentId":"a1","content":{content}}}"#);
    let (message, at) = (json!({"content": [block]}), chrono::Utc::now().to_rfc3339());
    parent.append(format!(
        r#"{{"type":"user","timestamp":"{at}","message":{message},"toolUseResult":{details}}}"#
    ));
    parent.append("\n");
}

#[test]
fn its_edits_commits_checks_task_and_report_are_the_parents() {
    let home = Home::new();
    let parent = home.transcript();
    let subagent = parent.user(TASK).delegates("a1", "Never use floats in this repo.");
    subagent.says("I will look.").edits("rates.py").runs("git commit -m 'Add rates'");
    subagent.fails("pytest", "FAILED test_rates").says("Zanzibar has no rate.");
    reports(&parent, "Zanzibar has no rate.");
    parent.says("One rate is missing.");

    for arguments in [&["import"][..], &["import"], &["import", "--rebuild"]] {
        home.ok(arguments);
        assert_eq!(
            read(&home, &parent.id),
            [
                "person: Add tax to the cart",
                "subagent: Never use floats in this repo.",
                "tool: write rates.py",
                "tool: $ git commit -m 'Add rates'",
                "tool: $ pytest  (failed)\nFAILED test_rates",
                "subagent: Zanzibar has no rate.",
                "agent: One rate is missing.",
            ]
        );
    }
    let brief = home.ok(&["brief", &parent.id]);
    for part in ["rates.py", "Add rates", "FAILED test_rates"] {
        assert!(brief.contains(part), "{brief}");
    }
    assert!(!brief.contains("floats"), "{brief}");
    assert_eq!(home.column(&["sessions"], "id"), [&*parent.id]);
    assert_eq!(home.column(&["sessions", "--file", "rates.py"], "id"), [&*parent.id]);
    assert!(home.ok(&["search", "zanzibar"]).contains(&parent.id[..8]));
    assert!(home.list(&["learnings"]).is_empty());
    assert!(home.ok(&["export", "--all"]).contains("Zanzibar"));
    home.ok(&["forget", &parent.id]);
    assert!(!is_on_disk(&home, "Zanzibar"));
}

#[test]
fn a_check_that_the_parent_passes_later_is_not_failing() {
    let home = Home::new();
    let parent = home.transcript();
    parent.user(TASK).delegates("a1", "Try it").fails("pytest", "FAILED test_rates");
    parent.result("It fails.", false).edits("rates.py").runs("pytest").says("Tax is added.");
    assert_eq!(home.import(&parent)["outcome"], "completed");
    assert!(!home.ok(&["brief", &parent.id]).contains("test_rates"));
}

#[test]
fn one_in_the_background_is_read_on_although_its_parent_is_silent() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt(TASK);
    let subagent = agent.delegates("a1", "Write the rates");
    agent.result("Launched.", false);
    subagent.calls("Write", json!({"file_path": home.project.join("rates.py")}));
    agent.answer("It is under way.");
    home.ok(&["process-turn"]);
    subagent.result("Created.", false);
    assert!(home.ok(&["brief", &agent.id]).contains("rates.py"));

    agent.end("other");
    subagent.edits("zones.py").says("Both are written.");
    home.ok(&["import"]);
    assert_eq!(home.column(&["sessions", "--file", "zones.py"], "id"), [&*agent.id]);
    assert_eq!(
        read(&home, &agent.id)[1..5],
        [
            "subagent: Write the rates",
            "tool: write rates.py",
            "tool: write zones.py",
            "subagent: Both are written."
        ]
    );
}

#[test]
fn the_parents_own_lines_give_the_task_and_the_report_if_the_file_is_gone() {
    let home = Home::new();
    let parent = home.transcript();
    fs::remove_file(parent.user(TASK).delegates("a1", "Find the rates").path).unwrap();
    reports(&parent, "They are in rates.py.");
    let notice = "<task-notification>\n<result>0 &lt; rate</result>\n</task-notification>";
    parent.line(json!({"type": "user", "message": {"content": notice}}));
    home.import(&parent);
    assert_eq!(
        read(&home, &parent.id)[1..],
        ["subagent: Find the rates", "subagent: They are in rates.py.", "subagent: 0 < rate"]
    );
}

#[test]
fn nothing_is_kept_of_one_that_touches_an_excluded_project() {
    let home = Home::new();
    let secret = home.write("acme/billing.py", "");
    home.write("orion/config.toml", "exclude = ['~/acme']");
    let parent = home.transcript();
    let subagent = parent.user(TASK).delegates("a1", "See how zanzibar is billed");
    subagent.runs("echo zanzibar").edits(secret).says("It is zanzibar.");
    reports(&parent, "It is zanzibar.");
    parent.delegates("a2", "Write the rates").edits("rates.py");
    home.import(&parent);
    assert!(!is_on_disk(&home, "zanzibar") && !is_on_disk(&home, "billing.py"));
    assert_eq!(read(&home, &parent.id)[1..], ["subagent: Write the rates", "tool: write rates.py"]);
}

#[test]
fn a_secret_that_it_saw_is_masked_in_the_whole_session() {
    let home = Home::new();
    let parent = home.transcript();
    let subagent = parent.user(TASK).delegates("a1", "Find the login");
    subagent.calls("Bash", json!({"command": "env"})).result("DB_PASSWORD=Kx9wTr42zzQ", false);
    subagent.says("Use Kx9wTr42zzQ.");
    parent.result("Found.", false).says("It takes Kx9wTr42zzQ.");
    home.import(&parent);
    assert!(!is_on_disk(&home, "Kx9wTr42zzQ"));
}

#[test]
fn a_page_keeps_the_report_and_the_edits_of_one_that_did_too_much_to_show() {
    let home = Home::new();
    let parent = home.transcript();
    let subagent = parent.user(TASK).delegates("a1", "Write the rates");
    for number in 0..200 {
        subagent.runs(&format!("ls folder{number}"));
    }
    subagent.edits("rates.py").says("Written.");
    home.import(&parent);
    let page = home.ok(&["read", &parent.id, "--from", "2"]);
    assert!(["rates.py", "Written.", "--limit"].iter().all(|part| page.contains(part)), "{page}");
}

#[test]
fn plans_choices_summaries_and_messages_are_found_and_shown_but_are_no_lessons() {
    let home = Home::new();
    let session = home.transcript();
    let result = json!({"type": "tool_result", "tool_use_id": "call", "content": "Answered."});
    let answers = json!({"questions": [], "answers": {"Which store?": "Always use quokka"}});
    let filler = "The reason is long. ".repeat(150);
    session.user(TASK).calls("AskUserQuestion", json!({"questions": []}));
    session
        .line(json!({"type": "user", "message": {"content": [result]}, "toolUseResult": answers}));
    session.calls("ExitPlanMode", json!({"plan": "Never use wombat here."})).result("Yes.", false);
    session.runs(&format!("git commit -m 'Add tax\n\n{filler}numbat'"));
    session.runs(&format!("gh pr create --title Tax --body '{filler}dingo'"));
    let summary = json!({"content": "Never use echidna in this repo."});
    session.line(json!({"type": "user", "isCompactSummary": true, "message": summary}));
    home.import(&session);

    let items = home.list(&["read", &session.id, "--limit", "20"]);
    for (word, speaker) in [
        ("quokka", "choice"),
        ("wombat", "plan"),
        ("numbat", "tool"),
        ("dingo", "tool"),
        ("echidna", "summary"),
    ] {
        assert!(home.ok(&["search", word]).contains(&session.id[..8]), "{word}");
        let holders = items.iter().filter(|item| item["text"].as_str().unwrap().contains(word));
        assert_eq!(holders.map(|item| &item["speaker"]).collect::<Vec<_>>(), [speaker]);
    }
    assert!(home.ok(&["brief", &session.id]).contains("quokka"));
    assert!(home.list(&["learnings"]).is_empty());
}
