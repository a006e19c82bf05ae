//! A checked model together with one run of it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use tenet_kernel::{
    AgentId, Answer, Blueprint, Bound, Failure, Happening, Question, Record, Simulation, Time,
};
use tenet_lang::ir::{GroupSize, Query};
use tenet_lang::{Diagnostic, Model, Sources};

use crate::error::{Error, ErrorKind};
use crate::recipe::Recipe;

/// What [`open`](crate::open) gives. A clone is a snapshot that runs on by itself.
#[derive(Clone)]
pub struct Run {
    pub model: Model,
    pub simulation: Simulation,
    /// The checker's warnings, which point into [`Run::sources`].
    pub warnings: Vec<Diagnostic>,
    /// Every file that was read, now or before a checkpoint was saved.
    pub inputs: Vec<PathBuf>,
    pub recipe: Arc<Recipe>,
    /// The time of the checkpoint that the run goes on from.
    pub saved_at: Option<Time>,
}

impl Run {
    /// The text of the model.
    pub fn sources(&self) -> &Sources {
        &self.model.program().sources
    }

    /// Where a run that is asked to go to a time ends: there, or else at the model's own `until`. With neither,
    /// it ends when nothing is left to happen.
    pub fn end(&self, asked: Option<Time>) -> Result<Option<Time>, Error> {
        let now = self.simulation.now();
        match asked {
            Some(time) if time < now => {
                Err(Error::invalid(format!("the run is at {now}, which is past {time}")))
            }
            _ => Ok(asked.or(self.simulation.blueprint().until()).map(|end| end.max(now))),
        }
    }

    /// Runs to [`Run::end`] and returns the lines logged on the way. To see them as they come, or those before a
    /// failure, use [`Simulation::run`].
    pub fn advance(&mut self, until: Option<Time>) -> Result<Vec<String>, Error> {
        let (blueprint, mut logs) = (self.simulation.blueprint().clone(), Vec::new());
        let mut sink = |record| logs.extend(LogLine::of(&blueprint, &record).map(|line| line.to_string()));
        let bound = Bound::until(self.end(until)?);
        self.simulation.run(bound, &mut sink).map_err(|failure| self.error(failure))?;
        Ok(logs)
    }

    /// Goes back to before 0s, with the same model, data and seed.
    pub fn restart(&mut self) -> Result<(), Error> {
        let simulation = Simulation::new(self.simulation.blueprint(), self.simulation.settings());
        (self.simulation, self.saved_at) = (simulation.map_err(|failure| self.error(failure))?, None);
        Ok(())
    }

    /// The bytes of a checkpoint of the run as it stands. A run that has failed has none.
    pub fn checkpoint(&self) -> Result<Vec<u8>, Error> {
        let image = self.simulation.image().map_err(|failure| self.error(failure))?;
        Ok(crate::checkpoint::encode(&self.recipe, &image))
    }

    /// The solutions of a condition now, as `agent` sees things, or else as an observer.
    pub fn ask(&mut self, condition: &str, agent: Option<AgentId>) -> Result<Answer, Error> {
        let (query, question) = self.prepare(condition, agent)?;
        agent.map_or(Ok(()), |agent| self.require_alive(agent))?;
        self.simulation.ask(&question).map_err(|failure| Error::of_run(&query.sources, failure))
    }

    /// Checks and plans a condition, so that it can be asked many times.
    pub fn prepare(&self, condition: &str, agent: Option<AgentId>) -> Result<(Query, Question), Error> {
        let blueprint = self.simulation.blueprint();
        let query = self
            .model
            .query(condition, agent.map(|agent| blueprint.type_of(agent)))
            .map_err(|(sources, errors)| Error::new(ErrorKind::Invalid, &sources, errors))?;
        let question = blueprint.prepare(&query, agent.unwrap_or(AgentId::WORLD));
        Ok((query, question))
    }

    /// The agent that has, had or will have this name.
    pub fn agent(&self, name: &str) -> Result<AgentId, Error> {
        self.simulation.blueprint().agent_named(name).ok_or_else(|| {
            let unknown = Diagnostic::unplaced(format!("there is no agent `{name}`"));
            let unknown = match self.describe_group(name) {
                Some(group) => unknown.help(group),
                None => unknown.help(self.describe_living()).suggest(name, self.living_names()),
            };
            unknown.into()
        })
    }

    /// Refuses an agent that has died, or is not yet spawned.
    pub fn require_alive(&self, agent: AgentId) -> Result<(), Error> {
        if self.simulation.is_alive(agent) {
            return Ok(());
        }
        let (name, now) = (self.simulation.blueprint().name_of(agent), self.simulation.now());
        Err(Error::invalid(format!("`{name}` is not alive at {now}")).help(self.describe_living()))
    }

    /// A failure in the model's own code.
    pub fn error(&self, failure: Failure) -> Error {
        Error::of_run(self.sources(), failure)
    }

    fn living_names(&self) -> impl ExactSizeIterator<Item = String> {
        self.simulation.agents().into_iter().map(|agent| self.simulation.blueprint().name_of(agent))
    }

    fn describe_living(&self) -> String {
        const SHOWN: usize = 8;
        let names = self.living_names();
        let more =
            names.len().checked_sub(SHOWN).filter(|&more| more > 0).map(|more| format!("and {more} more"));
        let names: Vec<String> = names.take(SHOWN).chain(more).collect();
        format!("alive at {}: {}", self.simulation.now(), names.join(", "))
    }

    /// For a name that is a group's, with no index or with one that is too large.
    fn describe_group(&self, name: &str) -> Option<String> {
        let stem = name.split('[').next()?;
        let mut groups = self.model.program().groups.iter();
        groups.find(|group| *group.name == *stem && !matches!(group.size, GroupSize::Single))?;
        let exists =
            |index: &usize| self.simulation.blueprint().agent_named(&format!("{stem}[{index}]")).is_some();
        let last = (0..).take_while(exists).last()?;
        Some(format!("`{stem}` is a group: name one of `{stem}[0]` to `{stem}[{last}]`"))
    }
}

impl Error {
    /// A failure in a run, or in a query with these sources.
    pub fn of_run(sources: &Sources, failure: Failure) -> Error {
        Error::new(ErrorKind::Failed, sources, [*failure.diagnostic])
    }
}

/// What a `log` statement prints: `<time> <agent>: <text>`.
#[derive(Clone, Debug)]
pub struct LogLine<'a> {
    pub time: Time,
    pub agent: String,
    pub text: &'a str,
}

impl<'a> LogLine<'a> {
    /// `None` for a record that is not a log.
    pub fn of(blueprint: &Blueprint, record: &'a Record) -> Option<LogLine<'a>> {
        let Happening::Log(text) = &record.happening else { return None };
        Some(LogLine { time: record.tag.time, agent: blueprint.name_of(record.agent), text })
    }
}

impl fmt::Display for LogLine<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}: {}", self.time, self.agent, self.text)
    }
}
