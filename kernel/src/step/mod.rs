//! A **step**: one agent takes all its inputs for one tag. It is the unit of execution and of undoing.

mod behaviors;
mod blocks;
mod events;
mod intervention;
mod lists;
mod timers;
mod world;

use tenet_kb::{FOREVER, Stamp, Word};
use tenet_lang::ir::{AgentType, Phase, PredicateId, WORLD};
use tenet_lang::{Diagnostic, Span};
use tenet_reasoner::{Library, Machine, Outcome, THE_WORLD};

pub(crate) use blocks::is_home;
pub(crate) use world::Intake;

use crate::agent::Agent;
use crate::blueprint::Plans;
use crate::kind::Kind;
use crate::message::{Message, What};
use crate::record::{AgentId, Happening, Input};
use crate::state::{Request, State};

pub(crate) struct Step<'a> {
    m: &'a mut Machine<State>,
    library: &'a Library<State>,
    ty: &'a AgentType,
    kind: &'a Kind,
    /// How deep commands have led to further commands.
    depth: usize,
    /// The agent is dying, so commands are ignored.
    dying: bool,
    /// A command or a hook has run, so a behavior may not be where it was.
    stirred: bool,
}

/// How many passes before the limit are noted for its error.
const PASSES_SHOWN: u64 = 64;

impl<'a> Step<'a> {
    /// Begins a step of the running agent.
    #[inline(always)]
    pub fn new(m: &'a mut Machine<State>, plans: &'a Plans) -> Self {
        let (agent_type, tag) = (m.host.agent.mind.appearance.agent_type, m.host.queue.tag);
        (m.now, m.author, m.turns) = (tag.time.0, m.host.me(), 0);
        (m.host.output.ordinal, m.host.output.passes, m.host.output.emitted) = (0, 0, 0);
        let (library, kind) = (&plans.library, &plans.kinds[agent_type]);
        let ty = &library.program().agent_types[agent_type];
        Step { m, library, ty, kind, depth: 0, dying: false, stirred: false }
    }

    /// Takes inputs that are in their order.
    #[inline(always)]
    pub fn run(mut self, inputs: &[Message], intake: Option<&Intake>) -> Outcome<()> {
        match self.take_all(inputs, intake) {
            Ok(()) => self.conclude(),
            Err(fault) if fault.is_death() => self.die(),
            Err(fault) => Err(fault),
        }
    }

    #[inline(always)]
    fn take_all(&mut self, mut inputs: &[Message], intake: Option<&Intake>) -> Outcome<()> {
        // An agent that has not started has its start among the news, or no input at all.
        if inputs.first().is_none_or(Message::is_news) || intake.is_some() {
            let news;
            (news, inputs) = inputs.split_at(inputs.iter().take_while(|input| input.is_news()).count());
            self.take_changes(news, intake)?;
        }
        for input in inputs {
            self.take(input)?;
        }
        Ok(())
    }

    /// The start, and the changes to the world and the clock. A new agent finds the world already there.
    #[inline(never)]
    fn take_changes(&mut self, news: &[Message], intake: Option<&Intake>) -> Outcome<()> {
        news.iter().try_for_each(|news| self.hear(news))?;
        intake.iter().try_for_each(|intake| self.take_in_agents(intake))?;
        if !self.agent().started {
            self.start()?;
        }
        intake.iter().try_for_each(|intake| self.take_in_requests(intake))?;
        self.settle()
    }

    fn hear(&mut self, news: &Message) -> Outcome<()> {
        let (library, row) = (self.library, news.values.words());
        match news.what {
            What::Wake if self.agent().awaits(news) => {
                self.agent_mut().wake_at = FOREVER;
                self.m.host.output.happened |= self.m.tick(library)?;
            }
            What::Relation { predicate, holds } => {
                learn_relation(self.m, library, predicate as usize, row, holds)?
            }
            What::Truth { table, holds } => self.m.world_changed(library, table as usize, row, holds),
            What::Sighted(agent) => self.m.sighted(library, agent),
            What::CatchUp => self.m.catch_up(library),
            _ => {}
        }
        Ok(())
    }

