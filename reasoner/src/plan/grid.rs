//! A spatial index over the rows of a table. It is a cache: it never changes an answer.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use tenet_kb::{Batch, Row, Rows, Word};

use crate::compile::{is_near, wrap};

/// By the `near` that they serve, whether they show the past, and the magnitude of the radius.
pub(crate) type Grids = FxHashMap<(usize, bool, i32), Box<Grid>>;

type Cell = [i64; 3];

#[derive(Debug)]
pub(crate) struct Grid {
    side: f64,
    pub period: Option<f64>,
    /// How many cells go round the torus.
    around: Option<i64>,
    cells: FxHashMap<Cell, Vec<Entry>>,
    homes: FxHashMap<Row, Cell>,
    /// Rows whose position could not be evaluated. They are always candidates, so that the error is met.
    strays: BTreeSet<Row>,
    /// Per axis, a range that holds every cell ever used.
    extent: [(i64, i64); 3],
    /// No entry's own radius is larger.
    reach: f64,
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

/// A position, with a radius if this side of `near` gives it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub position: [f64; 3],
    pub radius: f64,
}

impl Grid {
    pub(super) fn new(radius: f64, period: Option<f64>, source: Source) -> Self {
        let side = if radius > 0.0 { radius } else { 1.0 };
        let around = period.map(|period| ((period / side) as i64).clamp(1, 1 << 40));
        let side = period.zip(around).map_or(side, |(period, around)| period / around as f64);
        let (cells, homes, strays) = Default::default();
        Grid {
            side,
            period,
            around,
            cells,
            homes,
            strays,
            extent: [(i64::MAX, i64::MIN); 3],
            reach: 0.0,
            source,
        }
    }

    /// Whether radii have outgrown the cells.
    pub(super) fn is_too_fine(&self) -> bool {
        self.reach > 4.0 * self.side && self.around != Some(1)
    }

    pub(super) fn insert(&mut self, row: &[Word], spot: Option<Spot>) {
        let Some(spot) = spot else {
            self.strays.insert(Row::from_slice(row));
            return;
        };
        let cell = spot.position.map(|at| self.on_torus(self.step_of(self.canonical(at))));
        for (extent, step) in self.extent.iter_mut().zip(cell) {
            *extent = (extent.0.min(step), extent.1.max(step));
        }
        self.reach = self.reach.max(spot.radius);
        self.homes.insert(Row::from_slice(row), cell);
        self.cells.entry(cell).or_default().push(Entry { spot, row: Row::from_slice(row) });
    }

    pub(super) fn remove(&mut self, row: &[Word]) {
        let Some(cell) = self.homes.remove(row) else {
            self.strays.remove(row);
            return;
        };
        let entries = self.cells.entry(cell).or_default();
        entries.retain(|entry| *entry.row != *row);
        if entries.is_empty() {
            self.cells.remove(&cell);
        }
    }

    /// Adds the rows that may be near a spot, in no fixed order. Gives up if a scan would be quicker.
    pub(super) fn search(&self, around: Spot, found: &mut Batch) -> bool {
        let [xs, ys, zs] =
            [0, 1, 2].map(|axis| self.steps(axis, around.position[axis], around.radius.max(self.reach)));
        let count = |(low, high): (i64, i64)| (high as f64 - low as f64 + 1.0).max(0.0);
        if count(xs) * count(ys) * count(zs) > 64.0 + self.homes.len() as f64 {
            return false;
        }
        let steps = |axis: usize, (low, high): (i64, i64)| {
            let (least, most) = self.extent[axis];
            (low..=high).map(|step| self.on_torus(step)).filter(move |step| (least..=most).contains(step))
        };
        for z in steps(2, zs) {
            for (x, y) in steps(0, xs).flat_map(|x| steps(1, ys).map(move |y| (x, y))) {
                for Entry { spot, row } in self.cells.get(&[x, y, z]).into_iter().flatten() {
                    if is_near(around.position, spot.position, around.radius.max(spot.radius), self.period) {
                        found.push(row);
                    }
                }
            }
        }
        found.extend(self.strays.iter().map(Row::as_slice));
        true
    }

    /// The first and last cell along an axis that a ball may touch, before they are taken round the torus.
    fn steps(&self, axis: usize, at: f64, radius: f64) -> (i64, i64) {
        // The margin covers rounding in the exact test.
        let margin = radius + 1e-9 * (radius + at.abs() + self.period.unwrap_or(0.0));
        let (low, high) =
            (self.step_of(self.canonical(at) - margin), self.step_of(self.canonical(at) + margin));
        match self.around {
            Some(around) if high.saturating_sub(low) >= around => self.extent[axis],
            Some(_) => (low, high),
            None => (low.max(self.extent[axis].0), high.min(self.extent[axis].1)),
        }
    }

    fn canonical(&self, at: f64) -> f64 {
        self.period.map_or(at, |period| wrap(at, period))
    }

    fn step_of(&self, at: f64) -> i64 {
        let steps = at / self.side;
        (steps as i64).saturating_sub(i64::from(steps < (steps as i64) as f64))
    }

    fn on_torus(&self, step: i64) -> i64 {
        self.around
            .filter(|around| !(0..*around).contains(&step))
            .map_or(step, |around| step.rem_euclid(around))
    }
}
