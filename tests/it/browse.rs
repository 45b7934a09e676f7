//! `browse`, in a real terminal.

use serde_json::json;

use crate::snapshots::{agent, assert_snapshot, home_with_history};
use crate::support::repository::TASK;
use crate::support::screen::Screen;
use crate::support::{BINARY, Home, Run, eventually};

/// With scripts in the agents' place that print how they were started.
fn with_agents(home: Home) -> Home {
    for name in ["claude", "codex"] {
        home.script(
            &format!("bin/{name}"),
            &format!(r#"echo {name} "$@" | head -1; stty -g >~/agent"#),
        );
    }
    let mut path = home.root.join("bin").into_os_string();
    path.push(":");
    path.push(std::env::var_os("PATH").unwrap());
    home.with("PATH", path)
}

fn browse(home: &Home) -> Screen<'_> {
    let screen = home.screen(80, 24, &["browse"]);
    screen.shows(&["? keys"]);
    screen
}

#[track_caller]
fn selects(screen: &Screen, status: &str, title: &str) {
    let is_it = |line: &str| line.starts_with(&format!("> {status}")) && line.contains(title);
    screen.when(&format!("selected {status} {title}"), |shown| shown.lines().any(is_it));
}

#[test]
fn the_screens_are_as_they_were() {
    let home = home_with_history();
    let waiting = agent(&home, '6');
    waiting.prompt("Publish the 請求書 templates");
    waiting.calls("Bash", json!({"command": "make deploy"}));
    waiting.fire("notify", "Notification", json!({"notification_type": "permission_prompt"}));

    let screen = browse(&home);
    let snapshot = |name: &str, texts: &[&str]| {
        let shown = screen.shows(texts).replace("  1m  ", " now  ");
        assert_snapshot(&format!("browse_{name}"), &home, &shown);
    };
    snapshot("start", &["needs   permission: make deploy", "person  Publish"]);
    screen.press(&["opens"]);
    snapshot("search", &["> opens ", "1/1", "openssl not found"]);
    screen.press(&["?"]);
    snapshot("keys", &["While reading"]);
    screen.press(&["Space", "C-u", "Tab"]);
    snapshot("learnings", &["lesson  Prices are in cents"]);
    screen.press(&["Tab", "C-s", "total"]).tmux(&["resize-window", "-x", "200", "-y", "16"]);
    snapshot("wide", &["> total ", "1/3", "│ task", "│ person", "Esc quit"]);
}

#[test]
fn it_opens_on_what_matters_and_keeps_up_with_live_sessions() {
    let home = Home::with_repository();
    home.me(50).git("checkout -b vat");
    let named = |branch, hours, task: &str| {
        let session = crate::support::transcript::Transcript {
            age: chrono::TimeDelta::hours(hours),
            ..home.transcript()
        };
        let message = json!({"role": "user", "content": task});
        session.line(json!({"type": "user", "gitBranch": branch, "message": message}));
        session
    };
    home.import(named("feed", 9, "Mend the feed dates").is_cut_off());
    home.import(named("vat", 7, "Explain the rates table").says("It has one row a country."));
    home.import(named("main", 1, "Describe the login page").says("It has two fields."));
    let (live, elsewhere) = (home.agent(), home.agent_in("blog"));
    let screen = browse(&home);
    screen.shows(&["1/3"]);

    for (agent, task) in [(&live, "Ship the release"), (&elsewhere, "Print the drafts")] {
        agent.prompt(task);
        agent.calls("Bash", json!({"command": "make deploy"}));
        agent.fire("notify", "Notification", json!({"notification_type": "permission_prompt"}));
    }
    let shown = screen.shows(&["> open", "  needs you", "1 needs you elsewhere", "2/4"]);
    let order = ["Ship the release", "Mend the feed", "Explain the rates", "Describe the login"];
    assert!(order.map(|title| shown.find(title).expect(&shown)).is_sorted(), "{shown}");
    assert!(!shown.contains("Print the drafts"));
    screen.press(&["C-s"]).shows(&["all projects", "Print the drafts"]);

    // No hook tells of this, and the browser holds nothing that would keep the log from emptying.
    live.result("Deployed.", false);
    screen.shows(&["working"]);
    let busy = |row: &rusqlite::Row| row.get::<_, bool>(0);
    let checkpoint = || home.store().query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], busy);
    eventually("a checkpoint", || (checkpoint() == Ok(false)).then_some(()));
}

