//! Every release's store still opens, whole. Each `store-N.db` lies beside the export that its release made of it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::Home;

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
        Value::Object(fields) => fields.iter().all(|(key, value)| holds(&new[key], value)),
        _ => new == old,
    }
}

#[test]
fn everything_in_an_old_store_is_still_there() {
    for (path, home) in old_stores() {
        let lines =
            |text: String| text.lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>();
        let now = lines(home.ok(&["export", "--all"]));
        for old in &lines(fs::read_to_string(path.with_extension("jsonl")).unwrap())[1..] {
            assert!(now.iter().any(|new| holds(new, old)), "{} has lost {old}", path.display());
        }
    }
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
