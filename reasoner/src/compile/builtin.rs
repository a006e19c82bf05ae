//! The built-in functions that draw nothing.

use tenet_kb::{Word, from_float, to_float};
use tenet_lang::Span;
use tenet_lang::ir::{Builtin, Expr, Type};

use super::arithmetic::{finite, nearest, number};
use super::statement::sequence;
use super::wide::vec_at;
use super::{Compiler, Operand, computed};
use crate::fault::Fault;
use crate::host::Host;
use crate::machine::Machine;
use crate::value::Time;

/// A call of a built-in function on `N` scalars.
pub(super) struct Call<H, const N: usize> {
    builtin: Builtin,
    operands: [Operand<H>; N],
    types: [Type; N],
    span: Span,
}

impl<H: Host, const N: usize> Call<H, N> {
    /// `function` gives `None` for arguments outside its domain, which `needs` describes.
    pub fn apply(
        self,
        needs: &'static str,
        function: impl Fn(&mut Machine<H>, [Word; N]) -> Option<Word> + Send + Sync + 'static,
    ) -> Operand<H> {
        let constants = self
            .operands
            .each_ref()
            .map(|operand| if let Operand::Constant(word) = operand { Some(*word) } else { None });
        if constants.iter().all(Option::is_some) {
            let words = constants.map(Option::unwrap_or_default);
            return computed(move |m, _| function(m, words).ok_or_else(|| self.fault(words, needs)));
        }
        computed(move |m, env| {
            let mut words = [0; N];
            for (word, operand) in words.iter_mut().zip(&self.operands) {
                *word = operand.get(m, env)?;
            }
            function(m, words).ok_or_else(|| self.fault(words, needs))
        })
    }

    #[cold]
    fn fault(&self, words: [Word; N], needs: &str) -> Fault {
        let arguments: Vec<_> =
            self.types.iter().zip(words).map(|(ty, word)| number(ty, word).to_string()).collect();
        let name = format!("{:?}", self.builtin).to_lowercase();
        Fault::new(format!("{name}({}) has no value: {needs}", arguments.join(", ")), self.span)
    }
}

const FINITE: &str = "the result must be a finite number";
const FITS: &str = "the result must fit in 64 bits";

