//! Brings the world and the declared agents into being.

use tenet_kb::Word;
use tenet_lang::ir::WORLD;
use tenet_reasoner::{Bits, Host, Outcome, THE_WORLD, Time, Values};

use crate::blueprint::Plans;
use crate::simulation::{Failure, Simulation};
use crate::step::learn_relation;

impl Simulation {
    /// All are created, then all are wired, and then the world is reasoned over and made known.
    pub(crate) fn populate(&mut self, plans: &Plans) -> Result<(), Failure> {
        let (roster, state) = (plans.library.names.roster(), &mut self.machine.host);
        let everyone = (1..=roster.declared() as Word).chain([THE_WORLD]);
        for agent in everyone.clone() {
            let blank = plans.blank_agent(agent, roster.type_of(agent).unwrap_or(WORLD), state.settings.seed);
            state.agents.replace(agent, Some(blank));
        }
        for agent in everyone {
            self.as_agent(agent, |this| this.wire(plans, agent))?;
            self.machine.host.show(agent, roster.type_of(agent).unwrap_or(WORLD));
        }
        self.as_agent(THE_WORLD, |this| this.reason_over_world(plans))?;
        self.introduce_relations(plans)?;
        tracing::debug!(agents = roster.declared(), "populated");
        Ok(())
    }

    /// Does something as an agent, outside any step. Its output waits for the first round.
    fn as_agent(&mut self, agent: Word, work: impl FnOnce(&mut Self) -> Outcome<()>) -> Result<(), Failure> {
        self.machine.host.swap(agent);
        (self.machine.author, self.machine.turns) = (agent, 0);
        let outcome = work(self);
        self.machine.host.swap(agent);
        (self.machine.appearance_changed, self.machine.timing_changed) = (false, false);
        self.machine.host.commands.clear();
        let output = self.machine.host.output.take();
        if !output.is_empty() {
            self.machine.host.prologue.push((agent, output));
        }
        outcome.map_err(|fault| self.failure(Time(0), agent, fault))
    }

    fn wire(&mut self, plans: &Plans, agent: Word) -> Outcome<()> {
        let (library, m, mut given) = (&plans.library, &mut self.machine, Bits::default());
        if agent != THE_WORLD {
            let (group, index) = library.names.roster().place_in_group(agent);
            for (attribute, cells) in plans.columns_of(group) {
                let Some(cell) = &cells[index as usize] else { continue };
                m.set_attribute(library, *attribute, cell);
                given.insert(*attribute);
            }
            for &(attribute, routine) in &library.program().groups[group].values {
                let value = m.evaluate_values(library, routine, &Values::of_words(&[index]))?;
                m.set_attribute(library, attribute, &value);
                given.insert(attribute);
            }
        }
        m.initialise(library, &given)
    }

    fn reason_over_world(&mut self, plans: &Plans) -> Outcome<()> {
        let (library, m, roster) = (&plans.library, &mut self.machine, plans.library.names.roster());
        if library.theory(WORLD).is_trivial() {
            return Ok(());
        }
        for agent in 1..=roster.declared() as Word {
            m.set_living(library, agent, roster.type_of(agent).unwrap_or(WORLD), true);
        }
        m.publish(library).map(drop)
    }

    pub(crate) fn introduce_relations(&mut self, plans: &Plans) -> Result<(), Failure> {
        let (library, truth) = (&plans.library, self.machine.host.truth().clone());
        for &relation in &plans.kinds[WORLD].relations {
            for row in truth.table(library.theory(WORLD).visible(relation)).rows().iter() {
                let stamped = self.machine.host.stamped(relation, row);
                for agent in self.machine.host.knowers(relation, row) {
                    self.as_agent(agent, |this| {
                        learn_relation(&mut this.machine, library, relation, &stamped, true)?;
                        this.machine.flush(library);
                        Ok(())
                    })?;
                }
            }
        }
        Ok(())
    }
}
