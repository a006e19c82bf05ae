//! Takes the image of a run.

use rustc_hash::FxHashMap;
use tenet_kb::{Stamp, Word};
use tenet_lang::ir::{AgentType, HandlerId, PredicateKind, WORLD};
use tenet_reasoner::Library;

use super::blocks::parameters;
use super::image::{self, Image, InstanceNumber};
use super::messages::schedule_of;
use super::restore::members_of;
use super::writer::Writer;
use crate::agent::Agent;
use crate::instance::{Instance, Timer};
use crate::kind::Kind;
use crate::message::{Message, Rank, What};
use crate::simulation::{Failure, Simulation};
use crate::state::State;
use crate::tag::Tag;

type Pending<'a> = (Tag, &'a Message);

impl Simulation {
    /// The run as it stands. One that has failed stands in the middle of a step, and has no image.
    pub fn image(&self) -> Result<Image, Failure> {
        let state = &self.machine.host;
        let unbegun =
            Image { seed: state.settings.seed, warmup: state.settings.warmup.0, ..Image::default() };
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None if state.progress.begun => Ok(fill(unbegun, state)),
            None => Ok(unbegun),
        }
    }
}

fn fill(unbegun: Image, state: &State) -> Image {
    let mut writer = Writer::new(state.blueprint.names());
    let mut pending: Vec<Pending> = state.queue.iter().collect();
    pending.sort_unstable_by_key(|(tag, message)| (message.to, *tag, message.from, message.origin));
    let agents = state.agents.agents().into_iter().filter_map(|agent| state.living(agent)).map(|agent| {
        let rest = &pending[pending.partition_point(|(_, message)| message.to < agent.mind.me)..];
        let inbox = &rest[..rest.partition_point(|(_, message)| message.to == agent.mind.me)];
        Portrait::new(&mut writer, state, agent, inbox).take()
    });
    Image {
        now: state.progress.time.0,
        last_round: state.queue.tag.into(),
        stopped: state.progress.stopped,
        agents: agents.collect(),
        totals: totals(&mut writer, state),
        messages: pending.iter().filter_map(|&(tag, message)| writer.message(tag, message)).collect(),
        series: writer.metrics(&state.metrics),
        names: writer.names,
        ..unbegun
    }
}

fn totals(writer: &mut Writer, state: &State) -> image::Totals {
    let (program, progress) = (writer.program, &state.progress);
    let dropped = progress.dropped.iter().map(|(&(event, agent_type), &count)| {
        (writer.name(&program.events[event].name), writer.name(&program.agent_types[agent_type].name), count)
    });
    image::Totals {
        events: progress.events,
        sent_to_dead: progress.sent_to_dead,
        dropped: dropped.collect(),
        log_hash: progress.log_hash,
    }
}

/// Takes the image of one agent.
struct Portrait<'a, 'w> {
    writer: &'a mut Writer<'w>,
    library: &'a Library<State>,
    ty: &'a AgentType,
    kind: &'a Kind,
    agent: &'a Agent,
    now: Word,
    inbox: &'a [Pending<'a>],
    /// The timers in the inbox, by token.
    timers: FxHashMap<Word, image::Timer>,
    /// Those of its instances, ascending.
    ids: Vec<Word>,
}

