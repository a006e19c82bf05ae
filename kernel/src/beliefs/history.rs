//! When each belief was gained and lost. A run keeps no such record, so this watches one as it goes.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use tenet_kb::{Knowledge, Row, Stamp, Table, Word};
use tenet_lang::ir::{AgentTypeId, PredicateId};
use tenet_reasoner::{Holdings, Library, Machine, Outcome, THE_WORLD, Time};

use super::{Omitted, Selection, Source, applied, believable, changes};
use crate::record::{AgentId, Applied, Happening, Record};
use crate::simulation::{Bound, Failure, Simulation};
use crate::state::State;

/// An unbroken stretch of time for which an agent held a belief. Renewing it does not break one.
#[derive(Clone, Debug, PartialEq)]
pub struct Spell {
    pub agent: AgentId,
    pub fact: Applied,
    pub source: Source,
    pub gained: Time,
    pub lost: Option<(Time, Loss)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Loss {
    /// By `forget` or `untell`.
    Forgotten,
    Expired,
    /// By this fact, which has its key or is now the best.
    Replaced(Applied),
    /// No rule gives it any more, or the relation has ended.
    Lapsed,
    /// It was stored and gone again within one instant.
    Fleeting,
    Died,
}

/// Follows a traced run. Give it every record, and call [`History::instant`] whenever an instant is complete.
pub struct History {
    selection: Selection,
    predicates: Vec<PredicateId>,
    spells: Vec<Spell>,
    omitted: Omitted,
    followed: BTreeMap<AgentId, Followed>,

    kinds: BTreeMap<AgentTypeId, Kind>,
    /// The agents that have done something in the instant in hand, and what they have stored.
    stirred: BTreeSet<AgentId>,
    stored: Vec<Spell>,
    /// When the clock will change what some agent derives.
    flips: BTreeSet<(Time, AgentId)>,
    /// The run as of the last instant, if such a flip may pass without an instant of its own.
    earlier: Option<Simulation>,
    /// How many agents there were at the start.
    crowd: Option<usize>,
}

struct Followed {
    born: Time,
    /// Its knowledge at the last look.
    knowledge: Knowledge,
    /// For each predicate, as of the last instant: the facts, and the stored ones.
    tables: Vec<(Table, Option<Table>)>,
    /// The spell of each belief, except for innate ones that are left out.
    open: BTreeMap<(PredicateId, Row), usize>,
}

/// What the followed agents of one type have in common.
struct Kind {
    /// For each predicate, what they are born with.
    innate: Vec<Knowledge>,
    /// The world's predicates that their beliefs follow from, or `None` if anything may matter.
    causes: Option<Vec<PredicateId>>,
    /// The tables of those at the last look.
    seen: Vec<Table>,
    flips_silently: bool,
}

impl History {
    /// Turns the run's tracing on. [`super::Extent::Wrong`] leaves out every innate belief that is never lost.
    pub fn new(simulation: &mut Simulation, selection: Selection) -> History {
        simulation.set_tracing(true);
        History {
            selection,
            predicates: believable(simulation.blueprint().program()),
            spells: Vec::new(),
            omitted: Omitted::new(),
            followed: BTreeMap::new(),
            kinds: BTreeMap::new(),
            stirred: BTreeSet::new(),
            stored: Vec::new(),
            flips: BTreeSet::new(),
            earlier: None,
            crowd: None,
        }
    }

    pub fn record(&mut self, record: Record) {
        let Record { agent, happening, .. } = record;
        if !self.selection.agent.map_or(agent != AgentId::WORLD, |wanted| wanted == agent) {
            return;
        }
        self.stirred.insert(agent);
        if let Happening::Belief { fact, held: true, at, from: Some(from), .. } = happening {
            self.stored.push(Spell {
                agent,
                fact,
                source: Source::Agent(from),
                gained: at,
                lost: Some((at, Loss::Fleeting)),
            });
        }
    }

    /// Notes how beliefs have changed since the last instant.
    pub fn instant(&mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        if self.crowd.is_none() {
            self.stirred.extend(self.selection.agents(simulation));
            self.crowd = Some(self.stirred.len());
        }
        self.catch_up(simulation.now())?;
        self.look(simulation)?;
        let may_be_missed = !self.flips.is_empty() && self.kinds.values().any(|it| it.flips_silently);
        self.earlier = may_be_missed.then(|| simulation.clone());
        Ok(())
    }

    /// Looks at each moment before `now` at which only the clock changed something.
    fn catch_up(&mut self, now: Time) -> Result<(), Failure> {
        let Some(mut earlier) = self.earlier.take() else { return Ok(()) };
        let in_hand = (std::mem::take(&mut self.stirred), std::mem::take(&mut self.stored));
        while let Some(&(time, _)) = self.flips.first().filter(|(time, _)| *time < now) {
            earlier.run(Bound::until(Some(time)), &mut drop)?;
            self.look(&mut earlier)?;
        }
        (self.stirred, self.stored) = in_hand;
        Ok(())
    }

