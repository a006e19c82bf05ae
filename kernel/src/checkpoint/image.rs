//! Version 1 of a run's state in a checkpoint.
//!
//! Stored files depend on the order of every field and variant here, so these types never change. A later
//! version gets types of its own, and a conversion from these.

use serde::{Deserialize, Serialize};

/// A run between two rounds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub seed: u64,
    pub warmup: Nanoseconds,
    /// The last instant at which something happened, or the time that the run was taken to.
    pub now: Nanoseconds,
    pub last_round: Round,
    pub stopped: bool,
    pub totals: Totals,
    /// The living ones, the world included. Without any, the run has not begun.
    pub agents: Vec<Agent>,
    pub messages: Vec<Message>,
    pub series: Vec<Series>,
    /// Every name and text, once.
    pub names: Vec<String>,
}

pub type Nanoseconds = i64;

/// A place in [`Image::names`]. An agent is called what `log` prints, which may be `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name(pub u32);

/// Values, one after another. Nothing nests, so no file can make a reader recurse deeper than its model's types.
pub type Items = Vec<Item>;

/// A struct is the items of its fields as declared, and a `vec` is three floats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    Int(i64),
    Float(f64),
    Time(Nanoseconds),
    Bool(bool),
    Text(Name),
    Member(Name),
    Agent(Name),
    /// This many elements follow.
    Sequence(u64),
}

/// Attributes, members or locals, each with its value.
pub type Bindings = Vec<(Name, Items)>;

/// Bytes of one of the model's files. The first alone tells a block, a handler or a behavior from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: Name,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Pre,
    #[default]
    Sim,
    Post,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    pub time: Nanoseconds,
    pub phase: Phase,
    pub number: u32,
}

/// When a message or a timer arrives, and what breaks its ties. It arrives in the next round if that is of its
/// time and phase, and otherwise in round 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    pub time: Nanoseconds,
    pub phase: Phase,
    pub sent: Round,
    /// Rises with each message and timer of the sender's step.
    pub ordinal: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub events: u64,
    pub sent_to_dead: u64,
    /// An event, a type of receiver, and how many nothing took.
    pub dropped: Vec<(Name, Name, u64)>,
    pub log_hash: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    /// It gives the type too.
    pub name: Name,
    /// If not, it starts in the next round.
    pub started: bool,
    /// The state of its xoroshiro128++ stream.
    pub random: [u64; 2],
    pub spawned: u64,
    pub attributes: Bindings,
    pub facts: Vec<Facts>,
    /// Those that have ever moved.
    pub switches: Vec<Switch>,
    /// Oldest first.
    pub instances: Vec<Instance>,
    /// Those outside its behaviors.
    pub everys: Vec<Every>,
    pub afters: Vec<After>,
    /// Oldest first, each with its sender.
    pub deferred: Vec<(Event, Name)>,
    /// Present if it has yet to hear, in the next round, of changes to the world: the solutions that its `when`s
    /// had before those. Otherwise its `when`s have dealt with just the solutions that hold.
    pub behind: Option<Vec<Solution>>,
    /// In order. It knows the world's relations that name it, but for these changes, which reach it next round.
    pub unheard: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub relation: Name,
    pub fact: Fact,
    pub holds: bool,
}

/// How one predicate's stored facts differ from those that the agent's type starts with. Only the world has
/// those of relations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub predicate: Name,
    pub lost: Vec<Items>,
    pub gained: Vec<Fact>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub columns: Items,
    pub at: Nanoseconds,
    pub from: Name,
    pub until: Option<Nanoseconds>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switch {
    /// A list or an aspect.
    pub list: Name,
    pub on: bool,
    pub since: Nanoseconds,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Declaration,
    Condition,
    Command(Place),
}

/// A place in [`Agent::instances`].
pub type InstanceNumber = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// Of several with this name, the one that is live.
    pub behavior: Name,
    /// Its arguments and variables.
    pub members: Bindings,
    pub started: Nanoseconds,
    pub cause: Cause,
    pub state: Option<Name>,
    /// When the state was entered, moved on by the time spent suspended.
    pub entered: Nanoseconds,
    pub suspended_since: Option<Nanoseconds>,
    /// The state's.
    pub timer: Option<Timer>,
    /// In the order set.
    pub everys: Vec<Every>,
    /// Those whose states run it, in the order in which they came to.
    pub run_by: Vec<InstanceNumber>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Timer {
    /// `priority` is that of the list which set it.
    Running {
        schedule: Schedule,
        priority: i64,
    },
    Paused {
        left: Nanoseconds,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Every {
    pub handler: Place,
    pub timer: Timer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct After {
    pub block: Block,
    pub schedule: Schedule,
    pub priority: i64,
    /// The one that set it, if that is still running.
    pub instance: Option<InstanceNumber>,
    pub sender: Name,
}

/// The block of an `after` or an `ask`, with the locals that it has copied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub place: Place,
    /// The behavior that it is in, since several may place one shared state.
    pub behavior: Option<Place>,
    pub locals: Bindings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Solution {
    pub handler: Place,
    pub instance: Option<InstanceNumber>,
    pub variables: Bindings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub name: Name,
    pub fields: Items,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub from: Name,
    /// It may have died.
    pub to: Name,
    pub schedule: Schedule,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Event {
        event: Event,
        importance: i64,
    },
    /// An event that was deferred, and arrives again.
    Released(Event),
    /// A `tell` or an `assert`.
    Store {
        predicate: Name,
        columns: Items,
        lasts: Option<Nanoseconds>,
    },
    /// An `untell` or a `retract`. A column without a value is `_`.
    Remove {
        predicate: Name,
        columns: Vec<Option<Items>>,
    },
    Ask(Block),
}

/// One series of a metric. Its numbers count nanoseconds if the metric is of times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub metric: Name,
    pub keys: Items,
    pub summary: Summary,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Summary {
    Tally(Tally),
    Gauge(Gauge),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    pub first: f64,
    /// The sum of each value less the first, and of the squares of those.
    pub offsets: f64,
    pub squared_offsets: f64,
    pub sample: Sample,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sample {
    Exact(Vec<f64>),
    /// Values rounded to eight significant bits, each with its count.
    Rounded(Vec<(f64, u64)>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    pub level: f64,
    pub level_since: Nanoseconds,
    /// The integral of the earlier levels over nanoseconds, and their extremes.
    pub area: f64,
    pub least: f64,
    pub greatest: f64,
    /// Each agent's part in the level, unless that is zero.
    pub shares: Vec<(Name, f64)>,
    /// The running sum of the shares, and its rounding error.
    pub sum: f64,
    pub error: f64,
}
