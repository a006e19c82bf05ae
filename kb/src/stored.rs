//! Stored facts: keys, time and source, and expiry.
//!
//! A row of a table of stored facts is the fact's words and then its [`Stamp`].

use crate::batch::Batch;
use crate::rows::Rows;
use crate::table::{Order, Table};
use crate::word::{Row, Word};

pub const STAMP_WIDTH: usize = 3;

/// The expiry of a fact that has none.
pub const FOREVER: Word = Word::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// When the fact was stored.
    pub at: Word,
    /// The agent that it came from.
    pub from: Word,
    /// The first instant at which it no longer holds.
    pub until: Word,
}

impl Stamp {
    /// That of a fact in a model's text.
    pub const GIVEN: Stamp = Stamp { at: 0, from: 0, until: FOREVER };

    #[inline]
    pub fn appended_to(self, fact: &[Word]) -> Row {
        let mut row = Row::new();
        fact.iter().chain(&[self.at, self.from, self.until]).for_each(|&word| row.push(word));
        row
    }

    /// Splits a stored row into its fact and its stamp.
    #[inline]
    pub fn split(row: &[Word]) -> (&[Word], Stamp) {
        let (fact, &[at, from, until]) = row.split_last_chunk().expect("a stored row ends in a stamp");
        (fact, Stamp { at, from, until })
    }
}

/// Which words of a fact are given, and the index that finds the facts that match them.
#[derive(Clone, Debug)]
pub struct Pattern {
    given: usize,
    /// `None` if the given words are the first ones.
    order: Option<Order>,
}

impl Pattern {
    pub fn new(given: &[usize], width: usize) -> Self {
        let order = Order::leading(given.iter().copied(), width);
        Pattern { given: given.len(), order: (!order.is_natural()).then_some(order) }
    }

    pub fn order(&self) -> Option<&Order> {
        self.order.as_ref()
    }

    /// The given words of a whole fact.
    #[inline]
    pub fn values_of(&self, fact: &[Word]) -> Row {
        match &self.order {
            Some(order) => order.columns().take(self.given).map(|column| fact[column]).collect(),
            None => Row::from_slice(&fact[..self.given]),
        }
    }

    /// The first row of the table whose given words are `values`.
    #[inline]
    pub fn first<'a>(&self, table: &'a Table, values: &[Word]) -> Option<&'a [Word]> {
        match &self.order {
            Some(order) => table.rows().first(&order.restore(table.index(order).first(values)?)),
            None => table.rows().first(values),
        }
    }

    /// Every fact of the table whose given words are `values`.
    pub fn all(&self, table: &Table, values: &[Word]) -> Batch {
        let width = table.rows().key();
        let mut facts = Batch::new(width);
        match &self.order {
            Some(order) => {
                table.index(order).matching(values).for_each(|row| facts.push(&order.restore(row)))
            }
            None => facts.extend(table.rows().matching(values).map(|row| &row[..width])),
        }
        facts
    }
}

/// How a predicate's facts are stored.
#[derive(Clone, Debug)]
pub struct StoredShape {
    width: usize,
    /// Storing a fact replaces the one that agrees with it in these words.
    key: Pattern,
}

impl StoredShape {
    pub fn new(width: usize, key: Option<&[usize]>) -> Self {
        let every: Vec<usize> = (0..width).collect();
        StoredShape { width, key: Pattern::new(key.unwrap_or(&every), width) }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn key(&self) -> &Pattern {
        &self.key
    }

    pub fn empty_table(&self) -> Table {
        Table::new(Rows::keyed(self.width + STAMP_WIDTH, self.width))
    }
}

/// Each of these tells `changed` of every row that goes (`false`) or comes (`true`).
impl Table {
    /// Stores a fact in place of the one with its key. Storing a fact again renews its stamp.
    #[inline]
    pub fn store(
        &mut self,
        shape: &StoredShape,
        fact: &[Word],
        stamp: Stamp,
        mut changed: impl FnMut(&[Word], bool),
    ) {
        let row = stamp.appended_to(fact);
        match shape.key.first(self, &shape.key.values_of(fact)).map(Row::from_slice) {
            Some(old) if old == row => return,
            Some(old) if old.starts_with(fact) => {
                self.overwrite(&old, &row);
                self.track_expiry(&old, false);
                changed(&old, false);
            }
            replaced => {
                if let Some(old) = replaced {
                    self.discard(&old, &mut changed);
                }
                self.insert(&row);
            }
        }
        self.track_expiry(&row, true);
        changed(&row, true);
    }

    /// Stores many facts that never expire, as [`Self::store`] would one by one.
    pub fn store_all(&mut self, shape: &StoredShape, facts: &Batch, stamp: Stamp) {
        if shape.key.given < shape.width || self.expiring().is_some() {
            return facts.iter().for_each(|fact| self.store(shape, fact, stamp, |_, _| {}));
        }
        let mut rows = self.rows().to_batch();
        facts.iter().for_each(|fact| rows.push(&stamp.appended_to(fact)));
        rows.sort();
        rows.keep_first_of_each(shape.width);
        *self = Table::new(Rows::from_sorted(&rows, shape.width));
    }

    /// Removes the facts whose given words are `values`.
    #[inline]
    pub fn forget(&mut self, pattern: &Pattern, values: &[Word], mut changed: impl FnMut(&[Word], bool)) {
        while let Some(row) = pattern.first(self, values).map(Row::from_slice) {
            self.discard(&row, &mut changed);
            if pattern.given == self.rows().key() {
                break;
            }
        }
    }

    /// Removes the facts that no longer hold at `now`.
    pub fn expire(&mut self, now: Word, mut changed: impl FnMut(&[Word], bool)) {
        while let Some(entry) =
            self.expiring().and_then(|rows| rows.iter().next()).filter(|entry| entry[0] <= now)
        {
            let row = self.rows().first(&entry[1..]).map(Row::from_slice).expect("what expires is stored");
            self.discard(&row, &mut changed);
        }
    }

    /// When the next fact expires, or [`FOREVER`].
    #[inline]
    pub fn next_expiry(&self) -> Word {
        self.expiring().and_then(|rows| rows.iter().next()).map_or(FOREVER, |entry| entry[0])
    }

    #[inline]
    fn discard(&mut self, row: &[Word], changed: &mut impl FnMut(&[Word], bool)) {
        self.remove(row);
        self.track_expiry(row, false);
        changed(row, false);
    }

    #[inline]
    fn track_expiry(&mut self, row: &[Word], add: bool) {
        let (fact, stamp) = Stamp::split(row);
        if stamp.until != FOREVER {
            let entry: Row = std::iter::once(stamp.until).chain(fact.iter().copied()).collect();
            let expiring = self.expiring_mut();
            _ = if add { expiring.insert(&entry) } else { expiring.remove(&entry) };
        }
    }
}
