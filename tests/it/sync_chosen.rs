//! Only the projects that were chosen go to a database.

use std::fs;

use serde_json::{Value, json};

use crate::support::learnings::NONE;
use crate::support::postgres::Database;
use crate::support::transcript::Transcript;
use crate::support::{Home, Run};

const SHOP: &str = "example.com/team/shop";

/// Has a checkout of the shop, and no database yet.
fn ann() -> Home {
    Home::sharing("laptop", "")
}

fn bob(database: &Database) -> Home {
    let home = Home::sharing("bobs", &database.url()).with("ORION_PERSON", "bob@example.com");
    home.abandon("bobs-work", "Audit the ledger");
    home
}

fn configure(home: &Home, database: &Database, settings: &str) {
    home.write("orion/config.toml", format!("database_url = '{}'\n{settings}", database.url()));
}

fn install(home: &Home, database: &Database, flags: &[&str]) -> String {
    home.ok(&[&["install", "--host", "claude", "--postgres", &database.url()], flags].concat())
}

fn setting(home: &Home) -> String {
    let file = fs::read_to_string(home.orion.join("config.toml")).unwrap();
    file.lines().find_map(|line| line.strip_prefix("share_projects = ")).unwrap_or("absent").into()
}

/// Ends a session in a folder beside the shop. It and its learning are named `id`.
fn work(home: &Home, folder: &str, id: &str) {
    let dir = home.root.join(folder);
    fs::create_dir_all(&dir).unwrap();
    let end = json!({"sessionId": id, "projectDir": dir, "workingOn": id, "outcome": "abandoned",
        "learnings": [format!("Remember {id}")]});
    home.hook("end-cleanup", end);
}

/// The same through a coding agent, and synced by its hooks.
fn chat(home: &Home, folder: &str, id: &str) {
    let transcript = Transcript { id: id.into(), cwd: home.root.join(folder), ..home.transcript() };
    let agent = home.agent_of(transcript);
    agent.prompt("Add a page");
    agent.end("other");
}

fn sessions(database: &Database) -> Vec<String> {
    database.rows("SELECT id FROM sessions WHERE id <> 'bobs-work' ORDER BY id")
}

/// Every value in every table.
fn everything(database: &Database) -> String {
    let tables = database.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    tables.iter().flat_map(|table| database.rows(&format!("SELECT t FROM {table} t"))).collect()
}

#[test]
fn the_guides_steps_send_nothing_of_a_diary() {
    let (database, home) = (Database::new(), ann());
    work(&home, "shop", "shop-1");
    work(&home, "diary", "diary-1");
    work(&home, "diary", "diary-2");
    assert!(install(&home, &database, &[]).contains(SHOP));
    assert_eq!(setting(&home), format!("[\"{SHOP}\"]"));
    home.ok(&["forget", "diary-1"]);
    let said = home.ok(&["sync"]);
    assert!(said.contains(SHOP) && !said.contains("diary"), "{said}");
    assert!(!home.ok(&["sync"]).contains(SHOP));

    let agent = home.agent_in("diary");
    agent.start();
    agent.prompt("Always date each diary entry");
    agent.answer("Done.");
    agent.end("other");
    home.ok(&["forget", "diary-2"]);
    // A database that has lost its rows is sent all again.
    database.execute("TRUNCATE sessions, archival_memory");
    home.ok(&["sync"]);
    assert_eq!(sessions(&database), ["shop-1"]);
    assert!(!everything(&database).contains("diary"));
    assert_eq!(database.rows("SELECT id FROM orion_forgotten"), NONE);
    assert!(home.sync_findings().contains("backlog: 0"), "{}", home.sync_findings());
}

#[test]
#[cfg(unix)]
fn install_adds_to_what_already_goes() {
    let (database, mut home) = (Database::new(), ann());
    let shop = std::mem::replace(&mut home.project, home.root.clone());
    assert!(install(&home, &database, &[]).contains("projects share"));
    assert_eq!(setting(&home), "[]");
    home.project = shop;
    install(&home, &database, &["--dry-run"]);
    assert_eq!(setting(&home), "[]");
    install(&home, &database, &[]);
    install(&home, &database, &[]);
    home.git("blog", &["init"]);
    home.git("blog", &["remote", "add", "origin", "https://example.com/ann/blog"]);
    home.project = home.root.join("blog");
    install(&home, &database, &[]);
    assert_eq!(setting(&home), format!("[\"{SHOP}\", \"example.com/ann/blog\"]"));
    install(&home, &database, &["--all-projects"]);
    install(&home, &database, &[]);
    assert_eq!(setting(&home), "[\"*\"]");
}

