//! `tenet query`.

use std::io::Write;

use tenet::kernel::Question;
use tenet::lang::Sources;
use tenet::{Error, ErrorKind, Run};

use super::drive::drive_to_question;
use super::flags::{SimulationFlags, Viewpoint};
use super::{interrupt, watch};
use crate::output::rows::{Format, Rows};
use crate::output::terminal;

const EXAMPLES: &str = "\
A condition without variables prints true or false.

Examples:
  tenet query radar.tenet 'track(T, R)' --agent radar --at 3s
  tenet query radar.tenet 'A believes track(T, _)' --format csv
  tenet query radar.tenet 'active(radar, Track)' --watch
  tenet query roads.tenet 'cut_off(Town)' --with helpers.tenet";

/// Run a model to a time, and print the solutions of a condition
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    viewpoint: Viewpoint,

    /// How to print the solutions
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Print each solution when it begins (+) and ceases (-) to hold, from the start up to --at
    #[arg(long)]
    watch: bool,

    #[command(flatten)]
    simulation: SimulationFlags,

    /// A condition, as in the body of a rule, such as 'track(T, R), R < 20.0'
    condition: String,
}

pub fn execute(args: Args) -> Result<(), Error> {
    let mut run = args.simulation.open()?;
    let agent = args.viewpoint.agent(&run)?;
    let (query, question) = run.prepare(&args.condition, agent)?;
    if args.watch {
        super::drive::rewind(&mut run)?;
        return watch::watch(&mut run, args.viewpoint.at, agent, &query.sources, &question, args.format);
    }
    let ending = drive_to_question(&mut run, args.viewpoint.at, &mut ())?;
    agent.map_or(Ok(()), |agent| run.require_alive(agent))?;
    print_answer(&mut run, &query.sources, &question, args.format)?;
    ending.outcome()
}

/// Prints the solutions as they are found. `sources` are those of the query.
pub fn print_answer(
    run: &mut Run,
    sources: &Sources,
    question: &Question,
    format: Format,
) -> Result<(), Error> {
    let failed = |failure| Error::of_run(sources, failure);
    if question.variables.is_empty() {
        let holds = !run.simulation.ask(question).map_err(failed)?.rows.is_empty();
        let mut out = terminal::stdout();
        return Ok(writeln!(out, "{holds}").and_then(|()| out.flush())?);
    }
    let (mut rows, mut written) = (Rows::new(format, &question.variables), Ok(()));
    // After a Ctrl-C that stopped the run, the answer is still wanted.
    let was_pressed = interrupt::is_pressed();
    let solved = run.simulation.each_solution(question, |row| {
        if written.is_ok() {
            let is_unwanted = !was_pressed && interrupt::is_pressed();
            written = if is_unwanted { Err(ErrorKind::Interrupted.into()) } else { rows.push(&row) };
        }
    });
    solved.map_err(failed)?;
    let is_empty = rows.is_empty();
    written.and(rows.finish())?;
    if is_empty && format == Format::Table {
        terminal::remark("no solutions");
    }
    Ok(())
}
