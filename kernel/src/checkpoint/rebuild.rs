//! Gives restored agents their facts, and derives all that an image leaves out.

use tenet_kb::{Batch, Word};
use tenet_lang::ir::{HandlerId, Home, PredicateId, PredicateKind, Trigger};
use tenet_reasoner::{Due, Fault, Host, Machine, THE_WORLD, Values};

use super::blocks::parameters;
use super::image;
use super::reader::Reader;
use super::restore::{NO_INSTANCE, about, handler_at, instance_id};
use super::{Fit, require};
use crate::blueprint::Plans;
use crate::message::What;
use crate::simulation::Simulation;
use crate::state::State;
use crate::step::{Step, learn_relation};

impl Simulation {
    /// The world goes first, since the others' rules read it.
    pub(super) fn rebuild(&mut self, plans: &Plans, reader: &Reader, agents: &[image::Agent]) -> Fit<()> {
        let state = &mut self.machine.host;
        for agent in state.agents.agents() {
            state.show(agent, state.blueprint.type_of(crate::AgentId(agent)));
        }
        state.gallery.begin_step();
        let kernel_facts: Vec<_> = (0..plans.kinds.len()).map(|id| kernel_facts(plans, id)).collect();
        for is_world in [true, false] {
            for saved in agents {
                let me = reader.agent(saved.name)?;
                if (me == THE_WORLD) == is_world {
                    self.machine.host.swap(me);
                    let kernel_facts = &kernel_facts[self.machine.host.agent.mind.appearance.agent_type];
                    let mut rebuild = Rebuild { m: &mut self.machine, plans, reader, kernel_facts };
                    rebuild.run(saved).map_err(about(reader, saved))?;
                    self.machine.host.swap(me);
                    self.machine.host.commit(me, &mut drop);
                }
            }
            if is_world {
                self.introduce_relations(plans).map_err(|failure| failure.diagnostic.title)?;
            }
        }
        // All that the agents have left for the world is their watches.
        self.machine.host.begin_world_step();
        Ok(())
    }
}

/// The predicates that the kernel keeps and this type reads.
fn kernel_facts(plans: &Plans, agent_type: usize) -> Vec<PredicateId> {
    let (predicates, theory) = (&plans.library.program().predicates, plans.library.theory(agent_type));
    let is_kept = |id: usize| !matches!(predicates[id].kind, PredicateKind::Fact | PredicateKind::Relation);
    (0..predicates.len()).filter(|&id| is_kept(id) && theory.carries(id)).collect()
}

fn title(fault: Fault) -> String {
    fault.into_diagnostic().title
}

/// Works on the running agent.
struct Rebuild<'a> {
    m: &'a mut Machine<State>,
    plans: &'a Plans,
    reader: &'a Reader<'a>,
    kernel_facts: &'a [PredicateId],
}

