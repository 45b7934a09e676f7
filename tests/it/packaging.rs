//! The release archive and the script that installs it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::support::{BINARY, Home, Run, files_below};

fn script(home: &Home, name: &str, args: &[&str]) -> Run {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts").join(name);
    Run::of(home.program(script).args(args), "")
}

/// Makes a folder as the release workflow does, and returns the archive.
fn release(home: &Home) -> PathBuf {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    let target = format!("{}-{system}", std::env::consts::ARCH);
    let mut pack = home.program(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/pack.sh"));
    Run::of(pack.args([BINARY, &target, "my archives"]), "").ok();
    let folder = home.project.join("my archives");
    let archive = files_below(&folder).remove(0);
    let sums = "(sha256sum -- *.gz || shasum -a 256 -- *.gz) > SHA256SUMS";
    Run::of(home.program("sh").args(["-c", sums]).current_dir(folder), "").ok();
    archive
}

#[test]
fn the_script_installs_an_archive_only_if_its_checksum_is_right() {
    let home = Home::new();
    let archive = release(&home);
    let whole = fs::read(&archive).unwrap();
    let program = home.root.join(".local/bin/orion-hook");

    fs::write(&archive, &whole[..whole.len() - 1]).unwrap();
    let error = script(&home, "install.sh", &["--from", "my archives"]).failed();
    assert!(error.contains("checksum") && !program.exists(), "{error}");

    fs::write(&archive, whole).unwrap();
    script(&home, "install.sh", &["--from", "my archives"]).ok();
    assert_eq!(
        Run::of(home.program(program).arg("--version"), "").ok().stdout,
        home.ok(&["--version"])
    );
    let page = fs::read_to_string(home.root.join(".local/share/man/man1/orion-hook-search.1"));
    assert!(page.unwrap().contains("Search learnings"));
}

#[test]
fn a_copy_of_the_script_from_no_release_asks_where_the_archives_are() {
    assert!(script(&Home::new(), "install.sh", &[]).failed().contains("--from"));
}

#[test]
fn homebrew_is_asked_for_its_own_names_of_the_tools() {
    let home = Home::new();
    let brew = home.write("bin/brew", "#!/bin/sh\necho \"$@\"\n");
    fs::set_permissions(&brew, fs::Permissions::from_mode(0o755)).unwrap();
    symlink("/usr/bin/sed", brew.with_file_name("sed")).unwrap();
    let home = home.with("PATH", brew.parent().unwrap());
    let asked = script(&home, "require.sh", &["faketime", "npm"]).ok().stdout;
    assert_eq!(asked, "install libfaketime node\n");
}
