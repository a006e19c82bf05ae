//! Lowers the operators between two values.

use super::Lowerer;
use crate::check::types::join;
use crate::ir::{BinaryOp, Builtin, Condition, Expr, ExprKind, Literal, LiteralKind, Node, Type};
use crate::{Diagnostic, Span, ast};

impl Expr {
    pub(super) fn binary(op: BinaryOp, left: Expr, right: Expr, ty: Type, span: Span) -> Expr {
        Expr::typed(ExprKind::Binary(op, Box::new(left), Box::new(right)), ty, span)
    }

    pub(super) fn holds(condition: Condition) -> Expr {
        let span = condition.span;
        Expr::typed(ExprKind::Holds(Box::new(condition)), Type::Bool, span)
    }
}

/// What stands after `in`.
#[derive(Clone)]
pub(super) enum Domain {
    Range { from: Expr, to: Expr, inclusive: bool },
    Seq(Expr, Type),
}

impl Domain {
    pub fn element(&self) -> &Type {
        match self {
            Domain::Range { from, .. } => &from.ty,
            Domain::Seq(_, element) => element,
        }
    }
}

pub(super) fn operator(op: ast::BinaryOp) -> BinaryOp {
    use ast::BinaryOp::*;
    match op {
        Or => BinaryOp::Or,
        And => BinaryOp::And,
        Unify | Equal | In => BinaryOp::Equal,
        NotEqual => BinaryOp::NotEqual,
        Less => BinaryOp::Less,
        LessEqual => BinaryOp::LessEqual,
        Greater => BinaryOp::Greater,
        GreaterEqual => BinaryOp::GreaterEqual,
        Add => BinaryOp::Add,
        Subtract => BinaryOp::Subtract,
        Multiply => BinaryOp::Multiply,
        Divide => BinaryOp::Divide,
        Remainder => BinaryOp::Remainder,
    }
}

