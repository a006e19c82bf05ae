//! The distinct solutions of a condition, in order.

use tenet_kb::{Batch, Word};
use tenet_lang::Span;
use tenet_lang::ir::LocalId;

use super::chain::Sink;
use super::order::Planner;
use super::{GO_ON, STOP};
use crate::compile::{Compiler, sequence};
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::machine::{Code, Env, Machine, code};
use crate::seq::Seq;

/// Rows that have piled up to this many lose their repeats, and again whenever they have doubled.
pub(crate) const CROWD: usize = 1 << 23;

#[derive(Debug, Default)]
pub(crate) struct Solutions {
    rows: Batch,
    /// Where a row holds a sequence, its word is a place in here.
    seqs: Vec<Seq>,
    crowd: usize,
}

impl Solutions {
    pub fn len(&self) -> usize {
        self.rows.len()
    }
}

/// The slots whose contents make up a solution.
#[derive(Clone, Debug)]
pub(super) struct Columns {
    slots: Vec<usize>,
    /// The columns that hold sequences.
    boxed: Vec<usize>,
    span: Span,
}

impl Columns {
    pub fn new(slots: impl IntoIterator<Item = usize>, boxed: &[usize], span: Span) -> Self {
        Columns { slots: slots.into_iter().collect(), boxed: boxed.to_vec(), span }
    }

    /// These, and then the others.
    pub fn followed_by(mut self, other: &Columns) -> Self {
        self.boxed.extend(other.boxed.iter().map(|column| self.slots.len() + column));
        self.slots.extend(&other.slots);
        self
    }

    /// Adds the frame's solution to the innermost search.
    #[inline]
    pub fn collect<H: Host>(&self, m: &mut Machine<H>) -> Outcome {
        let mut row = m.gather(&self.slots);
        for &column in &self.boxed {
            let seq = m.seq(self.slots[column]).clone();
            let seqs = &mut innermost(m).seqs;
            row[column] = seqs.len() as Word;
            seqs.push(seq);
        }
        let limit = m.limits.facts;
        let solutions = innermost(m);
        solutions.rows.push(&row);
        if solutions.len() >= solutions.crowd {
            self.sort(solutions, limit)?;
            solutions.crowd = CROWD.max(2 * solutions.len());
        }
        Ok(GO_ON)
    }

    /// Runs code that calls [`Self::collect`], and gives what it collected.
    #[inline]
    pub fn gather<H: Host>(
        &self,
        m: &mut Machine<H>,
        join: impl FnOnce(&mut Machine<H>) -> Outcome,
    ) -> Outcome<Solutions> {
        let mut solutions = m.spare_solutions.pop().unwrap_or_default();
        solutions.rows.reset(self.slots.len());
        solutions.crowd = CROWD;
        m.solutions.push(solutions);
        let outcome = join(m);
        let mut solutions = m.solutions.pop().expect("searches end in the order in which they began");
        outcome?;
        self.sort(&mut solutions, m.limits.facts)?;
        Ok(solutions)
    }

    fn sort(&self, solutions: &mut Solutions, limit: usize) -> Outcome<()> {
        if !self.boxed.is_empty() {
            self.rank_seqs(solutions);
        }
        solutions.rows.make_set();
        if solutions.len() > limit {
            return Err(Fault::new(
                format!("this has over {limit} solutions, which is the limit"),
                self.span,
            ));
        }
        Ok(())
    }

    /// Renumbers the sequences, so that rows compare as their values do.
    fn rank_seqs(&self, solutions: &mut Solutions) {
        let mut ranked = solutions.seqs.clone();
        ranked.sort();
        ranked.dedup();
        let mut rows = Batch::new(self.slots.len());
        for row in solutions.rows.iter() {
            let rank =
                |word: Word| ranked.partition_point(|seq| *seq < solutions.seqs[word as usize]) as Word;
            rows.push_from(
                (0..)
                    .zip(row)
                    .map(|(column, &word)| if self.boxed.contains(&column) { rank(word) } else { word }),
            );
        }
        (solutions.rows, solutions.seqs) = (rows, ranked);
    }

    #[inline]
    pub fn bind<H: Host>(&self, m: &mut Machine<H>, solutions: &Solutions, index: usize) {
        let row = solutions.rows.row(index);
        self.slots.iter().zip(row).for_each(|(&slot, &word)| m.set(slot, word));
        self.boxed
            .iter()
            .for_each(|&column| m.set_seq(self.slots[column], solutions.seqs[row[column] as usize].clone()));
    }

    /// Binds each solution in turn, until `visit` stops or fails.
    #[inline]
    pub fn each<H: Host>(
        &self,
        m: &mut Machine<H>,
        solutions: Solutions,
        mut visit: impl FnMut(&mut Machine<H>) -> Outcome,
    ) -> Outcome {
        let mut outcome = Ok(GO_ON);
        for index in 0..solutions.len() {
            self.bind(m, &solutions, index);
            outcome = visit(m);
            if !matches!(outcome, Ok(GO_ON)) {
                break;
            }
        }
        m.recycle(solutions);
        outcome
    }
}

fn innermost<H>(m: &mut Machine<H>) -> &mut Solutions {
    m.solutions.last_mut().expect("only a search collects")
}

impl<H> Machine<H> {
    pub(super) fn recycle(&mut self, mut solutions: Solutions) {
        solutions.seqs.clear();
        self.spare_solutions.push(solutions);
    }
}

/// Finds all solutions before any is used.
pub(crate) struct Finder<H> {
    pub(super) join: Code<H>,
    pub(super) columns: Columns,
}

impl<H: Host> Finder<H> {
    pub(super) fn find(&self, m: &mut Machine<H>, env: &Env<H>) -> Outcome<Solutions> {
        self.columns.gather(m, |m| (self.join)(m, env))
    }

    /// Binds each solution in turn, until `visit` gives anything but zero, which is then the result.
    #[inline]
    pub fn each(
        &self,
        m: &mut Machine<H>,
        env: &Env<H>,
        visit: impl FnMut(&mut Machine<H>) -> Outcome,
    ) -> Outcome {
        let solutions = self.find(m, env)?;
        self.columns.each(m, solutions, visit)
    }

    /// Binds the first solution, and gives whether there is one.
    pub(super) fn into_first(self) -> Code<H> {
        code(move |m, env| self.each(m, env, |_| Ok(STOP)))
    }
}

impl<H: Host> Compiler<'_, H> {
    pub(super) fn columns(&mut self, variables: &[LocalId], span: Span) -> Columns {
        Columns::new(self.slots_of(variables), &self.shape_of_locals(variables).seqs, span)
    }

    /// The bindings of `variables` that any of the joins gives.
    pub(super) fn finder(&mut self, planners: Vec<Planner<'_>>, variables: &[LocalId]) -> Finder<H> {
        let span =
            planners.iter().flat_map(Planner::waiting).map(|literal| literal.span).next().unwrap_or_default();
        let columns = self.columns(variables, span);
        let joins = planners.into_iter().map(|planner| {
            let columns = columns.clone();
            self.chain(planner, &[], Sink::Custom(Box::new(|_| code(move |m, _| columns.collect(m)))))
        });
        Finder { join: sequence(joins.collect()), columns }
    }
}
