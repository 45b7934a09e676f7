//! What must hold for any input. That a parser does not panic is part of each.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use proptest::prelude::any;
use proptest::sample::Index;

use super::inputs::{check, check_text, damaged};
use crate::config::conninfo;
use crate::host::transcript::{DecoderState, ReadOptions, RecordReader};
use crate::host::wire::json;
use crate::host::wire::lines::{Line, Lines};
use crate::host::{self, Host};
use crate::model::session::shell::CommandLine;
use crate::text::block::{Block, RECORD_TAG};
use crate::text::redact::Redacted;
use crate::text::shell;
use crate::text::terms::Terms;
use crate::time::Timestamp;

/// Appends each piece to a file, and reads on from the saved state, as each turn's hook does.
fn records_of(host: &'static Host, pieces: &[&[u8]], path: &Path) -> Vec<String> {
    let mut file = File::create(path).unwrap();
    let (mut offset, mut state, mut records) = (0, DecoderState::default(), Vec::new());
    for piece in pieces {
        file.write_all(piece).unwrap();
        let mut lines = Lines::open(path).unwrap();
        lines.seek(offset, 0).unwrap();
        let mut reader =
            RecordReader::new(ReadOptions { host, dir: None, scripted: false }, &state);
        while let Some(Line::Text(line)) = lines.next().unwrap() {
            records.extend(reader.records(line).iter().map(|record| format!("{record:?}")));
        }
        (offset, state) = (lines.offset, reader.state());
    }
    records
}

#[test]
fn a_transcript_split_at_any_byte_gives_the_same_records() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("session.jsonl");
    check((damaged("transcript"), any::<Index>()), |(mut input, cut)| {
        input.push(b'\n');
        let (first, second) = input.split_at(cut.index(input.len() + 1));
        for host in host::ALL {
            let whole = records_of(host, &[&input], &path);
            assert_eq!(records_of(host, &[first, second], &path), whole);
        }
    });
}

#[test]
fn a_payload_has_the_fields_that_serde_json_finds() {
    check_text("hook_payload", |text| {
        let ours = json::objects(text).next();
        if let Some(Ok(payload)) = &ours {
            for host in host::ALL {
                let _ = host.protocol.read_payload(payload, "PreToolUse");
            }
        }
        let Ok(serde_json::Value::Object(fields)) = serde_json::from_str(text) else { return };
        let payload = ours.unwrap().unwrap();
        for (key, value) in &fields {
            if let Some(value) = value.as_str().filter(|value| !value.trim().is_empty()) {
                assert_eq!(payload.text(key).as_deref(), Some(value));
            }
        }
    });
}

#[test]
fn redacting_twice_changes_nothing() {
    check_text("redaction", |text| {
        let once = Redacted::new(text);
        assert_eq!(Redacted::new(&once), once);
    });
}

#[test]
fn no_text_ends_its_block_or_starts_a_line() {
    check_text("block", |text| {
        let mut block = Block::new(2000);
        assert!(block.item(text));
        let shown = block.finish().unwrap();
        assert_eq!(shown.matches(&format!("</{RECORD_TAG}")).count(), 1);
        assert_eq!(shown.lines().count(), 4);
    });
}

#[test]
fn a_quoted_shell_line_is_one_word() {
    check_text("shell_line", |text| {
        let line = CommandLine::parse(text);
        let _ = (line.is_check(), line.exit_code_hidden_by(), line.commit_subject());
        assert!(line.commands.iter().all(|command| text.contains(command.text)));

        let quoted = format!("echo '{}' | wc", text.replace('\'', r"'\''"));
        let commands = shell::split(&quoted);
        assert_eq!(commands.len(), 2);
        assert_eq!(commands[0].words, ["echo", text]);
    });
}

#[test]
fn connection_parameters_read_back_as_they_were_written() {
    check_text("connection_string", |text| {
        let Ok(mut parameters) = conninfo::parse(text) else { return };
        // Only a URL can hold other keys, and they are refused later.
        parameters.retain(|key, _| key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        let mut written = String::new();
        for (key, value) in &parameters {
            written += &format!("{key}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"));
        }
        assert_eq!(conninfo::parse(&written).unwrap(), parameters);
    });
}

#[test]
fn a_password_file_reads_the_same_with_crlf() {
    check_text("password_file", |text| {
        let wanted = ["db", "5432", "shop", "app"];
        let plain = text.replace('\r', "");
        let windows = plain.replace('\n', "\r\n");
        assert_eq!(conninfo::password_in(&windows, wanted), conninfo::password_in(&plain, wanted));
    });
}

#[test]
fn a_git_config_gives_the_same_key_with_crlf() {
    use crate::git::remote::written_url;
    check_text("git_config", |text| {
        assert_eq!(written_url(&text.replace('\n', "\r\n")), written_url(text));
    });
}

#[test]
fn a_time_reads_back_as_it_is_shown() {
    check_text("time", |text| {
        let Some(time) = Timestamp::parse(text) else { return };
        let Some(shown) = Timestamp::parse(&time.to_string()) else {
            panic!("{time} cannot be read");
        };
        assert_eq!(shown.to_string(), time.to_string());
    });
}

#[test]
fn index_terms_of_two_lines_are_those_of_each() {
    check_text("index_terms", |text| {
        let once = Terms::of(text);
        assert_eq!(Terms::of(&format!("{text}\n{text}")).distinct(), once.distinct());
        assert_eq!(once.iter().count(), once.count() as usize);
    });
}
