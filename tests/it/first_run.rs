//! `install` from a package manager's cache, and at a terminal.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::support::{BINARY, Home, Run, eventually};

const NPX: &str = ".npm/_npx/1f/node_modules/orion-hook-linux-x64/orion-hook";

/// Copied by another process, so that no thread here still has it open when it is run.
fn packaged(home: &Home, path: &str) -> PathBuf {
    let program = home.root.join(path);
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    Run::of(home.program("cp").arg(BINARY).arg(&program), "").ok();
    program
}

fn run(home: &Home, program: &Path, args: &[&str]) -> String {
    Run::of(home.program(program).args(args), "").stdout
}

fn settings(home: &Home) -> String {
    fs::read_to_string(home.root.join(".claude/settings.json")).unwrap()
}

fn lasting(home: &Home) -> PathBuf {
    home.root.join(".local/bin/orion-hook")
}

fn put_version(home: &Home, version: &str) {
    fs::create_dir_all(home.root.join(".local/bin")).unwrap();
    fs::write(lasting(home), format!("#!/bin/sh\necho orion-hook {version}\n")).unwrap();
    fs::set_permissions(lasting(home), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn hooks_run_a_copy_that_outlives_the_package() {
    for path in [NPX, "elsewhere/uv/archive-v0/1f/bin/orion-hook"] {
        let home = Home::new();
        let program = packaged(&home, path);
        fs::write(program.parent().unwrap().with_file_name("pyvenv.cfg"), "").unwrap();
        assert!(run(&home, &program, &["install", "--dry-run"]).contains("Would copy"));
        assert!(!lasting(&home).exists());

        let said = run(&home, &program, &["install"]);
        assert!(said.contains("Copied") && said.contains("not on your PATH"), "{said}");
        assert!(!run(&home, &program, &["doctor"]).contains("another copy"));
        fs::remove_file(&program).unwrap();

        assert!(settings(&home).contains(lasting(&home).to_str().unwrap()));
        assert!(!settings(&home).contains(path));
        assert_eq!(run(&home, &lasting(&home), &["--version"]), home.ok(&["--version"]));
    }
}

#[test]
fn an_older_copy_is_replaced_and_a_newer_one_stays() {
    let home = Home::new();
    let program = packaged(&home, NPX);
    put_version(&home, "10.0.0");
    assert!(run(&home, &program, &["install"]).contains("newer (10.0.0)"));
    assert!(run(&home, &lasting(&home), &["--version"]).contains("10.0.0"));

    put_version(&home, "0.1.9");
    assert!(run(&home, &program, &["doctor"]).contains("older than this program"));
    assert!(run(&home, &program, &["install"]).contains("Copied"));
    assert!(run(&home, &program, &["install"]).contains("up to date"));
}

#[test]
fn the_link_of_a_tool_installer_is_left_as_it_is() {
    let home = Home::new();
    let program = packaged(&home, "tools/orion-hook/bin/orion-hook");
    fs::write(home.root.join("tools/orion-hook/pyvenv.cfg"), "").unwrap();
    fs::create_dir_all(home.root.join(".local/bin")).unwrap();
    symlink(program, lasting(&home)).unwrap();
    run(&home, &lasting(&home), &["install"]);
    assert!(lasting(&home).is_symlink());
    assert!(settings(&home).contains(lasting(&home).to_str().unwrap()));
}

/// The screen after `install` at a terminal, where the question gets these keys.
fn install_answering(home: &Home, keys: &[&str]) -> String {
    let tmux = |args: &[&str]| {
        let mut tmux = home.program("tmux");
        Run::of(tmux.arg("-uS").arg(home.root.join(keys[0])).args(args), "").ok().stdout
    };
    let screen_with = |text| {
        eventually(text, || Some(tmux(&["capture-pane", "-p"])).filter(|it| it.contains(text)))
    };
    let script = r#""$0" install; echo END; sleep 60"#;
    tmux(&["new", "-d", "-x", "100", "-y", "50", "sh", "-c", script, BINARY]);
    screen_with("[Y/n]");
    tmux(&[&["send-keys"], keys].concat());
    let screen = screen_with("END");
    tmux(&["kill-server"]);
    screen
}

#[test]
fn at_a_terminal_it_offers_to_import_and_shows_what_it_found() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript.user("Add sales tax to the cart").edits("tax.py");

    assert!(!home.ok(&["install"]).contains("[Y/n]"));
    assert!(install_answering(&home, &["n", "Enter"]).contains("at any time"));
    assert!(home.list(&["sessions"]).is_empty());

    let screen = install_answering(&home, &["Enter"]);
    let resume = format!("orion-hook resume {}", &transcript.id[..8]);
    for part in ["Found 1 project and 1 open thread.", "Add sales tax to the cart", &resume] {
        assert!(screen.contains(part), "no {part} in {screen}");
    }
}
