//! What the running model needs of each type, so that it pays for nothing else.

use std::collections::BTreeSet;

use super::summary::{Summaries, Summary};
use crate::ir::{AgentTypeId, PredicateId, PredicateKind, Program, RoutineId, RuleId, Source, Usage, WORLD};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Code {
    Routine(RoutineId),
    Rule(RuleId),
    Standing(AgentTypeId),
}

crepe::crepe! {
    @input
    struct Owns(AgentTypeId, Code);
    @input
    struct Invokes(Code, Code);
    @input
    struct ReadsOwn(Code, PredicateId);
    @input
    struct ReadsTruth(Code, PredicateId);
    @input
    struct Derives(AgentTypeId, PredicateId, Code);

    @output
    struct Runs(AgentTypeId, Code);
    @output
    struct Reads(AgentTypeId, PredicateId);

    Runs(agent, code) <- Owns(agent, code);
    Runs(agent, invoked) <- Runs(agent, code), Invokes(code, invoked);
    Runs(agent, rule) <- Reads(agent, predicate), Derives(agent, predicate, rule);
    Reads(agent, predicate) <- Runs(agent, code), ReadsOwn(code, predicate);
    Reads(WORLD, predicate) <- Runs(_, code), ReadsTruth(code, predicate);
}

/// Needs the effects of the routines.
pub fn fill(program: &mut Program, summaries: &Summaries) {
    let (runs, reads) = inputs(program, summaries).run();
    let runs: BTreeSet<_> = runs.into_iter().map(|Runs(agent, code)| (agent, code)).collect();
    let reads: BTreeSet<_> = reads.into_iter().map(|Reads(agent, predicate)| (agent, predicate)).collect();

    let mut usages = vec![Usage::default(); program.agent_types.len()];
    for (agent, predicate) in reads {
        usages[agent].reads.push(predicate);
    }
    note_writes(&mut usages, program, summaries, &runs);
    // A rule that the model never reads may still be evaluated for a query.
    let rules = (0..program.rules.len()).map(Code::Rule);
    let live: BTreeSet<Code> = runs.iter().map(|&(_, code)| code).chain(rules).collect();
    note_sight(&mut usages, program, live.iter().map(|&code| summary_of(summaries, code)));
    for &spawned in summaries.routines.iter().flat_map(|summary| &summary.spawns) {
        usages[spawned].spawned = true;
    }
    for (agent, mut usage) in program.agent_types.iter_mut().zip(usages) {
        for ids in [&mut usage.writes, &mut usage.seen] {
            ids.sort_unstable();
            ids.dedup();
        }
        agent.usage = usage;
    }
}

fn summary_of(summaries: &Summaries, code: Code) -> &Summary {
    match code {
        Code::Routine(routine) => &summaries.routines[routine],
        Code::Rule(rule) => &summaries.rules[rule],
        Code::Standing(agent) => &summaries.standing[agent],
    }
}

fn inputs(program: &Program, summaries: &Summaries) -> Crepe {
    let mut rules = Crepe::new();
    for (id, agent) in program.agent_types.iter().enumerate() {
        let called_by_rules = agent.rules.iter().flat_map(|&rule| own_callees(&summaries.rules[rule]));
        let routines = summaries.owned[id].iter().copied().chain(agent.own_facts).chain(called_by_rules);
        let routines = routines.filter(|&routine| Some(routine) != agent.shared_facts);
        rules.extend(routines.map(Code::Routine).chain([Code::Standing(id)]).map(|code| Owns(id, code)));
        rules.extend(
            agent.rules.iter().map(|&rule| Derives(id, program.rules[rule].predicate, Code::Rule(rule))),
        );
    }
    let routines = (0..program.routines.len()).map(Code::Routine);
    let standing = (0..program.agent_types.len()).map(Code::Standing);
    for code in routines.chain(standing).chain((0..program.rules.len()).map(Code::Rule)) {
        let summary = summary_of(summaries, code);
        let importances = summary.sends.iter().filter_map(|sent| program.events[sent.event].importance);
        let invoked = own_callees(summary).chain(summary.postponed.iter().copied()).chain(importances);
        rules.extend(invoked.map(|routine| Invokes(code, Code::Routine(routine))));
        for read in &summary.reads {
            if read.source == Source::Own {
                rules.extend([ReadsOwn(code, read.predicate)]);
            }
            if read.source == Source::World
                || program.predicates[read.predicate].kind == PredicateKind::Relation
            {
                rules.extend([ReadsTruth(code, read.predicate)]);
            }
        }
    }
    rules
}

fn own_callees(summary: &Summary) -> impl Iterator<Item = RoutineId> {
    summary.calls.iter().filter(|call| call.on.is_none()).map(|call| call.callee)
}

fn note_writes(
    usages: &mut [Usage],
    program: &Program,
    summaries: &Summaries,
    runs: &BTreeSet<(AgentTypeId, Code)>,
) {
    for &(agent, code) in runs {
        usages[agent].writes.extend(&summary_of(summaries, code).believed);
    }
    let told: BTreeSet<_> =
        summaries.routines.iter().flat_map(|summary| summary.told.iter().copied()).collect();
    for usage in usages.iter_mut() {
        usage.writes.extend(&told);
    }
    let initial = program.agent_types[WORLD].shared_facts;
    let later = summaries.routines.iter().enumerate().filter(|&(routine, _)| Some(routine) != initial);
    usages[WORLD].writes.extend(later.flat_map(|(_, summary)| &summary.asserted));
}

fn note_sight<'a>(usages: &mut [Usage], program: &Program, code: impl Iterator<Item = &'a Summary>) {
    let mut seen = BTreeSet::new();
    for summary in code {
        seen.extend(summary.seen.iter().filter_map(|&(agent, attribute)| Some((agent?, attribute))));
        for call in &summary.calls {
            let (Some(agent), effects) = (call.on, &program.routines[call.callee].effects) else { continue };
            usages[agent].seen.extend(&effects.reads_attributes);
            usages[agent].lists_seen |= call.is_chosen || effects.reads_lists;
        }
    }
    for (agent, usage) in usages.iter_mut().enumerate() {
        for ancestor in std::iter::successors(Some(agent), |&id| program.agent_types[id].parent) {
            usage.seen.extend(seen.range((ancestor, 0)..(ancestor + 1, 0)).map(|&(_, attribute)| attribute));
        }
    }
}
