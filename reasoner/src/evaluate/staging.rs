//! Large fixpoints, staged as sorted runs in datafrog's variables.

use datafrog::{Iteration, Relation, Variable};
use tenet_kb::{Batch, Word};

use super::Evaluation;
use crate::fault::Outcome;
use crate::host::Host;
use crate::plan::BulkPlans;
use crate::theory::Stratum;

impl<H: Host> Evaluation<'_, H> {
    /// As [`Self::grow`].
    pub(super) fn grow_staged(
        &mut self,
        stratum: &Stratum,
        bulk: &BulkPlans<H>,
        logged: bool,
        mut rounds: usize,
    ) -> Outcome<()> {
        let known = stratum.outputs.iter().map(|output| self.own.table(output.slot).rows().to_batch());
        let mut stages: Vec<Box<dyn Stage>> =
            known.map(|rows| stage_for(&rows, fits_halves(&rows))).collect();
        while self.has_derived(stratum) {
            let mut frontier = self.take_derived(stratum);
            for ((rows, stage), output) in frontier.iter_mut().zip(&mut stages).zip(&stratum.outputs) {
                if stage.packs_halves() && !fits_halves(rows) {
                    *stage = stage_for(&stage.finish(), false);
                }
                stage.keep_new(rows);
                self.m.check_size(stage.len(), stratum.span)?;
                if !bulk.is_linear {
                    rows.iter().for_each(|row| _ = self.change(output.slot, row, true, logged));
                }
            }
            self.derive_from(stratum, bulk, &frontier, &mut rounds)?;
            self.work.frontier = frontier;
        }
        (self.m.derived, self.work.frontier) = Default::default();
        if bulk.is_linear {
            stages
                .iter_mut()
                .zip(&stratum.outputs)
                .for_each(|(stage, output)| self.replace(output.slot, &stage.finish(), logged));
        }
        Ok(())
    }
}

/// The rows of one predicate so far.
trait Stage {
    /// Takes rows in, and leaves in the batch those that are new, sorted.
    fn keep_new(&mut self, rows: &mut Batch);
    fn len(&self) -> usize;
    fn packs_halves(&self) -> bool;
    /// Gives up all rows, sorted.
    fn finish(&mut self) -> Batch;
}

/// The narrowest stage for rows like these, which starts out holding them.
fn stage_for(rows: &Batch, halves: bool) -> Box<dyn Stage> {
    match rows.width() {
        0..=2 if halves => Packed::<u64>::holding(rows),
        3 | 4 if halves => Packed::<u128>::holding(rows),
        0 | 1 => Packed::<[Word; 1]>::holding(rows),
        2 => Packed::<[Word; 2]>::holding(rows),
        3 => Packed::<[Word; 3]>::holding(rows),
        4..=6 => Packed::<[Word; 6]>::holding(rows),
        _ => Packed::<Vec<Word>>::holding(rows),
    }
}

fn fits_halves(rows: &Batch) -> bool {
    rows.iter().flatten().all(|&word| i32::try_from(word).is_ok())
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
    width: usize,
    len: usize,
}

impl<T: Tuple> Packed<T> {
    fn holding(rows: &Batch) -> Box<dyn Stage> {
        let mut iteration = Iteration::new();
        let mut stage =
            Packed::<T> { variable: iteration.variable("rows"), iteration, width: rows.width(), len: 0 };
        stage.take_in(rows);
        Box::new(stage)
    }

    fn take_in(&mut self, rows: &Batch) {
        let mut elements: Vec<T> = rows.iter().map(T::pack).collect();
        elements.sort_unstable();
        elements.dedup();
        self.variable.insert(Relation { elements });
        self.iteration.changed();
        self.len += self.variable.recent.borrow().len();
    }
}

impl<T: Tuple> Stage for Packed<T> {
    fn keep_new(&mut self, rows: &mut Batch) {
        self.take_in(rows);
        rows.truncate(0);
        self.variable.recent.borrow().iter().for_each(|tuple| rows.push_from(tuple.unpack(self.width)));
    }

    fn len(&self) -> usize {
        self.len
    }

    fn packs_halves(&self) -> bool {
        T::HALVES
    }

    fn finish(&mut self) -> Batch {
        self.iteration.changed();
        let mut rows = Batch::new(self.width);
        self.variable.clone().complete().iter().for_each(|tuple| rows.push_from(tuple.unpack(self.width)));
        rows
    }
}
