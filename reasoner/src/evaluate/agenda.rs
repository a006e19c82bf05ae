//! What the reasoner tells the kernel to fire: switches, and the solutions of `when`s.

use tenet_kb::{Delta, Row, Rows, Word};
use tenet_lang::ir::{self, HandlerId, ListId};

use crate::bits::Bits;
use crate::compile::{Compiled, Compiler, Mode};
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::{Env, Machine, code};
use crate::theory::{Theory, Trigger};
use crate::values::Values;

/// The solutions that have begun or stopped to hold and have not been dealt with, by trigger.
#[derive(Default)]
pub(super) struct Agenda {
    turns: Vec<Turns>,
    busy: Bits,
}

/// A change and its undoing cancel out.
struct Turns {
    begun: Rows,
    ended: Rows,
}

impl Agenda {
    pub fn note(&mut self, trigger: usize, delta: &Delta) {
        let empty = || Turns { begun: Rows::new(delta.added.width()), ended: Rows::new(delta.added.width()) };
        if self.turns.len() <= trigger {
            self.turns.resize_with(trigger + 1, empty);
        }
        let turns = &mut self.turns[trigger];
        if turns.begun.width() != delta.added.width() {
            *turns = empty();
        }
        delta.removed.iter().for_each(|row| _ = turns.begun.remove(row) || turns.ended.insert(row));
        delta.added.iter().for_each(|row| _ = turns.ended.remove(row) || turns.begun.insert(row));
        self.busy.insert(trigger);
    }

    /// Accepts the changes that fire nothing, so that undoing one from now on does fire.
    #[inline(always)]
    fn commit(&mut self, theory: &Theory) {
        if self.is_busy() {
            self.commit_busy(theory);
        }
    }

    fn commit_busy(&mut self, theory: &Theory) {
        for id in self.busy.iter() {
            let Turns { begun, ended } = &mut self.turns[id];
            let (due, idle) = if theory.triggers[id].no_longer { (ended, begun) } else { (begun, ended) };
            if !idle.is_empty() {
                idle.clear();
            }
            self.busy.set(id, !due.is_empty());
        }
    }

    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        !self.busy.is_empty()
    }

    fn due(&mut self, id: usize, trigger: &Trigger) -> &mut Rows {
        if trigger.no_longer { &mut self.turns[id].ended } else { &mut self.turns[id].begun }
    }
}

/// A `when` that must run.
pub struct Due {
    pub handler: HandlerId,
    /// The behavior's instance, or zero.
    pub instance: Word,
    pub solution: Values,
}

impl<H: Host> Machine<H> {
    /// Brings the knowledge base up to date.
    #[inline]
    pub fn reason(&mut self, library: &Library<H>) {
        self.flush(library);
        let theory = library.theory(self.agent_type());
        self.work().agenda.commit(theory);
    }

    /// Whether a list's condition may have changed since the last call.
    #[inline]
    pub fn switches_moved(&mut self, library: &Library<H>) -> Outcome<bool> {
        self.demand_all(library, &library.theory(self.agent_type()).switch_strata)?;
        Ok(std::mem::take(&mut self.work().switches_moved))
    }

    /// Has [`Self::switches_moved`] say yes next time, because a command has moved one.
    pub fn recheck_switches(&mut self) {
        self.work().switches_moved = true;
    }

    /// The position that each list's conditions ask for, where they ask for one.
    pub fn switch_wishes<'a>(&'a self, library: &'a Library<H>) -> impl Iterator<Item = (ListId, bool)> + 'a {
        let knowledge = &self.host.mind().beliefs.knowledge;
        library.theory(self.agent_type()).switches.iter().filter_map(move |switch| {
            let [on, off] = [switch.on, switch.off]
                .map(|slot| slot.is_some_and(|slot| !knowledge.table(slot).rows().is_empty()));
            (on || off || switch.follows).then_some((switch.list, on && !off))
        })
    }

    /// Takes the first `when` that is due: by priority, then as written, then by instance, then by solution.
    #[inline]
    pub fn take_due(
        &mut self,
        library: &Library<H>,
        priority: impl Fn(&H, HandlerId) -> i64,
    ) -> Outcome<Option<Due>> {
        let theory = library.theory(self.agent_type());
        self.demand_all(library, &theory.trigger_strata)?;
        loop {
            let agenda = &mut self.work.get_or_insert_default().agenda;
            agenda.commit(theory);
            if agenda.busy.is_empty() {
                return Ok(None);
            }
            let first = agenda
                .busy
                .iter()
                .min_by_key(|&id| std::cmp::Reverse(priority(&self.host, theory.triggers[id].handler)));
            if let Some(due) = self.take_from(library, theory, first.unwrap_or_default())? {
                return Ok(Some(due));
            }
        }
    }

