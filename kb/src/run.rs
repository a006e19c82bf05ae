//! A short sorted array of rows, copied on write: a whole small relation, or one leaf of a large one.

use triomphe::Arc;

use crate::word::{Word, same_words};

/// Its owner knows the width of the rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    /// The rows, then room to grow.
    words: Option<Arc<[Word]>>,
    len: usize,
}

impl Run {
    pub fn of(words: &[Word], len: usize) -> Self {
        Run { words: (!words.is_empty()).then(|| Arc::from(words)), len }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn words(&self, width: usize) -> &[Word] {
        self.words.as_ref().map_or(&[], |words| &words[..self.len * width])
    }

    #[inline(always)]
    pub fn row(&self, index: usize, width: usize) -> &[Word] {
        &self.words(width)[index * width..][..width]
    }

    /// The number of rows that sort before `prefix`.
    #[inline(always)]
    pub fn lower_bound(&self, prefix: &[Word], width: usize) -> usize {
        match *prefix {
            [] => 0,
            [a] => bound_of_one(self.words(width), width, self.len, a),
            [a, b] => bound_of_two(self.words(width), width, self.len, a, b),
            _ => self.bound_of_many(prefix, width),
        }
    }

    #[inline(never)]
    fn bound_of_many(&self, prefix: &[Word], width: usize) -> usize {
        let words = self.words(width);
        partition(self.len, |index| &words[index * width..][..prefix.len()] < prefix)
    }

    /// The number of rows that sort before `prefix` or start with it.
    pub fn upper_bound(&self, prefix: &[Word], width: usize) -> usize {
        partition(self.len, |index| &self.row(index, width)[..prefix.len()] <= prefix)
    }

    pub fn rows(&self, width: usize) -> impl Iterator<Item = &[Word]> {
        (0..self.len).map(move |index| self.row(index, width))
    }

    /// The place of the first row that starts with `prefix`, or else the place for one.
    #[inline(always)]
    pub fn search(&self, prefix: &[Word], width: usize) -> Result<usize, usize> {
        let index = self.lower_bound(prefix, width);
        if index < self.len && same_words(self.row(index, width), prefix) { Ok(index) } else { Err(index) }
    }

    #[inline]
    pub fn insert(&mut self, index: usize, row: &[Word]) {
        let (width, used) = (row.len(), self.len * row.len());
        if width > 0 {
            let words = self.writable(used, used + width);
            words.copy_within(index * width..used, (index + 1) * width);
            words[index * width..][..width].iter_mut().zip(row).for_each(|(to, from)| *to = *from);
        }
        self.len += 1;
    }

    pub fn overwrite(&mut self, index: usize, row: &[Word]) {
        let used = self.len * row.len();
        self.writable(used, used)[index * row.len()..][..row.len()].copy_from_slice(row);
    }

    #[inline]
    pub fn remove(&mut self, index: usize, width: usize) {
        let used = self.len * width;
        if width > 0 {
            self.writable(used, used).copy_within((index + 1) * width..used, index * width);
        }
        self.len -= 1;
    }

    /// The words, unshared, with room for `needed` and not much more.
    #[inline(always)]
    fn writable(&mut self, used: usize, needed: usize) -> &mut [Word] {
        let fits =
            |words: &Arc<[Word]>| words.is_unique() && (needed..=needed * 4 + 64).contains(&words.len());
        if !self.words.as_ref().is_some_and(fits) {
            self.reallocate(used, needed + needed / 4 + 8);
        }
        self.words.as_mut().and_then(Arc::get_mut).expect("the words were just unshared")
    }

    #[cold]
    fn reallocate(&mut self, used: usize, capacity: usize) {
        let old = self.words.as_deref().map_or(&[][..], |words| &words[..used]);
        self.words = Some((0..capacity).map(|index| old.get(index).copied().unwrap_or(0)).collect());
    }
}

/// Equal only to an untouched copy of itself, which is all that a diff of trees needs to know.
impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len
            && self.words.as_ref().zip(other.words.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }
}

#[inline(never)]
fn bound_of_one(words: &[Word], width: usize, len: usize, a: Word) -> usize {
    partition_rows(words, width, len, |row| row[0] < a)
}

#[inline(never)]
fn bound_of_two(words: &[Word], width: usize, len: usize, a: Word, b: Word) -> usize {
    partition_rows(words, width, len, |row| pair(row[0], row[1]) < pair(a, b))
}

/// A width that is known to the compiler spares a multiplication and a check in each probe.
#[inline(always)]
fn partition_rows(words: &[Word], width: usize, len: usize, is_before: impl Fn(&[Word]) -> bool) -> usize {
    #[inline(always)]
    fn of_width<const WIDTH: usize>(words: &[Word], is_before: impl Fn(&[Word]) -> bool) -> usize {
        let rows = words.as_chunks::<WIDTH>().0;
        partition(rows.len(), |index| is_before(&rows[index]))
    }
    match width {
        1 => of_width::<1>(words, is_before),
        2 => of_width::<2>(words, is_before),
        4 => of_width::<4>(words, is_before),
        5 => of_width::<5>(words, is_before),
        _ => partition(len, |index| is_before(&words[index * width..][..width])),
    }
}

/// How many of the first `len` numbers are before some point.
///
/// An agent's rows are seldom in the cache. So each round makes three probes that do not wait for each other,
/// and none is a branch, which would often be mispredicted.
#[inline(always)]
fn partition(len: usize, is_before: impl Fn(usize) -> bool) -> usize {
    let (mut base, mut size) = (0, len);
    while size >= 4 {
        let quarter = size / 4;
        let passed = (1..4).map(|step| usize::from(is_before(base + step * quarter - 1))).sum::<usize>();
        base += passed * quarter;
        size -= 3 * quarter;
    }
    base + (base..base + size).map(|index| usize::from(is_before(index))).sum::<usize>()
}

/// Two words as one number that compares as the pair does.
#[inline(always)]
fn pair(high: Word, low: Word) -> i128 {
    i128::from(high) << 64 | i128::from((low ^ Word::MIN) as u64)
}
