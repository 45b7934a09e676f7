//! The `<tag>…</tag>` blocks that apps put in front of a prompt.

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
