//! Which learnings a session is shown, and when.

use serde_json::json;

use crate::support::Home;
use crate::support::learnings::OTHER_OS;

const MIGRATIONS: &str = "Run database migrations with sqlx, never by hand";

fn add(home: &Home, args: &[&str]) -> String {
    home.run(&[&["learnings", "--json", "add"], args].concat()).ok().json()["id"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn age_learnings(home: &Home) {
    home.store().execute("UPDATE learnings SET seen_at = seen_at - 8 * 86400000", []).unwrap();
}

#[test]
fn a_relevant_learning_is_shown_once_and_again_after_compaction() {
    let home = Home::new();
    let id = add(&home, &[MIGRATIONS]);
    age_learnings(&home);
    let agent = home.agent();
    assert_eq!(agent.prompt("Fix the failing test and run it"), "");
    let recalled = agent.prompt("Write a migration for the orders table");
    assert!(
        recalled.contains(&format!(
            "## Relevant Learnings\n- {MIGRATIONS} (8 days ago, id: {})\n",
            &id[..8]
        )),
        "{recalled}"
    );
    assert_eq!(agent.prompt("Now a migration for customers"), "");
    assert!(agent.start_by("compact").contains(MIGRATIONS));
    assert_eq!(agent.prompt("One more migration, for stock"), "");
    let shown = &home.show(&agent.id)["shown"];
    assert_eq!(
        (&shown[0]["id"], &shown[0]["hook"], shown.as_array().unwrap().len()),
        (&json!(id), &json!("prompt-submit"), 1)
    );
}

#[test]
fn pinned_and_recent_learnings_come_at_the_start_and_not_again() {
    let home = Home::new();
    add(&home, &["--pin", "Prices are in cents"]);
    age_learnings(&home);
    add(&home, &[MIGRATIONS]);
    let agent = home.agent();
    let briefing = agent.start();
    assert!(
        briefing.contains("## Pinned Learnings\n- Prices are")
            && briefing.contains("## Recent Learnings\n- Run database"),
        "{briefing}"
    );
    assert_eq!(agent.prompt("Write a migration that keeps prices in cents"), "");
}

#[test]
fn at_most_three_are_shown_and_ratings_choose_among_them() {
    let home = Home::new();
    let ids = ["rounded", "numbered", "signed", "archived"]
        .map(|how| add(&home, &[&format!("Invoices are {how}")]));
    home.ok(&["learnings", "rate", &ids[0], "2"]);
    home.ok(&["learnings", "rate", &ids[3], "-2"]);
    let recalled = home.agent().prompt("Export the invoices");
    let lines: Vec<&str> = recalled.lines().filter(|line| line.starts_with("- ")).collect();
    assert!(
        lines.len() == 3 && lines[0].contains("rounded") && !recalled.contains("archived"),
        "{recalled}"
    );
}

#[test]
fn prerequisites_gate_where_a_learning_is_shown() {
    let home = Home::new();
    add(&home, &["Invoices need the print spooler", "--os", OTHER_OS]);
    add(&home, &["Invoices are typeset", "--path", "latex/", "--os", std::env::consts::OS]);
    add(&home, &["Invoices are tracked", "--mcp-server", "ledger"]);
    assert_eq!(
        (home.agent().start(), home.agent().prompt("Export the invoices")),
        (String::new(), String::new())
    );
    home.write("shop/latex/invoice.tex", "");
    home.write("shop/.mcp.json", r#"{"mcpServers": {"ledger": {"command": "ledger"}}}"#);
    let recalled = home.agent().prompt("Export the invoices");
    assert!(
        recalled.contains("typeset")
            && recalled.contains("tracked")
            && !recalled.contains("spooler"),
        "{recalled}"
    );
}

#[test]
fn learnings_stay_in_their_project() {
    let home = Home::new();
    add(&home, &[MIGRATIONS]);
    assert_eq!(home.agent_in("blog").prompt("Run the database migrations"), "");
}

#[test]
fn a_start_prunes_old_scratch_state_and_keeps_cursors() {
    let home = Home::new();
    let agent = home.agent();
    agent.prompt("Always squash commits");
    agent.edits("cart.py");
    agent.answer("Noted.");
    let rows = |table| {
        home.store()
            .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, u32>(0))
            .unwrap()
    };
    assert_eq!(rows("scratch"), 1);
    home.store().execute("UPDATE scratch SET at = at - 25 * 3600000", []).unwrap();
    home.agent().start();
    assert_eq!((rows("scratch WHERE note LIKE 'edited%'"), rows("readings")), (0, 1));
}

#[test]
fn one_word_of_many_senses_recalls_nothing() {
    let home = Home::new();
    add(&home, &["The staging database listens on port 5433"]);
    assert_eq!(home.agent().prompt("Port the parser to Rust"), "");
    assert!(home.agent().prompt("Which port does it listen on?").contains("5433"));
}

#[test]
fn one_everyday_word_recalls_nothing() {
    let home = Home::new();
    add(&home, &["Style components with CSS modules, not inline styles"]);
    assert_eq!(home.agent().prompt("draw a diagram of the modules"), "");
    assert!(home.agent().prompt("Move the header to CSS modules").contains("inline styles"));
}

#[test]
fn filler_words_recall_nothing_in_any_common_language() {
    // A lesson, a prompt that shares only filler with it, and one on its subject.
    for (lesson, unrelated, related) in [
        (
            "Всегда запускай линтер перед тем, как это коммитить",
            "Объясни, как это работает, перед тем как менять",
            "Почему падает линтер?",
        ),
        (
            "Die Preise werden immer in Cent gespeichert, nicht mit Komma",
            "Warum werden die Bilder nicht immer mit geladen?",
            "Zeig die Preise an",
        ),
        (
            "Para las facturas usa siempre el formato que tiene todo el equipo",
            "Quiero que todo el menú sea azul para las tabletas",
            "Exporta las facturas",
        ),
        (
            "Il faut toujours passer par la passerelle pour les paiements",
            "Il faut une icône pour les onglets",
            "Teste les paiements",
        ),
        (
            "Não faça deploy sem rodar uma migração",
            "Faça uma tela sem rodapé, não azul",
            "Crie uma migração",
        ),
        ("我们的金额必须使用整数", "我们的按钮必须使用蓝色", "金额显示错误"),
    ] {
        let home = Home::new();
        add(&home, &[lesson]);
        assert_eq!(home.agent().prompt(unrelated), "", "{unrelated}");
        assert!(home.agent().prompt(related).contains(lesson), "{related}");
    }
}

#[test]
fn another_languages_filler_word_still_counts_in_english() {
    let home = Home::new();
    add(&home, &["Each TODO names its ticket"]);
    assert!(home.agent().prompt("Leave a TODO for the rest").contains("ticket"));
}

#[test]
fn a_learning_is_shown_with_its_age() {
    let home = Home::new();
    add(&home, &[MIGRATIONS]);
    add(&home, &["--pin", "Prices are in cents"]);
    home.store().execute("UPDATE learnings SET seen_at = seen_at - 400 * 86400000", []).unwrap();
    let agent = home.agent();
    assert!(agent.prompt("Write a migration").contains("by hand (400 days ago, id: "));
    assert!(agent.start().contains("Prices are in cents (400 days ago, id: "));
}
