//! Lowers expressions.

use super::{Lowerer, Site};
use crate::check::UNKNOWN;
use crate::check::symbols::Table;
use crate::check::types::sequence_of;
use crate::ir::{AgentTypeId, AttributeId, Expr, ExprKind, OWN_LIST, Type, UnaryOp};
use crate::{Diagnostic, Span, ast};

impl<'a> Lowerer<'a> {
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Option<Expr> {
        self.value_like(expr, None)
    }

    /// `hint` is the type that is probably wanted, which tells apart members of several enums.
    pub(super) fn value_like(&mut self, expr: &ast::Expr, hint: Option<&Type>) -> Option<Expr> {
        let value = self.expr(expr, hint)?;
        if value.ty == Type::Unit {
            return self
                .fail(Diagnostic::error("a value is needed here, but this call has no result", expr.span));
        }
        Some(value)
    }

    pub(super) fn expr(&mut self, expr: &ast::Expr, hint: Option<&Type>) -> Option<Expr> {
        use ast::ExprKind::*;
        let span = expr.span;
        let word = |word: i64, ty: Type| Some(Expr::typed(ExprKind::Word(word), ty, span));
        match &expr.kind {
            _ if self.is_condition(expr) => self.holds(expr),
            Int(int) => word(*int, Type::Int),
            Time(nanoseconds) => word(*nanoseconds, Type::Time),
            Bool(truth) => word(i64::from(*truth), Type::Bool),
            None => word(0, Type::Agent(Option::None)),
            // Adding zero turns -0.0 into 0.0.
            Float(float) => Some(Expr::typed(ExprKind::Float(float + 0.0), Type::Float, span)),
            Text(text) => Some(Expr::typed(ExprKind::Text(text.as_str().into()), Type::Text, span)),
            Name(name) => self.name(name, span, hint),
            Variable(name) => self.read_variable(name, span),
            Wildcard => self.fail(
                Diagnostic::error("`_` has no value", span)
                    .help("it matches anything in a condition or a pattern"),
            ),
            Call { callee, args, filter } => self.call(callee, args, filter.as_ref(), span),
            Field { base, name } => self.select(base, name, span),
            Index { base, index } => self.index(base, index, span),
            Sequence(items) => self.sequence(items, hint, span),
            Repeat { value, count } => self.repeat(value, count, hint, span),
            Negate(operand) => self.negate(operand, span),
            Not(operand) => {
                let operand = Box::new(self.expect(operand, &Type::Bool)?);
                Some(Expr::typed(ExprKind::Unary(UnaryOp::Not, operand), Type::Bool, span))
            }
            Binary { op, left, right } => self.binary(*op, left, right, span),
            Range { .. } => self.fail(
                Diagnostic::error("a range is not a value", span)
                    .help("it stands after `in`, as in `X in 0..n`"),
            ),
            Conditional { test, then, otherwise } => self.choose(test, [then, otherwise], hint, span),
            Is { value, ty } => self.type_test(value, ty, span),
            Spawn { ty, fields } => self.spawn(ty, fields, span),
            Group(_) | World(_) | Believes { .. } | Stamped { .. } => self.holds(expr),
        }
    }

    fn sequence(&mut self, items: &[ast::Expr], hint: Option<&Type>, span: Span) -> Option<Expr> {
        let items = self.all(items, |this, item| this.value_like(item, element_of(hint)))?;
        let (items, element) = self.unify(items, "the elements of this sequence")?;
        let ty = sequence_of(element, span, &mut self.diagnostics)?;
        Some(Expr::typed(ExprKind::Seq(items), ty, span))
    }

    fn repeat(
        &mut self,
        value: &ast::Expr,
        count: &ast::Expr,
        hint: Option<&Type>,
        span: Span,
    ) -> Option<Expr> {
        let (value, count) = (self.value_like(value, element_of(hint)), self.expect(count, &Type::Int));
        let ty = sequence_of(value.as_ref()?.ty.clone(), span, &mut self.diagnostics)?;
        Some(Expr::typed(ExprKind::Repeat(Box::new(value?), Box::new(count?)), ty, span))
    }

    fn negate(&mut self, operand: &ast::Expr, span: Span) -> Option<Expr> {
        let operand = self.value(operand)?;
        let ty = operand.ty.clone();
        if !matches!(ty, Type::Int | Type::Float | Type::Time | Type::Vec) {
            return self.fail(Diagnostic::error(format!("{} cannot be negated", self.described(&ty)), span));
        }
        Some(Expr::typed(ExprKind::Unary(UnaryOp::Negate, Box::new(operand)), ty, span))
    }

