//! Scalars as words, encoded so that words compare as their values do.

use smallvec::SmallVec;

pub type Word = i64;

const INLINE: usize = 8;

/// An owned row. Most fit without an allocation.
pub type Row = SmallVec<[Word; INLINE]>;

/// A row of `width` words. This is far quicker than collecting or pushing them.
#[inline(always)]
pub fn row_from(width: usize, word_at: impl Fn(usize) -> Word) -> Row {
    let mut words = [0; INLINE];
    let Some(used) = words.get_mut(..width) else { return long_row(width, &word_at) };
    for (place, word) in used.iter_mut().enumerate() {
        *word = word_at(place);
    }
    Row::from_buf_and_len(words, width)
}

#[cold]
fn long_row(width: usize, word_at: &dyn Fn(usize) -> Word) -> Row {
    (0..width).map(word_at).collect()
}

#[inline(always)]
pub fn row_of(words: &[Word]) -> Row {
    row_from(words.len(), |place| words[place])
}

/// The word of a finite float. Both zeros give the word 0.
#[inline]
pub fn from_float(value: f64) -> Word {
    flip_negatives((value + 0.0).to_bits() as Word)
}

#[inline]
pub fn to_float(word: Word) -> f64 {
    f64::from_bits(flip_negatives(word) as u64)
}

/// A negative float's bits grow as it falls, so its magnitude is inverted. This is its own inverse.
#[inline]
fn flip_negatives(bits: Word) -> Word {
    bits ^ (((bits >> 63) as u64) >> 1) as Word
}

/// Whether the shorter starts the longer. Rows are too short for a call to `memcmp` to pay.
#[inline(always)]
pub fn same_words(a: &[Word], b: &[Word]) -> bool {
    for (a, b) in a.iter().zip(b) {
        if a != b {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_their_order_and_value() {
        let floats = [f64::MIN, -2.5, -1e-310, 0.0, 1e-310, 1.0, f64::MAX];
        assert!(floats.map(from_float).is_sorted_by(|a, b| a < b));
        assert_eq!(floats.map(from_float).map(to_float), floats);
        assert_eq!(from_float(-0.0), 0);
    }
}
