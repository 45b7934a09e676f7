//! Each rule of the verdict, and what titles and summaries say.

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::transcript::Transcript;

const TASK: &str = "Add tax to the cart total";
const REFUSAL: &str = "The user doesn't want to proceed with this tool use.";

fn session(write: impl FnOnce(&Transcript) -> &Transcript) -> Value {
    let home = Home::new();
    home.import(write(&home.transcript()))
}

#[track_caller]
fn assert_verdict(outcome: &str, reason: &str, write: impl FnOnce(&Transcript) -> &Transcript) {
    let session = session(write);
    assert_eq!((&session["outcome"], &session["reason"]), (&json!(outcome), &json!(reason)));
}

#[track_caller]
fn assert_open(reason: &str, write: impl FnOnce(&Transcript) -> &Transcript) {
    assert_verdict("abandoned", reason, |transcript| write(transcript.user(TASK)));
}

fn title(prompts: &[&str]) -> Value {
    session(|transcript| {
        prompts.iter().fold(transcript, |transcript, prompt| transcript.user(prompt).says("Done."))
    })["working_on"]
        .clone()
}

#[test]
fn the_shape_of_the_last_turn_leaves_work_open() {
    assert_open("cut off before the last prompt was answered", |t| t);
    assert_open("cut off in the middle of a turn", |t| t.edits("cart.py"));
    assert_open("the person interrupted the last turn", |t| {
        t.says("I").user("[Request interrupted by user]")
    });
    assert_open("the person refused or stopped the last tool call", |t| {
        t.calls("Bash", json!({"command": "ls"})).result(REFUSAL, true)
    });
    assert_open("a plan was proposed but not carried out", |t| {
        t.calls("ExitPlanMode", json!({})).result(REFUSAL, true)
    });
    assert_open("a question to the person is unanswered", |t| {
        t.calls("AskUserQuestion", json!({"questions": [{"question": "Which rate?"}]}))
    });
    assert_open("the last check failed", |t| {
        t.edits("cart.py").fails("pytest", "1 failed").says("Tax is added.")
    });
    assert_open("tasks on its list are still open", |t| {
        t.calls("TodoWrite", json!({"todos": [{"content": "Round", "status": "pending"}]}))
            .result("ok", false)
            .says("One is done.")
    });
    let error = json!({"type": "assistant", "isApiErrorMessage": true, "message": {"content": "API Error: 500"}});
    assert_verdict("error", "the last turn died on an error: API Error: 500", |t| {
        t.user(TASK).line(error)
    });
}

#[test]
fn the_last_words_leave_work_open() {
    assert_open("cut off after announcing a next step", |t| {
        t.edits("cart.py").says("Now let me run the tests.")
    });
    assert_open("the agent is waiting on something", |t| {
        t.edits("cart.py").says("Try it and let me know what happens.")
    });
    assert_open("the agent said that work remains", |t| {
        t.edits("cart.py").says("Tax is in. I still need to round it.")
    });
    assert_open("the agent asked which way to go", |t| {
        t.says("There are two rates. Which one applies?")
    });
    assert_open("a change was only proposed", |t| {
        t.says("I would add a field. If this looks good, I'll go ahead.")
    });
    assert_open("a change was asked for, and the agent only asked back", |t| {
        t.says("Want me to use a flat rate?")
    });
}

#[test]
fn delivered_or_answered_work_is_completed() {
    let done = "the request was carried out";
    assert_verdict("completed", done, |t| {
        t.user(TASK).edits("cart.py").says("Done. Shall I tidy the rest?")
    });
    assert_verdict("completed", done, |t| {
        t.user(TASK).fails("pytest", "1 failed").edits("cart.py").runs("pytest").says("Fixed.")
    });
    assert_verdict("completed", done, |t| {
        t.user(TASK).edits("cart.py").says("Done.").user("<command-name>/exit</command-name>")
    });
    assert_verdict("completed", "the request was answered", |t| {
        t.user("The total is off. Why?").says("It rounds. Want me to fix it?")
    });
    assert_verdict("completed", "the request was answered, with an optional offer", |t| {
        t.user(TASK).says("It has tax. Shall I also test it?")
    });
}

#[test]
fn a_stale_task_list_leaves_nothing_open() {
    let todos = json!({"todos": [{"content": "Round", "status": "pending"}]});
    assert_verdict("completed", "the request was carried out", |t| {
        t.user(TASK)
            .calls("TodoWrite", todos)
            .result("ok", false)
            .says("Next?")
            .user("Finish it")
            .edits("cart.py")
            .says("Done.")
    });
}

