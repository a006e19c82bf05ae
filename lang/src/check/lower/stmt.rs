//! Lowers statements: locals, assignment and the flow of control.

use super::operators::{Domain, operator};
use super::{Lowerer, Nature, Site};
use crate::ast::{self, StatementKind};
use crate::check::symbols::reserved;
use crate::check::types::needs_type_or_value;
use crate::check::{UNKNOWN, unsupported};
use crate::ir::{Expr, ExprKind, Guard, LocalId, Stmt, StmtKind, Type};
use crate::{Diagnostic, Span};

impl Lowerer<'_> {
    pub fn block(&mut self, block: &ast::Block) -> Vec<Stmt> {
        self.scoped(|this| {
            let lower =
                |written: &ast::Statement| Some(Stmt { span: written.span, kind: this.statement(written)? });
            block.statements.iter().filter_map(lower).collect()
        })
    }

    fn statement(&mut self, statement: &ast::Statement) -> Option<StmtKind> {
        use StatementKind::*;
        let span = statement.span;
        match &statement.kind {
            Let(binding) => self.bind(binding, span),
            Assign { target, op, value } => self.assign(target, *op, value),
            Expr(expr) => self.perform(expr),
            Return(value) => self.give_back(value.as_ref(), span),
            Break | Continue if !self.context.in_loop => {
                self.fail(Diagnostic::error("there is no loop here to leave or go on with", span))
            }
            Break => Some(StmtKind::Break),
            Continue => Some(StmtKind::Continue),
            For { query, body } => self.scoped(|this| this.repeat_for(query, body)),
            If { branches, otherwise } => self.choose_branch(branches, otherwise.as_ref()),
            While { query, body } => self.scoped(|this| {
                let (guard, body) = (this.guard(query), this.loop_body(body));
                Some(StmtKind::While(guard?, body))
            }),
            Send { event, delivery } => self.send(event, delivery, span),
            After { delay, phase, body } => self.after(delay, *phase, body),
            Ask(body) => Some(self.ask(body)),
            Log(template) => self.pieces(template).map(StmtKind::Log),
            Fail(template) => self.pieces(template).map(StmtKind::Fail),
            Record { metric, value } => self.record(metric, value),
            Stop => Some(StmtKind::Stop),
            Die if self.context.site.is_sighted() => {
                self.fail(Diagnostic::error("the world cannot die", span).help("`stop;` ends the run"))
            }
            Die => Some(StmtKind::Die),
            Believe { atom, duration } => self.believe(atom, duration.as_ref()),
            Forget(atom) => self.forget(atom),
            Tell { atom, delivery, duration } => self.tell(atom, delivery, duration.as_ref(), span),
            Untell { atom, delivery } => self.untell(atom, delivery, span),
            Assert { atom, delay } => self.assert(atom, delay.as_ref()),
            Retract { atom, delay } => self.retract(atom, delay.as_ref()),
            Start { behavior, at } => self.start(behavior, at.as_ref()).map(|(_, start)| start),
            Cancel(_) | Suspend(_) | Resume(_) | Activate(_) | Deactivate(_) | Goto(_) | Finish => {
                self.command(&statement.kind, span).map(StmtKind::Command)
            }
            Inject { .. } => self.fail(unsupported("`inject` is", span)),
            Always(_) | Never(_) | Expect(_) | Eventually { .. } | Whenever { .. } | Run(_) => {
                self.fail(Diagnostic::error("this statement can stand only in a `test`", span))
            }
        }
    }

    fn bind(&mut self, binding: &ast::Binding, span: Span) -> Option<StmtKind> {
        self.diagnostics.extend(reserved(&binding.name));
        let (ty, value) = self.first_value(binding);
        let local = self.declare(&binding.name.text, ty, Nature::Mutable, binding.name.span);
        Some(self.initialise(local, value?, span)?.kind)
    }

    /// The type and the first value of a `let`, or of a behavior's variable.
    pub fn first_value(&mut self, binding: &ast::Binding) -> (Type, Option<Expr>) {
        let ast::Binding { name, ty, value } = binding;
        let written = ty.as_ref().map(|ty| self.symbols.resolve(ty, &mut self.diagnostics));
        let value = match (&written, value) {
            (Some(ty), Some(value)) => self.expect(value, ty),
            (None, Some(value)) => self.settled_value(value),
            (Some(ty @ Type::Seq(_)), None) => {
                Some(Expr::typed(ExprKind::Seq(Vec::new()), ty.clone(), name.span))
            }
            (Some(_), None) => {
                let error = Diagnostic::error(format!("`{}` needs a value", name.text), name.span);
                self.fail(error.help("write `= …` after its type; only a sequence may start without one"))
            }
            (None, None) => self.fail(needs_type_or_value(name)),
        };
        (written.or(value.as_ref().map(|value| value.ty.clone())).unwrap_or(UNKNOWN), value)
    }

    pub fn initialise(&mut self, local: LocalId, value: Expr, span: Span) -> Option<Stmt> {
        Some(Stmt { span, kind: StmtKind::Assign { place: self.read_local(local, span)?, op: None, value } })
    }

    fn assign(
        &mut self,
        target: &ast::Expr,
        op: Option<ast::BinaryOp>,
        value: &ast::Expr,
    ) -> Option<StmtKind> {
        let place = self.place(target);
        let value = self.value_like(value, place.as_ref().map(|place| &place.ty));
        let (place, value) = (place?, value?);
        let (span, wanted) = (place.span, format!("this is {}", self.described(&place.ty)));
        let Some(op) = op.map(operator) else {
            let value = self.convert_because(value, &place.ty, |error| error.also(span, wanted))?;
            return Some(StmtKind::Assign { place, op: None, value });
        };
        let (_, value, ty) = self.arithmetic(op, place.clone(), value)?;
        if ty != place.ty {
            return self.fail(self.mismatch(&Expr { ty, ..value }, &place.ty).also(span, wanted));
        }
        Some(StmtKind::Assign { place, op: Some(op), value })
    }

    /// An expression that can be assigned to.
    pub(super) fn place(&mut self, target: &ast::Expr) -> Option<Expr> {
        let place = self.value(target)?;
        let mut root = &place;
        while let ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Narrow(base) = &root.kind {
            root = base;
        }
        match self.why_fixed(root) {
            Some(error) => self.fail(error),
            None => Some(place),
        }
    }

    fn why_fixed(&self, root: &Expr) -> Option<Diagnostic> {
        let fixed = |name: &str, what: &str, declared: Span| {
            Diagnostic::error(format!("`{name}` is {what}, so it cannot be changed"), root.span)
                .also(declared, "declared here")
        };
        let constant = |name, declared| fixed(name, "a `const`", declared).help("declare it with `var`");
        match (&root.kind, self.context.site) {
            (ExprKind::Local(local), _) => {
                let entry = &self.frame.entries[*local];
                let what = match entry.nature {
                    Nature::Mutable => return None,
                    Nature::Constant => return Some(constant(&entry.name, entry.span)),
                    Nature::Argument => "a behavior's parameter",
                    Nature::Variable => "a logic variable",
                };
                Some(fixed(&entry.name, what, entry.span).help("copy it into a local with `let`"))
            }
            (&ExprKind::Attribute(id), Site::Agent { origin, .. }) => {
                let attribute = &self.program.agent_types[origin].attributes[id];
                self.symbols.agents[origin].constant[id].then(|| constant(&attribute.name, attribute.span))
            }
            (&ExprKind::Global(id), _) => {
                let global = &self.program.globals[id];
                let error =
                    fixed(&global.name, if global.is_param { "a `param`" } else { "a `const`" }, global.span);
                Some(error.help("what changes during a run is a `var` of an agent or of the world"))
            }
            (ExprKind::Seen(agent, _), _) => {
                let error = Diagnostic::error("an attribute can be changed only by its own agent", root.span);
                Some(error.help(match agent.kind {
                    ExprKind::World => "let the world do it, with `ask world { … }`",
                    _ => "send the agent an event",
                }))
            }
            _ => Some(Diagnostic::error(
                "only a local, an attribute or a part of one can be changed",
                root.span,
            )),
        }
    }

    fn perform(&mut self, written: &ast::Expr) -> Option<StmtKind> {
        if let ast::ExprKind::Call { callee, .. } = &written.kind
            && let ast::ExprKind::Name(name) = &callee.kind
            && self.symbols.predicates.has(name)
            && !self.is_function(name)
        {
            let error =
                Diagnostic::error(format!("`{name}` is a predicate, so this does nothing"), written.span);
            return self.fail(error.help("to store the fact, write `believe` or `assert` before it"));
        }
        let expr = self.expr(written, None)?;
        if !matches!(written.kind, ast::ExprKind::Call { .. } | ast::ExprKind::Spawn { .. }) {
            return self.fail(Diagnostic::error("this does nothing with its value", written.span));
        }
        Some(StmtKind::Expr(expr))
    }

    fn give_back(&mut self, value: Option<&ast::Expr>, span: Span) -> Option<StmtKind> {
        match (value, self.frame.returns.clone()?) {
            (None, Type::Unit) => Some(StmtKind::Return(None)),
            (None, ty) => {
                self.fail(Diagnostic::error(format!("this `return` needs {}", self.described(&ty)), span))
            }
            (Some(value), Type::Unit) => self.fail(
                Diagnostic::error("there is no result to return here", value.span)
                    .help("a function with a result declares it, as in `fn f() -> int`"),
            ),
            (Some(value), ty) => Some(StmtKind::Return(Some(self.expect(value, &ty)?))),
        }
    }

    fn choose_branch(
        &mut self,
        branches: &[ast::Branch],
        otherwise: Option<&ast::Block>,
    ) -> Option<StmtKind> {
        let arm = |this: &mut Self, branch: &ast::Branch| -> Option<(Guard, Vec<Stmt>)> {
            let (guard, body) = (this.guard(&branch.query), this.block(&branch.body));
            Some((guard?, body))
        };
        let arms = self.all(branches, |this, branch| this.scoped(|this| arm(this, branch)));
        let otherwise = otherwise.map(|block| self.block(block)).unwrap_or_default();
        Some(StmtKind::If { arms: arms?, otherwise })
    }

    fn loop_body(&mut self, body: &ast::Block) -> Vec<Stmt> {
        self.context.in_loop = true;
        self.block(body)
    }

    fn repeat_for(&mut self, query: &ast::Query, body: &ast::Block) -> Option<StmtKind> {
        if let ([literal], []) = (query.condition.literals.as_slice(), query.by.as_slice())
            && let ast::ExprKind::Binary { op: ast::BinaryOp::In, left, right } = &literal.kind
        {
            match &left.kind {
                ast::ExprKind::Name(name) => return self.plain_loop(name, left.span, right, body),
                ast::ExprKind::Wildcard => return self.plain_loop("", left.span, right, body),
                _ => {}
            }
        }
        let (search, body) = (self.search(query), self.loop_body(body));
        Some(StmtKind::For(search?, body))
    }

    fn plain_loop(
        &mut self,
        name: &str,
        span: Span,
        domain: &ast::Expr,
        body: &ast::Block,
    ) -> Option<StmtKind> {
        self.diagnostics.extend(reserved(&ast::Name { text: name.into(), span }));
        let domain = match self.domain(domain, None) {
            Some(Domain::Range { from, .. }) if from.ty != Type::Int => self.fail(only_ints(domain.span)),
            domain => domain,
        };
        let ty = domain.as_ref().map_or(UNKNOWN, |domain| domain.element().clone());
        let local = self.declare(name, ty, Nature::Mutable, span);
        let body = self.loop_body(body);
        Some(match domain? {
            Domain::Range { from, to, inclusive } => StmtKind::ForRange { local, from, to, inclusive, body },
            Domain::Seq(seq, _) => StmtKind::ForSeq { local, seq, body },
        })
    }
}

pub(super) fn only_ints(range: Span) -> Diagnostic {
    Diagnostic::error("only a range of ints can be gone through", range)
        .help("count in ints, and scale the count")
}
