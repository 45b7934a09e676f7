//! Tells in one step that a word is in none of a table's rows, as is so for nearly every word.

const BITS: usize = 1 << 15;

/// A set of three-byte keys, built by the compiler. It ignores case, and may err towards "yes".
pub struct Gate([u8; BITS / 8]);

impl Gate {
    pub const EMPTY: Self = Self([0; BITS / 8]);

    pub const fn add_starts(&mut self, words: &[&str]) {
        let mut index = 0;
        while index < words.len() {
            self.add(words[index].as_bytes().first_chunk().expect("three bytes or more"));
            index += 1;
        }
    }

    pub const fn add_ends(&mut self, words: &[&str]) {
        let mut index = 0;
        while index < words.len() {
            self.add(words[index].as_bytes().last_chunk().expect("three bytes or more"));
            index += 1;
        }
    }

    const fn add(&mut self, key: &[u8; 3]) {
        let bit = bit_of(key);
        self.0[bit / 8] |= 1 << (bit % 8);
    }

    #[inline(always)]
    pub fn has_start_of(&self, text: &[u8]) -> bool {
        matches!(*text, [a, b, c, ..] if self.has(&[a, b, c]))
    }

    #[inline(always)]
    pub fn has_end_of(&self, text: &[u8]) -> bool {
        matches!(*text, [.., a, b, c] if self.has(&[a, b, c]))
    }

    #[inline(always)]
    fn has(&self, key: &[u8; 3]) -> bool {
        let bit = bit_of(key);
        self.0[bit / 8] & (1 << (bit % 8)) != 0
    }
}

#[inline(always)]
const fn bit_of(key: &[u8; 3]) -> usize {
    let lower = u32::from_le_bytes([key[0], key[1], key[2], 0]) | 0x20_20_20;
    (lower.wrapping_mul(0x9e37_79b1) >> (32 - BITS.ilog2())) as usize
}
