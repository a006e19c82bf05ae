//! A spatial index over the rows of a table. It is a cache: it never changes an answer.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenet_kb::{Batch, Row, Rows, Word, prefetch};

use super::lattice::{Block, Cell, Lattice, Spot};
use crate::compile::is_near;

/// By the `near` that they serve, whether they show the past, and the magnitude of the radius.
pub(crate) type Grids = FxHashMap<(usize, bool, i32), Box<Grid>>;

#[derive(Debug)]
pub(crate) struct Grid {
    pub(super) lattice: Lattice,
    cells: FxHashMap<Cell, Vec<Entry>>,
    len: usize,
    /// Each row's cell, and its place there. A grid that is only ever built anew does without.
    homes: Option<FxHashMap<Key, (Cell, usize)>>,
    /// Rows whose position could not be evaluated. They are always candidates, so that the error is met.
    strays: BTreeSet<Row>,
    /// Per axis, a range that holds every cell ever used.
    extent: Block,
    /// No entry's own radius is larger.
    pub(super) reach: f64,
    pub source: Source,
}

/// What a grid shows.
#[derive(Debug)]
pub(crate) struct Source {
    pub rows: Rows,
    pub now: Word,
    /// How far the log of sightings has been taken in, and how long it was then.
    pub sighted: usize,
    pub log_len: usize,
}

#[derive(Debug)]
struct Entry {
    spot: Spot,
    row: Key,
}

/// A row. Most are one agent, and small entries keep more of a grid in the cache.
type Key = SmallVec<[Word; 2]>;

impl Grid {
    pub(super) fn new(lattice: Lattice, source: Source) -> Self {
        let (cells, homes, strays) = Default::default();
        Grid { lattice, cells, len: 0, homes, strays, extent: [(i64::MAX, i64::MIN); 3], reach: 0.0, source }
    }

    /// Whether radii have outgrown the cells.
    pub(super) fn is_too_fine(&self) -> bool {
        self.reach > 4.0 * self.lattice.side && !self.lattice.is_one_cell()
    }

    pub(super) fn insert(&mut self, row: &[Word], spot: Option<Spot>) {
        let Some(spot) = spot else {
            self.strays.insert(Row::from_slice(row));
            return;
        };
        let cell = self.lattice.cell_of(spot.position);
        for (extent, step) in self.extent.iter_mut().zip(cell) {
            *extent = (extent.0.min(step), extent.1.max(step));
        }
        self.reach = self.reach.max(spot.radius);
        let entries = self.cells.entry(cell).or_default();
        self.homes.iter_mut().for_each(|homes| _ = homes.insert(row.into(), (cell, entries.len())));
        entries.push(Entry { spot, row: row.into() });
        self.len += 1;
    }

    pub(super) fn remove(&mut self, row: &[Word]) {
        let homes = self.homes.get_or_insert_with(|| {
            let placed = self.cells.iter().flat_map(|(&cell, entries)| {
                entries.iter().zip(0..).map(move |(entry, place)| (entry.row.clone(), (cell, place)))
            });
            placed.collect()
        });
        let Some((cell, place)) = homes.remove(row) else {
            self.strays.remove(row);
            return;
        };
        let entries = self.cells.entry(cell).or_default();
        entries.swap_remove(place);
        self.len -= 1;
        if let Some(moved) = entries.get(place) {
            homes.insert(moved.row.clone(), (cell, place));
        } else if entries.is_empty() {
            self.cells.remove(&cell);
        }
    }

    /// Adds the rows that may be near a spot, in no fixed order. Gives up if a scan would be quicker.
    pub(super) fn search(&self, around: Spot, found: &mut Batch) -> bool {
        let block =
            self.lattice.block_around(Spot { radius: around.radius.max(self.reach), ..around }, &self.extent);
        let Some(cells) = self.lattice.cells(block, 64 + self.len) else { return false };
        // All cells are asked for before any is read, so that their misses of the cache overlap.
        let occupied = cells.filter_map(|cell| Some(&self.cells.get(&cell)?[..]));
        let occupied: SmallVec<[_; 32]> =
            occupied.inspect(|entries| prefetch(&entries[..entries.len().min(4)])).collect();
        for entries in occupied {
            for Entry { spot, row } in entries {
                if is_near(
                    around.position,
                    spot.position,
                    around.radius.max(spot.radius),
                    self.lattice.period,
                ) {
                    found.push(row);
                }
            }
        }
        found.extend(self.strays.iter().map(Row::as_slice));
        true
    }
}
