//! A step whose one input comes from outside the run.

use tenet_reasoner::{Ending, NONE, Outcome};

use super::Step;
use crate::intervention::Intervention;

impl Step<'_> {
    pub fn intervene(mut self, intervention: &Intervention) -> Outcome<()> {
        self.m.host.output.happened = true;
        match self.obey_outsider(intervention) {
            Ok(()) => self.conclude(),
            Err(fault) if fault.is_death() => self.die(),
            Err(fault) => Err(fault),
        }
    }

    fn obey_outsider(&mut self, intervention: &Intervention) -> Outcome<()> {
        self.enter(self.context(0, NONE));
        // The gallery holds only the agents that the model itself looks at.
        self.m.host.observing = intervention.looks_at_others;
        let outcome = self.m.run_unforeseen(self.library, &intervention.code);
        self.m.host.observing = false;
        self.m.forget_caches();
        let ending = match outcome {
            Ok(()) => Ending::PLAIN,
            Err(fault) if fault.is_death() => Ending::DIE,
            Err(fault) => return Err(fault),
        };
        self.carry_out(0)?;
        self.end_block(0, ending)?;
        self.settle()
    }
}
