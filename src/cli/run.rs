//! `tenet run`.

use std::io::Write;
use std::path::PathBuf;

use tenet::kernel::Blueprint;
use tenet::{Error, LogLine, Record, Setup, Time};

use super::drive::{Audience, Ending, aim, drive};
use super::flags::{self, SimulationFlags};
use crate::output::results::Results;
use crate::output::save::Save;
use crate::output::terminal::{self, Stdout};
use crate::output::trace::Trace;

const EXAMPLES: &str = "\
Logs and reports go to stdout; tallies, gauges and a summary go to stderr. Ctrl-C stops the run and prints the \
results so far, and a second Ctrl-C ends the program at once.

Examples:
  tenet run radar.tenet --until 30s
  tenet run queue.tenet --set servers=3 --seed 7 --warmup 10min --json
  tenet run radar.tenet --trace radar.jsonl
  tenet run radar.tenet --until 10s --save radar.checkpoint && tenet run radar.checkpoint";

/// Run a model, and print its logs, reports and statistics
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// End after all that happens at this time, such as 30s or 2h [default: the model's `until`, or else when
    /// nothing is left to happen]
    #[arg(long, value_name = "TIME", value_parser = flags::time, allow_hyphen_values = true)]
    until: Option<Time>,

    /// Print nothing but one JSON object, with time, events, digest, reports and metrics
    #[arg(long)]
    json: bool,

    /// Write every input, phase, switch and change of belief to FILE, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// Write a checkpoint to FILE at the end, or on Ctrl-C; every command takes one in place of MODEL
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    #[command(flatten)]
    simulation: SimulationFlags,
}

pub fn execute(args: Args) -> Result<(), Error> {
    let (path, setup) =
        (&args.simulation.model.path, Setup { trace: args.trace.is_some(), ..args.simulation.setup() });
    let mut run = flags::open(path, &setup)?;
    let save = args.save.as_deref().map(|file| Save::plan(file, &run, args.trace.as_deref())).transpose()?;
    let until = aim(&mut run, args.until)?;
    let trace = args.trace.as_deref().map(|file| Trace::create(file, &run, path)).transpose()?;

    let mut scribe = Scribe { out: terminal::stdout(), prints_logs: !args.json, trace };
    let ending = drive(&mut run, until, &mut scribe);
    let saved = save.map_or(Ok(()), |save| save.write(&run));
    let Scribe { mut out, trace, .. } = scribe;
    let traced =
        trace.map_or(Ok(()), |trace| trace.finish(&run, ending.as_ref().map(|&ending| word_for(ending))));
    let ending = ending?;

    let results = Results::of(&mut run);
    let reason = ending.describe(run.simulation.now());
    if args.json {
        results.write_json(&run.simulation, &mut out)?;
    } else {
        results.write_reports(&mut out)?;
    }
    out.flush()?;
    if !args.json {
        results.print_statistics(&run.simulation, &reason);
    } else if ending == Ending::Interrupted {
        terminal::note(&reason);
    }
    saved.and(traced).and(results.outcome(&run)).and(ending.outcome())
}

fn word_for(ending: Ending) -> &'static str {
    match ending {
        Ending::Reached => "until",
        Ending::Quiet => "quiet",
        Ending::Stopped => "stop",
        Ending::Interrupted => "interrupted",
    }
}

/// Writes the logs and the trace.
struct Scribe {
    out: Stdout,
    prints_logs: bool,
    trace: Option<Trace>,
}

impl Audience for Scribe {
    fn record(&mut self, blueprint: &Blueprint, record: Record) -> Result<(), Error> {
        if let Some(trace) = &mut self.trace {
            trace.record(blueprint, &record)?;
        }
        if self.prints_logs
            && let Some(line) = LogLine::of(blueprint, &record)
        {
            writeln!(self.out, "{line}")?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.flush()?;
        self.trace.as_mut().map_or(Ok(()), Trace::flush)
    }
}
