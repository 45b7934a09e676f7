//! A later session that takes a thread up closes it, and unrelated work does not.

use std::fs;

use chrono::TimeDelta;
use serde_json::{Value, json};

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

#[track_caller]
fn assert_superseded(home: &Home, thread: &Transcript, later: &Transcript, deed: &str) {
    let shown = home.show(&thread.id);
    assert_eq!(shown["superseded_by"], *later.id);
    assert_eq!(shown["closed_because"], format!("Session {} {deed}.", &later.id[..8]));
}

fn on_branch<'a>(transcript: &'a Transcript, branch: &str, prompt: &str) -> &'a Transcript {
    let message = json!({"role": "user", "content": prompt});
    transcript.line(json!({"type": "user", "gitBranch": branch, "message": message}))
}

fn aged(home: &Home, hours: i64) -> Transcript {
    Transcript { age: TimeDelta::hours(hours), ..home.transcript() }
}

fn brief_of(thread: &Transcript) -> String {
    format!("[orion-hook brief of {}]\nCarry on the work that this record describes.", thread.id)
}

#[test]
fn the_same_task_takes_a_thread_up_with_an_edit_of_its_files_or_when_completed() {
    assert!(closes(|t| t.user("Finish the sales tax on the cart total").edits("tax.py")));
    assert!(closes(|t| t.user(TASK).says("It is all there.")));
}

#[test]
fn shared_files_or_words_close_nothing() {
    assert!(!closes(|t| t.user(TASK)));
    assert!(!closes(|t| t
        .user("Rename the logger")
        .edits("tax.py")
        .edits("cart.py")
        .says("Done.")));
    assert!(!closes(|t| t.user("Add a discount to the cart total").edits("cart.py").says("Done.")));
    assert!(!closes(|t| t
        .user("Review the sales tax on the cart total")
        .says("It is half there.")));
    assert!(!closes(|t| t
        .user("Leave the sales tax on the cart total for later. Fix the footer.")
        .edits("footer.css")
        .says("Done.")));
}

#[test]
fn a_week_old_thread_outlives_other_work_in_a_busy_file() {
    let home = Home::new();
    let thread = aged(&home, 7 * 24);
    home.import(on_branch(&thread, "main", TASK).edits("app.py"));
    for prompt in ["Rename the logger", "continue", "Finish the dark theme"] {
        home.import(on_branch(&home.transcript(), "main", prompt).edits("app.py").says("Done."));
    }
    assert_eq!(home.column(&["threads"], "id"), [json!(thread.id)]);
}

#[test]
#[cfg(unix)]
fn an_edit_on_its_feature_branch_takes_up_only_ones_own_thread() {
    let home = Home::with_repository();
    let (own, anns) = (aged(&home, 3), aged(&home, 2));
    home.import(on_branch(&own, "tax", TASK));
    on_branch(&anns, "tax", "Show the rate on invoices");
    let mut import = home.command(&["import", anns.path.to_str().unwrap()]);
    assert!(import.env("ORION_PERSON", "ann@example.com").output().unwrap().status.success());

    let later = home.transcript();
    on_branch(&later, "tax", "How does rounding work?").edits("/notes/plan.md").says("Upward.");
    home.import(&later);
    assert_eq!(home.list(&["threads"]).len(), 2);
    home.import(later.user("Round half down").edits("round.py").says("Done."));
    assert_superseded(&home, &own, &later, "went on editing on its branch tax");
    assert_eq!(home.column(&["threads"], "id"), [json!(anns.id)]);
}

#[test]
fn a_plan_approved_with_a_cleared_context_passes_to_the_new_session() {
    for planner_first in [true, false] {
        let home = Home::new();
        let (planner, later) = (home.transcript(), home.transcript());
        planner.user(TASK).calls("ExitPlanMode", json!({}));
        later.user(&format!(
            "Implement the following plan:\n\n# Rates by country\n\nRead the full transcript at: {}",
            planner.path.display()
        ));
        planner.result("The user doesn't want to proceed with this tool use.", true);
        for transcript in if planner_first { [&planner, &later] } else { [&later, &planner] } {
            home.import(transcript);
        }
        assert_superseded(&home, &planner, &later, "was started to carry out its plan");
    }
}

#[test]
fn a_person_who_names_a_transcript_takes_nothing_up() {
    let home = Home::new();
    let thread = thread(&home);
    let prompt = format!("Why is {} so large?", thread.path.display());
    home.import(home.transcript().user(&prompt).says("It holds images."));
    assert_eq!(home.column(&["threads"], "id"), [json!(thread.id)]);
}

#[test]
fn sessions_started_from_briefs_pass_the_title_on_in_any_order_of_import() {
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0], [0, 2, 1]] {
        let home = Home::new();
        let chain = [aged(&home, 3), aged(&home, 2), aged(&home, 1)];
        chain[0].user(TASK).edits("cart.py");
        chain[1].user(&brief_of(&chain[0])).says("Which rate?").user("the Swiss one").edits("a.py");
        chain[2].user(&brief_of(&chain[1])).edits("b.py");
        for index in order {
            home.import(&chain[index]);
        }
        assert_superseded(&home, &chain[0], &chain[1], "was started from its brief");
        assert_superseded(&home, &chain[1], &chain[2], "was started from its brief");
        assert_eq!(home.column(&["threads"], "working_on"), [TASK]);
    }
}

#[test]
fn a_thread_that_went_on_after_its_brief_was_taken_stays_open() {
    let home = Home::new();
    let (thread, later) = (thread(&home), aged(&home, 1));
    later.user(&brief_of(&thread)).edits("tax.py").says("Done.");
    let thread = Transcript { age: TimeDelta::zero(), ..thread };
    home.import(thread.user("Round it too"));
    assert_eq!(home.import(&later)["supersedes"], json!([]));
}

