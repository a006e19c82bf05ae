//! Why a condition holds, or does not. The reasoner proves facts; what only the kernel knows is filled in here.

mod behaviors;
mod lists;

use tenet_kb::{Row, Word};
use tenet_lang::Span;
use tenet_lang::ir::{AgentType, Command, Node, PredicateId, PredicateKind, Program, Query, RoutineId};
use tenet_lang::ir::{Runner, Stmt, StmtKind, WORLD};
use tenet_reasoner::proof::{Basis, Contradiction, Inquiry, KernelFact, Link, Proof, Prover, Role, StepId};
use tenet_reasoner::{Library, NONE, Outcome, Outline, THE_WORLD, Time};

use crate::agent::Agent;
use crate::beliefs::Truth;
use crate::record::AgentId;
use crate::simulation::{Failure, Simulation};
use crate::state::State;

/// How many agents or instances stand for all.
const FEW: usize = 3;

impl Simulation {
    /// A proof of each of a query's first solutions, or what keeps it from having one. `asker` is an agent of the
    /// type that the query was checked for, or else the world.
    pub fn why(&mut self, query: &Query, asker: AgentId) -> Result<Proof, Failure> {
        self.observe(asker, |m, library| {
            let inquiry = Inquiry::new(library, query);
            let truth = Truth::new(m, library);
            let prover = Prover::new(m, library, &inquiry, truth.held.clone());
            let mut explainer = Explainer { prover, library };
            let proof = explainer.prover.begin()?;
            while let Some(fact) = explainer.prover.next_kernel_fact()? {
                explainer.explain(&fact)?;
            }
            explainer.mark_false_beliefs(truth);
            Ok(explainer.prover.finish(proof))
        })
    }
}

struct Explainer<'l> {
    prover: Prover<'l, State>,
    library: &'l Library<State>,
}

/// The living agent that a kernel fact is about.
struct Subject<'l> {
    id: Word,
    name: String,
    ty: &'l AgentType,
    agent: Agent,
}

#[derive(Default)]
struct Reason {
    text: String,
    since: Option<Time>,
    place: Option<Span>,
    links: Vec<Link>,
}

impl Reason {
    fn new(text: impl Into<String>) -> Reason {
        Reason { text: text.into(), ..Reason::default() }
    }

    fn because(mut self, steps: impl IntoIterator<Item = StepId>) -> Reason {
        self.links.extend(steps.into_iter().map(|step| Role::Premise.to(step)));
        self
    }
}

impl<'l> Explainer<'l> {
    fn program(&self) -> &'l Program {
        self.library.program()
    }

    fn explain(&mut self, fact: &KernelFact) -> Outcome<()> {
        let Reason { text, since, place, links } = match &fact.outline[0] {
            Some(agent) => self.about_one(agent[0], fact)?,
            None => self.about_all(fact),
        };
        let step = &mut self.prover.steps[fact.step];
        (step.basis, step.links) = (Basis::Kernel { reason: text, since, place }, links);
        Ok(())
    }

    fn about_one(&mut self, id: Word, fact: &KernelFact) -> Outcome<Reason> {
        let name = self.library.names.roster().name(id);
        let Some(agent) = self.prover.machine().host.living(id).cloned() else {
            return Ok(Reason::new(if id == NONE {
                "`none` is no agent".into()
            } else {
                format!("{name} is not alive")
            }));
        };
        let ty = &self.program().agent_types[agent.mind.appearance.agent_type];
        let subject = Subject { id, name, ty, agent };
        match self.program().predicates[fact.predicate].kind {
            PredicateKind::Active => self.list(&subject, fact),
            PredicateKind::Running => Ok(self.behavior(&subject, fact)),
            PredicateKind::InState => Ok(self.state(&subject, fact)),
            _ if fact.holds => Ok(Reason::new("alive")),
            _ => Ok(Reason::new(format!("its type is {}", ty.name))),
        }
    }

    /// For a fact that holds of no agent: why not, for the first few that it could hold of.
    fn about_all(&mut self, fact: &KernelFact) -> Reason {
        let (program, host) = (self.program(), &self.prover.machine().host);
        let could = |id: &Word| {
            let ty = &program.agent_types[host.living(*id).map_or(WORLD, |it| it.mind.appearance.agent_type)];
            let states = ty.behaviors.iter().flat_map(|behavior| &behavior.states).map(|state| state.fact);
            let lists = ty.lists.iter().filter_map(|list| list.fact);
            lists.chain(ty.roles.iter().map(|role| role.fact)).chain(states).any(|it| it == fact.predicate)
        };
        let agents: Vec<Word> = host.agents.agents().into_iter().filter(could).take(FEW).collect();
        let steps = agents.into_iter().map(|agent| {
            let outline = [&[Some(Row::from_slice(&[agent]))], &fact.outline[1..]].concat();
            self.prover.kernel_step(fact.predicate, outline, false)
        });
        Reason::new("true of no living agent").because(steps)
    }

    /// The step of a kernel fact that says nothing but whose it is.
    fn step_about(&mut self, subject: &Subject, predicate: PredicateId, holds: bool) -> StepId {
        let mut outline: Outline = vec![None; self.program().predicates[predicate].columns.len()];
        outline[0] = Some(Row::from_slice(&[subject.id]));
        self.prover.kernel_step(predicate, outline, holds)
    }

    /// The commands that an agent's type can give, each with the routine that it is in.
    fn commands(&self, subject: &Subject) -> Vec<(&'l Command, Span, RoutineId)> {
        let (runner, mut commands) = (Runner::Agent(subject.agent.mind.appearance.agent_type), Vec::new());
        for (id, routine) in self.program().routines.iter().enumerate().filter(|(_, it)| it.runner == runner)
        {
            Node::Routine(routine).walk(&mut |node| {
                if let Node::Stmt(Stmt { span, kind: StmtKind::Command(command) }) = node {
                    commands.push((command, *span, id));
                }
            });
        }
        commands
    }

    /// The handler, phase or function that a command stands in.
    fn commander(&self, subject: &Subject, command: Span) -> String {
        let found = self.commands(subject).into_iter().find(|(_, span, _)| *span == command);
        let Some((.., id)) = found else { return "a command".into() };
        let routine = &self.program().routines[id];
        match routine.name.split_once(" of ") {
            _ if subject.ty.handlers.iter().any(|it| it.routine == id) => {
                format!("`{}`", self.prover.text(routine.span))
            }
            Some((phase, state)) => format!("the `{phase}` of {state}"),
            None if &*routine.name == "after" => "an `after` block".into(),
            None => format!("the function `{}`", routine.name),
        }
    }

    fn commanded(&self, what: &str, subject: &Subject, command: Span) -> Reason {
        if self.program().sources.text(command).is_empty() {
            return Reason::new(format!("{what} from outside the model"));
        }
        Reason {
            place: Some(command),
            ..Reason::new(format!("{what} by {}", self.commander(subject, command)))
        }
    }

    /// A proof stands even if the truth cannot be worked out, so that is no error here.
    fn mark_false_beliefs(&mut self, mut truth: Truth) {
        for (fact, step) in std::mem::take(&mut self.prover.facts) {
            if fact.holder != THE_WORLD
                && let Ok(Some(holdings)) = truth.of(self.prover.machine(), fact.predicate)
                && !holdings.contains(&fact.row)
            {
                let rival =
                    holdings.rival(&self.program().predicates[fact.predicate], &holdings.outline(&fact.row));
                let instead = rival.map(|row| self.library.names.fact(fact.predicate, &row));
                self.prover.steps[step].error = Some(Contradiction { instead });
            }
        }
    }
}
