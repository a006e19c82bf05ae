//! The check that a step can be undone: run it, put the agent back, run it again, and compare.

use tenet_lang::Diagnostic;
use tenet_reasoner::Outcome;

use crate::agent::Agent;
use crate::blueprint::Plans;
use crate::message::Message;
use crate::record::Entry;
use crate::simulation::Simulation;
use crate::state::{Request, State};
use crate::step::{Intake, Step};
use crate::tag::Tag;

/// All that a step has done.
#[derive(PartialEq)]
struct Result {
    agent: Agent,
    born: Vec<Agent>,
    sent: Vec<(Tag, Message)>,
    entries: Vec<Entry>,
    requests: Vec<Request>,
    counts: (u64, bool, bool),
}

impl State {
    fn result(&self) -> Box<Result> {
        let output = &self.output;
        Box::new(Result {
            agent: (*self.agent).clone(),
            born: output.born.iter().filter_map(|&agent| self.living(agent).cloned()).collect(),
            sent: output.sent.iter().map(|&(tag, place)| (tag, self.queue.get(place).clone())).collect(),
            entries: output.entries.clone(),
            requests: output.requests.clone(),
            counts: (output.events, output.happened, output.died),
        })
    }
}

impl Simulation {
    fn run_and_undo(&mut self, plans: &Plans, inputs: &[Message], intake: Option<&Intake>) -> Box<Result> {
        let snapshot = self.machine.host.agent.clone();
        let gallery = intake.map(|_| self.machine.host.gallery.clone());
        if self.run_once(plans, inputs, intake).is_err() {
            self.machine.abandon_step();
        }
        let state = &mut self.machine.host;
        let (result, output) = (state.result(), state.output.take());
        output.sent.into_iter().for_each(|(_, place)| _ = state.queue.take(place));
        output.born.into_iter().for_each(|agent| _ = state.agents.replace(agent, None));
        state.commands.clear();
        state.agent = snapshot;
        if let Some(gallery) = gallery {
            state.gallery = gallery;
            self.machine.forget_caches();
        }
        result
    }

    #[cold]
    pub(crate) fn run_twice(
        &mut self,
        plans: &Plans,
        inputs: &[Message],
        intake: Option<&Intake>,
    ) -> Outcome<()> {
        let first = self.run_and_undo(plans, inputs, intake);
        self.run_once(plans, inputs, intake)?;
        if self.machine.host.result() == first {
            return Ok(());
        }
        Err(Diagnostic::unplaced(
            "a step that was undone went differently the second time; this is a fault in Tenet",
        )
        .into())
    }

    #[inline(never)]
    fn run_once(&mut self, plans: &Plans, inputs: &[Message], intake: Option<&Intake>) -> Outcome<()> {
        Step::new(&mut self.machine, plans).run(inputs, intake)
    }
}
