//! Three computers with three clocks go through random edits, forgets, outages and restores.
//!
//! A seed fixes the steps. Background syncs still race with them, and every order must end well.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::Home;
use crate::support::backup::Dump;
use crate::support::postgres::Database;

const STEPS: usize = 40;
const USUAL_SEEDS: u64 = 3;

/// What was done to one learning.
#[derive(Default)]
struct History {
    /// Texts that no later edit has seen. One of them must win.
    newest: BTreeSet<String>,
    pinned: bool,
}

struct World {
    random: fastrand::Rng,
    database: Database,
    computers: [Home; 3],
    backup: Option<Dump>,
    learnings: BTreeMap<String, History>,
    /// Each session, and whether its thread was closed.
    sessions: BTreeMap<String, bool>,
    forgotten: BTreeSet<String>,
    log: Vec<String>,
}

fn text(item: &Value, field: &str) -> String {
    item[field].as_str().unwrap().to_owned()
}

impl World {
    fn new(seed: u64) -> Self {
        let database = Database::new();
        let computer = |name, clock| Home::sharing(name, &database.url()).with_clock(clock);
        Self {
            random: fastrand::Rng::with_seed(seed),
            computers: [computer("right", "+0"), computer("fast", "+2h"), computer("slow", "-3h")],
            database,
            backup: None,
            learnings: BTreeMap::new(),
            sessions: BTreeMap::new(),
            forgotten: BTreeSet::new(),
            log: vec![format!("seed {seed}")],
        }
    }

    fn step(&mut self, step: usize) {
        let computer = self.random.usize(..self.computers.len());
        let done = match self.random.u8(..100) {
            0..12 => self.add_learning(computer, step),
            12..34 => self.edit(computer, step),
            34..39 => self.pin(computer),
            39..43 => self.forget(computer, "learnings"),
            43..49 => self.abandon(computer, step),
            49..53 => self.close(computer),
            53..55 => self.forget(computer, "sessions"),
            55..78 => Some(format!("sync: {:?}", self.computers[computer].run(&["sync"]).code)),
            78..100 => Some(self.disturb()),
            _ => unreachable!(),
        };
        self.log.extend(done.map(|done| format!("computer {computer}: {done}")));
    }

    /// One item of a computer's listing.
    fn pick(&mut self, computer: usize, listing: &str) -> Option<Value> {
        let mut items = self.computers[computer].list(&[listing]);
        items.sort_by_key(|item| text(item, "id"));
        let item = self.random.choice(items)?;
        let id = text(&item, "id");
        let is_known = self.learnings.contains_key(&id) || self.sessions.contains_key(&id);
        assert!(is_known, "nobody made {item}\n{}", self.log.join("\n"));
        Some(item)
    }

    /// Whether the command worked. It may fail only because a forget has just arrived.
    fn act(&self, computer: usize, id: &str, args: &[&str]) -> Option<()> {
        let run = self.computers[computer].run(args);
        let worked = run.code == Some(0);
        assert!(worked || self.forgotten.contains(id), "{}\n{}", run.stderr, self.log.join("\n"));
        worked.then_some(())
    }

    fn add_learning(&mut self, computer: usize, step: usize) -> Option<String> {
        let content = format!("Module{step} needs flag{step} at port{step}");
        let id = self.computers[computer].add_learning(&content, &[]);
        self.learnings.entry(id.clone()).or_default().newest.insert(content);
        Some(format!("add {id}"))
    }

    fn edit(&mut self, computer: usize, step: usize) -> Option<String> {
        let learning = self.pick(computer, "learnings")?;
        let (id, seen) = (text(&learning, "id"), text(&learning, "content"));
        let content = format!("Edit{step} sets value{step} on host{step}");
        self.act(computer, &id, &["learnings", "edit", &id, &content])?;
        let history = self.learnings.get_mut(&id).unwrap();
        history.newest.remove(&seen);
        history.newest.insert(content.clone());
        Some(format!("edit {id} from {seen:?} to {content:?}"))
    }

    fn pin(&mut self, computer: usize) -> Option<String> {
        let id = text(&self.pick(computer, "learnings")?, "id");
        self.act(computer, &id, &["learnings", "pin", &id])?;
        self.learnings.get_mut(&id).unwrap().pinned = true;
        Some(format!("pin {id}"))
    }

