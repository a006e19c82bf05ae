//! The second step in lowering a condition: finds its variables, sees that each is bound, and types them.
//!
//! No step looks at the order of the literals, so that order cannot change a type.

use std::collections::{BTreeMap, BTreeSet};

use super::Lowerer;
use super::goals::{Conjunction, Goal, GoalKind, Operand, View, is_made_up, variable_in};
use crate::ast::{self, ExprKind};
use crate::check::UNKNOWN;
use crate::check::types::{join, meet};
use crate::ir::{LocalId, Source, Type};
use crate::{Diagnostic, Span};

/// The variables that a condition introduces.
pub(super) type Variables = BTreeMap<String, LocalId>;
type Names = BTreeSet<String>;
type Evidence = BTreeMap<String, Type>;

/// What may give a variable its type. A weaker kind counts only when the stronger give nothing more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Witness {
    Column,
    Value,
    Range,
    /// One side of an `or`, while the others still wait.
    SomeBranch,
}

fn parts(expr: &ast::Expr) -> Vec<&ast::Expr> {
    use ExprKind::*;
    match &expr.kind {
        Int(_) | Float(_) | Time(_) | Bool(_) | Text(_) | None | Name(_) | Variable(_) | Wildcard => {
            Vec::new()
        }
        Call { callee, args, filter } => {
            let callee = Some(&**callee).filter(|callee| variable_in(callee).is_none());
            callee.into_iter().chain(args).chain(filter.iter().flat_map(|filter| &filter.literals)).collect()
        }
        Field { base: a, .. } | Negate(a) | Not(a) | Is { value: a, .. } => vec![a],
        Index { base: a, index: b }
        | Repeat { value: a, count: b }
        | Binary { left: a, right: b, .. }
        | Range { start: a, end: b, .. }
        | Believes { agent: a, belief: b } => vec![a, b],
        Conditional { test: a, then: b, otherwise: c } | Stamped { atom: a, time: b, source: c } => {
            vec![a, b, c]
        }
        Sequence(items) => items.iter().collect(),
        Group(inner) | World(inner) => inner.literals.iter().collect(),
        Spawn { fields, .. } => fields.iter().map(|field| &field.value).collect(),
    }
}

impl Goal {
    /// Every expression in it, those of an `or`'s branches too.
    pub fn expressions(&self) -> Vec<(&View, &ast::Expr)> {
        let own: Vec<&ast::Expr> = match &self.kind {
            GoalKind::Atom { args, .. } => args.iter().collect(),
            GoalKind::Equal { sides, .. } => sides.iter().map(|side| &side.written).collect(),
            GoalKind::In { item, domain } => vec![item, &domain.written],
            GoalKind::Test(test) => vec![test],
            GoalKind::Or(branches) => return branches.iter().flat_map(Conjunction::expressions).collect(),
        };
        own.into_iter().map(|expr| (&self.view, expr)).collect()
    }
}

impl Conjunction {
    fn expressions(&self) -> Vec<(&View, &ast::Expr)> {
        self.goals.iter().flat_map(Goal::expressions).collect()
    }
}

