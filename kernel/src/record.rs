//! Committed records: all that leaves the kernel while it runs.

use tenet_kb::Word;
use tenet_lang::Span;
use tenet_lang::ir::{MetricId, Milestone, Name};
use tenet_reasoner::{Time, Value, Values};

use crate::agent::Cause;
use crate::tag::Tag;

/// An agent, living or dead. Ids order as agents do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AgentId(pub(crate) Word);

impl AgentId {
    pub const WORLD: AgentId = AgentId(tenet_reasoner::THE_WORLD);
}

/// Records come in the order of their tags, then of their agents, then as they were made.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub tag: Tag,
    pub agent: AgentId,
    pub happening: Happening,
}

/// All but logs come only while the run is traced.
#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    Log(String),
    /// The agent took an input.
    Input(Input),
    Spawned(AgentId),
    Died,
    /// A list or an aspect became active, or stopped being so.
    Switch {
        list: Name,
        active: bool,
        cause: Cause,
    },
    Behavior {
        behavior: Applied,
        milestone: Milestone,
    },
    Phase {
        behavior: Applied,
        state: Name,
        phase: StatePhase,
    },
    /// A stored fact came or went. Renewing one is both.
    Belief {
        fact: Applied,
        held: bool,
        at: Time,
        from: Option<AgentId>,
        until: Option<Time>,
    },
    Measured {
        metric: Applied,
        value: Value,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Start,
    Event {
        event: Applied,
        from: AgentId,
    },
    /// A `tell`, or an `assert` that reached the world.
    Told {
        fact: Applied,
        from: AgentId,
    },
    /// An `untell` or a `retract`.
    Untold {
        predicate: Name,
        from: AgentId,
    },
    Ask {
        from: AgentId,
        span: Span,
    },
    /// A state's, an `every`'s or an `after`'s, with where that is written.
    Timer(Span),
    /// A `when` fired for a solution.
    When {
        span: Span,
        solution: Vec<(Name, Value)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatePhase {
    Enter,
    Done,
    Exit,
}

/// An event, a fact, a behavior or a metric, with its arguments. It prints as a model would write it.
#[derive(Clone, Debug, PartialEq)]
pub struct Applied {
    pub name: Name,
    pub arguments: Vec<Value>,
}

impl std::fmt::Display for Applied {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let arguments: Vec<String> = self.arguments.iter().map(|value| format!("{value:#}")).collect();
        write!(out, "{}({})", self.name, arguments.join(", "))
    }
}

impl Applied {
    pub(crate) fn new(
        names: &tenet_reasoner::Names,
        name: &Name,
        fields: &[tenet_lang::ir::Field],
        values: &Values,
    ) -> Self {
        Applied { name: name.clone(), arguments: names.values(fields.iter().map(|field| &field.ty), values) }
    }
}

/// What a step leaves behind, to take effect when it is committed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    Happening(Box<Happening>),
    Measured {
        metric: MetricId,
        keys: Values,
        value: Word,
    },
    /// An event that nothing took.
    Dropped(usize),
    Stop,
}
