//! `tenet query --watch`: solutions as they come and go.

use std::collections::HashSet;

use tenet::kernel::Question;
use tenet::lang::Sources;
use tenet::{AgentId, Error, Run, Time, Value};

use super::drive::{Audience, Ending, drive};
use crate::output::rows::{Format, Rows};
use crate::output::terminal;

type Solution = Vec<Value>;

pub fn watch(
    run: &mut Run,
    until: Option<Time>,
    agent: Option<AgentId>,
    sources: &Sources,
    question: &Question,
    format: Format,
) -> Result<(), Error> {
    let columns: Vec<&str> =
        ["time", "change"].into_iter().chain(question.variables.iter().map(|it| &**it)).collect();
    let (agent, rows) = (agent.unwrap_or(AgentId::WORLD), Rows::new(format, &columns));
    let mut watcher = Watcher { sources, question, agent, has_lived: false, held: Vec::new(), rows };
    let ending = drive(run, until, &mut watcher);
    let is_empty = watcher.rows.is_empty();
    if is_empty && ending.is_ok() && !watcher.has_lived {
        run.require_alive(agent)?;
    }
    let finished = watcher.rows.finish();
    let ending = ending?;
    finished?;
    if ending == Ending::Interrupted {
        terminal::note(&ending.describe(run.simulation.now()));
    } else if is_empty && format == Format::Table {
        terminal::remark("no solutions at any time");
    }
    ending.outcome()
}

struct Watcher<'a> {
    sources: &'a Sources,
    question: &'a Question,
    agent: AgentId,
    has_lived: bool,
    /// The solutions after the last instant.
    held: Vec<Solution>,
    rows: Rows,
}

impl Watcher<'_> {
    /// An agent that is not alive has none.
    fn solutions(&mut self, run: &mut Run) -> Result<Vec<Solution>, Error> {
        if !run.simulation.is_alive(self.agent) {
            return Ok(Vec::new());
        }
        self.has_lived = true;
        let answer =
            run.simulation.ask(self.question).map_err(|failure| Error::of_run(self.sources, failure))?;
        Ok(answer.rows)
    }
}

impl Audience for Watcher<'_> {
    const WATCHES_INSTANTS: bool = true;

    fn instant(&mut self, run: &mut Run) -> Result<(), Error> {
        let holding = self.solutions(run)?;
        let (before, after) = without_common_ends(&self.held, &holding);
        for (sign, these, others) in [("-", before, after), ("+", after, before)] {
            for solution in missing_from(others, these) {
                let change = [Value::Time(run.simulation.now()), Value::Member(sign.into())];
                self.rows.push(&[&change, &solution[..]].concat())?;
            }
        }
        self.held = holding;
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.rows.flush()
    }
}

/// Solutions come in order, so most of two answers is usually the same.
fn without_common_ends<'a>(a: &'a [Solution], b: &'a [Solution]) -> (&'a [Solution], &'a [Solution]) {
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[head..], &b[head..]);
    let tail = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    (&a[..a.len() - tail], &b[..b.len() - tail])
}

fn missing_from<'a>(others: &[Solution], these: &'a [Solution]) -> impl Iterator<Item = &'a Solution> {
    let key = |solution: &Solution| format!("{solution:?}");
    let others: HashSet<String> = others.iter().map(key).collect();
    these.iter().filter(move |solution| others.is_empty() || !others.contains(&key(solution)))
}
