//! Databases that people already have: those to adopt, and those to leave alone.

use serde_json::json;

use crate::support::agent::context;
use crate::support::cluster::{Cluster, run, server_program};
use crate::support::postgres::{Database, REQUIREMENT_SCHEMA};
use crate::support::{Home, Run, start};

const CONTINUOUS_SESSIONS: &str = "
    CREATE TABLE sessions (id TEXT PRIMARY KEY, project TEXT NOT NULL, working_on TEXT,
        started_at TIMESTAMP DEFAULT NOW(), last_heartbeat TIMESTAMP DEFAULT NOW());";
const CONTINUOUS_MEMORY: &str = "
    CREATE TABLE archival_memory (id UUID PRIMARY KEY DEFAULT gen_random_uuid(), session_id TEXT NOT NULL, agent_id TEXT,
        content TEXT NOT NULL, metadata JSONB DEFAULT '{}', embedding REAL[], created_at TIMESTAMPTZ NOT NULL DEFAULT NOW());";
const OLDER_MEMORY: &str = "
    CREATE TABLE archival_memory (id SERIAL PRIMARY KEY, session_id TEXT NOT NULL, content TEXT NOT NULL,
        embedding REAL[], created_at TIMESTAMP DEFAULT NOW());";
const THEIR_SESSION: &str = "
    INSERT INTO sessions (id, project, working_on, last_heartbeat)
    VALUES ('theirs', '/work/app', 'Fix the login form', NOW() - INTERVAL '190 minutes');";
const THEIR_LEARNING: &str =
    "INSERT INTO archival_memory (session_id, content) VALUES ('theirs', 'Tokens expire hourly');";

fn brief(home: &Home) -> String {
    context(&home.hook("session-start-continuity", json!({"projectDir": "/work/app"})))
}

/// A start in Claude Code's dialect, and its `message`.
fn start_in_claude(home: &Home, dir: &str) -> String {
    let reply = home.agent_in(dir).fire("session-register", "SessionStart", json!({}));
    reply["message"].as_str().unwrap().to_owned()
}

#[test]
fn each_known_schema_is_adopted_with_its_rows_intact_on_a_server_outside_utc() {
    for (sessions, memory, zone) in [
        (REQUIREMENT_SCHEMA, "", "Asia/Kolkata"),
        (CONTINUOUS_SESSIONS, CONTINUOUS_MEMORY, "Pacific/Honolulu"),
        (CONTINUOUS_SESSIONS, OLDER_MEMORY, "Asia/Tokyo"),
    ] {
        let database = Database::with(&format!("{sessions}{memory}"));
        database.execute(&format!("ALTER DATABASE {} SET timezone = '{zone}'", database.name));
        database.execute(THEIR_SESSION);
        let mut tables = vec!["sessions"];
        if !memory.is_empty() {
            database.execute(THEIR_LEARNING);
            tables.push("archival_memory");
        }
        let before: Vec<_> = tables
            .iter()
            .map(|table| database.rows(&format!("SELECT to_jsonb(t) FROM {table} t")))
            .collect();

        let home = Home::new().with("DATABASE_URL", database.url());
        assert_eq!(start_in_claude(&home, "shop"), "Session registered");
        let told = brief(&home);
        assert!(told.contains("**Fix the login form** (3 hours ago"), "{told}");
        assert_eq!(told.contains("Tokens expire hourly"), !memory.is_empty(), "{told}");
        assert!(home.ok(&["migrate"]).contains("already up to date"));
        for (table, rows) in tables.iter().zip(before) {
            assert_eq!(
                database.rows(&format!(
                    "SELECT count(*) FROM {table} t WHERE to_jsonb(t) @> '{}'",
                    rows[0]
                )),
                ["1"]
            );
        }

        home.hook("end-cleanup", json!({"sessionId": "ours", "learnings": ["Deploy on Mondays"]}));
        home.ok(&["learnings", "add", "Lint before pushing"]);
        home.ok(&["sync"]);
        let as_they_read = "SELECT content FROM archival_memory WHERE metadata->>'type' = 'session_learning' ORDER BY 1";
        assert_eq!(database.rows(as_they_read), ["Deploy on Mondays", "Lint before pushing"]);
        let age = "SELECT abs(extract(epoch FROM now() - last_heartbeat)) < 900 FROM sessions WHERE id = 'ours'";
        assert_eq!(database.rows(age), ["t"]);
    }
}