#[test]
fn sharing_sends_the_history_and_unsharing_leaves_only_erasures_to_go() {
    let (database, home) = (Database::new(), ann());
    install(&home, &database, &[]);
    work(&home, "notes", "notes-1");
    home.ok(&["sync"]);
    assert_eq!(sessions(&database), NONE);
    home.ok(&["projects", "share", "../notes"]);
    assert!(home.ok(&["sync"]).contains("notes"));
    assert_eq!(sessions(&database), ["notes-1"]);
    assert!(everything(&database).contains("Remember notes-1"));

    // A change that already waits is held back too.
    database.allow_connections(false);
    let late = json!({"sessionId": "notes-2", "projectDir": home.root.join("notes")});
    Run::of(&mut home.command(&["end-cleanup"]), late.to_string()).ok();
    home.ok(&["projects", "unshare", "../notes"]);
    database.allow_connections(true);
    home.ok(&["forget", "notes-1"]);
    home.ok(&["sync"]);
    assert_eq!(sessions(&database), NONE);
    home.ok(&["projects", "share", "../notes"]);
    home.ok(&["sync"]);
    assert_eq!(sessions(&database), ["notes-2"]);
    assert!(home.run(&["projects", "share", "../ntoes"]).failed().contains("no folder"));
}

#[test]
fn unsharing_turns_every_project_into_a_list() {
    for settings in ["share_projects = ['*']", ""] {
        let (database, home) = (Database::new(), ann());
        work(&home, "shop", "shop-1");
        work(&home, "diary", "diary-1");
        configure(&home, &database, settings);
        home.ok(&["projects", "unshare", "../diary"]);
        assert_eq!(setting(&home), format!("[\"{SHOP}\"]"), "{settings}");
        home.ok(&["sync"]);
        assert_eq!(sessions(&database), ["shop-1"]);
    }
}

#[cfg(unix)]
#[test]
fn an_entry_names_one_project_by_a_key_a_url_or_a_folder() {
    let url = "git@example.com:team/shop.git";
    for entry in [SHOP, url, "~/shop", "~/shop/src/"] {
        let (database, home) = (Database::new(), ann());
        configure(&home, &database, &format!("share_projects = ['{entry}', '~']"));
        work(&home, "shop/src", "shop-1");
        home.git("shop/diary", &["init"]);
        work(&home, "shop/diary", "diary-1");
        work(&home, "shop-diary", "diary-2");
        assert_eq!(sessions(&database), ["shop-1"], "{entry}");
        home.ok(&["projects", "unshare"]);
        assert_eq!(setting(&home), "[\"~\"]");
    }
}

#[test]
fn the_variable_replaces_the_list_and_an_unreadable_list_shares_nothing() {
    let (database, home) = (Database::new(), ann());
    work(&home, "shop", "shop-1");
    work(&home, "notes", "notes-1");
    for value in ["true", "[1]", "['.']", "['~/*']"] {
        configure(&home, &database, &format!("share_projects = {value}"));
        assert!(home.run(&["sync"]).failed().contains("share_projects"), "{value}");
    }
    configure(&home, &database, "share_projects = ['*']");
    let notes = format!("dir:{}", home.root.join("notes").display());
    let home = home.with("ORION_SHARE_PROJECTS", notes);
    home.ok(&["sync"]);
    assert_eq!(sessions(&database), ["notes-1"]);
    assert!(home.run(&["projects", "share"]).failed().contains("ORION_SHARE_PROJECTS"));
}

#[test]
fn without_the_setting_a_colleague_ends_the_sending_of_new_projects() {
    let (database, home) = (Database::new(), ann());
    configure(&home, &database, "");
    chat(&home, "notes", "notes-1");
    // Another program's row, and one's own from another computer, are no colleague's.
    database.execute("INSERT INTO sessions (id, project) VALUES ('app', '/app')");
    Home::sharing("desktop", &database.url()).abandon("mine", "Add tax");
    chat(&home, "blog", "blog-1");
    bob(&database);
    for (folder, id) in [("notes", "notes-2"), ("shop", "shop-1"), ("letters", "letters-1")] {
        chat(&home, folder, id);
    }
    // Orion's sessions go as ever, and bring no other along.
    work(&home, "letters", "orion");
    let notice = || {
        let start = json!({"source": "startup"});
        let reply = home.agent_in("diary").fire("session-start-continuity", "SessionStart", start);
        reply["systemMessage"].clone()
    };
    assert!(notice().as_str().unwrap().contains("diary stays on this computer"));
    assert_eq!(notice(), Value::Null);
    let said = home.ok(&["sync"]);
    assert!(said.contains("letters stays") && !said.contains("diary"), "{said}");
    assert!(!home.ok(&["sync"]).contains("letters"));
    assert_eq!(
        sessions(&database),
        ["app", "blog-1", "mine", "notes-1", "notes-2", "orion", "shop-1"]
    );

    home.ok(&["projects", "share", "../letters"]);
    chat(&home, "blog", "blog-2");
    home.ok(&["sync"]);
    let all = everything(&database);
    assert!(all.contains("letters-1") && all.contains("blog-2") && !all.contains("diary"));
}

