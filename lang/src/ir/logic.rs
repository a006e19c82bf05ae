//! Predicates, rules and conditions.

use super::{AgentTypeId, Expr, Field, Local, LocalId, Name, PredicateId, RuleId};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Predicate {
    pub name: Name,
    pub span: Span,
    pub kind: PredicateKind,
    /// Free of sequences.
    pub columns: Vec<Field>,
    /// The `key` columns, ascending.
    pub key: Vec<usize>,
    pub best: Option<(usize, Best)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Best {
    Min,
    Max,
}

/// The kernel keeps the facts of all kinds but the first two. Every type, list, role and state has its
/// predicate, whether or not the model reads it, since a query may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PredicateKind {
    Fact,
    Relation,
    /// (agent): the living agents of a type and its subtypes. `X is T` with the world's sight reads it.
    Living(AgentTypeId),
    /// (agent). Lists of one name share it across types; `name` is the list's.
    Active,
    /// (agent, an int that tells instances apart and is always matched by [`Term::Any`], the parameters that
    /// are free of sequences). Roles of one name and parameter types share it; `name` is the role's.
    Running,
    /// (agent, the same int). States of one `name`, which is `Behavior.State`, share it.
    InState,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub span: Span,
    pub locals: Vec<Local>,
    pub predicate: PredicateId,
    /// One per column, of the column's type.
    pub head: Vec<Expr>,
    pub body: Condition,
}

/// Predicates that depend on each other, with their rules. Only predicates that have rules are in one.
#[derive(Clone, Debug)]
pub struct Stratum {
    pub predicates: Vec<PredicateId>,
    pub rules: Vec<RuleId>,
    pub recursive: bool,
}

/// Literals that must all hold.
///
/// Any local that the literals mention and that is neither in `named` nor in `hidden` has its value before
/// the condition is tried. The literals are in a safe order: as written, except that one which needs a
/// variable waits until just after the literal that binds it.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    pub span: Span,
    /// The variables that it binds and that tell solutions apart, in order of first appearance. In an
    /// aggregate, each `_` that is not inside an `or` or a nested condition is one too.
    pub named: Vec<LocalId>,
    /// The variables made up for computed arguments, those inside its `or`s included.
    pub hidden: Vec<LocalId>,
    pub literals: Vec<Literal>,
}

/// A condition whose solutions are taken in order.
#[derive(Clone, Debug, Default)]
pub struct Search {
    pub condition: Condition,
    pub by: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Literal {
    pub span: Span,
    pub kind: LiteralKind,
}

#[derive(Clone, Debug)]
pub enum LiteralKind {
    Atom(Atom),
    /// Binds the local, or tests it if it has a value. Both sides have one type, or are both agents.
    /// `X == e` on a variable of the condition becomes this too, so that an index can serve it.
    Equal(LocalId, Expr),
    /// Binds the local to each int from the first up to the second, or tests it.
    InRange {
        local: LocalId,
        from: Expr,
        to: Expr,
        inclusive: bool,
    },
    /// Binds the local to each element, or tests it.
    InSeq(LocalId, Expr),
    /// A bool. `not C` is [`super::UnaryOp::Not`] of [`super::ExprKind::Holds`].
    Test(Expr),
    /// Each branch is in a safe order, and they all bind the same named variables of the enclosing condition.
    Or(Vec<Vec<Literal>>),
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub source: Source,
    pub predicate: PredicateId,
    /// One per column. Any argument but a plain local of the column's type (for agents: of any agent type)
    /// is a hidden variable with an [`LiteralKind::Equal`] of its own: before the atom if it can be.
    pub terms: Vec<Term>,
    /// `@ (At, From)`, which matches stored facts only, beaten ones too: the checker puts the plain atom
    /// beside it where the predicate has a best column.
    pub stamp: Option<[Term; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Local(LocalId),
    Any,
}

/// Whose knowledge an atom reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// That of whoever runs the code: an agent's beliefs, or the truth for the world and for observers.
    Own,
    /// The truth, read by an agent through `world`.
    World,
    /// The beliefs of the agent in this local, which has its value by then. For observers only.
    BeliefsOf(LocalId),
}
