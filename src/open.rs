//! From a path to a run.

use tenet_kernel::{Blueprint, Limits, Settings, Simulation, Time};
use tenet_lang::{Compiled, Diagnostic, Options};

use crate::error::{Error, ErrorKind};
use crate::files::{Disk, data_paths};
use crate::run::Run;

/// What is given to a model from outside.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// More files, imported after the model.
    pub with: Vec<String>,
    /// Names of params, each with its value as a model would write it.
    pub set: Vec<(String, String)>,
    /// The seed of every random stream; 1 unless given.
    pub seed: Option<u64>,
    /// Tallies and gauges discard what comes before this.
    pub warmup: Option<Time>,
    /// Whether the run makes records of everything, and not only of logs.
    pub trace: bool,
    /// Whether each step is run, undone and run again, to test the engine.
    pub check_undo: bool,
}

impl Setup {
    fn settings(&self) -> Settings {
        let default = Settings::default();
        Settings {
            seed: self.seed.unwrap_or(default.seed),
            warmup: self.warmup.unwrap_or(default.warmup),
            trace: self.trace,
            check_undo: self.check_undo,
        }
    }
}

/// Reads and checks the model at `path`, loads its data and creates its agents. None has started yet.
///
/// An error carries the model's warnings too.
pub fn open(path: &str, setup: &Setup) -> Result<Run, Error> {
    let (mut disk, options) = (Disk::default(), Options { with: setup.with.clone(), set: setup.set.clone() });
    let Compiled { sources, diagnostics, model } = tenet_lang::compile(path, &mut disk, &options);
    let refuse =
        |kind, errors: Vec<Diagnostic>| Error::new(kind, &sources, diagnostics.iter().cloned().chain(errors));
    let model = model.ok_or_else(|| refuse(ErrorKind::Invalid, Vec::new()))?;
    let program = model.program();
    tracing::debug!(files = disk.paths.len(), rules = program.rules.len(), "checked");

    let data = crate::data::read(program).map_err(|errors| refuse(ErrorKind::Invalid, errors))?;
    let blueprint = Blueprint::new(program.clone(), &data, Limits::default())
        .map_err(|error| refuse(ErrorKind::Invalid, vec![error]))?;
    drop(data);
    tracing::debug!("derived the common knowledge");

    let simulation = Simulation::new(&blueprint, &setup.settings())
        .map_err(|failure| refuse(ErrorKind::Failed, vec![*failure.diagnostic]))?;
    let inputs = disk.paths.into_iter().chain(data_paths(program)).collect();
    Ok(Run { model, simulation, warnings: diagnostics, inputs })
}
