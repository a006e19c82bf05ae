//! What the oracle makes of a run: the stored facts and attributes of everyone, as blocks change them.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::model::*;
use crate::naive::{Mind, Rows, Scene};
use crate::print::FIRST_SPAWNED;

/// The world's id among those of the motes.
pub const WORLD: i64 = -1;

/// Solutions, by who holds them and the reader's id.
pub type Solutions = BTreeMap<(i64, usize), Rows>;

/// One run of a block.
pub struct Order<'c> {
    pub block: &'c Block,
    pub number: usize,
    pub actor: i64,
    pub other: i64,
    /// The id of the first mote that it spawns.
    pub fresh: i64,
}

/// What the looks of one round must log: who, the reader and a solution.
pub type Looks = Vec<(i64, usize, Row)>;

#[derive(Clone)]
pub struct Expected<'c> {
    case: &'c Case,
    now: i64,
    pub world: Mind,
    /// The living.
    pub motes: BTreeMap<i64, Mind>,
    /// The dead too.
    everyone: Vec<i64>,
    next_id: i64,
    pub effort: Cell<u64>,
}

fn newborn(case: &Case, id: i64, mote: &Mote) -> Mind {
    let mut mind = Mind { id, is_big: mote.is_big, attributes: mote.attributes, ..Mind::default() };
    mind.stored.resize(case.predicates.len(), BTreeMap::new());
    case.facts.iter().for_each(|(id, row)| store(case, &mut mind, *id, row.clone(), (0, i64::MAX)));
    mind
}

fn store(case: &Case, mind: &mut Mind, id: usize, row: Row, lifetime: (i64, i64)) {
    let Predicate { key, best, .. } = &case.predicates[id];
    if best.is_none() && !key.is_empty() {
        mind.stored[id].retain(|old, _| key.iter().any(|&column| old[column] != row[column]));
    }
    mind.stored[id].insert(row, lifetime);
}

impl<'c> Expected<'c> {
    pub fn new(case: &'c Case) -> Self {
        let motes: BTreeMap<_, _> =
            (0..).zip(&case.motes).map(|(id, mote)| (id, newborn(case, id, mote))).collect();
        let world = newborn(case, WORLD, &Mote { is_big: false, attributes: [1, 2, 3] });
        let everyone = motes.keys().copied().collect();
        Expected { case, now: 0, world, motes, everyone, next_id: FIRST_SPAWNED, effort: Cell::new(0) }
    }

