//! `doctor` and `import` notice a host that has stopped running hooks, or has changed its format.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::TASK;
use super::codex::Rollout;
use super::gemini::Chat;
use super::opencode::client::{self, Client, DATABASE};
use crate::doctor::problems;
use crate::install::{CODEX, bare_home, settings};
use crate::support::transcript::captured;
use crate::support::{Home, Run};

const HOSTS: [&str; 6] = ["claude", "codex", "gemini", "copilot", "cursor", "opencode"];

fn install(home: &Home, host: &str) {
    home.ok(&["install", "--host", host]);
    let config = home.root.join(".codex/config.toml");
    if host == "codex" && !fs::read_to_string(&config).unwrap().contains("trusted_hash") {
        let mut text = fs::read_to_string(&config).unwrap();
        for (event, groups) in settings(home, CODEX)["hooks"].as_object().unwrap() {
            for index in 0..groups[0]["hooks"].as_array().unwrap().len() {
                let file = home.root.join(CODEX);
                let key = format!("{}:{}:0:{index}", file.display(), event.to_lowercase());
                text += &format!("\n[hooks.state.{key:?}]\ntrusted_hash = 'x'\n");
            }
        }
        fs::write(config, text).unwrap();
    }
    // File times are coarse.
    std::thread::sleep(Duration::from_millis(20));
}

fn installed(host: &str) -> Home {
    let home = bare_home();
    install(&home, host);
    home
}

/// A session that begins now, with three prompts and no hooks: its id and its file.
pub fn session(home: &Home, host: &str) -> (String, PathBuf) {
    let (id, now) = (uuid::Uuid::new_v4().to_string(), chrono::Utc::now());
    let write = |file: String, lines: &[&Value]| {
        (id.clone(), home.write(file, lines.iter().map(|it| format!("{it}\n")).collect::<String>()))
    };
    match host {
        "claude" => {
            let file = home.transcript();
            file.user(TASK).user(TASK).user(TASK);
            (file.id, file.path)
        }
        "codex" => {
            let rollout = Rollout::new(home, json!({}));
            rollout.user(TASK).user(TASK).user(TASK);
            (rollout.file.id, rollout.file.path)
        }
        "gemini" => {
            let chat = Chat::new(home);
            chat.user(TASK).user(TASK).user(TASK);
            (chat.file.id, chat.file.path)
        }
        "copilot" => {
            let data = json!({"sessionId": id, "context": {"cwd": home.project}});
            let start = json!({"type": "session.start", "data": data});
            let prompt = json!({"type": "user.message", "timestamp": now.to_rfc3339(), "data": {"content": TASK}});
            let file = format!(".copilot/session-state/{id}/events.jsonl");
            write(file, &[&start, &prompt, &prompt, &prompt])
        }
        "cursor" => {
            let text = format!("<user_query>\n{TASK}\n</user_query>");
            let prompt =
                json!({"role": "user", "message": {"content": [{"type": "text", "text": text}]}});
            let words = home.project.to_str().unwrap().split(|c: char| !c.is_alphanumeric());
            let folder = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
            let file = format!(".cursor/projects/{folder}/agent-transcripts/{id}.jsonl");
            write(file, &[&prompt, &prompt, &prompt])
        }
        _ => {
            let client = Client::new(home);
            client.user(TASK).user(TASK).user(TASK);
            let sql = "UPDATE message SET data = json_set(data, '$.time.created', ?) \
                       WHERE session_id = ?";
            client.db.execute(sql, (now.timestamp_millis(), &client.id)).unwrap();
            (client.id.clone(), home.root.join(DATABASE))
        }
    }
}

fn start_hook(home: &Home, host: &str, id: &str, disabled: &str) {
    let payload = json!({"hook_event_name": "SessionStart", "session_id": id, "cwd": home.project});
    let mut command = home.command(&["session-register", "--strict", "--host", host]);
    Run::of(command.env("ORION_DISABLE", disabled), payload.to_string()).ok();
    std::thread::sleep(Duration::from_millis(20));
}

/// What the `history` check has found.
fn alarms(home: &Home) -> Vec<String> {
    problems(home).into_iter().filter(|line| line.contains(" history: ")).collect()
}

#[track_caller]
fn assert_alarm(home: &Home, host: &str, words: &str) {
    let alarms = alarms(home);
    let is_it = |line: &String| line.starts_with("fail") && line.contains(words);
    assert!(alarms.iter().any(is_it), "{host}: {alarms:?}");
}

#[track_caller]
fn assert_quiet(home: &Home, host: &str) {
    assert_eq!(alarms(home), [""; 0], "{host}");
}

#[test]
fn a_host_that_runs_no_hooks_fails_until_one_runs() {
    for host in HOSTS {
        let home = installed(host);
        let (id, _) = session(&home, host);
        home.ok(&["import"]);
        assert_alarm(&home, host, "no hook has run in its last 1 session");
        start_hook(&home, host, &id, "");
        assert_quiet(&home, host);
        session(&home, host);
        session(&home, host);
        assert_alarm(&home, host, "no hook has run in its last 2 sessions");
    }
}

#[test]
fn history_from_before_an_install_is_no_alarm() {
    for host in HOSTS {
        let home = bare_home();
        session(&home, host);
        install(&home, host);
        assert_quiet(&home, host);
        home.ok(&["uninstall"]);
        session(&home, host);
        assert_quiet(&home, host);
        install(&home, host);
        assert_quiet(&home, host);
        session(&home, host);
        install(&home, host);
        assert_quiet(&home, host);
    }
}

