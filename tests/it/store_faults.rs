//! A store that is locked, damaged, too new, read-only or out of room blocks nobody and loses nothing.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{HOOKS, Home, Run, eventually};

fn home_with_a_thread() -> Home {
    let home = Home::new();
    home.hook(
        "outcome",
        json!({"sessionId": "old", "workingOn": "Add tax to the cart", "outcome": "abandoned"}),
    );
    home
}

/// Every hook exits 0, names the cause on stderr, and asks the host for nothing.
#[track_caller]
fn assert_hooks_pass(command: impl Fn(&[&str]) -> Command, cause: &str) {
    // `post-tool` opens the store only after an error.
    for hook in HOOKS.into_iter().filter(|hook| *hook != "post-tool") {
        let event = match hook {
            "subagent-start" => "SubagentStart",
            _ if hook.starts_with("session") => "SessionStart",
            _ => "Stop",
        };
        let run = Run::of(
            &mut command(&[hook]),
            json!({"hook_event_name": event, "session_id": "s1"}).to_string(),
        )
        .ok();
        // With no learning to tell, a subagent's start writes nothing, and may not meet the fault.
        let is_spared = hook == "subagent-start" && run.stderr.is_empty();
        assert!(is_spared || run.stderr.contains(cause), "{hook}: {}", run.stderr);
        let reply = run.json();
        assert!(
            reply.get("decision").is_none()
                && (event != "Stop" || reply.get("hookSpecificOutput").is_none())
        );
    }
}

fn notice(home: &Home) -> Value {
    let payload =
        json!({"hook_event_name": "SessionStart", "session_id": "s1", "cwd": "/"}).to_string();
    Run::of(&mut home.command(&["session-start-continuity"]), payload).ok().json()["systemMessage"]
        .clone()
}

#[test]
fn events_that_a_locked_store_cannot_take_are_recorded_later() {
    let home = home_with_a_thread();
    let writer = home.store();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let hurried = |args: &[&str]| {
        Run::of(
            home.command(args).args(["--session-id", "s1"]).env("ORION_DEADLINE_MS", "3000"),
            "",
        )
        .ok()
    };
    let briefing = hurried(&["session-start-continuity"]);
    assert_eq!(briefing.json()["continuationSuggested"], true, "{}", briefing.stderr);
    let stderr = hurried(&["outcome", "--outcome", "handoff", "--summary", "Half done"]).stderr;
    assert!(
        stderr.contains("is locked by another process") || stderr.contains("deadline"),
        "{stderr}"
    );
    assert!(stderr.ends_with("the event is kept for later\n"), "{stderr}");
    drop(writer);
    let session = home.show("s1");
    assert_eq!(
        (&session["outcome"], &session["summary"]),
        (&json!("handoff"), &json!("Half done"))
    );
    assert_eq!(notice(&home), Value::Null);
}

#[test]
fn an_event_that_cannot_be_read_is_set_aside_and_holds_up_no_other() {
    let home = Home::new();
    let store = home.write("orion/store.db", "not a database ".repeat(500));
    home.ok(&["outcome", "--session-id", "sound", "--outcome", "error"]);
    fs::remove_file(store).unwrap();
    let faults: [&[u8]; 4] = [b"", b"{\"session\": \"cut", b"{\"of\": \"2.0\"}", b"\xff\0"];
    for (number, bytes) in faults.iter().enumerate() {
        home.write(format!("orion/spool/0-{number}.json"), bytes);
    }
    home.write("orion/spool/0-folder.json/inside", "");

    assert_eq!(home.show("sound")["outcome"], "error");
    for (number, bytes) in faults.iter().enumerate() {
        let aside = home.orion.join(format!("spool/0-{number}.unreadable"));
        assert_eq!(fs::read(aside).unwrap(), *bytes);
    }
    assert_eq!(home.run(&["sessions"]).ok().stderr, "");
    let log = fs::read_to_string(home.orion.join("orion-hook.log")).unwrap();
    assert_eq!(log.matches("an unreadable event is set aside").count(), 5, "{log}");
    let findings = home.run(&["doctor"]).stdout;
    assert!(findings.contains("5 unreadable events set aside"), "{findings}");
}

