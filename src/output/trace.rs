//! `--trace`: a header, every record of a run, and how it ended, as JSON Lines.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tenet::kernel::{Applied, Blueprint, Cause, Happening, Input, StatePhase};
use tenet::lang::Span;
use tenet::lang::ir::{Milestone, Phase};
use tenet::{Error, ErrorKind, Record, Run};

use super::destination::{spare_inputs, unwritable};
use super::json::{Array, Json, Object, Seconds};
use super::terminal::BUFFER_BYTES;

/// Raised when a field changes its meaning or goes. New kinds and fields may come without it.
const VERSION: u32 = 1;

pub struct Trace {
    path: PathBuf,
    out: BufWriter<File>,
}

impl Trace {
    /// Writes the header, so that a file that cannot be written is refused before the run.
    pub fn create(path: &Path, run: &Run, model: &str) -> Result<Trace, Error> {
        spare_inputs(path, &run.inputs)?;
        let start = || {
            let mut out = BufWriter::with_capacity(BUFFER_BYTES, File::create(path)?);
            write_header(&mut out, run, model)?;
            out.flush().map(|()| out)
        };
        let out = start().map_err(|error| Error::invalid(unwritable(path, &error)))?;
        Ok(Trace { path: path.into(), out })
    }

    pub fn record(&mut self, blueprint: &Blueprint, record: &Record) -> Result<(), Error> {
        write_record(&mut self.out, blueprint, record).map_err(|error| self.failed(&error))
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.out.flush().map_err(|error| self.failed(&error))
    }

    /// Writes the last line, with a word for why the run ended or with its error.
    pub fn finish(mut self, run: &Run, ending: Result<&str, &Error>) -> Result<(), Error> {
        let reason =
            ending.unwrap_or_else(|error| if error.kind == ErrorKind::Closed { "closed" } else { "error" });
        let error = ending.err().and_then(|error| error.diagnostics.first()).map(|error| &error.title);
        let now = run.simulation.now();
        Line::open(&mut self.out, "end")
            .and_then(|line| {
                let line = line.with("time", Seconds(now))?.with("ns", now.0)?.with("reason", reason)?;
                line.with_any("error", error)?.close()
            })
            .map_err(|error| self.failed(&error))?;
        self.flush()
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::failed(unwritable(&self.path, error))
    }
}

fn write_header(out: &mut impl Write, run: &Run, model: &str) -> io::Result<()> {
    let line = Line::open(out, "header")?.with("format", "tenet-trace")?.with("version", VERSION)?;
    line.with("tenet", env!("CARGO_PKG_VERSION"))?
        .with("model", model)?
        .with("with", &run.recipe.with)?
        .with("set", Object(run.recipe.set.iter().map(|(name, value)| (name, value))))?
        .with("seed", run.simulation.settings().seed)?
        .close()
}

fn write_record(out: &mut impl Write, blueprint: &Blueprint, record: &Record) -> io::Result<()> {
    let (tag, name) = (record.tag, |agent| blueprint.name_of(agent));
    let line =
        Line::open(out, kind(&record.happening))?.with("time", Seconds(tag.time))?.with("ns", tag.time.0)?;
    let line =
        line.with("phase", phase(tag.phase))?.with("round", tag.round)?.with("agent", name(record.agent))?;
    match &record.happening {
        Happening::Log(text) => line.with("text", text),
        Happening::Input(input) => with_input(line, blueprint, input),
        Happening::Spawned(child) => line.with("child", name(*child)),
        Happening::Died => Ok(line),
        Happening::Switch { list, active, cause } => {
            let line = line.with("list", &**list)?.with("active", active)?;
            match cause {
                Cause::Declaration => line.with("cause", "declaration"),
                Cause::Condition => line.with("cause", "condition"),
                Cause::Command(span) => line.with("cause", "command")?.with_source(blueprint, *span),
            }
        }
        Happening::Behavior { behavior, milestone } => {
            line.with_applied("behavior", behavior)?.with("change", change(*milestone))
        }
        Happening::Phase { behavior, state, phase } => line
            .with_applied("behavior", behavior)?
            .with("state", &**state)?
            .with("change", state_change(*phase)),
        Happening::Belief { fact, held, at, from, until } => {
            let line = line.with_applied("predicate", fact)?.with("held", held)?.with("at", Seconds(*at))?;
            line.with("from", from.map(name))?.with("until", until.map(Seconds))
        }
        Happening::Measured { metric, value } => {
            line.with_applied("metric", metric)?.with("value", Json(value))
        }
    }?
    .close()
}

