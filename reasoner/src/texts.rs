//! Texts as words, which order as the texts' bytes do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;
use tenet_kb::Word;
use tenet_lang::ir::Name;

/// The room between the words of neighbouring texts, for those that questions bring later.
const GAP_BITS: u32 = 32;

/// The texts of a model and its data, with the empty one as word 0.
#[derive(Debug)]
pub struct Texts {
    sorted: Vec<Name>,
    /// Their words. Searching `sorted` for each cell of a large table would take seconds.
    words: FxHashMap<Name, Word>,
    late: RwLock<Late>,
}

#[derive(Debug, Default)]
struct Late {
    words: BTreeMap<Name, Word>,
    texts: BTreeMap<Word, Name>,
}

impl Texts {
    pub fn new(mut texts: BTreeSet<Name>) -> Self {
        texts.insert("".into());
        let words = texts.iter().cloned().zip((0..).map(|rank| rank << GAP_BITS)).collect();
        Texts { sorted: texts.into_iter().collect(), words, late: RwLock::default() }
    }

    /// The word of any text. `None` once too many late ones have crowded between the same two neighbours.
    pub fn word(&self, text: &str) -> Option<Word> {
        if let Some(&word) = self.words.get(text) {
            return Some(word);
        }
        let next = self.sorted.partition_point(|known| **known < *text) as Word;
        let text = Name::from(text);
        let mut late = self.late.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(&word) = late.words.get(&text) {
            return Some(word);
        }
        let below = late.words.range::<Name, _>(..&text).next_back().map_or(0, |(_, &word)| word);
        let above = late.words.range::<Name, _>(&text..).next().map_or(Word::MAX, |(_, &word)| word);
        let (below, above) = (below.max((next - 1) << GAP_BITS), above.min(next << GAP_BITS));
        let word = Some(below.midpoint(above)).filter(|&word| word > below)?;
        late.words.insert(text.clone(), word);
        late.texts.insert(word, text);
        Some(word)
    }

    pub fn text(&self, word: Word) -> Name {
        if word.trailing_zeros() >= GAP_BITS {
            self.sorted[(word >> GAP_BITS) as usize].clone()
        } else {
            self.late.read().unwrap_or_else(PoisonError::into_inner).texts[&word].clone()
        }
    }
}
