//! The plain commands in a real terminal, and in a pipe.

use std::collections::BTreeSet;

use crate::support::Home;

const LONG: &str = "Prices in 請求書 are whole cents everywhere, and only the invoice template turns them into a decimal amount";

#[test]
fn a_row_is_one_line_at_80_columns_and_whole_in_a_pipe() {
    let home = Home::new();
    home.add_learning(LONG, &[]);
    home.abandon("tax", LONG);
    for listing in ["learnings", "sessions"] {
        let (piped, shown) = (home.ok(&[listing]), home.screen(80, 24, &[listing]).output());
        assert!(piped.contains(LONG), "{piped}");
        assert_eq!(shown.lines().count(), piped.lines().count(), "{shown}");
        assert!(shown.contains("Prices in") && shown.contains('…'), "{shown}");
    }
}

#[test]
fn no_word_is_broken_at_the_edge() {
    let home = Home::new();
    let (work, text) = (home.transcript(), LONG.replace("請求書", &"invoices/".repeat(6)));
    home.import(work.user(&text).says(&text).user(&text).is_cut_off());
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<BTreeSet<_>>();
    let id = work.id.as_str();
    let commands: [&[&str]; 6] = [
        &["threads"],
        &["show", id],
        &["read", id],
        &["brief", id],
        &["recap"],
        &["search", "cents"],
    ];
    for args in commands {
        let shown = home.screen(57, 80, args).output();
        assert_eq!(words(&shown), words(&home.ok(args)), "{args:?}\n{shown}");
    }
}

#[test]
fn search_marks_its_matches_and_names_the_branch_only_at_a_terminal() {
    let home = Home::new();
    home.import(home.past_session("vat", 2).says("I rounded the total."));
    let screen = home.screen(80, 24, &["search", "rounding"]);
    assert!(screen.output().contains("2 hours ago, on vat"));
    assert!(screen.styled().contains("\x1b[31mrounded\x1b[0m"), "{:?}", screen.styled());
    let piped = home.ok(&["search", "rounding"]);
    assert!(piped.contains("I rounded the") && !piped.contains(['\x1b']) && !piped.contains("vat"));
}
