//! One person's computers, which share a folder.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::support::folder::{files_with, sync_all};
use crate::support::learnings::NONE;
use crate::support::postgres::Database;
use crate::support::{Home, files_below};

pub fn two_computers() -> (TempDir, Home, Home) {
    let folder = tempfile::tempdir().unwrap();
    let (laptop, desktop) = (Home::syncing("laptop", &folder), Home::syncing("desktop", &folder));
    (folder, laptop, desktop)
}

/// Imports a finished session, and returns its id.
pub fn finish(home: &Home, prompt: &str) -> String {
    let transcript = home.transcript();
    home.import(transcript.user(prompt).says("Done."));
    transcript.id
}

#[track_caller]
fn assert_nowhere(text: &str, folder: &TempDir, computers: &[&Home]) {
    for place in computers.iter().map(|home| home.orion.as_path()).chain([folder.path()]) {
        let files = files_with(place, text);
        assert!(files.is_empty(), "{text} is in {files:?}");
    }
}

#[test]
fn work_left_on_one_computer_is_offered_found_read_and_resumed_on_the_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("orion");
    let [laptop, desktop] = ["laptop", "desktop"].map(|name| {
        let home = Home::sharing(name, "");
        let said = home.ok(&["install", "--sync-folder", path.to_str().unwrap()]);
        assert!(said.contains("all projects") && said.contains("unencrypted"), "{said}");
        home.rest();
        home
    });
    let agent = laptop.agent();
    agent.start();
    agent.prompt("Add refunds to the invoice export");
    agent.edits("refunds.py").fails("pytest", "AssertionError: rounding of halfpennies");
    agent.answer("The rounding test still fails.");
    agent.end("prompt_input_exit");
    laptop.rest();

    // Nobody has run `sync`.
    let briefing = desktop.agent().start();
    assert!(briefing.contains("refunds") && briefing.contains("laptop"), "{briefing}");
    let id = agent.id.as_str();
    assert!(desktop.ok(&["search", "halfpennies"]).contains(&id[..8]));
    assert_eq!(
        desktop.list(&["search", "rounding"]).len(),
        laptop.list(&["search", "rounding"]).len()
    );
    assert!(desktop.ok(&["read", id]).contains("The rounding test still fails."));
    assert_eq!(desktop.turns(), laptop.turns());
    assert_eq!(desktop.ok(&["brief", id]), laptop.ok(&["brief", id]));
    let command = desktop.ok(&["resume", id, "--print"]);
    assert!(command.starts_with("claude ") && command.contains("halfpennies"), "{command}");
    assert!(files_below(&path).iter().all(|file| file.extension().unwrap() == "jsonl"));

    desktop.ok(&["threads", "close", id]);
    desktop.rest();
    laptop.agent().start();
    assert!(laptop.list(&["threads"]).is_empty());
    assert_eq!(laptop.show(id)["computer"], "laptop");
}

#[test]
fn each_command_reads_what_is_new_before_any_session_has_started() {
    let (folder, laptop, _) = two_computers();
    laptop.abandon("s-1", "Add refunds");
    laptop.add_learning("All refunds need a receipt", &[]);
    sync_all(&[&laptop]);
    let commands: [&[&str]; 7] = [
        &[],
        &["search", "refunds"],
        &["resume", "--print"],
        &["brief", "s-1"],
        &["sessions"],
        &["learnings"],
        &["export"],
    ];
    for command in commands {
        let desktop = Home::syncing("desktop", &folder);
        assert!(desktop.ok(command).contains("refunds"), "{command:?}");
        desktop.rest();
    }
}

#[test]
fn a_renamed_computer_keeps_its_files_and_erases_in_them() {
    let (folder, laptop, desktop) = two_computers();
    let id = finish(&laptop, "Plan the takeover of zanzibar");
    sync_all(&[&laptop, &desktop]);
    desktop.ok(&["forget", &id]);
    let laptop = laptop.with("ORION_COMPUTER", "travel");
    sync_all(&[&laptop, &desktop]);
    assert_nowhere("zanzibar", &folder, &[&laptop, &desktop]);
    let findings = desktop.run(&["doctor"]).stdout;
    assert!(findings.contains("travel was last heard from just now\n"), "{findings}");
    assert_eq!(findings.matches("last heard from").count(), 1);
}

