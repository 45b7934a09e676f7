//! Briefs in a shared database, also beside the first release.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::brief::{assert_whole, brief, unfinished_work};
use crate::support::postgres::Database;
use crate::support::{Home, Run};

const WITH_BRIEF: &str = "SELECT id FROM sessions t WHERE t::text LIKE '%keyed by country%'";

fn sync(homes: &[&Home]) {
    for home in homes {
        home.ok(&["sync"]);
    }
}

fn set_share_briefs(home: &Home, on: bool) {
    home.write(home.orion.join("config.toml"), format!("share_briefs = {on}\n"));
}

#[test]
fn a_brief_is_shared_only_while_the_setting_is_on_and_the_work_is_open() {
    let database = Database::new();
    let laptop = Home::sharing("laptop", &database.url());
    let desktop = Home::sharing("desktop", &database.url());
    let work = unfinished_work(&laptop);
    sync(&[&laptop, &desktop]);
    laptop.ok(&["process-turn"]);
    assert!(database.rows(WITH_BRIEF).is_empty());
    let bare = brief(&desktop, &work.id);
    assert_eq!(bare["plan"], Value::Null);
    assert!(bare["text"].as_str().unwrap().contains("Add tax to the cart total"));

    set_share_briefs(&laptop, true);
    sync(&[&laptop, &desktop]);
    assert_whole(&brief(&desktop, &work.id));
    assert!(desktop.ok(&["resume", &work.id, "--print"]).starts_with("claude "));

    set_share_briefs(&laptop, false);
    sync(&[&laptop, &desktop]);
    assert!(database.rows(WITH_BRIEF).is_empty());
    assert_eq!(brief(&desktop, &work.id)["plan"], Value::Null);

    set_share_briefs(&laptop, true);
    sync(&[&laptop]);
    assert_eq!(database.rows(WITH_BRIEF), [&*work.id]);
    work.user("B").edits("src/cart.py").runs("pytest -q").says("Done.");
    assert_eq!(laptop.import(&work)["outcome"], "completed");
    sync(&[&laptop]);
    assert!(database.rows(WITH_BRIEF).is_empty());
}

#[test]
fn a_pulled_brief_is_redacted_and_bounded_and_an_odd_one_stops_nothing() {
    let database = Database::new();
    let home = Home::sharing("laptop", &database.url());
    sync(&[&home]);
    let plan = format!("password = hunter2xyz9\n{}", "step ".repeat(50_000));
    let large = json!({"brief": {"plan": {"text": plan}}});
    database.execute(&format!(
        "INSERT INTO sessions (id, project, orion) \
         VALUES ('large', '/shop', '{large}'), ('odd', '/shop', '{{\"brief\": 7}}')"
    ));
    sync(&[&home]);
    let text = home.ok(&["brief", "large"]);
    assert!(text.contains("password = [REDACTED]") && text.len() < 10_000, "{text}");
    assert_eq!(brief(&home, "odd")["id"], "odd");
}

/// A computer that runs the first release.
pub struct Released {
    home: Home,
    binary: PathBuf,
}

impl Released {
    pub fn new(computer: &str, database: &Database) -> Self {
        let binary = std::env::var_os("ORION_TEST_RELEASED")
            .expect("set ORION_TEST_RELEASED to the binary of 0.1.0, or run `make test-release`");
        Self { home: Home::sharing(computer, &database.url()), binary: binary.into() }
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Run {
        Run::of(self.home.program(&self.binary).args(args), "").ok()
    }

    fn show(&self, id: &str) -> Value {
        self.ok(&["show", id, "--json"]).json()
    }

    /// Imports a session that was cut off, and returns its id.
    pub fn abandon(&self, task: &str) -> String {
        let transcript = self.home.transcript();
        transcript.user(task).calls("ExitPlanMode", json!({"plan": "Ask the bank first"}));
        self.ok(&["import", transcript.path.to_str().unwrap()]);
        transcript.id
    }
}

#[test]
#[ignore = "needs the binary of 0.1.0: run `make test-release`"]
fn the_first_release_and_this_one_sync_both_ways() {
    for old_sets_up in [true, false] {
        let database = Database::new();
        let old = Released::new("old", &database);
        let new = Home::sharing("new", &database.url());
        set_share_briefs(&new, true);
        if old_sets_up {
            old.ok(&["sync"]);
        }
        let exchange = || {
            new.ok(&["sync"]);
            assert_eq!(old.ok(&["sync", "--json"]).json()["refused"], 0);
            new.ok(&["sync"]);
        };

        let (open, closed) = (unfinished_work(&new), new.transcript());
        new.import(closed.user("Rename the invoice module"));
        new.ok(&["threads", "close", &closed.id]);
        new.ok(&["learnings", "add", "Prices are in cents"]);
        new.ok(&["sync"]);
        let theirs = old.abandon("Migrate the billing tables");
        old.ok(&["learnings", "add", "Dates are in UTC"]);
        exchange();
        assert_eq!(database.rows("SELECT version FROM orion_schema"), ["1"]);
        assert_eq!(database.rows(WITH_BRIEF), [&*open.id]);
        assert_eq!(old.show(&open.id)["working_on"], new.show(&open.id)["working_on"]);
        assert!(old.show(&closed.id)["closed_at"].is_string());
        assert_eq!(old.ok(&["threads", "--json"]).json().as_array().unwrap().len(), 2);
        assert_eq!(old.ok(&["learnings", "--json"]).json().as_array().unwrap().len(), 2);
        assert_eq!(new.list(&["learnings"]).len(), 2);
        assert_eq!(brief(&new, &theirs)["task"], "Migrate the billing tables");

        old.ok(&["threads", "close", &open.id]);
        new.ok(&["threads", "close", &theirs]);
        exchange();
        assert!(new.show(&open.id)["closed_at"].is_string());
        assert!(old.show(&theirs)["closed_at"].is_string());

        old.ok(&["forget", &open.id]);
        exchange();
        assert!(database.rows(WITH_BRIEF).is_empty());
        new.run(&["brief", &open.id]).failed();

        old.ok(&["process-turn"]);
        assert_eq!(brief(&old.home, &theirs)["plan"]["text"], "Ask the bank first", "upgraded");
    }
}
