//! The memory tools keep to the caller's project.

use serde_json::json;

use crate::support::Home;
use crate::support::transcript::Transcript;

fn thread_in(home: &Home, folder: &str, id: &str, prompt: &str) -> Transcript {
    let cwd = home.write(format!("{folder}/README"), "").with_file_name("");
    let transcript = Transcript { cwd, ..home.transcript_named(id) };
    home.import(transcript.user(prompt).edits("README"));
    transcript
}

fn configure(home: &Home, settings: &str) {
    home.write("orion/config.toml", settings);
}

#[test]
fn another_project_is_read_only_while_the_settings_allow_it() {
    let home = Home::new();
    thread_in(&home, "blog", "abcd-blog", "Write about zanzibar");
    let client = home.mcp();
    let calls = [
        ("search", json!({"query": "zanzibar", "all_projects": true})),
        ("threads", json!({"all_projects": true})),
        ("sessions", json!({"all_projects": true})),
        ("brief", json!({"id": "abcd"})),
        ("read", json!({"id": "abcd-blog"})),
    ];
    for (settings, is_read) in [
        ("", false),
        ("mcp_all_projects = true", true),
        ("mcp_all_projects = true\nexclude = ['~/blog']", false),
        ("mcp_all_projects = true\nexclude = [", false),
    ] {
        configure(&home, settings);
        for (tool, arguments) in &calls {
            let text = client.call(tool, arguments.clone()).text;
            assert_eq!(text.contains("about zanzibar"), is_read, "{settings} {tool}: {text}");
        }
    }
}

#[test]
fn a_prefix_neither_reveals_nor_reads_another_projects_session() {
    let home = Home::new();
    let other = thread_in(&home, "blog", "abcd-blog", "Write a post");
    other.user("Now write about zanzibar");
    thread_in(&home, "shop", "abcd-shop-1", "Add tax to the cart total");
    let client = home.mcp();
    assert!(client.call("brief", json!({"id": "abcd"})).text.contains("Add tax"));
    thread_in(&home, "shop", "abcd-shop-2", "Draw a logo");
    for tool in ["brief", "read", "thread_close"] {
        for id in ["a", "abcd-b"] {
            let result = client.call(tool, json!({"id": id}));
            assert!(result.is_error && !result.text.contains("abcd-blog"), "{}", result.text);
        }
    }
    assert!(!home.turns().concat().contains("zanzibar"));
}

#[test]
fn a_brief_inherits_nothing_from_another_project() {
    let home = Home::new();
    let other = thread_in(&home, "blog", "abcd-blog", "Write a post");
    thread_in(&home, "shop", "abcd-shop", "[orion-hook brief of abcd-blog]\nCarry on");
    home.import(other.user("Now write about zanzibar"));
    assert!(home.ok(&["brief", "abcd-shop"]).contains("zanzibar"));
    let result = home.mcp().call("brief", json!({"id": "abcd-shop"}));
    assert!(!result.is_error && !result.text.contains("zanzibar"), "{}", result.text);
}

#[test]
fn another_project_is_never_changed() {
    let home = Home::new();
    thread_in(&home, "blog", "abcd-blog", "Write about zanzibar");
    let mut add = home.command(&["learnings", "add", "--json", "Posts are in Markdown"]);
    let added = crate::support::Run::of(add.current_dir(home.root.join("blog")), "").ok().json();
    let global = home.add_learning("Answer in short sentences", &["--global"]);
    let before = home.ok(&["show", added["id"].as_str().unwrap(), "--json"]);
    let client = home.mcp();
    for settings in ["", "mcp_all_projects = true"] {
        configure(&home, settings);
        assert!(client.call("thread_close", json!({"id": "abcd-blog"})).is_error);
        assert!(client.call("learning_feedback", json!({"id": added["id"], "score": -3})).is_error);
        assert!(!client.call("learning_feedback", json!({"id": global, "score": 1})).is_error);
    }
    assert_eq!(home.column(&["threads", "--all"], "id"), ["abcd-blog"]);
    assert_eq!(home.ok(&["show", added["id"].as_str().unwrap(), "--json"]), before);
}