fn lists<'a>(transcript: &'a Transcript, open: &[&str]) -> &'a Transcript {
    let mut todos = vec![json!({"content": "Add the field", "status": "completed"})];
    for task in open {
        todos.push(json!({"content": task, "status": "pending"}));
    }
    transcript.edits("cart.py").calls("TodoWrite", json!({"todos": todos})).result("ok", false)
}

#[test]
fn a_task_that_was_done_but_not_ticked_off_leaves_nothing_open() {
    let done = "the request was carried out";
    for tasks in [&["Run lint and tests"][..], &["Run the linter (ruff)", "Run the tests"]] {
        assert_verdict("completed", done, |t| {
            lists(t.user(TASK), tasks).runs("ruff check .").runs("pytest").says("Both pass.")
        });
    }
    assert_verdict("completed", done, |t| {
        lists(t.user(TASK), &["Dokumentation ergänzen"]).edits("README.md").says("Fertig.")
    });
    let open = "tasks on its list are still open";
    assert_open(open, |t| lists(t, &["Run lint and tests"]).runs("ruff check .").says("Clean."));
    assert_open(open, |t| lists(t, &["Write tests for refunds"]).runs("pytest").says("Green."));
    assert_open(open, |t| lists(t, &["Round it", "Document it"]).edits("tax.py").says("Rounded."));
}

#[test]
fn structure_holds_in_any_language() {
    let outcome = |write: fn(&Transcript) -> &Transcript| {
        session(|t| write(t.user("カートの合計に税金を追加してください")))["outcome"].clone()
    };
    assert_eq!(outcome(|t| t.says("税率はどれを使いますか？")), "abandoned");
    assert_eq!(
        outcome(|t| t.edits("cart.py").fails("pytest", "失敗").says("追加しました。")),
        "abandoned"
    );
    assert_eq!(
        outcome(|t| t.edits("cart.py").says("追加しました。テストも追加しますか？")),
        "completed"
    );
    assert_eq!(
        title(&["Añade el impuesto al total del carrito", "sí, hazlo por favor"]),
        "Añade el impuesto al total del carrito"
    );
}

#[test]
fn a_title_is_the_task_and_never_a_word_that_steers_it() {
    assert_eq!(title(&[TASK, "yes", "commit it", "ok, thanks!"]), TASK);
    assert_eq!(title(&["hi"]), Value::Null);
    assert_eq!(title(&["Hey Claude, can you please add tax to the cart total?"]), TASK);
    assert_eq!(title(&[TASK, "Write the release notes"]), "Write the release notes");
    assert_eq!(
        title(&[TASK, "also add tests for rounding"]),
        format!("{TASK} → Add tests for rounding")
    );
    assert_eq!(title(&[TASK, "Traceback (most recent call last):\n  File cart.py, line 3"]), TASK);
    assert_eq!(
        title(&["Implement the following plan:\n\n# Plan: Tax for carts\n\nFirst…"]),
        "Tax for carts"
    );
    assert_eq!(
        title(&[&"Translate every page ".repeat(40)]).as_str().unwrap().chars().count(),
        160
    );
}

#[test]
fn the_hosts_title_holds_until_the_work_moves_on() {
    let named = || json!({"type": "ai-title", "aiTitle": "Sales tax in carts"});
    assert_eq!(session(|t| t.user(TASK).line(named()))["working_on"], "Sales tax in carts");
    let moved_on = session(|t| {
        t.user(TASK).line(named()).says("Done.").user("Write the release notes").line(named())
    });
    assert_eq!(moved_on["working_on"], "Write the release notes");
    let of_another = json!({"type": "summary", "summary": "Login page redesign"});
    assert_eq!(session(|t| t.user(TASK).line(of_another))["working_on"], TASK);
}

#[test]
fn the_summary_names_files_commits_the_last_check_and_what_is_left() {
    let session = session(|t| {
        t.user(TASK)
            .edits("cart.py")
            .runs("git commit -am 'Add tax'")
            .edits("tax.py")
            .fails("pytest -q", "1 failed")
            .says("One test fails.")
    });
    let expected = "Changed tax.py, cart.py. Made 1 commit: \"Add tax\". Last check: `pytest -q` failed. \
        Last said: One test fails. Left: make `pytest -q` pass.";
    assert_eq!(session["summary"], expected);
}

