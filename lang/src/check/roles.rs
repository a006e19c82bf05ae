//! Lays out a type's behaviors, their roles and their states, ahead of their code.

use std::collections::BTreeMap;

use super::layout::{Declared, Kind};
use super::symbols::{Table, same_types, unknown};
use super::{Checker, UNKNOWN};
use crate::ast::{self, MemberKind};
use crate::ir::{AgentTypeId, Behavior, OWN_LIST, PredicateId, Role, RoleId, State};
use crate::{Diagnostic, Span};

type SharedStates<'a> = BTreeMap<&'a str, Declared<'a, ast::State>>;

impl<'a> Checker<'a> {
    pub(super) fn lay_out_roles(&mut self, ty: AgentTypeId) {
        let members = self.plans[ty].members.clone();
        let mut shared = SharedStates::new();
        for &(list, Declared { origin, syntax: member }) in &members {
            if let (OWN_LIST, MemberKind::State(state)) = (list, &member.kind) {
                shared.insert(&state.name.text, Declared { origin, syntax: state });
            }
        }
        let mut by_place = BTreeMap::new();
        for (_, Declared { origin, syntax: member }) in members {
            if let MemberKind::Behavior(behavior) = &member.kind {
                by_place.insert(member.span, self.plans[ty].states.len());
                self.add_behavior(ty, member, Declared { origin, syntax: behavior }, &shared);
            }
        }
        let held = self.held_members(ty, Kind::Behavior);
        let agent = &mut self.program.agent_types[ty];
        for &list in &self.symbols.agents[ty].ranking {
            for member in held[list].values() {
                let behavior = by_place[&member.span];
                agent.roles[agent.behaviors[behavior].role].candidates.push((list, behavior));
            }
        }
    }

    fn add_behavior(
        &mut self,
        ty: AgentTypeId,
        member: &ast::Member,
        behavior: Declared<'a, ast::Behavior>,
        shared: &SharedStates<'a>,
    ) {
        let ast::Behavior { name, parameters, .. } = behavior.syntax;
        if let (Some(initial), Some(parameter)) = (member.modifiers.initial, parameters.first()) {
            let error =
                Diagnostic::error("an `initial` behavior cannot have parameters", parameter.name.span);
            self.report(error.also(initial, "it starts by itself, so nothing gives them values"));
        }
        let role = self.role_of(ty, behavior.syntax);
        let placed = self.place_states(behavior, shared);
        let states =
            placed.iter().map(|(state, _)| self.blank_state(&name.text, &state.syntax.name)).collect();
        self.plans[ty].states.push(placed);
        self.program.agent_types[ty].behaviors.push(Behavior {
            span: name.span,
            role,
            initial: member.modifiers.initial.is_some(),
            variables: Vec::new(),
            requires: None,
            prepare: None,
            states,
        });
    }

    fn role_of(&mut self, ty: AgentTypeId, behavior: &ast::Behavior) -> RoleId {
        let (name, parameters) = (&behavior.name, self.fields(&behavior.parameters));
        let known = &self.symbols.agents[ty].roles;
        if let (Some(&role), Some(first)) = (known.get(&name.text), known.place(&name.text)) {
            let expected = &self.program.agent_types[ty].roles[role].parameters;
            let are_known = parameters.iter().chain(expected).all(|field| field.ty != UNKNOWN);
            if are_known && !same_types(expected, &parameters) {
                let title = format!("the behaviors named `{}` differ in their parameters", name.text);
                self.report(Diagnostic::error(title, name.span).also(first, "it must agree with this one"));
            }
            return role;
        }
        let fact = self.running_predicate(name, &parameters);
        let roles = &mut self.program.agent_types[ty].roles;
        self.symbols.agents[ty].roles.declare(name, roles.len(), &mut self.diagnostics);
        roles.push(Role { name: name.text.as_str().into(), parameters, candidates: Vec::new(), fact });
        roles.len() - 1
    }

    /// The behavior's states, each with whether it is a shared one.
    fn place_states(
        &mut self,
        behavior: Declared<'a, ast::Behavior>,
        shared: &SharedStates<'a>,
    ) -> Vec<(Declared<'a, ast::State>, bool)> {
        let (mut seen, mut placed) = (Table::default(), Vec::new());
        for member in &behavior.syntax.members {
            let MemberKind::State(state) = &member.kind else { continue };
            let ast::Name { text, span } = &state.name;
            seen.declare(&state.name, (), &mut self.diagnostics);
            let declared = shared.get(text.as_str()).filter(|_| state.members.is_none());
            if state.members.is_none() && declared.is_none() {
                let mut error = unknown("shared state", text, *span, shared.keys());
                error.help.get_or_insert(format!("for a state that only waits, write `state {text} {{ }}`"));
                self.report_missing(error.label("this places a state that the agent declares"));
            }
            let own = Declared { origin: behavior.origin, syntax: state };
            placed.push((declared.copied().unwrap_or(own), declared.is_some()));
        }
        placed
    }

    fn blank_state(&mut self, role: &str, name: &ast::Name) -> State {
        State::blank(&name.text, name.span, self.state_predicate(role, name))
    }
}

impl State {
    /// A state whose code has yet to be lowered.
    pub(super) fn blank(name: &str, span: Span, fact: PredicateId) -> State {
        let name = name.into();
        State { name, span, duration: None, runs: None, enter: None, done: None, exit: None, fact }
    }
}