    /// Takes a timer or a message, and settles.
    #[inline(always)]
    fn take(&mut self, input: &Message) -> Outcome<()> {
        match input.what {
            What::Event { event, .. } | What::Again { event } => {
                self.m.host.output.happened = true;
                self.take_event(event as usize, input)?;
            }
            What::State { token, .. } => {
                if !self.state_ran_out(input.instance(), token)? {
                    return Ok(());
                }
            }
            _ if !self.agent().awaits(input) => return Ok(()),
            _ => self.take_other(input)?,
        }
        self.settle()
    }

    #[inline(never)]
    fn take_other(&mut self, input: &Message) -> Outcome<()> {
        self.count_input();
        match input.what {
            What::Every { handler, .. } => self.every_rang(handler as usize, input.instance()),
            What::After { rank, routine, instance } => {
                self.after_rang(rank, routine as usize, instance, input)
            }
            _ => self.take_request(input),
        }
    }

    #[inline(always)]
    fn count_input(&mut self) {
        self.m.host.output.happened = true;
        self.m.host.output.events += 1;
    }

    /// A `tell`, an `untell`, an `assert`, a `retract` or an `ask`.
    #[inline(never)]
    fn take_request(&mut self, input: &Message) -> Outcome<()> {
        let (library, from, row) = (self.library, AgentId(input.from), &input.values);
        match input.what {
            What::Store { predicate, lasts } => {
                self.trace_input(|state| Input::Told { fact: state.fact(predicate as usize, row), from });
                let stamp = Stamp { at: self.m.now, from: from.0, until: lasts.saturating_add(self.m.now) };
                self.m.store(library, predicate as usize, row.words(), stamp)
            }
            What::Remove { predicate } => {
                self.trace_input(|_| Input::Untold {
                    predicate: library.program().predicates[predicate as usize].name.clone(),
                    from,
                });
                self.m.remove_posted(library, predicate as usize, row.words())
            }
            What::Ask { routine } => {
                self.trace_input(|_| Input::Ask {
                    from,
                    span: library.program().routines[routine as usize].span,
                });
                self.run_detached(routine as usize, self.context(0, from.0), row)
            }
            _ => Ok(()),
        }
    }

    /// Lets the reasoner decide, and fires what it says, until nothing happens.
    #[inline(always)]
    fn settle(&mut self) -> Outcome<()> {
        if self.kind.reasons {
            self.fire_whens()?;
        }
        if self.agent().deferred().is_some() { self.release_deferred() } else { Ok(()) }
    }

    #[inline(never)]
    fn fire_whens(&mut self) -> Outcome<()> {
        loop {
            self.follow_switches()?;
            let (ty, kind) = (self.ty, self.kind);
            let rank = |state: &State, handler| -i64::from(blocks::rank_of(ty, kind, &state.agent, handler));
            let Some(due) = self.m.take_due(self.library, rank)? else { return Ok(()) };
            self.fire_when(due)?;
        }
    }

    /// What is left to do once all inputs are taken.
    #[inline(always)]
    fn conclude(&mut self) -> Outcome<()> {
        if self.kind.is_quiet && !self.m.timing_changed { Ok(()) } else { self.conclude_fully() }
    }