    /// `None` if the solution is of a spell that has ended.
    fn take_from(&mut self, library: &Library<H>, theory: &Theory, id: usize) -> Outcome<Option<Due>> {
        let trigger = &theory.triggers[id];
        let mut row = Row::from_slice(self.work().agenda.due(id, trigger).iter().next().unwrap_or_default());
        let spell = Row::from_slice(&row[..if trigger.scope.is_some() { 2 } else { 0 }]);
        let knowledge = &self.host.mind().beliefs.knowledge;
        let is_live =
            trigger.scope.as_ref().is_none_or(|scope| knowledge.table(scope.slot).rows().contains(&spell));
        let instance = spell.first().copied().unwrap_or(0);
        if is_live && trigger.orders_late {
            let rivals = self.work().agenda.due(id, trigger).clone();
            row = self.first_by_keys(library, trigger, instance, rivals.matching(&spell))?;
        }
        self.work().agenda.due(id, trigger).remove(&row);
        Ok(is_live.then(|| Due {
            handler: trigger.handler,
            instance,
            solution: Values::of_words(&row[trigger.solution..]),
        }))
    }

    fn first_by_keys<'r>(
        &mut self,
        library: &Library<H>,
        trigger: &Trigger,
        instance: Word,
        rows: impl Iterator<Item = &'r [Word]>,
    ) -> Outcome<Row> {
        let agent_type = self.agent_type();
        let keys = library
            .plans(agent_type, trigger.stratum)
            .keys(|| compile_keys(library, agent_type, trigger.handler));
        let members = self.host.members(instance).cloned().unwrap_or_default();
        let mut first: Option<(Values, &[Word])> = None;
        self.reserve(keys.size);
        for row in rows {
            self.put_values(0, &members);
            self.put_values(members.len(), &Values::of_words(&row[trigger.solution..]));
            (keys.code)(self, &Env::new(library))?;
            let ranked = (self.values_at(keys.result, &keys.result_shape), row);
            first = Some(first.filter(|first| *first < ranked).unwrap_or(ranked));
        }
        self.release(keys);
        Ok(first.map(|(_, row)| Row::from_slice(row)).unwrap_or_default())
    }

    /// Begins a spell for which a `when` is live. `spell` is new for this agent.
    pub fn open_scope(&mut self, library: &Library<H>, handler: HandlerId, instance: Word, spell: Word) {
        self.rescope(library, handler, instance, |_| Some(spell));
    }

    pub fn close_scope(&mut self, library: &Library<H>, handler: HandlerId, instance: Word) {
        self.rescope(library, handler, instance, |_| None);
    }

    /// Lets a `when`, if it is live, see its instance's members as they are now.
    pub fn refresh_scope(&mut self, library: &Library<H>, handler: HandlerId, instance: Word) {
        self.rescope(library, handler, instance, |spell| spell);
    }

    fn rescope(
        &mut self,
        library: &Library<H>,
        handler: HandlerId,
        instance: Word,
        spell: impl FnOnce(Option<Word>) -> Option<Word>,
    ) {
        let theory = library.theory(self.agent_type());
        let Some(trigger) = theory.trigger_of[handler].map(|id| &theory.triggers[id]) else { return };
        let Some(scope) = &trigger.scope else { return };
        let old = self
            .host
            .mind()
            .beliefs
            .knowledge
            .table(scope.slot)
            .rows()
            .first(&[instance])
            .map(Row::from_slice);
        let members = self.host.members(instance).map_or(&[][..], Values::words);
        let read = scope.member_places.iter().map(|&place| members[place]);
        let new: Option<Row> = spell(old.as_ref().map(|row| row[1]))
            .map(|spell| [instance, spell].into_iter().chain(read).collect());
        if old != new {
            old.iter().for_each(|row| self.set_row(theory, scope.slot, row, false));
            new.iter().for_each(|row| self.set_row(theory, scope.slot, row, true));
        }
        if scope.has_boxed_members {
            self.work().redo(&[trigger.stratum]);
        }
    }
}

/// Code that takes a `when`'s parameters, and whose result is the keys of its `by`.
pub(super) fn compile_keys<H: Host>(
    library: &Library<H>,
    agent_type: usize,
    handler: HandlerId,
) -> Compiled<H> {
    let handler = &library.program().agent_types[agent_type].handlers[handler];
    let routine = &library.program().routines[handler.routine];
    let by = if let ir::Trigger::When { search, .. } = &handler.trigger { &search.by[..] } else { &[] };
    let mut compiler = Compiler::new(library, Mode::own(agent_type), &routine.locals, &routine.parameters);
    let keys = compiler.arguments(by);
    let (result, result_shape) = (keys.start, keys.shape.clone());
    Compiled {
        result,
        result_shape,
        ..compiler.finish(code(move |m, env| keys.evaluate(m, env).map(|()| 0)))
    }
}
