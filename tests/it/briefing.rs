//! What a briefing quotes, whose threads it offers first, and how it counts the rest.

use chrono::TimeDelta;
use serde_json::json;

use crate::support::Home;
use crate::support::agent::Agent;
use crate::support::postgres::Database;
use crate::support::transcript::Transcript;
#[cfg(target_os = "linux")]
use crate::support::{BINARY, Run};

const TASK: &str = "Add tax to the cart total";

fn busy<'a>(home: &'a Home, task: &str) -> Agent<'a> {
    let agent = home.agent();
    agent.start();
    agent.prompt(task);
    agent.calls("Bash", json!({"command": "pytest -q"}));
    agent
}

fn offered(briefing: &str) -> Vec<&str> {
    let threads = briefing.lines().filter_map(|line| line.strip_prefix("- **"));
    threads.map(|line| line.split("**").next().unwrap()).collect()
}

#[track_caller]
fn assert_holds(briefing: &str, text: &str) {
    assert!(briefing.contains(text), "{text:?} is not in:\n{briefing}");
}

#[test]
fn the_end_of_a_long_answer_is_quoted_with_its_options_and_code() {
    let home = Home::new();
    let preface = "I read the cart. ".repeat(2000);
    let answer = format!("{preface}\nWhich way?\n1. Per item\n2. Per order\n```\nmake tax\n```");
    home.import(home.transcript().user(TASK).says(&answer));
    let briefing = home.agent().start();
    assert_holds(&briefing, "closing words: \"… I read the cart.");
    assert_holds(&briefing, "Which way? 1. Per item 2. Per order ``` make tax ```\"\n");
    assert_holds(&briefing, "`search`, `blame` or `brief`");
    assert!(briefing.len() < 2000, "{briefing}");
}

#[test]
fn a_turn_that_was_cut_off_is_quoted_as_far_as_it_got() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript.user("Explain the cart module").says("It adds up prices.");
    transcript.user(TASK).says("Rates differ by country.").edits("cart.py").says("Now the tests.");
    home.import(transcript.calls("Bash", json!({"command": "pytest -q"})));
    assert_holds(&home.agent().start(), "words: \"Rates differ by country. […] Now the tests.\"");
}

#[test]
fn an_unanswered_prompt_comes_with_the_words_that_it_replied_to() {
    let home = Home::new();
    home.import(home.transcript().user(TASK).says("1. Per item\n2. Per order").user("2"));
    assert_holds(&home.agent().start(), "before the last prompt: \"1. Per item 2. Per order\"");
}

#[test]
fn an_answer_that_only_stop_told_is_quoted_until_the_transcript_goes_on() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt(TASK);
    agent.says("Looking.").edits("cart.py");
    let answer = "Try it with:\n```\nmake tax\n```";
    agent.fire("stop-turn", "Stop", json!({"last_assistant_message": answer}));
    agent.end("other");
    assert_holds(&home.agent().start(), "words: \"Try it with: ``` make tax ```\"");

    home.import(agent.says(answer).user("Round it to cents").says("It is rounded."));
    assert_holds(&home.agent().start(), "words: \"It is rounded.\"");
}

#[test]
fn the_newest_session_is_quoted_though_finished_and_a_script_ran_since() {
    let home = Home::new();
    home.import(home.transcript().user(TASK).edits("cart.py").says("Tax is added."));
    let prompt = json!({"role": "user", "content": "Describe the picture of the cart"});
    let script = home.transcript();
    script.line(json!({"type": "user", "promptSource": "sdk", "message": prompt})).says("A cat.");
    home.import(&script);
    let briefing = home.agent().start();
    assert_holds(&briefing, "Changed cart.py. The agent's closing words: \"Tax is added.\"\n");
    assert_eq!(offered(&briefing), [""; 0]);
}

#[test]
fn the_newest_session_is_listed_once() {
    let home = Home::new();
    let mut agent = busy(&home, TASK);
    agent.kill();
    let briefing = home.agent().start();
    assert_eq!(briefing.matches(&format!("id: {}", &agent.id[..8])).count(), 1, "{briefing}");
}

#[test]
fn last_said_carries_content() {
    let home = Home::new();
    let list = "Here's a summary:\n\n- Tax is added for each item\n- Totals are rounded";
    for answer in [list.to_owned(), format!("{}\n\n{list}", "I read the cart. ".repeat(40))] {
        let session = home.import(home.transcript().user(TASK).edits("cart.py").says(&answer));
        let summary = session["summary"].as_str().unwrap();
        assert_holds(summary, "- Tax is added for each item - Totals are rounded");
        assert!(!summary.contains("Last said: Here's"), "{summary}");
    }
}

#[test]
fn this_folders_thread_comes_first_and_the_rest_are_counted() {
    let home = Home::new();
    home.git("shop", &["init"]);
    let in_folder = |folder: &str, days| {
        let cwd = home.project.join(folder);
        std::fs::create_dir_all(&cwd).unwrap();
        Transcript { cwd, age: TimeDelta::days(days), ..home.transcript() }
    };
    home.import(in_folder("api", 20).user("Remove the old endpoints"));
    home.import(in_folder("api", 2).user(TASK));
    for task in ["Draw the logo", "Translate the manual", "Restyle the footer", "Write the FAQ"] {
        home.import(in_folder("web", 1).user(task));
    }
    std::fs::create_dir(home.project.join("api/src")).unwrap();
    for folder in ["shop/api", "shop/api/src"] {
        let briefing = home.agent_in(folder).start();
        assert_eq!(offered(&briefing), [TASK, "Write the FAQ", "Restyle the footer"]);
        assert_holds(&briefing, "in web/");
        assert_holds(&briefing, "Not shown: 3 more open threads");
    }
}

