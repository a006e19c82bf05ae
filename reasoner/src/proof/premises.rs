//! The steps of literals that hold.

use tenet_kb::Row;
use tenet_lang::Span;
use tenet_lang::ir::{Atom, Condition, Expr, ExprKind, Literal, LiteralKind, PredicateKind, UnaryOp, WORLD};

use super::frame::Frame;
use super::readings::is_plain;
use super::tree::{Basis, Link, Role, Step, StepId};
use super::wording::type_check;
use super::{Detail, Fact, Prover};
use crate::fault::{Fault, Outcome};
use crate::host::Host;

impl<H: Host> Prover<'_, H> {
    /// The steps of literals that a frame satisfies, less those that only the checker cares about.
    pub(super) fn premises(
        &mut self,
        frame: &Frame,
        literals: &[Literal],
        detail: Detail,
    ) -> Outcome<Vec<Link>> {
        let mut links = Vec::new();
        for literal in literals {
            if self.is_plumbing(frame, literal) {
                continue;
            }
            match (&literal.kind, asserted(literal), denied(literal)) {
                (LiteralKind::Atom(atom), ..) => {
                    links.push(Role::Premise.to(self.atom(frame, atom, literal.span, detail)?))
                }
                (LiteralKind::Or(branches), ..) => links.extend(self.first_branch(frame, branches, detail)?),
                (_, Some(condition), _) => links.extend(self.evidence(frame, condition, detail)?),
                (.., Some(condition)) => {
                    links.push(Role::Premise.to(self.negation(frame, literal, condition, true)))
                }
                _ => links.push(Role::Premise.to(self.evaluated(frame, literal, true, detail)?)),
            }
        }
        Ok(links)
    }

    /// The premises of a condition's first solution, if it has one.
    pub(super) fn evidence(
        &mut self,
        frame: &Frame,
        condition: &Condition,
        detail: Detail,
    ) -> Outcome<Vec<Link>> {
        self.first_branch(frame, std::slice::from_ref(&condition.literals), detail)
    }

    /// One step for literals that a frame satisfies.
    pub(super) fn conjunction(
        &mut self,
        frame: &Frame,
        condition: &Condition,
        detail: Detail,
    ) -> Outcome<StepId> {
        let links = self.premises(frame, &condition.literals, detail)?;
        Ok(self.compound(frame, condition.span, &condition.literals, true, links))
    }

    /// A step above some links, unless there is just one.
    pub(super) fn compound(
        &mut self,
        frame: &Frame,
        span: Span,
        literals: &[Literal],
        holds: bool,
        links: Vec<Link>,
    ) -> StepId {
        if let [only] = links[..] {
            return only.step;
        }
        let step = self.step(frame.holder, self.filled_in(frame, span, literals), holds, Basis::Compound);
        self.add(Step { links, ..step })
    }

    pub(super) fn negation(
        &mut self,
        frame: &Frame,
        literal: &Literal,
        denied: &Condition,
        holds: bool,
    ) -> StepId {
        let claim = match &denied.literals[..] {
            [Literal { kind: LiteralKind::Atom(atom), .. }] => {
                format!("not {}", self.sourced_text(frame, atom))
            }
            _ => self.filled_in(frame, literal.span, std::slice::from_ref(literal)),
        };
        let error = holds.then(|| self.contradiction(frame, &denied.literals)).flatten();
        self.add(Step { error, ..self.step(frame.holder, claim, holds, Basis::Negation) })
    }

    fn first_branch(
        &mut self,
        frame: &Frame,
        branches: &[Vec<Literal>],
        detail: Detail,
    ) -> Outcome<Vec<Link>> {
        for branch in branches {
            if let Some(frame) = self.solution(frame, branch)? {
                return crate::deeper(|| self.premises(&frame, branch, detail));
            }
        }
        Ok(Vec::new())
    }

    fn atom(&mut self, frame: &Frame, atom: &Atom, span: Span, detail: Detail) -> Outcome<StepId> {
        let holder = frame.reader(atom);
        let (holdings, outline) = (self.living_holdings(holder, atom.predicate)?, frame.outline(atom));
        let row = match (atom.stamp, &holdings.stored) {
            (Some(terms), Some(stored)) => holdings.find(stored, &outline, |row: &Row| {
                let stamp = holdings.stamp(row).map(|stamp| [stamp.at, stamp.from]).unwrap_or_default();
                terms
                    .iter()
                    .zip(stamp)
                    .all(|(&term, word)| frame.term(term).is_none_or(|given| given == [word]))
            }),
            _ => holdings.first(&outline),
        };
        let row = row.ok_or_else(|| Fault::new("this held a moment ago, and cannot be found again", span))?;
        self.fact(Fact { holder, predicate: atom.predicate, row }, detail)
    }

    /// Whether a literal that holds would tell a reader nothing: it computes an argument, narrows a type, or
    /// finds the agent of a `believes`.
    fn is_plumbing(&self, frame: &Frame, literal: &Literal) -> bool {
        match &literal.kind {
            LiteralKind::Equal(local, value) => frame.is_hidden(*local) && is_plain(value),
            LiteralKind::Atom(atom) => {
                self.library.program().predicates[atom.predicate].kind == PredicateKind::Living(WORLD)
            }
            _ => type_check(literal).is_some(),
        }
    }
}

/// `C`, if the literal is a condition that is used as a value.
pub(super) fn asserted(literal: &Literal) -> Option<&Condition> {
    match &literal.kind {
        LiteralKind::Test(Expr { kind: ExprKind::Holds(condition), .. }) => Some(condition),
        _ => None,
    }
}

/// `C`, if the literal is `not C`.
pub(super) fn denied(literal: &Literal) -> Option<&Condition> {
    let LiteralKind::Test(Expr { kind: ExprKind::Unary(UnaryOp::Not, inner), .. }) = &literal.kind else {
        return None;
    };
    if let ExprKind::Holds(condition) = &inner.kind { Some(condition) } else { None }
}
