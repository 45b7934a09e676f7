//! Seeded property tests of the parsers that are our own. Each parser gets the samples in
//! `tests/fixtures/fuzz/`, damaged at random. `make fuzz` runs the same tests for much longer.

mod inputs;
mod parsers;