#[test]
fn continuous_claude_keeps_writing_and_its_learnings_can_be_curated() {
    for memory in [CONTINUOUS_MEMORY, OLDER_MEMORY] {
        let database = Database::with(&format!("{CONTINUOUS_SESSIONS}{memory}"));
        let [laptop, desktop] =
            [(); 2].map(|()| Home::new().with("CONTINUOUS_CLAUDE_DB_URL", database.url()));
        laptop.ok(&["sync"]);
        database.execute(THEIR_LEARNING);
        laptop.ok(&["sync"]);
        database.execute(THEIR_SESSION);
        assert!(
            brief(&laptop).contains("Tokens expire hourly"),
            "a learning waits for its session"
        );
        database.execute(
            "INSERT INTO sessions VALUES ('theirs', '/work/app', 'Fix the logout', NOW(), NOW())
             ON CONFLICT (id) DO UPDATE SET working_on = excluded.working_on, last_heartbeat = NOW()",
        );
        assert!(brief(&laptop).contains("**Fix the logout**"));

        let id = laptop.column(&["learnings", "--all"], "id")[0].as_str().unwrap().to_owned();
        laptop.ok(&["learnings", "pin", &id]);
        laptop.ok(&["threads", "close", "theirs"]);
        laptop.ok(&["sync"]);
        assert!(!brief(&desktop).contains("**Fix the logout**"));
        assert_eq!(desktop.column(&["learnings", "--project", "/work/app"], "pinned"), [true]);
        desktop.ok(&["forget", &id]);
        desktop.ok(&["sync"]);
        assert_eq!(database.rows("SELECT count(*) FROM archival_memory"), ["0"]);
    }
}

#[test]
fn odd_rows_of_other_programs_stop_no_pull() {
    let database =
        Database::with(&format!("{REQUIREMENT_SCHEMA}{CONTINUOUS_MEMORY}{THEIR_SESSION}"));
    database.execute(
        r#"INSERT INTO sessions (id, project, working_on, outcome, last_heartbeat) VALUES
            ('', '/work/app', 'No id', NULL, NOW()), ('a', '/work/app', 'Timeless', NULL, 'infinity'),
            ('b', '/work/app/', '', NULL, NULL), ('c', '/work/app', 'Shipped', 'SUCCEEDED', NOW());
           INSERT INTO archival_memory (session_id, content, metadata) VALUES ('nobody', 'Stray', '[1]'), ('c', ' ', NULL),
            ('c', 'Log in as postgres://app:s3cretpass@db', '{"learning_type": "ERROR_FIX", "context": {"a": 1}}')"#,
    );
    let home = Home::new().with("DATABASE_URL", database.url());
    let told = brief(&home);
    assert!(told.contains("**Fix the login form**") && !told.contains("**Shipped**"), "{told}");
    assert!(told.contains("postgres://app:[REDACTED]@db") && !told.contains("Stray"), "{told}");
    assert_eq!(home.list(&["sessions", "--project", "/work/app"]).len(), 4);
    assert_eq!(home.column(&["learnings", "--project", "/work/app"], "kind"), ["error_fix"]);
}

#[test]
fn many_first_hooks_at_once_migrate_one_database() {
    for database in
        [Database::new(), Database::with(&format!("{CONTINUOUS_SESSIONS}{OLDER_MEMORY}"))]
    {
        let homes = [(); 2].map(|()| Home::new().with("ORION_DATABASE_URL", database.url()));
        let hook =
            |n: usize| start(&mut homes[n % 2].command(&["session-register", "--strict"]), "{}");
        let hooks: Vec<_> = (0..12).map(hook).collect();
        hooks.into_iter().for_each(|hook| drop(Run::wait(hook).ok()));
        assert_eq!(
            database.rows("SELECT count(*), (SELECT count(*) FROM orion_schema) FROM sessions"),
            ["12|1"]
        );
    }
}

