//! Checked arithmetic and comparison of scalars.

use std::cmp::Ordering;

use tenet_kb::{Word, from_float, to_float};
use tenet_lang::Span;
use tenet_lang::ir::{BinaryOp, Type};

use super::{Operand, computed};
use crate::fault::Fault;
use crate::host::Host;
use crate::machine::Machine;
use crate::value::{Time, Value};

/// The word of a float, unless it is infinite or not a number.
#[inline(always)]
pub(crate) fn finite(value: f64) -> Option<Word> {
    value.is_finite().then(|| from_float(value))
}

/// The nearest int, halves away from zero, if there is one.
#[inline(always)]
pub(crate) fn nearest(value: f64) -> Option<Word> {
    const LIMIT: f64 = -(Word::MIN as f64);
    // With a whole half, the float just below one half would round up.
    let just_under_half = 0.5f64.next_down().copysign(value);
    (value.abs() < LIMIT).then_some((value + just_under_half) as Word)
}

/// The nearest int to an exact quotient, halves away from zero.
pub(crate) fn nearest_quotient(dividend: i128, divisor: i128) -> Option<Word> {
    let whole = dividend.checked_div(divisor)?;
    let away = 2 * (dividend % divisor).abs() >= divisor.abs();
    Word::try_from(whole + i128::from(away) * dividend.signum() * divisor.signum()).ok()
}

pub(super) fn number(ty: &Type, word: Word) -> Value {
    match ty {
        Type::Float => Value::Float(to_float(word)),
        Type::Time => Value::Time(Time(word)),
        _ => Value::Int(word),
    }
}

/// `+ - * / %` on ints, floats and times.
pub(super) fn arithmetic<H: Host>(
    op: BinaryOp,
    a: (Operand<H>, &Type),
    b: (Operand<H>, &Type),
    span: Span,
) -> Operand<H> {
    use {BinaryOp::*, Type::*};
    let types = [a.1.clone(), b.1.clone()];
    let site = Site { op, types, span };
    let (x, y) = (a.0, b.0);
    match (op, a.1, b.1) {
        (Add, Float, _) => site.apply(x, y, |a, b| finite(to_float(a) + to_float(b))),
        (Subtract, Float, _) => site.apply(x, y, |a, b| finite(to_float(a) - to_float(b))),
        (Multiply, Float, Float) => site.apply(x, y, |a, b| finite(to_float(a) * to_float(b))),
        (Divide, Float, _) => site.apply(x, y, |a, b| finite(to_float(a) / to_float(b))),
        (Remainder, Float, _) => site.apply(x, y, |a, b| finite(libm::fmod(to_float(a), to_float(b)))),
        (Multiply, Time, Float) => site.apply(x, y, |a, b| nearest(a as f64 * to_float(b))),
        (Multiply, Float, Time) => site.apply(x, y, |a, b| nearest(to_float(a) * b as f64)),
        (Divide, Time, Float) => site.apply(x, y, |a, b| nearest(a as f64 / to_float(b))),
        (Divide, Time, Int) => site.apply(x, y, |a, b| nearest_quotient(a.into(), b.into())),
        (Divide, Time, Time) => site.apply(x, y, |a, b| finite(a as f64 / b as f64)),
        (Add, ..) => site.apply(x, y, Word::checked_add),
        (Subtract, ..) => site.apply(x, y, Word::checked_sub),
        (Multiply, ..) => site.apply(x, y, Word::checked_mul),
        (Divide, ..) => site.apply(x, y, Word::checked_div),
        _ => site.apply(x, y, |a, b| (b != 0).then(|| a.wrapping_rem(b))),
    }
}

/// What an error needs to show a failed operation.
struct Site {
    op: BinaryOp,
    types: [Type; 2],
    span: Span,
}

impl Site {
    fn apply<H: Host>(
        self,
        a: Operand<H>,
        b: Operand<H>,
        op: impl Fn(Word, Word) -> Option<Word> + Send + Sync + 'static,
    ) -> Operand<H> {
        if let (Operand::Constant(a), Operand::Constant(b)) = (&a, &b)
            && let Some(word) = op(*a, *b)
        {
            return Operand::Constant(word);
        }
        let checked = move |a, b| op(a, b).ok_or_else(|| self.fault(a, b));
        match (a, b) {
            (Operand::Constant(a), Operand::Code(b)) => computed(move |m, env| checked(a, b(m, env)?)),
            (a, Operand::Constant(b)) => computed(move |m, env| checked(a.get(m, env)?, b)),
            (a, b) => computed(move |m, env| checked(a.get(m, env)?, b.get(m, env)?)),
        }
    }

    #[cold]
    fn fault(&self, a: Word, b: Word) -> Fault {
        let [left, right] = &self.types;
        failed(self.op, number(left, a), number(right, b), b == 0, self.span)
    }
}

#[cold]
pub(super) fn failed(op: BinaryOp, a: Value, b: Value, b_is_zero: bool, span: Span) -> Fault {
    let sign = match op {
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        _ => "%",
    };
    let cause = if b_is_zero { "division by zero" } else { "overflow" };
    Fault::new(format!("{cause} in {a} {sign} {b}"), span)
}

#[cold]
pub(super) fn add_overflow(ty: &Type, a: Word, b: Word, span: Span) -> Fault {
    failed(BinaryOp::Add, number(ty, a), number(ty, b), false, span)
}

/// Compares words, which order as their values do.
pub(super) fn comparison<H: Host>(op: BinaryOp, a: Operand<H>, b: Operand<H>) -> Operand<H> {
    fn by<H: Host>(
        a: Operand<H>,
        b: Operand<H>,
        test: impl Fn(Word, Word) -> bool + Send + Sync + 'static,
    ) -> Operand<H> {
        match (a, b) {
            (Operand::Constant(a), Operand::Constant(b)) => Operand::Constant(test(a, b).into()),
            (Operand::Slot(a), Operand::Constant(b)) => computed(move |m, _| Ok(test(m.get(a), b).into())),
            (Operand::Attribute(a), Operand::Constant(b)) => computed(move |m: &mut Machine<H>, _| {
                Ok(test(m.host.mind().appearance.attributes.words()[a], b).into())
            }),
            (a, Operand::Constant(b)) => computed(move |m, env| Ok(test(a.get(m, env)?, b).into())),
            (a, b) => computed(move |m, env| Ok(test(a.get(m, env)?, b.get(m, env)?).into())),
        }
    }
    match op {
        BinaryOp::Equal => by(a, b, |a, b| a == b),
        BinaryOp::NotEqual => by(a, b, |a, b| a != b),
        BinaryOp::Less => by(a, b, |a, b| a < b),
        BinaryOp::LessEqual => by(a, b, |a, b| a <= b),
        BinaryOp::Greater => by(a, b, |a, b| a > b),
        _ => by(a, b, |a, b| a >= b),
    }
}

/// Whether a comparison holds of operands in this order.
pub(super) fn accepts(op: BinaryOp, order: Ordering) -> bool {
    match op {
        BinaryOp::Equal => order.is_eq(),
        BinaryOp::NotEqual => order.is_ne(),
        BinaryOp::Less => order.is_lt(),
        BinaryOp::LessEqual => order.is_le(),
        BinaryOp::Greater => order.is_gt(),
        _ => order.is_ge(),
    }
}
