//! Runs a case in the engine and in the oracle, and compares them after every instant.

use std::collections::{BTreeMap, BTreeSet};

use tenet_kernel::{Question, Time, Value};

use crate::engine::{Checked, Engine, Log, compare};
use crate::expected::{Expected, Looks, Order, Solutions, WORLD};
use crate::model::*;
use crate::print::join;

/// How much was compared, to show that the comparisons were not idle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub cases: usize,
    /// Those that ended early, because the oracle had worked too hard.
    pub cut_short: usize,
    pub instants: usize,
    /// Comparisons of predicates that have rules, and those of them that had rows.
    pub results: usize,
    pub filled: usize,
    pub firings: usize,
    pub looks: usize,
    pub restores: usize,
}

#[derive(Clone)]
struct Run<'c> {
    case: &'c Case,
    engine: Engine,
    expected: Expected<'c>,
    ids: BTreeMap<String, i64>,
    /// What holds, going by the logs of `when`s and lists.
    reported: Solutions,
    /// The events so far, as a model would send them.
    history: Vec<String>,
}

pub fn trial(case: &Case, effort: u64, tally: &mut Tally) -> Checked {
    let engine = Engine::new(&case.text(), case.check_undo)?;
    let questions = (0..case.predicates.len()).map(|id| engine.prepare(&query(case, id)));
    let questions = questions.collect::<Checked<Vec<_>>>()?;
    let (expected, ids) = (Expected::new(case), BTreeMap::from([("world".into(), WORLD)]));
    let mut run = Run { case, engine, expected, ids, reported: Solutions::new(), history: Vec::new() };
    tally.cases += 1;
    run.follow(&questions, effort, tally).map_err(|error| {
        format!("at {}: {error}\nafter\n  {}\n", run.engine.simulation.now(), run.history.join("\n  "))
    })
}

fn query(case: &Case, id: usize) -> String {
    let predicate = &case.predicates[id];
    let atom = format!("p{id}({})", join(0..predicate.columns.len(), |column| format!("C{column}")));
    if predicate.home == Home::Mote { format!("M is Mote, M believes {atom}") } else { atom }
}

impl<'c> Run<'c> {
    fn follow(&mut self, questions: &[Question], effort: u64, tally: &mut Tally) -> Checked {
        self.instant(0, &[], questions, tally)?;
        let (mut snapshots, mut numbers) = (vec![self.clone()], 0..);
        for step in &self.case.steps {
            if self.expected.effort.get() > effort {
                tally.cut_short += 1;
                break;
            }
            match step {
                Step::Snapshot => snapshots.push(self.clone()),
                Step::Restore(choice) => {
                    *self = snapshots[choice % snapshots.len()].clone();
                    tally.restores += 1;
                }
                Step::Act(halves, blocks) => {
                    let orders =
                        self.expected.cast(blocks.iter().zip(&mut numbers).map(|(block, n)| (n, block)));
                    self.act(self.now() + halves * SECOND / 2, &orders, questions, tally)?;
                }
            }
        }
        Ok(())
    }

    fn now(&self) -> i64 {
        self.engine.simulation.now().0
    }

    fn name_of(&self, id: i64) -> String {
        self.ids.iter().find(|(_, known)| **known == id).map(|(name, _)| name.clone()).unwrap_or_default()
    }

    fn act(&mut self, at: i64, orders: &[Order], questions: &[Question], tally: &mut Tally) -> Checked {
        for Order { number, actor, other, fresh, .. } in orders {
            let (actor, other) = (self.name_of(*actor), self.name_of(*other));
            self.history.push(format!("send Act({number}, {other}, {fresh}) to {actor} after {};", Time(at)));
            let arguments = [Value::Int(*number as i64), Value::Agent(Some(other)), Value::Int(*fresh)];
            self.engine.send("Act", &arguments, &actor, at)?;
        }
        // Stopping just short shows a wake that never came.
        for until in [at - 1, at] {
            while self.now() < until {
                self.instant(until, if until == at { orders } else { &[] }, questions, tally)?;
            }
        }
        Ok(())
    }

