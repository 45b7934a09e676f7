//! `install`, `uninstall` and `doctor` for opencode. tests/host runs the plugin itself.

use std::fs;

use crate::install::{bare_home, copy_of_binary, settings, text};
use crate::support::{BINARY, Run};

const PLUGIN: &str = ".config/opencode/plugins/orion-hook.js";
const JSON: &str = ".config/opencode/opencode.json";
const JSONC: &str = ".config/opencode/opencode.jsonc";
const INSTALL: &[&str] = &["install", "--host", "opencode"];

#[test]
fn uninstall_restores_every_byte_of_either_settings_file() {
    for (file, original) in [
        (JSON, "{\n  \"model\": \"a/b\"\n}\n"),
        (JSONC, "\u{feff}{\r\n\t// mine, all\r\n\t\"model\": \"a/b\", // best\r\n}\r\n"),
        (JSONC, "{\n  \"mcp\": {\n    \"db\": {\"command\": [\"db\",],} , /* x, */\n  },\n}"),
    ] {
        let home = bare_home();
        home.write(file, original);

        assert!(home.ok(&["install"]).contains("opencode: registered"));
        assert!(text(&home, file).contains(BINARY) && text(&home, PLUGIN).contains(BINARY));
        assert!(home.ok(&["install"]).contains("opencode: already set up"));
        assert!(home.ok(&["doctor"]).contains("opencode: hooks are registered"));
        assert!(home.ok(&["uninstall", "--dry-run"]).contains("Would remove"));
        assert!(home.ok(&["uninstall"]).contains("Removed"));

        assert_eq!(text(&home, file), original);
        assert!(!home.root.join(PLUGIN).parent().unwrap().exists());
        assert!(!home.root.join(if file == JSON { JSONC } else { JSON }).exists());
    }
}

#[test]
fn a_project_gets_its_own_plugin_and_server() {
    let home = bare_home();

    home.ok(&[INSTALL, &["--project", "."]].concat());

    assert!(home.project.join(".opencode/plugins/orion-hook.js").is_file());
    assert_eq!(settings(&home, "shop/opencode.json")["mcp"]["orion-hook"]["type"], "local");
    assert!(!home.root.join(".config/opencode").exists());
}

#[test]
fn the_server_stays_in_its_file_when_the_other_one_appears() {
    let home = bare_home();
    home.write(JSONC, "{}");
    home.ok(INSTALL);
    home.write(JSON, "{}");

    assert!(home.ok(INSTALL).contains("already set up"));
    home.ok(&["uninstall"]);

    assert_eq!([text(&home, JSON), text(&home, JSONC)], ["{}", "{}"]);
}

#[test]
fn another_authors_plugin_and_invalid_settings_are_left_alone() {
    let home = bare_home();
    home.write(PLUGIN, "export const Mine = 1");
    assert!(home.run(INSTALL).failed().contains("not written by orion-hook"));
    assert!(home.ok(&["uninstall"]).contains("Nothing"));
    assert_eq!(text(&home, PLUGIN), "export const Mine = 1");

    fs::remove_file(home.root.join(PLUGIN)).unwrap();
    home.write(JSON, "{\"model\": ");
    assert!(home.run(INSTALL).failed().contains("opencode.json is not"));
    assert!(!home.root.join(PLUGIN).exists());
}

#[test]
fn doctor_finds_a_moved_binary_and_an_edited_plugin() {
    let home = bare_home();
    let copy = copy_of_binary(&home, "it's \"here\"");
    Run::of(home.program(&copy).args(INSTALL), "").ok();
    fs::remove_file(copy).unwrap();
    assert!(home.run(&["doctor"]).stdout.contains("which has moved"));

    home.ok(INSTALL);
    home.write(PLUGIN, text(&home, PLUGIN).replace("session.idle", "session.busy"));
    assert!(home.ok(&["doctor"]).contains("was edited"));

    home.ok(INSTALL);
    assert!(home.ok(&["doctor"]).contains("opencode: hooks are registered"));
}
