//! Every release's store, database and export still opens, whole. Each `store-N.db` and
//! `database-N.sql` lies beside the export that its release made of it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::postgres::Database;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

/// Each with a home that holds a copy of it.
fn old_stores() -> Vec<(PathBuf, Home)> {
    let paths = fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path());
    let open = |path: PathBuf| {
        // A row that names no person is exported as the present one's.
        let home = Home::new().with("ORION_PERSON", "dev@example.com");
        home.write(home.orion.join("store.db"), fs::read(&path).unwrap());
        (path, home)
    };
    let stores: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "db")).map(open).collect();
    assert!(!stores.is_empty());
    stores
}

/// Later releases may add keys.
fn holds(new: &Value, old: &Value) -> bool {
    match old {
        // A tombstone that was pulled is dated by the pull.
        Value::Object(fields) => fields.iter().all(|(key, value)| {
            holds(&new[key], value) || (key == "at" && old["project_key"] == "unknown")
        }),
        _ => new == old,
    }
}

/// The home must export all that the fixture's own export holds.
#[track_caller]
fn assert_whole(home: &Home, fixture: &Path) {
    let lines =
        |text: String| text.lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>();
    let now = lines(home.ok(&["export", "--all"]));
    let old = fs::read_to_string(fixture.with_extension("jsonl")).unwrap();
    for old in &lines(old)[1..] {
        assert!(
            now.iter().any(|new| holds(new, old)),
            "{} has lost {old}\n{now:#?}",
            fixture.display()
        );
    }
}

#[test]
fn everything_in_an_old_store_is_still_there() {
    for (path, home) in old_stores() {
        assert_whole(&home, &path);
    }
}

#[test]
fn everything_in_an_old_export_is_imported() {
    for (name, computer) in [
        ("store-5", "laptop"),
        ("store-17", "laptop"),
        ("store-28", "laptop"),
        ("database-1", "new"),
        ("database-3", "new"),
        ("database-4", "new"),
    ] {
        let home =
            Home::new().with("ORION_PERSON", "dev@example.com").with("ORION_COMPUTER", computer);
        let export = fixtures().join(name).with_extension("jsonl");
        home.ok(&["import", export.to_str().unwrap()]);
        assert_whole(&home, &export);
    }
}

#[test]
fn everything_in_an_old_database_is_pulled_and_the_upgrade_names_who_must_follow() {
    for name in ["database-1.sql", "database-3.sql"] {
        let database = Database::with(&fs::read_to_string(fixtures().join(name)).unwrap());
        let home = Home::sharing("new", &database.url()).with("ORION_SHARE_PERSONAL", "1");
        let said = home.run(&["sync"]).ok().stderr;
        assert!(said.contains("laptop") && said.contains("desktop"), "{said}");
        assert_eq!(database.rows("SELECT version FROM orion_schema"), ["4"]);
        assert_whole(&home, &fixtures().join(name));

        let laptop = Home::sharing("laptop", &database.url());
        laptop.abandon("s-new", "Price the mugs");
        laptop.ok(&["sync"]);
        let findings = home.sync_findings();
        assert!(!findings.contains("laptop") && findings.contains("desktop"), "{findings}");
    }
}

#[test]
fn everything_in_a_database_of_the_present_version_is_pulled() {
    let dump = fixtures().join("database-4.sql");
    let database = Database::with(&fs::read_to_string(&dump).unwrap());
    let home = Home::sharing("new", &database.url()).with("ORION_SHARE_PERSONAL", "1");
    home.ok(&["sync"]);
    assert_whole(&home, &dump);
}

#[test]
fn the_turns_of_an_old_store_are_indexed_again() {
    for (_, home) in old_stores() {
        let sql = "SELECT id, text FROM turns JOIN sessions ON sessions.number = session";
        let (id, text): (String, String) =
            home.store().query_row(sql, [], |row| Ok((row.get("id")?, row.get("text")?))).unwrap();
        assert!(home.column(&["search", "--all", &text], "id").contains(&json!(id)));
    }
}

#[test]
fn an_old_store_is_searched_briefed_from_and_added_to() {
    for (_, home) in old_stores() {
        assert_eq!(
            home.column(&["search", "--all", "numbering invoices"], "text")[0],
            "Invoices are numbered yearly"
        );
        let start = home.hook(
            "session-start-continuity",
            json!({"sessionId": "new", "projectDir": "/home/dev/shop"}),
        );
        assert!(
            start["additionalContext"].as_str().unwrap().contains("Prices are in cents"),
            "{start}"
        );
        let prompt = json!({"sessionId": "other", "projectDir": "/home/dev/shop", "userMessage": "Add lodash with yarn"});
        assert!(
            home.hook("prompt-submit", prompt)["additionalContext"]
                .as_str()
                .unwrap()
                .contains("Use pnpm, not yarn")
        );

        let before = home.list(&["learnings", "--all"]);
        home.ok(&["import", fixtures().join("claude").to_str().unwrap()]);
        assert_eq!(home.list(&["learnings", "--all"]), before);
    }
}
