//! Many small minds: the cost of reasoning again after one fact changes.
//!
//! Neither peer can delete a fact, so both derive a mind's conclusions afresh at each step. They share
//! the simulation below, and run it for a shorter time than Tenet: compare the rates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use datafrog::{Iteration, Relation};
use rand::{Rng, SeedableRng};
use rand_distr::Exp1;
use rand_pcg::Pcg64Mcg;
use serde_json::Value;

use super::SEED;
use crate::tenet::number;
use crate::workload::{Answer, Comparison, Contender, Outcome, Target, Workload};

pub static WORKLOAD: Workload = Workload {
    name: "minds",
    unit: "steps",
    answer: "keen",
    peer_input: None,
    contenders: &[
        Contender::tenet("Tenet", &[("minds", MINDS)], read),
        Contender::peer("datafrog", || Ok(simulate(goal_by_datafrog))),
        Contender::peer("ascent", || Ok(simulate(goal_by_ascent))),
    ],
    judge,
};

const MINDS: u32 = 1000;
const SLOTS: usize = 200;
const PEER_SECONDS: u64 = 300;
const SECOND: u64 = 1_000_000_000;

fn read(output: &Value) -> Result<Answer> {
    Ok(Answer { work: number(output, "/reports/steps")?, value: number(output, "/reports/keen")? })
}

fn judge(outcomes: &[Outcome]) -> Result<Vec<Comparison>> {
    let [tenet, datafrog, ascent] = <&[_; 3]>::try_from(outcomes)?;
    ascent.expect(datafrog.answer.value, 0.0)?;
    // Tenet draws other facts. The difference of two counts has a standard deviation of at most 23.
    tenet.expect(datafrog.answer.value, 90.0)?;
    Ok(vec![
        Comparison::of_rates(tenet, datafrog, Some(Target::AtLeast(4.0))),
        Comparison::of_rates(tenet, ascent, None),
    ])
}

/// Sorted sets, each with the column that the rules join on first.
struct Facts {
    edge: Relation<(u32, u32)>,
    place: Relation<(u32, ())>,
    item_by_place: Relation<(u32, u32)>,
    item_by_kind: Relation<(u32, u32)>,
    wants: Relation<(u32, ())>,
    owned: Relation<(u32, ())>,
}

impl Facts {
    fn new() -> Self {
        Self {
            edge: Vec::new().into(),
            place: Vec::new().into(),
            item_by_place: Vec::new().into(),
            item_by_kind: Vec::new().into(),
            wants: Vec::new().into(),
            owned: Vec::new().into(),
        }
    }

    /// Believes or forgets the fact that a slot makes of two numbers.
    fn set(&mut self, slot: usize, (a, b): (u32, u32), held: bool) {
        match slot {
            0..30 => set_row(&mut self.edge, (a % 20, b % 20), held),
            30 => set_row(&mut self.place, (a % 20, ()), held),
            31..91 => set_row(&mut self.item_by_place, (b % 20, a % 80), held),
            91..151 => set_row(&mut self.item_by_kind, (b % 16, a % 80), held),
            151..160 => set_row(&mut self.wants, (a % 16, ()), held),
            _ => set_row(&mut self.owned, (a % 80, ()), held),
        }
    }
}

fn set_row<T: Ord>(relation: &mut Relation<T>, row: T, held: bool) {
    match (relation.binary_search(&row), held) {
        (Err(index), true) => relation.elements.insert(index, row),
        (Ok(index), false) => drop(relation.elements.remove(index)),
        _ => {}
    }
}

struct Mind {
    slots: [(u32, u32); SLOTS],
    facts: Facts,
    keen: bool,
}

impl Mind {
    fn new(random: &mut Pcg64Mcg, goal: fn(&Facts) -> bool) -> Self {
        let slots = std::array::from_fn(|_| random.r#gen());
        let mut facts = Facts::new();
        slots.iter().enumerate().for_each(|(slot, &numbers)| facts.set(slot, numbers, true));
        Self { slots, keen: goal(&facts), facts }
    }

    fn step(&mut self, random: &mut Pcg64Mcg, goal: fn(&Facts) -> bool) {
        let slot = random.gen_range(0..SLOTS);
        self.facts.set(slot, self.slots[slot], false);
        self.slots[slot] = random.r#gen();
        self.facts.set(slot, self.slots[slot], true);
        self.keen = goal(&self.facts);
    }
}

fn simulate(goal: fn(&Facts) -> bool) -> Answer {
    let random = &mut Pcg64Mcg::seed_from_u64(SEED);
    let delay = |random: &mut Pcg64Mcg| (random.sample::<f64, _>(Exp1) * SECOND as f64) as u64;
    let mut minds: Vec<Mind> = (0..MINDS).map(|_| Mind::new(random, goal)).collect();
    let mut timers: BinaryHeap<_> = (0..minds.len()).map(|mind| Reverse((delay(random), mind))).collect();
    let mut steps = 0.0;
    while let Some(Reverse((now, mind))) = timers.pop()
        && now <= PEER_SECONDS * SECOND
    {
        minds[mind].step(random, goal);
        timers.push(Reverse((now + delay(random), mind)));
        steps += 1.0;
    }
    Answer { work: steps, value: minds.iter().filter(|mind| mind.keen).count() as f64 }
}

fn goal_by_datafrog(facts: &Facts) -> bool {
    let mut iteration = Iteration::new();
    let reach = iteration.variable("reach");
    reach.insert(facts.place.clone());
    while iteration.changed() {
        reach.from_join(&reach, &facts.edge, |_, _, &to| (to, ()));
    }
    let nearby = Relation::from_join(&reach.complete(), &facts.item_by_place, |_, _, &item| (item, ()));
    let useful = Relation::from_join(&facts.wants, &facts.item_by_kind, |_, _, &item| (item, ()));
    let mut candidate = Relation::from_join(&nearby, &useful, |&item, _, _| (item, ()));
    candidate.elements.retain(|item| facts.owned.binary_search(item).is_err());
    candidate.len() >= 5 || {
        let here = Relation::from_join(&facts.place, &facts.item_by_place, |_, _, &item| (item, ()));
        here.iter().any(|item| candidate.binary_search(item).is_ok())
    }
}

fn goal_by_ascent(facts: &Facts) -> bool {
    let unary = |relation: &Relation<(u32, ())>| relation.iter().map(|&(value, ())| (value,)).collect();
    let derived = ascent::ascent_run! {
        relation edge(u32, u32) = facts.edge.to_vec();
        relation place(u32) = unary(&facts.place);
        relation item_by_place(u32, u32) = facts.item_by_place.to_vec();
        relation item_by_kind(u32, u32) = facts.item_by_kind.to_vec();
        relation wants(u32) = unary(&facts.wants);
        relation owned(u32) = unary(&facts.owned);
        relation reach(u32);
        relation nearby(u32);
        relation useful(u32);
        relation candidate(u32);
        relation goal(());

        reach(x) <-- place(x);
        reach(y) <-- reach(x), edge(x, y);
        nearby(i) <-- reach(p), item_by_place(p, i);
        useful(i) <-- wants(k), item_by_kind(k, i);
        candidate(i) <-- nearby(i), useful(i), !owned(i);
        goal(()) <-- agg n = ascent::aggregators::count() in candidate(_), if n >= 5;
        goal(()) <-- place(p), item_by_place(p, i), candidate(i);
    };
    !derived.goal.is_empty()
}
