//! PHOLD: the cost of one event, with 16,384 pending.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use rand_distr::Exp1;
use serde::Serialize;
use serde_json::Value;
use simcore::{Event, EventHandler, Id, Simulation, SimulationContext, cast};

use super::SEED;
use crate::tenet::number;
use crate::workload::{Answer, Comparison, Contender, Outcome, Target, Workload};

pub static WORKLOAD: Workload = Workload {
    name: "phold",
    unit: "events",
    answer: "hops",
    peer_input: None,
    contenders: &[Contender::tenet("Tenet", &[], read), Contender::peer("simcore", simcore)],
    judge,
};

const NODES: Id = 1024;
const POPULATION: u32 = 16;
const REMOTE: f64 = 0.25;
const LOOKAHEAD: f64 = 0.1;
const MEAN_DELAY: f64 = 0.9;
const UNTIL: f64 = 1000.0;

fn read(output: &Value) -> Result<Answer> {
    let hops = number(output, "/reports/hops")?;
    Ok(Answer { work: hops, value: hops })
}

fn judge(outcomes: &[Outcome]) -> Result<Vec<Comparison>> {
    let [tenet, simcore] = <&[_; 2]>::try_from(outcomes)?;
    // The difference of two runs has a standard deviation of about 5,200 hops.
    tenet.expect(simcore.answer.value, 25_000.0)?;
    Ok(vec![Comparison::of_rates(tenet, simcore, Some(Target::AtLeast(2.0)))])
}

#[derive(Clone, Serialize)]
struct Hop {}

struct Node {
    context: SimulationContext,
    hops: u64,
}

impl Node {
    fn launch(&self, target: Id) {
        let delay = LOOKAHEAD + MEAN_DELAY * self.context.sample_from_distribution::<f64, _>(&Exp1);
        self.context.emit(Hop {}, target, delay);
    }
}

impl EventHandler for Node {
    fn on(&mut self, event: Event) {
        cast!(match event.data {
            Hop {} => {
                self.hops += 1;
                // Components are numbered from zero as they are created, and all of them are nodes.
                let remote = self.context.rand() < REMOTE;
                self.launch(if remote { self.context.gen_range(0..NODES) } else { self.context.id() });
            }
        })
    }
}

fn simcore() -> Result<Answer> {
    let mut simulation = Simulation::new(SEED);
    let mut nodes = Vec::new();
    for index in 0..NODES {
        let name = format!("node{index}");
        let node = Rc::new(RefCell::new(Node { context: simulation.create_context(&name), hops: 0 }));
        let id = simulation.add_handler(&name, node.clone());
        (0..POPULATION).for_each(|_| node.borrow().launch(id));
        nodes.push(node);
    }
    simulation.step_until_time(UNTIL);
    let hops = nodes.iter().map(|node| node.borrow().hops as f64).sum();
    Ok(Answer { work: hops, value: hops })
}