    fn forget(&mut self, computer: usize, listing: &str) -> Option<String> {
        let id = text(&self.pick(computer, listing)?, "id");
        self.act(computer, &id, &["forget", &id])?;
        self.forgotten.insert(id.clone());
        Some(format!("forget {id}"))
    }

    fn abandon(&mut self, computer: usize, step: usize) -> Option<String> {
        let id = format!("session-{step:03}");
        self.computers[computer].abandon(&id, &format!("Task{step}"));
        self.sessions.insert(id.clone(), false);
        Some(format!("abandon {id}"))
    }

    fn close(&mut self, computer: usize) -> Option<String> {
        let id = text(&self.pick(computer, "threads")?, "id");
        self.act(computer, &id, &["threads", "close", &id])?;
        self.sessions.insert(id.clone(), true);
        Some(format!("close {id}"))
    }

    /// Each event also ends an earlier outage.
    fn disturb(&mut self) -> String {
        self.database.allow_connections(true);
        let event = match (self.random.u8(..10), &self.backup) {
            (0..3, Some(backup)) => {
                self.database.restore(backup);
                "restore"
            }
            (0..6, _) => {
                self.backup = Some(self.database.dump());
                "dump"
            }
            (6, _) => {
                self.database.empty();
                "empty the database"
            }
            _ => {
                self.database.allow_connections(false);
                "outage"
            }
        };
        event.into()
    }

    fn settle(&self) {
        self.database.allow_connections(true);
        for _ in 0..2 {
            for computer in &self.computers {
                computer.ok(&["sync"]);
            }
        }
    }

    fn check(&self) {
        let log = self.log.join("\n");
        let is_kept = |id: &&String| !self.forgotten.contains(*id);
        let learnings: Vec<String> = self.learnings.keys().filter(is_kept).cloned().collect();
        let sessions: Vec<String> = self.sessions.keys().filter(is_kept).cloned().collect();
        let shared = |table: &str| {
            let mut ids = self.database.rows(&format!("SELECT id FROM {table}"));
            ids.sort();
            ids
        };
        assert_eq!(shared("archival_memory"), learnings, "{log}");
        assert_eq!(shared("sessions"), sessions, "{log}");

        let states = self.computers.each_ref().map(State::of);
        assert_eq!(states[0], states[1], "{log}");
        assert_eq!(states[0], states[2], "{log}");
        let state = &states[0];
        assert!(state.learnings.keys().eq(&learnings), "{state:?}\n{log}");
        assert!(state.sessions.keys().eq(&sessions), "{state:?}\n{log}");
        for (id, (content, pinned)) in &state.learnings {
            let history = &self.learnings[id];
            assert!(history.newest.contains(content), "{id} went back to {content:?}\n{log}");
            assert_eq!(*pinned, history.pinned, "the pin of {id}\n{log}");
        }
        for (id, closed) in &state.sessions {
            assert_eq!(*closed, self.sessions[id], "the closure of {id}\n{log}");
        }
    }
}

/// What one computer shows.
#[derive(Debug, PartialEq)]
struct State {
    learnings: BTreeMap<String, (String, bool)>,
    sessions: BTreeMap<String, bool>,
}

impl State {
    fn of(home: &Home) -> Self {
        let learning =
            |item: Value| (text(&item, "id"), (text(&item, "content"), item["pinned"] == true));
        let session = |item: Value| (text(&item, "id"), item["closed_at"].is_string());
        Self {
            learnings: home.list(&["learnings"]).into_iter().map(learning).collect(),
            sessions: home.list(&["sessions"]).into_iter().map(session).collect(),
        }
    }
}

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|number| number.parse().unwrap())
}

#[test]
fn all_end_up_equal_with_no_edit_lost_and_nothing_forgotten_back() {
    let first = number("SIMULATION_FIRST_SEED").unwrap_or(0);
    for seed in first..first + number("SIMULATION_SEEDS").unwrap_or(USUAL_SEEDS) {
        let mut world = World::new(seed);
        for step in 0..STEPS {
            world.step(step);
        }
        world.settle();
        world.check();
    }
}
