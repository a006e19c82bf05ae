//! What one agent type reasons about: its tables, and the strata that fill them.
//!
//! Tables that the running model needs come first and are **carried** by every instance. The rest exist only in
//! the copies that observers reason in. Last come **channels**: slots without a table, through which changes
//! in the world arrive.

mod build;
mod reading;
mod standing;

use std::collections::BTreeMap;

use tenet_kb::{Knowledge, Order, Pattern, Row, Slot, Stamp, StoredShape, Table, Word};
use tenet_lang::Span;
use tenet_lang::ir::{
    AttributeId, Best, HandlerId, ListId, LocalId, Node, PredicateId, Rule, RuleId, Source,
};

pub(crate) use build::theories;
pub(crate) use reading::{atoms, clock_literals, inputs_of, is_personal};

use crate::bits::Bits;

pub(crate) type StratumId = usize;

#[derive(Debug, Default)]
pub struct Theory {
    /// By predicate: the program's, then those made up here.
    pub(crate) places: Vec<Place>,
    pub(crate) tables: Vec<TableInfo>,
    pub(crate) carried: usize,
    pub(crate) seen: bool,
    /// An empty table for each slot that is not a channel.
    pub(crate) blank: Vec<Table>,
    /// Each after those that it reads.
    pub(crate) strata: Vec<Stratum>,

    pub(crate) switches: Vec<Switch>,
    pub(crate) triggers: Vec<Trigger>,
    /// By handler.
    pub(crate) trigger_of: Vec<Option<usize>>,
    pub(crate) switch_strata: Bits,
    pub(crate) trigger_strata: Bits,
    /// For the world: the strata that agents read.
    pub(crate) published_strata: Bits,

    /// The carried predicates of living agents.
    pub(crate) censuses: Vec<PredicateId>,

    /// Where each attribute starts, and then where the last one ends.
    pub(crate) attribute_offsets: Vec<usize>,
    pub(crate) attribute_readers: Vec<Vec<StratumId>>,
    pub(crate) list_readers: Vec<StratumId>,
    /// The channel of each of the world's tables that standing conditions read.
    pub(crate) world_channels: BTreeMap<Slot, Slot>,
    /// The channel of the agents whose appearance has changed.
    pub(crate) sightings: Slot,
    /// The table of this agent's [`crate::Watch`]es.
    pub(crate) watches: Option<Slot>,
    /// The tables of the carried strata's [`Alarm`]s.
    pub(crate) alarms: Vec<Slot>,
}

/// Where a predicate's facts are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    /// Where each column starts, and then where the last one ends.
    pub offsets: Vec<usize>,
    pub stored: Option<(Slot, StoredShape)>,
    /// What its rules write to.
    pub derived: Slot,
    /// What atoms read.
    pub visible: Slot,
    /// For a relation: the words that name agents.
    pub parties: Vec<usize>,
}

