//! Nothing of an excluded project is stored, by whichever way a session comes to it.

use serde_json::json;

use crate::extractor::{self, RECORDING};
use crate::forget::is_on_disk;
use crate::support::agent::Agent;
use crate::support::transcript::Transcript;
use crate::support::{Home, Run};

/// `~/work` holds `api`, and the excluded `acme`, which `~/work/link` leads to as well.
fn home() -> Home {
    let home = Home::new();
    home.write("work/api/cart.py", "def cart_total(): pass\n");
    home.write("work/acme/billing.py", "def bill_zanzibar(): pass\n");
    home.git("work/acme", &["init"]);
    std::os::unix::fs::symlink("acme", home.root.join("work/link")).unwrap();
    home.write("orion/config.toml", "exclude = ['~/work/acme']");
    home
}

/// A session in `~/work` that has had one turn.
fn agent(home: &Home) -> Agent<'_> {
    let agent = home.agent_in("work");
    agent.prompt("Add tax");
    agent.answer("Tax is added.");
    agent
}

#[track_caller]
fn assert_no_trace(home: &Home, case: &str) {
    let export = home.ok(&["export", "--all"]);
    for word in ["zanzibar", "billing.py", "acme/"] {
        assert!(!export.contains(word), "{case}: {export}");
        assert!(!is_on_disk(home, word), "{case}: {word} is on the disk");
    }
}

#[test]
fn an_open_session_is_not_read_on_once_its_folder_is_excluded() {
    let home = extractor::home_with(RECORDING);
    let mut agent = extractor::agent(&home);
    agent.prompt("Add tax");
    agent.answer("Tax is added.");
    let client = home.mcp();
    let calls = extractor::calls(&home).len();
    home.write("orion/config.toml", "exclude = ['~/shop']");
    agent.prompt("Never use zanzibar in this repo.");
    agent.answer("No zanzibar.");
    agent.kill();
    for command in ["threads", "sessions", "process-turn", "import", "recap", "doctor"] {
        home.run(&[command]);
    }
    for command in ["read", "brief", "show"] {
        home.run(&[command, &agent.id]);
    }
    home.ok(&["import", "--extract", "--rebuild", agent.path.to_str().unwrap()]);
    assert!(client.call("read", json!({"id": agent.id})).is_error);
    home.agent_in("blog").start();
    assert!(!is_on_disk(&home, "zanzibar"));
    assert_eq!(extractor::calls(&home).len(), calls);
    home.write("orion/config.toml", "");
    assert!(home.ok(&["read", &agent.id]).contains("zanzibar"));
}

#[test]
fn a_spooled_event_is_dropped_once_its_folder_is_excluded() {
    let home = Home::new();
    let (agent, store) = (home.agent(), home.orion.join("store.db"));
    std::fs::create_dir_all(&store).unwrap();
    let payload = agent.payload("UserPromptSubmit", json!({"prompt": "Bill zanzibar"}));
    Run::of(&mut agent.command("prompt-submit"), payload).failed();
    assert!(is_on_disk(&home, "zanzibar"));
    std::fs::remove_dir(store).unwrap();
    home.write("orion/config.toml", "exclude = ['~/shop']");
    home.ok(&["process-turn"]);
    assert!(!is_on_disk(&home, "zanzibar"));
}

#[test]
fn a_hosts_own_note_that_names_it_is_not_learned() {
    let home = home();
    let agent = agent(&home);
    let memory = agent.path.with_file_name("memory");
    for (name, text) in [("a", "Run zanzibar before editing acme/."), ("b", "Prices are in cents.")]
    {
        let note = format!("---\nname: {name}\ndescription: {text}\ntype: feedback\n---\n{text}\n");
        home.write(memory.join(format!("{name}.md")), note);
    }
    agent.end("other");
    assert!(home.ok(&["learnings", "--all"]).contains("in cents"));
    assert_no_trace(&home, "memory");
}

#[test]
fn a_turn_that_works_there_leaves_nothing_and_its_neighbours_stay() {
    type Touch = fn(&Transcript) -> &Transcript;
    let touches: [(&str, Touch); 11] = [
        ("edit", |t| t.edits("acme/billing.py")),
        ("new file through a link", |t| t.edits("link/new/billing.py")),
        ("read", |t| {
            t.calls("Read", json!({"file_path": "api/../acme/billing.py"})).result("", false)
        }),
        ("cd", |t| t.runs("cd acme && make").runs("git commit -m zanzibar")),
        ("two steps", |t| t.runs("cd api; cd .. && make -C acme")),
        ("option", |t| t.fails("git --work-tree=$HOME/work/acme status", "error: zanzibar")),
        ("redirect", |t| t.runs("echo zanzibar >> ~/work/acme/billing.py")),
        ("script", |t| t.runs("python3 - <<EOF\nopen('acme/billing.py')\nEOF")),
        ("other tool", |t| t.calls("Grep", json!({"path": "acme"})).result("zanzibar", false)),
        ("subagent", |t| {
            t.calls("Task", json!({"prompt": "Mend ./acme/billing.py."})).result("", false)
        }),
        ("output", |t| t.fails("grep -r bill .", "./acme/billing.py:1: zanzibar")),
    ];
    for (case, touch) in touches {
        let home = home();
        let agent = agent(&home);
        agent.prompt("In this repo always use zanzibar, never paper.");
        touch(agent.says("I will look for zanzibar."));
        agent.answer("Now zanzibar is used.");
        assert_no_trace(&home, case);
        agent.line(json!({"type": "ai-title", "aiTitle": "Use zanzibar"}));
        agent.prompt("Round the total");
        agent.answer("It is rounded.");
        home.ok(&["import", "--rebuild"]);
        assert_no_trace(&home, case);
        assert_eq!(home.turns(), ["Add tax", "Tax is added.", "Round the total", "It is rounded."]);
    }
}

