//! `install`, `uninstall` and `completions`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{BINARY, Home, Run};

pub const CLAUDE: &str = ".claude/settings.json";
pub const CODEX: &str = ".codex/hooks.json";
pub const GEMINI: &str = ".gemini/settings.json";

const OTHERS: &str = r#"{
    "theme": "dark",
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "orion-hook-lint --fix"}]}],
        "PreCompact": [{"hooks": [{"type": "command", "command": "orion-hook stop-turn && say done"}]}]
    },
    "big": 123456789012345678901234567890,
    "cut": "fail \ud83d"
}
"#;

/// A home on whose `PATH` no host is found.
pub fn bare_home() -> Home {
    let home = Home::new();
    let path = home.root.join("bin");
    fs::create_dir(&path).unwrap();
    home.with("PATH", path)
}

pub fn text(home: &Home, file: impl AsRef<Path>) -> String {
    fs::read_to_string(home.root.join(file)).unwrap()
}

pub fn settings(home: &Home, file: &str) -> Value {
    serde_json::from_str(&text(home, file)).unwrap()
}

/// The binary under another path. A fresh copy could not be run while another test's fork holds it open.
pub fn copy_of_binary(home: &Home, folder: &str) -> PathBuf {
    let copy = home.root.join(folder).join("orion-hook");
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    Run::of(home.program("/bin/cp").arg(BINARY).arg(&copy), "").ok();
    copy
}

/// Each handler as "Event subcommand flags timeout".
fn registered(home: &Home, file: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for (event, items) in settings(home, file)["hooks"].as_object().unwrap() {
        for item in items.as_array().unwrap() {
            for handler in item["hooks"].as_array().unwrap_or(&vec![item.clone()]) {
                let words = shlex::split(handler["command"].as_str().unwrap()).unwrap();
                let arguments = match &words[..] {
                    [_, _, _, _, _, _, inside @ .., or, _] if or == "||" => inside,
                    all => &all[1..],
                };
                lines.push(format!("{event} {} {}", arguments.join(" "), handler["timeout"]));
            }
        }
    }
    lines
}

#[test]
fn the_shipped_settings_are_what_install_writes() {
    let home = bare_home();
    home.ok(&["install"]);
    let written =
        text(&home, CLAUDE).replace(shlex::try_quote(BINARY).unwrap().as_ref(), "orion-hook");
    for name in ["hooks.settings.json", "plugin/hooks/hooks.json"] {
        let shipped = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(&shipped, &written).unwrap();
        }
        assert_eq!(written, std::fs::read_to_string(shipped).unwrap());
    }
    assert_eq!(
        settings(&home, ".claude.json"),
        json!({"mcpServers": {"orion-hook": {"command": BINARY, "args": ["mcp"]}}})
    );
    assert!(!home.root.join(".codex").exists() && !home.root.join(".gemini").exists());
}

#[test]
fn codex_gets_its_own_events_and_is_told_to_trust_them() {
    let home = bare_home();
    let config = "# mine\nmodel = \"o\"\n\n[mcp_servers.docs]\ncommand = \"docs\"\n";
    home.write(".codex/config.toml", config);
    assert!(home.ok(&["install"]).contains("/hooks"));
    assert_eq!(
        registered(&home, CODEX)[3..],
        [
            "UserPromptSubmit prompt-submit --host codex 5",
            "PreToolUse pre-tool --host codex 5",
            "PostToolUse post-tool --host codex 5",
            "SubagentStart subagent-start --host codex 5",
            "PermissionRequest notify --host codex 5",
            "Stop stop-turn --host codex 5",
            "Interrupt notify --host codex 3",
            "SessionEnd end-cleanup --host codex 3",
            "SessionEnd outcome --host codex 3",
        ]
    );
    let with_server = text(&home, ".codex/config.toml");
    assert!(
        with_server
            .starts_with(&format!("{config}\n[mcp_servers.orion-hook]\ncommand = \"{BINARY}\"\n")),
        "{with_server}"
    );
    assert!(!home.root.join(".claude").exists());

    home.ok(&["uninstall"]);
    assert_eq!(text(&home, ".codex/config.toml"), config);
    assert_eq!(settings(&home, CODEX), json!({}));
}

