//! `export`, and `import` of what it writes.

use std::fs;

use serde_json::{Value, json};

use crate::support::transcript::captured;
use crate::support::{Home, Run, files_below};

/// Sessions with every outcome, a closed thread, and learnings with every field in use.
fn history() -> Home {
    let home = Home::new();
    home.ok(&["import", captured("resume").with_file_name("").to_str().unwrap()]);
    home.ok(&["threads", "close", "d4c586fe"]);
    let learnings =
        json!([{"content": "Deploys need the VPN", "context": "Release day"}, "Use npm, not pnpm"]);
    home.hook("outcome", json!({"sessionId": "run-7", "workingOn": "Fix the feed", "summary": "Half done", "outcome": "handoff", "learnings": learnings}));
    home.hook("session-register", json!({"sessionId": "run-8", "workingOn": "Still going"}));
    home.ok(&[
        "learnings",
        "add",
        "Use pnpm, not npm",
        "--pin",
        "--os",
        "linux",
        "--path",
        "web",
        "--mcp-server",
        "docs",
    ]);
    let again = home.run(&["learnings", "add", "Deploys need the VPN", "--json"]).ok().json();
    home.ok(&["learnings", "rate", again["id"].as_str().unwrap(), "2"]);
    home
}

fn export(home: &Home) -> String {
    home.ok(&["export", "--all"])
}

fn import(home: &Home, export: &str) -> Run {
    home.run(&["import", home.write("export.jsonl", export).to_str().unwrap()])
}

fn contents(home: &Home) -> (Vec<Value>, Vec<Value>, Vec<String>) {
    let sessions =
        Run::of(home.command(&["sessions", "--all", "--json"]).current_dir("/"), "").ok().json();
    (
        sessions.as_array().unwrap().clone(),
        home.list(&["learnings", "--all", "--retired"]),
        home.turns(),
    )
}