    fn look(&mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        while self.flips.first().is_some_and(|(time, _)| *time <= simulation.now()) {
            self.stirred.extend(self.flips.pop_first().map(|(_, agent)| agent));
        }
        simulation.observe(AgentId::WORLD, |m, library| {
            self.stir_the_exposed(m, library)?;
            for agent in std::mem::take(&mut self.stirred) {
                self.follow(m, library, agent)?;
            }
            self.keep_fleeting(m, library)
        })
    }

    /// The spells by when they began and then by agent, and the innate beliefs that were left out.
    pub fn finish(mut self) -> (Vec<Spell>, Omitted) {
        self.spells.sort_by_key(|spell| (spell.gained, spell.agent));
        self.omitted.retain(|_, count| *count > 0);
        (self.spells, self.omitted)
    }

    /// What an agent derives from the world can change while the agent does nothing.
    fn stir_the_exposed(&mut self, m: &mut Machine<State>, library: &Library<State>) -> Outcome<()> {
        for (&agent_type, kind) in &mut self.kinds {
            if kind.is_affected(m, library)? {
                self.stirred.extend(
                    self.followed.keys().filter(|&&agent| m.host.blueprint.type_of(agent) == agent_type),
                );
            }
        }
        Ok(())
    }

    fn follow(&mut self, m: &mut Machine<State>, library: &Library<State>, agent: AgentId) -> Outcome<()> {
        let knowledge = m.host.living(agent.0).map(|it| it.mind.beliefs.knowledge().clone());
        let mut followed = match self.followed.remove(&agent) {
            Some(followed) => followed,
            None if knowledge.is_some() => self.welcome(m, library, agent)?,
            None => return Ok(()),
        };
        let Some(knowledge) = knowledge else {
            followed
                .open
                .values()
                .for_each(|&spell| self.spells[spell].lost = Some((Time(m.now), Loss::Died)));
            return Ok(());
        };
        let theory = library.theory(m.host.blueprint.type_of(agent));
        for index in 0..self.predicates.len() {
            let predicate = self.predicates[index];
            if !theory.must_agree(predicate, &knowledge, &followed.knowledge)
                && let Some(held) = m.holdings(library, agent.0, predicate)?
            {
                let before = std::mem::replace(&mut followed.tables[index], tables(&held));
                self.compare(
                    &mut followed,
                    &Change { library, agent, predicate, held: &held, now: Time(m.now) },
                    before,
                );
            }
        }
        self.flips.extend(m.next_flip(library, agent.0, &self.predicates)?.map(|time| (Time(time), agent)));
        self.followed.insert(agent, Followed { knowledge, ..followed });
        Ok(())
    }

    fn compare(
        &mut self,
        followed: &mut Followed,
        change: &Change,
        (visible, stored): (Table, Option<Table>),
    ) {
        let (held, width) = (change.held, change.held.width());
        let delta = changes(&held.visible, &visible);
        for fact in delta.removed.iter().map(|row| &row[..width]).filter(|it| !held.contains(it)) {
            let stamp = stored.as_ref().and_then(|it| it.rows().first(fact)).map(|row| Stamp::split(row).1);
            self.lose(followed, change, fact, stamp);
        }
        for fact in delta.added.iter().map(|row| &row[..width]).filter(|it| !visible.rows().contains(it)) {
            // A run that is resumed has facts that were stored before the first look.
            let stamp = held.stamp(fact);
            let earlier = stamp.filter(|stamp| followed.born == change.now && *stamp != Stamp::GIVEN);
            self.gain(followed, change, fact, stamp, earlier.map_or(change.now, |stamp| Time(stamp.at)));
        }
    }

