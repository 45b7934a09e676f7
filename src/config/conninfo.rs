//! libpq's two ways to write a connection, and its password file.
//! No error here quotes its input, which may hold a password.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

pub type Parameters = BTreeMap<String, String>;

/// Reads `postgresql://user:password@host:port/name?key=value` or `key=value key='a value'`.
pub fn parse(text: &str) -> Result<Parameters> {
    let text = text.trim();
    let mut parameters = match after_scheme(text) {
        Some(rest) => parse_url(rest)?,
        None => parse_pairs(text)?,
    };
    parameters.retain(|_, value| !value.is_empty());
    Ok(parameters)
}

/// Whether the text is meant for PostgreSQL at all, as `mysql://…` and `file:dev.db` are not.
pub fn is_postgres(text: &str) -> bool {
    let names_a_database = |pairs: Parameters| {
        ["host", "hostaddr", "dbname"].iter().any(|key| pairs.contains_key(*key))
    };
    after_scheme(text.trim()).is_some() || parse_pairs(text).is_ok_and(names_a_database)
}

/// Also takes the `postgresql+driver://` of SQLAlchemy.
fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once("://")?;
    matches!(scheme.split('+').next()?, "postgres" | "postgresql").then_some(rest)
}

fn parse_url(url: &str) -> Result<Parameters> {
    let mut parameters = Parameters::new();
    let mut set = |key: &str, value: &str| {
        parameters.insert(decode(key)?, decode(value)?);
        anyhow::Ok(())
    };
    let authority = url.split('/').next().unwrap_or_default();
    let authority = match authority.split_once('?') {
        Some((before, query)) if starts_query(before, query) => before,
        _ => authority,
    };
    let credentials = authority.rsplit_once('@').map(|(credentials, _)| credentials);
    let rest = credentials.map_or(url, |credentials| &url[credentials.len() + 1..]);
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, name) = rest.split_once('/').unwrap_or((rest, ""));
    ensure!(!name.contains('@'), "a `/` in the password must be written as %2F");
    let credentials = credentials.unwrap_or_default();
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
    set("user", user)?;
    set("password", password)?;
    set("host", &hosts.join(","))?;
    if ports.iter().any(|port| !port.is_empty()) {
        set("port", &ports.join(","))?;
    }
    set("dbname", name)?;
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) =
            pair.split_once('=').context("each parameter after `?` takes the form key=value")?;
        set(key, value)?;
    }
    Ok(parameters)
}

/// A `?` may also be part of a password.
fn starts_query(before: &str, after: &str) -> bool {
    let servers = before.rsplit('@').next().unwrap_or_default();
    after.split('@').next().is_some_and(|start| start.contains('='))
        && servers
            .split(',')
            .all(|server| host_and_port(server).1.bytes().all(|byte| byte.is_ascii_digit()))
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, port)) => (address, port.trim_start_matches(':')),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

fn decode(text: &str) -> Result<String> {
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(text).collect();
    // Each escape is two bytes shorter once decoded. libpq refuses any other `%`.
    let are_all_escapes = bytes.len() + 2 * text.matches('%').count() == text.len();
    ensure!(are_all_escapes, "a `%` in a URL must be written as %25");
    String::from_utf8(bytes).ok().context("its %-escapes are not UTF-8")
}

fn parse_pairs(text: &str) -> Result<Parameters> {
    let mut parameters = Parameters::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let is_key =
            |key: &str| key.trim_end().chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let Some((key, after)) = rest.split_once('=').filter(|(key, _)| is_key(key)) else {
            bail!("write it as postgresql://user:password@host/database, or as key=value pairs");
        };
        let after = after.trim_start();
        let (value, after) = match after.strip_prefix('\'') {
            Some(quoted) => match take_until(quoted, |c| c == '\'') {
                (value, Some(after)) => (value, after),
                (_, None) => bail!("a quotation mark is never closed"),
            },
            None => {
                let (value, after) = take_until(after, char::is_whitespace);
                (value, after.unwrap_or_default())
            }
        };
        parameters.insert(key.trim_end().to_owned(), value);
        rest = after.trim_start();
    }
    Ok(parameters)
}

