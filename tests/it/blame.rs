//! Which session wrote a line, in real repositories.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::evidence::evidence;
use crate::support::Home;
use crate::support::repository::TASK;
use crate::support::transcript::Transcript;

const OLD: &str = "one\ntwo\nthree\nfour\nfive\n";
const TAX: &str = "tax = subtotal * rate_of(country)\n";
const TOTAL: &str = "total = round(subtotal + tax, 2)\n";
const BY_HAND: &str = "total = round(subtotal + tax, 4)\n";

/// Adds to the end of a file, on the disk too.
fn appends(session: &Transcript, file: impl AsRef<Path>, text: &str) {
    let path = session.cwd.join(file);
    let old = fs::read_to_string(&path).unwrap();
    let last = format!("{}\n", old.lines().last().unwrap());
    fs::write(&path, old + text).unwrap();
    let input = json!({"file_path": path, "old_string": last, "new_string": last.clone() + text});
    session.calls("Edit", input).result("Updated.", false);
}

fn writes(session: &Transcript, file: impl AsRef<Path>, content: &str) {
    let path = session.cwd.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    session.calls("Write", json!({"file_path": path, "content": content})).result("Done.", false);
}

/// Each line's session, as its place among `sessions`, or `?`.
#[track_caller]
fn authors(home: &Home, place: &str, sessions: &[&Transcript]) -> String {
    let mut authors = String::new();
    for run in home.list(&["blame", place]) {
        let found = sessions.iter().position(|session| run["session_id"] == session.id);
        assert_eq!(found.is_none(), run["session_id"].is_null(), "{run}");
        let count = run["to"].as_u64().unwrap() - run["from"].as_u64().unwrap() + 1;
        authors += &found.map_or("?".into(), |place| place.to_string()).repeat(count as usize);
    }
    authors
}

fn hashes(home: &Home) -> Vec<Value> {
    let rows = evidence(home).into_iter().filter(|row| row["added"].is_string());
    rows.map(|row| row["text"].clone()).collect()
}

/// On the branch `tax`, each commits one line of `cart.py`.
fn two_sessions(home: &Home) -> [Transcript; 2] {
    home.me(50).git("checkout -b tax");
    [(40, TAX), (30, TOTAL)].map(|(hours, line)| {
        let session = home.past_session("tax", hours);
        appends(&session, "cart.py", line);
        home.me(hours - 1).git("commit -am Work");
        home.import(&session);
        session
    })
}

#[test]
fn it_gives_the_session_its_prompt_and_where_to_read() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    session.says("Which rate?").user("Use the rate of the country");
    appends(&session, "cart.py", &format!("{TAX}pass\n"));
    session.says("Done.").user("Thanks, now the docs");
    home.me(9).git("commit -am Tax");
    home.import(&session);
    let commit = home.me(0).git("rev-parse HEAD");
    let runs = home.list(&["blame", "cart.py:6-99"]);
    assert_eq!(runs.len(), 1);
    assert_eq!(
        ["from", "to", "session_id", "line", "prompt", "commit"].map(|key| runs[0][key].clone()),
        [
            json!(6),
            json!(7),
            json!(session.id),
            json!(5),
            json!("Use the rate of the country"),
            json!(commit.trim())
        ]
    );
    let text = home.ok(&["blame", "cart.py"]);
    let read = format!("orion-hook read {} --around 5", &session.id[..8]);
    assert!(text.contains("unknown") && text.contains(&read), "{text}");
    for (place, error) in
        [("cart.py:8", "only 7 lines"), ("cart.py:0", "from 1"), ("no.py", "not a file")]
    {
        assert!(home.run(&["blame", place]).failed().contains(error), "{place}");
    }
}

#[test]
fn after_a_squash_each_line_keeps_its_session() {
    let home = Home::with_repository();
    let [first, second] = two_sessions(&home);
    for command in ["checkout main", "merge --squash tax", "commit -m 'Tax (#7)'", "branch -D tax"]
    {
        home.colleague(5).git(command);
    }
    assert_eq!(authors(&home, "cart.py", &[&first, &second]), "?????01");
}

#[test]
fn after_a_rebase_a_later_edit_with_the_same_line_is_not_blamed() {
    let home = Home::with_repository();
    let [first, second] = two_sessions(&home);
    home.me(20).git("checkout -b rival main");
    let rival = home.past_session("rival", 20);
    appends(&rival, "cart.py", TAX);
    home.import(&rival);
    home.me(19).git("checkout -f main");
    home.colleague(15).commit("cart.py", &format!("zero\n{OLD}"), "Count from zero");
    home.me(5).git("rebase main tax");
    assert_eq!(authors(&home, "cart.py:6-8", &[&first, &second, &rival]), "?01");
}

