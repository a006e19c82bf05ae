//! Follows a change through one stratum, at a cost that follows the change.
//!
//! Heads that a changed row helped to derive in the past are **suspects**; they stay only if they can still
//! be derived. In a recursive stratum suspicion spreads first, so that a cycle cannot vouch for itself.

use tenet_kb::{Slot, Word};

use super::workspace::{Past, reset_all};
use super::{Evaluation, env};
use crate::fault::Outcome;
use crate::host::Host;
use crate::plan::{BulkPlans, ChangePlans, Direct};
use crate::theory::{Method, Stratum, StratumId};

/// Up to this many changes are followed however small the stratum is.
const FEW_CHANGES: usize = 16;

/// Following a change may always read this many rows.
const SMALL_EFFORT: usize = 1 << 16;

/// The plans of the stratum in hand, and the effort at which computing it anew would have been cheaper.
struct Task<'a, H> {
    stratum: &'a Stratum,
    plans: &'a ChangePlans<H>,
    budget: u64,
}

impl<'a, H: Host> Evaluation<'a, H> {
    /// Gives false if it gave up, perhaps half way, because the stratum had better be computed anew.
    pub(super) fn update(&mut self, id: StratumId, stratum: &'a Stratum) -> Outcome<bool> {
        if let Method::Select = stratum.method {
            self.reselect(stratum);
            return Ok(true);
        }
        if stratum.only_whole {
            return Ok(false);
        }
        let all_plans = self.library.plans(self.agent_type, id);
        let Some(budget) = self.budget(stratum) else { return Ok(false) };
        let task = Task { stratum, plans: all_plans.change(self.library, self.agent_type, stratum), budget };
        if stratum.recursive {
            self.update_recursive(&task, all_plans.bulk(self.library, self.agent_type, stratum))?;
        } else {
            self.update_flat(&task)?;
        }
        Ok(self.m.effort <= budget)
    }

    /// The effort at which to give up, or `None` if so much has changed that it is best not to begin.
    #[inline]
    fn budget(&self, stratum: &Stratum) -> Option<u64> {
        let mut allowance = SMALL_EFFORT + 8 * self.len(stratum.outputs[0].slot);
        // The inputs' sizes cost a look at each, so they count only when much has changed.
        if self.work.announced > FEW_CHANGES {
            let changes: usize = stratum.inputs.iter().map(|&slot| self.work.deltas[slot].len()).sum();
            let size = Some(self.size_of(stratum)).filter(|size| changes <= FEW_CHANGES.max(size / 4))?;
            allowance += 8 * (size + 64 * changes);
        }
        Some(self.m.effort + allowance as u64)
    }

    fn update_flat(&mut self, task: &Task<'_, H>) -> Outcome<()> {
        let slot = task.stratum.outputs[0].slot;
        if self.theory.tables[slot].width == 0 {
            return self.update_flag(task, slot);
        }
        self.find_affected(task)?;
        let has_suspects = self.len(slot) > 0 && self.derive_changed(task, false)?;
        if has_suspects {
            std::mem::swap(&mut self.m.derived, &mut self.work.suspects);
        }
        if self.derive_changed(task, true)? {
            let gains = std::mem::take(&mut self.m.derived[0]);
            gains.iter().for_each(|row| _ = self.change(slot, row, true, true));
            self.m.derived[0] = gains;
            self.m.check_size(self.len(slot), task.stratum.span)?;
        }
        if has_suspects {
            let mut suspects = std::mem::take(&mut self.work.suspects[0]);
            suspects.make_set();
            for row in suspects.iter() {
                if !self.can_derive(task, 0, row)? {
                    self.change(slot, row, false, true);
                }
            }
            self.work.suspects[0] = suspects;
        }
        Ok(())
    }

    /// A predicate without columns can only gain its one fact, or only lose it.
    fn update_flag(&mut self, task: &Task<'_, H>, slot: Slot) -> Outcome<()> {
        let held = self.len(slot) > 0;
        let retries_all = task
            .plans
            .indirect
            .iter()
            .any(|indirect| indirect.width == 0 && !self.work.deltas[indirect.slot].is_empty());
        let is_in_doubt = retries_all || {
            self.find_affected(task)?;
            self.derive_changed(task, !held)?
        };
        if is_in_doubt && ((!held && !retries_all) || self.can_derive(task, 0, &[])? != held) {
            self.change(slot, &[], !held, true);
        }
        Ok(())
    }

