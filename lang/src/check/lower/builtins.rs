//! Lowers calls of the built-in functions.

use std::ops::RangeInclusive;

use super::Lowerer;
use crate::check::counted;
use crate::ir::{Builtin, Expr, ExprKind, Type};
use crate::{Diagnostic, Span, ast};

/// For suggestions.
pub(super) const BUILTIN_NAMES: &str = "abs min max clamp wrap sqrt pow exp ln sin cos tan atan2 hypot floor \
    ceil round float seconds vec norm dot near len push pop uniform exponential normal triangular lognormal \
    weibull gamma poisson chance randint count sum mean";

/// How a built-in function is typed.
enum Shape {
    /// Parameters and a result of fixed types.
    Fixed(Builtin, &'static [Type], Type),
    /// Arguments and a result that are all ints, all floats or all times.
    Alike(Builtin),
    /// Picks one of its arguments, which may also be all text or all of one enum.
    Extreme(Builtin),
    /// Arguments and a result that are all floats or all times.
    Draw(Builtin),
    /// A float, and a scale that is a float or a time.
    Scaled(Builtin),
    Rounding(Builtin),
    Float,
    Vec,
    Len,
    Push,
    Pop,
}

/// The shape, and how many arguments it takes.
fn shape_of(name: &str) -> Option<(Shape, RangeInclusive<usize>)> {
    use Builtin::*;
    use Type::{Bool, Float, Int, Time, Vec};
    let fixed = |builtin, takes: &'static [Type], gives| {
        (Shape::Fixed(builtin, takes, gives), takes.len()..=takes.len())
    };
    Some(match name {
        "abs" => (Shape::Alike(Abs), 1..=1),
        "min" => (Shape::Extreme(Min), 2..=usize::MAX),
        "max" => (Shape::Extreme(Max), 2..=usize::MAX),
        "clamp" => (Shape::Alike(Clamp), 3..=3),
        "wrap" => (Shape::Alike(Wrap), 2..=2),
        "sqrt" => fixed(Sqrt, &[Float], Float),
        "pow" => fixed(Pow, &[Float, Float], Float),
        "exp" => fixed(Exp, &[Float], Float),
        "ln" => fixed(Ln, &[Float], Float),
        "sin" => fixed(Sin, &[Float], Float),
        "cos" => fixed(Cos, &[Float], Float),
        "tan" => fixed(Tan, &[Float], Float),
        "atan2" => fixed(Atan2, &[Float, Float], Float),
        "hypot" => fixed(Hypot, &[Float, Float], Float),
        "floor" => (Shape::Rounding(Floor), 1..=1),
        "ceil" => (Shape::Rounding(Ceil), 1..=1),
        "round" => (Shape::Rounding(Round), 1..=1),
        "float" => (Shape::Float, 1..=1),
        "seconds" => fixed(Seconds, &[Time], Float),
        "vec" => (Shape::Vec, 2..=3),
        "norm" => fixed(Norm, &[Vec], Float),
        "dot" => fixed(Dot, &[Vec, Vec], Float),
        "near" => (Shape::Fixed(Near, &[Vec, Vec, Float, Float], Bool), 3..=4),
        "len" => (Shape::Len, 1..=1),
        "push" => (Shape::Push, 2..=2),
        "pop" => (Shape::Pop, 1..=1),
        "uniform" => (Shape::Draw(Uniform), 2..=2),
        "exponential" => (Shape::Draw(Exponential), 1..=1),
        "normal" => (Shape::Draw(Normal), 2..=2),
        "triangular" => (Shape::Draw(Triangular), 3..=3),
        "lognormal" => fixed(Lognormal, &[Float, Float], Float),
        "weibull" => (Shape::Scaled(Weibull), 2..=2),
        "gamma" => (Shape::Scaled(Gamma), 2..=2),
        "poisson" => fixed(Poisson, &[Float], Int),
        "chance" => fixed(Chance, &[Float], Bool),
        "randint" => fixed(Randint, &[Int, Int], Int),
        _ => return None,
    })
}

pub(super) fn is_builtin(name: &str) -> bool {
    shape_of(name).is_some()
}

