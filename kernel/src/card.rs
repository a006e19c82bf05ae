//! An agent's card: its state, and what is on its way to it, as plain data.

use tenet_kb::Word;
use tenet_lang::Span;
use tenet_lang::ir::{AgentType, Name, OWN_LIST};
use tenet_reasoner::{Time, Value, Values};

use crate::agent::Agent;
use crate::instance::{Instance, Timer};
use crate::message::{Message, What};
use crate::record::{AgentId, Applied};
use crate::simulation::Simulation;
use crate::state::State;

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub agent_type: Name,
    pub attributes: Vec<(Name, Value)>,
    /// The active lists and aspects, as declared.
    pub lists: Vec<Name>,
    /// Oldest first.
    pub behaviors: Vec<Activity>,
    /// Events that wait for a `defer` to end, each with its sender.
    pub deferred: Vec<(Applied, AgentId)>,
}

/// A running instance of a behavior.
#[derive(Clone, Debug, PartialEq)]
pub struct Activity {
    pub behavior: Applied,
    pub variables: Vec<(Name, Value)>,
    pub state: Option<Name>,
    /// The time spent in the state, less suspension.
    pub elapsed: Time,
    pub suspended_since: Option<Time>,
    /// What is left of the state's duration, while that is held by a suspension.
    pub held: Option<Time>,
}

/// A timer or a message that has yet to reach an agent.
#[derive(Clone, Debug, PartialEq)]
pub enum Pending {
    /// The end of a state's duration.
    State {
        behavior: Applied,
        state: Name,
    },
    Every(Span),
    After(Span),
    Event {
        event: Applied,
        from: AgentId,
    },
    Told {
        fact: Applied,
        from: AgentId,
    },
    Untold {
        predicate: Name,
        from: AgentId,
    },
    Ask {
        from: AgentId,
    },
    /// A belief may expire, or a condition on the clock flip.
    Wake,
}

/// One agent at one moment. It shares all that is large with the agent in the run.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentSnapshot(Agent);

impl Simulation {
    /// `None` unless the agent is alive.
    pub fn snapshot_of(&self, agent: AgentId) -> Option<AgentSnapshot> {
        self.machine.host.living(agent.0).cloned().map(AgentSnapshot)
    }

    /// The agents and the pending messages: what the cost of a clone grows with.
    pub fn size(&self) -> usize {
        self.machine.host.agents.len() + self.machine.host.queue.len()
    }

    /// `None` unless the agent is alive.
    pub fn card(&self, agent: AgentId) -> Option<Card> {
        let (state, names) = (&self.machine.host, self.blueprint().names());
        let agent = state.living(agent.0)?;
        let (ty, attributes) = (state.type_of(agent), &agent.mind.appearance.attributes);
        let values = names.values(ty.attributes.iter().map(|attribute| &attribute.ty), attributes);
        let lists = agent.active().iter().filter(|&list| list != OWN_LIST);
        let deferred = agent.deferred().into_iter().flat_map(|deferred| &deferred.events);
        Some(Card {
            agent_type: ty.name.clone(),
            attributes: ty.attributes.iter().map(|attribute| attribute.name.clone()).zip(values).collect(),
            lists: lists.map(|list| ty.lists[list].name.clone()).collect(),
            behaviors: agent.instances.iter().map(|instance| state.activity(ty, instance)).collect(),
            deferred: deferred
                .map(|(event, from, values)| (state.event(*event, values), AgentId(*from)))
                .collect(),
        })
    }

    /// What is on its way to an agent, in the order of arrival. It looks through the whole queue.
    pub fn pending(&self, agent: AgentId) -> Vec<(Time, Pending)> {
        let state = &self.machine.host;
        let Some(living) = state.living(agent.0) else { return Vec::new() };
        let mut messages: Vec<_> = state
            .queue
            .iter()
            .filter(|(_, message)| message.to == agent.0 && living.awaits(message))
            .collect();
        messages.sort_by_key(|(tag, message)| (*tag, message.turn()));
        messages
            .into_iter()
            .filter_map(|(tag, message)| Some((tag.time, state.pending(living, message)?)))
            .collect()
    }
}

impl State {
    fn type_of(&self, agent: &Agent) -> &AgentType {
        &self.blueprint.program().agent_types[agent.mind.appearance.agent_type]
    }

    fn event(&self, event: usize, values: &Values) -> Applied {
        let event = &self.blueprint.program().events[event];
        Applied::new(self.blueprint.names(), &event.name, &event.fields, values)
    }

    fn activity(&self, ty: &AgentType, instance: &Instance) -> Activity {
        let (role, behavior) = (&ty.roles[instance.role], &ty.behaviors[instance.behavior]);
        let types = role.parameters.iter().chain(&behavior.variables).map(|field| &field.ty);
        let mut arguments = self.blueprint.names().values(types, &instance.members);
        let values = arguments.split_off(role.parameters.len());
        let held: Option<Word> = if let Timer::Paused { left } = instance.timer { Some(left) } else { None };
        Activity {
            behavior: Applied { name: role.name.clone(), arguments },
            variables: behavior.variables.iter().map(|field| field.name.clone()).zip(values).collect(),
            state: instance.state.map(|state| behavior.states[state].name.clone()),
            elapsed: Time(instance.elapsed(self.progress.time.0)),
            suspended_since: instance.suspended_since.map(Time),
            held: held.map(Time),
        }
    }

    /// `None` for the news that the kernel passes on within an instant.
    fn pending(&self, agent: &Agent, message: &Message) -> Option<Pending> {
        let (program, ty, from) = (self.blueprint.program(), self.type_of(agent), AgentId(message.from));
        Some(match message.what {
            What::State { .. } => {
                let activity = self.activity(ty, agent.instances.get(message.instance())?);
                Pending::State { behavior: activity.behavior, state: activity.state? }
            }
            What::Every { handler, .. } => Pending::Every(ty.handlers[handler as usize].span),
            What::After { routine, .. } => Pending::After(program.routines[routine as usize].span),
            What::Event { event, .. } | What::Again { event } => {
                Pending::Event { event: self.event(event as usize, &message.values), from }
            }
            What::Store { predicate, .. } => {
                Pending::Told { fact: self.fact(predicate as usize, &message.values), from }
            }
            What::Remove { predicate } => {
                Pending::Untold { predicate: program.predicates[predicate as usize].name.clone(), from }
            }
            What::Ask { .. } => Pending::Ask { from },
            What::Wake => Pending::Wake,
            What::Start | What::Relation { .. } | What::Truth { .. } | What::Sighted(_) | What::CatchUp => {
                return None;
            }
        })
    }
}