    /// Starts an agent off with its innate beliefs.
    fn welcome(
        &mut self,
        m: &mut Machine<State>,
        library: &Library<State>,
        agent: AgentId,
    ) -> Outcome<Followed> {
        let (agent_type, now) = (m.host.blueprint.type_of(agent), Time(m.now));
        let theory = library.theory(agent_type);
        if let Entry::Vacant(unknown) = self.kinds.entry(agent_type) {
            let innate = self.predicates.iter().map(|&predicate| m.innate(library, agent.0, predicate));
            let kind = unknown.insert(Kind {
                innate: innate.collect::<Outcome<_>>()?,
                causes: theory.outside_causes(&self.predicates),
                seen: Vec::new(),
                flips_silently: theory.flips_silently(&self.predicates),
            });
            kind.is_affected(m, library)?;
        }
        let knowledge = library.birthright(agent_type).knowledge().clone();
        let mut followed = Followed { born: now, knowledge, tables: Vec::new(), open: BTreeMap::new() };
        for (index, predicate) in self.predicates.clone().into_iter().enumerate() {
            let held = Holdings::new(theory, &self.kinds[&agent_type].innate[index], predicate);
            followed.tables.push(tables(&held));
            let change = Change { library, agent, predicate, held: &held, now };
            if self.selection.extent.spells_out(&held, self.crowd.unwrap_or(0).max(self.followed.len() + 1)) {
                held.facts()
                    .for_each(|fact| _ = self.gain(&mut followed, &change, fact, held.stamp(fact), now));
            } else {
                *self.omitted_of(&change) += held.visible.rows().len();
            }
        }
        Ok(followed)
    }

    fn gain(
        &mut self,
        followed: &mut Followed,
        change: &Change,
        fact: &[Word],
        stamp: Option<Stamp>,
        gained: Time,
    ) -> usize {
        let Change { library, agent, predicate, .. } = *change;
        let source = Source::of(library.program().predicates[predicate].kind, stamp);
        followed.open.insert((predicate, fact.into()), self.spells.len());
        self.spells.push(Spell {
            agent,
            fact: applied(library, predicate, fact),
            source,
            gained,
            lost: None,
        });
        self.spells.len() - 1
    }

    fn lose(&mut self, followed: &mut Followed, change: &Change, fact: &[Word], stamp: Option<Stamp>) {
        let key = (change.predicate, Row::from_slice(fact));
        let spell = followed.open.get(&key).copied().unwrap_or_else(|| {
            *self.omitted_of(change) -= 1;
            self.gain(followed, change, fact, stamp.map(|_| Stamp::GIVEN), followed.born)
        });
        followed.open.remove(&key);
        self.spells[spell].lost = Some((change.now, change.loss(fact, stamp)));
    }

    fn omitted_of(&mut self, change: &Change) -> &mut usize {
        self.omitted.entry(change.library.program().predicates[change.predicate].name.clone()).or_default()
    }

    /// Keeps those of the instant's stored facts that no look between instants could see.
    fn keep_fleeting(&mut self, m: &mut Machine<State>, library: &Library<State>) -> Outcome<()> {
        let predicates = &library.program().predicates;
        for spell in std::mem::take(&mut self.stored) {
            let Ok(index) =
                self.predicates.binary_search_by_key(&&spell.fact.name, |&id| &predicates[id].name)
            else {
                continue;
            };
            let types = predicates[self.predicates[index]].columns.iter().map(|column| &column.ty);
            let Ok(fact) = library.names.flatten(types.zip(&spell.fact.arguments)) else { continue };
            let stored = m
                .holdings(library, spell.agent.0, self.predicates[index])?
                .and_then(|it| it.stamp(fact.words()));
            self.spells.extend(stored.is_none().then_some(spell));
        }
        Ok(())
    }
}

fn tables(holdings: &Holdings) -> (Table, Option<Table>) {
    (holdings.visible.clone(), holdings.stored.clone())
}

impl Kind {
    fn is_affected(&mut self, m: &mut Machine<State>, library: &Library<State>) -> Outcome<bool> {
        let Some(causes) = &self.causes else { return Ok(true) };
        let mut seen = Vec::new();
        for &predicate in causes {
            let holdings = m.holdings(library, THE_WORLD, predicate)?;
            seen.extend(holdings.into_iter().flat_map(|it| it.stored.into_iter().chain([it.visible])));
        }
        Ok(std::mem::replace(&mut self.seen, seen) != self.seen)
    }
}

/// One agent's facts of one predicate, as they stand after an instant.
struct Change<'a> {
    library: &'a Library<State>,
    agent: AgentId,
    predicate: PredicateId,
    held: &'a Holdings<'a>,
    now: Time,
}

impl Change<'_> {
    /// `stamp` is the one that the fact had.
    fn loss(&self, fact: &[Word], stamp: Option<Stamp>) -> Loss {
        let declared = &self.library.program().predicates[self.predicate];
        let source = Source::of(declared.kind, stamp);
        let is_stored = matches!(source, Source::Given | Source::Agent(_));
        let rival = self.held.rival(declared, &self.held.outline(fact));
        match rival.filter(|_| is_stored || declared.best.is_some()) {
            _ if stamp.is_some_and(|stamp| stamp.until <= self.now.0) => Loss::Expired,
            Some(rival) => Loss::Replaced(applied(self.library, self.predicate, &rival)),
            None if is_stored => Loss::Forgotten,
            None => Loss::Lapsed,
        }
    }
}
