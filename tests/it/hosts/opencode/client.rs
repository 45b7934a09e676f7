//! Stands in for opencode: a live process, its database, and the payloads of our plugin.

use std::cell::Cell;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::agent::context;
use crate::support::{Home, Run};

pub const DATABASE: &str = ".local/share/opencode/opencode.db";
pub const RUN_CAPTURE: &str = include_str!("../../../fixtures/opencode/history-run.sql");
pub const TUI_CAPTURE: &str = include_str!("../../../fixtures/opencode/history-tui.sql");

/// Makes a database from a dump, with the home's project in place of the captured one.
pub fn load(home: &Home, file: &str, dump: &str) -> PathBuf {
    let path = home.write(file, "");
    let dump = dump.replace("/home/dev/shop", home.project.to_str().unwrap());
    let db = Connection::open(&path).unwrap();
    db.execute_batch(&format!(
        "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF; BEGIN; {dump} COMMIT;"
    ))
    .unwrap();
    path
}

/// One session. Its connection stays open, so what it writes is in the write-ahead log.
pub struct Client<'a> {
    home: &'a Home,
    pub id: String,
    pub db: Connection,
    process: Child,
    clock: Cell<i64>,
    message: Cell<i64>,
}

impl<'a> Client<'a> {
    pub fn new(home: &'a Home) -> Self {
        if !home.root.join(DATABASE).exists() {
            load(home, DATABASE, RUN_CAPTURE.split("INSERT INTO session").next().unwrap());
        }
        let client = Self {
            home,
            id: format!("ses_{}", uuid::Uuid::new_v4().simple()),
            db: Connection::open(home.root.join(DATABASE)).unwrap(),
            // `cat` lives until it is killed, or until this program ends and closes its input.
            process: Command::new("cat").stdin(Stdio::piped()).spawn().unwrap(),
            clock: Cell::new(chrono::Utc::now().timestamp_millis() - 1000),
            message: Cell::new(0),
        };
        let sql = "INSERT INTO session \
                   (id, project_id, slug, directory, title, version, time_created, time_updated) \
                   SELECT ?1, id, '', worktree, 'New session - today', '', ?2, ?2 FROM project";
        client.db.execute(sql, (&client.id, client.tick())).unwrap();
        client
    }

    fn tick(&self) -> i64 {
        self.clock.set(self.clock.get() + 1);
        self.clock.get()
    }

    fn row_id(&self, number: i64) -> String {
        format!("{}_{number}", self.id)
    }

    /// Sets a column of the session's row.
    pub fn set(&self, column: &str, value: &str) -> &Self {
        let sql = format!("UPDATE session SET {column} = ? WHERE id = ?");
        self.db.execute(&sql, [value, &self.id]).unwrap();
        self
    }

    /// Begins a message, which the next parts belong to.
    pub fn message(&self, mut data: Value) -> &Self {
        let now = self.tick();
        self.message.set(now);
        data["time"] = json!({"created": now});
        let row = (self.row_id(now), &self.id, now, data.to_string());
        self.db.execute("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", row).unwrap();
        self
    }

    pub fn part(&self, data: Value) -> &Self {
        let now = self.tick();
        let row =
            (self.row_id(now), self.row_id(self.message.get()), &self.id, now, data.to_string());
        self.db.execute("INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5)", row).unwrap();
        self
    }

    /// Merges fields into the newest part.
    pub fn update_part(&self, fields: Value) -> &Self {
        let sql = "UPDATE part SET data = json_patch(data, ?) \
                   WHERE id = (SELECT max(id) FROM part WHERE session_id = ?)";
        self.db.execute(sql, (fields.to_string(), &self.id)).unwrap();
        self
    }

    /// Completes the newest message, with these fields.
    pub fn complete(&self, mut fields: Value) -> &Self {
        fields["time"] = json!({"completed": self.tick()});
        let sql = "UPDATE message SET data = json_patch(data, ?) WHERE id = ?";
        self.db.execute(sql, (fields.to_string(), self.row_id(self.message.get()))).unwrap();
        self
    }

    pub fn user(&self, text: &str) -> &Self {
        self.message(json!({"role": "user"})).part(json!({"type": "text", "text": text}))
    }

    pub fn begins_answer(&self) -> &Self {
        self.message(json!({"role": "assistant"})).part(json!({"type": "step-start"}))
    }

    pub fn says(&self, text: &str) -> &Self {
        self.begins_answer().part(json!({"type": "text", "text": text}));
        self.complete(json!({"finish": "stop"}))
    }

    pub fn begins_call(&self, tool: &str, input: Value) -> &Self {
        let state = json!({"status": "running", "input": input});
        let id = format!("call_{}", self.tick());
        self.part(json!({"type": "tool", "tool": tool, "callID": id, "state": state}))
    }

    pub fn ends_call(&self, state: Value) -> &Self {
        self.update_part(json!({"state": state})).complete(json!({"finish": "tool-calls"}))
    }

    pub fn calls(&self, tool: &str, input: Value, state: Value) -> &Self {
        self.begins_answer().begins_call(tool, input).ends_call(state)
    }

    pub fn runs(&self, command: &str, code: i32, output: &str) -> &Self {
        self.calls("bash", json!({"command": command}), exited(code, output))
    }

    pub fn edits(&self, file: &str) -> &Self {
        self.calls("edit", json!({"filePath": file}), json!({"status": "completed"}))
    }

    /// The context that a hook answers with. It must meet no error.
    #[track_caller]
    pub fn fire(&self, hook: &str, event: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = json!(event);
        fields["session_id"] = json!(self.id);
        fields["cwd"] = json!(self.home.project);
        let mut command = self.home.command(&[hook, "--host", "opencode", "--strict"]);
        command.env("OPENCODE_PID", self.process.id().to_string());
        context(&Run::of(&mut command, fields.to_string()).ok().json())
    }

    /// Returns the briefing.
    #[track_caller]
    pub fn start(&self) -> String {
        self.fire("session-start-continuity", "session.start", json!({}))
    }

    #[track_caller]
    pub fn prompt(&self, text: &str) -> &Self {
        let parts = json!([{"type": "text", "text": text}]);
        self.fire("prompt-submit", "chat.message", json!({"parts": parts}));
        self.user(text)
    }

    /// Ends the turn, and waits until its rows have been read.
    #[track_caller]
    pub fn idle(&self) {
        self.fire("stop-turn", "session.idle", json!({}));
        self.home.ok(&["process-turn"]);
    }

    #[track_caller]
    pub fn import(&self) -> Value {
        self.home.ok(&["import"]);
        self.home.show(&self.id)
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill();
        self.process.wait().unwrap();
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The state of a command that has ended.
pub fn exited(code: i32, output: &str) -> Value {
    json!({"status": "completed", "output": output, "metadata": {"exit": code}})
}
