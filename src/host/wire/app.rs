//! The blocks that an app which runs an agent, such as Conductor, adds to what was typed.

use std::borrow::Cow;

use super::prompt::without_blocks;
use crate::text::{self, tags};

/// Describes the app, or lists the files that the person attached.
const SETTING: &str = "system_instruction";
/// Asks for something on the person's behalf.
const ORDER: &str = "system-instruction";
const COMMENT: &str = "\nUser comment:";
const AFTER_COMMENT: &[&str] = &["\nComment metadata", "\nComment #"];

/// What the person asked for: what they typed, and their review comments. With neither, it is the
/// app's order or the attached files. Empty if there is nothing.
pub fn request(whole: &str) -> Cow<'_, str> {
    let typed = without_blocks(whole, &[SETTING, ORDER]);
    if typed.len() == whole.len() {
        return typed;
    }
    let mut parts = vec![typed.trim().to_owned()];
    parts.extend(blocks(whole, ORDER).flat_map(comments));
    parts.retain(|part| !part.is_empty());
    if parts.is_empty() {
        let attached =
            blocks(whole, SETTING).flat_map(str::lines).filter(|line| text::is_list_item(line));
        parts.extend(
            attached
                .filter_map(|line| Some(line.split_once(' ')?.1.to_owned()))
                .filter(|item| item.contains(['/', '\\'])),
        );
    }
    if parts.is_empty() {
        // The tags stay, since these are not the person's words.
        parts.extend(blocks(whole, ORDER).map(|order| format!("<{ORDER}>{order}</{ORDER}>")));
    }
    parts.join("\n").into()
}

fn blocks<'a>(whole: &'a str, tag: &'a str) -> impl Iterator<Item = &'a str> {
    whole.match_indices('<').filter_map(move |(at, _)| {
        let rest = whole[at + 1..].strip_prefix(tag)?;
        if rest.starts_with('>') { tags::content_of(&whole[at..], tag) } else { None }
    })
}

/// Each comment, followed by the file that it is about.
fn comments(block: &str) -> Vec<String> {
    let pieces: Vec<&str> = block.split(COMMENT).collect();
    let mut comments = Vec::new();
    for pair in pieces.windows(2) {
        let end = AFTER_COMMENT.iter().filter_map(|mark| pair[1].find(mark)).min();
        let comment = pair[1][..end.unwrap_or(pair[1].len())].trim();
        let unquoted = comment.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        comments.push(unquoted.unwrap_or(comment).to_owned());
        if let Some(file) = pair[0].lines().rev().find_map(|line| line.strip_prefix("File: ")) {
            comments.push(format!("({file})"));
        }
    }
    comments
}
