//! Global learnings, and keeping all that is personal or only suggested from colleagues.

use serde_json::json;

use crate::host_memory::{FEEDBACK, note};
use crate::support::Home;
use crate::support::learnings::NONE;
use crate::support::postgres::Database;

const GLOBAL: &str = "Write commit subjects in the imperative mood";
const TEAM: &str = "Prices are in cents";
const GUESS: &str = "Use blue instead of green for the save button.";

#[test]
fn a_global_learning_follows_its_person_into_every_project() {
    let home = Home::new();
    let id = home.add_learning(GLOBAL, &["--global"]);
    let blog = home.write("blog/index.md", "").with_file_name("");
    let blog = blog.to_str().unwrap();
    assert_eq!(home.column(&["learnings", "--project", blog], "scope"), ["global"]);
    assert_eq!(home.column(&["search", "--project", blog, "imperative"], "id"), [id.as_str()]);
    assert!(home.agent_in("blog").start().contains(GLOBAL));
    let reminder = home.agent_in("blog").prompt("Is that commit subject in the imperative mood?");
    assert!(reminder.contains(GLOBAL), "{reminder}");
    home.ok(&["forget", &id]);
    assert_eq!(home.in_use(), NONE);
}

#[test]
fn a_projects_own_rule_is_an_exception_to_a_global_one() {
    let home = Home::new();
    home.add_learning("Use pnpm, not npm", &["--global", "--pin"]);
    home.add_learning("Use npm, not pnpm", &[]);
    let here = home.agent().start();
    assert!(here.contains("Use npm") && !here.contains("Use pnpm"), "{here}");
    home.write("blog/index.md", "");
    assert!(home.agent_in("blog").start().contains("Use pnpm"));
}

#[test]
fn an_agent_can_only_suggest_a_global_learning() {
    let home = Home::new();
    for _ in 0..2 {
        let reply = home.mcp().call("learning_add", json!({"content": GLOBAL, "global": true}));
        assert!(reply.text.contains("Suggested"), "{}", reply.text);
    }
    assert_eq!(home.in_use(), NONE);
    assert_eq!(home.column(&["learnings", "--suggested"], "scope"), ["global"]);
    home.ok(&["learnings", "accept", &home.first_suggestion()]);
    home.write("blog/index.md", "");
    assert!(home.agent_in("blog").start().contains(GLOBAL));
}

/// A computer with one learning for the team, and one of each other sort.
fn with_every_sort(database: &Database) -> Home {
    let home = Home::sharing("new", &database.url());
    home.add_learning(GLOBAL, &["--global", "--pin"]);
    note(&home, "database.md", FEEDBACK);
    home.say(GUESS);
    home.add_learning(TEAM, &[]);
    assert_eq!((home.in_use().len(), home.suggested().len()), (3, 1));
    home.ok(&["sync"]);
    home
}

#[test]
fn only_the_teams_learnings_reach_the_database_and_agents_md() {
    let database = Database::new();
    let home = with_every_sort(&database);
    assert_eq!(database.rows("SELECT content FROM archival_memory"), [TEAM]);
    assert_eq!(home.run(&["learnings", "write", "--json"]).ok().json()["learnings"], 1);
}
