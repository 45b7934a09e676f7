//! The tests that Orion's story "Session Lifecycle Hooks" names, in Orion's dialect, with nothing
//! configured but `DATABASE_URL`.

use serde_json::{Value, json};

use crate::support::agent::context;
use crate::support::postgres::{Database, REQUIREMENT_SCHEMA};
use crate::support::{Home, Run};

const PROJECT: &str = "/test/orion";

fn orion(database: &Database) -> Home {
    Home::new().with("DATABASE_URL", database.url())
}

fn start(home: &Home, id: &str) -> Value {
    let payload = json!({"sessionId": id, "projectDir": PROJECT});
    home.hook("session-register", payload.clone());
    home.hook("session-start-continuity", payload)
}

#[test]
fn u1_cleanup_runs_without_errors() {
    let database = Database::with(REQUIREMENT_SCHEMA);
    let payload = json!({"sessionId": "test-session-001", "workingOn": "Testing hook implementation",
        "summary": "Completed AC1 and AC2"});
    let reply = orion(&database).hook("end-cleanup", payload);
    assert_eq!(
        reply,
        json!({"permissionDecision": "allow", "message": "Session cleaned up", "additionalContext": null})
    );
    assert_eq!(
        database.rows("SELECT id, working_on, summary, outcome FROM sessions"),
        ["test-session-001|Testing hook implementation|Completed AC1 and AC2|completed"]
    );
}

#[test]
fn u2_only_the_four_outcomes_are_taken() {
    let database = Database::with(REQUIREMENT_SCHEMA);
    let home = orion(&database);
    for outcome in ["completed", "abandoned", "error", "handoff"] {
        home.hook("outcome", json!({"sessionId": "s", "outcome": outcome}));
        assert_eq!(database.rows("SELECT outcome FROM sessions"), [outcome]);
    }
    let unknown = json!({"sessionId": "s", "outcome": "unknown"}).to_string();
    let said = Run::of(&mut home.command(&["outcome", "--strict"]), unknown).failed();
    assert!(said.contains("completed, abandoned, error, handoff"), "{said}");
    assert_eq!(database.rows("SELECT outcome FROM sessions"), ["handoff"]);
}

#[test]
fn i1_a_session_is_in_postgres_when_its_start_returns() {
    for database in [Database::new(), Database::with(REQUIREMENT_SCHEMA)] {
        let payload = json!({"sessionId": "test-session-lifecycle-001", "projectDir": PROJECT,
            "timestamp": chrono::Utc::now().to_rfc3339()});
        orion(&database).hook("session-register", payload);
        let fresh = "last_heartbeat > now() - interval '10 minutes' AND created_at <= updated_at";
        assert_eq!(
            database.rows(&format!("SELECT id, project, outcome, summary, {fresh} FROM sessions")),
            ["test-session-lifecycle-001|/test/orion|||t"]
        );
    }
}

#[test]
fn i2_the_previous_session_is_loaded() {
    let database = Database::with(REQUIREMENT_SCHEMA);
    database.execute(
        "INSERT INTO sessions (id, project, working_on, last_heartbeat)
         VALUES ('prev-session', '/test/orion', 'Implementing triage workflow', NOW() - INTERVAL '1 hour')",
    );
    let reply = orion(&database).hook(
        "session-start-continuity",
        json!({"sessionId": "new-session", "projectDir": PROJECT}),
    );
    assert_eq!(reply["previousContext"]["workingOn"], "Implementing triage workflow");
    assert_eq!(reply["continuationSuggested"], true);
}

#[test]
fn i3_an_outcome_is_recorded_on_a_row_that_only_postgres_has() {
    let database = Database::with(REQUIREMENT_SCHEMA);
    database.execute(
        "INSERT INTO sessions (id, project, working_on, last_heartbeat) VALUES ('outcome-test-session', '/test/orion', 'Triage', NOW())",
    );
    let payload = json!({"sessionId": "outcome-test-session", "outcome": "completed",
        "summary": "Finished triage workflow implementation", "learnings": ["Triage runs before archiving"]});
    orion(&database).hook("outcome", payload);
    assert_eq!(
        database.rows("SELECT project, working_on, outcome, summary FROM sessions"),
        ["/test/orion|Triage|completed|Finished triage workflow implementation"]
    );
    assert_eq!(database.rows("SELECT project_path FROM archival_memory"), [PROJECT]);
}

#[test]
fn e1_yesterdays_open_thread_surfaces() {
    let database = Database::with(REQUIREMENT_SCHEMA);
    let home = orion(&database);
    assert_eq!(start(&home, "first")["continuationSuggested"], false);
    database.execute(
        "INSERT INTO sessions (id, project, working_on, outcome, last_heartbeat) VALUES
            ('left', '/test/orion', 'Drafting the weekly review', 'abandoned', NOW() - INTERVAL '25 hours'),
            ('done', '/test/orion', 'Sorting mail', 'completed', NOW() - INTERVAL '2 days'),
            ('apart', '/test/other', 'Another project', 'abandoned', NOW());
         INSERT INTO archival_memory (content, project_path) VALUES ('Reviews go out on Fridays', '/test/orion')",
    );
    let told = context(&start(&home, "second"));
    for expected in [
        "previous session",
        "**Drafting the weekly review** (1 day ago",
        "- Reviews go out on Fridays",
    ] {
        assert!(told.contains(expected), "{told}");
    }
    assert!(!told.contains("Sorting mail") && !told.contains("Another project"), "{told}");
}

#[test]
fn e2_context_survives_a_restart_even_without_the_store() {
    let database = Database::with(REQUIREMENT_SCHEMA);
    let home = orion(&database);
    start(&home, "first");
    home.hook(
        "prompt-submit",
        json!({"sessionId": "first", "userMessage": "Working on feature X"}),
    );
    home.hook("end-cleanup", json!({"sessionId": "first"}));
    home.hook("outcome", json!({"sessionId": "first"}));
    for (home, id) in [(home, "second"), (orion(&database), "third")] {
        let told = context(&start(&home, id));
        assert!(told.contains("feature X"), "{told}");
    }
}

#[test]
fn cleanup_flushes_learnings_and_text_stays_text() {
    let database = Database::new();
    let odd = "'); DROP TABLE sessions; -- $1 \\ \"é\" 🙂";
    let payload = json!({"sessionId": "it's", "projectDir": PROJECT, "workingOn": format!("{odd}\u{0}"),
        "learnings": [{"content": "Invoices are sent in euros", "context": odd}]});
    let home = orion(&database);
    home.hook("end-cleanup", payload.clone());
    home.hook("outcome", payload);
    assert_eq!(database.rows("SELECT id, working_on FROM sessions"), [format!("it's|{odd}")]);
    assert_eq!(
        database.rows(
            "SELECT content, context, project_path, session_id, metadata->>'type' FROM archival_memory"
        ),
        [format!("Invoices are sent in euros|{odd}|/test/orion|it's|session_learning")]
    );
}

#[test]
fn an_end_without_an_id_takes_the_only_row_of_another_program() {
    let database = Database::with(REQUIREMENT_SCHEMA);
    let home = orion(&database);
    database.execute("INSERT INTO sessions (id, project) VALUES ('only', '/work/solo')");
    home.ok(&["sync"]);
    home.hook("outcome", json!({"projectDir": "/work/solo", "outcome": "handoff"}));
    assert_eq!(home.show("only")["outcome"], "handoff");
}
