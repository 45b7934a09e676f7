//! What `install --project` writes is committed, and runs on other people's computers.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::install::{settings, text};
use crate::support::{BINARY, Home, Run, files_below};

const EVERY_HOST: &str = "claude,codex,gemini,cursor,copilot,opencode";
const HOOKS: &str = "shop/.claude/settings.json";
const SERVERS: &str = "shop/.mcp.json";

fn new_home() -> Home {
    Home::new().with("PATH", "/usr/bin:/bin")
}

fn install(home: &Home) -> String {
    home.ok(&["install", "--project", ".", "--host", EVERY_HOST, "--allow-read-tools"])
}

/// What a session's start and a server print in `home`, from the settings that `author` wrote.
fn run_settings(author: &Home, home: &Home) -> (String, String) {
    let hook = &settings(author, HOOKS)["hooks"]["SessionStart"][0]["hooks"][1]["command"];
    let start =
        json!({"hook_event_name": "SessionStart", "session_id": "one", "cwd": home.project});
    let mut shell = home.program("/bin/sh");
    let told = Run::of(shell.args(["-c", hook.as_str().unwrap()]), start.to_string()).ok();

    let server = &settings(author, SERVERS)["mcpServers"]["orion-hook"];
    let mut command = home.program(server["command"].as_str().unwrap());
    command.args(server["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    let hello = json!({"jsonrpc": "2.0", "id": 7, "method": "initialize", "params": {
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}});
    let served = Run::of(&mut command, format!("{hello}\n"));
    assert_eq!((&*told.stderr, &served.json()["id"]), ("", &json!(7)));
    (told.stdout, served.json()["result"]["serverInfo"]["name"].as_str().unwrap().into())
}

#[test]
fn they_work_wherever_the_binary_lies_and_do_nothing_without_it() {
    let author = new_home();
    install(&author);
    for file in files_below(&author.project) {
        let text = text(&author, &file);
        assert!(
            !text.contains(BINARY) && !text.contains(author.root.to_str().unwrap()),
            "{file:?}"
        );
    }
    let with_link = |folder: &str| {
        let home = new_home();
        fs::create_dir_all(home.root.join(folder)).unwrap();
        symlink(BINARY, home.root.join(folder).join("orion-hook")).unwrap();
        let path = format!("{}/my tools:/usr/bin:/bin", home.root.display());
        home.with("PATH", path)
    };
    let installed = new_home();
    installed.ok(&["install"]);
    for home in [&author, &with_link("my tools"), &with_link(".local/bin"), &installed] {
        home.add_learning("Prices are in cents", &[]);
        let (told, server) = run_settings(&author, home);
        assert!(told.contains("Prices are in cents") && server == "orion-hook", "{told} {server}");
    }
    installed.ok(&["uninstall"]);
    for home in [&new_home(), &installed] {
        assert_eq!(run_settings(&author, home), ("".into(), "not installed".into()));
    }
}

#[test]
fn they_prefer_the_installed_binary_to_a_launcher_and_leave_the_path_alone() {
    let author = new_home();
    install(&author);
    let places = [".local/libexec", ".local/bin", "npm"];
    let home = new_home();
    let path = format!("{}/npm:/usr/bin:/bin", home.root.display());
    let home = home.with("PATH", &path);
    let programs = places.map(|place| {
        let answer = r#"{"id": 7, "result": {"serverInfo": {"name": "%s"}}}"#;
        let script = format!("#!/bin/sh\ncat >/dev/null\nprintf '{answer}' \"{place} $PATH\"\n");
        let program = home.write(format!("{place}/orion-hook"), script);
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        program
    });
    for (place, program) in places.iter().zip(&programs) {
        let (told, server) = run_settings(&author, &home);
        assert!(told.contains(&format!("\"{place} {path}\"")), "{told}");
        // git puts its own folder first.
        assert!(server.starts_with(place) && server.ends_with(&format!(":{path}")), "{server}");
        assert_eq!(server.matches(".local").count(), place.matches(".local").count(), "{server}");
        fs::remove_file(program).unwrap();
        symlink("gone", program).unwrap();
    }
}

#[test]
fn doctor_judges_the_copy_that_they_run() {
    let home = new_home();
    let launcher = home.write("npm/orion-hook", "#!/bin/sh\n");
    fs::set_permissions(launcher, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}/npm:/usr/bin:/bin", home.root.display());
    let home = home.with("PATH", path);
    home.ok(&["install", "--project", ".", "--host", "claude,opencode"]);
    assert!(!home.ok(&["doctor"]).contains("npm/orion-hook"));
    fs::remove_file(home.root.join(".local/libexec/orion-hook")).unwrap();
    assert!(home.ok(&["doctor"]).contains("npm/orion-hook"));
}

#[test]
fn the_entries_of_an_earlier_release_are_replaced_and_doctor_accepts_the_new_ones() {
    let home = new_home();
    let old = "command -v /ann/orion-hook >/dev/null && ORION_PROJECT_HOOK=1 /ann/orion-hook stop-turn || true";
    home.write(HOOKS, json!({"hooks": {"Stop": [{"hooks": [{"command": old}]}]}}).to_string());
    let server = json!({"command": "/ann/orion-hook", "args": ["mcp"]});
    home.write(SERVERS, json!({"mcpServers": {"orion-hook": server}}).to_string());
    install(&home);
    assert!(!(text(&home, HOOKS) + &text(&home, SERVERS)).contains("/ann/"));
    assert!(!install(&home).contains("Updated"));

    let findings = home.run(&["doctor", "--json"]).json();
    for finding in findings.as_array().unwrap().iter().filter(|it| it["check"] == "hooks") {
        let cause = finding["cause"].as_str().unwrap();
        assert!(finding["status"] == "ok" || cause.contains("not trusted"), "{cause}");
    }
}

#[test]
fn uninstall_leaves_the_repository_as_it_was() {
    for own in [&[][..], &[(HOOKS, "{ }\n"), ("shop/.gemini/settings.json", "{\"ui\": {}}")]] {
        let home = new_home();
        let files = Vec::from_iter(own.iter().map(|(file, content)| home.write(file, content)));
        install(&home);
        assert!(files_below(&home.project).iter().all(|file| file.extension().unwrap() != "bak"));
        home.ok(&["uninstall", "--project", "."]);
        assert_eq!(files_below(&home.project).len(), files.len());
        assert_eq!(fs::read_dir(&home.project).unwrap().count(), files.len());
        assert!(own.iter().all(|(file, content)| text(&home, file) == *content));
        assert!(!home.root.join(".gemini/policies").exists());
    }
}
