//! The changes that a case goes through.

use super::Builder;
use crate::model::*;

impl Builder<'_> {
    pub fn add_steps(&mut self, count: usize) {
        for _ in 0..count {
            let step = match self.dice.below(12) {
                0 => Step::Snapshot,
                1 => Step::Restore(self.dice.below(8)),
                _ => {
                    let blocks = if self.plan.has_others { self.dice.between(1, 3) } else { 1 };
                    Step::Act(1 + self.dice.int(2), (0..blocks).map(|_| self.block()).collect())
                }
            };
            self.case.steps.push(step);
        }
    }

    pub fn mote(&mut self) -> Mote {
        Mote { is_big: self.dice.percent(30), attributes: std::array::from_fn(|index| self.attribute(index)) }
    }

    /// The last one stays small, to serve as a radius.
    fn attribute(&mut self, index: usize) -> i64 {
        self.dice.int(if index == ATTRIBUTES - 1 { self.plan.domain.min(7) } else { self.plan.domain })
    }

    fn block(&mut self) -> Block {
        let home = if self.plan.has_others {
            self.dice.pick(&[Home::World, Home::Mote, Home::Mote])
        } else {
            self.plan.homes[0]
        };
        let crowd =
            if self.dice.percent(15) { self.case.motes.len() } else { 1 + self.case.motes.len() / 20 };
        let count = if self.dice.percent(10) {
            8 * self.plan.domain.min(8) as usize
        } else {
            self.dice.between(1, 4)
        };
        let mut changes: Vec<_> = (0..count).map(|_| self.change(home)).collect();
        if self.plan.has_others && home == Home::Mote && crowd < 12 && self.dice.percent(12) {
            changes.push(Change::Die);
        }
        changes.extend(
            (!matches!(changes.last(), Some(Change::Die)) && self.dice.percent(40)).then_some(Change::Look),
        );
        let is_bulky = count > 4 || crowd > 3;
        changes.retain(|change| !(is_bulky && matches!(change, Change::Spawn(_))));
        changes.retain(|change| !(count > 4 && matches!(change, Change::Look) && self.dice.percent(70)));
        let actors = (0..self.dice.between(1, crowd)).map(|_| self.dice.below(1000)).collect();
        Block { home, actors, other: self.dice.below(1000), changes }
    }

    fn change(&mut self, home: Home) -> Change {
        let predicates = &self.case.predicates;
        let own: Vec<usize> = (0..predicates.len()).filter(|&id| predicates[id].home == home).collect();
        let stored: Vec<usize> =
            self.case.facts.iter().map(|(id, _)| *id).filter(|id| own.contains(id)).collect();
        let predicate =
            self.dice.pick_any(&stored).filter(|_| self.dice.percent(60)).or(self.dice.pick_any(&own));
        let moves = if self.plan.has_others { 8 } else { 2 };
        match (self.dice.below(18 + moves), predicate) {
            (0..9, Some(id)) => {
                let expires = home == Home::Mote && self.plan.has_clock && self.dice.percent(40);
                Change::Store(id, self.arguments(id, home, 0), expires.then(|| 1 + self.dice.int(6)))
            }
            (9..16, Some(id)) => {
                let wildcards = self.dice.pick(&[0, 0, 30, 60]);
                Change::Remove(id, self.arguments(id, home, wildcards))
            }
            (16, _) => Change::Look,
            (17, _) if self.plan.has_others => Change::Spawn(self.mote()),
            _ => {
                let index = self.dice.below(ATTRIBUTES);
                Change::Set(index, self.attribute(index))
            }
        }
    }

    /// Often those of a fact that the case starts with, so that removing it does something.
    fn arguments(&mut self, id: usize, home: Home, wildcards: usize) -> Vec<Argument> {
        let given: Vec<&Row> =
            self.case.facts.iter().filter(|fact| fact.0 == id).map(|fact| &fact.1).collect();
        let given = self.dice.pick_any(&given).filter(|_| self.dice.percent(50));
        let argument = |(column, ty): (usize, &Type)| match ty {
            _ if self.dice.percent(wildcards) => Argument::Any,
            Type::Mote if home == Home::Mote && self.dice.percent(30) => Argument::Me,
            Type::Mote => Argument::Other,
            _ => Argument::Int(given.map_or(self.dice.int(self.plan.domain), |row| row[column])),
        };
        self.case.predicates[id].columns.iter().enumerate().map(argument).collect()
    }
}