    fn choose(
        &mut self,
        test: &ast::Expr,
        [then, otherwise]: [&ast::Expr; 2],
        hint: Option<&Type>,
        span: Span,
    ) -> Option<Expr> {
        let lowered = self.expect(test, &Type::Bool);
        let then = self.given_that(test, |this| this.value_like(then, hint));
        let otherwise = self.value_like(otherwise, hint.or(then.as_ref().map(|then| &then.ty)));
        let (results, ty) = self.unify(vec![then?, otherwise?], "the two results of `?`")?;
        let [then, otherwise] = results.try_into().ok()?;
        Some(Expr::typed(ExprKind::Choose(Box::new([lowered?, then, otherwise])), ty, span))
    }

    fn spawn(&mut self, name: &ast::Name, fields: &[ast::FieldValue], span: Span) -> Option<Expr> {
        if matches!(self.context.site, Site::Setup | Site::Common | Site::Observer) {
            return self.out_of_place("`spawn`", span);
        }
        let ty = self.symbols.agent_type(name, &mut self.diagnostics)?;
        self.check_all_given(ty, name, fields);
        let given = self.given_attributes(ty, fields);
        let values =
            self.all(given, |this, (id, wanted, field)| Some((id, this.expect(&field.value, wanted)?)))?;
        Some(Expr::typed(ExprKind::Spawn(ty, values), Type::Agent(Some(ty)), span))
    }

    /// The attribute that each of a `spawn`'s values is for, with its type.
    pub fn given_attributes<'f>(
        &mut self,
        ty: AgentTypeId,
        fields: &'f [ast::FieldValue],
    ) -> Vec<(AttributeId, &'a Type, &'f ast::FieldValue)> {
        let (mut seen, mut given) = (Table::default(), Vec::new());
        for field in fields {
            if let Some(first) = seen.place(&field.name.text) {
                let error =
                    Diagnostic::error(format!("`{}` is given twice", field.name.text), field.name.span);
                self.report(error.also(first, "first given here"));
            } else if let Some(id) = self.attribute_of(ty, &field.name) {
                seen.declare(&field.name, (), &mut Vec::new());
                given.push((id, self.attribute_type(ty, id), field));
            }
        }
        given
    }

    pub(super) fn attribute_of(&mut self, ty: AgentTypeId, name: &ast::Name) -> Option<AttributeId> {
        let attributes = &self.symbols.agents[ty].attributes;
        attributes.get(&name.text).copied().or_else(|| {
            let title = format!("`{}` has no attribute `{}`", self.program.agent_types[ty].name, name.text);
            let mut error = Diagnostic::error(title, name.span).suggest(&name.text, attributes.names());
            if self.symbols.agents[ty].held(OWN_LIST, &name.text).is_some() {
                error = error.help(format!("it is a function, which is called as `{}()`", name.text));
            }
            self.missing(error)
        })
    }

    /// Reports the attributes that neither a `spawn` nor their declaration gives a value.
    pub fn check_all_given(&mut self, ty: AgentTypeId, name: &ast::Name, fields: &[ast::FieldValue]) {
        let members = &self.symbols.agents[ty];
        // A misspelt attribute has its own error.
        if fields.iter().any(|field| !members.attributes.has(&field.name.text)) {
            return;
        }
        let attributes = self.program.agent_types[ty].attributes.iter().zip(&members.has_value);
        let lacking: Vec<_> = attributes
            .filter(|(attribute, has_value)| !**has_value && !matches!(attribute.ty, Type::Seq(_) | UNKNOWN))
            .filter(|(attribute, _)| fields.iter().all(|field| field.name.text != *attribute.name))
            .map(|(attribute, _)| attribute)
            .collect();
        let Some(first) = lacking.first() else { return };
        let names: Vec<&str> = lacking.iter().map(|attribute| &*attribute.name).collect();
        let error = Diagnostic::error(
            format!("this `{}` needs a value for `{}`", name.text, names.join("`, `")),
            name.span,
        )
        .also(first.span, "declared without a value")
        .help(format!("write `{} {{ {}: … }}`", name.text, first.name));
        self.missing::<()>(error);
    }
}

fn element_of(hint: Option<&Type>) -> Option<&Type> {
    match hint? {
        Type::Seq(element) => Some(element),
        _ => None,
    }
}
