//! Two computers that share one database.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::agent::context;
use crate::support::cluster::PASSWORD;
use crate::support::postgres::Database;
use crate::support::{Home, Run, eventually};

fn two_computers() -> (Database, Home, Home) {
    let database = Database::new();
    let (laptop, desktop) =
        (Home::sharing("laptop", &database.url()), Home::sharing("desktop", &database.url()));
    (database, laptop, desktop)
}

fn sync(homes: &[&Home]) {
    homes.iter().for_each(|home| drop(home.ok(&["sync"])));
}

fn threads(home: &Home) -> Vec<Value> {
    home.column(&["threads"], "working_on")
}

fn add_learning(home: &Home, text: &str) -> String {
    home.ok(&["learnings", "add", text]);
    let learnings = home.list(&["learnings"]);
    learnings.iter().find(|learning| learning["content"] == text).unwrap()["id"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// Runs a command without the database, so that the change waits.
fn offline(home: &Home, args: &[&str]) {
    Run::of(home.command(args).env_remove("ORION_DATABASE_URL"), "").ok();
}

#[test]
fn a_thread_left_on_the_laptop_is_offered_and_closed_on_the_desktop() {
    let (_database, laptop, desktop) = two_computers();
    let left = laptop.agent();
    left.start();
    left.prompt("Add tax to the cart total");
    left.edits("cart.py").calls("Bash", json!({"command": "pytest -q"}));
    left.end("other");

    let told = desktop.agent().start();
    assert!(told.contains("**Add tax to the cart total** (just now, on laptop"), "{told}");
    assert!(
        told.contains("Left: it stopped at `pytest -q`") && !told.contains("--resume"),
        "{told}"
    );
    let (here, there) = (&laptop.list(&["threads"])[0], &desktop.list(&["threads"])[0]);
    for field in [
        "id",
        "project",
        "computer",
        "host",
        "state",
        "outcome",
        "reason",
        "summary",
        "started_at",
        "last_heartbeat",
    ] {
        assert_eq!(here[field], there[field], "{field}");
    }

    desktop.ok(&["threads", "close", &left.id]);
    eventually("the closure to travel unasked", || {
        sync(&[&laptop]);
        threads(&laptop).is_empty().then_some(())
    });
    assert_eq!(laptop.show(&left.id)["computer"], "laptop");
}

#[test]
fn a_session_open_elsewhere_is_a_thread_unless_its_last_turn_finished() {
    let (database, laptop, desktop) = two_computers();
    let agent = laptop.agent();
    agent.start();
    agent.prompt("Add tax to the cart total");
    eventually("the worker's push", || {
        database.rows("SELECT 1 FROM sessions WHERE working_on <> ''").pop()
    });
    let told = desktop.agent().start();
    assert!(told.contains("on laptop") && told.contains("may still be running"), "{told}");

    agent.edits("cart.py");
    agent.answer("Tax is now part of the total.");
    sync(&[&desktop]);
    assert_eq!(threads(&desktop), [] as [Value; 0]);
    assert_eq!(desktop.show(&agent.id)["outcome"], Value::Null);
}

#[test]
fn a_closure_holds_through_the_owners_writes_but_not_through_its_next_prompt() {
    let (_database, laptop, desktop) = two_computers();
    let prompt = ["prompt-submit", "--session-id", "s", "--working-on", "Add tax"];
    offline(&laptop, &prompt);
    sync(&[&laptop, &desktop]);
    desktop.ok(&["threads", "close", "s"]);
    offline(&laptop, &["outcome", "--session-id", "s", "--outcome", "abandoned"]);
    sync(&[&desktop, &laptop, &desktop]);
    assert_eq!((threads(&laptop).len(), threads(&desktop).len()), (0, 0));
    assert_eq!(desktop.show("s")["outcome"], "abandoned");

    offline(&laptop, &prompt);
    sync(&[&laptop, &desktop]);
    offline(&desktop, &["threads", "close", "s"]);
    offline(&laptop, &prompt);
    sync(&[&desktop, &laptop, &desktop]);
    assert_eq!((threads(&laptop).len(), threads(&desktop).len()), (1, 1));
}

#[test]
fn a_resumed_session_moves_to_its_new_computer() {
    let (database, laptop, desktop) = two_computers();
    laptop.abandon("s", "Add tax");
    desktop.hook("session-register", json!({"sessionId": "s"}));
    assert_eq!(
        database.rows("SELECT computer, working_on, outcome FROM sessions"),
        ["desktop|Add tax|"]
    );
    desktop.hook("outcome", json!({"sessionId": "s", "outcome": "completed"}));
    sync(&[&laptop]);
    assert_eq!(database.rows("SELECT computer, outcome FROM sessions"), ["desktop|completed"]);
    assert_eq!(laptop.column(&["sessions"], "outcome"), ["completed"]);
}

#[test]
fn what_another_program_writes_into_our_rows_is_read() {
    let (database, laptop, _) = two_computers();
    laptop.abandon("s", "Add tax");
    add_learning(&laptop, "Prices are in cents");
    sync(&[&laptop]);
    database.execute(
        "UPDATE sessions SET outcome = 'completed', summary = 'Done by hand';
         UPDATE archival_memory SET content = 'Prices are in pence'",
    );
    sync(&[&laptop]);
    assert_eq!(laptop.show("s")["outcome"], "completed");
    assert_eq!(laptop.show("s")["summary"], "Done by hand");
    assert_eq!(laptop.column(&["learnings"], "content"), ["Prices are in pence"]);
}

#[test]
fn a_pin_here_and_an_edit_there_both_hold() {
    let (database, laptop, desktop) = two_computers();
    let id = add_learning(&laptop, "Prices are in cents");
    assert_eq!(add_learning(&desktop, "Prices are in cents"), id);
    sync(&[&laptop, &desktop, &laptop]);
    offline(&desktop, &["learnings", "pin", &id]);
    offline(&laptop, &["learnings", "edit", &id, "Prices are in whole cents"]);
    sync(&[&desktop, &laptop, &desktop]);
    for home in [&laptop, &desktop] {
        assert_eq!(home.column(&["learnings"], "content"), ["Prices are in whole cents"]);
        assert_eq!(home.column(&["learnings"], "pinned"), [true]);
    }
    laptop.ok(&["learnings", "unpin", &id]);
    sync(&[&laptop, &desktop]);
    assert_eq!(desktop.column(&["learnings"], "pinned"), [false]);
    assert_eq!(database.rows("SELECT id FROM archival_memory"), [id]);
}

#[test]
fn nothing_forgotten_comes_back() {
    let (database, laptop, desktop) = two_computers();
    laptop.hook(
        "end-cleanup",
        json!({"sessionId": "s", "workingOn": "Plan the zanzibar trip", "learnings": ["Fly to zanzibar"]}),
    );
    let id = add_learning(&laptop, "The zanzibar hotel is booked");
    sync(&[&laptop, &desktop]);
    offline(&laptop, &["learnings", "pin", &id]);
    offline(&laptop, &["end-cleanup", "--session-id", "s", "--summary", "More of zanzibar"]);
    desktop.ok(&["forget", "s", &id]);
    sync(&[&desktop, &laptop, &desktop]);
    database.execute(
        "INSERT INTO sessions (id, project, working_on) VALUES ('s', '/x', 'zanzibar again')",
    );
    let newcomer = Home::sharing("newcomer", &database.url());
    for home in [&newcomer, &laptop, &desktop] {
        home.ok(&["process-turn"]);
        sync(&[home]);
        assert_eq!(
            (home.list(&["sessions", "--all"]), home.list(&["learnings", "--all"])),
            (vec![], vec![])
        );
        for file in ["store.db", "store.db-wal"] {
            let bytes = std::fs::read(home.orion.join(file)).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&bytes).contains("zanzibar"), "{file}");
        }
    }
    assert_eq!(
        database.rows("SELECT id FROM sessions UNION ALL SELECT content FROM archival_memory"),
        [] as [&str; 0]
    );
}

