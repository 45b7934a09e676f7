//! A mistake in the settings never lets in what they were to keep out.

use std::fs;

use serde_json::json;

use crate::support::{HOOKS, Home, Run};

/// Every hook passes and stores nothing, and the start, `import` and `doctor` each name `cause`.
#[track_caller]
fn assert_stopped(home: &Home, cause: &str) {
    let payload =
        json!({"hook_event_name": "SessionStart", "session_id": "s1", "cwd": home.project});
    for hook in HOOKS {
        let run = Run::of(&mut home.command(&[hook]), payload.to_string()).ok();
        if hook == "session-start-continuity" {
            let notice = run.json()["systemMessage"].to_string();
            assert!(notice.contains("not recording") && notice.contains(cause), "{notice}");
        }
    }
    assert!(home.run(&["import"]).failed().contains(cause), "{cause}");
    assert!(home.run(&["doctor"]).stdout.contains(cause), "{cause}");
    assert!(!home.orion.join("store.db").exists(), "{cause}");
}

#[test]
fn a_privacy_setting_that_cannot_be_followed_stops_all_recording() {
    for (settings, cause) in [
        (&b"disable = true\ncomputer = laptop"[..], "line 2"),
        (b"log = \"info\ntool_evidence = false", "line 1"),
        (b"exclude = [\"~/shop\"", "not valid TOML"),
        (b"exclude = [\"~/caf\xe9\"]", "not UTF-8"),
        (b"exclude = [\"~/shop\", 1]", "a list of strings"),
        (b"exclude = true", "a list of strings"),
        (b"[exclude]\npaths = [\"~/shop\"]", "a list of strings"),
        (b"exclude = [\"../shop\"]", "../shop"),
        (b"exclude = [\"$WORK/shop\"]", "$WORK/shop"),
        (b"disable = \"ture\"", "disable cannot be followed"),
        (b"tool_evidence = ''", "it is empty"),
        (b"tool_evidence = [false]", "tool_evidence cannot be followed"),
        (b"tool-evidence = false", "may mean `tool_evidence`"),
        (b"excludes = [\"~/shop\"]", "may mean `exclude`"),
        (b"[projects]\nexlude = [\"~/shop\"]", "projects.exlude"),
        (b"[[hooks]]\ndisable = true", "hooks.disable"),
    ] {
        let home = Home::new();
        home.write("orion/config.toml", settings);
        assert_stopped(&home, cause);
    }
}

#[test]
fn so_does_a_mistake_in_its_variable() {
    for (name, value) in [
        ("ORION_DISABLE", "y"),
        ("ORION_DISABLED", "1"),
        ("ORION_TOOL_EVIDENCE", "none"),
        ("ORION_EXCLUDE", "~/blog,~/shop"),
    ] {
        assert_stopped(&Home::new().with(name, value), name);
    }
}

#[test]
fn so_does_a_file_that_cannot_be_read() {
    let home = Home::new();
    let file = home.orion.join("config.toml");
    fs::create_dir_all(&file).unwrap();
    assert_stopped(&home, "cannot read");
    #[cfg(unix)]
    {
        fs::remove_dir(&file).unwrap();
        std::os::unix::fs::symlink(home.root.join("unmounted/config.toml"), &file).unwrap();
        assert_stopped(&home, "cannot read");
    }
}

#[test]
fn the_variable_excludes_beside_the_file_whatever_other_keys_are_wrong() {
    let home = Home::new().with("ORION_EXCLUDE", "~/blog").with("ORION_DISABLE_GPU", "1");
    home.write("orion/config.toml", "colour = 1\ndeadline_ms = []\nexclude = ['~/bank']");
    for folder in ["bank", "blog", "shop"] {
        home.hook(
            "session-register",
            json!({"sessionId": folder, "projectDir": home.root.join(folder)}),
        );
    }
    assert_eq!(home.column(&["sessions", "--all"], "id"), ["shop"]);
}
