//! Makes a parser's inputs by damaging its samples.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fastrand::Rng;

const USUAL_CASES: u64 = 200;
const MAX_EDITS: usize = 6;
const MAX_SPAN: usize = 24;

/// What parsers give a meaning to, and characters whose size changes with their case.
const TOKENS: &[&str] = &[
    "\"",
    "'",
    "`",
    "\\",
    "\n",
    "\r\n",
    "\t",
    " ",
    "\0",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    "</",
    "$(",
    "<<",
    "|",
    "&&",
    ";",
    ":",
    "=",
    "@",
    "/",
    "#",
    "%",
    ",",
    "-",
    ".",
    "\\ud800",
    "null",
    "1e999",
    "9223372036854775807",
    "\u{feff}",
    "\u{1b}[",
    "İ",
    "ß",
    "密",
    "🙂",
];

/// Calls `property` with each input. A failure prints the input and how to get it again.
pub fn check(parser: &str, property: impl Fn(&[u8], &mut Rng)) {
    let samples = samples_of(parser);
    let first_seed = number_in("FUZZ_SEED").unwrap_or(0);
    let cases = number_in("FUZZ_CASES").unwrap_or(USUAL_CASES);
    for seed in first_seed..first_seed + cases {
        let mut rng = Rng::with_seed(seed);
        let mut input = samples[rng.usize(..samples.len())].clone();
        for _ in 0..rng.usize(..=MAX_EDITS) {
            damage(&mut input, &samples, &mut rng);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| property(&input, &mut rng)));
        let shown = String::from_utf8_lossy(&input);
        assert!(outcome.is_ok(), "FUZZ_SEED={seed} FUZZ_CASES=1 fails on {shown:?}");
    }
}

/// As `check`, for a parser that takes text.
pub fn check_text(parser: &str, property: impl Fn(&str)) {
    check(parser, |input, _| property(&String::from_utf8_lossy(input)));
}

fn samples_of(parser: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz").join(parser);
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn number_in(variable: &str) -> Option<u64> {
    Some(std::env::var(variable).ok()?.parse().unwrap())
}

/// Replaces a short span, which may be empty, with nothing, a byte, a token or part of a sample.
fn damage(input: &mut Vec<u8>, samples: &[Vec<u8>], rng: &mut Rng) {
    let start = rng.usize(..=input.len());
    let length = if rng.bool() { 0 } else { rng.usize(..MAX_SPAN) };
    let end = input.len().min(start + length);
    let replacement = match rng.u8(..5) {
        0 => Vec::new(),
        1 => vec![rng.u8(..)],
        2 | 3 => TOKENS[rng.usize(..TOKENS.len())].as_bytes().to_vec(),
        _ => {
            let sample = &samples[rng.usize(..samples.len())];
            let from = rng.usize(..sample.len());
            sample[from..sample.len().min(from + MAX_SPAN)].to_vec()
        }
    };
    input.splice(start..end, replacement);
}
