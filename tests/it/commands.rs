//! How a project is built, tested and linted, from what passed.

use serde_json::{Value, json};

use crate::support::Home;

fn session(home: &Home, commands: &[&str]) {
    let transcript = home.transcript();
    transcript.user("Add tax to the cart total").fails("npm run check", "Missing script: check");
    for command in commands {
        transcript.runs(command);
    }
    home.import(transcript.says("Done."));
}

#[test]
fn checks_are_listed_as_one_would_run_them_again() {
    let home = Home::new();
    let in_folder = format!("cd '{}/web' && time pnpm test 2>&1 | tail -5", home.project.display());
    let kept = [
        (in_folder.as_str(), "cd web && pnpm test"),
        ("git stash && CI=1 cargo clippy > out.log; echo done", "CI=1 cargo clippy"),
        ("timeout 60 pytest -k 'cart and tax' tests/*.py", "pytest -k 'cart and tax' tests/*.py"),
        ("frob run test:unit", "frob run test:unit"),
        ("./x.py lint", "./x.py lint"),
        ("bash scripts/test.sh", "bash scripts/test.sh"),
        ("vault run --env ci -- bun test", "vault run --env ci -- bun test"),
        ("make -j4", "make -j4"),
    ];
    session(&home, &kept.map(|(line, _)| line));
    let others = [
        "npm ci",
        "npm install jest",
        "pytest --version",
        "mkdir build && ls test",
        "git checkout test",
        "node build/index.js",
        "cd /srv/other && make check",
        "mypy || true",
        "ruff check $FILES",
    ];
    session(&home, &others);
    let mut listed = home.column(&["commands"], "command");
    listed.sort_by_key(|command| kept.iter().position(|(_, plain)| command == plain));
    assert_eq!(listed, kept.map(|(_, plain)| json!(plain)));
}

#[test]
fn the_most_used_come_first_and_the_briefing_names_one_for_each_goal() {
    let home = Home::new();
    session(&home, &["just test", "just test | tail", "just test cart", "just lint", "just build"]);
    assert!(!home.agent().start().contains("several sessions"));
    session(&home, &["just test 2>&1", "just test cart", "just lint"]);
    session(&home, &["just test"]);

    let listed = home.list(&["commands"]);
    assert_eq!((&listed[0]["command"], &listed[0]["sessions"]), (&json!("just test"), &json!(3)));
    assert!(listed[0]["last_passed_at"].as_str().unwrap().ends_with('Z'));
    assert_eq!(listed.len(), 4);
    let briefing = home.agent().start();
    assert!(briefing.contains("several sessions: `just test`, `just lint`\n"), "{briefing}");
    let answer = home.mcp().call("commands", json!({"limit": 2}));
    let answer: Value = serde_json::from_str(&answer.text).unwrap();
    assert_eq!(answer["commands"], json!(listed[..2]));
}

#[test]
fn an_empty_list_names_the_setting_that_keeps_it_empty() {
    let home = Home::new().with("ORION_TOOL_EVIDENCE", "0");
    session(&home, &["just test"]);
    assert!(home.ok(&["commands"]).contains("`tool_evidence` is off"));
    assert!(!Home::new().ok(&["commands"]).contains("tool_evidence"));
}

#[test]
fn a_check_that_failed_since_is_not_told_as_passed_after_a_compaction() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript.user("Add tax to the cart total").runs("pytest -q").fails("mypy", "error: no rate");
    transcript.runs("mypy").fails("pytest", "1 failed").says("One test fails.");
    home.import(&transcript);
    let told = home.agent_of(transcript).start_by("compact");
    assert!(told.contains("passed earlier: `mypy`") && !told.contains("`pytest"), "{told}");
}
