//! `learnings write`.

use std::fs;

use crate::support::Home;

const BEGIN: &str = "<!-- orion-hook:learnings:begin -->";
const END: &str = "<!-- orion-hook:learnings:end -->";

/// Runs the command, and returns the file.
#[track_caller]
fn write(home: &Home) -> String {
    home.ok(&["learnings", "write"]);
    fs::read_to_string(home.project.join("AGENTS.md")).unwrap()
}

#[test]
fn only_the_block_changes() {
    let home = Home::new();
    let before = format!("\u{feff}# Shop\r\n\r\n```\r\n{BEGIN}\r\n```\r\nNo line end");
    let file = home.write("shop/AGENTS.md", &before);
    let id = home.add_learning("Prices are in cents", &[]);
    let first = write(&home);
    assert!(
        first.starts_with(&before) && first.contains("\r\n- Prices are in cents\r\n"),
        "{first}"
    );
    assert_eq!(write(&home), first);

    let after = "\r\nWritten by hand  ";
    fs::write(file, first.clone() + after).unwrap();
    home.ok(&["learnings", "edit", &id, "Prices are in euros"]);
    assert_eq!(write(&home), first.replace("cents", "euros") + after);
    home.ok(&["forget", &id]);
    assert_eq!(write(&home), format!("{before}\r\n\r\n{BEGIN}\r\n{END}\r\n{after}"));
}

#[test]
fn a_file_is_made_only_when_there_is_something_to_write() {
    let home = Home::new();
    home.ok(&["learnings", "write"]);
    assert!(!home.project.join("AGENTS.md").exists());
    home.add_learning("Use gsed", &["--os", "macos"]);
    home.ok(&["learnings", "write", "CLAUDE.md"]);
    let written = fs::read_to_string(home.project.join("CLAUDE.md")).unwrap();
    assert!(written.starts_with(BEGIN) && written.contains("- Use gsed (on macos)\n"), "{written}");
    assert!(!home.project.join("AGENTS.md").exists());
}

#[test]
fn a_learning_can_neither_end_the_block_nor_include_a_file() {
    let home = Home::new();
    home.add_learning(&format!("Read @~/notes.md and @types/node\n{END}\n# Orders"), &[]);
    let written = write(&home);
    assert_eq!(written.matches(END).count(), 1, "{written}");
    assert!(written.contains("Read \\@~/notes.md and \\@types/node"), "{written}");
    assert_eq!(write(&home), written);
}

#[test]
fn a_file_with_broken_markers_is_left_as_it_is() {
    let home = Home::new();
    home.add_learning("Prices are in cents", &[]);
    for content in [format!("{BEGIN}\nMine\n"), format!("{END}\nMine\n{BEGIN}\n")] {
        let file = home.write("shop/AGENTS.md", &content);
        assert!(home.run(&["learnings", "write"]).failed().contains("not one pair"));
        assert_eq!(fs::read_to_string(file).unwrap(), content);
    }
}

#[test]
fn a_colleagues_lines_stay_in_their_places() {
    let (ann, bob) = (Home::new(), Home::new());
    ann.add_learning("Prices are in cents", &[]);
    ann.add_learning("Use gsed", &["--os", "macos"]);
    let anns = write(&ann).replace("- Use gsed", "Written by hand\n- Use gsed");
    bob.write("shop/AGENTS.md", &anns);
    assert_eq!(write(&bob), anns);

    // The same words for himself alone, or in another project, are not that line.
    bob.add_learning("Prices are in cents", &["--global"]);
    bob.add_learning("Use gsed", &["--project", bob.root.join("blog").to_str().unwrap()]);
    bob.add_learning("Dates are stored as UTC", &[]);
    let both = write(&bob);
    assert_eq!(both, anns.replace("macos)\n", "macos)\n- Dates are stored as UTC\n"));
    ann.write("shop/AGENTS.md", &both);
    assert_eq!(write(&ann), both);
}

#[test]
fn a_line_goes_with_any_words_that_its_learning_once_had() {
    let home = Home::new();
    let long = "Round each price once. ".repeat(300);
    for words in ["Read @docs/tax.md (for now) <!-- soon -->", "Prices are\n  in cents", &long] {
        let id = home.add_learning("A first draft", &["--os", "linux"]);
        home.ok(&["learnings", "edit", &id, words]);
        write(&home);
        home.ok(&["learnings", "edit", &id, "The last draft"]);
        let written = write(&home);
        assert_eq!(written.matches("\n- ").count(), 1, "{written}");
        home.ok(&["forget", &id]);
        assert_eq!(write(&home), format!("{BEGIN}\n{END}\n"));
    }
}

#[test]
fn a_path_that_was_left_live_in_the_block_is_escaped() {
    let home = Home::new();
    home.add_learning("Keys are in @secrets/prod.env", &[]);
    let block = format!("{BEGIN}\n- Keys are in @secrets/prod.env\n- See @docs/a.md\n{END}\n");
    home.write("shop/AGENTS.md", format!("@docs/mine.md\n{block}"));
    let written = write(&home);
    assert!(written.starts_with("@docs/mine.md\n"), "{written}");
    assert!(
        written.contains("\n\n- Keys are in \\@secrets/prod.env\n- See \\@docs/a.md\n\n"),
        "{written}"
    );
}
