//! Computes a stratum from nothing, and the semi-naive fixpoint.

use tenet_kb::{Batch, Rows, Slot, Table};

use super::workspace::reset_all;
use super::{Evaluation, env};
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::plan::BulkPlans;
use crate::theory::{Method, Purpose, Stratum, StratumId};

/// A round that derives this many rows moves a fixpoint to sorted runs.
const WORTH_STAGING: usize = 1024;

impl<H: Host> Evaluation<'_, H> {
    /// If this fails, the stratum's tables are as they were.
    pub(super) fn recompute(&mut self, id: StratumId, stratum: &Stratum) -> Outcome<()> {
        let slot = stratum.outputs[0].slot;
        self.clear_derived(stratum);
        match stratum.method {
            Method::Supplied(predicate) => self.m.host.supply(predicate, &mut self.m.derived[0]),
            Method::Known(relation) => self.copy_known(relation),
            Method::Select => self.select_all(stratum),
            Method::Rules(_) => {
                let bulk =
                    self.library.plans(self.agent_type, id).bulk(self.library, self.agent_type, stratum);
                if stratum.recursive {
                    return self.recompute_recursive(stratum, bulk);
                }
                self.derive_whole(bulk)?;
            }
        }
        let mut rows = std::mem::take(&mut self.m.derived[0]);
        rows.make_set();
        self.m.check_size(rows.len(), stratum.span)?;
        self.replace(slot, &rows, self.is_followed(stratum, slot));
        if rows.len() < WORTH_STAGING {
            self.m.derived[0] = rows;
        }
        Ok(())
    }

    fn recompute_recursive(&mut self, stratum: &Stratum, bulk: &BulkPlans<H>) -> Outcome<()> {
        let slots = stratum.outputs.iter().map(|output| output.slot);
        let old: Vec<(Slot, Table)> = slots.map(|slot| (slot, self.own.table(slot).clone())).collect();
        let outcome = if stratum.has_rankings() {
            self.derive_best(stratum, bulk)
        } else {
            self.derive_anew(stratum, bulk)
        };
        for (slot, old) in old {
            let new = std::mem::replace(self.own.table_mut(slot), old);
            if outcome.is_ok() {
                self.install(slot, new, self.is_followed(stratum, slot));
            }
        }
        tracing::trace!(rows = self.size_of(stratum), "computed a recursive stratum");
        outcome
    }

    pub(super) fn derive_anew(&mut self, stratum: &Stratum, bulk: &BulkPlans<H>) -> Outcome<()> {
        for output in &stratum.outputs {
            *self.own.table_mut(output.slot) = self.theory.blank[output.slot].clone();
        }
        self.clear_derived(stratum);
        self.derive_whole(bulk)?;
        self.grow(stratum, bulk, false)
    }

    pub(super) fn derive_whole(&mut self, bulk: &BulkPlans<H>) -> Outcome<()> {
        bulk.whole.iter().try_for_each(|plan| {
            plan.run(self.m, &env!(self, None), [&[][..]].into_iter(), u64::MAX).map(drop)
        })
    }

    /// Adds what was just derived, and all that follows from it.
    pub(super) fn grow(&mut self, stratum: &Stratum, bulk: &BulkPlans<H>, logged: bool) -> Outcome<()> {
        let mut rounds = 0;
        while self.has_derived(stratum) {
            rounds += 1;
            if rounds > self.m.limits.derivation_rounds {
                return Err(self.endless(stratum, &self.m.derived));
            }
            if self.is_worth_staging(stratum) {
                return self.grow_staged(stratum, bulk, logged, rounds);
            }
            let mut frontier = self.take_derived(stratum);
            for (index, (rows, output)) in frontier.iter_mut().zip(&stratum.outputs).enumerate() {
                match &output.ranking {
                    None => rows.retain(|row| self.change(output.slot, row, true, logged)),
                    Some(ranking) => self.admit_best(index, output.slot, ranking, rows, logged),
                }
                self.m.check_size(self.len(output.slot), stratum.span)?;
            }
            (0..stratum.outputs.len())
                .try_for_each(|output| self.derive_from(bulk, output, &frontier[output]))?;
            self.work.frontier = frontier;
        }
        Ok(())
    }

    /// Derives all that follows in one round from new rows of an output.
    #[inline]
    pub(super) fn derive_from(&mut self, bulk: &BulkPlans<H>, output: usize, rows: &Batch) -> Outcome<()> {
        for (_, plan) in bulk.recursive.iter().filter(|(seed, _)| *seed == output) {
            let (mut rows, env) = (rows.iter(), env!(self, None));
            while let Err(fault) = plan.run(self.m, &env, &mut rows, u64::MAX) {
                self.work.tolerate(fault)?;
            }
        }
        Ok(())
    }

    #[cold]
    pub(super) fn endless(&self, stratum: &Stratum, frontier: &[Batch]) -> Fault {
        let latest = stratum.outputs.iter().zip(frontier).find_map(|(output, rows)| {
            Some(self.library.names.fact(self.theory.predicate_at(output.slot), rows.iter().next()?))
        });
        let limit = self.m.limits.derivation_rounds;
        let title = format!(
            "these rules never stop deriving: after {limit} rounds they have reached {}",
            latest.unwrap_or_default()
        );
        let rules = stratum.clauses().iter().skip(1).filter(|clause| !clause.is_copy).take(4);
        rules
            .fold(tenet_lang::Diagnostic::error(title, stratum.span), |error, clause| {
                error.also(clause.rule.span, "")
            })
            .into()
    }

    fn is_worth_staging(&self, stratum: &Stratum) -> bool {
        let derived: usize = self.m.derived[..stratum.outputs.len()].iter().map(Batch::len).sum();
        derived >= WORTH_STAGING
            && !stratum.has_rankings()
            && derived >= stratum.outputs.iter().map(|output| self.len(output.slot)).sum::<usize>() / 8
    }

    /// Whether anything needs to know how a table changes.
    fn is_followed(&self, stratum: &Stratum, slot: Slot) -> bool {
        let (table, fresh) = (&self.theory.tables[slot], &self.m.host.mind().beliefs.fresh);
        self.m.observation.is_none()
            && (stratum.purpose != Purpose::Facts
                || table.published
                || table.readers.iter().any(|&id| fresh.contains(id)))
    }

    /// Makes a table hold just these sorted rows.
    fn replace(&mut self, slot: Slot, rows: &Batch, logged: bool) {
        let old = self.own.table(slot).rows();
        if old.len() != rows.len() || !old.iter().eq(rows.iter()) {
            self.install(slot, Table::new(Rows::from_sorted(rows, old.key())), logged);
        }
    }

    /// Gives a table new contents. A large one that hardly changes is patched, so that it stays shared.
    pub(super) fn install(&mut self, slot: Slot, new: Table, logged: bool) {
        let (old, width) = (self.own.table(slot).rows(), new.rows().width());
        let may_be_alike = old.len() >= WORTH_STAGING && old.len().abs_diff(new.rows().len()) < old.len() / 8;
        let changes = (logged || may_be_alike).then(|| new.rows().changes_since(old));
        match &changes {
            Some(changes) if may_be_alike && changes.len() < old.len() / 8 => {
                let table = self.own.table_mut(slot);
                changes.removed.iter().for_each(|row| _ = table.remove(row));
                changes.added.iter().for_each(|row| _ = table.insert(row));
            }
            _ => *self.own.table_mut(slot) = new,
        }
        changes.iter().filter(|_| logged).for_each(|changes| self.work.delta(slot, width).append(changes));
    }

    #[inline(always)]
    pub(super) fn clear_derived(&mut self, stratum: &Stratum) {
        reset_all(
            &mut self.m.derived,
            stratum.outputs.iter().map(|output| self.theory.tables[output.slot].width),
        );
    }

    #[inline(always)]
    pub(super) fn has_derived(&self, stratum: &Stratum) -> bool {
        !self.m.derived[0].is_empty()
            || self.m.derived[1..stratum.outputs.len()].iter().any(|rows| !rows.is_empty())
    }

    /// What has been derived, leaving room for more. The caller gives it back as the workspace's frontier.
    #[inline]
    pub(super) fn take_derived(&mut self, stratum: &Stratum) -> Vec<Batch> {
        let derived = std::mem::replace(&mut self.m.derived, std::mem::take(&mut self.work.frontier));
        self.clear_derived(stratum);
        derived
    }
}
