//! Reading past sessions, and the real client's transcripts among them.

use std::fs;

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::transcript::captured;

#[test]
fn each_captured_session_gets_its_outcome_and_what_is_left() {
    for (name, outcome, left) in [
        ("finished_task", "completed", ""),
        ("correction_after_failure", "completed", ""),
        ("compaction", "completed", ""),
        ("resume", "completed", ""),
        ("fork_of_resume", "completed", ""),
        ("api_error", "error", "Add tax to the cart total"),
        ("interrupted", "abandoned", "sleep 20"),
        ("open_todos_task_tools", "abandoned", "Apply discount in total; Write coupon tests"),
        ("open_todos_todowrite", "abandoned", "Apply discount in total; Write coupon tests"),
    ] {
        let home = Home::new();
        home.ok(&["import", captured(name).to_str().unwrap()]);
        let [session] = &home.list(&["sessions", "--project", "/home/dev/shop"])[..] else {
            panic!("{name}")
        };
        assert_eq!(
            (&session["outcome"], &session["branch"]),
            (&json!(outcome), &json!("main")),
            "{name}"
        );
        assert!(session["left"].as_str().unwrap_or_default().contains(left), "{session}");
        assert_eq!(session["left"].is_null(), left.is_empty(), "{session}");
    }
}

#[test]
fn importing_again_changes_nothing() {
    let home = Home::new();
    let folder = captured("resume").with_file_name("");
    let import = |flags: &[&str]| home.ok(&[&["import", folder.to_str().unwrap()], flags].concat());
    let contents = || {
        (
            home.list(&["sessions", "--all"]),
            home.column(&["learnings", "--all"], "times_seen"),
            home.turns(),
        )
    };
    assert!(import(&[]).starts_with("Imported 9 sessions from 9 files.\n"));
    let first = contents();
    import(&[]);
    assert_eq!(contents(), first);
    import(&["--rebuild"]);
    assert_eq!(contents(), first);
}

#[test]
fn by_default_the_hosts_own_folder_is_read_without_subagents() {
    let home = Home::new();
    assert_eq!(home.ok(&["import"]), "Imported 0 sessions from 0 files.\n");
    let transcript = home.transcript();
    transcript.user("Add tax to the cart total");
    home.transcript().append("{\"type\":\"mode\"}\n");
    let subagent = transcript.path.with_extension("").join("subagents/agent-1.jsonl");
    home.write(subagent, fs::read(captured("resume")).unwrap());
    assert_eq!(
        home.ok(&["import"]),
        "Imported 1 session from 3 files.\nSkipped 1 transcript: no conversation.\n\
         Skipped 1 transcript: a subagent's work, which is read with its session.\n"
    );
    fs::rename(home.root.join(".claude"), home.root.join("moved")).unwrap();
    let moved = home.root.join("moved");
    assert!(
        home.with("CLAUDE_CONFIG_DIR", moved).ok(&["import"]).starts_with("Imported 1 session ")
    );
}

#[test]
fn a_missing_path_is_an_error_that_names_it() {
    let stderr = Home::new().run(&["import", "/no/such.jsonl"]).failed();
    assert!(stderr.starts_with("orion-hook: cannot read /no/such.jsonl: No such file"), "{stderr}");
}

#[test]
fn a_live_session_is_not_ended() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt("Add tax to the cart total");
    assert_eq!(home.import(&agent)["state"], "working");
}

#[test]
fn memory_outlives_a_transcript_that_the_host_deleted() {
    let home = Home::new();
    let transcript = home.transcript();
    let mut session = home.import(transcript.user("Add tax to the cart total"));
    assert_eq!(session["resume"], format!("claude --resume {}", transcript.id));
    fs::remove_file(&transcript.path).unwrap();
    home.ok(&["import", "--rebuild"]);
    session["resume"] = Value::Null;
    assert_eq!(home.show(&transcript.id), session);
    assert_eq!(home.turns(), ["Add tax to the cart total"]);
    let briefing = home.agent().start();
    assert!(
        briefing.contains("**Add tax to the cart total**") && !briefing.contains("--resume"),
        "{briefing}"
    );
}

