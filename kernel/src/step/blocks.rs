//! Runs blocks and handlers, and carries out their commands.

use smallvec::SmallVec;
use tenet_kb::Word;
use tenet_lang::Span;
use tenet_lang::ir::{AgentType, HandlerId, Home, ListId, Milestone, RoutineId};
use tenet_reasoner::{Bits, Command, Due, Ending, Fault, NONE, Outcome, Values, deeper};

use super::Step;
use crate::agent::{Agent, Cause};
use crate::instance::Instance;
use crate::kind::{Kind, player};
use crate::message::Rank;
use crate::record::Input;
use crate::state::Context;

/// A handler that is live, for one instance if it is in a behavior.
#[derive(Clone, Copy, Debug)]
pub(super) struct Live {
    pub rank: Rank,
    pub handler: HandlerId,
    pub instance: Word,
    spell: Word,
}

/// The rank of the best active list that holds a handler.
#[inline(always)]
pub(super) fn rank_of(ty: &AgentType, kind: &Kind, agent: &Agent, handler: HandlerId) -> Rank {
    if kind.has_ranks { kind.ranks[holder_of(ty, agent, handler).unwrap_or_default()] } else { 0 }
}

fn holder_of(ty: &AgentType, agent: &Agent, handler: HandlerId) -> Option<ListId> {
    match &ty.handlers[handler].home {
        Home::Lists(lists) => {
            lists.iter().copied().find(|&list| agent.active().contains(list)).or(lists.first().copied())
        }
        Home::Behavior(behavior) | Home::State(behavior, _) => {
            player(ty, ty.behaviors[*behavior].role, agent.active()).map(|(list, _)| list)
        }
    }
}

/// Whether a handler of an instance's behavior is in force there, suspension aside.
pub(crate) fn is_home(home: &Home, instance: &Instance) -> bool {
    match *home {
        Home::Lists(_) => false,
        Home::Behavior(behavior) => instance.behavior == behavior,
        Home::State(behavior, state) => instance.behavior == behavior && instance.state == Some(state),
    }
}

