//! The order in which constants and parameters are worked out.

use std::collections::BTreeMap;

use super::graph::{self, Step};
use super::summary::Summaries;
use crate::diagnostic::Diagnostic;
use crate::ir::{GlobalId, GroupSize, Program, RoutineId};
use crate::source::Span;

/// Fills in the order of the globals and which of them need instances, and reports cycles.
pub fn order(program: &mut Program, summaries: &Summaries) -> Vec<Diagnostic> {
    let graph = Dependencies::new(program, summaries);
    let edges = graph.steps.iter().flatten().map(|step| (step.from, step.to));
    let mut errors = Vec::new();
    let mut order = Vec::new();
    // For each routine, a place at which it comes to name an instance.
    let mut instances: Vec<Option<Span>> =
        summaries.routines.iter().map(|summary| summary.instance).collect();
    for component in graph::components(program.routines.len(), edges) {
        let steps = component.iter().flat_map(|&routine| &graph.steps[routine]);
        let direct = component.iter().find_map(|&routine| instances[routine]);
        let instance = direct.or_else(|| steps.clone().find_map(|step| instances[step.to]));
        for &routine in &component {
            instances[routine] = instance;
        }
        let globals: Vec<GlobalId> =
            component.iter().filter_map(|routine| graph.globals.get(routine).copied()).collect();
        errors.extend(
            globals.iter().min().and_then(|&global| graph.cycle_through(program, global, &component)),
        );
        order.extend(globals);
    }
    for global in &mut program.globals {
        global.needs_instances = instances[global.value].is_some();
    }
    order.sort_by_key(|&global| program.globals[global].needs_instances);
    program.global_order = order;
    errors.extend(sizes_that_need_instances(program, &instances));
    errors
}

/// What each routine calls and reads. A global stands as the routine that gives its value.
struct Dependencies {
    steps: Vec<Vec<Step>>,
    globals: BTreeMap<RoutineId, GlobalId>,
}

impl Dependencies {
    fn new(program: &Program, summaries: &Summaries) -> Dependencies {
        let steps = summaries.routines.iter().enumerate().map(|(from, summary)| {
            let calls = summary.calls.iter().map(|call| (call.callee, call.span));
            let reads = summary.globals.iter().map(|&(global, span)| (program.globals[global].value, span));
            calls.chain(reads).map(|(to, span)| Step { from, to, span }).collect()
        });
        let globals = program.globals.iter().enumerate().map(|(id, global)| (global.value, id)).collect();
        Dependencies { steps: steps.collect(), globals }
    }

    fn cycle_through(
        &self,
        program: &Program,
        global: GlobalId,
        component: &[RoutineId],
    ) -> Option<Diagnostic> {
        let global = &program.globals[global];
        let within = |routine: RoutineId| -> Vec<Step> {
            self.steps[routine]
                .iter()
                .copied()
                .filter(|step| component.binary_search(&step.to).is_ok())
                .collect()
        };
        let mut cycle = vec![*within(global.value).first()?];
        cycle.extend(graph::shortest_path(cycle[0].to, |routine| routine == global.value, within));
        let name = |routine: RoutineId| match self.globals.get(&routine) {
            Some(&global) => &*program.globals[global].name,
            None => &*program.routines[routine].name,
        };
        let error =
            Diagnostic::error(format!("the value of `{}` depends on itself", global.name), global.span);
        let error = graph::show_steps(error, &cycle, |step| {
            format!("`{}` needs `{}`", name(step.from), name(step.to))
        });
        Some(error.note(format!("the cycle is {}", graph::route(&cycle, name))))
    }
}

fn sizes_that_need_instances(program: &Program, instances: &[Option<Span>]) -> Vec<Diagnostic> {
    let errors = program.groups.iter().filter_map(|group| {
        let GroupSize::Count(size) = group.size else { return None };
        let title = format!("the number of `{}` depends on an instance", group.name);
        let error =
            Diagnostic::error(title, program.routines[size].span).also(instances[size]?, "it is named here");
        Some(error.help(
            "all groups are sized before any instance exists; keep the number in a `param` or a `const`",
        ))
    });
    errors.collect()
}
