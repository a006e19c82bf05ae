//! Predicates with a `min` or `max` column.

use tenet_kb::{Batch, Row, Slot, Table, Word};
use tenet_lang::ir::Best;

use super::Evaluation;
use super::workspace::Workspace;
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::plan::BulkPlans;
use crate::theory::{Ranking, Stratum};

impl Ranking {
    fn beats(&self, row: &[Word], rival: &[Word]) -> bool {
        let order = row[self.value.clone()].cmp(&rival[self.value.clone()]);
        (if self.best == Best::Max { order.reverse() } else { order }).then_with(|| row.cmp(rival)).is_lt()
    }

    /// The best row of a group among all rows.
    fn winner(&self, all: &Table, group: &[Word]) -> Option<Row> {
        let rows = all.ordered(Some(&self.order).filter(|order| !order.is_natural()));
        let best = match self.best {
            Best::Min => rows.first(group)?,
            Best::Max => rows.first(&rows.last(group)?[..self.group_width + self.value.len()])?,
        };
        Some(self.order.restore(&best[..all.rows().key()]))
    }
}

/// The state of a recursion through best values.
#[derive(Default)]
pub(super) struct Contest {
    /// Set while errors are put off, since they may come of values that will be beaten: whether one was met.
    met_error: Option<bool>,
    /// By output, once the best values are known: rows with any other value are turned away.
    settled: Vec<Table>,
}

impl Workspace {
    pub(super) fn tolerate(&mut self, fault: Fault) -> Outcome<()> {
        self.contest.met_error.as_mut().map(|met| *met = true).ok_or(fault)
    }
}

impl<H: Host> Evaluation<'_, H> {
    /// Derives the best row of every group of a `Select` stratum's input.
    pub(super) fn select_all(&mut self, stratum: &Stratum) {
        let (all, ranking) = (self.own.table(stratum.inputs[0]), ranking_of(stratum));
        let groups = groups_of(ranking, all.rows().iter());
        groups
            .iter()
            .filter_map(|group| ranking.winner(all, group))
            .for_each(|row| self.m.derived[0].push(&row));
    }

    /// Finds the best row again in each group that has changed.
    pub(super) fn reselect(&mut self, stratum: &Stratum) {
        let (input, slot, ranking) = (stratum.inputs[0], stratum.outputs[0].slot, ranking_of(stratum));
        let delta = &self.work.deltas[input];
        for group in groups_of(ranking, delta.added.iter().chain(delta.removed.iter())).iter() {
            self.m.effort += 1;
            let old = ranking.group.first(self.own.table(slot), group).map(Row::from_slice);
            let new = ranking.winner(self.own.table(input), group);
            if old != new {
                old.iter().for_each(|row| _ = self.change(slot, row, false, true));
                new.iter().for_each(|row| _ = self.change(slot, row, true, true));
            }
        }
    }

    /// Lets each row replace the one that it beats, and leaves in the batch the rows that won.
    pub(super) fn admit_best(
        &mut self,
        output: usize,
        slot: Slot,
        ranking: &Ranking,
        rows: &mut Batch,
        logged: bool,
    ) {
        rows.retain(|row| {
            let (group, value) = (ranking.group.values_of(row), ranking.value.clone());
            let settled =
                self.work.contest.settled.get(output).map(|table| ranking.group.first(table, &group));
            let holder = ranking.group.first(self.own.table(slot), &group).map(Row::from_slice);
            let wins = settled.is_none_or(|best| best.is_some_and(|best| best[value.clone()] == row[value]))
                && holder.as_ref().is_none_or(|holder| ranking.beats(row, holder));
            if wins {
                holder.iter().for_each(|holder| _ = self.change(slot, holder, false, logged));
                self.change(slot, row, true, logged);
            }
            wins
        });
        rows.retain(|row| self.own.table(slot).rows().contains(row));
    }

    /// Computes a recursive stratum with best values, so that nothing derived from a beaten one survives.
    pub(super) fn derive_best(&mut self, stratum: &Stratum, bulk: &BulkPlans<H>) -> Outcome<()> {
        self.work.contest.met_error = Some(false);
        let outcome = self.derive_anew(stratum, bulk).and_then(|()| self.drop_beaten(stratum, bulk));
        let met_error = std::mem::take(&mut self.work.contest).met_error;
        outcome?;
        if met_error == Some(true) { self.derive_whole(bulk) } else { Ok(()) }
    }

    /// Where a row holds more than its best value, derives it again from winning values only.
    fn drop_beaten(&mut self, stratum: &Stratum, bulk: &BulkPlans<H>) -> Outcome<()> {
        if !stratum.only_whole {
            return Ok(());
        }
        let tables = || stratum.outputs.iter().map(|output| output.slot);
        self.work.contest.settled = tables().map(|slot| self.own.table(slot).clone()).collect();
        self.derive_anew(stratum, bulk)?;
        // A value that only a beaten one led to stays, as it is what beat it.
        for (index, output) in stratum.outputs.iter().enumerate() {
            let Some(ranking) = &output.ranking else { continue };
            let is_lost = |row: &&[Word]| {
                ranking.group.first(self.own.table(output.slot), &ranking.group.values_of(row)).is_none()
            };
            self.m.derived[index].extend(self.work.contest.settled[index].rows().iter().filter(is_lost));
        }
        self.grow(stratum, bulk, false)?;
        for output in stratum.outputs.iter().filter(|output| output.ranking.is_none()) {
            *self.own.table_mut(output.slot) = self.theory.blank[output.slot].clone();
        }
        self.derive_whole(bulk)?;
        self.grow(stratum, bulk, false)
    }
}

fn ranking_of(stratum: &Stratum) -> &Ranking {
    stratum.outputs[0].ranking.as_ref().expect("a selection has a ranking")
}

fn groups_of<'r>(ranking: &Ranking, rows: impl Iterator<Item = &'r [Word]>) -> Batch {
    let mut groups = Batch::new(ranking.group_width);
    rows.for_each(|row| groups.push(&ranking.group.values_of(row)));
    groups.make_set();
    groups
}