impl Lowerer<'_> {
    pub(super) fn binary(
        &mut self,
        op: ast::BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Option<Expr> {
        use BinaryOp::*;
        if op == ast::BinaryOp::In {
            let item = self.value(left);
            let domain = self.domain(right, item.as_ref().map(|item| &item.ty));
            return self.membership(item?, domain?, span);
        }
        match operator(op) {
            op @ (And | Or) => self.logical(op, left, right, span),
            op @ (Add | Subtract | Multiply | Divide | Remainder) => {
                let (left, right) = (self.value(left), self.value(right));
                let (left, right, ty) = self.arithmetic(op, left?, right?)?;
                Some(Expr::binary(op, left, right, ty, span))
            }
            op @ (Less | LessEqual | Greater | GreaterEqual) if self.is_clock(left) => {
                self.clock(op, right, span)
            }
            op @ (Less | LessEqual | Greater | GreaterEqual) if self.is_clock(right) => {
                self.clock(mirrored(op), left, span)
            }
            op => {
                let [left, right] = self.sides(left, right);
                self.compare(op, left?, right?, span)
            }
        }
    }

    fn logical(&mut self, op: BinaryOp, left: &ast::Expr, right: &ast::Expr, span: Span) -> Option<Expr> {
        let first = self.expect(left, &Type::Bool);
        let second = match op {
            BinaryOp::And => self.given_that(left, |this| this.expect(right, &Type::Bool)),
            _ => self.expect(right, &Type::Bool),
        };
        Some(Expr::binary(op, first?, second?, Type::Bool, span))
    }

    /// The two sides of a comparison, each lowered with an eye on the other.
    fn sides(&mut self, left: &ast::Expr, right: &ast::Expr) -> [Option<Expr>; 2] {
        let is_member = matches!(&left.kind, ast::ExprKind::Name(name) if self.symbols.is_enum_member(name));
        let (first, second) = if is_member { (right, left) } else { (left, right) };
        let first = self.value(first);
        let second = self.value_like(second, first.as_ref().map(|first| &first.ty));
        if is_member { [second, first] } else { [first, second] }
    }

    fn is_clock(&self, side: &ast::Expr) -> bool {
        self.context.standing && matches!(&side.kind, ast::ExprKind::Name(name) if name == "now")
    }

    fn clock(&mut self, op: BinaryOp, moment: &ast::Expr, span: Span) -> Option<Expr> {
        let moment = self.expect(moment, &Type::Time)?;
        Some(Expr::typed(ExprKind::Clock(op, Box::new(moment)), Type::Bool, span))
    }

    pub(super) fn compare(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Option<Expr> {
        let Some(ty) = join(self.program, &left.ty, &right.ty) else {
            let title =
                format!("cannot compare {} with {}", self.described(&left.ty), self.described(&right.ty));
            return self.fail(self.clash(title, &right, &left));
        };
        if !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) && self.program.holds_sequence(&ty) {
            return self.fail(Diagnostic::error("sequences have no order", span));
        }
        let (left, right) = (self.convert(left, &ty), self.convert(right, &ty));
        Some(Expr::binary(op, self.settled(left?)?, right?, Type::Bool, span))
    }

    /// The operands, converted, and the type of the result.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Option<(Expr, Expr, Type)> {
        use BinaryOp::{Add, Divide, Multiply, Remainder, Subtract};
        use Type::{Float, Int, Time, Vec};
        let (first, second, result) = match (op, &left.ty, &right.ty) {
            (_, Int, Int) => (Int, Int, Int),
            (_, Int | Float, Int | Float) => (Float, Float, Float),
            (Add | Subtract | Remainder, Time, Time) => (Time, Time, Time),
            (Divide, Time, Time) => (Time, Time, Float),
            (Multiply | Divide, Time, number @ (Int | Float)) => (Time, number.clone(), Time),
            (Multiply, number @ (Int | Float), Time) => (number.clone(), Time, Time),
            (Add | Subtract, Vec, Vec) => (Vec, Vec, Vec),
            (Multiply | Divide, Vec, Int | Float) => (Vec, Float, Vec),
            (Multiply, Int | Float, Vec) => (Float, Vec, Vec),
            _ => return self.fail(self.no_such_operation(op, &left, &right)),
        };
        Some((self.converted(left, &first), self.converted(right, &second), result))
    }

    fn no_such_operation(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Diagnostic {
        let (first, second) = (self.described(&left.ty), self.described(&right.ty));
        let title = match op {
            BinaryOp::Add => format!("cannot add {first} and {second}"),
            BinaryOp::Subtract => format!("cannot subtract {second} from {first}"),
            BinaryOp::Multiply => format!("cannot multiply {first} by {second}"),
            _ => format!("cannot divide {first} by {second}"),
        };
        let error = self.clash(title, right, left);
        match (op, &left.ty, &right.ty) {
            (_, Type::Text, _) | (_, _, Type::Text) => error
                .help("no text is made during a run, but `log` takes values in braces: `log \"at {x}\";`"),
            (BinaryOp::Multiply, Type::Vec, Type::Vec) => error.help("`dot(a, b)` gives the dot product"),
            (BinaryOp::Multiply | BinaryOp::Divide, _, Type::Time) => {
                error.help("`seconds(t)` gives a time as a float")
            }
            _ => error,
        }
    }

    /// `item` is the type of what is looked for, if that is known.
    pub(super) fn domain(&mut self, domain: &ast::Expr, item: Option<&Type>) -> Option<Domain> {
        if let ast::ExprKind::Range { start, end, inclusive } = &domain.kind {
            let ends = self.all([start, end], |this, end| this.value_like(end, item))?;
            let [from, to] = self.unify(ends, "the ends of this range")?.0.try_into().ok()?;
            return Some(Domain::Range { from, to, inclusive: *inclusive });
        }
        let wanted = item.map(|item| Type::Seq(item.clone().into()));
        let mut seq = self.value_like(domain, wanted.as_ref())?;
        if let Some(wanted) = wanted.filter(|_| matches!(&seq.kind, ExprKind::Seq(items) if items.is_empty()))
        {
            seq = self.converted(seq, &wanted);
        }
        self.elements(seq).map(|(seq, element)| Domain::Seq(seq, element))
    }

    /// `item in domain` as a bool.
    pub(super) fn membership(&mut self, item: Expr, domain: Domain, span: Span) -> Option<Expr> {
        match domain {
            Domain::Range { from, to, inclusive } => self.once(item, span, |this, item| {
                let above = this.compare(BinaryOp::GreaterEqual, item.clone(), from, span)?;
                let below = this.compare(
                    if inclusive { BinaryOp::LessEqual } else { BinaryOp::Less },
                    item,
                    to,
                    span,
                )?;
                Some(Expr::binary(BinaryOp::And, above, below, Type::Bool, span))
            }),
            Domain::Seq(seq, element) => {
                let ty = join(self.program, &item.ty, &element).unwrap_or(element);
                let item = self.convert(item, &ty)?;
                let seq = self.convert(seq, &Type::Seq(ty.into()))?;
                Some(Expr::typed(ExprKind::Builtin(Builtin::Contains, vec![item, seq]), Type::Bool, span))
            }
        }
    }

    /// Makes a test that may mention `value` several times, but evaluates it once.
    fn once(
        &mut self,
        value: Expr,
        span: Span,
        test: impl FnOnce(&mut Self, Expr) -> Option<Expr>,
    ) -> Option<Expr> {
        if is_plain(&value) {
            return test(self, value);
        }
        let local = self.nameless(value.ty.clone(), value.span);
        let test = test(self, self.read_local(local, value.span)?)?;
        let literals =
            [LiteralKind::Equal(local, value), LiteralKind::Test(test)].map(|kind| Literal { span, kind });
        Some(Expr::holds(Condition {
            span,
            named: Vec::new(),
            hidden: vec![local],
            literals: literals.into(),
        }))
    }
}

/// Whether evaluating it twice is as good as once.
fn is_plain(value: &Expr) -> bool {
    use ExprKind::*;
    let mut plain = true;
    Node::Expr(value).walk(&mut |node| match node {
        Node::Expr(Expr { kind: Builtin(builtin, _), .. }) => plain &= !builtin.draws(),
        Node::Expr(Expr { kind: Call(..) | CallOn { .. } | Pop(_) | Spawn(..) | Choose(_), .. }) => {
            plain = false
        }
        Node::Expr(Expr { ty: Type::Bool, .. }) | Node::Condition(_) => plain = false,
        _ => {}
    });
    plain
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Less => BinaryOp::Greater,
        BinaryOp::LessEqual => BinaryOp::GreaterEqual,
        BinaryOp::Greater => BinaryOp::Less,
        _ => BinaryOp::LessEqual,
    }
}
