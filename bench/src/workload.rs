//! What a workload is made of, and what measuring it gives.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::measure::Timed;
use crate::tenet::Tenet;

/// One job, done by several programs.
pub struct Workload {
    /// Also the name of the model in `models/` that `tenet run` is given.
    pub name: &'static str,
    /// What [`Answer::work`] counts.
    pub unit: &'static str,
    /// What [`Answer::value`] means.
    pub answer: &'static str,
    /// A query on the model whose solutions the peers get on standard input, as CSV.
    pub peer_input: Option<&'static str>,
    pub contenders: &'static [Contender],
    /// Checks the contenders' answers, given in their order, and then compares their costs.
    pub judge: fn(&[Outcome]) -> Result<Vec<Comparison>>,
}

impl Workload {
    /// The contender's name among those of all workloads.
    pub fn path_of(&self, contender: &Contender) -> String {
        format!("{}/{}", self.name, contender.name)
    }

    pub fn judged(&'static self, outcomes: Vec<Outcome>) -> Result<Judged> {
        Ok(Judged { workload: self, comparisons: (self.judge)(&outcomes)?, outcomes })
    }
}

pub struct Contender {
    pub name: &'static str,
    pub program: Program,
}

impl Contender {
    pub const fn tenet(name: &'static str, settings: &'static [Setting], read: ReadAnswer) -> Self {
        Self { name, program: Program::Tenet { settings, read } }
    }

    pub const fn peer(name: &'static str, run: fn() -> Result<Answer>) -> Self {
        Self { name, program: Program::Peer(run) }
    }

    pub const fn timed(name: &'static str, run: fn(&Tenet) -> Result<Timed>) -> Self {
        Self { name, program: Program::Timed(run) }
    }
}

/// A parameter of a model, and its value.
pub type Setting = (&'static str, u32);

/// Finds the answer in what `tenet run --json` printed.
pub type ReadAnswer = fn(&Value) -> Result<Answer>;

pub enum Program {
    Tenet {
        settings: &'static [Setting],
        read: ReadAnswer,
    },
    Peer(fn() -> Result<Answer>),
    /// It times one part of a process, and not the whole.
    Timed(fn(&Tenet) -> Result<Timed>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// How much was done, for the rate.
    pub work: f64,
    /// A result that shows whether it was done right.
    pub value: f64,
}

/// What a contender answered, and what that cost.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub name: &'static str,
    pub answer: Answer,
    pub seconds: f64,
    pub peak_bytes: f64,
}

impl Outcome {
    pub fn rate(&self) -> f64 {
        self.answer.work / self.seconds
    }

    /// Fails unless the answer is within `tolerance` of `expected`.
    pub fn expect(&self, expected: f64, tolerance: f64) -> Result<()> {
        let (name, value) = (self.name, self.answer.value);
        ensure!(
            (value - expected).abs() <= tolerance,
            "{name} answered {value}, not {expected} ± {tolerance}"
        );
        Ok(())
    }
}

pub struct Comparison {
    pub measure: String,
    pub value: f64,
    pub target: Option<Target>,
}

impl Comparison {
    pub fn of_rates(tenet: &Outcome, peer: &Outcome, target: Option<Target>) -> Self {
        Self {
            measure: format!("rate, {} / {}", tenet.name, peer.name),
            value: tenet.rate() / peer.rate(),
            target,
        }
    }

    pub fn of_times(measured: &Outcome, base: &Outcome, target: Option<Target>) -> Self {
        let measure = format!("time, {} / {}", measured.name, base.name);
        Self { measure, value: measured.seconds / base.seconds, target }
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    Under(f64),
}

/// A workload whose answers agreed.
pub struct Judged {
    pub workload: &'static Workload,
    pub outcomes: Vec<Outcome>,
    pub comparisons: Vec<Comparison>,
}
