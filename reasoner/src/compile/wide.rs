//! Expressions whose values are put into the frame: structs, `vec`s and sequences.

use tenet_kb::{from_float, to_float};
use tenet_lang::Span;
use tenet_lang::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

use super::arithmetic::failed;
use super::assign::too_long;
use super::place::Root;
use super::statement::sequence;
use super::{Compiler, NEXT};
use crate::fault::Fault;
use crate::host::Host;
use crate::machine::{Code, Machine, code};
use crate::seq::Seq;
use crate::shape::is_scalar;
use crate::value::Value;

#[inline(always)]
pub(crate) fn vec_at<H: Host>(m: &Machine<H>, slot: usize) -> [f64; 3] {
    let words = m.words_at(slot, 3);
    [to_float(words[0]), to_float(words[1]), to_float(words[2])]
}

impl<H: Host> Compiler<'_, H> {
    /// Code that puts any value at `to`, which nothing in the expression reads.
    pub fn put(&mut self, expr: &Expr, to: usize) -> Code<H> {
        if !is_scalar(&expr.ty) {
            return self.scoped(|this| this.wide(expr, to));
        }
        let value = self.word(expr);
        code(move |m, env| {
            let word = value.get(m, env)?;
            m.set(to, word);
            Ok(NEXT)
        })
    }

    /// Where a value will be in the frame once `steps` have run.
    pub fn stage(&mut self, expr: &Expr, steps: &mut Vec<Code<H>>) -> usize {
        let place = if is_scalar(&expr.ty) && !matches!(expr.kind, ExprKind::Local(_)) {
            None
        } else {
            Some(self.place(expr))
        };
        match place {
            Some(place) if place.path.is_empty() && matches!(place.root, Root::Frame(_)) => {
                if let Root::Frame(Some(put)) = place.root {
                    steps.push(put);
                }
                place.offset
            }
            place => {
                let shape = self.shape(&expr.ty);
                let slot = self.temp(shape.width);
                steps.push(place.map_or_else(|| self.put(expr, slot), |place| place.copy_to(slot, shape)));
                slot
            }
        }
    }

    fn wide(&mut self, expr: &Expr, to: usize) -> Code<H> {
        use ExprKind::*;
        let (shape, span) = (self.shape(&expr.ty), expr.span);
        match &expr.kind {
            Local(_) | Global(_) | Attribute(_) | Seen(..) | Field(..) | Index(..) => {
                self.place(expr).copy_to(to, shape)
            }
            Make(parts) => {
                let parts = self.arguments_at(to, parts.iter());
                code(move |m, env| parts.evaluate(m, env).map(|()| NEXT))
            }
            Seq(items) => self.sequence_of(items, to),
            Repeat(item, count) => self.repeat(item, count, to, span),
            Instances(group) => {
                let (first, len) = self.library.names.roster().group(*group);
                let mut all = crate::Seq::default();
                (first..).take(len).for_each(|agent| all.push(&[agent], &[]));
                code(move |m, _| {
                    m.set_seq(to, all.clone());
                    Ok(NEXT)
                })
            }
            Pop(target) => self.pop(target, shape, to, span),
            Choose(parts) => {
                let (test, yes, no) =
                    (self.word(&parts[0]), self.put(&parts[1], to), self.put(&parts[2], to));
                code(move |m, env| if test.get(m, env)? != 0 { yes(m, env) } else { no(m, env) })
            }
            Unary(UnaryOp::Negate, operand) => {
                let put = self.put(operand, to);
                code(move |m, env| {
                    put(m, env)?;
                    (to..to + 3).for_each(|slot| m.set(slot, from_float(-to_float(m.get(slot)))));
                    Ok(NEXT)
                })
            }
            Binary(op, a, b) => {
                let mut steps = Vec::new();
                let (left, right) = (self.stage(a, &mut steps), self.stage(b, &mut steps));
                steps.push(vec_arithmetic(*op, (left, &a.ty), (right, &b.ty), to, span));
                sequence(steps)
            }
            Call(..) | CallOn { .. } => self.call(expr, Some(to)),
            Aggregate { .. } => {
                let aggregate = self.aggregate(expr, to);
                code(move |m, env| aggregate(m, env).map(|_| NEXT))
            }
            _ => unreachable!("the checker gives the rest scalar types"),
        }
    }

    fn sequence_of(&mut self, items: &[Expr], to: usize) -> Code<H> {
        let items: Vec<_> = items.iter().map(|item| self.scoped(|this| this.arguments([item]))).collect();
        code(move |m, env| {
            let mut seq = Seq::default();
            for item in &items {
                item.evaluate(m, env)?;
                let item = item.values(m);
                seq.push(item.words(), item.seqs());
            }
            m.set_seq(to, seq);
            Ok(NEXT)
        })
    }

    fn repeat(&mut self, item: &Expr, count: &Expr, to: usize, span: Span) -> Code<H> {
        let (item, count) = (self.arguments([item]), self.word(count));
        code(move |m, env| {
            item.evaluate(m, env)?;
            let (count, item, mut seq) = (count.get(m, env)?, item.values(m), Seq::default());
            let Ok(count) = usize::try_from(count) else {
                return Err(Fault::new(format!("a sequence cannot have a negative length: {count}"), span));
            };
            if count.saturating_mul(item.len().max(1)) > m.limits.sequence_size {
                return Err(too_long(m.limits.sequence_size, span));
            }
            (0..count).for_each(|_| seq.push(item.words(), item.seqs()));
            m.set_seq(to, seq);
            Ok(NEXT)
        })
    }
}

/// `+ - * /` where one side or both are `vec`s, on operands in the frame.
pub(super) fn vec_arithmetic<H: Host>(
    op: BinaryOp,
    a: (usize, &Type),
    b: (usize, &Type),
    to: usize,
    span: Span,
) -> Code<H> {
    let operands = [a, b].map(|(slot, ty)| (slot, *ty == Type::Vec));
    match op {
        BinaryOp::Add => componentwise(op, operands, to, span, |a, b| a + b),
        BinaryOp::Subtract => componentwise(op, operands, to, span, |a, b| a - b),
        BinaryOp::Multiply => componentwise(op, operands, to, span, |a, b| a * b),
        _ => componentwise(op, operands, to, span, |a, b| a / b),
    }
}

fn componentwise<H: Host>(
    op: BinaryOp,
    operands: [(usize, bool); 2],
    to: usize,
    span: Span,
    combine: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Code<H> {
    code(move |m, _| {
        let read = |(slot, is_vec)| if is_vec { vec_at(m, slot) } else { [to_float(m.get(slot)); 3] };
        let (a, b) = (read(operands[0]), read(operands[1]));
        let result = [combine(a[0], b[0]), combine(a[1], b[1]), combine(a[2], b[2])];
        if !result.iter().all(|part| part.is_finite()) {
            let shown =
                |parts: [f64; 3], is_vec| if is_vec { Value::Vec(parts) } else { Value::Float(parts[0]) };
            return Err(failed(op, shown(a, operands[0].1), shown(b, operands[1].1), b == [0.0; 3], span));
        }
        (0..3).for_each(|part| m.set(to + part, from_float(result[part])));
        Ok(NEXT)
    })
}
