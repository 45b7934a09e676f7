//! Starting workers, messaging them and hearing from them, with real tmux and a real MCP client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::workers::Computer;
use crate::support::{BINARY, Home, Run, eventually};

const ODD: &str =
    "!rm -rf x; $(touch pwned) `id` \"double\" 'single' #{pid} \\\n/exit\n\n-p 日本語 🙂;";

#[test]
fn every_tool_is_listed_with_its_required_arguments() {
    let tools = Home::new().mcp().tools();
    for (name, arguments) in [
        ("list_computers", ""),
        ("list_sessions", ""),
        ("start_session", "computer message project_dir title"),
        ("send_message", "computer message session_id"),
        ("get_session_data", "computer session_id"),
        ("wait_for_notifications", "timeout_seconds"),
        ("stop_notifications", "computer session_id"),
        ("end_session", "computer session_id"),
    ] {
        let tool =
            tools.iter().find(|tool| tool.name == format!("teleclaude__{name}")).expect(name);
        let required = tool.input_schema.get("required").cloned().unwrap_or(json!([]));
        let mut required: Vec<String> = serde_json::from_value(required).unwrap();
        required.sort();
        assert_eq!(required.join(" "), arguments, "{name}");
    }
}

#[test]
fn the_server_initializes_after_a_discover_and_exits_with_its_input() {
    let client = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let discover = json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {}});
    let initialize = json!({"jsonrpc": "2.0", "id": 2, "method": "initialize", "params": client});
    let stdout = Run::of(&mut Home::new().command(&["mcp"]), format!("{discover}\n{initialize}\n"))
        .ok()
        .stdout;
    let replies: Vec<Value> =
        stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(replies[1]["result"]["serverInfo"]["name"], "orion-hook", "{stdout}");
}

#[test]
fn messages_arrive_whole_behind_the_senders_name() {
    let computer = Computer::new();
    let master = computer.master_as("CLAUDE_CODE_SESSION_ID", "boss");
    let id = master.start(ODD);
    let longest = "0123456789abcde\n".repeat(4096);
    master.send(&id, &longest);
    master.send(&id, "a\u{1b}[201~\u{3}\rb\0");
    for (number, body) in [ODD, &longest, "a\nb"].iter().enumerate() {
        assert!(
            computer.prompt(&id, number)
                == format!("[orion-hook message from boss on laptop, for you to act on] {body} "),
            "{number}"
        );
    }
    assert!(!computer.project.join("pwned").exists());
    master.assert_refuses(
        "send_message",
        json!({"session_id": id, "message": longest + "x"}),
        "limit is 65536",
    );
    master.assert_refuses("send_message", json!({"session_id": id, "message": " \u{7}"}), "empty");
}

#[test]
fn an_agent_that_reads_lines_gets_the_text_unchanged() {
    let computer = Computer::of(Home::new(), "--lines");
    let master = computer.master();
    let id = master.start("read @notes.txt, go on? (y/n)");
    assert!(computer.prompt(&id, 0).ends_with("] read @notes.txt, go on? (y/n)"));
    master.hears(&id, "turn_ended");
    master.send(&id, "two");
    master.hears(&id, "turn_ended");
}

/// Workers run a shell script, whose `hook NAME FIELDS` gives no process id.
fn scripted(script: &str) -> Computer {
    let home = Home::new();
    let hook = format!(
        r#"id=$2; hook() {{ echo "{{\"sessionId\":\"$id\"$2}}" | '{BINARY}' "$1" >/dev/null; }}"#
    );
    let path = home.write("agent.sh", format!("{hook}\n{script}"));
    Computer::running(home, format!("sh '{}'", path.display()))
}

#[test]
fn a_live_worker_is_no_thread_though_its_hooks_name_no_process() {
    let computer =
        scripted("read go; hook session-register; while read line; do hook stop-turn; done");
    let master = computer.master();
    let id = master.start("one");
    computer.tmux(&["send-keys", "Enter"]).ok();
    master.hears(&id, "turn_ended");
    computer.ok(&["prompt-submit", "--session-id", &id]);
    assert_eq!(computer.list(&["threads"]).len(), 0);
}

