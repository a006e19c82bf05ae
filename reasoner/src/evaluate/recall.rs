//! What the `when`s of a restored agent have dealt with already.
//!
//! A stale stratum keeps its table, and demanding it puts the difference on the agenda. So a table that is
//! filled with the solutions of an earlier round gives just the changes since.

use tenet_kb::Row;

use super::agenda::{Due, compile_keys};
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::{Env, Machine};
use crate::mind::Mind;
use crate::theory::Trigger;
use crate::values::Values;

impl<H: Host> Library<H> {
    /// The solutions of an agent's live `when`s, as of its last step.
    pub fn known_solutions(&self, mind: &Mind) -> Vec<Due> {
        let theory = self.theory(mind.appearance.agent_type);
        let solutions = theory.triggers.iter().flat_map(|trigger| {
            let table = mind.beliefs.knowledge.table(theory.strata[trigger.stratum].outputs[0].slot);
            table.rows().iter().map(|row| Due {
                handler: trigger.handler,
                instance: if trigger.scope.is_some() { row[0] } else { 0 },
                solution: Values::of_words(&row[trigger.solution..]),
            })
        });
        solutions.collect()
    }
}

impl<H: Host> Machine<H> {
    /// Computes the running agent's standing conditions, and fires nothing for what holds.
    pub fn accept_conditions(&mut self, library: &Library<H>) -> Outcome<()> {
        let theory = library.theory(self.agent_type());
        self.demand_all(library, &theory.switch_strata)?;
        self.demand_all(library, &theory.trigger_strata)?;
        self.abandon_step();
        Ok(())
    }

    /// The inverse of [`Library::known_solutions`], for an agent whose `when`s have not been computed yet.
    pub fn recall_solution(&mut self, library: &Library<H>, known: &Due) -> Outcome<()> {
        let theory = library.theory(self.agent_type());
        let Some(trigger) = theory.trigger_of[known.handler].map(|id| &theory.triggers[id]) else {
            return Ok(());
        };
        let mut row = Row::new();
        if let Some(scope) = &trigger.scope {
            let spells = self.host.mind().beliefs.knowledge.table(scope.slot).rows();
            let Some(spell) = spells.first(&[known.instance]) else { return Ok(()) };
            row.extend_from_slice(&spell[..2]);
        }
        if row.len() < trigger.solution {
            row.extend_from_slice(self.keys_of(library, trigger, known)?.words());
        }
        row.extend_from_slice(known.solution.words());
        let slot = theory.strata[trigger.stratum].outputs[0].slot;
        self.host.mind_mut().beliefs.knowledge.table_mut(slot).insert(&row);
        Ok(())
    }

    /// Puts all that has changed since the recalled solutions on the agenda. As in a flush, an error waits
    /// until the `when`s are demanded.
    pub fn catch_up(&mut self, library: &Library<H>) {
        _ = self.demand_all(library, &library.theory(self.agent_type()).trigger_strata);
    }

    fn keys_of(&mut self, library: &Library<H>, trigger: &Trigger, known: &Due) -> Outcome<Values> {
        let agent_type = self.agent_type();
        let keys = library
            .plans(agent_type, trigger.stratum)
            .keys(|| compile_keys(library, agent_type, trigger.handler));
        let member_width = self.host.members(known.instance).map_or(0, Values::len);
        self.reserve(keys.size);
        self.put_values(member_width, &known.solution);
        (keys.code)(self, &Env::new(library))?;
        let values = self.values_at(keys.result, &keys.result_shape);
        self.release(keys);
        Ok(values)
    }
}