#[test]
fn a_computer_whose_clock_is_behind_undoes_what_it_has_seen() {
    let (_folder, laptop, desktop) = two_computers();
    let desktop = desktop.with_clock("-3h");
    laptop.abandon("s-1", "Add refunds");
    laptop.ok(&["threads", "close", "s-1"]);
    let rule = laptop.add_learning("Do not push to main", &[]);
    laptop.ok(&["learnings", "guard", &rule, "--command", "git push*"]);
    sync_all(&[&laptop, &desktop]);
    desktop.ok(&["threads", "reopen", "s-1"]);
    desktop.ok(&["learnings", "unguard", &rule]);
    sync_all(&[&desktop, &laptop]);
    assert_eq!(laptop.column(&["threads"], "id"), ["s-1"]);
    assert_eq!(laptop.column(&["learnings"], "guards"), [json!([])]);
}

#[test]
fn it_carries_all_that_an_export_does() {
    let (_folder, laptop, desktop) = two_computers();
    laptop.say("Never use yarn in this repository, always use pnpm");
    laptop.say("I guess we could maybe prefer tabs from now on");
    let transcript = laptop.transcript();
    laptop.import(transcript.user("Mend the build").edits("a.rs").runs("cargo test").says("Done."));
    laptop.add_learning("Answer in British English", &["--global"]);
    let guarded = laptop.add_learning("Do not push to main", &[]);
    laptop.ok(&["learnings", "guard", &guarded, "--command", "git push*"]);
    laptop.ok(&["learnings", "pin", &guarded]);
    sync_all(&[&laptop, &desktop]);
    let export = |home: &Home| {
        let mut lines = Vec::new();
        for line in home.ok(&["export", "--all"]).lines() {
            let mut line: serde_json::Value = serde_json::from_str(line).unwrap();
            (line["remote"], line["transcript"]) = (json!(null), json!(null));
            lines.push(line.to_string());
        }
        lines.sort();
        lines
    };
    assert_eq!(export(&desktop), export(&laptop));
    assert_eq!(
        laptop.run(&["sync", "--json"]).ok().json(),
        json!({"pushed": 0, "pulled": 0, "refused": 0})
    );
}

#[test]
fn a_turn_writes_only_its_own_lines_and_small_files_are_joined() {
    let (folder, laptop, desktop) = two_computers();
    let transcript = laptop.transcript();
    for turn in 0..40 {
        laptop.import(
            transcript
                .user(&format!("Go on with step {turn}"))
                .runs(&format!("make part{turn}x"))
                .says("Done."),
        );
        laptop.ok(&["sync"]);
        if turn % 15 == 0 {
            desktop.ok(&["sync"]);
        }
    }
    sync_all(&[&laptop, &desktop]);
    assert_eq!(files_with(folder.path(), "make part3x").len(), 1);
    assert!(files_below(folder.path()).len() < 20);
    let late = Home::syncing("late", &folder);
    late.ok(&["sync"]);
    assert_eq!(laptop.turns().len(), 80);
    assert_eq!([desktop.turns(), late.turns()], [laptop.turns(), laptop.turns()]);
}