    fn scene(&self, mind: &Mind) -> Scene<'_> {
        let home = if mind.id == WORLD { Home::World } else { Home::Mote };
        Scene {
            case: self.case,
            now: self.now,
            home,
            world: &self.world,
            motes: &self.motes,
            effort: &self.effort,
        }
    }

    /// Lets facts expire, and works out everyone's predicates.
    pub fn reason_at(&mut self, now: i64) {
        self.now = now;
        let tables = self.motes.values_mut().flat_map(|mote| &mut mote.stored);
        tables.for_each(|table| table.retain(|_, (_, until)| *until > now));
        self.world = self.scene(&self.world).reason(&self.world);
        self.motes = self.motes.values().map(|mote| (mote.id, self.scene(mote).reason(mote))).collect();
    }

    fn read(&self, mind: &Mind, reader: &Reader) -> Rows {
        self.scene(mind).solutions(mind, &variables(reader.variables.iter().copied()), &reader.body)
    }

    fn readers(&self, mind: &Mind) -> impl Iterator<Item = &'c Reader> + use<'c> {
        let home = self.scene(mind).home;
        self.case.readers.iter().filter(move |reader| reader.home == home)
    }

    /// The solutions of every live `when`, and an empty one for each active list.
    pub fn standing(&self) -> Solutions {
        let mut standing = Solutions::new();
        for mind in self.motes.values().chain([&self.world]) {
            for reader in self.readers(mind) {
                let rows = match reader.reading {
                    Reading::Code => continue,
                    Reading::When(Some(list)) if standing[&(mind.id, list)].is_empty() => Rows::new(),
                    Reading::When(_) => self.read(mind, reader),
                    Reading::List => self.read(mind, reader).iter().map(|_| Row::new()).collect(),
                };
                standing.insert((mind.id, reader.id), rows);
            }
        }
        standing
    }

    /// Picks who runs which block. Nobody runs two.
    pub fn cast(&mut self, blocks: impl Iterator<Item = (usize, &'c Block)>) -> Vec<Order<'c>> {
        let (living, mut orders) = (self.motes.keys().copied().collect::<Vec<_>>(), Vec::<Order>::new());
        for (number, block) in blocks {
            let other = self.everyone[block.other % self.everyone.len()];
            let motes =
                block.actors.iter().filter_map(|actor| Some(living[actor.checked_rem(living.len())?]));
            for actor in if block.home == Home::World { vec![WORLD] } else { motes.collect() } {
                if orders.iter().all(|order| order.actor != actor) {
                    orders.push(Order { block, number, actor, other, fresh: self.next_id });
                    self.next_id +=
                        block.changes.iter().filter(|c| matches!(c, Change::Spawn(_))).count() as i64;
                }
            }
        }
        orders
    }

    /// One round: the motes act, each seeing the world as it was, and then the world does.
    pub fn carry_out(&mut self, orders: &[Order]) -> Looks {
        let (mut looks, mut next) = (Looks::new(), self.motes.clone());
        for order in orders.iter().filter(|order| order.actor != WORLD) {
            let (mut mind, mut fresh) = (self.motes[&order.actor].clone(), order.fresh..);
            let mut lives = true;
            for change in &order.block.changes {
                match change {
                    Change::Die => lives = false,
                    Change::Spawn(mote) => {
                        next.extend(fresh.next().map(|id| (id, newborn(self.case, id, mote))))
                    }
                    _ => self.change(&mut mind, order, change, &mut looks),
                }
            }
            _ = if lives { next.insert(mind.id, mind) } else { next.remove(&mind.id) };
        }
        self.motes = next;
        for order in orders.iter().filter(|order| order.actor == WORLD) {
            let (mut world, mut fresh) = (self.world.clone(), order.fresh..);
            for change in &order.block.changes {
                match change {
                    Change::Spawn(mote) => {
                        self.motes.extend(fresh.next().map(|id| (id, newborn(self.case, id, mote))))
                    }
                    _ => self.change(&mut world, order, change, &mut looks),
                }
            }
            self.world = world;
        }
        self.take_census();
        looks
    }

    fn take_census(&mut self) {
        let born: Vec<i64> = self.motes.keys().copied().filter(|id| !self.everyone.contains(id)).collect();
        self.everyone.extend(born);
        for (predicate, table) in self.case.predicates.iter().zip(&mut self.world.stored) {
            table.retain(|row, _| {
                !predicate.is_relation || predicate.parties(row).all(|m| self.motes.contains_key(&m))
            });
        }
    }

    fn change(&self, mind: &mut Mind, order: &Order, change: &Change, looks: &mut Looks) {
        let value = |argument: &Argument| match *argument {
            Argument::Int(number) => Some(number),
            Argument::Any => None,
            Argument::Me => Some(order.actor),
            Argument::Other => Some(order.other),
        };
        match change {
            Change::Store(id, arguments, lasts) => {
                let (predicate, row) =
                    (&self.case.predicates[*id], arguments.iter().filter_map(value).collect::<Row>());
                let until = lasts.map_or(i64::MAX, |halves| self.now + halves * SECOND / 2);
                if !predicate.is_relation
                    || predicate.parties(&row).all(|mote| self.motes.contains_key(&mote))
                {
                    store(self.case, mind, *id, row, (self.now, until));
                }
            }
            Change::Remove(id, arguments) => mind.stored[*id].retain(|row, _| {
                arguments
                    .iter()
                    .zip(row)
                    .any(|(argument, held)| value(argument).is_some_and(|given| given != *held))
            }),
            Change::Set(index, value) => mind.attributes[*index] = *value,
            Change::Look => {
                let mind = self.scene(mind).reason(mind);
                for reader in self.readers(&mind).filter(|reader| reader.reading == Reading::Code) {
                    looks.extend(self.read(&mind, reader).into_iter().map(|row| (mind.id, reader.id, row)));
                }
            }
            Change::Spawn(_) | Change::Die => unreachable!("these change who there is"),
        }
    }
}
