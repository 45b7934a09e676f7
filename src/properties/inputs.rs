//! Makes a parser's inputs by damaging its samples.

use std::fs;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

const MAX_EDITS: usize = 6;
const MAX_SPAN: usize = 24;

/// What parsers give a meaning to, and characters whose size changes with their case.
const TOKEN: &str = concat!(
    r#"["'`\\\n\t \x00{}\[\]()<>|;:=@/#%,.\-\x{feff}İß密🙂]"#,
    r"|\r\n|</|\$\(|<<|&&|\\ud800|null|1e999|9223372036854775807|\x1b\[",
);

/// Calls `property` with each input. A failure prints the least damaged input that still fails.
pub fn check<S: Strategy>(inputs: S, property: impl Fn(S::Value)) {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        property(input);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// As `check`, for a parser that takes text.
pub fn check_text(parser: &str, property: impl Fn(&str)) {
    let texts = damaged(parser).prop_map(|input| String::from_utf8_lossy(&input).into_owned());
    check(texts, |text| property(&text));
}

/// A sample in which short spans, which may be empty, are replaced with nothing, a byte, a token
/// or part of a sample.
pub fn damaged(parser: &str) -> impl Strategy<Value = Vec<u8>> + use<> {
    let sample = select(samples_of(parser));
    let part = (sample.clone(), any::<Index>()).prop_map(|(sample, from)| {
        sample[from.index(sample.len())..].iter().copied().take(MAX_SPAN).collect()
    });
    let token = proptest::string::bytes_regex(TOKEN).unwrap();
    let replacement = prop_oneof![vec(any::<u8>(), 0..=1), token, part];
    let edit = (any::<Index>(), prop_oneof![Just(0), 0..MAX_SPAN], replacement);
    (sample, vec(edit, 0..=MAX_EDITS)).prop_map(|(mut input, edits)| {
        for (start, length, replacement) in edits {
            let start = start.index(input.len() + 1);
            input.splice(start..input.len().min(start + length), replacement);
        }
        input
    })
}

fn samples_of(parser: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz").join(parser);
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}
