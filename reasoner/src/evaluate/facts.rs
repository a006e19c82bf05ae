//! Changes that come from outside the rules.

use std::collections::BTreeMap;

use tenet_kb::{Delta, FOREVER, Pattern, Slot, Stamp, Table, Word};
use tenet_lang::Span;
use tenet_lang::ir::{AgentTypeId, PredicateId, PredicateKind, WORLD};

use crate::fault::{Fault, Outcome};
use crate::host::{Host, Output};
use crate::library::Library;
use crate::machine::Machine;
use crate::roster::{NONE, THE_WORLD};
use crate::theory::Theory;
use crate::values::Values;

/// Where the changes to a table of stored facts are noted.
struct Log<'a> {
    delta: Option<&'a mut Delta>,
    traced: Option<&'a mut Vec<(Values, bool)>>,
    timing_changed: &'a mut bool,
}

impl Log<'_> {
    #[inline]
    fn note(&mut self, row: &[Word], held: bool) {
        *self.timing_changed |= Stamp::split(row).1.until != FOREVER;
        if let Some(delta) = &mut self.delta {
            delta.note(row, held);
        }
        if let Some(traced) = &mut self.traced {
            traced.push((Values::of_words(row), held));
        }
    }
}

impl<H: Host> Machine<H> {
    /// Stores a fact in the running agent's knowledge.
    pub fn store(
        &mut self,
        library: &Library<H>,
        predicate: PredicateId,
        fact: &[Word],
        stamp: Stamp,
    ) -> Outcome<()> {
        let span = library.program().predicates[predicate].span;
        self.store_in(library, library.theory(self.agent_type()), predicate, fact, stamp, span)
    }

    #[inline(always)]
    pub(crate) fn store_in(
        &mut self,
        library: &Library<H>,
        theory: &Theory,
        predicate: PredicateId,
        fact: &[Word],
        stamp: Stamp,
        span: Span,
    ) -> Outcome<()> {
        let place = &theory.places[predicate];
        let is_dead =
            |&party: &usize| !matches!(fact[party], NONE | THE_WORLD) && !self.host.is_alive(fact[party]);
        if self.host.mind().me == THE_WORLD && place.parties.iter().any(is_dead) {
            return Ok(());
        }
        let (slot, shape) = place.stored.as_ref().ok_or_else(|| kept_by_the_kernel(span))?;
        self.change_stored(library, theory, *slot, |table, mut log| {
            table.store(shape, fact, stamp, |row, held| log.note(row, held));
            if stamp.until <= stamp.at {
                table.expire(stamp.at, |row, held| log.note(row, held));
            }
        })?;
        self.check_size(self.host.mind().beliefs.knowledge.table(*slot).rows().len(), span)
    }

    #[inline(always)]
    pub(crate) fn forget_in(
        &mut self,
        library: &Library<H>,
        theory: &Theory,
        predicate: PredicateId,
        pattern: &Pattern,
        values: &[Word],
    ) -> Outcome<()> {
        let Some(slot) = theory.stored(predicate) else { return Ok(()) };
        self.change_stored(library, theory, slot, |table, mut log| {
            table.forget(pattern, values, |row, held| log.note(row, held))
        })
    }

    /// Removes the stored facts whose words at the places `given` are `values`.
    pub fn forget(
        &mut self,
        library: &Library<H>,
        predicate: PredicateId,
        given: &[usize],
        values: &[Word],
    ) -> Outcome<()> {
        let theory = library.theory(self.agent_type());
        self.forget_in(
            library,
            theory,
            predicate,
            &Pattern::new(given, theory.places[predicate].width()),
            values,
        )
    }

    /// Carries out a [`crate::Content::Remove`].
    pub fn remove_posted(
        &mut self,
        library: &Library<H>,
        predicate: PredicateId,
        posted: &[Word],
    ) -> Outcome<()> {
        let place = &library.theory(self.agent_type()).places[predicate];
        let (flags, values) = posted.split_at(place.offsets.len() - 1);
        self.forget(
            library,
            predicate,
            &place.words_of((0..flags.len()).filter(|&column| flags[column] != 0)),
            values,
        )
    }

    /// Takes in the passing of time: expiry, and the flips of conditions on `now`. Says whether a fact expired.
    pub fn tick(&mut self, library: &Library<H>) -> Outcome<bool> {
        let (theory, now, mut expired) = (library.theory(self.agent_type()), self.now, false);
        for slot in 0..self.host.mind().beliefs.knowledge.tables().len() {
            if self.host.mind().beliefs.knowledge.table(slot).next_expiry() <= now {
                self.change_stored(library, theory, slot, |table, mut log| {
                    table.expire(now, |row, held| log.note(row, held))
                })?;
                expired = true;
            }
        }
        self.ring_alarms(library);
        self.timing_changed = true;
        Ok(expired)
    }

