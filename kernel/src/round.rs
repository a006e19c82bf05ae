//! The sequential scheduler: round after round, each agent's step and then the world's.

use tenet_kb::{Word, prefetch};
use tenet_lang::ir::{Trigger, WORLD};
use tenet_lang::{Diagnostic, Span};
use tenet_reasoner::random::{hash_name, mix};
use tenet_reasoner::{Fault, NONE, THE_WORLD, Time};

use crate::agent::Agent;
use crate::blueprint::Plans;
use crate::message::{Message, What};
use crate::queue::Round;
use crate::record::{AgentId, Applied, Entry, Happening, Record};
use crate::simulation::{Bound, Failure, Halt, Simulation};
use crate::state::State;
use crate::step::{Intake, Step};

pub(crate) type Sink<'s> = &'s mut dyn FnMut(Record);

/// Many agents that never go quiet are stopped well before the limit on rounds: past this many rounds, when
/// the phase has had [`ENDLESS_INPUTS`] times that limit in inputs.
const SUSPECT_ROUNDS: u32 = 1000;
const ENDLESS_INPUTS: u64 = 50;

impl Simulation {
    pub(crate) fn run_rounds(
        &mut self,
        plans: &Plans,
        bound: Bound,
        sink: Sink<'_>,
    ) -> Result<Halt, Failure> {
        let (end, mut inputs, mut instants) = (bound.until.unwrap_or(Time(Word::MAX)), 0, 0);
        if !self.machine.host.progress.begun {
            inputs += self.first_round(plans, sink)?;
            instants += u64::from(!self.machine.host.queue.is_mid_instant());
        }
        loop {
            let state = &mut self.machine.host;
            if state.queue.wants_purging() {
                state.purge();
            }
            if state.progress.stopped && !state.queue.is_mid_instant() {
                return Ok(Halt::Stopped);
            }
            if inputs >= bound.inputs || instants >= bound.instants {
                return Ok(Halt::Paused);
            }
            // To count instants, or to see the last one out, it comes back here after every round.
            state.needs_attention = state.progress.stopped || bound.instants < u64::MAX;
            let (taken, is_over) = self.run_stretch(plans, end, bound.inputs - inputs, sink)?;
            if is_over {
                return Ok(if bound.until.is_some() { Halt::Reached } else { Halt::Quiet });
            }
            let state = &self.machine.host;
            inputs += taken;
            instants +=
                u64::from(!state.queue.is_mid_instant() && state.progress.time == state.queue.tag.time);
        }
    }

    /// Runs rounds until it has taken `most` inputs or something needs attention. Gives how many it took, and
    /// whether no round is left before `end`.
    #[inline(never)]
    fn run_stretch(
        &mut self,
        plans: &Plans,
        end: Time,
        most: u64,
        sink: Sink<'_>,
    ) -> Result<(u64, bool), Failure> {
        let (suspect, mut input, mut inputs) =
            (SUSPECT_ROUNDS.min(plans.limits.rounds), Message::default(), 0);
        loop {
            let state = &mut self.machine.host;
            match state.queue.advance(end, &mut self.round) {
                Round::None => return Ok((inputs, true)),
                Round::One(place)
                    if state.queue.get(place).to != THE_WORLD && state.queue.tag.round < suspect =>
                {
                    inputs += 1;
                    state.queue.take_into(place, &mut input);
                    state.warm_cache();
                    self.run_lone_step(plans, &input, sink)?;
                    input.values.clear();
                }
                round => inputs += self.run_round(plans, round, sink)?,
            }
            if self.machine.host.needs_attention || inputs >= most {
                return Ok((inputs, false));
            }
        }
    }

    /// The declared agents start, and then the world.
    fn first_round(&mut self, plans: &Plans, sink: Sink<'_>) -> Result<u64, Failure> {
        self.machine.host.progress.begun = true;
        for (agent, output) in std::mem::take(&mut self.machine.host.prologue) {
            self.machine.host.output = output;
            self.machine.host.commit(agent, sink);
        }
        let declared = plans.library.names.roster().declared();
        (1..=declared as Word).try_for_each(|agent| self.step(plans, agent, &[], sink))?;
        self.world_step(plans, &[], sink)?;
        Ok(declared as u64 + 1)
    }

    /// The usual round of a model whose times do not tie.
    #[inline(always)]
    fn run_lone_step(&mut self, plans: &Plans, input: &Message, sink: Sink<'_>) -> Result<(), Failure> {
        self.step_with(plans, input.to, std::slice::from_ref(input), None, sink)?;
        if self.machine.host.requests.is_empty() { Ok(()) } else { self.world_step(plans, &[], sink) }
    }

