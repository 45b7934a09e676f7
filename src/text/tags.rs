//! The `<tag>…</tag>` blocks that apps put in front of a prompt, and that we put text into.

/// No tag's name is longer.
const MAX_NAME: usize = 40;

pub struct Block<'a> {
    pub tag: &'a str,
    pub content: &'a str,
}

/// The blocks that a text opens with, and what follows them.
pub fn leading_blocks(text: &str) -> (Vec<Block<'_>>, &str) {
    let mut blocks = Vec::new();
    let mut rest = text.trim();
    while let Some((block, after)) = leading_block(rest) {
        blocks.push(block);
        rest = after.trim_start();
    }
    (blocks, rest)
}

fn leading_block(text: &str) -> Option<(Block<'_>, &str)> {
    let (opening, inside) = text.strip_prefix('<')?.split_once('>')?;
    let tag = opening.split(char::is_whitespace).next()?;
    let (content, after) = inside.split_once(&format!("</{tag}>"))?;
    Some((Block { tag, content: content.trim() }, after))
}

/// The content of the first `<tag>…</tag>`, wherever it stands.
pub fn content_of<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let (content, _) = rest.split_once(&format!("</{tag}>"))?;
    Some(content.trim())
}

/// Writes `‹` for each `<` that one of `starts` follows, whatever the case and the spacing. Nothing
/// is removed, so the pieces cannot join to form a new tag.
pub fn disarmed(text: &str, starts: &[impl AsRef<str>]) -> String {
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let letters = piece.chars().filter(|c| !c.is_whitespace()).take(MAX_NAME);
        let name = letters.collect::<String>().to_lowercase();
        let is_tag = starts.iter().any(|start| name.starts_with(start.as_ref()));
        safe.extend([if is_tag { "‹" } else { "<" }, piece]);
    }
    safe
}