#[test]
fn a_pull_misses_neither_a_late_commit_nor_a_row_from_a_slow_clock() {
    let (database, laptop, desktop) = two_computers();
    laptop.abandon("first", "First");
    let mut slow = database.connect();
    slow.batch_execute("BEGIN; INSERT INTO sessions (id, project) VALUES ('late', '/x')").unwrap();
    laptop.abandon("second", "Second");
    sync(&[&desktop]);
    laptop.abandon("third", "Third");
    sync(&[&desktop]);
    assert_eq!(desktop.list(&["sessions", "--all"]).len(), 3);
    slow.batch_execute("COMMIT").unwrap();
    database.execute(
        "INSERT INTO sessions (id, project, last_heartbeat, updated_at) VALUES ('skewed', '/x', '2001-01-01', '2001-01-01')",
    );
    sync(&[&desktop]);
    assert_eq!(desktop.column(&["sessions", "--project", "/x"], "id"), ["late", "skewed"]);
}

#[test]
fn a_first_start_finds_its_thread_among_many_rows_and_later_pulls_read_few() {
    let (database, laptop, desktop) = two_computers();
    sync(&[&laptop]);
    database.execute(
        "INSERT INTO sessions (id, project, working_on) SELECT 'old-' || n, '/x', 'Task ' || n FROM generate_series(1, 3000) n;
         ANALYZE",
    );
    laptop.abandon("s", "Add tax");
    let told = context(&desktop.hook("session-start-continuity", json!({})));
    assert!(told.contains("**Add tax**"), "{told}");
    for home in [&laptop, &desktop] {
        home.ok(&["process-turn"]);
        assert_eq!(home.list(&["sessions", "--all"]).len(), 3001);
    }

    // A server process reports what it read as it ends.
    let rows_read = || {
        let others = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'orion-hook'";
        eventually("connections to close", || database.rows(others).is_empty().then_some(()));
        let read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'sessions'";
        database.rows(read)[0].parse::<u32>().unwrap()
    };
    database.execute("UPDATE sessions SET outcome = 'completed' WHERE id = 'old-7'");
    let before = rows_read();
    assert_eq!(
        desktop.run(&["sync", "--json"]).ok().json(),
        json!({"pushed": 0, "pulled": 1, "refused": 0})
    );
    let read = rows_read() - before;
    assert!((1..50).contains(&read), "{read} rows were read");
}

