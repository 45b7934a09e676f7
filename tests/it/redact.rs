//! `doctor --redact`.

use std::fs;

use serde_json::json;

use crate::support::postgres::Database;
use crate::support::{Home, files_below};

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
