//! Stored facts: keys, time and source, and expiry.
//!
//! A row of a table of stored facts is the fact's words and then its [`Stamp`].

use crate::batch::Batch;
use crate::rows::Rows;
use crate::table::{Order, Table};
use crate::word::{Row, Word, row_from};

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

    #[inline(always)]
    pub fn appended_to(self, fact: &[Word]) -> Row {
        let stamp = [self.at, self.from, self.until];
        row_from(fact.len() + STAMP_WIDTH, |place| {
            fact.get(place).copied().unwrap_or_else(|| stamp[place - fact.len()])
        })
    }

    /// Splits a stored row into its fact and its stamp.
    #[inline(always)]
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
            Some(order) => table.rows().first(&order.restore(table.sorted_by(order).first(values)?)),
            None => table.rows().first(values),
        }
    }

    /// Every fact of the table whose given words are `values`.
    pub fn all(&self, table: &Table, values: &[Word]) -> Batch {
        let width = table.rows().key();
        let mut facts = Batch::new(width);
        match &self.order {
            Some(order) => {
                table.sorted_by(order).matching(values).for_each(|row| facts.push(&order.restore(row)))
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
    #[inline(always)]
    pub fn store(
        &mut self,
        shape: &StoredShape,
        fact: &[Word],
        stamp: Stamp,
        mut changed: impl FnMut(&[Word], bool),
    ) {
        let row = stamp.appended_to(fact);
        let has_rivals = shape.key.given < shape.width;
        if has_rivals || !self.insert(&row) {
            let Some(old) = self.displace(shape, &row) else { return };
            old.iter().for_each(|old| changed(old, false));
        }
        self.track_expiry(&row, true);
        changed(&row, true);
    }

    /// Puts a row in the place of any that has its key, and gives that one. `None` if they are the same.
    fn displace(&mut self, shape: &StoredShape, row: &[Word]) -> Option<Option<Row>> {
        let old = shape.key.first(self, &shape.key.values_of(row)).map(Row::from_slice);
        match &old {
            Some(old) if **old == *row => return None,
            Some(old) if old[..shape.width] == row[..shape.width] => self.overwrite(old, row),
            Some(old) => _ = self.remove(old) && self.insert(row),
            None => _ = self.insert(row),
        }
        old.iter().for_each(|old| self.track_expiry(old, false));
        Some(old)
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
    #[inline(always)]
    pub fn forget(&mut self, pattern: &Pattern, values: &[Word], mut changed: impl FnMut(&[Word], bool)) {
        let is_whole = pattern.given == self.rows().key() && pattern.order.is_none();
        while let Some(row) = if is_whole { self.take(values) } else { self.take_first(pattern, values) } {
            self.track_expiry(&row, false);
            changed(&row, false);
            if is_whole {
                break;
            }
        }
    }

    fn take_first(&mut self, pattern: &Pattern, values: &[Word]) -> Option<Row> {
        pattern.first(self, values).map(Row::from_slice).filter(|row| self.remove(row))
    }

    /// Removes the facts that no longer hold at `now`.
    pub fn expire(&mut self, now: Word, mut changed: impl FnMut(&[Word], bool)) {
        while let Some(entry) =
            self.expiring().and_then(|rows| rows.iter().next()).filter(|entry| entry[0] <= now)
        {
            let row = self.take(&Row::from_slice(&entry[1..])).expect("what expires is stored");
            self.track_expiry(&row, false);
            changed(&row, false);
        }
    }

    /// When the next fact expires, or [`FOREVER`].
    #[inline]
    pub fn next_expiry(&self) -> Word {
        self.expiring().and_then(|rows| rows.iter().next()).map_or(FOREVER, |entry| entry[0])
    }

    #[inline(always)]
    fn track_expiry(&mut self, row: &[Word], add: bool) {
        if Stamp::split(row).1.until != FOREVER {
            self.change_expiring(row, add);
        }
    }

    fn change_expiring(&mut self, row: &[Word], add: bool) {
        let (fact, stamp) = Stamp::split(row);
        let entry: Row = std::iter::once(stamp.until).chain(fact.iter().copied()).collect();
        let expiring = self.expiring_mut();
        _ = if add { expiring.insert(&entry) } else { expiring.remove(&entry) };
    }
}
