//! `tenet check`.

use tenet::{Error, ErrorKind};

use super::flags::{self, ModelFlags};
use crate::output::{counted, terminal};

const EXAMPLES: &str = "\
Examples:
  tenet check radar.tenet
  tenet check fleet.tenet --set ships=40 --with logging.tenet";

/// Report every error and warning in a model and its data, without running it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelFlags,
}

pub fn execute(Args { model }: Args) -> Result<(), Error> {
    // Nothing has run, so even a `spawn` that fails is a fault of the model.
    let run = flags::open(&model.path, &model.setup())
        .map_err(|error| Error { kind: ErrorKind::Invalid, ..error })?;
    terminal::remark(&match run.warnings.len() {
        0 => format!("{}: ok", model.path),
        warnings => format!("{}: ok, with {}", model.path, counted(warnings as u64, "warning")),
    });
    Ok(())
}
