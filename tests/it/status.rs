//! `status`, and a bare `orion-hook`, with Claude Code's payloads. `hosts/` has the others'.

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::agent::Agent;

const TASK: &str = "Add tax to the cart total";
const LIMIT: &str = "API Error: Request rejected (429)";

/// For each running session, what it needs, or else its state.
#[track_caller]
pub fn needs(home: &Home) -> Vec<String> {
    let describe = |row: &Value| match row["needs"].as_str() {
        Some(need) => format!("{need}: {}", row["detail"].as_str().unwrap_or_default()),
        None => row["state"].as_str().unwrap().to_owned(),
    };
    home.list(&["status"]).iter().map(describe).collect()
}

pub fn hits_limit(agent: &Agent) {
    let error = json!({"error": "rate_limit", "last_assistant_message": LIMIT});
    agent.fire("stop-turn", "StopFailure", error);
}

fn notifies(agent: &Agent, kind: &str) {
    let notice = json!({"notification_type": kind, "message": "Claude needs your permission"});
    agent.fire("notify", "Notification", notice);
}

fn asks_to_run(agent: &Agent, command: &str) {
    agent.prompt(TASK);
    agent.calls("Bash", json!({"command": command}));
    notifies(agent, "permission_prompt");
}

#[test]
fn the_sessions_of_all_projects_are_listed_and_those_that_need_the_person_come_first() {
    let home = Home::new();
    assert_eq!(home.ok(&["status", "--line"]), "");
    home.write("api/.git/HEAD", "ref: refs/heads/tax\n");
    let (asking, limited) = (home.agent_in("api"), home.agent());
    let (working, idle) = (home.agent(), home.agent());
    limited.prompt("Write the release notes");
    hits_limit(&limited);
    asks_to_run(&asking, "make deploy");
    working.prompt("Tidy the imports");
    idle.prompt("Rename the cart module");
    idle.edits("cart.py");
    idle.answer("It is renamed. Shall I also commit it?");

    let error = format!("error: {LIMIT}");
    assert_eq!(needs(&home), ["permission: make deploy", &error, "working", "idle"]);
    let rows = home.list(&["status"]);
    let expected = json!({
        "id": asking.id, "project": asking.cwd, "branch": "tax", "host": "claude",
        "working_on": TASK, "state": "waiting", "needs": "permission", "detail": "make deploy",
        "since": rows[0]["since"],
    });
    assert_eq!(rows[0], expected);
    assert_eq!(
        home.ok(&["status", "--line"]),
        "2 need you: api (permission: make deploy), \
         shop (error: API Error: Request rejected (…) · 1 working · 1 idle\n"
    );
    let overview = home.ok(&[]);
    assert!(overview.starts_with(&format!("Waiting for you:\n{}  {TASK}", &asking.id[..8])));
    assert_eq!(overview.matches("Write the release notes").count(), 1, "{overview}");
    assert!(!overview.contains("Tidy") && !overview.contains("No open threads"), "{overview}");

    notifies(&limited, "idle_prompt");
    assert_eq!(home.list(&["status"])[1], rows[1]);
    limited.prompt("Go on");
    assert_eq!(needs(&home), ["permission: make deploy", "working", "working", "idle"]);
}

#[test]
fn a_wait_for_permission_ends_however_the_session_goes_on() {
    type Step = fn(&mut Agent);
    let refusal: Step = |agent| {
        agent.result("The user doesn't want to proceed with this tool use.", true);
        agent.user("[Request interrupted by user for tool use]");
    };
    let cases: [(Step, &[&str]); 9] = [
        (|agent| _ = agent.line(json!({"type": "call-started"})), &["working"]),
        (|agent| _ = agent.result("ok", false), &["working"]),
        (|agent| _ = agent.fire("post-tool", "PostToolUse", json!({})), &["working"]),
        (|agent| _ = agent.fire("pre-tool", "PreToolUse", json!({})), &["working"]),
        (|agent| _ = agent.prompt("Use the other script"), &["working"]),
        (refusal, &["idle"]),
        (|agent| agent.end("other"), &[]),
        (|agent| agent.kill(), &[]),
        (|agent| _ = agent.line(json!({"type": "last-prompt"})), &["permission: make"]),
    ];
    for (number, (step, expected)) in cases.into_iter().enumerate() {
        let home = Home::new();
        let mut agent = home.agent();
        asks_to_run(&agent, "make");
        assert_eq!(needs(&home), ["permission: make"]);
        step(&mut agent);
        let is_shown = home.ok(&["status", "--line"]).contains("needs you");
        assert_eq!(is_shown, expected == ["permission: make"], "case {number}");
        assert_eq!(needs(&home), expected, "case {number}");
    }
}