    #[inline(always)]
    fn change_stored(
        &mut self,
        library: &Library<H>,
        theory: &Theory,
        slot: Slot,
        change: impl FnOnce(&mut Table, Log<'_>),
    ) -> Outcome<()> {
        if slot >= self.host.mind().beliefs.knowledge.tables().len() {
            self.carry_everything(library);
        }
        let (info, work) = (&theory.tables[slot], self.work.get_or_insert_default());
        if work.warmed.replace((self.host.mind().me, slot)) != Some((self.host.mind().me, slot)) {
            let knowledge = &self.host.mind().beliefs.knowledge;
            knowledge.table(slot).warm();
            info.companions.iter().for_each(|&other| knowledge.table(other).warm());
        }
        let log = Log {
            delta: info.is_followed().then(|| work.delta(slot, info.width)),
            traced: self.tracing.then_some(&mut self.traced),
            timing_changed: &mut self.timing_changed,
        };
        change(self.host.mind_mut().beliefs.knowledge.table_mut(slot), log);
        if self.tracing { self.emit_traced(info.predicate) } else { Ok(()) }
    }

    #[cold]
    fn carry_everything(&mut self, library: &Library<H>) {
        self.host.mind_mut().beliefs = library.completed(self.agent_type(), &self.host.mind().beliefs);
    }

    #[cold]
    fn emit_traced(&mut self, predicate: PredicateId) -> Outcome<()> {
        self.traced.drain(..).try_for_each(|(row, held)| {
            self.host.emit(Output::Stored { predicate, row, held }, Span::default())
        })
    }

    /// Sets a fact that the kernel keeps, if the running agent reads such.
    #[inline]
    pub fn set_kernel_fact(
        &mut self,
        library: &Library<H>,
        predicate: PredicateId,
        row: &[Word],
        holds: bool,
    ) {
        let theory = library.theory(self.agent_type());
        if theory.carries(predicate) {
            self.set_row(theory, theory.visible(predicate), row, holds);
        }
    }

    pub(super) fn set_row(&mut self, theory: &Theory, slot: Slot, row: &[Word], holds: bool) {
        let changed = self.host.mind_mut().beliefs.knowledge.table_mut(slot).change(row, holds);
        if changed && theory.tables[slot].is_followed() {
            self.work().delta(slot, row.len()).note(row, holds);
        }
    }

    /// If the world is running, lets it know at once of an agent that it has spawned.
    pub(crate) fn welcome(&mut self, library: &Library<H>, agent: Word, agent_type: AgentTypeId) {
        if self.host.mind().me == THE_WORLD {
            self.set_living(library, agent, agent_type, true);
        }
    }

    /// Tells the world of a birth or a death.
    pub fn set_living(&mut self, library: &Library<H>, agent: Word, agent_type: AgentTypeId, lives: bool) {
        let program = library.program();
        for &predicate in &library.theory(WORLD).censuses {
            if let PredicateKind::Living(wide) = program.predicates[predicate].kind
                && (wide == WORLD || program.is_subtype(agent_type, wide))
            {
                self.set_kernel_fact(library, predicate, &[agent], lives);
            }
        }
    }

    /// Tells an agent of a row that one of the world's tables has gained or lost.
    pub fn world_changed(&mut self, library: &Library<H>, table: Slot, row: &[Word], added: bool) {
        if let Some(&channel) = library.theory(self.agent_type()).world_channels.get(&table) {
            self.work().delta(channel, row.len()).note(row, added);
        }
    }

    /// Tells the running agent that another's appearance changed in the world's last step.
    pub fn sighted(&mut self, library: &Library<H>, agent: Word) {
        let theory = library.theory(self.agent_type());
        if theory.follows_appearances() {
            self.work().delta(theory.sightings, 1).note(&[agent], true);
        }
    }

    /// Brings what agents read of the world up to date, and gives its net changes since the last call.
    pub fn publish(&mut self, library: &Library<H>) -> Outcome<BTreeMap<Slot, Delta>> {
        let theory = library.theory(WORLD);
        self.demand_all(library, &theory.published_strata)?;
        let mut published = std::mem::take(&mut self.work().published);
        published.iter_mut().for_each(|(&slot, delta)| delta.make_net(theory.tables[slot].identity));
        Ok(published)
    }
}

#[cold]
fn kept_by_the_kernel(span: Span) -> Fault {
    Fault::new("the kernel keeps these facts, so they cannot be stored", span)
}
