//! Any session and any learning come back the same by export, by sync and by repair.

use chrono::DateTime;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Home;
use crate::support::postgres::Database;

const SEEDS: u64 = 3;
const ITEMS: usize = 40;
const OUTCOMES: [&str; 4] = ["completed", "abandoned", "error", "handoff"];
const WORDS: [&str; 10] =
    ["cart", "it's", "\"tax\"", "ż日本", "a\\b", "<b>", "$1", "50%", "🙂", "x\ny"];

struct Maker(Rng);

impl Maker {
    fn text(&mut self) -> String {
        (0..self.0.usize(1..6)).map(|_| self.one_of(&WORDS)).collect::<Vec<_>>().join(" ")
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.0.bool().then(|| make(self))
    }

    fn time(&mut self, day: i64) -> String {
        let millis =
            1_770_000_000_000 + day * 86_400_000 + self.0.i64(..86_400_000).abs() % 86_400_000;
        DateTime::from_timestamp_millis(millis).unwrap().format("%FT%T%.3fZ").to_string()
    }

    fn id(&mut self) -> String {
        uuid::Uuid::from_u128(self.0.u128(..)).to_string()
    }

    fn session(&mut self) -> Value {
        let (working_on, summary) = (self.maybe(Self::text), self.maybe(Self::text));
        let closed_at = self.maybe(|maker| maker.time(3));
        let is_closed = closed_at.is_some();
        json!({
            "type": "session", "id": self.id(), "project": "/home/dev/shop",
            "project_key": "example.com/team/shop", "computer": "laptop", "person": "dev@example.com",
            "host": self.maybe(|maker| maker.one_of(&["claude", "codex", "orion"])),
            "branch": self.maybe(Self::text),
            "state": self.one_of(&["working", "waiting", "idle", "ended"]),
            "stated": {
                "working_on": working_on.is_some() && self.0.bool(),
                "summary": summary.is_some() && self.0.bool(),
                "outcome": self.maybe(|maker| maker.one_of(&OUTCOMES)),
            },
            "working_on": working_on, "summary": summary,
            "verdict": self.maybe(|maker| json!({
                "outcome": maker.one_of(&OUTCOMES), "reason": maker.text(), "left": maker.maybe(Self::text),
            })),
            "cleared": self.0.bool(), "scripted": self.0.bool(), "headless": self.0.bool(),
            "remote": false, "transcript": self.maybe(|_| "/home/dev/gone.jsonl"),
            "started_at": self.time(0), "prompted_at": self.maybe(|maker| maker.time(1)),
            "last_heartbeat": self.time(2), "closed_at": closed_at,
            "closed_because": self.maybe(Self::text).filter(|_| is_closed),
            "superseded_by": self.maybe(Self::id).filter(|_| is_closed),
            "part_of": self.maybe(Self::id), "reopened_at": is_closed.then_some("2026-02-04T08:00:00.250Z"),
            "commits": [{"hash": format!("{:040x}", self.0.u128(..)), "branch": self.maybe(Self::text)}],
        })
    }

    fn learning(&mut self, number: usize) -> Value {
        json!({
            "type": "learning", "id": self.id(), "project": "/home/dev/shop",
            "project_key": "example.com/team/shop", "person": "dev@example.com",
            "content": format!("rule{number} {}", self.text()), "context": self.maybe(Self::text),
            "kind": self.one_of(&["correction", "preference", "convention", "decision", "error_fix"]),
            "origin": self.one_of(&["rule", "model", "manual", "payload"]),
            "status": "active", "pinned": self.0.bool(), "curated": self.0.bool(),
            "times_seen": self.0.u32(1..9), "rating": self.0.i32(-6..=6),
            "session_id": self.maybe(Self::id), "line": self.maybe(|maker| maker.0.u32(1..999)),
            "replaced_by": self.maybe(Self::id),
            "prerequisites": {"os": Vec::from_iter(self.maybe(|_| "linux")), "paths": [], "mcp_servers": []},
            "created_at": self.time(0), "last_seen_at": self.time(1), "updated_at": self.time(2),
            "stamps": {"content": 1_770_000_000_000 + self.0.i64(0..99_999)},
        })
    }
}

/// The lines of an export by id, without these fields.
fn records(home: &Home, without: &[&str]) -> Vec<Value> {
    let export = home.ok(&["export", "--all"]);
    let mut lines: Vec<Value> = export.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    for line in &mut lines {
        line.as_object_mut().unwrap().retain(|name, _| !without.contains(&name.as_str()));
    }
    lines.sort_by_key(|line| line["id"].to_string());
    lines
}

fn import(home: &Home, export: impl AsRef<[u8]>) {
    home.ok(&["import", home.write("export.jsonl", export).to_str().unwrap()]);
}

#[track_caller]
fn assert_same(found: Vec<Value>, expected: Vec<Value>, way: &str) {
    assert_eq!(found.len(), expected.len(), "{way}");
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found, expected, "{way}");
    }
}

#[test]
fn every_field_travels_by_every_way() {
    for seed in 0..SEEDS {
        let mut maker = Maker(Rng::with_seed(seed));
        let mut made: Vec<Value> =
            (0..ITEMS).flat_map(|number| [maker.session(), maker.learning(number)]).collect();
        made.sort_by_key(|line| line["id"].to_string());
        let database = Database::new();
        let first = Home::sharing("laptop", &database.url());
        import(&first, made.iter().map(|line| format!("{line}\n")).collect::<String>());

        for (stored, made) in records(&first, &[]).iter().zip(&made) {
            for (name, value) in
                made.as_object().unwrap().iter().filter(|(name, _)| *name != "status")
            {
                assert_eq!(&stored[name], value, "seed {seed}: {name} of {made}");
            }
        }

        let by_export = Home::sharing("laptop", "");
        import(&by_export, first.ok(&["export", "--all"]));
        assert_same(
            records(&by_export, &[]),
            records(&first, &[]),
            &format!("seed {seed}, export"),
        );

        let by_sync = Home::sharing("desktop", &database.url());
        first.ok(&["sync"]);
        by_sync.ok(&["sync"]);
        let home = ["remote", "transcript"];
        assert_same(
            records(&by_sync, &home),
            records(&first, &home),
            &format!("seed {seed}, sync"),
        );

        by_export.damage_table("sessions_recent");
        assert!(by_export.run(&["doctor", "--repair"]).stdout.contains("salvaged 40 sessions"));
        assert_same(
            records(&by_export, &[]),
            records(&first, &[]),
            &format!("seed {seed}, repair"),
        );
    }
}
