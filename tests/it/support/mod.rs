//! A throwaway home with a project in it, and ways to run the binary there.

pub mod agent;
#[cfg(unix)]
pub mod backup;
#[cfg(target_os = "linux")]
pub mod clock;
#[cfg(unix)]
pub mod cluster;
#[cfg(target_os = "linux")]
pub mod folder;
pub mod learnings;
pub mod mcp;
pub mod postgres;
#[cfg(unix)]
pub mod redis;
#[cfg(unix)]
pub mod repository;
#[cfg(unix)]
pub mod screen;
#[cfg(unix)]
mod server;
pub mod transcript;
#[cfg(unix)]
pub mod workers;
#[cfg(target_os = "linux")]
pub mod world;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_orion-hook");

pub const HOOKS: [&str; 10] = [
    "session-register",
    "session-start-continuity",
    "prompt-submit",
    "pre-tool",
    "post-tool",
    "subagent-start",
    "notify",
    "stop-turn",
    "end-cleanup",
    "outcome",
];

pub struct Home {
    _dir: TempDir,
    /// `HOME`.
    pub root: PathBuf,
    /// The current folder of every command.
    pub project: PathBuf,
    /// `ORION_HOME`.
    pub orion: PathBuf,
    env: Vec<(String, OsString)>,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Gives the command its input and waits for it.
    pub fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        Self::wait(start(command, stdin))
    }

    pub fn wait(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    /// Returns stderr.
    #[track_caller]
    pub fn failed(self) -> String {
        assert_eq!(self.code, Some(1), "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self.stderr
    }

    /// Null if nothing was printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        if self.stdout.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&self.stdout).expect(&self.stdout)
        }
    }
}

/// Starts a command and closes its stdin.
pub fn start(command: &mut Command, stdin: impl AsRef<[u8]>) -> Child {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It may answer without reading everything.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    child
}

impl Home {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(dir.path()).unwrap();
        let (project, orion) = (root.join("shop"), root.join("orion"));
        fs::create_dir(&project).unwrap();
        let mut home =
            Self { _dir: dir, root: root.clone(), project, orion: orion.clone(), env: Vec::new() };
        if cfg!(windows) {
            home = home
                .with("USERPROFILE", &root)
                .with("APPDATA", root.join("AppData/Roaming"))
                .with("LOCALAPPDATA", root.join("AppData/Local"))
                .with("SYSTEMROOT", std::env::var_os("SYSTEMROOT").unwrap());
        }
        // A debug build on a busy machine must not run into the deadline, unless a test is about that.
        home.with("HOME", &root)
            .with("CLAUDE_CODE_MANAGED_SETTINGS_PATH", root.join("managed"))
            .with("ORION_HOME", orion)
            .with("PATH", std::env::var_os("PATH").unwrap())
            .with("ORION_COMPUTER", "laptop")
            // Most tests are about what else a session is told.
            .with("ORION_ASK_AGENT", "0")
            .with("ORION_DEADLINE_MS", "60000")
    }

    /// Sets a variable for every later command. A blank one counts as unset.
    pub fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    /// Any program, with this home's environment and nothing else.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.project);
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args), "")
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).ok().stdout
    }

    /// A listing's items; `--json` is added.
    #[track_caller]
    pub fn list(&self, args: &[&str]) -> Vec<Value> {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    /// One field of each of a listing's items.
    #[track_caller]
    pub fn column(&self, args: &[&str], field: &str) -> Vec<Value> {
        self.list(args).iter().map(|item| item[field].clone()).collect()
    }

    #[track_caller]
    pub fn show(&self, id: &str) -> Value {
        self.run(&["show", id, "--json"]).ok().json()
    }

    /// The reply of a hook that must meet no error.
    #[track_caller]
    pub fn hook(&self, name: &str, payload: Value) -> Value {
        Run::of(&mut self.command(&[name, "--strict"]), payload.to_string()).ok().json()
    }

    /// Writes a file below the home, or at an absolute path, with its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn git(&self, dir: impl AsRef<Path>, args: &[&str]) -> String {
        let dir = self.root.join(dir);
        fs::create_dir_all(&dir).unwrap();
        let identity = [
            "-c",
            "user.name=dev",
            "-c",
            "user.email=dev@example.com",
            "-c",
            "init.defaultBranch=main",
        ];
        Run::of(self.program("git").current_dir(dir).args(identity).args(args), "").ok().stdout
    }

    /// Makes the project a checkout of `remote`. Wine has no git, so there its files are written.
    pub fn init_checkout(&self, remote: &str) {
        if cfg!(windows) {
            self.write("shop/.git/HEAD", "ref: refs/heads/main\n");
            self.write("shop/.git/config", format!("[remote \"origin\"]\n\turl = {remote}\n"));
        } else {
            self.git("shop", &["init"]);
            self.git("shop", &["remote", "add", "origin", remote]);
        }
    }

    pub fn store(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.orion.join("store.db")).unwrap()
    }

    /// The text of every stored turn, by session and in order.
    pub fn turns(&self) -> Vec<String> {
        let store = self.store();
        let sql = "SELECT text FROM turns JOIN sessions ON session = sessions.number ORDER BY id, line, turns.number";
        let mut query = store.prepare(sql).unwrap();
        query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// Overwrites the first page of one of the store's tables, as a failing disk might.
    pub fn damage_table(&self, name: &str) {
        let store = self.store();
        let sql =
            "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = ?";
        let offset: u32 = store.query_row(sql, [name], |row| row.get(0)).unwrap();
        store.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        drop(store);
        let mut file =
            fs::OpenOptions::new().write(true).open(self.orion.join("store.db")).unwrap();
        file.seek(SeekFrom::Start(offset.into())).unwrap();
        file.write_all(&[0xff; 512]).unwrap();
    }
}

/// In the order of their paths.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> = entries
        .flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}

/// Waits for something that another process brings about.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