#[test]
fn a_rename_is_followed_whether_or_not_git_saw_the_old_name() {
    let home = Home::with_repository();
    let [first, second] = two_sessions(&home);
    home.me(20).git("mv cart.py basket.py");
    assert_eq!(authors(&home, "basket.py", &[&first, &second]), "?????01");
    home.me(20).git("commit -m Rename");
    assert_eq!(authors(&home, "basket.py", &[&first, &second]), "?????01");

    let third = home.past_session("tax", 10);
    writes(&third, "draft.py", "def rate_of(country):\n    return RATES[country]\n");
    home.import(&third);
    fs::rename(home.project.join("draft.py"), home.project.join("rates.py")).unwrap();
    home.me(9).git("add rates.py");
    home.me(9).git("commit -m Rates");
    assert_eq!(authors(&home, "rates.py", &[&third]), "00");
}

#[test]
fn a_line_edited_by_hand_is_unknown_before_and_after_its_commit() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    appends(&session, "cart.py", &format!("{TAX}{TOTAL}"));
    home.import(&session);
    let write = |last| home.write("shop/cart.py", format!("{OLD}{TAX}{last}"));
    write(BY_HAND);
    assert_eq!(authors(&home, "cart.py", &[&session]), "?????0?");
    write(TOTAL);
    home.me(9).git("commit -am Tax");
    write(BY_HAND);
    assert_eq!(authors(&home, "cart.py", &[&session]), "?????0?");
    home.me(8).git("commit -am Digits");
    assert_eq!(authors(&home, "cart.py", &[&session]), "?????0?");
}

#[test]
fn neither_a_formatter_nor_a_rewrite_of_the_file_nor_a_failed_edit_takes_a_line() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    appends(&session, "cart.py", &format!("{TAX}log('the total', total)\n"));
    let later = home.past_session("main", 9);
    writes(&later, "cart.py", &format!("{OLD}{TAX}log('the total', total)\n{TOTAL}"));
    later.calls("Edit", json!({"file_path": home.project.join("cart.py"), "new_string": TAX}));
    later.result("String not found", true);
    home.import(&session);
    home.import(&later);
    home.me(8).git("commit -am Tax");
    assert_eq!(authors(&home, "cart.py:6-8", &[&session, &later]), "001");
    let formatted = format!("{OLD}  {TAX}log(\n  \"the total\",\n  total,\n)\n{TOTAL}");
    home.colleague(2).commit("cart.py", &formatted, "Format");
    assert_eq!(authors(&home, "cart.py:6-11", &[&session, &later]), "000001");
}

#[test]
fn the_hosts_own_diff_gives_the_whole_of_a_line_that_was_edited_in_part() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    let path = home.write("shop/cart.py", format!("{OLD}{TOTAL}"));
    session.calls("Edit", json!({"file_path": path, "old_string": "4", "new_string": "2"}));
    let lines = [" five".into(), format!("-{}", BY_HAND.trim()), format!("+{}", TOTAL.trim())];
    let block = json!({"type": "tool_result", "tool_use_id": "call", "content": "Updated."});
    let details = json!({"filePath": path, "structuredPatch": [{"lines": lines}]});
    session
        .line(json!({"type": "user", "message": {"content": [block]}, "toolUseResult": details}));
    home.import(&session);
    assert_eq!(authors(&home, "cart.py:6", &[&session]), "0");
}

#[test]
fn without_hashes_the_commit_tells_by_its_hash_and_then_by_its_subject() {
    let home = Home::with_repository().with("ORION_TOOL_EVIDENCE", "0");
    let session = home.past_session("main", 10);
    appends(&session, "cart.py", TAX);
    session.commits("Add the tax", &home.me(9).git("commit -am 'Add the tax'"));
    home.import(&session);
    assert!(hashes(&home).is_empty());
    let answer = || {
        let run = home.list(&["blame", "cart.py:6"]).remove(0);
        json!([run["session_id"], run["prompt"], run["found_by"]])
    };
    assert_eq!(answer(), json!([session.id, TASK, "commit"]));
    home.colleague(2).git("commit --amend --reset-author -m 'Add the tax (#7)'");
    assert_eq!(answer(), json!([session.id, TASK, "subject"]));
    home.colleague(1).git("commit --amend -m 'Something else'");
    assert_eq!(answer(), json!([null, null, null]));
}

#[test]
fn edits_in_other_work_trees_count_also_when_those_are_gone() {
    let home = Home::with_repository();
    home.write("shop/.git/info/exclude", ".claude/\n");
    let mut sessions = Vec::new();
    for (tree, line, is_removed) in
        [("shop-tax", TAX, false), ("shop/.claude/worktrees/total", TOTAL, true)]
    {
        let tree = home.root.join(tree);
        home.me(20).git(&format!("worktree add --detach {}", tree.display()));
        let session = home.past_session("main", 10);
        appends(&session, tree.join("cart.py"), line);
        if is_removed {
            fs::remove_dir_all(tree).unwrap();
        }
        home.import(&session);
        sessions.push(session);
    }
    home.me(5).commit("cart.py", &format!("{OLD}{TAX}{TOTAL}"), "Land");
    assert_eq!(authors(&home, "cart.py", &[&sessions[0], &sessions[1]]), "?????01");
    assert_eq!(authors(&home, "../shop-tax/cart.py:6", &[&sessions[0]]), "0");
}

