//! Reading the model again, and finding the way back to the same time in it.

use std::path::PathBuf;

use tenet::{AgentId, Error};

use super::breakpoints::Breakpoint;
use super::session::{Session, say};
use super::timeline::{Goal, Rest, Timeline};
use crate::output::terminal;

impl Session {
    /// A model with errors leaves all as it was. Logs up to the present are not printed again.
    pub(super) fn reload(&mut self) -> Result<(), Error> {
        self.edits.take();
        let run = match self.flags.open() {
            Ok(run) => run,
            Err(error) => {
                self.edits.watch(error.sources.iter().map(|file| PathBuf::from(&file.name)));
                return say("not reloaded: the model stays as it was").and(Err(error));
            }
        };
        self.edits.watch(run.inputs.clone());
        let old = std::mem::replace(&mut self.timeline, Timeline::new(run));
        let name_of = |agent: AgentId| old.run.simulation.blueprint().name_of(agent);
        self.focus =
            self.focus.and_then(|agent| kept(self.run().agent(&name_of(agent)), "an observer is asked now"));
        self.renew_breakpoints();
        say(format!("reloaded {}", self.flags.model.path))?;
        let rest = self.retrace(&old);
        self.timeline.skip_logs();
        self.announce(rest)
    }

    fn renew_breakpoints(&mut self) {
        let run = &self.timeline.run;
        let renewed = self.breakpoints.drain(..).filter_map(|old| {
            let agent = old.agent.as_deref().map(|name| run.agent(name)).transpose();
            let new = agent.and_then(|agent| Breakpoint::new(old.number, &old.text, agent, run));
            kept(new, &format!("{} is deleted", old.title()))
        });
        self.breakpoints = renewed.collect();
    }

    /// Makes the old timeline's changes again, and goes to where that stood.
    fn retrace(&mut self, old: &Timeline) -> Result<Rest, Error> {
        let (fork, mut made) = (self.original.take().map(|(_, mark)| mark.now), 0);
        if let Some(fork) = fork {
            self.timeline.seek(Goal::time(Some(fork)), &mut ())?;
            self.timeline.skip_logs();
            self.original = Some((self.timeline.clone(), self.timeline.mark()));
        }
        for (index, change) in old.changes().iter().enumerate() {
            let arrived = self.timeline.seek(Goal::time(Some(change.time)), &mut ());
            let agent = arrived.and_then(|_| self.run().agent(&change.agent));
            let again = agent.and_then(|agent| self.timeline.change(agent, &change.text, &mut ()));
            let again = kept(again, &format!("`{}` is left out of the what-if", change.text));
            made += usize::from(again.is_some() && index < old.changes_made());
        }
        let is_unstarted = old.steps() == 0 && old.now() == old.origin();
        let goal = if is_unstarted { Goal::steps(0) } else { Goal::time(Some(old.now())) };
        let mut rest = self.timeline.seek(goal, &mut ())?;
        while self.timeline.changes_made() > made && rest != Rest::Interrupted {
            rest = self.timeline.back(1)?;
        }
        Ok(rest)
    }
}

/// What still fits the new model. Of what does not, says why and what follows.
fn kept<T>(renewed: Result<T, Error>, consequence: &str) -> Option<T> {
    renewed
        .inspect_err(|error| {
            terminal::report(error);
            terminal::note(consequence);
        })
        .ok()
}
