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
struct SeqLane(Vec<Seq>);

impl Values {
    pub fn zeros(width: usize) -> Self {
        Values { words: SmallVec::from_elem(0, width), seqs: None }
    }

    #[inline]
    pub fn of_words(words: &[Word]) -> Self {
        let words = match *words {
            [] => SmallVec::new(),
            [a] => SmallVec::from_buf_and_len([a, 0], 1),
            [a, b] => SmallVec::from_buf([a, b]),
            _ => SmallVec::from_slice(words),
        };
        Values { words, seqs: None }
    }

    /// `seqs` is empty, or as long as `words`.
    #[inline]
    pub fn of(words: &[Word], seqs: &[Seq]) -> Self {
        Values {
            seqs: (!seqs.is_empty()).then(|| Box::new(SeqLane(seqs.to_vec()))),
            ..Values::of_words(words)
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    #[inline]
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [Word] {
        &mut self.words
    }

    /// Empty, or as long as the words.
    #[inline]
    pub fn seqs(&self) -> &[Seq] {
        self.seqs.as_ref().map_or(&[], |lane| &lane.0)
    }

    #[inline]
    pub fn seq(&self, place: usize) -> &Seq {
        self.seqs().get(place).unwrap_or(Seq::empty())
    }

    #[inline]
    pub fn seq_mut(&mut self, place: usize) -> &mut Seq {
        &mut self.seqs.get_or_insert_with(|| Box::new(SeqLane(vec![Seq::default(); self.words.len()]))).0
            [place]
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
    #[inline]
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