    /// Groups the round by receiver, and sorts only the inboxes that have several inputs.
    #[inline(never)]
    fn run_round(&mut self, plans: &Plans, round: Round, sink: Sink<'_>) -> Result<u64, Failure> {
        if let Round::One(place) = round {
            self.round.push(place);
        }
        if self.machine.host.queue.tag.round >= SUSPECT_ROUNDS.min(plans.limits.rounds) {
            self.check_for_livelock(plans)?;
        }
        let inputs = self.round.len() as u64;
        let (mut addressed, mut inbox) =
            (std::mem::take(&mut self.addressed), std::mem::take(&mut self.inbox));
        addressed.extend(self.round.drain(..).map(|place| (self.machine.host.queue.get(place).to, place)));
        addressed.sort_unstable_by_key(|&(agent, _)| agent);
        for places in addressed.chunk_by(|a, b| a.0 == b.0) {
            inbox.extend(places.iter().map(|&(_, place)| self.machine.host.queue.take(place)));
            inbox.sort_unstable_by_key(Message::turn);
            if places[0].0 != THE_WORLD {
                self.step(plans, places[0].0, &inbox, sink)?;
                inbox.clear();
            }
        }
        if !inbox.is_empty() || !self.machine.host.requests.is_empty() {
            self.world_step(plans, &inbox, sink)?;
        }
        addressed.clear();
        inbox.clear();
        (self.addressed, self.inbox) = (addressed, inbox);
        Ok(inputs)
    }

    #[inline(never)]
    fn step(
        &mut self,
        plans: &Plans,
        agent: Word,
        inputs: &[Message],
        sink: Sink<'_>,
    ) -> Result<(), Failure> {
        self.step_with(plans, agent, inputs, None, sink)
    }

    #[inline(never)]
    pub(crate) fn world_step(
        &mut self,
        plans: &Plans,
        inputs: &[Message],
        sink: Sink<'_>,
    ) -> Result<(), Failure> {
        let mut intake = self.machine.host.begin_world_step();
        self.step_with(plans, THE_WORLD, inputs, Some(&intake), sink)?;
        if self.machine.host.requests.is_empty() {
            intake.0.clear();
            self.machine.host.requests = intake.0;
        }
        Ok(())
    }

    #[inline(always)]
    fn step_with(
        &mut self,
        plans: &Plans,
        agent: Word,
        inputs: &[Message],
        intake: Option<&Intake>,
        sink: Sink<'_>,
    ) -> Result<(), Failure> {
        if !self.machine.host.swap(agent) {
            self.machine.host.lose(inputs);
            return Ok(());
        }
        let outcome = match self.machine.host.may_undo() {
            true => self.run_twice(plans, inputs, intake),
            false => Step::new(&mut self.machine, plans).run(inputs, intake),
        };
        self.machine.host.swap(agent);
        self.machine.host.commit(agent, sink);
        outcome.map_err(|fault| self.fail_step(agent, fault))
    }

    #[cold]
    pub(crate) fn fail_step(&mut self, agent: Word, fault: Fault) -> Failure {
        self.machine.abandon_step();
        self.failure(self.tag().time, agent, fault)
    }

    #[cold]
    fn check_for_livelock(&mut self, plans: &Plans) -> Result<(), Failure> {
        let state = &mut self.machine.host;
        let (tag, limit) = (state.queue.tag, plans.limits.rounds);
        state.progress.phase_inputs = self.round.len() as u64
            + if tag.round > SUSPECT_ROUNDS { state.progress.phase_inputs } else { 0 };
        if tag.round < limit && state.progress.phase_inputs < ENDLESS_INPUTS * u64::from(limit) {
            return Ok(());
        }
        let inputs: Vec<&Message> = self.round.iter().map(|&place| state.queue.get(place)).collect();
        let mut agents: Vec<Word> =
            inputs.iter().flat_map(|input| [input.to, input.from]).filter(|&agent| agent != NONE).collect();
        agents.sort_unstable();
        agents.dedup();
        let mut names: Vec<String> =
            agents.iter().take(6).map(|&agent| state.blueprint.name_of(AgentId(agent))).collect();
        names.extend((agents.len() > names.len()).then(|| format!("{} more", agents.len() - 6)));
        let title = format!(
            "this instant never ends: after {} rounds, {} still set each other off",
            tag.round,
            names.join(", ")
        );
        let mut spans: Vec<Span> = inputs.iter().take(100).flat_map(|input| state.takers(input)).collect();
        spans.sort_unstable();
        spans.dedup();
        let error = match spans.split_first() {
            Some((first, rest)) => {
                let error = Diagnostic::error(title, *first).label("this runs again and again");
                rest.iter().take(4).fold(error, |error, span| error.also(*span, "and so may this"))
            }
            None => Diagnostic::unplaced(title),
        };
        Err(self.failure(
            tag.time,
            NONE,
            error.help("give one of the messages or timers a delay, so that time moves on").into(),
        ))
    }
}