#[test]
fn a_project_that_stays_home_is_pulled_and_answers_nothing() {
    let (database, home) = (Database::new(), ann());
    let bob = bob(&database);
    let id = bob.add_learning("Prices are in cents", &[]);
    bob.ok(&["sync"]);
    configure(&home, &database, "share_projects = []");
    home.ok(&["sync"]);
    let rows = "SELECT t::text FROM sessions t UNION ALL SELECT t::text FROM archival_memory t";
    let before = database.rows(rows);
    home.ok(&["threads", "close", "bobs-work"]);
    home.ok(&["learnings", "pin", &id]);
    home.ok(&["sync"]);
    assert_eq!(database.rows(rows), before);
    assert_eq!(home.column(&["learnings"], "pinned"), [true]);

    home.ok(&["projects", "share"]);
    home.ok(&["sync"]);
    bob.ok(&["sync"]);
    assert_eq!(bob.column(&["learnings"], "pinned"), [true]);
}

#[cfg(unix)]
#[test]
fn sharing_follows_a_new_remote_and_never_spreads_by_a_merge() {
    let (database, home) = (Database::new(), ann());
    install(&home, &database, &[]);
    work(&home, "shop", "shop-1");
    work(&home, "diary", "diary-1");
    home.git("shop", &["remote", "set-url", "origin", "git@example.com:firm/store.git"]);
    work(&home, "shop", "shop-2");
    assert!(home.ok(&["sync"]).contains("example.com/firm/store"));
    home.ok(&["projects", "merge", ".", "../diary"]);
    work(&home, "diary", "diary-2");
    home.ok(&["sync"]);
    assert_eq!(sessions(&database), ["shop-1", "shop-2"]);
    assert!(!everything(&database).contains("diary"));
}

#[test]
fn a_global_learning_does_not_name_a_session_that_stays_home() {
    let (database, home) = (Database::new(), ann());
    work(&home, "diary", "diary-1");
    let id = home.add_learning("Answer in British English", &["--global"]);
    let sql = "UPDATE learnings SET session_id = 'diary-1' WHERE id = ?";
    assert_eq!(home.store().execute(sql, [&id]).unwrap(), 1);
    configure(&home, &database, "share_projects = []\nshare_personal = true");
    home.ok(&["sync"]);
    home.ok(&["sync"]);
    let all = everything(&database);
    assert!(all.contains("British English") && !all.contains("diary"), "{all}");
}

#[test]
fn orion_and_a_projects_own_url_need_no_list() {
    for (variable, has_setting) in
        [("DATABASE_URL", false), ("DATABASE_URL", true), ("CONTINUOUS_CLAUDE_DB_URL", false)]
    {
        let database = Database::new();
        bob(&database);
        let home = ann().with(variable, database.url());
        home.write("orion/config.toml", "share_projects = []");
        if has_setting {
            configure(&home, &database, "share_projects = []");
        }
        work(&home, "butler", "orion-1");
        assert_eq!(sessions(&database), ["orion-1"], "{variable}");
        assert!(everything(&database).contains("Remember orion-1"));
        home.agent_in("diary").start();
        let is_projects_own = variable == "DATABASE_URL" && !has_setting;
        assert_eq!(everything(&database).contains("diary"), is_projects_own, "{variable}");
    }
}

#[test]
fn a_database_that_becomes_one_projects_own_gets_no_other() {
    let (database, home) = (Database::new(), ann());
    install(&home, &database, &[]);
    work(&home, "diary", "diary-1");
    home.write("orion/config.toml", "");
    home.ok(&["threads", "close", "diary-1"]);
    home.with("DATABASE_URL", database.url()).ok(&["sync"]);
    assert!(!everything(&database).contains("diary"));
}
