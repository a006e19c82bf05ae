//! Expressions and conditions.

use super::Name;
use crate::source::Span;

/// An expression, or one literal of a condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// The forms of an [`Expr`].
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// `-3` is one literal; the same goes for floats and times.
    Int(i64),
    Float(f64),
    /// Nanoseconds.
    Time(i64),
    Bool(bool),
    Text(String),
    None,
    /// A `lower_case` name. `now`, `self`, `world`, `sender`, `super`, `elapsed` and `index` are names too.
    Name(String),
    /// A `Capitalised` name: a logic variable, or a type, list, behavior or event where one is expected.
    /// `_Name` is one as well.
    Variable(String),
    /// `_`.
    Wildcard,
    /// `f(x)`, `p(X)`, `Entry(1)`, `a.f(x)` (the callee is a `Field`), `sum(X where p(X))`.
    Call {
        callee: Box<Expr>,
        args: Vec<Expr>,
        filter: Option<Condition>,
    },
    /// `a.b`, and `Behavior.State`.
    Field {
        base: Box<Expr>,
        name: Name,
    },
    /// `xs[i]`.
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    /// `[1, 2]`.
    Sequence(Vec<Expr>),
    /// `[value; count]`.
    Repeat {
        value: Box<Expr>,
        count: Box<Expr>,
    },
    /// `-x`.
    Negate(Box<Expr>),
    /// `not x`.
    Not(Box<Expr>),
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `a..b` and `a..=b`.
    Range {
        start: Box<Expr>,
        end: Box<Expr>,
        inclusive: bool,
    },
    /// `test ? then : otherwise`.
    Conditional {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `(a, b)`. Parentheses around one expression leave no node.
    Group(Condition),
    /// `world p(X)` (one literal) and `world (C)`. `world.x` is a `Field` of the name `world`.
    World(Condition),
    /// `X is Radar`, `X is agent`.
    Is {
        value: Box<Expr>,
        ty: Name,
    },
    /// `A believes p(X)`.
    Believes {
        agent: Box<Expr>,
        belief: Box<Expr>,
    },
    /// `p(X) @ (At, From)`.
    Stamped {
        atom: Box<Expr>,
        time: Box<Expr>,
        source: Box<Expr>,
    },
    /// `spawn Missile { target: T }`.
    Spawn {
        ty: Name,
        fields: Vec<FieldValue>,
    },
}

/// An operator between two expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    /// `=`, which binds or tests.
    Unify,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Literals joined by commas; never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub literals: Vec<Expr>,
    pub span: Span,
}

/// `C [by e1, e2]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub condition: Condition,
    pub by: Vec<Expr>,
}

/// `name(args)` where only that form may stand: a rule's head, a stored fact, an event.
#[derive(Clone, Debug, PartialEq)]
pub struct Atom {
    pub name: Name,
    pub args: Vec<Expr>,
    pub span: Span,
}

/// `name` or `name(args)`: a behavior, a metric, or the event of a handler.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub name: Name,
    pub args: Option<Vec<Expr>>,
    pub span: Span,
}

/// `name: value` in a `spawn`.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldValue {
    pub name: Name,
    pub value: Expr,
}

/// The text of a `log` or a `fail`.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub pieces: Vec<Piece>,
    pub span: Span,
}

/// A part of a [`Template`].
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// `{value}` or `{value:.2}`.
    Value {
        value: Expr,
        precision: Option<u8>,
    },
}
