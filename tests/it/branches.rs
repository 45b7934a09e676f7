//! A briefing is about the branch that is checked out.

use serde_json::json;

use crate::support::transcript::Transcript;
use crate::support::{Home, Run};

/// A finished session on a new or an existing branch, which stays checked out. Returns its short id.
fn work(home: &Home, branch: &str, task: &str, answer: &str) -> String {
    home.git("shop", &["checkout", "-q", "-B", branch]);
    let agent = home.agent();
    agent.prompt(task);
    agent.answer(answer);
    agent.end("other");
    agent.id[..8].to_owned()
}

fn briefing_on(home: &Home, branch: &str) -> String {
    home.git("shop", &["checkout", "-q", "-B", branch]);
    home.agent().start()
}

fn script(home: &Home) -> Transcript {
    let script = home.transcript();
    script.line(json!({"type": "user", "entrypoint": "sdk-cli", "message": {"role": "user", "content": "Rate this diff"}}));
    script.says("It is fine.");
    script
}

#[test]
fn a_feature_branch_is_told_its_own_story_and_no_other() {
    let home = Home::with_repository();
    let first = work(&home, "tax", "Explain how tax is rounded", "Half up, for each item.");
    let second = work(&home, "tax", "Explain which goods are exempt", "Books and bread.");
    let logo = work(&home, "logo", "Explain the colours of the logo", "Blue and gold.");

    let briefing = briefing_on(&home, "tax");
    assert!(briefing.find(&second).unwrap() < briefing.find(&first).unwrap(), "{briefing}");
    assert!(briefing.contains("Books and bread.") && !briefing.contains("Half up"), "{briefing}");
    assert!(!briefing.contains(&logo), "{briefing}");

    let briefing = briefing_on(&home, "new");
    assert!(!briefing.contains("id:") && briefing.contains("`search`"), "{briefing}");
}

#[test]
fn a_branchs_pull_request_is_named() {
    let home = Home::with_repository();
    home.git("shop", &["checkout", "-q", "-b", "tax"]);
    let agent = home.agent();
    agent.prompt("Add tax to the cart");
    let url = "https://github.com/team/shop/pull/7";
    agent.line(json!({"type": "pr-link", "prUrl": url, "prNumber": 7}));
    agent.answer("Opened.");
    agent.end("other");
    work(&home, "tax", "Explain which goods are exempt", "Books and bread.");
    assert!(briefing_on(&home, "tax").contains(&format!("pull request: {url}")));
}

#[test]
fn the_default_branch_is_told_only_its_last_session_however_many_scripts_ran_since() {
    let home = Home::with_repository();
    let older = work(&home, "main", "Explain how tax is rounded", "Half up.");
    let last = work(&home, "main", "Explain which goods are exempt", "Books and bread.");
    for _ in 0..12 {
        script(&home);
    }
    home.ok(&["import"]);
    let helper = json!({"hook_event_name": "UserPromptSubmit", "session_id": "helper-thread", "turn_id": "1",
        "transcript_path": null, "cwd": home.project, "prompt": "Write a title for this chat"});
    for (hook, event) in [("prompt-submit", "UserPromptSubmit"), ("stop-turn", "Stop")] {
        let mut payload = helper.clone();
        (payload["hook_event_name"], payload["last_assistant_message"]) =
            (json!(event), json!("Tax"));
        Run::of(&mut home.command(&[hook, "--strict", "--host", "codex"]), payload.to_string())
            .ok();
    }
    let briefing = briefing_on(&home, "main");
    assert!(briefing.contains(&last) && briefing.matches("id: ").count() == 1, "{briefing}");
    assert!(!briefing.contains(&older));
}

#[test]
fn a_finished_script_that_changed_nothing_is_never_named() {
    let home = Home::new();
    home.import(&script(&home));
    assert!(!home.agent().start().contains("id: "));
}

#[test]
fn a_thread_that_nobody_takes_up_is_only_counted_unless_its_branch_or_its_changes_are_there() {
    let home = Home::with_repository();
    home.git("shop", &["checkout", "-q", "-b", "tax"]);
    let mut agent = home.agent();
    agent.prompt("Add tax to the cart");
    agent.edits("cart.py").calls("Bash", json!({"command": "pytest"}));
    agent.kill();
    let is_offered_on = |branch| briefing_on(&home, branch).contains("**Add tax to the cart**");
    for number in 0..10 {
        assert!(is_offered_on("main"), "after {number}");
        work(&home, "main", &format!("Explain module{number}"), "It is small.");
    }
    assert!(!is_offered_on("main") && briefing_on(&home, "main").contains("1 open thread"));
    assert!(is_offered_on("tax"));
    home.write("shop/cart.py", "tax\n");
    assert!(is_offered_on("main"));
    home.git("shop", &["checkout", "cart.py"]);
    assert!(!is_offered_on("main"));
}

#[test]
fn a_command_that_the_instruction_file_names_is_left_out() {
    let home = Home::new();
    for _ in 0..2 {
        home.import(
            home.transcript().user("Tidy up").runs("cargo test").runs("cargo clippy").says("Done."),
        );
    }
    home.write("shop/CLAUDE.md", "@AGENTS.md\n");
    home.write("shop/AGENTS.md", "Run `cargo test`.\n");
    let briefing = home.agent().start();
    assert!(briefing.contains("sessions: `cargo clippy`\n"), "{briefing}");
}

#[test]
fn a_prompt_is_answered_while_another_process_holds_the_write_lock() {
    let home = Home::new().with("ORION_DEADLINE_MS", "6000");
    home.add_learning("Run database migrations with sqlx, never by hand", &[]);
    let (agent, store) = (home.agent(), home.store());
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    let payload =
        agent.payload("UserPromptSubmit", json!({"prompt": "Add a database migration with sqlx"}));
    let reply = Run::of(&mut home.command(&["prompt-submit"]), payload).ok();
    assert!(reply.stdout.contains("never by hand"), "{}", reply.stdout);
}

#[test]
fn a_session_that_only_carried_out_an_approved_plan_is_no_script() {
    let home = Home::new();
    home.import(home.transcript().user("Explain how tax is rounded").says("Half up."));
    let plan = "Implement the following plan:\n\n# Plan: Log each refund\n\nEdit cart.py.";
    let session = home.import(home.transcript().user(plan).edits("cart.py").says("Done."));
    let briefing = home.agent().start();
    assert!(briefing.contains(&session["id"].as_str().unwrap()[..8]), "{briefing}");
}
