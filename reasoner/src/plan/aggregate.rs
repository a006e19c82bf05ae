//! `count`, `sum`, `mean`, `min` and `max`.

use tenet_kb::{Row, Word, to_float};
use tenet_lang::Span;
use tenet_lang::ir::{AggregateOp, Condition, Expr, ExprKind, LiteralKind, Node, Term, Type};

use super::GO_ON;
use super::chain::Sink;
use super::solutions::{Columns, Finder};
use crate::compile::{Compiler, finite, nearest_quotient};
use crate::fault::{Fault, Outcome, if_present};
use crate::host::Host;
use crate::machine::{Code, Machine, code};

impl<H: Host> Compiler<'_, H> {
    /// Puts the value at `to`, and gives its first word.
    pub fn aggregate(&mut self, expr: &Expr, to: usize) -> Code<H> {
        let ExprKind::Aggregate { op, term, condition } = &expr.kind else {
            unreachable!("only aggregates come here")
        };
        self.with_knowledge(Node::Expr(expr), |this| match (op, term) {
            (_, None) if gives_each_solution_once(condition) => this.count_bindings(condition, to),
            (_, None) => count(this.finder(vec![this.planner(condition)], &condition.named), to),
            (AggregateOp::Count, Some(term)) => count(this.distinct_values(term, condition), to),
            (AggregateOp::Min | AggregateOp::Max, Some(term)) => {
                this.extreme(*op, term, condition, to, expr.span)
            }
            (AggregateOp::Sum | AggregateOp::Mean, Some(term)) => {
                this.total(*op, term, condition, to, expr.span)
            }
        })
    }

    fn count_bindings(&mut self, condition: &Condition, to: usize) -> Code<H> {
        let join = self.chain(self.planner(condition), &[], Sink::Count(to));
        code(move |m, env| {
            m.set(to, 0);
            join(m, env).map(|_| m.get(to))
        })
    }

    fn distinct_values(&mut self, term: &Expr, condition: &Condition) -> Finder<H> {
        let (finder, value) =
            (self.finder(vec![self.planner(condition)], &condition.named), self.arguments([term]));
        let columns =
            Columns::new(value.start..value.start + value.shape.width, &value.shape.seqs, term.span);
        let collector = columns.clone();
        let join = code(move |m, env| {
            finder.each(m, env, |m| {
                if_present(value.evaluate(m, env))?.map_or(Ok(GO_ON), |()| collector.collect(m))
            })
        });
        Finder { join, columns }
    }

    fn extreme(
        &mut self,
        op: AggregateOp,
        term: &Expr,
        condition: &Condition,
        to: usize,
        span: Span,
    ) -> Code<H> {
        if let (AggregateOp::Min, ExprKind::Local(local)) = (op, &term.kind)
            && let Some((planner, sorted)) = self.in_order(condition, &[*local])
        {
            let (first, put) = (self.chain(planner, &sorted, Sink::First), self.put(term, to));
            return code(move |m, env| {
                if first(m, env)? == GO_ON { Err(nothing(op, span)) } else { put(m, env).map(|_| m.get(to)) }
            });
        }
        let (finder, value) =
            (self.finder(vec![self.planner(condition)], &condition.named), self.arguments([term]));
        code(move |m, env| {
            let mut best: Option<Row> = None;
            finder.each(m, env, |m| {
                if if_present(value.evaluate(m, env))?.is_some() {
                    let words = value.words(m);
                    if best
                        .as_deref()
                        .is_none_or(|best| if op == AggregateOp::Min { words < best } else { words > best })
                    {
                        best = Some(Row::from_slice(words));
                    }
                }
                Ok(GO_ON)
            })?;
            Ok(put(m, to, &best.ok_or_else(|| nothing(op, span))?))
        })
    }

    fn total(
        &mut self,
        op: AggregateOp,
        term: &Expr,
        condition: &Condition,
        to: usize,
        span: Span,
    ) -> Code<H> {
        let (finder, value) =
            (self.finder(vec![self.planner(condition)], &condition.named), self.arguments([term]));
        let (is_exact, width) = (matches!(term.ty, Type::Int | Type::Time), value.shape.width);
        code(move |m, env| {
            let (mut exact, mut floats, mut terms) = (0i128, [0.0; 3], 0);
            finder.each(m, env, |m| {
                if if_present(value.evaluate(m, env))?.is_some() {
                    terms += 1;
                    exact += i128::from(value.words(m)[0]);
                    floats.iter_mut().zip(value.words(m)).for_each(|(sum, word)| *sum += to_float(*word));
                }
                Ok(GO_ON)
            })?;
            let divisor = if op == AggregateOp::Mean { terms } else { 1 };
            if divisor == 0 {
                return Err(nothing(op, span));
            }
            let result: Option<Row> = match is_exact {
                true => nearest_quotient(exact, divisor).map(|word| Row::from_slice(&[word])),
                false => floats[..width].iter().map(|sum| finite(sum / divisor as f64)).collect(),
            };
            Ok(put(
                m,
                to,
                &result.ok_or_else(|| Fault::new(format!("overflow in this sum of {terms} terms"), span))?,
            ))
        })
    }
}

fn gives_each_solution_once(condition: &Condition) -> bool {
    condition.literals.iter().all(|literal| match &literal.kind {
        LiteralKind::Atom(atom) => !atom.terms.contains(&Term::Any),
        LiteralKind::InSeq(..) => false,
        _ => true,
    })
}

fn count<H: Host>(finder: Finder<H>, to: usize) -> Code<H> {
    code(move |m, env| -> Outcome {
        let solutions = finder.find(m, env)?;
        let count = solutions.len() as Word;
        m.recycle(solutions);
        Ok(put(m, to, &[count]))
    })
}

fn put<H: Host>(m: &mut Machine<H>, to: usize, words: &[Word]) -> Word {
    (to..).zip(words).for_each(|(slot, word)| m.set(slot, *word));
    words.first().copied().unwrap_or(0)
}

#[cold]
fn nothing(op: AggregateOp, span: Span) -> Fault {
    Fault::absence(
        format!("this `{}` has no value, as its condition has no solution", format!("{op:?}").to_lowercase()),
        span,
    )
}
