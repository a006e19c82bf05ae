//! What agents believe, beside the truth.
//!
//! Agents share the tables that they were born with until they change them. So each type's innate facts are judged
//! once, and an agent costs only what it has changed and what is listed of it.

mod history;
mod scope;
mod truth;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

pub use history::{History, Loss, Spell};
use tenet_kb::{Batch, Delta, FOREVER, Stamp, Table, Word};
use tenet_lang::ir::{AgentTypeId, Name, PredicateId, PredicateKind, Program, WORLD};
use tenet_reasoner::{Holdings, Library, Machine, NONE, Outcome, Time, Values};
pub(crate) use truth::Truth;

use crate::record::{AgentId, Applied};
use crate::simulation::{Failure, Simulation};
use crate::state::State;

/// A predicate's innate facts are left out once they would take more lines than this.
const INNATE_LINES: usize = 200;

/// Whose beliefs are wanted, and which.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// `None` for every agent but the world.
    pub agent: Option<AgentId>,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    /// All but large bodies of innate facts that are unchanged and not false.
    #[default]
    Notable,
    Wrong,
    All,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Belief {
    pub agent: AgentId,
    pub fact: Applied,
    /// `None` where the world has no say on the predicate.
    pub is_true: Option<bool>,
    /// The true fact with the same key.
    pub instead: Option<Applied>,
    pub source: Source,
    /// When a stored fact was last stored.
    pub since: Option<Time>,
    pub until: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The model's text or data.
    Given,
    /// The agent that stored or told it.
    Agent(AgentId),
    Derived,
    /// A relation that names the agent.
    Relation,
}

/// By predicate: how many innate beliefs were left out, over all agents.
pub type Omitted = BTreeMap<Name, usize>;

impl Simulation {
    /// Gives `visit` each belief, by agent, then by predicate, then in the order of facts, until it returns false.
    /// False beliefs come causes first: the stored ones of all agents, then the derived ones.
    pub fn beliefs(
        &mut self,
        selection: Selection,
        mut visit: impl FnMut(Belief) -> bool,
    ) -> Result<Omitted, Failure> {
        let agents = selection.agents(self);
        self.observe(AgentId::WORLD, |m, library| {
            let truth = Truth::new(m, library);
            let mut predicates = believable(library.program());
            predicates.retain(|&id| selection.extent != Extent::Wrong || truth.covers(id));
            let (extent, innate, omitted) = (selection.extent, BTreeMap::new(), Omitted::new());
            let mut survey = Survey { m, library, truth, extent, agents: agents.len(), innate, omitted };
            let by_agent = agents.iter().flat_map(|&agent| predicates.iter().map(move |&id| (agent, id)));
            let first = if extent == Extent::Wrong { Part::Stored } else { Part::Whole };
            let later = if extent == Extent::Wrong {
                premises_first(library.program(), &predicates)
            } else {
                Vec::new()
            };
            let derived =
                later.iter().flat_map(|&id| agents.iter().map(move |&agent| (agent, id, Part::Derived)));
            for (agent, predicate, part) in by_agent.map(|(agent, id)| (agent, id, first)).chain(derived) {
                if !survey.list(agent, predicate, part, &mut visit)? {
                    break;
                }
            }
            Ok(survey.omitted)
        })
    }
}

impl Selection {
    /// The living agents that it takes in.
    fn agents(self, simulation: &Simulation) -> Vec<AgentId> {
        match self.agent {
            Some(agent) => Vec::from_iter(simulation.is_alive(agent).then_some(agent)),
            None => simulation.agents().into_iter().filter(|&agent| agent != AgentId::WORLD).collect(),
        }
    }
}

impl Extent {
    /// Whether some agents' innate facts are listed one by one.
    fn spells_out(self, innate: &Holdings, agents: usize) -> bool {
        self == Extent::All || self == Extent::Notable && innate.visible.rows().len() * agents <= INNATE_LINES
    }
}

/// Which of an agent's facts of one predicate are listed together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    Stored,
    Derived,
}

struct Survey<'a, 'l> {
    m: &'a mut Machine<State>,
    library: &'l Library<State>,
    truth: Truth<'l>,
    extent: Extent,
    agents: usize,
    /// What a type is born with, and the false facts among that.
    innate: BTreeMap<(AgentTypeId, PredicateId), (Holdings<'l>, Batch)>,
    omitted: Omitted,
}

impl<'l> Survey<'_, 'l> {
    /// Says whether more are wanted.
    fn list(
        &mut self,
        agent: AgentId,
        predicate: PredicateId,
        part: Part,
        visit: &mut impl FnMut(Belief) -> bool,
    ) -> Outcome<bool> {
        let theory = self.library.theory(self.m.host.blueprint.type_of(agent));
        if part == Part::Stored && theory.stored(predicate).is_none() {
            return Ok(true);
        }
        let held = self.holdings(agent, predicate)?;
        let Some(held) = held.filter(|held| !held.visible.rows().is_empty()) else { return Ok(true) };
        let (library, truth) = (self.library, self.truth.of(self.m, predicate)?);
        let mut facts = self.select(agent, predicate, &held, truth.as_ref());
        facts.retain(|fact| part == Part::Whole || held.stamp(fact).is_some() == (part == Part::Stored));
        let declared = &library.program().predicates[predicate];
        if self.extent == Extent::Notable && facts.len() < held.visible.rows().len() {
            *self.omitted.entry(declared.name.clone()).or_default() +=
                held.visible.rows().len() - facts.len();
        }
        Ok(facts.iter().all(|fact| {
            let (is_true, stamp) = (truth.as_ref().map(|truth| truth.contains(fact)), held.stamp(fact));
            let rival = truth
                .as_ref()
                .filter(|_| is_true == Some(false))
                .and_then(|it| it.rival(declared, &it.outline(fact)));
            visit(Belief {
                agent,
                fact: applied(library, predicate, fact),
                is_true,
                instead: rival.map(|rival| applied(library, predicate, &rival)),
                source: Source::of(declared.kind, stamp),
                since: stamp
                    .filter(|stamp| declared.kind == PredicateKind::Fact || stamp.from != NONE)
                    .map(|it| Time(it.at)),
                until: stamp.filter(|stamp| stamp.until != FOREVER).map(|stamp| Time(stamp.until)),
            })
        }))
    }