#[test]
fn history_is_shared_once_a_database_is_named_but_secrets_and_excluded_projects_are_not() {
    let (database, home) = (Database::new(), Home::new());
    home.abandon(
        "s",
        &format!("Rotate the key {}{}", "ghp_", "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8"),
    );
    home.hook(
        "end-cleanup",
        json!({"sessionId": "hidden", "projectDir": "/private/diary", "learnings": ["Write daily"]}),
    );
    assert!(home.run(&["sync"]).failed().contains("no database is configured"));
    let file = home.write("orion/config.toml", "exclude = ['/private']\n");
    let said =
        home.ok(&["install", "--host", "claude", "--all-projects", "--postgres", &database.url()]);
    assert!(said.contains(&database.name) && !said.contains(PASSWORD), "{said}");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    sync(&[&home]);
    assert_eq!(
        database
            .rows("SELECT working_on FROM sessions UNION ALL SELECT content FROM archival_memory"),
        ["Rotate the key [REDACTED]"]
    );
}

#[test]
fn a_hooks_own_row_goes_before_a_long_history() {
    let (database, home) = (Database::new(), Home::new());
    let history: Vec<_> = (0..450).map(|n| format!("lesson{n}")).collect();
    home.hook("end-cleanup", json!({"sessionId": "old", "learnings": history}));
    // The test holds the queue's lock, so that no worker sends the rest.
    let lock = std::fs::File::create(home.orion.join("queue.lock")).unwrap();
    lock.lock().unwrap();
    let home = home.with("DATABASE_URL", database.url());
    home.hook("session-register", json!({"sessionId": "new", "timestamp": "2020-01-01"}));
    assert_eq!(database.rows("SELECT id FROM sessions"), ["new"]);
    drop(lock);
    home.ok(&["process-turn"]);
    assert_eq!(database.rows("SELECT count(*) FROM archival_memory"), ["450"]);
}

#[test]
fn a_dry_run_names_the_default_database_and_saves_nothing() {
    let home = Home::new();
    let said = home.ok(&["install", "--host", "claude", "--postgres", "--dry-run"]);
    assert!(
        said.contains("claude@localhost:5432/continuous_claude") && !said.contains("claude_dev"),
        "{said}"
    );
    assert!(!home.orion.join("config.toml").exists());
}

#[test]
fn the_manuals_queries_run() {
    let (database, laptop, _) = two_computers();
    laptop.abandon("s", "Add tax");
    let queries: Vec<_> = include_str!("../../docs/sharing.md").split("```sql").skip(1).collect();
    assert!(!queries.is_empty());
    for query in queries {
        assert_eq!(database.rows(query.split("```").next().unwrap()).len(), 1, "{query}");
    }
}
