//! Cheap signs that a word may matter to a rule. Most words have none, and no rule sees them.

use super::gate::Gate;
use super::scan::Word;
use super::{names, tokens};

/// A set of the signs below.
pub type Cues = u8;

/// It starts as some token does.
pub const PREFIX: Cues = 1;
/// It is as long as a token, or as the first part of one.
pub const LONG: Cues = 1 << 1;
/// It may be a name for a secret.
pub const NAME: Cues = 1 << 2;
/// It starts as one of `KEYWORDS` does.
pub const KEYWORD: Cues = 1 << 3;
/// It starts with a dash, or ends as the first word of a PEM block does.
pub const FLAG: Cues = 1 << 4;
/// A colon follows, and no space.
pub const COLON: Cues = 1 << 5;
/// Arguments follow.
pub const CALL: Cues = 1 << 6;
/// A space and a slash follow.
pub const SLASH: Cues = 1 << 7;

static KEYWORDS: Gate = {
    let mut gate = Gate::EMPTY;
    gate.add_starts(&["private", "identified", "echo", "printf", "htpasswd", "net", "convertto"]);
    gate.add_starts(&["secret", "unseal"]);
    gate
};

#[inline(always)]
pub fn of(word: &Word) -> Cues {
    let bytes = word.bytes();
    let onward = &word.text.as_bytes()[word.start..];
    let mut cues = match onward[bytes.len()..] {
        [b' ', b'/', ..] => SLASH,
        [b' ', ..] | [b':', b' ', ..] => 0,
        [b'(', ..] | [b'=', b'(', ..] => CALL,
        [b':', ..] => COLON | LONG,
        [b'.' | b'|', ..] if bytes.len() >= 11 || bytes == b"s" => LONG,
        [b'~', ..] => LONG,
        [0x80..=0xff, ..] => NAME,
        _ => 0,
    };
    if bytes.len() >= 24 {
        cues |= LONG;
    }
    if matches!(bytes, [b'-', ..] | [.., b'-', b'B', b'E', b'G', b'I', b'N']) {
        cues |= FLAG;
    }
    if tokens::PREFIXES.has_start_of(onward) {
        cues |= PREFIX;
    }
    if KEYWORDS.has_start_of(onward) {
        cues |= KEYWORD;
    }
    if names::may_be_name(bytes) {
        cues |= NAME;
    }
    cues
}
