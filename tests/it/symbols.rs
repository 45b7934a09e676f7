//! The symbol index: the hook, the file it writes, and `symbols`.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Home, Run, eventually};

const CART: &str = "import os\n\nclass Cart:\n    def total(self):\n        return 0\n\ndef load_cart():\n    pass\n";

fn shop() -> Home {
    let home = Home::new();
    home.write("shop/src/cart.py", CART);
    home
}

fn cache(home: &Home, name: &str) -> PathBuf {
    home.project.join(".claude/cache").join(name)
}

fn stored(home: &Home) -> Option<Value> {
    Some(serde_json::from_slice(&fs::read(cache(home, "symbol-index.json")).ok()?).unwrap())
}

/// Returns the message.
#[track_caller]
fn index(home: &Home) -> String {
    home.run(&["symbol-index", "--wait"]).ok().json()["message"].as_str().unwrap().into()
}

fn stored_paths(home: &Home) -> Vec<Value> {
    stored(home).unwrap()["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].clone())
        .collect()
}

/// The ids of the project's detached indexers.
fn indexers(home: &Home) -> Vec<String> {
    let pattern = format!("symbol-index-background {}$", home.project.display());
    Run::of(home.program("pgrep").args(["-f", &pattern]), "")
        .stdout
        .lines()
        .map(Into::into)
        .collect()
}

#[test]
fn the_index_has_the_documented_shape() {
    let home = shop();
    assert_eq!(index(&home), "Indexed 4 symbols in 1 file (1 parsed).");
    let expected = json!({"root": home.project, "languages": ["python"], "files": [{
        "path": "src/cart.py",
        "functions": ["load_cart"], "classes": ["Cart"], "methods": ["total"], "imports": ["os"],
        "symbols": [
            {"name": "os", "kind": "import", "line": 1, "end_line": 1, "parent": null},
            {"name": "Cart", "kind": "class", "line": 3, "end_line": 5, "parent": null},
            {"name": "total", "kind": "method", "line": 4, "end_line": 5, "parent": "Cart"},
            {"name": "load_cart", "kind": "function", "line": 7, "end_line": 8, "parent": null},
        ],
    }]});
    assert_eq!(stored(&home), Some(expected));
}

#[test]
fn the_hook_answers_each_host_in_its_dialect_and_indexes_afterwards() {
    let started = json!({
        "permissionDecision": "allow",
        "message": "Symbol indexing started in background",
        "additionalContext": null,
    });
    for (host, expected) in [("orion", &started), ("claude", &started), ("codex", &Value::Null)] {
        let home = shop();
        let payload = match host {
            "orion" => json!({"projectDir": home.project}),
            "claude" => json!({"hook_event_name": "SessionStart", "cwd": home.project}),
            _ => {
                json!({"hook_event_name": "SessionStart", "cwd": home.project, "transcript_path": "/rollout-1"})
            }
        };
        let run =
            Run::of(home.command(&["symbol-index"]).current_dir(&home.root), payload.to_string())
                .ok();
        assert_eq!((&run.json(), run.stderr.as_str()), (expected, ""), "{host}");
        eventually("the index", || stored(&home));
    }
}

#[test]
fn many_starts_wait_for_nothing_and_share_one_low_priority_process() {
    let home = shop();
    index(&home);
    let lock = File::open(cache(&home, "symbol-index.lock")).unwrap();
    lock.lock().unwrap();
    for _ in 0..8 {
        home.hook("symbol-index", json!({}));
    }
    eventually("one indexer, at low priority", || {
        let [pid] = &indexers(&home)[..] else { return None };
        let niceness = Run::of(home.program("ps").args(["-o", "nice=", "-p", pid]), "").stdout;
        niceness.trim().parse::<i32>().ok().filter(|niceness| *niceness >= 10)
    });

    home.write("shop/late.py", "def late(): pass\n");
    drop(lock);
    eventually("its end", || indexers(&home).is_empty().then_some(()));
    assert_eq!(stored_paths(&home), ["late.py", "src/cart.py"]);
}

#[test]
fn only_changed_files_are_parsed_and_deleted_ones_leave() {
    let home = shop();
    home.write("shop/a.go", "package a\nfunc One() {}\n");
    let gone = home.write("shop/b.rs", "fn gone() {}\n");
    index(&home);
    assert_eq!(index(&home), "Indexed 6 symbols in 3 files (0 parsed).");

    // The same size, and within one tick of a coarse clock.
    home.write("shop/a.go", "package a\nfunc Two() {}\n");
    fs::remove_file(gone).unwrap();
    assert_eq!(index(&home), "Indexed 5 symbols in 2 files (1 parsed).");
    let updated = stored(&home);
    fs::remove_dir_all(home.project.join(".claude")).unwrap();
    index(&home);
    assert_eq!(updated, stored(&home));
}

#[test]
fn git_status_stays_clean_and_the_users_ignore_files_stay_as_they_are() {
    for own_rules in [None, Some(""), Some("*.log\n")] {
        let home = shop();
        own_rules.map(|rules| home.write("shop/.claude/cache/.gitignore", rules));
        for args in [&["init"][..], &["add", "."], &["commit", "-m", "Start"]] {
            home.git("shop", args);
        }
        let excludes = || fs::read(home.project.join(".git/info/exclude")).ok();
        let before = excludes();
        index(&home);
        assert_eq!(home.git("shop", &["status", "--porcelain"]), "", "{own_rules:?}");
        assert_eq!(excludes(), before);

        home.write("shop/.claude/cache/notes.md", "Not ours to hide.");
        assert_eq!(
            home.git("shop", &["status", "--porcelain", "-uall"]),
            "?? .claude/cache/notes.md\n"
        );
    }
}

#[test]
fn what_is_not_the_projects_own_source_is_left_out() {
    let home = shop();
    let code = "function f() {}\n";
    home.write("shop/.gitignore", "generated/\n");
    home.write("shop/env/pyvenv.cfg", "");
    for path in [
        "generated/a.js",
        "node_modules/x/a.js",
        "target/a.js",
        "env/a.js",
        "a.min.js",
        "src/target/a.js",
    ] {
        home.write(home.project.join(path), code);
    }
    home.write("shop/bundle.js", code.trim().repeat(100));
    home.write("shop/huge.js", code.repeat(70_000));
    home.write("shop/video.ts", b"G\0\x11\0");
    let outside = home.write("elsewhere/a.js", code);
    symlink(&outside, home.project.join("link.js")).unwrap();
    symlink(outside.parent().unwrap(), home.project.join("folder")).unwrap();
    Run::of(home.program("mkfifo").arg("pipe.js"), "").ok();
    index(&home);
    assert_eq!(stored_paths(&home), ["src/cart.py", "src/target/a.js"]);
}

#[test]
fn broken_files_and_other_encodings_give_what_they_can() {
    let home = Home::new();
    home.write("shop/broken.py", "def found_0(): pass\n\ndef broken(:\n\ndef found_1(): pass\n");
    home.write("shop/latin.py", b"# caf\xe9\ndef found_2(): pass\n");
    let utf16: Vec<_> =
        "\u{feff}def found_3(): pass\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    home.write("shop/wide.py", utf16);
    assert_eq!(home.column(&["symbols", "found"], "line"), [1, 5, 2, 1]);
}

#[test]
fn nothing_is_written_through_a_symlink() {
    for link in [".claude", ".claude/cache", ".claude/cache/symbol-index.lock"] {
        let home = shop();
        let (outside, link) = (home.root.join("outside"), home.project.join(link));
        fs::create_dir(&outside).unwrap();
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(
            if link.extension().is_some() { outside.join("new") } else { outside.clone() },
            &link,
        )
        .unwrap();
        assert!(home.run(&["symbol-index", "--wait"]).failed().contains(link.to_str().unwrap()));
        assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
    }
    let home = shop();
    let precious = home.write("precious", "kept");
    fs::create_dir_all(cache(&home, "")).unwrap();
    for name in ["symbol-index.json", "symbol-index.manifest", "symbol-index.draft", ".gitignore"] {
        symlink(&precious, cache(&home, name)).unwrap();
    }
    index(&home);
    assert_eq!(fs::read_to_string(precious).unwrap(), "kept");
}

#[test]
fn a_home_folder_the_root_and_a_missing_folder_are_declined() {
    let home = shop();
    let missing = home.root.join("missing");
    for (dir, why) in [
        (home.root.to_str(), "no project"),
        (Some("/"), "no project"),
        (missing.to_str(), "exists"),
    ] {
        let reply = home.hook("symbol-index", json!({"projectDir": dir}));
        assert!(reply["message"].as_str().unwrap().contains(why), "{reply}");
    }
    let home_dir = home.root.to_str().unwrap();
    assert!(
        home.run(&["symbol-index", "--wait", "--project-dir", home_dir])
            .failed()
            .contains("no project")
    );
    assert!(!home.root.join(".claude").exists() && !missing.exists());
}

#[test]
fn an_excluded_project_is_not_touched() {
    let home = shop();
    home.write("orion/config.toml", "exclude = [\"~/shop\"]\n");
    assert_eq!(home.hook("symbol-index", json!({}))["message"], "This project is excluded");
    assert!(home.run(&["symbols", "Cart"]).failed().contains("excluded"));
    assert!(!home.project.join(".claude").exists());
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let home = shop();
    index(&home);
    let whole = stored(&home);
    for name in ["symbol-index.json", "symbol-index.manifest"] {
        for damage in ["", "{\"files\": []}", "0\n\0"] {
            fs::write(cache(&home, name), damage).unwrap();
            assert_eq!(home.column(&["symbols", "total"], "line"), [4]);
            assert_eq!(stored(&home), whole);
        }
    }
}

#[test]
fn the_foreground_has_no_deadline() {
    let home = shop().with("ORION_DEADLINE_MS", "1");
    assert_eq!(index(&home), "Indexed 4 symbols in 1 file (1 parsed).");
}

#[test]
fn exact_names_come_first_then_prefixes_then_guesses() {
    let home = shop();
    home.write("shop/a.rs", "fn crat() {}\nfn cart_total() {}\nfn unrelated() {}\nfn cart() {}\n");
    let expected = "\
a.rs:4         function  cart
src/cart.py:3  class     Cart
a.rs:2         function  cart_total
src/cart.py:7  function  load_cart
a.rs:1         function  crat
";
    assert_eq!(home.ok(&["symbols", "cart"]), expected);
    assert_eq!(home.column(&["symbols", "cart", "--limit", "1"], "name"), ["cart"]);
    assert_eq!(
        home.list(&["symbols", "Cart.total"]),
        [
            json!({"name": "total", "kind": "method", "path": "src/cart.py", "line": 4, "end_line": 5, "parent": "Cart"})
        ]
    );
    assert_eq!(home.list(&["symbols", "\"(*"]), [] as [Value; 0]);
    assert!(home.run(&["symbols", " "]).failed().contains("empty"));
}

#[test]
fn a_look_up_from_a_subfolder_covers_the_checkout_and_sees_the_latest_edit() {
    let home = shop();
    home.git("shop", &["init"]);
    index(&home);
    let file = home.write("shop/main.py", "\ndef checkout(): pass\n");
    let run =
        Run::of(home.command(&["symbols", "checkout"]).current_dir(home.project.join("src")), "")
            .ok();
    assert_eq!(run.stdout, format!("{}:2  function  checkout\n", file.display()));
    assert!(!home.project.join("src/.claude").exists());
}
