//! The kernel as the reasoner sees it.

use tenet_kb::{Batch, FOREVER, Knowledge, Row, Stamp, Word};
use tenet_lang::Span;
use tenet_lang::ir::{AgentTypeId, MetricId, PredicateId, PredicateKind, RoleId, Statistic, WORLD};
use tenet_reasoner::{Appearance, Command, Content, Fault, Host, Mind, NONE, Outcome, Output, Post};
use tenet_reasoner::{Sightings, THE_WORLD, Time, Values, Watch};

use crate::agent::Agent;
use crate::instance::Instance;
use crate::kind::Kind;
use crate::message::{Message, Rank, What};
use crate::record::{AgentId, Applied, Entry, Happening};
use crate::state::{Request, State};

impl Host for State {
    #[inline(always)]
    fn mind(&self) -> &Mind {
        &self.agent.mind
    }

    #[inline(always)]
    fn mind_mut(&mut self) -> &mut Mind {
        &mut self.agent.mind
    }

    fn elapsed(&self, now: Word) -> Word {
        self.agent.instances.get(self.context.instance).map_or(0, |instance| instance.elapsed(now))
    }

    #[inline]
    fn members(&self, instance: Word) -> Option<&Values> {
        self.agent.instances.get(instance).map(|instance| &instance.members)
    }

    #[inline]
    fn members_mut(&mut self, instance: Word) -> Option<&mut Values> {
        self.agent.instances.get_mut(instance).map(|instance| &mut instance.members)
    }

    fn truth(&self) -> &Knowledge {
        self.living(THE_WORLD).unwrap_or(&self.agent).mind.beliefs.knowledge()
    }

    fn is_alive(&self, agent: Word) -> bool {
        self.agents.get(agent).is_some()
    }

    #[inline]
    fn sight(&self, agent: Word, earlier: bool) -> Option<&Appearance> {
        if self.observing {
            self.living(agent).map(|agent| &agent.mind.appearance)
        } else {
            self.gallery.get(agent, earlier)
        }
    }

    fn sightings(&self) -> Sightings<'_> {
        self.gallery.sightings()
    }

    fn watch(&mut self, watch: Watch, on: bool) {
        self.output.requests.push(Request::Watch(watch, on));
    }

    #[inline(always)]
    fn post(&mut self, post: Post, span: &Span) -> Outcome<&mut Values> {
        if post.to == NONE {
            return Err(unaddressed(span));
        }
        let (rank, instance) = (self.context.rank as Rank, self.context.instance);
        let what = match post.content {
            Content::Event { event, importance } => What::Event { event: event as u32, importance },
            Content::Store { predicate, lasts } => What::Store { predicate: predicate as u32, lasts },
            Content::Remove(predicate) => What::Remove { predicate: predicate as u32 },
            Content::After(routine) => What::After { rank, routine: routine as u32, instance },
            Content::Ask(routine) => What::Ask { routine: routine as u32 },
        };
        let is_request = !matches!(what, What::Event { .. } | What::After { .. });
        if is_request && post.to == THE_WORLD && post.delay == 0 && self.me() != THE_WORLD {
            return self.request(what, *span);
        }
        let sender = self.context.sender;
        let message = self.send(post.to, what, post.delay, post.phase, span)?;
        if let What::After { .. } = what {
            message.from = sender;
        }
        Ok(&mut message.values)
    }

    #[inline(always)]
    fn would_start(&self, role: RoleId, arguments: &Values) -> bool {
        self.adopting || !self.commands.is_empty() || self.agent.instances.find(role, arguments).is_none()
    }

    #[inline(always)]
    fn record(&mut self, metric: MetricId, keys: &Values, value: Word, span: &Span) -> Outcome<()> {
        self.output.emitted += 1;
        if self.may_undo() || self.settings.trace {
            self.output.entries.push(Entry::Measured { metric, keys: keys.clone(), value });
        } else {
            self.metrics.record(self.now(), self.me(), metric, keys, value);
        }
        self.check_crowding(self.output.emitted, "logs and records", *span)
    }

    #[inline(always)]
    fn command(&mut self, command: Command, span: Span) {
        self.commands.push((command, span));
    }

    #[inline(always)]
    fn backlog(&self) -> u64 {
        u64::from(self.output.ordinal) + self.commands.len() as u64
    }

    #[inline(always)]
    fn emit(&mut self, output: Output, span: Span) -> Outcome<()> {
        let entry = match output {
            Output::Log(text) => Entry::Happening(Box::new(Happening::Log(text))),
            Output::Stop => Entry::Stop,
            Output::Stored { predicate, row, held } => {
                self.trace(|state| state.belief(predicate, &row, held));
                return Ok(());
            }
        };
        self.output.entries.push(entry);
        self.output.emitted += 1;
        self.check_crowding(self.output.emitted, "logs and records", span)
    }

    fn begin_spawn(&mut self, agent_type: AgentTypeId, span: Span) -> Outcome<()> {
        let (plans, spawner) = (&self.blueprint.0, self.me());
        if self.agents.len() > plans.limits.agents {
            return Err(Fault::new(
                format!("{} agents are alive already, which is the limit", plans.limits.agents),
                span,
            ));
        }
        let newborn = plans.library.names.roster().offspring(spawner, self.agent.spawned, agent_type);
        let Some(newborn) = newborn.filter(|&newborn| !self.is_alive(newborn)) else {
            return Err(Fault::new(format!("no name is left for spawn number {}", self.agent.spawned), span));
        };
        self.agents.replace(newborn, Some(plans.blank_agent(newborn, agent_type, self.settings.seed)));
        self.agent.spawned += 1;
        self.output.born.push(newborn);
        self.trace(|_| Happening::Spawned(AgentId(newborn)));
        self.send_now(newborn, spawner, What::Start, Values::default());
        self.interrupted.push(spawner);
        self.switch_to(newborn);
        Ok(())
    }

    fn end_spawn(&mut self) {
        let (newborn, agent_type) = (self.me(), self.agent.mind.appearance.agent_type);
        self.leave();
        if self.me() == THE_WORLD {
            self.show(newborn, agent_type);
        } else if self.blueprint.0.kinds[agent_type].is_registered {
            self.output.requests.push(Request::Born(newborn));
        }
    }

    fn visit(&mut self, agent: Word) -> bool {
        let is_alive = self.is_alive(agent);
        if is_alive {
            self.interrupted.push(self.me());
            self.switch_to(agent);
        }
        is_alive
    }

    fn leave(&mut self) {
        let agent = self.interrupted.pop().unwrap_or(NONE);
        self.switch_to(agent);
    }

    fn supply(&self, predicate: PredicateId, rows: &mut Batch) {
        let agents = if self.me() == THE_WORLD { self.agents.agents() } else { vec![self.me()] };
        agents
            .into_iter()
            .filter_map(|agent| self.living(agent))
            .for_each(|agent| self.facts_about(agent, predicate, rows));
    }

    fn statistic(&self, metric: MetricId, keys: &[Word], statistic: Statistic, quantile: f64) -> Option<f64> {
        self.metrics.statistic(metric, keys, statistic, quantile, self.progress.time.0)
    }
}

