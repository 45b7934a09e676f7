//! A home whose workers are `worker_agent.py`, and the worker tools as a master agent calls them.

use std::fs;
use std::ops::Deref;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::mcp::Client;
use super::{BINARY, Home, Run, eventually};

const AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/support/worker_agent.py");

/// Ends its workers when it is dropped.
pub struct Computer(Home);

impl Computer {
    pub fn new() -> Self {
        Self::of(Home::new(), "")
    }

    /// `flags` are the stand-in agent's.
    pub fn of(home: Home, flags: &str) -> Self {
        let command = format!("python3 {} {flags}", shlex::try_join([AGENT, BINARY]).unwrap());
        Self::running(home, command)
    }

    pub fn running(home: Home, command: String) -> Self {
        Self(home.with("ORION_WORKER_COMMAND", command))
    }

    pub fn master(&self) -> Master<'_> {
        self.master_of(self)
    }

    /// A master here whose workers run on `target`.
    pub fn master_of<'a>(&self, target: &'a Computer) -> Master<'a> {
        Master {
            client: self.mcp(),
            computer: if self.orion == target.orion { "local" } else { "desk" },
            target,
        }
    }

    /// A master that is the given session or worker.
    pub fn master_as(&self, variable: &str, id: &str) -> Master<'_> {
        let mut server = self.command(&["mcp"]);
        server.env(variable, id);
        Master { client: Client::connect(server), computer: "local", target: self }
    }

    /// Each value that the agent has logged under a key.
    pub fn logged(&self, id: &str, key: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.project.join(format!("{id}.log"))).unwrap_or_default();
        log.lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok()?.get(key).cloned())
            .collect()
    }

    #[track_caller]
    pub fn first_logged(&self, id: &str, key: &str) -> Value {
        eventually(key, || self.logged(id, key).into_iter().next())
    }

    /// Waits for the worker's prompt of this number, from 0.
    #[track_caller]
    pub fn prompt(&self, id: &str, number: usize) -> String {
        eventually("the worker gets a prompt", || {
            Some(self.logged(id, "prompt").get(number)?.as_str()?.to_owned())
        })
    }

    /// Lets a worker that holds, or shows a dialog, go on.
    pub fn release(&self) {
        self.write(self.project.join("go"), "");
    }

    pub fn tmux(&self, args: &[&str]) -> Run {
        Run::of(
            self.program("tmux").current_dir(&self.orion).args(["-S", "tmux.sock"]).args(args),
            "",
        )
    }

    pub fn count(&self, table: &str) -> u32 {
        self.store()
            .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))
            .unwrap()
    }

    /// The pids of processes whose command line holds the text.
    pub fn processes(&self, text: &str) -> Vec<Value> {
        let listing =
            Run::of(self.program("ps").args(["-A", "-ww", "-o", "pid=,args="]), "").ok().stdout;
        let pid =
            |line: &str| json!(line.split_whitespace().next().unwrap().parse::<u32>().unwrap());
        listing.lines().filter(|line| line.contains(text)).map(pid).collect()
    }

    pub fn is_alive(&self, pid: &Value) -> bool {
        let state =
            Run::of(self.program("ps").args(["-o", "stat=", "-p", &pid.to_string()]), "").stdout;
        !state.trim().is_empty() && !state.trim().starts_with('Z')
    }

    #[track_caller]
    pub fn assert_nothing_left_of(&self, ids: &[String]) {
        assert_eq!(self.tmux(&["list-sessions"]).stdout, "");
        assert_eq!((self.count("listeners"), self.count("notifications")), (0, 0));
        let is_empty = |folder: &Path| {
            fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none())
        };
        eventually("the workers' folders are gone", || {
            is_empty(&self.orion.join("workers")).then_some(())
        });
        for text in ids.iter().map(String::as_str).chain(self.orion.to_str()) {
            eventually("the workers' processes are gone", || {
                self.processes(text).is_empty().then_some(())
            });
        }
    }
}

impl Deref for Computer {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.0
    }
}

impl Drop for Computer {
    fn drop(&mut self) {
        let listed: Value =
            serde_json::from_str(&self.run(&["workers", "--json"]).stdout).unwrap_or_default();
        for session in listed["sessions"].as_array().into_iter().flatten() {
            self.run(&["workers", "end", session["session_id"].as_str().unwrap()]);
        }
    }
}

pub fn signal(pid: &Value, signal: Signal) {
    kill_process(Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap(), signal).unwrap();
}

pub struct Master<'a> {
    pub client: Client,
    pub computer: &'static str,
    pub target: &'a Computer,
}

impl Master<'_> {
    fn call(&self, tool: &str, mut arguments: Value) -> Value {
        arguments["computer"] = json!(self.computer);
        let result = self.client.call(&format!("teleclaude__{tool}"), arguments);
        let answer: Value = serde_json::from_str(&result.text).expect(&result.text);
        assert_eq!(result.is_error, answer["status"] == "error", "{answer}");
        answer
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        let answer = self.call(tool, arguments);
        assert_eq!(answer["status"], "success", "{answer}");
        answer
    }

    #[track_caller]
    pub fn assert_refuses(&self, tool: &str, arguments: Value, cause: &str) {
        let answer = self.call(tool, arguments);
        assert!(
            answer["status"] == "error" && answer["message"].as_str().unwrap().contains(cause),
            "{answer}"
        );
    }

    /// The arguments of `start_session`, with some replaced.
    pub fn task(&self, changes: Value) -> Value {
        let mut task =
            json!({"project_dir": self.target.project, "title": "Fix the cart", "message": "one"});
        task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        task
    }

    #[track_caller]
    pub fn start(&self, message: &str) -> String {
        self.ok("start_session", self.task(json!({"message": message})))["session_id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// A worker whose first turn is over and heard.
    #[track_caller]
    pub fn idle_worker(&self) -> String {
        let id = self.start("one");
        self.hears(&id, "turn_ended");
        id
    }

    /// For the tools that take only a session.
    #[track_caller]
    pub fn on(&self, tool: &str, id: &str) -> Value {
        self.ok(tool, json!({"session_id": id}))
    }

    #[track_caller]
    pub fn send(&self, id: &str, message: &str) -> Value {
        self.ok("send_message", json!({"session_id": id, "message": message}))
    }

    #[track_caller]
    pub fn wait(&self, seconds: u32) -> Vec<Value> {
        self.ok("wait_for_notifications", json!({"timeout_seconds": seconds}))["notifications"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Waits for exactly one notification, and returns its text.
    #[track_caller]
    pub fn hears(&self, id: &str, event: &str) -> String {
        let heard = self.wait(60);
        let [only] = &heard[..] else { panic!("expected {event}, heard {heard:?}") };
        assert_eq!(
            [&only["computer"], &only["session_id"], &only["event"]],
            [self.computer, id, event],
            "{only}"
        );
        only["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn hears_nothing(&self) {
        assert_eq!(self.wait(0), Vec::<Value>::new());
    }

    /// Waits until the worker is idle with `text` in its conversation, without listening to it.
    #[track_caller]
    pub fn sees(&self, id: &str, text: &str) {
        eventually(text, || {
            let data = self.ok("get_session_data", json!({"session_id": id, "listen": false}));
            (data["state"] == "idle" && data["messages"].as_str().unwrap().contains(text))
                .then_some(())
        });
    }
}
