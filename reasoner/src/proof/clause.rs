//! Rules, arranged to be read from head to body.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tenet_kb::{Row, Word};
use tenet_lang::ir::{Atom, Expr, ExprKind, Literal, LiteralKind, Local, LocalId, Node, PredicateId};
use tenet_lang::ir::{Program, Rule, Source, Term, Type};

use super::frame::{Frame, Layout};
use super::{Fact, Prover};
use crate::evaluate::Outline;
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::theory::atoms;
use crate::values::Values;

/// How many bodies the `or`s of one recursive rule may unfold to.
const MOST_BODIES: usize = 4096;
/// A body is solved once for all heads when looking up single ones has wasted this many reads per fact.
const PATIENCE: u64 = 16;
/// That is given up if it has over this many solutions per fact.
const DENSEST_LEDGER: usize = 8;
const SMALL_TABLE: usize = 1024;

pub(super) struct Clause<'l> {
    pub rule: &'l Rule,
    pub layout: Rc<Layout>,
    /// A variable of its own for each column.
    head: Vec<LocalId>,
    /// With the equations of the head's computed columns.
    pub body: Vec<Literal>,
    /// How many of the first literals only match the head's constants.
    pub constants: usize,
    /// The same body, once for each choice among those `or`s through which it recurses.
    pub bodies: Vec<Body>,
}

pub(super) struct Body {
    pub literals: Vec<Literal>,
    /// Its atoms of the head's own stratum. They have no `_`.
    pub recursive: Vec<Atom>,
}

/// How looking up the instances of one body is going.
pub(super) enum Ledger {
    /// The rows read so far that gave no instance.
    Wasted(u64),
    /// Every instance, by its head.
    Complete(FxHashMap<Row, Vec<Frame>>),
    TooDense,
}

impl<'l> Clause<'l> {
    fn new(program: &Program, rule: &'l Rule, stratum: &[PredicateId]) -> Outcome<Self> {
        let (mut locals, mut body) = (rule.locals.clone(), rule.body.literals.clone());
        let (mut head, mut constants) = (Vec::new(), 0);
        for column in &rule.head {
            match column.kind {
                ExprKind::Local(local) if !head.contains(&local) => head.push(local),
                _ => {
                    let local = made_up(&mut locals, &column.ty);
                    let place = if is_constant(column) { 0 } else { body.len() };
                    body.insert(
                        place,
                        Literal { span: column.span, kind: LiteralKind::Equal(local, column.clone()) },
                    );
                    constants += usize::from(is_constant(column));
                    head.push(local);
                }
            }
        }
        let recurses = |atom: &Atom| {
            atom.source == Source::Own && atom.stamp.is_none() && stratum.contains(&atom.predicate)
        };
        let unfolded = unfold(&body, &recurses).ok_or_else(|| {
            Fault::new(
                format!("this rule recurses in over {MOST_BODIES} ways, too many to explain"),
                rule.span,
            )
        })?;
        let bodies = unfolded.into_iter().map(|mut literals| {
            let mut recursive = Vec::new();
            for literal in &mut literals {
                if let LiteralKind::Atom(atom) = &mut literal.kind
                    && recurses(atom)
                {
                    name_wildcards(program, atom, &mut locals);
                    recursive.push(atom.clone());
                }
            }
            Body { literals, recursive }
        });
        let bodies = bodies.collect();
        Ok(Clause { rule, layout: Layout::new(program, locals), head, body, constants, bodies })
    }

    /// A frame in which the head fits an outline.
    pub fn aimed_at(&self, holder: Word, outline: &Outline) -> Frame {
        let mut frame = Frame::new(holder, &self.layout);
        for (&local, words) in self.head.iter().zip(outline) {
            words.iter().for_each(|words| frame.bind(local, &Values::of_words(words)));
        }
        frame
    }

    fn head_of(&self, frame: &Frame) -> Row {
        self.head.iter().filter_map(|&local| frame.words(local)).flatten().copied().collect()
    }
}

fn is_constant(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(expr.kind, Word(_) | Float(_) | Text(_) | Global(_) | SelfAgent | World | Instance(_, None))
}

fn made_up(locals: &mut Vec<Local>, ty: &Type) -> LocalId {
    locals.push(Local { name: "".into(), ty: ty.clone() });
    locals.len() - 1
}

