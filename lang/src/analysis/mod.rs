//! What can be worked out from a whole program: effects, the order of constants and rules, what each type
//! uses, and the errors and warnings that follow from those.

#![expect(clippy::iter_over_hash_type, reason = "crepe walks hash sets; its outputs are sorted or looked up")]

mod constants;
mod effects;
mod graph;
mod idle_code;
mod lists;
mod messages;
mod monotony;
mod purity;
mod states;
mod strata;
mod summary;
mod trend;
mod usage;

use std::collections::BTreeMap;

use crate::diagnostic::Diagnostic;
use crate::ir::{Program, Query};
pub(crate) use purity::check_statements;
use summary::Summaries;

/// Fills in the fields of the program that are left to the analysis, and returns its errors and warnings.
pub fn analyse(program: &mut Program) -> Vec<Diagnostic> {
    let summaries = Summaries::of(program);
    effects::fill(program, &summaries);
    usage::fill(program, &summaries);
    let mut found = constants::order(program, &summaries);
    found.extend(strata::fill(program, &summaries));
    found.extend(monotony::check(program));
    found.extend(purity::check_program(program, &summaries));
    found.extend(states::unreached(program, &summaries));
    found.extend(messages::unhandled(program, &summaries));
    found.extend(lists::never_active(program, &summaries));
    found.extend(lists::unseen_endings(program));
    found.extend(idle_code::never_run(program));
    // Each type has its own copy of what it inherits, and would repeat what is said about it.
    found.sort();
    found.dedup_by(|later, first| (later.span, &later.title) == (first.span, &first.title));
    found
}

/// The errors in a query against an analysed program.
pub fn check_query(program: &Program, query: &Query) -> Vec<Diagnostic> {
    purity::check_query(program, query)
}

/// Gathers a verdict on each copy of a piece of source, to warn only if every copy deserves it: what one
/// type leaves unused, a subtype may use.
struct Unanimous<K>(BTreeMap<K, Option<Diagnostic>>);

impl<K: Ord> Unanimous<K> {
    fn new() -> Self {
        Unanimous(BTreeMap::new())
    }

    fn vote(&mut self, place: K, warning: Option<Diagnostic>) {
        let acquitted = warning.is_none();
        let verdict = self.0.entry(place).or_insert(warning);
        verdict.take_if(|_| acquitted);
    }

    fn warnings(self) -> Vec<Diagnostic> {
        self.0.into_values().flatten().collect()
    }
}