#[test]
fn a_half_typed_word_finds_a_session_which_can_be_read_from_end_to_end() {
    let home = Home::new();
    home.import(home.past_session("main", 1).says("The tax is added."));
    let long = home.transcript();
    long.user("Tidy the schema");
    for step in 0..40 {
        let news = if step % 15 == 10 { "the migration is written" } else { "nothing new" };
        long.says(&format!("Step {step}: {news}."));
    }
    home.import(&long);
    let screen = browse(&home);
    screen.press(&["ta"]);
    selects(&screen, "completed", TASK);
    screen.press(&["C-u", "migrati"]);
    let shown = screen.shows(&["1/1", "Step 10: the migration"]);
    assert!(!shown.contains("Step 1:") && !shown.contains(TASK), "{shown}");
    assert!(screen.styled().contains("\x1b[48;5;11mmigration\x1b["), "{:?}", screen.styled());

    screen.press(&["C-f"]).shows(&["Step 20"]);
    screen.press(&["C-o", "g"]).shows(&["person  Tidy the schema", "q back"]);
    screen.press(&["n", "n"]).shows(&["Step 25: the migration"]);
    screen.press(&["G"]).shows(&["Step 39", "100%"]);
    let brief = screen.press(&["q", "C-t"]).shows(&[" brief ", &format!("Id: {}", long.id)]);
    assert!(!brief.contains("orion-hook-record"), "{brief}");
    screen.press(&["C-u", "shcema"]).shows(&["searched for \"schema\""]);
    assert!(screen.press(&["Escape"]).is_restored());
    screen.shows(&["exited with 0"]);
}

#[test]
fn enter_resumes_the_row_that_the_keys_before_it_lead_to() {
    let home = with_agents(Home::new());
    let old = home.transcript();
    home.import(old.user("Describe the login page").says("It has two fields."));
    home.import(home.past_session("main", 0).is_cut_off());
    let screen = browse(&home);
    screen.press(&["login", "Enter"]).shows(&[&format!("claude --resume {}", old.id)]);
    assert!(screen.is_restored());
    let settings = |name| std::fs::read(home.root.join(name)).unwrap();
    assert_eq!(settings("agent"), settings("before"));

    let screen = home.screen(80, 24, &["browse", "login"]);
    screen.shows(&["1/1"]);
    screen.press(&["C-r"]).shows(&["> login", "2 Codex"]);
    screen.press(&["Down", "Enter"]).shows(&[&format!("codex [orion-hook brief of {}]", old.id)]);
}

#[test]
fn a_running_session_is_not_started_twice() {
    let home = with_agents(Home::new());
    let _live = home.live_session();
    browse(&home).press(&["Enter"]).shows(&["It is still running in", "? keys"]);
}

#[test]
fn keys_close_reopen_copy_and_forget() {
    let home = Home::new();
    let work = home.past_session("main", 3);
    home.import(work.is_cut_off());
    home.import(home.transcript().user("Describe the login page").says("It has two fields."));
    let screen = browse(&home);
    screen.press(&["C-x"]).shows(&["Closed", "1/2", "> closed"]);
    assert!(home.list(&["threads"]).is_empty());
    screen.press(&["C-x"]).shows(&["Reopened"]);
    assert_eq!(home.column(&["threads"], "id"), [json!(work.id)]);

    screen.press(&["C-y"]).shows(&[&format!("Copied {}", work.id)]);
    assert_eq!(screen.tmux(&["show-buffer"]), work.id);

    screen.press(&["Delete"]).shows(&["Would forget the session", "[y/N]"]);
    screen.press(&["Enter"]).shows(&["Nothing was erased."]);
    assert_eq!(home.list(&["sessions"]).len(), 2);
    let shown = screen.press(&["Delete", "y"]).shows(&["Forgot the session", "1/1", "two fields"]);
    assert!(!shown.contains(TASK), "{shown}");
    assert!(!home.turns().concat().contains(TASK));
}

