//! The first step in lowering a condition: tells apart the kinds of literal, before any variable has a type.

use super::builtins::is_builtin;
use super::operators::Domain;
use super::{Lowerer, Site};
use crate::ast::{self, BinaryOp, ExprKind};
use crate::ir::{Expr, PredicateId, Source, WORLD};
use crate::{Diagnostic, Span};

/// How deep `or`s may nest in a condition.
const DEEPEST_OR: usize = 10;
const MADE_UP: &str = "_#";

/// A literal as written, with `and`, parentheses, `world` and `believes` taken off.
pub(super) struct Goal {
    pub span: Span,
    pub view: View,
    pub kind: GoalKind,
}

/// Whose knowledge a goal reads.
#[derive(Clone)]
pub(super) enum View {
    Source(Source),
    /// The beliefs of the agent in this variable.
    Believer(String),
}

pub(super) enum GoalKind {
    /// One argument per column, then perhaps the two of a stamp. Without a predicate it is faulty, and has
    /// been reported.
    Atom {
        predicate: Option<PredicateId>,
        args: Vec<ast::Expr>,
    },
    /// `=` if it `binds`, else `==`.
    Equal {
        sides: [Operand<Expr>; 2],
        binds: bool,
    },
    In {
        item: ast::Expr,
        domain: Operand<Domain>,
    },
    Or(Vec<Conjunction>),
    Test(ast::Expr),
}

/// An expression that may have been lowered already, to find a variable's type.
pub(super) struct Operand<T> {
    pub written: ast::Expr,
    pub lowered: Option<Option<T>>,
}

impl<T> Operand<T> {
    fn new(written: &ast::Expr) -> Operand<T> {
        Operand { written: written.clone(), lowered: None }
    }
}

#[derive(Default)]
pub(super) struct Conjunction {
    pub goals: Vec<Goal>,
    /// Its `subject is Type` literals.
    pub type_tests: Vec<(ast::Expr, ast::Name, Span)>,
    /// How many `or`s it is inside.
    pub depth: usize,
}

pub(super) fn is_made_up(name: &str) -> bool {
    name.starts_with(MADE_UP)
}

fn variable_for(expr: &ast::Expr) -> (String, ast::Expr) {
    let name = format!("{MADE_UP}{}-{}", expr.span.start, expr.span.end);
    (name.clone(), ast::Expr { kind: ExprKind::Variable(name), span: expr.span })
}

pub(super) fn named_if_wildcard(expr: &ast::Expr) -> ast::Expr {
    if expr.kind == ExprKind::Wildcard { variable_for(expr).1 } else { expr.clone() }
}

/// A variable that no model can name, and the literal that equates it with `value`.
pub(in crate::check) fn made_up_variable(value: &ast::Expr, op: BinaryOp) -> (String, ast::Expr) {
    let (name, variable) = variable_for(value);
    let kind = ExprKind::Binary { op, left: Box::new(variable), right: Box::new(value.clone()) };
    (name, ast::Expr { kind, span: value.span })
}

