//! What the user sees while a timeline goes on: logs, the trace of a `step`, and the breakpoints that are hit.

use std::io::Write;

use tenet::{Error, LogLine, Record, Run, Simulation, Time};

use super::breakpoints::Breakpoint;
use super::describe;
use super::timeline::Follower;
use crate::output::progress::Progress;
use crate::output::terminal::{self, Stdout};

/// One command shows this many lines of trace, and this many hits.
const TRACE_SHOWN: usize = 60;
const HITS_SHOWN: usize = 10;

pub struct Narrator<'a> {
    out: Stdout,
    progress: Progress,
    breakpoints: &'a mut [Breakpoint],
    hits: Vec<String>,
    /// How many more lines of trace to show.
    trace_left: usize,
}

impl<'a> Narrator<'a> {
    /// It shows logs only.
    pub fn new(until: Option<Time>) -> Narrator<'a> {
        let (out, progress) = (terminal::stdout(), Progress::new(until));
        Narrator { out, progress, breakpoints: &mut [], hits: Vec::new(), trace_left: 0 }
    }

    pub fn tracing(self) -> Self {
        Narrator { trace_left: TRACE_SHOWN, ..self }
    }

    /// What holds already sets none of them off.
    pub fn watching(self, breakpoints: &'a mut [Breakpoint], run: &mut Run) -> Result<Self, Error> {
        breakpoints.iter_mut().try_for_each(|breakpoint| breakpoint.gains(run).map(drop))?;
        Ok(Narrator { breakpoints, ..self })
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.hits.iter().take(HITS_SHOWN).try_for_each(|hit| writeln!(self.out, "{hit}"))?;
        if self.hits.len() > HITS_SHOWN {
            writeln!(self.out, "and {} more", self.hits.len() - HITS_SHOWN)?;
        }
        Ok(self.out.flush()?)
    }

    fn trace(&mut self, run: &Run, record: &Record) -> Result<(), Error> {
        self.trace_left -= 1;
        if self.trace_left > 0 {
            return Ok(writeln!(self.out, "  {} {}", record.tag.time, describe::record(run, record))?);
        }
        Ok(writeln!(self.out, "  and more, of which only the logs are shown")?)
    }
}

impl Follower for Narrator<'_> {
    const LOGS: bool = true;

    fn wants_trace(&self) -> bool {
        self.trace_left > 0 || self.breakpoints.iter().any(Breakpoint::needs_trace)
    }

    fn hear(&mut self, run: &Run, records: &[Record], is_new: bool) -> Result<(), Error> {
        for record in records {
            match LogLine::of(run.simulation.blueprint(), record) {
                Some(line) if is_new => writeln!(self.out, "{line}")?,
                None if self.trace_left > 0 => self.trace(run, record)?,
                _ => {}
            }
            for breakpoint in self.breakpoints.iter() {
                self.hits.extend(
                    breakpoint.hit_by(run, record).map(|hit| format!("{}: {hit}", breakpoint.title())),
                );
            }
        }
        Ok(())
    }

    fn wants_rest(&mut self, run: &mut Run) -> Result<bool, Error> {
        for breakpoint in self.breakpoints.iter_mut() {
            let gains = breakpoint.gains(run)?;
            self.hits.extend(gains.into_iter().map(|solution| format!("{}: {solution}", breakpoint.title())));
        }
        Ok(!self.hits.is_empty())
    }

    fn tick(&mut self, simulation: &Simulation) -> Result<(), Error> {
        self.out.flush().and_then(|()| terminal::require_reader())?;
        self.progress.show(simulation);
        Ok(())
    }
}