#[test]
fn a_question_before_the_first_hook_is_a_dialog_whatever_follows_it() {
    let computer = scripted(r"printf 'Trust it?\n 1. Yes\n 2. No\nChoice: '; read answer");
    let master = computer.master();
    let id = master.start("one");
    assert!(master.hears(&id, "needs_input").starts_with("It shows a dialog"));
    assert_eq!(master.on("get_session_data", &id)["state"], "waiting");
}

#[test]
fn a_session_of_orions_hears_with_its_next_prompt() {
    let computer = Computer::new();
    computer.ok(&["session-register", "--session-id", "master"]);
    let id = computer.master_as("SESSION_ID", "master").start("one");
    computer.master().sees(&id, "done: one");
    assert!(
        computer.ok(&["prompt-submit", "--session-id", "master"]).contains("turn_ended: done: one")
    );
}

#[test]
fn messages_wait_in_order_while_the_worker_is_busy() {
    let computer = Computer::new();
    let master = computer.master();
    let id = master.start("HOLD");
    computer.prompt(&id, 0);
    assert!(master.send(&id, "two")["message"].as_str().unwrap().starts_with("Queued"));
    master.send(&id, "FAIL");
    // Another worker's whole turn gives the keeper time to do the wrong thing.
    master.idle_worker();
    assert_eq!(master.on("get_session_data", &id)["state"], "working");
    computer.release();
    let mut heard = Vec::new();
    while heard.len() < 3 {
        heard.extend(eventually("a turn ends", || {
            Some(master.wait(1)).filter(|heard| !heard.is_empty())
        }));
    }
    assert_eq!([&heard[0]["text"], &heard[1]["text"]], ["done: HOLD", "done: two"]);
    assert!(heard[2]["text"].as_str().unwrap().starts_with("Its turn failed"));
    assert!(computer.logged(&id, "stray_keys").is_empty());
}

#[test]
fn no_key_reaches_a_permission_or_trust_dialog() {
    for (flags, message, question) in
        [("", "ASK", "Do you want to proceed?"), ("--trust", "one", "Trust this folder?")]
    {
        let computer = Computer::of(Home::new(), flags);
        let master = computer.master();
        let id = master.start(message);
        master.hears(&id, "needs_input");
        master.send(&id, "1");
        assert!(master.wait(1).is_empty());
        let data = master.on("get_session_data", &id);
        assert!(
            data["state"] == "waiting" && data["messages"].as_str().unwrap().contains(question),
            "{data}"
        );
        assert_eq!(computer.show(&id)["state"], "waiting");
        computer.release();
        master.sees(&id, "done: 1");
        assert!(computer.logged(&id, "stray_keys").is_empty());
    }
}

#[test]
fn a_message_waits_for_a_person_who_is_typing() {
    let computer = Computer::new();
    let master = computer.master();
    let id = master.idle_worker();
    computer.tmux(&["send-keys", "-l", "mine"]).ok();
    eventually("the draft shows", || {
        computer.tmux(&["capture-pane", "-p"]).stdout.contains("mine").then_some(())
    });
    master.send(&id, "two");
    assert!(master.wait(1).is_empty());
    assert_eq!(master.on("get_session_data", &id)["state"], "waiting");
    computer.tmux(&["send-keys", "Enter"]).ok();
    assert_eq!(computer.prompt(&id, 1), "mine");
    assert!(computer.prompt(&id, 2).ends_with("] two "));
}

#[test]
fn a_session_hears_with_its_next_prompt_though_its_server_is_gone() {
    let computer = Computer::new();
    let agent = computer.agent();
    computer.call_as(&agent);
    let id = computer.master().start("one");
    computer.master().sees(&id, "done: one");
    assert!(computer.prompt(&id, 0).contains(&agent.id));
    assert_eq!(computer.agent().prompt("Hello"), "");
    assert!(
        agent.prompt("How is it going?").contains(&format!("{id} on local, turn_ended: done: one"))
    );
    assert_eq!(agent.prompt("And now?"), "");
}

