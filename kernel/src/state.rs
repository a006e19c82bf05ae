//! The whole state of a run, and the output of the step in hand.

use std::collections::BTreeMap;

use tenet_kb::{Row, Rows, Word};
use tenet_lang::Span;
use tenet_lang::ir::{AgentTypeId, EventId, Phase, PredicateId, WORLD};
use tenet_reasoner::{Command, Fault, Lens, NONE, Outcome, Time, Values, Watch};

use crate::agent::Agent;
use crate::agent_map::AgentMap;
use crate::blueprint::Blueprint;
use crate::gallery::Gallery;
use crate::message::{Message, Origin, What};
use crate::metrics::Metrics;
use crate::queue::Queue;
use crate::record::{Entry, Happening};
use crate::simulation::Settings;
use crate::tag::Tag;

/// A clone is a snapshot.
#[derive(Clone)]
pub(crate) struct State {
    pub blueprint: Blueprint,
    pub settings: Settings,
    /// The running agent. Between steps it is a stand-in; during one, the stand-in keeps its place in `agents`.
    pub agent: Box<Agent>,
    pub agents: AgentMap<Box<Agent>>,
    pub queue: Queue,
    pub gallery: Gallery,
    /// What agents have left for the world in this round, in agent order.
    pub requests: Vec<(Word, Request)>,
    /// Rows of a topic and an agent that watches it.
    pub watchers: Rows,
    pub lenses: Vec<Lens>,
    pub metrics: Metrics,
    pub progress: Progress,

    /// What wiring the declared agents gave out, which the first round commits.
    pub prologue: Vec<(Word, Output)>,

    /// The scheduler has more to do after this round than to take the next.
    pub needs_attention: bool,
    pub context: Context,
    pub output: Output,
    pub commands: Vec<(Command, Span)>,
    /// A state is starting the behavior that it runs, so a `start` matters even if that is running.
    pub adopting: bool,
    /// The agents that were running before a spawn or an observer's visit.
    pub interrupted: Vec<Word>,
    /// The world's sight shows agents as they are, not as the world last saw them.
    pub observing: bool,
}

/// What has been committed so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    /// The last instant at which something happened, or the end that the run was taken to.
    pub time: Time,
    pub begun: bool,
    pub stopped: bool,
    pub events: u64,
    /// The inputs taken since round 0 of this phase.
    pub phase_inputs: u64,
    pub dropped: BTreeMap<(EventId, AgentTypeId), u64>,
    pub sent_to_dead: u64,
    pub log_hash: u64,
}

/// Where the block that is running stands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Context {
    /// The behavior's instance, or zero.
    pub instance: Word,
    /// A [`crate::message::Rank`], as a whole word: copying a narrow field with its padding stalls the processor.
    pub rank: usize,
    pub sender: Word,
}

/// All that a step does beyond its own agent. It takes effect when the step is committed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    /// How many messages there have been.
    pub ordinal: u32,
    /// Each message's tag, and its place in the queue's store.
    pub sent: Vec<(Tag, u32)>,
    pub entries: Vec<Entry>,
    /// How many of the entries do not come of tracing.
    pub emitted: usize,
    pub requests: Vec<Request>,
    pub born: Vec<Word>,
    pub events: u64,
    /// Handlers, phases and switches so far.
    pub passes: u64,
    /// What ran last, once the step nears the limit on those.
    pub recent: Vec<Span>,
    /// The step is more than a needless wake.
    pub happened: bool,
    pub died: bool,
}

impl Output {
    pub fn take(&mut self) -> Output {
        std::mem::take(self)
    }

    pub fn is_empty(&self) -> bool {
        self.sent.is_empty() && self.entries.is_empty() && self.requests.is_empty()
    }
}

/// Something for the world to take in at the end of the round.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Request {
    Born(Word),
    Changed,
    Died(AgentTypeId),
    Fact {
        predicate: PredicateId,
        row: Row,
        holds: bool,
    },
    Watch(Watch, bool),
    /// An `assert`, a `retract` or an `ask`.
    Message(Message),
}

impl State {
    pub fn new(blueprint: &Blueprint, settings: &Settings) -> State {
        let (library, declared) = (&blueprint.0.library, blueprint.names().roster().declared());
        let keeps_earlier = (0..blueprint.0.kinds.len()).any(|id| library.theory(id).follows_appearances());
        State {
            blueprint: blueprint.clone(),
            settings: settings.clone(),
            agent: blueprint.0.blank_agent(NONE, WORLD, settings.seed),
            agents: AgentMap::new(declared),
            queue: Queue::default(),
            gallery: Gallery::new(declared, keeps_earlier),
            requests: Vec::new(),
            watchers: Rows::new(2),
            lenses: Vec::new(),
            metrics: Metrics::new(&library.program().metrics, settings.warmup.0),
            progress: Progress::default(),
            prologue: Vec::new(),
            needs_attention: false,
            context: Context::default(),
            output: Output::default(),
            commands: Vec::new(),
            adopting: false,
            interrupted: Vec::new(),
            observing: false,
        }
    }

