//! A hash of every agent's state and of all output.
//!
//! It goes by names and values, never by ids or words, so that declarations which do not take part in a run
//! leave it as it is.

use tenet_kb::{Stamp, Word};
use tenet_lang::ir::{AgentType, Field, PredicateKind, WORLD};
use tenet_reasoner::random::{hash_name, mix};
use tenet_reasoner::{Library, Value, Values};

use crate::agent::Agent;
use crate::instance::{Instance, Timer};
use crate::simulation::Simulation;
use crate::state::State;

struct Digest<'a> {
    library: &'a Library<State>,
    hash: u64,
}

impl Simulation {
    pub fn digest(&self) -> u64 {
        let state = &self.machine.host;
        let mut digest = Digest { library: &state.blueprint.0.library, hash: state.progress.log_hash };
        digest.words([state.progress.time.0, state.progress.events as Word]);
        state
            .agents
            .agents()
            .into_iter()
            .filter_map(|agent| state.living(agent))
            .for_each(|agent| digest.agent(agent));
        for measure in self.measures() {
            digest.text(&measure.metric.to_string());
            measure.statistics.iter().flat_map(|(_, value)| value).for_each(|value| digest.value(value));
        }
        digest.hash
    }
}

impl Digest<'_> {
    fn agent(&mut self, agent: &Agent) {
        let (names, appearance) = (&self.library.names, &agent.mind.appearance);
        let ty = &names.program.agent_types[appearance.agent_type];
        self.name(agent.mind.me);
        self.words(
            agent.mind.random.state().map(|word| word as Word).into_iter().chain([agent.spawned as Word]),
        );
        let attributes =
            names.values(ty.attributes.iter().map(|attribute| &attribute.ty), &appearance.attributes);
        attributes.iter().for_each(|value| self.value(value));
        agent
            .lists()
            .into_iter()
            .flat_map(|lists| lists.switches.iter())
            .for_each(|list| self.text(&ty.lists[list].name));
        agent.instances.iter().for_each(|instance| self.instance(ty, instance));
        for (event, sender, values) in agent.deferred().into_iter().flat_map(|deferred| &deferred.events) {
            self.applied(&names.program.events[*event].name, &names.program.events[*event].fields, values);
            self.name(*sender);
        }
        self.stored_facts(agent);
    }

    fn instance(&mut self, ty: &AgentType, instance: &Instance) {
        let (role, behavior) = (&ty.roles[instance.role], &ty.behaviors[instance.behavior]);
        self.applied(&role.name, &[&role.parameters[..], &behavior.variables].concat(), &instance.members);
        self.text(instance.state.map_or("", |state| &behavior.states[state].name));
        let timer = match instance.timer {
            Timer::Off => -1,
            Timer::Set { due: time, .. } | Timer::Paused { left: time } => time,
        };
        self.words([instance.entered, instance.suspended_since.unwrap_or(-1), timer]);
    }

    /// Only what differs from the type's birthright, which may be large and is shared. Relations count in the world.
    fn stored_facts(&mut self, agent: &Agent) {
        let (library, agent_type) = (self.library, agent.mind.appearance.agent_type);
        for (id, changes) in library.stored_changes(agent_type, &agent.mind.beliefs) {
            let predicate = &library.program().predicates[id];
            if predicate.kind == PredicateKind::Relation && agent_type != WORLD {
                continue;
            }
            for (sign, row) in
                changes.removed.iter().map(|row| (-1, row)).chain(changes.added.iter().map(|row| (1, row)))
            {
                let (fact, stamp) = Stamp::split(row);
                self.applied(&predicate.name, &predicate.columns, &Values::of_words(fact));
                self.words([sign, stamp.at, stamp.until]);
                self.name(stamp.from);
            }
        }
    }

    fn applied(&mut self, name: &str, fields: &[Field], values: &Values) {
        self.text(name);
        self.library
            .names
            .values(fields.iter().map(|field| &field.ty), values)
            .iter()
            .for_each(|value| self.value(value));
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Int(word) | Value::Time(tenet_reasoner::Time(word)) => self.words([*word]),
            Value::Float(number) => self.words([number.to_bits() as Word]),
            Value::Bool(truth) => self.words([Word::from(*truth)]),
            Value::Text(text) | Value::Member(text) => self.text(text),
            Value::Agent(name) => self.text(name.as_deref().unwrap_or_default()),
            Value::Vec(parts) => self.words(parts.map(|part| part.to_bits() as Word)),
            Value::Struct(_, fields) => fields.iter().for_each(|(_, value)| self.value(value)),
            Value::Seq(values) => {
                self.words([values.len() as Word]);
                values.iter().for_each(|value| self.value(value));
            }
        }
    }

    fn name(&mut self, agent: Word) {
        self.words([self.library.names.roster().name_hash(agent) as Word]);
    }

    fn text(&mut self, text: &str) {
        self.words([hash_name(text) as Word]);
    }

    fn words(&mut self, words: impl IntoIterator<Item = Word>) {
        self.hash = words.into_iter().fold(self.hash, |hash, word| mix(hash, word as u64));
    }
}
