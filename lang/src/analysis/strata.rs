//! The order in which each type's rules are evaluated, and the recursion that has no such order.

use std::collections::BTreeMap;

use super::graph::{self, Step};
use super::summary::{Enclosure, Summaries};
use crate::diagnostic::Diagnostic;
use crate::ir::{AgentTypeId, PredicateId, Program, RuleId, Source, Stratum, WORLD};

pub fn fill(program: &mut Program, summaries: &Summaries) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for agent in 0..program.agent_types.len() {
        let graph = Dependencies::new(program, summaries, agent);
        let edges = graph.edges.iter().flatten().map(|edge| (edge.step.from, edge.step.to));
        let components = graph::components(graph.predicates.len(), edges);
        errors.extend(components.iter().filter_map(|component| graph.unstratified(program, component)));
        program.agent_types[agent].strata =
            components.iter().map(|component| graph.stratum(component)).collect();
    }
    errors
}

struct Edge {
    step: Step,
    enclosure: Option<Enclosure>,
}

/// Which derived predicates read which, in one type. The nodes index `predicates`.
struct Dependencies {
    predicates: Vec<PredicateId>,
    rules: Vec<Vec<RuleId>>,
    edges: Vec<Vec<Edge>>,
}

impl Dependencies {
    fn new(program: &Program, summaries: &Summaries, agent: AgentTypeId) -> Dependencies {
        let mut by_head: BTreeMap<PredicateId, Vec<RuleId>> = BTreeMap::new();
        for &rule in &program.agent_types[agent].rules {
            by_head.entry(program.rules[rule].predicate).or_default().push(rule);
        }
        let (predicates, rules): (Vec<_>, Vec<_>) = by_head.into_iter().unzip();
        let edges = rules.iter().enumerate().map(|(from, rules)| {
            let reads = rules.iter().flat_map(|&rule| &summaries.rules[rule].reads);
            // What an agent reads of the world is of the previous round, so it closes no cycle.
            let own = reads.filter(|read| read.source == Source::Own || agent == WORLD);
            own.filter_map(|read| {
                let to = predicates.binary_search(&read.predicate).ok()?;
                Some(Edge { step: Step { from, to, span: read.span }, enclosure: read.enclosure })
            })
            .collect()
        });
        Dependencies { edges: edges.collect(), predicates, rules }
    }

    fn edges_within(&self, node: usize, component: &[usize]) -> impl Iterator<Item = &Edge> {
        self.edges[node].iter().filter(|edge| component.binary_search(&edge.step.to).is_ok())
    }

    fn stratum(&self, component: &[usize]) -> Stratum {
        let mut rules: Vec<RuleId> = component.iter().flat_map(|&node| &self.rules[node]).copied().collect();
        rules.sort_unstable();
        Stratum {
            predicates: component.iter().map(|&node| self.predicates[node]).collect(),
            rules,
            recursive: self.edges_within(component[0], component).next().is_some(),
        }
    }

    /// The error about the first atom that reads its own component as a whole.
    fn unstratified(&self, program: &Program, component: &[usize]) -> Option<Diagnostic> {
        let edges = component.iter().flat_map(|&node| self.edges_within(node, component));
        let culprit = edges.filter(|edge| edge.enclosure.is_some()).min_by_key(|edge| edge.step.span)?;
        let steps_from = |node| self.edges_within(node, component).map(|edge| edge.step).collect();
        let mut cycle = vec![culprit.step];
        cycle.extend(graph::shortest_path(culprit.step.to, |node| node == culprit.step.from, steps_from));

        let name = |node: usize| &*program.predicates[self.predicates[node]].name;
        let (head, read) = (name(culprit.step.from), name(culprit.step.to));
        let (through, help) = match culprit.enclosure? {
            Enclosure::Not => {
                ("`not`", "break the cycle, for instance by storing one side with `believe` in a handler")
            }
            Enclosure::Aggregate => (
                "an aggregate",
                "break the cycle; for a least or greatest value, a `min` or `max` column may recurse",
            ),
            Enclosure::Value => {
                ("an atom used as a value", "make the atom a literal of its own, with a rule for each case")
            }
        };
        let error =
            Diagnostic::error(format!("`{head}` depends on itself through {through}"), culprit.step.span)
                .label(format!("`{head}` needs all of `{read}` to be known first"));
        let error = graph::show_steps(error, &cycle[1..], |step| {
            format!("`{}` depends on `{}`", name(step.from), name(step.to))
        });
        Some(error.note(format!("the cycle is {}", graph::route(&cycle, name))).help(help))
    }
}
