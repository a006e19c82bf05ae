//! The `after` and `ask` blocks of a program, by their places in its text.

use std::collections::BTreeMap;

use tenet_lang::Span;
use tenet_lang::ir::{AgentType, AgentTypeId, BehaviorId, Home, Node, Program, Routine, RoutineId, Runner};
use tenet_lang::ir::{Name, StmtKind, Type};

/// One text may be several routines: one for each type that inherits it, and each behavior that places it.
pub(super) struct Blocks {
    by_start: BTreeMap<(u32, u32), Vec<RoutineId>>,
    behaviors: BTreeMap<RoutineId, Span>,
}

pub(super) fn start_of(span: Span) -> (u32, u32) {
    (span.file, span.start)
}

impl Blocks {
    pub fn of(program: &Program) -> Blocks {
        let mut blocks = Blocks { by_start: BTreeMap::new(), behaviors: BTreeMap::new() };
        for block in program.routines.iter().flat_map(blocks_in) {
            blocks.by_start.entry(start_of(program.routines[block].span)).or_default().push(block);
        }
        for ty in &program.agent_types {
            for (id, behavior) in ty.behaviors.iter().enumerate() {
                let mut open = routines_of(ty, id);
                while let Some(routine) = open.pop() {
                    blocks.behaviors.insert(routine, behavior.span);
                    open.extend(blocks_in(&program.routines[routine]));
                }
            }
        }
        blocks
    }

    /// The behavior that a block is in.
    pub fn behavior(&self, block: RoutineId) -> Option<Span> {
        self.behaviors.get(&block).copied()
    }

    pub fn find(
        &self,
        program: &Program,
        runner: AgentTypeId,
        place: Span,
        behavior: Option<Span>,
    ) -> Option<RoutineId> {
        self.by_start.get(&start_of(place))?.iter().copied().find(|&block| {
            [Runner::Agent(runner), Runner::Caller].contains(&program.routines[block].runner)
                && self.behavior(block).map(start_of) == behavior.map(start_of)
        })
    }
}

/// The names and types of a routine's parameters, from the `first` on.
pub(super) fn parameters(routine: &Routine, first: usize) -> impl Iterator<Item = (&Name, &Type)> {
    routine.parameters[first..].iter().map(|&local| (&routine.locals[local].name, &routine.locals[local].ty))
}

fn blocks_in(routine: &Routine) -> Vec<RoutineId> {
    let mut blocks = Vec::new();
    Node::Routine(routine).walk(&mut |node| {
        if let Node::Stmt(stmt) = node
            && let StmtKind::After { routine, .. } | StmtKind::Ask { routine, .. } = stmt.kind
        {
            blocks.push(routine);
        }
    });
    blocks
}

/// The routines of a behavior that can hold statements.
fn routines_of(ty: &AgentType, id: BehaviorId) -> Vec<RoutineId> {
    let phases = ty.behaviors[id].states.iter().flat_map(|state| [state.enter, state.done, state.exit]);
    let handlers = ty
        .handlers
        .iter()
        .filter(|handler| matches!(handler.home, Home::Behavior(home) | Home::State(home, _) if home == id));
    phases.flatten().chain(handlers.map(|handler| handler.routine)).collect()
}