#[test]
fn an_applications_database_is_not_written_to_until_migrate_says_so() {
    let database = Database::with("CREATE TABLE users (id int)");
    let home = Home::new().with("DATABASE_URL", format!("{}?schema=public", database.url()));
    let reply = home.abandon("s", "Add tax");
    assert!(
        reply["message"].as_str().unwrap().contains("`orion-hook migrate`")
            && reply["error"].is_null(),
        "{reply}"
    );
    assert!(home.sync_findings().starts_with("warn") && home.sync_findings().contains("migrate"));
    assert!(home.run(&["sync"]).failed().contains("another application's"));
    assert_eq!(database.columns(), ["users|id"]);

    database.execute("DROP TABLE users");
    assert!(
        start_in_claude(&home, "shop").contains("another application's"),
        "the no is remembered"
    );
    home.ok(&["migrate"]);
    assert_eq!(start_in_claude(&home, "shop"), "Session registered");
    assert_eq!(database.rows("SELECT count(*) FROM sessions"), ["3"]);
}

#[test]
fn an_empty_database_url_is_used_only_in_orions_dialect_or_under_the_known_name() {
    let cluster = Cluster::start();
    let (known, other) =
        (Database::on(&cluster, "continuous_claude"), Database::on(&cluster, "shop_dev"));
    assert_eq!(
        start_in_claude(&Home::new().with("DATABASE_URL", known.url()), "shop"),
        "Session registered"
    );
    let home = Home::new().with("DATABASE_URL", other.url());
    assert!(start_in_claude(&home, "shop").contains("an empty database"));
    assert_eq!(other.columns(), [] as [&str; 0]);
    assert_eq!(home.abandon("s", "Add tax")["message"], "Session cleaned up");
    assert_eq!(other.rows("SELECT count(*) FROM sessions"), ["2"]);
}

#[test]
fn an_unrelated_sessions_table_is_never_altered_under_any_name() {
    let database = Database::with("CREATE TABLE sessions (id text PRIMARY KEY, user_id int)");
    for name in ["ORION_DATABASE_URL", "CONTINUOUS_CLAUDE_DB_URL", "DATABASE_URL"] {
        let home = Home::new().with(name, database.url());
        assert!(
            home.abandon("s", "Add tax")["message"].as_str().unwrap().contains("never altered")
        );
        for args in [
            &["migrate"][..],
            &["sync"],
            &["install", "--host", "claude", "--postgres", &database.url()],
        ] {
            assert!(home.run(args).failed().contains("never altered"), "{args:?}");
        }
        assert!(!home.root.join(".claude").exists() && !home.orion.join("config.toml").exists());
        assert_eq!(home.list(&["threads"]).len(), 1);
    }
    database.execute("CREATE SCHEMA orion");
    Home::sharing("laptop", &format!("{}?options=-csearch_path%3Dorion", database.url()))
        .abandon("s", "Add tax");
    assert_eq!(database.rows("SELECT id FROM orion.sessions"), ["s"]);
    assert_eq!(database.columns(), ["sessions|id", "sessions|user_id"]);
    assert_eq!(database.rows("SELECT count(*) FROM sessions"), ["0"]);
}

