//! Lets an agent's standing `near` watch the cells around it, and not every row that could come near.

use std::sync::{Arc, PoisonError, RwLock};

use tenet_kb::{Slot, Word, to_float};

use super::STOP;
use super::chain::Unpack;
use super::lattice::{Block, Cell, Lattice, Spot};
use crate::compile::vec_at;
use crate::evaluate::Past;
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::{Code, Env, Machine};
use crate::watch::{Change, Lens};

/// A ball that touches more cells than this concerns everyone.
const MOST_CELLS: usize = 256;

const EVERYWHERE: Block = [(i64::MIN, i64::MAX); 3];

/// Finds where a row of a table lies. It gives the same whoever runs it.
pub(super) struct Locator<H> {
    pub unpack: Unpack,
    /// Puts a position and a radius at `spot`, and stops if it could.
    pub code: Code<H>,
    pub spot: usize,
    pub frame: usize,
    /// The table, if it is the world's, and the width of its rows.
    pub table: Option<Slot>,
    pub width: usize,
    pub reads_appearances: bool,
}

impl<H: Host> Locator<H> {
    /// `None` for a row that is nowhere, such as that of a dead agent.
    pub fn locate(&self, m: &mut Machine<H>, env: &Env<H>, row: &[Word]) -> Outcome<Option<Spot>> {
        self.unpack.apply(m, row);
        let flow = crate::fault::if_present((self.code)(m, env))?;
        Ok((flow == Some(STOP)).then(|| self.read_spot(m)))
    }

    pub fn read_spot(&self, m: &Machine<H>) -> Spot {
        Spot { position: vec_at(m, self.spot), radius: to_float(m.get(self.spot + 3)) }
    }
}

/// One `near`, with cells of one size.
pub(crate) struct Neighbourhood<H> {
    locator: Arc<Locator<H>>,
    lattice: Lattice,
}

pub(crate) struct Neighbourhoods<H>(RwLock<Vec<Arc<Neighbourhood<H>>>>);

impl<H> Default for Neighbourhoods<H> {
    fn default() -> Self {
        Neighbourhoods(RwLock::default())
    }
}

impl<H: Host> Neighbourhoods<H> {
    pub fn get(&self, id: usize) -> Arc<Neighbourhood<H>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)[id].clone()
    }

    /// Has the running agent watch the cells around a ball, unless there are too many. `reach` is the widest
    /// radius on either side.
    pub(super) fn watch(
        &self,
        m: &mut Machine<H>,
        env: &Env<H>,
        locator: &Arc<Locator<H>>,
        ball: Spot,
        reach: f64,
        period: Option<f64>,
    ) -> Option<()> {
        // Sides that are powers of two let agents with like radii share a neighbourhood.
        let side = if reach > 0.0 { libm::scalbn(1.0, libm::ilogb(reach.min(1e300)) + 2) } else { 1.0 };
        let lattice = Lattice::new(side, period);
        let cells = lattice.cells(lattice.block_around(ball, &EVERYWHERE), MOST_CELLS)?;
        let lens = Lens::Neighbourhood(self.register(locator, lattice));
        m.note_watch(lens, &[], env);
        cells.for_each(|cell| m.note_watch(lens, &cell, env));
        Some(())
    }

    fn register(&self, locator: &Arc<Locator<H>>, lattice: Lattice) -> usize {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let known =
            all.iter().position(|known| Arc::ptr_eq(&known.locator, locator) && known.lattice == lattice);
        known.unwrap_or_else(|| {
            all.push(Arc::new(Neighbourhood { locator: locator.clone(), lattice }));
            all.len() - 1
        })
    }
}

impl<H: Host> Neighbourhood<H> {
    /// Adds the cells that a changed row reached before, and those that it reaches now.
    pub fn topics(
        &self,
        m: &mut Machine<H>,
        library: &Library<H>,
        lens: Lens,
        change: Change<'_>,
        topics: &mut Vec<Word>,
    ) {
        let locator = &self.locator;
        let row = match &change {
            Change::Row(slot, row) if Some(*slot) == locator.table => row,
            Change::Appearance(agent) if locator.reads_appearances && locator.width == 1 => {
                std::slice::from_ref(agent)
            }
            Change::Appearance(_) if locator.reads_appearances => return topics.push(lens.topic([])),
            _ => return,
        };
        m.reserve(locator.frame);
        Past::of_appearances(m.now, |past| {
            for past in [None, Some(past)] {
                match self.cells_of(m, &Env { past, ..Env::new(library) }, row) {
                    Some(cells) => topics.extend(cells.into_iter().map(|cell| lens.topic(cell))),
                    None => topics.push(lens.topic([])),
                }
            }
        });
        m.release_slots(0..locator.frame);
    }

    /// `None` if it may be anywhere.
    fn cells_of(&self, m: &mut Machine<H>, env: &Env<H>, row: &[Word]) -> Option<Vec<Cell>> {
        let Some(ball) = self.locator.locate(m, env, row).ok()? else { return Some(Vec::new()) };
        self.lattice.cells(self.lattice.block_around(ball, &EVERYWHERE), MOST_CELLS).map(Iterator::collect)
    }
}