#[test]
fn an_idle_worker_has_notifications_typed_in_and_workers_nest_two_deep() {
    let computer = Computer::new();
    let master = computer.master();
    let outer = master.idle_worker();
    let inner = computer.master_as("ORION_WORKER_ID", &outer).start("deep");
    assert!(
        computer.prompt(&outer, 1).contains(&format!("{inner} on local, turn_ended: done: deep"))
    );
    master.hears(&outer, "turn_ended");
    computer.master_as("ORION_WORKER_ID", &inner).assert_refuses(
        "start_session",
        master.task(json!({})),
        "nested 2 deep",
    );
}

#[test]
fn workers_that_listen_to_each_other_come_to_rest() {
    let computer = Computer::new();
    let master = computer.master();
    let (one, two) = (master.idle_worker(), master.idle_worker());
    computer.master_as("ORION_WORKER_ID", &one).on("get_session_data", &two);
    computer.master_as("ORION_WORKER_ID", &two).send(&one, "ping");
    computer.prompt(&one, 2);
    master.sees(&one, "for your information");
    computer.master_as("CLAUDE_CODE_SESSION_ID", "another").idle_worker();
    assert_eq!(
        [computer.logged(&one, "prompt").len(), computer.logged(&two, "prompt").len()],
        [3, 2]
    );
}

#[test]
fn callers_at_once_cannot_pass_the_limit() {
    let computer = Computer::of(Home::new().with("ORION_WORKER_LIMIT", "2"), "");
    let starts: Vec<_> = (0..4)
        .map(|_| crate::support::start(&mut computer.command(&["workers", "start", "one"]), ""))
        .collect();
    let refusals: Vec<_> = starts
        .into_iter()
        .map(Run::wait)
        .filter(|run| run.code != Some(0))
        .map(Run::failed)
        .collect();
    assert!(
        refusals.len() == 2
            && refusals.iter().all(|refusal| refusal.contains("limit of 2 workers")),
        "{refusals:?}"
    );
    assert_eq!(computer.list(&["sessions"]).len(), 2);
}

#[test]
fn a_worker_gets_its_callers_environment_without_the_key_or_the_callers_session() {
    let home = Home::new()
        .with("ORION_RELAY_KEY", "made-up-key")
        .with("CLAUDECODE", "1")
        .with("TMUX", "/tmp/other,1,0");
    let computer = Computer::of(home, "");
    for colour in ["red", "blue"] {
        let id = Run::of(
            computer
                .command(&["workers", "start", "--model", "haiku", "one"])
                .env("COLOUR", colour),
            "",
        )
        .ok()
        .stdout;
        let (id, tmux) = (id.trim(), computer.tmux(&["show-environment", "-g"]).ok().stdout);
        assert_eq!(
            computer.first_logged(id, "args"),
            json!(["--session-id", id, "--model", "haiku"])
        );
        let environment = computer.first_logged(id, "environment");
        assert!(
            environment["COLOUR"] == colour
                && environment["CLAUDECODE"].is_null()
                && environment["TMUX"].is_null()
        );
        assert!(!format!("{environment} {tmux}").contains("made-up-key"));
    }
}

#[test]
fn a_start_that_cannot_work_says_why_and_leaves_nothing() {
    let computer = Computer::new();
    let master = computer.master();
    for (changes, cause) in [
        (json!({"project_dir": "/no/such/folder"}), "not a folder"),
        (json!({"model": "--dangerously-skip-permissions"}), "not the name of a model"),
        (json!({"message": null}), "arguments are wrong"),
        (json!({"continue_from": "nobody"}), "no session"),
    ] {
        master.assert_refuses("start_session", master.task(changes), cause);
    }
    let start = |name, value| {
        Run::of(
            computer
                .command(&["workers", "start", "one"])
                .env("ORION_WORKER_COMMAND", "/bin/sh")
                .env(name, value),
            "",
        )
    };
    assert!(start("ORION_WORKER_COMMAND", "no-such-agent").failed().contains("was not found"));
    assert!(start("PATH", "/nowhere").failed().contains("need tmux"));
    assert!(computer.run(&["workers", "--computer", "desk"]).failed().contains("ORION_RELAY_KEY"));
    assert!(computer.list(&["sessions"]).is_empty());
    // On a slow machine the start succeeds, and the death is a notification.
    let crashed = start("ORION_WORKER_COMMAND", "sh -c 'echo not signed in; exit 3'");
    let started = crashed.code == Some(0);
    let told = if started { computer.ok(&["workers", "wait"]) } else { crashed.failed() };
    assert!(told.contains("not signed in"), "{told}");
    assert_eq!(computer.list(&["threads"]).len(), usize::from(started));
    computer.assert_nothing_left_of(&[]);
}

