//! Muting, ending and replacing workers. `relay.rs` runs the same stories between two computers.

use rustix::process::Signal;
use serde_json::json;

use crate::support::agent::Agent;
use crate::support::postgres::Database;
use crate::support::workers::{Computer, Master, signal};
use crate::support::{Home, Run, eventually};

pub fn mute_story(master: &Master) {
    let (done, other) = (master.idle_worker(), master.idle_worker());
    master.send(&done, "pending");
    master.sees(&done, "done: pending");
    master.on("stop_notifications", &done);
    master.on("get_session_data", &done);
    master.send(&done, "unheard");
    master.sees(&done, "done: unheard");
    master.send(&other, "heard");
    assert_eq!(master.hears(&other, "turn_ended"), "done: heard");

    master.ok("send_message", json!({"session_id": done, "message": "again", "listen": true}));
    assert_eq!(master.hears(&done, "turn_ended"), "done: again");
}

pub fn end_story(master: &Master) {
    let (computer, id) = (master.target, master.idle_worker());
    assert_eq!(master.ok("list_sessions", json!({}))["sessions"][0]["session_id"], id);
    assert_eq!(master.on("end_session", &id)["outcome"], "completed");
    assert_eq!(computer.logged(&id, "left"), [true]);
    let session = computer.show(&id);
    assert_eq!(
        [&session["state"], &session["outcome"], &session["working_on"]],
        ["ended", "completed", "Fix the cart"]
    );
    assert_eq!(master.ok("list_sessions", json!({}))["sessions"], json!([]));

    assert!(master.on("end_session", &id)["message"].as_str().unwrap().contains("already ended"));
    assert_eq!(master.on("get_session_data", &id)["state"], "ended");
    master.on("stop_notifications", &id);
    master.assert_refuses("send_message", json!({"session_id": id, "message": "hi"}), "has ended");
    master.hears_nothing();
    computer.assert_nothing_left_of(&[id]);
}

pub fn replace_story(master: &Master) {
    let (computer, old) = (master.target, master.start("migrate the prices and HOLD"));
    computer.prompt(&old, 0);
    assert_eq!(master.on("end_session", &old)["outcome"], "abandoned");
    assert_eq!(computer.column(&["threads"], "id"), [&*old]);

    let started = master.ok(
        "start_session",
        master.task(json!({"title": "Go on", "message": "carry on", "continue_from": old})),
    );
    let new = started["session_id"].as_str().unwrap();
    master.hears(new, "turn_ended");
    let prompt = computer.prompt(new, 0);
    assert!(
        prompt.contains("carry on")
            && prompt.contains(&old)
            && prompt.contains("Task: Fix the cart"),
        "{prompt}"
    );
    assert!(computer.list(&["threads"]).is_empty());
}

pub fn fifty_cycles(master: &Master) {
    let cycle = |number| {
        // Some are ended while they start, and some after a turn.
        let id = if number % 10 == 0 { master.idle_worker() } else { master.start("one") };
        master.on("end_session", &id);
        id
    };
    let ids: Vec<String> = (0..50).map(cycle).collect();
    master.target.assert_nothing_left_of(&ids);
    assert_eq!(master.target.column(&["sessions"], "state"), ["ended"; 50]);
}

#[test]
fn a_muted_worker_runs_on_unheard() {
    mute_story(&Computer::new().master());
}

#[test]
fn an_ended_worker_leaves_nothing() {
    end_story(&Computer::new().master());
}

#[test]
fn a_new_worker_takes_over_the_thread_and_the_only_place() {
    replace_story(&Computer::of(Home::new().with("ORION_WORKER_LIMIT", "1"), "").master());
}

#[test]
fn fifty_workers_leave_nothing() {
    fifty_cycles(&Computer::new().master());
}

#[test]
fn a_worker_that_will_not_exit_is_killed_with_all_it_started_and_no_other() {
    let computer = Computer::of(Home::new().with("ORION_WORKER_GRACE_MS", "100"), "");
    let master = computer.master();
    let (other, id) = (master.idle_worker(), master.start("LITTER"));
    master.hears(&id, "turn_ended");
    let mut pids = computer.first_logged(&id, "children").as_array().unwrap().clone();
    pids.push(computer.first_logged(&id, "pid"));
    assert!(pids.iter().all(|pid| computer.is_alive(pid)));
    master.on("end_session", &id);
    assert!(!pids.iter().any(|pid| computer.is_alive(pid)));
    assert_eq!(computer.show(&id)["state"], "ended");
    master.send(&other, "two");
    master.hears(&other, "turn_ended");
}

#[test]
fn a_death_is_heard_once_even_if_the_keeper_and_tmux_died_too() {
    for everything in [false, true] {
        let computer = Computer::new();
        let master = computer.master();
        let id = master.start("HOLD");
        computer.prompt(&id, 0);
        if everything {
            computer
                .processes(&format!("workers keep {id}"))
                .iter()
                .for_each(|keeper| signal(keeper, Signal::KILL));
            computer.tmux(&["kill-server"]).ok();
        } else {
            signal(&computer.first_logged(&id, "pid"), Signal::KILL);
        }
        master.hears(&id, "died");
        master.hears_nothing();
        assert_eq!(master.on("end_session", &id)["outcome"], "abandoned");
        computer.assert_nothing_left_of(&[id]);
    }
}

