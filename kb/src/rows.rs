//! A persistent sorted set of rows of one width.

use std::ops::Range;

use im::OrdMap;
use im::ordmap::DiffItem;

use crate::batch::Batch;
use crate::delta::Delta;
use crate::prefetch::prefetch;
use crate::run::Run;
use crate::word::{Row, Word, row_from, row_of, same_words};

/// The most rows in a run. A write copies or shifts one run, so this bounds its cost.
const RUN_ROWS: usize = 256;

/// Rows are ordered and told apart by their first `key` words; any further words ride along.
/// No prefix given to a method is longer than `key`.
#[derive(Clone, Debug)]
pub struct Rows {
    width: u32,
    key: u32,
    store: Store,
}

#[derive(Clone, Debug)]
enum Store {
    Small(Run),
    Large(Box<Tree>),
}

#[derive(Clone, Debug)]
struct Tree {
    /// Each run under a bound that none of its keys exceeds. The last bound exceeds every possible key.
    runs: OrdMap<Row, Run>,
    len: usize,
}

impl Rows {
    pub fn new(width: usize) -> Self {
        Self::keyed(width, width)
    }

    pub fn keyed(width: usize, key: usize) -> Self {
        Rows { width: width as u32, key: key as u32, store: Store::Small(Run::default()) }
    }

    /// From rows in ascending order of their distinct keys.
    pub fn from_sorted(batch: &Batch, key: usize) -> Self {
        Rows::from_parts(batch.len(), batch.width(), key, |rows, part| {
            part.extend(rows.map(|row| batch.row(row)))
        })
    }

    /// The same from `len` rows that `fill` adds to a batch a few at a time, so that they are never all in one.
    pub fn from_parts(
        len: usize,
        width: usize,
        key: usize,
        mut fill: impl FnMut(Range<usize>, &mut Batch),
    ) -> Self {
        let mut part = Batch::new(width);
        let mut run_of = |rows: Range<usize>| {
            part.truncate(0);
            fill(rows, &mut part);
            Run::of(part.words(), part.len())
        };
        let store = if len <= RUN_ROWS {
            Store::Small(run_of(0..len))
        } else {
            let runs = (0..len).step_by(RUN_ROWS / 2).map(|start| {
                let end = len.min(start + RUN_ROWS / 2);
                let run = run_of(start..end);
                (
                    if end < len {
                        Row::from_slice(&run.row(run.len() - 1, width)[..key])
                    } else {
                        beyond(key)
                    },
                    run,
                )
            });
            Store::Large(Box::new(Tree { runs: runs.collect(), len }))
        };
        Rows { width: width as u32, key: key as u32, store }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width as usize
    }

    #[inline(always)]
    pub fn key(&self) -> usize {
        self.key as usize
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        match &self.store {
            Store::Small(run) => run.len(),
            Store::Large(tree) => tree.len,
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows from the first that is not before `bound`, ascending.
    #[inline(always)]
    pub fn starting_at(&self, bound: &[Word]) -> Scan<'_> {
        let (run, rest) = match &self.store {
            Store::Small(run) => (run, None),
            Store::Large(tree) => {
                let (place, run) = tree.run_for(bound);
                (run, Some((&**tree, place)))
            }
        };
        let (width, skipped) = (self.width(), run.lower_bound(bound, self.width()));
        Scan { words: &run.words(width)[skipped * width..], left: run.len() - skipped, width, rest }
    }

    #[inline]
    pub fn iter(&self) -> Scan<'_> {
        self.starting_at(&[])
    }