impl<H: Host> Compiler<'_, H> {
    pub(super) fn scalar_call<const N: usize>(
        &mut self,
        builtin: Builtin,
        arguments: &[Expr],
        span: Span,
    ) -> Call<H, N> {
        let operands = std::array::from_fn(|index| self.word(&arguments[index]));
        Call { builtin, operands, types: std::array::from_fn(|index| arguments[index].ty.clone()), span }
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Expr], expr: &Expr) -> Operand<H> {
        use Builtin::*;
        let (span, on_floats) = (expr.span, expr.ty == Type::Float);
        match builtin {
            Abs if on_floats => self.on_float(builtin, arguments, span, f64::abs),
            Abs => self.scalar_call(builtin, arguments, span).apply(FITS, |_, [a]| a.checked_abs()),
            Min | Max => {
                let operands: Vec<_> = arguments.iter().map(|argument| self.word(argument)).collect();
                let (pick, start): (fn(Word, Word) -> Word, _) =
                    if builtin == Min { (Word::min, Word::MAX) } else { (Word::max, Word::MIN) };
                computed(move |m, env| {
                    operands.iter().try_fold(start, |best, next| Ok(pick(best, next.get(m, env)?)))
                })
            }
            Clamp => self
                .scalar_call(builtin, arguments, span)
                .apply("the low end must not exceed the high one", |_, [a, low, high]| {
                    (low <= high).then(|| a.clamp(low, high))
                }),
            Wrap => self.scalar_call(builtin, arguments, span).apply(
                "the period must be positive",
                move |_, [a, n]| {
                    (n > 0).then(|| {
                        if on_floats { from_float(wrap(to_float(a), to_float(n))) } else { a.rem_euclid(n) }
                    })
                },
            ),
            Sqrt => self.on_float(builtin, arguments, span, f64::sqrt),
            Exp => self.on_float(builtin, arguments, span, libm::exp),
            Ln => self.on_float(builtin, arguments, span, libm::log),
            Sin => self.on_float(builtin, arguments, span, libm::sin),
            Cos => self.on_float(builtin, arguments, span, libm::cos),
            Tan => self.on_float(builtin, arguments, span, libm::tan),
            Pow => self.on_floats(builtin, arguments, span, libm::pow),
            Atan2 => self.on_floats(builtin, arguments, span, libm::atan2),
            Hypot => self.on_floats(builtin, arguments, span, libm::hypot),
            Floor => self
                .scalar_call(builtin, arguments, span)
                .apply(FITS, |_, [a]| nearest(libm::floor(to_float(a)))),
            Ceil => self
                .scalar_call(builtin, arguments, span)
                .apply(FITS, |_, [a]| nearest(libm::ceil(to_float(a)))),
            Round => self.scalar_call(builtin, arguments, span).apply(FITS, |_, [a]| nearest(to_float(a))),
            Seconds => {
                self.scalar_call(builtin, arguments, span).apply(FINITE, |_, [a]| finite(Time(a).seconds()))
            }
            Norm | Dot | Near => self.on_vecs(builtin, arguments, span),
            Len => Operand::Code(self.place(&arguments[0]).inspect(|seq, _| seq.len() as Word)),
            Contains => self.contains(&arguments[0], &arguments[1]),
            _ => self.draw(builtin, arguments, expr),
        }
    }

    fn on_float(
        &mut self,
        builtin: Builtin,
        arguments: &[Expr],
        span: Span,
        function: fn(f64) -> f64,
    ) -> Operand<H> {
        self.scalar_call(builtin, arguments, span).apply(FINITE, move |_, [a]| finite(function(to_float(a))))
    }

    fn on_floats(
        &mut self,
        builtin: Builtin,
        arguments: &[Expr],
        span: Span,
        function: fn(f64, f64) -> f64,
    ) -> Operand<H> {
        let call = self.scalar_call(builtin, arguments, span);
        call.apply(FINITE, move |_, [a, b]| finite(function(to_float(a), to_float(b))))
    }

    fn on_vecs(&mut self, builtin: Builtin, arguments: &[Expr], span: Span) -> Operand<H> {
        let mut steps = Vec::new();
        let slots: Vec<usize> = arguments.iter().map(|argument| self.stage(argument, &mut steps)).collect();
        let prepare = (!steps.is_empty()).then(|| sequence(steps));
        computed(move |m, env| {
            prepare.iter().try_for_each(|prepare| prepare(m, env).map(drop))?;
            let a = vec_at(m, slots[0]);
            let result = match builtin {
                Builtin::Norm => dot(a, a).sqrt(),
                Builtin::Dot => dot(a, vec_at(m, slots[1])),
                _ => {
                    let period = slots.get(3).map(|&slot| to_float(m.get(slot)));
                    if let Some(period) = period.filter(|&period| period <= 0.0) {
                        return Err(Fault::new(
                            format!("the period of `near` must be positive, not {period:?}"),
                            span,
                        ));
                    }
                    return Ok(is_near(a, vec_at(m, slots[1]), to_float(m.get(slots[2])), period).into());
                }
            };
            finite(result).ok_or_else(|| Fault::new(format!("overflow with {}", crate::Value::Vec(a)), span))
        })
    }

    fn contains(&mut self, value: &Expr, seq: &Expr) -> Operand<H> {
        let value = self.arguments([value]);
        let (start, shape) = (value.start, value.shape.clone());
        let search = self.place(seq).inspect(move |seq, m| {
            let matches = |at: usize| {
                (0..shape.width).all(|place| seq.word(at + place) == m.get(start + place))
                    && shape.seqs.iter().all(|place| seq.seq(at + place) == m.seq(start + place))
            };
            (0..seq.len()).any(|index| matches(index * shape.width)).into()
        });
        computed(move |m, env| value.evaluate(m, env).and_then(|()| search(m, env)))
    }
}

#[inline]
fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The remainder in `0..period`.
#[inline]
pub(crate) fn wrap(value: f64, period: f64) -> f64 {
    if (0.0..period).contains(&value) {
        return value;
    }
    let remainder = if value.abs() < period { value } else { libm::fmod(value, period) };
    let wrapped = if remainder < 0.0 { remainder + period } else { remainder };
    if wrapped < period { wrapped } else { 0.0 }
}

#[inline]
pub(crate) fn is_near(a: [f64; 3], b: [f64; 3], radius: f64, period: Option<f64>) -> bool {
    let gap = [0, 1, 2].map(|axis| {
        let gap = (a[axis] - b[axis]).abs();
        period.map_or(gap, |period| {
            let gap = wrap(gap, period);
            gap.min(period - gap)
        })
    });
    dot(gap, gap).sqrt() <= radius
}
