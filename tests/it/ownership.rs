//! A row belongs to its person: what a colleague can and cannot do to it.

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::learnings::NONE;
use crate::support::postgres::Database;

const RULE: &str = "Never push to main here.";
const REVERSE: &str = "Always push to main here.";

fn person(name: &str, computer: &str, database: &Database) -> Home {
    Home::sharing(computer, &database.url())
        .with("ORION_PERSON", name)
        .with("ORION_SHARE_PROJECTS", "*")
}

fn team() -> (Database, Home, Home) {
    let database = Database::new();
    let (ann, bob) = (person("ann", "anns", &database), person("bob", "bobs", &database));
    (database, ann, bob)
}

fn sync(homes: &[&Home]) {
    for home in homes.iter().chain(homes) {
        home.ok(&["sync"]);
    }
}

fn only_id(home: &Home) -> String {
    let ids = home.column(&["learnings"], "id");
    assert_eq!(ids.len(), 1);
    ids[0].as_str().unwrap().to_owned()
}

fn carry(from: &Home, to: &Home) {
    let export = to.write("export.jsonl", from.ok(&["export", "--all"]));
    to.ok(&["import", export.to_str().unwrap()]);
}

#[test]
fn a_colleagues_session_is_erased_only_on_request_and_only_as_far_as_it_was_shared() {
    let (database, ann, bob) = team();
    let id = ann.say(RULE);
    let turns = ann.turns();
    sync(&[&ann, &bob]);

    assert!(bob.run(&["forget", &id[..1]]).failed().contains("at least 4 characters"));
    let refusal = bob.run(&["forget", &id[..4]]).failed();
    assert!(refusal.contains("belongs to ann") && refusal.contains("--others"), "{refusal}");
    assert!(bob.ok(&["forget", "--project", ".", "--yes"]).contains("Nothing of your own"));
    assert_eq!(bob.list(&["sessions"]).len(), 1);

    bob.ok(&["forget", &id, "--others"]);
    sync(&[&bob, &ann]);
    assert_eq!(database.rows("SELECT id FROM sessions"), NONE);
    assert_eq!(bob.column(&["sessions"], "id"), NONE);
    assert_eq!(ann.turns(), turns);

    // Nor does it reach her by his export, or keep a new store of hers from her own history.
    carry(&bob, &ann);
    assert_eq!(ann.turns(), turns);
    let new_computer = person("ann", "new", &database);
    new_computer.ok(&["sync"]);
    carry(&ann, &new_computer);
    assert_eq!(new_computer.turns(), turns);
}

#[test]
fn what_a_person_forgets_goes_from_their_other_computers_and_their_colleagues() {
    let (database, ann, bob) = team();
    let desktop = person("ann", "desktop", &database);
    let id = ann.say(RULE);
    sync(&[&ann, &bob, &desktop]);
    desktop.ok(&["forget", &id]);
    sync(&[&desktop, &ann, &bob]);
    for home in [&ann, &bob, &desktop] {
        assert_eq!((home.turns(), home.list(&["sessions"]), home.in_use()), Default::default());
    }
}

#[test]
fn closing_by_age_leaves_a_colleagues_threads_but_closing_by_id_does_not() {
    let (database, ann, bob) = team();
    ann.abandon("of-ann", "Draw the logo");
    ann.abandon("also-of-ann", "Price the mugs");
    bob.abandon("of-bob", "Add tax");
    database.execute(&format!(
        "INSERT INTO sessions (id, project, working_on, outcome) VALUES ('of-orion', '{}', 'Plan', 'handoff')",
        bob.project.display()
    ));
    sync(&[&ann, &bob]);

    bob.ok(&["threads", "close", "--before", "2999-01-01"]);
    assert_eq!(bob.column(&["threads"], "person"), ["ann", "ann"]);
    bob.ok(&["threads", "close", "of-ann"]);
    assert_eq!(bob.column(&["threads"], "id"), ["also-of-ann"]);
    bob.ok(&["threads", "close", "--before", "2999-01-01", "--others"]);
    sync(&[&bob, &ann]);
    assert_eq!(ann.column(&["threads"], "id"), NONE);
}