impl<'a, 'w> Portrait<'a, 'w> {
    fn new(writer: &'a mut Writer<'w>, state: &'a State, agent: &'a Agent, inbox: &'a [Pending<'a>]) -> Self {
        let (plans, agent_type) = (&state.blueprint.0, agent.mind.appearance.agent_type);
        Portrait {
            writer,
            library: &plans.library,
            ty: &plans.library.program().agent_types[agent_type],
            kind: &plans.kinds[agent_type],
            agent,
            now: state.now(),
            inbox,
            timers: FxHashMap::default(),
            ids: agent.instances.iter().map(|instance| instance.id).collect(),
        }
    }

    fn take(mut self) -> image::Agent {
        let (agent, ty) = (self.agent, self.ty);
        let (everys, afters) = self.sort_timers();
        let attributes = ty.attributes.iter().map(|attribute| (&attribute.name, &attribute.ty));
        let deferred = agent.deferred().into_iter().flat_map(|deferred| &deferred.events);
        image::Agent {
            name: self.writer.agent_name(agent.mind.me),
            started: agent.started,
            random: agent.mind.random.state(),
            spawned: agent.spawned,
            attributes: self.writer.bindings(attributes, &agent.mind.appearance.attributes),
            facts: self.facts(),
            switches: self.switches(),
            instances: agent.instances.iter().map(|instance| self.instance(instance)).collect(),
            everys: [self.everys(agent.lists().map_or(&[], |lists| &lists.everys)), everys].concat(),
            afters,
            deferred: deferred
                .map(|(event, sender, values)| {
                    (self.writer.event(*event, values), self.writer.agent_name(*sender))
                })
                .collect(),
            behind: self.is_behind().then(|| self.solutions()),
            unheard: self.unheard(),
        }
    }

    /// Notes the timers that have tokens, and gives the others: the `every`s that never end, and the `after`s.
    fn sort_timers(&mut self) -> (Vec<image::Every>, Vec<image::After>) {
        let (mut everys, mut afters) = (Vec::new(), Vec::new());
        for &(tag, message) in self.inbox {
            let schedule = schedule_of(tag, message);
            match message.what {
                What::Every { rank, handler, token: 0 } => everys.push(image::Every {
                    handler: self.writer.place(self.ty.handlers[handler as usize].span),
                    timer: image::Timer::Running { schedule, priority: self.priority(rank) },
                }),
                What::Every { rank, token, .. } | What::State { rank, token } => {
                    self.timers
                        .insert(token, image::Timer::Running { schedule, priority: self.priority(rank) });
                }
                What::After { rank, routine, instance } => afters.push(image::After {
                    block: self.writer.block(routine as usize, &message.values),
                    schedule,
                    priority: self.priority(rank),
                    instance: self.number(instance),
                    sender: self.writer.agent_name(message.from),
                }),
                _ => {}
            }
        }
        (everys, afters)
    }

    fn priority(&self, rank: Rank) -> i64 {
        self.kind.ranks.iter().position(|&other| other == rank).map_or(0, |list| self.ty.lists[list].priority)
    }

    fn number(&self, instance: Word) -> Option<InstanceNumber> {
        self.ids.binary_search(&instance).ok().map(|number| number as InstanceNumber)
    }

    fn timer(&self, timer: Timer) -> Option<image::Timer> {
        match timer {
            Timer::Off => None,
            Timer::Set { token, .. } => self.timers.get(&token).copied(),
            Timer::Paused { left } => Some(image::Timer::Paused { left }),
        }
    }

    fn everys(&mut self, everys: &[(HandlerId, Timer)]) -> Vec<image::Every> {
        let saved = everys.iter().filter_map(|&(handler, timer)| {
            let timer = self.timer(timer)?;
            Some(image::Every { handler: self.writer.place(self.ty.handlers[handler].span), timer })
        });
        saved.collect()
    }

    fn switches(&mut self) -> Vec<image::Switch> {
        let flips = self.agent.lists().into_iter().flat_map(|lists| &lists.flips);
        let switches = flips.map(|flip| image::Switch {
            list: self.writer.name(&self.ty.lists[flip.list].name),
            on: self.agent.is_switched_on(flip.list),
            since: flip.at.0,
            cause: self.writer.cause(flip.cause),
        });
        switches.collect()
    }

    fn instance(&mut self, instance: &Instance) -> image::Instance {
        let (ty, instances) = (self.ty, &self.agent.instances);
        let runs_it = |&&parent: &&Word| instances.get(parent).is_some_and(|it| it.child == instance.id);
        image::Instance {
            behavior: self.writer.name(&ty.roles[instance.role].name),
            members: self.writer.bindings(members_of(ty, instance.behavior), &instance.members),
            started: instance.started.0.0,
            cause: self.writer.cause(instance.started.1),
            state: instance
                .state
                .map(|id| self.writer.name(&ty.behaviors[instance.behavior].states[id].name)),
            entered: instance.entered,
            suspended_since: instance.suspended_since,
            timer: self.timer(instance.timer),
            everys: self.everys(&instance.everys),
            run_by: instance.parents.iter().filter(runs_it).filter_map(|&id| self.number(id)).collect(),
        }
    }

    fn facts(&mut self) -> Vec<image::Facts> {
        let (mind, writer, mut all) = (&self.agent.mind, &mut *self.writer, Vec::new());
        for (id, changes) in self.library.stored_changes(mind.appearance.agent_type, &mind.beliefs) {
            let predicate = &writer.program.predicates[id];
            if predicate.kind == PredicateKind::Relation && mind.appearance.agent_type != WORLD {
                continue;
            }
            let lost = changes.removed.iter().map(|row| writer.fact(id, row).columns).collect();
            let gained = changes.added.iter().map(|row| writer.fact(id, row)).collect();
            all.push(image::Facts { predicate: writer.name(&predicate.name), lost, gained });
        }
        all
    }

    fn unheard(&mut self) -> Vec<image::Change> {
        let mind = &self.agent.mind;
        let (theory, knowledge) = (self.library.theory(mind.appearance.agent_type), mind.beliefs.knowledge());
        let changes = self.inbox.iter().filter_map(|(_, message)| {
            let What::Relation { predicate, holds } = message.what else { return None };
            let (id, row) = (predicate as usize, message.values.words());
            // What is lost is the agent's own copy, with the stamp that it has there.
            let row = if holds {
                row
            } else {
                knowledge.table(theory.stored(id)?).rows().first(Stamp::split(row).0)?
            };
            let relation = self.writer.name(&self.writer.program.predicates[id].name);
            Some(image::Change { relation, fact: self.writer.fact(id, row), holds })
        });
        changes.collect()
    }

    fn is_behind(&self) -> bool {
        self.agent.started
            && self.inbox.iter().any(|(tag, message)| message.is_news() && tag.time.0 == self.now)
    }

    fn solutions(&mut self) -> Vec<image::Solution> {
        let solutions = self.library.known_solutions(&self.agent.mind).into_iter().map(|known| {
            let handler = &self.ty.handlers[known.handler];
            let routine = &self.writer.program.routines[handler.routine];
            image::Solution {
                handler: self.writer.place(handler.span),
                instance: self.number(known.instance),
                variables: self.writer.bindings(parameters(routine, routine.members), &known.solution),
            }
        });
        solutions.collect()
    }
}
