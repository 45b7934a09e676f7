//! Restores, snapshots, standbys and wrong clocks.

use std::process::Command;

use crate::support::Home;
use crate::support::cluster::{Cluster, run};
use crate::support::postgres::{Database, REQUIREMENT_SCHEMA};

fn two_computers(database: &Database) -> (Home, Home) {
    (Home::sharing("laptop", &database.url()), Home::sharing("desktop", &database.url()))
}

fn sync(homes: &[&Home]) {
    for home in homes {
        home.ok(&["sync"]);
    }
}

#[test]
fn edits_outlast_the_restore_of_an_older_dump() {
    let database = Database::new();
    let (laptop, desktop) = two_computers(&database);
    let edited = laptop.add_learning("Prices are in cents", &[]);
    let pinned = laptop.add_learning("Dates are stored as UTC", &[]);
    let forgotten = laptop.add_learning("The vault is behind the painting", &[]);
    sync(&[&laptop, &desktop]);
    let dump = database.dump();
    laptop.ok(&["learnings", "edit", &edited, "Prices are in whole cents"]);
    laptop.ok(&["learnings", "pin", &pinned]);
    laptop.ok(&["forget", &forgotten]);
    sync(&[&laptop]);

    database.restore(&dump);
    sync(&[&desktop, &laptop, &desktop]);
    for home in [&laptop, &desktop] {
        assert_eq!(home.in_use(), ["Dates are stored as UTC", "Prices are in whole cents"]);
        assert_eq!(home.column(&["learnings"], "pinned"), [true, false]);
    }
    assert_eq!(database.rows("SELECT count(*) FROM archival_memory"), ["2"]);
}

#[test]
fn a_stale_computer_that_fills_an_emptied_database_reverts_nothing() {
    let database = Database::new();
    let (laptop, stale) = two_computers(&database);
    let id = laptop.add_learning("Prices are in cents", &[]);
    sync(&[&laptop, &stale]);
    laptop.ok(&["learnings", "edit", &id, "Prices are in whole cents"]);
    sync(&[&laptop]);
    database.empty();
    sync(&[&stale, &laptop, &stale]);
    assert_eq!(laptop.in_use(), ["Prices are in whole cents"]);
    assert_eq!(stale.in_use(), ["Prices are in whole cents"]);
}

#[test]
fn a_server_that_went_back_to_a_disk_snapshot_is_filled_again() {
    let mut cluster = Cluster::start();
    let database = Database::on(&cluster, "team");
    let (laptop, desktop) = two_computers(&database);
    laptop.add_learning("Prices are in cents", &[]);
    sync(&[&laptop, &desktop]);
    let (data, snapshot) = (cluster.dir.join("data"), cluster.dir.join("snapshot"));
    cluster.stop();
    run(Command::new("cp").arg("-a").args([&data, &snapshot]));
    cluster.resume();
    laptop.add_learning("Dates are stored as UTC", &[]);
    sync(&[&laptop]);

    cluster.stop();
    std::fs::rename(&data, cluster.dir.join("lost")).unwrap();
    std::fs::rename(&snapshot, &data).unwrap();
    cluster.resume();
    database.execute(&"BEGIN; SELECT txid_current(); COMMIT;".repeat(200));
    desktop.add_learning("Invoices need a tax number", &[]);
    sync(&[&desktop, &laptop, &desktop]);
    assert_eq!(laptop.in_use().len(), 3);
    assert_eq!(desktop.in_use().len(), 3);
}

/// Loses a learning and a session by `set_back`, with no restart of the server.
fn assert_filled_again(copy: impl Fn(&Database), set_back: impl Fn(&Database)) {
    let database = Database::new();
    let (laptop, desktop) = two_computers(&database);
    laptop.add_learning("Prices are in cents", &[]);
    laptop.abandon("early", "Add a cart");
    sync(&[&laptop, &desktop]);
    copy(&database);
    laptop.add_learning("Dates are stored as UTC", &[]);
    laptop.abandon("late", "Add tax");
    sync(&[&laptop]);
    set_back(&database);
    assert_eq!(database.rows("SELECT id FROM sessions"), ["early"]);

    // A hook comes first, and must not leave a new mark over the loss.
    laptop.abandon("after", "Add shipping");
    sync(&[&laptop, &desktop]);
    assert_eq!(database.rows("SELECT id FROM sessions ORDER BY id"), ["after", "early", "late"]);
    assert_eq!(desktop.in_use().len(), 2);
    assert_eq!(laptop.run(&["sync", "--json"]).ok().json()["pushed"], 0);
}