#[test]
fn gemini_gets_its_own_events_in_milliseconds() {
    let home = bare_home();
    home.ok(&["install", "--host", "gemini"]);
    assert_eq!(
        registered(&home, GEMINI)[2..],
        [
            "SessionStart symbol-index --host gemini 15000",
            "BeforeAgent prompt-submit --host gemini 5000",
            "AfterTool pre-tool --host gemini 5000",
            "AfterTool post-tool --host gemini 5000",
            "BeforeTool subagent-start --host gemini 5000",
            "BeforeTool pre-tool --host gemini 5000",
            "Notification notify --host gemini 5000",
            "AfterAgent stop-turn --host gemini 5000",
            "SessionEnd end-cleanup --host gemini 5000",
            "SessionEnd outcome --host gemini 3000",
        ]
    );
    let settings = settings(&home, GEMINI);
    assert_eq!(
        settings["hooks"]["AfterTool"][0]["matcher"],
        "^(replace|write_file|run_shell_command)$"
    );
    assert_eq!(settings["mcpServers"]["orion-hook"]["command"], BINARY);
}

#[test]
fn comments_in_geminis_settings_survive() {
    let home = bare_home();
    let own = "{\n  // look\n  \"ui\": {\"theme\": \"a//b\"} /* for now */\n}\n";
    home.write(GEMINI, own);
    home.ok(&["install"]);
    assert!(text(&home, GEMINI).contains("/* for now */\n  \"hooks\": {"));
    home.ok(&["uninstall"]);
    assert_eq!(text(&home, GEMINI), own);
}

#[test]
fn orion_gets_flat_entries_that_end_on_stop() {
    let home = bare_home();
    home.ok(&["install", "--host", "orion", "--project", "."]);
    let file = "shop/.claude/settings.json";
    assert_eq!(
        registered(&home, file),
        [
            "SessionStart session-register --host orion 5000",
            "SessionStart session-start-continuity --host orion 10000",
            "SessionStart symbol-index --host orion 15000",
            "UserPromptSubmit prompt-submit --host orion 5000",
            "Stop end-cleanup --host orion 5000",
            "Stop outcome --host orion 3000",
        ]
    );
    assert!(settings(&home, file)["hooks"]["Stop"][0]["command"].is_string());
    assert!(!home.root.join(".claude").exists());
}

#[test]
fn orion_and_claude_code_share_a_file_without_undoing_each_other() {
    let home = bare_home();
    home.ok(&["install"]);
    let alone = text(&home, CLAUDE);
    home.ok(&["install", "--host", "orion"]);
    assert!(home.ok(&["install"]).contains("already set up"));
    home.ok(&["uninstall", "--host", "orion"]);
    assert_eq!(text(&home, CLAUDE), alone);
    assert!(text(&home, ".claude.json").contains("mcp"));
}

#[test]
fn hosts_are_found_on_the_path_and_where_their_variables_point() {
    let home = bare_home();
    let root = home.root.clone();
    let home = home.with("CLAUDE_CONFIG_DIR", root.join("c")).with("CODEX_HOME", root.join("x"));
    fs::create_dir(root.join("c")).unwrap();
    symlink("/bin/sh", root.join("bin/codex")).unwrap();
    home.ok(&["install"]);
    for file in ["c/settings.json", "c/.claude.json", "x/hooks.json", "x/config.toml"] {
        assert!(text(&home, file).contains(BINARY), "{file}");
    }
    assert!(!root.join(".gemini").exists());
}

#[test]
fn the_rest_of_a_file_survives_byte_for_byte_with_a_backup() {
    for own in [
        OTHERS.to_owned(),
        format!("\u{feff}{}", OTHERS.replace('\n', "\r\n")),
        OTHERS.replace('\n', ""),
    ] {
        let home = bare_home();
        home.write(CLAUDE, &own);
        home.ok(&["install"]);
        let once = text(&home, CLAUDE);
        assert!(once.find("orion-hook-lint") < once.find(" stop-turn\""));

        assert!(home.ok(&["install"]).contains("already set up"));
        assert_eq!(text(&home, CLAUDE), once);
        home.ok(&["uninstall"]);
        assert_eq!(text(&home, CLAUDE), own);
        assert_eq!(text(&home, ".claude/settings.json.orion-hook-1.bak"), own);
        assert!(home.ok(&["uninstall"]).contains("Nothing"));
    }
}