fn lines(export: &str) -> Vec<Value> {
    export.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_round_trip_keeps_everything_and_a_second_import_changes_nothing() {
    let (old, new) = (history(), Home::new());
    let exported = export(&old);
    for _ in 0..2 {
        let said = import(&new, &exported).ok().stdout;
        assert!(
            said.starts_with("Imported 11 sessions and ")
                && said.ends_with(" learnings from 1 export.\n"),
            "{said}"
        );
        assert_eq!(contents(&new), contents(&old));
        assert_eq!(export(&new), exported);
    }
    let search = |home: &Home| home.list(&["search", "--all", "decimals or the VPN"]);
    assert_eq!((search(&new).len(), search(&new)), (2, search(&old)));
    import(&old, &exported).ok();
    assert_eq!(export(&old), exported);
}

#[test]
fn the_type_learning_has_no_suggestion_and_nothing_personal() {
    let home = Home::new();
    home.add_learning("Prices are in cents", &[]);
    home.add_learning("Answer in British English", &["--global"]);
    home.say("Use blue instead of green for the save button.");
    let lines = lines(&export(&home));
    let count = |name: &str| lines.iter().filter(|line| line["type"] == name).count();
    assert_eq!((count("learning"), count("private_learning")), (1, 2));
}

#[test]
fn the_transcripts_of_restored_sessions_double_nothing() {
    let (old, new) = (Home::new(), Home::new());
    for _ in 0..3 {
        old.import(old.transcript().user("No, use pnpm, not npm").says("Understood."));
    }
    import(&new, &export(&old)).ok();
    let before = contents(&old);
    std::fs::rename(old.root.join(".claude"), new.root.join(".claude")).unwrap();
    new.ok(&["import"]);
    assert_eq!(contents(&new), before);
    assert_eq!(new.column(&["learnings", "--all"], "times_seen"), [3]);
}

#[test]
fn the_newer_side_wins_in_either_order() {
    let home = Home::new();
    let transcript = home.transcript();
    home.import(transcript.user("Explain the cart module"));
    let learning = home.run(&["learnings", "add", "Prices are in cents", "--json"]).ok().json();
    let earlier = export(&home);
    home.import(transcript.says("It adds up prices."));
    home.ok(&["learnings", "edit", learning["id"].as_str().unwrap(), "Prices are in pence"]);
    let later = export(&home);
    for order in [[&earlier, &later], [&later, &earlier]] {
        let new = Home::new();
        order.iter().for_each(|export| drop(import(&new, export).ok()));
        assert_eq!(export(&new), later);
    }
}

#[test]
fn what_was_forgotten_stays_forgotten_on_both_sides() {
    let (old, new) = (Home::new(), Home::new());
    let transcript = old.transcript();
    old.import(transcript.user("Describe the zeppelin"));
    let learning = old.run(&["learnings", "add", "The zeppelin is blue", "--json"]).ok().json();
    let earlier = export(&old);
    import(&new, &earlier).ok();
    old.ok(&["forget", &transcript.id, learning["id"].as_str().unwrap()]);

    assert!(
        import(&old, &earlier).ok().stdout.ends_with("Skipped 2 items: excluded or forgotten.\n")
    );
    assert!(
        import(&new, &export(&old))
            .ok()
            .stdout
            .ends_with("Erased 2 items that had been forgotten there.\n")
    );
    new.ok(&["import", transcript.path.to_str().unwrap()]);
    for home in [&old, &new] {
        assert_eq!(contents(home), (vec![], vec![], vec![]));
        let has_text =
            |file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains("zeppelin");
        assert!(!files_below(&home.orion).into_iter().any(has_text));
    }
}

#[test]
fn imported_text_is_redacted_again() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0");
    let old = Home::new();
    old.import(old.transcript().line(
        json!({"type": "user", "gitBranch": "MARK", "message": {"content": "Deploy the shop with MARK"}}),
    ));
    old.hook("outcome", json!({"sessionId": "s1", "summary": "MARK", "learnings": [{"content": "Use MARK", "context": "MARK"}]}));
    old.ok(&["learnings", "add", "Deploys need the VPN", "--path", "MARK"]);
    let new = Home::new();
    import(&new, &export(&old).replace("MARK", &token)).ok();
    assert_eq!(export(&new), export(&old).replace("MARK", "[REDACTED]"));
}

#[test]
fn an_export_covers_the_project_and_an_import_heeds_exclude() {
    let old = history();
    let own = lines(&old.ok(&["export"]));
    assert_eq!(own[0], json!({"type": "orion-hook-export", "version": 1}));
    assert!(
        own.len() == 6
            && own[1..].iter().all(|line| line["project"] == old.project.to_str().unwrap())
    );
    let new = Home::new().with("ORION_EXCLUDE", "/home/dev");
    import(&new, &export(&old)).ok();
    assert_eq!(lines(&export(&new)), own);
}

#[test]
fn another_computers_sessions_stay_that_computers() {
    let old = Home::new();
    let session = old.import(old.transcript().user("Add tax to the cart total"));
    let new = Home::new().with("ORION_COMPUTER", "desktop");
    import(&new, &export(&old)).ok();
    let restored = new.show(session["id"].as_str().unwrap());
    assert_eq!((&restored["computer"], &restored["resume"]), (&json!("laptop"), &Value::Null));
    assert!(
        new.agent_in(&old.project)
            .start()
            .contains("**Add tax to the cart total** (just now, on laptop")
    );
}

#[test]
fn the_first_releases_export_is_read_with_all_of_its_fields() {
    let kept = include_str!("../fixtures/export-v1.jsonl");
    let home = Home::new();
    import(&home, kept).ok();
    let (kept, written) = (lines(kept), lines(&export(&home)));
    assert_eq!(kept.len(), written.len());
    for (kept, written) in kept.iter().zip(&written) {
        kept.as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&written[key], value, "{key}"));
    }
}

