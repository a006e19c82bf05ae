//! Switches, and all that follows when lists become active or stop being so.

use smallvec::SmallVec;
use tenet_lang::Span;
use tenet_lang::ir::{HandlerId, Home, ListId, Milestone, OWN_LIST};
use tenet_reasoner::{Bits, Outcome, Time, Values};

use super::Step;
use crate::agent::{Cause, Flip};
use crate::kind::{Handlers, player};
use crate::record::{Happening, Input};

impl Step<'_> {
    /// The agent's own and `startup` members are live for its `on start` handlers, and conditions wait.
    pub(super) fn start(&mut self) -> Outcome<()> {
        self.agent_mut().started = true;
        self.m.host.output.happened = true;
        self.trace_input(|_| Input::Start);
        self.m.timing_changed = self.kind.reasons;
        let startup = (1..self.ty.lists.len()).filter(|&list| self.ty.lists[list].startup);
        startup.for_each(|list| self.flip(list, true, Cause::Declaration));
        self.update_active(Cause::Declaration);
        let unannounced = self.agent().active().clone();
        self.run_hooks(&self.kind.on_start, &Values::default())?;
        let announced = self.agent().active().iter().filter(|&list| !unannounced.contains(list)).collect();
        let live = self.agent().active().clone();
        if self.kind.reasons {
            self.obey_conditions()?;
        }
        self.announce_since(&live, &announced)
    }

    /// Steps 1 and 2 of settling: reasons, and moves the switches, until they stay put.
    #[inline]
    pub(super) fn follow_switches(&mut self) -> Outcome<()> {
        while self.kind.reasons
            && let Some(before) = self.obey_conditions()?
        {
            self.announce(&before)?;
        }
        Ok(())
    }

    /// Moves together all switches that their conditions ask to move. If any did, gives what was active before.
    #[inline]
    fn obey_conditions(&mut self) -> Outcome<Option<Bits>> {
        self.m.reason(self.library);
        if !self.m.switches_moved(self.library)? {
            return Ok(None);
        }
        let moves =
            self.m.switch_wishes(self.library).filter(|&(list, on)| self.agent().is_switched_on(list) != on);
        let moves: SmallVec<[_; 4]> = moves.collect();
        for &(list, on) in &moves {
            self.count_pass(&self.ty.lists[list].span)?;
            self.flip(list, on, Cause::Condition);
        }
        Ok((!moves.is_empty()).then(|| self.update_active(Cause::Condition)))
    }

    pub(super) fn command_switch(&mut self, list: ListId, on: bool, span: Span) -> Outcome<()> {
        if self.agent().is_switched_on(list) == on {
            return Ok(());
        }
        self.count_pass(&span)?;
        self.flip(list, on, Cause::Command(span));
        self.m.recheck_switches();
        let before = self.update_active(Cause::Command(span));
        self.announce(&before)
    }

    fn flip(&mut self, list: ListId, on: bool, cause: Cause) {
        let flip = Flip { list, at: Time(self.m.now), cause };
        let lists = self.agent_mut().lists_mut();
        lists.switches.set(list, on);
        match lists.flips.binary_search_by_key(&list, |flip| flip.list) {
            Ok(place) => lists.flips[place] = flip,
            Err(place) => lists.flips.insert(place, flip),
        }
    }

    /// Makes the lists active that the switches say, without running anything. Gives those that were.
    fn update_active(&mut self, cause: Cause) -> Bits {
        let on = self.agent().lists().into_iter().flat_map(|lists| lists.switches.iter());
        let used = on.flat_map(|list| self.ty.lists[list].uses.iter().copied().chain([list]));
        let after: Bits = used.chain([OWN_LIST]).collect();
        let before = std::mem::replace(&mut self.agent_mut().mind.appearance.active, after.clone());
        if before == after {
            return before;
        }
        for (list, active) in lost(&before, &after)
            .map(|list| (list, false))
            .chain(lost(&after, &before).map(|list| (list, true)))
        {
            let declared = &self.ty.lists[list];
            self.m.host.trace(|_| Happening::Switch { list: declared.name.clone(), active, cause });
            if let Some(fact) = declared.fact.filter(|_| self.kind.has_facts) {
                self.set_fact(fact, &[self.m.host.me()], active);
            }
        }
        for &handler in &self.kind.residents.whens {
            match (self.is_held(handler, &before), self.is_held(handler, &after)) {
                (false, true) => self.open_when(handler, 0),
                (true, false) => self.m.close_scope(self.library, handler, 0),
                _ => {}
            }
        }
        for &handler in &self.kind.residents.everys {
            if self.is_held(handler, &before) && !self.is_held(handler, &after) {
                self.disarm_every(handler, 0);
            }
        }
        self.m.appearance_changed |= self.ty.usage.lists_seen;
        self.m.lists_changed(self.library);
        before
    }

    /// Runs what follows from the change since `before` was active.
    fn announce(&mut self, before: &Bits) -> Outcome<()> {
        self.announce_since(before, before)
    }

    /// At an agent's start, some of the lists that were `live` have yet to be announced, and are not in `before`.
    fn announce_since(&mut self, live: &Bits, before: &Bits) -> Outcome<()> {
        let (ty, kind, after) = (self.ty, self.kind, self.agent().active().clone());
        let recast = |role: &usize| {
            player(ty, *role, before).map(|(_, id)| id) != player(ty, *role, &after).map(|(_, id)| id)
        };
        self.cancel_displaced()?;
        self.run_live(&hooks(&kind.on_deactivate, lost(live, &after)), &Values::default(), Some(live), 0)?;
        for &handler in &kind.residents.everys {
            if !self.is_held(handler, before) && self.is_in_force(handler, 0) {
                self.arm_every(handler, 0)?;
            }
        }
        self.run_hooks(&hooks(&kind.on_activate, lost(&after, before)), &Values::default())?;
        let players = (0..ty.roles.len()).filter(recast).filter_map(|role| player(ty, role, &after));
        let mut initial: SmallVec<[_; 4]> = players
            .filter(|&(_, id)| ty.behaviors[id].initial)
            .map(|(list, id)| (kind.ranks[list], id))
            .collect();
        initial.sort_unstable();
        for (_, id) in initial {
            let role = ty.behaviors[id].role;
            if player(ty, role, self.agent().active()).is_some_and(|(_, live)| live == id) {
                self.start_behavior(role, Values::default(), None, Cause::Declaration, 0)?;
            }
        }
        Ok(())
    }

    /// Cancels the instances of behaviors that are no longer live, oldest first.
    fn cancel_displaced(&mut self) -> Outcome<()> {
        let displaced = |step: &Self, instance: &crate::instance::Instance| {
            player(step.ty, instance.role, step.agent().active())
                .is_none_or(|(_, live)| live != instance.behavior)
        };
        let ids: SmallVec<[_; 4]> =
            self.agent().instances.iter().filter(|it| displaced(self, it)).map(|it| it.id).collect();
        ids.into_iter().try_for_each(|id| self.end(id, Milestone::Cancel))
    }

    fn is_held(&self, handler: HandlerId, active: &Bits) -> bool {
        matches!(&self.ty.handlers[handler].home, Home::Lists(lists) if lists.iter().any(|&list| active.contains(list)))
    }
}

/// The lists in the first set and not in the second.
fn lost<'b>(before: &Bits, after: &'b Bits) -> impl Iterator<Item = ListId> + use<'b> {
    before.iter().filter(|&list| !after.contains(list))
}

/// The handlers of several lists, in the order written.
fn hooks(by_list: &[Handlers], lists: impl Iterator<Item = ListId>) -> SmallVec<[HandlerId; 4]> {
    let mut handlers: SmallVec<[_; 4]> = lists.flat_map(|list| by_list[list].iter().copied()).collect();
    handlers.sort_unstable();
    handlers
}
