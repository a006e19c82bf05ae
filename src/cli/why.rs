//! `tenet why`.

use std::io::{self, Write};

use tenet::{AgentId, Error, Run, explain};

use super::drive::drive_to_question;
use super::flags::{SimulationFlags, Viewpoint};
use crate::output::{proof, terminal};

const EXAMPLES: &str = "\
The exit status is 0 whether or not the fact holds.

Examples:
  tenet why radar.tenet 'threat(jet)' --agent radar --at 3s
  tenet why radar.tenet 'radar believes track(T, _)' --at 3s
  tenet why radar.tenet 'active(radar, Track)' --at 1s
  tenet why roads.tenet 'reach(1, 9)' --format json";

/// Run a model to a time, and prove a fact or show what it lacks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    viewpoint: Viewpoint,

    /// How to print the proof
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    simulation: SimulationFlags,

    /// An atom such as 'threat(jet)', or any other condition
    atom: String,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn execute(args: Args) -> Result<(), Error> {
    let mut run = args.simulation.open()?;
    let agent = args.viewpoint.agent(&run)?;
    // A slip in the question should not cost a whole run.
    run.prepare(&args.atom, agent)?;
    let ending = drive_to_question(&mut run, args.viewpoint.at, &mut ())?;
    print_proof(&mut run, &args.atom, agent, args.format)?;
    ending.outcome()
}

/// Explains a condition as things stand.
pub fn print_proof(
    run: &mut Run,
    condition: &str,
    agent: Option<AgentId>,
    format: Format,
) -> Result<(), Error> {
    let (proof, mut out) = (run.why(condition, agent)?, terminal::stdout());
    match format {
        Format::Text => {
            explain::write_proof(&mut out, &proof, run.sources(), terminal::has_colour(&io::stdout()))?
        }
        Format::Json => proof::write_json(&mut out, &proof, run.sources())?,
    }
    Ok(out.flush()?)
}
