//! What stands inside an agent, the world, a list, an aspect, a behavior or a state.

use super::{
    Binding, Block, Condition, Expr, FieldValue, Function, Load, Name, Parameter, Query, Reference, Rule,
};
use crate::source::Span;

/// A member. The grammar takes every kind and modifier in every place; the checker refuses the misplaced.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub modifiers: Modifiers,
    pub kind: MemberKind,
    pub span: Span,
}

/// The words before a member, each with its place if it was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub overrides: Option<Span>,
    pub private: Option<Span>,
    pub initial: Option<Span>,
    pub startup: Option<Span>,
}

/// The forms of a [`Member`].
#[derive(Clone, Debug, PartialEq)]
pub enum MemberKind {
    Var(Binding),
    Const(Binding),
    Function(Function),
    Rule(Rule),
    Load(Load),
    /// `part name[count] = Type { fields };`
    Part {
        name: Name,
        count: Option<Expr>,
        ty: Name,
        fields: Vec<FieldValue>,
    },
    /// `forward Echo, Ping;`
    Forward(Vec<Name>),
    /// `defer Echo, Ping;`
    Defer(Vec<Name>),
    Handler(Handler),
    Behavior(Behavior),
    State(State),
    List(List),
    Aspect(List),
    /// `use A, B;` in an aspect.
    Use(Vec<Name>),
    ActivateWhen(Condition),
    DeactivateWhen(Condition),
    /// `enter { }` in a state.
    Enter(Block),
    /// `done { }` in a state.
    Done(Block),
    /// `exit { }` in a state.
    Exit(Block),
}

/// A trigger and the block that it runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Handler {
    pub trigger: Trigger,
    /// `if C`, which only the `on` forms have.
    pub guard: Option<Condition>,
    pub body: Block,
    /// Everything before the block.
    pub head: Span,
}

/// What makes a [`Handler`] run.
#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    /// `on Echo(T, _)`; `on Echo` has no arguments.
    Event(Reference),
    /// `on start`.
    Start,
    When(Query),
    WhenNoLonger(Query),
    Every {
        period: Expr,
        phase: Option<Phase>,
    },
    Enter(StatePattern),
    Exit(StatePattern),
    /// `on start B`, `on finish B(X)` and their like.
    Behavior {
        change: BehaviorChange,
        behavior: Reference,
    },
    Activate(Name),
    Deactivate(Name),
}

/// `pre` or `post`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Pre,
    Post,
}

/// What can happen to a behavior's instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BehaviorChange {
    Start,
    Finish,
    Cancel,
    Suspend,
    Resume,
}

/// `S`, `B.S` or `B.*`; at least one part is there.
#[derive(Clone, Debug, PartialEq)]
pub struct StatePattern {
    pub behavior: Option<Name>,
    pub state: Option<Name>,
    pub span: Span,
}

/// `behavior Name[(parameters)] [requires C] { members }`.
#[derive(Clone, Debug, PartialEq)]
pub struct Behavior {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub requires: Option<Condition>,
    pub members: Vec<Member>,
}

/// `state Name [for d] [runs B(x)]`, then a body or `;`.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub name: Name,
    pub duration: Option<Expr>,
    pub runs: Option<Reference>,
    /// `None` only for a bare `state Log;`, which places a state declared in the agent.
    pub members: Option<Vec<Member>>,
}

/// `list Name [extends Parent] [priority n] [while C] { members }`, or an aspect.
#[derive(Clone, Debug, PartialEq)]
pub struct List {
    pub name: Name,
    pub parent: Option<Name>,
    pub priority: Option<Expr>,
    /// `while C`.
    pub condition: Option<Condition>,
    pub members: Vec<Member>,
}
