//! What started a behavior, what state it is in, and why it is not running.

use tenet_kb::{Row, Word};
use tenet_lang::Span;
use tenet_lang::ir::{BehaviorId, Command, Node, RoleId};
use tenet_reasoner::proof::{KernelFact, Role, StepId};
use tenet_reasoner::{Outline, Time, Values, offsets};

use super::{Explainer, FEW, Reason, Subject};
use crate::agent::Cause;
use crate::host::running_row;
use crate::instance::{Instance, Timer};
use crate::kind::player;

impl Subject<'_> {
    /// The instance that a fact which holds is about.
    fn instance(&self, fact: &KernelFact) -> Option<&Instance> {
        let named = fact.outline[1].as_ref().filter(|_| fact.holds)?;
        self.agent.instances.get(named[0])
    }

    fn instances(&self, role: RoleId) -> impl Iterator<Item = &Instance> {
        self.agent.instances.iter().filter(move |instance| instance.role == role).take(FEW)
    }

    /// `Behavior.State`.
    fn state_name(&self, instance: &Instance) -> Option<String> {
        let state = &self.ty.behaviors[instance.behavior].states[instance.state?];
        Some(format!("{}.{}", self.ty.roles[instance.role].name, state.name))
    }
}

impl Explainer<'_> {
    pub(super) fn behavior(&mut self, subject: &Subject, fact: &KernelFact) -> Reason {
        let Some(role) = subject.ty.roles.iter().position(|role| role.fact == fact.predicate) else {
            return Reason::new(format!("{} has no such behavior", subject.ty.name));
        };
        if let Some(instance) = subject.instance(fact) {
            return self.start(subject, instance);
        }
        let mut reason = self.idleness(subject, role, &fact.outline[2..]);
        for other in subject.instances(role) {
            reason.links.push(Role::Closest.to(self.running(subject, other)));
        }
        reason
    }

    pub(super) fn state(&mut self, subject: &Subject, fact: &KernelFact) -> Reason {
        let has_state =
            |behavior: &&tenet_lang::ir::Behavior| behavior.states.iter().any(|it| it.fact == fact.predicate);
        let Some(role) = subject.ty.behaviors.iter().find(has_state).map(|behavior| behavior.role) else {
            return Reason::new(format!("{} has no such state", subject.ty.name));
        };
        if let Some(instance) = subject.instance(fact) {
            return self.stay(subject, instance);
        }
        if subject.instances(role).next().is_none() {
            let idle = self.step_about(subject, subject.ty.roles[role].fact, false);
            return Reason::new("its behavior is not running").because([idle]);
        }
        let elsewhere = subject.instances(role).filter_map(|instance| {
            let state = &subject.ty.behaviors[instance.behavior].states[instance.state?];
            let outline = [subject.id, instance.id].map(|word| Some(Row::from_slice(&[word])));
            Some(Role::Instead.to(self.prover.kernel_step(state.fact, outline.into(), true)))
        });
        Reason { links: elsewhere.collect(), ..Reason::new("its behavior is in another state") }
    }

    fn start(&mut self, subject: &Subject, instance: &Instance) -> Reason {
        let (at, cause) = instance.started;
        let parents = instance.parents.iter().filter_map(|&parent| subject.agent.instances.get(parent));
        let runner =
            parents.filter(|parent| parent.child == instance.id).find_map(|it| subject.state_name(it));
        let mut reason = match (cause, runner) {
            (Cause::Command(span), Some(state)) => {
                Reason { place: Some(span), ..Reason::new(format!("the state {state} runs it")) }
            }
            (Cause::Command(span), None) => self.commanded("started", subject, span),
            _ => {
                let list = player(subject.ty, instance.role, subject.agent.active());
                let list = list.and_then(|(list, _)| subject.ty.lists[list].fact);
                let place = Some(subject.ty.behaviors[instance.behavior].span);
                Reason { place, ..Reason::new("started because it is `initial`") }
                    .because(list.map(|list| self.step_about(subject, list, true)))
            }
        };
        if let Some(since) = instance.suspended_since {
            reason.text += &format!(", and suspended at {}", Time(since));
        }
        Reason { since: Some(at), ..reason }
    }

    fn stay(&mut self, subject: &Subject, instance: &Instance) -> Reason {
        let spent = Time(instance.elapsed(self.prover.machine().now));
        let text = match instance.timer {
            Timer::Set { due, .. } => format!("it has spent {spent} there, and is done at {}", Time(due)),
            Timer::Paused { left } => {
                format!("it has spent {spent} there, and is suspended with {} to go", Time(left))
            }
            Timer::Off => format!("it has spent {spent} there, and waits"),
        };
        let place = instance.state.map(|state| subject.ty.behaviors[instance.behavior].states[state].span);
        Reason { place, ..Reason::new(text) }.because([self.running(subject, instance)])
    }

    fn running(&mut self, subject: &Subject, instance: &Instance) -> StepId {
        let (program, predicate) = (self.program(), subject.ty.roles[instance.role].fact);
        let kinds = &self.prover.machine().host.blueprint.0.kinds;
        let row = running_row(&kinds[subject.agent.mind.appearance.agent_type], subject.id, instance);
        let ends = offsets(program, program.predicates[predicate].columns.iter().map(|column| &column.ty));
        let outline: Outline = ends.windows(2).map(|ends| Some(row[ends[0]..ends[1]].into())).collect();
        self.prover.kernel_step(predicate, outline, true)
    }

    /// Why a role is not running with some arguments.
    fn idleness(&mut self, subject: &Subject, role: RoleId, arguments: &[Option<Row>]) -> Reason {
        let Some((_, behavior)) = player(subject.ty, role, subject.agent.active()) else {
            let lists =
                subject.ty.roles[role].candidates.iter().filter_map(|(list, _)| subject.ty.lists[*list].fact);
            let lists = lists.map(|list| self.step_about(subject, list, false));
            return Reason::new("no active list holds it").because(lists);
        };
        let declared = &subject.ty.behaviors[behavior];
        let (text, place) =
            match (self.unmet_requirement(subject, behavior, arguments), self.starter(subject, role)) {
                _ if !subject.agent.started => (format!("{} has not started yet", subject.name), None),
                (Some(span), _) => {
                    (format!("it requires `{}`, which does not hold", self.prover.text(span)), Some(span))
                }
                _ if declared.initial && declared.requires.is_none() => (
                    "it started as `initial`, and has since finished or been cancelled".into(),
                    Some(declared.span),
                ),
                (_, Some(span)) => (
                    format!("it has ended, or {} has not started it", self.commander(subject, span)),
                    Some(span),
                ),
                _ if declared.initial => {
                    ("it could not start as `initial`, or has ended".into(), Some(declared.span))
                }
                _ => ("nothing in the model starts it".into(), Some(declared.span)),
            };
        Reason { place, ..Reason::new(text) }
    }

    /// A behavior's `requires`, if it can be tried without effects and fails.
    fn unmet_requirement(
        &mut self,
        subject: &Subject,
        behavior: BehaviorId,
        arguments: &[Option<Row>],
    ) -> Option<Span> {
        let (library, declared) = (self.library, &subject.ty.behaviors[behavior]);
        let (id, parameters) = (declared.requires?, &subject.ty.roles[declared.role].parameters);
        let routine = &self.program().routines[id];
        (!routine.effects.acts && !routine.effects.draws && arguments.len() == parameters.len())
            .then_some(())?;
        let mut read = Vec::new();
        routine.body.iter().for_each(|statement| read.extend(Node::Stmt(statement).free_locals()));
        let mut members: Vec<Word> = Vec::new();
        for ((words, parameter), local) in arguments.iter().zip(parameters).zip(&routine.parameters) {
            (words.is_some() || !read.contains(local)).then_some(())?;
            members.extend(
                words.clone().unwrap_or_else(|| Row::from_elem(0, self.program().width(&parameter.ty))),
            );
        }
        members.resize(members.len() + self.program().fields_width(&declared.variables), 0);
        let verdict = self
            .prover
            .acting_as(subject.id, |m| m.evaluate_values(library, id, &Values::of_words(&members)));
        (verdict.ok()?.words() == [0]).then_some(routine.span)
    }

    /// The first command in an agent's type that starts a role.
    fn starter(&self, subject: &Subject, role: RoleId) -> Option<Span> {
        let starts =
            |command: &Command| matches!(command, Command::Start { role: started, .. } if *started == role);
        self.commands(subject)
            .into_iter()
            .filter(|(command, ..)| starts(command))
            .map(|(_, span, _)| span)
            .min()
    }
}
