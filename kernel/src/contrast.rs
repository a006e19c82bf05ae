//! How the facts of two runs of one blueprint differ.

use std::collections::BTreeMap;
use std::sync::Arc;

use tenet_kb::{Batch, Table};
use tenet_lang::ir::{PredicateId, PredicateKind};
use tenet_reasoner::Values;

use crate::record::{AgentId, Applied};
use crate::simulation::{Failure, Simulation};

/// The facts of one predicate, stored or derived, that an agent has in only one of two runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contrast {
    pub gained: Vec<Applied>,
    pub lost: Vec<Applied>,
}

impl Simulation {
    /// For each agent that lives in both runs and whose facts differ: what it has gained and lost here, against
    /// `other`. The time and the source of a fact do not count.
    pub fn contrast_facts(
        &mut self,
        other: &mut Simulation,
    ) -> Result<BTreeMap<AgentId, Vec<Arc<Contrast>>>, Failure> {
        let program = self.blueprint().program().clone();
        let agents: Vec<AgentId> = self.agents().into_iter().filter(|&agent| other.is_alive(agent)).collect();
        let mut contrasts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (id, predicate) in program.predicates.iter().enumerate() {
            if !matches!(predicate.kind, PredicateKind::Fact | PredicateKind::Relation) {
                continue;
            }
            let (here, there) = (self.tables_of(id, &agents)?, other.tables_of(id, &agents)?);
            // Neighbours that share common knowledge share the work of comparing it.
            let mut last: Option<(&Table, &Table, Arc<Contrast>)> = None;
            for ((agent, here), there) in agents.iter().zip(&here).zip(&there) {
                let known = last.filter(|(a, b, _)| a.is_shared_with(here) && b.is_shared_with(there));
                let contrast =
                    known.map_or_else(|| Arc::new(self.contrast(id, here, there)), |known| known.2);
                if *contrast != Contrast::default() {
                    contrasts.entry(*agent).or_default().push(contrast.clone());
                }
                last = Some((here, there, contrast));
            }
        }
        Ok(contrasts)
    }

    /// The table of a predicate in each of some living agents.
    fn tables_of(&mut self, predicate: PredicateId, agents: &[AgentId]) -> Result<Vec<Table>, Failure> {
        self.observe(AgentId::WORLD, |m, library| {
            let mut tables = Vec::new();
            for agent in agents {
                let seen = m.observe(library, agent.0, &[predicate])?;
                tables.extend(
                    seen.map(|(theory, knowledge)| knowledge.table(theory.visible(predicate)).clone()),
                );
            }
            Ok(tables)
        })
    }

    fn contrast(&self, predicate: PredicateId, here: &Table, there: &Table) -> Contrast {
        if here.is_shared_with(there) {
            return Contrast::default();
        }
        let program = self.blueprint().program();
        let mut delta = here.rows().changes_since(there.rows());
        delta.make_net(program.fields_width(&program.predicates[predicate].columns));
        let facts = |rows: &Batch| {
            rows.iter().map(|row| self.machine.host.fact(predicate, &Values::of_words(row))).collect()
        };
        Contrast { gained: facts(&delta.added), lost: facts(&delta.removed) }
    }
}