#[test]
fn a_rebuild_judges_again_and_keeps_what_was_stated() {
    let home = Home::new();
    let transcript = home.transcript();
    home.import(transcript.user(TASK).edits("cart.py"));
    home.hook("end-cleanup", json!({"sessionId": transcript.id, "workingOn": "Stated title"}));
    home.store()
        .execute_batch(
            "UPDATE sessions SET reason = 'an older rule'; UPDATE readings SET digest = '{}'",
        )
        .unwrap();
    home.ok(&["import", "--rebuild"]);
    let session = home.show(&transcript.id);
    assert_eq!(
        (&session["working_on"], &session["reason"]),
        (&json!("Stated title"), &json!("cut off in the middle of a turn"))
    );
}

#[test]
fn a_farewell_changes_no_verdict() {
    assert_open("the last check failed", |t| {
        t.fails("pytest", "1 failed")
            .says("One fails.")
            .user("ok thanks, I'll look tomorrow")
            .says("See you.")
    });
    assert_verdict("completed", "the request was carried out", |t| {
        t.user(TASK).edits("cart.py").says("Done.").user("Thanks, that's all")
    });
}

#[test]
fn an_edit_or_a_clean_lint_does_not_hide_what_is_left() {
    assert_open("the last check failed", |t| {
        t.edits("cart.py").fails("pytest", "1 failed").runs("ruff check .").says("Lint is clean.")
    });
    assert_open("the agent asked which way to go", |t| {
        t.edits("cart.py").says("The field is in. Which rate should I use?")
    });
    let listed = session(|t| {
        t.user(TASK).edits("cart.py").says("The field is in.\n\nRemaining:\n- rounding")
    });
    assert_eq!((&listed["outcome"], &listed["left"]), (&json!("abandoned"), &json!("- rounding")));
}

#[test]
fn waiting_code_an_offer_and_a_greeting_leave_nothing_open() {
    for answer in [
        "Fixed. The test was not waiting for the server.",
        "Done. Let me know when you want VAT too.",
    ] {
        assert_verdict("completed", "the request was carried out", |t| {
            t.user(TASK).edits("cart.py").says(answer)
        });
    }
    assert_verdict("completed", "nothing was asked for yet", |t| {
        t.user("say hello").says("Hello! How can I help?")
    });
}

#[test]
fn a_title_opens_with_the_task_and_not_with_a_paste_or_a_rule() {
    let pasted = title(&[
        "Traceback (most recent call last):\nKeyError: sku\nplease fix the importer crash",
    ]);
    assert!(pasted.as_str().unwrap().starts_with("Fix the importer crash"), "{pasted}");
    let ruled = title(&[TASK, "From now on always lint the release branch before tagging"]);
    assert!(ruled.as_str().unwrap().starts_with(TASK), "{ruled}");
}

fn piped<'a>(transcript: &'a Transcript, output: &str) -> &'a Transcript {
    transcript
        .edits("cart.py")
        .calls("Bash", json!({"command": "pytest | tail"}))
        .result(output, false)
        .says("Done.")
}

#[test]
fn a_checker_that_is_only_named_in_quotes_has_not_run() {
    let search = r#"grep -E "jest|vitest|mocha" package.json"#;
    assert_verdict("completed", "the request was carried out", |t| {
        t.user(TASK).edits("cart.py").fails(search, "").says("Done.")
    });
}

#[test]
fn a_check_behind_a_pipe_is_judged_by_its_output() {
    assert_open("the last check failed", |t| piped(t, "test_tax\n2 failed, 9 passed"));
    for (output, told) in
        [("9 passed", "`pytest | tail` passed."), ("collected", "`pytest | tail`. ")]
    {
        let session = session(|t| piped(t.user(TASK), output));
        assert!(session["summary"].as_str().unwrap().contains(told), "{session}");
    }
    assert_verdict("completed", "the request was carried out", |t| {
        t.user(TASK).edits("cart.py").fails("tsc | grep error", "").says("Done.")
    });
}

#[test]
fn a_failure_outlives_a_question_or_a_commit_but_not_an_edit_an_excuse_or_a_new_task() {
    let after = |answer, more: fn(&Transcript) -> &Transcript| {
        let failing =
            |t| Transcript::user(t, TASK).edits("cart.py").fails("pytest", "1 failed").says(answer);
        let home = Home::new();
        home.import(more(failing(&home.transcript())))["outcome"].clone()
    };
    assert_eq!(after("One fails.", |t| t.user("which one?").says("test_tax.")), "abandoned");
    assert_eq!(
        after("One fails.", |t| t.user("commit it").runs("git commit -am WIP").says("In.")),
        "abandoned"
    );
    assert_eq!(
        after("One fails.", |t| t.user("fix it").edits("tax.py").says("Fixed.")),
        "completed"
    );
    assert_eq!(
        after("An unrelated one fails.", |t| t.user("which one?").says("test_map.")),
        "completed"
    );
    assert_eq!(
        after("One fails.", |t| t.user("Explain the release process").says("By tags.")),
        "completed"
    );
}

