//! Sessions of removed work trees, of jj workspaces and of a folder above find their repository.

use std::fs;

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::support::postgres::Database;
use crate::support::repository::TASK;
use crate::support::transcript::Transcript;
use crate::support::{Home, Run};

const SHOP: &str = "example.com/team/shop";

fn repository(home: &Home, name: &str) {
    home.git(name, &["init"]);
    home.git(name, &["remote", "add", "origin", &format!("git@example.com:team/{name}.git")]);
    home.git(name, &["commit", "--allow-empty", "-m", &format!("Begin {name}")]);
}

fn with_shop() -> Home {
    let home = Home::new();
    repository(&home, "shop");
    home
}

/// A second repository that the store knows.
fn know_api(home: &Home) {
    repository(home, "api");
    session(home, "api");
}

fn session(home: &Home, folder: &str) -> Transcript {
    let transcript = Transcript { cwd: home.root.join(folder), ..home.transcript() };
    transcript.user(TASK).says("I will look at it.");
    transcript
}

/// Returns what git printed.
fn commit(home: &Home, top: &str, file: &str) -> String {
    home.write(format!("{top}/{file}"), format!("the contents of {top} {file}\n"));
    home.git(top, &["add", file]);
    home.git(top, &["commit", "-m", "Add tax"])
}

/// A session in `folder` commits `file` in a work tree at `top`, which then goes with its branch.
fn work_and_remove(home: &Home, top: &str, folder: &str, file: &str) -> Transcript {
    let path = home.root.join(top);
    home.git("shop", &["worktree", "add", "-b", "tax", path.to_str().unwrap()]);
    let transcript = session(home, folder);
    transcript.edits(path.join(file)).commits("Add tax", &commit(home, top, file));
    home.git("shop", &["worktree", "remove", path.to_str().unwrap()]);
    home.git("shop", &["branch", "-D", "tax"]);
    transcript
}

fn is_in(home: &Home, folder: &str, transcript: &Transcript) -> bool {
    let folder = home.root.join(folder);
    let ids = home.column(&["sessions", "--project", folder.to_str().unwrap()], "id");
    ids.contains(&json!(transcript.id))
}

fn import_outside(home: &Home) -> String {
    Run::of(home.command(&["import"]).current_dir(&home.root), "").ok().stdout
}

#[test]
fn one_commit_on_no_ref_places_its_whole_folder_and_no_neighbour() {
    let home = with_shop();
    let maker = work_and_remove(&home, "trees/tax", "trees/tax", "cart.py");
    let others = [session(&home, "trees/tax"), session(&home, "trees/tax/web")];
    let neighbour = session(&home, "trees/shop");
    neighbour.user("See https://example.com/team/shop/pull/7").says("I have.");
    let log = home.git("shop", &["log", "--format=[main %h] %s"]);
    neighbour.calls("Bash", json!({"command": "cat log.txt"})).result(&log, false);

    let said = home.ok(&["import"]);
    let root = home.root.display();
    assert!(said.contains(&format!("Moved 2 sessions of {root}/trees/tax to {SHOP}: ")), "{said}");
    assert!(said.contains(&format!("{root}/trees/shop (1 session): nothing ties it")), "{said}");
    assert!(said.contains("orion-hook projects merge"), "{said}");
    assert!(others.iter().chain([&maker]).all(|each| is_in(&home, "shop", each)));
    assert!(!is_in(&home, "shop", &neighbour));
    assert!(!home.ok(&["import", "--rebuild"]).contains("Moved"));

    let late = session(&home, "trees/tax");
    home.import(&late);
    assert!(is_in(&home, "shop", &late) && is_in(&home, "shop", &maker));
}

#[test]
fn a_placed_sessions_files_have_the_repositorys_names() {
    for (top, folder) in
        [("tax", "tax"), ("tax", "tax/web"), ("shop/.trees/tax", "shop/.trees/tax")]
    {
        let home = with_shop();
        let maker = work_and_remove(&home, top, folder, "web/cart.ts");
        home.write("shop/web/cart.ts", "");
        for import in [&["import"][..], &["import", "--rebuild"]] {
            home.ok(import);
            assert_eq!(
                home.column(&["sessions", "--file", "web/cart.ts"], "id"),
                [json!(maker.id)]
            );
            let brief = home.ok(&["brief", &maker.id]);
            assert!(brief.contains(" web/cart.ts"), "{brief}");
        }
    }
}

#[test]
fn a_work_tree_that_is_deleted_but_not_pruned_needs_no_commit() {
    let home = with_shop();
    home.git("shop", &["worktree", "add", "../tax"]);
    std::os::unix::fs::symlink(&home.root, home.root.join("link")).unwrap();
    let sessions = ["tax", "tax/web", "link/tax"].map(|folder| session(&home, folder));
    let other = session(&home, "tax2");
    fs::remove_dir_all(home.root.join("tax")).unwrap();
    home.ok(&["import"]);
    assert!(sessions.iter().all(|each| is_in(&home, "shop", each)));
    assert!(!is_in(&home, "shop", &other));
}

