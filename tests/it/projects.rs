//! Which folders are one project, and which are left out.

use serde_json::json;

use crate::support::Home;

const TASK: &str = "Add tax to the cart total";

fn leave_a_thread(home: &Home, dir: &str) {
    home.agent_in(dir).prompt(TASK);
}

fn is_offered(home: &Home, dir: &str) -> bool {
    home.agent_in(dir).start().contains(TASK)
}

fn clone_of(home: &Home, dir: &str, url: &str) {
    home.git(dir, &["init"]);
    home.git(dir, &["remote", "add", "origin", url]);
}

#[test]
fn folders_with_like_names_share_nothing() {
    for (one, other) in [("work/app", "home/app"), ("a-b", "a/b"), ("app", "app2"), ("a_b", "a%b")]
    {
        for in_git in [false, true] {
            let home = Home::new();
            for dir in [one, other].into_iter().filter(|_| in_git) {
                home.git(dir, &["init"]);
            }
            leave_a_thread(&home, one);
            home.ok(&[
                "learnings",
                "add",
                "Prices are in cents",
                "--project",
                &format!("../{one}"),
            ]);
            assert_eq!(home.agent_in(other).start(), "", "{other}");
            assert!(is_offered(&home, one), "{one}");
        }
    }
}

#[test]
fn a_worktree_a_subfolder_and_a_symlink_are_their_repository() {
    let home = Home::new();
    home.git("shop", &["init"]);
    home.git("shop", &["commit", "--allow-empty", "-m", "Start"]);
    home.git("shop", &["worktree", "add", "../tax", "-b", "tax"]);
    home.write("shop/src/cart.py", "");
    std::os::unix::fs::symlink("shop/src", home.root.join("link")).unwrap();
    leave_a_thread(&home, "tax");
    for dir in ["shop", "shop/src", "link", "tax/"] {
        assert!(home.agent_in(dir).start().contains(&format!("**{TASK}** (just now, ")), "{dir}");
    }
}

#[test]
fn clones_are_one_project_over_ssh_https_or_a_path() {
    let home = Home::new();
    clone_of(&home, "ssh", "git@example.com:team/shop.git");
    clone_of(&home, "https", "https://example.com/team/shop");
    clone_of(&home, "fork", "https://example.com/other/shop");
    leave_a_thread(&home, "ssh");
    assert!(is_offered(&home, "https") && !is_offered(&home, "fork"));

    home.git("shop", &["init"]);
    home.git("", &["clone", "shop", "copy"]);
    leave_a_thread(&home, "copy");
    assert!(is_offered(&home, "shop"));
}

#[test]
fn a_checkout_keeps_its_history_as_it_gains_and_changes_a_remote() {
    let home = Home::new();
    let steps: [&[&str]; 3] = [
        &["init"],
        &["remote", "add", "origin", "https://example.com/team/shop"],
        &["remote", "set-url", "origin", "https://example.org/team/store"],
    ];
    for (done, step) in steps.iter().enumerate() {
        home.hook("session-register", json!({}));
        home.git("shop", step);
        assert_eq!(home.list(&["sessions"]).len(), done + 1, "{step:?}");
    }
}

#[test]
fn a_repository_of_dotfiles_does_not_swallow_the_folders_below_it() {
    let home = Home::new();
    home.git("", &["init"]);
    leave_a_thread(&home, "shop");
    assert!(!is_offered(&home, "notes"));
}

#[test]
fn a_session_stays_in_its_project_when_the_agent_changes_folder() {
    let home = Home::new();
    let agent = home.agent();
    let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": "/", "prompt": TASK});
    crate::support::Run::of(&mut agent.command("prompt-submit"), payload.to_string()).ok();
    assert_eq!(home.column(&["sessions"], "id"), ["s1"]);
}

#[test]
fn an_excluded_project_is_neither_recorded_nor_briefed_nor_imported() {
    let home = Home::new();
    home.write("orion/config.toml", "exclude = [\"~/shop\"]");
    let agent = home.agent_in("shop/src");
    assert_eq!(agent.start(), "");
    agent.prompt(TASK);
    agent.answer("Tax is added.");
    agent.end("other");
    assert!(home.ok(&["import"]).starts_with("Imported 0 sessions"));
    assert!(
        home.run(&["learnings", "add", "Prices are in cents"])
            .failed()
            .contains("`exclude` setting")
    );
    leave_a_thread(&home, "shop2");
    assert_eq!(
        home.column(&["sessions", "--all"], "project"),
        [home.root.join("shop2").to_str().unwrap()]
    );
}

#[test]
fn exclude_takes_paths_names_and_patterns_and_covers_worktrees() {
    for (setting, dir) in [
        ("['~/clients/*']", "clients/bank/api"),
        ("['$HOME/clients/']", "clients/bank"),
        ("['bank']", "clients/bank/api"),
        ("['clients/b*']", "clients/bank"),
        ("'~/notes:~/clients'", "clients/bank"),
        ("['~/clients/bank']", "bank-hotfix"),
        ("['~/clients/bank/**']", "clients/bank"),
        ("['./bank']", "clients/bank"),
    ] {
        let home = Home::new();
        home.write("orion/config.toml", format!("exclude = {setting}"));
        home.git("clients/bank", &["init"]);
        home.git("clients/bank", &["commit", "--allow-empty", "-m", "Start"]);
        home.git("clients/bank", &["worktree", "add", "../../bank-hotfix"]);
        leave_a_thread(&home, dir);
        leave_a_thread(&home, "shop");
        assert_eq!(home.list(&["sessions", "--all"]).len(), 1, "{setting}");
    }
}
