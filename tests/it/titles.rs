//! Finished work is titled by what was done, and open work by its request.

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::transcript::Transcript;

const TASK: &str = "Add tax to the cart total";
const SUBJECT: &str = "feat: charge VAT by country";
const COMMIT: &str = "git commit -am 'feat: charge VAT by country'";

fn title(write: impl FnOnce(&Transcript) -> &Transcript) -> Value {
    let home = Home::new();
    home.import(write(&home.transcript()))["working_on"].clone()
}

fn feature(transcript: &Transcript) -> &Transcript {
    transcript.user(TASK).edits("cart.py").edits("tax.py").edits("rates.py").edits("views.py")
}

#[test]
fn a_name_comes_before_a_pull_request_and_that_before_a_commit() {
    let open = "gh pr create --title 'Sales tax for Europe' --body x";
    assert_eq!(title(|t| feature(t).runs(COMMIT).says("Done.")), SUBJECT);
    assert_eq!(title(|t| feature(t).runs(COMMIT).runs(open).says("Done.")), "Sales tax for Europe");
    assert_eq!(title(|t| t.user("Create a PR").runs(open).says("Done.")), "Sales tax for Europe");
    let named = json!({"type": "ai-title", "aiTitle": "Cart taxes"});
    assert_eq!(title(|t| feature(t).line(named).runs(open).says("Done.")), "Cart taxes");
}

#[test]
fn a_commit_that_failed_or_says_nothing_is_no_title() {
    assert_eq!(title(|t| feature(t).fails(COMMIT, "no").says("Done.")), TASK);
    for message in ["WIP", "$MESSAGE_TEXT", "chore: bump version to v1.2.3"] {
        let commit = format!("git commit -am \"{message}\"");
        assert_eq!(title(|t| feature(t).runs(&commit).says("Done.")), TASK);
    }
}

#[test]
fn a_small_follow_up_does_not_replace_the_work() {
    let follow_up = "fix the minor issues 2, 3";
    assert_eq!(
        title(|t| feature(t).says("Done.").user(follow_up).edits("tax.py").says("Done.")),
        TASK
    );
    let committed = title(|t| {
        feature(t).runs(COMMIT).says("Done.").user(follow_up).edits("tax.py");
        t.runs("git commit -am 'Address review remarks'").says("Done.")
    });
    assert_eq!(committed, SUBJECT);
    let other = "Write the release notes";
    let both = title(|t| feature(t).says("Done.").user(other).edits("NEWS").says("Done."));
    assert_eq!(both, format!("{TASK}; {other}"));
}

#[test]
fn an_open_thread_is_titled_by_its_request() {
    let home = Home::new();
    let transcript = home.transcript();
    assert_eq!(home.import(feature(&transcript).runs(COMMIT).says("Done."))["working_on"], SUBJECT);
    assert_eq!(home.import(transcript.user("go on").edits("tax.py"))["working_on"], TASK);
    assert_eq!(title(|t| t.user("Create a PR").runs(COMMIT)), "Create a PR");
}

#[test]
fn a_session_that_is_titled_by_its_commit_still_takes_up_the_thread_with_its_request() {
    let home = Home::new();
    let mut earlier = home.transcript();
    earlier.age = chrono::TimeDelta::hours(1);
    home.import(earlier.user(TASK).edits("cart.py"));
    let later = home.import(feature(&home.transcript()).runs(COMMIT).says("Done."));
    assert_eq!(later["working_on"], SUBJECT);
    assert!(home.list(&["threads"]).is_empty());
}

#[test]
fn a_sections_label_is_no_title_and_a_quotation_stays_whole() {
    for label in [
        "# Context",
        "## Hintergrund",
        "# Problem statement",
        "Implement the following plan:\n# Context",
    ] {
        assert_eq!(title(|t| t.user(&format!("{label}\n\n{TASK}"))), TASK, "{label}");
    }
    for prompt in ["\"No refunds are sent\" says the ticket", "“Please wait” never goes away"] {
        assert_eq!(title(|t| t.user(prompt)), prompt);
    }
}

#[test]
fn the_files_tell_what_a_bare_command_was_about() {
    assert_eq!(title(|t| t.user("/story 4").edits("tax.py").says("Done.")), "/story 4 → tax.py");
}

#[test]
fn the_wordiest_names_tell_what_a_vague_request_was_about() {
    let story = title(|t| {
        t.user("/story 4").edits("a.py").edits("sales-tax.md").runs(COMMIT).says("Done.")
    });
    assert_eq!(story, SUBJECT);
    let story = title(|t| t.user("/story 4").edits("a.py").edits("sales-tax.md").says("Done."));
    assert_eq!(story, "/story 4 → sales-tax.md, a.py");
    assert_eq!(title(|t| t.user("fix ci").edits("tax.py")), "fix ci → tax.py");
}

#[test]
fn the_request_that_led_to_the_edits_stays() {
    let (study, order) = ("Review the release notes for gaps", "Add the points as suggested");
    let both = title(|t| {
        t.user(study).runs("cat NEWS").says("Two are missing.");
        t.user(order).edits("NEWS").says("Done.")
    });
    assert_eq!(both, format!("{study} → {order}"));
}

#[test]
fn many_commits_are_counted() {
    let counted = title(|t| {
        feature(t).runs(COMMIT);
        for part in ["rates", "views", "forms", "mails"] {
            t.edits(part).runs(&format!("git commit -am 'Tidy {part}'"));
        }
        t.says("Done.")
    });
    assert_eq!(counted, format!("{SUBJECT}; Tidy rates; Tidy views (5 commits in all)"));
}

#[test]
fn a_last_request_that_was_only_talked_about_is_left_out() {
    let question = "Which payment providers support refunds in Norway?";
    let talked = title(|t| feature(t).runs(COMMIT).says("Done.").user(question).says("All do."));
    assert_eq!(talked, SUBJECT);
}