#[test]
fn a_session_from_another_path_counts_once_it_is_in_the_project_and_only_for_its_own_file() {
    let home = Home::with_repository();
    let elsewhere = home.root.join("old/web");
    let age = chrono::TimeDelta::hours(10);
    let session = Transcript { cwd: elsewhere.clone(), age, ..home.transcript() };
    writes(session.user(TASK), "cart.py", TAX);
    fs::remove_dir_all(home.root.join("old")).unwrap();
    home.import(&session);
    home.ok(&["projects", "merge", elsewhere.to_str().unwrap(), "."]);
    home.me(5).commit("web/cart.py", TAX, "Land");
    home.me(5).commit("api/cart.py", TAX, "Copy");
    assert_eq!(authors(&home, "web/cart.py", &[&session]), "0");
    assert_eq!(authors(&home, "api/cart.py", &[&session]), "?");
}

#[test]
fn hashes_are_kept_only_for_the_projects_files_travel_in_exports_and_are_forgotten() {
    let home = Home::with_repository();
    home.write("shop/.gitignore", "local/\n");
    let session = home.past_session("main", 10);
    home.write("shop/local/kept.py", "");
    home.me(20).git("add -f local/kept.py");
    for file in ["local/tax.py", "local/kept.py", "../outside.py", "tax.py"] {
        writes(&session, file, &format!("{TAX}password = \"Kx9wTr42zzQ\"\n"));
    }
    session.calls("Write", json!({"file_path": home.project.join("local/b.py"), "content": TAX}));
    home.import(&session);
    assert_eq!(hashes(&home), ["local/kept.py", "tax.py"]);
    let digest: String =
        home.store().query_row("SELECT digest FROM readings", [], |row| row.get(0)).unwrap();
    assert!(digest.contains("local/b.py") && !digest.contains("\"added\""), "{digest}");
    assert_eq!(authors(&home, "local/tax.py", &[&session]), "??");

    let export = home.write("backup.jsonl", home.ok(&["export", "--all"]));
    assert!(!fs::read_to_string(&export).unwrap().contains("rate_of"));
    fs::remove_dir_all(&home.orion).unwrap();
    home.ok(&["import", export.to_str().unwrap()]);
    assert_eq!(authors(&home, "tax.py", &[&session]), "00");
    home.ok(&["forget", &session.id]);
    assert_eq!(authors(&home, "tax.py", &[&session]), "??");
}

#[test]
fn the_tool_sees_the_turn_under_way_and_only_the_callers_project() {
    let home = Home::with_repository();
    let agent = home.live_session();
    appends(&agent, "cart.py", TAX);
    home.call_as(&agent);
    let client = home.mcp();
    let answer = client.call("blame", json!({"file": "cart.py", "from": 6})).text;
    let run = &answer.parse::<Value>().unwrap()["lines"][0];
    assert_eq!(
        json!([run["session_id"], run["prompt"], run["commit"]]),
        json!([agent.id, TASK, null])
    );

    let other = Transcript { cwd: home.root.join("blog"), ..home.transcript() };
    writes(other.user("Write the post"), "post.py", TAX);
    home.import(&other);
    let refusal = client.call("blame", json!({"file": "../blog/post.py"}));
    assert!(refusal.is_error && refusal.text.contains("another project"), "{}", refusal.text);
    assert_eq!(authors(&home, "../blog/post.py", &[&other]), "0");
}

#[test]
fn a_repair_salvages_the_hashes() {
    let home = Home::with_repository();
    let [first, second] = two_sessions(&home);
    fs::remove_dir_all(home.root.join(".claude")).unwrap();
    home.damage_table("learnings");
    assert!(home.run(&["doctor", "--repair"]).stdout.contains("2 sessions"));
    assert_eq!(authors(&home, "cart.py", &[&first, &second]), "?????01");
}

#[test]
fn a_rewind_erases_the_hashes_of_the_turns_that_it_takes_back() {
    let home = Home::with_repository();
    let session = home.past_session("main", 10);
    writes(&session, "tax.py", TAX);
    let prompt = |text| json!({"type": "user", "parentUuid": "fork", "message": {"content": text}});
    writes(session.line(prompt("Now the total")), "total.py", TOTAL);
    home.import(&session);
    assert_eq!(hashes(&home), ["tax.py", "total.py"]);
    home.import(session.line(prompt("Now the docs")));
    assert_eq!(hashes(&home), ["tax.py"]);
}
