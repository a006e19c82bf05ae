//! The warning about a state that nothing reaches.

use std::collections::BTreeSet;

use super::Unanimous;
use super::summary::Summaries;
use crate::diagnostic::Diagnostic;
use crate::ir::{
    AgentTypeId, Behavior, BehaviorId, Command, Home, Node, Program, RoutineId, State, StateId, Stmt,
    StmtKind,
};

type Place = (BehaviorId, StateId);

crepe::crepe! {
    @input
    struct StartsAt(Place);
    @input
    struct Leads(Place, Place);
    @input
    struct LeadsFromAnywhere(BehaviorId, Place);

    struct Running(BehaviorId);
    @output
    struct Reached(Place);

    Reached(place) <- StartsAt(place);
    Reached(next) <- Reached(place), Leads(place, next);
    Reached(next) <- Running(behavior), LeadsFromAnywhere(behavior, next);
    Running(place.0) <- StartsAt(place);
}

pub fn unreached(program: &Program, summaries: &Summaries) -> Vec<Diagnostic> {
    let mut verdicts = Unanimous::new();
    for (id, agent) in program.agent_types.iter().enumerate() {
        let reached: BTreeSet<Place> =
            moves(program, summaries, id).run().0.into_iter().map(|Reached(place)| place).collect();
        for (index, behavior) in
            agent.behaviors.iter().enumerate().filter(|(_, behavior)| !behavior.states.is_empty())
        {
            let name = &agent.roles[behavior.role].name;
            let is_reached = |state: StateId| reached.contains(&(index, state));
            let is_started = (0..behavior.states.len()).any(is_reached);
            verdicts.vote((behavior.span, None), (!is_started).then(|| never_started(behavior, name)));
            for state in (0..behavior.states.len()).filter(|_| is_started) {
                verdicts.vote(
                    (behavior.span, Some(state)),
                    (!is_reached(state)).then(|| never_reached(behavior, name, state)),
                );
            }
        }
    }
    verdicts.warnings()
}

/// Every way into a state of one type.
fn moves(program: &Program, summaries: &Summaries, id: AgentTypeId) -> Crepe {
    let agent = &program.agent_types[id];
    let starts: BTreeSet<_> = summaries
        .owned_by(id)
        .flat_map(|summary| &summary.starts)
        .map(|(role, at)| (*role, at.as_deref()))
        .collect();
    let gotos = |routine: RoutineId| summaries.routines[routine].gotos.iter().copied();
    let mut rules = Crepe::new();
    for (index, behavior) in agent.behaviors.iter().enumerate() {
        if behavior.initial || starts.contains(&(behavior.role, None)) {
            rules.extend([StartsAt((index, 0))]);
        }
        for (number, state) in behavior.states.iter().enumerate() {
            if starts.contains(&(behavior.role, Some(&state.name))) {
                rules.extend([StartsAt((index, number))]);
            }
            let jumps = [state.enter, state.done].into_iter().flatten().flat_map(gotos);
            let next = falls_through(program, state).then_some(number + 1);
            rules.extend(jumps.chain(next).map(|target| Leads((index, number), (index, target))));
        }
    }
    for handler in &agent.handlers {
        let targets = gotos(handler.routine);
        match handler.home {
            Home::State(index, state) => {
                rules.extend(targets.map(|target| Leads((index, state), (index, target))))
            }
            Home::Behavior(index) => {
                rules.extend(targets.map(|target| LeadsFromAnywhere(index, (index, target))))
            }
            Home::Lists(_) => {}
        }
    }
    rules
}

fn waits(state: &State) -> bool {
    state.duration.is_none() && state.runs.is_none()
}

fn falls_through(program: &Program, state: &State) -> bool {
    let mut phases = [state.enter, state.done].into_iter().flatten();
    !waits(state) && !phases.any(|phase| always_leaves(&program.routines[phase].body))
}

/// Whether every path through the block ends in `goto`, `finish` or `die`.
fn always_leaves(block: &[Stmt]) -> bool {
    for stmt in block {
        let leaves = match &stmt.kind {
            StmtKind::Command(Command::Goto(_) | Command::Finish) | StmtKind::Die => true,
            StmtKind::If { arms, otherwise } => {
                always_leaves(otherwise) && arms.iter().all(|(_, arm)| always_leaves(arm))
            }
            _ => false,
        };
        if leaves || may_return(stmt) {
            return leaves;
        }
    }
    false
}

fn may_return(stmt: &Stmt) -> bool {
    let mut found = false;
    Node::Stmt(stmt)
        .walk(&mut |node| found |= matches!(node, Node::Stmt(Stmt { kind: StmtKind::Return(_), .. })));
    found
}

fn never_started(behavior: &Behavior, name: &str) -> Diagnostic {
    Diagnostic::warning(
        format!("nothing reaches the states of `{name}`, since nothing starts it"),
        behavior.span,
    )
    .help(format!("write `start {name};` in a handler, or mark the behavior `initial`"))
}

fn never_reached(behavior: &Behavior, name: &str, number: StateId) -> Diagnostic {
    let state = &behavior.states[number];
    let warning =
        Diagnostic::warning(format!("nothing reaches the state `{}` of `{name}`", state.name), state.span);
    match behavior.states[..number].last().filter(|before| waits(before)) {
        Some(before) => warning
            .also(before.span, "the state before it has no `for`, so it waits")
            .help(format!("give `{}` a duration, or write `goto {};` in a handler", before.name, state.name)),
        None => warning.help(format!("write `goto {};` where it should follow, or remove it", state.name)),
    }
}
