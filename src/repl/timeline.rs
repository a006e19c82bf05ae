//! A run that can go back as well as on. Going back restores a snapshot and replays from there.
//!
//! A **step** is a whole instant at which something happens, or one change by the user with all that it sets off
//! at once. A timeline only ever rests between steps.

use std::rc::Rc;
use std::time::{Duration, Instant};

use tenet::kernel::{Bound, Halt, Intervention};
use tenet::lang::Sources;
use tenet::{AgentId, Error, ErrorKind, Record, Run, Simulation, Time};

use super::snapshots::{Place, Snapshots};
use crate::cli::interrupt;

/// Within an instant, Ctrl-C is looked for after this many inputs.
const SLICE: u64 = 1024;
const TICK: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Timeline {
    pub run: Run,
    place: Place,
    snapshots: Snapshots,
    /// In their order. A replay makes them again.
    changes: Vec<Rc<Change>>,
    /// The steps whose logs the user has seen.
    logged: u64,
}

/// Statements that the user had an agent carry out.
pub struct Change {
    pub time: Time,
    pub agent: String,
    pub text: String,
    sources: Sources,
    intervention: Intervention,
}

/// Where to go: to whichever comes first.
#[derive(Clone, Copy)]
pub struct Goal {
    pub steps: u64,
    pub time: Option<Time>,
}

impl Goal {
    pub fn steps(steps: u64) -> Goal {
        Goal { steps, time: None }
    }

    pub fn time(time: Option<Time>) -> Goal {
        Goal { steps: u64::MAX, time }
    }

    fn includes(self, steps: u64, time: Time) -> bool {
        steps <= self.steps && self.time.is_none_or(|end| time <= end)
    }
}

/// A position to come back to.
#[derive(Clone, Copy)]
pub struct Mark {
    steps: u64,
    pub now: Time,
}

/// Why a timeline came to rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Arrived,
    Quiet,
    Stopped,
    Interrupted,
    /// The follower asked for it.
    Breakpoint,
}

/// Whoever sees the steps go by.
pub trait Follower {
    /// Whether it prints logs.
    const LOGS: bool = false;

    fn wants_trace(&self) -> bool {
        false
    }

    fn is_interrupted(&self) -> bool {
        interrupt::is_pressed()
    }

    /// Hears the records of a step, or of one that failed. `is_new` unless its logs have been printed before.
    fn hear(&mut self, _run: &Run, _records: &[Record], _is_new: bool) -> Result<(), Error> {
        Ok(())
    }

    /// Whether to rest after the step that it has just heard.
    fn wants_rest(&mut self, _run: &mut Run) -> Result<bool, Error> {
        Ok(false)
    }

    /// Called a few times a second.
    fn tick(&mut self, _simulation: &Simulation) -> Result<(), Error> {
        Ok(())
    }
}

/// Nobody.
impl Follower for () {}

/// Nobody, on a replay that must arrive.
struct Repair;

