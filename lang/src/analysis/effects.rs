//! What running each routine may do, through its calls too.

use super::summary::{Effect, Summaries};
use crate::ir::{Effects, Program, RoutineId};

// crepe joins in the order written, so the recursive atom stands first: a round then costs only what is new.
crepe::crepe! {
    @input
    struct Does(RoutineId, Effect);
    @input
    struct CallsOwn(RoutineId, RoutineId);
    @input
    struct CallsOther(RoutineId, RoutineId);

    @output
    struct MayDo(RoutineId, Effect);

    MayDo(routine, effect) <- Does(routine, effect);
    MayDo(caller, effect) <- MayDo(callee, effect), CallsOwn(caller, callee);
    MayDo(caller, effect) <- MayDo(callee, effect), (crosses_agents(effect)), CallsOther(caller, callee);
}

/// Whether a call on another agent passes the effect on. That such a call acts or draws is an error of its own.
pub fn crosses_agents(effect: Effect) -> bool {
    matches!(effect, Effect::ReadsFacts | Effect::ReadsClock)
}

pub fn fill(program: &mut Program, summaries: &Summaries) {
    let mut rules = Crepe::new();
    for (routine, summary) in summaries.routines.iter().enumerate() {
        rules.extend(summary.effects.iter().map(|&(effect, _)| Does(routine, effect)));
        for call in &summary.calls {
            match call.on {
                None => rules.extend([CallsOwn(routine, call.callee)]),
                Some(_) => rules.extend([CallsOther(routine, call.callee)]),
            }
        }
        program.routines[routine].effects = Effects::default();
    }
    let mut derived: Vec<_> =
        rules.run().0.into_iter().map(|MayDo(routine, effect)| (routine, effect)).collect();
    derived.sort_unstable();
    for (routine, effect) in derived {
        let effects = &mut program.routines[routine].effects;
        match effect {
            Effect::Acts => effects.acts = true,
            Effect::Draws => effects.draws = true,
            Effect::ReadsFacts => effects.reads_facts = true,
            Effect::ReadsClock => effects.reads_clock = true,
            Effect::ReadsLists => effects.reads_lists = true,
            Effect::ReadsOthers => effects.reads_others = true,
            Effect::ReadsAttribute(attribute) => effects.reads_attributes.push(attribute),
        }
    }
}

pub fn includes(effects: &Effects, effect: Effect) -> bool {
    match effect {
        Effect::Acts => effects.acts,
        Effect::Draws => effects.draws,
        Effect::ReadsFacts => effects.reads_facts,
        Effect::ReadsClock => effects.reads_clock,
        Effect::ReadsLists => effects.reads_lists,
        Effect::ReadsOthers => effects.reads_others,
        Effect::ReadsAttribute(attribute) => effects.reads_attributes.contains(&attribute),
    }
}
