//! Proofs, searched for on request: why a condition holds, or what is missing.
//!
//! Nothing is recorded during a run. The prover reads the program's rules backwards against the facts that hold,
//! as an observer, with the executor and the planner that derived those facts.

mod clause;
mod counterexample;
mod frame;
mod missing;
mod origin;
mod premises;
mod readings;
mod support;
mod tree;
mod wording;

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tenet_kb::{Row, Word};
use tenet_lang::ir::{AgentTypeId, Condition, Expr, Literal, LiteralKind, PredicateId, PredicateKind, Query};
use tenet_lang::ir::{RoutineId, Standing, WORLD};
use tenet_lang::{Sources, Span};

use self::clause::{Body, Clause, Ledger, name_wildcards};
use self::frame::{Frame, Layout, Prepared};
use self::support::Support;
pub use self::tree::{Basis, Contradiction, Gap, Link, Others, Proof, Role, Step, StepId};
use crate::bits::Bits;
use crate::evaluate::{Holdings, Outline, PreparedQuery};
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::Machine;
use crate::plan::Formula;
use crate::roster::THE_WORLD;
use crate::value::Time;

/// How many solutions, contributors or near misses are shown.
const FEW: usize = 3;
/// How many rules deep the search for what is missing goes.
const LEVELS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fact {
    pub holder: Word,
    pub predicate: PredicateId,
    pub row: Row,
}

/// A step that only the kernel can explain.
#[derive(Clone, Debug)]
pub struct KernelFact {
    pub step: StepId,
    pub predicate: PredicateId,
    pub outline: Outline,
    pub holds: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// Derived facts are proved.
    Full,
    /// They are only named.
    Brief,
}

/// A query in which each `_` of an atom tells solutions apart.
pub struct Inquiry(Query);

impl Inquiry {
    pub fn new<H: Host>(library: &Library<H>, query: &Query) -> Self {
        let mut query = query.clone();
        let Condition { literals, named, .. } = &mut query.search.condition;
        for literal in literals {
            if let LiteralKind::Atom(atom) = &mut literal.kind {
                named.extend(name_wildcards(library.program(), atom, &mut query.locals));
            }
        }
        Inquiry(query)
    }
}

type ProbeKey = (AgentTypeId, *const Literal, usize, Rc<[bool]>);

/// Builds one proof. For use while observing.
pub struct Prover<'l, H> {
    m: &'l mut Machine<H>,
    library: &'l Library<H>,
    query: &'l Query,
    sources: &'l Sources,
    /// The predicates on which the world has a say.
    judged: Bits,
    pub steps: Vec<Step>,
    /// The step of each fact that holds, in the order met.
    pub facts: Vec<(Fact, StepId)>,
    steps_of: FxHashMap<Fact, StepId>,
    /// The facts that have been or will be proved, and those still to be.
    wanted: FxHashSet<StepId>,
    unproved: VecDeque<(Fact, StepId)>,
    kernel_steps: FxHashMap<(PredicateId, Outline), StepId>,
    unexplained: VecDeque<KernelFact>,
    explored: FxHashSet<(Word, PredicateId, Outline)>,
    /// The finished step of each missing fact, by its holder and its text.
    gaps: FxHashMap<(Word, String), StepId>,
    supports: FxHashMap<Fact, Support>,

    holdings: FxHashMap<(Word, PredicateId), Holdings<'l>>,
    clauses: FxHashMap<(AgentTypeId, PredicateId), Rc<[Clause<'l>]>>,
    ledgers: FxHashMap<(Word, *const Body), Ledger>,
    probes: FxHashMap<ProbeKey, Prepared<H>>,
    formulas: FxHashMap<(AgentTypeId, *const Expr), Rc<Formula<H>>>,
    places: FxHashMap<(RoutineId, Word, PredicateId), FxHashMap<Row, Span>>,
}

