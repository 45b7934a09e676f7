//! `sessions`, `threads` and `show`, as people and programs read them.

use chrono::TimeDelta;
use serde_json::json;

use crate::support::Home;
use crate::support::transcript::Transcript;

const CUT_OFF: &str = "aaaaaaaa-0000-4000-8000-000000000000";
const FINISHED: &str = "aaaabbbb-0000-4000-8000-000000000000";

/// A cut-off session and a finished one here, and a handed-off one in another project.
fn history() -> Home {
    let home = Home::new();
    let transcript = |id: &str, hours| {
        let new = home.transcript();
        let path = new.path.with_file_name(format!("{id}.jsonl"));
        Transcript { id: id.into(), path, age: TimeDelta::hours(hours), ..new }
    };
    let cut_off = transcript(CUT_OFF, 3);
    cut_off.user("Add tax to the cart total").edits("cart.py");
    cut_off.line(json!({"type": "assistant", "gitBranch": "tax", "message": {"content": [
        {"type": "tool_use", "id": "last", "name": "Bash", "input": {"command": "pytest -q"}}]}}));
    transcript(FINISHED, 50).user("Explain the cart module").says("It adds up prices.");
    home.ok(&["import"]);
    let other = json!({"sessionId": "run-7", "projectDir": "/srv/blog", "workingOn": "Fix the\nfeed", "outcome": "handoff"});
    home.hook("outcome", other);
    home
}

#[test]
fn sessions_is_a_table_of_this_project_newest_first() {
    let home = history();
    assert_eq!(
        home.ok(&["sessions"]),
        "\
ID        ACTIVE       STATUS     BRANCH  WORKING ON
aaaaaaaa  3 hours ago  abandoned  tax     Add tax to the cart total
aaaabbbb  2 days ago   completed          Explain the cart module
"
    );
    assert_eq!(
        home.ok(&["sessions", "--all", "--limit", "1"]),
        "\
ID     ACTIVE    STATUS   PROJECT    WORKING ON
run-7  just now  handoff  /srv/blog  Fix the feed
"
    );
}

#[test]
fn sessions_filters_by_outcome_time_and_project() {
    let home = history();
    let ids = |flags: &[&str]| home.column(&[&["sessions"], flags].concat(), "id");
    assert_eq!(ids(&["--outcome", "completed"]), [FINISHED]);
    assert_eq!(ids(&["--since", "1d"]), [CUT_OFF]);
    assert_eq!(ids(&["--since", "2020-01-01"]), [CUT_OFF, FINISHED]);
    assert_eq!(ids(&["--project", "/srv/blog/"]), ["run-7"]);
    assert_eq!(ids(&["--all"]), ["run-7", CUT_OFF, FINISHED]);
}

#[test]
fn threads_says_why_each_is_open_and_how_to_resume_it() {
    let home = history();
    let expected = format!(
        "\
aaaaaaaa  Add tax to the cart total
  active  3 hours ago
  branch  tax
  why     cut off in the middle of a turn
  left    it stopped at `pytest -q`
  resume  claude --resume {CUT_OFF}
"
    );
    assert_eq!(home.ok(&["threads"]), expected);
    assert_eq!(home.ok(&["threads", "close", "aaaaa"]), "Closed aaaaaaaa.\n");
    assert_eq!(
        home.ok(&["threads"]),
        "No open threads in this project; --all covers every project.\n\
         `orion-hook sessions` lists the finished work too.\n"
    );
    assert_eq!(home.column(&["threads", "--all"], "id"), ["run-7"]);
}

#[test]
fn show_gives_one_session_in_full() {
    let home = history();
    let session = home.show("aaaaa");
    let [project, started, active] =
        ["project", "started_at", "last_heartbeat"].map(|key| session[key].as_str().unwrap());
    assert!(chrono::DateTime::parse_from_rfc3339(started).is_ok());
    let expected = format!(
        "\
session      {CUT_OFF}
working on   Add tax to the cart total
project      {project}
branch       tax
computer     laptop
person       laptop
host         claude
state        ended
outcome      abandoned
reason       cut off in the middle of a turn
summary      Changed cart.py. Left: it stopped at `pytest -q`.
left         it stopped at `pytest -q`
started      {started}
last active  {active}
resume       claude --resume {CUT_OFF}
"
    );
    assert_eq!(home.ok(&["show", "aaaaa"]), expected);
}

#[test]
fn json_items_have_every_documented_field() {
    let home = history();
    let fields = "id project computer person host branch state outcome reason working_on summary started_at last_heartbeat resume";
    for item in [home.list(&["sessions", "--all"]), home.list(&["threads", "--all"])].concat() {
        assert!(fields.split(' ').all(|field| item.get(field).is_some()), "{item}");
    }
}

#[test]
fn an_id_that_is_unknown_or_ambiguous_is_refused() {
    let home = history();
    assert_eq!(
        home.run(&["show", "aaaa"]).failed(),
        format!("orion-hook: \"aaaa\" is ambiguous ({CUT_OFF}, {FINISHED}); give more of the id\n")
    );
    assert_eq!(
        home.run(&["threads", "close", "%"]).failed(),
        "orion-hook: no session has an id that starts with \"%\"; see `orion-hook sessions --all`\n"
    );
}

