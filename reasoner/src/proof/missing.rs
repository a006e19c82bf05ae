//! Why a literal or a fact does not hold.

use tenet_kb::{Row, Word};
use tenet_lang::Span;
use tenet_lang::ir::{Atom, Literal, LiteralKind, PredicateId, PredicateKind, Type};

use super::frame::Frame;
use super::premises::{asserted, denied};
use super::tree::{Basis, Gap, Link, Others, Role, Step, StepId};
use super::{Detail, FEW, Fact, Prover};
use crate::evaluate::Outline;
use crate::fault::Outcome;
use crate::host::Host;
use crate::roster::{NONE, THE_WORLD};

/// How many bindings are compared to find the one that comes nearest.
pub(super) const CANDIDATES: usize = 1000;

/// How far some literals can be satisfied.
pub(super) struct Attempt {
    pub frame: Frame,
    /// The literals that hold, and then the one that does not.
    pub links: Vec<Link>,
    pub others: Others,
    pub succeeded: bool,
}

/// A fact that does not hold.
struct Wanted {
    holder: Word,
    predicate: PredicateId,
    outline: Outline,
}

impl<H: Host> Prover<'_, H> {
    /// Satisfies the longest prefix of some literals, and looks `levels` rules deep into the one after it.
    pub(super) fn attempt(&mut self, frame: &Frame, literals: &[Literal], levels: usize) -> Outcome<Attempt> {
        let mut passed = 0;
        while passed < literals.len() && self.solution(frame, &literals[..=passed])?.is_some() {
            passed += 1;
        }
        let (prefix, culprit) = (&literals[..passed], literals.get(passed));
        let candidates = self.solutions(frame, prefix, if culprit.is_some() { CANDIDATES } else { 1 })?;
        let others =
            Others { count: candidates.len().saturating_sub(1), at_least: candidates.len() == CANDIDATES };
        let gaps = candidates.into_iter().map(|candidate| {
            (
                culprit.and_then(|culprit| self.shortfall(&candidate, culprit)).unwrap_or(f64::INFINITY),
                candidate,
            )
        });
        let frame = gaps
            .min_by(|(a, _), (b, _)| a.total_cmp(b))
            .map_or_else(|| frame.clone(), |(_, nearest)| nearest);
        let mut links = self.premises(&frame, prefix, Detail::Brief)?;
        if let Some(culprit) = culprit {
            links.push(Role::Premise.to(crate::deeper(|| self.refutation(&frame, culprit, levels))?));
        }
        Ok(Attempt { frame, links, others, succeeded: culprit.is_none() })
    }

    /// One step for literals that have no solution.
    pub(super) fn failure(
        &mut self,
        frame: &Frame,
        span: Span,
        literals: &[Literal],
        levels: usize,
    ) -> Outcome<StepId> {
        let Attempt { links, others, .. } = self.attempt(frame, literals, levels)?;
        let is_compound = links.len() > 1;
        let step = self.compound(frame, span, literals, false, links);
        if is_compound {
            self.steps[step].others = others;
        }
        Ok(step)
    }

    fn refutation(&mut self, frame: &Frame, literal: &Literal, levels: usize) -> Outcome<StepId> {
        match (&literal.kind, asserted(literal), denied(literal)) {
            (LiteralKind::Atom(atom), ..) => self.missing(frame, atom, levels),
            (LiteralKind::Or(branches), ..) => {
                let links = branches.iter().map(|branch| {
                    let span =
                        branch.iter().map(|literal| literal.span).reduce(Span::to).unwrap_or(literal.span);
                    self.failure(frame, span, branch, levels).map(|step| Role::Premise.to(step))
                });
                let links = links.collect::<Outcome<_>>()?;
                Ok(self.compound(frame, literal.span, std::slice::from_ref(literal), false, links))
            }
            (_, Some(condition), _) => self.failure(frame, condition.span, &condition.literals, levels),
            (.., Some(condition)) => {
                let step = self.negation(frame, literal, condition, false);
                self.steps[step].links = self.evidence(frame, condition, Detail::Full)?;
                Ok(step)
            }
            _ => self.evaluated(frame, literal, false, Detail::Brief),
        }
    }

    fn missing(&mut self, frame: &Frame, atom: &Atom, levels: usize) -> Outcome<StepId> {
        let (holder, predicate, outline) = (frame.reader(atom), atom.predicate, frame.outline(atom));
        let (claim, kind) = (self.atom_text(frame, atom), self.library.program().predicates[predicate].kind);
        if let Some(&step) = self.gaps.get(&(holder, claim.clone())) {
            return Ok(step);
        }
        let mut wanted = Wanted { holder, predicate, outline };
        let alike = self.m.holdings(self.library, holder, predicate)?.map(|it| it.first(&wanted.outline));
        let (gap, links) = match (alike, kind) {
            (None, _) => (Gap::Dead, Vec::new()),
            (Some(Some(row)), _) => (Gap::Mismatch, vec![self.mention(&wanted, row, Role::Closest)?]),
            (_, PredicateKind::Fact) => self.gap(&wanted, levels)?,
            (_, PredicateKind::Relation) => self.relation_gap(&mut wanted, levels)?,
            _ => return Ok(self.kernel_step(predicate, wanted.outline, false)),
        };
        let step = self.step(wanted.holder, claim.clone(), false, Basis::Missing(gap));
        let step = self.add(Step { links, ..step });
        self.gaps
            .extend((!matches!(gap, Gap::Repeated | Gap::Unexplored)).then_some(((holder, claim), step)));
        Ok(step)
    }

    /// A relation's facts are the world's, so the search goes on there.
    fn relation_gap(&mut self, wanted: &mut Wanted, levels: usize) -> Outcome<(Gap, Vec<Link>)> {
        if let Some(row) = self.living_holdings(THE_WORLD, wanted.predicate)?.first(&wanted.outline) {
            return Ok((Gap::NotNamed, vec![self.mention(wanted, row, Role::Closest)?]));
        }
        wanted.holder = THE_WORLD;
        let columns = self.library.program().predicates[wanted.predicate].columns.iter().zip(&wanted.outline);
        let mut parties =
            columns.filter(|(column, _)| matches!(column.ty, Type::Agent(_))).flat_map(|(_, it)| it);
        if parties.any(|party| party[0] != NONE && !self.m.host.is_alive(party[0])) {
            return Ok((Gap::Dead, Vec::new()));
        }
        self.gap(wanted, levels)
    }

    fn gap(&mut self, wanted: &Wanted, levels: usize) -> Outcome<(Gap, Vec<Link>)> {
        let Wanted { holder, predicate, ref outline } = *wanted;
        let (holdings, declared) =
            (self.living_holdings(holder, predicate)?, &self.library.program().predicates[predicate]);
        let has_rules = !self.clauses(holder, predicate)?.is_empty();
        let rival = holdings.rival(declared, outline);
        if has_rules && rival.is_none() && !self.may_explore(wanted, levels) {
            let is_repeated = self.explored.contains(&(holder, predicate, outline.clone()));
            return Ok((if is_repeated { Gap::Repeated } else { Gap::Unexplored }, Vec::new()));
        }
        let mut links = Vec::new();
        let gap = match rival {
            Some(row) => {
                links.push(Role::Instead.to(self.fact(Fact { holder, predicate, row }, Detail::Full)?));
                if declared.best.is_some() { Gap::NotBest } else { Gap::Replaced }
            }
            None if has_rules => Gap::NotDerived,
            None => Gap::NotStored,
        };
        if gap == Gap::NotDerived || has_rules && self.may_explore(wanted, levels) {
            links.extend(self.attempts(wanted, levels - 1)?);
        }
        if links.is_empty() {
            for row in holdings.closest(outline, FEW) {
                links.push(self.mention(wanted, row, Role::Closest)?);
            }
        }
        Ok((gap, links))
    }

    /// The rules of a missing fact are tried once.
    fn may_explore(&mut self, wanted: &Wanted, levels: usize) -> bool {
        levels > 0 && self.explored.insert((wanted.holder, wanted.predicate, wanted.outline.clone()))
    }

    /// A step for each rule whose head fits.
    fn attempts(&mut self, wanted: &Wanted, levels: usize) -> Outcome<Vec<Link>> {
        let mut attempts = Vec::new();
        for clause in self.clauses(wanted.holder, wanted.predicate)?.iter() {
            let (aimed, span) = (clause.aimed_at(wanted.holder, &wanted.outline), clause.rule.span);
            if self.solution(&aimed, &clause.body[..clause.constants])?.is_some() {
                let Attempt { frame, links, others, succeeded } =
                    self.attempt(&aimed, &clause.body, levels)?;
                let values = frame.bindings(&self.library.names, &clause.rule.body.named);
                let step = self.step(wanted.holder, self.text(span), succeeded, Basis::Attempt(span));
                attempts.push(Role::Premise.to(self.add(Step { links, others, values, ..step })));
            }
        }
        Ok(attempts)
    }

    fn mention(&mut self, wanted: &Wanted, row: Row, role: Role) -> Outcome<Link> {
        let fact = Fact { holder: wanted.holder, predicate: wanted.predicate, row };
        Ok(role.to(self.fact(fact, Detail::Brief)?))
    }
}