#[test]
fn a_colleagues_learning_is_told_with_their_name_and_edited_only_on_request() {
    let (_database, ann, bob) = team();
    let id = bob.add_learning("Always reply to me in Polish.", &[]);
    sync(&[&bob, &ann]);
    assert!(ann.told_to_codex().contains("in Polish. (from colleague bob,"));
    assert!(!bob.told_to_codex().contains("from colleague"));
    assert_eq!(ann.column(&["learnings"], "person"), ["bob"]);
    assert_eq!(ann.column(&["search", "Polish"], "colleague"), ["bob"]);

    assert!(ann.run(&["learnings", "edit", &id, "Reply in Czech."]).failed().contains("--others"));
    assert!(ann.run(&["forget", &id]).failed().contains("--others"));
    ann.ok(&["learnings", "edit", &id, "Reply in Czech.", "--others"]);
    ann.ok(&["learnings", "pin", &id]);
    sync(&[&ann, &bob]);
    let shown = bob.show(&id);
    assert_eq!([&shown["content"], &shown["person"]], ["Reply in Czech.", "bob"]);
    assert_eq!(shown["pinned"], true);
}

#[test]
fn rating_a_colleagues_learning_out_of_use_does_so_only_for_oneself() {
    let (_database, ann, bob) = team();
    let id = ann.add_learning(RULE, &[]);
    sync(&[&ann, &bob]);
    for _ in 0..3 {
        bob.ok(&["learnings", "rate", &id, "-3"]);
    }
    sync(&[&bob, &ann]);
    assert_eq!(bob.in_use(), NONE);
    assert_eq!(ann.in_use(), [RULE]);
    bob.ok(&["learnings", "accept", &id]);
    assert_eq!(bob.in_use(), [RULE]);
}

#[test]
fn a_reversal_by_another_person_is_a_suggestion() {
    let reversals: [fn(&Home); 3] = [
        |bob| assert!(!bob.mcp().call("learning_add", json!({"content": REVERSE})).is_error),
        |bob| drop(bob.add_learning(REVERSE, &[])),
        |bob| drop(bob.say(REVERSE)),
    ];
    for reverse in reversals {
        let (_database, ann, bob) = team();
        ann.say(RULE);
        sync(&[&ann, &bob]);
        reverse(&bob);
        sync(&[&bob, &ann]);
        assert_eq!([ann.in_use(), bob.in_use()], [[RULE], [RULE]]);
        assert_eq!(bob.suggested(), [REVERSE]);

        // Accepting it is a choice for oneself.
        let own = bob.first_suggestion();
        bob.ok(&["learnings", "accept", &own]);
        sync(&[&bob, &ann]);
        assert_eq!([ann.in_use(), bob.in_use()], [[RULE], [REVERSE]]);
        assert_eq!([ann.suggested(), bob.suggested()], [[REVERSE], [RULE]]);

        bob.ok(&["forget", &own]);
        assert_eq!(bob.in_use(), [RULE]);
    }
}

#[test]
fn a_reversal_by_an_agent_alone_is_a_suggestion() {
    let home = Home::new();
    home.say(RULE);
    assert!(
        home.mcp().call("learning_add", json!({"content": REVERSE})).text.contains("Suggested")
    );
    home.hook("outcome", json!({"sessionId": "run", "learnings": [REVERSE]}));
    assert_eq!([home.in_use(), home.suggested()], [[RULE], [REVERSE]]);
}

#[test]
fn of_one_persons_rule_and_its_reverse_the_later_holds_however_they_meet() {
    let database = Database::new();
    let (laptop, desktop) =
        (person("ann", "laptop", &database), person("ann", "desktop", &database));
    database.allow_connections(false);
    laptop.add_learning(RULE, &[]);
    desktop.add_learning(REVERSE, &[]);
    let by_export = Home::new().with("ORION_PERSON", "ann");
    carry(&desktop, &by_export);
    carry(&laptop, &by_export);
    assert_eq!(by_export.column(&["learnings", "--all"], "content"), [REVERSE]);
    database.allow_connections(true);
    sync(&[&desktop, &laptop]);
    assert_eq!([laptop.in_use(), desktop.in_use()], [[REVERSE], [REVERSE]]);

    let home = Home::new();
    let other = home.write("other/file", "").with_file_name("");
    home.add_learning(RULE, &[]);
    home.add_learning(REVERSE, &["--project", other.to_str().unwrap()]);
    home.ok(&["projects", "merge", other.to_str().unwrap(), "."]);
    assert_eq!(home.in_use(), [REVERSE]);
}