#[test]
fn disabled_and_excluded_sessions_are_no_alarm_and_import_says_so() {
    for host in HOSTS {
        let home = installed(host);
        let (id, _) = session(&home, host);
        start_hook(&home, host, &id, "1");
        assert_quiet(&home, host);
        let said = home.ok(&["import"]);
        assert!(
            said.contains("Skipped 1 transcript: run while orion-hook was disabled."),
            "{said}"
        );
        session(&home, host);
        let home = home.with("ORION_EXCLUDE", "~/shop");
        assert_quiet(&home, host);
        let said = home.ok(&["import"]);
        assert!(said.contains("Skipped 2 transcripts: in an excluded project."), "{said}");
    }
}

#[test]
fn hooks_that_ran_are_remembered_without_the_store_or_the_stamp() {
    for lost in ["store.db", "last-hook-claude"] {
        let home = installed("claude");
        let (id, _) = session(&home, "claude");
        start_hook(&home, "claude", &id, "");
        fs::remove_file(home.orion.join(lost)).unwrap();
        assert_quiet(&home, lost);
    }
}

#[test]
fn hooks_are_expected_only_where_they_are_set_up() {
    let home = bare_home();
    home.ok(&["install", "--host", "claude", "--project", "."]);
    let mut elsewhere = home.transcript();
    elsewhere.cwd = home.root.join("blog");
    home.write("blog/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    elsewhere.user(TASK);
    assert_quiet(&home, "another project");
    session(&home, "claude");
    assert_alarm(&home, "this project", "no hook has run");
    install(&home, "claude");
    start_hook(&home, "claude", "one", "");
    fs::remove_file(&elsewhere.path).unwrap();
    elsewhere.user(TASK);
    assert_quiet(&home, "a project that turns hooks off");
}

#[test]
fn a_script_without_hooks_only_warns_once_hooks_have_run() {
    let home = installed("claude");
    start_hook(&home, "claude", "one", "");
    let prompt = json!({"type": "user", "entrypoint": "sdk-py", "message": {"content": TASK}});
    home.transcript().line(prompt);
    assert!(alarms(&home)[0].starts_with("warn"));
}

#[test]
fn a_new_format_fails_while_it_is_recent_and_import_names_it() {
    for host in HOSTS {
        let home = installed(host);
        let (id, path) = session(&home, host);
        start_hook(&home, host, &id, "");
        if host == "opencode" {
            let sql = "UPDATE part SET data = json_set(data, '$.type', 'spoken')";
            rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        } else {
            let text = fs::read_to_string(&path).unwrap();
            let old = ["user", "user.message", "UserMessage", "task_started"];
            let rename =
                |text: String, old: &&str| text.replace(&format!(":{old:?}"), ":\"spoken\"");
            fs::write(&path, old.iter().fold(text, rename)).unwrap();
        }
        assert_alarm(&home, host, "of unknown kinds (spoken)");
        let said = home.ok(&["import"]);
        // A prompt without text still opens a session there.
        let count = if host == "opencode" { "1 session" } else { "1 transcript: in a format that" };
        assert!(said.contains(count), "{host}: {said}");
        assert!(said.contains("(spoken)") && said.contains(path.to_str().unwrap()), "{said}");
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(30 * 86_400)).unwrap();
        assert_quiet(&home, host);
    }
}

#[test]
fn new_kinds_of_lines_fail_only_when_they_are_most() {
    let home = bare_home();
    let (_, path) = session(&home, "claude");
    home.transcript().append("{\"type\":\"novel\"}\n");
    home.write(".claude/projects/shop/plugin/log.jsonl", "{\"event\":1}\n".repeat(9));
    install(&home, "claude");
    let prompts = fs::read_to_string(&path).unwrap();
    fs::write(&path, prompts.clone() + &"{\"type\":\"novel\"}\n".repeat(3)).unwrap();
    assert_quiet(&home, "half");
    fs::write(&path, prompts + &"{\"type\":\"novel\"}\n".repeat(4)).unwrap();
    assert_alarm(&home, "most", "4 of 7 lines are of unknown kinds (novel)");
    let said = home.ok(&["import", path.to_str().unwrap()]);
    assert!(said.contains("Imported 1 session") && said.contains("4 of 7 lines"), "{said}");
}

#[test]
fn a_database_with_other_tables_fails() {
    let home = installed("opencode");
    client::load(&home, DATABASE, "CREATE TABLE conversations (id);");
    assert_alarm(&home, "opencode", "has tables that this release does not know");
    assert!(home.run(&["import"]).failed().contains("has tables that this release"));
}

#[test]
fn captured_histories_are_no_alarm() {
    let home = bare_home();
    let fixtures = captured("resume").ancestors().nth(2).unwrap().to_owned();
    for (host, place) in [("claude", ".claude/projects"), ("copilot", ".copilot/session-state")] {
        for file in fs::read_dir(fixtures.join(host)).unwrap().map(Result::unwrap) {
            let path = home.root.join(place).join(file.file_name()).join("events.jsonl");
            home.write(path, fs::read(file.path()).unwrap());
        }
    }
    client::load(&home, DATABASE, client::TUI_CAPTURE);
    home.ok(&["install"]);
    home.ok(&["install", "--host", "opencode"]);
    assert_quiet(&home, "all");
    assert!(!home.ok(&["import"]).contains("unknown kinds"));
}
