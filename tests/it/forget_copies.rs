//! `forget` names the sessions that keep the same words.

use crate::support::Home;

/// The sessions that the output says to erase too.
fn named(home: &Home, args: &[&str]) -> Vec<String> {
    let output = home.ok(&[&["forget"], args].concat());
    let commands = output.split("`orion-hook forget ").skip(1);
    commands.map(|command| command.split('`').next().unwrap().to_owned()).collect()
}

#[test]
fn a_fork_is_named_whether_it_kept_the_ids_or_the_times_of_its_turns() {
    for lost in ["nothing", "uuid", "timestamp"] {
        let home = Home::new();
        let (first, fork) = (home.transcript(), home.transcript());
        home.import(first.user("Look at zanzibar").says("Done."));
        let lines = std::fs::read_to_string(&first.path).unwrap().replace(&first.id, &fork.id);
        home.import(fork.append(lines.replace(lost, "other")).user("Now add tax"));
        home.import(home.transcript().user("Look at zanzibar").says("Done."));
        assert_eq!(named(&home, &[&fork.id, "--dry-run"]), [first.id.as_str()], "{lost}");
        assert!(named(&home, &[&first.id, &fork.id, "--dry-run"]).is_empty(), "{lost}");
        assert_eq!(named(&home, &[&first.id]), [fork.id.as_str()], "{lost}");
    }
}

#[test]
fn sessions_started_from_its_brief_are_named_down_the_line() {
    let home = Home::new();
    let session = |id: &str, prompt: &str| {
        home.import(home.transcript_named(id).user(prompt));
    };
    session("first", "Look at zanzibar");
    session("second", "[orion-hook brief of first]\nCarry on");
    session("third", "[orion-hook brief of second]\nCarry on");
    assert_eq!(named(&home, &["first"]), ["second", "third"]);
}

#[test]
fn its_turns_in_another_project_are_named() {
    let home = Home::new();
    let mut transcript = home.transcript();
    transcript.user("Add tax to the cart total").says("Done.");
    transcript.cwd = home.write("blog/README", "").with_file_name("");
    home.import(transcript.user("Write a post").says("Done."));
    let [part] = &named(&home, &[&transcript.id, "--dry-run"])[..] else { panic!() };
    assert_eq!(named(&home, &[part]), [transcript.id]);
}