impl<'l, H: Host> Prover<'l, H> {
    pub fn new(m: &'l mut Machine<H>, library: &'l Library<H>, inquiry: &'l Inquiry, judged: Bits) -> Self {
        Prover {
            m,
            library,
            query: &inquiry.0,
            sources: &inquiry.0.sources,
            judged,
            steps: Vec::new(),
            facts: Vec::new(),
            steps_of: FxHashMap::default(),
            wanted: FxHashSet::default(),
            unproved: VecDeque::new(),
            kernel_steps: FxHashMap::default(),
            unexplained: VecDeque::new(),
            explored: FxHashSet::default(),
            gaps: FxHashMap::default(),
            supports: FxHashMap::default(),
            holdings: FxHashMap::default(),
            clauses: FxHashMap::default(),
            ledgers: FxHashMap::default(),
            probes: FxHashMap::default(),
            formulas: FxHashMap::default(),
            places: FxHashMap::default(),
        }
    }

    pub fn machine(&mut self) -> &mut Machine<H> {
        self.m
    }

    /// Answers the inquiry for the running agent. The steps are complete once [`Self::next_kernel_fact`] has no
    /// more to give, and [`Self::finish`] then puts them into the proof.
    pub fn begin(&mut self) -> Outcome<Proof> {
        let (library, query, asker) = (self.library, self.query, self.m.host.mind().me);
        let (condition, blank) = (
            &query.search.condition,
            Frame::new(asker, &Layout::new(library.program(), query.locals.clone())),
        );
        let (mut firsts, mut solutions, mut roots) = (Vec::new(), 0, Vec::new());
        self.m.solve(library, &PreparedQuery::new(library, query), |values| {
            firsts.extend((solutions < FEW).then(|| values.clone()));
            solutions += 1;
        })?;
        for values in firsts {
            let (mut frame, mut start) = (blank.clone(), 0);
            for &local in &condition.named {
                let end = start + frame.places(local).len();
                frame.bind(local, &values.slice(std::mem::replace(&mut start, end)..end));
            }
            if let Some(frame) = self.solution(&frame, &condition.literals)? {
                roots.push(self.root(&frame, condition)?);
            }
        }
        if solutions == 0 {
            roots.push(self.failure(&blank, condition.span, &condition.literals, LEVELS)?);
        }
        let (time, question) = (Time(self.m.now), self.text(condition.span));
        Ok(Proof { time, question, asker: self.name_of(asker), solutions, roots, steps: Vec::new() })
    }

    /// A question that is a negation asks what is missing.
    fn root(&mut self, frame: &Frame, condition: &'l Condition) -> Outcome<StepId> {
        let step = self.conjunction(frame, condition, Detail::Full)?;
        if let [only] = &condition.literals[..]
            && let Some(denied) = premises::denied(only)
        {
            let cause = self.failure(frame, denied.span, &denied.literals, LEVELS)?;
            self.steps[step].links.push(Role::Premise.to(cause));
        }
        Ok(step)
    }

    /// Proves what is left to prove, and then gives a step that the kernel has to fill in.
    pub fn next_kernel_fact(&mut self) -> Outcome<Option<KernelFact>> {
        while let Some((fact, step)) = self.unproved.pop_front() {
            self.prove(&fact, step)?;
        }
        Ok(self.unexplained.pop_front())
    }

    pub fn finish(mut self, proof: Proof) -> Proof {
        tree::cut_cycles(&mut self.steps);
        Proof { steps: self.steps, ..proof }
    }

    /// The step of a list's condition, whether or not it holds. `keyword` is what stands before it.
    pub fn condition(&mut self, agent: Word, keyword: &str, standing: &'l Standing) -> Outcome<StepId> {
        let blank = Frame::new(agent, &Layout::new(self.library.program(), standing.locals.clone()));
        let Condition { span, ref literals, .. } = standing.condition;
        let claim = format!("{keyword} {}", self.text(span));
        let step = self.step(agent, claim, true, Basis::Condition(span));
        let step = match self.solution(&blank, literals)? {
            Some(frame) => Step { links: self.premises(&frame, literals, Detail::Full)?, ..step },
            None => {
                let attempt = self.attempt(&blank, literals, LEVELS - 1)?;
                Step { links: attempt.links, others: attempt.others, holds: false, ..step }
            }
        };
        Ok(self.add(step))
    }