#[test]
fn a_suggestion_is_accepted_edited_pinned_and_retired() {
    let home = Home::new();
    home.add_learning("Prices are in cents", &[]);
    home.say("Use blue instead of green for the save button.");
    let id = home.first_suggestion();
    let screen = browse(&home);
    screen.press(&["Tab"]).shows(&["1 suggested", "in session", "Prices are in cents"]);
    screen.press(&["butt"]).shows(&["1/1"]);
    selects(screen.press(&["Enter"]), "active", "Use blue");
    screen.press(&["C-r", "C-w", "link?", "Enter"]).shows(&["Edited"]);
    screen.press(&["C-u", "blue", "C-t"]);
    selects(&screen, "pinned", "save link?");
    let learning = home.show(&id);
    assert_eq!(learning["content"], "Use blue instead of green for the save link?");
    assert_eq!((&learning["status"], &learning["pinned"]), (&json!("active"), &json!(true)));

    // A change is saved even if the browser is left at once.
    assert!(screen.press(&["C-x", "C-g"]).is_restored());
    assert_eq!(home.in_use(), ["Prices are in cents"]);
}

#[test]
fn a_colleagues_session_shows_its_brief_and_is_not_erased() {
    let home = Home::new().with("ORION_PERSON", "me@example.com");
    let now = chrono::Utc::now().to_rfc3339();
    let theirs = json!({"type": "session", "id": "theirs", "project": home.project, "state": "ended",
        "person": "colleague@example.com", "computer": "other", "working_on": "Fix the feed",
        "started_at": now, "last_heartbeat": now});
    home.ok(&["import", home.write("theirs.jsonl", format!("{theirs}\n")).to_str().unwrap()]);
    let screen = browse(&home);
    screen.shows(&["Task: Fix the feed"]);
    screen.press(&["Delete"]).shows(&["belongs to colleague@example.com"]);
    screen.press(&["y"]).shows(&["> y"]);
    assert_eq!(home.list(&["sessions"]).len(), 1);
}

#[test]
fn stored_text_cannot_drive_the_terminal_and_no_size_breaks_it() {
    let home = Home::new().with("NO_COLOR", "1");
    home.import(home.past_session("main", 1).says("The tax is added.").is_cut_off());
    let hostile = "char(27) || ']2;retitled' || char(7, 27) || '[31m tax 請求書' || char(155, 13)";
    let sql = format!(
        "UPDATE turns SET text = {hostile}; \
         UPDATE sessions SET working_on = {hostile}, branch = {hostile}, remaining = {hostile}"
    );
    home.store().execute_batch(&sql).unwrap();
    let screen = home.screen(80, 24, &["browse", "tax"]);
    screen.shows(&["agent   ]2;retitled tax 請求書"]);
    assert!(!screen.tmux(&["display", "-p", "#{pane_title}"]).contains("retitled"));
    let colour = regex::Regex::new(r"\x1b\[(3[0-8]|4[0-8]|9\d|10\d)").unwrap();
    assert!(!colour.is_match(&screen.styled()), "{:?}", screen.styled());

    for (columns, rows, key) in
        [("1", "1", "Delete"), ("9", "3", "n"), ("131", "2", "?"), ("30", "5", "q")]
    {
        screen.tmux(&["resize-window", "-x", columns, "-y", rows]);
        screen.press(&[key]).when("a steady screen", |_| true);
    }
    screen.tmux(&["resize-window", "-x", "150", "-y", "24"]);
    screen.shows(&["│ task"]);
}

