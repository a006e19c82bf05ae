//! The steps of expressions: the values that they read, and what their aggregates took in.

use tenet_lang::ir::{AggregateOp, BinaryOp, Condition, Expr, ExprKind, Literal, LiteralKind, Node};

use super::frame::Frame;
use super::tree::{Basis, Role, Step, StepId};
use super::{Detail, FEW, Prover};
use crate::fault::Outcome;
use crate::host::Host;
use crate::value::{Time, Value};

/// In a larger predicate, no nearest fact is looked for under each of many bindings.
const SEARCHED_FACTS: usize = 1000;

impl<H: Host> Prover<'_, H> {
    /// The step of a comparison, an equation, a range or any other test.
    pub(super) fn evaluated(
        &mut self,
        frame: &Frame,
        literal: &Literal,
        holds: bool,
        detail: Detail,
    ) -> Outcome<StepId> {
        let mut step = self.step(frame.holder, self.literal_text(frame, literal), holds, Basis::Evaluated);
        if let LiteralKind::Equal(local, _)
        | LiteralKind::InRange { local, .. }
        | LiteralKind::InSeq(local, _) = literal.kind
        {
            step.values = frame.bindings(&self.library.names, &[local]);
        }
        for expr in operands(Node::Literal(literal)) {
            match literal.kind {
                LiteralKind::Equal(..) if holds => self.read_parts(frame, expr, &mut step, detail)?,
                LiteralKind::Test(_) => self.read_parts(frame, expr, &mut step, detail)?,
                _ => self.read(frame, expr, true, &mut step, detail)?,
            }
        }
        Ok(self.add(step))
    }

    /// Notes an expression's value if it is a `side` of a comparison or reads something, and then its parts'.
    fn read(
        &mut self,
        frame: &Frame,
        expr: &Expr,
        side: bool,
        step: &mut Step,
        detail: Detail,
    ) -> Outcome<()> {
        use ExprKind::*;
        let is_worth_noting = match &expr.kind {
            Word(_) | Float(_) | Text(_) | Instances(_) | Seq(_) | Holds(_) | Clock(..) => false,
            Unary(..) | Narrow(_) => false,
            Local(local) => !frame.is_hidden(*local),
            Binary(..) | Choose(_) | Make(_) => side,
            _ => true,
        };
        if is_worth_noting && let Some(value) = self.value(frame, expr) {
            note(step, self.text(expr.span), value);
        }
        crate::deeper(|| self.read_parts(frame, expr, step, detail))
    }

    fn read_parts(&mut self, frame: &Frame, expr: &Expr, step: &mut Step, detail: Detail) -> Outcome<()> {
        match &expr.kind {
            ExprKind::Aggregate { condition, .. } => {
                return self.contributors(frame, expr, condition, step, detail);
            }
            // A test that guards the condition may have kept it from being tried, and it may then fail.
            ExprKind::Holds(condition) => {
                step.links.extend(self.evidence(frame, condition, detail).unwrap_or_default())
            }
            ExprKind::Clock(..) => note(step, "now".into(), Value::Time(Time(self.m.now))),
            ExprKind::Index(_, index) => return self.read(frame, index, false, step, detail),
            _ => {}
        }
        let compares = sides(expr).is_some() || matches!(expr.kind, ExprKind::Clock(..));
        operands(Node::Expr(expr)).try_for_each(|part| self.read(frame, part, compares, step, detail))
    }

    /// Links the first solutions of an aggregate's condition: for `min` and `max`, those that give its value.
    fn contributors(
        &mut self,
        frame: &Frame,
        aggregate: &Expr,
        condition: &Condition,
        step: &mut Step,
        detail: Detail,
    ) -> Outcome<()> {
        let mut solutions = self.solutions(frame, &condition.literals, usize::MAX).unwrap_or_default();
        let all = solutions.len();
        if let ExprKind::Aggregate { op: AggregateOp::Min | AggregateOp::Max, term: Some(term), .. } =
            &aggregate.kind
        {
            let extreme = self.evaluate(frame, aggregate);
            solutions.retain(|solution| self.evaluate(solution, term) == extreme);
        }
        solutions.truncate(FEW);
        for solution in &solutions {
            step.links.push(Role::Contributor.to(self.conjunction(solution, condition, detail)?));
        }
        step.others.count += all - solutions.len();
        Ok(())
    }

    /// How far a comparison of numbers, or an atom of a small predicate, is from holding.
    pub(super) fn shortfall(&mut self, frame: &Frame, literal: &Literal) -> Option<f64> {
        let (a, b) = match &literal.kind {
            LiteralKind::Atom(atom) => {
                let holdings = self.m.holdings(self.library, frame.reader(atom), atom.predicate).ok()??;
                (holdings.visible.rows().len() <= SEARCHED_FACTS).then_some(())?;
                let outline = frame.outline(atom);
                let (columns, gap) = holdings.facts().map(|fact| holdings.distance(&outline, fact)).min()?;
                // The number of columns counts for more than any gap within them.
                return Some(columns as f64 + libm::log2(1.0 + gap as f64) / 256.0);
            }
            LiteralKind::Test(test) => sides(test).map(|[a, b]| (self.value(frame, a), b))?,
            LiteralKind::Equal(local, value) => (frame.value(&self.library.names, *local), value),
            _ => return None,
        };
        Some((number(a?)? - number(self.value(frame, b)?)?).abs())
    }
}

fn note(step: &mut Step, text: String, value: Value) {
    if text != format!("{value:#}") && step.values.iter().all(|(known, _)| *known != text) {
        step.values.push((text, value));
    }
}

fn operands(node: Node<'_>) -> impl Iterator<Item = &Expr> {
    node.children()
        .into_iter()
        .filter_map(|child| if let Node::Expr(expr) = child { Some(expr) } else { None })
}

fn sides(comparison: &Expr) -> Option<[&Expr; 2]> {
    use BinaryOp::*;
    match &comparison.kind {
        ExprKind::Binary(Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual, a, b) => Some([a, b]),
        _ => None,
    }
}

fn number(value: Value) -> Option<f64> {
    match value {
        Value::Int(number) | Value::Time(Time(number)) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

/// Whether an expression's value follows from its variables and the model's constants alone.
pub(super) fn is_plain(expr: &Expr) -> bool {
    use ExprKind::*;
    let mut plain = true;
    Node::Expr(expr).walk(&mut |node| {
        let Node::Expr(expr) = node else { return };
        plain &= !matches!(
            expr.kind,
            Attribute(_)
                | Seen(..)
                | Call(..)
                | CallOn { .. }
                | Holds(_)
                | Aggregate { .. }
                | Clock(..)
                | Metric { .. }
        );
    });
    plain
}
