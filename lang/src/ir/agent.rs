//! Agent types. Each holds its own copy of all that it inherits, lowered against its own members.

use super::{
    AgentTypeId, Condition, EventId, Field, Local, Name, Phase, PredicateId, RoutineId, RuleId, Search,
    Stratum, Type,
};
use crate::source::Span;

/// Indexes [`AgentType::attributes`]. A subtype keeps its parent's ids.
pub type AttributeId = usize;
/// Indexes [`AgentType::lists`].
pub type ListId = usize;
/// Indexes [`AgentType::roles`].
pub type RoleId = usize;
/// Indexes [`AgentType::behaviors`].
pub type BehaviorId = usize;
/// Indexes [`Behavior::states`].
pub type StateId = usize;
/// Indexes [`AgentType::handlers`].
pub type HandlerId = usize;

/// The always-active list of the members written directly in the agent. It is first in every type.
pub const OWN_LIST: ListId = 0;

#[derive(Clone, Debug, Default)]
pub struct AgentType {
    pub name: Name,
    pub span: Span,
    pub parent: Option<AgentTypeId>,
    /// The parent's first. An override keeps the place and the type of what it replaces.
    pub attributes: Vec<Attribute>,
    /// Lists and aspects, as declared.
    pub lists: Vec<List>,
    pub roles: Vec<Role>,
    /// In the order written, parent type first.
    pub behaviors: Vec<Behavior>,
    /// In the order written, parent type first.
    pub handlers: Vec<Handler>,
    /// Every rule that holds here, the top-level ones included. Only the world has those of relations.
    pub rules: Vec<RuleId>,
    /// Stores this type's facts that are the same for every instance. The world's has the top-level
    /// facts of relations too.
    pub shared_facts: Option<RoutineId>,
    /// Stores the facts that read `self` or an attribute.
    pub own_facts: Option<RoutineId>,
    /// The rules in an order fit for evaluation. Filled by the analysis.
    pub strata: Vec<Stratum>,
    /// Filled by the analysis.
    pub usage: Usage,
}

/// What the running model needs of a type. Observers do not count.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Sorted: the predicates that its routines and standing conditions read from its own knowledge, through
    /// calls and rules too. For the world, also all that agents read of it.
    pub reads: Vec<PredicateId>,
    /// Sorted: the predicates whose stored facts can change here during a run, by its own statements or,
    /// for every type, by a `tell` or `untell` anywhere. For the world, also by `assert` and `retract`.
    pub writes: Vec<PredicateId>,
    /// Sorted: the attributes that something reads with the world's sight, through calls too.
    pub seen: Vec<AttributeId>,
    /// Something calls, with the world's sight, a function of it that depends on which lists are active.
    pub lists_seen: bool,
    /// Some routine holds a `spawn` of this very type.
    pub spawned: bool,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub span: Span,
    pub ty: Type,
    /// Returns the value when `spawn` gives none. These run as the new agent, in attribute order, after the
    /// given values are in place. Without one, a sequence starts empty and anything else must be given.
    pub initial: Option<RoutineId>,
}

/// A list or an aspect.
#[derive(Clone, Debug, Default)]
pub struct List {
    pub name: Name,
    pub span: Span,
    pub is_aspect: bool,
    pub startup: bool,
    pub priority: i64,
    /// The list that it extends. Its members are flattened already; only warnings read this.
    pub extends: Option<ListId>,
    /// What an aspect uses, through other aspects too.
    pub uses: Vec<ListId>,
    /// `while C`, which excludes the next two.
    pub follows: Option<Standing>,
    pub activate_when: Vec<Standing>,
    pub deactivate_when: Vec<Standing>,
    /// Its [`super::PredicateKind::Active`] predicate. The own list has none.
    pub fact: Option<PredicateId>,
}

/// A list's condition.
#[derive(Clone, Debug)]
pub struct Standing {
    pub locals: Vec<Local>,
    pub condition: Condition,
}

/// The members of one name with the lists that hold them, best first: the live one is the first whose list
/// is active. A member that several lists hold stands once for each.
pub type Candidates<T> = Vec<(ListId, T)>;

/// All behaviors of one name in a type. Commands and hooks name a role; whichever is live plays it.
#[derive(Clone, Debug)]
pub struct Role {
    pub name: Name,
    pub parameters: Vec<Field>,
    pub candidates: Candidates<BehaviorId>,
    /// Its [`super::PredicateKind::Running`] predicate.
    pub fact: PredicateId,
}

/// An instance's **members** are its role's parameters and then its `variables`. Every routine inside a
/// behavior takes all of them as its first parameters, and what it assigns to them is kept.
#[derive(Clone, Debug)]
pub struct Behavior {
    pub span: Span,
    pub role: RoleId,
    pub initial: bool,
    pub variables: Vec<Field>,
    /// Returns a bool. The variables are still blank.
    pub requires: Option<RoutineId>,
    /// Assigns the variables their first values.
    pub prepare: Option<RoutineId>,
    /// Shared states are copied into place. With none, the behavior waits until it is ended.
    pub states: Vec<State>,
}

#[derive(Clone, Debug)]
pub struct State {
    pub name: Name,
    pub span: Span,
    /// Returns a time.
    pub duration: Option<RoutineId>,
    /// The role, and a routine whose only statement is the [`super::Command::Start`] of it.
    pub runs: Option<(RoleId, RoutineId)>,
    pub enter: Option<RoutineId>,
    pub done: Option<RoutineId>,
    pub exit: Option<RoutineId>,
    /// Its [`super::PredicateKind::InState`] predicate.
    pub fact: PredicateId,
}

#[derive(Clone, Debug)]
pub struct Handler {
    pub span: Span,
    pub home: Home,
    pub trigger: Trigger,
    /// Takes the members, if its home is in a behavior, and then what the trigger says. Argument patterns and
    /// `if` form its guard. A `defer` has an empty one.
    pub routine: RoutineId,
}

/// What a handler is live with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Home {
    /// The lists that hold it, best first.
    Lists(Vec<ListId>),
    Behavior(BehaviorId),
    State(BehaviorId, StateId),
}

#[derive(Clone, Debug)]
pub enum Trigger {
    /// The routine takes every field of the event.
    Event(EventId),
    Defer(EventId),
    Start,
    /// `search` is over the routine's locals. The routine takes `search.condition.named`, in that order.
    When {
        no_longer: bool,
        search: Search,
    },
    /// `period` takes the members and returns a time.
    Every {
        period: RoutineId,
        phase: Phase,
    },
    Enter(Vec<(BehaviorId, StateId)>),
    Exit(Vec<(BehaviorId, StateId)>),
    /// The routine takes every parameter of the role.
    Role(RoleId, Milestone),
    Activate(ListId),
    Deactivate(ListId),
}

/// What can happen to a behavior's instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Milestone {
    Start,
    Finish,
    Cancel,
    Suspend,
    Resume,
}
