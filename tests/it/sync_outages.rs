//! No failure of the network or the server loses a row or holds a hook up.

use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::support::agent::context;
use crate::support::cluster::{Cluster, PASSWORD};
use crate::support::postgres::Database;
use crate::support::{Home, Run, eventually, start};

/// Takes connections and never answers.
struct SilentServer {
    listener: TcpListener,
    callers: Vec<TcpStream>,
}

impl SilentServer {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { listener, callers: Vec::new() }
    }

    fn url(&self) -> String {
        format!(
            "postgresql://ann:{PASSWORD}@{}/memory?connect_timeout=60",
            self.listener.local_addr().unwrap()
        )
    }

    fn connections(&mut self) -> usize {
        self.callers.extend(self.listener.incoming().map_while(Result::ok));
        self.callers.len()
    }
}

#[test]
fn with_a_silent_server_each_hook_answers_from_the_store_and_later_ones_back_off() {
    let mut servers = Vec::new();
    for hook in ["session-register", "session-start-continuity", "end-cleanup", "outcome"] {
        let (mut server, home) = (SilentServer::new(), Home::new());
        home.abandon("left", "Add tax");
        let home = home.with("ORION_DATABASE_URL", server.url()).with("ORION_DEADLINE_MS", "4000");
        // At its deadline a hook would say that instead.
        let reply =
            Run::of(&mut home.command(&[hook]), json!({"sessionId": "s"}).to_string()).ok().json();
        assert!(reply["error"].as_str().unwrap().contains("did not answer in time"), "{reply}");
        assert_eq!(context(&reply).contains("Add tax"), hook == "session-start-continuity");
        eventually("the worker's one try", || (server.connections() == 2).then_some(()));

        for later in ["session-start-continuity", "prompt-submit", "stop-turn", "outcome"] {
            Run::of(&mut home.command(&[later]), json!({"sessionId": "s"}).to_string()).ok();
        }
        assert_eq!(home.show("s")["state"], "ended");
        servers.push((server, home));
    }
    assert!(servers.iter_mut().all(|(server, _)| server.connections() == 2));
}

#[test]
fn an_end_is_kept_when_the_server_is_silent_and_the_store_locked() {
    let server = SilentServer::new();
    let home = Home::new().with("ORION_DATABASE_URL", server.url());
    home.ok(&["threads"]);
    let store = home.store();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    let home = home.with("ORION_DEADLINE_MS", "3000");
    assert!(home.abandon("s", "Add tax")["error"].as_str().unwrap().contains("kept for later"));
    drop(store);
    assert_eq!(home.column(&["threads"], "working_on"), ["Add tax"]);
}

#[test]
fn per_turn_hooks_do_not_wait_for_the_server() {
    let mut server = SilentServer::new();
    let home = Home::new().with("ORION_DATABASE_URL", server.url());
    for hook in ["pre-tool", "notify", "prompt-submit", "stop-turn"] {
        home.hook(hook, json!({"sessionId": "s", "userMessage": "Add tax"}));
    }
    eventually("the one worker", || (server.connections() == 1).then_some(()));
}

#[test]
fn writes_wait_out_an_outage_and_doctor_shows_them() {
    let mut cluster = Cluster::start();
    let database = Database::on(&cluster, "memory");
    let home = Home::sharing("laptop", &database.url());
    home.abandon("before", "Add tax");
    cluster.stop();
    assert!(
        home.abandon("during", "Add shipping")["error"]
            .as_str()
            .unwrap()
            .contains("Connection refused")
    );
    home.ok(&["learnings", "add", "Prices are in cents"]);
    assert!(home.run(&["sync"]).failed().contains("unavailable"));
    let findings = home.sync_findings();
    for expected in [
        "fail: PostgreSQL at postgres@127.0.0.1",
        "Connection refused",
        "2 changes waiting",
        "last sync: just now",
    ] {
        assert!(findings.contains(expected), "{findings}");
    }

    cluster.resume();
    home.abandon("backing-off", "Add refunds");
    assert_eq!(database.rows("SELECT id FROM sessions"), ["before"]);
    home.store()
        .execute(
            "UPDATE databases SET failure = json_set(failure, '$.at', (failure->>'at') - 60000)",
            [],
        )
        .unwrap();
    assert_eq!(home.abandon("after", "Add coupons")["message"], "Session cleaned up");
    assert_eq!(
        database.rows("SELECT count(*), (SELECT count(*) FROM archival_memory) FROM sessions"),
        ["4|1"]
    );
    assert!(
        home.sync_findings().contains("0 changes waiting")
            && !home.sync_findings().contains("fail")
    );
}

#[test]
fn queued_work_carries_its_database_but_no_password() {
    let mut cluster = Cluster::start();
    let (by_socket, by_password) =
        (Database::on(&cluster, "by_socket"), Database::on(&cluster, "by_password"));
    let urls = [
        format!(
            "host={} port={} user=postgres dbname=by_socket",
            cluster.dir.display(),
            cluster.port
        ),
        by_password.url(),
    ];
    let home = Home::new();
    urls.iter().for_each(|url| drop(home.ok(&["migrate", url])));
    cluster.stop();
    for (id, url) in ["a", "b"].iter().zip(&urls) {
        let payload = json!({"sessionId": id, "projectDir": format!("/{id}")}).to_string();
        Run::of(home.command(&["stop-turn", "--strict"]).env("DATABASE_URL", url), payload).ok();
        Run::of(home.command(&["process-turn"]).env("DATABASE_URL", url), "").ok();
    }
    cluster.resume();
    home.ok(&["process-turn"]);
    assert_eq!(by_socket.rows("SELECT id FROM sessions"), ["a"]);
    assert_eq!(by_password.rows("SELECT count(*) FROM sessions"), ["0"]);
    assert!(
        home.sync_findings()
            .contains("by_password, another project's DATABASE_URL: backlog: 1 change")
    );
    Run::of(home.command(&["process-turn"]).env("DATABASE_URL", &urls[1]), "").ok();
    assert_eq!(by_password.rows("SELECT id FROM sessions"), ["b"]);
    for file in std::fs::read_dir(&home.orion).unwrap().flatten() {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains(PASSWORD),
            "{file:?}"
        );
    }
}