#[test]
fn empty_listings_say_so() {
    let home = Home::new();
    assert_eq!(
        home.ok(&["sessions", "--all"]),
        "No sessions.\n`orion-hook import` reads your earlier sessions.\n"
    );
    assert_eq!(home.ok(&["threads", "--json"]), "[]\n");
}

#[test]
fn the_state_follows_the_hooks() {
    let home = Home::new();
    let mut agent = home.agent();
    let state = || home.column(&["sessions"], "state");
    agent.prompt("Add tax to the cart total");
    assert_eq!((state(), home.list(&["threads"]).len()), (vec![json!("working")], 0));
    agent.fire("notify", "Notification", json!({"notification_type": "permission_prompt"}));
    assert_eq!(state(), ["waiting"]);
    agent.answer("Tax is added.");
    assert_eq!(state(), ["idle"]);
    agent.kill();
    assert_eq!(state(), ["ended"]);
}

#[test]
fn a_reader_that_leaves_early_is_no_failure() {
    let home = history();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = home.command(&["sessions"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn threads_are_limited_and_closed_together_or_not_at_all() {
    let home = history();
    assert_eq!(home.column(&["threads", "--all", "--limit", "1"], "id"), ["run-7"]);
    assert!(home.ok(&["threads", "--all", "--limit", "1"]).contains("\n1 more;"));
    home.run(&["threads", "close", "run-7", "unknown"]).failed();
    assert_eq!(home.list(&["threads", "--all"]).len(), 2);
    assert_eq!(
        home.ok(&["threads", "close", "run-7", "aaaaa"]),
        "Closed run-7.\nClosed aaaaaaaa.\n"
    );
    assert_eq!(home.list(&["threads", "--all"]).len(), 0);
}

#[test]
fn threads_are_closed_by_age() {
    let home = history();
    assert!(home.ok(&["threads", "close", "--before", "4h"]).starts_with("No open threads"));
    assert_eq!(home.ok(&["threads", "close", "--before", "0s"]), "Closed aaaaaaaa.\n");
    assert_eq!(home.ok(&["threads", "close", "--before", "0s", "--all"]), "Closed run-7.\n");
    assert_ne!(home.run(&["threads", "close"]).code, Some(0));
}

#[cfg(unix)] // Windows does not read `TZ`.
#[test]
fn today_and_yesterday_begin_at_local_midnight() {
    // A zone in which it is now between 11:00 and 12:00, and one in which it is 10 hours earlier.
    let hour = i64::from(chrono::Timelike::hour(&chrono::Utc::now()));
    let zone = |local_hour: i64| format!("ABC{}", hour - local_hour);
    let home = Home::new().with("TZ", zone(11));
    for hours in [5, 20, 40] {
        let transcript = Transcript { age: TimeDelta::hours(hours), ..home.transcript() };
        home.import(transcript.user(&format!("Translate page {hours}")));
    }
    assert_eq!(home.list(&["sessions", "--since", "today"]).len(), 1);
    assert_eq!(home.list(&["sessions", "--since", "yesterday"]).len(), 2);
    let home = home.with("TZ", zone(1));
    assert_eq!(home.list(&["sessions", "--since", "today"]).len(), 0);
}

#[cfg(unix)] // Windows does not read `TZ`.
#[test]
fn a_bare_date_is_a_local_day_in_every_option() {
    // East of Greenwich, west of it, and a day that summer time starts at 01:00.
    for (zone, day, midnight) in [
        ("JST-9", "2026-03-02", "2026-03-01T15:00:00Z"),
        ("PST8", "2026-03-02", "2026-03-02T08:00:00Z"),
        ("CST5CDT,M3.2.0/0,M11.1.0/1", "2026-03-08", "2026-03-08T05:00:00Z"),
    ] {
        let home = Home::new().with("TZ", zone);
        let age = chrono::Utc::now() - midnight.parse::<chrono::DateTime<chrono::Utc>>().unwrap();
        let [evening, morning] = [30, -30].map(|minutes| {
            let transcript =
                Transcript { age: age + TimeDelta::minutes(minutes), ..home.transcript() };
            home.import(transcript.user(&format!("Translate page {minutes}")));
            json!(transcript.id)
        });
        let morning = [morning];
        assert_eq!(home.column(&["sessions", "--until", day], "id"), [evening], "{zone}");
        assert_eq!(home.column(&["sessions", "--since", day], "id"), morning, "{zone}");
        assert_eq!(home.column(&["search", "translate", "--since", day], "id"), morning, "{zone}");
        home.ok(&["threads", "close", "--before", day]);
        home.ok(&["forget", "--before", day, "--yes"]);
        assert_eq!(home.column(&["sessions"], "id"), morning, "{zone}");
        assert!(home.list(&["sessions"])[0]["closed_at"].is_null(), "{zone}");
    }
}