impl State {
    /// Asks for what the next steps will read, so that it arrives while this one runs.
    #[inline(always)]
    fn warm_cache(&self) {
        if let Some(later) = self.queue.upcoming(2) {
            prefetch(later);
            if let Some(agent) = self.queue.upcoming(0).and_then(|next| self.agents.declared(next.to)) {
                prefetch::<Agent>(agent);
            }
        }
    }

    /// Lets a step's output take effect.
    #[inline(always)]
    pub(crate) fn commit(&mut self, agent: Word, sink: Sink<'_>) {
        let output = &mut self.output;
        self.progress.events += std::mem::take(&mut output.events);
        if std::mem::take(&mut output.happened) {
            self.progress.time = self.queue.tag.time;
        }
        if output.sent.len() | output.entries.len() | output.requests.len() | output.born.len() != 0
            || output.died
        {
            self.commit_rest(agent, sink);
        }
    }

    #[inline(never)]
    fn commit_rest(&mut self, agent: Word, sink: Sink<'_>) {
        self.output.sent.drain(..).for_each(|(tag, place)| self.queue.schedule(tag, place));
        self.commit_entries(agent, sink);
        self.commit_lives(agent);
    }

    /// Counts the messages among the inputs of an agent that is dead.
    #[cold]
    fn lose(&mut self, inputs: &[Message]) {
        let lost = inputs.iter().filter(|input| !input.is_news() && !input.is_timer()).count() as u64;
        self.progress.sent_to_dead += lost;
        if lost > 0 {
            self.progress.time = self.queue.tag.time;
        }
    }

    fn commit_entries(&mut self, agent: Word, sink: Sink<'_>) {
        let (mut entries, tag) = (std::mem::take(&mut self.output.entries), self.queue.tag);
        for entry in entries.drain(..) {
            let happening = match entry {
                Entry::Happening(happening) => *happening,
                Entry::Measured { metric, keys, value } => {
                    self.metrics.record(tag.time.0, agent, metric, &keys, value);
                    if !self.settings.trace {
                        continue;
                    }
                    let (names, metric) = (self.blueprint.names(), &self.blueprint.program().metrics[metric]);
                    let value = names.value(&metric.ty, &tenet_reasoner::Values::of_words(&[value]));
                    Happening::Measured {
                        metric: Applied::new(names, &metric.name, &metric.keys, &keys),
                        value,
                    }
                }
                Entry::Dropped(event) => {
                    *self
                        .progress
                        .dropped
                        .entry((event, self.blueprint.type_of(AgentId(agent))))
                        .or_default() += 1;
                    continue;
                }
                Entry::Stop => {
                    (self.progress.stopped, self.needs_attention) = (true, true);
                    continue;
                }
            };
            if let Happening::Log(text) = &happening {
                let line =
                    [tag.time.0 as u64, self.blueprint.names().roster().name_hash(agent), hash_name(text)];
                self.progress.log_hash = line.into_iter().fold(self.progress.log_hash, mix);
            }
            sink(Record { tag, agent: AgentId(agent), happening });
        }
        (self.output.entries, self.output.emitted) = (entries, 0);
    }

    fn commit_lives(&mut self, agent: Word) {
        self.requests.extend(self.output.requests.drain(..).map(|request| (agent, request)));
        self.output.born.clear();
        if std::mem::take(&mut self.output.died) {
            self.agents.replace(agent, None);
            self.metrics.withdraw(self.now(), agent);
        }
    }

    /// Drops cancelled timers, and those of the dead.
    #[cold]
    fn purge(&mut self) {
        let agents = &self.agents;
        self.queue.purge(|message| match agents.get(message.to) {
            Some(agent) => agent.awaits(message),
            None => !message.is_timer() && !message.is_news(),
        });
    }

    /// Where the code is that may run for an input.
    fn takers(&self, input: &Message) -> Vec<Span> {
        let (program, receiver) = (self.blueprint.program(), self.living(input.to));
        let ty = &program.agent_types[receiver.map_or(WORLD, |agent| agent.mind.appearance.agent_type)];
        let handlers = |test: &dyn Fn(&Trigger) -> bool| {
            ty.handlers.iter().filter(|it| test(&it.trigger)).map(|it| it.span).collect()
        };
        match input.what {
            What::Event { event, .. } | What::Again { event } => {
                handlers(&|it| matches!(it, Trigger::Event(id) if *id == event as usize))
            }
            What::Start => handlers(&|it| matches!(it, Trigger::Start)),
            What::After { routine, .. } | What::Ask { routine } => {
                vec![program.routines[routine as usize].span]
            }
            What::Every { handler, .. } => vec![ty.handlers[handler as usize].span],
            What::State { .. } => {
                let instance = receiver.and_then(|agent| agent.instances.get(input.instance()));
                instance
                    .and_then(|it| Some(ty.behaviors[it.behavior].states[it.state?].span))
                    .into_iter()
                    .collect()
            }
            _ => handlers(&|it| matches!(it, Trigger::When { .. })),
        }
    }
}