#[test]
fn forget_takes_the_text_out_everywhere_and_names_who_has_yet_to() {
    let (folder, laptop, desktop) = two_computers();
    let server = Home::syncing("server", &folder);
    let (gone, kept) =
        (finish(&laptop, "Plan the takeover of zanzibar"), finish(&laptop, "Mend the login"));
    let learning = laptop.add_learning("The quokka cluster needs a tunnel", &[]);
    let all = [&laptop, &desktop, &server];
    sync_all(&all);
    // Now the desktop's files have the text too.
    desktop.ok(&["learnings", "pin", &learning]);
    sync_all(&all);
    assert_eq!(files_with(folder.path(), "quokka").len(), 2);

    let said = server.ok(&["forget", &gone, &learning]);
    assert!(said.contains("have yet to erase") && said.ends_with(": desktop, laptop.\n"), "{said}");
    laptop.ok(&["sync"]);
    assert!(server.ok(&["sync"]).ends_with(": desktop.\n"));
    let findings = server.run(&["doctor"]).stdout;
    assert!(findings.contains("laptop was last heard from just now\n"), "{findings}");
    assert!(
        findings.contains("desktop was last heard from just now, and has yet to erase 2 items"),
        "{findings}"
    );

    // A start is enough.
    desktop.agent().start();
    desktop.rest();
    assert!(!server.ok(&["sync"]).contains("yet to"));
    sync_all(&all);
    assert_nowhere("zanzibar", &folder, &all);
    assert_nowhere("quokka", &folder, &all);
    let late = Home::syncing("late", &folder);
    late.ok(&["sync"]);
    assert!(late.ok(&["read", &kept]).contains("Mend the login"));
}

#[test]
fn a_value_that_turns_out_to_be_secret_is_masked_everywhere() {
    let (folder, laptop, desktop) = two_computers();
    let transcript = laptop.transcript();
    laptop.import(transcript.user("Try to log in with Zq81mmTr40pLx").says("It works."));
    sync_all(&[&laptop, &desktop]);
    assert!(!files_with(folder.path(), "Zq81mmTr40pLx").is_empty());
    laptop.import(transcript.user("Now set DB_PASSWORD=Zq81mmTr40pLx there").says("Done."));
    sync_all(&[&laptop, &desktop]);
    assert_nowhere("Zq81mmTr40pLx", &folder, &[&laptop, &desktop]);
    assert_eq!(desktop.turns(), laptop.turns());
}

#[test]
fn a_forget_spares_what_was_added_later_or_taken_up_meanwhile() {
    let (folder, laptop, desktop) = two_computers();
    let text = "The staging database needs a tunnel";
    laptop.ok(&["forget", &laptop.add_learning(text, &[])]);
    let session = laptop.say("Never use yarn in this repository, always use pnpm");
    laptop.rest();
    let desktop = desktop.with("ORION_SYNC_FOLDER", "");
    desktop.add_learning(text, &[]);
    let desktop = desktop.with("ORION_SYNC_FOLDER", folder.path());
    sync_all(&[&desktop, &laptop]);
    assert!(laptop.in_use().contains(&json!(text)) && laptop.in_use().len() == 2);

    let desktop = desktop.with("ORION_SYNC_FOLDER", "");
    let rule = desktop.list(&["learnings"]).into_iter().find(|it| it["content"] != text).unwrap();
    desktop.ok(&["learnings", "pin", rule["id"].as_str().unwrap()]);
    laptop.ok(&["forget", &session]);
    let desktop = desktop.with("ORION_SYNC_FOLDER", folder.path());
    sync_all(&[&desktop, &laptop]);
    for kept in [laptop.in_use(), desktop.in_use()] {
        assert!(kept.len() == 2 && kept.contains(&rule["content"]), "{kept:?}");
    }
    assert_eq!(desktop.turns(), NONE);
}