impl Rebuild<'_> {
    fn run(&mut self, saved: &image::Agent) -> Fit<()> {
        let library = &self.plans.library;
        (self.m.now, self.m.turns) = (self.reader.present, 0);
        saved.facts.iter().try_for_each(|facts| self.store(facts))?;
        self.unlearn(&saved.unheard)?;
        self.set_kernel_facts();
        self.open_whens();
        self.m.flush(library);
        if !saved.started {
            self.m.abandon_step();
            self.remind(What::Start, &[]);
            return Ok(());
        }
        if let Some(solutions) = &saved.behind {
            solutions.iter().try_for_each(|solution| self.recall(solution))?;
            self.remind(What::CatchUp, &[]);
        } else if self.plans.kinds[self.agent_type()].reasons {
            self.m.accept_conditions(library).map_err(title)?;
        }
        if self.m.host.me() == THE_WORLD {
            self.m.publish(library).map_err(title)?;
        }
        self.m.abandon_step();
        Step::new(self.m, self.plans).set_wake().map_err(title)
    }

    fn agent_type(&self) -> usize {
        self.m.host.agent.mind.appearance.agent_type
    }

    /// Sends the agent news for the next round.
    fn remind(&mut self, what: What, row: &[Word]) {
        self.m.host.send_now(self.m.host.me(), self.m.host.me(), what, Values::of_words(row));
    }

    fn store(&mut self, facts: &image::Facts) -> Fit<()> {
        let (library, reader) = (&self.plans.library, self.reader);
        let id = reader.held_by(self.m.host.me(), facts.predicate)?;
        let columns = &reader.program.predicates[id].columns;
        let whole: Vec<usize> = (0..reader.program.fields_width(columns)).collect();
        for lost in &facts.lost {
            self.m.forget(library, id, &whole, reader.values(columns, lost)?.words()).map_err(title)?;
        }
        for fact in &facts.gained {
            let (fact, stamp) = reader.fact(id, fact)?;
            self.m.store(library, id, fact.words(), stamp).map_err(title)?;
        }
        Ok(())
    }

    /// Takes back what the agent has yet to learn of its relations, and sends it that as news.
    fn unlearn(&mut self, changes: &[image::Change]) -> Fit<()> {
        let (library, reader, mut news) = (&self.plans.library, self.reader, Vec::new());
        for change in changes.iter().rev() {
            let id = reader.predicate(change.relation)?;
            let is_copy = reader.program.predicates[id].kind == PredicateKind::Relation
                && self.m.host.me() != THE_WORLD;
            require(is_copy, "a change is not to an agent's relation")?;
            let (fact, stamp) = reader.fact(id, &change.fact)?;
            if library.theory(self.agent_type()).carries(id) {
                let row = stamp.appended_to(fact.words());
                learn_relation(self.m, library, id, &row, !change.holds).map_err(title)?;
                news.push((What::Relation { predicate: id as u32, holds: change.holds }, row));
            }
        }
        news.into_iter().rev().for_each(|(what, row)| self.remind(what, &row));
        Ok(())
    }

    fn set_kernel_facts(&mut self) {
        let (library, program) = (&self.plans.library, self.reader.program);
        for &predicate in self.kernel_facts {
            let mut rows = Batch::new(program.fields_width(&program.predicates[predicate].columns));
            self.m.host.supply(predicate, &mut rows);
            rows.iter().for_each(|row| self.m.set_kernel_fact(library, predicate, row, true));
        }
    }

    /// Begins a spell for each `when` that is live but is not always so.
    fn open_whens(&mut self) {
        let (agent, kind) = (&self.m.host.agent, &self.plans.kinds[self.agent_type()]);
        let handlers = &self.reader.program.agent_types[self.agent_type()].handlers;
        let is_held = |&&handler: &&HandlerId| matches!(&handlers[handler].home, Home::Lists(lists) if lists.iter().any(|&list| agent.active().contains(list)));
        let mut live: Vec<(HandlerId, Word)> =
            kind.residents.whens.iter().filter(is_held).map(|&id| (id, 0)).collect();
        for instance in agent.instances.iter().filter(|instance| instance.suspended_since.is_none()) {
            let behavior = &kind.behaviors[instance.behavior];
            let of_state = instance.state.iter().flat_map(|&state| &behavior.states[state].residents.whens);
            live.extend(behavior.residents.whens.iter().chain(of_state).map(|&id| (id, instance.id)));
        }
        for (handler, instance) in live {
            let spell = self.m.host.agent.next_serial();
            self.m.open_scope(&self.plans.library, handler, instance, spell);
        }
    }

    fn recall(&mut self, saved: &image::Solution) -> Fit<()> {
        let (reader, instance) = (self.reader, instance_id(saved.instance));
        let ty = &reader.program.agent_types[self.agent_type()];
        let home = saved.instance.map(|_| self.m.host.agent.instances.get(instance).ok_or(NO_INSTANCE));
        let is_when = |trigger: &Trigger| matches!(trigger, Trigger::When { .. });
        let handler = handler_at(reader, ty, saved.handler, home.transpose()?, is_when)?;
        let routine = &reader.program.routines[ty.handlers[handler].routine];
        let solution = reader.bindings(parameters(routine, routine.members), &saved.variables)?;
        self.m.recall_solution(&self.plans.library, &Due { handler, instance, solution }).map_err(title)
    }
}
