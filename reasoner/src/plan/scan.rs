//! Atoms, answered from an index.

use tenet_kb::{Order, Rows, STAMP_WIDTH, Slot, Table, Word};
use tenet_lang::ir::{Atom, LocalId, Source, Term, WORLD};

use super::chain::Unpack;
use super::{GO_ON, Link, STOP};
use crate::compile::Compiler;
use crate::evaluate::Past;
use crate::fault::Outcome;
use crate::host::Host;
use crate::machine::{Code, Env, Machine, code};
use crate::watch::Lens;

pub(super) struct Scan {
    origin: Origin,
    /// The slot whose delta gives the table's past.
    channel: Option<Slot>,
    /// `None` for the table's own order.
    order: Option<Order>,
    /// The slots of the words that are looked up.
    pub key: Vec<usize>,
    unpack: Unpack,
}

enum Origin {
    Own(Slot),
    /// With a bit for each word that is looked up.
    World(Slot, u64),
    /// The agent's slot, the atom, and the top of the frame.
    Believer(usize, Atom, usize),
}

impl<H: Host> Compiler<'_, H> {
    /// For each word of an atom's rows: its slot, and whether that has a value.
    pub(super) fn layout(&self, atom: &Atom, unbound: &[LocalId]) -> Vec<Option<(usize, bool)>> {
        let offsets = &self.theory.places[atom.predicate].offsets;
        let widths = offsets.windows(2).map(|pair| pair[1] - pair[0]).chain([1, 1]);
        let terms = atom.terms.iter().chain(atom.stamp.iter().flatten());
        let words = terms.zip(widths).flat_map(|(term, width)| {
            (0..width).map(move |word| match *term {
                Term::Local(local) => Some((self.slots[local] + word, !unbound.contains(&local))),
                Term::Any => None,
            })
        });
        words.collect()
    }

    /// Rows that agree in what is looked up come in the order of the variables `sorted`.
    pub(super) fn scan(&mut self, atom: &Atom, unbound: &[LocalId], sorted: &[LocalId]) -> Scan {
        let (layout, width) = (self.layout(atom, unbound), self.theory.places[atom.predicate].width());
        let given: Vec<usize> =
            (0..width).filter(|&place| matches!(layout[place], Some((_, true)))).collect();
        let place_of = |slot| (0..width).find(|&place| layout[place] == Some((slot, false)));
        let sorted = self.slots_of(sorted).into_iter().filter_map(place_of);
        let order = Order::leading(
            given.iter().copied().chain(sorted),
            width + atom.stamp.map_or(0, |_| STAMP_WIDTH),
        );
        let rest = order
            .columns()
            .enumerate()
            .map(|(at, place)| layout.get(place).copied().flatten().filter(|_| at >= given.len()));
        let (origin, channel) = self.origin(atom, &given);
        Scan {
            origin,
            channel,
            key: given.iter().filter_map(|&place| Some(layout[place]?.0)).collect(),
            unpack: Unpack::new(rest),
            order: (!order.is_natural()).then_some(order),
        }
    }

    fn origin(&self, atom: &Atom, given: &[usize]) -> (Origin, Option<Slot>) {
        match atom.source {
            Source::BeliefsOf(agent) => (Origin::Believer(self.slots[agent], atom.clone(), self.top), None),
            Source::World if self.mode.agent_type != WORLD => {
                let slot = self.library.theory(WORLD).slot_of(atom);
                let given = given.iter().filter(|&&place| place < 64).map(|place| 1 << place).sum();
                (Origin::World(slot, given), self.channel_of(atom))
            }
            _ => (Origin::Own(self.theory.slot_of(atom)), self.channel_of(atom)),
        }
    }
}

impl Scan {
    pub fn takes_every_row(&self) -> bool {
        self.unpack.checks.is_empty()
    }

    pub fn reads_a_believer(&self) -> bool {
        matches!(self.origin, Origin::Believer(..))
    }

    /// Runs `read` on the rows in the scan's order.
    #[inline(always)]
    fn with_rows<H: Host>(
        &self,
        m: &mut Machine<H>,
        env: &Env<H>,
        key: &[Word],
        read: impl Fn(&mut Machine<H>, &Rows) -> Outcome,
    ) -> Outcome {
        match &self.origin {
            Origin::Own(slot) if self.changed_since(env).is_none() => {
                read(m, env.own.table(*slot).ordered(self.order.as_ref()))
            }
            _ => self.with_other_rows(m, env, key, &read),
        }
    }

