//! What goes wrong with a sync folder, and with the stores that use it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::folder::{finish, two_computers};
use crate::support::folder::{copy_folder, files_with, sync_all};
use crate::support::learnings::NONE;
use crate::support::{Home, Run, files_below};

fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    files_below(folder).into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

/// Every hook of one session, none of which may fail or meet its deadline.
fn play_session(home: &Home) -> String {
    let agent = home.agent();
    agent.start();
    agent.prompt("Add refunds");
    agent.says("Done.");
    agent.fire("stop-turn", "Stop", serde_json::json!({}));
    agent.end("prompt_input_exit");
    agent.id.clone()
}

#[test]
fn a_missing_folder_fails_no_hook_is_not_made_up_and_gets_the_changes_later() {
    let (folder, laptop, desktop) = two_computers();
    laptop.ok(&["sync"]);
    let away = laptop.root.join("away");
    fs::rename(&folder, &away).unwrap();
    let id = play_session(&laptop);
    assert!(laptop.run(&["sync"]).failed().contains("connect its drive"));
    assert!(laptop.run(&["doctor"]).stdout.contains("FAIL  folder"));
    let listed = laptop.run(&["sessions"]).ok();
    assert!(listed.stdout.contains("refunds") && listed.stderr.contains("connect its drive"));
    let forgotten = laptop.ok(&["forget", &laptop.add_learning("Use pnpm here", &[])]);
    assert!(forgotten.contains("may hold the text"), "{forgotten}");
    laptop.rest();
    assert!(!folder.path().exists());

    fs::rename(&away, &folder).unwrap();
    sync_all(&[&laptop, &desktop]);
    assert!(desktop.ok(&["read", &id]).contains("Add refunds"));
}

#[test]
fn the_empty_folder_that_a_drive_leaves_behind_is_not_filled() {
    let (drive, laptop) = (tempfile::tempdir_in("/dev/shm").unwrap(), Home::new());
    let top = laptop.root.join("drive");
    let laptop = laptop.with("ORION_SYNC_FOLDER", &top);
    symlink(&drive, &top).unwrap();
    sync_all(&[&laptop]);
    fs::remove_file(&top).unwrap();
    fs::create_dir(&top).unwrap();
    finish(&laptop, "Mend the login");
    assert!(laptop.run(&["sync"]).failed().contains("nothing is mounted"));
    assert!(laptop.run(&["doctor"]).stdout.contains("nothing is mounted"));
    laptop.rest();

    fs::remove_dir(&top).unwrap();
    symlink(&drive, &top).unwrap();
    sync_all(&[&laptop]);
    assert!(!files_with(drive.path(), "Mend the login").is_empty());
}

#[test]
fn forget_reaches_every_kind_of_copy_and_pipes_hold_nothing_up() {
    let (folder, laptop, desktop) = two_computers();
    let id = finish(&laptop, "Plan the takeover of zanzibar");
    sync_all(&[&laptop, &desktop]);
    for file in files_with(folder.path(), "zanzibar") {
        let (shelf, name) = (file.parent().unwrap(), file.file_name().unwrap().display());
        fs::copy(&file, shelf.join(format!(".syncthing.{name}.tmp"))).unwrap();
        let copy = format!("Copy of {}", shelf.file_name().unwrap().display());
        copy_folder(shelf, &folder.path().join(copy));
    }
    let shelf = files_with(folder.path(), "zanzibar")[0].parent().unwrap().to_owned();
    let pipes = [".tmp1", "batch-000099-0-0123456789abcdef.jsonl"].map(|name| shelf.join(name));
    Run::of(Command::new("mkfifo").args(&pipes), "").ok();
    desktop.ok(&["forget", &id]);
    sync_all(&[&laptop, &desktop]);
    pipes.iter().for_each(|pipe| fs::remove_file(pipe).unwrap());
    assert!(files_with(folder.path(), "zanzibar").is_empty());
}

