//! Secrets that a session repeats, and `doctor --redact`.

use std::fs;

use serde_json::json;

use crate::support::postgres::Database;
use crate::support::{Home, Run, eventually, files_below};

const SECRET: &str = "zq7kxw93vb";
/// The rules pass it, as earlier ones passed a name that today's know.
const UNKNOWN_NAME: &str = "wordpass";

/// Leaves the secret in a session, its turns, checkpoint, brief and evidence, and in a learning.
fn store_secret(home: &Home) {
    let secret = format!("{UNKNOWN_NAME}={SECRET}");
    let agent = home.agent();
    agent.start();
    agent.prompt(&format!("Deploy the zeppelin with {secret} today"));
    agent.fails(&format!("make test {secret}"), &format!("error: {secret} was refused"));
    agent.answer(&format!("I still need to replace {secret} there."));
    agent.end("other");
    home.ok(&["learnings", "add", &format!("Staging takes {secret} for now")]);
}

/// Renames it in every column of text, so that the store looks as if older rules had filled it.
fn make_recognisable(home: &Home) {
    let store = home.store();
    let sql = "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c \
               WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND c.type = 'TEXT' \
               AND NOT c.pk";
    let mut select = store.prepare(sql).unwrap();
    let columns = select.query_map([], |row| Ok((row.get(0)?, row.get(1)?))).unwrap();
    for (table, column) in columns.collect::<Result<Vec<(String, String)>, _>>().unwrap() {
        let renamed = format!("replace({column}, '{UNKNOWN_NAME}=', 'password=')");
        let sql = format!("UPDATE {table} SET {column} = {renamed} WHERE {column} != {renamed}");
        store.execute(&sql, []).unwrap();
    }
}

fn is_on_disk(home: &Home) -> bool {
    let files = files_below(&home.orion);
    files.iter().any(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(SECRET))
}

