//! What happened to one table since someone last looked.

use crate::batch::Batch;
use crate::word::{Word, same_words};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Delta {
    pub added: Batch,
    pub removed: Batch,
}

impl Delta {
    pub fn new(width: usize) -> Self {
        Delta { added: Batch::new(width), removed: Batch::new(width) }
    }

    pub fn append(&mut self, later: &Delta) {
        self.added.extend(later.added.iter());
        self.removed.extend(later.removed.iter());
    }

    #[inline(always)]
    pub fn reset(&mut self, width: usize) {
        self.added.reset(width);
        self.removed.reset(width);
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.added.len() + self.removed.len()
    }

    #[inline(always)]
    pub fn note(&mut self, row: &[Word], added: bool) {
        if added { self.added.push(row) } else { self.removed.push(row) }
    }

    /// Drops the changes that undo each other. Rows are told apart by their first `key` words.
    #[inline(always)]
    pub fn make_net(&mut self, key: usize) {
        match (self.added.len(), self.removed.len()) {
            (0, _) | (_, 0) => {}
            (1, 1) if !same_words(&self.added.row(0)[..key], self.removed.row(0)) => {}
            _ => self.added.cancel_against(&mut self.removed, key),
        }
    }
}