#[test]
fn a_quiet_commit_is_known_by_its_subject_time_and_file_together() {
    let home = with_shop();
    home.write("shop/cart.py", "tax\n");
    home.git("shop", &["add", "cart.py"]);
    home.git("shop", &["commit", "-m", TASK]);
    let sessions = [
        ("same", TASK, "cart.py", 0),
        ("subject", "Add a logo to the cart", "cart.py", 0),
        ("file", TASK, "till.py", 0),
        ("time", TASK, "cart.py", 2),
    ]
    .map(|(folder, subject, file, hours)| {
        let (cwd, age) = (home.root.join(folder), TimeDelta::hours(hours));
        let transcript = Transcript { cwd, age, ..home.transcript() };
        transcript.user(TASK).edits(file).commits(subject, "");
        transcript
    });
    home.ok(&["import"]);
    assert_eq!(sessions.map(|each| is_in(&home, "shop", &each)), [true, false, false, false]);
}

#[test]
fn blame_names_a_placed_session() {
    const LINE: &str = "const total = price * (1 + TAX_RATE);";
    for folder in ["tax", "tax/web"] {
        let home = with_shop();
        home.git("shop", &["worktree", "add", "../tax"]);
        let maker = session(&home, folder);
        let file = home.write("tax/web/cart.ts", format!("{LINE}\n"));
        maker.calls("Write", json!({"file_path": file, "content": LINE})).result("Done.", false);
        home.git("tax", &["add", "."]);
        maker.commits("Add tax", &home.git("tax", &["commit", "-m", "Add tax"]));
        home.git("shop", &["merge", "--squash", "tax"]);
        home.git("shop", &["commit", "-m", "Taxes (#7)"]);
        home.git("shop", &["worktree", "remove", "../tax"]);
        home.ok(&["import"]);
        let said = home.ok(&["blame", "web/cart.ts:1"]);
        assert!(said.contains(&maker.id[..8]), "{folder}: {said}");
    }
}

#[test]
fn a_pull_request_that_it_opened_places_a_folder() {
    let home = with_shop();
    let run = |folder: &str, command: &str, url: &str| {
        let transcript = session(&home, folder);
        transcript.calls("Bash", json!({"command": command})).result(&format!("{url}\n"), false);
        transcript
    };
    let url = format!("https://{SHOP}/pull/7");
    let linked = session(&home, "linked");
    linked.line(json!({"type": "pr-link", "prUrl": url}));
    let placed = [
        linked,
        run("hub", "git push && gh pr create --fill", &url),
        run("lab", "glab mr create", &format!("https://{SHOP}/-/merge_requests/7")),
    ];
    let left = [
        run("viewed", "gh pr view 7 --json url -q .url", &url),
        run("foreign", "gh pr create", "https://example.com/other/shop/pull/7"),
        run("away", "cd ../shop && gh pr create", &url),
    ];
    home.ok(&["import"]);
    assert!(placed.iter().all(|each| is_in(&home, "shop", each)));
    assert!(!left.iter().any(|each| is_in(&home, "shop", each)));
}

#[test]
fn doubtful_evidence_moves_nothing() {
    let home = with_shop();
    know_api(&home);
    let both = work_and_remove(&home, "both", "both", "cart.py");
    session(&home, "both").commits("Add tax", &commit(&home, "api", "tax.py"));
    let reached = session(&home, "reached");
    reached.edits("../shop/a.py").commits("Add tax", &commit(&home, "shop", "a.py"));
    let walked = session(&home, "walked");
    let command = json!({"command": "cd ../shop && git commit -m 'Add tax'"});
    walked.calls("Bash", command).result(&commit(&home, "shop", "b.py"), false);
    let by_chance =
        Transcript { age: TimeDelta::days(9), cwd: "/gone".into(), ..home.transcript() };
    by_chance.user(TASK).commits("Draw a logo", &commit(&home, "shop", "c.py"));

    let said = home.ok(&["import"]);
    assert!(said.contains(&format!("its work is in example.com/team/api and {SHOP}")), "{said}");
    for each in [both, reached, walked, by_chance] {
        assert!(!is_in(&home, "shop", &each) && !is_in(&home, "api", &each), "{:?}", each.cwd);
    }
}

#[test]
fn a_stored_project_is_mended_after_its_transcripts_have_gone() {
    let home = with_shop();
    let maker = work_and_remove(&home, "tax", "tax", "cart.py");
    assert!(import_outside(&home).contains("Could not place 1 removed folder"));
    home.ok(&["learnings", "add", "Prices are in cents", "--project", "../tax"]);
    fs::remove_file(&maker.path).unwrap();
    session(&home, "shop");
    assert!(import_outside(&home).contains("Moved 1 session"));
    assert_eq!(home.column(&["projects"], "key"), [SHOP]);
    assert_eq!(home.column(&["learnings"], "content"), ["Prices are in cents"]);
    assert_eq!(home.column(&["sessions", "--file", "cart.py"], "id"), [json!(maker.id)]);
}

