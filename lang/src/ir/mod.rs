//! The checked program: typed, with every name resolved and inheritance flattened.
//!
//! Ids index the tables of [`Program`], except those that say they index an [`AgentType`].

mod agent;
mod code;
mod logic;
mod types;
mod walk;

use std::sync::Arc;

pub use agent::*;
pub use code::*;
pub use logic::*;
pub use types::*;
pub use walk::Node;

use crate::source::{Sources, Span};

pub type Name = Arc<str>;

pub type AgentTypeId = usize;
pub type EnumId = usize;
pub type EventId = usize;
pub type GlobalId = usize;
pub type GroupId = usize;
pub type MetricId = usize;
pub type PredicateId = usize;
pub type RoutineId = usize;
pub type RuleId = usize;
pub type StructId = usize;

/// The type of the world, which every program has. It is no subtype of another and has none.
pub const WORLD: AgentTypeId = 0;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub sources: Sources,
    pub enums: Vec<Enum>,
    pub structs: Vec<Struct>,
    pub globals: Vec<Global>,
    /// Each global after those that it reads, directly or through functions; those with
    /// `needs_instances` last. Filled by the analysis.
    pub global_order: Vec<GlobalId>,
    pub events: Vec<Event>,
    pub predicates: Vec<Predicate>,
    pub rules: Vec<Rule>,
    /// Stores the top-level facts, other than those of relations, with [`StmtKind::Believe`].
    pub common_facts: Option<RoutineId>,
    pub loads: Vec<Load>,
    pub routines: Vec<Routine>,
    pub agent_types: Vec<AgentType>,
    /// The top-level `spawn`s, as declared.
    pub groups: Vec<Group>,
    pub metrics: Vec<Metric>,
    pub reports: Vec<Report>,
    /// Returns the default end of a run.
    pub until: Option<RoutineId>,
}

/// A `param` or a top-level `const`.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    pub span: Span,
    pub ty: Type,
    pub is_param: bool,
    pub value: RoutineId,
    /// It names an instance, directly or not, so no group's size may read it. Filled by the analysis.
    pub needs_instances: bool,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: Name,
    pub span: Span,
    pub fields: Vec<Field>,
    /// Takes the fields and returns an int.
    pub importance: Option<RoutineId>,
}

/// A data file named in the model.
#[derive(Clone, Debug)]
pub struct DataFile {
    /// As written: relative to the source file of `span`.
    pub path: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Load {
    pub predicate: PredicateId,
    pub file: DataFile,
    /// The types that start with these facts; `None` for common knowledge. Relations load into the world.
    pub holders: Option<Vec<AgentTypeId>>,
}

/// One top-level `spawn`.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: Name,
    pub span: Span,
    pub agent_type: AgentTypeId,
    pub size: GroupSize,
    /// In the order written. Each routine takes `index`, an int, and runs as the new agent.
    pub values: Vec<(AttributeId, RoutineId)>,
}

#[derive(Clone, Debug)]
pub enum GroupSize {
    /// One agent, named without an index.
    Single,
    /// Returns an int.
    Count(RoutineId),
    /// One agent per row.
    Rows(DataFile),
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub name: Name,
    pub span: Span,
    pub kind: MetricKind,
    /// Free of sequences.
    pub keys: Vec<Field>,
    /// Int, float or time.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricKind {
    Tally,
    Gauge,
}

#[derive(Clone, Debug)]
pub struct Report {
    pub name: Name,
    /// An observer's routine, which returns the value.
    pub value: RoutineId,
}

/// A condition asked of a run from outside. It adds nothing to the program's tables.
#[derive(Clone, Debug)]
pub struct Query {
    /// The program's sources and the query's text.
    pub sources: Sources,
    /// The type of the agent that is asked, or `None` for an observer.
    pub asked: Option<AgentTypeId>,
    pub locals: Vec<Local>,
    pub search: Search,
}
