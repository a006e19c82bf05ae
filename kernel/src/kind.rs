//! An agent type's handlers, sorted by what sets them off.

use tenet_lang::Span;
use tenet_lang::ir::{
    self, AgentType, AgentTypeId, BehaviorId, HandlerId, Home, ListId, Milestone, OWN_LIST, Program, RoleId,
};
use tenet_lang::ir::{PredicateId, PredicateKind, RoutineId, Trigger, Type, WORLD};
use tenet_reasoner::{Bits, Ending, Library, places_where};

use crate::message::Rank;
use crate::state::State;

/// Handlers in the order written.
pub(crate) type Handlers = Vec<HandlerId>;

#[derive(Debug, Default)]
pub(crate) struct Kind {
    /// By event.
    pub on_event: Vec<Handlers>,
    /// The routine of the only handler, if that is the agent's own and so always live.
    pub sole_handlers: Vec<Option<RoutineId>>,
    pub defers: Vec<Handlers>,
    pub on_start: Handlers,
    /// By list.
    pub on_activate: Vec<Handlers>,
    pub on_deactivate: Vec<Handlers>,
    pub ranks: Vec<Rank>,
    pub own_rank: Rank,
    /// By role, then by milestone.
    pub on_milestone: Vec<[Handlers; 5]>,
    pub behaviors: Vec<BehaviorKind>,
    /// The handlers in its lists that are switched on and off with them.
    pub residents: Residents,
    /// The handlers that are live from start to death.
    pub permanent: Bits,
    pub has_ranks: bool,
    /// It has rules, or conditions that stand.
    pub reasons: bool,
    /// It or the world reads some kernel fact about it.
    pub has_facts: bool,
    /// It is not the world, and the world does not look at it.
    pub is_quiet: bool,
    /// The world must hear of its births and deaths.
    pub is_registered: bool,
    pub relations: Vec<PredicateId>,
    /// The places of the sequences among its attributes that the world's sight reads.
    pub seen_seqs: Vec<usize>,
}

/// The handlers that need work when their home becomes live or stops being so.
#[derive(Debug, Default)]
pub(crate) struct Residents {
    pub whens: Handlers,
    pub everys: Handlers,
}

#[derive(Debug, Default)]
pub(crate) struct BehaviorKind {
    pub residents: Residents,
    pub states: Vec<StateKind>,
    pub member_width: usize,
    /// The places of the arguments that its `running` fact has.
    pub fact_places: Vec<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct StateKind {
    pub residents: Residents,
    pub on_enter: Handlers,
    pub on_exit: Handlers,
    /// Nothing but its `enter` and its timer is needed to enter it, and nothing to leave it.
    pub is_simple: bool,
    /// These repeat the state's own, so that a change of state looks in one place.
    pub enter: Option<RoutineId>,
    pub done: Option<RoutineId>,
    pub duration: Option<RoutineId>,
    pub span: Span,
    /// How `done` ends unless it says otherwise.
    pub next: Ending,
}

impl Kind {
    pub fn new(library: &Library<State>, id: AgentTypeId) -> Kind {
        let (program, theory, world) = (library.program(), library.theory(id), library.theory(WORLD));
        let ty = &program.agent_types[id];
        let mut priorities: Vec<i64> = ty.lists.iter().map(|list| list.priority).collect();
        priorities.sort_unstable();
        priorities.dedup();
        let rank =
            |priority| (priorities.len() - priorities.partition_point(|&other| other <= priority)) as Rank;
        let states = ty.behaviors.iter().flat_map(|behavior| &behavior.states).map(|state| state.fact);
        let mut facts = ty
            .lists
            .iter()
            .filter_map(|list| list.fact)
            .chain(ty.roles.iter().map(|role| role.fact))
            .chain(states);
        let mut kind = Kind {
            on_event: vec![Handlers::new(); program.events.len()],
            defers: vec![Handlers::new(); program.events.len()],
            on_activate: vec![Handlers::new(); ty.lists.len()],
            on_deactivate: vec![Handlers::new(); ty.lists.len()],
            ranks: ty.lists.iter().map(|list| rank(list.priority)).collect(),
            own_rank: rank(0),
            on_milestone: vec![Default::default(); ty.roles.len()],
            behaviors: (0..ty.behaviors.len())
                .map(|behavior| BehaviorKind::new(program, ty, behavior))
                .collect(),
            has_ranks: priorities.len() > 1,
            reasons: !theory.is_trivial(),
            has_facts: facts.any(|fact| theory.carries(fact) || world.carries(fact)),
            is_quiet: id != WORLD && !theory.is_seen() && !ty.usage.lists_seen,
            is_registered: theory.is_seen() || !world.is_trivial(),
            relations: (0..program.predicates.len())
                .filter(|&id| program.predicates[id].kind == PredicateKind::Relation)
                .collect(),
            seen_seqs: seen_seqs(program, ty, theory.attribute_offsets()),
            ..Kind::default()
        };
        (0..ty.handlers.len()).for_each(|handler| kind.add(ty, handler));
        let sole = |handlers: &Handlers| match handlers[..] {
            [only] if kind.permanent.contains(only) => Some(ty.handlers[only].routine),
            _ => None,
        };
        kind.sole_handlers = kind.on_event.iter().map(sole).collect();
        for (behavior, declared) in kind.behaviors.iter_mut().zip(&ty.behaviors) {
            for (state, declared) in behavior.states.iter_mut().zip(&declared.states) {
                let Residents { whens, everys } = &state.residents;
                state.is_simple = [whens, everys, &state.on_enter, &state.on_exit]
                    .iter()
                    .all(|handlers| handlers.is_empty())
                    && declared.exit.is_none()
                    && declared.runs.is_none()
                    && !kind.has_facts;
            }
        }
        kind
    }

