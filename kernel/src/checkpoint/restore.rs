//! Reads an image back into the state of a run.

use tenet_kb::Word;
use tenet_lang::ir::{self, AgentType, BehaviorId, HandlerId, Home, OWN_LIST, Trigger, Type};
use tenet_reasoner::random::Random;
use tenet_reasoner::{THE_WORLD, Time, Values};

use super::blocks::start_of;
use super::image::{self, Image, InstanceNumber, Place};
use super::reader::{Reader, count, duration};
use super::{Fit, require};
use crate::agent::{Agent, Flip};
use crate::blueprint::{Blueprint, Plans};
use crate::instance::{Instance, Timer};
use crate::kind::{Kind, player};
use crate::message::{Message, Rank, What};
use crate::queue::Queue;
use crate::simulation::{Settings, Simulation};
use crate::state::{Progress, State};
use crate::step::is_home;

impl Simulation {
    /// The inverse of [`Self::image`], for a blueprint of the same model. The seed and the warm-up are the
    /// image's. The error says what does not fit the model.
    pub fn restore(blueprint: &Blueprint, image: &Image, settings: &Settings) -> Result<Simulation, String> {
        let settings =
            Settings { seed: image.seed, warmup: Time(duration(image.warmup)?), ..settings.clone() };
        if image.agents.is_empty() {
            return Simulation::new(blueprint, &settings).map_err(|failure| failure.diagnostic.title);
        }
        let (reader, mut state) = (
            Reader::new(blueprint.names(), image),
            State::new(blueprint, &Settings { trace: false, ..settings }),
        );
        (state.queue.tag, state.progress) = (reader.round(image.last_round)?, progress(&reader, image)?);
        for saved in &image.agents {
            let agent =
                revive(&reader, &blueprint.0, &mut state.queue, saved).map_err(about(&reader, saved))?;
            require(state.agents.replace(agent.mind.me, Some(agent)).is_none(), "an agent is there twice")?;
        }
        require(state.living(THE_WORLD).is_some_and(|world| world.started), "the world is missing")?;
        image.messages.iter().try_for_each(|message| reader.message(&mut state.queue, message))?;
        image.series.iter().try_for_each(|series| reader.series(&mut state.metrics, series))?;
        let mut simulation = Simulation::of(state);
        simulation.rebuild(&blueprint.0, &reader, &image.agents)?;
        simulation.set_tracing(settings.trace);
        Ok(simulation)
    }
}

/// Names the agent in an error.
pub(super) fn about<'a>(reader: &'a Reader, saved: &'a image::Agent) -> impl Fn(String) -> String + 'a {
    move |cause| format!("for {:.80}, {cause}", reader.text(saved.name).unwrap_or("an agent"))
}

fn progress(reader: &Reader, image: &Image) -> Fit<Progress> {
    let (program, totals) = (reader.program, &image.totals);
    let dropped = totals.dropped.iter().map(|&(event, agent_type, times)| {
        let event = reader.position("event", event, program.events.iter().map(|it| &it.name))?;
        let agent_type =
            reader.position("type", agent_type, program.agent_types.iter().map(|it| &it.name))?;
        Ok(((event, agent_type), count(times)?))
    });
    Ok(Progress {
        time: Time(reader.past(image.now)?),
        begun: true,
        stopped: image.stopped,
        events: count(totals.events)?,
        phase_inputs: 0,
        dropped: dropped.collect::<Fit<_>>()?,
        sent_to_dead: count(totals.sent_to_dead)?,
        log_hash: totals.log_hash,
    })
}

pub(super) fn members_of(ty: &AgentType, id: BehaviorId) -> impl Iterator<Item = (&ir::Name, &Type)> {
    let behavior = &ty.behaviors[id];
    ty.roles[behavior.role].parameters.iter().chain(&behavior.variables).map(|field| (&field.name, &field.ty))
}

/// A restored agent numbers its instances from 1, and zero stands for none.
pub(super) fn instance_id(number: Option<InstanceNumber>) -> Word {
    number.map_or(0, |number| Word::from(number) + 1)
}

