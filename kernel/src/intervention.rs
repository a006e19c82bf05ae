//! Changing a run from outside, between two instants.

use tenet_lang::ir::{AgentTypeId, ExprKind, Node, Phase};
use tenet_lang::{Diagnostic, Statements};
use tenet_reasoner::{NONE, Unforeseen};

use crate::blueprint::Blueprint;
use crate::record::{AgentId, Record};
use crate::simulation::{Bound, Failure, Simulation};
use crate::state::State;
use crate::step::Step;
use crate::tag::Tag;

/// Statements that are ready for one agent to carry out, in any run of one blueprint.
pub struct Intervention {
    agent: AgentId,
    agent_type: AgentTypeId,
    pub(crate) code: Unforeseen<State>,
    pub(crate) looks_at_others: bool,
}

impl Blueprint {
    /// `agent` is of the type that the statements were checked for.
    pub fn prepare_intervention(&self, statements: &Statements, agent: AgentId) -> Intervention {
        let Statements { agent_type, ref routine, .. } = *statements;
        let mut looks_at_others = false;
        Node::Routine(routine).walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            looks_at_others |= matches!(expr.kind, ExprKind::Seen(..) | ExprKind::CallOn { .. });
        });
        let code = Unforeseen::new(&self.0.library, agent_type, routine);
        Intervention { agent, agent_type, code, looks_at_others }
    }
}

impl Simulation {
    /// Completes the present instant, lets an agent carry out the statements in a further round of it, and
    /// runs all that they set off without delay.
    ///
    /// The time is [`Self::now`], or that of [`Self::tag`] if the run has passed over later instants at which
    /// nothing happened. A refusal leaves the run usable; an error in the statements fails it like any other.
    pub fn intervene(
        &mut self,
        intervention: &Intervention,
        sink: &mut dyn FnMut(Record),
    ) -> Result<(), Failure> {
        let time = self.now().max(self.tag().time);
        self.run(Bound::until(Some(time)), sink)?;
        if let Some(reason) = self.refusal(intervention) {
            return Err(self.failure(time, NONE, Diagnostic::unplaced(reason).into()));
        }
        let (last, sim) = (self.tag(), Tag { time, phase: Phase::Sim, round: 0 });
        self.machine.host.queue.tag = if last < sim { sim } else { last.next_round() };
        self.outsider_round(intervention, sink)
            .inspect_err(|failure| self.failure = Some(failure.clone()))?;
        self.run(Bound::until(Some(time)), sink).map(drop)
    }

    fn refusal(&self, intervention: &Intervention) -> Option<String> {
        let (blueprint, agent) = (self.blueprint(), intervention.agent);
        if self.machine.host.progress.stopped {
            Some("the model has said `stop`, so nothing more can happen".into())
        } else if !self.is_alive(agent) {
            Some(format!("`{}` is not alive", blueprint.name_of(agent)))
        } else {
            (blueprint.type_of(agent) != intervention.agent_type).then(|| {
                format!("the statements are for another type than that of `{}`", blueprint.name_of(agent))
            })
        }
    }

    fn outsider_round(
        &mut self,
        intervention: &Intervention,
        sink: &mut dyn FnMut(Record),
    ) -> Result<(), Failure> {
        let (plans, agent) = (self.blueprint().0.clone(), intervention.agent.0);
        if intervention.agent == AgentId::WORLD {
            self.machine.host.begin_world_step();
        }
        self.machine.host.swap(agent);
        let outcome = Step::new(&mut self.machine, &plans).intervene(intervention);
        self.machine.host.swap(agent);
        self.machine.host.commit(agent, sink);
        if let Err(fault) = outcome {
            self.machine.abandon_step();
            return Err(self.failure(self.tag().time, agent, fault));
        }
        if self.machine.host.requests.is_empty() { Ok(()) } else { self.world_step(&plans, &[], sink) }
    }
}
