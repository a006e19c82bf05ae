//! The last step in lowering a condition: puts its literals in a safe order.

use std::collections::BTreeSet;

use super::Lowerer;
use super::select::compared_with_none;
use crate::check::types::fits;
use crate::ir::{BinaryOp, Condition, Expr, ExprKind, Literal, LiteralKind, LocalId, Node, Term, Type};
use crate::{Diagnostic, Span};

type Unbound = BTreeSet<LocalId>;

/// A literal that waits for its place.
pub(super) enum Step {
    /// Literals of one meaning that need different variables. The first that can be tried is taken.
    Any(Vec<Literal>),
    Or(Span, Vec<Vec<Step>>),
}

impl Step {
    pub fn one(span: Span, kind: LiteralKind) -> Step {
        Step::Any(vec![Literal { span, kind }])
    }
}

impl Lowerer<'_> {
    pub(super) fn schedule(&mut self, steps: &[Step], condition: &Condition) -> Option<Vec<Literal>> {
        let mut unbound: Unbound = condition.named.iter().chain(&condition.hidden).copied().collect();
        self.order(steps, &mut unbound, &condition.named).or_else(|| {
            let stuck = condition.named.iter().find(|local| unbound.contains(local));
            let entry = stuck.map(|&local| &self.frame.entries[local]);
            let (name, span) = entry.map_or(("_", condition.span), |entry| (&entry.name, entry.span));
            let title = format!("no order of these literals binds `{name}` before it is needed");
            self.fail(Diagnostic::error(title, span))
        })
    }

    /// The literals as written, except that each waits for its variables.
    fn order(&self, steps: &[Step], unbound: &mut Unbound, named: &[LocalId]) -> Option<Vec<Literal>> {
        let (mut waiting, mut literals) = (Vec::new(), Vec::new());
        for step in steps {
            let mut next = waiting.len();
            waiting.push(step);
            while let Some(&step) = waiting.get(next) {
                let before = unbound.len();
                match self.try_step(step, unbound, named) {
                    Some(placed) => {
                        literals.extend(placed);
                        waiting.remove(next);
                        next = if unbound.len() < before { 0 } else { next };
                    }
                    None => next += 1,
                }
            }
        }
        waiting.is_empty().then_some(literals)
    }

    /// The step's literals, if it can be tried now.
    fn try_step(&self, step: &Step, unbound: &mut Unbound, named: &[LocalId]) -> Option<Vec<Literal>> {
        match step {
            Step::Any(ways) => {
                let literal =
                    ways.iter().find(|way| needs(way).iter().all(|local| !unbound.contains(local)))?;
                let newly_bound = self.binds(literal).into_iter().filter(|(local, _)| unbound.remove(local));
                let checks = newly_bound.filter_map(|(local, ty)| self.type_check(local, &ty, literal.span));
                Some([literal.clone()].into_iter().chain(checks).collect())
            }
            Step::Or(span, branches) => {
                let mut left = vec![unbound.clone(); branches.len()];
                let ordered =
                    branches.iter().zip(&mut left).map(|(branch, left)| self.order(branch, left, named));
                let branches = ordered.collect::<Option<Vec<_>>>()?;
                let agree = |local| left.iter().all(|one| one.contains(local) == left[0].contains(local));
                named.iter().all(agree).then(|| {
                    unbound.retain(|local| left.iter().any(|left| left.contains(local)));
                    vec![Literal { span: *span, kind: LiteralKind::Or(branches) }]
                })
            }
        }
    }

    /// The locals that a literal can bind, each with the type of the values that it gives.
    fn binds(&self, literal: &Literal) -> Vec<(LocalId, Type)> {
        match &literal.kind {
            LiteralKind::Atom(atom) => (atom.terms.iter().chain(atom.stamp.iter().flatten()).enumerate())
                .filter_map(|(number, term)| match term {
                    Term::Local(local) => Some((*local, self.column_type(atom.predicate, number))),
                    Term::Any => None,
                })
                .collect(),
            LiteralKind::Equal(local, value) => vec![(*local, value.ty.clone())],
            LiteralKind::InRange { local, .. } => vec![(*local, Type::Int)],
            LiteralKind::InSeq(local, Expr { ty: Type::Seq(element), .. }) => {
                vec![(*local, Type::clone(element))]
            }
            _ => Vec::new(),
        }
    }

    /// A variable may owe its agent type to a later literal. What comes between relies on that type, so
    /// it is tested as soon as the variable is bound.
    fn type_check(&self, local: LocalId, given: &Type, span: Span) -> Option<Literal> {
        let wanted = self.type_of(local);
        let &Type::Agent(Some(ty)) = wanted else { return None };
        if fits(self.program, given, wanted) || self.frame.entries[local].name.is_empty() {
            return None;
        }
        let agent = Expr::typed(ExprKind::Local(local), Type::Agent(None), span);
        let is_of_type = Expr::typed(ExprKind::Is(Box::new(agent.clone()), ty), Type::Bool, span);
        let test = Expr::binary(
            BinaryOp::Or,
            is_of_type,
            compared_with_none(BinaryOp::Equal, agent),
            Type::Bool,
            span,
        );
        Some(Literal { span, kind: LiteralKind::Test(test) })
    }
}

fn needs(literal: &Literal) -> Vec<LocalId> {
    match &literal.kind {
        LiteralKind::Atom(atom) => atom.believer().into_iter().collect(),
        _ => Node::Literal(literal).children().into_iter().flat_map(Node::free_locals).collect(),
    }
}
