//! Lowers handlers: their triggers, patterns and guards.

use super::UNKNOWN;
use super::lower::{Lowerer, Site, made_up_variable};
use super::symbols::unknown;
use crate::Span;
use crate::ast::{self, BehaviorChange, MemberKind};
use crate::ir::{BehaviorId, Field, Handler, Home, Milestone, Search, StateId, Trigger, Type};

impl Lowerer<'_> {
    /// The handlers that a member declares, if any.
    pub(super) fn handlers(&mut self, member: &ast::Member, home: &Home) -> Vec<Handler> {
        match &member.kind {
            MemberKind::Handler(handler) => self.handler(handler, home).into_iter().collect(),
            MemberKind::Defer(events) => events.iter().filter_map(|event| self.defer(event, home)).collect(),
            _ => Vec::new(),
        }
    }

    fn defer(&mut self, name: &ast::Name, home: &Home) -> Option<Handler> {
        let trigger = Trigger::Defer(self.event(name)?);
        self.begin();
        let routine =
            self.add_routine(&format!("defer {}", name.text), name.span, Type::Unit, None, Vec::new());
        Some(Handler { span: name.span, home: home.clone(), trigger, routine })
    }

    fn handler(&mut self, handler: &ast::Handler, home: &Home) -> Option<Handler> {
        self.begin();
        let mut tests = Vec::new();
        let (name, trigger) = self.trigger(&handler.trigger, &mut tests);
        tests.extend(handler.guard.iter().flat_map(|guard| &guard.literals).cloned());
        self.context.in_phase_hook =
            matches!(handler.trigger, ast::Trigger::Enter(_) | ast::Trigger::Exit(_));
        let span = handler.guard.as_ref().map_or(handler.head, |guard| guard.span);
        let guard = if tests.is_empty() { None } else { self.condition(&tests, span) };
        let guard = guard.map(|condition| Search { condition, by: Vec::new() });
        let body = self.block(&handler.body);
        self.context.in_phase_hook = false;
        let routine = self.add_routine(&name, handler.head, Type::Unit, guard, body);
        Some(Handler { span: handler.head, home: home.clone(), trigger: trigger?, routine })
    }

    /// Gives the routine its parameters and a name, and adds to `tests` what the patterns ask of them.
    fn trigger(&mut self, trigger: &ast::Trigger, tests: &mut Vec<ast::Expr>) -> (String, Option<Trigger>) {
        match trigger {
            ast::Trigger::Event(reference) => {
                let event = self.event(&reference.name);
                let declared = event.map(|event| &self.program.events[event]);
                self.patterns(reference, declared.map(|event| (event.fields.as_slice(), event.span)), tests);
                (format!("on {}", reference.name.text), event.map(Trigger::Event))
            }
            ast::Trigger::Start => ("on start".into(), Some(Trigger::Start)),
            ast::Trigger::When(query) => ("when".into(), self.when(query, false)),
            ast::Trigger::WhenNoLonger(query) => ("when no longer".into(), self.when(query, true)),
            ast::Trigger::Every { period, phase } => {
                let period = self.value_routine("period of every", period, Some(&Type::Time));
                self.begin();
                ("every".into(), Some(Trigger::Every { period, phase: super::lower::phase(*phase) }))
            }
            ast::Trigger::Enter(pattern) => ("on enter".into(), self.states(pattern).map(Trigger::Enter)),
            ast::Trigger::Exit(pattern) => ("on exit".into(), self.states(pattern).map(Trigger::Exit)),
            ast::Trigger::Behavior { change, behavior } => {
                let role = self.role(&behavior.name);
                self.patterns(
                    behavior,
                    role.map(|(_, role, span)| (role.parameters.as_slice(), span)),
                    tests,
                );
                let (word, milestone) = milestone(*change);
                (
                    format!("on {word} {}", behavior.name.text),
                    role.map(|(id, ..)| Trigger::Role(id, milestone)),
                )
            }
            ast::Trigger::Activate(list) => {
                (format!("on activate {}", list.text), self.list(list).map(Trigger::Activate))
            }
            ast::Trigger::Deactivate(list) => {
                (format!("on deactivate {}", list.text), self.list(list).map(Trigger::Deactivate))
            }
        }
    }

    fn when(&mut self, query: &ast::Query, no_longer: bool) -> Option<Trigger> {
        self.context.standing = true;
        let condition = self.condition(&query.condition.literals, query.condition.span);
        self.context.standing = false;
        let search = self.ordered(condition, &query.by)?;
        self.refuse_sequences(&search.condition.named);
        self.add_parameters(&search.condition.named);
        Some(Trigger::When { no_longer, search })
    }

    /// A new variable names its parameter, and any other argument becomes a test of it.
    fn patterns(
        &mut self,
        reference: &ast::Reference,
        declared: Option<(&[Field], Span)>,
        tests: &mut Vec<ast::Expr>,
    ) {
        let Some(patterns) = &reference.args else {
            for field in declared.into_iter().flat_map(|(fields, _)| fields) {
                self.parameter("", field.ty.clone(), reference.span);
            }
            return;
        };
        let fields = declared.filter(|(fields, place)| {
            self.check_count(&reference.name.text, fields, *place, patterns.len(), reference.span)
        });
        for (index, pattern) in patterns.iter().enumerate() {
            let ty = fields.map_or(UNKNOWN, |(fields, _)| fields[index].ty.clone());
            match &pattern.kind {
                ast::ExprKind::Wildcard => self.parameter("", ty, pattern.span),
                ast::ExprKind::Variable(name) if !self.is_in_scope(name) => {
                    let local = self.variable(name, ty, pattern.span);
                    self.add_parameters(&[local]);
                }
                _ => {
                    let (name, test) = made_up_variable(pattern, ast::BinaryOp::Equal);
                    let local = self.variable(&name, ty, pattern.span);
                    self.add_parameters(&[local]);
                    tests.push(test);
                }
            }
        }
    }

    fn states(&mut self, pattern: &ast::StatePattern) -> Option<Vec<(BehaviorId, StateId)>> {
        let Site::Agent { ty, origin } = self.context.site else { return None };
        let role = match &pattern.behavior {
            Some(name) => Some(self.role(name)?.0),
            None => None,
        };
        let behaviors = self.program.agent_types[ty].behaviors.iter().enumerate();
        let states =
            behaviors.filter(|(_, behavior)| role.is_none_or(|role| role == behavior.role)).flat_map(
                |(id, behavior)| behavior.states.iter().enumerate().map(move |(n, state)| ((id, n), state)),
            );
        let wanted = |name: &str| pattern.state.as_ref().is_none_or(|state| state.text == name);
        let found: Vec<_> =
            states.clone().filter(|(_, state)| wanted(&state.name)).map(|(at, _)| at).collect();
        match &pattern.state {
            // An override may have done away with the states that an inherited handler waits for.
            Some(name) if found.is_empty() && ty == origin => {
                self.missing(unknown("state", &name.text, name.span, states.map(|(_, state)| &state.name)))
            }
            _ => Some(found),
        }
    }
}

fn milestone(change: BehaviorChange) -> (&'static str, Milestone) {
    match change {
        BehaviorChange::Start => ("start", Milestone::Start),
        BehaviorChange::Finish => ("finish", Milestone::Finish),
        BehaviorChange::Cancel => ("cancel", Milestone::Cancel),
        BehaviorChange::Suspend => ("suspend", Milestone::Suspend),
        BehaviorChange::Resume => ("resume", Milestone::Resume),
    }
}