#[test]
fn a_part_that_was_delivered_leaves_the_rest_open() {
    for (answer, reason) in [
        ("Step 1 is done. Shall I proceed with step 2?", "the agent asked whether to go on"),
        ("It is begun. Should I use floats or cents?", "the agent asked which way to go"),
    ] {
        assert_open(reason, |t| t.edits("cart.py").says(answer));
    }
    for answer in [
        "I added the field but haven't wired it in yet.",
        "It is in.\n\n**What's left:**\n- rounding",
    ] {
        assert_open("the agent said that work remains", |t| t.edits("cart.py").says(answer));
    }
    for answer in ["Fixed. The pool ran out of connections.", "Done. I haven't committed it yet."] {
        assert_verdict("completed", "the request was carried out", |t| {
            t.user(TASK).edits("cart.py").says(answer)
        });
    }
}

#[test]
fn a_background_agent_leaves_work_open_until_it_has_reported() {
    let outcome = |kind, reports: bool| {
        let home = Home::new();
        let agent = home.agent();
        agent.prompt(TASK);
        agent.says("It is under way.");
        let tasks = json!([{"type": kind, "status": "running"}]);
        agent.fire(
            "stop-turn",
            "Stop",
            json!({"last_assistant_message": "It is under way.", "background_tasks": tasks}),
        );
        if reports {
            agent.prompt("<task-notification>done</task-notification>");
            agent.answer("It is done.");
        }
        agent.end("other");
        home.show(&agent.id)["outcome"].clone()
    };
    assert_eq!(
        [outcome("subagent", false), outcome("subagent", true), outcome("shell", false)],
        ["abandoned", "completed", "completed"]
    );
}

#[test]
fn a_chore_or_thanks_in_another_language_keeps_the_task_in_the_title() {
    for prompt in
        ["fix the lint errors", "update the changelog", "Vielen Dank, das war wirklich alles"]
    {
        assert!(title(&[TASK, prompt]).as_str().unwrap().starts_with(TASK), "{prompt}");
    }
}

#[test]
fn a_next_step_or_a_need_for_the_person_leaves_work_open() {
    for answer in [
        "Half is ported. Next I'll convert the rest.",
        "The model is in. I will do the views next.",
        "Two are done. I'll continue with the others.",
    ] {
        assert_open("cut off after announcing a next step", |t| t.edits("cart.py").says(answer));
    }
    for answer in [
        "I need your decision before I go on.",
        "I'll need the tax table from you.",
        "I can't continue without the key.",
    ] {
        assert_open("the agent is waiting on something", |t| t.edits("cart.py").says(answer));
    }
    for answer in ["Done. I'll use cents from now on.", "Done. I'll leave the rest as it is."] {
        assert_verdict("completed", "the request was carried out", |t| {
            t.user(TASK).edits("cart.py").says(answer)
        });
    }
}

#[test]
fn a_wake_up_in_which_nothing_is_done_changes_no_verdict() {
    const WAKE: &str = "<task-notification>The server stopped.</task-notification>";
    fn left(t: &Transcript) -> &Transcript {
        t.edits("cart.py").says("Tax is in. I still need to round it.").user(WAKE)
    }
    let remains = "the agent said that work remains";
    assert_open(remains, left);
    assert_open(remains, |t| left(t).runs("tail server.log").says("Noted.").user(WAKE).says("Ja."));
    assert_open("the person interrupted the last turn", |t| {
        t.says("I").user("[Request interrupted by user]").user(WAKE).says("It stopped.")
    });
    let done = "the request was carried out";
    assert_verdict("completed", done, |t| left(t.user(TASK)).edits("cart.py").says("Rounded."));
    assert_verdict("completed", done, |t| t.user(TASK).edits("cart.py").says("Done.").user(WAKE));
    assert_verdict("completed", done, |t| {
        t.user(TASK).edits("cart.py").says("Waiting for the build.").user(WAKE).says("It is green.")
    });
}
