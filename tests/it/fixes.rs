//! What a session is told after a command has failed.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::support::Home;
use crate::support::agent::{Agent, context};
use crate::support::transcript::Transcript;

const MONDAY: &str = "2026-03-02T09:14:07Z [4711] starting\n\
    Error: connect ECONNREFUSED 127.0.0.1:54321 at /tmp/run-a8f3/db.js:12:5 (pid 4711, 31ms)\n\
    FAIL tests/cart.test.js\n1 test failed";
const WEDNESDAY: &str = "2026-03-04T16:40:59Z [902] starting\n\
    Error: connect ECONNREFUSED 127.0.0.1:40007 at /tmp/run-77qz/db.js:19:2 (pid 902, 8ms)\n\
    FAIL tests/tax.test.js\n3 tests failed\nmake: *** [Makefile:4: test] Error 1";

fn fire(agent: &Agent, event: &str, fields: Value) -> String {
    let reply = agent.fire("post-tool", event, fields);
    assert_eq!(reply.is_null(), context(&reply).is_empty(), "{reply}");
    context(&reply)
}

fn failure(command: &str, output: &str) -> Value {
    let error = format!("Exit code 1\n{output}");
    json!({"tool_name": "Bash", "tool_input": {"command": command}, "error": error})
}

fn after(agent: &Agent, command: &str, output: &str) -> String {
    fire(agent, "PostToolUseFailure", failure(command, output))
}

/// Imports a session of two days ago.
fn past(home: &Home, work: impl FnOnce(&Transcript) -> &Transcript) -> Transcript {
    let transcript = Transcript { age: TimeDelta::hours(49), ..home.transcript() };
    work(transcript.user("Get the tests to pass")).says("Done.");
    home.import(&transcript);
    transcript
}

fn solve(session: &Transcript) -> &Transcript {
    session.fails("npm test", MONDAY).runs("npm cache clean").fails("npm test", MONDAY);
    session.runs("cat compose.yml").edits("compose.yml").fails("docker up", "unknown verb up");
    session.runs("docker compose up -d db").runs("npm test 2>&1 | tail -5").runs("git push")
}

#[test]
fn the_steps_that_overcame_an_error_are_told_once_whatever_the_command() {
    let home = Home::new();
    let monday = past(&home, solve);
    let agent = home.agent();
    assert_eq!(after(&agent, "npm test", "Error: Cannot find module 'left-pad'"), "");
    let mut interrupted = failure("make test", WEDNESDAY);
    interrupted["is_interrupt"] = json!(true);
    assert_eq!(fire(&agent, "PostToolUseFailure", interrupted), "");

    let told = after(&agent, "make test", WEDNESDAY);
    let opening = format!("In session {}, 2 days ago, `npm test` failed", &monday.id[..8]);
    let steps = "\n- Edited compose.yml\n- Ran `docker compose up -d db`\n- Then `npm test";
    assert!(told.contains(&opening) && told.contains(steps), "{told}");
    assert!(!told.contains("cache") && !told.contains("git push"), "{told}");
    assert_eq!(after(&agent, "npm test", MONDAY), "");

    assert_eq!(after(&home.agent(), "npm test", MONDAY), told);
    assert_eq!(after(&home.agent_of(monday), "npm test", MONDAY), "");
    home.write("elsewhere/README", "");
    assert_eq!(after(&home.agent_in("elsewhere"), "npm test", MONDAY), "");
}

#[test]
fn a_changed_command_or_a_wider_run_is_a_success() {
    for (failed, error, passed) in [
        ("python app.py", "bash: python: command not found", "python3 app.py 2>&1 | head"),
        ("pytest", "E   ModuleNotFoundError: No module named 'shop'", "PYTHONPATH=src pytest"),
        ("go vet ./...", "cart.go:3:2: missing go.sum entry", "go mod tidy && go vet ./..."),
    ] {
        let home = Home::new();
        past(&home, |session| session.fails(failed, error).runs(passed));
        let told = after(&home.agent(), failed, error);
        assert!(told.contains(&format!("Then `{passed}` passed")), "{failed}: {told}");
    }
    let (home, error) = (Home::new(), "E   KeyError: 'discount'");
    past(&home, |session| session.fails("pytest a.py", error).edits("b.py").runs("pytest -q"));
    assert!(after(&home.agent(), "pytest", error).contains("Edited b.py"));
    assert_eq!(after(&home.agent(), "pytest", "E   KeyError: 'total'"), "");
}

