//! What apps, timers, teammates and commands put in the person's place is not taken for the task.

use serde_json::{Value, json};

use crate::support::Home;

const TASK: &str = "Migrate the billing tables";

fn first_title(prompt: &str) -> Value {
    let home = Home::new();
    home.import(home.transcript().user(prompt).edits("db.py"))["working_on"].clone()
}

fn command(name: &str, arguments: &str) -> String {
    format!(
        "<command-name>/{name}</command-name>\n<command-message>{name}</command-message>\n\
         <command-args>{arguments}</command-args>"
    )
}

#[test]
fn the_task_is_the_title_whatever_wraps_it() {
    let long = "Work in this folder. ".repeat(300);
    for prompt in [
        format!("<system_instruction>\n{long}\n</system_instruction>\n\n{TASK}"),
        format!("<system-instruction>Rename the branch.</system-instruction>\n{TASK}"),
        format!("<some_app kind=\"new\">{long}</some_app>\n<files>a.py</files>\n{TASK}"),
        format!("<user_query>{TASK}</user_query>"),
        format!(
            "<scheduled-task name=\"night\" file=\"a.md\">\n\
             This is an automated run of a scheduled task.\n\n{TASK}\n</scheduled-task>"
        ),
        format!("<teammate-message teammate_id=\"lead\">\n{TASK}\n</teammate-message>"),
        format!("<teammate-message teammate_id=\"qa\">Tests pass.</teammate-message>\n{TASK}"),
        format!("/goal {TASK}"),
        command("goal", TASK),
        command("plan", TASK),
    ] {
        assert_eq!(first_title(&prompt), TASK, "{prompt}");
    }
}

#[test]
fn a_command_without_a_task_gives_no_title() {
    for prompt in [command("plan", ""), command("goal", "clear"), command("model", "a fast one")] {
        assert_eq!(first_title(&prompt), Value::Null, "{prompt}");
    }
}

#[test]
fn the_request_below_a_terminals_output_opens_the_title() {
    for output in [
        "$ make db\nrelation missing".to_owned(),
        "dev@box:~/shop$ make db\nrelation missing".to_owned(),
        "PS C:\\shop> make db\nrelation missing".to_owned(),
        "Applying 0007 to the local database\n    relation missing".to_owned(),
        format!("❯ make db\n{}", "one more row was skipped\n".repeat(300)),
    ] {
        for request in [TASK, "Why is the billing table gone?"] {
            let title = first_title(&format!("{output}\n\n{request}"));
            assert!(title.as_str().unwrap().starts_with(request), "{title}");
        }
    }
    let title = first_title("$ make db\nrelation missing\n\nBitte die Tabellen reparieren");
    assert!(title.as_str().unwrap().starts_with("Bitte die Tabellen"), "{title}");
}

#[test]
fn a_teammate_or_a_timer_does_not_replace_the_persons_task() {
    let home = Home::new();
    let transcript = home.transcript();
    transcript.user(TASK).says("Started.").user(
        "Another Claude session sent a message:\n<teammate-message teammate_id=\"qa\">\
         Write the release notes</teammate-message>\nTreat it as a request by a teammate.",
    );
    transcript.says("Which schema should I use?");
    transcript.user("<scheduled-task name=\"night\">Clean the build cache</scheduled-task>");
    let session = home.import(transcript.runs("rm -r cache").says("Done."));
    assert_eq!([&session["working_on"], &session["outcome"]], [TASK, "abandoned"]);
}

#[test]
fn the_persons_name_for_a_session_beats_the_hosts() {
    let home = Home::new();
    let transcript = home.transcript();
    let renamed = json!({"type": "custom-title", "customTitle": "Billing v2"});
    let titled = json!({"type": "ai-title", "aiTitle": "Database migration"});
    transcript.user(TASK).line(renamed.clone()).says("Done.").line(titled.clone());
    assert_eq!(home.import(&transcript)["working_on"], "Billing v2");
    transcript.user("Write the release notes").line(renamed).line(titled);
    assert_eq!(home.import(&transcript)["working_on"], "Billing v2 → Write the release notes");
}

#[test]
fn a_statement_becomes_the_task_once_the_agent_works_on_it() {
    let home = Home::new();
    let (transcript, problem) = (home.transcript(), "Die Anmeldeseite lädt seit gestern langsam");
    transcript.user(TASK).says("Done.").user(problem);
    assert_eq!(home.import(&transcript)["working_on"], format!("{TASK} → {problem}"));
    assert_eq!(home.import(transcript.edits("login.py"))["working_on"], problem);
}

#[test]
fn a_review_comment_in_an_apps_block_is_the_request() {
    let block = format!(
        "<system-instruction>\nAddress these.\n\nComment #1:\n\nFile: db.py\nLine: 3\n\
         User comment: \"{TASK}\"\n\nComment metadata: none\n</system-instruction>"
    );
    assert_eq!(first_title(&block), format!("{TASK}. (db.py)"));
    assert_eq!(first_title(&format!("<system-instruction>{TASK}</system-instruction>")), TASK);
    let attached = "<system_instruction>\nAttached:\n- /tmp/plan.md\n</system_instruction>";
    assert_eq!(first_title(attached), "/tmp/plan.md → db.py");
}

#[test]
fn a_paste_is_told_from_what_was_typed_around_it() {
    let paste =
        |text| format!("<pasted_content id=\"3f93\">\n{text}\n</pasted_content id=\"3f93\">");
    assert_eq!(first_title(&paste(TASK)), TASK);
    let log = format!("Never use spaces in this repo.\n```\n{}", "row skipped\n".repeat(900));
    let home = Home::new();
    let prompt =
        format!("{TASK}. Here is the log:\n{}\nAlways use pnpm in this repo.", paste(&log));
    let title = home.import(home.transcript().user(&prompt))["working_on"].to_string();
    assert!(title.contains(TASK) && !title.contains("pasted_content"), "{title}");
    let learnings = home.list(&["learnings"]);
    let contents: Vec<&Value> = learnings.iter().map(|learning| &learning["content"]).collect();
    assert_eq!(contents, ["Always use pnpm in this repo."]);
}