/// Gives each `_` of an atom a variable, and returns those.
pub(super) fn name_wildcards(program: &Program, atom: &mut Atom, locals: &mut Vec<Local>) -> Vec<LocalId> {
    let first = locals.len();
    for (term, column) in atom.terms.iter_mut().zip(&program.predicates[atom.predicate].columns) {
        if *term == Term::Any {
            *term = Term::Local(made_up(locals, &column.ty));
        }
    }
    (first..locals.len()).collect()
}

/// `None` if there are too many.
fn unfold(literals: &[Literal], recurses: &impl Fn(&Atom) -> bool) -> Option<Vec<Vec<Literal>>> {
    let mut bodies = vec![Vec::new()];
    for literal in literals {
        match &literal.kind {
            LiteralKind::Or(branches) if atoms(Node::Literal(literal)).into_iter().any(recurses) => {
                let endings = branches.iter().map(|branch| unfold(branch, recurses));
                let endings = endings.collect::<Option<Vec<_>>>()?.concat();
                (bodies.len() * endings.len() <= MOST_BODIES).then_some(())?;
                let longer =
                    bodies.iter().flat_map(|body| endings.iter().map(move |end| [&body[..], end].concat()));
                bodies = longer.collect();
            }
            _ => bodies.iter_mut().for_each(|body| body.push(literal.clone())),
        }
    }
    Some(bodies)
}

impl<'l, H: Host> Prover<'l, H> {
    /// The rules that a holder has for a predicate, as written.
    pub(super) fn clauses(&mut self, holder: Word, predicate: PredicateId) -> Outcome<Rc<[Clause<'l>]>> {
        let (program, agent_type) = (self.library.program(), self.type_of(holder));
        if let Some(clauses) = self.clauses.get(&(agent_type, predicate)) {
            return Ok(clauses.clone());
        }
        let strata = &program.agent_types[agent_type].strata;
        let mut clauses = Vec::new();
        if let Some(stratum) = strata.iter().find(|stratum| stratum.predicates.contains(&predicate)) {
            for rule in
                stratum.rules.iter().map(|&id| &program.rules[id]).filter(|it| it.predicate == predicate)
            {
                clauses.push(Clause::new(program, rule, &stratum.predicates)?);
            }
        }
        Ok(self.clauses.entry((agent_type, predicate)).or_insert(clauses.into()).clone())
    }

    /// Up to `limit` ways in which a body gives a fact.
    ///
    /// A head such as `n(X + 1)` cannot be looked up backwards, and trying that for each link of a chain would
    /// take quadratic time. So a body that wastes much effort is solved once, forwards.
    pub(super) fn instances(
        &mut self,
        fact: &Fact,
        clause: &Clause,
        body: &Body,
        limit: usize,
    ) -> Outcome<Vec<Frame>> {
        let key = (fact.holder, body as *const Body);
        if let Some(Ledger::Complete(all)) = self.ledgers.get(&key) {
            return Ok(all.get(&fact.row).into_iter().flatten().take(limit).cloned().collect());
        }
        let holdings = self.living_holdings(fact.holder, fact.predicate)?;
        let (size, before) = (holdings.visible.rows().len().max(SMALL_TABLE), self.m.effort);
        let aimed = clause.aimed_at(fact.holder, &holdings.outline(&fact.row));
        let found = self.solutions(&aimed, &body.literals, limit)?;
        let useful = 4 * body.literals.len() * (found.len() + 1);
        if let Ledger::Wasted(wasted) = self.ledgers.entry(key).or_insert(Ledger::Wasted(0)) {
            *wasted += (self.m.effort - before).saturating_sub(useful as u64);
            if *wasted > PATIENCE * size as u64 {
                let ledger = self.ledger(fact.holder, clause, body, DENSEST_LEDGER * size)?;
                self.ledgers.insert(key, ledger);
            }
        }
        Ok(found)
    }

    fn ledger(&mut self, holder: Word, clause: &Clause, body: &Body, limit: usize) -> Outcome<Ledger> {
        let found = self.solutions(&Frame::new(holder, &clause.layout), &body.literals, limit)?;
        if found.len() >= limit {
            return Ok(Ledger::TooDense);
        }
        let mut all: FxHashMap<Row, Vec<Frame>> = FxHashMap::default();
        found.into_iter().for_each(|frame| all.entry(clause.head_of(&frame)).or_default().push(frame));
        Ok(Ledger::Complete(all))
    }
}