    /// The rows that start with `prefix`, ascending.
    #[inline]
    pub fn matching<'a>(&'a self, prefix: &[Word]) -> impl Iterator<Item = &'a [Word]> {
        self.starting_at(prefix).take_while(move |row| same_words(row, prefix))
    }

    #[inline(always)]
    pub fn first(&self, prefix: &[Word]) -> Option<&[Word]> {
        self.starting_at(prefix).next().filter(|row| same_words(row, prefix))
    }

    pub fn last(&self, prefix: &[Word]) -> Option<&[Word]> {
        fn last_in<'a>(run: &'a Run, prefix: &[Word], width: usize) -> Option<&'a [Word]> {
            run.upper_bound(prefix, width).checked_sub(1).map(|index| run.row(index, width))
        }
        let row = match &self.store {
            Store::Small(run) => last_in(run, prefix, self.width()),
            Store::Large(tree) => {
                let mut after = beyond(self.key());
                after[..prefix.len()].copy_from_slice(prefix);
                let bound = tree.run_for(&after).0;
                tree.runs
                    .range::<_, Row>(..=bound)
                    .rev()
                    .find_map(|(_, run)| last_in(run, prefix, self.width()))
            }
        };
        row.filter(|row| same_words(row, prefix))
    }

    #[inline(always)]
    pub fn contains(&self, prefix: &[Word]) -> bool {
        self.first(prefix).is_some()
    }

    /// How many rows start with `prefix`. Whole runs are counted without being read.
    pub fn count(&self, prefix: &[Word]) -> usize {
        if prefix.is_empty() {
            return self.len();
        }
        let (mut scan, mut count) = (self.starting_at(prefix), 0);
        while scan.refill() && same_words(&scan.words[scan.words.len() - scan.width..], prefix) {
            count += std::mem::take(&mut scan.left);
        }
        count + scan.take_while(|row| same_words(row, prefix)).count()
    }

    /// Adds the row unless one with its key is there, and says whether it did.
    #[inline]
    pub fn insert(&mut self, row: &[Word]) -> bool {
        let (width, key) = (self.width(), &row[..self.key()]);
        match &mut self.store {
            Store::Small(run) if run.len() < RUN_ROWS => {
                run.search(key, width).map_err(|index| run.insert(index, row)).is_err()
            }
            _ => self.tree().insert(key, row),
        }
    }

    #[inline(never)]
    fn tree(&mut self) -> &mut Tree {
        if let Store::Small(run) = &mut self.store {
            let (len, runs) = (run.len(), OrdMap::unit(beyond(self.key as usize), std::mem::take(run)));
            self.store = Store::Large(Box::new(Tree { runs, len }));
        }
        let Store::Large(tree) = &mut self.store else { unreachable!("it was just made a tree") };
        tree
    }

    /// Replaces the words after the key in the row that has this key, if there is one.
    pub fn overwrite(&mut self, row: &[Word]) {
        let (width, key) = (self.width(), &row[..self.key()]);
        let run = match &mut self.store {
            Store::Small(run) => run,
            Store::Large(tree) => tree.run_for_mut(key).1,
        };
        if let Ok(index) = run.search(key, width) {
            run.overwrite(index, row);
        }
    }

    /// Removes the row that has this row's key, and says whether there was one.
    #[inline]
    pub fn remove(&mut self, row: &[Word]) -> bool {
        let (width, key) = (self.width(), &row[..self.key()]);
        match &mut self.store {
            Store::Small(run) => run.search(key, width).map(|index| run.remove(index, width)).is_ok(),
            Store::Large(_) => self.remove_from_tree(key),
        }
    }

    #[inline(never)]
    fn remove_from_tree(&mut self, key: &[Word]) -> bool {
        let width = self.width();
        let removed = self.tree().remove(key, width);
        if self.len() < RUN_ROWS / 4 {
            *self = Rows::from_sorted(&self.to_batch(), key.len());
        }
        removed
    }

    /// Removes the row that has this key, and gives it.
    #[inline]
    pub fn take(&mut self, key: &[Word]) -> Option<Row> {
        let width = self.width();
        let Store::Small(run) = &mut self.store else {
            return self.first(key).map(row_of).filter(|_| self.remove_from_tree(key));
        };
        let index = run.search(key, width).ok()?;
        let row = row_of(run.row(index, width));
        run.remove(index, width);
        Some(row)
    }

    /// Asks for all of a small set at once, so that its misses of the cache overlap.
    #[inline]
    pub(crate) fn warm(&self) {
        if let Store::Small(run) = &self.store {
            prefetch(run.words(self.width()));
        }
    }

    pub fn clear(&mut self) {
        self.store = Store::Small(Run::default());
    }

    /// What changed since `earlier`. What the two still share is not read.
    pub fn changes_since(&self, earlier: &Rows) -> Delta {
        let width = self.width();
        let mut delta = Delta::new(width);
        if let (Store::Large(old), Store::Large(new)) = (&earlier.store, &self.store) {
            for item in old.runs.diff(&new.runs) {
                if let DiffItem::Remove(_, run) | DiffItem::Update { old: (_, run), .. } = item {
                    delta.removed.extend(run.rows(width));
                }
                if let DiffItem::Add(_, run) | DiffItem::Update { new: (_, run), .. } = item {
                    delta.added.extend(run.rows(width));
                }
            }
        } else {
            delta.removed.extend(earlier.iter());
            delta.added.extend(self.iter());
        }
        delta.make_net(width);
        delta
    }

    pub fn to_batch(&self) -> Batch {
        let mut batch = Batch::new(self.width());
        batch.extend(self.iter());
        batch
    }
}

