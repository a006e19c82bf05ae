//! `tenet repl`.

use tenet::{Error, Time};

use super::flags::{self, SimulationFlags};

const EXAMPLES: &str = "\
Inside, `help` lists the commands. If standard input is not a terminal it is read as a script: there is no prompt, \
and the exit status is 1 if any command failed.

Examples:
  tenet repl radar.tenet
  tenet repl radar.tenet --at 3s --agent radar
  printf 'run 3s\\nagent radar\\n' | tenet repl radar.tenet";

/// Question a run, step through it in both directions, and try out changes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Begin at this time [default: 0s, or the time of a checkpoint]
    #[arg(long, value_name = "TIME", value_parser = flags::time, allow_hyphen_values = true)]
    at: Option<Time>,

    /// Begin as this agent [default: an observer, who sees everything]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,

    #[command(flatten)]
    simulation: SimulationFlags,
}

pub fn execute(args: Args) -> Result<(), Error> {
    crate::repl::run(args.simulation, args.at, args.agent.as_deref())
}