    fn update_recursive(&mut self, task: &Task<'_, H>, bulk: &BulkPlans<H>) -> Outcome<()> {
        let stratum = task.stratum;
        self.find_affected(task)?;
        if self.derive_changed(task, false)? && stratum.has_rankings() {
            self.m.effort = self.m.effort.max(task.budget + 1);
            return Ok(());
        }
        self.remove_suspects(task, bulk)?;
        self.derive_changed(task, true)?;
        for output in 0..stratum.outputs.len() {
            let suspects = std::mem::take(&mut self.work.suspects[output]);
            for row in suspects.iter() {
                if self.can_derive(task, output, row)? {
                    self.m.derived[output].push(row);
                }
            }
            self.work.suspects[output] = suspects;
        }
        if self.m.effort > task.budget {
            return Ok(());
        }
        // What is left must be done whichever way the stratum is computed, so it does not count.
        let effort = self.m.effort;
        self.grow(stratum, bulk, true)?;
        self.m.effort = self.m.effort.min(task.budget).max(effort);
        Ok(())
    }

    /// Finds, for each indirect plan, the values for which its rule must be tried again.
    #[inline]
    fn find_affected(&mut self, task: &Task<'_, H>) -> Outcome<()> {
        reset_all(&mut self.work.affected, task.plans.indirect.iter().map(|indirect| indirect.width));
        for (index, indirect) in task.plans.indirect.iter().enumerate() {
            let delta = &self.work.deltas[indirect.slot];
            if delta.is_empty() {
                continue;
            }
            reset_all(&mut self.m.derived, [indirect.width].into_iter());
            let (rows, past) = (
                delta.added.iter().chain(delta.removed.iter()),
                Past::new(&self.work, self.theory, self.m.now),
            );
            indirect.affected.run(self.m, &env!(self, None), rows.clone(), task.budget)?;
            if indirect.joins {
                indirect.affected.run(self.m, &env!(self, Some(&past)), rows, task.budget)?;
            }
            self.m.derived[0].make_set();
            std::mem::swap(&mut self.m.derived[0], &mut self.work.affected[index]);
        }
        Ok(())
    }

    /// Derives the heads that the changes have a part in, in the present or in the past. Says whether there are any.
    fn derive_changed(&mut self, task: &Task<'_, H>, present: bool) -> Outcome<bool> {
        self.clear_derived(task.stratum);
        let past = if present { None } else { Some(Past::new(&self.work, self.theory, self.m.now)) };
        let env = env!(self, past.as_ref());
        for Direct { slot, denies, plan } in &task.plans.direct {
            let delta = &self.work.deltas[*slot];
            let rows = if present != *denies { &delta.added } else { &delta.removed };
            if !rows.is_empty() {
                plan.run(self.m, &env, rows.iter(), task.budget)?;
            }
        }
        for (indirect, rows) in task.plans.indirect.iter().zip(&self.work.affected) {
            if !rows.is_empty() {
                indirect.retry.run(self.m, &env, rows.iter(), task.budget)?;
            }
        }
        Ok(self.has_derived(task.stratum))
    }

    /// Removes what was just derived, and all that it helped to derive.
    fn remove_suspects(&mut self, task: &Task<'_, H>, bulk: &BulkPlans<H>) -> Outcome<()> {
        let (outputs, theory) = (&task.stratum.outputs, self.theory);
        reset_all(&mut self.work.suspects, outputs.iter().map(|output| theory.tables[output.slot].width));
        while self.has_derived(task.stratum) {
            let mut frontier = self.take_derived(task.stratum);
            for (rows, output) in frontier.iter_mut().zip(outputs) {
                rows.make_set();
                rows.retain(|row| self.own.table(output.slot).rows().contains(row));
            }
            // The rows are still in their tables, so a derivation that uses two of them is found.
            let past = Past::new(&self.work, self.theory, self.m.now);
            for (output, plan) in &bulk.recursive {
                plan.run(self.m, &env!(self, Some(&past)), frontier[*output].iter(), task.budget)?;
            }
            for (index, (rows, output)) in frontier.iter().zip(outputs).enumerate() {
                rows.iter().for_each(|row| _ = self.change(output.slot, row, false, true));
                self.work.suspects[index].extend(rows.iter());
            }
            self.work.frontier = frontier;
        }
        Ok(())
    }

    /// Past the budget it says yes without looking.
    #[inline]
    fn can_derive(&mut self, task: &Task<'_, H>, output: usize, row: &[Word]) -> Outcome<bool> {
        for (plan, stored) in &task.plans.checks[output] {
            if stored.is_none_or(|slot| self.len(slot) > 0)
                && plan.run(self.m, &env!(self, None), [row].into_iter(), task.budget)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