#[test]
fn a_rule_that_two_people_said_outlives_the_forget_of_one() {
    let (_database, ann, bob) = team();
    let id = ann.add_learning(RULE, &[]);
    sync(&[&ann, &bob]);
    bob.add_learning(RULE, &[]);
    sync(&[&bob, &ann]);
    ann.ok(&["forget", &id]);
    sync(&[&ann, &bob]);
    assert_eq!(bob.in_use(), [RULE]);
    assert_eq!(bob.column(&["learnings"], "person"), ["bob"]);
}

#[test]
fn a_rule_that_went_with_its_session_is_learned_again_wherever_that_is_known() {
    let (database, ann, _) = team();
    let session = ann.say(RULE);
    ann.ok(&["sync"]);
    ann.ok(&["forget", &session]);
    ann.ok(&["sync"]);

    let by_sync = person("ann", "desktop", &database);
    by_sync.ok(&["sync"]);
    let by_export = Home::sharing("other", "").with("ORION_PERSON", "ann");
    carry(&ann, &by_export);
    let by_repair = ann.with("ORION_DATABASE_URL", "");
    by_repair.damage_table("forgotten");
    by_repair.run(&["doctor", "--repair"]);
    for home in [by_sync, by_export, by_repair] {
        assert_eq!(home.in_use(), NONE);
        home.say(RULE);
        assert_eq!(home.in_use(), [RULE]);
    }
}

#[test]
fn a_rule_that_was_forgotten_by_name_is_not() {
    let (database, ann, _) = team();
    ann.say(RULE);
    ann.ok(&["sync"]);
    ann.ok(&["forget", &only_id(&ann)]);
    let desktop = person("ann", "desktop", &database);
    sync(&[&ann, &desktop]);
    desktop.say(RULE);
    assert_eq!(desktop.in_use(), NONE);
}

#[test]
fn what_a_person_added_accepted_or_edited_stays_unless_it_is_named() {
    let curations: [&[&str]; 3] = [&["accept"], &["edit", "Never push on Fridays."], &["add"]];
    for curation in curations {
        let (database, ann, _) = team();
        let session = ann.say(RULE);
        let id = only_id(&ann);
        let subject = if curation[0] == "add" { RULE } else { &id };
        ann.ok(&[&["learnings", curation[0], subject], &curation[1..]].concat());
        let desktop = person("ann", "desktop", &database);
        sync(&[&ann, &desktop]);

        assert!(desktop.ok(&["forget", &session]).contains("Kept the learning"));
        sync(&[&desktop, &ann]);
        ann.ok(&["forget", "--before", "2999-01-01", "--yes"]);
        for home in [&ann, &desktop] {
            assert_eq!(only_id(home), id);
            assert_eq!(home.show(&id)["source"], Value::Null);
        }
        ann.ok(&["forget", &id]);
        assert_eq!(ann.in_use(), NONE);
    }
}

#[test]
fn the_rows_of_an_excluded_project_are_pulled_only_when_it_no_longer_is() {
    let (_database, ann, bob) = team();
    ann.abandon("of-ann", "Draw the logo");
    ann.ok(&["sync"]);
    let bob = bob.with("ORION_EXCLUDE", &ann.project);
    bob.ok(&["sync"]);
    assert_eq!(bob.column(&["sessions", "--all"], "id"), NONE);
    let bob = bob.with("ORION_EXCLUDE", "");
    bob.ok(&["sync"]);
    assert_eq!(bob.column(&["sessions", "--all"], "id"), ["of-ann"]);
}

#[test]
fn a_merge_of_a_project_that_is_not_known_fails() {
    let home = Home::new();
    home.add_learning(RULE, &[]);
    for names in [["../typo", "."], [".", "../typo"]] {
        assert!(home.run(&["projects", "merge", names[0], names[1]]).failed().contains("typo"));
    }
    assert_eq!(home.in_use(), [RULE]);
}

