//! Large fixpoints, staged as sorted runs in datafrog's variables.

use std::ops::Range;

use datafrog::{Iteration, Relation, Variable};
use tenet_kb::{Batch, Rows, Table, Word};

use super::Evaluation;
use crate::fault::Outcome;
use crate::host::Host;
use crate::plan::{BulkPlans, CROWD};
use crate::theory::Stratum;

/// Rows are unpacked and joined this many at a time, so that only the packed forms are ever large.
const PART: usize = 1024;

impl<H: Host> Evaluation<'_, H> {
    /// As [`Self::grow`], which has begun round number `first_round`.
    pub(super) fn grow_staged(
        &mut self,
        stratum: &Stratum,
        bulk: &BulkPlans<H>,
        logged: bool,
        first_round: usize,
    ) -> Outcome<()> {
        let known = stratum.outputs.iter().map(|output| self.own.table(output.slot).rows().to_batch());
        let mut stages: Vec<Box<dyn Stage>> =
            known.map(|rows| stage_for(&rows, fits_halves(&rows))).collect();
        self.stage_derived(stratum, &mut stages)?;
        for round in first_round.. {
            stages.iter_mut().for_each(|stage| stage.turn());
            if stages.iter().all(|stage| stage.recent_len() == 0) {
                break;
            }
            if round > self.m.limits.derivation_rounds {
                return Err(self.endless(
                    stratum,
                    &stages.iter().map(|stage| stage.recent(0..usize::MAX)).collect::<Vec<_>>(),
                ));
            }
            for (stage, output) in stages.iter().zip(&stratum.outputs).filter(|_| !bulk.is_linear) {
                stage
                    .recent(0..usize::MAX)
                    .iter()
                    .for_each(|row| _ = self.change(output.slot, row, true, logged));
            }
            for output in 0..stages.len() {
                for start in (0..stages[output].recent_len()).step_by(PART) {
                    self.derive_from(bulk, output, &stages[output].recent(start..start + PART))?;
                    self.stage_derived(stratum, &mut stages)?;
                }
            }
        }
        self.m.derived = Vec::new();
        for (stage, output) in stages.into_iter().zip(&stratum.outputs).filter(|_| bulk.is_linear) {
            self.install(output.slot, Table::new(stage.finish()), logged);
        }
        Ok(())
    }

    /// Moves what has been derived to the stages, for the next round.
    fn stage_derived(&mut self, stratum: &Stratum, stages: &mut [Box<dyn Stage>]) -> Outcome<()> {
        for (output, stage) in stages.iter_mut().enumerate() {
            let rows = &mut self.m.derived[output];
            if stage.packs_halves() && !fits_halves(rows) {
                *stage = stage.widened();
            }
            stage.add(rows);
            rows.truncate(0);
            self.m.check_size(stage.len(), stratum.span)?;
        }
        Ok(())
    }
}

/// The rows of one predicate so far: the stable ones, the recent ones, and those waiting for the next round.
trait Stage {
    fn add(&mut self, rows: &Batch);
    /// Makes the recent rows stable, and those of the waiting ones that are new recent.
    fn turn(&mut self);
    fn recent_len(&self) -> usize;
    /// Some of the recent rows, sorted.
    fn recent(&self, which: Range<usize>) -> Batch;
    /// There are at least this many distinct rows.
    fn len(&self) -> usize;
    fn packs_halves(&self) -> bool;
    /// The same rows in a stage that takes any words.
    fn widened(&self) -> Box<dyn Stage>;
    /// All rows, once none is recent.
    fn finish(self: Box<Self>) -> Rows;
}

/// The narrowest stage for rows like these, in which they are the recent ones.
fn stage_for(rows: &Batch, halves: bool) -> Box<dyn Stage> {
    let mut stage = match rows.width() {
        0..=2 if halves => Packed::<u64>::empty,
        3 | 4 if halves => Packed::<u128>::empty,
        0 | 1 => Packed::<[Word; 1]>::empty,
        2 => Packed::<[Word; 2]>::empty,
        3 => Packed::<[Word; 3]>::empty,
        4..=6 => Packed::<[Word; 6]>::empty,
        _ => Packed::<Vec<Word>>::empty,
    }(rows.width());
    stage.add(rows);
    stage.turn();
    stage
}

fn fits_halves(rows: &Batch) -> bool {
    rows.words().iter().fold(true, |fits, &word| fits & i32::try_from(word).is_ok())
}

/// A row in a form that sorts as the row does.
trait Tuple: Ord + 'static {
    const HALVES: bool = false;
    fn pack(row: &[Word]) -> Self;
    fn unpack(&self, width: usize) -> impl Iterator<Item = Word>;
}