    #[inline(never)]
    fn with_other_rows<H: Host>(
        &self,
        m: &mut Machine<H>,
        env: &Env<H>,
        key: &[Word],
        read: &dyn Fn(&mut Machine<H>, &Rows) -> Outcome,
    ) -> Outcome {
        let mut held = None;
        self.other_rows(m, env, key, &mut held)?.map_or(Ok(GO_ON), |rows| read(m, rows))
    }

    /// The past and the channel, if the scan is of the past and the table has changed since.
    #[inline(always)]
    fn changed_since<'e, H>(&self, env: &Env<'e, H>) -> Option<(&'e Past<'e>, Slot)> {
        env.past.zip(self.channel).filter(|(past, channel)| past.has_changed(*channel))
    }

    fn other_rows<'r, H: Host>(
        &self,
        m: &mut Machine<H>,
        env: &Env<'r, H>,
        key: &[Word],
        held: &'r mut Option<Rows>,
    ) -> Outcome<Option<&'r Rows>> {
        let order = self.order.as_ref();
        let table = match &self.origin {
            Origin::Own(slot) => env.own.table(*slot),
            &Origin::World(slot, given) => {
                m.note_watch(Lens::Table { slot, given }, &key[..given.count_ones() as usize], env);
                env.world.table(slot)
            }
            Origin::Believer(agent, atom, top) => {
                let agent = m.get(*agent);
                let found = m.above(*top, |m| m.observe(env.library, agent, &[atom.predicate]))?;
                let rows = found
                    .map(|(theory, knowledge)| knowledge.table(theory.slot_of(atom)).ordered(order).clone());
                return Ok(rows.map(|rows| &*held.insert(rows)));
            }
        };
        Ok(Some(self.as_of(table, order, env, held)))
    }

    #[inline]
    fn as_of<'r, H>(
        &self,
        table: &'r Table,
        order: Option<&Order>,
        env: &Env<H>,
        held: &'r mut Option<Rows>,
    ) -> &'r Rows {
        match self.changed_since(env) {
            Some((past, channel)) => held.insert(past.rows(channel, table, order)),
            None => table.ordered(order),
        }
    }

    /// The table, if it is the world's.
    pub fn world_table(&self) -> Option<Slot> {
        if let Origin::World(slot, _) = self.origin { Some(slot) } else { None }
    }

    /// All rows, in the table's own order.
    pub fn whole<H: Host>(&self, env: &Env<H>) -> Rows {
        let table = match &self.origin {
            Origin::World(slot, _) => env.world.table(*slot),
            Origin::Own(slot) => env.own.table(*slot),
            Origin::Believer(..) => unreachable!("beliefs of others get no spatial index"),
        };
        self.as_of(table, None, env, &mut None).clone()
    }

    /// Whether over `count` rows match.
    pub fn exceeds<H: Host>(&self, m: &mut Machine<H>, env: &Env<H>, count: usize) -> Outcome<bool> {
        let key = m.gather(&self.key);
        let more = |rows: &Rows| {
            if key.is_empty() { rows.len() > count } else { rows.matching(&key).nth(count).is_some() }
        };
        Ok(self.with_rows(m, env, &key, |_, rows| Ok(more(rows).into()))? != 0)
    }

    #[inline(always)]
    pub fn run<H: Host>(&self, m: &mut Machine<H>, env: &Env<H>, key: &[Word], next: &Code<H>) -> Outcome {
        self.with_rows(
            m,
            env,
            key,
            #[inline(always)]
            |m, rows| {
                m.effort += 1;
                let mut scan = rows.starting_at(key);
                while let Some(row) = scan.next().filter(|row| tenet_kb::same_words(key, row)) {
                    m.effort += 1;
                    if self.unpack.apply(m, row) {
                        let flow = next(m, env)?;
                        // Without a variable to bind, further rows would only repeat this solution.
                        if flow == STOP || self.unpack.binds.is_empty() {
                            return Ok(flow);
                        }
                    }
                }
                Ok(GO_ON)
            },
        )
    }

    pub fn link<H: Host>(self) -> Link<H> {
        Box::new(move |next| match self.key[..] {
            [] => code(move |m, env| self.run(m, env, &[], &next)),
            [a] => code(move |m, env| self.run(m, env, &[m.get(a)], &next)),
            [a, b] => code(move |m, env| self.run(m, env, &[m.get(a), m.get(b)], &next)),
            _ => code(move |m, env| self.run(m, env, &m.gather(&self.key), &next)),
        })
    }

    /// Adds the number of matching rows to a slot, without reading them.
    pub fn count_into<H: Host>(self, total: usize) -> Code<H> {
        code(move |m, env| {
            let key = m.gather(&self.key);
            self.with_rows(m, env, &key, |m, rows| {
                *m.word_mut(total) += rows.count(&key) as Word;
                Ok(GO_ON)
            })
        })
    }
}
