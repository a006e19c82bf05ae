//! What one piece of code does by itself, gathered in one walk. The other analyses start from these.

use crate::ir::{
    AgentType, AgentTypeId, AttributeId, Command, EventId, Expr, ExprKind, GlobalId, ListId, Literal,
    LiteralKind, LocalId, Name, Node, PredicateId, Program, RoleId, Routine, RoutineId, Rule, Runner, Source,
    StateId, Stmt, StmtKind, Trigger, Type, UnaryOp,
};
use crate::source::Span;

/// One of the things that [`crate::ir::Effects`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Acts,
    Draws,
    ReadsFacts,
    ReadsClock,
    ReadsLists,
    ReadsOthers,
    ReadsAttribute(AttributeId),
}

/// A call of one candidate.
#[derive(Clone, Copy)]
pub struct Call {
    pub callee: RoutineId,
    pub span: Span,
    /// The type of the other agent that it is called on.
    pub on: Option<AgentTypeId>,
    /// Whether the active lists choose among several candidates.
    pub is_chosen: bool,
}

/// The innermost expression around an atom that makes it more than a plain literal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Enclosure {
    Not,
    Aggregate,
    Value,
}

/// An atom.
#[derive(Clone, Copy)]
pub struct Read {
    pub predicate: PredicateId,
    pub source: Source,
    pub span: Span,
    pub enclosure: Option<Enclosure>,
}

/// What is known of the receiver of a `send`.
#[derive(Clone, Copy)]
pub enum Receiver {
    Itself,
    Exactly(AgentTypeId),
    /// Of this type or a subtype, or of any.
    Within(Option<AgentTypeId>),
}

/// A `send`.
pub struct Sent {
    pub event: EventId,
    pub receiver: Receiver,
    pub span: Span,
}

/// What a piece of code does, without following its calls.
#[derive(Default)]
pub struct Summary {
    pub effects: Vec<(Effect, Span)>,
    pub calls: Vec<Call>,
    /// The blocks of its `after`s.
    pub postponed: Vec<RoutineId>,
    pub reads: Vec<Read>,
    pub believed: Vec<PredicateId>,
    pub told: Vec<PredicateId>,
    pub asserted: Vec<PredicateId>,
    pub globals: Vec<(GlobalId, Span)>,
    /// Where it first names a declared instance.
    pub instance: Option<Span>,
    pub seen: Vec<(Option<AgentTypeId>, AttributeId)>,
    pub spawns: Vec<AgentTypeId>,
    pub sends: Vec<Sent>,
    pub starts: Vec<(RoleId, Option<Name>)>,
    pub activates: Vec<ListId>,
    pub gotos: Vec<StateId>,
    /// The locals that outlive the code: a behavior's members.
    members: Vec<LocalId>,
}

/// The summaries of all the code of a program.
pub struct Summaries {
    pub routines: Vec<Summary>,
    pub rules: Vec<Summary>,
    /// For each type, its `when`s and list conditions together.
    pub standing: Vec<Summary>,
    /// For each type, the routines that only it runs.
    pub owned: Vec<Vec<RoutineId>>,
}

impl Summaries {
    pub fn of(program: &Program) -> Summaries {
        let mut owned = vec![Vec::new(); program.agent_types.len()];
        for (id, routine) in program.routines.iter().enumerate() {
            if let Runner::Agent(owner) = routine.runner {
                owned[owner].push(id);
            }
        }
        Summaries {
            routines: program.routines.iter().map(Summary::of_routine).collect(),
            rules: program.rules.iter().map(Summary::of_rule).collect(),
            standing: program.agent_types.iter().map(Summary::of_standing).collect(),
            owned,
        }
    }

    /// The summaries of the routines that only this type runs.
    pub fn owned_by(&self, owner: AgentTypeId) -> impl Iterator<Item = &Summary> {
        self.owned[owner].iter().map(|&routine| &self.routines[routine])
    }
}

impl Summary {
    pub fn of<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Summary {
        Summary::default().with(nodes)
    }

    pub fn of_routine(routine: &Routine) -> Summary {
        let members = routine.parameters.iter().copied().take(routine.members).collect();
        Summary { members, ..Summary::default() }.with([Node::Routine(routine)])
    }

    fn of_rule(rule: &Rule) -> Summary {
        Summary::of(rule.head.iter().map(Node::Expr).chain([Node::Condition(&rule.body)]))
    }

    fn of_standing(agent: &AgentType) -> Summary {
        let switches = agent
            .lists
            .iter()
            .flat_map(|list| list.follows.iter().chain(&list.activate_when).chain(&list.deactivate_when));
        let whens = agent.handlers.iter().filter_map(|handler| match &handler.trigger {
            Trigger::When { search, .. } => Some(Node::Search(search)),
            _ => None,
        });
        Summary::of(switches.map(|standing| Node::Condition(&standing.condition)).chain(whens))
    }

