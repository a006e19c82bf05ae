//! Lowers conditions: `goals` sorts out the literals, `variables` types them, this file lowers each, and
//! `schedule` puts them in a safe order.

use std::collections::BTreeSet;

use super::goals::{Conjunction, Goal, GoalKind, Operand, View, is_made_up, variable_in};
use super::operators::Domain;
use super::schedule::Step;
use super::stmt::only_ints;
use super::variables::Variables;
use super::{Lowerer, Site};
use crate::check::UNKNOWN;
use crate::ir::{
    AggregateOp, Atom, BinaryOp, Condition, Expr, ExprKind, Guard, Literal, LiteralKind, LocalId, Node,
    PredicateId, PredicateKind, Search, Source, Term, Type, WORLD,
};
use crate::{Diagnostic, Span, ast};

/// How many arguments and literals one condition may have in all.
const LARGEST_CONDITION: usize = 10_000;

/// A condition whose literals are being lowered.
struct Draft {
    variables: Variables,
    named: Vec<LocalId>,
    hidden: Vec<LocalId>,
    /// It belongs to an aggregate, and the literal is in no `or`: each `_` tells solutions apart.
    counts_wildcards: bool,
}

impl Draft {
    /// The condition's own variable that `expr` is, if it is one.
    fn own(&self, expr: &ast::Expr) -> Option<LocalId> {
        self.variables.get(variable_in(expr)?).copied()
    }
}

