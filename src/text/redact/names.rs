//! The names under which secrets are given, in code and in the major languages.

use super::gate::Gate;
use super::scan::{Word, is_among, leading, strip_prefix_any_case, strip_suffix_any_case};

/// What a name promises. The less it does, the more its value must look like a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Only a short number is one.
    Pin,
    /// Such as `key` or `signature`, which mostly name harmless things.
    Key,
    /// Such as `token` or `auth`, which lexers and options use too.
    Token,
    Secret,
    /// Chosen by a person, so it may be a plain word or a number.
    Password,
}

struct Names {
    kind: Kind,
    /// Whether it counts at the end of a longer word, as in `PGPASSWORD`.
    glued: bool,
    words: &'static [&'static str],
}

#[rustfmt::skip]
const NAMES: &[Names] = &[
    Names { kind: Kind::Password, glued: true, words: &[
        "password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "wachtwoord",
        "motdepasse", "contrasena", "salasana", "adgangskode", "passord", "losenord", "sshpass",
        "storepass", "keypass", "requirepass", "masterauth", "rootpw", "bindpw", "dbpass",
        "dbpwd",
    ] },
    Names { kind: Kind::Password, glued: false, words: &[
        "pass", "pwd", "pswd", "psw", "psk", "mdp", "passe", "senha", "clave", "haslo", "heslo",
        "parola", "parol", "sifre", "jelszo", "lozinka", "sandi", "mnemonic",
    ] },
    Names { kind: Kind::Secret, glued: true, words: &[
        "secret", "apikey", "accesskey", "secretkey", "privatekey", "authkey", "appkey",
        "secreto", "segredo", "geheimnis",
    ] },
    Names { kind: Kind::Token, glued: true, words: &["token", "credential", "credentials"] },
    Names { kind: Kind::Token, glued: false, words: &[
        "auth", "authorization", "bearer", "creds", "jwt", "jeton",
    ] },
    Names { kind: Kind::Key, glued: true, words: &["sessionid", "sessid", "appid", "seedphrase"] },
    Names { kind: Kind::Key, glued: false, words: &[
        "key", "keys", "salt", "pepper", "sig", "signature", "cookie", "pat", "secrets", "tokens",
        "hmac", "chave", "chiave", "seed", "phrase", "otp", "totp", "dockerconfigjson",
    ] },
    Names { kind: Kind::Pin, glued: false, words: &["pin", "pincode"] },
];

/// Before `key`, these make it a secret.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "access", "secret", "private", "signing", "encryption", "auth", "app", "master",
    "relay", "license", "licence", "account", "shared", "subscription", "admin", "crypto", "hmac",
    "jwt", "unseal", "recovery", "decryption", "consumer",
];

/// Before a name, these say that it is public, or only identifies something.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "public", "pub", "publishable", "site", "cache", "primary", "foreign", "partition", "sort",
    "idempotency", "object", "row", "issue", "project", "host", "gpg", "recv", "page", "next",
    "continuation", "dedupe", "routing", "existing", "commit",
];

/// Before a word for "password", these name a label or a switch.
const ACTIONS: &[&str] =
    &["show", "hide", "confirm", "forgot", "reset", "change", "enter", "wrong", "invalid"];

/// Before `pass`, these make it a run over something, a filter or a test's result.
#[rustfmt::skip]
const OTHER_PASSES: &[&str] = &[
    "first", "second", "third", "last", "final", "next", "prev", "previous", "initial", "single",
    "multi", "one", "two", "each", "per", "pre", "post", "forward", "backward", "render", "shadow",
    "depth", "compute", "draw", "compile", "compiler", "opt", "optimization", "lint", "analysis",
    "inline", "lowering", "transform", "cleanup", "parse", "low", "high", "band", "all", "num",
    "tests", "should", "must", "did", "will", "by", "proxy", "fastcgi", "uwsgi", "grpc", "n", "boarding", "season",
];

/// Before `token`, these make it a part of a design, of a text or of a program.
#[rustfmt::skip]
const OTHER_TOKENS: &[&str] = &[
    "design", "color", "colour", "theme", "css", "style", "spacing", "font", "size", "semantic",
    "lexer", "syntax", "unexpected", "eos", "bos", "pad", "unk", "sep", "cls", "mask", "stop",
    "special", "cancel", "cancellation",
];

