//! Sequences: the only boxed values.

use std::cmp::Ordering;
use std::collections::VecDeque;

use tenet_kb::Word;
use triomphe::Arc;

/// Elements lie one after another, flattened as in [`crate::Values`]. Its users know their width.
#[derive(Clone, Debug, Default)]
pub struct Seq(Option<Arc<Elements>>);

#[derive(Clone, Debug, Default)]
struct Elements {
    len: usize,
    words: Lane<Word>,
    /// Empty unless the elements hold sequences.
    seqs: Lane<Seq>,
}

static EMPTY: Seq = Seq(None);

impl Seq {
    pub fn empty() -> &'static Seq {
        &EMPTY
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |elements| elements.len)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn word(&self, place: usize) -> Word {
        self.0.as_ref().and_then(|elements| elements.words.get(place)).copied().unwrap_or(0)
    }

    #[inline]
    pub fn seq(&self, place: usize) -> &Seq {
        self.0.as_ref().and_then(|elements| elements.seqs.get(place)).unwrap_or(&EMPTY)
    }

    #[inline(always)]
    pub(crate) fn word_mut(&mut self, place: usize) -> &mut Word {
        self.elements_mut().words.at_mut(place)
    }

    pub(crate) fn seq_mut(&mut self, place: usize) -> &mut Seq {
        self.elements_mut().seqs.at_mut(place)
    }

    /// Appends one element. `seqs` is empty, or as long as `words`.
    #[inline(always)]
    pub fn push(&mut self, words: &[Word], seqs: &[Seq]) {
        let elements = self.elements_mut();
        elements.len += 1;
        for word in words {
            elements.words.push(*word);
        }
        for seq in seqs {
            elements.seqs.push(seq.clone());
        }
    }

    /// Moves the first element out of a sequence that has one.
    #[inline(always)]
    pub(crate) fn pop(&mut self, words: &mut [Word], seqs: &mut [Seq]) {
        let elements = self.elements_mut();
        elements.len -= 1;
        for word in words {
            *word = elements.words.pop();
        }
        for seq in seqs {
            *seq = elements.seqs.pop();
        }
    }

    /// The number of words in all elements.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.0.as_ref().map_or(0, |elements| elements.words.len())
    }

    #[inline(always)]
    fn elements_mut(&mut self) -> &mut Elements {
        if !self.0.as_ref().is_some_and(Arc::is_unique) {
            out_of_line(|| _ = Arc::make_mut(self.0.get_or_insert_default()));
        }
        self.0.as_mut().and_then(Arc::get_mut).expect("the elements were just unshared")
    }
}

/// Element by element, as in a dictionary.
impl Ord for Seq {
    fn cmp(&self, other: &Self) -> Ordering {
        let at = |place| (self.word(place), self.seq(place)).cmp(&(other.word(place), other.seq(place)));
        let first_difference = (0..self.size().min(other.size())).map(at).find(|order| order.is_ne());
        first_difference.unwrap_or(self.len().cmp(&other.len()))
    }
}

impl PartialOrd for Seq {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Seq {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.cmp(other).is_eq()
    }
}

impl Eq for Seq {}

/// Flat for speed, until a long one is first written while shared; a tree from then on, so that
/// later snapshots share it.
#[derive(Debug)]
enum Lane<T: Clone> {
    Flat(VecDeque<T>),
    Tree(Box<im::Vector<T>>),
}

const LONGEST_FLAT_COPY: usize = 256;

impl<T: Clone> Default for Lane<T> {
    fn default() -> Self {
        Lane::Flat(VecDeque::new())
    }
}

impl<T: Clone> Clone for Lane<T> {
    fn clone(&self) -> Self {
        match self {
            Lane::Flat(items) if items.len() <= LONGEST_FLAT_COPY => Lane::Flat(items.clone()),
            Lane::Flat(items) => Lane::Tree(Box::new(items.iter().cloned().collect())),
            Lane::Tree(items) => Lane::Tree(items.clone()),
        }
    }
}

impl<T: Clone + Default> Lane<T> {
    #[inline(always)]
    fn len(&self) -> usize {
        match self {
            Lane::Flat(items) => items.len(),
            Lane::Tree(items) => items.len(),
        }
    }

    #[inline(always)]
    fn get(&self, place: usize) -> Option<&T> {
        match self {
            Lane::Flat(items) => items.get(place),
            Lane::Tree(items) => out_of_line(|| items.get(place)),
        }
    }

    #[inline(always)]
    fn at_mut(&mut self, place: usize) -> &mut T {
        match self {
            Lane::Flat(items) => &mut items[place],
            Lane::Tree(items) => out_of_line(move || &mut items[place]),
        }
    }

    #[inline(always)]
    fn push(&mut self, item: T) {
        match self {
            Lane::Flat(items) => items.push_back(item),
            Lane::Tree(items) => out_of_line(|| items.push_back(item)),
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> T {
        match self {
            Lane::Flat(items) => items.pop_front(),
            Lane::Tree(items) => out_of_line(|| items.pop_front()),
        }
        .unwrap_or_default()
    }
}

/// Keeps the trees' bulky code off the flat path.
#[cold]
#[inline(never)]
fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}
