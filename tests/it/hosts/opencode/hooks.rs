//! The hooks, on the payloads of our plugin.

use serde_json::json;

use super::client::Client;
use crate::hosts::{TASK, assert_ended};
use crate::status::needs;
use crate::support::Home;

#[test]
fn a_killed_session_is_offered_with_what_only_the_database_knows() {
    let home = Home::new();
    let mut killed = Client::new(&home);
    killed.start();
    killed.prompt(TASK).edits("cart.py");
    killed.begins_answer().begins_call("bash", json!({"command": "pytest -q"}));
    killed.kill();

    for briefing in [Client::new(&home).start(), home.agent().start()] {
        for words in [TASK, "pytest -q", &format!("`opencode --session {}`", killed.id)] {
            assert!(briefing.contains(words), "{briefing}");
        }
    }
}

#[test]
fn each_turn_is_judged_when_it_goes_idle_and_its_lesson_is_learned_once() {
    let home = Home::new();
    let mut client = Client::new(&home);
    client.prompt(TASK).edits("cart.py").says("Tax is added.").idle();
    client.prompt("No, use pnpm, not npm").says("Understood.").idle();
    let error = json!({"name": "APIError", "data": {"message": "overloaded"}});
    client.prompt("Round it too").begins_answer().complete(json!({"error": error})).idle();
    client.idle();
    client.kill();

    assert_ended(&home.show(&client.id), "error", "error");
    assert_eq!(home.list(&["learnings"]).len(), 1);
}

#[test]
fn a_prompt_that_was_never_written_leaves_the_work_open() {
    let home = Home::new();
    let mut client = Client::new(&home);
    client.prompt(TASK).edits("cart.py").says("Tax is added.").idle();
    let parts = json!([{"type": "text", "text": "\"Write the \\\"beta\\\" release notes\""}]);
    client.fire("prompt-submit", "chat.message", json!({"parts": parts}));
    client.kill();

    let briefing = home.agent().start();

    assert!(briefing.contains("Write the \"beta\" release notes"), "{briefing}");
}

#[test]
fn a_subagent_is_neither_briefed_nor_recorded() {
    let home = Home::new();
    home.import(home.transcript().user(TASK));
    let subagent = Client::new(&home);

    assert_eq!(subagent.set("parent_id", "ses_parent").start(), "");
    subagent.prompt("Find the cart module").says("It is cart.py.").idle();

    assert_eq!(home.column(&["sessions"], "host"), ["claude"]);
}

#[test]
fn a_tool_call_gets_another_sessions_edit_and_an_earlier_fix_at_any_depth() {
    for depth in 0..3 {
        let home = Home::new();
        let error = "ModuleNotFoundError: No module named 'taxrates'";
        let earlier = Client::new(&home);
        earlier.prompt(TASK).runs("pytest -q", 1, error).runs("pip install taxrates", 0, "");
        earlier.runs("pytest -q", 0, "3 passed").edits("cart.py").says("Tax is added.").idle();
        let agents = [(); 3].map(|()| Client::new(&home));
        agents[0].prompt("Write the release notes");
        agents[1].set("parent_id", &agents[0].id);
        agents[2].set("parent_id", &agents[1].id);

        let edit = json!({"tool": "write", "args": {"filePath": "cart.py"}});
        let warning = agents[depth].fire("pre-tool", "tool.execute.before", edit);
        let result = json!({"output": error, "metadata": {"exit": 1}});
        let run = json!({"tool": "bash", "args": {"command": "pytest -q"}, "result": result});
        let fix = agents[depth].fire("post-tool", "tool.execute.after", run);

        assert!(warning.contains("cart.py"), "{depth}: {warning}");
        assert!(fix.contains("pip install taxrates"), "{depth}: {fix}");
        assert_eq!(home.list(&["sessions"]).len(), 2);
    }
}

#[test]
fn a_subagents_events_do_not_make_a_script_a_person() {
    let home = Home::new();
    let (client, subagent) = (Client::new(&home), Client::new(&home));
    subagent.set("parent_id", &client.id);
    let order = "From now on, always use pnpm";
    let parts = json!([{"type": "text", "text": order}]);
    client.fire("prompt-submit", "chat.message", json!({"parts": parts, "scripted": true}));
    client.user(order).says("Understood.");

    subagent.fire("notify", "permission.asked", json!({"properties": {"permission": "edit"}}));

    client.import();
    assert!(home.list(&["learnings"]).is_empty());
}

#[test]
fn status_follows_the_dialogs_of_a_session_and_of_its_subagent() {
    let home = Home::new();
    let (client, subagent) = (Client::new(&home), Client::new(&home));
    client.prompt(TASK);
    let bash =
        json!({"permission": "bash", "patterns": ["make *"], "metadata": {"command": "make all"}});
    let edit = json!({"permission": "edit", "patterns": ["cart.py"]});
    let question = json!({"questions": [{"question": "Which rate?"}]});
    for (asked, properties, shown, replied) in [
        ("permission.asked", &bash, "permission: make all", "permission.replied"),
        ("permission.asked", &edit, "permission: edit cart.py", "permission.replied"),
        ("question.asked", &question, "answer: Which rate?", "question.replied"),
        ("question.asked", &question, "answer: Which rate?", "question.rejected"),
    ] {
        client.fire("notify", asked, json!({"properties": properties}));
        assert_eq!(needs(&home), [shown]);
        client.fire("notify", replied, json!({}));
        assert_eq!(needs(&home), ["working"]);
    }
    subagent.set("parent_id", &client.id);
    let below = Client::new(&home);
    below.set("parent_id", &subagent.id);
    below.fire("notify", "permission.asked", json!({"properties": bash}));
    assert_eq!(home.column(&["status"], "id"), [&*client.id]);
    assert_eq!(needs(&home), ["permission: make all"]);
}

#[test]
fn a_chat_is_offered_while_it_is_idle_with_work_left() {
    let home = Home::new();
    let (left, done) = (Client::new(&home), Client::new(&home));
    done.prompt("Write the release notes").edits("NOTES.md").says("They are written.").idle();
    left.prompt(TASK).edits("cart.py").runs("pytest", 1, "1 failed");
    assert!(home.list(&["threads"]).is_empty());
    left.says("One test still fails.").idle();

    assert_eq!(home.column(&["threads"], "id"), [&*left.id]);
    let briefing = Client::new(&home).start();
    assert!(briefing.contains(&format!("**{TASK}**")), "{briefing}");
    left.prompt("Go on");
    assert!(home.list(&["threads"]).is_empty());
}
