//! What is kept of commands, files and errors.

use std::fs;

use serde_json::{Value, json};

use crate::support::postgres::Database;
use crate::support::transcript::Transcript;
use crate::support::{Home, files_below};

/// The evidence in an export.
pub fn evidence(home: &Home) -> Vec<Value> {
    let export = home.ok(&["export", "--all"]);
    let lines = export.lines().map(|line| line.parse::<Value>().unwrap());
    lines.filter(|line| line["type"] == "evidence").collect()
}

/// Each row's kind, result and text.
pub fn outline(home: &Home) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap_or("unknown").to_owned();
    let rows = evidence(home);
    rows.iter().map(|row| ["kind", "result", "text"].map(|key| word(&row[key])).join(" ")).collect()
}

fn work(home: &Home) -> Transcript {
    let work = home.transcript();
    work.user("Add tax to the cart total")
        .calls("Read", json!({"file_path": home.project.join("src/zeppelin.py")}))
        .result("raise ValueError: file contents", false)
        .fails(
            "./migrate --password=hunter2xyz9",
            "starting\nerror: no zeppelin at postgres://u:hunter2xyz9@db",
        )
        .edits("src/cart.py")
        .runs("make zeppelin")
        .says("Done.");
    work
}

fn is_in_a_file(home: &Home, text: &str) -> bool {
    let holds = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(text);
    files_below(&home.orion).iter().any(|file| holds(fs::read(file).unwrap_or_default()))
}

#[test]
fn it_is_redacted_and_erased_by_forget() {
    let home = Home::new();
    let work = work(&home);
    home.import(&work);
    assert_eq!(
        outline(&home),
        [
            "read passed src/zeppelin.py",
            "command failed ./migrate --password=[REDACTED]",
            "write passed src/cart.py",
            "command passed make zeppelin"
        ]
    );
    assert_eq!(evidence(&home)[1]["errors"], "error: no zeppelin at postgres://u:[REDACTED]@db");
    assert!(!is_in_a_file(&home, "hunter2xyz9") && !is_in_a_file(&home, "file contents"));
    assert!(is_in_a_file(&home, "zeppelin"));
    home.ok(&["forget", &work.id]);
    assert!(!is_in_a_file(&home, "zeppelin"));
}

#[test]
fn a_result_follows_the_exit_code_or_the_output_that_hides_it() {
    let panic = "thread 'a' panicked at src/a.rs:1:2:\nno rate\ntest result: FAILED. 1 failed";
    let sandbox = "Exit code 1\n<sandbox_violations>deny(1) network-outbound";
    let lint = "a.go:3:2: x unused\n[lint] ERROR task failed";
    let finished = format!("{lint}\nFinished in 2s");
    let forbidden = "open /var/cache: operation not permitted";
    let cases = [
        ("mise run lint | tail", &*finished, false, json!("failed"), json!(lint)),
        ("go vet 2>&1 | tail", forbidden, false, json!("refused"), json!(forbidden)),
        ("make", "<tool_use_error>Sibling tool call errored", true, json!("failed"), Value::Null),
        ("cargo test | tail", panic, false, json!("failed"), json!(panic)),
        (
            "./up 2>&1 | head",
            "a\n\u{1b}[31mfatal\u{1b}[0m: no db",
            false,
            json!("failed"),
            json!("fatal: no db"),
        ),
        (
            "./up; echo done",
            "sh: up: command not found\ndone",
            false,
            json!("failed"),
            json!("sh: up: command not found"),
        ),
        ("pytest | tail", "test_error: PASSED\n3 passed", false, json!("passed"), Value::Null),
        ("pytest >/dev/null 2>&1; echo \"exit $?\"", "exit 1", false, Value::Null, Value::Null),
        ("pytest >/dev/null 2>&1 || true", "", false, Value::Null, Value::Null),
        ("pytest 2>&1 | head -3", "test session starts", false, Value::Null, Value::Null),
        ("pytest 2>&1 | wc -l", "17", false, Value::Null, Value::Null),
        ("npm run dev > /dev/null 2>&1 &", "", false, Value::Null, Value::Null),
        ("source env.sh; mypy", "", false, json!("passed"), Value::Null),
        ("git diff | head", "+error: not ours", false, json!("passed"), Value::Null),
        ("./sync", "ERROR one row skipped", false, json!("passed"), json!("ERROR one row skipped")),
        ("pytest | grep FAILED", "Exit code 1", true, Value::Null, Value::Null),
        (
            "go build",
            "Exit code 1\n# shop\na.go:3:2: x unused",
            true,
            json!("failed"),
            json!("a.go:3:2: x unused"),
        ),
        ("./bauen", "Exit code 2\nDatei fehlt", true, json!("failed"), json!("Datei fehlt")),
        (
            "make serve",
            "Command running in background with ID: b1",
            false,
            Value::Null,
            Value::Null,
        ),
        ("rm -r a", "The user doesn't want to proceed", true, json!("refused"), Value::Null),
        (
            "rm -r b",
            "Hook PreToolUse:Bash denied this tool",
            true,
            json!("refused"),
            json!("Hook PreToolUse:Bash denied this tool"),
        ),
        ("npm ci", sandbox, true, json!("refused"), json!(sandbox.lines().nth(1))),
        (
            "./x",
            "Exit code 126\n/sandbox/x: Permission denied",
            true,
            json!("failed"),
            json!("/sandbox/x: Permission denied"),
        ),
    ];
    let home = Home::new();
    let work = home.transcript();
    for (command, output, is_error, ..) in &cases {
        work.user("Try it").calls("Bash", json!({"command": command})).result(output, *is_error);
    }
    home.import(work.user("Stop"));
    let rows = evidence(&home);
    assert_eq!(rows.len(), cases.len());
    for (row, (command, _, _, result, errors)) in rows.iter().zip(&cases) {
        assert_eq!([&row["result"], &row["errors"]], [result, errors], "{command}");
    }
}