/// The text up to the first `end` that no backslash escapes, and what follows that.
fn take_until(text: &str, end: impl Fn(char) -> bool) -> (String, Option<&str>) {
    let (mut taken, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => taken.extend(chars.next()),
            c if end(c) => return (taken, Some(chars.as_str())),
            c => taken.push(c),
        }
    }
    (taken, None)
}

/// The value that `options` gives a server setting, as `-c name=value` or `--name=value`.
pub fn setting_in(options: &str, name: &str) -> Option<String> {
    let mut found = None;
    let mut rest = Some(options);
    while let Some(text) = rest {
        let word;
        (word, rest) = take_until(text, char::is_whitespace);
        let assignment = word.strip_prefix("-c").or(word.strip_prefix("--")).unwrap_or(&word);
        if let Some((key, value)) = assignment.split_once('=')
            && key.replace('-', "_").eq_ignore_ascii_case(name)
        {
            found = Some(value.to_owned());
        }
    }
    found
}

/// The password of the first `host:port:database:user:password` line that fits.
pub fn password_in(file: &str, wanted: [&str; 4]) -> Option<String> {
    file.lines().filter(|line| !line.starts_with('#')).find_map(|mut line| {
        for wanted in wanted {
            let (field, rest) = take_until(line, |c| c == ':');
            line = rest.filter(|_| field == "*" || field == wanted)?;
        }
        Some(take_until(line, |c| c == ':').0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        parse(text)
            .unwrap()
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect::<Vec<_>>()
            .join("|")
    }

    #[test]
    fn both_forms_are_read_as_libpq_reads_them() {
        for (text, expected) in [
            ("postgresql://", ""),
            (
                "postgres://ann:p%40%2Fs@db:6432/shop",
                "dbname=shop|host=db|password=p@/s|port=6432|user=ann",
            ),
            ("postgres://ann:p@s?s@db/shop", "dbname=shop|host=db|password=p@s?s|user=ann"),
            ("postgres://ann:p?s=s@db/shop", "dbname=shop|host=db|password=p?s=s|user=ann"),
            ("postgres://db?user=ann@corp", "host=db|user=ann@corp"),
            (
                "postgresql://[::1]:5433,db/shop?ssl=true",
                "dbname=shop|host=::1,db|port=5433,|ssl=true",
            ),
            ("postgresql:///shop?host=/run/pg&port=1", "dbname=shop|host=/run/pg|port=1"),
            ("postgresql+asyncpg://%2Frun%2Fpg/shop", "dbname=shop|host=/run/pg"),
            (r"host = db password='it\'s a://b' user=a\ b", "host=db|password=it's a://b|user=a b"),
        ] {
            assert_eq!(shown(text), expected, "{text}");
        }
    }

    #[test]
    fn errors_never_quote_the_text() {
        for text in [
            "postgres://a:hunter2/x@db/shop",
            "postgres://a:hunter2%@db",
            "password='hunter2",
            "hunter2",
        ] {
            assert!(!format!("{:#}", parse(text).unwrap_err()).contains("hunter2"), "{text}");
        }
    }

    #[test]
    fn other_kinds_of_database_are_told_apart() {
        assert!(is_postgres("host=db") && is_postgres("postgres://db"));
        for text in ["mysql://db/shop?host=x", "file:./dev.db", "Server=db;Database=shop"] {
            assert!(!is_postgres(text), "{text}");
        }
    }

    #[test]
    fn the_first_fitting_line_of_a_password_file_wins() {
        let file = "#db:*:*:*:no\ndb:5432:other:ann:no\ndb:*:shop:ann:a\\:b\n*:*:*:*:last";
        assert_eq!(password_in(file, ["db", "5432", "shop", "ann"]).unwrap(), "a:b");
        assert_eq!(password_in(file, ["far", "1", "shop", "ann"]).unwrap(), "last");
    }
}