#[test]
fn a_listing_of_all_projects_points_to_their_suggestions() {
    let home = Home::new();
    home.say("Use blue instead of green for the save button.");
    assert!(home.ok(&["learnings", "--all"]).contains("learnings review"));
}

#[test]
fn what_was_done_to_ones_own_copy_of_a_rule_does_not_reach_a_colleagues() {
    let changes: [fn(&Home, &str); 5] = [
        |bob, _| drop(bob.say(REVERSE)),
        |bob, id| (0..2).for_each(|_| drop(bob.ok(&["learnings", "rate", id, "-3"]))),
        |bob, id| drop(bob.ok(&["learnings", "edit", id, "Answer in Polish."])),
        |bob, id| drop(bob.ok(&["forget", id])),
        |bob, _| drop(bob.ok(&["forget", "--project", ".", "--yes"])),
    ];
    for (number, change) in changes.iter().enumerate() {
        let (database, ann, bob) = team();
        ann.say(RULE);
        ann.ok(&["sync"]);
        let id = only_id(&ann);
        let bob = bob.with("ORION_DATABASE_URL", "");
        bob.say(RULE);
        change(&bob, &id);
        let before = bob.in_use();
        let bob = bob.with("ORION_DATABASE_URL", database.url());
        sync(&[&bob, &ann]);
        let hers = ann.show(&id);
        assert_eq!(
            [&hers["content"], &hers["status"], &hers["person"]],
            [RULE, "active", "ann"],
            "{number}"
        );
        assert!(before.iter().all(|own| bob.in_use().contains(own)), "{number}");
    }
}

#[test]
fn an_agent_overturns_a_rule_neither_by_a_sync_nor_by_restating_it_nor_by_a_command() {
    let database = Database::new();
    let (laptop, desktop) =
        (person("ann", "laptop", &database), person("ann", "desktop", &database));
    database.allow_connections(false);
    desktop.say(RULE);
    laptop.mcp().call("learning_add", json!({"content": REVERSE}));
    database.allow_connections(true);
    sync(&[&desktop, &laptop]);
    assert_eq!([laptop.in_use(), desktop.in_use()], [[RULE], [RULE]]);

    let home = Home::new();
    home.say(RULE);
    home.mcp().call("learning_add", json!({"content": RULE, "mcp_servers": ["none"]}));
    home.call_as(&home.agent());
    home.add_learning(REVERSE, &[]);
    assert!(home.told_to_codex().contains(&format!("{RULE} (just now")));
}

#[test]
fn a_new_git_email_makes_nobody_their_own_colleague() {
    let database = Database::new();
    let home = Home::sharing("laptop", &database.url());
    let id = home.add_learning(RULE, &[]);
    home.ok(&["sync"]);
    home.write(".gitconfig", "[user]\nemail = new@example.com\n");
    assert!(!home.told_to_codex().contains("colleague"));
    home.ok(&["forget", &id]);
    home.ok(&["sync"]);
    assert_eq!(database.rows("SELECT id FROM archival_memory"), NONE);
}

#[test]
fn an_edit_that_was_not_yet_sent_outlives_the_session_of_its_learning() {
    let (database, ann, _) = team();
    let desktop = person("ann", "desktop", &database);
    let session = ann.say(RULE);
    sync(&[&ann, &desktop]);
    desktop.ok(&["forget", &session]);
    desktop.ok(&["sync"]);
    ann.ok(&["learnings", "edit", &only_id(&ann), "Never push on Fridays."]);
    sync(&[&ann, &desktop]);
    assert_eq!(desktop.in_use(), ["Never push on Fridays."]);
}

#[test]
fn a_colleagues_learning_is_retired_only_for_oneself_unless_told_otherwise() {
    let (_database, ann, bob) = team();
    let id = ann.add_learning(RULE, &["--pin"]);
    sync(&[&ann, &bob]);
    bob.ok(&["learnings", "retire", &id]);
    sync(&[&bob, &ann]);
    assert_eq!([ann.in_use().len(), bob.in_use().len()], [1, 0]);
    bob.ok(&["learnings", "retire", &id, "--others"]);
    sync(&[&bob, &ann]);
    assert_eq!(ann.in_use(), NONE);
}
