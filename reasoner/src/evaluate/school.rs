//! What agents know before they start. Common knowledge is stored and reasoned over once, and then shared.

use tenet_kb::{Batch, Delta, Stamp, Table};
use tenet_lang::ir::{AgentTypeId, PredicateId, PredicateKind, RoutineId, WORLD};

use crate::bits::Bits;
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::{Library, Schooling};
use crate::machine::Machine;
use crate::mind::Beliefs;
use crate::roster::NONE;
use crate::values::Values;

/// The rows of each of a program's `load`s, in its order.
pub type Lessons = [Batch];

impl<H: Host> Machine<H> {
    /// Works out the birthright of every type. The running agent is a stand-in, whose mind is overwritten.
    pub fn school(&mut self, library: &Library<H>, lessons: &Lessons) -> Outcome<()> {
        let program = library.program();
        self.author = NONE;
        self.observing(|m| {
            m.begin_as(WORLD, library.theory(WORLD).blank.clone());
            m.learn(library, program.common_facts, lessons, |holders| holders.is_none())?;
            let common = m.host.mind().beliefs.knowledge.clone();
            for (agent_type, declared) in program.agent_types.iter().enumerate() {
                let (theory, mut tables) =
                    (library.theory(agent_type), library.theory(agent_type).blank.clone());
                let is_common = |&id: &PredicateId| {
                    agent_type == WORLD || program.predicates[id].kind == PredicateKind::Fact
                };
                for id in (0..program.predicates.len()).filter(is_common) {
                    if let Some((own, shared)) = theory.stored(id).zip(library.theory(WORLD).stored(id)) {
                        tables[own] = common.table(shared).clone();
                    }
                }
                m.begin_as(agent_type, tables);
                m.learn(library, declared.shared_facts, lessons, |holders| {
                    holders.is_some_and(|all| all.contains(&agent_type))
                })?;
                m.graduate(library, agent_type);
            }
            Ok(())
        })
    }

    fn begin_as(&mut self, agent_type: AgentTypeId, tables: Vec<Table>) {
        let mind = self.host.mind_mut();
        mind.appearance.agent_type = agent_type;
        mind.beliefs = Beliefs { knowledge: tables.into_iter().collect(), ..Beliefs::default() };
    }

    fn learn(
        &mut self,
        library: &Library<H>,
        facts: Option<RoutineId>,
        lessons: &Lessons,
        is_mine: impl Fn(Option<&[AgentTypeId]>) -> bool,
    ) -> Outcome<()> {
        facts.iter().try_for_each(|&routine| self.run(library, routine, 0, &Values::default()).map(drop))?;
        let theory = library.theory(self.agent_type());
        let loads =
            library.program().loads.iter().zip(lessons).filter(|(load, _)| is_mine(load.holders.as_deref()));
        for (load, rows) in loads {
            let Some((slot, shape)) = &theory.places[load.predicate].stored else { continue };
            self.host.mind_mut().beliefs.knowledge.table_mut(*slot).store_all(shape, rows, Stamp::GIVEN);
        }
        let knowledge = &mut self.host.mind_mut().beliefs.knowledge;
        (0..knowledge.tables().len()).for_each(|slot| knowledge.table_mut(slot).make_common());
        self.work = Some(Box::default());
        Ok(())
    }

    /// Derives what is the same for every instance. A stratum that fails is left for whoever demands it.
    fn graduate(&mut self, library: &Library<H>, agent_type: AgentTypeId) {
        let theory = library.theory(agent_type);
        for (id, stratum) in theory.strata.iter().enumerate() {
            let fresh = &self.host.mind().beliefs.fresh;
            let is_ready = stratum.feeders.iter().all(|&feeder| fresh.contains(feeder));
            if stratum.carried && !stratum.personal && is_ready && (stratum.eager || agent_type != WORLD) {
                _ = self.demand(library, [id].into_iter());
            }
        }
        let whole = std::mem::take(&mut self.host.mind_mut().beliefs);
        let knowledge = whole.knowledge.tables()[..theory.carried].iter().cloned().collect();
        let carried = Beliefs { knowledge, asked: Bits::default(), ..whole.clone() };
        library.schooling[agent_type].get_or_init(|| Schooling { carried, whole });
    }
}

impl<H: Host> Library<H> {
    /// How an agent's stored facts differ from those that its type starts with, for each predicate where they do.
    pub fn stored_changes(&self, agent_type: AgentTypeId, beliefs: &Beliefs) -> Vec<(PredicateId, Delta)> {
        let (theory, whole) =
            (self.theory(agent_type), self.schooling[agent_type].get().map(|schooling| &schooling.whole));
        let tables =
            beliefs.knowledge.tables().iter().zip(whole.map_or(&[][..], |whole| whole.knowledge.tables()));
        let changed = tables.enumerate().filter(|(_, (own, first))| !own.is_shared_with(first));
        let stored = changed.filter(|&(slot, _)| {
            theory
                .places
                .get(theory.predicate_at(slot))
                .is_some_and(|place| matches!(place.stored, Some((at, _)) if at == slot))
        });
        let mut changes: Vec<_> = stored
            .map(|(slot, (own, first))| (theory.predicate_at(slot), own.rows().changes_since(first.rows())))
            .collect();
        changes.retain(|(_, delta)| !delta.is_empty());
        changes.sort_by_key(|(predicate, _)| *predicate);
        changes
    }

    /// An agent's beliefs, with the tables that it does not carry.
    pub(crate) fn completed(&self, agent_type: AgentTypeId, beliefs: &Beliefs) -> Beliefs {
        let whole =
            self.schooling[agent_type].get().map_or(&[][..], |schooling| schooling.whole.knowledge.tables());
        let own = beliefs.knowledge.tables();
        Beliefs {
            knowledge: own.iter().chain(whole.iter().skip(own.len())).cloned().collect(),
            ..beliefs.clone()
        }
    }
}
