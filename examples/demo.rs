//! `make demo`: plays a session that is cut off through the real hooks, in a throwaway home, and
//! prints what the next session is told.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const TASK: &str = "Add rate limiting to the login endpoint";
const CORRECTION: &str = "No, use pnpm, not npm";
const PLAN: &str = "I will allow five tries a minute for each address, then run the tests.";

const ORION_DATA: &str = "
    CREATE TABLE projects (id, name, status, updated_at);
    CREATE TABLE contacts (id, name, email, last_interaction_at);
    INSERT INTO projects VALUES
        ('prj_1', 'Storefront relaunch', 'active', datetime('now', '-1 hours')),
        ('prj_2', 'Security audit', 'active', datetime('now', '-3 days'));
    INSERT INTO contacts VALUES
        ('con_1', 'Payments team', 'payments@example.com', datetime('now', '-2 days')),
        ('con_2', 'Support desk', 'support@example.com', datetime('now', '-5 days'));";

fn main() -> Result<()> {
    let binary = std::env::args_os().nth(1).context("usage: demo PATH-TO-ORION-HOOK")?;
    let binary = dunce::canonicalize(binary).context("cannot find the binary")?;
    let scratch = tempfile::tempdir()?;
    let home = dunce::canonicalize(scratch.path())?;
    fs::create_dir_all(home.join("shop/.git"))?;
    fs::write(home.join("shop/.git/HEAD"), "ref: refs/heads/rate-limit\n")?;
    rusqlite::Connection::open(home.join("orion.db"))?.execute_batch(ORION_DATA)?;

    println!("A session is asked: \"{TASK}\". It is corrected: \"{CORRECTION}\".");
    println!("It edits a file and is killed while the tests run, so no end hook fires.\n");
    let mut first = Session::start(&binary, &home, "7c1e4b52-0d3a-4f6e-9b18-5a2c8e7d9f40")?;
    first.hook("session-register", "SessionStart", json!({"source": "startup"}))?;
    first.prompt(TASK)?;
    first.assistant(json!({"type": "text", "text": "I will start with `npm install limiter`."}))?;
    first.prompt(CORRECTION)?;
    first.assistant(json!({"type": "text", "text": PLAN}))?;
    let file = home.join("shop/src/login.ts");
    first.assistant(
        json!({"type": "tool_use", "id": "t1", "name": "Edit", "input": {"file_path": file}}),
    )?;
    first.line(
        "user",
        json!([{"type": "tool_result", "tool_use_id": "t1", "content": "Edited."}]),
    )?;
    first.assistant(
        json!({"type": "tool_use", "id": "t2", "name": "Bash", "input": {"command": "pnpm test"}}),
    )?;
    drop(first);

    let next = Session::start(&binary, &home, "e92f6a07-31bc-4d85-a6f4-0b7d3c1e8a29")?;
    let reply =
        next.hook("session-start-continuity", "SessionStart", json!({"source": "startup"}))?;
    let notice = reply["systemMessage"].as_str().context("the hook offered no thread")?;
    let briefing = reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .context("the hook gave no briefing")?;
    ensure!(briefing.contains(PLAN), "the briefing does not quote the agent:\n{briefing}");
    println!(
        "When the next session starts, you see:\n\n{notice}\n\nand the model is told:\n\n{briefing}"
    );
    Ok(())
}

/// Stands in for Claude Code: a process that hooks can see to be alive, and a transcript.
struct Session<'a> {
    binary: &'a Path,
    home: &'a Path,
    id: &'a str,
    process: Child,
    lines: usize,
}

impl<'a> Session<'a> {
    fn start(binary: &'a Path, home: &'a Path, id: &'a str) -> Result<Self> {
        let process = Command::new("cat").stdin(Stdio::piped()).spawn()?;
        Ok(Self { binary, home, id, process, lines: 0 })
    }

    fn prompt(&mut self, text: &str) -> Result<()> {
        self.hook("prompt-submit", "UserPromptSubmit", json!({"prompt": text}))?;
        self.line("user", json!(text))
    }

    fn assistant(&mut self, block: Value) -> Result<()> {
        self.line("assistant", json!([block]))
    }

    fn line(&mut self, role: &str, content: Value) -> Result<()> {
        self.lines += 1;
        let line = json!({
            "type": role,
            "uuid": format!("line-{}", self.lines),
            "sessionId": self.id,
            "cwd": self.home.join("shop"),
            "timestamp": chrono::Utc::now().to_rfc3339(),
            "message": {"role": role, "content": content},
        });
        Ok(writeln!(
            fs::File::options().create(true).append(true).open(self.transcript())?,
            "{line}"
        )?)
    }

    fn transcript(&self) -> PathBuf {
        self.home.join(format!("{}.jsonl", self.id))
    }

    fn hook(&self, name: &str, event: &str, mut payload: Value) -> Result<Value> {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        payload["cwd"] = json!(self.home.join("shop"));
        payload["transcript_path"] = json!(self.transcript());
        let mut hook = Command::new(self.binary)
            .args([name, "--strict"])
            .env_clear()
            .env("HOME", self.home)
            .env("ORION_APP_DB", self.home.join("orion.db"))
            .env("ORION_DEADLINE_MS", "30000")
            .env("CLAUDE_PID", self.process.id().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        hook.stdin
            .take()
            .context("the hook has no stdin")?
            .write_all(payload.to_string().as_bytes())?;
        let output = hook.wait_with_output()?;
        ensure!(output.status.success(), "{name} failed");
        Ok(if output.stdout.is_empty() {
            Value::Null
        } else {
            serde_json::from_slice(&output.stdout)?
        })
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
