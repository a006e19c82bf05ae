//! Events that the embedding program sends into a run.

use tenet_lang::Diagnostic;
use tenet_lang::ir::Phase;
use tenet_reasoner::{NONE, Time, Value};

use crate::message::{Message, Origin, What};
use crate::record::AgentId;
use crate::simulation::{Failure, Simulation};
use crate::tag::Tag;

impl Simulation {
    /// Sends an event that arrives at a later time, with `none` as its sender. Snapshots that are sent
    /// different events go different ways.
    pub fn send(&mut self, event: &str, arguments: &[Value], to: AgentId, at: Time) -> Result<(), Failure> {
        let blueprint = self.blueprint().clone();
        let refuse = |cause: String| self.failure(self.now(), NONE, Diagnostic::unplaced(cause).into());
        let mut events = blueprint.program().events.iter().enumerate();
        let (id, declared) = events
            .find(|(_, declared)| &*declared.name == event)
            .ok_or_else(|| refuse(format!("there is no event `{event}`")))?;
        if arguments.len() != declared.fields.len() {
            let (wanted, given) = (declared.fields.len(), arguments.len());
            return Err(refuse(format!("{given} values were given for the {wanted} of `{event}`")));
        }
        if at <= self.now() {
            return Err(refuse(format!("`{event}` cannot arrive at {at}, which is not in the future")));
        }
        let typed = declared.fields.iter().map(|field| &field.ty).zip(arguments);
        let values =
            blueprint.names().flatten(typed).map_err(|cause| refuse(format!("`{event}`: {cause}")))?;
        let importance = match declared.importance {
            Some(routine) => self
                .observe(AgentId::WORLD, |m, library| m.evaluate_values(library, routine, &values))?
                .words()[0],
            None => 0,
        };
        let queue = &mut self.machine.host.queue;
        // The queue only grows between rounds, so its length keeps these events in the order sent.
        let origin = Origin { ordinal: queue.len() as u32, ..Origin::first_at(queue.tag) };
        let what = What::Event { event: id as u32, importance };
        let place = queue.put(Message { to: to.0, from: NONE, origin, what, values });
        queue.schedule(Tag { time: at, phase: Phase::Sim, round: 0 }, place);
        Ok(())
    }
}
