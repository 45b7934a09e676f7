//! What a session is told before an edit or a command.

use serde_json::json;

use crate::support::Home;
use crate::support::agent::{Agent, context};

fn before(agent: &Agent, tool: &str, input: serde_json::Value) -> String {
    let reply =
        agent.fire("pre-tool", "PreToolUse", json!({"tool_name": tool, "tool_input": input}));
    assert!(!reply.to_string().contains("permissionDecision"), "{reply}");
    assert_eq!(reply.is_null(), context(&reply).is_empty());
    context(&reply)
}

fn editing(agent: &Agent, file: &str) -> String {
    before(agent, "Edit", json!({"file_path": agent.cwd.join(file)}))
}

fn running(agent: &Agent, command: &str) -> String {
    before(agent, "Bash", json!({"command": command}))
}

#[test]
fn another_live_sessions_edit_is_warned_of_once() {
    let home = Home::new();
    let (mut first, second, third) = (home.agent(), home.agent(), home.agent());
    first.prompt("Add tax to the cart total");
    for file in ["cart.py", "cart.py", "tax.py"] {
        assert_eq!(editing(&first, file), "");
    }
    assert_eq!(editing(&second, "other.py"), "");
    let warning = editing(&second, "cart.py");
    assert!(
        warning.contains(&format!(
            "cart.py was edited by session {}, which is working on: Add tax",
            &first.id[..8]
        )),
        "{warning}"
    );
    assert_eq!(editing(&second, "cart.py"), "");
    first.kill();
    assert_eq!(editing(&third, "tax.py"), "");
}

#[test]
fn the_transcript_tells_which_edits_really_happened() {
    let home = Home::new();
    let (first, second) = (home.agent(), home.agent());
    first.prompt("Add tax to the cart total");
    editing(&first, "refused.py");
    first
        .calls("Edit", json!({"file_path": first.cwd.join("refused.py")}))
        .result("User rejected the edit", true)
        .edits("cart.py");
    first.answer("Done.");
    assert_eq!(editing(&second, "refused.py"), "");
    assert!(editing(&second, "cart.py").contains("cart.py was edited"));
}

#[test]
fn a_learning_tied_to_a_file_comes_before_its_edit() {
    let home = Home::new();
    home.write("shop/db/schema.sql", "");
    home.ok(&["learnings", "add", "Never edit api/client.ts by hand"]);
    home.ok(&["learnings", "add", "Tables have plural names", "--path", "db"]);
    let agent = home.agent();
    assert_eq!(editing(&agent, "web/client.ts"), "");
    assert!(editing(&agent, "api/client.ts").contains("by hand"));
    assert_eq!(editing(&agent, "api/client.ts"), "");
    assert!(editing(&agent, "db/schema.sql").contains("plural"));
}

#[test]
fn a_learning_that_only_shares_a_programs_name_is_not_told_before_a_command() {
    let home = Home::new();
    home.add_learning("Use pnpm, not npm", &[]);
    assert_eq!(running(&home.agent(), "npm view left-pad"), "");
}
