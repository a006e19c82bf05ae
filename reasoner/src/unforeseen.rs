//! Code from outside the program. It may read predicates that its agent does not carry, so it reads as an
//! observer does, in copies.

use tenet_kb::Knowledge;
use tenet_lang::ir::{AgentTypeId, PredicateId, Routine};

use crate::compile::{Compiled, Mode};
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::{Env, Machine};

/// A routine without parameters, compiled for one library and one type of agent.
pub struct Unforeseen<H>(Compiled<H>);

impl<H: Host> Unforeseen<H> {
    pub fn new(library: &Library<H>, agent_type: AgentTypeId, routine: &Routine) -> Self {
        Unforeseen(Compiled::of(library, Mode::own(agent_type), routine))
    }
}

impl<H: Host> Machine<H> {
    /// Runs the code as the running agent.
    pub fn run_unforeseen(&mut self, library: &Library<H>, code: &Unforeseen<H>) -> Outcome<()> {
        self.reserve(code.0.size);
        self.unforeseen = true;
        let outcome = (code.0.code)(self, &Env::new(library));
        self.unforeseen = false;
        self.release(&code.0);
        outcome.map(drop)
    }

    /// The running agent's knowledge and the truth, with these predicates of each up to date.
    #[cold]
    pub(crate) fn unforeseen_knowledge(
        &mut self,
        library: &Library<H>,
        own: &[PredicateId],
        of_world: &[PredicateId],
    ) -> Outcome<(Knowledge, Knowledge)> {
        self.flush(library);
        self.observing(|m| {
            Ok((m.observe_living(library, m.host.mind().me, own)?, m.truth_with(library, of_world)?))
        })
    }
}
