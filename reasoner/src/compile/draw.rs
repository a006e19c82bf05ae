//! The built-in functions that draw from the running agent's random stream.

use tenet_kb::{Word, to_float};
use tenet_lang::ir::{Builtin, Expr, Type};

use super::arithmetic::{finite, nearest};
use super::{Compiler, Operand};
use crate::host::Host;
use crate::machine::Machine;
use crate::random::Random;

/// Draws on times are draws on floats, in nanoseconds.
#[derive(Clone, Copy)]
struct Unit {
    is_time: bool,
}

impl Unit {
    #[inline(always)]
    fn read(self, word: Word) -> f64 {
        if self.is_time { word as f64 } else { to_float(word) }
    }

    #[inline(always)]
    fn write(self, value: f64) -> Option<Word> {
        if self.is_time { nearest(value) } else { finite(value) }
    }
}

#[inline(always)]
fn stream<H: Host>(m: &mut Machine<H>) -> &mut Random {
    &mut m.host.mind_mut().random
}

impl<H: Host> Compiler<'_, H> {
    pub(super) fn draw(&mut self, builtin: Builtin, arguments: &[Expr], expr: &Expr) -> Operand<H> {
        const SHAPE: &str = "the shape and the scale must be positive, and the draw must fit";
        let (unit, span) = (Unit { is_time: expr.ty == Type::Time }, expr.span);
        match builtin {
            Builtin::Uniform => self
                .scalar_call(builtin, arguments, span)
                .apply("the low end must not exceed the high one", move |m, [a, b]| {
                    unit.write((a <= b).then(|| stream(m).uniform(unit.read(a), unit.read(b)))?)
                }),
            Builtin::Exponential => self
                .scalar_call(builtin, arguments, span)
                .apply("the mean must not be negative, and the draw must fit", move |m, [mean]| {
                    unit.write((mean >= 0).then(|| stream(m).exponential(unit.read(mean)))?)
                }),
            Builtin::Normal => self.scalar_call(builtin, arguments, span).apply(
                "the deviation must not be negative, and the draw must fit",
                move |m, [mean, sd]| {
                    unit.write((sd >= 0).then(|| stream(m).normal(unit.read(mean), unit.read(sd)))?)
                },
            ),
            Builtin::Triangular => self.scalar_call(builtin, arguments, span).apply(
                "the low end, the mode and the high end must be in that order",
                move |m, words: [Word; 3]| {
                    let [a, mode, b] = words.map(|word| unit.read(word));
                    unit.write(words.is_sorted().then(|| stream(m).triangular(a, mode, b))?)
                },
            ),
            Builtin::Lognormal => self.scalar_call(builtin, arguments, span).apply(
                "sigma must not be negative, and the draw must fit",
                |m, [mu, sigma]| {
                    finite((sigma >= 0).then(|| stream(m).lognormal(to_float(mu), to_float(sigma)))?)
                },
            ),
            Builtin::Weibull | Builtin::Gamma => {
                let draw = if builtin == Builtin::Gamma { Random::gamma } else { Random::weibull };
                self.scalar_call(builtin, arguments, span).apply(SHAPE, move |m, [shape, scale]| {
                    unit.write(
                        (shape > 0 && scale > 0)
                            .then(|| draw(stream(m), to_float(shape), unit.read(scale)))?,
                    )
                })
            }
            Builtin::Poisson => self.scalar_call(builtin, arguments, span).apply(
                "the mean must not be negative, and the draw must fit",
                |m, [mean]| {
                    (mean >= 0).then(|| stream(m).poisson(to_float(mean))).filter(|&count| count < Word::MAX)
                },
            ),
            Builtin::Chance => self
                .scalar_call(builtin, arguments, span)
                .apply("a probability lies between 0 and 1", |m, [p]| {
                    (0.0..=1.0).contains(&to_float(p)).then(|| stream(m).chance(to_float(p)).into())
                }),
            _ => self
                .scalar_call(builtin, arguments, span)
                .apply("the range is empty, as it leaves out its high end", |m, [a, b]| {
                    (a < b).then(|| a.wrapping_add_unsigned(stream(m).below(b.abs_diff(a))))
                }),
        }
    }
}
