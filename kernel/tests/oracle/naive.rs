//! The oracle: every rule is tried on every row, again and again, until nothing changes.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::*;

pub type Rows = BTreeSet<Row>;
type Bindings = Vec<Option<i64>>;

/// When a fact was stored, and when it expires.
pub type Lifetime = (i64, i64);

/// What a mote or the world holds, and by predicate what follows from it.
#[derive(Clone, Default)]
pub struct Mind {
    pub id: i64,
    pub is_big: bool,
    pub attributes: [i64; ATTRIBUTES],
    pub stored: Vec<BTreeMap<Row, Lifetime>>,
    pub visible: Vec<Rows>,
}

/// What a mind sees around itself.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub case: &'a Case,
    pub now: i64,
    pub home: Home,
    pub world: &'a Mind,
    pub motes: &'a BTreeMap<i64, Mind>,
    /// Counts the bindings tried.
    pub effort: &'a Cell<u64>,
}

impl Scene<'_> {
    /// The mind with all of its predicates worked out from nothing.
    pub fn reason(&self, mind: &Mind) -> Mind {
        let predicates = &self.case.predicates;
        let mut mind = Mind { visible: vec![Rows::new(); predicates.len()], ..mind.clone() };
        for layer in predicates.iter().map(|predicate| predicate.layer).collect::<BTreeSet<_>>() {
            let is_member = |&id: &usize| predicates[id].layer == layer && predicates[id].home == self.home;
            let members: Vec<usize> = (0..predicates.len()).filter(is_member).collect();
            self.saturate(&mut mind, &members, None);
            if members.iter().any(|&id| predicates[id].best.is_some()) {
                let winners = mind.visible.clone();
                members.iter().for_each(|&id| mind.visible[id].clear());
                self.saturate(&mut mind, &members, Some(&winners));
            }
        }
        mind
    }

    /// With `winners`, rows whose value is not the best one never enter, so nothing follows from them.
    fn saturate(&self, mind: &mut Mind, members: &[usize], winners: Option<&[Rows]>) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in members {
                let predicate = &self.case.predicates[id];
                let mut rows = mind.visible[id].clone();
                rows.extend(mind.stored[id].keys().cloned());
                for rule in self.case.rules.iter().filter(|rule| rule.predicate == id) {
                    rows.extend(self.solutions(mind, &rule.head, &rule.body));
                }
                rows.retain(|row| {
                    !predicate.is_relation || predicate.parties(row).all(|m| self.motes.contains_key(&m))
                });
                let mut rows = predicate.best_of(rows);
                if let Some(winners) = winners.filter(|_| predicate.best.is_some()) {
                    let standings: BTreeSet<_> =
                        winners[id].iter().map(|row| predicate.standing(row)).collect();
                    rows.retain(|row| standings.contains(&predicate.standing(row)));
                }
                changed |= rows != mind.visible[id];
                mind.visible[id] = rows;
            }
        }
    }

    pub fn solutions(&self, mind: &Mind, head: &[Expr], body: &[Literal]) -> Rows {
        let (search, mut rows) =
            (Search { scene: self, mind, has_sight: self.home == Home::World }, Rows::new());
        search.each(body, &mut Vec::new(), &mut |bound| {
            rows.extend(head.iter().map(|column| search.value(column, bound)).collect::<Option<Row>>());
        });
        rows
    }
}

impl Predicate {
    pub fn parties(&self, row: &[i64]) -> impl Iterator<Item = i64> {
        row.iter().zip(&self.columns).filter(|(_, ty)| **ty == Type::Mote).map(|(mote, _)| *mote)
    }

    /// The group in which a row competes, and a score that is less for better rows.
    fn standing(&self, row: &[i64]) -> (Row, i64) {
        let (best, direction) = self.best.expect("only best values compete");
        let group = (0..row.len()).filter(|c| *c != best && (self.key.is_empty() || self.key.contains(c)));
        (
            group.map(|column| row[column]).collect(),
            if direction == Best::Min { row[best] } else { -row[best] },
        )
    }

