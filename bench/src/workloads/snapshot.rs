//! An agent with 100,000 facts: what it costs to take a snapshot of it, and to drop that again.

use anyhow::Result;
use serde_json::Value;

use crate::measure::{Timed, finish};
use crate::tenet::{Tenet, number};
use crate::workload::{Answer, Comparison, Contender, Outcome, Target, Workload};

pub static WORKLOAD: Workload = Workload {
    name: "snapshot",
    unit: "snapshots",
    answer: "facts",
    peer_input: None,
    contenders: &[Contender::timed("Tenet", time_snapshots)],
    judge,
};

fn time_snapshots(_: &Tenet) -> Result<Timed> {
    let run = finish(Tenet::bench("snapshot")?, "")?;
    let output: Value = serde_json::from_str(&run.stdout)?;
    let answer = Answer { work: number(&output, "/snapshots")?, value: number(&output, "/facts")? };
    Ok(Timed { answer, seconds: number(&output, "/seconds")?, peak_bytes: run.peak_bytes })
}

fn judge(outcomes: &[Outcome]) -> Result<Vec<Comparison>> {
    let [tenet] = <&[_; 1]>::try_from(outcomes)?;
    tenet.expect(100_000.0, 0.0)?;
    let measure = "microseconds per snapshot".into();
    Ok(vec![Comparison { measure, value: 1e6 / tenet.rate(), target: Some(Target::Under(1.0)) }])
}
