//! Workers on another computer: two homes, a relay and a real Redis.

use std::process::{Child, Stdio};

use redis::cmd;
use redis::streams::StreamRangeReply;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::redis::{Network, Redis};
use crate::support::workers::{Computer, Master, signal};
use crate::support::{Home, Run, eventually};
use crate::workers_lifecycle::{end_story, fifty_cycles, mute_story, replace_story};

const KEY: &str = "a made-up key for these tests";
const REQUESTS: &str = "orion-hook:requests:desk";

fn home(url: &str, name: &str) -> Home {
    let home = Home::new()
        .with("ORION_REDIS_URL", url)
        .with("ORION_RELAY_KEY", KEY)
        .with("ORION_COMPUTER", name);
    let roots = home.project.clone();
    home.with("ORION_RELAY_ROOTS", roots)
}

struct Relay(Child);

impl Relay {
    /// Returns once it answers `caller`.
    fn start(desk: &Home, caller: &Home) -> Self {
        let relay = Self(desk.command(&["relay"]).stderr(Stdio::null()).spawn().unwrap());
        await_answer(caller);
        relay
    }

    fn signal(&self, which: Signal) {
        signal(&json!(self.0.id()), which);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn await_answer(caller: &Home) {
    eventually("the relay answers", || {
        (caller.run(&["workers", "--computer", "desk"]).code == Some(0)).then_some(())
    });
}

/// `desk` runs a relay, and `laptop` only calls.
struct Pair {
    relay: Option<Relay>,
    laptop: Computer,
    desk: Computer,
    redis: Redis,
}

impl Pair {
    fn new() -> Self {
        let redis = Redis::new();
        let [laptop, desk] =
            ["laptop", "desk"].map(|name| Computer::of(home(&redis.url, name), ""));
        Self { relay: Some(Relay::start(&desk, &laptop)), laptop, desk, redis }
    }

    fn master(&self) -> Master<'_> {
        self.laptop.master_of(&self.desk)
    }

    fn restart_relay(&mut self) {
        self.relay = None;
        self.relay = Some(Relay::start(&self.desk, &self.laptop));
    }

    /// Starts a worker from a shell, with the relay stopped until its request has been copied.
    fn overhear_start(&self, meanwhile: impl FnOnce(&mut Child)) -> String {
        let (relay, project) = (self.relay.as_ref().unwrap(), self.desk.project.to_str().unwrap());
        relay.signal(Signal::STOP);
        let mut call = crate::support::start(
            &mut self.laptop.command(&[
                "workers",
                "start",
                "--computer",
                "desk",
                "--project",
                project,
                "one",
            ]),
            "",
        );
        let request = eventually("the request is posted", || {
            self.redis
                .query::<StreamRangeReply>(cmd("XRANGE").arg(REQUESTS).arg("-").arg("+"))
                .ids
                .first()?
                .get("envelope")
        });
        meanwhile(&mut call);
        relay.signal(Signal::CONT);
        call.wait().unwrap();
        request
    }

    /// Returns once the relay has dealt with the request.
    fn post(&self, request: &str) {
        self.redis.query::<()>(cmd("XADD").arg(REQUESTS).arg("*").arg("envelope").arg(request));
        await_answer(&self.laptop);
    }

    fn refusals(&self, cause: &str) -> usize {
        std::fs::read_to_string(self.desk.orion.join("orion-hook.log"))
            .unwrap()
            .matches(cause)
            .count()
    }
}

#[test]
fn a_muted_worker_runs_on_unheard() {
    mute_story(&Pair::new().master());
}

#[test]
fn an_ended_worker_leaves_nothing() {
    end_story(&Pair::new().master());
}

#[test]
fn a_new_worker_takes_over_the_thread() {
    replace_story(&Pair::new().master());
}

#[test]
fn fifty_workers_leave_only_the_heartbeat() {
    let pair = Pair::new();
    fifty_cycles(&pair.master());
    pair.laptop.assert_nothing_left_of(&[]);
    assert_eq!(pair.redis.keys(), ["orion-hook:computers"]);
}

#[test]
fn with_a_relay_on_both_each_is_listed_and_news_comes_with_the_next_prompt() {
    let pair = Pair::new();
    let (_relay, agent) = (Relay::start(&pair.laptop, &pair.laptop), pair.laptop.agent());
    eventually("the laptop is listed", || {
        pair.desk.ok(&["workers", "computers"]).contains("laptop").then_some(())
    });
    pair.laptop.call_as(&agent);
    let computers = pair.master().ok("list_computers", json!({}))["computers"].clone();
    assert_eq!(
        [&computers[0]["name"], &computers[1]["name"], &computers[2]],
        [&json!("laptop"), &json!("desk"), &Value::Null]
    );
    let id = pair.master().start("one");
    eventually("the notification arrives", || {
        (pair.laptop.count("notifications") == 1).then_some(())
    });
    assert!(agent.prompt("Any news?").contains(&format!("{id} on desk, turn_ended: done: one")));
    assert!(!pair.desk.first_logged(&id, "environment").to_string().contains(KEY));
}

#[test]
fn another_computer_reaches_only_workers_under_the_roots() {
    let pair = Pair::new();
    let (master, desk) = (pair.master(), &pair.desk);
    let outside = desk.write("shop-private/file", "").parent().unwrap().to_owned();
    std::os::unix::fs::symlink(&outside, desk.project.join("link")).unwrap();
    for dir in [outside.clone(), desk.project.join("link"), desk.project.join(".."), ".".into()] {
        master.assert_refuses(
            "start_session",
            master.task(json!({"project_dir": dir})),
            "ORION_RELAY_ROOTS",
        );
    }
    let (person, private) = (
        desk.agent(),
        desk.ok(&["workers", "start", "--project", outside.to_str().unwrap(), "one"]),
    );
    person.start();
    assert_eq!(master.ok("list_sessions", json!({}))["sessions"], json!([]));
    for id in [&person.id, private.trim()] {
        for tool in ["get_session_data", "send_message", "stop_notifications", "end_session"] {
            master.assert_refuses(
                tool,
                json!({"session_id": id, "message": "hi"}),
                "no worker under",
            );
        }
        master.assert_refuses(
            "start_session",
            master.task(json!({"continue_from": id})),
            "no worker under",
        );
    }
}

#[test]
fn a_request_acts_once_and_not_if_altered_or_unsigned() {
    let mut pair = Pair::new();
    let request = pair.overhear_start(|_| {});
    pair.post(&request);
    pair.restart_relay();
    pair.post(&request);
    assert_eq!(pair.refusals("carried out before") + pair.refusals("has expired"), 2);
    pair.post(&request.replace("\"one\"", "\"two\""));
    pair.post("junk");
    assert_eq!((pair.refusals("another key"), pair.refusals("not signed")), (1, 1));
    assert_eq!(pair.desk.count("workers"), 1);
}

#[test]
fn a_request_that_was_given_up_on_does_not_run_later() {
    let pair = Pair::new();
    pair.overhear_start(|call| assert_eq!(call.wait().unwrap().code(), Some(1)));
    eventually("it is refused", || {
        (pair.desk.orion.join("orion-hook.log").exists() && pair.refusals("has expired") == 1)
            .then_some(())
    });
    assert_eq!(pair.desk.count("workers"), 0);
}

#[test]
fn the_relay_needs_the_key_and_a_name_of_its_own() {
    let pair = Pair::new();
    let other = || home(&pair.redis.url, "desk");
    assert!(
        other().with("ORION_RELAY_KEY", "").run(&["relay"]).failed().contains("ORION_RELAY_KEY")
    );
    assert!(other().run(&["relay"]).failed().contains("ORION_COMPUTER"));
    assert!(pair.desk.run(&["relay"]).failed().contains("already runs"));
    let stranger = home(&pair.redis.url, "laptop").with("ORION_RELAY_KEY", "another made-up key");
    assert!(stranger.run(&["workers", "--computer", "desk"]).failed().contains("another key"));
    assert!(pair.laptop.run(&["workers", "--computer", "attic"]).failed().contains("offline"));
}

#[test]
fn doctor_says_whether_the_relay_runs() {
    let pair = Pair::new();
    let status = |home: &Home| {
        let findings = home.run(&["doctor", "--json"]).json();
        findings.as_array().unwrap().iter().find(|finding| finding["check"] == "relay").unwrap()["status"]
            .clone()
    };
    assert_eq!([status(&pair.desk), status(&pair.laptop)], ["ok", "warn"]);
    pair.redis.set(Network::Down);
    assert_eq!(status(&pair.desk), "fail");
}

#[test]
fn an_outage_is_an_error_that_spares_local_workers_and_loses_no_notification() {
    let pair = Pair::new();
    let (master, local) = (pair.master(), pair.laptop.master());
    let id = master.start("HOLD");
    pair.desk.prompt(&id, 0);
    for network in [Network::Silent, Network::Down] {
        pair.redis.set(network);
        master.assert_refuses("get_session_data", json!({"session_id": id}), "cannot use Redis");
        let waited = master.ok("wait_for_notifications", json!({"timeout_seconds": 0}));
        assert!(waited["message"].as_str().unwrap().contains("Redis"), "{waited}");
    }
    local.on("end_session", &local.idle_worker());
    pair.desk.release();
    pair.desk.master().sees(&id, "done: HOLD");
    pair.redis.lose_data();
    pair.redis.set(Network::Up);
    assert_eq!(master.hears(&id, "turn_ended"), "done: HOLD");
    signal(&pair.desk.first_logged(&id, "pid"), Signal::KILL);
    master.hears(&id, "died");
}

#[test]
fn an_end_that_takes_longer_than_the_callers_patience_is_awaited() {
    let pair = Pair::new();
    let master = pair.master();
    let id = master.start("LITTER");
    master.hears(&id, "turn_ended");
    assert_eq!(master.on("end_session", &id)["state"], "ended");
}

#[test]
fn rediss_is_verified() {
    let (redis, files) = (Redis::new(), Home::new());
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 1 -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    Run::of(files.program("openssl").args(request.split_whitespace()), "").ok();
    let certificate = files.project.join("cert.pem");
    let url = redis.tls_url(&certificate, &files.project.join("key.pem"));
    let [laptop, desk] =
        ["laptop", "desk"].map(|name| home(&url, name).with("SSL_CERT_FILE", &certificate));
    let _relay = Relay::start(&desk, &laptop);
    assert!(home(&url, "laptop").run(&["workers", "computers"]).failed().contains("certificate"));
}