impl Lowerer<'_> {
    pub(super) fn builtin(&mut self, name: &str, args: &[ast::Expr], span: Span) -> Option<Expr> {
        let (shape, takes) = shape_of(name)?;
        if !takes.contains(&args.len()) {
            return self.fail(wrong_count(name, &takes, args.len(), span));
        }
        let call =
            |builtin, arguments, ty| Some(Expr::typed(ExprKind::Builtin(builtin, arguments), ty, span));
        match shape {
            Shape::Fixed(builtin, takes, gives) => call(
                builtin,
                self.all(args.iter().zip(takes), |this, (arg, ty)| this.expect(arg, ty))?,
                gives,
            ),
            Shape::Alike(builtin) | Shape::Extreme(builtin) | Shape::Draw(builtin) => {
                let (arguments, ty) = self.quantities(name, args, &shape)?;
                call(builtin, arguments, ty)
            }
            Shape::Scaled(builtin) => {
                let (form, scale) =
                    (self.expect(&args[0], &Type::Float), self.quantities(name, &args[1..], &shape));
                let (scale, ty) = scale?;
                call(builtin, [form?].into_iter().chain(scale).collect(), ty)
            }
            Shape::Rounding(builtin) => match self.value(&args[0])? {
                int @ Expr { ty: Type::Int, .. } => Some(int),
                value => call(builtin, vec![self.convert(value, &Type::Float)?], Type::Int),
            },
            Shape::Float => self.expect(&args[0], &Type::Float),
            Shape::Vec => {
                let mut axes = self.all(args, |this, arg| this.expect(arg, &Type::Float))?;
                axes.resize(3, Expr::typed(ExprKind::Float(0.0), Type::Float, span));
                Some(Expr::typed(ExprKind::Make(axes), Type::Vec, span))
            }
            Shape::Len => {
                let seq = self.value(&args[0])?;
                call(Builtin::Len, vec![self.elements(seq)?.0], Type::Int)
            }
            Shape::Push | Shape::Pop => self.change_sequence(&args[0], args.get(1), span),
        }
    }

    /// Values all of one type, which the shape takes.
    fn quantities(&mut self, name: &str, args: &[ast::Expr], shape: &Shape) -> Option<(Vec<Expr>, Type)> {
        let values = self.all(args, Self::value)?;
        match self.unify(values, &format!("the arguments of `{name}`"))? {
            (ints, Type::Int) if matches!(shape, Shape::Draw(_) | Shape::Scaled(_)) => {
                Some((ints.into_iter().map(|int| self.converted(int, &Type::Float)).collect(), Type::Float))
            }
            (values, ty @ (Type::Int | Type::Float | Type::Time)) => Some((values, ty)),
            (values, ty @ (Type::Text | Type::Enum(_))) if matches!(shape, Shape::Extreme(_)) => {
                Some((values, ty))
            }
            (_, ty) => {
                let title = format!("`{name}` takes numbers or times, not {}", self.described(&ty));
                self.fail(Diagnostic::error(title, args[0].span))
            }
        }
    }

    /// `push` if there is an item, and else `pop`.
    fn change_sequence(&mut self, seq: &ast::Expr, item: Option<&ast::Expr>, span: Span) -> Option<Expr> {
        let seq = self.place(seq)?;
        let (seq, element) = self.elements(seq)?;
        Some(match item {
            Some(item) => {
                let item = self.expect(item, &element)?;
                Expr::typed(ExprKind::Push(Box::new(seq), Box::new(item)), Type::Unit, span)
            }
            None => Expr::typed(ExprKind::Pop(Box::new(seq)), element, span),
        })
    }
}

fn wrong_count(name: &str, takes: &RangeInclusive<usize>, given: usize, span: Span) -> Diagnostic {
    let (least, most) = (*takes.start(), *takes.end());
    let error = |wanted: String| Diagnostic::error(format!("`{name}` takes {wanted}, not {given}"), span);
    match most {
        usize::MAX => error(format!("{least} or more arguments"))
            .help(format!("over the solutions of a condition, write `{name}(X where p(X))`")),
        _ if least == most => error(counted(least, "argument")),
        _ => error(format!("{least} or {most} arguments")),
    }
}
