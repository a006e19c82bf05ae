//! Random cases, built layer by layer.

mod condition;
mod crowd;
mod paths;
mod reminders;
mod script;

use condition::{Place, Writer};
pub use crowd::crowd;

use crate::dice::Dice;
use crate::model::*;

/// The rules of one mote or of the world, over ints.
pub fn one_mind(dice: &mut Dice) -> Case {
    let plan = Plan {
        homes: vec![dice.pick(&[Home::Mote, Home::Mote, Home::World])],
        domain: dice.pick(&[3, 4, 4, 5, 5, 8]),
        has_attributes: dice.percent(40),
        has_clock: dice.percent(35),
        has_others: false,
    };
    let motes = dice.between(1, 2);
    Builder::new(dice, plan, motes).layered(4)
}

/// The world's rules over motes that move, die and spawn, and the motes' rules over the world.
pub fn two_worlds(dice: &mut Dice) -> Case {
    let plan = Plan {
        homes: vec![Home::World, Home::Mote],
        domain: dice.pick(&[3, 4]),
        has_attributes: dice.percent(50),
        has_clock: dice.percent(25),
        has_others: true,
    };
    let motes = dice.between(2, 4);
    Builder::new(dice, plan, motes).layered(2)
}

#[derive(Default)]
struct Plan {
    /// Who has rules. Each may read those before.
    homes: Vec<Home>,
    domain: i64,
    has_attributes: bool,
    has_clock: bool,
    has_others: bool,
}

struct Builder<'d> {
    dice: &'d mut Dice,
    plan: Plan,
    case: Case,
    layer: usize,
}

impl<'d> Builder<'d> {
    fn new(dice: &'d mut Dice, plan: Plan, motes: usize) -> Self {
        let case = Case { check_undo: dice.percent(25), ..Case::default() };
        let mut builder = Builder { dice, plan, case, layer: 0 };
        builder.case.motes = (0..motes).map(|_| builder.mote()).collect();
        builder
    }

    fn layered(mut self, most_layers: usize) -> Case {
        for home in self.plan.homes.clone() {
            let first = self.case.predicates.len();
            for _ in 0..self.dice.between(2, 3) {
                let id = self.random_predicate(home, true);
                self.add_facts(
                    id,
                    (self.plan.domain as usize).pow(self.case.predicates[id].columns.len().min(2) as u32),
                );
            }
            for _ in 0..self.dice.between(1, most_layers) {
                self.layer += 1;
                if self.dice.percent(20) { self.add_paths(home) } else { self.add_layer(home) }
            }
            self.layer += 1;
            (first..self.case.predicates.len()).for_each(|id| self.add_readers_of(id));
            (0..self.dice.below(3)).for_each(|_| self.add_random_reader(home));
        }
        if self.plan.homes.contains(&Home::Mote) && self.dice.percent(5) {
            self.add_reminders();
        }
        let steps = self.dice.between(6, 14);
        self.add_steps(steps);
        self.case
    }

    fn declare(&mut self, home: Home, columns: Vec<Type>) -> usize {
        let predicate =
            Predicate { home, is_relation: false, columns, key: Vec::new(), best: None, layer: self.layer };
        self.case.predicates.push(predicate);
        self.case.predicates.len() - 1
    }

