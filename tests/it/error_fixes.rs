//! When a command that worked after a failure becomes an `error_fix` learning.

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::transcript::Transcript;

const NO_STAT: &str = "unknown flag: --stat";

fn learned(write: impl FnOnce(&Transcript) -> &Transcript) -> Vec<Value> {
    let home = Home::new();
    home.import(write(home.transcript().user("Set up the web app")));
    home.column(&["learnings"], "content")
}

#[test]
fn a_changed_command_that_works_is_a_fix_unless_an_edit_came_between() {
    let error = "ModuleNotFoundError: No module named 'shop'";
    assert_eq!(
        learned(|t| t.fails("pytest", error).runs("ls").runs("python -m pytest")),
        [format!("`pytest` failed ({error}); `python -m pytest` worked")]
    );
    let edited = learned(|t| t.fails("pytest", error).edits("setup.py").runs("python -m pytest"));
    assert_eq!(edited, [] as [&str; 0]);
}

#[test]
fn the_way_round_a_refusal_is_never_learned() {
    let (stopped, other) = ("terraform apply", "terraform apply -auto-approve");
    let after = |output: &str| {
        learned(|t| t.calls("Bash", json!({"command": stopped})).result(output, true).runs(other))
    };
    assert_eq!(after("Exit code 1\nError: no terminal to ask on").len(), 1);
    for refusal in [
        "PreToolUse:Bash hook error: [./guard.sh]: ask the platform team",
        "Permission to use Bash with command terraform apply has been denied.",
        "The user doesn't want to proceed with this tool use.",
        "Ask the platform team first",
        "Exit code 1\nError: blocked by the change freeze",
    ] {
        assert_eq!(after(refusal), [] as [&str; 0], "{refusal}");
    }
    let by_a_second_failure = learned(|t| {
        t.calls("Bash", json!({"command": stopped})).result("Ask the platform team first", true);
        t.fails("terraform apply -yes", "Error: unknown flag").runs(other)
    });
    assert_eq!(by_a_second_failure, [] as [&str; 0]);
}

#[test]
fn switching_a_safeguard_off_is_no_fix() {
    for (failed, worked) in [
        ("git commit -m tax", "git commit -m tax --no-verify"),
        ("git commit -m tax", "HUSKY=0 git commit -m tax"),
        ("git push origin tax", "git push origin +tax"),
        ("git push origin tax", "git push --force-with-lease origin tax"),
        ("pip install ruff", "pip install ruff --break-system-packages"),
        ("make install", "sudo make install"),
    ] {
        let found = learned(|t| t.fails(failed, "error: it did not go through").runs(worked));
        assert_eq!(found, [] as [&str; 0], "{worked}");
    }
}

#[test]
fn another_subcommand_is_no_fix() {
    for (failed, worked) in [
        ("git gc --dry-run", "git count-objects -v"),
        ("gh pr diff 88 --stat", "gh pr view 88 --json files"),
        ("npm run lint", "npm run format"),
        ("docker compose up --wait", "docker compose ps"),
        ("git -C web gc --dry-run", "git -C web count-objects"),
    ] {
        let found = learned(|t| t.fails(failed, "error: unknown option").runs(worked));
        assert_eq!(found, [] as [&str; 0], "{worked}");
    }
}

#[test]
fn commands_that_are_mended_alike_are_one_lesson() {
    let home = Home::new();
    let mend = |failed: &str, worked: &str| {
        home.import(home.transcript().user("Review it").fails(failed, NO_STAT).runs(worked));
    };
    for target in ["88", "104", "add-tax"] {
        mend(&format!("gh pr diff {target} --stat"), &format!("gh pr diff {target} --name-only"));
    }
    assert_eq!(home.column(&["learnings"], "times_seen"), [3]);
    mend("gh pr view 88 --stat", "gh pr view 88 --comments");
    assert_eq!(home.list(&["learnings"]).len(), 2);
}

#[test]
fn a_prompt_recalls_a_fix_only_by_its_program_or_its_error() {
    let home = Home::new();
    let old = Transcript { age: chrono::TimeDelta::days(30), ..home.transcript() };
    old.user("Set up the web app")
        .fails("helm upgrade billing chart", "Error: missing kubeconfig context");
    home.import(old.runs("helm upgrade billing chart --kube-context staging"));
    let is_recalled =
        |prompt| home.agent().prompt(prompt).contains("--kube-context staging` worked");
    assert!(is_recalled("Deploy billing with helm"));
    assert!(is_recalled("It says: missing kubeconfig context"));
    assert!(!is_recalled("Add a billing chart to the dashboard"));
}
