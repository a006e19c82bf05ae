//! The command line. Each command has a file, with its `Args` and its `execute`.

pub mod beliefs;
mod check;
pub mod drive;
pub mod flags;
pub mod interrupt;
pub mod query;
mod repl;
mod run;
mod watch;
pub mod why;

use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};
use tenet::Error;
use tracing::Level;

use crate::output::terminal;

const EXAMPLES: &str = "\
Examples:
  tenet check radar.tenet
  tenet run radar.tenet --until 30s --seed 7
  tenet query radar.tenet 'track(T, R)' --agent radar --at 3s

Exit status: 0 on success, 1 when a run or a query fails, 2 when the call, the model or a data file is wrong, \
130 after Ctrl-C.";

/// Simulate agents that reason by rules, and ask them what they believe
#[derive(Parser)]
#[command(name = "tenet", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Show what the engine is doing, on stderr; -vv shows more
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Run(run::Args),
    Query(query::Args),
    Why(why::Args),
    Beliefs(beliefs::Args),
    Repl(repl::Args),
}

impl Command {
    fn execute(self) -> Result<(), Error> {
        match self {
            Command::Check(args) => check::execute(args),
            Command::Run(args) => run::execute(args),
            Command::Query(args) => query::execute(args),
            Command::Why(args) => why::execute(args),
            Command::Beliefs(args) => beliefs::execute(args),
            Command::Repl(args) => repl::execute(args),
        }
    }
}

pub fn main() -> ExitCode {
    let Cli { command, verbose } = Cli::parse();
    if verbose > 0 {
        show_engine(if verbose == 1 { Level::DEBUG } else { Level::TRACE });
    }
    match command.execute() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(&error);
            error.kind.exit_status().into()
        }
    }
}

fn show_engine(level: Level) {
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(std::io::stderr)
        // It would report a closed stderr on stderr, and panic.
        .log_internal_errors(false)
        .init();
}
