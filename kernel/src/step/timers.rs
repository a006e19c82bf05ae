//! The timers of states, `every` handlers and `after` blocks.

use tenet_kb::Word;
use tenet_lang::Span;
use tenet_lang::ir::{HandlerId, Home, Phase, RoutineId, Trigger};
use tenet_reasoner::{Outcome, Values, negative};

use super::Step;
use super::blocks::is_home;
use crate::instance::Timer;
use crate::message::{Message, Rank, What};
use crate::record::Input;
use crate::state::Context;

impl Step<'_> {
    /// Evaluates a routine that gives a duration.
    #[inline(always)]
    pub(super) fn duration(&mut self, routine: RoutineId, context: Context) -> Outcome {
        match self.evaluate(routine, context)? {
            time if time < 0 => {
                Err(negative("duration", time, self.library.program().routines[routine].span))
            }
            time => Ok(time),
        }
    }

    /// Sets a state's timer, or holds it if the behavior is suspended.
    #[inline(always)]
    pub(super) fn set_state_timer(&mut self, context: Context, delay: Word, span: &Span) -> Outcome<()> {
        let (token, now) = (self.agent_mut().next_serial(), self.m.now);
        let Some(instance) = self.agent_mut().instances.get_mut(context.instance) else { return Ok(()) };
        if instance.suspended_since.is_some() {
            instance.timer = Timer::Paused { left: delay };
            return Ok(());
        }
        instance.timer = Timer::Set { token, due: now.wrapping_add(delay) };
        self.send_timer(
            What::State { rank: context.rank as Rank, token },
            context.instance,
            delay,
            Phase::Sim,
            span,
        )
    }

    #[inline(always)]
    fn send_timer(
        &mut self,
        what: What,
        instance: Word,
        delay: Word,
        phase: Phase,
        span: &Span,
    ) -> Outcome<()> {
        self.m.host.send(self.m.host.me(), what, delay, phase, span)?.values.push(instance);
        Ok(())
    }

    /// Evaluates an `every` handler's period and sets its timer.
    #[inline]
    pub(super) fn arm_every(&mut self, handler: HandlerId, instance: Word) -> Outcome<()> {
        let Trigger::Every { period, .. } = self.ty.handlers[handler].trigger else { return Ok(()) };
        let delay = self.duration(period, self.context_of(handler, instance))?;
        self.set_every_timer(handler, instance, delay)
    }

    #[inline(always)]
    pub(super) fn set_every_timer(&mut self, id: HandlerId, instance: Word, delay: Word) -> Outcome<()> {
        let handler = &self.ty.handlers[id];
        let Trigger::Every { phase, .. } = handler.trigger else { return Ok(()) };
        let token =
            if self.kind.permanent.contains(id) { 0 } else { self.note_every_timer(id, instance, delay) };
        let what =
            What::Every { rank: self.context_of(id, instance).rank as Rank, handler: id as u32, token };
        self.send_timer(what, instance, delay, phase, &handler.span)
    }

    /// Keeps a timer that may be cancelled or paused, and gives its token.
    #[inline(never)]
    fn note_every_timer(&mut self, handler: HandlerId, instance: Word, delay: Word) -> Word {
        let (token, due) = (self.agent_mut().next_serial(), self.m.now.saturating_add(delay));
        let is_suspended =
            self.agent().instances.get(instance).is_some_and(|found| found.suspended_since.is_some());
        let timer = if is_suspended { Timer::Paused { left: delay } } else { Timer::Set { token, due } };
        self.disarm_every(handler, instance);
        if self.is_in_force(handler, instance) {
            self.agent_mut()
                .everys_mut(instance)
                .into_iter()
                .for_each(|everys| everys.push((handler, timer)));
        }
        token
    }

    pub(super) fn disarm_every(&mut self, handler: HandlerId, instance: Word) {
        self.agent_mut()
            .everys_mut(instance)
            .into_iter()
            .for_each(|everys| everys.retain(|(other, _)| *other != handler));
    }

    /// Whether a handler is live, or only suspended.
    pub(super) fn is_in_force(&self, handler: HandlerId, instance: Word) -> bool {
        match &self.ty.handlers[handler].home {
            Home::Lists(lists) => lists.iter().any(|&list| self.agent().active().contains(list)),
            home => self.agent().instances.get(instance).is_some_and(|instance| is_home(home, instance)),
        }
    }

    /// The timer that an `every` handler has, if its home has not ended or begun anew since it was set.
    fn every_timer(&mut self, handler: HandlerId, instance: Word) -> Option<&mut Timer> {
        self.agent_mut()
            .everys_mut(instance)?
            .iter_mut()
            .find(|(other, _)| *other == handler)
            .map(|(_, timer)| timer)
    }

    #[inline(always)]
    pub(super) fn every_rang(&mut self, handler: HandlerId, instance: Word) -> Outcome<()> {
        let (span, is_permanent) = (self.ty.handlers[handler].span, self.kind.permanent.contains(handler));
        self.trace_input(|_| Input::Timer(span));
        if !is_permanent {
            self.every_timer(handler, instance).into_iter().for_each(|timer| *timer = Timer::Off);
        }
        self.run_handler(
            self.ty.handlers[handler].routine,
            self.context_of(handler, instance),
            Values::EMPTY,
        )?;
        if is_permanent || self.every_timer(handler, instance).is_some_and(|timer| *timer == Timer::Off) {
            self.arm_every(handler, instance)?;
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn after_rang(
        &mut self,
        rank: Rank,
        routine: RoutineId,
        instance: Word,
        timer: &Message,
    ) -> Outcome<()> {
        let declared = &self.library.program().routines[routine];
        self.trace_input(|_| Input::Timer(declared.span));
        self.run_detached(routine, Context { instance, rank: rank.into(), sender: timer.from }, &timer.values)
    }
}