    fn best_of(&self, rows: Rows) -> Rows {
        if self.best.is_none() {
            return rows;
        }
        let mut ranked: Vec<_> = rows.into_iter().map(|row| (self.standing(&row), row)).collect();
        ranked.sort();
        ranked.dedup_by(|later, first| later.0.0 == first.0.0);
        ranked.into_iter().map(|(_, row)| row).collect()
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    scene: &'a Scene<'a>,
    mind: &'a Mind,
    has_sight: bool,
}

type Visit<'v> = &'v mut dyn FnMut(&mut Bindings);

fn get(bound: &Bindings, variable: Variable) -> Option<i64> {
    if variable < bound.len() { bound[variable] } else { None }
}

/// Visits with the variable bound to the value, unless it has another.
fn unify(bound: &mut Bindings, variable: Variable, value: i64, visit: Visit) {
    if bound.len() <= variable {
        bound.resize(variable + 1, None);
    }
    let before = bound[variable];
    if before.is_none() || before == Some(value) {
        bound[variable] = Some(value);
        visit(bound);
        bound[variable] = before;
    }
}

fn unify_all(bound: &mut Bindings, variables: &[Variable], values: &[i64], visit: Visit) {
    match variables {
        [] => visit(bound),
        [first, rest @ ..] => {
            unify(bound, *first, values[0], &mut |bound| unify_all(bound, rest, &values[1..], visit))
        }
    }
}

impl Search<'_> {
    fn each(&self, literals: &[Literal], bound: &mut Bindings, visit: Visit) {
        self.scene.effort.set(self.scene.effort.get() + 1);
        match literals {
            [] => visit(bound),
            [first, rest @ ..] => self.literal(first, bound, &mut |bound| self.each(rest, bound, visit)),
        }
    }

    fn literal(&self, literal: &Literal, bound: &mut Bindings, visit: Visit) {
        match literal {
            Literal::Atom(atom) => self.atom(atom, bound, visit),
            Literal::Or(binds, branches) => {
                let mut found = Rows::new();
                for branch in branches {
                    self.each(branch, bound, &mut |bound| {
                        found.insert(
                            binds.iter().map(|&v| get(bound, v).expect("every branch binds")).collect(),
                        );
                    });
                }
                found.iter().for_each(|values| unify_all(bound, binds, values, visit));
            }
            Literal::Bind(variable, value) => {
                self.value(value, bound).into_iter().for_each(|value| unify(bound, *variable, value, visit));
            }
            Literal::Quotient(variable, dividend, divisor) => {
                let operands = self.value(dividend, bound).zip(self.value(divisor, bound));
                let quotient = operands.and_then(|(a, b)| a.checked_div(b));
                quotient.into_iter().for_each(|value| unify(bound, *variable, value, visit));
            }
            Literal::Range(variable, from, to, inclusive) => {
                if let (Some(from), Some(to)) = (self.value(from, bound), self.value(to, bound)) {
                    (from..to + i64::from(*inclusive))
                        .for_each(|value| unify(bound, *variable, value, visit));
                }
            }
            Literal::Is(variable, is_big) => {
                let motes = self.scene.motes.values().filter(|mote| mote.is_big || !is_big);
                motes.for_each(|mote| unify(bound, *variable, mote.id, visit));
            }
            Literal::Sight(body) => Search { has_sight: true, ..*self }.each(body, bound, visit),
            test if self.passes(test, bound) == Some(true) => visit(bound),
            _ => {}
        }
    }

    fn passes(&self, test: &Literal, bound: &mut Bindings) -> Option<bool> {
        let compare =
            |how: &Comparison, a: i64, b: i64| [a < b, a <= b, a > b, a >= b, a == b, a != b][*how as usize];
        Some(match test {
            Literal::Not(body) => {
                let mut holds = false;
                self.each(body, bound, &mut |_| holds = true);
                !holds
            }
            Literal::Compare(how, left, right) => {
                compare(how, self.value(left, bound)?, self.value(right, bound)?)
            }
            Literal::Clock(how, since, seconds) => {
                let since = since.map_or(Some(0), |at| get(bound, at))?;
                compare(how, self.scene.now, since + self.value(seconds, bound)? * SECOND)
            }
            Literal::Near { ends: [from, to], radius, period } => {
                let (radius, mut squared) = (self.value(radius, bound)?, 0);
                for (from, to) in from.iter().zip(to) {
                    let gap = (self.value(from, bound)? - self.value(to, bound)?).abs();
                    squared += period.map_or(gap, |period| (gap % period).min(period - gap % period)).pow(2);
                }
                radius >= 0 && squared <= radius * radius
            }
            _ => unreachable!("the others may bind"),
        })
    }