#[test]
fn a_migration_that_outlasts_the_deadline_is_finished_in_the_background() {
    let home = Home::new();
    home.write("orion/store.db", include_bytes!("../fixtures/store-5.db"));
    // Stands in for a long history: respelling this key takes the upgrade seconds.
    let slow = "CREATE TABLE burden AS SELECT 8000000 AS steps;
        INSERT INTO forgotten VALUES ('gone', 'session', 'www.github.com/team/shop', 0);
        CREATE TRIGGER slow BEFORE UPDATE ON forgotten BEGIN
            SELECT count(*) FROM (WITH RECURSIVE n(i) AS (
                SELECT steps FROM burden UNION ALL SELECT i - 1 FROM n WHERE i > 0) SELECT i FROM n);
            DELETE FROM burden;
        END";
    home.store().execute_batch(slow).unwrap();
    eventually("a hook that is cut off in the migration", || {
        let mut hook = home.command(&["session-start-continuity", "--session-id", "first"]);
        let stderr = Run::of(hook.env("ORION_DEADLINE_MS", "300"), "").ok().stderr;
        stderr.contains("upgraded in the background").then_some(())
    });
    eventually("the upgrade, and the hook's event", || {
        let sql = "SELECT 1 FROM sessions WHERE id = 'first'";
        home.store().query_row(sql, [], |_| Ok(())).ok()
    });
}

#[test]
fn a_file_that_is_no_store_is_left_alone_and_said_once() {
    let home = Home::new();
    let store = home.write("orion/store.db", "not a database ".repeat(500));
    let advice = "is damaged (run `orion-hook doctor --repair`)";
    assert!(notice(&home).as_str().unwrap().contains(advice));
    assert_hooks_pass(|args| home.command(args), advice);
    assert_eq!(notice(&home), Value::Null);
    assert!(home.run(&["sessions"]).failed().contains(advice));
    assert_eq!(fs::read_to_string(store).unwrap(), "not a database ".repeat(500));
}

#[test]
fn damage_deep_in_the_store_is_named_too() {
    let home = home_with_a_thread();
    home.damage_table("sessions");
    assert_hooks_pass(|args| home.command(args), "doctor --repair");
    for command in ["sessions", "threads"] {
        let stderr = home.run(&[command]).failed();
        assert!(stderr.lines().last().unwrap().contains("doctor --repair"), "{stderr}");
    }
}

#[test]
fn a_failure_that_has_passed_is_said_once_at_the_next_start() {
    let home = Home::new();
    let store = home.write("orion/store.db", "not a database ".repeat(500));
    home.ok(&["outcome", "--session-id", "lost", "--outcome", "error"]);
    fs::remove_file(store).unwrap();
    assert!(notice(&home).as_str().unwrap().starts_with("orion-hook failed earlier: the store"));
    assert_eq!(notice(&home), Value::Null);
    assert_eq!(home.show("lost")["outcome"], "error");
}

#[test]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let home = home_with_a_thread();
    home.store().execute_batch("PRAGMA user_version = 9999").unwrap();
    let before = fs::read(home.orion.join("store.db")).unwrap();
    let cause = "is from a newer version (format 9999";
    assert_hooks_pass(|args| home.command(args), cause);
    for args in [&["sessions"][..], &["import"], &["process-turn"], &["forget", "old"]] {
        let stderr = home.run(args).failed();
        assert!(stderr.contains(cause) && stderr.contains("upgrade orion-hook"), "{stderr}");
    }
    assert_eq!(fs::read(home.orion.join("store.db")).unwrap(), before);
    assert_eq!(home.orion.join("store.db-wal").metadata().map_or(0, |log| log.len()), 0);
}

#[test]
fn a_home_that_is_a_file_blocks_nothing() {
    let home = Home::new();
    home.write("orion", "");
    assert_hooks_pass(|args| home.command(args), "set ORION_HOME");
}

/// Mounts are real, because root ignores permissions and nothing else fills up like a disk.
#[cfg(target_os = "linux")]
mod mounted {
    use std::io::{BufRead, BufReader};
    use std::path::PathBuf;
    use std::process::{Child, Stdio};

    use super::*;
    use crate::support::BINARY;