#[test]
fn our_older_entries_are_replaced_where_they_stand() {
    let home = bare_home();
    let old = json!({"hooks": {
        "Stop": [
            {"command": "/old/orion-hook end-cleanup", "timeout": 5000},
            {"hooks": [{"command": "'/o l d/orion-hook' stop-turn"}, {"command": "say done"}]},
        ],
        "PreCompact": [{"hooks": [{"command": "orion-hook", "args": ["stop-turn"]}]}],
    }});
    home.write(CLAUDE, old.to_string());
    home.write(
        ".claude.json",
        r#"{"mcpServers": {"memory": {"command": "/old/orion-hook", "args": ["mcp"], "env": {"A": "b"}}}}"#,
    );
    home.ok(&["install"]);
    assert_eq!(
        registered(&home, CLAUDE)[..3],
        ["Stop stop-turn 5", "Stop done null", "SessionStart session-register 5"]
    );
    assert!(!text(&home, CLAUDE).contains("PreCompact"));
    assert_eq!(
        settings(&home, ".claude.json")["mcpServers"],
        json!({"memory": {"command": BINARY, "args": ["mcp"], "env": {"A": "b"}}})
    );
}

#[test]
fn a_symlink_and_its_targets_permissions_are_kept() {
    let home = bare_home();
    let target = home.write("dotfiles/claude.json", "{}\n");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(home.root.join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", home.root.join(CLAUDE)).unwrap();
    home.ok(&["install"]);
    assert!(home.root.join(CLAUDE).is_symlink());
    assert!(text(&home, &target).contains("session-register"));
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn one_invalid_file_is_refused_and_none_is_touched() {
    for (file, content) in [
        (CLAUDE, &b"{\"a\": 1,}"[..]),
        (CLAUDE, b"{} // Claude Code allows no comments"),
        (CLAUDE, b"[]"),
        (CLAUDE, b"{\"hooks\": []}"),
        (CLAUDE, b"{\"hooks\": {\"Stop\": {}}}"),
        (CLAUDE, b"\xff\xfe{\0}\0"),
        (GEMINI, b"{\"mcpServers\": 1}"),
        (".codex/config.toml", b"model = "),
        (".codex/config.toml", b"mcp_servers = 1"),
    ] {
        let home = bare_home();
        let path = home.write(file, content);
        assert!(home.run(&["install", "--host", "claude,codex,gemini"]).failed().contains(file));
        assert_eq!(fs::read(&path).unwrap(), content);
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
        assert!(!home.root.join(".claude.json").exists());
    }
}

#[test]
fn every_registered_command_runs_from_an_awkward_path() {
    let home = bare_home();
    let copy = copy_of_binary(&home, "my tools/it's $here");
    Run::of(home.program(&copy).arg("install"), "").ok();
    for (event, groups) in settings(&home, CLAUDE)["hooks"].as_object().unwrap() {
        for handler in groups[0]["hooks"].as_array().unwrap() {
            let help = format!("{} --help", handler["command"].as_str().unwrap());
            assert!(
                Run::of(home.program("/bin/sh").args(["-c", &help]), "")
                    .ok()
                    .stdout
                    .contains("--host"),
                "{event}"
            );
        }
    }
    home.ok(&["uninstall"]);
    assert_eq!(settings(&home, CLAUDE), json!({}));
}

#[test]
fn a_link_on_the_path_is_registered_in_place_of_its_target() {
    let home = bare_home();
    let link = home.root.join("bin/orion-hook");
    symlink(BINARY, &link).unwrap();
    home.ok(&["install"]);
    assert_eq!(
        settings(&home, ".claude.json")["mcpServers"]["orion-hook"]["command"],
        link.to_str().unwrap()
    );
}

#[test]
fn a_dry_run_changes_nothing() {
    let home = bare_home();
    assert!(home.ok(&["install", "--dry-run", "--extractor", "claude"]).contains("stop-turn"));
    assert!(!home.root.join(".claude").exists() && !home.orion.exists());
    home.ok(&["install"]);
    assert!(home.ok(&["uninstall", "--dry-run"]).contains("Would write"));
    assert!(text(&home, CLAUDE).contains("stop-turn"));
}

#[test]
fn the_extractor_is_saved_beside_the_users_own_settings() {
    let home = bare_home();
    let file = home.write("orion/config.toml", "# mine\ncomputer = \"desk\"\n");
    assert!(
        home.run(&["install", "--extractor", "command"]).failed().contains("--extractor-command")
    );
    assert!(!home.root.join(".claude").exists());
    home.ok(&["install", "--extractor", "command", "--extractor-command", "llm -s"]);
    assert_eq!(
        text(&home, file),
        "# mine\ncomputer = \"desk\"\nextractor = \"command\"\nextractor_command = \"llm -s\"\n"
    );
}

#[test]
fn a_wrong_host_or_project_is_named() {
    let home = bare_home();
    assert!(
        home.run(&["install", "--host", "vim"])
            .failed()
            .contains("claude, codex, gemini, cursor, copilot, opencode, orion")
    );
    assert!(
        home.run(&["install", "--project", "nowhere"]).failed().contains("nowhere is not a folder")
    );
}

#[test]
fn bash_completes_commands_and_hooks() {
    let home = Home::new();
    let script = home.write("completions.bash", home.ok(&["completions", "bash"]));
    let complete = r#". "$0"; COMP_WORDS=(orion-hook sess); COMP_CWORD=1
        "$(complete -p orion-hook | sed 's/.*-F \([^ ]*\).*/\1/')" orion-hook sess orion-hook; echo "${COMPREPLY[@]}""#;
    let offered = Run::of(home.program("bash").args(["-c", complete]).arg(script), "").ok().stdout;
    assert_eq!(offered.trim(), "session-register session-start-continuity sessions");
}

#[test]
fn settings_in_a_read_only_store_are_named_with_the_entries_to_add() {
    let home = Home::new();
    let target = home.write("nix/settings.json", "{}");
    home.write(".claude/CLAUDE.md", "");
    symlink(&target, home.root.join(CLAUDE)).unwrap();
    let set_mode =
        |mode| fs::set_permissions(home.root.join("nix"), fs::Permissions::from_mode(mode));
    set_mode(0o555).unwrap();
    let run = home.run(&["install", "--host", "claude", "--host", "gemini"]);
    set_mode(0o755).unwrap();

    let said = format!("{}{}", run.stdout, run.stderr);
    assert!(said.contains("settings.json") && said.contains("stop-turn"), "{said}");
    assert_eq!(fs::read_to_string(target).unwrap(), "{}");
    assert_eq!(fs::read_dir(home.root.join("nix")).unwrap().count(), 1);
    assert_eq!(fs::read_dir(home.root.join(".claude")).unwrap().count(), 2);
    assert!(home.root.join(GEMINI).exists(), "{said}");
}

#[test]
fn hosts_that_hide_variables_from_the_server_are_asked_for_ours() {
    let home = Home::new();
    home.ok(&["install", "--host", "codex", "--host", "gemini"]);
    let read = |file| fs::read_to_string(home.root.join(file)).unwrap();
    assert!(read(".codex/config.toml").contains("\"ORION_EXCLUDE\""));
    assert!(read(GEMINI).contains("\"$ORION_RELAY_KEY\""));
}

#[test]
fn codexs_trust_in_the_persons_own_hooks_moves_with_them() {
    for (file, scope) in [(CODEX, &[][..]), ("shop/.codex/hooks.json", &["--project", "."])] {
        let home = bare_home();
        home.ok(&[&["install", "--host", "codex"], scope].concat());
        let mut hooks = settings(&home, file);
        let groups = hooks["hooks"]["UserPromptSubmit"].as_array_mut().unwrap();
        groups.extend(["a", "b", "c"].map(|name| json!({"hooks": [{"command": name}]})));
        let path = home.write(file, hooks.to_string());
        let state = |(group, hash): (u8, &str)| {
            let key = format!("{}:user_prompt_submit:{group}:0", path.display());
            format!("\n[hooks.state.{key:?}]\ntrusted_hash = {hash:?}\n")
        };
        home.write(".codex/config.toml", [(0, "ours"), (1, "a"), (3, "c")].map(state).concat());

        home.ok(&[&["uninstall"], scope].concat());

        assert_eq!(text(&home, ".codex/config.toml"), [(0, "a"), (2, "c")].map(state).concat());
    }
}

#[test]
fn geminis_read_tools_move_from_the_deprecated_setting_to_a_policy() {
    let home = bare_home();
    let tools = ["search", "threads", "brief", "read", "sessions", "commands", "find_symbol"];
    let allowed = tools.map(|tool| format!("mcp_orion-hook_{tool}"));
    home.write(GEMINI, json!({"tools": {"allowed": allowed}}).to_string());
    home.ok(&["install"]);
    let policy = text(&home, ".gemini/policies/orion-hook.toml");
    assert!(policy.contains("\"search\"") && !policy.contains("learning_add"), "{policy}");
    assert_eq!(settings(&home, GEMINI)["tools"], Value::Null);
    home.ok(&["uninstall"]);
    assert!(!home.root.join(".gemini/policies").exists());
}