impl Lowerer<'_> {
    /// Lowers a condition. Its variables stay in scope, whether or not it is sound.
    pub fn condition(&mut self, literals: &[ast::Expr], span: Span) -> Option<Condition> {
        self.lower_condition(literals, span, false)
    }

    /// The condition of an aggregate.
    pub(super) fn counted_condition(&mut self, literals: &[ast::Expr], span: Span) -> Option<Condition> {
        self.lower_condition(literals, span, true)
    }

    pub fn search(&mut self, query: &ast::Query) -> Option<Search> {
        let condition = self.condition(&query.condition.literals, query.condition.span);
        self.ordered(condition, &query.by)
    }

    pub fn ordered(&mut self, condition: Option<Condition>, by: &[ast::Expr]) -> Option<Search> {
        let by = self.all(by, |this, key| match this.value(key)? {
            key if this.program.holds_sequence(&key.ty) => {
                this.fail(Diagnostic::error("sequences have no order", key.span))
            }
            key => Some(key),
        });
        Some(Search { condition: condition?, by: by? })
    }

    /// A `when` keeps its solutions as rows, which hold no sequences.
    pub fn refuse_sequences(&mut self, variables: &[LocalId]) {
        for &local in variables {
            let entry = &self.frame.entries[local];
            if self.program.holds_sequence(&entry.ty) {
                let title = format!("`{}` holds a sequence, which a `when` cannot remember", entry.name);
                let help = "bind its elements with `X in …` or its length with `N = len(…)`, and read the rest in the block";
                self.report(Diagnostic::error(title, entry.span).help(help));
            }
        }
    }

    pub(super) fn guard(&mut self, query: &ast::Query) -> Option<Guard> {
        let search = self.search(query)?;
        Some(match as_bool(&search.condition).filter(|_| search.by.is_empty()) {
            Some(test) => Guard::Bool(test),
            None => Guard::First(search),
        })
    }

    /// Whether the condition has a solution.
    pub fn test(&mut self, condition: &ast::Condition) -> Option<Expr> {
        let condition = self.scoped(|this| this.condition(&condition.literals, condition.span))?;
        Some(as_bool(&condition).unwrap_or_else(|| Expr::holds(condition)))
    }

    /// Whether the literal has a solution.
    pub(super) fn holds(&mut self, literal: &ast::Expr) -> Option<Expr> {
        self.scoped(|this| this.condition(std::slice::from_ref(literal), literal.span)).map(Expr::holds)
    }

    fn lower_condition(&mut self, literals: &[ast::Expr], span: Span, counts: bool) -> Option<Condition> {
        let (mut goals, view) = (Conjunction::default(), View::Source(self.context.source));
        literals.iter().for_each(|literal| self.add_goals(literal, &view, &mut goals));
        let variables = self.declare_variables(&goals);
        if goals.goals.iter().map(|goal| goal.expressions().len()).sum::<usize>() > LARGEST_CONDITION {
            let title = format!("this condition has more than {LARGEST_CONDITION} literals and arguments");
            return self.fail(Diagnostic::error(title, span).help("split it into several rules"));
        }
        let mut unbound: BTreeSet<String> = variables.keys().cloned().collect();
        self.bind_all(&goals, &mut unbound, false);
        let is_named = |name: &str| !is_made_up(name) || counts && !unbound.contains(name);
        let (named, hidden): (Vec<_>, Vec<_>) = variables.iter().partition(|(name, _)| is_named(name));
        let [named, hidden] = [named, hidden].map(|part| part.into_iter().map(|(_, &local)| local).collect());
        unbound.retain(|name| !is_made_up(name));
        self.report_unbound(&goals, &variables, &unbound);

        let around = std::mem::replace(&mut self.context.in_logic, true);
        let typable = variables.keys().filter(|name| !unbound.contains(*name)).cloned().collect();
        self.type_variables(&mut goals, &variables, typable);
        let mut draft = Draft { variables, named, hidden, counts_wildcards: counts };
        let steps = self.steps(goals, &mut draft);
        self.context.in_logic = around;

        let Draft { mut named, hidden, .. } = draft;
        named.sort_by_key(|&local| (self.frame.entries[local].span, local));
        let mut condition = Condition { span, named, hidden, literals: Vec::new() };
        condition.literals = self.schedule(&steps.filter(|_| unbound.is_empty())?, &condition)?;
        Some(condition)
    }

    fn steps(&mut self, goals: Conjunction, draft: &mut Draft) -> Option<Vec<Step>> {
        let mut narrowing = Vec::new();
        for (subject, ty, span) in &goals.type_tests {
            let is_exact = |local| self.symbols.types.get(&ty.text) == Some(self.type_of(local));
            if matches!(subject.kind, ast::ExprKind::Name(_) | ast::ExprKind::Variable(_))
                && !draft.own(subject).is_some_and(is_exact)
            {
                self.narrow(subject, ty);
                narrowing.push(*span);
            }
        }
        // A test that narrows a name goes before the literals that rely on it.
        let mut goals = goals.goals;
        goals.sort_by_key(|goal| !narrowing.contains(&goal.span));
        let steps = self.all(goals, |this, Goal { span, view, kind }| {
            this.through(&view, |this| this.steps_of(kind, span, draft))
        })?;
        Some(steps.into_iter().flatten().collect())
    }

    fn steps_of(&mut self, goal: GoalKind, span: Span, draft: &mut Draft) -> Option<Vec<Step>> {
        match goal {
            GoalKind::Atom { predicate, args } => self.atom(predicate?, &args, span, draft),
            GoalKind::Equal { sides, .. } => Some(vec![self.equation(sides, span, draft)?]),
            GoalKind::In { item, domain } => self.ranging(&item, domain, span, draft),
            GoalKind::Test(test) => {
                Some(vec![Step::one(span, LiteralKind::Test(self.expect(&test, &Type::Bool)?))])
            }
            GoalKind::Or(branches) => {
                let counted = std::mem::replace(&mut draft.counts_wildcards, false);
                let branches =
                    self.all(branches, |this, branch| this.scoped(|this| this.steps(branch, draft)));
                draft.counts_wildcards = counted;
                Some(vec![Step::Or(span, branches?)])
            }
        }
    }

    fn atom(
        &mut self,
        predicate: PredicateId,
        args: &[ast::Expr],
        span: Span,
        draft: &mut Draft,
    ) -> Option<Vec<Step>> {
        let declared = &self.program.predicates[predicate];
        let has_instance = matches!(declared.kind, PredicateKind::Running | PredicateKind::InState);
        let mut steps = Vec::new();
        let mut terms = self.all(args.iter().enumerate(), |this, (number, arg)| {
            let ty = this.column_type(predicate, number);
            if arg.kind != ast::ExprKind::Wildcard {
                let explain = this.explain_column(predicate, number);
                return this.stand_in(arg, &ty, explain, &mut steps, draft).map(Term::Local);
            }
            if !draft.counts_wildcards || has_instance && number == 1 {
                return Some(Term::Any);
            }
            draft.named.push(this.nameless(ty, arg.span));
            draft.named.last().copied().map(Term::Local)
        })?;
        if let (PredicateKind::Living(_), [subject]) = (declared.kind, args) {
            self.count_as_used(subject, draft);
        }
        let stamp = terms.split_off(declared.columns.len()).try_into().ok();
        let mut atom = Atom { source: self.context.source, predicate, terms, stamp };
        // An agent knows which facts of a relation name it, but only the world knows which of them are stored.
        let is_truth = matches!(self.context.site, Site::Observer | Site::Agent { ty: WORLD, .. });
        let is_known = declared.kind == PredicateKind::Relation && atom.source == Source::Own && !is_truth;
        if atom.stamp.is_some() && (declared.best.is_some() || is_known) {
            steps.push(Step::one(span, LiteralKind::Atom(self.showing(&mut atom, span, draft))));
            atom.source = if is_known { Source::World } else { atom.source };
        }
        steps.push(Step::one(span, LiteralKind::Atom(atom)));
        Some(steps)
    }

    /// Beaten facts stay stored, so a stamped atom needs the plain one beside it, on the very same row.
    fn showing(&mut self, stamped: &mut Atom, span: Span, draft: &mut Draft) -> Atom {
        for (number, term) in stamped.terms.iter_mut().enumerate().filter(|(_, term)| **term == Term::Any) {
            let hidden = self.nameless(self.column_type(stamped.predicate, number), span);
            draft.hidden.push(hidden);
            *term = Term::Local(hidden);
        }
        Atom { stamp: None, ..stamped.clone() }
    }

    /// In `count(X is T)` the variable says what is counted, so it is not idle.
    fn count_as_used(&mut self, subject: &ast::Expr, draft: &Draft) {
        if let Some(local) = draft.own(subject) {
            self.frame.entries[local].reused |= draft.counts_wildcards;
        }
    }

    /// The local that stands for `arg` where a value of type `ty` is matched: its own if it has one that
    /// fits, else a hidden one that a new step equates with it.
    fn stand_in(
        &mut self,
        arg: &ast::Expr,
        ty: &Type,
        explain: impl FnOnce(Diagnostic) -> Diagnostic,
        steps: &mut Vec<Step>,
        draft: &mut Draft,
    ) -> Option<LocalId> {
        let value = unnarrowed(self.value_like(arg, Some(ty)).filter(|_| *ty != UNKNOWN)?);
        let is_alike = are_alike(&value.ty, ty);
        if let (ExprKind::Local(local), true) = (&value.kind, is_alike) {
            return Some(*local);
        }
        let hidden = self.nameless(ty.clone(), arg.span);
        draft.hidden.push(hidden);
        let equal = match (&value.kind, &value.ty, ty) {
            (&ExprKind::Local(local), Type::Float, Type::Int) if variable_in(arg).is_some() => {
                LiteralKind::Equal(local, self.converted(self.read_local(hidden, arg.span)?, &Type::Float))
            }
            _ if is_alike => LiteralKind::Equal(hidden, value),
            _ => LiteralKind::Equal(hidden, self.convert_because(value, ty, explain)?),
        };
        steps.push(Step::one(arg.span, equal));
        Some(hidden)
    }

    /// `a = b`, which binds whichever side is a variable that has no value when its turn comes.
    fn equation(&mut self, sides: [Operand<Expr>; 2], span: Span, draft: &Draft) -> Option<Step> {
        let variables = sides.each_ref().map(|side| draft.own(&side.written));
        let hint = sides.iter().find_map(|side| {
            let local = self.frame.find(variable_in(&side.written)?, side.written.span)?;
            Some(self.type_of(local).clone())
        });
        let values = self.all(sides, |this, side| {
            side.lowered.unwrap_or_else(|| this.value_like(&side.written, hint.as_ref()))
        })?;
        let mut ways = Vec::new();
        for (variable, value) in variables.into_iter().zip(values.iter().rev()) {
            let Some(local) = variable else { continue };
            let value = match (self.type_of(local), &value.ty) {
                (Type::Float, Type::Int) => self.converted(value.clone(), &Type::Float),
                (ty, other) if are_alike(ty, other) => unnarrowed(value.clone()),
                _ => continue,
            };
            ways.push(Literal { span, kind: LiteralKind::Equal(local, value) });
        }
        if !ways.is_empty() {
            return Some(Step::Any(ways));
        }
        let [left, right] = values.try_into().ok()?;
        Some(Step::one(span, LiteralKind::Test(self.compare(BinaryOp::Equal, left, right, span)?)))
    }

    fn ranging(
        &mut self,
        item: &ast::Expr,
        domain: Operand<Domain>,
        span: Span,
        draft: &mut Draft,
    ) -> Option<Vec<Step>> {
        let value = self.value(item);
        let gave_type = domain.lowered.is_some();
        let lowered = domain
            .lowered
            .unwrap_or_else(|| self.domain(&domain.written, value.as_ref().map(|value| &value.ty)));
        self.count_as_used(item, draft);
        let (value, mut steps) = (value?, Vec::new());
        let kind = match (draft.own(item), lowered?) {
            (Some(local), Domain::Range { from, to, inclusive })
                if value.ty == Type::Int && from.ty == Type::Int =>
            {
                LiteralKind::InRange { local, from, to, inclusive }
            }
            (Some(_), Domain::Range { from, .. }) if gave_type && from.ty != Type::Int => {
                return self.fail(only_ints(domain.written.span));
            }
            (Some(_), Domain::Seq(seq, element)) => {
                LiteralKind::InSeq(self.stand_in(item, &element, |error| error, &mut steps, draft)?, seq)
            }
            (_, domain) => LiteralKind::Test(self.membership(value, domain, span)?),
        };
        steps.push(Step::one(span, kind));
        Some(steps)
    }
}