#[test]
fn an_excluded_folder_stays_and_an_excluded_repository_gains_nothing() {
    for excluded in ["tax", "shop"] {
        let home = with_shop();
        work_and_remove(&home, "tax", "tax", "cart.py");
        import_outside(&home);
        home.write("orion/config.toml", format!("exclude = ['~/{excluded}']"));
        assert!(!home.ok(&["import"]).contains("Moved"));
        session(&home, "tax");
        home.ok(&["import"]);
        assert_eq!(home.list(&["sessions", "--all"]).len(), 1, "{excluded}");
        assert!(!home.column(&["projects"], "key").contains(&json!(SHOP)));
    }
}

#[test]
fn a_move_shares_neither_side_that_stays_home() {
    for shared in [SHOP, "~/tax"] {
        let (database, home) = (Database::new(), with_shop());
        let maker = work_and_remove(&home, "tax", "tax", "cart.py");
        import_outside(&home);
        let settings =
            format!("database_url = '{}'\nshare_projects = ['{shared}']", database.url());
        home.write("orion/config.toml", settings);
        home.ok(&["sync"]);
        let at_home = session(&home, "shop");
        let said = home.ok(&["import"]);
        home.ok(&["sync"]);
        assert_eq!(said.contains("it stays on this computer"), shared == SHOP, "{said}");
        let sent = if shared == SHOP { at_home.id } else { maker.id };
        assert_eq!(database.rows("SELECT id FROM sessions"), [sent]);
    }
}

#[test]
fn a_merge_takes_several_sources_or_none() {
    let home = with_shop();
    let sessions = ["one", "two", "three"].map(|folder| session(&home, folder));
    home.ok(&["import"]);
    assert!(home.run(&["projects", "merge", "../one", "../typo", "."]).failed().contains("typo"));
    assert!(!is_in(&home, "shop", &sessions[0]));
    let merged = home.run(&["projects", "merge", "../one", "../two", "../one", ".", "--json"]);
    let merged = merged.ok().json();
    assert_eq!((&merged["sessions"], &merged["into"]), (&json!(2), &json!(SHOP)));
    assert_eq!(sessions.map(|each| is_in(&home, "shop", &each)), [true, true, false]);
}

#[test]
fn a_jj_workspace_is_its_repository() {
    for is_colocated in [true, false] {
        let home = with_shop();
        let stored_earlier = session(&home, "old/web");
        home.write("old/web/a.ts", "");
        home.import(&stored_earlier);
        let target = if is_colocated { "../../../.git" } else { "git" };
        home.write("shop/.jj/repo/store/git_target", target);
        if !is_colocated {
            let git_dir = home.project.join(".jj/repo/store/git");
            fs::rename(home.project.join(".git"), git_dir).unwrap();
        }
        home.write("old/.jj/repo", home.project.join(".jj/repo").to_str().unwrap());
        home.write("new/.jj/repo", "../../shop/.jj/repo");
        home.agent_in("new").prompt("Draw a new logo for the shop");
        for folder in ["shop", "old", "new"] {
            assert!(home.agent_in(folder).start().contains("Draw a new logo"), "{folder}");
        }
        home.ok(&["import"]);
        assert_eq!(home.column(&["projects"], "key"), [SHOP]);
    }
}

#[test]
fn work_from_a_folder_above_is_offered_in_the_one_repository_that_it_edited() {
    for (files, is_offered) in [
        (&["api/src/a.rs", "api/b.rs"][..], true),
        (&["api/a.rs", "../.claude/plans/tax.md"], true),
        (&["api/a.rs", "web/a.ts"], false),
        (&["api/a.rs", "diary.md"], false),
        (&[], false),
    ] {
        let home = Home::new();
        repository(&home, "work/api");
        repository(&home, "work/web");
        let mut agent = home.agent_in("work");
        agent.start();
        agent.prompt(TASK);
        for file in files {
            agent.edits(file);
        }
        agent.is_cut_off();
        agent.kill();
        let offers = |folder| home.agent_in(folder).start().contains(TASK);
        assert_eq!(["work/api", "work/web", "work"].map(offers), [is_offered, false, true]);
        let threads = home.column(&["threads", "--project", "../work/api"], "id");
        assert_eq!(threads == [json!(agent.id)], is_offered);

        home.call_as(&home.agent_in("work/api"));
        let brief = home.mcp().call("brief", json!({"id": agent.id}));
        let brief: Value = serde_json::from_str(&brief.text).unwrap();
        assert_eq!(brief["status"] == "success", is_offered, "{brief}");
    }
}
