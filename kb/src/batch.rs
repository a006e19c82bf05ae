//! A flat, growable list of rows: the scratch form of a relation.

use std::cmp::Ordering;

use crate::word::{Word, same_words};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    width: usize,
    /// Counted apart, since rows without columns take no words.
    len: usize,
    words: Vec<Word>,
}

impl Batch {
    pub fn new(width: usize) -> Self {
        Batch { width, len: 0, words: Vec::new() }
    }

    /// Empties it for rows of this width, keeping its memory.
    #[inline(always)]
    pub fn reset(&mut self, width: usize) {
        (self.width, self.len) = (width, 0);
        self.words.clear();
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.words.truncate(self.len * self.width);
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[Word] {
        &self.words[index * self.width..][..self.width]
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Word]> + Clone {
        (0..self.len).map(|index| self.row(index))
    }

    #[inline(always)]
    pub fn push(&mut self, row: &[Word]) {
        self.push_from(row.iter().copied());
    }

    #[inline(always)]
    pub fn push_from(&mut self, row: impl IntoIterator<Item = Word>) {
        self.words.extend(row);
        self.len += 1;
        debug_assert_eq!(self.words.len(), self.len * self.width);
    }

    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&[Word]) -> bool) {
        let mut kept = 0;
        for index in 0..self.len {
            if keep(self.row(index)) {
                self.move_row(index, kept);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    pub fn sort(&mut self) {
        fn sort_as<const WIDTH: usize>(words: &mut [Word]) {
            words.as_chunks_mut::<WIDTH>().0.sort_unstable();
        }
        match self.width {
            _ if self.len < 2 => {}
            0 => {}
            1 => self.words.sort_unstable(),
            2 => sort_as::<2>(&mut self.words),
            3 => sort_as::<3>(&mut self.words),
            4 => sort_as::<4>(&mut self.words),
            5 => sort_as::<5>(&mut self.words),
            width => {
                let mut rows: Vec<&[Word]> = self.words.chunks_exact(width).collect();
                rows.sort_unstable();
                self.words = rows.concat();
            }
        }
    }

    /// Sorts and drops repeats.
    #[inline]
    pub fn make_set(&mut self) {
        if self.len > 1 {
            self.sort();
            self.keep_first_of_each(self.width);
        }
    }

    /// Of neighbours that agree in their first `key` words, keeps the first.
    pub fn keep_first_of_each(&mut self, key: usize) {
        let mut kept = self.len.min(1);
        for index in 1..self.len {
            if !same_words(&self.row(kept - 1)[..key], self.row(index)) {
                self.move_row(index, kept);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    /// Sorts both, then drops from both each pair of rows that agree in their first `key` words.
    pub fn cancel_against(&mut self, other: &mut Batch, key: usize) {
        self.sort();
        other.sort();
        let (mut mine, mut theirs, mut mine_kept, mut theirs_kept) = (0, 0, 0, 0);
        while mine < self.len || theirs < other.len {
            let order = match (mine < self.len, theirs < other.len) {
                (true, true) => self.row(mine)[..key].cmp(&other.row(theirs)[..key]),
                (true, false) => Ordering::Less,
                (false, _) => Ordering::Greater,
            };
            match order {
                Ordering::Less => {
                    self.move_row(mine, mine_kept);
                    (mine, mine_kept) = (mine + 1, mine_kept + 1);
                }
                Ordering::Greater => {
                    other.move_row(theirs, theirs_kept);
                    (theirs, theirs_kept) = (theirs + 1, theirs_kept + 1);
                }
                Ordering::Equal => (mine, theirs) = (mine + 1, theirs + 1),
            }
        }
        self.truncate(mine_kept);
        other.truncate(theirs_kept);
    }

    /// All rows, one after another.
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    #[inline]
    fn move_row(&mut self, from: usize, to: usize) {
        if from != to {
            for column in 0..self.width {
                self.words[to * self.width + column] = self.words[from * self.width + column];
            }
        }
    }
}

impl<'a> Extend<&'a [Word]> for Batch {
    fn extend<I: IntoIterator<Item = &'a [Word]>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}