#[test]
fn beside_a_database_it_carries_neither_colleagues_rows_nor_excluded_projects() {
    let (folder, laptop, desktop) = two_computers();
    let database = Database::new();
    let colleague = Home::sharing("theirs", &database.url());
    colleague.write(".gitconfig", "[user]\nemail = other@example.com\n");
    colleague.abandon("their-session", "Tune the wombat cache");
    colleague.add_learning("The wombat cache needs warming", &[]);
    colleague.ok(&["sync"]);

    let laptop = laptop.with("ORION_SYNC_FOLDER", "");
    let mut private = laptop.transcript();
    private.cwd = laptop.write("client/notes", "").parent().unwrap().to_owned();
    laptop.import(private.user("Draft the narwhal contract").says("Done."));
    let laptop = laptop
        .with("ORION_EXCLUDE", &private.cwd)
        .with("ORION_SYNC_FOLDER", folder.path())
        .with("ORION_SHARE_PROJECTS", "*")
        .with("ORION_DATABASE_URL", database.url());
    laptop.abandon("own-session", "Add refunds");
    let home_made = desktop.add_learning("The hobby server needs a tunnel", &[]);
    sync_all(&[&desktop, &laptop, &colleague]);
    laptop.ok(&["threads", "close", "their-session"]);
    colleague.ok(&["threads", "close", "own-session"]);
    sync_all(&[&colleague, &laptop, &desktop]);

    assert_eq!(laptop.in_use().len(), 2);
    assert_eq!(desktop.column(&["sessions", "--all"], "id"), ["own-session"]);
    assert!(desktop.show("own-session")["closed_at"].is_string());
    for text in ["wombat", "narwhal", "other@example.com"] {
        assert_nowhere(text, &folder, &[&desktop]);
    }
    assert!(!database.rows("SELECT id FROM archival_memory").contains(&home_made));

    let laptop = laptop.with("ORION_EXCLUDE", "");
    sync_all(&[&laptop, &desktop]);
    assert!(desktop.ok(&["read", &private.id]).contains("narwhal"));
}

#[test]
fn another_persons_files_are_refused_until_both_have_one_name() {
    let (folder, laptop, desktop) = two_computers();
    let id = finish(&laptop, "Mend the login");
    laptop.ok(&["sync"]);
    desktop.write(".gitconfig", "[user]\nemail = other@example.com\n");
    let install = desktop.run(&["install", "--sync-folder", folder.path().to_str().unwrap()]);
    assert!(install.failed().contains("`person`"));
    assert!(!desktop.orion.join("config.toml").exists());

    let theirs = finish(&desktop, "Tune the wombat cache");
    let refusal = desktop.run(&["sync"]).failed();
    assert!(refusal.contains("`person`") && refusal.contains("dev@example.com"), "{refusal}");
    assert!(desktop.run(&["doctor"]).stdout.contains("`person`"));
    let reply = desktop.agent().fire("session-start-continuity", "SessionStart", json!({}));
    assert!(reply["systemMessage"].as_str().unwrap().contains("`person`"), "{reply}");
    desktop.run(&["show", &id]).failed();
    desktop.rest();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    desktop.write("orion/config.toml", "person = \"dev@example.com\"\n");
    sync_all(&[&desktop, &laptop]);
    assert!(desktop.ok(&["read", &id]).contains("Mend the login"));
    assert_eq!(laptop.show(&theirs)["person"], "dev@example.com");
}

#[test]
fn install_refuses_a_folder_that_holds_the_store_or_whose_path_is_mistyped() {
    let home = Home::new();
    let refusal = |folder: &str| home.run(&["install", "--sync-folder", folder]).failed();
    assert!(refusal(home.root.to_str().unwrap()).contains("lies inside the sync folder"));
    assert!(refusal("../Dorpbox/orion").contains("does not exist"));
    home.ok(&["install", "--sync-folder", "../shared", "--dry-run"]);
    assert!(!home.root.join("shared").exists() && !home.orion.join("config.toml").exists());
}

#[test]
fn install_saves_a_path_that_holds_from_anywhere_and_names_who_is_there() {
    let (folder, laptop, _) = two_computers();
    sync_all(&[&laptop]);
    let home = Home::sharing("desktop", "");
    let said = |folder: &str| home.ok(&["install", "--dry-run", "--sync-folder", folder]);
    for typed in ["~/my sync", "../my sync/", "./../my sync"] {
        let said = said(typed);
        assert!(said.contains(&format!("{:?}", home.root.join("my sync"))), "{said}");
    }
    assert!(said(folder.path().to_str().unwrap()).contains("has the work of laptop"));
}