#[test]
fn stale_threads_are_counted_and_hide_no_other() {
    let home = Home::new();
    home.import(Transcript { age: TimeDelta::days(1), ..home.transcript() }.user(TASK));
    for number in 0..5 {
        home.import(home.transcript().user(&format!("Translate page {number}")));
    }
    let sql = "UPDATE sessions SET local = json_set(local, '$.stale', 'Its files changed since.')
               WHERE working_on LIKE 'Translate%'";
    home.store().execute(sql, []).unwrap();
    let briefing = home.agent().start();
    assert_eq!(offered(&briefing), [TASK]);
    assert_holds(&briefing, "Translate page 4 (probably done");
    assert_holds(&briefing, "5 more open threads");
    assert_eq!(briefing.matches(TASK).count(), 1, "{briefing}");
}

#[test]
fn long_answers_in_any_script_leave_room_for_pinned_learnings() {
    for sentence in ["The cart adds up prices. ", "Корзина складывает цены. ", "购物车计算总价。"]
    {
        let home = Home::new();
        home.ok(&["learnings", "add", "--pin", "Prices are in cents"]);
        for task in ["Draw the logo", "Translate the manual", "Restyle the footer"] {
            let transcript = home.transcript();
            home.import(transcript.user(task).says(&sentence.repeat(300)).calls("Read", json!({})));
        }
        home.import(home.transcript().user(TASK).edits("cart.py").says(&sentence.repeat(300)));
        let briefing = home.agent().start();
        assert_eq!(briefing.matches("closing words").count(), 4, "{briefing}");
        assert_holds(&briefing, "Prices are in cents");
    }
}

#[test]
fn anns_own_thread_comes_first_and_bobs_are_named_as_his_and_as_running() {
    let database = Database::new();
    let ann = Home::sharing("laptop", &database.url()).with("ORION_PERSON", "ann");
    let bob = Home::sharing("desktop", &database.url()).with("ORION_PERSON", "bob");
    busy(&ann, TASK).end("other");
    let left = bob.agent();
    left.prompt("Rename the stock module");
    left.fails("pytest -q", "1 failed");
    left.answer("One test fails on empty shelves.");
    left.end("other");
    let tasks = ["Draw the logo", "Translate the manual", "Restyle the footer"];
    let _running = tasks.map(|task| busy(&bob, task));
    bob.ok(&["sync"]);

    let briefing = ann.agent().start();
    assert_eq!(offered(&briefing), [TASK, "Rename the stock module"]);
    assert_holds(&briefing, "words: \"One test fails on empty shelves.\"");
    let (_, running) = briefing.split_once("## Sessions Running Now").unwrap();
    for task in tasks {
        assert_holds(running, &format!("{task} (working, just now, on desktop, by bob"));
    }
    assert!(!briefing.contains("by ann") && !briefing.contains("more open"), "{briefing}");
    assert_eq!(ann.column(&["threads", "--mine"], "working_on"), [TASK]);
    assert!(ann.column(&["sessions", "--mine"], "person").iter().all(|person| person == "ann"));
    assert_eq!(ann.show(&left.id)["person"], "bob");
    ann.ok(&["threads", "close", "--before", "0s", "--mine"]);
    assert_eq!(ann.column(&["threads"], "person"), ["bob"; 4]);
}

#[test]
fn the_person_is_gits_global_email_else_the_login_and_computer() {
    // With no PATH, no git can be run.
    let home = Home::new().with("USER", "dev").with("PATH", "");
    let new_person = || home.import(home.transcript().user(TASK))["person"].clone();
    assert_eq!(new_person(), "dev@laptop");
    home.write(".config/git/config", "[user]\n\temail = first@example.com\n");
    assert_eq!(new_person(), "first@example.com");
    assert_eq!(home.list(&["sessions", "--mine"]).len(), 2);
    home.write("local", "\u{feff}[User]\r\n\r\n Email = \"second@example.com\" ; home\r\n");
    home.write(".gitconfig", "[include]\npath = local\n[github]\nemail = other@example.com\n");
    assert_eq!(new_person(), "second@example.com");
    home.write("orion/config.toml", "person = \"ann\"");
    assert_eq!(new_person(), "ann");
    assert_eq!(home.column(&["sessions", "--mine"], "person"), ["ann"]);
}

#[test]
fn sessions_of_the_first_release_are_the_persons_own_and_exports_say_so() {
    let home = Home::new().with("ORION_PERSON", "ann");
    home.write("orion/store.db", include_bytes!("../fixtures/store-5.db"));
    let count = home.list(&["sessions", "--all"]).len();
    assert!(count > 0);
    assert_eq!(home.column(&["sessions", "--all", "--mine"], "person"), vec!["ann"; count]);

    let other = Home::new().with("ORION_PERSON", "bob");
    let export = other.write("export.jsonl", home.ok(&["export", "--all"]));
    other.ok(&["import", export.to_str().unwrap()]);
    assert_eq!(other.column(&["sessions", "--all"], "person"), vec!["ann"; count]);
    assert_eq!(other.list(&["sessions", "--all", "--mine"]).len(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_in_another_pid_namespace_is_unknown_and_not_dead() {
    let home = Home::new();
    let mut agent = busy(&home, TASK);
    let contained = |args: &[&str]| {
        let mut command = home.program("unshare");
        command.args(["--map-root-user", "--pid", "--fork", "--mount-proc", BINARY]).args(args);
        Run::of(&mut command, "").ok().stdout
    };
    assert_holds(&contained(&["sessions", "--all"]), "working");
    assert_holds(&contained(&["threads"]), "may still be running");
    contained(&["import"]);
    assert_eq!(home.column(&["sessions"], "state"), ["working"]);
    agent.kill();
    assert_eq!(home.column(&["sessions"], "outcome"), ["abandoned"]);
}