impl Lowerer<'_> {
    /// The variables mentioned in `expr`, less those inside the parts that `skips`.
    fn variables_of<'e>(
        &self,
        expr: &'e ast::Expr,
        skips: impl Fn(&ast::Expr) -> bool,
    ) -> Vec<&'e ast::Expr> {
        let (mut unvisited, mut found) = (vec![expr], Vec::new());
        while let Some(expr) = unvisited.pop() {
            match &expr.kind {
                ExprKind::Variable(_) => found.push(expr),
                ExprKind::Field { base, .. } if self.enum_named(base).is_some() => {}
                _ if skips(expr) => {}
                _ => unvisited.extend(parts(expr).into_iter().rev()),
            }
        }
        found
    }

    pub(super) fn variables_anywhere<'e>(&self, expr: &'e ast::Expr) -> Vec<&'e ast::Expr> {
        self.variables_of(expr, |_| false)
    }

    pub(super) fn mentions_new(&self, expr: &ast::Expr) -> bool {
        self.variables_anywhere(expr).into_iter().filter_map(variable_in).any(|name| !self.is_in_scope(name))
    }

    /// Whether the variables that appear only inside this value are local to it.
    fn keeps_its_variables(&self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ExprKind::Not(_) | ExprKind::Call { filter: Some(_), .. } => true,
            ExprKind::Call { callee, args, .. } if self.aggregate_named(callee, args, false).is_some() => {
                true
            }
            _ => self.is_condition(expr),
        }
    }

    /// Declares the condition's variables, untyped, in order of first appearance.
    pub(super) fn declare_variables(&mut self, goals: &Conjunction) -> Variables {
        let expressions = goals.expressions();
        let mut own = BTreeSet::new();
        for &(view, expr) in &expressions {
            let source = if let View::Source(source) = view { *source } else { Source::Own };
            let around = std::mem::replace(&mut self.context.source, source);
            own.extend(
                self.variables_of(expr, |part| self.keeps_its_variables(part))
                    .into_iter()
                    .filter_map(variable_in),
            );
            self.context.source = around;
        }
        let mut variables = Variables::new();
        for (_, expr) in expressions {
            for mention in self.variables_anywhere(expr) {
                if let Some(name) =
                    variable_in(mention).filter(|name| own.remove(name) && !self.is_in_scope(name))
                {
                    variables.insert(name.to_owned(), self.variable(name, UNKNOWN, mention.span));
                }
            }
        }
        variables
    }

    /// Whether `expr`, seen through `view`, mentions none of the `waiting` variables.
    fn is_free_of(&self, waiting: &Names, view: &View, expr: &ast::Expr) -> bool {
        !matches!(view, View::Believer(name) if waiting.contains(name))
            && self
                .variables_anywhere(expr)
                .into_iter()
                .filter_map(variable_in)
                .all(|name| !waiting.contains(name))
    }

    /// Takes out of `unbound` what the goals bind. With `any_branch`, one side of an `or` is enough.
    pub(super) fn bind_all(&self, goals: &Conjunction, unbound: &mut Names, any_branch: bool) {
        loop {
            let before = unbound.len();
            goals.goals.iter().for_each(|goal| self.bind_one(goal, unbound, any_branch));
            if unbound.len() == before || unbound.is_empty() {
                return;
            }
        }
    }

    fn bind_one(&self, goal: &Goal, unbound: &mut Names, any_branch: bool) {
        let mut bind = |variable: &ast::Expr, from: Option<&ast::Expr>| {
            if let Some(name) = variable_in(variable).filter(|name| unbound.contains(*name))
                && from.is_none_or(|from| self.is_free_of(unbound, &goal.view, from))
            {
                unbound.remove(name);
            }
        };
        match &goal.kind {
            GoalKind::Atom { args, .. } => args.iter().for_each(|arg| bind(arg, None)),
            GoalKind::Equal { sides: [left, right], binds: true } => {
                bind(&left.written, Some(&right.written));
                bind(&right.written, Some(&left.written));
            }
            GoalKind::In { item, domain } => bind(item, Some(&domain.written)),
            GoalKind::Or(branches) => {
                let mut left = vec![unbound.clone(); branches.len()];
                branches
                    .iter()
                    .zip(&mut left)
                    .for_each(|(branch, left)| self.bind_all(branch, left, any_branch));
                unbound.retain(|name| match any_branch {
                    true => left.iter().all(|left| left.contains(name)),
                    false => left.iter().any(|left| left.contains(name)),
                });
            }
            GoalKind::Equal { .. } | GoalKind::Test(_) => {}
        }
    }

    /// Reports the variables at the root of the `unbound` ones.
    pub(super) fn report_unbound(&mut self, goals: &Conjunction, variables: &Variables, unbound: &Names) {
        let mut hopeless = unbound.clone();
        self.bind_all(goals, &mut hopeless, true);
        let is_root = |name: &&String| {
            let mut alone = Names::from([String::clone(name)]);
            self.bind_all(goals, &mut alone, hopeless.contains(*name));
            !alone.is_empty()
        };
        let mut roots: Vec<&String> = unbound.iter().filter(is_root).collect();
        if roots.is_empty() {
            roots.extend(unbound.iter().min_by_key(|name| variables[*name]));
        }
        for name in roots.into_iter().filter(|name| !is_made_up(name)) {
            let span = self.frame.entries[variables[name]].span;
            let error = match hopeless.contains(name) {
                true => self.explain_unbound(goals, name, span),
                false => Diagnostic::error(format!("only one side of this `or` binds `{name}`"), span)
                    .help("bind it on every side, or write `_` if its value does not matter"),
            };
            self.report(error);
        }
    }

    fn explain_unbound(&self, goals: &Conjunction, name: &str, span: Span) -> Diagnostic {
        let is_it = |expr: &ast::Expr| variable_in(expr) == Some(name);
        let compares = |goal: &Goal| matches!(&goal.kind, GoalKind::Equal { sides, binds: false } if sides.iter().any(|side| is_it(&side.written)));
        let error = self.unbound(name, span);
        let ranges = goals.type_tests.iter().any(|(subject, ..)| is_it(subject));
        if ranges && matches!(self.context.site, super::Site::Common) {
            error.help("`is` ranges over agents only with the world's sight, so put this rule in `world { }`")
        } else if ranges {
            error.help(format!(
                "`is` ranges over agents only with the world's sight, as in `world ({name} is …)`"
            ))
        } else if goals.goals.iter().any(compares) {
            error.help("`==` only tests; `=` binds")
        } else {
            error
        }
    }

    pub(super) fn type_variables(
        &mut self,
        goals: &mut Conjunction,
        variables: &Variables,
        mut untyped: Names,
    ) {
        use Witness::*;
        while !untyped.is_empty() {
            let mut rounds =
                [Column, Value, Range, SomeBranch].into_iter().map(|w| self.evidence(goals, &untyped, w));
            let Some(found) = rounds.find(|evidence| !evidence.is_empty()) else { return };
            for (name, ty) in found {
                self.frame.entries[variables[&name]].ty = ty;
                untyped.remove(&name);
            }
        }
    }

    /// The types that the goals give to `untyped` variables.
    fn evidence(&mut self, goals: &mut Conjunction, untyped: &Names, witness: Witness) -> Evidence {
        let mut evidence = Evidence::new();
        self.scoped(|this| {
            goals.type_tests.iter().for_each(|(subject, ty, _)| this.narrow(subject, ty));
            for goal in &mut goals.goals {
                for (name, ty) in this.evidence_of(goal, untyped, witness) {
                    let combined = evidence.get(&name).map(|known| this.combine(known, &ty, witness));
                    evidence.insert(name, combined.unwrap_or(ty));
                }
            }
        });
        evidence
    }

    /// A variable in an int and a float column is an int; one equated with an int and a float is a float.
    fn combine(&self, a: &Type, b: &Type, witness: Witness) -> Type {
        match (a, b) {
            (&UNKNOWN, known) | (known, &UNKNOWN) if !self.context.waits_for_columns => known.clone(),
            (Type::Int, Type::Float) | (Type::Float, Type::Int) if witness != Witness::Column => Type::Float,
            _ => meet(self.program, a, b),
        }
    }

    fn evidence_of(&mut self, goal: &mut Goal, untyped: &Names, witness: Witness) -> Vec<(String, Type)> {
        let wanted =
            |expr: &ast::Expr| variable_in(expr).filter(|name| untyped.contains(*name)).map(str::to_owned);
        let view = &goal.view;
        match &mut goal.kind {
            GoalKind::Atom { predicate, args } => {
                let ty = |number| predicate.map_or(UNKNOWN, |id| self.column_type(id, number));
                args.iter().enumerate().filter_map(|(number, arg)| Some((wanted(arg)?, ty(number)))).collect()
            }
            GoalKind::Equal { sides, binds: true } if witness >= Witness::Value => {
                let typed = [(0, 1), (1, 0)].into_iter().filter_map(|(variable, value)| {
                    let name = wanted(&sides[variable].written)?;
                    let value = self.lower_early(&mut sides[value], view, untyped, Self::settled_value)?;
                    Some((name, value.map_or(UNKNOWN, |value| value.ty.clone())))
                });
                typed.collect()
            }
            GoalKind::In { item, domain } => {
                let is_range = matches!(domain.written.kind, ExprKind::Range { .. });
                let name = wanted(item)
                    .filter(|_| witness >= if is_range { Witness::Range } else { Witness::Value });
                let typed = name.and_then(|name| {
                    let domain =
                        self.lower_early(domain, view, untyped, |this, domain| this.domain(domain, None))?;
                    Some((name, domain.map_or(UNKNOWN, |domain| domain.element().clone())))
                });
                typed.into_iter().collect()
            }
            GoalKind::Or(branches) => self.evidence_of_branches(branches, untyped, witness),
            GoalKind::Equal { .. } | GoalKind::Test(_) => Vec::new(),
        }
    }

    fn evidence_of_branches(
        &mut self,
        branches: &mut [Conjunction],
        untyped: &Names,
        witness: Witness,
    ) -> Vec<(String, Type)> {
        let mut found: BTreeMap<String, (Type, usize)> = BTreeMap::new();
        for branch in branches.iter_mut() {
            for (name, ty) in self.evidence(branch, untyped, witness) {
                let (known, count) = found.entry(name).or_insert((UNKNOWN, 0));
                *known = join(self.program, known, &ty).unwrap_or(known.clone());
                *count += 1;
            }
        }
        found.retain(|_, (_, count)| *count == branches.len() || witness == Witness::SomeBranch);
        found.into_iter().map(|(name, (ty, _))| (name, ty)).collect()
    }

    /// Lowers the operand, once, as soon as all its variables have types.
    fn lower_early<'o, T>(
        &mut self,
        operand: &'o mut Operand<T>,
        view: &View,
        untyped: &Names,
        lower: impl FnOnce(&mut Self, &ast::Expr) -> Option<T>,
    ) -> Option<Option<&'o T>> {
        if operand.lowered.is_none() && self.is_free_of(untyped, view, &operand.written) {
            operand.lowered = Some(self.through(view, |this| lower(this, &operand.written)));
        }
        operand.lowered.as_ref().map(Option::as_ref)
    }

    /// Runs `work` with atoms reading what the view shows.
    pub(super) fn through<T>(&mut self, view: &View, work: impl FnOnce(&mut Self) -> T) -> T {
        let source = match view {
            View::Source(source) => *source,
            View::Believer(name) => self.frame.find_here(name).map_or(Source::Own, Source::BeliefsOf),
        };
        let around = std::mem::replace(&mut self.context.source, source);
        let result = work(self);
        self.context.source = around;
        result
    }
}
