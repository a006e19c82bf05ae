//! Lowers the code of behaviors and their states.

use std::collections::BTreeSet;

use super::lower::{Context, Lowerer, Member, Nature, Site};
use super::symbols::declared_twice;
use super::{Checker, Diagnostic};
use crate::ast::{self, MemberKind};
use crate::ir::{
    AgentTypeId, BehaviorId, Field, Handler, Home, RoutineId, State, StateId, Stmt, StmtKind, Type,
};

impl Checker<'_> {
    pub(super) fn lower_behavior(
        &mut self,
        ty: AgentTypeId,
        id: BehaviorId,
        behavior: &ast::Behavior,
        context: Context,
    ) {
        let context = Context { behavior: Some(id), ..context };
        let parameters = self.fields(&behavior.parameters);
        let count = parameters.len();
        let (members, prepare, requires) = self.lower(context, |lowerer| {
            let (members, prepare) = lowerer.prepare(behavior, parameters);
            let requires = lowerer.requires(behavior, &members);
            (members, prepare, requires)
        });
        let lowered = &mut self.program.agent_types[ty].behaviors[id];
        lowered.variables = members[count..].iter().map(|member| member.field.clone()).collect();
        (lowered.prepare, lowered.requires) = (prepare, requires);
        let context = Context { steers: true, ..context };
        let mut next_state = 0;
        for member in &behavior.members {
            if let MemberKind::State(_) = member.kind {
                self.lower_state(ty, (id, next_state), &members, context);
                next_state += 1;
                continue;
            }
            let handlers = self.lower(context, |lowerer| {
                lowerer.members = members.clone();
                lowerer.handlers(member, &Home::Behavior(id))
            });
            self.program.agent_types[ty].handlers.extend(handlers);
        }
    }

    /// Shared states are lowered where they are placed. This checks the rest, and keeps none of their code.
    pub(super) fn check_unplaced_states(&mut self) {
        let placements = self.plans.iter().flat_map(|plan| plan.states.iter().flatten());
        let placed: BTreeSet<_> = placements.map(|(state, _)| state.syntax.name.span).collect();
        for (ty, plan) in self.plans.iter().enumerate() {
            for member in &plan.written {
                let MemberKind::State(state) = &member.kind else { continue };
                if !placed.contains(&state.name.span) {
                    let context = Context { unplaced: true, ..Context::at(Site::of(ty)) };
                    let mut lowerer = Lowerer::new(&self.program, &self.symbols, context);
                    lowerer.unplaced_state(state);
                    self.diagnostics.extend(lowerer.diagnostics);
                }
            }
        }
    }

    fn lower_state(
        &mut self,
        ty: AgentTypeId,
        at: (BehaviorId, StateId),
        members: &[Member],
        context: Context,
    ) {
        let (behavior, id) = at;
        let (declared, is_shared) = self.plans[ty].states[behavior][id];
        let mut members = members.to_vec();
        // A shared state means the names that stand where it is declared.
        for member in members.iter_mut().filter(|_| is_shared) {
            let name = &member.field.name;
            member.hidden =
                self.symbols.agents[declared.origin].attributes.has(name) || self.symbols.values.has(name);
        }
        let mut state = self.program.agent_types[ty].behaviors[behavior].states[id].clone();
        let context = Context { site: Site::Agent { ty, origin: declared.origin }, ..context };
        let handlers = self.lower(context, |lowerer| {
            lowerer.members = members;
            lowerer.state(declared.syntax, &mut state, &Home::State(behavior, id))
        });
        let agent = &mut self.program.agent_types[ty];
        agent.behaviors[behavior].states[id] = state;
        agent.handlers.extend(handlers);
    }
}

