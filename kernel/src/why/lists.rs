//! Why a list or an aspect is active, or is not.

use tenet_lang::ir::{List, ListId, Standing};
use tenet_reasoner::Outcome;
use tenet_reasoner::proof::{KernelFact, StepId};

use super::{Explainer, Reason, Subject};
use crate::agent::{Cause, Flip};

impl Subject<'_> {
    fn flip(&self, list: ListId) -> Option<Flip> {
        self.agent.lists()?.flips.iter().find(|flip| flip.list == list).copied()
    }
}

impl<'l> Explainer<'l> {
    pub(super) fn list(&mut self, subject: &Subject<'l>, fact: &KernelFact) -> Outcome<Reason> {
        let lists = &subject.ty.lists;
        let Some(list) = lists.iter().position(|list| list.fact == Some(fact.predicate)) else {
            return Ok(Reason::new(format!("{} has no such list or aspect", subject.ty.name)));
        };
        let is_on = |list: &ListId| subject.agent.is_switched_on(*list);
        let users = (0..lists.len()).filter(|&user| lists[user].uses.contains(&list));
        let users: Vec<ListId> = users.filter(|user| is_on(user) == fact.holds).collect();
        let aspects =
            users.iter().filter_map(|&user| Some(self.step_about(subject, lists[user].fact?, fact.holds)));
        let aspects: Vec<StepId> = aspects.collect();
        if is_on(&list) || users.is_empty() {
            return Ok(self.switch(subject, list)?.because(aspects));
        }
        let reason = if fact.holds {
            let since = users.iter().filter_map(|&user| subject.flip(user)).map(|flip| flip.at).min();
            Reason { since, ..Reason::new("an active aspect uses it") }
        } else {
            let own = self.switch(subject, list)?;
            let last =
                users.iter().chain([&list]).filter_map(|&it| subject.flip(it)).map(|flip| flip.at).max();
            let text = match subject.flip(list) {
                Some(_) => format!("{}, and no aspect that uses it is active", own.text),
                None => "no aspect that uses it is active".into(),
            };
            Reason { text, since: last, ..own }
        };
        Ok(reason.because(aspects))
    }

    /// What last moved a switch, and the conditions that bear on it now.
    fn switch(&mut self, subject: &Subject<'l>, list: ListId) -> Outcome<Reason> {
        let (declared, is_on, flip) =
            (&subject.ty.lists[list], subject.agent.is_switched_on(list), subject.flip(list));
        let (conditions, is_held) = self.conditions(subject, declared, is_on, flip)?;
        let moved = if is_on { "switched on" } else { "switched off" };
        let reason = match flip.map(|flip| flip.cause) {
            None if !subject.agent.started => Reason::new(format!("{} has not started yet", subject.name)),
            None => Reason::new("never switched on"),
            Some(Cause::Declaration) => {
                Reason { place: Some(declared.span), ..Reason::new("it is marked `startup`") }
            }
            Some(Cause::Condition) if is_held => Reason::new(format!("{moved} by its condition")),
            Some(Cause::Condition) => Reason::new(format!("{moved} by a condition that no longer holds")),
            Some(Cause::Command(span)) => self.commanded(moved, subject, span),
        };
        Ok(Reason { since: flip.map(|flip| flip.at), ..reason }.because(conditions))
    }

    /// The steps of a list's conditions, and whether one of them holds the switch where it is.
    fn conditions(
        &mut self,
        subject: &Subject,
        list: &'l List,
        is_on: bool,
        flip: Option<Flip>,
    ) -> Outcome<(Vec<StepId>, bool)> {
        if let Some(follows) = &list.follows {
            return Ok((vec![self.prover.condition(subject.id, "while", follows)?], true));
        }
        let mut steps = |keyword, conditions: &'l [Standing]| -> Outcome<Vec<StepId>> {
            conditions.iter().map(|condition| self.prover.condition(subject.id, keyword, condition)).collect()
        };
        let (on, off) =
            (steps("activate when", &list.activate_when)?, steps("deactivate when", &list.deactivate_when)?);
        let (keeping, opposing) = if is_on { (on, Vec::new()) } else { (off, on) };
        let holding: Vec<StepId> =
            keeping.iter().copied().filter(|&step| self.prover.steps[step].holds).collect();
        let is_held = !holding.is_empty();
        let was_cause = !is_held && flip.is_some_and(|flip| flip.cause == Cause::Condition);
        Ok(([if was_cause { keeping } else { holding }, opposing].concat(), is_held))
    }
}
