//! All that the reasoner knows of the agent that it runs, and of the rest of the simulation.

use tenet_kb::{Batch, Knowledge, Word};
use tenet_lang::Span;
use tenet_lang::ir::{AgentTypeId, EventId, ListId, MetricId, Name, Phase, PredicateId, RoleId, RoutineId};
use tenet_lang::ir::{StateId, Statistic};

use crate::compile::RETURN;
use crate::fault::Outcome;
use crate::mind::{Appearance, Mind};
use crate::values::Values;
use crate::watch::Watch;

pub trait Host: Sized + 'static {
    /// The agent that is running.
    fn mind(&self) -> &Mind;
    fn mind_mut(&mut self) -> &mut Mind;

    /// The time spent in the current state of the behavior that is running.
    fn elapsed(&self, now: Word) -> Word;
    /// The members of one of the running agent's behavior instances.
    fn members(&self, instance: Word) -> Option<&Values>;
    fn members_mut(&mut self, instance: Word) -> Option<&mut Values>;

    /// The world's knowledge as of its last step.
    fn truth(&self) -> &Knowledge;
    fn is_alive(&self, agent: Word) -> bool;
    /// A living agent as the world last saw it or, if `earlier`, before the world's last step.
    fn sight(&self, agent: Word, earlier: bool) -> Option<&Appearance>;
    fn sightings(&self) -> Sightings<'_>;
    /// Starts or ends the running agent's interest in a part of the world.
    fn watch(&mut self, watch: Watch, on: bool);

    /// Gives the message's values, empty, for the caller to fill.
    fn post(&mut self, post: Post, span: &Span) -> Outcome<&mut Values>;
    /// False if a `start` given now is sure to do nothing.
    fn would_start(&self, role: RoleId, arguments: &Values) -> bool;
    /// `value` is a word of the metric's type.
    fn record(&mut self, metric: MetricId, keys: &Values, value: Word, span: &Span) -> Outcome<()>;
    fn command(&mut self, command: Command, span: Span);
    /// How many messages and commands wait for the step or the block to end. It never falls during a block.
    fn backlog(&self) -> u64;
    fn emit(&mut self, output: Output, span: Span) -> Outcome<()>;
    /// Creates a blank agent and makes it the running one, until [`Self::end_spawn`].
    fn begin_spawn(&mut self, agent_type: AgentTypeId, span: Span) -> Outcome<()>;
    fn end_spawn(&mut self);

    /// For observers: makes a living agent the running one, if there is such, until [`Self::leave`].
    fn visit(&mut self, agent: Word) -> bool;
    fn leave(&mut self);
    /// For observers: the rows of a relation or a kernel fact that the running agent would know if it read them.
    fn supply(&self, predicate: PredicateId, rows: &mut Batch);
    /// For observers. `None` if nothing was recorded that gives the statistic a value.
    fn statistic(&self, metric: MetricId, keys: &[Word], statistic: Statistic, quantile: f64) -> Option<f64>;
}

/// The agents whose appearance has changed, oldest first. The log may have lost its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sightings<'a> {
    /// How many entries came before `agents`.
    pub lost: usize,
    pub agents: &'a [Word],
    /// How many of the last entries are of the world's last step.
    pub latest: usize,
}

/// Something sent to an agent, or to the running one's own future.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Post {
    pub to: Word,
    /// Not negative.
    pub delay: Word,
    pub phase: Phase,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Event {
        event: EventId,
        importance: Word,
    },
    /// `tell`, or `assert` if it is to the world. Without an end, it `lasts` [`tenet_kb::FOREVER`].
    Store {
        predicate: PredicateId,
        lasts: Word,
    },
    /// `untell` or `retract`. The values are a bool for each column, false for `_`, and then the given ones.
    Remove(PredicateId),
    After(RoutineId),
    Ask(RoutineId),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Start { role: RoleId, arguments: Values, at: Option<Name> },
    Cancel(RoleId, Option<Values>),
    Suspend(RoleId, Option<Values>),
    Resume(RoleId, Option<Values>),
    Switch(ListId, bool),
}

/// How a block ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending(Word);

impl Default for Ending {
    fn default() -> Self {
        Ending::PLAIN
    }
}

impl Ending {
    pub const PLAIN: Ending = Ending(RETURN);
    /// Its guard had no solution.
    pub const DECLINED: Ending = Ending(RETURN + 1);
    pub const DIE: Ending = Ending(RETURN + 2);
    pub const FINISH: Ending = Ending(RETURN + 3);

    #[inline]
    pub fn goto(state: StateId) -> Ending {
        Ending(Self::FINISH.0 + 1 + state as Word)
    }

    /// The state of a `goto`.
    #[inline]
    pub fn state(self) -> Option<StateId> {
        StateId::try_from(self.0 - Self::goto(0).0).ok()
    }

    /// Whether it is a `die`, a `finish` or a `goto`, which take effect after all else.
    #[inline]
    pub fn steers(self) -> bool {
        self.0 >= Self::DIE.0
    }

    #[inline]
    pub(crate) fn of(flow: Word) -> Ending {
        Ending(flow.max(RETURN))
    }

    pub(crate) fn flow(self) -> Word {
        self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    Log(String),
    Stop,
    /// A stored fact came or went. Only while [`crate::Machine::tracing`] is set.
    Stored {
        predicate: PredicateId,
        row: Values,
        held: bool,
    },
}
