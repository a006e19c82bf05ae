//! Statements and blocks.

use super::{Atom, BinaryOp, Binding, Condition, Expr, Name, Phase, Query, Reference, Template};
use crate::source::Span;

/// Statements between braces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub span: Span,
}

/// A statement. The grammar takes every kind in every block; the checker refuses the misplaced.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

/// The forms of a [`Statement`].
#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Let(Binding),
    /// `target = value;`, or `target += value;` and its like with an `op`.
    Assign {
        target: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    /// A call or a `spawn`; the grammar takes any expression.
    Expr(Expr),
    Return(Option<Expr>),
    Break,
    Continue,
    /// Both forms: a plain loop is the one literal `name in …` with a lower-case name or `_`.
    For {
        query: Query,
        body: Block,
    },
    /// `if … else if … else …`, with the chain kept flat.
    If {
        branches: Vec<Branch>,
        otherwise: Option<Block>,
    },
    While {
        query: Query,
        body: Block,
    },
    Send {
        event: Atom,
        delivery: Delivery,
    },
    After {
        delay: Expr,
        phase: Option<Phase>,
        body: Block,
    },
    Log(Template),
    Fail(Template),
    /// `record wait(c) = x;`
    Record {
        metric: Reference,
        value: Expr,
    },
    Stop,
    Die,

    Believe {
        atom: Atom,
        duration: Option<Expr>,
    },
    Forget(Atom),
    Tell {
        atom: Atom,
        delivery: Delivery,
        duration: Option<Expr>,
    },
    Untell {
        atom: Atom,
        delivery: Delivery,
    },
    Assert {
        atom: Atom,
        delay: Option<Expr>,
    },
    Retract {
        atom: Atom,
        delay: Option<Expr>,
    },
    /// `ask world { … }`.
    Ask(Block),

    Start {
        behavior: Reference,
        at: Option<Name>,
    },
    Cancel(Reference),
    Suspend(Reference),
    Resume(Reference),
    Activate(Name),
    Deactivate(Name),
    Goto(Name),
    Finish,

    /// `inject drop(Report, loss) [where C] [for d];`
    Inject {
        fault: Atom,
        filter: Option<Condition>,
        duration: Option<Expr>,
    },
    Always(Condition),
    Never(Condition),
    Expect(Condition),
    /// `eventually C [within d];`
    Eventually {
        condition: Condition,
        within: Option<Expr>,
    },
    /// `whenever trigger then response [within d];`
    Whenever {
        trigger: Condition,
        response: Condition,
        within: Option<Expr>,
    },
    Run(Expr),
}

/// One `if C { }` of a chain.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub query: Query,
    pub body: Block,
}

/// `to receiver [where C] [after d]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub receiver: Expr,
    pub filter: Option<Condition>,
    pub delay: Option<Expr>,
}
