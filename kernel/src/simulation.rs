//! One run of a model.

use tenet_kb::Word;
use tenet_lang::Diagnostic;
use tenet_reasoner::{Fault, Machine, NONE, Time};

use crate::blueprint::Blueprint;
use crate::message::Message;
use crate::record::{AgentId, Record};
use crate::state::State;
use crate::tag::Tag;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub seed: u64,
    /// Tallies and gauges discard what comes before this.
    pub warmup: Time,
    /// Whether records of everything but logs are made.
    pub trace: bool,
    /// Runs each step, undoes it and runs it again. A difference shows state hidden outside the agent.
    pub check_undo: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { seed: 1, warmup: Time(0), trace: false, check_undo: false }
    }
}

/// How far [`Simulation::run`] may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// The last instant to include.
    pub until: Option<Time>,
    /// It pauses at the end of the round in which it has taken this many inputs.
    pub inputs: u64,
    /// It pauses when it has completed this many instants.
    pub instants: u64,
}

impl Bound {
    pub fn until(until: Option<Time>) -> Bound {
        Bound { until, inputs: u64::MAX, instants: u64::MAX }
    }
}

/// Why [`Simulation::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// All up to the bound's time has happened, and the clock stands there.
    Reached,
    /// No time was given, and nothing is left to happen.
    Quiet,
    /// The model said `stop`.
    Stopped,
    /// There may be more to do.
    Paused,
}

/// An error in a run or in a question to it.
#[derive(Clone, Debug)]
pub struct Failure {
    pub time: Time,
    /// `None` for an observer, or where several agents are to blame.
    pub agent: Option<AgentId>,
    /// Its title names the time and the agent.
    pub diagnostic: Box<Diagnostic>,
}

/// A clone is a snapshot that runs on by itself. It shares all that is large with the original.
pub struct Simulation {
    pub(crate) machine: Machine<State>,
    pub(crate) failure: Option<Failure>,
    /// The places in the queue of the round in hand.
    pub(crate) round: Vec<u32>,
    /// The same with their receivers, and one receiver's inputs. Kept for their memory.
    pub(crate) addressed: Vec<(Word, u32)>,
    pub(crate) inbox: Vec<Message>,
}

impl Clone for Simulation {
    fn clone(&self) -> Self {
        Simulation { failure: self.failure.clone(), ..Simulation::of(self.machine.host.clone()) }
    }
}

impl Simulation {
    /// Creates and wires the declared agents. None has started yet.
    pub fn new(blueprint: &Blueprint, settings: &Settings) -> Result<Simulation, Failure> {
        let mut simulation = Simulation::of(State::new(blueprint, settings));
        simulation.populate(&blueprint.0)?;
        Ok(simulation)
    }

    pub(crate) fn of(state: State) -> Simulation {
        let (limits, tracing) = (state.blueprint.0.limits, state.settings.trace);
        let mut machine = Machine::new(state, limits);
        machine.tracing = tracing;
        Simulation { machine, failure: None, round: Vec::new(), addressed: Vec::new(), inbox: Vec::new() }
    }

    pub fn blueprint(&self) -> &Blueprint {
        &self.machine.host.blueprint
    }

    pub fn settings(&self) -> &Settings {
        &self.machine.host.settings
    }

    pub fn set_tracing(&mut self, trace: bool) {
        (self.machine.host.settings.trace, self.machine.tracing) = (trace, trace);
    }

    /// The last instant at which something happened, or the time that the run was taken to.
    pub fn now(&self) -> Time {
        self.machine.host.progress.time
    }

    /// The tag of the last round.
    pub fn tag(&self) -> Tag {
        self.machine.host.queue.tag
    }

    /// Whether the present instant has rounds left.
    pub fn is_mid_instant(&self) -> bool {
        !self.machine.host.progress.begun || self.machine.host.queue.is_mid_instant()
    }

    /// Runs on, and gives `sink` each record once it is committed. After a failure it only fails again.
    pub fn run(&mut self, bound: Bound, sink: &mut dyn FnMut(Record)) -> Result<Halt, Failure> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let plans = self.blueprint().0.clone();
        let halt = self
            .run_rounds(&plans, bound, sink)
            .inspect_err(|failure| self.failure = Some(failure.clone()))?;
        let state = &mut self.machine.host;
        if let (Halt::Reached, Some(until)) = (halt, bound.until) {
            state.progress.time = state.progress.time.max(until);
        }
        if halt != Halt::Paused {
            tracing::debug!(?halt, time = %state.progress.time, events = state.progress.events, pending = state.queue.len(), "ran");
        }
        Ok(halt)
    }

    /// Locates a fault. `agent` is `none` for an observer.
    #[cold]
    pub(crate) fn failure(&self, time: Time, agent: Word, fault: Fault) -> Failure {
        let (mut diagnostic, agent) =
            (Box::new(fault.into_diagnostic()), (agent != NONE).then_some(AgentId(agent)));
        let whose =
            agent.map(|agent| format!(", in {}", self.blueprint().name_of(agent))).unwrap_or_default();
        diagnostic.title = format!("at {time}{whose}: {}", diagnostic.title);
        Failure { time, agent, diagnostic }
    }
}