/// The handler at a place, of the lists or of an instance as it stands.
pub(super) fn handler_at(
    reader: &Reader,
    ty: &AgentType,
    place: Place,
    instance: Option<&Instance>,
    is_wanted: impl Fn(&Trigger) -> bool,
) -> Fit<HandlerId> {
    let span = reader.span(place)?;
    let found = ty.handlers.iter().position(|handler| {
        let home = &handler.home;
        start_of(handler.span) == start_of(span)
            && is_wanted(&handler.trigger)
            && instance.map_or(matches!(home, Home::Lists(_)), |instance| is_home(home, instance))
    });
    found.ok_or_else(|| format!("no such handler is at {}", reader.program.sources.location(span)))
}

/// An agent with all but its facts. Its timers go into the queue.
fn revive(reader: &Reader, plans: &Plans, queue: &mut Queue, saved: &image::Agent) -> Fit<Box<Agent>> {
    let me = reader.agent(saved.name)?;
    let agent_type = plans.library.names.roster().type_of(me).ok_or("there is no such agent")?;
    let (ty, kind) = (&reader.program.agent_types[agent_type], &plans.kinds[agent_type]);
    let mut agent = plans.blank_agent(me, agent_type, 0);
    let attributes = ty.attributes.iter().map(|attribute| (&attribute.name, &attribute.ty));
    agent.mind.appearance.attributes = reader.bindings(attributes, &saved.attributes)?;
    agent.mind.random = Random::from_state(saved.random);
    (agent.started, agent.spawned) = (saved.started, count(saved.spawned)?);
    agent.serial = saved.instances.len() as Word;
    for (event, sender) in &saved.deferred {
        let (event, values) = reader.event(event)?;
        agent.defer(event, reader.agent(*sender)?, values);
    }
    Revival { reader, queue, ty, kind, agent: &mut agent }.run(saved)?;
    Ok(agent)
}

struct Revival<'a> {
    reader: &'a Reader<'a>,
    queue: &'a mut Queue,
    ty: &'a AgentType,
    kind: &'a Kind,
    agent: &'a mut Agent,
}

