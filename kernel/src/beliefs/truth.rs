//! The facts that beliefs are judged by.

use tenet_lang::ir::{PredicateId, WORLD};
use tenet_reasoner::{Bits, Holdings, Host, Library, Machine, Outcome, THE_WORLD};

use super::scope::judged_predicates;
use crate::state::State;

/// The world's facts at one moment, each predicate's worked out when first wanted.
pub(crate) struct Truth<'l> {
    library: &'l Library<State>,
    pub held: Bits,
    known: Vec<Option<Holdings<'l>>>,
}

impl<'l> Truth<'l> {
    pub fn new(m: &Machine<State>, library: &'l Library<State>) -> Self {
        let program = library.program();
        let (theory, tables) = (library.theory(WORLD), m.host.truth().tables());
        let stocked = (0..program.predicates.len()).filter(|&id| {
            theory.stored(id).and_then(|slot| tables.get(slot)).is_some_and(|table| !table.rows().is_empty())
        });
        Truth {
            library,
            held: judged_predicates(program, stocked),
            known: vec![None; program.predicates.len()],
        }
    }

    /// Whether the world has a say on a predicate.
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