/// After a name, these leave it a secret, as in `secret_key_base` or `TOKEN_PROD`.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "base", "value", "data", "string", "str", "hex", "prod", "production", "staging", "dev",
    "test", "live", "old", "new", "admin", "confirmation", "confirm", "plain", "words",
];

/// Words for "password" that are not one ASCII word. They may have an ending.
#[rustfmt::skip]
const TRANSLATED_PASSWORDS: &[&str] = &[
    "contraseña", "hasło", "şifre", "Şifre", "lösenord", "jelszó", "parolă", "mật khẩu", "парол",
    "Парол", "ПАРОЛ", "лозинк", "Лозинк", "κωδικό", "Κωδικό", "密码", "密碼", "口令", "パスワード", "暗証番号",
    "비밀번호", "비번", "암호", "패스워드", "كلمة المرور", "كلمة السر", "رمز عبور", "סיסמ", "पासवर्ड",
    "পাসওয়ার্ড", "รหัสผ่าน",
];

/// The same for "key" and "token".
#[rustfmt::skip]
const TRANSLATED_TOKENS: &[&str] = &[
    "schlüssel", "clé", "токен", "Токен", "ключ", "Ключ", "секрет", "Секрет", "密钥", "密鑰", "秘钥",
    "令牌", "トークン", "シークレット", "キー", "토큰",
];

static ENDS: Gate = {
    let mut gate = Gate::EMPTY;
    let mut index = 0;
    while index < NAMES.len() {
        gate.add_ends(NAMES[index].words);
        index += 1;
    }
    gate
};

static QUALIFIER_ENDS: Gate = {
    let mut gate = Gate::EMPTY;
    gate.add_ends(QUALIFIERS);
    gate
};

static TRANSLATIONS: Gate = {
    let mut gate = Gate::EMPTY;
    gate.add_starts(TRANSLATED_PASSWORDS);
    gate.add_starts(TRANSLATED_TOKENS);
    gate
};

#[inline(always)]
pub fn may_be_name(word: &[u8]) -> bool {
    match word {
        [0x80..=0xff, ..] | [.., b'p' | b'P', b'w' | b'W'] => true,
        [b'A'..=b'z', _, _, .., b'0'..=b'9'] => true,
        _ => ENDS.has_end_of(word) || word.len() >= 7 && QUALIFIER_ENDS.has_end_of(word),
    }
}

#[inline]
pub fn may_start_translation(text: &[u8]) -> bool {
    TRANSLATIONS.has_start_of(text)
}

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub word: Word<'a>,
    pub kind: Kind,
}

impl<'a> Name<'a> {
    pub fn at(word: &Word<'a>) -> Option<Self> {
        if let Some(kind) = kind_of(word) {
            return Some(Self { word: *word, kind });
        }
        if !(word.next_byte().is_ascii() && word.bytes()[0].is_ascii())
            && may_start_translation(&word.text.as_bytes()[word.start..])
        {
            return Self::translated(word);
        }
        None
    }

    fn translated(word: &Word<'a>) -> Option<Self> {
        let text = &word.text[word.start..];
        for (kind, list) in
            [(Kind::Password, TRANSLATED_PASSWORDS), (Kind::Token, TRANSLATED_TOKENS)]
        {
            if let Some(rest) = list.iter().find_map(|name| strip_prefix_any_case(text, name)) {
                let near = &rest[..rest.floor_char_boundary(8)];
                let is_inflected = !text.starts_with(|c: char| c.len_utf8() > 2);
                let ending = leading(near, |c| is_inflected && c.is_alphabetic());
                let end = word.text.len() - rest.len() + ending.len();
                return Some(Self { word: Word { end, ..*word }, kind });
            }
        }
        None
    }

    pub fn is_english(&self) -> bool {
        let name = self.word.as_str().to_ascii_lowercase();
        name.is_ascii() && self.kind != Kind::Password
            || ["password", "passwd", "passphrase"].iter().any(|word| name.ends_with(word))
    }

