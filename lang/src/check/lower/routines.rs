//! Puts routines and rules together.

use super::frame::Frame;
use super::{Context, Lowerer, Site};
use crate::ast::{self, StatementKind};
use crate::check::symbols::Signature;
use crate::ir::{Effects, Expr, Routine, RoutineId, Rule, Runner, Search, Stmt, StmtKind, Type};
use crate::{Diagnostic, Span};

impl Lowerer<'_> {
    fn take_routine(&mut self, name: &str, span: Span, guard: Option<Search>, body: Vec<Stmt>) -> Routine {
        let runner = match self.context.site {
            Site::Setup | Site::Common => Runner::Setup,
            Site::Caller => Runner::Caller,
            Site::Observer => Runner::Observer,
            Site::Newborn(ty) | Site::Agent { ty, .. } => Runner::Agent(ty),
        };
        let (parameters, members) = (self.frame.parameters.clone(), self.frame.members);
        let returns = self.frame.returns.take().unwrap_or(Type::Unit);
        let (name, locals, effects) = (name.into(), self.take_locals(), Effects::default());
        Routine { name, span, runner, locals, parameters, members, returns, guard, body, effects }
    }

    /// Ends the routine that is being lowered.
    pub fn add_routine(
        &mut self,
        name: &str,
        span: Span,
        returns: Type,
        guard: Option<Search>,
        body: Vec<Stmt>,
    ) -> RoutineId {
        self.frame.returns = Some(returns);
        let routine = self.take_routine(name, span, guard, body);
        self.routines.push(routine);
        self.program.routines.len() + self.routines.len() - 1
    }

    /// Ends the routine by returning a value, of the type wanted or of its own.
    pub fn value_routine(&mut self, name: &str, value: &ast::Expr, wanted: Option<&Type>) -> RoutineId {
        let lowered = match wanted {
            Some(ty) => self.expect(value, ty),
            None => self.settled_value(value),
        };
        let returns = lowered.as_ref().map_or(Type::Unit, |value| value.ty.clone());
        let body = vec![Stmt { span: value.span, kind: StmtKind::Return(lowered) }];
        self.add_routine(name, value.span, returns, None, body)
    }

    pub fn function(&mut self, function: &ast::Function, signature: &Signature) -> Routine {
        for (field, written) in signature.parameters.iter().zip(&function.parameters) {
            self.parameter(&field.name, field.ty.clone(), written.name.span);
        }
        self.frame.returns = signature.returns.clone();
        let body = self.block(&function.body);
        if let Some(result) = function.result.as_ref().filter(|_| !never_ends(&function.body)) {
            let end = Span { start: function.body.span.end.saturating_sub(1), ..function.body.span };
            let error = Diagnostic::error(format!("`{}` can end without a result", function.name.text), end)
                .label("a `return` is missing before this")
                .also(result.span, "it promises this");
            self.missing::<()>(error);
        }
        self.take_routine(&function.name.text, function.name.span, None, body)
    }

    /// Lowers a block that runs apart from the code around it. Returns its routine and what that copies.
    pub(super) fn detached(
        &mut self,
        name: &str,
        block: &ast::Block,
        context: Context,
    ) -> (RoutineId, Vec<Expr>) {
        let outer = std::mem::take(&mut self.frame);
        let members =
            if context.behavior.is_some() { outer.parameters[..outer.members].to_vec() } else { Vec::new() };
        self.frame = Frame { members: members.len(), outer: Some(Box::new(outer)), ..Frame::default() };
        for member in members {
            self.frame.copy(member);
        }
        let around = std::mem::replace(&mut self.context, context);
        let body = self.block(block);
        let copied = std::mem::take(&mut self.frame.copied);
        let routine = self.add_routine(name, block.span, Type::Unit, None, body);
        self.context = around;
        (routine, copied.into_iter().filter_map(|local| self.read_local(local, block.span)).collect())
    }

    /// The statement that stores a fact of the text.
    pub fn fact(&mut self, fact: &ast::Atom) -> Option<Stmt> {
        let (predicate, row) = self.scoped(|this| {
            let predicate = this.own_predicate(&fact.name)?;
            Some((predicate, this.row(predicate, fact)?))
        })?;
        Some(Stmt { span: fact.span, kind: StmtKind::Believe { predicate, row, lasts: None } })
    }

    pub fn facts_routine(&mut self, stores: Vec<Stmt>) -> Option<RoutineId> {
        let span = stores.first()?.span;
        Some(self.add_routine("facts", span, Type::Unit, None, stores))
    }

    pub fn rule(&mut self, rule: &ast::Rule) -> Option<Rule> {
        self.context.standing = true;
        let body = rule.body.as_ref().and_then(|body| self.condition(&body.literals, body.span));
        let predicate = self.own_predicate(&rule.head.name)?;
        let head = self.row(predicate, &rule.head);
        Some(Rule { span: rule.span, locals: self.take_locals(), predicate, head: head?, body: body? })
    }

    /// The arguments of a fact or of a rule's head, each with the type that it has by itself.
    pub fn head_values(&mut self, rule: &ast::Rule) -> Vec<Option<Expr>> {
        if let Some(body) = &rule.body {
            self.context.standing = true;
            self.condition(&body.literals, body.span);
        }
        let ast::Atom { name, args, span } = &rule.head;
        match self.symbols.predicates.get(&name.text) {
            Some(&predicate) if self.check_columns(predicate, args.len(), *span) => {
                args.iter().map(|arg| self.settled_value(arg)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Whether no path reaches the end of the block.
fn never_ends(block: &ast::Block) -> bool {
    block.statements.iter().any(|statement| match &statement.kind {
        StatementKind::Return(_) | StatementKind::Fail(_) | StatementKind::Die => true,
        StatementKind::If { branches, otherwise: Some(otherwise) } => {
            branches.iter().all(|branch| never_ends(&branch.body)) && never_ends(otherwise)
        }
        StatementKind::While { query, body } => {
            query.condition.literals.iter().all(|test| test.kind == ast::ExprKind::Bool(true))
                && !breaks(body)
        }
        _ => false,
    })
}

fn breaks(body: &ast::Block) -> bool {
    body.statements.iter().any(|statement| match &statement.kind {
        StatementKind::Break => true,
        StatementKind::If { branches, otherwise } => {
            branches.iter().map(|branch| &branch.body).chain(otherwise).any(breaks)
        }
        _ => false,
    })
}
