//! A `min` or `max` column may recurse only if a better value never makes a worse result or a test fail.
//! Otherwise the answer would depend on the order in which the values were found.

use std::collections::{BTreeMap, BTreeSet};

use super::trend::{Locals, Trend, Trends};
use crate::diagnostic::Diagnostic;
use crate::ir::{
    Atom, Best, Literal, LiteralKind, LocalId, Predicate, PredicateId, Program, Rule, Stratum, Term,
};
use crate::source::Span;

/// Needs the strata.
pub fn check(program: &Program) -> Vec<Diagnostic> {
    let strata = program.agent_types.iter().flat_map(|agent| &agent.strata);
    let mut checked = BTreeSet::new();
    let recursive = strata.filter(|stratum| stratum.recursive && checked.insert(&stratum.rules));
    recursive.flat_map(|stratum| check_stratum(program, stratum)).collect()
}

fn check_stratum(program: &Program, stratum: &Stratum) -> Vec<Diagnostic> {
    let best = stratum.predicates.iter().filter_map(|&id| Some((id, program.predicates[id].best?)));
    let columns: BTreeMap<_, _> =
        best.map(|(id, (column, best))| ((id, column), improvement(best))).collect();
    let Some(&(first, _)) = columns.keys().next() else { return Vec::new() };
    let mut flow = Flow { program, trends: Trends::new(program), columns, changed: true, faults: Vec::new() };
    // Other predicates of the stratum may carry the values on.
    while std::mem::take(&mut flow.changed) {
        flow.faults.clear();
        for &rule in &stratum.rules {
            flow.rule(&program.rules[rule]);
        }
    }
    flow.faults.into_iter().map(|(span, label)| error(&program.predicates[first], span, label)).collect()
}

fn improvement(best: Best) -> Trend {
    match best {
        Best::Min => Trend::Falls,
        Best::Max => Trend::Rises,
    }
}

fn error(predicate: &Predicate, span: Span, label: &str) -> Diagnostic {
    let (word, test) =
        if matches!(predicate.best, Some((_, Best::Max))) { ("max", ">") } else { ("min", "<") };
    let title =
        format!("the `{word}` value of `{}` is used non-monotonically in its own recursion", predicate.name);
    Diagnostic::error(title, span)
        .label(label)
        .note("the answer would depend on the order in which the values are found")
        .help(format!("here the value may be added to, scaled, or bounded as in `Value {test} limit`; other uses belong in a rule outside the recursion"))
}

/// Follows the best values through the rules of one stratum.
struct Flow<'a> {
    program: &'a Program,
    trends: Trends<'a>,
    /// The columns that carry a best value, and how they move when it improves.
    columns: BTreeMap<(PredicateId, usize), Trend>,
    changed: bool,
    faults: Vec<(Span, &'static str)>,
}

impl Flow<'_> {
    fn rule(&mut self, rule: &Rule) {
        let mut locals = Locals::new();
        self.literals(&rule.body.literals, &mut locals);
        let predicate = &self.program.predicates[rule.predicate];
        for (column, value) in rule.head.iter().enumerate() {
            let trend = self.trends.of(value, &locals);
            match predicate.best {
                Some((best, direction)) if best == column => {
                    self.require(
                        trend.follows(improvement(direction)),
                        value.span,
                        "a better value may make this worse",
                    );
                }
                Some(_) if predicate.key.is_empty() || predicate.key.contains(&column) => {
                    self.require(trend == Trend::Steady, value.span, "the value chooses which rows compete");
                }
                Some(_) => {}
                None => {
                    let carried = self.columns.entry((rule.predicate, column)).or_default();
                    self.changed |= carried.join(trend) != *carried;
                    *carried = carried.join(trend);
                }
            }
        }
    }

    fn require(&mut self, holds: bool, span: Span, label: &'static str) {
        if !holds {
            self.faults.push((span, label));
        }
    }

    fn literals(&mut self, literals: &[Literal], locals: &mut Locals) {
        for literal in literals {
            let is_monotone = self.literal(&literal.kind, locals);
            self.require(is_monotone, literal.span, "this may stop holding when a better value is found");
        }
    }

    /// Whether the literal goes on holding as the values improve.
    fn literal(&mut self, literal: &LiteralKind, locals: &mut Locals) -> bool {
        match literal {
            LiteralKind::Atom(atom) => self.atom(atom, locals),
            LiteralKind::Equal(local, value) => bind(*local, self.trends.of(value, locals), locals),
            LiteralKind::Test(test) => self.trends.of(test, locals).follows(Trend::Rises),
            LiteralKind::InRange { local, from, to, .. } => {
                let width = self.trends.of(to, locals).join(self.trends.of(from, locals).reversed());
                bind(*local, Trend::Steady, locals) && width.follows(Trend::Rises)
            }
            LiteralKind::InSeq(local, elements) => {
                let trend = self.trends.of(elements, locals);
                bind(*local, trend, locals)
            }
            LiteralKind::Or(branches) => {
                let before = locals.clone();
                for branch in branches {
                    let mut inside = before.clone();
                    self.literals(branch, &mut inside);
                    for (local, trend) in inside {
                        locals.insert(local, trend.join(locals.get(&local).copied().unwrap_or_default()));
                    }
                }
                true
            }
        }
    }

    fn atom(&self, atom: &Atom, locals: &mut Locals) -> bool {
        let mut is_monotone = true;
        for (column, term) in atom.terms.iter().enumerate() {
            let carried = self.columns.get(&(atom.predicate, column)).filter(|_| atom.stamp.is_none());
            if let Term::Local(local) = term {
                is_monotone &= bind(*local, carried.copied().unwrap_or_default(), locals);
            }
        }
        is_monotone
    }
}

/// Binds a local. If it has a value this is a test of equality, which holds on only if neither side moves.
fn bind(local: LocalId, trend: Trend, locals: &mut Locals) -> bool {
    match locals.get(&local) {
        Some(&bound) => bound == Trend::Steady && trend == Trend::Steady,
        None => locals.insert(local, trend).is_none(),
    }
}
