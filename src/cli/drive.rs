//! The one place that takes a run to a time, with a progress bar and a clean stop on Ctrl-C.

use std::time::{Duration, Instant};

use tenet::kernel::{Blueprint, Bound, Halt};
use tenet::{Error, ErrorKind, Record, Run, Time};

use super::interrupt;
use crate::output::progress::Progress;
use crate::output::terminal;

/// How often output is flushed and the progress bar is drawn.
const TICK: Duration = Duration::from_millis(50);
/// How long after Ctrl-C the instant in hand may take to finish.
const GRACE: Duration = Duration::from_secs(1);
/// The inputs between two pauses are doubled or halved, up to a limit, so that they take about this long.
const SLICE: Duration = Duration::from_millis(5);
const MOST_INPUTS: u64 = 2048;

/// Whoever follows a run. An error from any method ends the drive.
pub trait Audience {
    /// Whether [`Audience::instant`] must see every instant.
    const WATCHES_INSTANTS: bool = false;

    fn record(&mut self, _blueprint: &Blueprint, _record: Record) -> Result<(), Error> {
        Ok(())
    }

    /// An instant is complete. The same one may be shown twice.
    fn instant(&mut self, _run: &mut Run) -> Result<(), Error> {
        Ok(())
    }

    /// Called a few times a second, and at the end, also of a run that fails.
    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// Nobody.
impl Audience for () {}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Reached,
    Quiet,
    Stopped,
    Interrupted,
}

impl Ending {
    pub fn describe(self, now: Time) -> String {
        match self {
            Ending::Reached => format!("reached the end time, {now}"),
            Ending::Quiet => format!("nothing was left to happen after {now}"),
            Ending::Stopped => format!("the model said `stop` at {now}"),
            Ending::Interrupted => format!("interrupted at {now}"),
        }
    }

    /// What a command returns once it has printed its results.
    pub fn outcome(self) -> Result<(), Error> {
        if self == Ending::Interrupted { Err(ErrorKind::Interrupted.into()) } else { Ok(()) }
    }
}

/// Runs to `until`, or else to the model's own end.
pub fn drive(run: &mut Run, until: Option<Time>, audience: &mut impl Audience) -> Result<Ending, Error> {
    let until = aim(run, until)?;
    interrupt::catch();
    let ending = drive_in_slices(run, until, audience);
    let flushed = audience.flush();
    let ending = ending?;
    tracing::debug!(?ending, time = %run.simulation.now(), "ended");
    flushed.map(|()| ending)
}

/// Where a drive to `until` ends. A checkpoint from after that is run again from its start.
pub fn aim(run: &mut Run, until: Option<Time>) -> Result<Option<Time>, Error> {
    if until.is_some() && until < run.saved_at {
        rewind(run)?;
    }
    run.end(until)
}

/// Takes a run that comes from a checkpoint back to its start, for a question about the past.
pub fn rewind(run: &mut Run) -> Result<(), Error> {
    let Some(saved_at) = run.saved_at else { return Ok(()) };
    terminal::note(&format!("the checkpoint is of {saved_at}, so its model is run again from 0s"));
    run.restart()
}

/// Runs to the moment of a question, and says so if the run ends before it.
pub fn drive_to_question(
    run: &mut Run,
    at: Option<Time>,
    audience: &mut impl Audience,
) -> Result<Ending, Error> {
    let ending = drive(run, at, audience)?;
    let now = run.simulation.now();
    if ending == Ending::Interrupted || at.is_some_and(|at| now < at) {
        terminal::note(&format!("{}, so the answer is as of then", ending.describe(now)));
    }
    Ok(ending)
}

fn drive_in_slices<A: Audience>(
    run: &mut Run,
    until: Option<Time>,
    audience: &mut A,
) -> Result<Ending, Error> {
    let (blueprint, mut progress) = (run.simulation.blueprint().clone(), Progress::new(until));
    let mut pace = Pace::new();
    loop {
        let instants = if A::WATCHES_INSTANTS || pace.interrupted.is_some() { 1 } else { u64::MAX };
        let halt = run_slice(run, &blueprint, Bound { until, inputs: pace.inputs, instants }, audience)?;
        let is_complete = !run.simulation.is_mid_instant();
        if is_complete {
            audience.instant(run)?;
        }
        match halt {
            Halt::Reached => return Ok(Ending::Reached),
            Halt::Quiet => return Ok(Ending::Quiet),
            Halt::Stopped => return Ok(Ending::Stopped),
            Halt::Paused if pace.must_stop(is_complete) => return Ok(Ending::Interrupted),
            Halt::Paused => {}
        }
        if pace.is_tick() {
            audience.flush()?;
            terminal::require_reader()?;
            progress.show(&run.simulation);
        }
    }
}

fn run_slice(
    run: &mut Run,
    blueprint: &Blueprint,
    bound: Bound,
    audience: &mut impl Audience,
) -> Result<Halt, Error> {
    let mut heard = Ok(());
    let halt = run.simulation.run(bound, &mut |record| {
        if heard.is_ok() {
            heard = audience.record(blueprint, record);
        }
    });
    let halt = halt.map_err(|failure| run.error(failure))?;
    heard.map(|()| halt)
}

/// The wall clock's part in a drive. It decides where the run pauses, which changes nothing in it.
struct Pace {
    inputs: u64,
    paused: Instant,
    ticked: Instant,
    interrupted: Option<Instant>,
}

impl Pace {
    fn new() -> Pace {
        let now = Instant::now();
        Pace { inputs: 1, paused: now, ticked: now, interrupted: None }
    }

    fn must_stop(&mut self, instant_is_complete: bool) -> bool {
        interrupt::is_pressed()
            && (instant_is_complete || self.interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE)
    }

    /// Sizes the next slice, and says whether a tick is due.
    fn is_tick(&mut self) -> bool {
        let now = Instant::now();
        let inputs = if now - self.paused < SLICE { self.inputs * 2 } else { self.inputs / 2 };
        (self.inputs, self.paused) = (inputs.clamp(1, MOST_INPUTS), now);
        let is_due = now - self.ticked >= TICK;
        if is_due {
            self.ticked = now;
        }
        is_due
    }
}