#[test]
fn a_file_that_is_only_in_icloud_is_named_until_it_comes() {
    let (folder, laptop, desktop) = two_computers();
    finish(&laptop, "Mend the login");
    sync_all(&[&laptop]);
    let file = files_with(folder.path(), "Mend the login").remove(0);
    let placeholder =
        file.with_file_name(format!(".{}.icloud", file.file_name().unwrap().display()));
    let away = laptop.root.join("away");
    fs::rename(&file, &away).unwrap();
    fs::write(placeholder, "bplist00").unwrap();
    for command in ["sync", "doctor", "sessions"] {
        let Run { stdout, stderr, .. } = desktop.run(&[command]);
        assert!((stdout + &stderr).contains("has not downloaded 1 file"), "{command}");
    }
    fs::rename(&away, &file).unwrap();
    let listed = desktop.run(&["sessions"]).ok();
    assert!(listed.stdout.contains("Mend the login") && listed.stderr.is_empty());
    desktop.rest();
}

/// Has every listing of the sync folder hang for as long as the file `HANG_WHILE` exists.
const HANGING_DRIVE: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void *opendir(const char *path) {
    while (strstr(path, getenv("ORION_SYNC_FOLDER")) && !access(getenv("HANG_WHILE"), F_OK)) usleep(10000);
    return ((void *(*)(const char *))dlsym(RTLD_NEXT, "opendir"))(path);
}
"#;

#[test]
fn a_folder_that_hangs_holds_up_no_hook_and_no_other_background_work() {
    let (_folder, laptop, desktop) = two_computers();
    let theirs = finish(&desktop, "Mend the login");
    desktop.ok(&["sync"]);
    let (source, library) = (laptop.write("hang.c", HANGING_DRIVE), laptop.root.join("hang.so"));
    Run::of(Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source]), "").ok();
    let hang = laptop.write("hang", "");
    let laptop = laptop.with("LD_PRELOAD", library).with("HANG_WHILE", &hang);

    let ids = [play_session(&laptop), play_session(&laptop)];
    assert_eq!(laptop.turns().len(), 4);
    assert!(laptop.run(&["show", &theirs]).failed().contains("still being read"));

    fs::remove_file(hang).unwrap();
    laptop.rest();
    desktop.ok(&["sync"]);
    assert!(ids.iter().all(|id| desktop.ok(&["read", id]).contains("Add refunds")));
    laptop.show(&theirs);
}

#[test]
fn files_that_come_in_part_out_of_order_or_only_as_conflict_copies_lose_nothing() {
    let [laptop, desktop] = ["laptop", "desktop"].map(|name| Home::syncing(name, "shared"));
    let transcript = laptop.transcript();
    for turn in ["one", "two", "three"] {
        laptop.import(transcript.user(&format!("Do step {turn}")).says(&format!("Did {turn}.")));
        laptop.ok(&["sync"]);
    }
    laptop.rest();
    for (file, content) in contents(&laptop.root.join("shared")).into_iter().rev() {
        let (name, before) = (file.strip_prefix(&laptop.root).unwrap(), desktop.ok(&["export"]));
        let half = &content[..content.len() / 2];
        for part in [half.to_vec(), [half, &vec![0; content.len() - half.len()]].concat()] {
            desktop.write(name, part);
            desktop.ok(&["sync"]);
            assert_eq!(desktop.ok(&["export"]), before);
        }
        desktop.write(name.with_extension("sync-conflict-20260102-ABC.jsonl"), content);
        desktop.ok(&["sync"]);
    }
    assert_eq!(desktop.turns(), laptop.turns());
    assert_eq!(desktop.ok(&["brief", &transcript.id]), laptop.ok(&["brief", &transcript.id]));
}

#[test]
fn a_store_writes_again_what_the_folder_has_lost_and_removes_what_comes_back() {
    let (folder, laptop, desktop) = two_computers();
    let (gone, kept) =
        (finish(&laptop, "Plan the takeover of zanzibar"), finish(&laptop, "Mend the login"));
    sync_all(&[&laptop]);
    let old = contents(folder.path());
    laptop.ok(&["forget", &gone]);
    laptop.rest();
    for (file, _) in contents(folder.path()) {
        fs::write(file, "cut").unwrap();
    }
    for (file, content) in old.iter().filter(|(file, _)| !file.exists()) {
        fs::write(file, content).unwrap();
    }
    assert!(!files_with(folder.path(), "zanzibar").is_empty());
    sync_all(&[&laptop, &desktop]);
    assert!(files_with(folder.path(), "zanzibar").is_empty());
    assert_eq!(desktop.column(&["sessions"], "id"), [kept.as_str()]);

    // The laptop is gone for good, and its folder is deleted.
    fs::remove_dir_all(old[0].0.parent().unwrap()).unwrap();
    let late = Home::syncing("late", &folder);
    sync_all(&[&desktop, &late]);
    assert_eq!(late.turns(), laptop.turns());
}

