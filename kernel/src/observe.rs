//! Questions to a run. None of them changes it.

use tenet_kb::Word;
use tenet_lang::ir::{MetricKind, Name, Query, Statistic, Type};
use tenet_reasoner::{Host, Library, Machine, NONE, Outcome, PreparedQuery, Time, Value, Values};

use crate::record::{AgentId, Applied};
use crate::simulation::{Failure, Simulation};
use crate::state::State;

/// The solutions of a query, in order. Without variables, one empty row means that it holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub variables: Vec<Name>,
    pub rows: Vec<Vec<Value>>,
}

/// A query that is ready to be asked many times, of any run of one blueprint.
pub struct Question {
    pub variables: Vec<Name>,
    types: Vec<Type>,
    asker: AgentId,
    query: PreparedQuery<State>,
}

/// One series of a tally or a gauge.
#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// With its keys.
    pub metric: Applied,
    pub kind: MetricKind,
    /// By name. `None` where too little was recorded.
    pub statistics: Vec<(&'static str, Option<Value>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Messages and timers handled.
    pub events: u64,
    /// The living ones, without the world.
    pub agents: usize,
    /// The events that nothing took: each with the receivers' type, and how many.
    pub dropped: Vec<(Name, Name, u64)>,
    pub sent_to_dead: u64,
}

impl crate::Blueprint {
    /// `asker` is an agent of the type that the query was checked for, or else the world.
    pub fn prepare(&self, query: &Query, asker: AgentId) -> Question {
        let locals = query.search.condition.named.iter().map(|&local| &query.locals[local]);
        let (variables, types) = locals.map(|local| (local.name.clone(), local.ty.clone())).unzip();
        Question { variables, types, asker, query: PreparedQuery::new(&self.0.library, query) }
    }
}

impl Simulation {
    /// Does something as an observer, in the place of an agent.
    pub(crate) fn observe<T>(
        &mut self,
        agent: AgentId,
        work: impl FnOnce(&mut Machine<State>, &Library<State>) -> Outcome<T>,
    ) -> Result<T, Failure> {
        let (plans, now) = (self.blueprint().0.clone(), self.now());
        if !self.machine.host.visit(agent.0) {
            let absent = tenet_lang::Diagnostic::unplaced(format!(
                "`{}` is not alive",
                self.blueprint().name_of(agent)
            ));
            return Err(self.failure(now, NONE, absent.into()));
        }
        (self.machine.host.observing, self.machine.now, self.machine.sender) = (true, now.0, NONE);
        let outcome = self.machine.observing(|m| work(m, &plans.library));
        self.machine.host.observing = false;
        self.machine.host.leave();
        outcome.map_err(|fault| self.failure(now, NONE, fault))
    }

    /// Gives `visit` each solution in order.
    pub fn each_solution(
        &mut self,
        question: &Question,
        mut visit: impl FnMut(Vec<Value>),
    ) -> Result<(), Failure> {
        self.observe(question.asker, |m, library| {
            m.solve(library, &question.query, |values| visit(library.names.values(&question.types, values)))
        })
    }

    pub fn ask(&mut self, question: &Question) -> Result<Answer, Failure> {
        let mut rows = Vec::new();
        self.each_solution(question, |row| rows.push(row))?;
        Ok(Answer { variables: question.variables.clone(), rows })
    }

    /// Each `report` with its value. One that fails does not lose the others.
    pub fn reports(&mut self) -> Vec<(Name, Result<Value, Failure>)> {
        let program = self.blueprint().program().clone();
        let mut reports = Vec::new();
        let values = self.observe(AgentId::WORLD, |m, library| {
            let values = program.reports.iter().map(|report| {
                let values = m.evaluate_values(library, report.value, &Values::default());
                values.map(|values| library.names.value(&program.routines[report.value].returns, &values))
            });
            Ok(values.collect::<Vec<_>>())
        });
        for (report, value) in program.reports.iter().zip(values.unwrap_or_default()) {
            reports.push((report.name.clone(), value.map_err(|fault| self.failure(self.now(), NONE, fault))));
        }
        reports
    }

    /// Every series of every metric: as declared, then by key.
    pub fn measures(&self) -> Vec<Measure> {
        use Statistic::*;
        const TALLY: &[(&str, Statistic, f64)] = &[
            ("count", Count, 0.0),
            ("mean", Mean, 0.0),
            ("deviation", Deviation, 0.0),
            ("min", Min, 0.0),
            ("p50", Quantile, 0.5),
            ("p95", Quantile, 0.95),
            ("max", Max, 0.0),
        ];
        const GAUGE: &[(&str, Statistic, f64)] =
            &[("value", Value, 0.0), ("mean", Mean, 0.0), ("min", Min, 0.0), ("max", Max, 0.0)];
        let (names, mut measures) = (self.blueprint().names(), Vec::new());
        for (metric, family) in names.program.metrics.iter().zip(&self.machine.host.metrics.series) {
            for (keys, series) in family.iter() {
                let statistics = if metric.kind == MetricKind::Tally { TALLY } else { GAUGE }.iter().map(
                    |&(name, statistic, quantile)| {
                        let number = series
                            .statistic(statistic, quantile, self.now().0)
                            .filter(|number| number.is_finite());
                        (name, number.map(|number| typed(number, statistic, &metric.ty)))
                    },
                );
                let applied = Applied::new(names, &metric.name, &metric.keys, &keys);
                measures.push(Measure {
                    metric: applied,
                    kind: metric.kind,
                    statistics: statistics.collect(),
                });
            }
        }
        measures
    }

    pub fn summary(&self) -> Summary {
        let (state, program) = (&self.machine.host, self.blueprint().program());
        let dropped = state.progress.dropped.iter().map(|(&(event, agent_type), &count)| {
            (program.events[event].name.clone(), program.agent_types[agent_type].name.clone(), count)
        });
        let (events, sent_to_dead) = (state.progress.events, state.progress.sent_to_dead);
        Summary { events, agents: state.agents.len() - 1, dropped: dropped.collect(), sent_to_dead }
    }

    /// The living agents in their order, with the world last.
    pub fn agents(&self) -> Vec<AgentId> {
        self.machine.host.agents.agents().into_iter().map(AgentId).collect()
    }

    pub fn is_alive(&self, agent: AgentId) -> bool {
        self.machine.host.is_alive(agent.0)
    }
}

fn typed(number: f64, statistic: Statistic, ty: &Type) -> Value {
    let whole = libm::round(number) as Word;
    match (statistic, ty) {
        (Statistic::Count, _) | (Statistic::Min | Statistic::Max | Statistic::Value, Type::Int) => {
            Value::Int(whole)
        }
        (_, Type::Time) => Value::Time(Time(whole)),
        _ => Value::Float(number),
    }
}
