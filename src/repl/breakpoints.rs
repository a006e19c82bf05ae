//! Breakpoints: on a condition that gains a solution, or on a phase.

use std::collections::BTreeSet;

use tenet::kernel::{Happening, Input, Question, StatePhase};
use tenet::lang::ir::{Milestone, Program};
use tenet::lang::{Diagnostic, Sources};
use tenet::{AgentId, Error, Record, Run};

use super::command::split_word;
use super::describe;

/// The words that begin a breakpoint on a phase.
pub const PHASES: [(&str, Phase); 11] = [
    ("enter", Phase::State(StatePhase::Enter)),
    ("done", Phase::State(StatePhase::Done)),
    ("exit", Phase::State(StatePhase::Exit)),
    ("start", Phase::Behavior(Milestone::Start)),
    ("finish", Phase::Behavior(Milestone::Finish)),
    ("cancel", Phase::Behavior(Milestone::Cancel)),
    ("suspend", Phase::Behavior(Milestone::Suspend)),
    ("resume", Phase::Behavior(Milestone::Resume)),
    ("activate", Phase::List { active: true }),
    ("deactivate", Phase::List { active: false }),
    ("on", Phase::Event),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    State(StatePhase),
    Behavior(Milestone),
    List { active: bool },
    Event,
}

pub struct Breakpoint {
    pub number: u64,
    pub text: String,
    /// The name of the one agent that it is for.
    pub agent: Option<String>,
    id: Option<AgentId>,
    test: Test,
}

enum Test {
    Phase(Phase, String),
    /// With the solutions that it had after the last step.
    Condition(Box<Question>, Sources, BTreeSet<String>),
}

impl Breakpoint {
    pub fn new(number: u64, text: &str, agent: Option<AgentId>, run: &Run) -> Result<Breakpoint, Error> {
        let test = match phase_in(text) {
            Some((phase, name)) => {
                phase.require(name, run.model.program())?;
                Test::Phase(phase, name.into())
            }
            None => {
                let (query, question) = run.prepare(text, agent)?;
                Test::Condition(Box::new(question), query.sources, BTreeSet::new())
            }
        };
        let name = agent.map(|agent| run.simulation.blueprint().name_of(agent));
        Ok(Breakpoint { number, text: text.into(), agent: name, id: agent, test })
    }

    pub fn needs_trace(&self) -> bool {
        matches!(self.test, Test::Phase(..))
    }

    /// Its number, its text and its agent.
    pub fn title(&self) -> String {
        let whose = self.agent.as_ref().map(|agent| format!(", as {agent}")).unwrap_or_default();
        format!("breakpoint {} ({}{whose})", self.number, self.text)
    }

    /// What happened, if this record sets it off.
    pub fn hit_by(&self, run: &Run, record: &Record) -> Option<String> {
        let Test::Phase(phase, name) = &self.test else { return None };
        (self.id.is_none_or(|agent| agent == record.agent) && phase.matches(name, &record.happening))
            .then(|| describe::record(run, record))
    }

    /// The solutions that its condition has gained since the last call.
    pub fn gains(&mut self, run: &mut Run) -> Result<Vec<String>, Error> {
        let Test::Condition(question, sources, known) = &mut self.test else { return Ok(Vec::new()) };
        let mut solutions = Vec::new();
        if self.id.is_none_or(|agent| run.simulation.is_alive(agent)) {
            let solved = run.simulation.each_solution(question, |row| {
                let bindings = describe::bindings(question.variables.iter().zip(&row));
                solutions.push(if row.is_empty() { "it holds".into() } else { bindings });
            });
            solved.map_err(|failure| {
                Error::of_run(sources, failure)
                    .help(format!("`delete {}` removes this breakpoint", self.number))
            })?;
        }
        let gained = solutions.iter().filter(|solution| !known.contains(*solution)).cloned().collect();
        *known = solutions.into_iter().collect();
        Ok(gained)
    }
}

/// Reads `enter B.S`, `on enter B.S` or `on Event`. Anything else is a condition.
fn phase_in(text: &str) -> Option<(Phase, &str)> {
    let (word, name) = split_word(text);
    let &(_, phase) = PHASES.iter().find(|(known, _)| *known == word)?;
    if phase == Phase::Event
        && let Some(inner) = phase_in(name).filter(|(inner, _)| *inner != Phase::Event)
    {
        return Some(inner);
    }
    name.chars().next().is_none_or(char::is_uppercase).then_some((phase, name))
}

impl Phase {
    fn matches(self, name: &str, happening: &Happening) -> bool {
        match happening {
            Happening::Phase { behavior, state, phase } if self == Phase::State(*phase) => {
                match name.split_once('.') {
                    Some((owner, wanted)) => {
                        *owner == *behavior.name && (wanted == "*" || *wanted == **state)
                    }
                    None => *name == **state,
                }
            }
            Happening::Behavior { behavior, milestone } => {
                self == Phase::Behavior(*milestone) && *name == *behavior.name
            }
            Happening::Switch { list, active, .. } => {
                self == Phase::List { active: *active } && *name == **list
            }
            Happening::Input(Input::Event { event, .. }) => self == Phase::Event && *name == *event.name,
            _ => false,
        }
    }

    /// All that may follow its word.
    pub fn names(self, program: &Program) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for ty in &program.agent_types {
            match self {
                Phase::Event => names.extend(program.events.iter().map(|event| event.name.to_string())),
                Phase::List { .. } => names.extend(ty.lists.iter().skip(1).map(|list| list.name.to_string())),
                Phase::Behavior(_) => names.extend(ty.roles.iter().map(|role| role.name.to_string())),
                Phase::State(_) => {
                    for behavior in &ty.behaviors {
                        let owner = &ty.roles[behavior.role].name;
                        for state in behavior.states.iter().map(|state| &state.name) {
                            names.extend([
                                state.to_string(),
                                format!("{owner}.{state}"),
                                format!("{owner}.*"),
                            ]);
                        }
                    }
                }
            }
        }
        names
    }

    fn require(self, name: &str, program: &Program) -> Result<(), Error> {
        let names = self.names(program);
        let noun = match self {
            Phase::State(_) => "state",
            Phase::Behavior(_) => "behavior",
            Phase::List { .. } => "list or aspect",
            Phase::Event => "event",
        };
        match name {
            _ if names.contains(name) => Ok(()),
            "" => Err(Error::invalid(format!("the name of the {noun} is missing"))),
            _ => Err(Diagnostic::unplaced(format!("there is no {noun} `{name}`"))
                .help("write its name alone; `as AGENT break …` limits a breakpoint to one agent")
                .suggest(name, &names)
                .into()),
        }
    }
}