#[test]
fn a_copied_store_leaves_its_twins_files_alone() {
    let (folder, laptop, desktop) = two_computers();
    let transcript = laptop.transcript();
    laptop.import(transcript.user("Add refunds").says("Added."));
    laptop.ok(&["sync"]);
    // It even has the same name.
    let twin = Home::syncing("laptop", &folder);
    laptop.back_up(&twin.orion);
    laptop.import(transcript.user("Now test them").says("Tested."));
    sync_all(&[&laptop]);
    let before = contents(folder.path());

    finish(&twin, "Mend the login");
    sync_all(&[&twin]);
    assert_eq!(contents(before[0].0.parent().unwrap()), before);
    sync_all(&[&laptop, &desktop]);
    assert_eq!(laptop.turns().len(), 6);
    assert_eq!(desktop.turns(), laptop.turns());
}

#[test]
fn a_restored_store_gets_back_what_it_lost_and_still_erases_in_its_old_files() {
    let (folder, laptop, desktop) = two_computers();
    let early = finish(&laptop, "Study the quokka");
    sync_all(&[&laptop, &desktop]);
    let backup = laptop.root.join("backup");
    laptop.back_up(&backup);
    let late = finish(&laptop, "Plan the takeover of zanzibar");
    finish(&laptop, "Mend the login");
    laptop.ok(&["forget", &early]);
    laptop.restore(&backup);
    fs::remove_dir_all(laptop.root.join(".claude")).unwrap();
    let before = contents(folder.path());

    finish(&laptop, "Add refunds");
    sync_all(&[&laptop, &desktop]);
    assert!(before.iter().all(|(file, content)| fs::read(file).unwrap() == *content));
    assert_eq!(laptop.turns().len(), 6);
    assert_eq!(desktop.turns(), laptop.turns());
    assert_eq!(desktop.run(&["doctor"]).stdout.matches("laptop was last heard").count(), 1);

    desktop.ok(&["forget", &late]);
    sync_all(&[&laptop, &desktop]);
    assert!(!desktop.ok(&["sync"]).contains("yet to"));
    for text in ["zanzibar", "quokka"] {
        assert!(files_with(folder.path(), text).is_empty(), "{text}");
    }
}

#[test]
fn one_sync_gives_a_restored_store_the_later_turns_of_its_own_sessions() {
    let (_folder, laptop, _) = two_computers();
    let (transcript, backup) = (laptop.transcript(), laptop.root.join("backup"));
    laptop.import(transcript.user("Add refunds").says("Added."));
    sync_all(&[&laptop]);
    laptop.back_up(&backup);
    laptop.import(transcript.user("Now test them").says("Tested."));
    sync_all(&[&laptop]);
    laptop.restore(&backup);
    laptop.ok(&["sync"]);
    assert_eq!(laptop.turns().len(), 4);
}

#[test]
fn a_newer_format_is_refused_with_the_fix() {
    let (folder, laptop, desktop) = two_computers();
    finish(&laptop, "Mend the login");
    sync_all(&[&laptop]);
    for (file, content) in contents(folder.path()) {
        let newer = String::from_utf8(content).unwrap().replace("\"version\":1", "\"version\":2");
        let name =
            format!("batch-1-{}-{}.jsonl", newer.len(), hex::encode(&Sha256::digest(&newer)[..8]));
        fs::remove_file(&file).unwrap();
        fs::write(file.with_file_name(name), newer).unwrap();
    }
    assert!(desktop.run(&["sync"]).failed().contains("upgrade orion-hook"));
    assert_eq!(desktop.turns(), NONE);
}

#[test]
fn a_folder_of_the_first_version_opens() {
    let home = Home::syncing("desktop", "shared");
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/folder-1");
    copy_folder(&fixture, &home.root.join("shared"));
    home.ok(&["sync"]);
    assert_eq!(home.turns(), ["Add refunds", "The rounding test still fails."]);
    assert!(home.ok(&["brief", "s-1"]).contains("halfpennies"));
    assert_eq!(home.in_use(), ["The staging database needs a tunnel"]);
    assert!(home.ok(&["forget", "s-2"]).contains("forgotten already"));
}
