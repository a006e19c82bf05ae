//! The life of a behavior's instance: starting, going from state to state, suspension, and the end.

use tenet_kb::Word;
use tenet_lang::ir::{self, BehaviorId, Milestone, Name, RoleId, RoutineId, StateId};
use tenet_reasoner::{Command, Ending, Fault, NONE, Outcome, Time, Values};

use super::Step;
use crate::agent::Cause;
use crate::host::running_row;
use crate::instance::{Instance, Timer};
use crate::kind::{Residents, StateKind, player};
use crate::record::{Applied, Happening, Input, StatePhase};
use crate::state::{Context, State};

/// An instance during one stay in one state.
#[derive(Clone, Copy)]
struct Stay<'a> {
    context: Context,
    behavior: BehaviorId,
    state: StateId,
    kind: &'a StateKind,
    spell: Word,
}

impl<'a> Step<'a> {
    #[inline(always)]
    fn instance(&self, id: Word) -> Option<&Instance> {
        self.agent().instances.get(id)
    }

    #[inline(always)]
    fn instance_mut(&mut self, id: Word) -> Option<&mut Instance> {
        self.agent_mut().instances.get_mut(id)
    }

    #[inline(always)]
    fn context_in(&self, id: Word, role: RoleId) -> Context {
        let list = self.kind.has_ranks.then(|| player(self.ty, role, self.agent().active())).flatten();
        Context { instance: id, rank: list.map_or(0, |(list, _)| self.kind.ranks[list].into()), sender: NONE }
    }

