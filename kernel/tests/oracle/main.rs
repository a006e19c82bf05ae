//! The reasoner against a naive evaluator that shares no code with it, on generated models and changes.
//!
//! A predicate is checked in each way that it can be kept: by `when`s and lists, by code that looks now and
//! then, and for observers alone. `PROPTEST_CASES` sets the number of cases of each test, `PROPTEST_RNG_SEED`
//! picks others, and `--nocapture` shows how much was compared. A failure shrinks, and prints its model.

mod corners;
mod dice;
mod engine;
mod expected;
mod generate;
mod large;
mod model;
mod naive;
mod print;
mod shrink;
mod trial;

use std::cell::{Cell, RefCell};

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::engine::Checked;
use crate::large::{Graph, Recursion};
use crate::shrink::Cases;
use crate::trial::Tally;

/// A case ends early once the oracle has tried this many bindings.
const EFFORT: u64 = 2_000_000;

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(&S::Value) -> Checked) {
    let seeded = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 2000,
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let mut runner = TestRunner::new(proptest::test_runner::contextualize_config(seeded));
    if let Err(failure) = runner.run(&strategy, |case| test(&case).map_err(TestCaseError::fail)) {
        panic!("{failure}");
    }
}

#[expect(clippy::disallowed_macros, reason = "the counts show with --nocapture")]
fn check_cases(cases: u32, generate: fn(&mut dice::Dice) -> model::Case) {
    let tally = RefCell::new(Tally::default());
    check(cases, Cases(generate), |case| trial::trial(case, EFFORT, &mut tally.borrow_mut()));
    let tally = tally.into_inner();
    println!("{tally:?}");
    assert!(2 * tally.filled > tally.results, "most results were empty: {tally:?}");
    assert!(5 * tally.cut_short < tally.cases, "many cases were cut short: {tally:?}");
    assert!(
        4 * tally.firings > tally.instants && tally.looks > 0 && tally.restores > 0,
        "little happened: {tally:?}"
    );
}

#[test]
fn rules_follow_changes_to_one_mind() {
    check_cases(120, generate::one_mind);
}

#[test]
fn rules_follow_agents_and_the_world() {
    check_cases(60, generate::two_worlds);
}

#[test]
fn spatial_indexes_find_what_trying_all_pairs_finds() {
    check_cases(24, generate::crowd);
}

/// Each kind of recursion meets widths that are packed differently.
fn check_closures(recursion: Recursion, widths: [usize; 3]) {
    for (width, is_watched) in widths.into_iter().zip([true, false, true]) {
        let most = Cell::new(0);
        let graphs = large::edits(7).prop_map(move |edits| Graph { recursion, width, is_watched, edits });
        check(1, graphs, |graph| graph.trial().map(|rows| most.set(most.get().max(rows))));
        assert!(most.get() > 1500, "the closure had only {} rows", most.get());
    }
}

#[test]
fn large_linear_closures() {
    check_closures(Recursion::Linear, [2, 3, 8]);
}

#[test]
fn large_non_linear_closures() {
    check_closures(Recursion::Halves, [2, 7, 4]);
}

#[test]
fn large_mutual_closures() {
    check_closures(Recursion::Mutual, [3, 2, 6]);
}
