//! Idle agents with no rules: the memory that each one takes.

use anyhow::Result;
use serde_json::Value;

use crate::tenet::number;
use crate::workload::{Answer, Comparison, Contender, Outcome, Target, Workload};

pub static WORKLOAD: Workload = Workload {
    name: "idle",
    unit: "agents",
    answer: "events",
    peer_input: None,
    contenders: &[
        Contender::tenet("Tenet, 1,000 agents", &[("agents", FEW)], read::<FEW>),
        Contender::tenet("Tenet, 1,000,000 agents", &[("agents", MANY)], read::<MANY>),
    ],
    judge,
};

const FEW: u32 = 1000;
const MANY: u32 = 1_000_000;

fn read<const AGENTS: u32>(output: &Value) -> Result<Answer> {
    Ok(Answer { work: f64::from(AGENTS), value: number(output, "/events")? })
}

fn judge(outcomes: &[Outcome]) -> Result<Vec<Comparison>> {
    let [few, many] = <&[_; 2]>::try_from(outcomes)?;
    outcomes.iter().try_for_each(|outcome| outcome.expect(0.0, 0.0))?;
    let value = (many.peak_bytes - few.peak_bytes) / f64::from(MANY - FEW);
    Ok(vec![Comparison {
        measure: "bytes per agent, at the peak".into(),
        value,
        target: Some(Target::Under(300.0)),
    }])
}