#[test]
fn a_database_that_was_swapped_for_an_older_copy_is_filled_again() {
    assert_filled_again(
        |db| db.on_server(&format!("CREATE DATABASE {0}_old TEMPLATE {0}", db.name)),
        |db| {
            db.on_server(&format!("DROP DATABASE {} WITH (FORCE)", db.name));
            db.on_server(&format!("ALTER DATABASE {0}_old RENAME TO {0}", db.name));
        },
    );
}

#[test]
fn tables_whose_older_rows_were_put_back_are_filled_again() {
    let each_table = |database: &Database, sql: &str| {
        for table in ["sessions", "archival_memory", "orion_marks"] {
            database.execute(&sql.replace("{}", table));
        }
    };
    assert_filled_again(
        |db| each_table(db, "CREATE TABLE old_{} AS TABLE {}"),
        |db| each_table(db, "DELETE FROM {}; INSERT INTO {} TABLE old_{}"),
    );
}

#[test]
fn a_standby_is_refused_by_name() {
    let mut cluster = Cluster::start();
    let home = Home::sharing("laptop", &cluster.url());
    home.ok(&["sync"]);
    cluster.stop();
    cluster.write("data/standby.signal", "");
    cluster.resume();
    let error = home.run(&["sync"]).failed();
    assert!(error.contains("standby"), "{error}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_session_from_a_fast_clock_can_be_completed_elsewhere() {
    let database = Database::new();
    let (fast, right) = two_computers(&database);
    let fast = fast.with_clock("+2h");
    fast.abandon("moving", "Migrate the billing tables");
    sync(&[&fast, &right]);
    right.hook("session-register", serde_json::json!({"sessionId": "moving"}));
    right.hook("outcome", serde_json::json!({"sessionId": "moving", "outcome": "completed"}));
    sync(&[&right, &fast, &right]);
    assert_eq!(right.show("moving")["outcome"], "completed");
    assert_eq!(fast.show("moving")["outcome"], "completed");
}

#[test]
fn no_row_of_ours_asks_continuous_claude_for_a_paid_extraction() {
    const COLUMN: &str = "ALTER TABLE sessions ADD memory_extracted_at TIMESTAMP;";
    const WAITING: &str = "SELECT id FROM sessions WHERE memory_extracted_at IS NULL";
    for is_added_later in [false, true] {
        let database = Database::with(REQUIREMENT_SCHEMA);
        if !is_added_later {
            database.execute(COLUMN);
        }
        database.execute("INSERT INTO sessions (id, project) VALUES ('theirs', '/shop')");
        let home = Home::sharing("laptop", &database.url());
        home.say("Add tax to the cart total");
        sync(&[&home]);
        if is_added_later {
            database.execute(COLUMN);
            sync(&[&home]);
        }
        assert_eq!(database.rows("SELECT count(*) FROM sessions"), ["2"]);
        assert_eq!(database.rows(WAITING), ["theirs"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn what_a_slow_clock_forgot_does_not_come_back_with_a_restore() {
    let database = Database::new();
    let (laptop, slow) = two_computers(&database);
    let slow = slow.with_clock("-3h");
    let id = laptop.add_learning("The vault is behind the painting", &[]);
    sync(&[&laptop, &slow]);
    let dump = database.dump();
    slow.ok(&["forget", &id]);
    sync(&[&slow, &laptop]);

    database.restore(&dump);
    sync(&[&laptop, &slow]);

    assert!(laptop.in_use().is_empty() && slow.in_use().is_empty());
    assert_eq!(database.rows("SELECT count(*) FROM archival_memory"), ["0"]);
}