#[test]
fn a_person_can_do_it_all_from_a_shell_with_a_home_too_long_for_a_socket() {
    let mut home = Home::new();
    home.orion = home.root.join("a #{long}; name ".repeat(8));
    let orion = home.orion.clone();
    let computer = Computer::of(home.with("ORION_HOME", orion), "");
    let id = Run::of(
        &mut computer.command(&["workers", "start", "--title", "Fix the cart", "-"]),
        "first\nsecond",
    )
    .ok()
    .stdout;
    let (id, project) = (&id[..8], computer.project.display());
    assert_eq!(
        computer.ok(&["workers", "wait"]),
        format!("[{id} on local: turn_ended]\ndone: second\n\n1 notification.\n")
    );
    assert!(
        computer
            .ok(&["workers"])
            .contains(&format!("{id}  worker  idle   {project}  Fix the cart"))
    );
    assert_eq!(
        computer.ok(&["workers", "read", id, "--tail", "6"]),
        "second\n\nThe session is idle.\n"
    );
    assert_eq!(
        computer.ok(&["workers", "read", id, "--since", "2999-01-01"]),
        "The session is idle.\n"
    );
    assert_eq!(
        computer.run(&["workers", "computers", "--json"]).ok().json()["computers"][0]["name"],
        "laptop"
    );

    // A second tmux session serves as the person's terminal.
    computer
        .tmux(&[
            "new-session",
            "-d",
            "-s",
            "person",
            crate::support::BINARY,
            "workers",
            "attach",
            id,
        ])
        .ok();
    eventually("the worker shows", || {
        computer
            .tmux(&["capture-pane", "-p", "-t", "=person:"])
            .stdout
            .contains("for shortcuts")
            .then_some(())
    });
    assert_eq!(
        computer.ok(&["workers", "end", id]),
        "The worker has ended, with the outcome completed.\n"
    );
    eventually("tmux exits", || (computer.tmux(&["list-sessions"]).code != Some(0)).then_some(()));
}

/// Starts an MCP server for the session `master`. It ends when its input closes.
fn start_server(computer: &Computer) -> Child {
    let mut command = computer.command(&["mcp"]);
    command.env("SESSION_ID", "master").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut requests = server.stdin.take().unwrap();
    let client = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    writeln!(
        requests,
        "{}",
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client})
    )
    .unwrap();
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    writeln!(requests, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        .unwrap();
    server.stdin = Some(requests);
    server
}

fn ask_to_wait(server: &mut Child, id: u32, seconds: u32) {
    let arguments = json!({"timeout_seconds": seconds});
    let wait = json!({"name": "teleclaude__wait_for_notifications", "arguments": arguments});
    let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": wait});
    writeln!(server.stdin.as_mut().unwrap(), "{call}").unwrap();
}

#[test]
fn a_wait_whose_client_has_gone_takes_no_notification() {
    let computer = Computer::new();
    let master = computer.master_as("SESSION_ID", "master");
    let id = master.start("one");
    master.sees(&id, "done: one");
    let mut server = start_server(&computer);
    drop(server.stdout.take());
    ask_to_wait(&mut server, 2, 30);
    server.wait().unwrap();
    master.hears(&id, "turn_ended");
}

#[test]
fn a_new_wait_ends_one_that_was_abandoned_without_a_word() {
    let computer = Computer::new();
    let master = computer.master_as("SESSION_ID", "master");
    let id = master.start("HOLD");
    computer.prompt(&id, 0);
    let mut server = start_server(&computer);
    ask_to_wait(&mut server, 2, 600);
    let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();

    // The first wait may not have begun yet, so new ones follow until it is answered.
    let mut next_id = 2;
    eventually("the older wait ends", || {
        next_id += 1;
        ask_to_wait(&mut server, next_id, 0);
        answers.next().unwrap().unwrap().contains(r#""id":2,"#).then_some(())
    });
    server.wait().unwrap();
    computer.release();
    assert_eq!(master.hears(&id, "turn_ended"), "done: HOLD");
}
