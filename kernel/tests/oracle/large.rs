//! Closures of thousands of rows, against a search of the graph.
//!
//! They reach what small cases cannot: tables that are trees, updates that give up, and staging in every
//! packing. Exits lead to ints beyond 32 bits, and only the recursion finds them, so a stage has to widen.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use proptest::prelude::*;
use tenet_kernel::Value;

use crate::engine::{Checked, Engine, compare};
use crate::model::{Row, SECOND};
use crate::print::join;

type Pairs = BTreeSet<(i64, i64)>;

const PLACES: i64 = 80;
const FAR: i64 = 1 << 40;

#[derive(Clone, Copy, Debug)]
pub enum Recursion {
    Linear,
    Halves,
    Mutual,
}

#[derive(Clone, Debug)]
pub enum Edit {
    /// Each of the first places with each of the second.
    Link(Range<i64>, Range<i64>),
    Cut(Range<i64>, Range<i64>),
    /// Gives these places exits, or takes them away.
    Exit(Range<i64>, bool),
    Snapshot,
    Restore,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub recursion: Recursion,
    /// The two ends are repeated to fill this many columns.
    pub width: usize,
    /// Whether `when`s keep the closure up. If not, it is computed for each question.
    pub is_watched: bool,
    pub edits: Vec<Edit>,
}

pub fn edits(most: usize) -> impl Strategy<Value = Vec<Edit>> {
    let span = || {
        (0..PLACES, prop_oneof![3 => 1..3i64, 1 => 3..30i64])
            .prop_map(|(from, len)| from..PLACES.min(from + len))
    };
    // Links that lead upwards keep the graph from becoming one cycle, in which no edit would change anything.
    let upwards = |(a, b): (Range<i64>, Range<i64>)| {
        if a.start <= b.start { Edit::Link(a, b) } else { Edit::Link(b, a) }
    };
    let edit = prop_oneof![
        3 => (span(), span()).prop_map(upwards),
        1 => (span(), span()).prop_map(|(from, to)| Edit::Link(from, to)),
        2 => (span(), span()).prop_map(|(from, to)| Edit::Cut(from, to)),
        2 => span().prop_map(|from| Edit::Cut(from, 0..PLACES)),
        2 => (span(), any::<bool>()).prop_map(|(places, open)| Edit::Exit(places, open)),
        1 => Just(Edit::Snapshot),
        1 => Just(Edit::Restore),
    ];
    prop::collection::vec(edit, 1..most)
}

#[derive(Clone)]
struct Run {
    engine: Engine,
    edges: Pairs,
    exits: BTreeSet<i64>,
    reported: Pairs,
}

impl Graph {
    fn atom(&self, name: &str, ends: [&str; 2]) -> String {
        format!("{name}({})", join(0..self.width, |column| ends[column % 2].into()))
    }

