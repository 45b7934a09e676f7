//! Pins, reversals and conditions: which of two statements of a rule holds.

use serde_json::json;

use crate::support::Home;
use crate::support::learnings::NONE;
use crate::support::learnings::OTHER_OS;

const RULE: &str = "Use pnpm, not npm.";
const REVERSE: &str = "Use npm, not pnpm.";

#[test]
fn a_remark_against_a_pin_is_only_a_suggestion() {
    let home = Home::new();
    let pinned = home.add_learning(RULE, &["--pin"]);
    home.say(REVERSE);
    home.say(REVERSE);
    assert_eq!(home.column(&["learnings"], "id"), [pinned.as_str()]);
    assert_eq!(home.suggested(), [REVERSE]);

    home.ok(&["learnings", "accept", &home.first_suggestion()]);
    assert_eq!(home.in_use(), [REVERSE]);
    assert_eq!(home.column(&["learnings"], "pinned"), [true]);

    home.say(RULE);
    assert_eq!(home.in_use(), [REVERSE]);
    assert_eq!(home.suggested(), [RULE]);
}

#[test]
fn neither_an_agent_nor_a_payload_changes_a_pin() {
    let home = Home::new();
    home.add_learning(RULE, &["--pin"]);
    let reply = home.mcp().call("learning_add", json!({"content": REVERSE}));
    assert!(reply.text.contains("Suggested"), "{}", reply.text);
    home.mcp().call("learning_add", json!({"content": RULE, "os": ["windows"]}));
    home.hook("end-cleanup", json!({"sessionId": "s1", "learnings": [REVERSE]}));
    assert_eq!(home.in_use(), [RULE]);
    assert_eq!(home.column(&["learnings"], "prerequisites")[0]["os"], json!([]));
    assert_eq!(home.suggested(), [REVERSE]);
}

#[test]
fn forgetting_the_session_that_reversed_a_rule_brings_the_rule_back() {
    let home = Home::new();
    home.say(RULE);
    let reverser = home.say(REVERSE);
    assert_eq!(home.in_use(), [REVERSE]);
    home.ok(&["forget", &reverser]);
    assert_eq!(home.in_use(), [RULE]);
    assert!(home.told_to_claude("Install lodash with npm").contains(RULE));
}

#[test]
fn pinning_a_replaced_learning_replaces_its_reverse() {
    let home = Home::new();
    let first = home.add_learning(RULE, &[]);
    home.add_learning(REVERSE, &[]);
    home.ok(&["learnings", "pin", &first]);
    assert_eq!(home.in_use(), [RULE]);
    assert_eq!(home.column(&["learnings"], "pinned"), [true]);
}

#[test]
fn the_later_condition_holds() {
    let home = Home::new();
    let text = "Use gsed in scripts";
    home.add_learning(text, &["--os", OTHER_OS, "--path", "missing"]);
    assert!(!home.agent().start().contains(text));
    home.add_learning(text, &[]);
    assert!(home.agent().start().contains(text));
    home.add_learning(text, &["--os", OTHER_OS]);
    assert!(!home.agent().start().contains(text));
    assert_eq!(home.in_use(), [text]);
}

#[test]
fn a_narrower_ban_sets_no_condition_on_a_wider_one() {
    let home = Home::new();
    home.add_learning("Never push to main", &[]);
    home.add_learning("Never force push to main", &["--os", OTHER_OS]);
    assert!(home.agent().start().contains("Never push to main"));
}

#[test]
fn an_unknown_system_is_refused() {
    let home = Home::new();
    let error = home.run(&["learnings", "add", "Use gsed", "--os", "linx"]).failed();
    assert!(error.contains("\"linx\"") && error.contains("linux, macos"), "{error}");
    let arguments = json!({"content": "Use gsed", "os": ["linx"]});
    assert!(home.mcp().call("learning_add", arguments).is_error);
    assert_eq!(home.in_use(), NONE);
}