    #[inline(always)]
    fn stay(&self, id: Word) -> Option<Stay<'a>> {
        let Instance { role, behavior, state, spell, .. } = *self.instance(id)?;
        Some(self.stay_in(self.context_in(id, role), behavior, state?, spell))
    }

    #[inline(always)]
    fn stay_in(&self, context: Context, behavior: BehaviorId, state: StateId, spell: Word) -> Stay<'a> {
        Stay { context, behavior, state, kind: &self.kind.behaviors[behavior].states[state], spell }
    }

    /// Whether nothing has taken the instance out of the state meanwhile.
    #[inline(always)]
    fn lasts(&self, stay: Stay) -> bool {
        !self.stirred
            || self
                .instance(stay.context.instance)
                .is_some_and(|instance| instance.spell == stay.spell && instance.state.is_some())
    }

    #[inline(always)]
    fn state_of(&self, stay: Stay) -> &'a ir::State {
        &self.ty.behaviors[stay.behavior].states[stay.state]
    }

    /// `parent` is the instance whose state runs it, or zero.
    #[inline]
    pub(super) fn start_behavior(
        &mut self,
        role: RoleId,
        arguments: Values,
        at: Option<Name>,
        cause: Cause,
        parent: Word,
    ) -> Outcome<()> {
        if let Some(running) = self.agent().instances.find(role, &arguments) {
            self.adopt(parent, running);
            return Ok(());
        }
        let Some((_, behavior)) = player(self.ty, role, self.agent().active()) else { return Ok(()) };
        self.start_instance(behavior, arguments, at, cause, parent)
    }

    fn start_instance(
        &mut self,
        behavior: BehaviorId,
        arguments: Values,
        at: Option<Name>,
        cause: Cause,
        parent: Word,
    ) -> Outcome<()> {
        let (declared, kind) = (&self.ty.behaviors[behavior], &self.kind.behaviors[behavior]);
        let (role, first) = (declared.role, self.first_state(behavior, at, cause)?);
        let mut members = Values::zeros(kind.member_width);
        members.splice(0, &arguments);
        if let Some(requires) = declared.requires {
            self.enter(self.context_in(0, role));
            if self.m.evaluate_values(self.library, requires, &members)?.words() == [0] {
                return Ok(());
            }
        }
        let (id, now) = (self.agent_mut().next_serial(), self.m.now);
        let instance = Instance::new(id, role, behavior, members, arguments.len(), (Time(now), cause));
        self.agent_mut().instances.insert(instance);
        self.adopt(parent, id);
        self.set_running(id, true);
        if let Some(prepare) = declared.prepare {
            self.run_detached(prepare, self.context_in(id, role), Values::EMPTY)?;
        }
        self.open_whens(&kind.residents, id);
        self.arm_everys(&kind.residents, id)?;
        self.reach(role, &arguments, Milestone::Start)?;
        match (first, self.instance(id)) {
            (Some(first), Some(Instance { spell: 0, .. })) => self.steer(id, Ending::goto(first)),
            _ => Ok(()),
        }
    }

    fn first_state(&self, behavior: BehaviorId, at: Option<Name>, cause: Cause) -> Outcome<Option<StateId>> {
        let behavior = &self.ty.behaviors[behavior];
        let Some(name) = at else { return Ok((!behavior.states.is_empty()).then_some(0)) };
        behavior.states.iter().position(|state| state.name == name).map(Some).ok_or_else(|| {
            let span = if let Cause::Command(span) = cause { span } else { behavior.span };
            Fault::new(
                format!("the `{}` that is live has no state `{name}`", self.ty.roles[behavior.role].name),
                span,
            )
        })
    }

    #[inline]
    fn adopt(&mut self, parent: Word, child: Word) {
        if let Some(instance) = self.instance_mut(parent).filter(|_| parent != child) {
            instance.child = child;
            self.instance_mut(child).into_iter().for_each(|instance| instance.parents.push(parent));
        }
    }

    /// Carries out how a block ended.
    #[inline(never)]
    pub(super) fn steer(&mut self, id: Word, mut ending: Ending) -> Outcome<()> {
        if self.dying {
            return Ok(());
        }
        while let Some(state) = ending.state() {
            ending = self.go_to(id, state)?;
        }
        match ending {
            Ending::DIE => Err(Fault::death(self.ty.span)),
            Ending::FINISH => self.end(id, Milestone::Finish),
            _ => Ok(()),
        }
    }

    /// Leaves the state for another, and gives how that one's `enter` ended.
    #[inline(always)]
    fn go_to(&mut self, id: Word, state: StateId) -> Outcome<Ending> {
        let (kinds, now, tracing) = (&self.kind.behaviors, self.m.now, self.m.tracing);
        let spell = self.agent_mut().next_serial();
        let Some(mut instance) = self.instance_mut(id).filter(|instance| !instance.ending) else {
            return Ok(Ending::PLAIN);
        };
        let states = &kinds[instance.behavior].states;
        if instance.state.is_some_and(|current| tracing || !states[current].is_simple) {
            let before = instance.spell;
            self.leave_state(id)?;
            let Some(same) = self.instance_mut(id).filter(|instance| instance.spell == before) else {
                return Ok(Ending::PLAIN);
            };
            instance = same;
        }
        (instance.state, instance.spell, instance.entered, instance.timer) =
            (Some(state), spell, now, Timer::Off);
        if let Some(since) = &mut instance.suspended_since {
            *since = now;
        }
        let (role, behavior) = (instance.role, instance.behavior);
        self.enter_state(Stay {
            context: self.context_in(id, role),
            behavior,
            state,
            kind: &states[state],
            spell,
        })
    }

    #[inline(always)]
    fn enter_state(&mut self, stay: Stay) -> Outcome<Ending> {
        let (id, kind) = (stay.context.instance, stay.kind);
        self.count_pass(&kind.span)?;
        if !kind.is_simple {
            self.open_state(id);
        }
        let ending = self.run_phase(stay, StatePhase::Enter, kind.enter)?;
        if !kind.is_simple {
            self.run_hooks(&kind.on_enter, Values::EMPTY)?;
        }
        if ending != Ending::DIE && !self.lasts(stay) {
            return Ok(Ending::PLAIN);
        }
        if ending != Ending::PLAIN {
            return Ok(ending);
        }
        if !kind.is_simple {
            self.arm_everys(&kind.residents, id)?;
        }
        if let Some(duration) = kind.duration {
            let delay = self.duration(duration, stay.context)?;
            self.set_state_timer(stay.context, delay, &kind.span)?;
        }
        if !kind.is_simple
            && let Some((_, routine)) = self.state_of(stay).runs
        {
            self.run_child(stay, routine)?;
        }
        Ok(ending)
    }

    #[inline(never)]
    fn open_state(&mut self, id: Word) {
        let Some(stay) = self.stay(id) else { return };
        self.set_in_state(stay, true);
        self.open_whens(&stay.kind.residents, id);
    }

    #[inline(never)]
    fn arm_everys(&mut self, residents: &Residents, id: Word) -> Outcome<()> {
        residents.everys.iter().try_for_each(|&handler| self.arm_every(handler, id))
    }

    #[inline(never)]
    fn run_child(&mut self, stay: Stay, routine: RoutineId) -> Outcome<()> {
        let (id, first_command) = (stay.context.instance, self.m.host.commands.len());
        self.enter(stay.context);
        self.m.host.adopting = true;
        let outcome = self.m.run(self.library, routine, id, Values::EMPTY);
        self.m.host.adopting = false;
        outcome?;
        let Some((Command::Start { role, arguments, at }, span)) = self.m.host.commands.pop() else {
            return Ok(());
        };
        if self.m.host.commands.len() > first_command {
            self.carry_out(first_command)?;
        }
        self.nested(span, |step| step.start_behavior(role, arguments, at, Cause::Command(span), id))?;
        match self.instance(id) {
            Some(&Instance { suspended_since: Some(_), child, .. }) => self.suspend(child),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn run_phase(&mut self, stay: Stay, phase: StatePhase, block: Option<RoutineId>) -> Outcome<Ending> {
        if self.m.tracing {
            self.trace_phase(stay.context.instance, phase);
        }
        match block {
            Some(block) => self.run_block(block, stay.context, Values::EMPTY),
            None => Ok(Ending::PLAIN),
        }
    }

    #[cold]
    fn trace_phase(&mut self, id: Word, phase: StatePhase) {
        let Some((instance, stay)) = self.instance(id).zip(self.stay(id)) else { return };
        let behavior = applied(&self.m.host, &self.ty.roles[instance.role], &instance.arguments());
        let state = self.state_of(stay).name.clone();
        self.m.host.trace(|_| Happening::Phase { behavior, state, phase });
    }

    /// Says whether the timer still counted.
    #[inline(always)]
    pub(super) fn state_ran_out(&mut self, id: Word, token: Word) -> Outcome<bool> {
        let Some(instance) = self.instance_mut(id).filter(|instance| instance.timer.has_token(token)) else {
            return Ok(false);
        };
        instance.timer = Timer::Off;
        let Instance { role, behavior, state: Some(state), spell, .. } = *instance else { return Ok(false) };
        let stay = self.stay_in(self.context_in(id, role), behavior, state, spell);
        self.count_input();
        let span = &stay.kind.span;
        self.trace_input(move |_| Input::Timer(*span));
        let mut ending = self.complete(stay)?;
        if let Some(state) = ending.state() {
            ending = self.go_to(id, state)?;
        }
        self.end_block(id, ending).map(|()| true)
    }

    /// Runs `done`, and gives where to go from there.
    #[inline(always)]
    fn complete(&mut self, stay: Stay) -> Outcome<Ending> {
        Ok(match self.run_phase(stay, StatePhase::Done, stay.kind.done)? {
            Ending::DIE => Ending::DIE,
            _ if !self.lasts(stay) => Ending::PLAIN,
            Ending::PLAIN => stay.kind.next,
            ending => ending,
        })
    }

    /// Runs the state's `exit`, unless that has begun already, and takes the instance out of it.
    #[inline(never)]
    fn leave_state(&mut self, id: Word) -> Outcome<()> {
        let Some(stay) = self.stay(id) else { return Ok(()) };
        let (state, kind) = (self.state_of(stay), stay.kind);
        let mut ending = Ending::PLAIN;
        if let Some(instance) = self.instance_mut(id).filter(|instance| !instance.leaving) {
            (instance.leaving, instance.timer) = (true, Timer::Off);
            let child = std::mem::take(&mut instance.child);
            if child != 0 {
                self.nested(state.span, |step| step.end(child, Milestone::Cancel))?;
            }
            ending = self.run_phase(stay, StatePhase::Exit, state.exit)?;
            self.run_phase_hooks(&kind.on_exit, id)?;
        }
        if let Some(instance) = self.instance_mut(id).filter(|instance| instance.spell == stay.spell) {
            (instance.state, instance.leaving) = (None, false);
            self.set_in_state(stay, false);
            self.close(&kind.residents, id);
        }
        if ending == Ending::DIE { self.steer(id, ending) } else { Ok(()) }
    }

    /// Finishes or cancels an instance.
    #[inline(never)]
    pub(super) fn end(&mut self, id: Word, milestone: Milestone) -> Outcome<()> {
        let is_dying = self.dying;
        let Some(instance) = self.instance_mut(id).filter(|instance| !instance.ending || is_dying) else {
            return Ok(());
        };
        instance.ending = true;
        let behavior = instance.behavior;
        self.leave_state(id)?;
        self.close(&self.kind.behaviors[behavior].residents, id);
        self.set_running(id, false);
        let Some(instance) = self.agent_mut().instances.remove(id) else { return Ok(()) };
        self.reach(instance.role, &instance.arguments(), milestone)?;
        instance.parents.into_iter().try_for_each(|parent| self.lose_child(parent, id, milestone))
    }

    fn lose_child(&mut self, parent: Word, child: Word, milestone: Milestone) -> Outcome<()> {
        let Some(instance) = self.instance_mut(parent).filter(|instance| instance.child == child) else {
            return Ok(());
        };
        instance.child = 0;
        let is_suspended = instance.suspended_since.is_some();
        let Some(stay) = self.stay(parent).filter(|_| milestone == Milestone::Finish) else { return Ok(()) };
        let span = self.state_of(stay).span;
        if is_suspended {
            return self.set_state_timer(stay.context, 0, &span);
        }
        self.instance_mut(parent).into_iter().for_each(|instance| instance.timer = Timer::Off);
        self.nested(span, |step| step.complete(stay).and_then(|ending| step.end_block(parent, ending)))
    }

    pub(super) fn cancel_all(&mut self) -> Outcome<()> {
        let all: Vec<Word> = self.agent().instances.iter().map(|instance| instance.id).collect();
        all.into_iter().try_for_each(|id| self.end(id, Milestone::Cancel))
    }

    pub(super) fn suspend(&mut self, id: Word) -> Outcome<()> {
        let now = self.m.now;
        let Some(instance) = self.instance_mut(id).filter(|instance| instance.suspended_since.is_none())
        else {
            return Ok(());
        };
        instance.suspended_since = Some(now);
        instance.timer.pause(now);
        instance.everys.iter_mut().for_each(|(_, timer)| timer.pause(now));
        let (role, arguments, child) = (instance.role, instance.arguments(), instance.child);
        self.whens_of(id).for_each(|handler| self.m.close_scope(self.library, handler, id));
        self.nested(self.ty.span, |step| step.suspend(child))?;
        self.reach(role, &arguments, Milestone::Suspend)
    }

    pub(super) fn resume(&mut self, id: Word) -> Outcome<()> {
        let now = self.m.now;
        let Some(instance) = self.instance_mut(id) else { return Ok(()) };
        let Some(since) = instance.suspended_since.take() else { return Ok(()) };
        instance.entered += now - since;
        let (role, arguments, child) = (instance.role, instance.arguments(), instance.child);
        let (timer, everys) = (instance.timer, instance.everys.clone());
        for (handler, timer) in everys {
            if let Timer::Paused { left } = timer {
                self.set_every_timer(handler, id, left)?;
            }
        }
        if let (Timer::Paused { left }, Some(stay)) = (timer, self.stay(id)) {
            self.set_state_timer(stay.context, left, &self.state_of(stay).span)?;
        }
        self.whens_of(id).for_each(|handler| self.open_when(handler, id));
        self.nested(self.ty.span, |step| step.resume(child))?;
        self.reach(role, &arguments, Milestone::Resume)
    }

    /// Tells the trace and the hooks of a milestone.
    #[inline]
    fn reach(&mut self, role: RoleId, arguments: &Values, milestone: Milestone) -> Outcome<()> {
        let declared = &self.ty.roles[role];
        self.m
            .host
            .trace(|host| Happening::Behavior { behavior: applied(host, declared, arguments), milestone });
        self.run_hooks(self.kind.hooks(role, milestone), arguments)
    }

    /// The `when`s of an instance's behavior and of its state.
    fn whens_of(&self, id: Word) -> impl Iterator<Item = usize> + use<'a> {
        let kinds = &self.kind.behaviors;
        let (behavior, state) =
            self.instance(id).map(|instance| (&kinds[instance.behavior], instance.state)).unzip();
        let of_state =
            behavior.zip(state.flatten()).map(|(behavior, state)| &behavior.states[state].residents);
        behavior
            .map(|behavior| &behavior.residents)
            .into_iter()
            .chain(of_state)
            .flat_map(|residents| &residents.whens)
            .copied()
    }

    #[inline(never)]
    pub(super) fn refresh_whens(&mut self, id: Word) {
        self.m.members_changed = false;
        if self.kind.reasons {
            self.whens_of(id).for_each(|handler| self.m.refresh_scope(self.library, handler, id));
        }
    }

    #[inline(never)]
    fn open_whens(&mut self, residents: &Residents, id: Word) {
        for &handler in &residents.whens {
            if self.instance(id).is_some_and(|instance| instance.suspended_since.is_none()) {
                self.open_when(handler, id);
            }
        }
    }

    pub(super) fn open_when(&mut self, handler: usize, id: Word) {
        let spell = self.agent_mut().next_serial();
        self.m.open_scope(self.library, handler, id, spell);
    }

    #[inline]
    fn close(&mut self, residents: &Residents, id: Word) {
        residents.whens.iter().for_each(|&handler| self.m.close_scope(self.library, handler, id));
        residents.everys.iter().for_each(|&handler| self.disarm_every(handler, id));
    }

    #[inline]
    fn set_running(&mut self, id: Word, holds: bool) {
        if self.kind.has_facts
            && let Some(instance) = self.instance(id)
        {
            self.set_fact(
                self.ty.roles[instance.role].fact,
                &running_row(self.kind, self.m.host.me(), instance),
                holds,
            );
        }
    }

    #[inline]
    fn set_in_state(&mut self, stay: Stay, holds: bool) {
        if self.kind.has_facts {
            self.set_fact(self.state_of(stay).fact, &[self.m.host.me(), stay.context.instance], holds);
        }
    }
}

fn applied(host: &State, role: &ir::Role, arguments: &Values) -> Applied {
    Applied::new(host.blueprint.names(), &role.name, &role.parameters, arguments)
}
