//! What a session is told after a command has failed.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::support::agent::{Agent, context};
use crate::support::transcript::Transcript;
use crate::support::{Home, Run, start};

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
    let steps = "\n- Ran `docker compose up -d db`\n- Then `npm test";
    assert!(told.contains(&opening) && told.contains(steps), "{told}");
    assert!(
        !told.contains("cache") && !told.contains("git push") && !told.contains("compose.yml"),
        "{told}"
    );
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
    past(&home, |session| session.fails("pytest a.py", error).runs("./seed").runs("pytest -q"));
    assert!(after(&home.agent(), "pytest", error).contains("Ran `./seed`"));
    assert_eq!(after(&home.agent(), "pytest", "E   KeyError: 'total'"), "");
    assert_eq!(home.list(&["learnings"]), Vec::<Value>::new());
}

#[test]
fn quotes_are_recalled_once_for_any_path_that_needs_them() {
    let home = Home::new();
    past(&home, |session| {
        session.fails("git add app/[id]/view.tsx", "zsh: no matches found: app/[id]/view.tsx");
        session.runs("git add 'app/[id]/view.tsx'")
    });
    let agent = home.agent();
    let add =
        |path| after(&agent, &format!("git add {path}"), &format!("zsh: no matches found: {path}"));
    let told = add("app/[slug]/page.tsx");
    assert!(
        told.contains("`git add 'app/[id]/view.tsx'` passed, with that argument in quotes"),
        "{told}"
    );
    assert_eq!(add("app/[user]/page.tsx"), "");
}

fn success(command: &str, output: &str) -> Value {
    let response = json!({"stdout": output, "stderr": "", "interrupted": false});
    json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": response})
}

