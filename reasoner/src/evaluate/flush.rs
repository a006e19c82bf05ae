//! Takes changes through the fresh strata, and computes stale ones on demand.

use tenet_kb::{Knowledge, Slot};

use super::Evaluation;
use crate::bits::Bits;
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::Machine;
use crate::mind::Beliefs;
use crate::theory::{Purpose, Stratum, StratumId};

/// Strata that only code reads are swept once their upkeep exceeds their size by this much.
const FREE_UPKEEP: u32 = 1024;

impl<H: Host> Machine<H> {
    /// Brings the fresh strata up to date.
    #[inline]
    pub fn flush(&mut self, library: &Library<H>) {
        if self.work.as_ref().is_some_and(|work| work.pending) {
            self.evaluating(library, |evaluation| evaluation.flush());
        }
    }

    /// Brings these strata up to date.
    #[inline]
    pub(super) fn demand_all(&mut self, library: &Library<H>, strata: &Bits) -> Outcome<()> {
        self.flush(library);
        if self.host.mind().beliefs.fresh.contains_all(strata) {
            Ok(())
        } else {
            self.demand(library, strata.iter())
        }
    }

    #[inline(never)]
    pub(super) fn demand(
        &mut self,
        library: &Library<H>,
        strata: impl Iterator<Item = StratumId>,
    ) -> Outcome<()> {
        let (theory, fresh) = (library.theory(self.agent_type()), &self.host.mind().beliefs.fresh);
        let (mut needed, mut open) = (Bits::default(), strata.collect::<Vec<_>>());
        while let Some(id) = open.pop() {
            if !fresh.contains(id) && !needed.set(id, true) {
                open.extend(&theory.strata[id].feeders);
            }
        }
        needed.iter().try_for_each(|id| {
            let world = self.truth_with(library, &theory.strata[id].world_predicates)?;
            self.evaluating(library, |evaluation| {
                evaluation.world = world;
                evaluation.refresh(id)
            })
        })
    }

    /// A snapshot of the running agent's knowledge, in which these strata are up to date.
    #[inline]
    pub(crate) fn knowledge_with(
        &mut self,
        library: &Library<H>,
        strata: &[StratumId],
    ) -> Outcome<Knowledge> {
        if !strata.is_empty() {
            self.flush(library);
            let beliefs = &mut self.host.mind_mut().beliefs;
            strata.iter().for_each(|&id| beliefs.asked.insert(id));
            if !strata.iter().all(|&id| beliefs.fresh.contains(id)) {
                self.demand(library, strata.iter().copied())?;
            }
        }
        Ok(self.host.mind().beliefs.knowledge.clone())
    }

    /// Tells the rules that the running agent's active lists have changed.
    pub fn lists_changed(&mut self, library: &Library<H>) {
        let theory = library.theory(self.agent_type());
        self.work().redo(&theory.list_readers);
    }

    /// Drops the changes in hand, after a step that failed or an agent that died.
    pub fn abandon_step(&mut self) {
        (self.base, self.depth, self.watching) = (0, 0, None);
        (self.appearance_changed, self.timing_changed, self.members_changed) = (false, false, false);
        self.reminders.clear();
        if self.work.as_ref().is_none_or(|work| work.pending || work.switches_moved || work.agenda.is_busy())
        {
            self.work = Some(Box::default());
        }
    }
}

