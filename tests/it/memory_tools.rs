//! The memory tools, through a real MCP client.

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::mcp::Client;

#[track_caller]
fn call(client: &Client, tool: &str, arguments: Value) -> Value {
    let result = client.call(tool, arguments);
    assert!(!result.is_error, "{}", result.text);
    serde_json::from_str(&result.text).unwrap()
}

#[test]
fn a_learning_is_added_to_the_callers_project_found_and_retired() {
    let home = Home::new();
    home.call_as(&home.agent_in("blog"));
    let client = home.mcp();
    let id = call(
        &client,
        "learning_add",
        json!({"content": "Posts are in Markdown", "kind": "decision"}),
    )["id"]
        .clone();
    assert_eq!(home.column(&["learnings", "--all"], "project"), [json!(home.root.join("blog"))]);
    assert_eq!(
        call(&client, "search", json!({"query": "what format are posts in?"}))["results"][0]["id"],
        id
    );
    let rate =
        || call(&client, "learning_feedback", json!({"id": id, "score": -3}))["message"].clone();
    assert_eq!([rate(), rate()], ["Rated", "Rated, and retired"]);
    assert!(client.call("learning_feedback", json!({"id": id, "score": 9})).is_error);
    assert!(client.call("learning_add", json!({"content": " "})).is_error);
}

#[test]
fn a_handoff_is_offered_to_the_next_session_until_it_is_closed() {
    let home = Home::new();
    let client = home.mcp();
    assert!(
        client
            .call("handoff", json!({"summary": "Rounding is left"}))
            .text
            .contains("calling session is not known")
    );
    let agent = home.agent();
    agent.prompt("Add tax to the cart total");
    home.call_as(&agent);
    call(&client, "handoff", json!({"summary": "Rounding is left"}));
    agent.answer("Handed off.");
    agent.end("prompt_input_exit");
    assert!(
        home.agent()
            .start()
            .contains("Open because its outcome was stated as handoff. Summary: Rounding is left.")
    );
    assert_eq!(call(&client, "threads", json!({}))["threads"][0]["outcome"], "handoff");
    call(&client, "thread_close", json!({"id": agent.id[..8]}));
    assert_eq!(call(&client, "threads", json!({}))["threads"], json!([]));
}

#[test]
fn a_symbol_is_found_without_an_earlier_index() {
    let home = Home::new();
    home.write("shop/cart.py", "\ndef cart_total():\n    pass\n");
    let symbol = &call(&home.mcp(), "find_symbol", json!({"query": "cart_tot"}))["symbols"][0];
    assert_eq!((&symbol["path"], &symbol["line"]), (&json!("cart.py"), &json!(2)));
}

#[test]
fn answers_are_bounded() {
    let home = Home::new();
    let learnings: Vec<String> = (0..60)
        .map(|number| format!("Invoice rule{number} {}", "says much ".repeat(900)))
        .collect();
    home.hook("end-cleanup", json!({"sessionId": "s", "learnings": learnings}));
    let result = home.mcp().call("search", json!({"query": "invoice", "limit": 1000}));
    assert!(
        result.text.len() < 17_000 && result.text.contains("50 results; the first"),
        "{}",
        result.text.len()
    );
}

#[test]
fn a_handoff_outlasts_thanks_but_not_more_work() {
    for (prompt, outcome) in
        [("thanks", "handoff"), ("commit it", "handoff"), ("Round it after all", "completed")]
    {
        let home = Home::new();
        let agent = home.agent();
        agent.prompt("Add tax to the cart total");
        home.call_as(&agent);
        call(&home.mcp(), "handoff", json!({"summary": "Rounding is left"}));
        agent.answer("Handed off.");
        agent.prompt(prompt);
        agent.answer("Done.");
        agent.end("other");
        assert_eq!(home.show(&agent.id)["outcome"], outcome, "{prompt}");
    }
}

#[test]
fn wrong_arguments_are_answered_like_any_error() {
    let home = Home::new();
    let answer: Value = serde_json::from_str(&home.mcp().call("search", json!({})).text).unwrap();
    assert_eq!(
        answer,
        json!({"status": "error", "message": "the arguments are wrong: missing field `query`"})
    );
}

#[test]
fn the_server_says_when_to_call_its_tools_and_defines_them_briefly() {
    let home = Home::new();
    let client = home.mcp();
    let instructions = client.instructions();
    let first = instructions.lines().next().unwrap();
    assert!(first.len() <= 130 && first.contains("`search`"), "{first}");
    for tool in ["`brief`", "`blame`", "`handoff`"] {
        assert!(instructions.contains(tool), "{tool}");
    }
    let size = serde_json::to_string(&client.tools()).unwrap().len();
    assert!(size <= 9000, "the tools' definitions take {size} characters");
}

#[test]
fn a_listing_gives_what_helps_to_choose_unless_all_is_asked_for() {
    let home = Home::new();
    home.ok(&["outcome", "--session-id", "s1", "--working-on", "Add tax", "--outcome", "handoff"]);
    let client = home.mcp();
    for tool in ["threads", "sessions"] {
        let short = call(&client, tool, json!({"limit": null}))[tool][0].clone();
        assert_eq!((&short["id"], &short["working_on"]), (&json!("s1"), &json!("Add tax")));
        for field in ["computer", "project", "person", "resume", "closed_at"] {
            assert!(short.get(field).is_none(), "{short}");
        }
        let full = call(&client, tool, json!({"full": true}))[tool][0].clone();
        assert_eq!(full, home.run(&[tool, "--json"]).ok().json()[0]);
    }
}