    fn random_predicate(&mut self, home: Home, may_rank: bool) -> usize {
        let (width, motes) =
            (self.dice.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3]), if self.plan.has_others { 35 } else { 0 });
        let columns: Vec<_> =
            (0..width).map(|_| if self.dice.percent(motes) { Type::Mote } else { Type::Int }).collect();
        let ints: Vec<_> = (0..width).filter(|&column| columns[column] == Type::Int).collect();
        let best = self.dice.pick_any(&ints).filter(|_| may_rank && self.dice.percent(20));
        // Ties go to the least row, and the oracle does not order spawned motes.
        let may_key = width > 1 && (best.is_none() || ints.len() == width) && self.dice.percent(30);
        let key =
            (0..width).filter(|&column| may_key && Some(column) != best && self.dice.percent(50)).collect();
        let is_relation = home == Home::World && ints.len() < width && self.dice.percent(50);
        let (best, id) = (
            best.map(|column| (column, self.dice.pick(&[Best::Min, Best::Max]))),
            self.declare(home, columns),
        );
        self.case.predicates[id] = Predicate { is_relation, key, best, ..self.case.predicates[id].clone() };
        id
    }

    /// Up to this many, if all columns are ints.
    fn add_facts(&mut self, id: usize, most: usize) {
        let columns = &self.case.predicates[id].columns;
        for _ in (0..self.dice.between(most / 2, most)).filter(|_| !columns.contains(&Type::Mote)) {
            self.case.facts.push((id, columns.iter().map(|_| self.dice.int(self.plan.domain)).collect()));
        }
    }

    fn writer(&mut self, home: Home, recursive: bool) -> Writer<'_> {
        Writer {
            dice: self.dice,
            predicates: &self.case.predicates,
            home,
            layer: self.layer,
            recursive,
            domain: self.plan.domain,
            reads_attributes: self.plan.has_attributes,
            reads_clock: self.plan.has_clock,
            reads_others: self.plan.has_others,
            place: Place::default(),
            next: 0,
        }
    }

    fn add_layer(&mut self, home: Home) {
        let recursive = self.dice.percent(45);
        let members: Vec<_> =
            (0..self.dice.between(1, 2)).map(|_| self.random_predicate(home, !recursive)).collect();
        for &id in &members {
            if self.dice.percent(25) {
                self.add_facts(id, 2);
            }
            for number in 0..self.dice.between(1, 2) + usize::from(recursive) {
                let (head, body) = self.random_rule(id, recursive && number > 0);
                self.add_rule(id, head, body);
            }
        }
    }

    fn random_rule(&mut self, id: usize, recursive: bool) -> (Vec<Expr>, Vec<Literal>) {
        let (predicates, layer) = (&self.case.predicates, self.layer);
        let peers: Vec<_> = (0..predicates.len()).filter(|&peer| predicates[peer].layer == layer).collect();
        let Predicate { home, columns, .. } = predicates[id].clone();
        let (mut writer, mut body) = (self.writer(home, recursive), Vec::new());
        if recursive {
            let peer = writer.dice.pick(&peers);
            body.push(writer.atom_of(peer, true));
        }
        body.extend(writer.condition(if recursive { 1 } else { 3 }));
        (columns.iter().map(|&ty| writer.column(ty, &mut body)).collect(), body)
    }

    fn add_rule(&mut self, predicate: usize, head: Vec<Expr>, body: Vec<Literal>) {
        // A rule at the top level is the world's and the motes' alike, and must be stratified for both.
        let is_common = !self.plan.has_others && self.dice.percent(40);
        self.case.rules.push(Rule { predicate, head, body, is_common, shuffle: self.dice.roll() });
    }

    /// Some predicates are left to observers alone.
    fn add_readers_of(&mut self, id: usize) {
        let Predicate { home, columns, .. } = self.case.predicates[id].clone();
        let named: Vec<_> = (0..columns.len()).collect();
        let reading = match self.dice.below(10) {
            0..5 => Reading::When(None),
            5 => Reading::List,
            6..8 => Reading::Code,
            _ => return,
        };
        self.add_reader(home, reading, named.clone(), vec![Literal::atom(id, variables(named))]);
    }

    fn add_random_reader(&mut self, home: Home) {
        let lists =
            self.case.readers.iter().filter(|reader| reader.home == home && reader.reading == Reading::List);
        let list = self.dice.pick_any(&lists.map(|reader| reader.id).collect::<Vec<_>>());
        let reading =
            self.dice.pick(&[Reading::When(None), Reading::When(list), Reading::List, Reading::Code]);
        let mut writer = self.writer(home, false);
        let (body, bound) = (writer.condition(3), writer.place.bound);
        // The oracle does not read times from logs.
        if reading == Reading::List || bound.iter().all(|(_, ty)| *ty != Type::Time) {
            self.add_reader(home, reading, bound.into_iter().map(|(variable, _)| variable).collect(), body);
        }
    }

    fn add_reader(&mut self, home: Home, reading: Reading, variables: Vec<Variable>, body: Vec<Literal>) {
        let (id, shuffle) = (self.case.readers.len(), self.dice.roll());
        self.case.readers.push(Reader { id, home, reading, variables, body, shuffle });
    }
}