impl Follower for Repair {
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl Timeline {
    pub fn new(run: Run) -> Timeline {
        let place = Place { time: run.simulation.now(), ..Place::default() };
        let snapshots = Snapshots::new(place, &run.simulation);
        Timeline { run, place, snapshots, changes: Vec::new(), logged: 0 }
    }

    pub fn now(&self) -> Time {
        self.run.simulation.now()
    }

    pub fn steps(&self) -> u64 {
        self.place.steps
    }

    /// The earliest time that it can go to.
    pub fn origin(&self) -> Time {
        self.snapshots.first().place.time
    }

    /// The time, or `the start` while no agent has started.
    pub fn moment(&self) -> String {
        let is_start = self.run.simulation.is_mid_instant() && self.now() == Time(0);
        if is_start { "the start".into() } else { self.now().to_string() }
    }

    pub fn mark(&self) -> Mark {
        Mark { steps: self.place.steps, now: self.now() }
    }

    pub fn changes(&self) -> &[Rc<Change>] {
        &self.changes
    }

    /// How many of the changes lie in the past.
    pub fn changes_made(&self) -> usize {
        self.place.changes
    }

    /// Takes the logs up to here as seen.
    pub fn skip_logs(&mut self) {
        self.logged = self.logged.max(self.place.steps);
    }

    /// Goes on. After an error in the model it rests at the last step that was completed.
    pub fn advance<F: Follower>(&mut self, goal: Goal, follower: &mut F) -> Result<Rest, Error> {
        let (mut records, mut clock) = (Vec::new(), Instant::now());
        let mut ticked = clock;
        while self.place.steps < goal.steps {
            if follower.is_interrupted() {
                return Ok(Rest::Interrupted);
            }
            if let Some(rest) = self.follow_step(goal.time, follower, &mut records)? {
                return Ok(rest);
            }
            let before = std::mem::replace(&mut clock, Instant::now());
            if self.snapshots.offer(self.place, &self.run.simulation, clock - before) {
                clock = Instant::now();
            }
            if follower.wants_rest(&mut self.run)? {
                return Ok(Rest::Breakpoint);
            }
            if clock - ticked >= TICK {
                ticked = clock;
                follower.tick(&self.run.simulation)?;
            }
        }
        Ok(Rest::Arrived)
    }

    /// Goes in either direction, from the nearest snapshot.
    pub fn seek(&mut self, goal: Goal, follower: &mut impl Follower) -> Result<Rest, Error> {
        let nearest = self.snapshots.latest(|place| goal.includes(place.steps, place.time));
        // The queue may have gone further than the clock, through instants at which nothing happened.
        let reach = self.now().max(self.run.simulation.tag().time);
        if !goal.includes(self.place.steps, reach) || nearest.place.steps > self.place.steps {
            self.restore(goal);
        }
        self.advance(goal, follower)
    }

    /// Goes to a time, and lets the follower hear the steps whose logs are new.
    pub fn goto(&mut self, time: Time, follower: &mut impl Follower) -> Result<Rest, Error> {
        self.seek(Goal { steps: self.logged.max(self.place.steps), time: Some(time) }, &mut ())?;
        self.advance(Goal::time(Some(time)), follower)
    }

    /// Going back to the last step from a later time counts as one.
    pub fn back(&mut self, count: u64) -> Result<Rest, Error> {
        let steps = (self.place.steps + u64::from(self.now() > self.place.time)).saturating_sub(count);
        self.restore(Goal::steps(steps));
        self.advance(Goal::steps(steps), &mut ())
    }

    pub fn return_to(&mut self, mark: Mark) -> Result<(), Error> {
        self.rewind(mark.steps)?;
        if self.now() < mark.now {
            let idled = self.run.simulation.run(Bound::until(Some(mark.now)), &mut drop);
            idled.map_err(|failure| self.run.error(failure))?;
        }
        Ok(())
    }

    /// Has an agent carry out statements now, in place of the changes that lay ahead. If that fails, all is as
    /// it was.
    pub fn change(&mut self, agent: AgentId, text: &str, follower: &mut impl Follower) -> Result<(), Error> {
        let change = self.prepare(agent, text)?;
        let mut changed = self.clone();
        changed.seek(Goal { steps: self.place.steps, time: Some(self.now()) }, &mut Repair)?;
        changed.changes.truncate(self.place.changes);
        changed.changes.push(Rc::new(change));
        changed.snapshots.drop_after(self.place.steps);
        // An instant that is still open runs before the change, just as it did without it.
        changed.logged = self.logged.min(self.place.steps + u64::from(self.run.simulation.is_mid_instant()));
        let rest = changed.advance(Goal::time(Some(self.now())), follower)?;
        if changed.place.changes < changed.changes.len() {
            return Err(Error::failed(match rest {
                Rest::Stopped => "the model has said `stop`, so nothing more can happen; go `back` first",
                _ => "interrupted, so nothing was changed",
            }));
        }
        *self = changed;
        Ok(())
    }

    fn prepare(&self, agent: AgentId, text: &str) -> Result<Change, Error> {
        self.run.require_alive(agent)?;
        let blueprint = self.run.simulation.blueprint();
        let statements = (self.run.model.statements(text, blueprint.type_of(agent)))
            .map_err(|(sources, errors)| Error::new(ErrorKind::Invalid, &sources, errors))?;
        let intervention = blueprint.prepare_intervention(&statements, agent);
        let (time, agent) = (self.now(), blueprint.name_of(agent));
        Ok(Change { time, agent, text: text.into(), sources: statements.sources, intervention })
    }

    fn restore(&mut self, goal: Goal) {
        let snapshot = self.snapshots.latest(|place| goal.includes(place.steps, place.time));
        (self.run.simulation, self.place) = (snapshot.simulation.clone(), snapshot.place);
        self.snapshots.restored();
    }

    /// Goes to a step that has been completed before, whatever state the run is in.
    fn rewind(&mut self, steps: u64) -> Result<(), Error> {
        self.restore(Goal::steps(steps));
        self.advance(Goal::steps(steps), &mut Repair).map(drop)
    }

    /// Takes a step and tells the follower, or says why there is none. A step that is cut short is undone.
    fn follow_step<F: Follower>(
        &mut self,
        until: Option<Time>,
        follower: &mut F,
        records: &mut Vec<Record>,
    ) -> Result<Option<Rest>, Error> {
        records.clear();
        self.run.simulation.set_tracing(follower.wants_trace());
        let (number, outcome) = (self.place.steps + 1, self.step(until, follower, records));
        if matches!(outcome, Err(_) | Ok(Some(Rest::Interrupted))) {
            self.rewind(number - 1)?;
        }
        if !matches!(outcome, Ok(Some(_))) {
            let is_new = number > self.logged;
            if F::LOGS && is_new {
                self.logged = number;
            }
            follower.hear(&self.run, records, is_new)?;
        }
        outcome
    }

    fn step(
        &mut self,
        until: Option<Time>,
        follower: &impl Follower,
        records: &mut Vec<Record>,
    ) -> Result<Option<Rest>, Error> {
        let change = self.changes.get(self.place.changes).filter(|it| until.is_none_or(|end| it.time <= end));
        let sink = &mut |record| records.push(record);
        let rest = run_instant(&mut self.run, change.map(|change| change.time).or(until), follower, sink)?;
        match (rest, change) {
            (None, _) => {}
            (Some(Rest::Arrived), Some(change)) => {
                let made = self.run.simulation.intervene(&change.intervention, sink);
                made.map_err(|failure| Error::of_run(&change.sources, failure))?;
                self.place.changes += 1;
            }
            (rest, _) => return Ok(rest),
        }
        (self.place.steps, self.place.time) = (self.place.steps + 1, self.now());
        Ok(None)
    }
}

/// Completes the next instant at which something happens, or says why it did not.
fn run_instant(
    run: &mut Run,
    until: Option<Time>,
    follower: &impl Follower,
    sink: &mut dyn FnMut(Record),
) -> Result<Option<Rest>, Error> {
    let (tag, was_open) = (run.simulation.tag(), run.simulation.is_mid_instant());
    loop {
        let halt = run.simulation.run(Bound { until, inputs: SLICE, instants: 1 }, sink);
        let simulation = &run.simulation;
        let is_complete = !simulation.is_mid_instant()
            && simulation.now() == simulation.tag().time
            && (was_open || simulation.tag() != tag);
        return Ok(match halt.map_err(|failure| run.error(failure))? {
            Halt::Paused | Halt::Stopped if is_complete => None,
            Halt::Paused if follower.is_interrupted() => Some(Rest::Interrupted),
            Halt::Paused => continue,
            Halt::Stopped => Some(Rest::Stopped),
            Halt::Quiet => Some(Rest::Quiet),
            Halt::Reached => Some(Rest::Arrived),
        });
    }
}