    /// An agent's facts: those of its type, without any reasoning, if it has changed nothing that bears on them.
    fn holdings(&mut self, agent: AgentId, predicate: PredicateId) -> Outcome<Option<Holdings<'l>>> {
        let agent_type = self.m.host.blueprint.type_of(agent);
        let theory = self.library.theory(agent_type);
        if let Entry::Vacant(unknown) = self.innate.entry((agent_type, predicate)) {
            let innate = Holdings::new(theory, &self.m.innate(self.library, agent.0, predicate)?, predicate);
            let mut false_ones = Batch::new(innate.width());
            if let Some(truth) = self.truth.of(self.m, predicate)? {
                let differing = changes(&innate.visible, &truth.visible).added;
                false_ones.extend(
                    differing.iter().map(|row| &row[..innate.width()]).filter(|it| !truth.contains(it)),
                );
            }
            unknown.insert((innate, false_ones));
        }
        let Some(own) = self.m.host.living(agent.0).map(|it| it.mind.beliefs.knowledge()) else {
            return Ok(None);
        };
        if theory.must_agree(predicate, own, self.library.birthright(agent_type).knowledge()) {
            return Ok(Some(self.innate[&(agent_type, predicate)].0.clone()));
        }
        self.m.holdings(self.library, agent.0, predicate)
    }

    /// The facts to list, in order.
    fn select(
        &self,
        agent: AgentId,
        predicate: PredicateId,
        held: &Holdings,
        truth: Option<&Holdings>,
    ) -> Batch {
        let (innate, false_ones) = &self.innate[&(self.m.host.blueprint.type_of(agent), predicate)];
        let mut facts = Batch::new(held.width());
        if self.extent.spells_out(innate, self.agents) {
            facts.extend(held.facts());
            return facts;
        }
        facts.extend(false_ones.iter());
        for (now, before) in
            [(&held.visible, &innate.visible)].into_iter().chain(held.stored.iter().zip(&innate.stored))
        {
            facts.extend(changes(now, before).added.iter().map(|row| &row[..held.width()]));
        }
        let is_wanted =
            |fact: &[Word]| self.extent != Extent::Wrong || truth.is_some_and(|truth| !truth.contains(fact));
        facts.retain(|fact| held.contains(fact) && is_wanted(fact));
        facts.make_set();
        facts
    }
}

impl Source {
    fn of(kind: PredicateKind, stamp: Option<Stamp>) -> Source {
        match stamp {
            _ if kind == PredicateKind::Relation => Source::Relation,
            None => Source::Derived,
            Some(Stamp { from: NONE, .. }) => Source::Given,
            Some(Stamp { from, .. }) => Source::Agent(AgentId(from)),
        }
    }
}

/// The predicates that the model declares or derives, by name.
fn believable(program: &Program) -> Vec<PredicateId> {
    let is_believable =
        |id: &usize| matches!(program.predicates[*id].kind, PredicateKind::Fact | PredicateKind::Relation);
    let mut predicates: Vec<_> = (0..program.predicates.len()).filter(is_believable).collect();
    predicates.sort_by_key(|&id| &program.predicates[id].name);
    predicates
}

/// The predicates, each after those from which the world derives it.
fn premises_first(program: &Program, predicates: &[PredicateId]) -> Vec<PredicateId> {
    let (strata, mut ordered) = (&program.agent_types[WORLD].strata, predicates.to_vec());
    ordered.sort_by_cached_key(|id| strata.iter().position(|stratum| stratum.predicates.contains(id)));
    ordered
}

/// The rows by which a table differs from another of its predicate. Those may be stamped and these not.
fn changes(table: &Table, other: &Table) -> Delta {
    match (table.rows(), other.rows()) {
        (rows, _) if table.is_shared_with(other) => Delta::new(rows.width()),
        (rows, others) if rows.width() == others.width() => rows.changes_since(others),
        (rows, others) => Delta { added: rows.to_batch(), removed: others.to_batch() },
    }
}

fn applied(library: &Library<State>, predicate: PredicateId, fact: &[Word]) -> Applied {
    let declared = &library.program().predicates[predicate];
    Applied::new(&library.names, &declared.name, &declared.columns, &Values::of_words(fact))
}