    fn add(&mut self, ty: &AgentType, id: HandlerId) {
        let handler = &ty.handlers[id];
        let is_permanent = matches!(&handler.home, Home::Lists(lists) if lists.contains(&OWN_LIST));
        self.permanent.set(id, is_permanent);
        let residents = match handler.home {
            Home::Lists(_) => &mut self.residents,
            Home::Behavior(behavior) => &mut self.behaviors[behavior].residents,
            Home::State(behavior, state) => &mut self.behaviors[behavior].states[state].residents,
        };
        match &handler.trigger {
            Trigger::When { .. } if is_permanent => {}
            Trigger::When { .. } => residents.whens.push(id),
            Trigger::Every { .. } => residents.everys.push(id),
            Trigger::Event(event) => self.on_event[*event].push(id),
            Trigger::Defer(event) => self.defers[*event].push(id),
            Trigger::Start => self.on_start.push(id),
            Trigger::Enter(states) => {
                states.iter().for_each(|&(b, s)| self.behaviors[b].states[s].on_enter.push(id))
            }
            Trigger::Exit(states) => {
                states.iter().for_each(|&(b, s)| self.behaviors[b].states[s].on_exit.push(id))
            }
            Trigger::Role(role, milestone) => self.on_milestone[*role][*milestone as usize].push(id),
            Trigger::Activate(list) => self.on_activate[*list].push(id),
            Trigger::Deactivate(list) => self.on_deactivate[*list].push(id),
        }
    }

    pub fn hooks(&self, role: RoleId, milestone: Milestone) -> &[HandlerId] {
        &self.on_milestone[role][milestone as usize]
    }
}

impl StateKind {
    fn new(states: &[ir::State], id: usize) -> Self {
        let ir::State { enter, done, duration, span, .. } = states[id];
        let next = if id + 1 == states.len() { Ending::FINISH } else { Ending::goto(id + 1) };
        StateKind { enter, done, duration, span, next, ..StateKind::default() }
    }
}

impl BehaviorKind {
    fn new(program: &Program, ty: &AgentType, id: BehaviorId) -> Self {
        let (behavior, mut fact_places, mut width) = (&ty.behaviors[id], Vec::new(), 0);
        for parameter in &ty.roles[behavior.role].parameters {
            let places = width..width + program.width(&parameter.ty);
            width = places.end;
            fact_places.extend(places.filter(|_| !program.holds_sequence(&parameter.ty)));
        }
        BehaviorKind {
            residents: Residents::default(),
            states: (0..behavior.states.len()).map(|state| StateKind::new(&behavior.states, state)).collect(),
            member_width: width + program.fields_width(&behavior.variables),
            fact_places,
        }
    }
}

fn seen_seqs(program: &Program, ty: &AgentType, offsets: &[usize]) -> Vec<usize> {
    let places = |&attribute: &usize| {
        let (_, places) =
            places_where(program, [&ty.attributes[attribute].ty], |ty| matches!(ty, Type::Seq(_)));
        places.into_iter().map(move |place| offsets[attribute] + place)
    };
    ty.usage.seen.iter().flat_map(places).collect()
}

/// The behavior that plays a role while these lists are active, and the list that holds it.
#[inline]
pub(crate) fn player(ty: &AgentType, role: RoleId, active: &Bits) -> Option<(ListId, BehaviorId)> {
    ty.roles[role].candidates.iter().copied().find(|(list, _)| active.contains(*list))
}