    fn text(&self) -> String {
        let [ab, bc, ac] = [["A", "B"], ["B", "C"], ["A", "C"]].map(|ends| self.atom("reach", ends));
        let recursion = match self.recursion {
            Recursion::Linear => format!("{ac} :- {ab}, edge(B, C)."),
            Recursion::Halves => format!("{ac} :- {ab}, {bc}."),
            Recursion::Mutual => format!("{ac} :- onward(A, C).\n  onward(A, C) :- edge(A, B), {bc}."),
        };
        let whens = format!(
            "when {ab} {{ log \"+ {{A}} {{B}}\"; }}\n  when no longer {ab} {{ log \"- {{A}} {{B}}\"; }}
  when fan(_, 1000) or indirect(-1, _) {{ fail \"there are no such places\"; }}"
        );
        let whens = if self.is_watched { &whens } else { "" };
        format!(
            "event Link(a: int, b: int, c: int, d: int);
event Cut(a: int, b: int, c: int, d: int);
event Open(a: int, b: int);
event Close(a: int, b: int);
fact edge(a: int, b: int);
fact exit(a: int, b: int);
agent Map {{
  {ab} :- edge(A, B).
  {ac} :- {ab}, exit(B, C).
  {recursion}
  fan(A, N) :- edge(A, _), N = count({ab}).
  indirect(A, B) :- {ab}, not edge(A, B).
  {whens}
  on Link(A, B, C, D) {{ for a in A..B {{ for b in C..D {{ believe edge(a, b); }} }} }}
  on Cut(A, B, C, D) {{ for X in A..B, edge(X, Y), Y in C..D {{ forget edge(X, Y); }} }}
  on Open(A, B) {{ for a in A..B {{ believe exit(a, {FAR} + a); }} }}
  on Close(A, B) {{ for a in A..B {{ forget exit(a, _); }} }}
}}
spawn map = Map {{}};"
        )
    }

    /// Gives the most rows that the closure had.
    pub fn trial(&self) -> Checked<usize> {
        let engine = Engine::new(&self.text(), false)?;
        let mut run = Run { engine, edges: Pairs::new(), exits: BTreeSet::new(), reported: Pairs::new() };
        let (mut snapshot, mut most) = (run.clone(), 0);
        let opening = [
            Edit::Exit(70..73, true),
            Edit::Link(60..64, 68..PLACES),
            Edit::Link(0..34, 34..66),
            Edit::Snapshot,
        ];
        for edit in opening.iter().chain(&self.edits) {
            match edit {
                Edit::Snapshot => snapshot = run.clone(),
                Edit::Restore => run = snapshot.clone(),
                _ => {
                    run.apply(edit)?;
                    most =
                        most.max(self.check(&mut run).map_err(|error| format!("after {edit:?}: {error}"))?);
                }
            }
        }
        Ok(most)
    }

    fn check(&self, run: &mut Run) -> Checked<usize> {
        let reach = run.closure();
        if self.is_watched {
            compare("the firings", &Vec::from_iter(&run.reported), &Vec::from_iter(&reach))?;
        }
        let mut fans = BTreeMap::new();
        reach.iter().for_each(|(from, _)| *fans.entry(*from).or_insert(0) += 1);
        run.expect(&self.atom("reach", ["A", "B"]), reach.iter().copied())?;
        run.expect("fan(A, N)", fans)?;
        run.expect("indirect(A, B)", &reach - &run.edges)?;
        Ok(reach.len())
    }
}

impl Run {
    fn apply(&mut self, edit: &Edit) -> Checked {
        let (event, spans) = match edit {
            Edit::Link(from, to) => {
                self.edges.extend(from.clone().flat_map(|a| to.clone().map(move |b| (a, b))));
                ("Link", vec![from, to])
            }
            Edit::Cut(from, to) => {
                self.edges.retain(|(a, b)| !(from.contains(a) && to.contains(b)));
                ("Cut", vec![from, to])
            }
            Edit::Exit(places, open) => {
                self.exits.retain(|place| !places.contains(place));
                self.exits.extend(places.clone().filter(|_| *open));
                (if *open { "Open" } else { "Close" }, vec![places])
            }
            Edit::Snapshot | Edit::Restore => unreachable!("these are no events"),
        };
        let arguments: Vec<_> =
            spans.iter().flat_map(|span| [span.start, span.end]).map(Value::Int).collect();
        let at = self.engine.simulation.now().0 + SECOND;
        self.engine.send(event, &arguments, "map", at)?;
        while self.engine.simulation.now().0 < at {
            self.engine.run_instant(at)?.iter().try_for_each(|log| self.fire(&log.text))?;
        }
        Ok(())
    }

    fn fire(&mut self, text: &str) -> Checked {
        let ends: Row = text.split(' ').filter_map(|word| word.parse().ok()).collect();
        let pair = (ends[0], ends[1]);
        let is_news =
            if text.starts_with('+') { self.reported.insert(pair) } else { self.reported.remove(&pair) };
        if is_news { Ok(()) } else { Err(format!("`{text}` fired without cause")) }
    }

    fn closure(&self) -> Pairs {
        let mut reach = Pairs::new();
        for start in 0..PLACES {
            let (mut open, mut seen) = (vec![start], [false; PLACES as usize]);
            while let Some(place) = open.pop() {
                for &(_, next) in self.edges.range((place, 0)..(place + 1, 0)) {
                    if !std::mem::replace(&mut seen[next as usize], true) {
                        reach.insert((start, next));
                        reach.extend(self.exits.contains(&next).then_some((start, FAR + next)));
                        open.push(next);
                    }
                }
            }
        }
        reach
    }

    fn expect(&mut self, atom: &str, expected: impl IntoIterator<Item = (i64, i64)>) -> Checked {
        let question = self.engine.prepare(&format!("map believes {atom}"))?;
        let found = self.engine.ask(&question)?.into_iter().map(|row| match row[..] {
            [Value::Int(a), Value::Int(b)] => Ok((a, b)),
            _ => Err(format!("{row:?} is not a pair of ints")),
        });
        compare(atom, &found.collect::<Checked<Vec<_>>>()?, &Vec::from_iter(expected))
    }
}
