//! From a path to a run.

use std::sync::Arc;

use tenet_kernel::{Blueprint, Image, Limits, Settings, Simulation, Time};
use tenet_lang::ir::Program;
use tenet_lang::{Compiled, Diagnostic, Model, Options, Span};

use crate::checkpoint::Checkpoint;
use crate::data;
use crate::error::{Error, ErrorKind};
use crate::recipe::{Gatherer, Recipe};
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

    /// Refuses what would make another run than the one that was saved.
    fn must_agree(&self, recipe: &Recipe, image: &Image) -> Result<(), Error> {
        let saved =
            |name: &str| recipe.set.iter().rfind(|(other, _)| other == name).map(|(_, value)| value.trim());
        let changed = self.set.iter().find(|(name, value)| saved(name) != Some(value.trim()));
        let (flag, was) = match changed {
            Some((name, _)) => (
                "--set",
                saved(name).map_or(format!("the model's own `{name}`"), |value| format!("{name}={value}")),
            ),
            None if self.seed.is_some_and(|seed| seed != image.seed) => {
                ("--seed", format!("seed {}", image.seed))
            }
            None if self.warmup.is_some_and(|warmup| warmup.0 != image.warmup) => {
                ("--warmup", format!("a warm-up of {}", Time(image.warmup)))
            }
            None => return Ok(()),
        };
        Err(Error::invalid(format!("`{flag}` cannot change a checkpoint, whose run began with {was}"))
            .help(format!("leave it out, or run the model `{}` itself", recipe.model)))
    }
}

/// Reads and checks the model at `path`, loads its data and creates its agents. None has started yet. For a
/// checkpoint, the run is where it was saved.
///
/// An error carries the model's warnings too.
pub fn open(path: &str, setup: &Setup) -> Result<Run, Error> {
    let Some(checkpoint) = Checkpoint::read(path.as_ref())? else {
        let options = Options { with: setup.with.clone(), set: setup.set.clone() };
        let mut gatherer = Gatherer::of_model(path, &options);
        let prepared = Prepared::from(&mut gatherer)?;
        let simulation = Simulation::new(&prepared.blueprint, &setup.settings())
            .map_err(|failure| prepared.refuse(ErrorKind::Failed, *failure.diagnostic))?;
        return Ok(prepared.into_run(gatherer.recipe, simulation));
    };
    let mut run = resume(checkpoint, setup)?;
    run.inputs.push(path.into());
    Ok(run)
}

/// The run that a checkpoint holds. Of the setup, only `with` may say more about the model than it does.
pub fn resume(Checkpoint { recipe, image }: Checkpoint, setup: &Setup) -> Result<Run, Error> {
    setup.must_agree(&recipe, &image)?;
    let mut gatherer = Gatherer::of_saved(recipe, &setup.with).map_err(Error::invalid)?;
    let prepared = Prepared::from(&mut gatherer)?;
    let program = prepared.model.program();
    if let Some(span) =
        agent_parts(program).find(|&span| !gatherer.is_saved(program.sources.location(span).name))
    {
        let error = Diagnostic::error("this would change the agents of a run that is under way", span)
            .help("with a checkpoint, `--with` can add facts, rules, functions and reports; for more, run the model");
        return Err(prepared.refuse(ErrorKind::Invalid, error));
    }
    let simulation =
        Simulation::restore(&prepared.blueprint, &image, &setup.settings()).map_err(|cause| {
            Error::invalid(format!("the checkpoint is damaged, or does not fit its model: {cause}"))
        })?;
    let saved_at = Some(simulation.now().max(simulation.tag().time));
    Ok(Run { saved_at, ..prepared.into_run(gatherer.recipe, simulation) })
}

/// The declarations that give agents their being, their state and their conduct.
fn agent_parts(program: &Program) -> impl Iterator<Item = Span> {
    let members = program.agent_types.iter().flat_map(|ty| {
        let attributes = ty.attributes.iter().map(|it| it.span);
        let lists = ty.lists.iter().skip(1).map(|it| it.span);
        attributes
            .chain(lists)
            .chain(ty.behaviors.iter().map(|it| it.span))
            .chain(ty.handlers.iter().map(|it| it.span))
    });
    program.groups.iter().map(|group| group.span).chain(members)
}

/// A model that is checked, with its data loaded.
struct Prepared {
    model: Model,
    blueprint: Blueprint,
    warnings: Vec<Diagnostic>,
}

impl Prepared {
    fn from(gatherer: &mut Gatherer) -> Result<Prepared, Error> {
        let (path, options) = (gatherer.recipe.model.clone(), gatherer.recipe.options());
        let Compiled { sources, mut diagnostics, model } = tenet_lang::compile(&path, gatherer, &options);
        tracing::debug!(files = sources.iter().len(), "checked");
        let blueprint =
            model.as_ref().and_then(|model| blueprint(model.program(), gatherer, &mut diagnostics));
        match model.zip(blueprint) {
            Some((model, blueprint)) => Ok(Prepared { model, blueprint, warnings: diagnostics }),
            None => Err(Error::new(ErrorKind::Invalid, &sources, diagnostics)),
        }
    }

    fn refuse(&self, kind: ErrorKind, error: Diagnostic) -> Error {
        Error::new(kind, &self.model.program().sources, self.warnings.iter().cloned().chain([error]))
    }

    fn into_run(self, recipe: Recipe, simulation: Simulation) -> Run {
        let (Prepared { model, warnings, .. }, inputs) = (self, recipe.paths().collect());
        Run { model, simulation, warnings, inputs, recipe: Arc::new(recipe), saved_at: None }
    }
}

/// Loads the data and derives the common knowledge, or adds to the diagnostics why not.
fn blueprint(
    program: &Arc<Program>,
    gatherer: &mut Gatherer,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Blueprint> {
    for file in data::files(program) {
        diagnostics.extend(
            gatherer.gather_data(program, file).err().map(|cause| Diagnostic::error(cause, file.span)),
        );
    }
    let texts: Vec<&str> =
        data::files(program).map(|file| gatherer.recipe.data_of(program, file)).collect::<Option<_>>()?;
    let data = data::parse(program, texts, diagnostics)?;
    tracing::debug!("read the data");
    let blueprint = Blueprint::new(program.clone(), &data, Limits::default());
    tracing::debug!("derived the common knowledge");
    blueprint.map_err(|error| diagnostics.push(*error)).ok()
}
