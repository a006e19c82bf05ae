//! The facts that beliefs are judged by.

use tenet_lang::ir::{Node, PredicateId, PredicateKind, Program, Runner, StmtKind, WORLD};
use tenet_reasoner::{Bits, Holdings, Library, Machine, Outcome, THE_WORLD};

use crate::state::State;

/// The world's facts at one moment, each predicate's worked out when first wanted.
pub(crate) struct Truth<'l> {
    library: &'l Library<State>,
    held: Bits,
    known: Vec<Option<Holdings<'l>>>,
}

impl<'l> Truth<'l> {
    pub fn new(library: &'l Library<State>) -> Self {
        let program = library.program();
        Truth { library, held: held_by_world(program), known: vec![None; program.predicates.len()] }
    }

    /// Whether the world has a say on a predicate. The rest are the agents' own notions, neither true nor false.
    pub fn covers(&self, predicate: PredicateId) -> bool {
        self.held.contains(predicate)
    }

    /// `None` for a predicate that it does not cover.
    pub fn of(&mut self, m: &mut Machine<State>, predicate: PredicateId) -> Outcome<Option<Holdings<'l>>> {
        if self.covers(predicate) && self.known[predicate].is_none() {
            self.known[predicate] = m.holdings(self.library, THE_WORLD, predicate)?;
        }
        Ok(self.known[predicate].clone())
    }
}

/// The relations, and the predicates for which the world has rules, facts, data or `assert`s.
fn held_by_world(program: &Program) -> Bits {
    let ruled = program.agent_types[WORLD].rules.iter().map(|&rule| program.rules[rule].predicate);
    let loads =
        program.loads.iter().filter(|load| load.holders.as_ref().is_none_or(|all| all.contains(&WORLD)));
    let relations =
        (0..program.predicates.len()).filter(|&id| program.predicates[id].kind == PredicateKind::Relation);
    let mut held: Bits = ruled.chain(loads.map(|load| load.predicate)).chain(relations).collect();
    for routine in &program.routines {
        let is_worldly = matches!(routine.runner, Runner::Agent(WORLD) | Runner::Setup);
        Node::Routine(routine).walk(&mut |node| {
            let Node::Stmt(statement) = node else { return };
            match statement.kind {
                StmtKind::Assert { predicate, .. } => held.insert(predicate),
                StmtKind::Believe { predicate, .. } if is_worldly => held.insert(predicate),
                _ => {}
            }
        });
    }
    held
}