    /// The step of a fact that the kernel keeps. It is explained later, and once.
    pub fn kernel_step(&mut self, predicate: PredicateId, outline: Outline, holds: bool) -> StepId {
        if let Some(&step) = self.kernel_steps.get(&(predicate, outline.clone())) {
            return step;
        }
        let basis = Basis::Kernel { reason: String::new(), since: None, place: None };
        let step = self.add(self.step(THE_WORLD, self.outline_text(predicate, &outline), holds, basis));
        self.kernel_steps.insert((predicate, outline.clone()), step);
        self.unexplained.push_back(KernelFact { step, predicate, outline, holds });
        step
    }

    /// The one step of a fact that holds.
    fn fact(&mut self, mut fact: Fact, detail: Detail) -> Outcome<StepId> {
        let kind = self.library.program().predicates[fact.predicate].kind;
        if kind == PredicateKind::Relation {
            fact.holder = THE_WORLD;
        }
        let holdings = self.living_holdings(fact.holder, fact.predicate)?;
        if !matches!(kind, PredicateKind::Fact | PredicateKind::Relation) {
            return Ok(self.kernel_step(fact.predicate, holdings.outline(&fact.row), true));
        }
        let step = self.steps_of.get(&fact).copied().unwrap_or_else(|| {
            let basis = holdings.stamp(&fact.row).map_or(Basis::Derived, |stamp| self.origin(&fact, stamp));
            let claim = self.library.names.fact(fact.predicate, &fact.row);
            let step = self.add(self.step(fact.holder, claim, true, basis));
            self.steps_of.insert(fact.clone(), step);
            self.facts.push((fact.clone(), step));
            step
        });
        if detail == Detail::Full && self.steps[step].basis == Basis::Derived && self.wanted.insert(step) {
            self.unproved.push_back((fact, step));
        }
        Ok(step)
    }

    fn prove(&mut self, fact: &Fact, step: StepId) -> Outcome<()> {
        let Support::Instance { clause, body, frame } = self.support(fact)? else {
            self.steps[step].basis = Basis::Outlived;
            return Ok(());
        };
        let clause = &self.clauses(fact.holder, fact.predicate)?[clause];
        self.steps[step].links = self.premises(&frame, &clause.bodies[body].literals, Detail::Full)?;
        self.steps[step].values = frame.bindings(&self.library.names, &clause.rule.body.named);
        self.steps[step].basis = Basis::Rule(clause.rule.span);
        Ok(())
    }

    fn step(&self, holder: Word, claim: String, holds: bool, basis: Basis) -> Step {
        let (holder, others) = (self.name_of(holder), Others::default());
        Step { claim, holds, holder, basis, values: Vec::new(), links: Vec::new(), others, error: None }
    }

    fn add(&mut self, step: Step) -> StepId {
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn living_holdings(&mut self, holder: Word, predicate: PredicateId) -> Outcome<Holdings<'l>> {
        if let Some(holdings) = self.holdings.get(&(holder, predicate)) {
            return Ok(holdings.clone());
        }
        let knowledge = self.m.observe_living(self.library, holder, &[predicate])?;
        let holdings = Holdings::new(self.library.theory(self.type_of(holder)), &knowledge, predicate);
        self.holdings.insert((holder, predicate), holdings.clone());
        Ok(holdings)
    }

    fn type_of(&self, holder: Word) -> AgentTypeId {
        self.library.names.roster().type_of(holder).unwrap_or(WORLD)
    }

    fn name_of(&self, holder: Word) -> Option<tenet_lang::ir::Name> {
        (holder != THE_WORLD).then(|| self.library.names.roster().name(holder).into())
    }
}
