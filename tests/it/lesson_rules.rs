//! Which typed sentences the rules put to use, which they only suggest, and whose words count.

use serde_json::json;

use crate::support::Home;

/// What is in use, and what is suggested, after a person has typed the message.
fn judged(message: &str) -> (Vec<String>, Vec<String>) {
    let home = Home::new();
    home.import(home.transcript().user(message));
    let sql = "SELECT content FROM learnings WHERE suggested = ?";
    let store = home.store();
    let contents = |suggested: bool| -> Vec<String> {
        let mut query = store.prepare(sql).unwrap();
        query.query_map([suggested], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    };
    (contents(false), contents(true))
}

#[track_caller]
fn assert_not_in_use(messages: &[&str]) {
    for message in messages {
        assert_eq!(judged(message).0, [] as [&str; 0], "{message}");
    }
}

#[test]
fn a_standing_rule_is_in_use_as_it_was_said() {
    for rule in [
        "In this repo always use dbmate, never psql",
        "Never push to main here.",
        "From now on, run the linter before you commit",
        "Don't use npm. Use pnpm.",
        "We don't use yarn",
        "No fallbacks, always fail loudly",
        "Next time ask before adding a dependency",
        "Always pull images from https://registry.example.com/shop",
    ] {
        assert_eq!(judged(rule), (vec![rule.to_owned()], vec![]));
    }
}

#[test]
fn a_guess_is_suggested_and_never_told() {
    for guess in [
        "Tabs, not spaces.",
        "Use blue instead of green for the save button.",
        "We moved the meeting to Friday.",
    ] {
        assert_eq!(judged(guess), (vec![], vec![guess.to_owned()]));
        let home = Home::new();
        home.import(home.transcript().user(guess).says("Done."));
        let agent = home.agent();
        let told = agent.start() + &agent.prompt(guess);
        assert!(!told.contains("Learnings"), "{told}");
    }
}

#[test]
fn a_step_of_a_task_is_not_in_use() {
    assert_not_in_use(&[
        "Start a second run, change two files, do not commit, and check the cache.",
        "Add the export, and never load all rows at once",
        "Don't commit anything, I want to look first",
        "Don't show the banner on every page",
        "Always show the sidebar",
        "Write a commit message but don't commit it",
        "Don't push to origin, I will do that myself",
        "When the user saves, always close the dialog",
        "The button is grey, never clickable anywhere",
        "Use 16px, not 14px",
        "Use 8080 instead of 3000",
        "We don't validate emails",
        "1. Add a cart page\n2. Always sort items by price",
    ]);
}

#[test]
fn talk_about_the_case_at_hand_is_not_in_use() {
    assert_not_in_use(&[
        "nah let's undo that, we won't need them in the future",
        "drop the flags, nobody needs flags in the future",
        "keep the layers thin so we can add plugins in future versions",
        "do not commit shop.config.ts, that edit is for a test",
        "do not commit shop.config.ts",
        "Never commit cart.py, I only changed a line to debug",
        "dont mock http calls",
        "/plan:tests cart - dont mock http calls",
        "/review always use strict mode",
        "skip the ceremony for today's patch but never merge to main",
        "keep in mind the build is still running",
    ]);
}

#[test]
fn what_earlier_rules_put_to_use_is_judged_again_when_it_arrives() {
    let home = Home::new();
    home.say("Never push to main");
    let export = home.ok(&["export"]);
    let junk = "do not commit shop.config.ts, that edit is for a test";
    for (field, value, is_in_use) in [
        ("rating", json!(0), false),
        ("rating", json!(1), true),
        ("pinned", json!(true), true),
        // An acceptance.
        ("last_seen_at", json!("2099-01-01T00:00:00Z"), true),
    ] {
        let mut lines = Vec::new();
        for line in export.lines() {
            let mut record: serde_json::Value = serde_json::from_str(line).unwrap();
            if record["origin"] == "rule" {
                record.as_object_mut().unwrap().remove("curated");
                (record["content"], record[field]) = (json!(junk), value.clone());
            }
            lines.push(format!("{record}\n"));
        }
        let other = Home::new();
        other.ok(&["import", other.write("old.jsonl", lines.concat()).to_str().unwrap()]);
        assert_eq!(other.list(&["learnings", "--all"]).len(), usize::from(is_in_use), "{field}");
    }
}

#[test]
fn what_cannot_stand_alone_is_not_in_use() {
    assert_not_in_use(&[
        "keep it short wherever possible) and then the docs",
        "do those too, and in future as well",
        "Always use the staging bucket (the one in",
        "Always pull images from https://registry.",
        "Always pull images from",
        "Never do that again",
        "Always put them in the other folder",
        "From now on do it like this",
    ]);
}

#[test]
fn a_rule_that_the_reading_limit_cuts_is_not_in_use() {
    let rule = "From now on pull images from registry.example.com only";
    for kept in ["From now on pull images from registry.exa", "From now on pull images"] {
        let padding = "x".repeat(4000 - kept.len() - 2);
        assert_not_in_use(&[&format!("{padding}\n{rule}")]);
    }
}

#[test]
fn reports_questions_and_pasted_text_are_not_even_suggested() {
    for message in [
        "no dialog appeared",
        "should we always use pnpm",
        "It never worked, and always fails on Mondays",
        "Always crashes when I save",
        "Always 404 on refresh",
        "Use the cache instead, for now",
        "Use the debugger to see why it's not working",
        "The bug is in src/cart.py",
        "Change the label to \"Always use a strong password\"",
        "The linter says: never use var",
        "Look at this log\n12:00:01 WARN deprecated\nAlways use the v2 API, not v1",
        "```\nNever use eval\n```",
        "Don't push, I want to look first",
        "We keep hitting a timeout",
        "Whenever you are ready, start the migration",
        "Every time you click save the page reloads",
        "We store the token but it's never read back",
        "Stop the server, it's not needed anymore",
        "In this repo, look for unused exports",
        "Translate to French: Never leave your luggage",
        "DeprecationWarning: use load() instead of read()",
    ] {
        assert_eq!(judged(message), (vec![], vec![]), "{message}");
    }
}

#[test]
fn a_program_that_drives_the_sdk_teaches_nothing() {
    for (entrypoint, source, lessons) in [
        ("sdk-py", None, 0),
        ("sdk-ts", None, 0),
        ("sdk-cli", None, 0),
        ("sdk-ts", Some("sdk"), 0),
        ("claude-vscode", Some("sdk"), 1),
        ("cli", None, 1),
    ] {
        let home = Home::new();
        let message = json!({"role": "user", "content": "Never push to main"});
        let mut line = json!({"type": "user", "entrypoint": entrypoint, "message": message});
        if let Some(source) = source {
            line["promptSource"] = json!(source);
        }
        home.import(home.transcript().line(line).says("Understood."));
        assert_eq!(home.list(&["learnings"]).len(), lessons, "{entrypoint} {source:?}");
    }
}

#[test]
fn the_upgrade_judges_again_what_nobody_vouched_for() {
    let home = Home::new();
    let old = include_bytes!("../fixtures/store-17.db");
    let store = rusqlite::Connection::open(home.write(home.orion.join("store.db"), old)).unwrap();
    let sql = "INSERT INTO learnings VALUES (NULL, ?1, '/shop', 'dir:/shop', ?1, NULL, 'correction', \
               'rule', ?2, 1, NULL, NULL, '{}', ?3, NULL, 1, 1, 1, 1, 0)";
    let rows = [
        ("do not commit a.ts, that edit is for a test", false, 0, "suggested"),
        ("do not commit b.ts, that edit is for a test", true, 0, "active"),
        ("do not commit c.ts, that edit is for a test", false, 2, "active"),
        ("Never push to staging", false, 0, "active"),
    ];
    for (text, pinned, rating, _) in rows {
        store.execute(sql, (text, pinned, rating)).unwrap();
    }
    drop(store);
    let in_use = home.column(&["learnings", "--all"], "content");
    let suggested = home.column(&["learnings", "--all", "--suggested"], "content");
    for (text, .., status) in rows {
        let list = if status == "active" { &in_use } else { &suggested };
        assert!(list.contains(&json!(text)), "{text}");
    }
}
