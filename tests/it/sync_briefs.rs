//! Briefs in a shared database.

use serde_json::{Value, json};

use crate::brief::{assert_whole, brief, unfinished_work};
use crate::support::Home;
use crate::support::postgres::Database;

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