    fn with<'a>(mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Summary {
        let mut pending: Vec<_> = nodes.into_iter().map(|node| (node, None)).collect();
        pending.reverse();
        while let Some((node, enclosure)) = pending.pop() {
            match node {
                Node::Stmt(stmt) => self.statement(stmt),
                Node::Expr(expr) => self.expression(expr),
                Node::Literal(literal) => self.literal(literal, enclosure),
                _ => {}
            }
            let enclosure = enclosure_inside(node, enclosure);
            pending.extend(node.children().into_iter().rev().map(|child| (child, enclosure)));
        }
        self
    }

    fn literal(&mut self, literal: &Literal, enclosure: Option<Enclosure>) {
        let (LiteralKind::Atom(atom), span) = (&literal.kind, literal.span) else { return };
        self.reads.push(Read { predicate: atom.predicate, source: atom.source, span, enclosure });
        self.effects.push((Effect::ReadsFacts, span));
        if atom.source != Source::Own {
            self.effects.push((Effect::ReadsOthers, span));
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        use StmtKind::*;
        match &stmt.kind {
            Assign { place, .. } => return self.assignment(place, stmt.span),
            Expr(_) | If { .. } | While(..) | For(..) | ForRange { .. } | ForSeq { .. } => return,
            Return(_) | Break | Continue | Fail(_) => return,
            Believe { predicate, .. } | Forget { predicate, .. } => self.believed.push(*predicate),
            Tell { predicate, .. } | Untell { predicate, .. } => self.told.push(*predicate),
            Assert { predicate, .. } | Retract { predicate, .. } => self.asserted.push(*predicate),
            Send { event, to, .. } => {
                let receiver = match (&to.kind, agent_type(to)) {
                    (ExprKind::SelfAgent, _) => Receiver::Itself,
                    (ExprKind::Instance(..), Some(exact)) => Receiver::Exactly(exact),
                    (_, bound) => Receiver::Within(bound),
                };
                self.sends.push(Sent { event: *event, receiver, span: stmt.span });
            }
            After { routine, .. } => self.postponed.push(*routine),
            Command(command) => self.command(command),
            _ => {}
        }
        self.effects.push((Effect::Acts, stmt.span));
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Start { role, at, .. } => self.starts.push((*role, at.clone())),
            Command::Activate(list) => self.activates.push(*list),
            Command::Goto(state) => self.gotos.push(*state),
            _ => {}
        }
    }

    fn assignment(&mut self, mut place: &Expr, span: Span) {
        while let ExprKind::Field(whole, _) | ExprKind::Index(whole, _) = &place.kind {
            place = whole;
        }
        if !matches!(place.kind, ExprKind::Local(local) if !self.members.contains(&local)) {
            self.effects.push((Effect::Acts, span));
        }
    }

    fn expression(&mut self, expr: &Expr) {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Global(global) => self.globals.push((*global, span)),
            ExprKind::Instance(..) | ExprKind::Instances(_) => self.instance = self.instance.or(Some(span)),
            ExprKind::Attribute(attribute) => self.effects.push((Effect::ReadsAttribute(*attribute), span)),
            ExprKind::Now | ExprKind::Elapsed => self.effects.push((Effect::ReadsClock, span)),
            ExprKind::Builtin(builtin, _) if builtin.draws() => self.effects.push((Effect::Draws, span)),
            ExprKind::Push(place, _) | ExprKind::Pop(place) => self.assignment(place, span),
            ExprKind::Spawn(spawned, _) => {
                self.spawns.push(*spawned);
                self.effects.push((Effect::Acts, span));
            }
            ExprKind::Seen(agent, attribute) => {
                self.seen.push((agent_type(agent), *attribute));
                self.effects.push((Effect::ReadsOthers, span));
            }
            ExprKind::Call(candidates, _) => {
                self.call(candidates, None, span);
                self.effects.extend((candidates.len() > 1).then_some((Effect::ReadsLists, span)));
            }
            ExprKind::CallOn { by_type, .. } => {
                for (on, candidates) in by_type {
                    self.call(candidates, Some(*on), span);
                }
                self.effects.push((Effect::ReadsOthers, span));
            }
            _ => {}
        }
    }

    fn call(&mut self, candidates: &[(ListId, RoutineId)], on: Option<AgentTypeId>, span: Span) {
        let is_chosen = candidates.len() > 1;
        self.calls.extend(candidates.iter().map(|&(_, callee)| Call { callee, span, on, is_chosen }));
    }
}

fn enclosure_inside(node: Node, outer: Option<Enclosure>) -> Option<Enclosure> {
    let Node::Expr(expr) = node else { return outer };
    match expr.kind {
        ExprKind::Unary(UnaryOp::Not, _) => Some(Enclosure::Not),
        ExprKind::Aggregate { .. } => Some(Enclosure::Aggregate),
        _ => outer.or(Some(Enclosure::Value)),
    }
}

fn agent_type(expr: &Expr) -> Option<AgentTypeId> {
    match expr.ty {
        Type::Agent(known) => known,
        _ => None,
    }
}
