//! Passwords that a program, a statement or a function takes by position, without a name.

use std::ops::Range;

use super::names::Kind;
use super::scan::{Word, is_word_char, strip_prefix_any_case, strip_suffix_any_case};
use super::value::{Syntax, Value};

#[derive(Clone, Copy)]
enum Argument {
    /// After a space, or glued to the flag.
    Password,
    /// Only glued to it: after a space comes something else.
    Glued,
    /// After a user's name and this character.
    AfterUser(char),
}

struct Flag {
    flag: &'static str,
    /// Words of which one must come earlier in the same command.
    programs: &'static [&'static str],
    argument: Argument,
}

const fn flag(flag: &'static str, programs: &'static [&'static str], argument: Argument) -> Flag {
    Flag { flag, programs, argument }
}

const MYSQL: &[&str] =
    &["mysql", "mysqldump", "mysqladmin", "mysqlimport", "mariadb", "mariadb-dump"];
const MONGO: &[&str] = &["mongo", "mongosh", "mongodump", "mongorestore", "mongoexport"];

const FLAGS: &[Flag] = &[
    flag("-p", MYSQL, Argument::Glued),
    flag("-p", &["7z", "7za", "rar", "unrar"], Argument::Glued),
    flag("-p", &["sshpass", "login", "cqlsh", "twine"], Argument::Password),
    flag("-p", MONGO, Argument::Password),
    flag("-P", &["sqlcmd", "bcp", "zip", "unzip", "ipmitool"], Argument::Password),
    flag("-P", &["mosquitto_pub", "mosquitto_sub"], Argument::Password),
    flag("-a", &["redis-cli", "valkey-cli"], Argument::Password),
    flag(
        "-w",
        &["ldapsearch", "ldapadd", "ldapmodify", "add-generic-password"],
        Argument::Password,
    ),
    flag("-k", &["openssl"], Argument::Password),
    flag("-N", &["ssh-keygen"], Argument::Password),
    flag("-u", &["curl"], Argument::AfterUser(':')),
    flag("--user", &["curl"], Argument::AfterUser(':')),
    flag("--proxy-user", &["curl"], Argument::AfterUser(':')),
    flag("-a", &["http", "https", "xh"], Argument::AfterUser(':')),
    flag("-U", &["smbclient"], Argument::AfterUser('%')),
];

pub fn after_flag(word: &Word) -> Option<Range<usize>> {
    if word.bytes()[0] != b'-' {
        return None;
    }
    for Flag { flag, programs, argument } in FLAGS {
        if !word.as_str().starts_with(flag) || !word.before().ends_with(' ') {
            continue;
        }
        let glued = &word.text[word.start + flag.len()..];
        let rest = match argument {
            Argument::Glued => glued,
            _ => glued.strip_prefix([' ', '=']).unwrap_or(glued),
        };
        if rest.starts_with('-') || !is_argument_of(word, flag, programs) {
            continue;
        }
        let mut value = Value::read(word.text, rest)?;
        if let Argument::AfterUser(separator) = argument {
            let (user, password) = value.content.split_once(*separator)?;
            if password.is_empty() {
                return Value::exactly(word.text, user)?.secret(Kind::Key, Syntax::Setting);
            }
            value = Value::exactly(word.text, password)?;
        }
        return value.secret(Kind::Password, Syntax::Setting);
    }
    None
}

fn is_argument_of(word: &Word, flag: &str, programs: &[&str]) -> bool {
    let mut later = "";
    for earlier in word.before().split_inclusive([' ', '\n']).rev() {
        let ends_command = earlier.ends_with('\n') && !earlier.ends_with("\\\n");
        let earlier = earlier.trim_end();
        // The same flag again belongs to another program, as in `sshpass -p … ssh -p 2222`.
        if ends_command || earlier.ends_with(['|', ';', '&']) || earlier == flag || later == "ssh" {
            return false;
        }
        if programs.contains(&earlier.rsplit(|c| !is_word_char(c)).next().unwrap_or_default()) {
            return true;
        }
        later = earlier;
    }
    false
}

/// `echo … | sudo -S`, and programs that take a password as a plain argument.
pub fn in_shell(word: &Word) -> Option<Range<usize>> {
    const READERS: &[&str] =
        &["sudo -S", "--password-stdin", "chpasswd", "--with-token", "kinit", "gh secret set"];
    let rest = match word.bytes() {
        b"echo" | b"printf" => {
            let (printed, reader) = word.after().lines().next()?.split_once('|')?;
            if !READERS.iter().any(|known| reader.contains(known)) {
                return None;
            }
            printed.trim_start_matches(" -n").trim_start()
        }
        b"htpasswd" => {
            let command = word.after().split(['\n', '|', ';', '&', '>', '`']).next()?;
            if !command.split(' ').any(|flag| flag.starts_with('-') && flag.contains('b')) {
                return None;
            }
            command.split_whitespace().next_back()?
        }
        b"ConvertTo-SecureString" => {
            word.after().trim_start_matches(" -String").strip_prefix(' ')?
        }
        b"secret" if word.before().ends_with("gh ") => {
            let arguments = word.after().strip_prefix(" set ")?;
            let command = arguments.split(['\n', '|', ';', '&']).next()?;
            let (_, body) = command.split_once(" --body").or(command.split_once(" -b"))?;
            arguments[command.len() - body.len()..].strip_prefix([' ', '='])?
        }
        b"unseal" if word.before().ends_with("operator ") => {
            let key = Value::read(word.text, word.after().strip_prefix(' ')?)?;
            return key.secret(Kind::Secret, Syntax::Nearby);
        }
        b"net" => {
            let (_, password) = word.after().strip_prefix(" user ")?.split_once(' ')?;
            return Value::read(word.text, password)?.secret(Kind::Password, Syntax::Nearby);
        }
        _ => return None,
    };
    Value::read(word.text, rest)?.secret(Kind::Password, Syntax::Setting)
}

/// `IDENTIFIED BY '…'` and `IDENTIFIED WITH plugin BY '…'`.
pub fn in_sql(word: &Word) -> Option<Range<usize>> {
    if !matches!(word.bytes(), b"IDENTIFIED" | b"identified") {
        return None;
    }
    let mut rest = word.after();
    if let Some(plugin) = strip_prefix_any_case(rest, " with ") {
        rest = plugin.trim_start_matches(is_word_char);
    }
    let value = Value::read(word.text, strip_prefix_any_case(rest, " by ")?)?;
    let is_sql = word.bytes()[0] == b'I' || value.following().starts_with('\'');
    if is_sql { value.secret(Kind::Password, Syntax::Assignment) } else { None }
}

/// A string after the first argument, as in `login("ann", "…")` or `auth=("ann", "…")`.
pub fn in_call(word: &Word) -> Option<Range<usize>> {
    const CALLEES: &[&str] = &[
        "login",
        "signin",
        "sign_in",
        "auth",
        "authenticate",
        "authentication",
        "credential",
        "credentials",
        "connect",
        "connection",
        "mysqli",
        "pdo",
        "password",
    ];
    if !matches!(word.next_byte(), b'(' | b'=') {
        return None;
    }
    let arguments = word.after().trim_start_matches('=').strip_prefix('(')?;
    if !CALLEES.iter().any(|callee| strip_suffix_any_case(word.as_str(), callee).is_some()) {
        return None;
    }
    for argument in arguments.split(')').next()?.split(',').skip(1) {
        let argument = argument.trim_start();
        if argument.starts_with(['"', '\''])
            && let Some(value) = Value::read(word.text, argument)
            && let Some(secret) = value.secret(Kind::Password, Syntax::Nearby)
        {
            return Some(secret);
        }
    }
    None
}

/// "Log in with ann / …"
pub fn after_user(word: &Word) -> Option<Range<usize>> {
    const SIGNS: &[&str] = &["login", "log in", "sign in", "creds", "credentials", "admin", "root"];
    if !matches!(word.text.as_bytes()[word.end..], [b' ', b'/', b' ', ..]) {
        return None;
    }
    let line = format!("{}{}", word.before().rsplit('\n').next()?, word.as_str()).to_lowercase();
    if !SIGNS.iter().any(|sign| line.contains(sign)) {
        return None;
    }
    Value::read(word.text, &word.after()[3..])?.secret(Kind::Password, Syntax::Nearby)
}
