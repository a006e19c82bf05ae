//! One holder's facts of one predicate, as observers look them up.

use tenet_kb::{Knowledge, Order, Row, Slot, Stamp, Table, Word};
use tenet_lang::ir::{Predicate, PredicateId, WORLD};

use crate::bits::Bits;
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::Machine;
use crate::theory::{Stratum, Theory};

/// For each column, its words or `None` for any.
pub type Outline = Vec<Option<Row>>;

#[derive(Clone, Debug)]
pub struct Holdings<'l> {
    /// What atoms read. Its rows may go on past the fact, with a stamp.
    pub visible: Table,
    pub stored: Option<Table>,
    offsets: &'l [usize],
}

impl<'l> Holdings<'l> {
    pub fn new(theory: &'l Theory, knowledge: &Knowledge, predicate: PredicateId) -> Self {
        Holdings {
            visible: knowledge.table(theory.visible(predicate)).clone(),
            stored: theory.stored(predicate).map(|slot| knowledge.table(slot).clone()),
            offsets: &theory.places[predicate].offsets,
        }
    }

    /// The words of a fact.
    pub fn width(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    pub fn facts(&self) -> impl Iterator<Item = &[Word]> {
        self.visible.rows().iter().map(|row| &row[..self.width()])
    }

    pub fn contains(&self, fact: &[Word]) -> bool {
        self.visible.rows().contains(fact)
    }

    /// `None` for a fact that is not stored.
    pub fn stamp(&self, fact: &[Word]) -> Option<Stamp> {
        self.stored.as_ref()?.rows().first(fact).map(|row| Stamp::split(row).1)
    }

    /// The outline that only this fact fits.
    pub fn outline(&self, fact: &[Word]) -> Outline {
        self.offsets.windows(2).map(|ends| Some(Row::from_slice(&fact[ends[0]..ends[1]]))).collect()
    }

    /// The first fact that fits an outline.
    pub fn first(&self, outline: &Outline) -> Option<Row> {
        self.find(&self.visible, outline, |_| true)
    }

    /// The first fact of one of its tables that fits an outline and passes a test.
    pub(crate) fn find(
        &self,
        table: &Table,
        outline: &Outline,
        test: impl FnMut(&Row) -> bool,
    ) -> Option<Row> {
        let given = (0..outline.len()).filter(|&column| outline[column].is_some());
        let order = Order::leading(given.flat_map(|column| self.places(column)), self.width());
        let key: Row = outline.iter().flatten().flatten().copied().collect();
        let rows = table.ordered(Some(&order).filter(|order| !order.is_natural()));
        rows.matching(&key).map(|row| order.restore(&row[..self.width()])).find(test)
    }

    /// The fact that takes the place of those in an outline, by the predicate's key or its best value.
    pub fn rival(&self, predicate: &Predicate, outline: &Outline) -> Option<Row> {
        let is_shared = |column: usize| match predicate.best {
            Some((best, _)) if predicate.key.is_empty() => column != best,
            _ => predicate.key.contains(&column),
        };
        let competes = predicate.best.is_some() || !predicate.key.is_empty();
        let is_named = (0..outline.len()).all(|column| !is_shared(column) || outline[column].is_some());
        let group = (0..outline.len()).map(|column| outline[column].clone().filter(|_| is_shared(column)));
        (competes && is_named).then(|| self.first(&group.collect()))?
    }

    /// The facts that differ from an outline in the fewest columns, nearest first.
    pub(crate) fn closest(&self, outline: &Outline, count: usize) -> Vec<Row> {
        let mut best: Vec<((usize, u128), &[Word])> = Vec::new();
        for fact in self.facts() {
            let distance = self.distance(outline, fact);
            best.insert(best.partition_point(|(other, _)| *other <= distance), (distance, fact));
            best.truncate(count);
        }
        let fewest = best.first().map(|((columns, _), _)| *columns);
        best.iter()
            .filter(|((columns, _), _)| Some(*columns) == fewest)
            .map(|(_, fact)| (*fact).into())
            .collect()
    }

    /// In how many columns a fact differs from an outline, and by how much in all.
    pub(crate) fn distance(&self, outline: &Outline, fact: &[Word]) -> (usize, u128) {
        let given = outline.iter().enumerate().filter_map(|(column, words)| Some((column, words.as_ref()?)));
        given.fold((0, 0), |(columns, total), (column, words)| {
            let gaps = fact[self.places(column)].iter().zip(words).map(|(a, b)| u128::from(a.abs_diff(*b)));
            let gap: u128 = gaps.sum();
            (columns + usize::from(gap > 0), total + gap)
        })
    }

    fn places(&self, column: usize) -> std::ops::Range<usize> {
        self.offsets[column]..self.offsets[column + 1]
    }
}

impl Theory {
    /// The strata that these predicates depend on, their own included.
    fn upstream<'t>(&'t self, predicates: &[PredicateId]) -> impl Iterator<Item = &'t Stratum> + use<'t> {
        let (mut seen, mut open, mut strata) = (Bits::default(), self.producers(predicates), Vec::new());
        while let Some(id) = open.pop() {
            if !seen.set(id, true) {
                open.extend(&self.strata[id].feeders);
                strata.push(&self.strata[id]);
            }
        }
        strata.into_iter()
    }