    fn atom(&self, atom: &Atom, bound: &mut Bindings, visit: Visit) {
        let (id, predicate) = (atom.predicate, &self.scene.case.predicates[atom.predicate]);
        let holder = if predicate.home == self.scene.home { self.mind } else { self.scene.world };
        let is_known = |row: &Row| {
            self.has_sight
                || !predicate.is_relation
                || predicate.parties(row).any(|mote| mote == self.mind.id)
        };
        if let Some(at) = atom.stamp {
            let shows = |row: &Row| predicate.best.is_none() || holder.visible[id].contains(row);
            for (row, lifetime) in holder.stored[id].iter().filter(|(row, _)| is_known(row) && shows(row)) {
                self.terms(&atom.terms, row, bound, &mut |bound| unify(bound, at, lifetime.0, visit));
            }
        } else {
            let rows = holder.visible[id].iter().filter(|row| is_known(row));
            rows.for_each(|row| self.terms(&atom.terms, row, bound, visit));
        }
    }

    fn terms(&self, terms: &[Expr], row: &[i64], bound: &mut Bindings, visit: Visit) {
        self.scene.effort.set(self.scene.effort.get() + 1);
        match terms {
            [] => visit(bound),
            [Expr::Variable(variable) | Expr::Any(variable), rest @ ..] => {
                unify(bound, *variable, row[0], &mut |bound| self.terms(rest, &row[1..], bound, visit));
            }
            [first, rest @ ..] if self.value(first, bound) == Some(row[0]) => {
                self.terms(rest, &row[1..], bound, visit)
            }
            _ => {}
        }
    }

    /// `None` if it reads a dead mote, or an aggregate has no value.
    fn value(&self, expr: &Expr, bound: &mut Bindings) -> Option<i64> {
        Some(match expr {
            Expr::Int(number) => *number,
            Expr::Variable(variable) | Expr::Any(variable) => {
                get(bound, *variable).expect("an earlier literal binds it")
            }
            Expr::Me => self.mind.id,
            Expr::Attribute(index) => self.mind.attributes[*index],
            Expr::WorldAttribute(index) => self.scene.world.attributes[*index],
            Expr::Seen(mote, index) => self.scene.motes.get(&get(bound, *mote)?)?.attributes[*index],
            Expr::Score(mote, argument) => {
                let mote = mote.map_or(Some(self.mind), |mote| self.scene.motes.get(&get(bound, mote)?))?;
                let argument = self.value(argument, bound)?;
                if mote.is_big { mote.attributes[1] - argument } else { mote.attributes[0] + argument }
            }
            Expr::Binary(operator, left, right) => {
                let (a, b) = (self.value(left, bound)?, self.value(right, bound)?);
                match operator {
                    Operator::Add => a + b,
                    Operator::Subtract => a - b,
                    Operator::Multiply => a * b,
                    Operator::Remainder => a % b,
                    Operator::Min => a.min(b),
                    Operator::Max => a.max(b),
                }
            }
            Expr::Aggregate(fold, term, body) => self.aggregate(*fold, term.as_deref(), body, bound)?,
        })
    }

    /// Every `_` is a variable and every `or` gives a binding once, so no solution is visited twice.
    fn aggregate(
        &self,
        fold: Fold,
        term: Option<&Expr>,
        body: &[Literal],
        bound: &mut Bindings,
    ) -> Option<i64> {
        let mut terms = Vec::new();
        self.each(body, bound, &mut |bound| {
            terms.extend(term.map_or(Some(1), |term| self.value(term, bound)))
        });
        let sum: i64 = terms.iter().sum();
        match fold {
            Fold::Count if term.is_some() => Some(terms.iter().collect::<BTreeSet<_>>().len() as i64),
            Fold::Count | Fold::Sum => Some(sum),
            Fold::Mean => (!terms.is_empty()).then(|| (sum as f64 / terms.len() as f64).round() as i64),
            Fold::Min => terms.into_iter().min(),
            Fold::Max => terms.into_iter().max(),
        }
    }
}
