//! Gives a value the type that is wanted of it, or says why it cannot have it.

use super::Lowerer;
use crate::check::types::{described, fits, is_open, join};
use crate::check::{UNKNOWN, counted};
use crate::ir::{Expr, ExprKind, Field, Type, UnaryOp};
use crate::{Diagnostic, Span, ast};

impl Lowerer<'_> {
    /// Lowers a value and converts it.
    pub(super) fn expect(&mut self, value: &ast::Expr, ty: &Type) -> Option<Expr> {
        self.expect_because(value, ty, |error| error)
    }

    /// As `expect`, where `explain` adds to an error why that type is wanted.
    pub(super) fn expect_because(
        &mut self,
        value: &ast::Expr,
        ty: &Type,
        explain: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Option<Expr> {
        let value = self.value_like(value, Some(ty))?;
        self.convert_because(value, ty, explain)
    }

    pub(super) fn convert(&mut self, value: Expr, ty: &Type) -> Option<Expr> {
        self.convert_because(value, ty, |error| error)
    }

    pub(super) fn convert_because(
        &mut self,
        value: Expr,
        ty: &Type,
        explain: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Option<Expr> {
        if *ty == UNKNOWN {
            None
        } else if self.converts(&value, ty) {
            Some(self.converted(value, ty))
        } else {
            self.fail(explain(self.mismatch(&value, ty)))
        }
    }

    pub(super) fn mismatch(&self, value: &Expr, wanted: &Type) -> Diagnostic {
        let title = format!("expected {}, found {}", self.described(wanted), self.described(&value.ty));
        Diagnostic { help: conversion_help(value, wanted), ..Diagnostic::error(title, value.span) }
    }

    pub(super) fn described(&self, ty: &Type) -> String {
        described(self.program, ty)
    }

    fn converts(&self, value: &Expr, ty: &Type) -> bool {
        match (&value.kind, &value.ty, ty) {
            (_, from, to) if from == to => true,
            (ExprKind::Seq(items), _, Type::Seq(element)) => {
                items.iter().all(|item| self.converts(item, element))
            }
            (ExprKind::Repeat(item, _), _, Type::Seq(element)) => self.converts(item, element),
            (ExprKind::Choose(parts), _, Type::Seq(_)) => {
                parts[1..].iter().all(|part| self.converts(part, ty))
            }
            (_, Type::Int, Type::Float) => true,
            (_, Type::Agent(_), Type::Agent(_)) if fits(self.program, ty, &value.ty) => true,
            (_, from, to) => value.is_none() && matches!(to, Type::Agent(_)) || fits(self.program, from, to),
        }
    }

    /// The value, which `converts` to the type.
    pub(super) fn converted(&self, value: Expr, ty: &Type) -> Expr {
        if value.ty == *ty {
            return value;
        }
        let (span, is_narrowed) = (value.span, !value.is_none() && !fits(self.program, &value.ty, ty));
        let kind = match (value, ty) {
            (Expr { kind: ExprKind::Seq(items), .. }, Type::Seq(element)) => {
                ExprKind::Seq(items.into_iter().map(|item| self.converted(item, element)).collect())
            }
            (Expr { kind: ExprKind::Repeat(item, count), .. }, Type::Seq(element)) => {
                ExprKind::Repeat(Box::new(self.converted(*item, element)), count)
            }
            (Expr { kind: ExprKind::Choose(parts), .. }, Type::Seq(_)) => {
                let [test, then, otherwise] = *parts;
                ExprKind::Choose(Box::new([test, self.converted(then, ty), self.converted(otherwise, ty)]))
            }
            (Expr { kind: ExprKind::Word(int), .. }, Type::Float) => ExprKind::Float(int as f64),
            (value, Type::Float) => ExprKind::Unary(UnaryOp::IntToFloat, Box::new(value)),
            (value, Type::Agent(_)) if is_narrowed => ExprKind::Narrow(Box::new(value)),
            (value, _) => value.kind,
        };
        Expr::typed(kind, ty.clone(), span)
    }

    /// Converts all the values to the narrowest type that takes them. `what` names them in an error.
    pub(super) fn unify(&mut self, values: Vec<Expr>, what: &str) -> Option<(Vec<Expr>, Type)> {
        let Some(first) = values.iter().find(|value| !value.is_none()).or(values.first()) else {
            return Some((values, UNKNOWN));
        };
        let mut ty = first.ty.clone();
        for value in values.iter().filter(|value| !(value.is_none() && matches!(first.ty, Type::Agent(_)))) {
            let Some(joined) = join(self.program, &ty, &value.ty) else {
                return self.fail(self.clash(format!("{what} differ in type"), value, first));
            };
            ty = joined;
        }
        Some((self.all(values, |this, value| this.convert(value, &ty))?, ty))
    }

    /// An error at `one` value, whose type does not go with that of the `other`.
    pub(super) fn clash(&self, title: String, one: &Expr, other: &Expr) -> Diagnostic {
        let (number, rest) = if one.ty == Type::Time { (other, one) } else { (one, other) };
        let help = conversion_help(number, &rest.ty);
        let error = Diagnostic::error(title, one.span).label(format!("this is {}", self.described(&one.ty)));
        let error = Diagnostic { help, ..error };
        match one.span == other.span {
            true => error,
            false => error.also(other.span, format!("this is {}", self.described(&other.ty))),
        }
    }

    /// A value that stands where nothing says what type it should have.
    pub fn settled_value(&mut self, value: &ast::Expr) -> Option<Expr> {
        let value = self.value(value)?;
        self.settled(value)
    }

    pub(super) fn settled(&mut self, value: Expr) -> Option<Expr> {
        if is_open(&value.ty) {
            let error = Diagnostic::error("nothing says what this empty sequence would hold", value.span);
            return self.fail(error.help("give it a type, as in `xs: [int] = []`"));
        }
        Some(value)
    }

    /// The arguments of `name`, which is declared at `place` to take `fields`.
    pub(super) fn arguments(
        &mut self,
        name: &str,
        (fields, place): (&[Field], Span),
        args: &[ast::Expr],
        span: Span,
    ) -> Option<Vec<Expr>> {
        if !self.check_count(name, fields, place, args.len(), span) {
            return None;
        }
        let program = self.program;
        self.all(args.iter().zip(fields), |this, (arg, field)| {
            let reason = || format!("`{name}` takes `{}: {}`", field.name, program.type_name(&field.ty));
            this.expect_because(arg, &field.ty, |error| error.also(place, reason()))
        })
    }

    /// Whether as many arguments are given as there are `fields`, which are declared at `place`.
    pub fn check_count(
        &mut self,
        name: &str,
        fields: &[Field],
        place: Span,
        given: usize,
        span: Span,
    ) -> bool {
        if fields.len() != given {
            let names: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
            let title = format!("`{name}` takes {}, not {given}", counted(fields.len(), "argument"));
            self.report(
                Diagnostic::error(title, span).also(place, format!("`{name}({})`", names.join(", "))),
            );
        }
        fields.len() == given
    }
}

fn conversion_help(value: &Expr, wanted: &Type) -> Option<String> {
    let with_unit =
        |number: String| format!("a time needs a unit, as in `{number}s`, `{number}ms` or `{number}min`");
    Some(match (&value.kind, &value.ty, wanted) {
        (ExprKind::Word(int), Type::Int, Type::Time) => with_unit(int.to_string()),
        (ExprKind::Float(float), _, Type::Time) => with_unit(float.to_string()),
        (_, Type::Int | Type::Float, Type::Time) => "multiply it by a unit, as in `x * 1s`".into(),
        (_, Type::Time, Type::Int | Type::Float) => "`seconds(t)` gives a time as a float".into(),
        (_, Type::Float, Type::Int) => {
            "`round`, `floor` and `ceil` give an int; to keep the fraction, declare a float (`0.0`, not `0`)"
                .into()
        }
        (_, Type::Int | Type::Float, Type::Bool) => "compare it, as in `x != 0`".into(),
        (_, Type::Agent(_), Type::Bool) => "compare it, as in `x != none`".into(),
        (_, Type::Seq(element), _) if **element == *wanted => "pick one of them, as in `xs[0]`".into(),
        (ExprKind::Text(_), _, Type::Enum(_) | Type::Agent(_)) => "write the name without quotes".into(),
        _ => return None,
    })
}