impl Step<'_> {
    /// Runs a block and its commands.
    #[inline(always)]
    pub(super) fn run_block(
        &mut self,
        routine: RoutineId,
        context: Context,
        arguments: &Values,
    ) -> Outcome<Ending> {
        let first_command = self.m.host.commands.len();
        self.enter(context);
        let ending = match self.m.run_block(self.library, routine, context.instance, arguments) {
            Ok(ending) => ending,
            Err(fault) if fault.is_death() => Ending::DIE,
            Err(fault) => return Err(fault),
        };
        if self.m.members_changed {
            self.refresh_whens(context.instance);
        }
        if self.m.host.commands.len() > first_command {
            self.carry_out(first_command)?;
        }
        Ok(ending)
    }

    /// Evaluates a duration or the like.
    #[inline(always)]
    pub(super) fn evaluate(&mut self, routine: RoutineId, context: Context) -> Outcome {
        let first_command = self.m.host.commands.len();
        self.enter(context);
        let word = self.m.evaluate(self.library, routine, context.instance)?;
        if self.m.host.commands.len() > first_command {
            self.carry_out(first_command)?;
        }
        Ok(word)
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, context: Context) {
        (self.m.host.context, self.m.sender) = (context, context.sender);
    }

    /// Runs a block that cannot steer a behavior.
    pub(super) fn run_detached(
        &mut self,
        routine: RoutineId,
        context: Context,
        arguments: &Values,
    ) -> Outcome<()> {
        let ending = self.run_block(routine, context, arguments)?;
        self.end_block(0, ending)
    }

    #[inline(always)]
    pub(super) fn end_block(&mut self, instance: Word, ending: Ending) -> Outcome<()> {
        if ending.steers() { self.steer(instance, ending) } else { Ok(()) }
    }

    /// Carries out the commands from `first` on, each with all that it leads to.
    #[inline(never)]
    pub(super) fn carry_out(&mut self, first: usize) -> Outcome<()> {
        if self.dying {
            self.m.host.commands.truncate(first);
        }
        if self.m.host.commands.len() > first + 1 {
            self.m.host.commands[first..].reverse();
        }
        while self.m.host.commands.len() > first
            && let Some((command, span)) = self.m.host.commands.pop()
        {
            self.nested(span, |step| step.obey(command, span))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn obey(&mut self, command: Command, span: Span) -> Outcome<()> {
        let (role, which, milestone) = match command {
            Command::Start { role, arguments, at } => {
                return self.start_behavior(role, arguments, at, Cause::Command(span), 0);
            }
            Command::Switch(list, on) => return self.command_switch(list, on, span),
            Command::Cancel(role, which) => (role, which, Milestone::Cancel),
            Command::Suspend(role, which) => (role, which, Milestone::Suspend),
            Command::Resume(role, which) => (role, which, Milestone::Resume),
        };
        let instances = &self.agent().instances;
        let ids = which.map_or_else(
            || instances.of_role(role),
            |arguments| instances.find(role, &arguments).into_iter().collect(),
        );
        ids.into_iter().try_for_each(|id| match milestone {
            Milestone::Suspend => self.suspend(id),
            Milestone::Resume => self.resume(id),
            _ => self.end(id, milestone),
        })
    }

    /// Runs something that may lead back here, without overflowing the stack.
    #[inline(always)]
    pub(super) fn nested(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        (self.depth, self.stirred) = (self.depth + 1, true);
        let outcome = if self.depth < 8 { work(self) } else { self.deeply(span, work) };
        self.depth = self.depth.saturating_sub(1);
        outcome
    }

    #[cold]
    #[inline(never)]
    fn deeply(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        let limit = self.m.limits.call_depth;
        if self.depth > limit {
            return Err(Fault::new(
                format!("the agent never settles: commands have led to each other {limit} deep"),
                span,
            ));
        }
        deeper(|| work(self))
    }

    /// Those of some handlers that are live now, or that one of the `departing` lists holds, in the order they run.
    pub(super) fn live(&self, handlers: &[HandlerId], departing: Option<&Bits>) -> SmallVec<[Live; 4]> {
        let (agent, mut live) = (self.agent(), SmallVec::<[Live; 4]>::new());
        for &handler in handlers {
            let (home, rank) = (&self.ty.handlers[handler].home, rank_of(self.ty, self.kind, agent, handler));
            match home {
                Home::Lists(lists) => {
                    if lists.iter().any(|&list| {
                        agent.active().contains(list) || departing.is_some_and(|gone| gone.contains(list))
                    }) {
                        live.push(Live { rank, handler, instance: 0, spell: 0 });
                    }
                }
                Home::Behavior(behavior) | Home::State(behavior, _) => {
                    let all = agent
                        .instances
                        .of_role(self.ty.behaviors[*behavior].role)
                        .into_iter()
                        .filter_map(|id| agent.instances.get(id));
                    let here =
                        all.filter(|instance| instance.suspended_since.is_none() && is_home(home, instance));
                    live.extend(here.map(|instance| Live {
                        rank,
                        handler,
                        instance: instance.id,
                        spell: instance.spell,
                    }));
                }
            }
        }
        if self.kind.has_ranks {
            live.sort_by_key(|live| live.rank);
        }
        live
    }

    pub(super) fn is_still(&self, live: Live) -> bool {
        match &self.ty.handlers[live.handler].home {
            Home::Lists(lists) => lists.iter().any(|&list| self.agent().active().contains(list)),
            home => self.agent().instances.get(live.instance).is_some_and(|instance| {
                let is_same_spell = matches!(home, Home::Behavior(_)) || instance.spell == live.spell;
                instance.suspended_since.is_none() && is_same_spell && is_home(home, instance)
            }),
        }
    }

    /// Runs a handler, and says whether it took what it was given.
    #[inline(always)]
    pub(super) fn run_handler(
        &mut self,
        routine: RoutineId,
        context: Context,
        arguments: &Values,
    ) -> Outcome<bool> {
        let ending = self.run_block(routine, context, arguments)?;
        self.end_block(context.instance, ending)?;
        Ok(ending != Ending::DECLINED)
    }

    /// Runs those of the handlers of something that has just happened which are live.
    #[inline(always)]
    pub(super) fn run_hooks(&mut self, handlers: &[HandlerId], arguments: &Values) -> Outcome<()> {
        if handlers.is_empty() { Ok(()) } else { self.run_live(handlers, arguments, None, 0) }
    }

    /// As [`Self::run_hooks`], for a phase of one of the instance's states.
    #[inline(always)]
    pub(super) fn run_phase_hooks(&mut self, handlers: &[HandlerId], instance: Word) -> Outcome<()> {
        if handlers.is_empty() { Ok(()) } else { self.run_live(handlers, Values::EMPTY, None, instance) }
    }

    /// Handlers outside any behavior read the `elapsed` of the instance `subject`.
    #[inline(never)]
    pub(super) fn run_live(
        &mut self,
        handlers: &[HandlerId],
        arguments: &Values,
        departing: Option<&Bits>,
        subject: Word,
    ) -> Outcome<()> {
        for live in self.live(handlers, departing) {
            if (departing.is_some() && live.instance == 0) || self.is_still(live) {
                let instance = if live.instance == 0 { subject } else { live.instance };
                let span = self.ty.handlers[live.handler].span;
                let context = Context { instance, rank: live.rank.into(), sender: NONE };
                self.count_pass(&span)?;
                self.nested(span, |step| {
                    step.run_handler(step.ty.handlers[live.handler].routine, context, arguments).map(drop)
                })?;
            }
        }
        Ok(())
    }

    /// The context of a handler that no message set off.
    #[inline(always)]
    pub(super) fn context_of(&self, handler: HandlerId, instance: Word) -> Context {
        Context { instance, rank: rank_of(self.ty, self.kind, self.agent(), handler).into(), sender: NONE }
    }

    pub(super) fn fire_when(&mut self, due: Due) -> Outcome<()> {
        let (handler, names) = (&self.ty.handlers[due.handler], &self.library.names);
        self.count_pass(&handler.span)?;
        self.trace_input(|_| {
            let routine = &names.program.routines[handler.routine];
            let variables = routine.parameters[routine.members..].iter().map(|&local| &routine.locals[local]);
            let values = names.values(variables.clone().map(|local| &local.ty), &due.solution);
            Input::When {
                span: handler.span,
                solution: variables.map(|local| local.name.clone()).zip(values).collect(),
            }
        });
        self.run_handler(handler.routine, self.context_of(due.handler, due.instance), &due.solution).map(drop)
    }
}
