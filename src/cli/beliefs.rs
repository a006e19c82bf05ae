//! `tenet beliefs`.

use tenet::explain::{BELIEF_COLUMNS, SPELL_COLUMNS, belief_row, describe_omitted, spell_row};
use tenet::kernel::{Blueprint, Extent, History, Omitted, Selection};
use tenet::{Error, ErrorKind, Record, Run, Value};

use super::drive::{Audience, drive_to_question};
use super::flags::{SimulationFlags, Viewpoint};
use super::interrupt;
use crate::output::rows::{Format, Rows};
use crate::output::terminal;

const EXAMPLES: &str = "\
Without --agent, every agent's beliefs are listed.

Examples:
  tenet beliefs radar.tenet --agent radar --at 3s
  tenet beliefs radar.tenet --wrong --format csv
  tenet beliefs radar.tenet --history --agent radar";

/// Run a model to a time, and list what agents believe beside the truth
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    viewpoint: Viewpoint,

    /// List only the false beliefs, among predicates that the world holds too
    #[arg(long, conflicts_with_all = ["history", "all"])]
    wrong: bool,

    /// List when each belief was gained and lost, from the start up to --at
    #[arg(long)]
    history: bool,

    /// Also list large bodies of common knowledge that are unchanged and true
    #[arg(long)]
    all: bool,

    /// How to print the beliefs
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    simulation: SimulationFlags,
}

pub fn execute(args: Args) -> Result<(), Error> {
    let mut run = args.simulation.open()?;
    let extent = match (args.wrong, args.all) {
        (true, _) => Extent::Wrong,
        (_, true) => Extent::All,
        _ => Extent::Notable,
    };
    let selection = Selection { agent: args.viewpoint.agent(&run)?, extent };
    if args.history {
        super::drive::rewind(&mut run)?;
        let mut history = History::new(&mut run.simulation, selection);
        if !run.simulation.is_mid_instant() {
            Audience::instant(&mut history, &mut run)?;
        }
        let ending = drive_to_question(&mut run, args.viewpoint.at, &mut history);
        // What led up to a failure is worth seeing.
        print_history(run.simulation.blueprint(), history, args.format)?;
        return ending?.outcome();
    }
    let ending = drive_to_question(&mut run, args.viewpoint.at, &mut ())?;
    print_beliefs(&mut run, selection, args.format)?;
    ending.outcome()
}

/// Lists beliefs as things stand.
pub fn print_beliefs(run: &mut Run, selection: Selection, format: Format) -> Result<(), Error> {
    selection.agent.map_or(Ok(()), |agent| run.require_alive(agent))?;
    let (blueprint, now) = (run.simulation.blueprint().clone(), run.simulation.now());
    let (mut rows, mut written, was_pressed) =
        (Rows::new(format, &BELIEF_COLUMNS), Ok(()), interrupt::is_pressed());
    let omitted = run.simulation.beliefs(selection, |belief| {
        written = match !was_pressed && interrupt::is_pressed() {
            true => Err(ErrorKind::Interrupted.into()),
            false => rows.push(&filled(belief_row(&blueprint, &belief, now), format)),
        };
        written.is_ok()
    });
    let omitted = omitted.map_err(|failure| run.error(failure))?;
    let nothing = if selection.extent == Extent::Wrong { "no false beliefs" } else { "no beliefs" };
    written.and(finish(rows, format, &omitted, &format!("{nothing} at {now}")))
}

pub fn print_history(blueprint: &Blueprint, history: History, format: Format) -> Result<(), Error> {
    let ((spells, omitted), mut rows) = (history.finish(), Rows::new(format, &SPELL_COLUMNS));
    spells.iter().try_for_each(|spell| rows.push(&filled(spell_row(blueprint, spell), format)))?;
    finish(rows, format, &omitted, "no beliefs")
}

/// A cell that does not apply is null in JSON, and empty otherwise.
fn filled<const N: usize>(row: [Option<Value>; N], format: Format) -> [Value; N] {
    let blank = || if format == Format::Json { Value::Agent(None) } else { Value::Text("".into()) };
    row.map(|cell| cell.unwrap_or_else(blank))
}

fn finish(rows: Rows, format: Format, omitted: &Omitted, nothing: &str) -> Result<(), Error> {
    let is_empty = rows.is_empty();
    rows.finish()?;
    match describe_omitted(omitted) {
        Some(omitted) => terminal::note(&format!("{omitted}; --all lists them")),
        None if is_empty && format == Format::Table => terminal::remark(nothing),
        None => {}
    }
    Ok(())
}

impl Audience for History {
    const WATCHES_INSTANTS: bool = true;

    fn record(&mut self, _: &Blueprint, record: Record) -> Result<(), Error> {
        History::record(self, record);
        Ok(())
    }

    fn instant(&mut self, run: &mut Run) -> Result<(), Error> {
        History::instant(self, &mut run.simulation).map_err(|failure| run.error(failure))
    }
}
