//! Cases as a proptest strategy: a failing one loses steps, rules, readers, facts and literals.

use proptest::prelude::*;
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;

use crate::dice::Dice;
use crate::model::*;
use crate::print::{Printer, mentions};

#[derive(Debug)]
pub struct Cases(pub fn(&mut Dice) -> Case);

pub struct Shrinking {
    failing: Case,
    /// The simpler case on trial.
    candidate: Option<Case>,
    /// Which of the simpler cases comes next, and how many in a row have passed.
    next: usize,
    passed: usize,
}

impl Strategy for Cases {
    type Tree = Shrinking;
    type Value = Case;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let failing = self.0(&mut Dice(any::<u64>().new_tree(runner)?.current()));
        Ok(Shrinking { failing, candidate: None, next: 0, passed: 0 })
    }
}

impl Shrinking {
    fn propose(&mut self) -> bool {
        let mut simpler = simpler(&self.failing);
        self.candidate =
            (self.passed < simpler.len()).then(|| simpler.swap_remove(self.next % simpler.len()));
        self.candidate.is_some()
    }
}

impl ValueTree for Shrinking {
    type Value = Case;

    fn current(&self) -> Case {
        self.candidate.as_ref().unwrap_or(&self.failing).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(candidate) = self.candidate.take() {
            (self.failing, self.passed) = (candidate, 0);
        }
        self.propose()
    }

    fn complicate(&mut self) -> bool {
        (self.next, self.passed) = (self.next + 1, self.passed + 1);
        self.propose()
    }
}

/// The list without its second half, and without each item.
fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let without = (0..items.len()).rev().map(|index| [&items[..index], &items[index + 1..]].concat());
    (items.len() > 3).then(|| items[..items.len() / 2].to_vec()).into_iter().chain(without).collect()
}

fn simpler(case: &Case) -> Vec<Case> {
    let with = |edit: &dyn Fn(&mut Case)| {
        let mut case = case.clone();
        edit(&mut case);
        case
    };
    let has_its_list = |readers: &Vec<Reader>| {
        let is_there = |list| readers.iter().any(|reader| reader.id == list);
        readers.iter().all(|reader| !matches!(reader.reading, Reading::When(Some(list)) if !is_there(list)))
    };
    let mut cases = Vec::from_iter(case.check_undo.then(|| Case { check_undo: false, ..case.clone() }));
    cases.extend(shorter(&case.steps).into_iter().map(|steps| Case { steps, ..case.clone() }));
    cases.extend(
        shorter(&case.readers)
            .into_iter()
            .filter(has_its_list)
            .map(|readers| Case { readers, ..case.clone() }),
    );
    cases.extend(shorter(&case.rules).into_iter().map(|rules| Case { rules, ..case.clone() }));
    cases.extend(shorter(&case.facts).into_iter().map(|facts| Case { facts, ..case.clone() }));
    cases.extend(
        shorter(&case.motes)
            .into_iter()
            .filter(|left| !left.is_empty())
            .map(|motes| Case { motes, ..case.clone() }),
    );
    for (index, step) in case.steps.iter().enumerate() {
        let Step::Act(halves, blocks) = step else { continue };
        let all = simpler_blocks(blocks).into_iter();
        cases.extend(all.map(|blocks| with(&|case| case.steps[index] = Step::Act(*halves, blocks.clone()))));
    }
    for (index, rule) in case.rules.iter().enumerate() {
        let all = simpler_bodies(&rule.head, &rule.body).into_iter();
        cases.extend(all.map(|body| with(&|case| case.rules[index].body = body.clone())));
    }
    for (index, reader) in case.readers.iter().enumerate() {
        let all = simpler_bodies(&variables(reader.variables.iter().copied()), &reader.body).into_iter();
        cases.extend(all.map(|body| with(&|case| case.readers[index].body = body.clone())));
    }
    cases
}

fn simpler_blocks(blocks: &[Block]) -> Vec<Vec<Block>> {
    let mut all = shorter(blocks);
    for (index, block) in blocks.iter().enumerate() {
        let fewer_changes =
            shorter(&block.changes).into_iter().map(|changes| Block { changes, ..block.clone() });
        let fewer_actors = shorter(&block.actors).into_iter().map(|actors| Block { actors, ..block.clone() });
        let simpler = fewer_changes.chain(fewer_actors);
        all.extend(simpler.map(|block| [&blocks[..index], &[block], &blocks[index + 1..]].concat()));
    }
    all
}

/// The body without each literal that brings in no variable for later ones or the head.
fn simpler_bodies(head: &[Expr], body: &[Literal]) -> Vec<Vec<Literal>> {
    const MOST_VARIABLES: Variable = 100;
    let text = |literals: &[Literal]| Printer::new(Home::Mote, 0).condition(literals);
    let head: String = head.iter().map(|column| Printer::new(Home::Mote, 0).expr(column) + " ").collect();
    let is_needless = |&index: &usize| {
        let (before, own, after) =
            (text(&body[..index]), text(&body[index..=index]), text(&body[index + 1..]));
        let binds =
            |v| mentions(&own, v) && !mentions(&before, v) && (mentions(&after, v) || mentions(&head, v));
        body.len() > 1 && !(0..MOST_VARIABLES).any(binds)
    };
    (0..body.len()).filter(is_needless).map(|index| [&body[..index], &body[index + 1..]].concat()).collect()
}