#[test]
fn two_projects_with_their_own_database_urls_share_nothing() {
    let home = Home::new();
    home.hook(
        "end-cleanup",
        json!({"sessionId": "third", "projectDir": "/third", "learnings": ["Of the third"]}),
    );
    let projects = ["a", "b"].map(|name| (name, Database::with(REQUIREMENT_SCHEMA)));
    for hook in ["session-register", "stop-turn", "end-cleanup"] {
        for (name, database) in &projects {
            let payload = json!({"sessionId": name, "projectDir": format!("/{name}"), "learnings": [format!("Of {name}")]});
            Run::of(
                home.command(&[hook, "--strict"]).env("DATABASE_URL", database.url()),
                payload.to_string(),
            )
            .ok();
        }
    }
    home.ok(&["forget", "third"]);
    for (name, database) in &projects {
        Run::of(home.command(&["sync"]).env("DATABASE_URL", database.url()), "").ok();
        let everything = "SELECT id FROM sessions UNION ALL SELECT content FROM archival_memory UNION ALL SELECT id FROM orion_forgotten";
        assert_eq!(database.rows(everything), [name.to_string(), format!("Of {name}")]);
    }
}

#[test]
fn a_newer_schema_is_left_alone_and_local_work_goes_on() {
    let database = Database::new();
    let known = Home::sharing("laptop", &database.url());
    known.ok(&["sync"]);
    database.execute("UPDATE orion_schema SET version = 99");
    for home in [known, Home::sharing("desktop", &database.url())] {
        assert!(
            home.abandon("s", "Add tax")["error"].as_str().unwrap().contains("upgrade orion-hook")
        );
        assert!(home.run(&["migrate"]).failed().contains("newer version"));
        assert!(home.sync_findings().contains("upgrade orion-hook"));
        assert_eq!(home.list(&["threads"]).len(), 1);
    }
    assert_eq!(database.rows("SELECT count(*) FROM sessions"), ["0"]);
}

#[test]
fn a_role_that_may_not_migrate_is_told_so_and_works_once_an_owner_has() {
    let database = Database::with(REQUIREMENT_SCHEMA);
    let home = Home::sharing("laptop", &database.url_of_plain_role());
    database
        .execute(&format!("GRANT SELECT, INSERT, UPDATE, DELETE ON sessions TO {}", database.name));
    let before = database.columns();
    assert!(
        home.abandon("s", "Add tax")["error"].as_str().unwrap().contains("no right to migrate")
    );
    assert!(home.sync_findings().contains("run `orion-hook migrate URL`"));
    assert_eq!(database.columns(), before);
    home.ok(&["migrate", &database.url()]);
    home.ok(&["learnings", "add", "Prices are in cents"]);
    home.ok(&["sync"]);
    assert_eq!(
        database.rows("SELECT id, content FROM sessions, (SELECT content FROM archival_memory) m"),
        ["s|Prices are in cents"]
    );
}

#[test]
fn a_database_made_anew_is_filled_again() {
    let database = Database::new();
    let home = Home::sharing("laptop", &database.url());
    home.abandon("before", "Add tax");
    database.execute(&format!(
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public; {REQUIREMENT_SCHEMA}{THEIR_SESSION}"
    ));
    home.abandon("after", "Add shipping");
    assert_eq!(database.rows("SELECT id FROM sessions ORDER BY 1"), ["after", "before", "theirs"]);
    assert_eq!(home.list(&["sessions", "--all"]).len(), 3);
}

#[test]
fn a_dump_restored_on_another_server_keeps_syncing() {
    let clusters = [Cluster::start(), Cluster::start()];
    let [old, new] = [0, 1].map(|n| Database::on(&clusters[n], "memory"));
    old.execute(
        "DO $$ BEGIN FOR n IN 1..5000 LOOP PERFORM txid_current(); COMMIT; END LOOP; END $$",
    );
    Home::sharing("laptop", &old.url()).abandon("before", "Add tax");
    let desktop = Home::sharing("desktop", &new.url());
    let dump = desktop.root.join("dump");
    run(desktop.program(server_program("pg_dump")).args(["-Fc", &old.url(), "-f"]).arg(&dump));
    run(desktop.program(server_program("pg_restore")).args(["-d", &new.url()]).arg(&dump));
    desktop.ok(&["sync"]);
    Home::sharing("laptop", &new.url()).abandon("after", "Add shipping");
    desktop.ok(&["sync"]);
    assert_eq!(desktop.column(&["threads"], "id"), ["after", "before"]);
}
