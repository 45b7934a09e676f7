//! Builds the edit that a tool call makes, with the lines that it adds, from any host's fields.

use std::collections::BTreeMap;
use std::path::Path;

use super::call::file_name;
use super::json::{Object, Value};
use crate::model::session::added_lines::AddedLines;
use crate::model::session::entry::Action;
use crate::text::redact;

// The hosts' names for the same arguments.
const CONTENT: &[&str] = &["content", "contents", "file_text"];
const OLD: &[&str] = &["old_string", "oldString", "old_str"];
const NEW: &[&str] = &["new_string", "newString", "new_str"];
/// A notebook's cell is given whole, without what it held before.
const CELL: &str = "new_source";

/// For a tool that writes one file, or replaces text in it once or several times.
pub fn of_file(path: &str, input: &Object, cwd: Option<&str>) -> Action {
    let added = if path.ends_with(".ipynb") && input.any(CONTENT).is_none() {
        in_notebook(input)
    } else if let Some(content) = input.any(CONTENT).and_then(Value::text) {
        AddedLines::of_file(&content)
    } else {
        in_replacements(input)
    };
    of_files([(path, added)], cwd)
}

fn in_replacements(input: &Object) -> AddedLines {
    let mut added = AddedLines::default();
    for edit in input.objects("edits").iter().chain([input]) {
        if let Some(new) = edit.any(NEW).and_then(Value::text) {
            added.add_change(&edit.any(OLD).and_then(Value::text).unwrap_or_default(), &new);
        }
    }
    added
}

/// The file holds each line of a cell as a JSON string. Some tools edit the file as it is.
fn in_notebook(input: &Object) -> AddedLines {
    let mut added = in_replacements(input);
    if let Some(new) = input.get(CELL).or(input.any(NEW)).and_then(Value::text)
        && !input.is("edit_mode", "delete")
    {
        let old = input.any(OLD).and_then(Value::text).unwrap_or_default();
        added.add_change(&as_stored(&old), &as_stored(&new));
    }
    added
}

/// Redacted first, since the rules do not look into escaped text.
fn as_stored(cell: &str) -> String {
    let mut redacted = redact::in_passing(cell).to_string();
    if cell.ends_with('\n') {
        redacted.push('\n');
    }
    let lines = redacted.split_inclusive('\n');
    lines.map(|line| serde_json::Value::from(line).to_string() + "\n").collect()
}

pub fn of_files(
    files: impl IntoIterator<Item = (impl AsRef<str>, AddedLines)>,
    cwd: Option<&str>,
) -> Action {
    let (mut paths, mut added) = (Vec::new(), BTreeMap::new());
    for (path, lines) in files {
        let path = file_name(Path::new(cwd.unwrap_or_default()), path.as_ref());
        if !lines.hashes().is_empty() {
            added.insert(path.clone(), lines);
        }
        paths.push(path);
    }
    Action::Edit { paths, added }
}

/// The edit that a patch in OpenAI's format makes.
pub fn patch(text: &str, cwd: Option<&str>) -> Action {
    let lines: Vec<&str> = text.lines().collect();
    let mut files = Vec::new();
    for section in lines.chunk_by(|_, next| header(next).is_none()) {
        let Some((verb, path)) = header(section[0]) else { continue };
        let mut added = AddedLines::of_diff(section.iter().copied());
        added.is_whole_file = verb == "Add File";
        files.push((path, added));
    }
    of_files(files, cwd)
}

/// The same for a call's input, which is the patch or an object that holds it.
pub fn patch_in(input: Value, cwd: Option<&str>) -> Option<Action> {
    let text = input.text().or_else(|| input.object()?.any(&["input", "patch"])?.text())?;
    Some(patch(&text, cwd))
}

fn header(line: &str) -> Option<(&str, &str)> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(": ")?;
    matches!(verb, "Add File" | "Update File" | "Delete File" | "Move to")
        .then_some((verb, path.trim()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::host::wire::json;
    use crate::model::session::added_lines::LineHash;

    const LINE: &str = "total = price + tax";

    fn adds(action: &Action, path: &str, line: &str) -> bool {
        let Action::Edit { added, .. } = action else { return false };
        added.get(path).is_some_and(|added| added.hashes().contains(&LineHash::of(line).unwrap()))
    }

    fn edit(path: &str, input: serde_json::Value) -> Action {
        of_file(path, &json::objects(&input.to_string()).next().unwrap().unwrap(), None)
    }

    #[test]
    fn every_hosts_arguments_give_the_added_lines() {
        let (old, new) = ("def total_of(cart):", format!("def total_of(cart):\n  {LINE}"));
        for input in [
            json!({"content": LINE}),
            json!({"contents": LINE}),
            json!({"file_text": LINE}),
            json!({"old_string": old, "new_string": new}),
            json!({"oldString": old, "newString": new}),
            json!({"old_str": old, "new_str": new}),
            json!({"edits": [{"old_string": "a", "new_string": "b"}, {"oldString": old, "newString": new}]}),
        ] {
            let action = edit("a.py", input.clone());
            assert!(adds(&action, "a.py", LINE) && !adds(&action, "a.py", old), "{input}");
        }
    }

    #[test]
    fn a_cells_lines_are_those_of_the_notebooks_file() {
        let action =
            edit("a.ipynb", json!({"new_source": format!("{LINE}\nprint(\"total\", total)")}));
        assert!(adds(&action, "a.ipynb", r#"    "total = price + tax\n","#));
        assert!(adds(&action, "a.ipynb", r#"    "print(\"total\", total)""#));
    }

    #[test]
    fn a_patch_gives_each_file_its_own_lines_under_its_new_name() {
        let text = format!(
            "*** Begin Patch\n*** Add File: a.py\n+import decimal as d\n*** Update File: b.py\n\
             *** Move to: c.py\n@@\n def total_of(cart):\n+{LINE}\n*** End Patch"
        );
        let action = patch(&text, None);
        assert!(adds(&action, "a.py", "import decimal as d") && adds(&action, "c.py", LINE));
        assert!(!adds(&action, "a.py", LINE) && !adds(&action, "b.py", LINE));
        assert!(!adds(&action, "c.py", "def total_of(cart):"));
    }
}
