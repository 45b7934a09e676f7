//! Tables in a real terminal, and in a pipe.

use crate::support::{BINARY, Home, Run, eventually};

const LONG: &str = "Prices in 請求書 are whole cents everywhere, and only the invoice template turns them into a decimal amount";

/// The screen of a terminal that is 80 columns wide, after a command.
fn screen(home: &Home, command: &str) -> String {
    let tmux = |args: &[&str]| {
        let mut tmux = home.program("tmux");
        Run::of(tmux.arg("-uS").arg(home.root.join(command)).args(args), "").ok().stdout
    };
    let script = r#""$0" "$1"; echo END; sleep 60"#;
    tmux(&["new", "-d", "-x", "80", "-y", "24", "sh", "-c", script, BINARY, command]);
    let screen = eventually("the output", || {
        Some(tmux(&["capture-pane", "-p"]).split_once("END")?.0.to_owned())
    });
    tmux(&["kill-server"]);
    screen
}

#[test]
fn a_row_is_one_line_at_80_columns_and_whole_in_a_pipe() {
    let home = Home::new();
    home.add_learning(LONG, &[]);
    home.abandon("tax", LONG);
    for listing in ["learnings", "sessions"] {
        let (piped, shown) = (home.ok(&[listing]), screen(&home, listing));
        assert!(piped.contains(LONG), "{piped}");
        assert_eq!(shown.lines().count(), piped.lines().count(), "{shown}");
        assert!(shown.contains("Prices in") && shown.contains('…'), "{shown}");
    }
}