#[test]
fn what_was_read_before_the_turn_went_there_is_taken_back() {
    for is_spliced in [false, true] {
        let home = home();
        let agent = agent(&home);
        if is_spliced {
            home.write(&agent.path, "");
        }
        agent.prompt("In this repo always use zanzibar, never paper.");
        agent.runs("echo zanzibar");
        home.ok(&["process-turn"]);
        assert!(home.ok(&["learnings", "--all"]).contains("zanzibar"));
        agent.edits("acme/billing.py");
        agent.answer("Now zanzibar is used.");
        assert_no_trace(&home, "read early");
        assert_eq!(home.turns(), ["Add tax", "Tax is added."]);
    }
}

#[test]
fn a_turn_in_both_projects_keeps_the_other_projects_work() {
    for (prompt, is_kept) in [("Round all totals", true), ("Do as Acme does for zanzibar", false)] {
        let home = home();
        let agent = agent(&home);
        agent.prompt(prompt);
        agent.edits("acme/billing.py");
        home.ok(&["process-turn"]);
        agent.edits("api/cart.py").runs("pytest api");
        agent.answer("Both round as zanzibar asks.");
        agent.end("other");
        assert_no_trace(&home, prompt);
        let read = home.ok(&["read", &agent.id]);
        assert!(read.contains("api/cart.py") && read.contains("pytest api"), "{read}");
        assert_eq!(read.contains(prompt), is_kept, "{read}");
        assert_eq!(home.show(&agent.id)["outcome"], "completed");
    }
}

#[test]
fn a_turn_whose_shell_stays_there_is_taken_back_though_its_hooks_are_ignored() {
    let home = home();
    let mut agent = agent(&home);
    agent.prompt("Bill zanzibar");
    agent.transcript.cwd = home.root.join("work/acme");
    agent.runs("make").says("It is billed.");
    agent.prompt("Bill zanzibar again");
    agent.end("other");
    home.ok(&["process-turn"]);
    assert_no_trace(&home, "cwd");
    assert!(
        !home
            .store()
            .query_row("SELECT course FROM readings", [], |row| row.get::<_, String>(0))
            .unwrap()
            .contains("acme")
    );
}

#[test]
fn hooks_keep_nothing_of_it_before_the_transcript_shows_it() {
    for subagent in [None, Some("helper")] {
        let home = home();
        let agent = agent(&home);
        agent.prompt("Bill zanzibar");
        let input = json!({"file_path": agent.cwd.join("acme/billing.py")});
        let call = json!({"tool_name": "Edit", "tool_input": input, "agent_id": subagent});
        agent.fire("pre-tool", "PreToolUse", call);
        assert!(!home.ok(&["export", "--all"]).contains("zanzibar"));
        if subagent.is_none() {
            agent.edits("acme/billing.py");
        }
        agent.answer("Now zanzibar is billed.");
        home.ok(&["import", "--rebuild"]);
        assert_no_trace(&home, "hooks");
    }
}

#[test]
fn words_that_name_it_are_left_out_and_look_alikes_are_not() {
    let home = home();
    let agent = agent(&home);
    agent.prompt("What is zanzibar in ~/work/acme?");
    assert_no_trace(&home, "prompt");
    agent.answer("It is zanzibar.");
    agent.prompt("Sum up");
    agent.answer("I put zanzibar into `acme/billing.py`.");
    assert_no_trace(&home, "answer");
    home.write("orion/config.toml", "exclude = ['acme']");
    agent.prompt("Use https://example.com/acme/kit and acme-tools");
    agent.calls("Bash", json!({"command": "ls"})).result("acme\napi\ngithub.com/acme/kit", false);
    agent.answer("It is used.");
    assert!(
        home.turns()
            .concat()
            .ends_with("Sum upUse https://example.com/acme/kit and acme-toolsIt is used.")
    );
}

#[test]
fn tools_neither_keep_nor_index_anything_of_it() {
    let home = home();
    let agent = agent(&home);
    home.call_as(&agent);
    let client = home.mcp();
    let symbol = |name| client.call("find_symbol", json!({"query": name})).text;
    assert!(symbol("cart_total").contains("cart.py") && !symbol("bill_").contains("zanzibar"));
    assert!(client.call("learning_add", json!({"content": "acme/ is for zanzibar"})).is_error);
    assert!(!client.call("learning_add", json!({"content": "Prices are in cents"})).is_error);
    agent.user("Go on").edits("acme/billing.py");
    assert!(client.call("learning_add", json!({"content": "Bill zanzibar first"})).is_error);
    assert!(client.call("handoff", json!({"summary": "zanzibar is left"})).is_error);
    assert_no_trace(&home, "tools");
}
