//! Seeded property tests. A failure names its seed.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::transcript::captured;
use crate::support::{HOOKS, Home, Run, files_below};

fn captures() -> Vec<Vec<u8>> {
    files_below(&captured("resume").with_file_name(""))
        .iter()
        .map(|path| fs::read(path).unwrap())
        .collect()
}

/// Everything that reading transcripts has left in the store.
fn knowledge(home: &Home) -> (Vec<Value>, Vec<Value>, Vec<String>) {
    let mut sessions = home.list(&["sessions", "--all"]);
    sessions.sort_by_key(|session| session["id"].to_string());
    // It names the time at which a later session was read.
    sessions
        .iter_mut()
        .for_each(|session| session["closed_at"] = json!(session["closed_at"].is_null()));
    let mut learnings = home.list(&["learnings", "--all", "--retired"]);
    learnings.sort_by_key(|learning| learning["id"].to_string());
    (sessions, learnings, home.turns())
}

#[test]
fn any_split_of_a_transcript_into_appends_gives_the_same_result() {
    let scratch = Home::new();
    let odd = scratch.transcript();
    odd.user("No, never use npm here. Always use pnpm 🙂 日本語")
        .fails("pnpm tset", "unknown command")
        .runs("pnpm test");
    odd.append(r#"{"type":"assistant","message":{"content":"one"}}{"type":"assistant","message":{"content":"two }"}}"#);
    odd.append("\r\n\nnot JSON }\n").user("Write the release notes").edits("NOTES.md");
    for (number, bytes) in captures().into_iter().chain([fs::read(&odd.path).unwrap()]).enumerate()
    {
        let read_in_pieces = |ends: &[usize]| {
            let home = Home::new();
            for end in ends {
                home.ok(&["import", home.write("session.jsonl", &bytes[..*end]).to_str().unwrap()]);
            }
            knowledge(&home)
        };
        let whole = read_in_pieces(&[bytes.len()]);
        let braces: Vec<usize> = (1..bytes.len()).filter(|end| bytes[end - 1] == b'}').collect();
        for seed in (0..3).map(|round| 100 * number as u64 + round) {
            let mut rng = Rng::with_seed(seed);
            let mut cut = || {
                if rng.bool() {
                    rng.usize(..bytes.len())
                } else {
                    braces[rng.usize(..braces.len())]
                }
            };
            let mut ends: Vec<usize> = (0..8).map(|_| cut()).chain([bytes.len()]).collect();
            ends.sort_unstable();
            assert_eq!(read_in_pieces(&ends), whole, "seed {seed}, cuts {ends:?}");
        }
    }
}

const PIECES: &[&str] = &[
    " ",
    "\n",
    "\r",
    "\0",
    "\u{1b}[",
    "\"",
    "'",
    "`",
    "```",
    "<<",
    "&&",
    "|",
    "/",
    "../",
    "-",
    "#",
    ".",
    "?",
    "。",
    "🙂",
    "é",
    "İ",
    "日本語",
    "\u{202e}",
    "<private>",
    "</",
    "<command-message>",
    "<system-reminder>",
    "git commit -m ",
    "pytest",
    "No, don't use ",
    "always ",
    "never ",
    " not ",
    " instead of ",
    "password=",
    "the user said:",
    "Exit code 1",
    "1.",
];

fn odd_value(rng: &mut Rng) -> Value {
    let text = |rng: &mut Rng| {
        (0..rng.usize(..12)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect::<String>()
    };
    match rng.u8(..14) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 => json!([i64::MIN, -1, 0, i64::MAX][rng.usize(..4)]),
        3 => json!(1e308),
        4 => json!([odd_value(rng), odd_value(rng)]),
        5 => json!({"type": "text", "text": odd_value(rng), "content": odd_value(rng)}),
        6 => {
            json!(
                ["+262142-12-31 23:59:59", "0000-01-01T00:00:00Z", "9999-12-31T23:59:60Z"]
                    [rng.usize(..3)]
            )
        }
        7 => json!(text(rng).repeat(rng.usize(..200))),
        _ => json!(text(rng)),
    }
}

/// Replaces some of the values, at any depth. Those that say what a thing is mostly stay.
fn mutate(value: &mut Value, one_in: u8, rng: &mut Rng) {
    match value {
        _ if rng.u8(..40) == 0 => *value = odd_value(rng),
        Value::Array(items) => items.iter_mut().for_each(|item| mutate(item, one_in, rng)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| match key.as_str() {
            "content" | "text" | "command" | "prompt" => mutate(field, 2, rng),
            _ => mutate(field, 12, rng),
        }),
        _ if rng.u8(..one_in) == 0 => *value = odd_value(rng),
        _ => {}
    }
}

/// Its JSON, now and then with the bytes damaged too.
fn garbled(mut value: Value, rng: &mut Rng) -> Vec<u8> {
    mutate(&mut value, 12, rng);
    let mut bytes = value.to_string().into_bytes();
    let at = rng.usize(..bytes.len());
    match rng.u8(..20) {
        0 => bytes.truncate(at),
        1 => bytes[at] = rng.u8(..),
        2 => drop(bytes.splice(at..at, *br"\ud83d")),
        3 => drop(bytes.splice(at..at, [b'['; 5000])),
        _ => {}
    }
    bytes
}

#[test]
fn no_payload_panics_a_hook() {
    let home = Home::new();
    let events = [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "Notification",
        "Stop",
        "StopFailure",
        "SessionEnd",
    ];
    for seed in 0..320 {
        let rng = &mut Rng::with_seed(seed);
        let mut payload = json!({
            "session_id": format!("s{}", seed % 7), "cwd": home.project, "transcript_path": captured("interrupted"),
            "source": "compact", "prompt": "Add tax", "last_assistant_message": "Done.", "timestamp": 1_772_359_200,
            "tool_name": "Bash", "tool_input": {"command": "ls"}, "workingOn": "Tax", "learnings": [{"content": "Use cents"}],
        });
        if rng.bool() {
            payload["hook_event_name"] = json!(events[rng.usize(..events.len())]);
        }
        let run = Run::of(
            &mut home.command(&[HOOKS[seed as usize % HOOKS.len()]]),
            garbled(payload, rng),
        );
        assert!(
            run.code == Some(0) && !run.stderr.contains("panicked"),
            "seed {seed}: {}",
            run.stderr
        );
        assert!(run.stdout.is_empty() || run.json().is_object(), "seed {seed}");
    }
    home.ok(&["process-turn"]);
    assert!(home.ok(&["sessions", "--all"]).contains("s6"));
}

#[test]
fn no_transcript_line_panics_an_import() {
    let lines = |bytes: Vec<u8>| {
        serde_json::Deserializer::from_slice(&bytes).into_iter().map(Result::unwrap).collect()
    };
    let mut captures: Vec<Vec<Value>> = captures().into_iter().map(lines).collect();
    captures.iter_mut().for_each(|lines| {
        lines.retain(|line| line["type"] == "user" || line["type"] == "assistant")
    });
    let home = Home::new();
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let lines: Vec<Vec<u8>> = captures[seed as usize % captures.len()]
            .iter()
            .map(|line| garbled(line.clone(), rng))
            .collect();
        home.write(
            format!(".claude/projects/{seed:08}-0000-4000-8000-000000000000.jsonl"),
            lines.join(&b'\n'),
        );
    }
    let stderr = home.run(&["import"]).ok().stderr;
    assert!(stderr.lines().all(|line| line.contains("learnings discover")), "{stderr}");
    assert!(home.list(&["sessions", "--all"]).len() > 380);
    for listing in ["sessions", "threads", "learnings"] {
        home.ok(&[listing, "--all"]);
    }
    assert!(home.agent_in("/home/dev/shop").start().contains("Previous Session Context"));
}