/// Words of 32 bits, side by side in one number.
macro_rules! halves {
    ($number:ty) => {
        impl Tuple for $number {
            const HALVES: bool = true;

            fn pack(row: &[Word]) -> Self {
                row.iter()
                    .fold(0, |packed, &word| packed << 32 | Self::from((word - Word::from(i32::MIN)) as u32))
            }

            fn unpack(&self, width: usize) -> impl Iterator<Item = Word> {
                (0..width)
                    .rev()
                    .map(move |place| Word::from((self >> (32 * place)) as u32) + Word::from(i32::MIN))
            }
        }
    };
}
halves!(u64);
halves!(u128);

impl<const WIDTH: usize> Tuple for [Word; WIDTH] {
    fn pack(row: &[Word]) -> Self {
        std::array::from_fn(|place| row.get(place).copied().unwrap_or(0))
    }

    fn unpack(&self, width: usize) -> impl Iterator<Item = Word> {
        self[..width].iter().copied()
    }
}

impl Tuple for Vec<Word> {
    fn pack(row: &[Word]) -> Self {
        row.to_vec()
    }

    fn unpack(&self, _: usize) -> impl Iterator<Item = Word> {
        self.iter().copied()
    }
}

struct Packed<T: Ord> {
    iteration: Iteration,
    variable: Variable<T>,
    waiting: Vec<T>,
    /// Whether those are sorted.
    is_tidy: bool,
    /// How many were waiting when their repeats were last dropped.
    distinct_waiting: usize,
    width: usize,
    known: usize,
}

impl<T: Tuple> Packed<T> {
    fn empty(width: usize) -> Box<dyn Stage> {
        let mut iteration = Iteration::new();
        let variable = iteration.variable("rows");
        Box::new(Packed::<T> {
            iteration,
            variable,
            waiting: Vec::new(),
            is_tidy: true,
            distinct_waiting: 0,
            width,
            known: 0,
        })
    }

    fn unpacked<'t>(&self, tuples: impl IntoIterator<Item = &'t T>) -> Batch {
        let mut rows = Batch::new(self.width);
        tuples.into_iter().for_each(|tuple| rows.push_from(tuple.unpack(self.width)));
        rows
    }

    fn drop_repeats(&mut self) {
        if !std::mem::replace(&mut self.is_tidy, true) {
            self.waiting.sort_unstable();
        }
        self.waiting.dedup();
        self.distinct_waiting = self.waiting.len();
    }
}

impl<T: Tuple> Stage for Packed<T> {
    fn add(&mut self, rows: &Batch) {
        let before = self.waiting.len();
        self.waiting.extend(rows.iter().map(T::pack));
        // Where a rule keeps its first column, each part's rows belong at the very end, and sort while in the cache.
        if let Some(least) = self.waiting[before..].iter().min().filter(|_| self.is_tidy) {
            let start = self.waiting[..before].partition_point(|tuple| tuple <= least);
            self.is_tidy = before - start <= 4 * rows.len();
            if self.is_tidy {
                self.waiting[start..].sort_unstable();
            }
        }
        if self.waiting.len() > CROWD.max(2 * self.distinct_waiting) {
            self.drop_repeats();
        }
    }

    fn turn(&mut self) {
        self.drop_repeats();
        self.variable.insert(Relation { elements: std::mem::take(&mut self.waiting) });
        self.iteration.changed();
        (self.known, self.distinct_waiting) = (self.known + self.recent_len(), 0);
    }

    fn recent_len(&self) -> usize {
        self.variable.recent.borrow().len()
    }

    fn recent(&self, which: Range<usize>) -> Batch {
        self.unpacked(&self.variable.recent.borrow()[which.start..which.end.min(self.recent_len())])
    }

    fn len(&self) -> usize {
        self.known.max(self.distinct_waiting)
    }

    fn packs_halves(&self) -> bool {
        T::HALVES
    }

    fn widened(&self) -> Box<dyn Stage> {
        let mut stage =
            stage_for(&self.unpacked(self.variable.stable.borrow().iter().flat_map(|run| run.iter())), false);
        stage.add(&self.recent(0..usize::MAX));
        stage.turn();
        stage.add(&self.unpacked(&self.waiting));
        stage
    }

    fn finish(self: Box<Self>) -> Rows {
        let (tuples, width) = (self.variable.complete(), self.width);
        Rows::from_parts(tuples.len(), width, width, |which, part| {
            tuples[which].iter().for_each(|tuple| part.push_from(tuple.unpack(width)));
        })
    }
}