#[test]
fn a_failure_behind_a_pipe_is_answered_once_by_hooks_that_run_side_by_side() {
    let home = Home::new();
    past(&home, solve);
    let agent = home.agent();
    let payload = agent.payload("PostToolUse", success("npm test 2>&1 | tail | head", WEDNESDAY));
    let hooks: Vec<_> = (0..3).map(|_| start(&mut agent.command("post-tool"), &payload)).collect();
    let mut replies: Vec<String> =
        hooks.into_iter().map(|hook| Run::wait(hook).ok().stdout).collect();
    replies.retain(|reply| reply.contains("docker compose up"));
    assert_eq!(replies.len(), 1, "{replies:?}");
    assert!(replies[0].contains(r#""hookEventName":"PostToolUse""#), "{replies:?}");
}

#[test]
fn no_store_is_opened_after_a_command_that_shows_no_failure() {
    let home = Home::new();
    for (command, output) in [
        ("npm test | tail", "12 passed"),
        ("npm test | tail", "Error: connect ECONNREFUSED, as the test wants\n12 passed"),
        ("cat old.log | tail", WEDNESDAY),
        ("npm test", WEDNESDAY),
    ] {
        assert_eq!(fire(&home.agent(), "PostToolUse", success(command, output)), "");
        assert!(!home.orion.join("store.db").exists(), "{command}");
    }
    fire(&home.agent(), "PostToolUse", success("npm test | tail", WEDNESDAY));
    assert!(home.orion.join("store.db").exists());
}

#[test]
fn a_check_that_counts_a_failure_has_not_passed_whatever_follows_it() {
    let home = Home::new();
    let output = format!(" 7 pass\n 1 fail\n{}Dropped refs/stash", "\tmodified: a.ts\n".repeat(50));
    past(&home, |session| {
        let line = json!({"command": "git stash && bun test | tail && git stash pop"});
        session.calls("Bash", line).result(&output, false).runs("bun run lint")
    });
    assert_eq!(home.column(&["commands"], "command"), ["bun run lint"]);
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
        past(&home, |session| session.fails("./go", error).runs("./mend").runs("./go"));
        assert_eq!(after(&home.agent(), "./go", error), "", "{error}");
    }
}

#[test]
fn what_did_not_overcome_an_error_or_went_round_a_refusal_is_no_fix() {
    let endings: [fn(&Transcript) -> &Transcript; 7] = [
        |session| session.runs("./db").runs("npm run lint"),
        |session| session.runs("./db").runs("npm test | grep cart"),
        |session| session.runs("ls").runs("npm test"),
        |session| session.runs("./db").runs("npm test tests/other.test.js"),
        |session| session.edits("db.js").runs("npm test"),
        |session| {
            let piped = json!({"command": "npm test | tail"});
            session.runs("./db").calls("Bash", piped).result(MONDAY, false)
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
fn codex_and_gemini_are_told_too() {
    let home = Home::new();
    past(&home, solve);
    let input = json!({"command": "npm test"});
    let codex = json!({
        "turn_id": "1", "tool_name": "Bash", "tool_input": input, "tool_response": WEDNESDAY,
    });
    assert!(fire(&home.agent(), "PostToolUse", codex).contains("docker compose up"));
    for (command, trailer, is_told) in [
        ("npm test", "", false),
        ("npm test", "\nExit Code: 1", true),
        ("npm test | tail", "", true),
    ] {
        let content = format!("Output: {WEDNESDAY}{trailer}\nProcess Group PGID: 77");
        let gemini = json!({
            "tool_name": "run_shell_command",
            "tool_input": {"command": command},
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

/// The last release's store, as if its sessions had run in this home.
fn old_store(home: &Home, sql: &str) {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-17.db");
    home.write(home.orion.join("store.db"), std::fs::read(fixture).unwrap());
    home.store().execute_batch(&sql.replace("$DIR", home.project.to_str().unwrap())).unwrap();
}

#[test]
fn a_failure_that_an_earlier_release_indexed_is_found() {
    let home = Home::new();
    old_store(
        &home,
        "UPDATE sessions SET project = '$DIR', project_key = 'dir:$DIR' WHERE number = 1;
         INSERT INTO evidence (session, line, kind, text, result, errors) VALUES
           (1, 901, 'command', 'make', 'failed', 'ld: cannot find -lpq'),
           (1, 902, 'command', 'sudo apt-get install libpq-dev', 'passed', NULL),
           (1, 903, 'command', 'make', 'passed', NULL);
         INSERT INTO failures VALUES (1, 901, 'of an earlier release', 0);",
    );
    let told = after(&home.agent(), "make all", "ld: cannot find -lpq");
    assert!(told.contains("Ran `sudo apt-get install libpq-dev`"), "{told}");
}

/// The ids of those in use, among the fixes whose ids begin with `fix-`.
fn fixes_in_use(home: &Home) -> Vec<String> {
    let sql = "SELECT id FROM learnings WHERE id LIKE 'fix-%' AND active ORDER BY id";
    home.ok(&["learnings"]);
    let store = home.store();
    let mut statement = store.prepare(sql).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn the_fixes_that_the_rules_made_are_retired_unless_somebody_vouched_for_them() {
    let home = Home::new();
    old_store(
        &home,
        "WITH fixes (name, how, pin, score) AS (VALUES ('fix-guessed', 'rule', 0, 0),
           ('fix-pinned', 'rule', 1, 0), ('fix-rated', 'rule', 0, 2), ('fix-edited', 'rule', 0, 0),
           ('fix-by-model', 'model', 0, 0))
         INSERT INTO learnings SELECT NULL, name, '$DIR', 'dir:$DIR', '`' || name || '` worked', NULL,
           'error_fix', how, pin, 1, NULL, NULL, '{}', score, NULL, 1, 1, 1, 1, 0 FROM fixes;
         INSERT INTO versions VALUES ('learning', 'fix-edited', '{\"edited\": {\"content\": 1}}');",
    );
    let vouched = ["fix-by-model", "fix-edited", "fix-pinned", "fix-rated"];
    assert_eq!(fixes_in_use(&home), vouched);
    assert_eq!(home.show("fix-guessed")["status"], "retired");

    // An earlier release exports it as active.
    let export = home.ok(&["export"]).replace(r#""status":"retired""#, r#""status":"active""#);
    let other = Home::new();
    other.ok(&["import", other.write("export.jsonl", export).to_str().unwrap()]);
    assert_eq!(fixes_in_use(&other), vouched);

    home.ok(&["learnings", "rate", "fix-guessed", "-1"]);
    assert_eq!(fixes_in_use(&home), vouched);
    home.ok(&["learnings", "accept", "fix-guessed"]);
    assert_eq!(home.show("fix-guessed")["status"], "active");
}