fn with_input<W: Write>(line: Line<W>, blueprint: &Blueprint, input: &Input) -> io::Result<Line<W>> {
    let name = |agent: &_| blueprint.name_of(*agent);
    match input {
        Input::Start => line.with("input", "start"),
        Input::Event { event, from } => {
            line.with("input", "event")?.with_applied("event", event)?.with("from", name(from))
        }
        Input::Told { fact, from } => {
            line.with("input", "tell")?.with_applied("predicate", fact)?.with("from", name(from))
        }
        Input::Untold { predicate, from } => {
            line.with("input", "untell")?.with("predicate", &**predicate)?.with("from", name(from))
        }
        Input::Ask { from, span } => {
            line.with("input", "ask")?.with("from", name(from))?.with_source(blueprint, *span)
        }
        Input::Timer(span) => line.with("input", "timer")?.with_source(blueprint, *span),
        Input::When { span, solution } => {
            let solution = Object(solution.iter().map(|(variable, value)| (&**variable, Json(value))));
            line.with("input", "when")?.with("solution", solution)?.with_source(blueprint, *span)
        }
    }
}

fn kind(happening: &Happening) -> &'static str {
    match happening {
        Happening::Log(_) => "log",
        Happening::Input(_) => "input",
        Happening::Spawned(_) => "spawn",
        Happening::Died => "die",
        Happening::Switch { .. } => "switch",
        Happening::Behavior { .. } => "behavior",
        Happening::Phase { .. } => "state",
        Happening::Belief { .. } => "belief",
        Happening::Measured { .. } => "record",
    }
}

fn phase(phase: Phase) -> &'static str {
    match phase {
        Phase::Pre => "pre",
        Phase::Sim => "sim",
        Phase::Post => "post",
    }
}

fn change(milestone: Milestone) -> &'static str {
    match milestone {
        Milestone::Start => "start",
        Milestone::Finish => "finish",
        Milestone::Cancel => "cancel",
        Milestone::Suspend => "suspend",
        Milestone::Resume => "resume",
    }
}

fn state_change(phase: StatePhase) -> &'static str {
    match phase {
        StatePhase::Enter => "enter",
        StatePhase::Done => "done",
        StatePhase::Exit => "exit",
    }
}

/// One object, written field by field.
struct Line<W>(W);

impl<W: Write> Line<W> {
    fn open(mut out: W, kind: &'static str) -> io::Result<Self> {
        write!(out, "{{\"kind\":\"{kind}\"").map(|()| Line(out))
    }

    fn with(mut self, key: &'static str, value: impl Serialize) -> io::Result<Self> {
        [",\"", key, "\":"].iter().try_for_each(|part| self.0.write_all(part.as_bytes()))?;
        serde_json::to_writer(&mut self.0, &value)?;
        Ok(self)
    }

    fn with_any(self, key: &'static str, value: Option<impl Serialize>) -> io::Result<Self> {
        if value.is_some() { self.with(key, value) } else { Ok(self) }
    }

    fn with_applied(self, key: &'static str, applied: &Applied) -> io::Result<Self> {
        self.with(key, &*applied.name)?.with("args", Array(&applied.arguments))
    }

    fn with_source(self, blueprint: &Blueprint, span: Span) -> io::Result<Self> {
        self.with("source", blueprint.program().sources.location(span).to_string())
    }

    fn close(mut self) -> io::Result<()> {
        self.0.write_all(b"}\n")
    }
}
