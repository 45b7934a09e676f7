//! A later session that takes a thread up closes it, and unrelated work does not.

use std::fs;

use chrono::TimeDelta;
use serde_json::json;

use crate::support::Home;
use crate::support::transcript::Transcript;

const TASK: &str = "Add sales tax to the cart total";

fn thread(home: &Home) -> Transcript {
    let thread = Transcript { age: TimeDelta::hours(2), ..home.transcript() };
    home.import(thread.user(TASK).edits("cart.py").edits("README.md").edits("tax.py"));
    thread
}

fn closes(write: impl FnOnce(&Transcript) -> &Transcript) -> bool {
    let home = Home::new();
    let thread = thread(&home);
    home.import(write(&home.transcript()));
    !home.column(&["threads"], "id").contains(&json!(thread.id))
}

#[test]
fn the_same_subject_or_files_take_a_thread_up() {
    assert!(closes(|t| t.user("Finish the sales tax on the cart total").says("Done.")));
    assert!(closes(|t| t
        .user("Make the numbers right")
        .edits("tax.py")
        .edits("cart.py")
        .says("Done.")));
}

#[test]
fn other_work_closes_nothing() {
    assert!(!closes(|t| t.user("Write the release notes").edits("README.md").says("Done.")));
    assert!(!closes(|t| t
        .user("Add a discount to the cart total")
        .edits("discount.py")
        .says("Done.")));
    assert!(!closes(|t| t
        .user("How far did the sales tax on the cart total get?")
        .says("Halfway.")));
    assert!(!closes(|t| t.user(TASK)));
    assert!(!closes(|t| t.user("Rename the logger").edits("tax.py").edits("cart.py")));
    assert!(!closes(|t| ["a", "b", "c", "d", "cart.py"]
        .iter()
        .fold(t.user("Rename the logger"), |t, file| t.edits(file))
        .says("Done.")));
}

#[test]
fn show_links_the_two_whatever_the_order_of_import() {
    let home = Home::new();
    let later = home.transcript();
    later.user(TASK).edits("tax.py").says("Done.");
    let earlier = thread(&home);
    home.ok(&["import"]);
    assert_eq!(home.show(&earlier.id)["superseded_by"], *later.id);
    assert_eq!(home.show(&later.id)["supersedes"], json!([earlier.id]));
}

#[test]
fn a_fork_takes_over_from_its_parent() {
    let home = Home::new();
    let (parent, fork) = (thread(&home), home.transcript());
    fork.append(fs::read(&parent.path).unwrap()).user("try again");
    home.import(fork.says("Which rate applies?"));
    assert_eq!(home.column(&["threads"], "id"), [json!(fork.id)]);
}

#[test]
fn continue_takes_up_the_offered_thread_with_its_title() {
    let home = Home::new();
    thread(&home);
    let agent = home.agent();
    agent.start();
    agent.prompt("yes, continue");
    agent.fails("pytest", "1 failed");
    agent.answer("A test fails.");
    agent.end("other");
    let threads = home.list(&["threads"]);
    assert_eq!(
        (threads.len(), &threads[0]["id"], &threads[0]["working_on"]),
        (1, &json!(agent.id), &json!(TASK))
    );
}

#[test]
fn naming_a_thread_or_touching_one_file_does_not_take_it_up() {
    assert!(!closes(|t| t
        .user("Can you tell me how far the sales tax on the cart total got?")
        .says("Halfway.")));
    assert!(!closes(|t| t
        .user("Leave the sales tax on the cart total for later. Fix the footer.")
        .edits("footer.css")
        .says("Done.")));
    assert!(!closes(|t| t
        .user("Fix the typo in the licence header")
        .edits("cart.py")
        .says("Done.")));
}

#[test]
fn a_session_that_goes_on_in_the_same_files_takes_over_though_unfinished() {
    assert!(closes(|t| t.user("Finish the VAT work").edits("tax.py").edits("cart.py")));
}

#[test]
fn a_subject_is_told_in_any_language_and_by_one_word_or_digit() {
    let closes = |first, second| {
        let home = Home::new();
        home.import(Transcript { age: TimeDelta::hours(2), ..home.transcript() }.user(first));
        home.import(home.transcript().user(second).runs("make").says("OK."));
        home.list(&["threads"]).is_empty()
    };
    assert!(closes("给登录接口添加限流功能", "继续给登录接口添加限流功能"));
    assert!(!closes("Migrate billing shard 1", "Migrate billing shard 2"));
    assert!(!closes(
        "Add rate limits to the mobile login endpoint",
        "Add rate limits to the mobile search endpoint"
    ));
}

#[test]
fn without_transcripts_completing_the_same_task_closes_its_thread() {
    let home = Home::new();
    for (id, task, outcome) in
        [("a", TASK, "abandoned"), ("b", "Add a discount", "abandoned"), ("c", TASK, "completed")]
    {
        home.hook("outcome", json!({"sessionId": id, "workingOn": task, "outcome": outcome}));
    }
    assert_eq!(home.column(&["threads"], "id"), ["b"]);
    assert_eq!(home.show("a")["superseded_by"], "c");
}

#[test]
fn accepting_the_agents_offer_takes_the_thread_up() {
    let home = Home::new();
    let thread = thread(&home);
    let agent = home.agent();
    agent.start();
    agent.prompt("hi");
    agent.answer("The sales tax is unfinished. Shall I go on with it?");
    agent.prompt("yes please");
    agent.edits("rates.py");
    agent.answer("Done.");
    assert_eq!(home.show(&thread.id)["superseded_by"], *agent.id);
}

#[test]
fn looking_on_or_sweeping_through_its_files_does_not_take_a_thread_up() {
    assert!(!closes(|t| t
        .user("Should we continue with the sales tax on the cart total?")
        .says("Your call.")));
    assert!(!closes(|t| t
        .user("Review the sales tax on the cart total")
        .runs("git diff")
        .says("It is half there.")));
    assert!(!closes(|t| t
        .user("Fix the typos in comments")
        .edits("cart.py")
        .edits("tax.py")
        .says("Done.")));
}

#[test]
fn the_same_words_about_other_files_on_another_branch_are_other_work() {
    let home = Home::new();
    for (hours, branch, file) in [(2, "tax", "tax.py"), (1, "maps", "map.py")] {
        let transcript = Transcript { age: TimeDelta::hours(hours), ..home.transcript() };
        let prompt = json!({"role": "user", "content": "Address the review comments"});
        home.import(
            transcript
                .line(json!({"type": "user", "gitBranch": branch, "message": prompt}))
                .edits(file),
        );
    }
    assert_eq!(home.column(&["threads"], "branch"), ["maps", "tax"]);
}

#[test]
fn forgetting_a_thread_takes_its_title_from_the_session_that_went_on() {
    let home = Home::new();
    let thread = thread(&home);
    let agent = home.agent();
    agent.start();
    agent.prompt("continue");
    agent.edits("tax.py");
    agent.answer("Done.");
    assert_eq!(home.show(&agent.id)["working_on"], TASK);
    home.ok(&["forget", &thread.id]);
    assert_eq!(home.show(&agent.id)["working_on"], json!(null));
}
