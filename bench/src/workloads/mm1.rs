//! An M/M/1 queue: the cost of a customer's three events, with almost nothing pending.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::{Result, ensure};
use rand_distr::Exp1;
use serde::Serialize;
use serde_json::Value;
use simcore::{Event, EventHandler, Id, Simulation, SimulationContext, cast};

use super::SEED;
use crate::tenet::number;
use crate::workload::{Answer, Comparison, Contender, Outcome, Target, Workload};

pub static WORKLOAD: Workload = Workload {
    name: "mm1",
    unit: "customers",
    answer: "mean wait",
    peer_input: None,
    contenders: &[
        Contender::tenet("Tenet", &[("customers", CUSTOMERS)], read),
        Contender::peer("simcore", simcore),
    ],
    judge,
};

const CUSTOMERS: u32 = 2_000_000;
const MEAN_GAP: f64 = 1.0 / 0.9;
const MEAN_SERVICE: f64 = 1.0;
const WAIT_IN_THEORY: f64 = 9.0;

fn read(output: &Value) -> Result<Answer> {
    Ok(Answer { work: number(output, "/reports/served")?, value: number(output, "/metrics/wait/mean")? })
}

fn judge(outcomes: &[Outcome]) -> Result<Vec<Comparison>> {
    let [tenet, simcore] = <&[_; 2]>::try_from(outcomes)?;
    for outcome in outcomes {
        let served = outcome.answer.work;
        ensure!(served == f64::from(CUSTOMERS), "{} served {served} of {CUSTOMERS}", outcome.name);
        outcome.expect(WAIT_IN_THEORY, 0.5)?;
    }
    Ok(vec![Comparison::of_rates(tenet, simcore, Some(Target::AtLeast(0.7)))])
}

#[derive(Clone, Serialize)]
struct Arrive {}

#[derive(Clone, Serialize)]
struct Done {}

fn set_timer(context: &SimulationContext, mean: f64) {
    context.emit_self(Done {}, mean * context.sample_from_distribution::<f64, _>(&Exp1));
}

struct Source {
    context: SimulationContext,
    server: Id,
    sent: u32,
}

impl EventHandler for Source {
    fn on(&mut self, event: Event) {
        cast!(match event.data {
            Done {} => {
                // Arrivals are in order of time, so they may bypass simcore's heap.
                self.context.emit_ordered_now(Arrive {}, self.server);
                self.sent += 1;
                if self.sent < CUSTOMERS {
                    set_timer(&self.context, MEAN_GAP);
                }
            }
        })
    }
}

struct Server {
    context: SimulationContext,
    line: VecDeque<f64>,
    busy: bool,
    served: u32,
    total_wait: f64,
}

impl Server {
    fn serve_next(&mut self) {
        if !self.busy
            && let Some(arrival) = self.line.pop_front()
        {
            self.busy = true;
            self.total_wait += self.context.time() - arrival;
            set_timer(&self.context, MEAN_SERVICE);
        }
    }
}

impl EventHandler for Server {
    fn on(&mut self, event: Event) {
        cast!(match event.data {
            Arrive {} => {
                self.line.push_back(event.time);
            }
            Done {} => {
                self.served += 1;
                self.busy = false;
            }
        });
        self.serve_next();
    }
}

fn simcore() -> Result<Answer> {
    let mut simulation = Simulation::new(SEED);
    let context = simulation.create_context("server");
    let server = Server { context, line: VecDeque::new(), busy: false, served: 0, total_wait: 0.0 };
    let server = Rc::new(RefCell::new(server));
    let server_id = simulation.add_handler("server", server.clone());

    let source = Source { context: simulation.create_context("source"), server: server_id, sent: 0 };
    set_timer(&source.context, MEAN_GAP);
    simulation.add_handler("source", Rc::new(RefCell::new(source)));

    simulation.step_until_no_events();
    let Server { served, total_wait, .. } = *server.borrow();
    Ok(Answer { work: f64::from(served), value: total_wait / f64::from(served) })
}
