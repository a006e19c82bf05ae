//! Boids at two sizes and one density: whether finding neighbours scales with the flock.

use anyhow::Result;
use serde_json::Value;

use crate::tenet::number;
use crate::workload::{Answer, Comparison, Contender, Outcome, Target, Workload};

pub static WORKLOAD: Workload = Workload {
    name: "flock",
    unit: "moves",
    answer: "alignment",
    peer_input: None,
    contenders: &[
        Contender::tenet("Tenet, 1,000 birds", &[("birds", FEW), ("steps", STEPS)], read::<FEW>),
        Contender::tenet("Tenet, 10,000 birds", &[("birds", MANY), ("steps", STEPS)], read::<MANY>),
    ],
    judge,
};

const FEW: u32 = 1000;
const MANY: u32 = 10_000;
const STEPS: u32 = 100;

fn read<const BIRDS: u32>(output: &Value) -> Result<Answer> {
    // A bird moves once a second.
    Ok(Answer {
        work: f64::from(BIRDS) * number(output, "/time")?,
        value: number(output, "/reports/alignment")?,
    })
}

fn judge(outcomes: &[Outcome]) -> Result<Vec<Comparison>> {
    let [few, many] = <&[_; 2]>::try_from(outcomes)?;
    // With no peer, all that is known is that a mean of unit vectors has a length from 0 to 1.
    outcomes.iter().try_for_each(|outcome| outcome.expect(0.5, 0.5))?;
    Ok(vec![Comparison::of_times(many, few, Some(Target::Under(15.0)))])
}
