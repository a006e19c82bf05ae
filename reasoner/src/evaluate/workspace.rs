//! The changes in hand, and other scratch space that is empty between steps.

use std::cell::RefCell;
use std::collections::BTreeMap;

use tenet_kb::{Batch, Delta, Order, Rows, Slot, Table, Word};

use super::agenda::Agenda;
use super::best::Contest;
use crate::bits::Bits;
use crate::theory::{StratumId, Theory};

#[derive(Default)]
pub(crate) struct Workspace {
    /// By slot. Only those in `touched` mean anything; the rest are empty.
    pub(super) deltas: Vec<Delta>,
    pub(super) touched: Vec<Slot>,
    is_touched: Vec<bool>,
    /// The strata that may have to change.
    pub(super) dirty: Bits,
    /// Those among them that must be computed anew, because something changed that has no delta.
    pub(super) redo: Bits,
    /// How many rows the deltas hold.
    pub(super) announced: usize,
    /// Whether there is anything to flush.
    pub(super) pending: bool,
    /// Alarms have rung, so the past is the nanosecond before.
    pub(super) ticked: bool,
    pub(super) switches_moved: bool,
    /// The agent and the table for which the cache was last warmed.
    pub(super) warmed: Option<(Word, Slot)>,
    pub(super) agenda: Agenda,
    /// The world's changes that agents have yet to hear of.
    pub(super) published: BTreeMap<Slot, Delta>,
    pub(super) contest: Contest,
    pub(super) past_rows: PastRows,

    /// By output: the rows that the next round of a recursion starts from, and those that may have to go.
    pub(super) frontier: Vec<Batch>,
    pub(super) suspects: Vec<Batch>,
    /// By indirect plan.
    pub(super) affected: Vec<Batch>,
}

type PastRows = RefCell<Vec<(Slot, Option<Order>, Rows)>>;

impl Workspace {
    #[inline(always)]
    pub(super) fn delta(&mut self, slot: Slot, width: usize) -> &mut Delta {
        if self.deltas.len() <= slot {
            self.grow(slot + 1);
        }
        if !std::mem::replace(&mut self.is_touched[slot], true) {
            self.touched.push(slot);
            self.deltas[slot].reset(width);
            self.pending = true;
        }
        &mut self.deltas[slot]
    }

    #[cold]
    pub(super) fn grow(&mut self, slots: usize) {
        self.deltas.resize_with(slots, Delta::default);
        self.is_touched.resize(slots, false);
    }

    #[inline]
    pub fn redo(&mut self, strata: &[StratumId]) {
        for &stratum in strata {
            self.dirty.insert(stratum);
            self.redo.insert(stratum);
            self.pending = true;
        }
    }

    /// Forgets the changes, now that every stratum has seen them.
    #[inline]
    pub(super) fn close(&mut self, theory: &Theory) {
        for slot in self.touched.drain(..) {
            let (delta, table) = (&mut self.deltas[slot], &theory.tables[slot]);
            if table.published && !delta.is_empty() {
                self.published.entry(slot).or_insert_with(|| Delta::new(table.width)).append(delta);
            }
            delta.reset(0);
            self.is_touched[slot] = false;
        }
        self.past_rows.get_mut().clear();
        (self.pending, self.ticked, self.announced) = (false, false, 0);
    }
}

/// How things stood before the changes in hand.
pub(crate) struct Past<'a> {
    deltas: &'a [Delta],
    cache: &'a PastRows,
    pub now: Word,
    /// Some appearances have changed too.
    pub earlier_sightings: bool,
}

impl<'a> Past<'a> {
    /// Runs `work` with a past for code that reads appearances and no table.
    pub fn of_appearances(now: Word, work: impl FnOnce(&Past<'_>)) {
        work(&Past { deltas: &[], cache: &PastRows::default(), now, earlier_sightings: true });
    }

    #[inline(always)]
    pub(super) fn new(work: &'a Workspace, theory: &Theory, now: Word) -> Self {
        let earlier_sightings = !work.deltas[theory.sightings].is_empty();
        Past {
            deltas: &work.deltas,
            cache: &work.past_rows,
            now: now - Word::from(work.ticked),
            earlier_sightings,
        }
    }

    #[inline(always)]
    pub fn has_changed(&self, channel: Slot) -> bool {
        !self.deltas[channel].is_empty()
    }

    /// The earlier rows of a table that has changed.
    pub fn rows(&self, channel: Slot, table: &Table, order: Option<&Order>) -> Rows {
        let mut cache = self.cache.borrow_mut();
        let known = cache.iter().position(|(slot, other, _)| *slot == channel && other.as_ref() == order);
        let index = known.unwrap_or_else(|| {
            cache.push((channel, order.cloned(), table.before(&self.deltas[channel], order)));
            cache.len() - 1
        });
        cache[index].2.clone()
    }
}

/// Empties a batch for each of these widths, keeping the memory.
#[inline(always)]
pub(super) fn reset_all(batches: &mut Vec<Batch>, widths: impl ExactSizeIterator<Item = usize>) {
    if batches.len() < widths.len() {
        batches.resize_with(widths.len(), Batch::default);
    }
    for (batch, width) in batches.iter_mut().zip(widths) {
        batch.reset(width);
    }
}
