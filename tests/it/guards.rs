//! Guards: which calls are refused, in which hosts, and whose guards they are.

use serde_json::{Value, json};

use crate::support::learnings::OTHER_OS;
use crate::support::postgres::Database;
use crate::support::{Home, Run};

const RULE: &str = "Use uv, not pip";
const REVERSE: &str = "Use pip, not uv";
const PIP: &str = "cd api && pip install requests";

fn guarded(home: &Home, flags: &[&str]) -> String {
    let id = home.add_learning(RULE, flags);
    home.ok(&["learnings", "guard", &id[..8], "--command", "pip install*"]);
    id
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

fn is_refused_in(home: &Home, dir: &str, call: Value) -> bool {
    let reply = home.agent_in(dir).fire("pre-tool", "PreToolUse", call);
    assert!(!reply.to_string().contains("\"allow\""), "{reply}");
    reply["hookSpecificOutput"]["permissionDecision"] == "deny"
}

fn refuses_pip(home: &Home) -> bool {
    is_refused_in(home, "shop", bash(PIP))
}

fn carry(export: &str, to: &Home) {
    to.ok(&["import", to.write("export.jsonl", export).to_str().unwrap()]);
}

#[test]
fn a_guard_holds_every_time_until_it_is_removed() {
    let home = Home::new();
    let id = guarded(&home, &[]);
    assert_eq!(home.column(&["learnings"], "guards"), [json!([{"command": "pip install*"}])]);
    assert!(home.ok(&["show", &id]).contains("the command `pip install*`"));
    let agent = home.agent();
    for _ in 0..3 {
        assert!(agent.fire("pre-tool", "PreToolUse", bash(PIP)).to_string().contains(RULE));
    }
    let long = format!("cat >notes <<END\n{}END\n{PIP}", "some words\n".repeat(500));
    assert!(is_refused_in(&home, "shop", bash(&long)));
    assert!(!is_refused_in(&home, "shop", bash("echo 'pip install'")));
    assert!(home.run(&["learnings", "guard", &id]).failed().contains("--command"));
    home.ok(&["learnings", "unguard", &id]);
    assert!(!refuses_pip(&home));
    assert_eq!(home.show(&id)["guards"], json!([]));
}

#[test]
fn a_path_guard_refuses_edits_and_patches() {
    let home = Home::new();
    let id = home.add_learning("The client is generated", &[]);
    home.ok(&["learnings", "guard", &id, "--path", home.project.join("gen").to_str().unwrap()]);
    assert_eq!(home.show(&id)["guards"], json!([{"path": "./gen"}]));
    let edit =
        |file| json!({"tool_name": "Edit", "tool_input": {"file_path": home.project.join(file)}});
    assert!(is_refused_in(&home, "shop", edit("web/../gen/client.ts")));
    assert!(!is_refused_in(&home, "shop", edit("web/client.ts")));
    let patch = "*** Begin Patch\n*** Add File: a.ts\n+a\n*** Delete File: gen/b.ts\n*** End Patch";
    let call =
        json!({"turn_id": "1", "tool_name": "apply_patch", "tool_input": {"command": patch}});
    assert!(is_refused_in(&home, "shop", call));
}

#[test]
fn each_host_is_answered_in_its_own_form() {
    let home = Home::new();
    guarded(&home, &[]);
    let fire = |host, event, tool| {
        let input = json!({"command": PIP});
        let payload = json!({
            "hook_event_name": event, "session_id": event, "cwd": home.project,
            "tool_name": tool, "tool_input": input, "tool": tool, "args": input,
        });
        Run::of(&mut home.command(&["pre-tool", "--host", host]), payload.to_string()).ok().json()
    };
    let nested = "/hookSpecificOutput/permissionDecision";
    for (host, event, tool, decision) in [
        ("codex", "PreToolUse", "Bash", nested),
        ("gemini", "BeforeTool", "run_shell_command", "/decision"),
        ("copilot", "PreToolUse", "Bash", "/permissionDecision"),
        ("opencode", "tool.execute.before", "bash", nested),
        ("cursor", "preToolUse", "Shell", "/permission"),
    ] {
        let reply = fire(host, event, tool);
        assert_eq!(reply.pointer(decision), Some(&json!("deny")), "{host}: {reply}");
        assert!(reply.to_string().contains(RULE), "{host}: {reply}");
    }
    for (host, event, tool) in [
        ("gemini", "AfterTool", "run_shell_command"),
        ("copilot", "PostToolUse", "Bash"),
        ("cursor", "postToolUse", "Shell"),
    ] {
        let reminder = fire(host, event, tool).to_string();
        assert!(reminder.contains(RULE) && !reminder.contains("deny"), "{host}: {reminder}");
    }
}

#[test]
fn it_holds_only_where_and_while_its_learning_is_in_use() {
    let home = Home::new();
    home.write("blog/index.md", "");
    let in_blog = || is_refused_in(&home, "blog", bash(PIP));
    let id = guarded(&home, &[]);
    assert!(refuses_pip(&home) && !in_blog());
    for _ in 0..2 {
        home.ok(&["learnings", "rate", &id, "-3"]);
    }
    assert!(!refuses_pip(&home));
    home.ok(&["learnings", "accept", &id]);
    assert!(refuses_pip(&home));
    home.ok(&["forget", &id]);
    home.add_learning(RULE, &[]);
    assert!(!refuses_pip(&home));

    guarded(&home, &["--global"]);
    assert!(refuses_pip(&home) && in_blog());
    home.add_learning(REVERSE, &[]);
    assert!(!refuses_pip(&home) && in_blog());

    let elsewhere = Home::new();
    guarded(&elsewhere, &["--os", OTHER_OS]);
    assert!(!refuses_pip(&elsewhere));
}

#[test]
fn only_a_command_takes_a_guarded_learning_away() {
    let home = Home::new();
    let session = home.say("Use uv, not pip.");
    let id = home.column(&["learnings"], "id")[0].as_str().unwrap().to_owned();
    home.ok(&["learnings", "guard", &id, "--command", "pip"]);
    home.say("Use pip, not uv.");
    home.ok(&["forget", &session]);
    for _ in 0..3 {
        home.mcp().call("learning_feedback", json!({"id": id, "score": -3}));
    }
    assert_eq!(home.show(&id)["rating"], -3);
    assert!(refuses_pip(&home));
    home.ok(&["learnings", "accept", &home.first_suggestion()]);
    assert!(!refuses_pip(&home));
}

#[test]
fn a_locked_store_still_refuses_and_a_broken_one_lets_the_call_through() {
    let home = Home::new();
    guarded(&home, &[]);
    let store = home.store();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(refuses_pip(&home));
    drop(store);

    home.damage_table("shown");
    home.run(&["doctor", "--repair"]);
    assert!(refuses_pip(&home));

    home.damage_table("learnings");
    let payload = home.agent().payload("PreToolUse", bash(PIP));
    assert!(Run::of(&mut home.command(&["pre-tool"]), payload).ok().json().is_null());
}

#[test]
fn it_reaches_no_colleague_and_comes_back_from_ones_own_export() {
    let database = Database::new();
    let person = |name, computer| {
        Home::sharing(computer, &database.url())
            .with("ORION_PERSON", name)
            .with("ORION_SHARE_PROJECTS", "*")
    };
    let (ann, bob) = (person("ann", "anns"), person("bob", "bobs"));
    let id = guarded(&ann, &[]);
    ann.ok(&["sync"]);
    bob.ok(&["sync"]);
    carry(&ann.ok(&["export", "--all"]), &bob);
    assert!(refuses_pip(&ann) && !refuses_pip(&bob));

    bob.ok(&["learnings", "guard", &id, "--command", "pip"]);
    ann.ok(&["learnings", "unguard", &id]);
    ann.ok(&["learnings", "edit", &id, "Use uv, never pip"]);
    for home in [&bob, &ann, &bob] {
        home.ok(&["sync"]);
    }
    let export = bob.ok(&["export", "--all"]);
    carry(&export, &ann);
    assert!(!refuses_pip(&ann) && refuses_pip(&bob));
    assert!(!database.rows("SELECT t::text FROM archival_memory t").concat().contains("guards"));

    let new = person("bob", "new");
    new.ok(&["sync"]);
    carry(&export, &new);
    assert!(refuses_pip(&new));
    new.ok(&["learnings", "unguard", &id]);
    carry(&export, &new);
    assert!(!refuses_pip(&new));
}

#[test]
fn a_colleague_does_not_lift_a_guard() {
    let pair = || {
        ["ann", "bob"].map(|name| {
            let home = Home::new().with("ORION_PERSON", name);
            home.init_checkout("https://example.com/shop.git");
            home
        })
    };
    let [ann, bob] = pair();
    guarded(&ann, &["--global"]);
    bob.add_learning(REVERSE, &[]);
    carry(&bob.ok(&["export"]), &ann);
    assert!(ann.in_use().contains(&json!(REVERSE)));
    assert!(refuses_pip(&ann) && ann.told_to_codex().contains(RULE));

    let [ann, bob] = pair();
    let id = bob.add_learning(RULE, &[]);
    carry(&bob.ok(&["export"]), &ann);
    ann.ok(&["learnings", "guard", &id, "--command", "pip"]);
    bob.add_learning(REVERSE, &[]);
    carry(&bob.ok(&["export"]), &ann);
    assert_eq!(ann.in_use(), [REVERSE]);
    assert!(refuses_pip(&ann));
    ann.ok(&["learnings", "retire", &id]);
    assert!(!refuses_pip(&ann));
}

#[test]
#[cfg(unix)]
fn a_file_is_guarded_in_every_work_tree_and_from_any_folder() {
    for is_in_git in [true, false] {
        let home = Home::new();
        home.write("blog/index.md", "");
        let mut trees = vec!["shop"];
        if is_in_git {
            home.init_checkout("https://example.com/shop.git");
            home.git("shop", &["commit", "--allow-empty", "-m", "Start"]);
            home.git("shop", &["worktree", "add", "../tax"]);
            home.git("shop", &["worktree", "add", "trees/vat"]);
            trees.extend(["tax", "shop/trees/vat"]);
        }
        let id = home.add_learning("The client is generated", &[]);
        home.ok(&["learnings", "guard", &id, "--path", "api/gen"]);
        let edit = |tree: &str| json!({"tool_name": "Write", "tool_input": {"file_path": home.root.join(tree).join("api/gen/a.ts")}});
        for cwd in ["shop", "blog"] {
            for tree in &trees {
                assert!(is_refused_in(&home, cwd, edit(tree)), "{tree} from {cwd}");
            }
            assert!(!is_refused_in(&home, cwd, edit("blog")));
        }
    }
}