#[test]
fn commands_and_error_lines_are_bounded() {
    let home = Home::new();
    let output: String = (0..50).map(|n| format!("error: {n} {}\n", "é".repeat(900))).collect();
    home.import(home.transcript().user("Build").fails(&"make ".repeat(500), &output));
    let row = &evidence(&home)[0];
    assert!(row["text"].as_str().unwrap().chars().count() <= 300);
    let lines: Vec<&str> = row["errors"].as_str().unwrap().lines().collect();
    assert_eq!(lines.len(), 8);
    assert!(lines[0].starts_with("error: 0 ") && lines[7].starts_with("error: 49 "));
    assert!(lines.iter().all(|line| line.chars().count() <= 200));
}

#[test]
fn the_shell_reads_and_writes_files_and_a_command_may_never_end() {
    let home = Home::new();
    let work = home.transcript();
    work.user("Look").runs("cd web && sed -n 1,9p a.ts | tail -n 3 > /dev/null");
    work.runs("cat $X *.md > notes.txt").calls("Bash", json!({"command": "make serve"}));
    home.import(&work);
    home.import(work.user("Go on"));
    assert_eq!(
        outline(&home)[1..],
        [
            "read passed web/a.ts",
            "command passed cat $X *.md > notes.txt",
            "write passed notes.txt",
            "command unknown make serve"
        ]
    );
}

#[test]
fn it_goes_through_an_export_once_unless_the_setting_is_off() {
    let home = Home::new();
    let work = work(&home);
    home.import(work.commits("Add tax", "[tax 1a2b3c4] Add tax"));
    let export = home.write("export.jsonl", home.ok(&["export", "--all"]));
    let import = ["import", export.to_str().unwrap()];

    let other = Home::new();
    other.ok(&import);
    other.ok(&import);
    assert_eq!(evidence(&other), evidence(&home));
    assert_eq!(other.column(&["sessions", "--all", "--commit", "1a2b"], "id"), [json!(work.id)]);
    other.import(&work);
    assert_eq!(evidence(&other), evidence(&home));

    let off = Home::new().with("ORION_TOOL_EVIDENCE", "0");
    off.ok(&import);
    assert!(evidence(&off).is_empty());
    off.import(&work);
    assert!(evidence(&off).is_empty());
    assert_eq!(off.list(&["sessions", "--all", "--file", "src/cart.py"]).len(), 1);
}

#[test]
fn a_session_that_an_earlier_release_read_gains_it() {
    let home = Home::new();
    home.import(&work(&home));
    let whole = evidence(&home);
    let sql = "DELETE FROM evidence WHERE line > 3; UPDATE readings SET reader = 1, tried_by = 1";
    home.store().execute_batch(sql).unwrap();
    home.ok(&["process-turn"]);
    assert_eq!(evidence(&home), whole);
}

#[test]
fn a_repair_salvages_it() {
    let home = Home::new();
    let work = work(&home);
    home.import(&work);
    let whole = evidence(&home);
    fs::remove_file(&work.path).unwrap();
    home.damage_table("sessions_recent");
    assert!(home.run(&["doctor", "--repair"]).stdout.contains("damaged-"));
    assert_eq!(evidence(&home), whole);
}

#[test]
fn it_stays_off_postgresql() {
    let database = Database::new();
    let home = Home::sharing("laptop", &database.url());
    let work = work(&home);
    home.import(&work);
    home.ok(&["sync"]);
    let mut shared = String::new();
    for table in database.rows("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'")
    {
        shared.extend(database.rows(&format!("SELECT t::text FROM {table} t")));
    }
    assert!(shared.contains(&work.id));
    assert!(!shared.contains("zeppelin.py") && !shared.contains("no zeppelin"), "{shared}");
}