impl<H: Host> Evaluation<'_, H> {
    fn beliefs(&mut self) -> &mut Beliefs {
        &mut self.m.host.mind_mut().beliefs
    }

    fn flush(&mut self) {
        self.prepare();
        if !self.theory.world_channels.is_empty() {
            self.world = self.m.host.truth().clone();
        }
        for index in 0..self.work.touched.len() {
            self.announce(self.work.touched[index]);
        }
        while let Some(id) = self.work.dirty.pop_first() {
            let redo = self.work.redo.set(id, false);
            if self.beliefs().fresh.contains(id) {
                self.maintain(id, redo);
            }
        }
        if self.beliefs().upkeep > FREE_UPKEEP {
            self.sweep();
        }
        self.prune_reminders();
    }

    #[inline]
    fn prepare(&mut self) {
        if self.work.deltas.len() < self.theory.tables.len() {
            self.work.grow(self.theory.tables.len());
        }
    }

    fn maintain(&mut self, id: StratumId, redo: bool) {
        let (stratum, effort) = (&self.theory.strata[id], self.m.effort);
        let updated = !redo && self.update(id, stratum).unwrap_or(false);
        if !(updated || (stratum.eager && self.recompute(id, stratum).is_ok())) {
            self.go_stale(id);
        } else if !stratum.eager {
            let spent = (self.m.effort - effort) as u32;
            self.beliefs().upkeep = self.beliefs().upkeep.saturating_add(spent);
        }
        self.conclude(stratum);
    }

    /// Computes a stale stratum whose feeders are fresh.
    fn refresh(&mut self, id: StratumId) -> Outcome<()> {
        let stratum = &self.theory.strata[id];
        self.prepare();
        let outcome = self.recall_or_recompute(id, stratum);
        self.conclude(stratum);
        self.work.dirty = Bits::default();
        self.work.switches_moved |= stratum.purpose == Purpose::Switch;
        outcome.map(|()| self.beliefs().fresh.insert(id))
    }

    /// Passes on what a stratum's tables have gained and lost.
    #[inline]
    fn conclude(&mut self, stratum: &Stratum) {
        if !self.m.reminders.is_empty() {
            self.keep_reminders();
        }
        for output in &stratum.outputs {
            match stratum.purpose {
                _ if !self.announce(output.slot) => {}
                Purpose::Facts => {}
                Purpose::Switch => self.work.switches_moved = true,
                Purpose::Trigger(trigger) => self.work.agenda.note(trigger, &self.work.deltas[output.slot]),
            }
        }
    }

    /// Nets a table's changes and marks its readers. Says whether any are left.
    #[inline(always)]
    fn announce(&mut self, slot: Slot) -> bool {
        let (work, table) = (&mut *self.work, &self.theory.tables[slot]);
        let delta = &mut work.deltas[slot];
        delta.make_net(table.identity);
        if delta.is_empty() {
            return false;
        }
        work.announced += delta.len();
        for &reader in &table.readers {
            work.dirty.insert(reader);
        }
        true
    }

    pub(super) fn go_stale(&mut self, id: StratumId) {
        let (theory, mut open) = (self.theory, vec![id]);
        while let Some(id) = open.pop() {
            if self.beliefs().fresh.set(id, false) {
                open.extend(
                    theory.strata[id].outputs.iter().flat_map(|output| &theory.tables[output.slot].readers),
                );
            }
        }
    }

    /// Stops keeping up the strata that nothing has read lately, once that has cost as much as computing them.
    fn sweep(&mut self) {
        let (theory, fresh) = (self.theory, self.beliefs().fresh.clone());
        let mut lazy: Vec<StratumId> = fresh.iter().filter(|&id| !theory.strata[id].eager).collect();
        let size: usize = lazy.iter().map(|&id| self.size_of(&theory.strata[id])).sum();
        if (self.beliefs().upkeep - FREE_UPKEEP) as usize <= size {
            return;
        }
        let mut asked = std::mem::take(&mut self.beliefs().asked);
        while let Some(id) = lazy.pop() {
            if asked.contains(id) {
                theory.strata[id].feeders.iter().for_each(|&feeder| asked.insert(feeder));
            } else {
                self.go_stale(id);
            }
        }
        self.beliefs().upkeep = 0;
    }

    /// The rows that a stratum reads and derives: a floor on the work of computing it.
    pub(super) fn size_of(&self, stratum: &Stratum) -> usize {
        stratum
            .inputs
            .iter()
            .copied()
            .chain(stratum.outputs.iter().map(|output| output.slot))
            .map(|slot| self.len(slot))
            .sum()
    }
}
