//! The transitive closure of a random graph: the cost of reasoning in bulk.
//!
//! The peers are given the very graph that Tenet draws, so all must find the same number of pairs.

use anyhow::Result;
use datafrog::{Iteration, Relation};
use serde_json::Value;

use crate::tenet::number;
use crate::workload::{Answer, Comparison, Contender, Outcome, Target, Workload};

pub static WORKLOAD: Workload = Workload {
    name: "closure",
    unit: "pairs",
    answer: "pairs",
    peer_input: Some("edge(A, B)"),
    contenders: &[
        Contender::tenet("Tenet", &[], read),
        Contender::peer("datafrog", || solve(by_datafrog)),
        Contender::peer("ascent", || solve(by_ascent)),
    ],
    judge,
};

type Edges = Vec<(u32, u32)>;

fn read(output: &Value) -> Result<Answer> {
    let pairs = number(output, "/reports/pairs")?;
    Ok(Answer { work: pairs, value: pairs })
}

fn judge(outcomes: &[Outcome]) -> Result<Vec<Comparison>> {
    let [tenet, datafrog, ascent] = <&[_; 3]>::try_from(outcomes)?;
    outcomes.iter().try_for_each(|outcome| outcome.expect(datafrog.answer.value, 0.0))?;
    Ok(vec![
        Comparison::of_times(tenet, datafrog, Some(Target::Under(1.5))),
        Comparison::of_times(tenet, ascent, None),
    ])
}

fn solve(count_pairs: fn(Edges) -> usize) -> Result<Answer> {
    let edges = csv::Reader::from_reader(std::io::stdin()).deserialize().collect::<Result<_, _>>()?;
    let pairs = count_pairs(edges) as f64;
    Ok(Answer { work: pairs, value: pairs })
}

fn by_datafrog(edges: Edges) -> usize {
    let edges = Relation::from_vec(edges);
    let mut iteration = Iteration::new();
    // Held as (end, start), since the rule joins on the end.
    let reach = iteration.variable("reach");
    reach.extend(edges.iter().map(|&(start, end)| (end, start)));
    while iteration.changed() {
        reach.from_join(&reach, &edges, |_, &start, &end| (end, start));
    }
    reach.complete().len()
}

fn by_ascent(edges: Edges) -> usize {
    let derived = ascent::ascent_run! {
        relation edge(u32, u32) = edges;
        relation reach(u32, u32);

        reach(a, b) <-- edge(a, b);
        reach(a, c) <-- reach(a, b), edge(b, c);
    };
    derived.reach.len()
}
