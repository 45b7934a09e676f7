//! `stats` and `report`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::Home;

/// Two weeks in two projects. 2 March 2026 is a Monday.
fn history() -> Home {
    let home = Home::new();
    for (id, project, time, outcome) in [
        ("a", "/srv/shop", "2026-03-01T23:59:00Z", "completed"),
        ("b", "/srv/shop", "2026-03-02T00:00:00Z", "completed"),
        ("c", "/srv/shop", "2026-03-03T10:00:00Z", "abandoned"),
        ("d", "/srv/shop", "2026-03-08T10:00:00Z", "error"),
        ("e", "/srv/blog", "2026-03-04T10:00:00Z", "handoff"),
    ] {
        let title = format!("Task {id}");
        home.hook("outcome", json!({"sessionId": id, "projectDir": project, "timestamp": time, "outcome": outcome, "workingOn": title}));
    }
    home.ok(&["threads", "close", "a", "c"]);
    home.store().execute_batch("
        UPDATE sessions SET closed_at = last_heartbeat WHERE closed_at NOTNULL;
        INSERT INTO counters VALUES ('tokens_injected', unixepoch('2026-03-02') / 86400, 'dir:/srv/shop', 1200),
          ('model_calls', unixepoch('2026-03-08') / 86400, 'dir:/srv/blog', 3)").unwrap();
    home
}

#[test]
fn stats_counts_by_week_and_project() {
    assert_eq!(
        history().ok(&["stats", "--all"]),
        "\
sessions         5 (40% of those that ended were completed)
threads          3 opened, 1 closed, 2 still open
learnings        0
rules repeated   0
tokens injected  1,200
model calls      3

WEEK OF     SESSIONS  COMPLETED  ABANDONED  ERROR  HANDOFF
2026-03-02         4          1          1      1        1
2026-02-23         1          1          0      0        0

WEEK OF     OPENED  CLOSED  TOKENS SHOWN  MODEL CALLS
2026-03-02       3       1         1,200            3
2026-02-23       0       0             0            0

PROJECT    SESSIONS  COMPLETED  ABANDONED  ERROR  HANDOFF
/srv/shop         4          2          1      1        0
/srv/blog         1          0          0      0        1

PROJECT    OPENED  CLOSED  TOKENS SHOWN  MODEL CALLS
/srv/shop       2       1         1,200            0
/srv/blog       1       0             0            3
"
    );
}

#[test]
fn stats_as_json_has_an_item_for_each_project_and_week() {
    let home = history();
    assert_eq!(
        home.list(&["stats", "--project", "/srv/blog"]),
        [
            json!({"project": "/srv/blog", "week": "2026-03-02", "sessions": 1, "completed": 0, "abandoned": 0, "error": 0,
            "handoff": 1, "unended": 0, "threads_opened": 1, "threads_closed": 0, "threads_open": 1, "learnings": 0,
            "rules_repeated": 0, "tokens_injected": 0, "model_calls": 3})
        ]
    );
    assert_eq!(
        home.column(&["stats", "--all"], "week"),
        ["2026-03-02", "2026-03-02", "2026-02-23"]
    );
    assert_eq!(home.column(&["stats", "--all", "--since", "2026-03-05"], "sessions"), [0, 1]);
    assert!(home.ok(&["stats"]).starts_with("No activity in this project; --all covers"));
}

#[test]
fn a_briefing_counts_as_tokens_injected_and_a_new_remote_splits_no_project() {
    let home = Home::new();
    home.ok(&["learnings", "add", "Prices are in cents"]);
    let briefing = home.agent().start();
    home.git("shop", &["init"]);
    home.git("shop", &["remote", "add", "origin", "git@example.com:team/shop.git"]);
    home.hook("session-register", json!({}));
    let rows = home.list(&["stats", "--all"]);
    let total =
        |field: &str| rows.iter().map(|row| row[field].as_u64().unwrap() as usize).sum::<usize>();
    assert!(rows.iter().all(|row| row["project"] == "example.com/team/shop"), "{rows:?}");
    assert_eq!(
        ["sessions", "learnings", "tokens_injected"].map(total),
        [2, 1, briefing.len().div_ceil(4)]
    );
}

fn section<'a>(page: &'a str, id: &str) -> &'a str {
    page.split_once(&format!("<section id=\"{id}\"")).unwrap().1.split_once("</section>").unwrap().0
}

#[test]
fn the_report_is_one_private_page_of_threads_sessions_and_learnings() {
    let home = history();
    home.ok(&["learnings", "add", "Use `pnpm` here", "--project", "/srv/shop"]);
    assert_eq!(
        home.ok(&["report", "--project", "/srv/shop", "--output", "report.html"]),
        "Wrote the report to report.html.\n"
    );
    let path = home.project.join("report.html");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let page = fs::read_to_string(path).unwrap();
    let titles = |id| {
        ["a", "b", "c", "d", "e"].map(|task| section(&page, id).contains(&format!("Task {task}")))
    };
    assert_eq!(titles("threads"), [false, false, false, true, false]);
    assert_eq!(titles("sessions"), [true, true, true, true, false]);
    assert!(section(&page, "sessions").contains(r#"title="3 Mar: 1 abandoned""#));
    assert!(section(&page, "learnings").contains("Use <code>pnpm</code> here"));
    assert!(["src=", "href=", "url(", "@import"].iter().all(|load| !page.contains(load)));
}

#[test]
fn stored_text_stays_text_in_the_report() {
    let home = Home::new();
    let text = "</script><img onerror=\"x\">'&`<b x>`";
    let project = format!("/srv/{text}");
    let home = home.with("ORION_COMPUTER", text);
    let payload = json!({"sessionId": text, "projectDir": project, "workingOn": text, "summary": text, "outcome": "error",
        "learnings": [{"content": text, "context": text}]});
    home.hook("outcome", payload);
    let home = home.with("ORION_COMPUTER", "desktop");
    for coverage in [&["--all"][..], &["--project", &project]] {
        let page = home.ok(&[&["report", "--output", "-"], coverage].concat());
        assert!(page.contains(
            "&lt;/script&gt;&lt;img onerror=&quot;x&quot;&gt;&#x27;&amp;<code>&lt;b x&gt;</code>"
        ));
        assert!(!page.contains("<img") && !page.contains("<b x") && !page.contains("\"x\""));
        assert_eq!(page.matches("</script>").count(), 1);
    }
}

#[test]
fn a_report_of_nothing_says_so_and_a_device_is_not_replaced() {
    let home = Home::new();
    assert!(home.ok(&["report", "--output", "-"]).contains("Nothing was left unfinished."));
    std::os::unix::fs::symlink("/dev/stderr", home.project.join("device")).unwrap();
    assert!(home.run(&["report", "--output", "device"]).ok().stderr.ends_with("</html>\n"));
    assert!(home.run(&["report", "--output", "."]).failed().contains("cannot write ."));
}
