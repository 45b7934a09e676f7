//! Each part of the program once, as a new user meets it. These also run under emulation.

use serde_json::json;

use crate::support::postgres::Database;
use crate::support::transcript::Transcript;
use crate::support::{Home, Run, eventually};

const TASK: &str = "Add tax to the cart total";

#[test]
fn install_is_checked_by_doctor_and_undone_by_uninstall() {
    const THEIRS: &str = "{\r\n  \"theme\": \"dark\"\r\n}\r\n";
    let home = Home::new();
    let settings = home.write(".claude/settings.json", THEIRS);
    home.ok(&["install", "--host", "claude"]);
    assert!(home.ok(&["doctor"]).contains("Claude Code: hooks are registered"));
    let written = std::fs::read_to_string(&settings).unwrap();
    let written: serde_json::Value = serde_json::from_str(&written).unwrap();
    let entry = &written["hooks"]["Stop"][0]["hooks"][0];
    if cfg!(windows) {
        assert!(entry["command"].as_str().unwrap().ends_with(r"\orion-hook.exe"));
        assert_eq!(entry["args"][0], "stop-turn");
    } else {
        assert!(entry["command"].as_str().unwrap().ends_with(" stop-turn"));
    }
    home.ok(&["uninstall"]);
    assert_eq!(std::fs::read_to_string(settings).unwrap(), THEIRS);
}

#[test]
fn work_is_offered_once_its_host_has_died() {
    let home = Home::new();
    let mut first = home.agent();
    first.start();
    first.prompt(TASK);
    first.edits("cart.py").calls("PowerShell", json!({"command": "pytest -q"}));
    assert_eq!(home.list(&["threads"]).len(), 0);

    first.kill();
    let briefing = home.agent().start();
    assert!(briefing.contains(TASK) && briefing.contains("pytest -q"), "{briefing}");
    assert!(home.ok(&[]).contains(TASK));
    assert_eq!(home.column(&["sessions", "--file", "cart.py"], "id"), [&*first.id]);
}

#[test]
fn a_turn_is_read_by_a_process_that_outlives_its_hook() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt("In this repo always use dbmate, never psql.");
    agent.says("Noted.");
    agent.fire("stop-turn", "Stop", json!({"last_assistant_message": "Noted."}));
    let count =
        || home.store().query_row("SELECT count(*) FROM learnings", [], |row| row.get::<_, u32>(0));
    eventually("the lesson", || count().ok().filter(|count| *count == 1));
    assert!(home.agent().start().contains("dbmate"));
}

#[test]
fn history_is_imported_searched_and_served() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript.user(TASK).says("The total is rounded half up.");
    home.ok(&["import"]);
    assert_eq!(home.column(&["search", "rounding"], "id"), [&*transcript.id]);
    assert!(home.mcp().call("search", json!({"query": "rounding"})).text.contains("half up"));
    home.ok(&["forget", &transcript.id]);
    assert_eq!(home.list(&["search", "rounding"]).len(), 0);
}

#[test]
fn a_subfolder_is_its_repository_however_its_path_is_spelled() {
    let home = Home::sharing("laptop", "");
    let folder = home.write("shop/src/cart.py", "").with_file_name("");
    let mut spelled = folder.to_str().unwrap().to_owned();
    if cfg!(windows) {
        spelled = spelled.replace('\\', "/").to_lowercase();
    }
    let transcript = Transcript { cwd: spelled.into(), ..home.transcript() };
    home.import(transcript.user(TASK));
    assert_eq!(home.column(&["sessions"], "id"), [transcript.id]);
}

#[test]
fn symbols_are_indexed_and_found() {
    let home = Home::new();
    home.write("shop/src/cart.py", "class Cart:\r\n    def total(self):\r\n        return 0\r\n");
    home.ok(&["symbol-index", "--wait"]);
    assert_eq!(home.column(&["symbols", "total"], "path"), ["src/cart.py"]);
}

#[test]
fn hooks_that_fire_together_lose_nothing() {
    let home = Home::new();
    let register = |n: usize| {
        let payload = json!({"sessionId": format!("session-{n}")}).to_string();
        crate::support::start(&mut home.command(&["session-register", "--strict"]), payload)
    };
    for hook in (0..8).map(register).collect::<Vec<_>>() {
        Run::wait(hook).ok();
    }
    assert_eq!(home.list(&["sessions"]).len(), 8);
}

#[test]
fn a_team_shares_through_postgresql() {
    let database = Database::new();
    let laptop = Home::sharing("laptop", &database.url());
    let desktop = Home::sharing("desktop", &database.url());
    laptop.abandon("tax", TASK);
    laptop.add_learning("Prices are in cents", &[]);
    laptop.ok(&["sync"]);
    let briefing = desktop.agent().start();
    assert!(briefing.contains(TASK) && briefing.contains("Prices are in cents"), "{briefing}");
}

#[cfg(windows)]
#[test]
fn workers_say_that_they_need_tmux() {
    let error = Home::new().run(&["workers", "start", "Run the tests"]).failed();
    assert!(error.contains("workers need tmux"), "{error}");
}