    fn instant(
        &mut self,
        until: i64,
        orders: &[Order],
        questions: &[Question],
        tally: &mut Tally,
    ) -> Checked {
        let logs = self.engine.run_instant(until)?;
        self.expected.reason_at(self.now());
        let mut looks = self.expected.carry_out(orders);
        if !orders.is_empty() {
            self.expected.reason_at(self.now());
        }
        // The world settles on what the motes did before it takes its own event.
        let settles_twice = orders.len() > 1 && orders.iter().any(|order| order.actor == WORLD);
        let mut seen = self.read_logs(&logs, settles_twice, tally)?;
        (tally.instants, tally.looks) = (tally.instants + 1, tally.looks + seen.len());
        seen.sort();
        looks.sort();
        compare("what code saw", &seen, &looks)?;
        for (place, rows) in self.expected.standing() {
            let reported = Vec::from_iter(self.reported.get(&place).into_iter().flatten());
            compare(format_args!("reader {} of {}", place.1, place.0), &reported, &Vec::from_iter(&rows))?;
        }
        questions.iter().enumerate().try_for_each(|(id, question)| self.observe(id, question, tally))
    }

    /// Applies the firings to what is reported, and gives the looks.
    fn read_logs(&mut self, logs: &[Log], settles_twice: bool, tally: &mut Tally) -> Checked<Looks> {
        let blueprint = self.engine.simulation.blueprint().clone();
        let (births, others): (Vec<_>, Vec<_>) = logs.iter().partition(|log| log.text.starts_with("born "));
        for log in births {
            let id = self.number(&log.text["born ".len()..])?;
            self.ids.insert(blueprint.name_of(log.agent), id);
        }
        let (mut looks, mut fired) = (Looks::new(), BTreeSet::new());
        for Log { tag, agent, text } in others {
            let (sign, words) = text.split_at(1);
            let numbers = words.split_whitespace().map(|word| self.number(word)).collect::<Checked<Row>>()?;
            let (who, reader, row) =
                (self.ids[&blueprint.name_of(*agent)], numbers[0] as usize, numbers[1..].to_vec());
            if sign == "=" {
                looks.push((who, reader, row));
                continue;
            }
            let is_first = fired.insert((*tag, who, reader, row.clone())) || (who == WORLD && settles_twice);
            if !self.fire(who, reader, row, sign == "+") || !is_first {
                return Err(format!("{who} fired `{text}` without cause"));
            }
            tally.firings += 1;
        }
        Ok(looks)
    }

    /// Says whether that is news.
    fn fire(&mut self, who: i64, reader: usize, row: Row, holds: bool) -> bool {
        for inner in
            self.case.readers.iter().filter(|inner| !holds && inner.reading == Reading::When(Some(reader)))
        {
            self.reported.remove(&(who, inner.id));
        }
        let rows = self.reported.entry((who, reader)).or_default();
        if holds { rows.insert(row) } else { rows.remove(&row) }
    }

    /// An int, or a mote's id.
    fn number(&self, word: &str) -> Checked<i64> {
        word.parse().ok().or_else(|| self.ids.get(word).copied()).ok_or_else(|| format!("who is `{word}`?"))
    }

    fn observe(&mut self, id: usize, question: &Question, tally: &mut Tally) -> Checked {
        let number = |run: &Self, value: &Value| match value {
            Value::Int(number) => Ok(*number),
            mote => run.number(&mote.to_string()),
        };
        let answer = self.engine.ask(question)?;
        let found = answer.iter().map(|row| row.iter().map(|value| number(self, value)).collect());
        let mut found = found.collect::<Checked<Vec<Row>>>()?;
        found.sort();
        let expected: Vec<Row> = match self.case.predicates[id].home {
            Home::World => self.expected.world.visible[id].iter().cloned().collect(),
            Home::Mote => (self.expected.motes.values())
                .flat_map(|mote| mote.visible[id].iter().map(|row| [&[mote.id], &row[..]].concat()))
                .collect(),
        };
        if self.case.rules.iter().any(|rule| rule.predicate == id) {
            tally.results += 1;
            tally.filled += usize::from(!expected.is_empty());
        }
        compare(format_args!("p{id}"), &found, &expected)
    }
}