#[test]
fn a_question_is_shown_until_it_is_answered() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt(TASK);
    agent.calls("AskUserQuestion", json!({"questions": [{"question": "Which rate?"}]}));
    assert_eq!(needs(&home), ["answer: Which rate?"]);
    notifies(&agent, "permission_prompt");
    assert_eq!(needs(&home), ["answer: Which rate?"]);
    agent.result("Your questions have been answered", false);
    assert_eq!(needs(&home), ["working"]);
    agent.calls("ExitPlanMode", json!({"plan": "Add a table"}));
    assert_eq!(needs(&home), ["answer: Approve the plan?"]);
    agent.result("Approved", false).edits("cart.py");
    agent.answer("The field is in. Which country comes first?");
    assert_eq!(needs(&home), ["answer: Which country comes first?"]);
    agent.prompt("Norway");
    assert_eq!(needs(&home), ["working"]);
}

#[test]
fn a_subagent_waits_while_another_one_works() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt(TASK);
    let (asking, other) = (agent.delegates("a", "Deploy it"), agent.delegates("b", "Test it"));
    asking.calls("Bash", json!({"command": "make deploy"}));
    notifies(&agent, "permission_prompt");
    other.runs("ls").calls("Bash", json!({"command": "pytest"}));
    agent.fire("pre-tool", "PreToolUse", json!({"agent_id": "b"}));
    assert_eq!(needs(&home), ["permission: make deploy"]);
    asking.result("ok", false);
    assert_eq!(needs(&home), ["working"]);
}

#[test]
fn no_secret_escape_or_format_is_printed() {
    let home = Home::new();
    let folder = if cfg!(windows) { "#[fg=red]" } else { "#[fg=red]\u{1b}[2J\n" };
    home.write(format!("{folder}/a"), "");
    let agent = home.agent_in(folder);
    let token = "ghp_a1B2c3D4e5F6g7H8i9J0";
    asks_to_run(&agent, &format!("#(id)\n\u{1b}]0;x\u{7}\u{9b} {token} #{{pid}}"));

    let line = home.ok(&["status", "--line"]);
    assert!(line.contains("(id)") && line.contains("[REDACTED]") && !line.contains('#'), "{line}");
    assert!(!line.trim_end().contains(char::is_control), "{line:?}");
    for output in [home.ok(&["status"]), home.ok(&["status", "--json"]), home.ok(&[])] {
        assert!(!output.contains(token) && !output.contains(['\u{1b}', '\u{7}']), "{output:?}");
    }
}

#[test]
fn nothing_of_an_excluded_project_is_shown_or_stored() {
    let home = Home::new();
    let secret = home.write("acme/merger.md", "");
    let inside = home.agent_in("acme");
    asks_to_run(&inside, "make");
    home.write("orion/config.toml", "exclude = ['~/acme']");
    assert!(needs(&home).is_empty());

    let command = format!("cat {}", secret.display());
    let agent = home.agent();
    asks_to_run(&agent, &command);
    assert!(needs(&home)[0].starts_with("permission"));
    let request = json!({"session_id": "s2", "turn_id": "t", "hook_event_name": "PermissionRequest",
        "cwd": home.project, "transcript_path": home.root.join("rollout-1.jsonl"),
        "tool_name": "Bash", "tool_input": {"command": command}});
    home.hook("notify", request);
    assert_eq!(needs(&home)[1], "permission: ");
    for file in crate::support::files_below(&home.orion) {
        assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("merger"));
    }
}

#[test]
fn the_line_is_printed_while_another_process_writes() {
    let home = Home::new();
    let agent = home.agent();
    asks_to_run(&agent, "make");
    let store = home.store();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(home.ok(&["status", "--line"]).starts_with("1 needs you: shop (permission"));
}

#[test]
fn the_overview_only_counts_stale_threads() {
    let home = Home::new();
    let (stale, fresh) = (home.transcript(), home.transcript());
    home.import(stale.user("Write the release notes"));
    home.import(fresh.user(TASK));
    let sql = "UPDATE sessions SET local = json_set(local, '$.stale', 'It is done.') WHERE id = ?";
    home.store().execute(sql, [&stale.id]).unwrap();
    let overview = home.ok(&[]);
    assert!(overview.contains(TASK) && overview.contains("1 stale thread;"), "{overview}");
    assert!(!overview.contains("release notes"), "{overview}");
}