#[test]
fn an_error_that_says_nothing_or_refuses_is_not_answered() {
    let home = Home::new();
    for error in [
        "",
        "1 test failed",
        "> shop@1.0 deploy\nuploading the assets\nwarming the cache",
        "error: script \"verify\" exited with code 1",
        "make: *** [Makefile:3: deploy] Error 2",
        "AssertionError: assert 3 == 4",
        "touch: cannot touch '/etc/shop.conf': Operation not permitted",
        "remote: error: GH006: Protected branch update failed for refs/heads/main",
        "Error: network access blocked by the sandbox",
    ] {
        past(&home, |session| session.fails("./go", error).edits("go").runs("./go"));
        assert_eq!(after(&home.agent(), "./go", error), "", "{error}");
    }
}

#[test]
fn what_did_not_overcome_an_error_or_went_round_a_refusal_is_no_fix() {
    let endings: [fn(&Transcript) -> &Transcript; 7] = [
        |session| session.edits("db.js").runs("npm run lint"),
        |session| session.edits("db.js").runs("npm test | grep cart"),
        |session| session.runs("ls").runs("npm test"),
        |session| session.edits("db.js").runs("npm test tests/other.test.js"),
        |session| session.runs("sudo service db start").runs("npm test"),
        |session| {
            let piped = json!({"command": "npm test | tail"});
            session.edits("db.js").calls("Bash", piped).result(MONDAY, false)
        },
        |session| {
            session.calls("Bash", json!({"command": "rm db.lock"}));
            session.result("Hook PreToolUse:Bash denied this tool", true);
            session.runs("unlink db.lock").runs("npm test")
        },
    ];
    let home = Home::new();
    for (number, ending) in endings.into_iter().enumerate() {
        past(&home, |session| ending(session.fails("npm test", MONDAY)));
        assert_eq!(after(&home.agent(), "npm test", MONDAY), "", "ending {number}");
    }
}

#[test]
fn many_steps_are_cut_short() {
    let home = Home::new();
    past(&home, |session| {
        session.fails("npm test", MONDAY);
        for number in 1..=20 {
            session.runs(&format!("./step {number} {}", "word ".repeat(100)));
        }
        session.runs("npm test")
    });
    let told = after(&home.agent(), "npm test", MONDAY);
    assert!(told.contains("(15 more steps)") && told.contains("./step 20"), "{told}");
    assert!(told.contains("`npm test` passed") && told.len() < 1500, "{told}");
}

#[test]
fn codex_and_gemini_are_told_too() {
    let home = Home::new();
    past(&home, solve);
    let input = json!({"command": "npm test"});
    let codex = json!({
        "turn_id": "1", "tool_name": "Bash", "tool_input": input, "tool_response": WEDNESDAY,
    });
    assert!(fire(&home.agent(), "PostToolUse", codex).contains("docker compose up"));
    for (trailer, is_told) in [("", false), ("\nExit Code: 1", true)] {
        let content = format!("Output: {WEDNESDAY}{trailer}\nProcess Group PGID: 77");
        let gemini = json!({
            "tool_name": "run_shell_command",
            "tool_input": input,
            "tool_response": {"llmContent": content},
        });
        assert_eq!(fire(&home.agent(), "AfterTool", gemini).contains("docker compose"), is_told);
    }
}

#[test]
fn fixes_and_commands_follow_the_evidence() {
    let assert_known = |home: &Home, known: bool| {
        assert_eq!(after(&home.agent(), "npm test", MONDAY).contains("docker"), known);
        let sessions = home.column(&["commands"], "sessions");
        assert_eq!(sessions, if known { vec![json!(1)] } else { Vec::new() });
    };
    let home = Home::new();
    let monday = past(&home, solve);
    home.ok(&["import", "--rebuild"]);
    assert_known(&home, true);

    let export = home.write("export.jsonl", home.ok(&["export"]));
    let other = Home::new().with("ORION_HOME", home.root.join("restored"));
    other.ok(&["import", export.to_str().unwrap()]);
    assert!(other.ok(&["commands", "--all"]).contains("npm test"));

    std::fs::remove_file(&monday.path).unwrap();
    home.damage_table("failures");
    home.run(&["doctor", "--repair"]);
    assert_known(&home, true);

    home.ok(&["forget", &monday.id]);
    assert_known(&home, false);
    let sql = "SELECT (SELECT count(*) FROM failures) + (SELECT count(*) FROM checks)";
    assert_eq!(home.store().query_row(sql, [], |row| row.get::<_, i64>(0)).unwrap(), 0);
}
