//! The variables of one condition, and the way to ask the executor about them.

use std::rc::Rc;

use tenet_kb::{Row, Word};
use tenet_lang::ir::{Atom, Expr, Literal, LiteralKind, Local, LocalId, Node, Program, Source, Term};

use super::Prover;
use crate::evaluate::Outline;
use crate::fault::Outcome;
use crate::host::Host;
use crate::machine::Machine;
use crate::names::Names;
use crate::plan::{Formula, Probe};
use crate::roster::THE_WORLD;
use crate::shape::offsets;
use crate::value::Value;
use crate::values::Values;

pub(super) struct Layout {
    pub locals: Vec<Local>,
    offsets: Vec<usize>,
}

impl Layout {
    pub fn new(program: &Program, locals: Vec<Local>) -> Rc<Layout> {
        Rc::new(Layout { offsets: offsets(program, locals.iter().map(|local| &local.ty)), locals })
    }
}

#[derive(Clone)]
pub(super) struct Frame {
    /// Whose condition it is.
    pub holder: Word,
    pub layout: Rc<Layout>,
    values: Values,
    known: Rc<[bool]>,
}

impl Frame {
    pub fn new(holder: Word, layout: &Rc<Layout>) -> Frame {
        let (values, known) =
            (Values::zeros(layout.offsets[layout.locals.len()]), vec![false; layout.locals.len()]);
        Frame { holder, layout: layout.clone(), values, known: known.into() }
    }

    pub fn places(&self, local: LocalId) -> std::ops::Range<usize> {
        self.layout.offsets[local]..self.layout.offsets[local + 1]
    }

    pub fn bind(&mut self, local: LocalId, value: &Values) {
        self.values.splice(self.layout.offsets[local], value);
        Rc::make_mut(&mut self.known)[local] = true;
    }

    pub fn words(&self, local: LocalId) -> Option<&[Word]> {
        self.known[local].then(|| &self.values.words()[self.places(local)])
    }

    pub fn term(&self, term: Term) -> Option<&[Word]> {
        match term {
            Term::Local(local) => self.words(local),
            Term::Any => None,
        }
    }

    pub fn name(&self, local: LocalId) -> &str {
        &self.layout.locals[local].name
    }

    /// Whether the checker made the local up.
    pub fn is_hidden(&self, local: LocalId) -> bool {
        self.name(local).is_empty() || self.name(local).starts_with('_')
    }

    pub fn value(&self, names: &Names, local: LocalId) -> Option<Value> {
        self.known[local]
            .then(|| names.value(&self.layout.locals[local].ty, &self.values.slice(self.places(local))))
    }

    /// The named ones among these locals that have values.
    pub fn bindings(&self, names: &Names, locals: &[LocalId]) -> Vec<(String, Value)> {
        let named = locals.iter().filter(|&&local| !self.is_hidden(local));
        named.filter_map(|&local| Some((self.name(local).to_owned(), self.value(names, local)?))).collect()
    }

    pub fn outline(&self, atom: &Atom) -> Outline {
        atom.terms.iter().map(|&term| self.term(term).map(Row::from_slice)).collect()
    }

    /// Whose knowledge an atom reads.
    pub fn reader(&self, atom: &Atom) -> Word {
        match atom.source {
            Source::Own => self.holder,
            Source::World => THE_WORLD,
            Source::BeliefsOf(agent) => self.values.words()[self.layout.offsets[agent]],
        }
    }
}

/// A probe, with the locals that have values in its solutions.
pub(super) type Prepared<H> = Rc<(Probe<H>, Rc<[bool]>)>;

impl<H: Host> Prover<'_, H> {
    /// Up to `limit` ways to satisfy some literals. They must outlive the prover, which knows them by address.
    pub(super) fn solutions(
        &mut self,
        frame: &Frame,
        literals: &[Literal],
        limit: usize,
    ) -> Outcome<Vec<Frame>> {
        if literals.is_empty() {
            return Ok(vec![frame.clone()]);
        }
        let (library, agent_type) = (self.library, self.type_of(frame.holder));
        let key = (agent_type, literals.as_ptr(), literals.len(), frame.known.clone());
        let prepared = self.probes.entry(key).or_insert_with(|| {
            let mut unbound: Vec<LocalId> =
                literals.iter().flat_map(|literal| Node::Literal(literal).free_locals()).collect();
            unbound.retain(|&local| !frame.known[local]);
            unbound.sort_unstable();
            unbound.dedup();
            let found: Vec<_> = unbound.iter().copied().filter(|&local| binds(literals, local)).collect();
            let known =
                (0..frame.known.len()).map(|local| frame.known[local] || found.contains(&local)).collect();
            Rc::new((
                Probe::new(library, agent_type, &frame.layout.locals, literals, &unbound, &found),
                known,
            ))
        });
        let (probe, known) = &*prepared.clone();
        let found = self.acting_as(frame.holder, |m| probe.run(m, library, &frame.values, limit))?;
        let (holder, layout) = (frame.holder, &frame.layout);
        Ok(found
            .into_iter()
            .map(|values| Frame { holder, layout: layout.clone(), values, known: known.clone() })
            .collect())
    }

    pub(super) fn solution(&mut self, frame: &Frame, literals: &[Literal]) -> Outcome<Option<Frame>> {
        Ok(self.solutions(frame, literals, 1)?.pop())
    }

    /// `None` for an expression that has no value, as one behind a test that guards it may not.
    pub(super) fn evaluate(&mut self, frame: &Frame, expr: &Expr) -> Option<Values> {
        let (library, agent_type) = (self.library, self.type_of(frame.holder));
        let formula = self.formulas.entry((agent_type, expr));
        let formula =
            formula.or_insert_with(|| Formula::new(library, agent_type, &frame.layout.locals, expr).into());
        let formula = formula.clone();
        self.acting_as(frame.holder, |m| formula.run(m, library, &frame.values)).ok()
    }

    pub(super) fn value(&mut self, frame: &Frame, expr: &Expr) -> Option<Value> {
        self.evaluate(frame, expr).map(|values| self.library.names.value(&expr.ty, &values))
    }

    /// Runs `work` with a living agent as the running one.
    pub fn acting_as<T>(&mut self, holder: Word, work: impl FnOnce(&mut Machine<H>) -> T) -> T {
        let visited = self.m.host.visit(holder);
        self.m.turns = 0;
        let result = work(self.m);
        if visited {
            self.m.host.leave();
        }
        result
    }
}

/// Whether every solution of the literals gives a local a value.
fn binds(literals: &[Literal], local: LocalId) -> bool {
    literals.iter().any(|literal| match &literal.kind {
        LiteralKind::Atom(atom) => atom.locals().any(|other| other == local),
        LiteralKind::Equal(other, _)
        | LiteralKind::InRange { local: other, .. }
        | LiteralKind::InSeq(other, _) => *other == local,
        LiteralKind::Test(_) => false,
        LiteralKind::Or(branches) => branches.iter().all(|branch| binds(branch, local)),
    })
}
