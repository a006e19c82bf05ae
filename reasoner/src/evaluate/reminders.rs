//! Alarms and watches: what an agent's rules must be woken for.
//!
//! Plans note them as they go. Needless ones do no harm, so they are only cleared out when they pile up.

use tenet_kb::{FOREVER, Row, Word};

use super::Evaluation;
use crate::host::Host;
use crate::library::Library;
use crate::machine::Machine;
use crate::watch::Watch;

const FREE_REMINDERS: usize = 256;

impl<H: Host> Machine<H> {
    /// All that the running agent watches.
    pub fn watches(&self, library: &Library<H>) -> Vec<Watch> {
        let table = library
            .theory(self.agent_type())
            .watches
            .map(|slot| self.host.mind().beliefs.knowledge.table(slot));
        table.iter().flat_map(|table| table.rows().iter()).map(Watch::from_row).collect()
    }

    /// When the running agent's next fact expires or its next alarm rings, or [`FOREVER`].
    pub fn next_wake(&self, library: &Library<H>) -> Word {
        let knowledge = &self.host.mind().beliefs.knowledge;
        let alarms = library.theory(self.agent_type()).alarms.iter();
        let alarms = alarms.filter_map(|&slot| Some(knowledge.table(slot).rows().iter().next()?[0]));
        knowledge.tables().iter().map(|table| table.next_expiry()).chain(alarms).min().unwrap_or(FOREVER)
    }

    /// Rings the alarms that are due.
    pub(super) fn ring_alarms(&mut self, library: &Library<H>) {
        for &slot in &library.theory(self.agent_type()).alarms {
            let first = |m: &Self| {
                m.host.mind().beliefs.knowledge.table(slot).rows().iter().next().map(Row::from_slice)
            };
            while let Some(alarm) = first(self).filter(|alarm| alarm[0] <= self.now) {
                self.host.mind_mut().beliefs.knowledge.table_mut(slot).remove(&alarm);
                self.work().delta(slot, alarm.len()).note(&alarm, false);
                self.work().ticked = true;
            }
        }
    }
}

impl<H: Host> Evaluation<'_, H> {
    pub(super) fn keep_reminders(&mut self) {
        let mut reminders = std::mem::take(&mut self.m.reminders);
        for (slot, row) in reminders.drain(..) {
            if !self.own.table_mut(slot).insert(&row) {
            } else if Some(slot) == self.theory.watches {
                self.m.host.watch(Watch::from_row(&row), true);
            } else {
                self.m.timing_changed = true;
            }
        }
        self.m.reminders = reminders;
    }

    /// Once they have doubled, drops all reminders and has the strata that need any find theirs again.
    #[inline]
    pub(super) fn prune_reminders(&mut self) {
        let theory = self.theory;
        let slots = || theory.alarms.iter().copied().chain(theory.watches);
        let count = |this: &Self| slots().map(|slot| this.len(slot)).sum::<usize>();
        if count(self) <= FREE_REMINDERS + self.m.host.mind().beliefs.reminder_allowance as usize {
            return;
        }
        for row in theory.watches.iter().flat_map(|&slot| self.own.table(slot).rows().iter()) {
            self.m.host.watch(Watch::from_row(row), false);
        }
        slots().for_each(|slot| *self.own.table_mut(slot) = theory.blank[slot].clone());
        for (id, stratum) in theory.strata.iter().enumerate() {
            let needs_any =
                !stratum.alarms.is_empty() || (theory.watches.is_some() && stratum.looks_at_world());
            if needs_any
                && self.m.host.mind().beliefs.fresh.contains(id)
                && self.recompute(id, stratum).is_err()
            {
                self.go_stale(id);
            }
            self.keep_reminders();
        }
        self.m.host.mind_mut().beliefs.reminder_allowance =
            u32::try_from(2 * count(self)).unwrap_or(u32::MAX);
        self.m.timing_changed = true;
    }
}
