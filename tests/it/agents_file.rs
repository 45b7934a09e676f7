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
    assert!(written.contains("Read \\@~/notes.md and @types/node"), "{written}");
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