#[test]
fn a_wrong_password_is_named_as_the_cause_and_never_shown() {
    let cluster = Cluster::start();
    let home = Home::sharing("laptop", &cluster.url().replace(PASSWORD, "wrong-horse"));
    let said = [
        home.abandon("s", "Add tax").to_string(),
        home.run(&["sync"]).failed(),
        home.run(&["doctor"]).stdout,
        std::fs::read_to_string(home.orion.join("orion-hook.log")).unwrap(),
    ];
    for said in said {
        assert!(
            said.contains("password authentication failed") && !said.contains("wrong-horse"),
            "{said}"
        );
    }
}

#[test]
fn a_refused_row_is_set_aside_and_holds_up_no_other() {
    let (database, home) = (Database::new(), Home::new());
    for (id, task) in [("a", "Add tax"), ("b", "Forbidden"), ("c", "Add shipping")] {
        home.abandon(id, task);
    }
    let home = home.with("ORION_DATABASE_URL", database.url());
    home.ok(&["migrate"]);
    database
        .execute("ALTER TABLE sessions ADD CONSTRAINT polite CHECK (working_on <> 'Forbidden')");
    assert!(
        home.abandon("d", "Add refunds")["message"].as_str().unwrap().contains("refused 1 row")
    );
    assert_eq!(home.abandon("e", "Add coupons")["message"], "Session cleaned up");
    assert_eq!(database.rows("SELECT id FROM sessions ORDER BY 1"), ["a", "c", "d", "e"]);
    for said in [home.sync_findings(), home.run(&["sync"]).failed()] {
        assert!(said.contains("session b") && said.contains("polite"), "{said}");
    }
    database.execute("ALTER TABLE sessions DROP CONSTRAINT polite");
    home.ok(&["sync"]);
    assert_eq!(database.rows("SELECT count(*) FROM sessions"), ["5"]);
}

#[test]
fn every_acknowledged_write_arrives_once_while_the_server_and_our_processes_are_killed() {
    const SESSIONS: usize = 32;
    const STEPS: [&str; 4] = ["session-register", "stop-turn", "end-cleanup", "outcome"];
    let mut cluster = Cluster::start();
    let database = Database::on(&cluster, "memory");
    let homes = ["laptop", "desktop"].map(|name| Home::sharing(name, &database.url()));
    let (acknowledged, kills, done) =
        (Mutex::new(Vec::new()), AtomicUsize::new(0), AtomicBool::new(false));
    // Whether the command ran to its end. A third are killed, at a moment spread over how long they take.
    let survives = |home: &Home, args: &[&str], stdin: String, random: &mut fastrand::Rng| {
        let mut child = start(&mut home.command(args), stdin);
        if random.u8(..3) == 0 {
            std::thread::sleep(Duration::from_millis(1 << random.u32(..11)));
            child.kill().unwrap();
        }
        let run = Run::wait(child);
        kills.fetch_add(usize::from(run.code.is_none()), Ordering::Relaxed);
        run.code == Some(0)
    };
    let play = |n: usize| {
        let (home, mut random) = (&homes[n % 2], fastrand::Rng::with_seed(n as u64));
        for (step, hook) in STEPS.iter().enumerate() {
            let payload = json!({"sessionId": format!("s{n:02}"), "workingOn": format!("Step {step}"),
                "learnings": [format!("lesson{n:02}x{step}")]});
            while !survives(home, &[hook], payload.to_string(), &mut random) {}
            acknowledged.lock().unwrap().push(format!("lesson{n:02}x{step}"));
            // Hooks back off after the first failure; this keeps pushes in flight.
            survives(home, &["sync"], String::new(), &mut random);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for progress in (1..=5).map(|n| n * SESSIONS * STEPS.len() / 6) {
                while acknowledged.lock().unwrap().len() < progress && !done.load(Ordering::Relaxed)
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                cluster.kill_and_restart();
            }
        });
        let sessions: Vec<_> = (0..SESSIONS).map(|n| scope.spawn(move || play(n))).collect();
        let results: Vec<_> = sessions.into_iter().map(|session| session.join()).collect();
        done.store(true, Ordering::Relaxed);
        results.into_iter().for_each(Result::unwrap);
    });
    assert!(kills.into_inner() > 0);

    [0, 1, 0].iter().for_each(|n| drop(homes[*n].ok(&["sync"])));
    let mut lessons = acknowledged.into_inner().unwrap();
    lessons.sort();
    assert_eq!(database.rows("SELECT content FROM archival_memory ORDER BY 1"), lessons);
    let ended: Vec<_> = (0..SESSIONS).map(|n| format!("s{n:02}|Step 3|completed")).collect();
    assert_eq!(database.rows("SELECT id, working_on, outcome FROM sessions ORDER BY 1"), ended);
    for home in &homes {
        assert_eq!(home.column(&["sessions"], "working_on"), ["Step 3"; SESSIONS]);
        assert_eq!(home.column(&["learnings"], "times_seen"), vec![1; lessons.len()]);
    }
}