#[test]
fn a_newer_version_is_refused_and_what_is_merely_unknown_is_passed_over() {
    let home = Home::new();
    let learning = json!({"type": "learning", "id": "l1", "project": home.project, "content": "Prices are in cents",
        "kind": "convention", "origin": "manual", "created_at": "2026-03-01", "colour": "blue"});
    let file = |version| {
        format!(
            "\u{feff}{{\"version\": {version}, \"type\": \"orion-hook-export\"}}\r\n{{\"type\": \"dream\"}}\r\n\r\n{learning}"
        )
    };
    assert!(
        import(&home, &file(2))
            .failed()
            .contains("is an export of version 2, and this release reads 1; upgrade")
    );
    assert!(home.list(&["learnings"]).is_empty());
    import(&home, &file(1)).ok();
    assert_eq!(home.column(&["learnings"], "id"), ["l1"]);
}

#[test]
fn bad_and_cut_off_lines_are_named_and_the_rest_is_taken() {
    let old = Home::new();
    for id in ["a", "b", "c"] {
        old.hook(
            "outcome",
            json!({"sessionId": id, "outcome": if id == "a" { "error" } else { "handoff" }}),
        );
    }
    let damaged = export(&old).replace("\"error\"", "7");
    let new = Home::new();
    let stderr = import(&new, &damaged[..damaged.len() - 20]).failed();
    assert!(stderr.contains("skipped line 2 of") && stderr.contains("`7`"), "{stderr}");
    assert!(stderr.contains("line 4 of") && stderr.contains("is cut off"), "{stderr}");
    assert_eq!(new.column(&["sessions", "--all"], "id"), ["b"]);
}

#[test]
fn markdown_is_for_reading_and_stored_text_stays_text() {
    let home = Home::new();
    let kept = include_str!("../fixtures/export-v1.jsonl");
    import(
        &home,
        &kept
            .replace("Prices are in cents", "# Use `a<b` in parse_config, <b>not</b>\\n![x](y) _z_")
            .replace("It adds up prices.", "```\\n# Done"),
    )
    .ok();
    assert_eq!(
        home.ok(&["export", "--all", "--output", "notes.md"]),
        "Wrote 1 session and 1 learning to notes.md.\n"
    );
    let expected = r"# orion-hook export

## example.com/team/shop

### Open threads

- 2026-03-01: Add tax to the cart (s1). Left: make `pytest` pass

### Learnings

- **convention**: \# Use `a<b` in parse_config, \<b>not\</b> !\[x](y) \_z\_ (seen 2 times, pinned, l1)

### Sessions

#### Add tax to the cart

- Session: s1
- Last active: 2026-03-01T10:30:00.000Z
- Branch: tax
- Status: abandoned (the last check failed)
- Summary: Changed cart.py.

**person**

```text
Add tax to the cart
```

**agent**

````text
```
# Done
````
";
    assert_eq!(fs::read_to_string(home.project.join("notes.md")).unwrap(), expected);
    assert_eq!(home.ok(&["export", "--all", "--format", "markdown"]), expected);
}

#[test]
fn what_jq_makes_of_an_export_is_read_or_refused_with_the_fix() {
    let home = Home::new();
    let kept = lines(include_str!("../fixtures/export-v1.jsonl"));
    for reshaped in [format!("{}\n", json!(kept)), format!("{:#}\n{:#}\n", kept[0], kept[5])] {
        assert!(
            import(&home, &reshaped)
                .failed()
                .contains("is not JSON Lines; give a transcript or an export")
        );
    }
    assert_eq!(
        import(&home, &kept[5].to_string()).ok().stdout,
        "Imported 0 sessions and 1 learning from 1 export.\n"
    );
}

#[test]
fn an_export_that_starts_with_a_blank_line_is_read() {
    let export = history().ok(&["export", "--all"]);
    let home = Home::new();
    let file = home.write("export.jsonl", format!("\r\n{export}"));
    home.ok(&["import", file.to_str().unwrap()]);
    assert_eq!(home.ok(&["export", "--all"]).lines().count(), export.lines().count());
}
