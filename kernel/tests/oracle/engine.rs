//! The engine under test, through its public interface. Whatever goes wrong comes back as a message.

use tenet_kernel::{AgentId, Blueprint, Bound, Data, Failure, Happening, Limits, Question, Settings};
use tenet_kernel::{Simulation, Tag, Time, Value};
use tenet_lang::{Diagnostic, MemoryFiles, Model, Options, Sources};

pub type Checked<T = ()> = Result<T, String>;

pub struct Log {
    pub tag: Tag,
    pub agent: AgentId,
    pub text: String,
}

/// A clone is a snapshot.
#[derive(Clone)]
pub struct Engine {
    model: Model,
    pub simulation: Simulation,
}

fn render(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    diagnostics.iter().filter(|found| found.is_error()).map(|error| error.render(sources, false)).collect()
}

impl Engine {
    pub fn new(text: &str, check_undo: bool) -> Checked<Engine> {
        let mut files = MemoryFiles::new().with("case.tenet", text);
        let compiled = tenet_lang::compile("case.tenet", &mut files, &Options::default());
        let model = compiled.model.ok_or_else(|| render(&compiled.diagnostics, &compiled.sources))?;
        let blueprint = Blueprint::new(model.program().clone(), &Data::default(), Limits::default())
            .map_err(|error| error.render(&compiled.sources, false))?;
        let simulation = Simulation::new(&blueprint, &Settings { check_undo, ..Settings::default() })
            .map_err(|failure| failure.diagnostic.render(&compiled.sources, false))?;
        Ok(Engine { model, simulation })
    }

    fn explain(&self, failure: Failure) -> String {
        failure.diagnostic.render(&self.model.program().sources, false)
    }

    pub fn prepare(&self, text: &str) -> Checked<Question> {
        let query = self.model.query(text, None).map_err(|(sources, errors)| render(&errors, &sources))?;
        Ok(self.simulation.blueprint().prepare(&query, AgentId::WORLD))
    }

    pub fn ask(&mut self, question: &Question) -> Checked<Vec<Vec<Value>>> {
        self.simulation.ask(question).map(|answer| answer.rows).map_err(|failure| self.explain(failure))
    }

    pub fn send(&mut self, event: &str, arguments: &[Value], to: &str, at: i64) -> Checked {
        let to = self.simulation.blueprint().agent_named(to).ok_or(format!("nobody is called {to}"))?;
        self.simulation.send(event, arguments, to, Time(at)).map_err(|failure| self.explain(failure))
    }

    /// Runs the next instant, or else moves the clock to `until`, and gives the logs.
    pub fn run_instant(&mut self, until: i64) -> Checked<Vec<Log>> {
        let (bound, mut logs) = (Bound { instants: 1, ..Bound::until(Some(Time(until))) }, Vec::new());
        let halt = self.simulation.run(bound, &mut |record| {
            if let Happening::Log(text) = record.happening {
                logs.push(Log { tag: record.tag, agent: record.agent, text });
            }
        });
        halt.map(|_| logs).map_err(|failure| self.explain(failure))
    }
}

/// Says how two sorted lists differ, if they do.
pub fn compare<T: Ord + std::fmt::Debug>(
    what: impl std::fmt::Display,
    found: &[T],
    expected: &[T],
) -> Checked {
    if found == expected {
        return Ok(());
    }
    let beyond = |these: &[T], those: &[T]| {
        format!(
            "{:?}",
            these.iter().filter(|item| those.binary_search(item).is_err()).take(10).collect::<Vec<_>>()
        )
    };
    let (extra, missing) = (beyond(found, expected), beyond(expected, found));
    Err(format!("{what}: {} rows, not {}; extra {extra}, missing {missing}", found.len(), expected.len()))
}
