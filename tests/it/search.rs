//! `search`.

use chrono::{TimeDelta, Utc};
use serde_json::json;

use crate::support::Home;
use crate::support::transcript::Transcript;

fn exchange(home: &Home, asked: &str, answered: &str) -> String {
    let transcript = home.transcript();
    home.import(transcript.user(asked).says(answered));
    transcript.id
}

fn found(home: &Home, query: &str) -> Vec<serde_json::Value> {
    home.column(&["search", query], "id")
}

#[test]
fn odd_queries_hit_and_are_never_syntax() {
    let home = Home::new();
    for (text, queries) in [
        ("我们的数据库连接失败了", ["连接", "数据库"]),
        ("認証のエラーを直して", ["認証", "エラー"]),
        ("I don't know", ["don't", "\"know"]),
        ("Look at src/a.rs", ["src/a.rs", "a.rs"]),
        ("Rename parse_config", ["parseConfig", "config"]),
        ("Le café est fermé", ["cafe", "FERME"]),
        ("We wrote the authentication", ["writing", "auth"]),
    ] {
        let id = exchange(&home, text, "好");
        for query in queries {
            assert_eq!(found(&home, query).first(), Some(&json!(id)), "{query}");
        }
    }
    for query in ["\"", "", "*", "NEAR(", "x:y^", "'; DROP TABLE turns; --"] {
        assert_eq!(found(&home, query).len(), 0, "{query}");
    }
}

#[test]
fn a_whole_question_finds_the_turn_that_answers_it() {
    let home = Home::new();
    let scattered = home.transcript();
    for topic in ["the retry button", "a limit on uploads", "the payment page", "webhook docs"] {
        scattered.user(&format!("Restyle {topic}")).says("Restyled.");
    }
    home.import(&scattered);
    let answer = format!(
        "{}I set the retry limit of the payment webhook to five.",
        "Some other words first. ".repeat(20)
    );
    let id = exchange(&home, "Orders go missing", &answer);
    exchange(&home, "Write the changelog", "Written.");
    let hits =
        home.list(&["search", "What did we choose as the retry limit for the payment webhook?"]);
    assert_eq!(
        hits.iter().map(|hit| hit["id"].clone()).collect::<Vec<_>>(),
        [json!(id), json!(scattered.id)]
    );
    assert_eq!(
        hits[0]["text"],
        "…Some other words first. I set the retry limit of the payment webhook to five."
    );
}

#[test]
fn a_date_in_the_query_favours_the_sessions_of_that_time() {
    let home = Home::new();
    for days in [200, 100, 0] {
        let transcript = Transcript { age: TimeDelta::days(days), ..home.transcript() };
        home.import(transcript.user("Deploy the shop"));
    }
    let oldest = home.column(&["sessions"], "id")[2].clone();
    let day = (Utc::now() - TimeDelta::days(200)).format("%-d %B %Y");
    assert_eq!(found(&home, &format!("what did we deploy on {day}?"))[0], oldest);
}

#[test]
fn learnings_and_stated_summaries_are_found_within_the_project_and_the_limit() {
    let home = Home::new();
    home.ok(&["learnings", "add", "Invoices are numbered yearly"]);
    home.hook("end-cleanup", json!({"sessionId": "stated", "summary": "Sent the invoice"}));
    home.hook(
        "end-cleanup",
        json!({"sessionId": "elsewhere", "projectDir": "/blog", "summary": "An invoice post"}),
    );
    let mut kinds = home.column(&["search", "invoice"], "kind");
    kinds.sort_by_key(ToString::to_string);
    assert_eq!(kinds, ["learning", "session"]);
    assert_eq!(home.list(&["search", "invoice", "--all"]).len(), 3);
    assert_eq!(home.list(&["search", "invoice", "--all", "--limit", "1"]).len(), 1);
}

#[test]
fn a_lone_digit_or_character_counts_in_a_longer_query() {
    let home = Home::new();
    let (three, cat) = (exchange(&home, "Try model 3", "Tried."), exchange(&home, "猫", "好"));
    exchange(&home, "Try model 4", "Tried.");
    assert_eq!(found(&home, "model 3")[0], three);
    assert_eq!(found(&home, "cat 猫"), [cat]);
}
