//! What the simulations share: three computers with three clocks, the random things that a person
//! does on them, and what must hold in the end.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

use super::Home;

const USUAL_SEEDS: u64 = 3;

/// What was done to one learning.
#[derive(Default)]
struct History {
    /// Texts that no later edit has seen. One of them must win.
    newest: BTreeSet<String>,
    pinned: bool,
}

pub struct World {
    pub random: fastrand::Rng,
    pub computers: [Home; 3],
    learnings: BTreeMap<String, History>,
    /// Each session, and whether its thread was closed.
    pub sessions: BTreeMap<String, bool>,
    pub forgotten: BTreeSet<String>,
    pub log: Vec<String>,
}

fn text(item: &Value, field: &str) -> String {
    item[field].as_str().unwrap().to_owned()
}

impl World {
    pub fn new(seed: u64, computer: impl Fn(&str) -> Home) -> Self {
        let clocks = [("right", "+0"), ("fast", "+2h"), ("slow", "-3h")];
        Self {
            random: fastrand::Rng::with_seed(seed),
            computers: clocks.map(|(name, clock)| computer(name).with_clock(clock)),
            learnings: BTreeMap::new(),
            sessions: BTreeMap::new(),
            forgotten: BTreeSet::new(),
            log: vec![format!("seed {seed}")],
        }
    }

    /// `disturb` does something to what lies between the computers, and says what.
    pub fn step(&mut self, step: usize, disturb: impl FnOnce(&mut Self, usize) -> String) {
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
            78..100 => Some(disturb(self, computer)),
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

    pub fn kept_learnings(&self) -> Vec<String> {
        self.learnings.keys().filter(|id| !self.forgotten.contains(*id)).cloned().collect()
    }

    pub fn kept_sessions(&self) -> Vec<String> {
        self.sessions.keys().filter(|id| !self.forgotten.contains(*id)).cloned().collect()
    }

    pub fn check(&self) {
        let log = self.log.join("\n");
        let (learnings, sessions) = (self.kept_learnings(), self.kept_sessions());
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

pub fn seeds() -> Range<u64> {
    let first = number("SIMULATION_FIRST_SEED").unwrap_or(0);
    first..first + number("SIMULATION_SEEDS").unwrap_or(USUAL_SEEDS)
}