impl PartialEq for Rows {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other.iter())
    }
}

fn beyond(key: usize) -> Row {
    Row::from_elem(Word::MAX, key + 1)
}

impl Tree {
    #[inline(never)]
    fn run_for(&self, prefix: &[Word]) -> (&Row, &Run) {
        self.runs.get_next(prefix).expect("the last bound exceeds every key")
    }

    /// Only the last run can be empty.
    #[inline(never)]
    fn run_after(&self, bound: &Row) -> Option<(&Row, &Run)> {
        // The least bound that is greater. A range would allocate.
        self.runs.get_next(&row_from(bound.len() + 1, |place| bound.get(place).copied().unwrap_or(Word::MIN)))
    }

    fn run_for_mut(&mut self, prefix: &[Word]) -> (Row, &mut Run) {
        let bound = self.run_for(prefix).0.clone();
        let run = self.runs.get_mut(&bound).expect("the bound was just found");
        (bound, run)
    }

    #[inline(never)]
    fn insert(&mut self, key: &[Word], row: &[Word]) -> bool {
        let width = row.len();
        let Err(index) = self.run_for(key).1.search(key, width) else { return false };
        let (_, run) = self.run_for_mut(key);
        run.insert(index, row);
        if run.len() > RUN_ROWS {
            let half = run.len() / 2;
            let (low, high) = run.words(width).split_at(half * width);
            let (low, high) = (Run::of(low, half), Run::of(high, run.len() - half));
            *run = high;
            self.runs.insert(Row::from_slice(&low.row(half - 1, width)[..key.len()]), low);
        }
        self.len += 1;
        true
    }

    fn remove(&mut self, key: &[Word], width: usize) -> bool {
        let Ok(index) = self.run_for(key).1.search(key, width) else { return false };
        let (bound, run) = self.run_for_mut(key);
        run.remove(index, width);
        if run.len() == 0 && bound.len() == key.len() {
            self.runs.remove(&bound);
        }
        self.len -= 1;
        true
    }
}

/// Rows in ascending order.
#[derive(Clone)]
pub struct Scan<'a> {
    words: &'a [Word],
    left: usize,
    width: usize,
    /// The tree, and the bound of the run being read.
    rest: Option<(&'a Tree, &'a Row)>,
}

impl Scan<'_> {
    /// Moves on to a run that has rows left, if there is one.
    #[inline(always)]
    fn refill(&mut self) -> bool {
        if self.left == 0
            && let Some((tree, bound)) = self.rest
        {
            // By value, so that the scan itself can stay in registers.
            let next = tree.run_after(bound);
            self.rest = next.map(|(bound, _)| (tree, bound));
            (self.words, self.left) =
                next.map_or((&[][..], 0), |(_, run)| (run.words(self.width), run.len()));
        }
        self.left > 0
    }
}

impl<'a> Iterator for Scan<'a> {
    type Item = &'a [Word];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [Word]> {
        if !self.refill() {
            return None;
        }
        let (row, rest) = self.words.split_at(self.width);
        (self.words, self.left) = (rest, self.left - 1);
        Some(row)
    }
}