pub(super) fn variable_in(expr: &ast::Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Variable(name) => Some(name),
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Whether this is `name(…)` where the name is no function's. A name that is nothing at all counts too.
    pub(super) fn is_atom(&self, expr: &ast::Expr) -> bool {
        let ExprKind::Call { callee, args, filter: None } = &expr.kind else { return false };
        let ExprKind::Name(name) = &callee.kind else { return false };
        !self.is_function(name)
            && self.aggregate_named(callee, args, false).is_none()
            && (self.symbols.predicates.has(name) || !is_builtin(name) && !self.symbols.metrics.has(name))
    }

    /// Whether this, as a value, means "has a solution".
    pub(super) fn is_condition(&self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ExprKind::Binary { op: BinaryOp::And | BinaryOp::Unify | BinaryOp::In, .. } => {
                self.may_bind(expr, false)
            }
            ExprKind::Is { .. } => self.context.has_sight(),
            ExprKind::Group(_)
            | ExprKind::World(_)
            | ExprKind::Believes { .. }
            | ExprKind::Stamped { .. } => true,
            _ => self.is_atom(expr),
        }
    }

    /// Whether this, as a literal, could bind a variable that is not in scope. With `or_read`, any atom counts.
    fn may_bind(&self, expr: &ast::Expr, or_read: bool) -> bool {
        let is_new = |expr: &ast::Expr| variable_in(expr).is_some_and(|name| !self.is_in_scope(name));
        match &expr.kind {
            ExprKind::Binary { op: BinaryOp::And | BinaryOp::Or, left, right } => {
                self.may_bind(right, or_read) || self.may_bind(left, or_read)
            }
            ExprKind::Binary { op: BinaryOp::Unify, left, right } => is_new(left) || is_new(right),
            ExprKind::Binary { op: BinaryOp::In, left, .. } => is_new(left),
            ExprKind::Is { value, .. } => self.context.has_sight() && (or_read || is_new(value)),
            ExprKind::Group(inner) => inner.literals.iter().any(|literal| self.may_bind(literal, or_read)),
            ExprKind::World(_) | ExprKind::Believes { .. } | ExprKind::Stamped { .. } => {
                or_read || self.mentions_new(expr)
            }
            _ => self.is_atom(expr) && (or_read || self.mentions_new(expr)),
        }
    }

    pub(super) fn add_goals(&mut self, literal: &ast::Expr, view: &View, into: &mut Conjunction) {
        let span = literal.span;
        let kind = match &literal.kind {
            ExprKind::Binary { op: BinaryOp::And, left, right } => {
                return [left, right].into_iter().for_each(|side| self.add_goals(side, view, into));
            }
            ExprKind::Group(inner) => {
                return inner.literals.iter().for_each(|inner| self.add_goals(inner, view, into));
            }
            ExprKind::World(inner) => return self.add_world_goals(inner, span, into),
            ExprKind::Believes { agent, belief } => return self.add_belief_goals(agent, belief, span, into),
            ExprKind::Is { value, ty } => return self.add_type_goal(literal, value, ty, into),
            ExprKind::Binary { op: BinaryOp::Or, .. } if self.may_bind(literal, self.context.standing) => {
                self.or_goal(literal, view, into.depth + 1)
            }
            ExprKind::Binary { op: op @ (BinaryOp::Unify | BinaryOp::Equal), left, right }
                if variable_in(left).or(variable_in(right)).is_some() =>
            {
                GoalKind::Equal {
                    sides: [Operand::new(left), Operand::new(right)],
                    binds: *op == BinaryOp::Unify,
                }
            }
            ExprKind::Binary { op: BinaryOp::In, left, right } => {
                GoalKind::In { item: named_if_wildcard(left), domain: Operand::new(right) }
            }
            ExprKind::Stamped { atom, time, source } => self.stamped_goal(atom, [time, source], view),
            _ if self.is_atom(literal) => self.atom_goal(literal, view),
            _ => GoalKind::Test(literal.clone()),
        };
        into.goals.push(Goal { span, view: view.clone(), kind });
    }

    fn or_goal(&mut self, or: &ast::Expr, view: &View, depth: usize) -> GoalKind {
        if depth > DEEPEST_OR {
            let error = Diagnostic::error(format!("`or`s nest more than {DEEPEST_OR} deep"), or.span);
            self.report(error.help("give the inner ones a rule of their own"));
            return self.faulty_goal(or);
        }
        let (mut unsplit, mut branches) = (vec![or], Vec::new());
        while let Some(side) = unsplit.pop() {
            if let ExprKind::Binary { op: BinaryOp::Or, left, right } = &side.kind {
                unsplit.extend([&**right, left]);
            } else {
                let mut branch = Conjunction { depth, ..Conjunction::default() };
                self.add_goals(side, view, &mut branch);
                branches.push(branch);
            }
        }
        GoalKind::Or(branches)
    }

    fn add_world_goals(&mut self, inner: &ast::Condition, span: Span, into: &mut Conjunction) {
        if self.context.site == Site::Common {
            let error = Diagnostic::error("a top-level rule cannot use `world`", span)
                .note("it holds in the world and in every agent's beliefs alike");
            self.report(error.help("write the rule in `agent T { … }` or in `world { … }`"));
        }
        let source = if self.context.site.is_sighted() { Source::Own } else { Source::World };
        let around = std::mem::replace(&mut self.context.source, source);
        inner.literals.iter().for_each(|literal| self.add_goals(literal, &View::Source(source), into));
        self.context.source = around;
    }

    fn add_belief_goals(
        &mut self,
        agent: &ast::Expr,
        belief: &ast::Expr,
        span: Span,
        into: &mut Conjunction,
    ) {
        let own = View::Source(Source::Own);
        if self.context.site != Site::Observer {
            let error = Diagnostic::error("only queries and reports can use `believes`", span);
            self.report(
                error.help("an agent reads its own beliefs as `p(X)`, and learns of others' by `tell`"),
            );
        }
        let (name, believer) = match variable_in(agent) {
            Some(name) => (name.to_owned(), agent.clone()),
            None => variable_for(agent),
        };
        if !matches!(agent.kind, ExprKind::Variable(_) | ExprKind::Wildcard) {
            self.add_goals(&made_up_variable(agent, BinaryOp::Unify).1, &own, into);
        }
        let living =
            GoalKind::Atom { predicate: Some(self.symbols.agents[WORLD].living), args: vec![believer] };
        into.goals.push(Goal { span: agent.span, view: own, kind: living });
        self.add_goals(belief, &View::Believer(name), into);
    }

    fn add_type_goal(
        &mut self,
        literal: &ast::Expr,
        subject: &ast::Expr,
        ty: &ast::Name,
        into: &mut Conjunction,
    ) {
        let kind = if self.context.has_sight() {
            let predicate = self.tested_type(ty).map(|ty| self.symbols.agents[ty].living);
            GoalKind::Atom { predicate, args: vec![subject.clone()] }
        } else {
            GoalKind::Test(literal.clone())
        };
        let source = if self.context.source == Source::World { Source::World } else { Source::Own };
        into.goals.push(Goal { span: literal.span, view: View::Source(source), kind });
        into.type_tests.push((subject.clone(), ty.clone(), literal.span));
    }
}
