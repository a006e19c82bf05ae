//! Chooses the order in which literals are joined.
//!
//! Tests come as soon as they can, then the atom that is most narrowly looked up. A literal that can raise
//! an error waits for all that are written before it.

use tenet_lang::ir::{AggregateOp, BinaryOp, Builtin, Expr, ExprKind, Literal, LiteralKind, LocalId, Node};
use tenet_lang::ir::{Program, Term, UnaryOp};

use crate::theory::inputs_of;

pub(super) struct Planner<'l> {
    waiting: Vec<Waiting<'l>>,
    pub unbound: Vec<LocalId>,
    /// Draws and effects happen in the order written.
    pub as_written: bool,
    /// The literal to take before any other that has several bindings.
    pub lead: Option<&'l Literal>,
}

struct Waiting<'l> {
    literal: &'l Literal,
    locals: Vec<LocalId>,
    inputs: Vec<LocalId>,
    can_fail: bool,
}

/// Better ones are less.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    AtMostOneBinding,
    Lead,
    /// With the number of columns that are looked up, negated.
    Lookup(isize),
    Enumeration,
}

impl<'l> Planner<'l> {
    pub fn new(
        program: &Program,
        literals: impl IntoIterator<Item = &'l Literal>,
        unbound: Vec<LocalId>,
    ) -> Self {
        let waiting: Vec<_> = literals.into_iter().map(Waiting::new).collect();
        let as_written = waiting.iter().any(|waiting| !is_pure(program, Node::Literal(waiting.literal)));
        Planner { waiting, unbound, as_written, lead: None }
    }

    pub fn is_bound(&self, local: LocalId) -> bool {
        !self.unbound.contains(&local)
    }

    pub fn waiting(&self) -> impl Iterator<Item = &'l Literal> + '_ {
        self.waiting.iter().map(|waiting| waiting.literal)
    }

    /// Takes the literal that comes next. Its variables stay unbound until [`Self::bind`].
    pub fn take(&mut self) -> Option<&'l Literal> {
        let ranked = (0..self.waiting.len()).filter_map(|index| Some((self.rank(index)?, index)));
        let index = if self.as_written { 0 } else { ranked.min().map_or(0, |(_, index)| index) };
        (index < self.waiting.len()).then(|| self.waiting.remove(index).literal)
    }

    pub fn bind(&mut self, literal: &Literal) {
        let locals = Node::Literal(literal).free_locals();
        self.unbound.retain(|local| !locals.contains(local));
    }

    /// `None` if it cannot come next.
    fn rank(&self, index: usize) -> Option<Rank> {
        let Waiting { literal, locals, inputs, can_fail } = &self.waiting[index];
        if reversed_alias(literal, &self.unbound).is_some() {
            return Some(Rank::AtMostOneBinding);
        }
        let is_shared = |local| {
            self.waiting.iter().enumerate().any(|(at, other)| at != index && other.locals.contains(&local))
        };
        if (*can_fail && index > 0) || !is_ready(literal, inputs, &self.unbound, &is_shared) {
            return None;
        }
        let bound = locals.iter().filter(|&&local| self.is_bound(local)).count();
        Some(match &literal.kind {
            LiteralKind::Equal(..) => Rank::AtMostOneBinding,
            _ if bound == locals.len() => Rank::AtMostOneBinding,
            _ if self.lead.is_some_and(|lead| std::ptr::eq(lead, *literal)) => Rank::Lead,
            LiteralKind::Atom(atom) => {
                let looked_up = atom
                    .terms
                    .iter()
                    .filter(|term| matches!(term, Term::Local(local) if self.is_bound(*local)));
                Some(looked_up.count() as isize)
                    .filter(|&count| count > 0)
                    .map_or(Rank::Enumeration, |count| Rank::Lookup(-count))
            }
            LiteralKind::Or(_) if bound > 0 => Rank::Lookup(0),
            _ => Rank::Enumeration,
        })
    }
}

impl<'l> Waiting<'l> {
    fn new(literal: &'l Literal) -> Self {
        let node = Node::Literal(literal);
        Waiting { literal, locals: node.free_locals(), inputs: needs(literal), can_fail: can_fail(node) }
    }
}

/// The locals that must have values first. Those of an `or` depend on what else has one.
fn needs(literal: &Literal) -> Vec<LocalId> {
    match &literal.kind {
        LiteralKind::Atom(atom) => atom.believer().into_iter().collect(),
        LiteralKind::Or(_) => Vec::new(),
        _ => inputs_of(literal),
    }
}

/// `is_shared` tells the locals that literals beside this one mention. An `or` cannot bind such a one unless
/// every branch does.
fn is_ready(
    literal: &Literal,
    inputs: &[LocalId],
    unbound: &[LocalId],
    is_shared: &dyn Fn(LocalId) -> bool,
) -> bool {
    let LiteralKind::Or(branches) = &literal.kind else {
        return inputs.iter().all(|input| !unbound.contains(input));
    };
    let mentioned = Node::Literal(literal).free_locals();
    branches.iter().all(|branch| {
        let mut unbound = unbound.to_vec();
        let locals: Vec<_> = branch.iter().map(|literal| Node::Literal(literal).free_locals()).collect();
        let can_run = branch.iter().enumerate().all(|(index, literal)| {
            let is_shared =
                |local| is_shared(local) || locals[index + 1..].iter().flatten().any(|&l| l == local);
            let ready = is_ready(literal, &needs(literal), &unbound, &is_shared);
            unbound.retain(|local| !locals[index].contains(local));
            ready
        });
        can_run && !mentioned.iter().any(|&local| unbound.contains(&local) && is_shared(local))
    })
}

/// For `A = B` where only `A` has a value: the two, so that `B` can be bound from `A`.
pub(super) fn reversed_alias(literal: &Literal, unbound: &[LocalId]) -> Option<(LocalId, LocalId)> {
    let LiteralKind::Equal(known, value) = &literal.kind else { return None };
    let unknown = super::seeds::variable(value)?;
    (!unbound.contains(known) && unbound.contains(&unknown)).then_some((*known, unknown))
}

pub(super) fn any_expr(node: Node<'_>, test: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    node.walk(&mut |node| found |= matches!(node, Node::Expr(expr) if test(expr)));
    found
}

fn can_fail(node: Node<'_>) -> bool {
    use {BinaryOp::*, ExprKind::*};
    any_expr(node, |expr| match &expr.kind {
        Binary(op, ..) => matches!(op, Add | Subtract | Multiply | Divide | Remainder),
        Unary(op, _) => *op == UnaryOp::Negate,
        Builtin(builtin, _) => {
            !matches!(builtin, self::Builtin::Min | self::Builtin::Max | self::Builtin::Len)
        }
        Aggregate { op, .. } => matches!(op, AggregateOp::Sum | AggregateOp::Mean),
        Instance(_, index) => index.is_some(),
        Index(..) | Repeat(..) | Narrow(_) | Call(..) | CallOn { .. } | Metric { .. } => true,
        _ => false,
    })
}

/// Whether it neither draws nor changes anything.
pub(super) fn is_pure(program: &Program, node: Node<'_>) -> bool {
    !any_expr(node, |expr| match &expr.kind {
        ExprKind::Builtin(builtin, _) => Builtin::draws(*builtin),
        ExprKind::Push(..) | ExprKind::Pop(_) | ExprKind::Spawn(..) => true,
        ExprKind::Call(candidates, _) => candidates.iter().any(|(_, routine)| {
            let effects = &program.routines[*routine].effects;
            effects.acts || effects.draws
        }),
        _ => false,
    })
}
