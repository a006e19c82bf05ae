//! Lowers aggregates over conditions, and the statistics of tallies and gauges.

use super::{Lowerer, Site};
use crate::check::UNKNOWN;
use crate::ir::{AggregateOp, Expr, ExprKind, MetricId, MetricKind, Statistic, Type};
use crate::{Diagnostic, Span, ast};

const STATISTICS: [(&str, Statistic); 7] = [
    ("count", Statistic::Count),
    ("mean", Statistic::Mean),
    ("deviation", Statistic::Deviation),
    ("min", Statistic::Min),
    ("max", Statistic::Max),
    ("quantile", Statistic::Quantile),
    ("value", Statistic::Value),
];

/// A metric as an expression names it, with its keys.
pub(super) struct Measured<'e> {
    id: MetricId,
    keys: &'e [ast::Expr],
    span: Span,
}

impl Lowerer<'_> {
    /// The aggregate that a call is, if it is one. Without a `where`, the model's own names come first,
    /// except that a condition is never taken for the argument of a predicate named `count`.
    pub(super) fn aggregate_named(
        &self,
        callee: &ast::Expr,
        args: &[ast::Expr],
        has_filter: bool,
    ) -> Option<AggregateOp> {
        let ast::ExprKind::Name(name) = &callee.kind else { return None };
        let op = match name.as_str() {
            "count" => AggregateOp::Count,
            "sum" => AggregateOp::Sum,
            "mean" => AggregateOp::Mean,
            "min" if has_filter => AggregateOp::Min,
            "max" if has_filter => AggregateOp::Max,
            _ => return None,
        };
        let is_literal =
            |arg: &ast::Expr| matches!(arg.kind, ast::ExprKind::Is { .. }) || self.is_condition(arg);
        let is_predicate = || {
            self.symbols.predicates.has(name) && !(op == AggregateOp::Count && args.iter().any(is_literal))
        };
        (has_filter || !self.is_function(name) && !is_predicate()).then_some(op)
    }

    pub(super) fn aggregate(
        &mut self,
        op: AggregateOp,
        args: &[ast::Expr],
        filter: Option<&ast::Condition>,
        span: Span,
    ) -> Option<Expr> {
        let (term, literals, place) = match (args, filter) {
            ([term], Some(filter)) => (Some(term), filter.literals.as_slice(), filter.span),
            ([first, ..], None) if op == AggregateOp::Count => (None, args, first.span.to(args.last()?.span)),
            _ => {
                let error =
                    Diagnostic::error("this aggregate needs one term, then `where` and a condition", span);
                return self.fail(
                    error.help("write it as in `sum(X where p(X))` or `sum(xs[I] where I in 0..len(xs))`"),
                );
            }
        };
        let (condition, term) = self.scoped(|this| {
            let condition = this.counted_condition(literals, place);
            (condition, term.map(|term| this.value(term).and_then(|term| this.term(op, term))))
        });
        let term = match term {
            Some(term) => Some(Box::new(term?)),
            None => None,
        };
        let ty = term.as_ref().filter(|_| op != AggregateOp::Count).map_or(Type::Int, |term| term.ty.clone());
        Some(Expr::typed(ExprKind::Aggregate { op, term, condition: Box::new(condition?) }, ty, span))
    }

    fn term(&mut self, op: AggregateOp, term: Expr) -> Option<Expr> {
        let fault = match (op, &term.ty) {
            (AggregateOp::Mean, Type::Int) => return Some(self.converted(term, &Type::Float)),
            (_, Type::Int | Type::Float | Type::Time | Type::Vec) => return Some(term),
            (AggregateOp::Sum | AggregateOp::Mean, ty) => {
                format!("{} cannot be added up", self.described(ty))
            }
            (_, ty) if self.program.holds_sequence(ty) => "an aggregate's term cannot hold a sequence".into(),
            _ => return Some(term),
        };
        self.fail(Diagnostic::error(fault, term.span))
    }

    /// The metric that `base.name` reads, if that is what it does.
    pub(super) fn metric_named<'e>(&self, base: &'e ast::Expr, name: &ast::Name) -> Option<Measured<'e>> {
        let (callee, keys) = match &base.kind {
            ast::ExprKind::Call { callee, args, filter: None } => (&**callee, args.as_slice()),
            _ => (base, [].as_slice()),
        };
        let ast::ExprKind::Name(metric) = &callee.kind else { return None };
        let id = *self.symbols.metrics.get(metric)?;
        let has_namesake = self.is_in_scope(metric)
            || self.own_attribute(metric).is_some()
            || self.symbols.values.has(metric)
            || self.is_function(metric);
        let is_read =
            self.context.site == Site::Observer && STATISTICS.iter().any(|(word, _)| *word == name.text);
        (is_read || !has_namesake).then_some(Measured { id, keys, span: base.span })
    }

    /// `args` are those after the statistic's name, if it has parentheses.
    pub(super) fn statistic(
        &mut self,
        measured: Measured,
        name: &ast::Name,
        args: Option<&[ast::Expr]>,
        span: Span,
    ) -> Option<Expr> {
        let metric = &self.program.metrics[measured.id];
        if self.context.site != Site::Observer {
            return self.fail(Diagnostic::error(
                format!("only reports and queries can read `{}`", metric.name),
                span,
            ));
        }
        let keys = self.arguments(&metric.name, (&metric.keys, metric.span), measured.keys, measured.span);
        let statistic = self.statistic_named(metric.kind, name)?;
        let quantile = match (statistic, args) {
            (Statistic::Quantile, Some([share])) => Some(Box::new(self.expect(share, &Type::Float)?)),
            (Statistic::Quantile, _) => {
                return self.fail(
                    Diagnostic::error("`quantile` takes 1 argument", span).help("write `quantile(0.95)`"),
                );
            }
            (_, Some(_)) => {
                return self.fail(Diagnostic::error(format!("`{}` takes no parentheses", name.text), span));
            }
            (_, None) => None,
        };
        let ty = match (statistic, &metric.ty) {
            (_, &UNKNOWN) => return None,
            (Statistic::Count, _) => Type::Int,
            (Statistic::Min | Statistic::Max | Statistic::Value, ty) | (_, ty @ Type::Time) => ty.clone(),
            _ => Type::Float,
        };
        Some(Expr::typed(
            ExprKind::Metric { metric: measured.id, keys: keys?, statistic, quantile },
            ty,
            span,
        ))
    }

    fn statistic_named(&mut self, kind: MetricKind, name: &ast::Name) -> Option<Statistic> {
        let (word, offered): (&str, &[&str]) = match kind {
            MetricKind::Tally => ("tally", &["count", "mean", "deviation", "min", "max", "quantile"]),
            MetricKind::Gauge => ("gauge", &["value", "mean", "min", "max"]),
        };
        let found = STATISTICS.iter().find(|(word, _)| *word == name.text && offered.contains(word));
        found.map(|(_, statistic)| *statistic).or_else(|| {
            let error = Diagnostic::error(format!("a {word} has no `{}`", name.text), name.span);
            self.fail(error.help(format!("it has `{}`", offered.join("`, `"))).suggest(&name.text, offered))
        })
    }
}