    #[inline(never)]
    fn conclude_fully(&mut self) -> Outcome<()> {
        if self.m.timing_changed {
            self.set_wake()?;
        }
        if self.m.host.me() == THE_WORLD {
            return self.publish();
        }
        if std::mem::take(&mut self.m.appearance_changed) {
            self.m.host.output.requests.push(Request::Changed);
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn set_wake(&mut self) -> Outcome<()> {
        self.m.timing_changed = false;
        let next = self.m.next_wake(self.library);
        if next < self.agent().wake_at {
            self.agent_mut().wake_at = next;
            let (me, delay) = (self.m.host.me(), (next - self.m.now).max(0));
            self.m.host.send(me, What::Wake, delay, Phase::Pre, &self.ty.span)?.values.push(next);
        }
        Ok(())
    }

    #[cold]
    fn die(&mut self) -> Outcome<()> {
        if self.m.host.me() == THE_WORLD {
            return Err(tenet_reasoner::Fault::new(
                "the world cannot die; `stop` ends the run",
                self.ty.span,
            ));
        }
        (self.dying, self.depth) = (true, 0);
        self.cancel_all()?;
        for fact in self.agent().active().iter().filter_map(|list| self.ty.lists[list].fact) {
            self.set_fact(fact, &[self.m.host.me()], false);
        }
        let watches = self.m.watches(self.library).into_iter().map(|watch| Request::Watch(watch, false));
        let death = self.kind.is_registered.then_some(Request::Died(self.agent().mind.appearance.agent_type));
        self.m.host.output.requests.extend(watches.chain(death));
        self.m.host.trace(|_| Happening::Died);
        self.m.host.output.died = true;
        self.m.host.commands.clear();
        self.m.abandon_step();
        Ok(())
    }

    /// Sets a kernel fact about this agent, for it and for the world.
    #[inline(never)]
    fn set_fact(&mut self, predicate: PredicateId, row: &[Word], holds: bool) {
        self.m.set_kernel_fact(self.library, predicate, row, holds);
        if self.library.theory(WORLD).carries(predicate) && self.m.host.me() != THE_WORLD {
            self.m.host.output.requests.push(Request::Fact { predicate, row: row.into(), holds });
        }
    }

    /// Counts something that may go on for ever.
    #[inline(always)]
    fn count_pass(&mut self, span: &Span) -> Outcome<()> {
        self.m.host.output.passes += 1;
        self.m.host.output.happened = true;
        if self.m.host.output.passes + PASSES_SHOWN > self.m.limits.settling_passes {
            self.near_limit(*span)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn near_limit(&mut self, span: Span) -> Outcome<()> {
        let (limit, output) = (self.m.limits.settling_passes, &mut self.m.host.output);
        if output.passes + PASSES_SHOWN == limit + 1 {
            output.recent.clear();
        }
        if !output.recent.contains(&span) {
            output.recent.push(span);
        }
        if output.passes <= limit {
            return Ok(());
        }
        let title = format!("the agent never settles: it has made {limit} moves in one step");
        let error = Diagnostic::error(title, output.recent[0]).label("this keeps happening");
        Err(output.recent[1..]
            .iter()
            .take(5)
            .fold(error, |error, span| error.also(*span, "and so does this"))
            .into())
    }

    #[inline(always)]
    fn trace_input(&mut self, input: impl FnOnce(&State) -> Input) {
        self.m.host.trace(|state| Happening::Input(input(state)));
    }

    #[inline(always)]
    fn agent(&self) -> &Agent {
        &self.m.host.agent
    }

    #[inline(always)]
    fn agent_mut(&mut self) -> &mut Agent {
        &mut self.m.host.agent
    }

    /// For a block that belongs to no list.
    #[inline(always)]
    fn context(&self, instance: Word, sender: Word) -> crate::state::Context {
        crate::state::Context { instance, rank: self.kind.own_rank.into(), sender }
    }
}

/// Has the running agent know, or no longer know, a stamped row of a relation.
pub(crate) fn learn_relation(
    m: &mut Machine<State>,
    library: &Library<State>,
    relation: PredicateId,
    row: &[Word],
    holds: bool,
) -> Outcome<()> {
    // It is the world that ends the relation, so the copy has no expiry of its own.
    let (fact, stamp) = Stamp::split(row);
    if holds {
        m.store(library, relation, fact, Stamp { until: FOREVER, ..stamp })
    } else {
        m.forget(library, relation, &(0..fact.len()).collect::<Vec<_>>(), fact)
    }
}
