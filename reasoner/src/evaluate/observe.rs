//! Observers: questions asked from outside a run. They reason in copies, so they never change it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tenet_kb::{Knowledge, Pattern, Table, Word};
use tenet_lang::ir::{PredicateId, Query, RuleId, WORLD};

use super::Evaluation;
use crate::compile::{Compiled, Compiler, Mode};
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::{Env, Machine};
use crate::mind::Beliefs;
use crate::plan::Finder;
use crate::roster::THE_WORLD;
use crate::shape::Shape;
use crate::theory::{Stratum, StratumId, Theory};
use crate::values::Values;

/// The copies of this many agents' beliefs are kept at a time.
const COPIES_KEPT: usize = 4096;

#[derive(Default)]
pub(crate) struct Observation {
    copies: FxHashMap<Word, Beliefs>,
    /// By signature: a stratum's input tables and output tables, when it was last computed.
    results: BTreeMap<Signature, (Vec<Table>, Vec<Table>)>,
}

type Signature = (Vec<PredicateId>, Vec<RuleId>, bool);

/// A query compiled for one library.
pub struct PreparedQuery<H> {
    finder: Finder<H>,
    frame: Compiled<H>,
    /// Of the named variables, which come first in the frame.
    shape: Shape,
}

impl<H: Host> PreparedQuery<H> {
    pub fn new(library: &Library<H>, query: &Query) -> Self {
        let (mode, named) = (Mode::own(query.asked.unwrap_or(WORLD)), &query.search.condition.named);
        let mut compiler = Compiler::new(library, mode, &query.locals, named);
        let (finder, shape) = (compiler.all(&query.search), compiler.shape_of_locals(named));
        PreparedQuery { finder, shape, frame: compiler.finish(crate::machine::code(|_, _| Ok(0))) }
    }
}

impl<H: Host> Machine<H> {
    /// Runs `work` as an observer.
    pub fn observing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.observation.replace(Box::default());
        let (grids, turns, timing) =
            (std::mem::take(&mut self.grids), std::mem::take(&mut self.turns), self.timing_changed);
        let workspace = self.work.replace(Box::default());
        let result = work(self);
        (self.observation, self.grids, self.turns, self.timing_changed, self.work) =
            (outer, grids, turns, timing, workspace);
        result
    }

    /// Gives `visit` each solution in order, as the values of the named variables. For use while observing.
    pub fn solve(
        &mut self,
        library: &Library<H>,
        query: &PreparedQuery<H>,
        mut visit: impl FnMut(&Values),
    ) -> Outcome<()> {
        self.reserve(query.frame.size);
        let outcome = query.finder.each(self, &Env::new(library), |m| {
            visit(&m.values_at(0, &query.shape));
            Ok(0)
        });
        self.release(&query.frame);
        outcome.map(drop)
    }

    /// A living agent's theory, and its knowledge with these predicates up to date. For use while observing.
    pub fn observe<'l>(
        &mut self,
        library: &'l Library<H>,
        agent: Word,
        predicates: &[PredicateId],
    ) -> Outcome<Option<(&'l Theory, Knowledge)>> {
        if !self.host.visit(agent) {
            return Ok(None);
        }
        let theory = library.theory(self.agent_type());
        let (beliefs, strata) = (&self.host.mind().beliefs, theory.producers(predicates));
        let is_ready = predicates.iter().all(|&id| theory.carries(id))
            && strata.iter().all(|&id| beliefs.fresh.contains(id));
        let outcome =
            if is_ready { Ok(beliefs.knowledge.clone()) } else { self.reason_in_copy(library, &strata) };
        self.host.leave();
        outcome.map(|knowledge| Some((theory, knowledge)))
    }

    fn reason_in_copy(&mut self, library: &Library<H>, strata: &[StratumId]) -> Outcome<Knowledge> {
        let me = self.host.mind().me;
        let kept = self.observation.as_mut().and_then(|observation| observation.copies.remove(&me));
        let copy = kept.unwrap_or_else(|| library.completed(self.agent_type(), &self.host.mind().beliefs));
        let original = std::mem::replace(&mut self.host.mind_mut().beliefs, copy);
        let outcome = self.demand(library, strata.iter().copied());
        let copy = std::mem::replace(&mut self.host.mind_mut().beliefs, original);
        let knowledge = copy.knowledge.clone();
        if let Some(observation) = &mut self.observation {
            if observation.copies.len() >= COPIES_KEPT {
                observation.copies.retain(|&agent, _| agent == THE_WORLD);
            }
            observation.copies.insert(me, copy);
        }
        outcome.map(|()| knowledge)
    }

    pub(crate) fn observe_living(
        &mut self,
        library: &Library<H>,
        agent: Word,
        predicates: &[PredicateId],
    ) -> Outcome<Knowledge> {
        Ok(self.observe(library, agent, predicates)?.expect("whoever runs code is alive").1)
    }

    /// The truth as an agent's code reads it, with these predicates up to date.
    #[inline]
    pub(crate) fn truth_with(
        &mut self,
        library: &Library<H>,
        predicates: &[PredicateId],
    ) -> Outcome<Knowledge> {
        match self.observation {
            _ if predicates.is_empty() => Ok(Knowledge::EMPTY),
            Some(_) => self.observe_living(library, THE_WORLD, predicates),
            None => Ok(self.host.truth().clone()),
        }
    }
}

impl<H: Host> Evaluation<'_, H> {
    /// Derives the facts of a relation that name the running agent.
    pub(super) fn copy_known(&mut self, relation: PredicateId) {
        let (world, me) = (self.library.theory(WORLD), self.m.host.mind().me);
        let table = self.world.table(world.visible(relation));
        for &party in world.parties(relation) {
            for fact in Pattern::new(&[party], table.rows().key()).all(table, &[me]).iter() {
                self.m.derived[0].push(&world.stamped(&self.world, relation, fact));
            }
        }
    }

    /// While observing, holders that share a stratum's inputs get to share its result.
    pub(super) fn recall_or_recompute(&mut self, id: StratumId, stratum: &Stratum) -> Outcome<()> {
        let Some(observation) = self.m.observation.as_ref().filter(|_| !stratum.personal) else {
            return self.recompute(id, stratum);
        };
        let inputs: Vec<Table> = stratum.inputs.iter().map(|&slot| self.own.table(slot).clone()).collect();
        let is_same =
            |(a, b): (&Table, &Table)| a.is_shared_with(b) || (a.rows().is_empty() && b.rows().is_empty());
        let known = observation.results.get(&stratum.signature);
        if let Some((_, outputs)) =
            known.filter(|(known, _)| known.len() == inputs.len() && known.iter().zip(&inputs).all(is_same))
        {
            stratum
                .outputs
                .iter()
                .zip(outputs)
                .for_each(|(output, table)| *self.own.table_mut(output.slot) = table.clone());
            return Ok(());
        }
        self.recompute(id, stratum)?;
        let outputs = stratum.outputs.iter().map(|output| {
            self.own.table_mut(output.slot).make_common();
            self.own.table(output.slot).clone()
        });
        let result = (inputs, outputs.collect());
        self.m
            .observation
            .as_mut()
            .and_then(|observation| observation.results.insert(stratum.signature.clone(), result));
        Ok(())
    }
}