#[test]
fn without_a_terminal_it_says_so() {
    assert!(Home::new().run(&["browse"]).failed().contains("needs a terminal"));
}

#[test]
fn the_terminal_is_restored_after_an_error() {
    let home = Home::new();
    home.import(home.past_session("main", 1).is_cut_off());
    let screen = browse(&home);
    screen.shows(&["1/1"]);
    // The connection for actions is opened at the first of them.
    home.store().execute_batch("PRAGMA user_version = 9999").unwrap();
    screen.press(&["C-x"]).shows(&["orion-hook: ", "exited with 1"]);
    assert!(screen.is_restored());
}

#[test]
fn an_id_or_a_branch_finds_its_session_and_a_question_keeps_its_mark() {
    let home = Home::new();
    let work = home.past_session("team/Lisbon-rates", 3);
    home.import(work.says("It is added."));
    home.import(home.transcript().user("Describe the login page").says("It has two fields."));
    let screen = browse(&home);
    for name in [&work.id[..8], "lisbon", "team/lis"] {
        screen.press(&["C-u", name]).shows(&[&format!("> {name} "), " 1/1", TASK]);
        screen.press(&["C-s"]).shows(&[" 1/1", TASK]);
    }
    screen.press(&["C-u", "which page?"]).shows(&["> which page? ", "F1 keys"]);
    screen.press(&["Home", "C-d", "Delete"]).shows(&["> ich page? "]);
    screen.press(&["End", "C-u", "End"]).shows(&["2/2"]);
    assert!(screen.press(&["C-d"]).is_restored());
}

/// The process of the browser, which is the one child of the pane's shell.
fn process_of(home: &Home, screen: &Screen) -> String {
    let shell = screen.tmux(&["display", "-p", "#{pane_pid}"]);
    Run::of(home.program("pgrep").args(["-P", shell.trim()]), "").ok().stdout.trim().to_owned()
}

#[test]
fn the_terminal_is_restored_after_a_signal() {
    let home = Home::new();
    for (signal, code) in [("-TERM", 143), ("-HUP", 129), ("-INT", 130)] {
        let screen = browse(&home);
        Run::of(home.program("kill").args([signal, &process_of(&home, &screen)]), "").ok();
        screen.shows(&[&format!("exited with {code}")]);
        assert!(screen.is_restored());
    }
}

#[test]
fn it_can_be_suspended_and_ends_with_its_terminal_even_without_a_signal() {
    let home = Home::new();
    let screen = browse(&home);
    let shell = |script: &str| screen.tmux(&["respawn-pane", "-k", "sh", "-c", script, BINARY]);
    shell(r#"set -m; "$0" browse first; echo stopped; read line; fg; echo done; cat"#);
    screen.shows(&["> first"]);
    screen.press(&["C-z"]).shows(&["stopped"]);
    screen.press(&["Enter"]).shows(&["> first"]);
    screen.press(&["ly"]).shows(&["> firstly"]);

    shell(r#"trap '' HUP; "$0" browse second; echo $? >~/code"#);
    screen.shows(&["> second"]);
    drop(screen);
    let code = || std::fs::read_to_string(home.root.join("code")).ok();
    eventually("its end", || code().filter(|code| !code.is_empty()));
}

#[test]
fn characters_of_several_parts_leave_no_scraps() {
    let home = Home::new();
    let odd = "Greet 🇩🇪 नमस्ते ⚠\u{fe0f} 👩\u{200d}👧 👍🏽 cafe\u{301} 請求書 alike";
    home.import(home.transcript().user(odd).says(odd));
    let screen = browse(&home);
    screen.shows(&["agent   Greet", "alike"]);
    let shown = screen.press(&["Tab"]).shows(&["No learnings"]);
    assert!(shown.is_ascii(), "{shown}");
}