#[test]
fn stored_secrets_are_listed_unprinted_and_masked_only_with_yes() {
    let home = Home::new();
    store_secret(&home);
    assert!(home.ok(&["doctor", "--redact"]).contains("no secret"));
    make_recognisable(&home);
    let sql = "INSERT INTO notifications (computer, listener, id, source, session_id, event, text, \
               at, hops) VALUES ('', 'a', 'n', '', 'b', 'ended', 'password=' || ?, 0, 0)";
    home.store().execute(sql, [SECRET]).unwrap();

    let places = home.column(&["doctor", "--redact"], "place");
    for place in ["session", "turn", "checkpoint", "brief", "evidence", "learning", "notification"]
    {
        assert!(places.contains(&json!(place)), "{place} is not in {places:?}");
    }
    let shown = home.ok(&["doctor", "--redact"]);
    assert!(shown.contains("Staging takes password=") && !shown.contains(SECRET), "{shown}");
    assert!(is_on_disk(&home) && !home.list(&["search", SECRET]).is_empty());

    assert!(!home.ok(&["doctor", "--redact", "--yes"]).contains(SECRET));
    assert!(!is_on_disk(&home));
    assert!(home.list(&["search", SECRET]).is_empty());
    assert_eq!(home.list(&["search", "zeppelin"]).len(), 1);
    assert_eq!(
        home.column(&["learnings"], "content"),
        ["Staging takes password=[REDACTED] for now"]
    );
    assert!(home.list(&["doctor", "--redact"]).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn masked_text_leaves_the_sync_folder_at_once_and_the_other_computer_at_its_next_sync() {
    use crate::folder::two_computers;
    use crate::support::folder::{files_with, sync_all};

    let (folder, laptop, desktop) = two_computers();
    store_secret(&laptop);
    sync_all(&[&laptop, &desktop]);
    assert!(!files_with(folder.path(), SECRET).is_empty() && is_on_disk(&desktop));
    make_recognisable(&laptop);
    assert!(laptop.ok(&["doctor", "--redact", "--yes"]).contains("your other computers"));
    assert_eq!(files_with(folder.path(), SECRET), [] as [std::path::PathBuf; 0]);
    sync_all(&[&desktop]);
    assert!(!is_on_disk(&desktop));
}

#[test]
fn masked_rows_replace_the_shared_ones() {
    let database = Database::new();
    let home = Home::sharing("laptop", &database.url()).with("ORION_SHARE_BRIEFS", "1");
    store_secret(&home);
    home.ok(&["sync"]);
    let sql = format!(
        "SELECT count(*) FROM (SELECT s::text AS whole FROM sessions s \
         UNION ALL SELECT m::text FROM archival_memory m) shared WHERE whole LIKE '%{SECRET}%'"
    );
    assert_eq!(database.rows(&sql), ["2"]);
    make_recognisable(&home);
    home.ok(&["doctor", "--redact", "--yes"]);
    home.ok(&["sync"]);
    assert_eq!(database.rows(&sql), ["0"]);
    assert!(!is_on_disk(&home));
}

#[test]
fn a_secret_given_to_the_github_client_is_not_stored() {
    let home = Home::new();
    let kept = [
        "gh secret set DEPLOY --body \"$DEPLOY\"",
        "gh secret set DEPLOY < deploy.txt && git checkout -b release2",
        "gh pr create --title 'Rotate the secret' --body 'Closes 12'",
    ];
    let transcript = home.transcript();
    transcript.user("Set up the deployment");
    transcript.runs(&format!("gh secret set DEPLOY --body {SECRET}"));
    transcript.runs(&format!("gh secret set DEPLOY --env prod -b 'a1&{SECRET}'"));
    transcript.runs(&format!("echo {SECRET} | gh secret set DEPLOY"));
    for command in kept {
        transcript.runs(command);
    }
    home.import(transcript.says("Done."));
    let shown = home.ok(&["read", &transcript.id]);
    assert!(!is_on_disk(&home), "{shown}");
    assert!(kept.iter().all(|command| shown.contains(command)), "{shown}");
}

#[test]
fn a_value_masked_once_reaches_no_file_briefing_export_or_database() {
    let told =
        [format!("The password for staging is {SECRET}"), format!("<private>{SECRET}</private>")];
    for told in told {
        let database = Database::new();
        let home = Home::sharing("laptop", &database.url()).with("ORION_SHARE_BRIEFS", "1");
        let agent = home.agent();
        agent.prompt(&format!("Deploy the zeppelin. {told}"));
        home.call_as(&agent);
        let mcp = home.mcp();
        mcp.call("learning_add", json!({"content": format!("Staging takes {SECRET} at login")}));
        agent.fails(&format!("./login '{SECRET}'"), &format!("error: {SECRET} was refused"));
        agent.answer(&format!("I tried ({SECRET}). I still need to deploy."));
        agent.prompt(&format!("From now on, always open https://stage/{SECRET}/ first."));
        home.ok(&["learnings", "add", &format!("The hangar opens with {SECRET}")]);
        mcp.call_for(
            &agent.id,
            "handoff",
            json!({"summary": format!("Retry the zeppelin with {SECRET}")}),
        );
        agent.answer(&format!("Next I will use `{SECRET}`."));
        agent.end("other");
        home.ok(&["sync"]);

        assert!(!is_on_disk(&home), "{}", home.ok(&["read", &agent.id]));
        let briefing = home.agent().start();
        assert!(briefing.contains("Retry the zeppelin with [REDACTED]"), "{briefing}");
        let learnings = home.column(&["learnings"], "content");
        assert!(learnings.contains(&json!("The hangar opens with [REDACTED]")), "{learnings:?}");
        assert!(learnings.contains(&json!("Staging takes [REDACTED] at login")), "{learnings:?}");
        let export = home.ok(&["export"]);
        assert!(export.contains("I tried ([REDACTED])") && !export.contains(SECRET));
        let shared = database
            .rows("SELECT s::text FROM sessions s UNION ALL SELECT m::text FROM archival_memory m");
        assert!(shared.len() >= 3 && !shared.concat().contains(SECRET), "{shared:?}");
    }
}

#[test]
fn a_value_first_seen_in_a_call_is_masked_in_the_answer_before_the_turn_is_read() {
    for (command, output) in [
        (format!("PGPASSWORD={SECRET} psql"), "ok".into()),
        ("cat .env".into(), format!("A=1\nDB_PASS={SECRET}")),
    ] {
        let home = Home::new();
        let agent = home.agent();
        agent.prompt("Look at the database");
        agent.calls("Bash", json!({"command": command})).result(&output, false);
        // With the store locked, the answer waits in the spool.
        let store = home.store();
        store.execute_batch("BEGIN IMMEDIATE").unwrap();
        let answer = format!("It let me in with {SECRET}.");
        let payload = agent.payload("Stop", json!({"last_assistant_message": answer}));
        Run::of(agent.command("stop-turn").env("ORION_DEADLINE_MS", "1000"), payload);
        assert!(!files_below(&home.orion.join("spool")).is_empty() && !is_on_disk(&home));
        drop(store);
        agent.answer(&answer);
        assert!(home.turns().concat().contains("in with [REDACTED].") && !is_on_disk(&home));
    }
}

#[test]
fn what_was_said_before_a_value_was_known_as_a_secret_is_masked_too() {
    let home = Home::new();
    let imported = home.transcript();
    imported.user(&format!("Try {SECRET} on the blimp")).says("Done.");
    home.import(imported.user(&format!("Note that the password is {SECRET}")).says("Noted."));
    assert!(home.turns().concat().contains("Try [REDACTED] on") && !is_on_disk(&home));

    let agent = home.agent();
    agent.prompt(&format!("From now on, always try {SECRET} on the zeppelin."));
    agent.runs(&format!("./login {SECRET}"));
    agent.answer(&format!("I used {SECRET}."));
    assert!(is_on_disk(&home));
    agent.prompt(&format!("Oh, <private>{SECRET}</private> is not for sharing"));
    agent.answer("Understood.");
    eventually("the scrub", || (!is_on_disk(&home)).then_some(()));
    assert!(home.turns().concat().contains("I used [REDACTED]."));
}

#[test]
fn a_session_without_a_transcript_keeps_its_secrets_until_it_is_forgotten() {
    let home = Home::new();
    home.hook(
        "session-register",
        json!({"sessionId": "run-1", "workingOn": format!("password={SECRET}")}),
    );
    home.hook("end-cleanup", json!({"sessionId": "run-1", "summary": format!("Used {SECRET}")}));
    assert_eq!(home.show("run-1")["summary"], "Used [REDACTED]");
    assert!(!is_on_disk(&home));
    home.ok(&["forget", "run-1", "--yes"]);
    let kept = home.store().query_row("SELECT count(*) FROM secrets", [], |row| row.get(0));
    assert_eq!(kept, Ok(0));
}

#[test]
fn a_secret_typed_into_the_question_tool_is_not_stored() {
    let home = Home::new();
    let (transcript, question) = (home.transcript(), "Which API key should I use?");
    let questions = json!([{"question": question, "options": []}]);
    transcript
        .user("Deploy the zeppelin")
        .calls("AskUserQuestion", json!({"questions": questions}));
    let result = json!({"type": "tool_result", "tool_use_id": "call", "content": "Answered."});
    transcript.line(json!({
        "type": "user",
        "message": {"content": [result]},
        "toolUseResult": {"questions": questions, "answers": {question: "Hx7pLm93kkWv"}},
    }));
    home.import(transcript.runs("./deploy Hx7pLm93kkWv").says("Deployed with Hx7pLm93kkWv."));
    let stored = home.ok(&["read", &transcript.id]);
    assert!(stored.contains("Answered: [REDACTED]") && !stored.contains("Hx7p"), "{stored}");
}