#[test]
fn a_transcript_that_is_made_anew_adds_to_the_stored_turns() {
    let home = Home::new();
    let transcript = home.transcript();
    home.import(transcript.user("Add tax to the cart total"));
    fs::remove_file(&transcript.path).unwrap();
    let session =
        home.import(transcript.user("Explain the cart module").says("It adds up prices."));
    assert_eq!(session["outcome"], "completed");
    assert_eq!(
        home.turns(),
        ["Add tax to the cart total", "Explain the cart module", "It adds up prices."]
    );
}

#[test]
fn an_older_copy_of_a_transcript_takes_nothing_away() {
    let home = Home::new();
    let transcript = home.transcript();
    let backup = home.write(
        "backup/old.jsonl",
        fs::read(&transcript.user("Explain the cart module").path).unwrap(),
    );
    let session = home.import(transcript.says("It adds up prices."));
    home.ok(&["import", backup.to_str().unwrap()]);
    assert_eq!((home.show(&transcript.id), home.turns().len()), (session, 2));
}

#[test]
fn a_forgotten_session_is_not_imported_again() {
    let home = Home::new();
    let transcript = home.transcript();
    home.import(transcript.user("Add tax to the cart total"));
    home.ok(&["forget", &transcript.id]);
    home.ok(&["import"]);
    assert!(home.list(&["sessions"]).is_empty() && home.turns().is_empty());
}

#[test]
fn odd_text_keeps_its_record() {
    let home = Home::new();
    let transcript = home.transcript();
    let said = |text: &str| format!(r#"{{"type":"assistant","message":{{"content":"{text}"}}}}"#);
    transcript.append("\u{feff}").user(&format!("{}🙂🙂🙂", "x".repeat(158)));
    for line in [
        said(r"fail \ud83d"),
        said(r"a\u0000b"),
        said("one") + &said("two"),
        r#"{"type":"from-the-future","message":{"content":"unknown"}}"#.into(),
        "not JSON".into(),
        said("windows") + "\r",
        format!(r#"{{"type":"assistant","mess{}"#, said("after a crash")),
    ] {
        transcript.append(line + "\n");
    }
    transcript.append(b"{\"type\":\"assistant\",\"message\":{\"content\":\"caf\xe9\"}}\n");
    home.import(transcript.says(&"long ".repeat(210_000)).append(said("unclosed")));
    let turns = home.turns();
    assert_eq!(
        turns[1..8],
        ["fail \u{fffd}", "ab", "one", "two", "windows", "after a crash", "caf\u{fffd}"]
    );
    assert!(
        turns[0].ends_with("🙂") && turns[8].starts_with("long long") && turns[9] == "unclosed"
    );
}

#[test]
fn a_line_over_32_mb_is_skipped_with_a_warning() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript.user("Explain the cart module");
    transcript.append(format!(
        "{{\"type\":\"user\",\"message\":{{\"content\":\"{}\"}}}}\n",
        "x".repeat(32 << 20)
    ));
    transcript.says("It adds up prices.");
    let warning =
        format!("orion-hook: skipped line 2 of {}: it is over 32 MB\n", transcript.path.display());
    assert!(home.run(&["import"]).ok().stderr.starts_with(&warning));
    assert_eq!(home.turns(), ["Explain the cart module", "It adds up prices."]);
}

#[test]
fn a_600_mb_transcript_takes_flat_memory_and_is_not_read_twice() {
    use std::os::unix::fs::FileExt;
    const MB: u64 = 1 << 20;
    let home = Home::new();
    let transcript = home.transcript();
    transcript.user("Explain the cart module");
    // Lines of an x and NUL bytes, which take no room on the disk.
    let file = fs::OpenOptions::new().write(true).open(&transcript.path).unwrap();
    (1..=6000).for_each(|line| file.write_all_at(b"\nx", line * MB / 10).unwrap());
    transcript.append("\n");
    let limited = ["-c", "ulimit -d 102400 && exec \"$0\" import", crate::support::BINARY];
    crate::support::Run::of(home.program("sh").args(limited), "").ok();

    file.write_all_at(
        b"\n{\"type\":\"assistant\",\"message\":{\"content\":\"Unseen\"}}\n",
        300 * MB + 2,
    )
    .unwrap();
    assert_eq!(home.import(transcript.says("It adds up prices."))["outcome"], "completed");
    assert_eq!(home.turns(), ["Explain the cart module", "It adds up prices."]);
}
