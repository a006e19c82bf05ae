//! Flattened values that outlive a frame: attributes, arguments of messages, a behavior's members.

use smallvec::SmallVec;
use tenet_kb::Word;

use crate::seq::Seq;

/// Two lanes with one numbering. Where a place holds a sequence its word is zero, and where it holds a word
/// its sequence is empty, so values compare without their types.
#[derive(Clone, Debug, Default)]
pub struct Values {
    words: SmallVec<[Word; 2]>,
    seqs: Option<Box<SeqLane>>,
}

#[derive(Clone, Debug)]
struct SeqLane(SmallVec<[Seq; 6]>);

impl SeqLane {
    #[cold]
    fn empty(len: usize) -> Box<SeqLane> {
        Box::new(SeqLane(SmallVec::from_elem(Seq::default(), len)))
    }
}

impl Values {
    pub const EMPTY: &Values = &Values { words: SmallVec::new_const(), seqs: None };

    pub fn zeros(width: usize) -> Self {
        Values { words: SmallVec::from_elem(0, width), seqs: None }
    }

    #[inline(always)]
    pub fn of_words(words: &[Word]) -> Self {
        let words = match *words {
            [] => SmallVec::new(),
            [a] => SmallVec::from_buf_and_len([a, 0], 1),
            [a, b] => SmallVec::from_buf([a, b]),
            _ => SmallVec::from_slice(words),
        };
        Values { words, seqs: None }
    }

    /// Empties it, keeping the memory of its words.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.words.clear();
        self.seqs = None;
    }

    /// Moves the values into empty ones. Whichever memory for words either has is kept for later use.
    #[inline(always)]
    pub fn move_into(&mut self, empty: &mut Values) {
        match *self.words() {
            [] => {}
            [word] if self.seqs.is_none() => {
                empty.push(word);
                self.words.clear();
            }
            _ => std::mem::swap(self, empty),
        }
    }

    /// Appends to values that hold no sequence.
    #[inline(always)]
    pub fn push(&mut self, word: Word) {
        if self.words.capacity() == 2 && self.words.is_empty() {
            self.words = SmallVec::from_buf_and_len([word, 0], 1);
        } else {
            self.words.push(word);
        }
    }

    /// `seqs` is empty, or as long as `words`.
    #[inline]
    pub fn of(words: &[Word], seqs: &[Seq]) -> Self {
        Values { seqs: (!seqs.is_empty()).then(|| Box::new(SeqLane(seqs.into()))), ..Values::of_words(words) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.words.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    #[inline(always)]
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    #[inline(always)]
    pub fn words_mut(&mut self) -> &mut [Word] {
        &mut self.words
    }

    /// Empty, or as long as the words.
    #[inline(always)]
    pub fn seqs(&self) -> &[Seq] {
        self.seqs.as_ref().map_or(&[], |lane| &lane.0)
    }

    #[inline(always)]
    pub fn seq(&self, place: usize) -> &Seq {
        self.seqs().get(place).unwrap_or(Seq::empty())
    }

    #[inline(always)]
    pub fn seq_mut(&mut self, place: usize) -> &mut Seq {
        &mut self.seqs.get_or_insert_with(|| SeqLane::empty(self.words.len())).0[place]
    }

    pub fn slice(&self, places: std::ops::Range<usize>) -> Values {
        Values::of(&self.words[places.clone()], self.seqs().get(places).unwrap_or(&[]))
    }

    /// Copies `values` in, from place `start` on.
    pub fn splice(&mut self, start: usize, values: &Values) {
        self.words[start..][..values.len()].copy_from_slice(values.words());
        if self.seqs.is_some() || values.seqs.is_some() {
            (0..values.len()).for_each(|place| *self.seq_mut(start + place) = values.seq(place).clone());
        }
    }

    /// Whether `prefix` equals the first places.
    pub fn starts_with(&self, prefix: &Values) -> bool {
        (0..prefix.len())
            .all(|place| self.words[place] == prefix.words[place] && self.seq(place) == prefix.seq(place))
    }

    fn places(&self) -> impl Iterator<Item = (Word, &Seq)> {
        (0..self.len()).map(|place| (self.words[place], self.seq(place)))
    }
}

impl Ord for Values {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.places().cmp(other.places())
    }
}

impl PartialOrd for Values {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.places().eq(other.places())
    }
}

impl Eq for Values {}
