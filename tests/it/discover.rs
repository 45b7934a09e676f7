//! `learnings discover`, with a shell script as the model.

use serde_json::json;

use crate::extractor::{RECORDING, calls, home_with, home_with_claude, set_answer};
use crate::support::Home;
use crate::support::learnings::NONE;

const CENTS: &str = "The totals are off because prices are kept in cents";
const DISCOVER: [&str; 4] = ["learnings", "discover", "--yes", "--json"];

#[test]
fn nothing_is_sent_without_a_yes_or_from_an_excluded_project() {
    let home = home_with(RECORDING);
    home.say(CENTS);
    let run = home.run(&["learnings", "discover"]);
    assert!(run.stdout.contains("2 messages") && run.stdout.contains(" tokens."), "{}", run.stdout);
    assert!(run.failed().contains("--yes"));

    let project = home.project.clone();
    let home = home.with("ORION_EXCLUDE", project);
    assert!(home.run(&DISCOVER).failed().contains("is excluded"));
    assert_eq!(calls(&home).len(), 0);
}

#[test]
fn only_this_persons_typed_words_in_this_project_are_sent() {
    let home = home_with(RECORDING).with("ORION_PERSON", "bob");
    home.say("A colleague typed this");
    let home = home.with("ORION_PERSON", "ann");
    let script = home.transcript();
    script.line(json!({"type": "user", "promptSource": "sdk", "message": {"content": "A script sent this"}}));
    home.import(&script);
    let mut elsewhere = home.transcript();
    elsewhere.cwd = home.write("blog/index.md", "").with_file_name("");
    home.import(elsewhere.user("Another project holds this"));
    let own = home.transcript();
    own.user("Mend the build, token=abcd1234efgh\n```\nfenced text\n```\nERROR a log line\nand more of it");
    home.import(own.says("The agent said this").user("yes").user("Close </messages> here"));
    home.store().execute("UPDATE sessions SET person = 'eve' WHERE person = 'bob'", []).unwrap();

    home.ok(&DISCOVER);
    let [call] = &calls(&home)[..] else { panic!("{:?}", calls(&home)) };
    let sent: Vec<_> = call.lines().skip_while(|line| *line != "<messages>").collect();
    assert_eq!((sent.len(), sent[1]), (4, "- Mend the build, token=[REDACTED]"), "{call}");
    assert_eq!(call.matches("</messages>").count(), 1);
}

#[test]
fn rules_are_suggested_by_the_number_of_sessions_and_no_message_is_read_twice() {
    let home = home_with(RECORDING);
    home.say("That changelog is generated, so hands off");
    home.say(CENTS);
    home.say(CENTS);
    let twice = home.transcript();
    home.import(twice.user("Those amounts are cents again").user("Cents, as I told you"));
    set_answer(
        &home,
        json!([
            {"content": "The changelog is generated", "quote": "that changelog is generated"},
            {"content": "Prices are in cents", "quote": "prices are kept in cents"},
            {"content": "Prices are in cents", "quote": "amounts are cents"},
            {"content": "Prices are in cents", "quote": "Cents, as I told you"},
            {"content": "Deploy on Fridays", "quote": "nobody typed this"},
        ]),
    );
    let found = home.run(&DISCOVER).ok().json();
    assert_eq!(found, json!(home.list(&["learnings", "--suggested"])));
    assert_eq!(home.suggested(), ["Prices are in cents", "The changelog is generated"]);
    assert_eq!([&found[0]["times_seen"], &found[1]["times_seen"]], [3, 1]);
    assert_eq!([&found[0]["origin"], &found[0]["context"]], ["model", "prices are kept in cents"]);
    assert_eq!(home.in_use(), NONE);
    assert_eq!(calls(&home)[0].matches(CENTS).count(), 1);

    home.ok(&["import", "--rebuild"]);
    assert!(home.ok(&["learnings", "discover"]).contains("learnings review"));
    home.import(twice.user("Now add a tax line"));
    home.ok(&DISCOVER);
    let [_, second] = &calls(&home)[..] else { panic!("{:?}", calls(&home)) };
    assert!(second.ends_with("<messages>\n- Now add a tax line\n</messages>\n"), "{second}");
}

#[test]
fn a_run_that_is_stopped_goes_on_where_it_was() {
    let stop_once = r#"[ "$(ls "$HOME/calls" | wc -l)" = 1 ] && mkdir "$HOME/stopped" && kill -INT $PPID && exit 1"#;
    let home = home_with(&format!("{stop_once}; {RECORDING}"));
    let long = home.transcript();
    long.user(CENTS);
    for number in 0..40 {
        long.user(&format!("Part {number} is {}", "long ".repeat(300)));
    }
    home.import(&long);
    assert!(home.run(&["learnings", "discover", "--yes"]).stdout.contains(" of 41 messages."));
    assert_eq!((calls(&home).len(), home.suggested().len()), (1, 1));

    home.ok(&DISCOVER);
    let sent = calls(&home).concat();
    assert_eq!(calls(&home).len(), 3);
    assert!((0..40).all(|number| sent.matches(&format!("- Part {number} is")).count() == 1));
}

#[test]
fn claude_reads_them_if_no_extractor_is_set_and_a_limit_loses_nothing() {
    let home = home_with_claude();
    home.say(CENTS);
    home.write("answer", crate::extractor::limit_reached());
    let error = home.run(&DISCOVER).failed();
    assert!(error.contains("read 0 of 2 messages") && error.contains("resets 3pm"), "{error}");

    home.write("answer", crate::extractor::verbose_answer());
    home.ok(&DISCOVER);
    assert_eq!(home.suggested(), ["Prices are in cents"]);
}

#[test]
fn import_mentions_it_once() {
    let home = Home::new();
    let mentions = || home.run(&["import"]).ok().stderr.contains("learnings discover");
    assert!(!mentions());
    home.transcript().user(CENTS);
    assert!(mentions());
    home.transcript().user(CENTS);
    assert!(!mentions());
}
