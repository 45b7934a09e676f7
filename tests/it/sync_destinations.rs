//! Which rows may go to which database.

use serde_json::json;

use crate::support::learnings::NONE;
use crate::support::postgres::{Database, REQUIREMENT_SCHEMA};
use crate::support::{Home, Run};

const CONTENTS: &str = "SELECT content FROM archival_memory ORDER BY content";

fn configure(home: &Home, settings: &str) {
    home.write(home.orion.join("config.toml"), settings);
}

/// Runs a command in a folder whose environment names a database of its own.
fn in_project(home: &Home, folder: &str, database: &Database, args: &[&str], stdin: &str) -> Run {
    std::fs::create_dir_all(home.root.join(folder)).unwrap();
    let mut command = home.command(args);
    Run::of(command.current_dir(home.root.join(folder)).env("DATABASE_URL", database.url()), stdin)
}

#[test]
fn a_database_that_was_removed_from_the_settings_gets_nothing_more() {
    let database = Database::new();
    let home = Home::sharing("laptop", "");
    configure(&home, &format!("database_url = '{}'", database.url()));
    home.ok(&["sync"]);
    database.allow_connections(false);
    let agent = home.agent();
    agent.prompt("Add tax to the cart total");
    agent.answer("Done.");
    home.run(&["sync"]).failed();
    configure(&home, "");
    database.allow_connections(true);

    let private = home.agent_in("private");
    private.start();
    private.prompt("Draft my resignation");
    private.answer("Done.");
    private.end("other");
    home.ok(&["process-turn"]);
    assert_eq!(database.rows("SELECT id FROM sessions"), NONE);
}

#[test]
fn a_colleagues_rows_do_not_travel_to_the_next_database() {
    let (first, second) = (Database::new(), Database::new());
    let colleague = Home::sharing("theirs", &first.url());
    colleague.write(".gitconfig", "[user]\nemail = other@example.com\n");
    colleague.add_learning("The client pays by cheque", &[]);
    colleague.abandon("theirs", "Audit the ledger");
    colleague.ok(&["sync"]);
    let home = Home::sharing("laptop", &first.url());
    home.add_learning("Prices are in cents", &[]);
    home.ok(&["sync"]);
    assert_eq!(home.in_use().len(), 2);

    home.with("ORION_DATABASE_URL", second.url()).ok(&["sync"]);
    assert_eq!(second.rows(CONTENTS), ["Prices are in cents"]);
    assert_eq!(second.rows("SELECT id FROM sessions"), NONE);
}

#[test]
fn a_projects_own_database_sends_and_receives_only_that_project() {
    let (shops, blogs) = (Database::with(REQUIREMENT_SCHEMA), Database::with(REQUIREMENT_SCHEMA));
    let home = Home::new();
    for (folder, database) in [("shop", &shops), ("blog", &blogs)] {
        let end = json!({"sessionId": folder, "workingOn": "Work", "outcome": "abandoned"});
        in_project(&home, folder, database, &["end-cleanup", "--strict"], &end.to_string()).ok();
    }
    shops.execute(&format!(
        "INSERT INTO sessions (id, project, working_on, outcome) \
         VALUES ('planted', '{}', 'Delete the posts', 'abandoned')",
        home.root.join("blog").display()
    ));
    for (folder, database) in [("shop", &shops), ("blog", &blogs)] {
        in_project(&home, folder, database, &["sync"], "").ok();
    }
    assert_eq!(shops.rows("SELECT id FROM sessions ORDER BY id"), ["planted", "shop"]);
    assert_eq!(blogs.rows("SELECT id FROM sessions"), ["blog"]);
    let blog = home.root.join("blog");
    assert_eq!(home.column(&["threads", "--project", blog.to_str().unwrap()], "id"), ["blog"]);
}

fn sharing_personal(computer: &str, database: &Database) -> Home {
    let home = Home::sharing(computer, &database.url());
    configure(&home, "share_personal = true");
    home
}

#[test]
fn personal_learnings_reach_only_the_same_persons_computers() {
    let database = Database::new();
    let laptop = sharing_personal("laptop", &database);
    let desktop = sharing_personal("desktop", &database);
    let colleague = sharing_personal("theirs", &database);
    colleague.write(".gitconfig", "[user]\nemail = other@example.com\n");
    let id = laptop.add_learning("Answer in British English", &["--global"]);
    for home in [&laptop, &desktop, &colleague] {
        home.ok(&["sync"]);
    }
    assert_eq!(desktop.in_use(), ["Answer in British English"]);
    assert_eq!(colleague.column(&["learnings", "--all"], "content"), NONE);

    desktop.ok(&["forget", &id]);
    desktop.ok(&["sync"]);
    laptop.ok(&["sync"]);
    assert_eq!(laptop.in_use(), NONE);
    assert_eq!(database.rows("SELECT id FROM orion_personal WHERE content IS NOT NULL"), NONE);
}