    /// A mount namespace of the test's own, which lasts as long as its one process.
    struct Mounts<'a>(&'a Home, Child);

    impl<'a> Mounts<'a> {
        fn new(home: &'a Home, script: &str) -> Self {
            let mut command = home.program("unshare");
            command.args([
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                &format!("{script} && echo ready && cat"),
            ]);
            let mut holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let ready = BufReader::new(holder.stdout.as_mut().unwrap()).lines().next();
            assert!(ready.is_some(), "this test needs `unshare --map-root-user --mount` to work");
            Self(home, holder)
        }

        fn command(&self, args: &[&str]) -> Command {
            let mut command = self.0.program("nsenter");
            command.args([
                "--preserve-credentials",
                "--user",
                "--mount",
                "--wd",
                "--target",
                &self.1.id().to_string(),
            ]);
            command.arg(BINARY).args(args);
            command
        }

        fn run(&self, args: &[&str]) -> Run {
            Run::of(&mut self.command(args), "")
        }

        fn file(&self, name: &str) -> PathBuf {
            format!("/proc/{}/root{}/{name}", self.1.id(), self.0.orion.display()).into()
        }

        fn fill(&self) {
            let error = fs::write(self.file("filler"), vec![1; 4 << 20]).unwrap_err();
            assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
        }
    }

    impl Drop for Mounts<'_> {
        fn drop(&mut self) {
            drop(self.1.stdin.take());
            self.1.wait().unwrap();
        }
    }

    const READ_ONLY: &str =
        r#"mkdir -p "$ORION_HOME" && mount --bind -o ro "$ORION_HOME" "$ORION_HOME""#;
    const SMALL: &str = r#"mkdir "$ORION_HOME" && mount -t tmpfs -o size=2m none "$ORION_HOME""#;

    #[test]
    fn a_read_only_store_still_briefs_and_lists() {
        let home = home_with_a_thread();
        let mounts = Mounts::new(&home, READ_ONLY);
        assert_hooks_pass(|args| mounts.command(args), "check its permissions");
        let reply = mounts.run(&["session-start-continuity", "--session-id", "s1"]).ok().json();
        assert_eq!(reply["previousContext"]["sessionId"], "old", "{reply}");
        assert!(mounts.run(&["threads"]).ok().stdout.contains("Add tax to the cart"));
    }

    #[test]
    fn a_read_only_home_without_a_store_blocks_nothing() {
        let home = Home::new();
        let mounts = Mounts::new(&home, READ_ONLY);
        assert_hooks_pass(|args| mounts.command(args), "Read-only file system");
    }

    #[test]
    fn a_session_that_a_full_disk_kept_out_is_reported_until_it_is_imported() {
        let home = Home::new();
        let mounts = Mounts::new(&home, SMALL);
        mounts.fill();
        let transcript = home.transcript();
        transcript.user("Add tax to the cart total").says("Done.");
        let agent = home.agent_of(transcript);
        for (hook, event) in [("session-register", "SessionStart"), ("stop-turn", "Stop")] {
            Run::of(&mut mounts.command(&[hook]), agent.payload(event, json!({}))).ok();
        }
        fs::remove_file(mounts.file("filler")).unwrap();

        let start = ["session-start-continuity", "--host", "claude", "--session-id", "after"];
        let notice = mounts.run(&start).ok().json()["systemMessage"].to_string();
        assert!(notice.contains("`orion-hook import`"), "{notice}");
        let advises_import = || mounts.run(&["doctor"]).stdout.contains("`orion-hook import`");
        assert!(advises_import());
        mounts.run(&["import"]).ok();
        assert!(mounts.run(&["sessions"]).ok().stdout.contains("Add tax to the cart total"));
        assert!(!advises_import());
    }

    #[test]
    fn a_full_disk_blocks_nothing_and_spoils_nothing() {
        for has_store in [false, true] {
            let home = Home::new();
            let mounts = Mounts::new(&home, SMALL);
            if has_store {
                mounts.run(&["outcome", "--strict", "--session-id", "before"]).ok();
            }
            mounts.fill();
            assert_hooks_pass(|args| mounts.command(args), "space");
            fs::remove_file(mounts.file("filler")).unwrap();
            let start = mounts.run(&[
                "session-start-continuity",
                "--strict",
                "--host",
                "claude",
                "--session-id",
                "after",
            ]);
            let notice = start.ok().json()["systemMessage"].to_string();
            assert!(
                notice.starts_with("\"orion-hook failed earlier: ") && !notice.contains(": ."),
                "{notice}"
            );
            let sessions = mounts.run(&["sessions"]).ok().stdout;
            assert!(
                sessions.contains("after") && sessions.contains("before") == has_store,
                "{sessions}"
            );
        }
    }
}
