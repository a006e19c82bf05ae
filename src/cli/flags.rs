//! The flags that several commands share.

use tenet::{AgentId, Error, Run, Setup, Time};

use crate::output::terminal;

/// What every command takes.
#[derive(clap::Args, Clone)]
pub struct ModelFlags {
    /// The model's .tenet file, or a checkpoint that `run --save` wrote
    #[arg(value_name = "MODEL")]
    pub path: String,

    /// Give a param another value, such as n=5 or 'gap=2s' (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, help_heading = "Model")]
    pub set: Vec<(String, String)>,

    /// Import one more file, such as helper rules or an `extend` (repeatable)
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub with: Vec<String>,

    /// The seed of every random stream [default: 1]
    #[arg(long, value_name = "N", help_heading = "Model")]
    pub seed: Option<u64>,
}

impl ModelFlags {
    pub fn setup(&self) -> Setup {
        Setup { with: self.with.clone(), set: self.set.clone(), seed: self.seed, ..Setup::default() }
    }
}

/// What every command that simulates takes.
#[derive(clap::Args, Clone)]
pub struct SimulationFlags {
    #[command(flatten)]
    pub model: ModelFlags,

    /// Leave what comes before this time out of tallies and gauges
    #[arg(long, value_name = "TIME", value_parser = time, allow_hyphen_values = true, help_heading = "Model")]
    pub warmup: Option<Time>,

    /// Test the engine: run each step, undo it, run it again and compare
    #[arg(long, help_heading = "Model")]
    pub check_undo: bool,
}

impl SimulationFlags {
    pub fn setup(&self) -> Setup {
        Setup { warmup: self.warmup, check_undo: self.check_undo, ..self.model.setup() }
    }

    pub fn open(&self) -> Result<Run, Error> {
        open(&self.model.path, &self.setup())
    }
}

/// Opens MODEL and prints its warnings.
pub fn open(path: &str, setup: &Setup) -> Result<Run, Error> {
    let run = tenet::open(path, setup)?;
    terminal::diagnose(run.sources(), &run.warnings);
    Ok(run)
}

/// When a question is asked, and of whom.
#[derive(clap::Args, Clone)]
pub struct Viewpoint {
    /// Ask at this time, such as 3s or 1.5min, after all that happens then [default: the end of the run]
    #[arg(long, value_name = "TIME", value_parser = time, allow_hyphen_values = true)]
    pub at: Option<Time>,

    /// Ask this agent, such as radar, 'unit[2]' or world [default: an observer, who sees everything]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
}

impl Viewpoint {
    /// The agent that is named, alive or not.
    pub fn agent(&self, run: &Run) -> Result<Option<AgentId>, Error> {
        self.agent.as_deref().map(|name| run.agent(name)).transpose()
    }
}

/// The value parser of every flag that takes a time.
pub fn time(text: &str) -> Result<Time, String> {
    tenet::parse_time(text).map_err(|error| error.diagnostics.into_iter().map(|it| it.title).collect())
}

fn assignment(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => Ok((name.trim().into(), value.into())),
        _ => Err("write the param's name, `=` and its value, such as `n=5`".into()),
    }
}
