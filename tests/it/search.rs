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

#[test]
fn commands_paths_and_errors_are_found_on_their_lines() {
    let home = Home::new();
    exchange(&home, "Speed the build up", "It is faster now.");
    let transcript = home.transcript();
    transcript
        .user("Mend the build")
        .fails("cargo build --offline", "error[E0432]: unresolved import `zlib`")
        .edits("src/packer.rs")
        .says("Mended.");
    home.import(&transcript);
    for (query, line, text) in [
        ("cargo --offline", 3, "cargo build --offline"),
        ("E0432 unresolved", 3, "error[E0432]: unresolved import `zlib`"),
        ("packer.rs", 5, "src/packer.rs"),
    ] {
        let hit = &home.list(&["search", query])[0];
        assert_eq!(hit["id"], transcript.id);
        assert_eq!((&hit["line"], &hit["text"]), (&json!(line), &json!(text)));
    }
}

#[test]
fn signs_and_the_starts_of_words_count() {
    let home = Home::new();
    let cpp = exchange(&home, "Port it to C++", "Ported.");
    let csharp = exchange(&home, "Port it to C#", "Ported.");
    exchange(&home, "Port it to C", "Ported.");
    assert_eq!(found(&home, "C++"), [json!(cpp)]);
    assert_eq!(found(&home, "port to c#")[0], csharp);

    let hyphenated = exchange(&home, "Send the e-mail", "Sent.");
    let joined = exchange(&home, "Check the email", "Checked.");
    assert_eq!(found(&home, "email").len(), 2);
    assert_eq!(found(&home, "e-mail"), [hyphenated, joined]);

    let title = "Fix authentication redirect";
    home.hook("end-cleanup", json!({"sessionId": "titled", "workingOn": title}));
    assert_eq!(found(&home, "auth"), ["titled"]);
    let exact = exchange(&home, "Rename the auth folder", "Renamed.");
    assert_eq!(found(&home, "auth"), [exact.as_str(), "titled"]);
}

#[test]
fn a_long_session_is_found_in_every_part_as_it_grows_and_begins_anew() {
    let home = Home::new();
    let transcript = home.transcript();
    let filler = "Nothing of note happened in this step. ".repeat(450);
    for step in 0..130 {
        transcript.user(&format!("Take step{step}x")).says(&filler);
    }
    home.import(&transcript);
    home.import(transcript.user("Take step130x").says("Taken."));
    for step in [0, 7, 8, 64, 119, 120, 129, 130] {
        assert_eq!(home.column(&["search", &format!("step{step}x")], "line"), [2 * step + 1]);
    }
    assert_eq!(found(&home, "nothing of note"), [json!(transcript.id)]);

    std::fs::remove_file(&transcript.path).unwrap();
    home.import(transcript.user("Begin anew").says("Begun."));
    assert_eq!(home.column(&["search", "step64x"], "line"), [129]);
    assert_eq!(home.column(&["search", "anew"], "line"), [263]);
}

#[test]
fn among_many_sessions_with_the_words_the_one_with_the_phrase_comes_first() {
    let home = Home::new();
    let wanted = exchange(&home, "Why does it say cannot write commit object here?", "No room.");
    let mut folder = home.root.clone();
    for _ in 0..80 {
        let transcript = home.transcript();
        transcript.user("Write what we see now: object to it, as we cannot at all commit");
        folder = transcript.path.parent().unwrap().to_owned();
    }
    home.ok(&["import", folder.to_str().unwrap()]);
    assert_eq!(found(&home, "cannot write commit object")[0], wanted);
    assert_eq!(home.list(&["search", "commit", "--limit", "100"]).len(), 81);
}

#[test]
fn since_leaves_out_what_is_older() {
    let home = Home::new();
    home.import(Transcript { age: TimeDelta::days(9), ..home.transcript() }.user("Deploy it"));
    let recent = exchange(&home, "Deploy the shop", "Deployed.");
    assert_eq!(home.column(&["search", "deploy", "--since", "7d"], "id"), [recent]);
}

#[test]
fn file_keeps_the_sessions_that_touched_it_also_over_mcp() {
    let home = Home::new();
    let (cart, other) = (home.transcript(), home.transcript());
    home.import(cart.user("Round the totals").edits("src/cart.rs"));
    home.import(other.user("Round the totals").edits("src/invoice.rs"));
    assert_eq!(home.column(&["search", "totals", "--file", "src/cart.rs"], "id"), [&*cart.id]);
    let answer = home.mcp().call("search", json!({"query": "totals", "file": "cart.rs"}));
    let answer: serde_json::Value = answer.text.parse().unwrap();
    let results = answer["results"].as_array().unwrap();
    assert_eq!(results.len(), 1);
    assert_eq!((&results[0]["id"], &results[0]["line"]), (&json!(cart.id), &json!(1)));
}

#[test]
fn an_option_is_found_before_the_plain_word() {
    let home = Home::new();
    let transcript = home.transcript();
    home.import(transcript.user("Publish the branch").runs("git push --force origin topic"));
    let plain = exchange(&home, "Does git push force a review?", "A push can force one.");
    assert_eq!(found(&home, "git push --force"), [transcript.id, plain]);
}

#[test]
fn a_word_that_occurs_nowhere_is_mended_and_the_query_is_told() {
    let home = Home::new();
    let id = exchange(&home, "The timeline worker hits the cache in parseConfig", "Ошибка E1234");
    exchange(&home, "Work on the form", "That works, and the work is done.");
    for (typed, meant) in [
        ("timelne", "timeline"),
        ("why is the Timelime slow?", "why is the timeline slow?"),
        ("cahce workre", "cache worker"),
        ("parseConfg", "parseconfig"),
        ("ошбка", "ошибка"),
    ] {
        assert_eq!(found(&home, typed).first(), Some(&json!(id)), "{typed}");
        let said = home.ok(&["search", typed]);
        assert!(said.starts_with(&format!("Searched for \"{meant}\".\n")), "{said}");
    }
    for typed in ["timeline", "timel", "E1235", "farm", "tmelne", "from"] {
        assert!(!home.ok(&["search", typed]).contains("Searched for"), "{typed}");
    }
    let elsewhere = home.ok(&["search", "timelne", "--project", home.root.to_str().unwrap()]);
    assert!(!elsewhere.contains("timeline"), "{elsewhere}");
}

#[test]
fn the_session_that_searches_comes_last_and_its_own_mistake_is_mended() {
    let home = Home::new();
    let earlier = exchange(&home, "Speed up the page with all its parts", "The timeline is fast.");
    let agent = home.agent();
    agent.prompt("timeline timelne timeline");
    agent.answer("The timeline?");
    assert_eq!(found(&home, "timeline"), [json!(agent.id), json!(earlier)]);
    home.call_as(&agent);
    assert_eq!(found(&home, "timeline"), [json!(earlier), json!(agent.id)]);
    let answer = home.mcp().call("search", json!({"query": "timelne", "limit": 1}));
    let answer: serde_json::Value = serde_json::from_str(&answer.text).unwrap();
    assert_eq!(answer["searched_for"], "timeline");
    assert_eq!(answer["results"][0]["id"], earlier);
}
