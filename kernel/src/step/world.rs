//! The world's own part of a round: it takes in what the agents did, and tells those whom its changes concern.

use smallvec::SmallVec;
use tenet_kb::{Delta, Row, Slot, Word};
use tenet_lang::ir::{PredicateId, PredicateKind, WORLD};
use tenet_reasoner::random::mix;
use tenet_reasoner::{Change, Host, Outcome, THE_WORLD, Values};

use super::Step;
use crate::message::{Origin, What};
use crate::state::{Request, State};

/// What the agents have left for the world in one round, in the order in which it takes them.
pub(crate) struct Intake(pub Vec<(Word, Request)>);

impl State {
    /// Takes in appearances and watches, which are no part of the world's own state, and orders the rest.
    pub fn begin_world_step(&mut self) -> Intake {
        let mut requests = std::mem::take(&mut self.requests);
        self.gallery.begin_step();
        let mut messages: Vec<_> =
            requests.extract_if(.., |(_, request)| matches!(request, Request::Message(_))).collect();
        for (agent, request) in &requests {
            match *request {
                Request::Born(agent) => self.show(agent, self.blueprint.type_of(crate::AgentId(agent))),
                Request::Changed | Request::Died(_) => {
                    self.show(*agent, self.blueprint.type_of(crate::AgentId(*agent)))
                }
                Request::Watch(watch, true) => {
                    self.watchers.insert(&[watch.topic, *agent]);
                    if !self.lenses.contains(&watch.lens) {
                        self.lenses.push(watch.lens);
                    }
                }
                Request::Watch(watch, false) => _ = self.watchers.remove(&[watch.topic, *agent]),
                Request::Fact { .. } | Request::Message(_) => {}
            }
        }
        let (Origin { time, moment, .. }, roster) =
            (Origin::first_at(self.queue.tag), self.blueprint.names().roster());
        let lottery = mix(mix(self.settings.seed, time as u64), moment.into());
        messages.sort_by_cached_key(|(agent, _)| (mix(lottery, roster.name_hash(*agent)), *agent));
        requests.append(&mut messages);
        Intake(requests)
    }
}

impl Step<'_> {
    /// Births, deaths, kernel facts and changes of appearance.
    pub(super) fn take_in_agents(&mut self, intake: &Intake) -> Outcome<()> {
        let library = self.library;
        if library.theory(WORLD).follows_appearances() {
            self.m
                .host
                .gallery
                .latest()
                .to_vec()
                .into_iter()
                .for_each(|agent| self.m.sighted(library, agent));
        }
        for (agent, request) in &intake.0 {
            match *request {
                Request::Born(agent) => self.m.set_living(
                    library,
                    agent,
                    self.m.host.blueprint.type_of(crate::AgentId(agent)),
                    true,
                ),
                Request::Died(agent_type) => {
                    self.m.set_living(library, *agent, agent_type, false);
                    self.end_relations(*agent)?;
                }
                Request::Fact { predicate, ref row, holds } => {
                    self.m.set_kernel_fact(library, predicate, row, holds)
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn end_relations(&mut self, agent: Word) -> Outcome<()> {
        let (library, theory) = (self.library, self.library.theory(WORLD));
        for &relation in &self.kind.relations {
            theory
                .parties(relation)
                .iter()
                .try_for_each(|&party| self.m.forget(library, relation, &[party], &[agent]))?;
        }
        Ok(())
    }

    /// `assert`s, `retract`s and `ask`s.
    pub(super) fn take_in_requests(&mut self, intake: &Intake) -> Outcome<()> {
        for (_, request) in &intake.0 {
            if let Request::Message(message) = request {
                self.m.turns = 0;
                self.take_request(message)?;
            }
        }
        Ok(())
    }

    /// Sends each change of this step to the agents that it concerns.
    #[inline(never)]
    pub(super) fn publish(&mut self) -> Outcome<()> {
        if std::mem::take(&mut self.m.appearance_changed) {
            self.m.host.show(THE_WORLD, WORLD);
        }
        if self.kind.reasons {
            for (table, delta) in self.m.publish(self.library)? {
                self.route(table, &delta);
            }
        }
        if !self.m.host.watchers.is_empty() {
            let mut changed = self.m.host.gallery.latest().to_vec();
            changed.sort_unstable();
            changed.dedup();
            changed
                .into_iter()
                .for_each(|agent| self.tell_watchers(Change::Appearance(agent), &[], What::Sighted(agent)));
        }
        Ok(())
    }

    fn route(&mut self, table: Slot, delta: &Delta) {
        let theory = self.library.theory(WORLD);
        let predicate = theory.predicate_at(table);
        let is_relation = self.library.program().predicates[predicate].kind == PredicateKind::Relation;
        for (row, holds) in
            delta.removed.iter().map(|row| (row, false)).chain(delta.added.iter().map(|row| (row, true)))
        {
            if is_relation && table == theory.visible(predicate) {
                let stamped = self.m.host.stamped(predicate, row);
                for party in self.m.host.knowers(predicate, row) {
                    self.tell(party, What::Relation { predicate: predicate as u32, holds }, &stamped);
                }
            }
            self.tell_watchers(Change::Row(table, row), row, What::Truth { table: table as u32, holds });
        }
    }

    fn tell_watchers(&mut self, change: Change<'_>, row: &[Word], what: What) {
        let (mut topics, mut agents) = (Vec::new(), SmallVec::<[Word; 4]>::new());
        for index in 0..self.m.host.lenses.len() {
            self.m.topics(self.library, self.m.host.lenses[index], change, &mut topics);
        }
        for topic in topics {
            agents.extend(self.m.host.watchers.matching(&[topic]).map(|entry| entry[1]));
        }
        agents.sort_unstable();
        agents.dedup();
        agents.into_iter().for_each(|agent| self.tell(agent, what, row));
    }

    fn tell(&mut self, agent: Word, what: What, row: &[Word]) {
        self.m.host.send_now(agent, THE_WORLD, what, Values::of_words(row));
    }
}

impl State {
    /// The living agents that a row of a relation names, and whose types read it.
    pub fn knowers(&self, relation: PredicateId, row: &[Word]) -> SmallVec<[Word; 4]> {
        let library = &self.blueprint.0.library;
        let reads =
            |agent: &crate::agent::Agent| library.theory(agent.mind.appearance.agent_type).carries(relation);
        let named = library.theory(WORLD).parties(relation).iter().map(|&party| row[party]);
        let mut agents: SmallVec<[Word; 4]> =
            named.filter(|&agent| agent != THE_WORLD && self.living(agent).is_some_and(reads)).collect();
        agents.sort_unstable();
        agents.dedup();
        agents
    }

    /// A visible row of a relation, with a stamp even if it is derived.
    pub fn stamped(&self, relation: PredicateId, row: &[Word]) -> Row {
        let theory = self.blueprint.0.library.theory(WORLD);
        if theory.stored(relation) == Some(theory.visible(relation)) {
            Row::from_slice(row)
        } else {
            theory.stamped(self.truth(), relation, row)
        }
    }
}