impl Lowerer<'_> {
    /// Finds the behavior's members, and lowers the routine that gives its variables their first values.
    fn prepare(
        &mut self,
        behavior: &ast::Behavior,
        parameters: Vec<Field>,
    ) -> (Vec<Member>, Option<RoutineId>) {
        let mut members = Vec::new();
        for (field, written) in parameters.into_iter().zip(&behavior.parameters) {
            members.push(Member { field, span: written.name.span, nature: Nature::Argument, hidden: false });
        }
        for member in &members {
            self.add_member(member);
        }
        let mut body = Vec::new();
        for written in &behavior.members {
            let (binding, nature) = match &written.kind {
                MemberKind::Var(binding) => (binding, Nature::Mutable),
                MemberKind::Const(binding) => (binding, Nature::Constant),
                _ => continue,
            };
            if let Some(first) = members.iter().find(|member| *member.field.name == binding.name.text) {
                self.report(declared_twice(&binding.name, first.span));
            }
            let (ty, value) = self.first_value(binding);
            let field = Field { name: binding.name.text.as_str().into(), ty };
            let member = Member { field, span: binding.name.span, nature, hidden: false };
            let local = self.add_member(&member);
            body.extend(value.and_then(|value| self.initialise(local, value, written.span)));
            members.push(member);
        }
        if body.is_empty() {
            self.take_locals();
            return (members, None);
        }
        let name = format!("variables of {}", behavior.name.text);
        (members, Some(self.add_routine(&name, behavior.name.span, Type::Unit, None, body)))
    }

    fn requires(&mut self, behavior: &ast::Behavior, members: &[Member]) -> Option<RoutineId> {
        let condition = behavior.requires.as_ref()?;
        // The variables are still blank, so their names mean nothing yet.
        let blank = |member: &Member| Member { hidden: member.nature != Nature::Argument, ..member.clone() };
        self.members = members.iter().map(blank).collect();
        self.begin();
        let holds = self.test(condition);
        let body = holds.map(|holds| Stmt { span: condition.span, kind: StmtKind::Return(Some(holds)) });
        let name = format!("requires of {}", behavior.name.text);
        Some(self.add_routine(&name, condition.span, Type::Bool, None, body.into_iter().collect()))
    }

    fn unplaced_state(&mut self, written: &ast::State) {
        let ast::Name { text, span } = &written.name;
        let warning = Diagnostic::warning(format!("no behavior places the shared state `{text}`"), *span);
        self.report(warning.help(format!("write `state {text};` in a behavior, or remove it")));
        self.state(written, &mut State::blank(text, *span, 0), &Home::Lists(Vec::new()));
    }

    /// Fills in the state's routines and returns its handlers.
    fn state(&mut self, written: &ast::State, state: &mut State, home: &Home) -> Vec<Handler> {
        let name = &written.name.text;
        if let Some(duration) = &written.duration {
            self.begin();
            state.duration =
                Some(self.value_routine(&format!("duration of {name}"), duration, Some(&Type::Time)));
        }
        if let Some(runs) = &written.runs {
            self.begin();
            let start = self.start(runs, None);
            let role = start.as_ref().map(|(role, _)| *role);
            let body = start.map(|(_, kind)| Stmt { span: runs.span, kind }).into_iter().collect();
            let routine = self.add_routine(&format!("runs of {name}"), runs.span, Type::Unit, None, body);
            state.runs = role.map(|role| (role, routine));
        }
        let mut handlers = Vec::new();
        for member in written.members.iter().flatten() {
            let (word, block, phase) = match &member.kind {
                MemberKind::Enter(block) => ("enter", block, &mut state.enter),
                MemberKind::Done(block) => ("done", block, &mut state.done),
                MemberKind::Exit(block) => ("exit", block, &mut state.exit),
                _ => {
                    handlers.extend(self.handlers(member, home));
                    continue;
                }
            };
            if phase.is_some() {
                let error =
                    Diagnostic::error(format!("the state `{name}` has two `{word}` blocks"), member.span);
                self.report(error.help("join them into one"));
            }
            self.begin();
            let body = self.scoped(|this| {
                this.context.steers = word != "exit";
                this.block(block)
            });
            *phase =
                Some(self.add_routine(&format!("{word} of {name}"), member.span, Type::Unit, None, body));
        }
        handlers
    }
}