impl Revival<'_> {
    fn run(&mut self, saved: &image::Agent) -> Fit<()> {
        self.switches(&saved.switches)?;
        saved.instances.iter().zip(1..).try_for_each(|(instance, id)| self.instance(id, instance))?;
        saved.instances.iter().zip(1..).try_for_each(|(instance, id)| self.link(id, &instance.run_by))?;
        saved.everys.iter().try_for_each(|every| self.every(0, every))?;
        saved.afters.iter().try_for_each(|after| self.after(after))
    }

    fn switches(&mut self, switches: &[image::Switch]) -> Fit<()> {
        let (reader, ty) = (self.reader, self.ty);
        for switch in switches {
            let list = reader.position("list", switch.list, ty.lists.iter().map(|list| &list.name))?;
            let flip =
                Flip { list, at: Time(reader.past(switch.since)?), cause: reader.cause(switch.cause)? };
            let lists = self.agent.lists_mut();
            let place = lists.flips.binary_search_by_key(&list, |flip| flip.list).err();
            lists.flips.insert(place.filter(|_| list != OWN_LIST).ok_or("a switch is there twice")?, flip);
            if switch.on {
                lists.switches.insert(list);
                let active = &mut self.agent.mind.appearance.active;
                ty.lists[list].uses.iter().chain([&list]).for_each(|&used| active.insert(used));
            }
        }
        Ok(())
    }

    fn instance(&mut self, id: Word, saved: &image::Instance) -> Fit<()> {
        let (reader, ty) = (self.reader, self.ty);
        let role = reader.position("behavior", saved.behavior, ty.roles.iter().map(|role| &role.name))?;
        let (_, behavior) =
            player(ty, role, self.agent.active()).ok_or("a behavior runs that is not live")?;
        let members = reader.bindings(members_of(ty, behavior), &saved.members)?;
        let started = (Time(reader.past(saved.started)?), reader.cause(saved.cause)?);
        let argument_width = reader.program.fields_width(&ty.roles[role].parameters);
        let mut instance = Instance::new(id, role, behavior, members, argument_width, started);
        require(self.agent.instances.find(role, &instance.arguments()).is_none(), "a behavior runs twice")?;
        if let Some(state) = saved.state {
            let states = ty.behaviors[behavior].states.iter().map(|state| &state.name);
            (instance.state, instance.spell) =
                (Some(reader.position("state", state, states)?), self.agent.next_serial());
        }
        instance.entered = reader.past(saved.entered)?;
        instance.suspended_since = saved.suspended_since.map(|since| reader.past(since)).transpose()?;
        if let Some(timer) = saved.timer {
            let token = self.agent.next_serial();
            instance.timer = self.timer(timer, id, token, |rank| What::State { rank, token })?;
        }
        self.agent.instances.insert(instance);
        saved.everys.iter().try_for_each(|every| self.every(id, every))
    }

    fn link(&mut self, child: Word, parents: &[InstanceNumber]) -> Fit<()> {
        for parent in parents.iter().map(|&number| instance_id(Some(number))) {
            let instances = &mut self.agent.instances;
            instances.get_mut(parent).filter(|_| parent != child).ok_or(NO_INSTANCE)?.child = child;
            instances.get_mut(child).ok_or(NO_INSTANCE)?.parents.push(parent);
        }
        Ok(())
    }

    fn every(&mut self, instance: Word, saved: &image::Every) -> Fit<()> {
        let is_every = |trigger: &Trigger| matches!(trigger, Trigger::Every { .. });
        let id =
            handler_at(self.reader, self.ty, saved.handler, self.agent.instances.get(instance), is_every)?;
        let token = if self.kind.permanent.contains(id) { 0 } else { self.agent.next_serial() };
        let what = |rank| What::Every { rank, handler: id as u32, token };
        let timer = self.timer(saved.timer, instance, token, what)?;
        if token != 0 {
            self.agent.everys_mut(instance).ok_or(NO_INSTANCE)?.push((id, timer));
        }
        Ok(())
    }

    fn timer(
        &mut self,
        saved: image::Timer,
        instance: Word,
        token: Word,
        what: impl Fn(Rank) -> What,
    ) -> Fit<Timer> {
        match saved {
            image::Timer::Paused { left } => Ok(Timer::Paused { left: duration(left)? }),
            image::Timer::Running { schedule, priority } => {
                let (me, what, values) =
                    (self.agent.mind.me, what(self.rank(priority)?), Values::of_words(&[instance]));
                self.reader.enqueue(
                    self.queue,
                    schedule,
                    Message { to: me, from: me, what, values, ..Message::default() },
                )?;
                Ok(Timer::Set { token, due: schedule.time })
            }
        }
    }

    fn after(&mut self, saved: &image::After) -> Fit<()> {
        let (reader, instance) = (self.reader, instance_id(saved.instance));
        let (routine, values) = reader.block(self.agent.mind.appearance.agent_type, &saved.block)?;
        if instance != 0 {
            let behavior =
                &self.ty.behaviors[self.agent.instances.get(instance).ok_or(NO_INSTANCE)?.behavior];
            let is_its_own = reader.blocks.behavior(routine) == Some(behavior.span);
            require(
                is_its_own || reader.program.routines[routine].members == 0,
                "a block has a wrong behavior",
            )?;
        }
        let what = What::After { rank: self.rank(saved.priority)?, routine: routine as u32, instance };
        let (to, from) = (self.agent.mind.me, reader.agent(saved.sender)?);
        reader.enqueue(self.queue, saved.schedule, Message { to, from, what, values, ..Message::default() })
    }

    fn rank(&self, priority: i64) -> Fit<Rank> {
        let list = self.ty.lists.iter().position(|list| list.priority == priority);
        list.map(|list| self.kind.ranks[list]).ok_or_else(|| format!("no list has priority {priority}"))
    }
}

pub(super) const NO_INSTANCE: &str = "a behavior's instance is missing";