    /// Written as an environment variable is.
    pub fn is_upper_case(&self) -> bool {
        let name = self.word.as_str();
        name.is_ascii() && !name.contains(|c: char| c.is_ascii_lowercase())
    }
}

/// Whether a part of a value is itself such a name, as in `db_password`.
pub fn is_name(part: &str) -> bool {
    NAMES.iter().any(|names| is_among(part, names.words))
        || TRANSLATED_PASSWORDS.iter().any(|name| strip_prefix_any_case(part, name).is_some())
}

fn kind_of(word: &Word) -> Option<Kind> {
    let mut name = word.as_str();
    let is_assigned = matches!(word.next_byte(), b'=' | b':' | b'"' | b'\'')
        || word.text[word.end..].starts_with(" =");
    for _ in 0..3 {
        name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_' || c == '-');
        let (rest, last) = split_last_part(name);
        if let Some(kind) = kind_of_part(last) {
            let rest = if rest.is_empty() { word.before() } else { rest };
            let (_, qualifier) =
                split_last_part(rest.strip_suffix(['_', '-', '.', ' ']).unwrap_or(rest));
            return qualified(kind, last, qualifier, word);
        }
        // It is too short for the table's gate.
        if last.eq_ignore_ascii_case("pw") {
            return Some(Kind::Password);
        }
        if rest.is_empty() || !is_assigned {
            return None;
        }
        // `_V2` and `_B64` have lost their digits.
        if last.len() != 1 && !is_among(last, QUALIFIERS) {
            return None;
        }
        name = rest;
    }
    None
}

fn kind_of_part(part: &str) -> Option<Kind> {
    if !ENDS.has_end_of(part.as_bytes()) {
        return None;
    }
    let last = part.bytes().next_back()?.to_ascii_lowercase();
    for names in NAMES {
        for name in names.words {
            let fits = name.as_bytes()[name.len() - 1] == last
                && (names.glued || name.len() == part.len());
            if fits && strip_suffix_any_case(part, name).is_some() {
                return Some(names.kind);
            }
        }
    }
    None
}

/// What the part before a name makes of it.
fn qualified(kind: Kind, name: &str, qualifier: &str, word: &Word) -> Option<Kind> {
    if kind < Kind::Password && is_among(qualifier, HARMLESS) {
        return None;
    }
    if kind == Kind::Password && is_among(qualifier, ACTIONS) && word.as_str() != name {
        return Some(Kind::Token);
    }
    // `PROXY_PASS=…` is a proxy's password, unlike nginx's `proxy_pass …`.
    let is_other_pass = is_among(qualifier, OTHER_PASSES)
        && !(qualifier.eq_ignore_ascii_case("proxy") && word.next_byte() != b' ');
    if name.eq_ignore_ascii_case("pass") && is_other_pass
        || name.eq_ignore_ascii_case("token") && is_among(qualifier, OTHER_TOKENS)
    {
        return Some(Kind::Key);
    }
    if name.eq_ignore_ascii_case("key") && is_among(qualifier, SECRET_KEYS) {
        return Some(Kind::Secret);
    }
    // Tests pass, and `/etc/passwd` is a file.
    let is_alone = word.as_str() == name;
    match name {
        "PASS" if is_alone && word.next_byte() != b'=' => None,
        "passwd" if word.before().ends_with('/') => None,
        "pass" | "Pass" if is_alone => Some(Kind::Token),
        "passe" | "Passe" if !qualifier.eq_ignore_ascii_case("de") => None,
        _ => Some(kind),
    }
}

/// Splits off the last word of `snake_case`, `kebab-case` or `camelCase`.
fn split_last_part(name: &str) -> (&str, &str) {
    let bytes = name.as_bytes();
    let mut start = bytes.len();
    while start > 0 && bytes[start - 1].is_ascii_lowercase() {
        start -= 1;
    }
    let is_lower_case = start < bytes.len();
    while start > 0 && bytes[start - 1].is_ascii_uppercase() {
        start -= 1;
        if is_lower_case {
            break;
        }
    }
    name.split_at(start)
}
