//! `doctor` names the cause and the fix of each way in which hooks can silently do nothing.

use std::fs;

use serde_json::{Value, json};

use crate::install::{CLAUDE, CODEX, GEMINI, bare_home, copy_of_binary, settings};
use crate::support::{Home, Run};

fn installed() -> Home {
    let home = bare_home();
    home.ok(&["install"]);
    home
}

/// The findings that are not ok, as "status check: cause => fix". The exit code must agree.
#[track_caller]
pub fn problems(home: &Home) -> Vec<String> {
    let run = home.run(&["doctor", "--json"]);
    let findings = run.json();
    let problems = findings.as_array().unwrap().iter().filter(|finding| finding["status"] != "ok");
    let line = |finding: &Value| {
        let [status, check, cause, fix] =
            ["status", "check", "cause", "fix"].map(|key| finding[key].as_str().unwrap());
        format!("{status} {check}: {cause} => {fix}").replace(home.root.to_str().unwrap(), "~")
    };
    let problems: Vec<String> = problems.map(line).collect();
    assert_eq!(
        run.code,
        Some(problems.iter().any(|line| line.starts_with("fail")).into()),
        "{problems:?}"
    );
    problems
}

#[track_caller]
pub fn assert_problem(home: &Home, parts: &[&str]) {
    let problems = problems(home);
    assert!(
        problems.iter().any(|line| parts.iter().all(|part| line.contains(part))),
        "{problems:#?}"
    );
}

fn edit(home: &Home, file: &str, change: impl FnOnce(&mut Value)) {
    let mut content = settings(home, file);
    change(&mut content);
    home.write(file, content.to_string());
}

#[test]
fn install_mends_a_home_without_hooks() {
    let home = bare_home();
    assert_eq!(
        problems(&home),
        ["fail hooks: no hooks are registered with any host => run `orion-hook install`"]
    );
    home.ok(&["install"]);
    assert_eq!(problems(&home), [""; 0]);
    let shown = home.ok(&["doctor"]).replace(home.root.to_str().unwrap(), "~");
    assert!(
        shown.starts_with(
            "ok    hooks      Claude Code: hooks are registered in ~/.claude/settings.json\n"
        ),
        "{shown}"
    );
}

#[test]
fn a_missing_hook_and_a_missing_server_are_named() {
    let home = installed();
    edit(&home, CLAUDE, |settings| settings["hooks"]["Stop"] = json!([]));
    fs::remove_file(home.root.join(".claude.json")).unwrap();
    assert_eq!(
        problems(&home),
        [
            "fail hooks: Claude Code: ~/.claude/settings.json is missing stop-turn on Stop => run `orion-hook install --host claude`",
            "warn hooks: Claude Code: ~/.claude.json lacks our MCP server => run `orion-hook install --host claude`",
        ]
    );
}

#[test]
fn flat_entries_fail_unless_they_are_orions() {
    let home = bare_home();
    home.ok(&["install", "--host", "orion", "--project", "."]);
    assert_eq!(problems(&home), [""; 0]);
    home.write(
        "shop/.claude/settings.json",
        r#"{"hooks": {"Stop": [{"command": "orion-hook outcome"}]}}"#,
    );
    assert_problem(&home, &["fail", "flat entries", "install --host claude --project ~/shop"]);
}

#[test]
fn a_moved_binary_is_noticed() {
    let home = bare_home();
    let copy = copy_of_binary(&home, "old place");
    Run::of(home.program(&copy).arg("install"), "").ok();
    assert_problem(&home, &["warn", "another copy"]);
    fs::remove_file(copy).unwrap();
    assert_problem(
        &home,
        &["fail", "~/old place/orion-hook, which has moved", "orion-hook install"],
    );
    home.ok(&["install"]);
    assert_eq!(problems(&home), [""; 0]);
}