    /// Whether a predicate's facts must be the same in two knowledge bases, because they share all that those
    /// follow from. This derives nothing.
    pub fn must_agree(&self, predicate: PredicateId, a: &Knowledge, b: &Knowledge) -> bool {
        let is_shared = |slot: Slot| match (a.tables().get(slot), b.tables().get(slot)) {
            _ if self.tables[slot].producer.is_some() => true,
            (Some(a), Some(b)) => a.is_shared_with(b),
            (a, b) => a.is_none() && b.is_none(),
        };
        let mut strata = self.upstream(&[predicate]);
        is_shared(self.visible(predicate))
            && strata.all(|stratum| !stratum.personal && stratum.inputs.iter().copied().all(is_shared))
    }

    /// Whether the clock can change these predicates without waking their holder, as nothing waits for that.
    pub fn flips_silently(&self, predicates: &[PredicateId]) -> bool {
        self.upstream(predicates).any(|stratum| !stratum.eager && !stratum.alarms.is_empty())
    }

    /// The world's predicates through which these can change while their holder does nothing. `None` if other
    /// agents' attributes can change them too.
    pub fn outside_causes(&self, predicates: &[PredicateId]) -> Option<Vec<PredicateId>> {
        let mut causes = Vec::new();
        for stratum in self.upstream(predicates) {
            (!stratum.reads_others).then_some(())?;
            causes.extend(&stratum.world_predicates);
        }
        Some(causes)
    }
}

impl<H: Host> Machine<H> {
    /// `None` if the holder is not alive. For use while observing.
    pub fn holdings<'l>(
        &mut self,
        library: &'l Library<H>,
        holder: Word,
        predicate: PredicateId,
    ) -> Outcome<Option<Holdings<'l>>> {
        let found = self.observe(library, holder, &[predicate])?;
        Ok(found.map(|(theory, knowledge)| Holdings::new(theory, &knowledge, predicate)))
    }

    /// When the clock may next change an agent's facts of these predicates. For use while observing.
    pub fn next_flip(
        &mut self,
        library: &Library<H>,
        agent: Word,
        predicates: &[PredicateId],
    ) -> Outcome<Option<Word>> {
        let theory = library.theory(library.names.roster().type_of(agent).unwrap_or(WORLD));
        let reads_clock =
            |id: &PredicateId| theory.upstream(&[*id]).any(|stratum| !stratum.alarms.is_empty());
        let predicates: Vec<_> = predicates.iter().copied().filter(reads_clock).collect();
        let Some((_, knowledge)) = self.observe(library, agent, &predicates)? else { return Ok(None) };
        let alarms = theory.upstream(&predicates).flat_map(|stratum| &stratum.alarms);
        let after = [self.now.saturating_add(1)];
        Ok(alarms
            .filter_map(|alarm| Some(knowledge.table(alarm.slot).rows().starting_at(&after).next()?[0]))
            .min())
    }

    /// What every agent of this one's type knows before it starts, with a predicate up to date. If its rules give
    /// each agent something else, nothing is derived. For use while observing.
    pub fn innate(
        &mut self,
        library: &Library<H>,
        agent: Word,
        predicate: PredicateId,
    ) -> Outcome<Knowledge> {
        assert!(self.host.visit(agent), "only the living are asked what they were born with");
        let (agent_type, theory) = (self.agent_type(), library.theory(self.agent_type()));
        let innate = library.completed(agent_type, &library.birthright(agent_type));
        let own = std::mem::replace(&mut self.host.mind_mut().beliefs, innate);
        let is_personal = theory.upstream(&[predicate]).any(|stratum| stratum.personal);
        let strata = if is_personal { Vec::new() } else { theory.producers(&[predicate]) };
        let outcome = self.demand(library, strata.into_iter());
        let innate = std::mem::replace(&mut self.host.mind_mut().beliefs, own);
        self.host.leave();
        outcome.map(|()| innate.knowledge)
    }
}
