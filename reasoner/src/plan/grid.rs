//! A spatial index over the rows of a table. It is a cache: it never changes an answer.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use tenet_kb::{Batch, Row, Rows, Word};

use super::lattice::{Block, Cell, Lattice, Spot};
use crate::compile::is_near;

/// By the `near` that they serve, whether they show the past, and the magnitude of the radius.
pub(crate) type Grids = FxHashMap<(usize, bool, i32), Box<Grid>>;

#[derive(Debug)]
pub(crate) struct Grid {
    pub(super) lattice: Lattice,
    cells: FxHashMap<Cell, Vec<Entry>>,
    /// Each row's cell, and its place there.
    homes: FxHashMap<Row, (Cell, usize)>,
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
    row: Row,
}

impl Grid {
    pub(super) fn new(lattice: Lattice, source: Source) -> Self {
        let (cells, homes, strays) = Default::default();
        Grid { lattice, cells, homes, strays, extent: [(i64::MAX, i64::MIN); 3], reach: 0.0, source }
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
        self.homes.insert(Row::from_slice(row), (cell, entries.len()));
        entries.push(Entry { spot, row: Row::from_slice(row) });
    }

    pub(super) fn remove(&mut self, row: &[Word]) {
        let Some((cell, place)) = self.homes.remove(row) else {
            self.strays.remove(row);
            return;
        };
        let entries = self.cells.entry(cell).or_default();
        entries.swap_remove(place);
        if let Some(moved) = entries.get(place) {
            self.homes.insert(moved.row.clone(), (cell, place));
        } else if entries.is_empty() {
            self.cells.remove(&cell);
        }
    }

    /// Adds the rows that may be near a spot, in no fixed order. Gives up if a scan would be quicker.
    pub(super) fn search(&self, around: Spot, found: &mut Batch) -> bool {
        let block =
            self.lattice.block_around(Spot { radius: around.radius.max(self.reach), ..around }, &self.extent);
        let Some(cells) = self.lattice.cells(block, 64 + self.homes.len()) else { return false };
        for entries in cells.filter_map(|cell| self.cells.get(&cell)) {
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