    #[inline(always)]
    pub fn me(&self) -> Word {
        self.agent.mind.me
    }

    #[inline(always)]
    pub fn now(&self) -> Word {
        self.queue.tag.time.0
    }

    /// Swaps a living agent with the stand-in, in either direction. Says whether the agent is alive.
    #[inline(always)]
    pub fn swap(&mut self, agent: Word) -> bool {
        self.agents.get_mut(agent).map(|home| std::mem::swap(home, &mut self.agent)).is_some()
    }

    /// Makes another agent, or for `none` the stand-in, the running one.
    pub fn switch_to(&mut self, agent: Word) {
        self.swap(self.me());
        self.swap(agent);
    }

    /// A living agent, whether or not it is running.
    #[inline]
    pub fn living(&self, agent: Word) -> Option<&Agent> {
        if agent == self.me() && agent != NONE {
            Some(&self.agent)
        } else {
            self.agents.get(agent).map(Box::as_ref)
        }
    }

    /// The origin of the next message of this step.
    #[inline(always)]
    pub fn next_origin(&mut self) -> Origin {
        let origin = Origin { ordinal: self.output.ordinal, ..Origin::first_at(self.queue.tag) };
        self.output.ordinal += 1;
        origin
    }

    /// Sends to the next round.
    pub fn send_now(&mut self, to: Word, from: Word, what: What, values: Values) {
        let message = Message { to, from, origin: self.next_origin(), what, values };
        let place = self.queue.put(message);
        self.dispatch(self.queue.tag.next_round(), place);
    }

    /// Sends with a delay that is not negative, and gives the message to fill with values.
    #[inline(always)]
    pub fn send(
        &mut self,
        to: Word,
        what: What,
        delay: Word,
        phase: Phase,
        span: &Span,
    ) -> Outcome<&mut Message> {
        let due = self.now().wrapping_add(delay);
        if due as u64 >= Word::MAX as u64 {
            return Err(too_late(delay, *span));
        }
        let place = match self.queue.vacancy() {
            Some(place) => place,
            None => self.enlarge_queue(span)?,
        };
        if delay > 0 && !self.may_undo() {
            self.queue.schedule_later(Time(due), phase, place);
        } else {
            self.dispatch(self.queue.tag.landing(Time(due), phase), place);
        }
        let (from, origin) = (self.me(), self.next_origin());
        let message = self.queue.get_mut(place);
        (message.to, message.from, message.origin, message.what) = (to, from, origin, what);
        Ok(message)
    }

    #[cold]
    fn enlarge_queue(&mut self, span: &Span) -> Outcome<u32> {
        if self.queue.len() >= self.blueprint.0.limits.pending_events {
            return Err(crowded(self.queue.len(), *span));
        }
        self.needs_attention |= self.queue.wants_purging();
        Ok(self.queue.enlarge())
    }

    #[inline(always)]
    fn dispatch(&mut self, tag: Tag, place: u32) {
        if self.may_undo() { self.hold_back(tag, place) } else { self.queue.schedule(tag, place) }
    }

    #[cold]
    fn hold_back(&mut self, tag: Tag, place: u32) {
        self.output.sent.push((tag, place));
    }

    /// Unless a step may be undone, its messages and measurements need not wait to be committed.
    #[inline(always)]
    pub fn may_undo(&self) -> bool {
        self.settings.check_undo
    }

    /// Records something if the run is traced.
    #[inline(always)]
    pub fn trace(&mut self, happening: impl FnOnce(&State) -> Happening) {
        if self.settings.trace {
            self.push_trace(happening);
        }
    }

    #[cold]
    #[inline(never)]
    fn push_trace(&mut self, happening: impl FnOnce(&State) -> Happening) {
        let happening = Box::new(happening(self));
        self.output.entries.push(Entry::Happening(happening));
    }
}

#[cold]
fn too_late(delay: Word, span: Span) -> Fault {
    Fault::new(
        format!("a delay of {} reaches past the end of time, which is after 292 years", Time(delay)),
        span,
    )
}

#[cold]
fn crowded(pending: usize, span: Span) -> Fault {
    Fault::new(format!("{pending} messages and timers are pending already, which is the limit"), span)
}
