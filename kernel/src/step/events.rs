//! Events: taking, deferring and dropping them.

use tenet_lang::ir::{EventId, Home};
use tenet_reasoner::{Outcome, Values};

use super::Step;
use super::blocks::is_home;
use crate::message::{Message, What};
use crate::record::{AgentId, Applied, Entry, Input};
use crate::state::Context;

impl Step<'_> {
    #[inline(always)]
    pub(super) fn take_event(&mut self, event: EventId, message: &Message) -> Outcome<()> {
        if self.m.tracing {
            self.trace_event(event, message);
        }
        let taken = match self.kind.sole_handlers[event] {
            Some(routine) => self.run_handler(routine, self.context(0, message.from), &message.values)?,
            None => self.offer(event, message)?,
        };
        if taken {
            self.m.host.output.events += 1;
            Ok(())
        } else {
            self.defer_or_drop(event, message)
        }
    }

    #[cold]
    fn trace_event(&mut self, event: EventId, message: &Message) {
        let (names, declared) = (&self.library.names, &self.library.program().events[event]);
        let event = Applied::new(names, &declared.name, &declared.fields, &message.values);
        self.trace_input(|_| Input::Event { event, from: AgentId(message.from) });
    }

    /// Runs each handler that is live when the event arrives, and still is by its turn.
    #[inline(never)]
    fn offer(&mut self, event: EventId, message: &Message) -> Outcome<bool> {
        let mut taken = false;
        for live in self.live(&self.kind.on_event[event], None) {
            let context = Context { instance: live.instance, rank: live.rank.into(), sender: message.from };
            if self.is_still(live)
                && self.run_handler(self.ty.handlers[live.handler].routine, context, &message.values)?
            {
                taken = true;
                self.follow_switches()?;
            }
        }
        Ok(taken)
    }

    #[inline(never)]
    fn defer_or_drop(&mut self, event: EventId, message: &Message) -> Outcome<()> {
        if self.defers(event) || self.suspension_holds(event, message.from, &message.values)? {
            self.agent_mut().defer(event, message.from, message.values.clone());
        } else {
            self.m.host.output.entries.push(Entry::Dropped(event));
        }
        Ok(())
    }

    /// Whether a `defer` of this event is live, or is in a suspended behavior.
    fn defers(&self, event: EventId) -> bool {
        let agent = self.agent();
        self.kind.defers[event].iter().any(|&handler| match &self.ty.handlers[handler].home {
            Home::Lists(lists) => lists.iter().any(|&list| agent.active().contains(list)),
            home => agent.instances.iter().any(|instance| is_home(home, instance)),
        })
    }

    /// Whether a handler in a suspended behavior would take any event of this kind, so that none need be tried.
    fn suspension_holds_all(&self, event: EventId) -> bool {
        let handlers = self.kind.on_event[event].iter().map(|&handler| &self.ty.handlers[handler]);
        handlers.filter(|handler| self.library.program().routines[handler.routine].guard.is_none()).any(
            |handler| {
                let mut instances = self.agent().instances.iter();
                instances
                    .any(|instance| instance.suspended_since.is_some() && is_home(&handler.home, instance))
            },
        )
    }

    /// Whether a handler in a suspended behavior would take this event.
    fn suspension_holds(&mut self, event: EventId, sender: tenet_kb::Word, values: &Values) -> Outcome<bool> {
        for handler in self.kind.on_event[event].iter().map(|&handler| &self.ty.handlers[handler]) {
            let (Home::Behavior(behavior) | Home::State(behavior, _)) = handler.home else { continue };
            for id in self.agent().instances.of_role(self.ty.behaviors[behavior].role) {
                let instance = self.agent().instances.get(id);
                if instance.is_some_and(|instance| {
                    instance.suspended_since.is_some() && is_home(&handler.home, instance)
                }) {
                    self.enter(self.context(id, sender));
                    if self.m.would_run(self.library, handler.routine, id, values)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// Lets the events that nothing defers any longer arrive again.
    #[inline(never)]
    pub(super) fn release_deferred(&mut self) -> Outcome<()> {
        let kinds = self.agent().deferred().map(|deferred| deferred.kinds.clone()).unwrap_or_default();
        if kinds.iter().all(|event| self.defers(event) || self.suspension_holds_all(event)) {
            return Ok(());
        }
        for (event, sender, values) in self.agent_mut().take_deferred().events {
            if self.defers(event) || self.suspension_holds(event, sender, &values)? {
                self.agent_mut().defer(event, sender, values);
            } else {
                self.m.host.send_now(self.m.host.me(), sender, What::Again { event: event as u32 }, values);
            }
        }
        Ok(())
    }
}
