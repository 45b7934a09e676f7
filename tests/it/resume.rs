//! `resume`, with scripts in the agents' place that print how they were started.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::brief::{PLAN, TASK, brief, unfinished_work};
use crate::support::{Home, Run};

fn home_with_agents() -> Home {
    let home = Home::new();
    for name in ["claude", "codex", "gemini"] {
        let script = format!("#!/bin/sh\nprintf '%s\\0' {name} \"$(pwd -P)\" \"$@\"\n");
        let file = home.write(format!("bin/{name}"), script);
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = home.root.join("bin");
    home.with("PATH", path)
}

/// The agent's name, its folder and its arguments.
#[track_caller]
fn started(run: Run) -> Vec<String> {
    run.ok().stdout.split_terminator('\0').map(str::to_owned).collect()
}

fn resume_elsewhere(home: &Home, args: &[&str]) -> Run {
    Run::of(home.command(&[&["resume"], args].concat()).current_dir(&home.root), "")
}

#[test]
fn the_own_agent_reopens_the_session_in_its_folder_until_the_transcript_is_gone() {
    let home = home_with_agents();
    let (work, folder) = (unfinished_work(&home), home.project.to_str().unwrap());
    let reopened = started(resume_elsewhere(&home, &[&work.id[..8]]));
    assert_eq!(reopened, ["claude", folder, "--resume", &work.id]);
    assert_eq!(home.ok(&["resume", &work.id, "--print"]), format!("claude --resume {}\n", work.id));

    fs::remove_file(&work.path).unwrap();
    let anew = started(resume_elsewhere(&home, &[&work.id]));
    assert_eq!(anew[..2], ["claude", folder]);
    assert!(anew[2].starts_with(&format!("[orion-hook brief of {}]", work.id)), "{}", anew[2]);
    assert!(anew[2].ends_with(brief(&home, &work.id)["text"].as_str().unwrap()));
}

#[test]
fn another_host_gets_the_brief_as_one_argument_also_through_the_printed_command() {
    let home = home_with_agents();
    let work = unfinished_work(&home);
    work.user("Quote it's \"$(echo a)\" `echo b`; $HOME \\ and see @notes.txt");
    let direct = started(resume_elsewhere(&home, &[&work.id, "--host", "codex"]));
    assert_eq!((&*direct[0], direct.len()), ("codex", 3));
    assert!(direct[2].contains("it's \"$(echo a)\" `echo b`; $HOME \\ and see \\@notes.txt"));

    let printed = resume_elsewhere(&home, &[&work.id, "--host", "codex", "--print"]).ok().stdout;
    let mut shell = home.program("/bin/sh");
    assert_eq!(started(Run::of(shell.current_dir(&home.root), printed)), direct);

    let gemini = started(resume_elsewhere(&home, &[&work.id, "--host", "gemini"]));
    assert_eq!(gemini[2..], ["--prompt-interactive", &direct[2]]);
}

#[test]
fn a_session_started_from_a_brief_learns_nothing_from_it_and_hands_the_task_on() {
    let home = home_with_agents();
    let work = unfinished_work(&home);
    work.user("No, use pnpm, not npm");
    let prompt = started(home.run(&["resume", &work.id, "--host", "claude"])).remove(2);
    let learnings = home.list(&["learnings"]);
    assert_eq!(learnings.len(), 1);

    let next = home.transcript();
    next.user(&format!("{prompt}\nNever use tabs in this repository.")).edits("tax.py");
    home.import(&next);
    assert_eq!(home.list(&["learnings"]), learnings);
    let inherited = brief(&home, &next.id);
    assert_eq!(
        (&inherited["requests"][0], &inherited["plan"]["text"]),
        (&json!(TASK), &json!(PLAN))
    );

    home.ok(&["forget", &work.id]);
    assert!(!home.ok(&["brief", &next.id]).contains("Round half up"));
}

#[test]
fn another_checkout_stands_in_for_a_folder_that_is_gone() {
    let home = home_with_agents().with("PATH", std::env::var_os("PATH").unwrap());
    for checkout in ["shop", "old"] {
        home.git(checkout, &["init"]);
        home.git(checkout, &["remote", "add", "origin", "git@example.com:team/shop.git"]);
    }
    let path = home.root.join("bin");
    let home = home.with("PATH", path);
    let mut work = home.transcript();
    work.cwd = home.root.join("old");
    home.import(work.user(TASK));
    fs::remove_dir_all(&work.cwd).unwrap();

    let error = resume_elsewhere(&home, &[&work.id]).failed();
    assert!(error.contains("a checkout of example.com/team/shop"), "{error}");
    let here = started(home.run(&["resume", &work.id]));
    assert_eq!(here[1], home.project.to_str().unwrap());
    assert!(here[2].contains("Zurich"));
    assert_eq!(started(resume_elsewhere(&home, &[&work.id, "--project", "shop"])), here);
}

#[test]
fn errors_name_their_fix() {
    let home = home_with_agents();
    let agent = home.agent();
    agent.start();
    agent.prompt(TASK);
    fs::remove_file(home.root.join("bin/codex")).unwrap();
    let cases: [(&[&str], &str); 5] = [
        (&[&agent.id], "still running; close it"),
        (&[&agent.id, "--host", "codex"], "`codex` is not on PATH"),
        (&[&agent.id, "--host", "orion"], "choose another --host"),
        (&[&agent.id, "--project", "nowhere"], "is not a folder"),
        (&["nothing"], "no session has an id"),
    ];
    for (args, expected) in cases {
        let error = resume_elsewhere(&home, args).failed();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_session_at_its_limit_moves_to_another_host_without_an_id() {
    let home = home_with_agents();
    assert!(home.run(&["resume"]).failed().contains("no open work in this project"));
    let mut older = home.transcript();
    older.age = chrono::TimeDelta::hours(1);
    home.import(older.user("Write the release notes"));
    let (limited, busy) = (home.agent(), home.agent());
    limited.prompt(TASK);
    limited.edits("cart.py");
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": "cart.py"}});
    limited.fire("pre-tool", "PreToolUse", edit.clone());
    crate::status::hits_limit(&limited);
    busy.prompt("Tidy the imports");
    let offer = home.agent().start();
    assert!(offer.contains("still open in its host") && offer.contains("unasked"), "{offer}");
    assert!(home.run(&["resume"]).failed().contains("give --host"));

    let prompt = started(home.run(&["resume", "--host", "claude"])).remove(2);
    assert!(prompt.starts_with(&format!("[orion-hook brief of {}]", limited.id)), "{prompt}");
    let next = home.agent();
    let briefing = next.start();
    assert!(briefing.contains("handing over") && !briefing.contains("unasked"), "{briefing}");
    assert!(briefing.contains("1 open thread") && !briefing.contains("release"), "{briefing}");
    next.prompt(&prompt);
    assert_eq!(next.fire("pre-tool", "PreToolUse", edit), json!(null));

    assert_eq!(home.column(&["status"], "needs"), [json!(null), json!(null), json!(null)]);
    assert_eq!(home.show(&limited.id)["superseded_by"], next.id);
    assert!(home.agent().start().contains("unasked"));
}

#[test]
fn without_an_id_this_folders_work_comes_before_newer_work_beside_it() {
    let home = home_with_agents();
    home.write("shop/.git/HEAD", "ref: refs/heads/main\n");
    let mut ids = Vec::new();
    for (folder, hours) in [("api", 2), ("web", 1)] {
        let mut work = home.transcript();
        work.cwd = home.write(format!("shop/{folder}/a"), "").parent().unwrap().into();
        work.age = chrono::TimeDelta::hours(hours);
        home.import(work.user(&format!("Add tax to the {folder}")));
        ids.push(work.id);
    }
    let mut in_api = home.command(&["resume"]);
    assert_eq!(started(Run::of(in_api.current_dir(home.project.join("api")), ""))[3], ids[0]);
    assert_eq!(started(home.run(&["resume"]))[3], ids[1]);
}

#[test]
fn a_session_is_reopened_with_the_settings_folder_that_holds_it() {
    for folder in [".claude", "my work"] {
        let home = home_with_agents().with("CLAUDE_CONFIG_DIR", "/another");
        home.write("bin/claude", "#!/bin/sh\nprintf '%s\\0' \"${CLAUDE_CONFIG_DIR-none}\"\n");
        std::os::unix::fs::symlink("/usr/bin/env", home.root.join("bin/env")).unwrap();
        let mut work = home.transcript();
        work.path = home.write(format!("{folder}/projects/shop/{}.jsonl", work.id), "");
        home.import(work.user(TASK));
        let own = home.root.join(folder);
        let expected = [if folder == ".claude" { "none" } else { own.to_str().unwrap() }];

        assert_eq!(started(home.run(&["resume", &work.id])), expected);
        let offered = &home.column(&["threads"], "resume")[0];
        let shell = Run::of(&mut home.program("/bin/sh"), offered.as_str().unwrap());
        assert_eq!(started(shell), expected);
    }
}

#[test]
fn an_agent_that_is_handed_an_old_thread_is_offered_no_newer_one() {
    let home = home_with_agents();
    let mut old = home.transcript();
    old.age = chrono::TimeDelta::days(30);
    home.import(old.user(TASK));
    home.import(home.transcript().user("Write the release notes"));
    started(home.run(&["resume", &old.id, "--host", "codex"]));
    assert!(home.agent().start().contains("unasked"));

    started(home.run(&["resume", &old.id, "--host", "claude"]));
    let briefing = home.agent().start();
    assert!(briefing.contains(&old.id[..8]) && !briefing.contains("unasked"), "{briefing}");
}