impl Place {
    pub fn width(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    pub fn words_of(&self, columns: impl IntoIterator<Item = usize>) -> Vec<usize> {
        columns.into_iter().flat_map(|column| self.offsets[column]..self.offsets[column + 1]).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TableInfo {
    pub predicate: PredicateId,
    pub width: usize,
    /// The words by which its readers tell rows apart: with the stamp only if something reads that.
    pub identity: usize,
    pub producer: Option<StratumId>,
    /// The strata of the running model that read it.
    pub readers: Vec<StratumId>,
    /// The first few tables that those will look at when it changes.
    pub companions: Vec<Slot>,
    /// Agents read this table of the world.
    pub published: bool,
}

impl TableInfo {
    /// Whether anything needs to know how it changes.
    #[inline]
    pub fn is_followed(&self) -> bool {
        self.published || !self.readers.is_empty()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Stratum {
    pub span: Span,
    pub method: Method,
    pub purpose: Purpose,
    pub outputs: Vec<Output>,
    /// Tables and channels, its own outputs excepted.
    pub inputs: Vec<Slot>,
    pub feeders: Vec<StratumId>,
    pub world_predicates: Vec<PredicateId>,
    pub alarms: Vec<Alarm>,
    pub attributes: Vec<AttributeId>,
    pub reads_lists: bool,
    pub reads_others: bool,
    /// Its result depends on more than its input tables.
    pub personal: bool,
    pub recursive: bool,
    /// A change to it cannot be followed: it is always computed anew.
    pub only_whole: bool,
    pub carried: bool,
    /// A standing condition or another agent depends on it, so it is always kept fresh.
    pub eager: bool,
    /// Equal for strata, of any theory, that compute the same from the same inputs.
    pub signature: (Vec<PredicateId>, Vec<RuleId>, bool),
}

#[derive(Debug)]
pub(crate) enum Method {
    Rules(Vec<Clause>),
    /// Keeps the best rows of its only input.
    Select,
    /// Asks the host.
    Supplied(PredicateId),
    /// Takes the facts of a relation that name this agent from the world.
    Known(PredicateId),
}

impl Default for Method {
    fn default() -> Self {
        Method::Rules(Vec::new())
    }
}

impl Stratum {
    pub fn clauses(&self) -> &[Clause] {
        match &self.method {
            Method::Rules(clauses) => clauses,
            Method::Select | Method::Supplied(_) | Method::Known(_) => &[],
        }
    }

    #[inline]
    pub fn has_rankings(&self) -> bool {
        self.outputs.iter().any(|output| output.ranking.is_some())
    }

    pub fn looks_at_world(&self) -> bool {
        let mut read = self.clauses().iter().flat_map(|clause| atoms(Node::Condition(&clause.rule.body)));
        self.reads_others || read.any(|atom| atom.source == Source::World)
    }

    pub fn output_at(&self, slot: Slot) -> Option<usize> {
        self.outputs.iter().position(|output| output.slot == slot)
    }
}

/// A rule whose head is all variables.
#[derive(Debug)]
pub(crate) struct Clause {
    pub rule: Rule,
    pub head: Vec<LocalId>,
    /// It only passes on the predicate's stored facts.
    pub is_copy: bool,
    /// The members that hold sequences, and so cannot come from the scope's row: each with its place.
    pub boxed_members: Vec<(LocalId, usize)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    #[default]
    Facts,
    Switch,
    Trigger(usize),
}

#[derive(Debug)]
pub(crate) struct Output {
    pub slot: Slot,
    pub ranking: Option<Ranking>,
}

/// How the rows of a predicate with a `min` or `max` column compete.
#[derive(Clone, Debug)]
pub(crate) struct Ranking {
    pub best: Best,
    /// The words in which rivals agree.
    pub group: Pattern,
    pub group_width: usize,
    pub value: std::ops::Range<usize>,
    /// The group, the value, then the rest.
    pub order: Order,
}

/// The times at which one literal that reads the clock will flip, each with the values of `variables`.
#[derive(Debug)]
pub(crate) struct Alarm {
    pub slot: Slot,
    pub clause: usize,
    /// Its number among the clause's [`clock_literals`].
    pub literal: usize,
    pub variables: Vec<LocalId>,
}

/// Tables without columns, which hold a row while a list's conditions do.
#[derive(Debug)]
pub(crate) struct Switch {
    pub list: ListId,
    pub on: Option<Slot>,
    pub off: Option<Slot>,
    /// It is off whenever `on` does not hold.
    pub follows: bool,
}

/// A `when`. A row of its table is the scope's instance and spell, if it has a scope, then the keys of `by`,
/// then the solution.
#[derive(Debug)]
pub(crate) struct Trigger {
    pub handler: HandlerId,
    pub no_longer: bool,
    pub stratum: StratumId,
    pub scope: Option<Scope>,
    /// Where the solution starts in a row.
    pub solution: usize,
    /// Its `by` reads more than the solution, so it is evaluated when a solution is picked.
    pub orders_late: bool,
}

/// The table of the spells for which a handler is live. A row is the behavior's instance or zero, a number
/// that is new for each spell, and the members that the condition reads.
#[derive(Debug)]
pub(crate) struct Scope {
    pub slot: Slot,
    pub member_places: Vec<usize>,
    pub has_boxed_members: bool,
}

impl Theory {
    /// Whether the running model needs this predicate's facts here.
    pub fn carries(&self, predicate: PredicateId) -> bool {
        self.places[predicate].visible < self.carried
    }

    /// Whether an agent of this type ever needs the reasoner.
    pub fn is_trivial(&self) -> bool {
        self.carried == 0
    }

    pub fn attribute_offsets(&self) -> &[usize] {
        &self.attribute_offsets
    }

    /// The places in a relation's rows that name agents.
    pub fn parties(&self, relation: PredicateId) -> &[usize] {
        &self.places[relation].parties
    }

    /// The table that atoms of a predicate read.
    pub fn visible(&self, predicate: PredicateId) -> Slot {
        self.places[predicate].visible
    }

    pub fn stored(&self, predicate: PredicateId) -> Option<Slot> {
        self.places[predicate].stored.as_ref().map(|(slot, _)| *slot)
    }

    pub fn predicate_at(&self, slot: Slot) -> PredicateId {
        self.tables[slot].predicate
    }

    /// A fact with its stamp. One that is only derived counts as given.
    pub fn stamped(&self, knowledge: &Knowledge, predicate: PredicateId, fact: &[Word]) -> Row {
        let stored = self.stored(predicate).and_then(|slot| knowledge.table(slot).rows().first(fact));
        stored.map_or_else(|| Stamp::GIVEN.appended_to(fact), Row::from_slice)
    }

    /// Whether the running model looks at agents of this type with the world's sight.
    pub fn is_seen(&self) -> bool {
        self.seen
    }

    /// Whether a standing condition here looks at other agents.
    pub fn follows_appearances(&self) -> bool {
        self.tables[self.sightings].is_followed()
    }

    /// Whether a `when` has to be told when it is live.
    pub fn is_scoped(&self, handler: HandlerId) -> bool {
        self.trigger_of[handler].is_some_and(|trigger| self.triggers[trigger].scope.is_some())
    }

    /// The strata that fill these predicates' tables.
    pub(crate) fn producers(&self, predicates: &[PredicateId]) -> Vec<StratumId> {
        predicates.iter().filter_map(|&predicate| self.tables[self.visible(predicate)].producer).collect()
    }
}