#[test]
fn a_worker_that_exits_is_heard_to_end_once_and_cleared_away() {
    let computer = Computer::new();
    let master = computer.master();
    let id = master.start("QUIT");
    master.hears(&id, "ended");
    eventually("it is cleared away", || (computer.count("listeners") == 0).then_some(()));
    computer.assert_nothing_left_of(&[id]);
}

#[test]
fn a_killed_keeper_is_replaced() {
    let computer = Computer::new();
    let master = computer.master();
    let id = master.idle_worker();
    signal(&computer.processes(&format!("workers keep {id}"))[0], Signal::KILL);
    master.send(&id, "two");
    assert_eq!(master.hears(&id, "turn_ended"), "done: two");
}

#[test]
fn other_listeners_hear_the_end_and_the_ended_worker_stops_listening() {
    let computer = Computer::new();
    let (master, watcher) =
        (computer.master(), computer.master_as("CLAUDE_CODE_SESSION_ID", "watcher"));
    let (id, other) = (master.idle_worker(), master.idle_worker());
    watcher.on("get_session_data", &id);
    computer.master_as("ORION_WORKER_ID", &id).on("get_session_data", &other);
    assert_eq!(computer.count("listeners"), 4);
    master.on("end_session", &id);
    watcher.hears(&id, "ended");
    master.hears_nothing();
    assert_eq!(computer.count("listeners"), 1);
}

#[test]
fn a_worker_keeps_its_id_and_listeners_across_clear() {
    let computer = Computer::new();
    let master = computer.master();
    let id = master.start("CLEAR");
    master.hears(&id, "turn_ended");
    master.send(&id, "two");
    master.hears(&id, "turn_ended");
    master.sees(&id, "done: two");
    master.on("end_session", &id);
    assert_eq!(computer.column(&["sessions"], "state"), ["ended"; 2]);
}

#[test]
fn a_session_that_we_did_not_start_can_be_heard_but_not_messaged_or_ended() {
    let computer = Computer::new();
    let (master, mut agent) = (computer.master(), computer.agent());
    agent.start();
    master.assert_refuses("end_session", json!({"session_id": agent.id}), "not a worker");
    master.assert_refuses(
        "send_message",
        json!({"session_id": agent.id, "message": "hi"}),
        "not a worker",
    );
    master.assert_refuses("end_session", json!({"session_id": "nobody"}), "no session");
    assert_eq!(master.on("get_session_data", &agent.id)["state"], "idle");
    agent.prompt("Fix the cart");
    agent.says("Fixed.");
    for _ in 0..2 {
        agent.fire("stop-turn", "Stop", json!({"last_assistant_message": "Fixed."}));
    }
    assert_eq!(master.hears(&agent.id, "turn_ended"), "Fixed.");
    agent.kill();
    master.hears(&agent.id, "died");
    computer.assert_nothing_left_of(&[]);
}

#[test]
fn a_worker_whose_session_was_forgotten_can_still_be_ended() {
    let computer = Computer::new();
    let master = computer.master();
    let id = master.idle_worker();
    computer.ok(&["forget", &id]);
    master.assert_refuses(
        "send_message",
        json!({"session_id": id, "message": "hi"}),
        "was forgotten",
    );
    assert_eq!(master.ok("list_sessions", json!({}))["sessions"][0]["session_id"], id);
    master.on("end_session", &id);
    computer.assert_nothing_left_of(&[id]);
}

#[test]
fn a_death_reaches_the_shared_database() {
    let database = Database::new();
    let computer = Computer::of(Home::new().with("ORION_DATABASE_URL", database.url()), "");
    let id = computer.master().start("HOLD");
    computer.prompt(&id, 0);
    signal(&computer.first_logged(&id, "pid"), Signal::KILL);
    eventually("the outcome is shared", || {
        (database.rows("SELECT outcome FROM sessions") == ["abandoned"]).then_some(())
    });
}

#[test]
fn a_caller_goes_on_listening_after_its_own_clear() {
    let computer = Computer::new();
    let (before, after) = (computer.agent(), computer.agent());
    let fire = |agent: &Agent, hook, event, fields| {
        let mut command = agent.command(hook);
        command.env("CLAUDE_PID", std::process::id().to_string());
        Run::of(&mut command, agent.payload(event, fields)).ok();
    };
    fire(&before, "session-register", "SessionStart", json!({"source": "startup"}));
    let master = computer.master();
    let id = master.start("one");
    fire(&before, "end-cleanup", "SessionEnd", json!({"reason": "clear"}));
    fire(&after, "session-register", "SessionStart", json!({"source": "clear"}));
    assert_eq!(master.hears(&id, "turn_ended"), "done: one");
}

#[test]
fn a_paste_gets_its_enter_though_its_keeper_was_killed() {
    let computer = Computer::of(Home::new(), "--lines");
    let master = computer.master();
    let id = master.idle_worker();
    let keeper = &computer.processes(&format!("workers keep {id}"))[0];
    master.send(&id, "two");
    let note = computer.orion.join("workers").join(&id).join("pasted.json");
    // On a busy machine the moment may pass unseen.
    eventually("the paste", || {
        (note.exists() || computer.logged(&id, "prompt").len() > 1).then_some(())
    });
    signal(keeper, Signal::KILL);
    assert_eq!(master.hears(&id, "turn_ended"), "done: two");
}