fn are_alike(a: &Type, b: &Type) -> bool {
    a == b || matches!((a, b), (Type::Agent(_), Type::Agent(_)))
}

/// Matching needs no narrowing, and must not fail by it.
fn unnarrowed(value: Expr) -> Expr {
    match value.kind {
        ExprKind::Narrow(inner) => *inner,
        _ => value,
    }
}

/// The condition as a plain bool, if it binds nothing and no literal of it can fail for want of a value.
fn as_bool(condition: &Condition) -> Option<Expr> {
    const LONGEST_CHAIN: usize = 16;
    let mut plain = condition.literals.len() <= LONGEST_CHAIN;
    Node::Condition(condition).walk(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Seen(..) | ExprKind::CallOn { .. }, .. }) => plain = false,
        Node::Expr(Expr { kind: ExprKind::Aggregate { op, .. }, .. }) => {
            plain &= matches!(op, AggregateOp::Count | AggregateOp::Sum);
        }
        _ => {}
    });
    let tests = condition.literals.iter().map(|literal| match &literal.kind {
        LiteralKind::Test(test) if plain => Some(test.clone()),
        _ => None,
    });
    let both = |a: Expr, b: Expr| Expr::binary(BinaryOp::And, a, b, Type::Bool, condition.span);
    tests.collect::<Option<Vec<_>>>()?.into_iter().reduce(both)
}