impl State {
    fn request(&mut self, what: What, span: Span) -> Outcome<&mut Values> {
        self.check_crowding(self.output.ordinal as usize, "requests to the world", span)?;
        let message = Message {
            to: THE_WORLD,
            from: self.me(),
            origin: self.next_origin(),
            what,
            values: Values::default(),
        };
        match self.output.requests.push_mut(Request::Message(message)) {
            Request::Message(message) => Ok(&mut message.values),
            _ => unreachable!("a message was just pushed"),
        }
    }

    #[inline(always)]
    pub fn check_crowding(&self, count: usize, what: &str, span: Span) -> Outcome<()> {
        let limit = self.blueprint.0.limits.records;
        if count > limit { Err(overflowing(limit, what, span)) } else { Ok(()) }
    }

    /// Lets the world's sight show an agent as it is now, or as dead.
    pub fn show(&mut self, agent: Word, agent_type: AgentTypeId) {
        let plans = &self.blueprint.0;
        if plans.library.theory(agent_type).is_seen() {
            let living = if agent == self.agent.mind.me { Some(&self.agent) } else { self.agents.get(agent) };
            self.gallery.update(
                agent,
                living.map(|agent| &agent.mind.appearance),
                &plans.kinds[agent_type].seen_seqs,
            );
        }
    }

    /// Adds the rows of a kernel fact that are about one agent.
    fn facts_about(&self, agent: &Agent, predicate: PredicateId, rows: &mut Batch) {
        let (program, me, agent_type) =
            (self.blueprint.program(), agent.mind.me, agent.mind.appearance.agent_type);
        let (ty, kind) = (&program.agent_types[agent_type], &self.blueprint.0.kinds[agent_type]);
        match program.predicates[predicate].kind {
            PredicateKind::Living(wide)
                if me != THE_WORLD && (wide == WORLD || program.is_subtype(agent_type, wide)) =>
            {
                rows.push(&[me])
            }
            PredicateKind::Active
                if agent.active().iter().any(|list| ty.lists[list].fact == Some(predicate)) =>
            {
                rows.push(&[me])
            }
            PredicateKind::Running => {
                let running =
                    agent.instances.iter().filter(|instance| ty.roles[instance.role].fact == predicate);
                running.for_each(|instance| rows.push(&running_row(kind, me, instance)));
            }
            PredicateKind::InState => {
                let is_in = |instance: &&Instance| {
                    instance
                        .state
                        .is_some_and(|state| ty.behaviors[instance.behavior].states[state].fact == predicate)
                };
                agent.instances.iter().filter(is_in).for_each(|instance| rows.push(&[me, instance.id]));
            }
            _ => {}
        }
    }

    fn belief(&self, predicate: PredicateId, row: &Values, held: bool) -> Happening {
        let Stamp { at, from, until } = Stamp::split(row.words()).1;
        let (from, until) =
            ((from != NONE).then_some(AgentId(from)), (until != FOREVER).then_some(Time(until)));
        Happening::Belief { fact: self.fact(predicate, row), held, at: Time(at), from, until }
    }

    pub fn fact(&self, predicate: PredicateId, row: &Values) -> Applied {
        let predicate = &self.blueprint.program().predicates[predicate];
        Applied::new(self.blueprint.names(), &predicate.name, &predicate.columns, row)
    }
}

#[cold]
fn overflowing(limit: usize, what: &str, span: Span) -> Fault {
    Fault::new(format!("one step has made over {limit} {what}, which is the limit"), span)
}

#[cold]
fn unaddressed(span: &Span) -> Fault {
    Fault::new("this message is sent to `none`", *span)
}

pub(crate) fn running_row(kind: &Kind, me: Word, instance: &Instance) -> Row {
    let arguments =
        kind.behaviors[instance.behavior].fact_places.iter().map(|&place| instance.members.words()[place]);
    [me, instance.id].into_iter().chain(arguments).collect()
}