#[test]
fn each_hosts_off_switch_is_found() {
    let home = bare_home();
    home.ok(&["install", "--host", "claude,codex,gemini"]);
    home.write("shop/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    home.write("shop/.codex/config.toml", "[features]\nhooks = false\n");
    edit(&home, GEMINI, |settings| {
        settings["hooksConfig"] = json!({"enabled": false, "disabled": ["orion-hook-notify"]})
    });
    let home = home.with("ORION_DISABLE", "1");
    assert_problem(&home, &["fail", "disableAllHooks", "settings.local.json"]);
    assert_problem(&home, &["fail", "features.hooks = false", "~/shop/.codex/config.toml"]);
    assert_problem(&home, &["fail", "hooksConfig.enabled = false"]);
    assert_problem(&home, &["fail", "orion-hook-notify"]);
    assert_problem(&home, &["fail", "ORION_DISABLE"]);
}

#[test]
fn codex_hooks_fail_until_they_are_trusted() {
    let home = bare_home();
    home.ok(&["install", "--host", "codex"]);
    assert_problem(&home, &["fail", "skips 12", "/hooks"]);
    let key = format!("{}:session_start:0:1", home.root.join(CODEX).display());
    home.write(
        ".codex/config.toml",
        format!("[hooks.state.{key:?}]\ntrusted_hash = \"sha256:0\"\nenabled = false\n"),
    );
    assert_problem(&home, &["fail", "skips 11"]);
    assert_problem(&home, &["fail", "enabled = false"]);
}

#[test]
fn lesser_matters_warn_without_failing() {
    let home = installed();
    fs::create_dir(home.root.join(".gemini")).unwrap();
    edit(&home, CLAUDE, |settings| {
        settings["enabledPlugins"] = json!({"orion-hook@orion-hook": true})
    });
    let home = home.with("ORION_EXCLUDE", "~/shop");
    home.ok(&["doctor"]);
    assert_problem(&home, &["warn", "Gemini CLI", "install --host gemini"]);
    assert_problem(&home, &["warn", "runs twice"]);
    assert_problem(&home, &["warn", "~/shop is excluded"]);
}

#[test]
fn broken_settings_are_findings() {
    let home = installed();
    home.write(CLAUDE, "{");
    home.write("orion/config.toml", "extracter = \"claude\"\n");
    assert_problem(
        &home,
        &["fail hooks", "settings.json is not a valid JSON object", "=> correct it"],
    );
    assert_problem(&home, &["fail config", "extracter", "=> remove or correct it"]);
    home.write("orion/config.toml", "exclude = [");
    assert_problem(&home, &["fail config", "not valid TOML"]);
}

#[test]
fn an_unusable_store_is_explained() {
    let home = installed();
    home.ok(&["sessions"]);
    home.store().pragma_update(None, "user_version", 999).unwrap();
    assert_problem(&home, &["fail store", "newer version", "=> upgrade orion-hook"]);

    let home = installed();
    home.write("orion/store.db", "not a database, ".repeat(500));
    home.run(&["session-register", "--session-id", "s1"]).ok();
    assert_problem(&home, &["fail store", "is damaged", "=> run `orion-hook doctor --repair`"]);
    assert_problem(&home, &["warn queue", "1 event"]);
    assert_problem(&home, &["warn log", "is damaged", "=> see ~/orion/orion-hook.log"]);
}

#[test]
fn a_failed_job_is_reported_but_an_old_warning_is_not() {
    let home = installed();
    home.hook("session-register", json!({"sessionId": "s1"}));
    home.store()
        .execute("INSERT INTO jobs VALUES ('s1', 1, 5, 'cannot read t.jsonl')", [])
        .unwrap();
    home.write("orion/orion-hook.log", "2020-01-01T00:00:00.000000Z WARN orion_hook: long ago\n");
    let [problem] = &problems(&home)[..] else { panic!("expected one problem") };
    assert!(
        problem.starts_with(
            "fail queue: 1 transcript could not be read; session s1: cannot read t.jsonl"
        ),
        "{problem}"
    );
}

/// Only root can give a file away. For anyone else, a link to a file of root's stands in.
#[test]
fn a_file_that_a_run_as_root_left_is_named_with_its_fix() {
    let home = Home::new();
    home.ok(&["learnings", "add", "Prices are in cents"]);
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(&home.root, Some(1234), None).unwrap();
    } else {
        std::os::unix::fs::symlink("/etc/passwd", home.orion.join("orion-hook.log.1")).unwrap();
    }
    let said = home.run(&["doctor"]).stdout;
    assert!(said.contains("belongs to root") && said.contains("sudo chown -R"), "{said}");
}