#[test]
fn a_fetched_brief_takes_its_thread_up_once_a_file_is_edited() {
    type ToolCall = fn(&str) -> (&str, Value);
    let calls: [ToolCall; 2] = [
        |id| ("mcp__orion-hook__brief", json!({"id": id})),
        |id| ("Bash", json!({"command": format!("orion-hook brief --json {id} | head")})),
    ];
    for call in calls {
        let home = Home::new();
        let (thread, later) = (thread(&home), home.transcript());
        let (tool, input) = call(&thread.id[..8]);
        home.import(later.user("What is open?").calls(tool, input).result("…", false).says("Tax."));
        assert_eq!(home.list(&["threads"]).len(), 1);
        home.import(later.user("do it").edits("rates.py").says("Done."));
        assert_superseded(&home, &thread, &later, "fetched its brief, and then edited files");
    }
}

#[test]
fn of_several_fetched_briefs_only_the_one_whose_files_are_edited_is_taken_up() {
    let home = Home::new();
    let (tax, maps, later) = (thread(&home), aged(&home, 1), home.transcript());
    home.import(maps.user("Draw the store map").edits("map.py"));
    later.user("Pick the easier thread");
    for thread in [&tax, &maps] {
        later.runs(&format!("orion-hook brief {}", thread.id));
    }
    assert_eq!(home.import(later.edits("tax.py"))["supersedes"], json!([tax.id]));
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

#[test]
#[cfg(unix)]
fn a_session_that_ran_beside_it_takes_it_up_by_finishing_its_task() {
    for (prompt, closes) in [("Finish the sales tax", true), ("Rename the logger", false)] {
        let home = Home::with_repository();
        let beside = aged(&home, 3);
        beside.user("Draw the store map").edits("map.py").says("Done.");
        let thread = thread(&home);
        let beside = Transcript { age: TimeDelta::hours(1), ..beside };
        beside.user(prompt).edits("cart.py");
        beside.commits("WIP", &home.me(1).commit("cart.py", "tax\n", "WIP")).says("Done.");
        home.import(&beside);
        assert_eq!(home.show(&thread.id)["superseded_by"] == *beside.id, closes, "{prompt}");
    }
}

#[test]
#[cfg(unix)]
fn its_task_is_completed_while_its_window_stands_open() {
    let home = Home::with_repository();
    let (thread, later) = (home.agent(), home.agent());
    for (agent, answer) in [(&thread, "Half is done. Next I'll add the rates."), (&later, "Done.")]
    {
        agent.start();
        agent.prompt(TASK);
        agent.edits("cart.py");
        agent.answer(answer);
    }
    later.end("other");
    thread.end("other");
    assert_superseded(&home, &thread, &later, "completed the same task");
}

#[test]
#[cfg(unix)]
fn a_session_at_work_is_closed_by_no_other() {
    for is_in_the_background in [false, true] {
        let home = Home::with_repository();
        let (working, later) = (home.agent(), home.agent());
        working.start();
        working.prompt(TASK);
        working.edits("cart.py");
        if is_in_the_background {
            let answer = "An agent is at the rates. Next I'll add the total.";
            let tasks = json!([{"type": "subagent", "status": "running"}]);
            working.says(answer);
            let fields = json!({"last_assistant_message": answer, "background_tasks": tasks});
            working.fire("stop-turn", "Stop", fields);
        }
        later.start();
        later.prompt(TASK);
        later.edits("cart.py");
        later.answer("Done.");
        later.end("other");
        assert_eq!(home.show(&working.id)["closed_at"], Value::Null, "{is_in_the_background}");
    }
}

#[test]
#[cfg(unix)]
fn its_question_is_asked_again_and_answered() {
    let home = Home::with_repository();
    let (thread, later) = (aged(&home, 2), home.transcript());
    home.import(on_branch(&thread, "main", "Why does the nightly export skip refunds?"));
    on_branch(&later, "maps", "why are refunds skipped in the nightly export").says("A filter.");
    home.import(later.user("Draw the store map on the contact page").edits("map.py").says("Done."));
    assert_superseded(&home, &thread, &later, "completed the same task");
}

#[test]
#[cfg(unix)]
fn related_work_in_its_files_only_makes_it_stale() {
    let home = Home::with_repository();
    let (thread, later) = (thread(&home), aged(&home, 1));
    home.import(
        later.user("Round the tax to cents").edits("cart.py").edits("tax.py").says("Done."),
    );
    home.colleague(0).commit("notes.txt", "a\n", "Notes");
    assert!(!home.offers(&thread.id));
    let sign = format!("Session {} finished related work in most of its files.", &later.id[..8]);
    assert_eq!(home.column(&["threads"], "stale_because"), [sign]);
}

#[test]
#[cfg(unix)]
fn a_plan_passes_on_however_the_new_session_begins() {
    let plan = "# Rates by country\n\nAdd a table.";
    let handed = format!("Implement the following plan:\n\n{plan}");
    for opening in ["plan", "interrupt", "transcript"] {
        let home = Home::with_repository();
        let (planner, later) = (home.transcript(), home.transcript());
        planner.user(TASK).calls("ExitPlanMode", json!({"plan": plan}));
        match opening {
            "plan" => later.user(&handed),
            "interrupt" => later.user("[Request interrupted by user for tool use]").user(&handed),
            _ => later.user(&format!("Carry out the plan in {}", planner.path.display())),
        };
        planner.result("The user doesn't want to proceed with this tool use.", true);
        later.edits("rates.py").says("Done.");
        home.ok(&["import"]);
        assert_superseded(&home, &planner, &later, "was started to carry out its plan");
    }
}
