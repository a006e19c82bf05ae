//! Lowers the statements that store facts, send messages, set timers or write output.

use super::{Context, Lowerer, Site, phase};
use crate::check::symbols::unknown;
use crate::ir::{EventId, Expr, Piece, PredicateId, PredicateKind, Stmt, StmtKind, Type, WORLD};
use crate::{Diagnostic, Span, ast};

impl Lowerer<'_> {
    pub fn event(&mut self, name: &ast::Name) -> Option<EventId> {
        let events = &self.symbols.events;
        events.get(&name.text).copied().or_else(|| {
            let mut error = unknown("event", &name.text, name.span, events.names());
            error.help.get_or_insert(format!("declare it at the top level, as in `event {}();`", name.text));
            self.missing(error)
        })
    }

    /// A delay or a duration that may be left out.
    fn period(&mut self, period: Option<&ast::Expr>) -> Option<Option<Expr>> {
        match period {
            Some(period) => self.expect(period, &Type::Time).map(Some),
            None => Some(None),
        }
    }

    /// Lowers a statement that goes `to` someone, once for each solution of its `where`.
    fn deliver<T>(
        &mut self,
        delivery: &ast::Delivery,
        span: Span,
        content: impl FnOnce(&mut Self) -> Option<T>,
        statement: impl FnOnce(T, Expr, Option<Expr>) -> StmtKind,
    ) -> Option<StmtKind> {
        self.scoped(|this| {
            let filter = delivery.filter.as_ref().map(|filter| this.condition(&filter.literals, filter.span));
            let content = content(this);
            let (to, after) = (this.receiver(&delivery.receiver), this.period(delivery.delay.as_ref()));
            let kind = statement(content?, to?, after?);
            Some(match filter {
                Some(condition) => StmtKind::For(this.ordered(condition, &[])?, vec![Stmt { span, kind }]),
                None => kind,
            })
        })
    }

    /// It keeps its own type, which tells who may get the message.
    fn receiver(&mut self, receiver: &ast::Expr) -> Option<Expr> {
        let value = self.value(receiver)?;
        let error = self.mismatch(&value, &Type::Agent(None));
        match value.ty {
            Type::Agent(_) => Some(value),
            Type::Seq(_) => self.fail(error.help("to reach each of them, write `to A where A in …`")),
            _ => self.fail(error),
        }
    }

    pub(super) fn send(
        &mut self,
        message: &ast::Atom,
        delivery: &ast::Delivery,
        span: Span,
    ) -> Option<StmtKind> {
        let content = |this: &mut Self| {
            let id = this.event(&message.name)?;
            let event = &this.program.events[id];
            Some((id, this.arguments(&event.name, (&event.fields, event.span), &message.args, message.span)?))
        };
        self.deliver(delivery, span, content, |(event, arguments), to, after| StmtKind::Send {
            event,
            arguments,
            to,
            after,
        })
    }

    pub(super) fn tell(
        &mut self,
        atom: &ast::Atom,
        delivery: &ast::Delivery,
        duration: Option<&ast::Expr>,
        span: Span,
    ) -> Option<StmtKind> {
        let content = |this: &mut Self| {
            let (predicate, lasts) = (this.belief(&atom.name), this.period(duration));
            Some((predicate?, this.row(predicate?, atom)?, lasts?))
        };
        self.deliver(delivery, span, content, |(predicate, row, lasts), to, after| StmtKind::Tell {
            predicate,
            row,
            to,
            after,
            lasts,
        })
    }

    pub(super) fn untell(
        &mut self,
        atom: &ast::Atom,
        delivery: &ast::Delivery,
        span: Span,
    ) -> Option<StmtKind> {
        let content = |this: &mut Self| {
            let predicate = this.belief(&atom.name)?;
            Some((predicate, this.pattern(predicate, atom)?))
        };
        self.deliver(delivery, span, content, |(predicate, pattern), to, after| StmtKind::Untell {
            predicate,
            pattern,
            to,
            after,
        })
    }

    pub(super) fn believe(&mut self, atom: &ast::Atom, duration: Option<&ast::Expr>) -> Option<StmtKind> {
        if self.context.site == Site::of(WORLD) && duration.is_none() {
            return self.assert(atom, None);
        }
        let (predicate, lasts) = (self.own_predicate(&atom.name), self.period(duration));
        Some(StmtKind::Believe { predicate: predicate?, row: self.row(predicate?, atom)?, lasts: lasts? })
    }

    pub(super) fn forget(&mut self, atom: &ast::Atom) -> Option<StmtKind> {
        if self.context.site == Site::of(WORLD) {
            return self.retract(atom, None);
        }
        let predicate = self.own_predicate(&atom.name)?;
        Some(StmtKind::Forget { predicate, pattern: self.pattern(predicate, atom)? })
    }

    pub(super) fn assert(&mut self, atom: &ast::Atom, delay: Option<&ast::Expr>) -> Option<StmtKind> {
        let (predicate, after) = (self.predicate(&atom.name), self.period(delay));
        Some(StmtKind::Assert { predicate: predicate?, row: self.row(predicate?, atom)?, after: after? })
    }

    pub(super) fn retract(&mut self, atom: &ast::Atom, delay: Option<&ast::Expr>) -> Option<StmtKind> {
        let (predicate, after) = (self.predicate(&atom.name), self.period(delay));
        Some(StmtKind::Retract {
            predicate: predicate?,
            pattern: self.pattern(predicate?, atom)?,
            after: after?,
        })
    }

    fn predicate(&mut self, name: &ast::Name) -> Option<PredicateId> {
        let predicates = &self.symbols.predicates;
        predicates.get(&name.text).copied().or_else(|| match name.text.as_str() {
            "contains" => self.fail(self.unknown_callee(&name.text, name.span)),
            text => {
                let mut error = unknown("predicate", text, name.span, predicates.names());
                error
                    .help
                    .get_or_insert(format!("declare it at the top level, as in `fact {text}(name: type);`"));
                self.missing(error)
            }
        })
    }

    /// A predicate whose facts the runner of this code may store or derive.
    pub fn own_predicate(&mut self, name: &ast::Name) -> Option<PredicateId> {
        if self.context.site == Site::of(WORLD) { self.predicate(name) } else { self.belief(name) }
    }

    fn belief(&mut self, name: &ast::Name) -> Option<PredicateId> {
        let id = self.predicate(name)?;
        let predicate = &self.program.predicates[id];
        if predicate.kind == PredicateKind::Relation {
            let title = format!("`{}` is a relation, so its facts and rules belong to the world", name.text);
            let error = Diagnostic::error(title, name.span).also(predicate.span, "declared here");
            return self
                .fail(error.help("change it with `assert` and `retract`, or derive it in `world { … }`"));
        }
        Some(id)
    }

    pub(super) fn after(
        &mut self,
        delay: &ast::Expr,
        at: Option<ast::Phase>,
        body: &ast::Block,
    ) -> Option<StmtKind> {
        let delay = self.expect(delay, &Type::Time);
        let (routine, arguments) =
            self.detached("after", body, Context { steers: false, in_loop: false, ..self.context });
        Some(StmtKind::After { delay: delay?, phase: phase(at), routine, arguments })
    }

    pub(super) fn ask(&mut self, body: &ast::Block) -> StmtKind {
        let (routine, arguments) = self.scoped(|this| {
            if let Site::Agent { origin, .. } = this.context.site {
                this.narrowed.push(("sender".into(), origin));
            }
            this.detached("ask world", body, Context::at(Site::of(WORLD)))
        });
        StmtKind::Ask { routine, arguments }
    }

    pub(super) fn pieces(&mut self, template: &ast::Template) -> Option<Vec<Piece>> {
        self.all(&template.pieces, |this, piece| match piece {
            ast::Piece::Text(text) => Some(Piece::Text(text.clone())),
            ast::Piece::Value { value, precision } => {
                let value = this.settled_value(value)?;
                let value = match (precision, &value.ty) {
                    (None, _) | (_, Type::Time | Type::Vec | Type::Struct(_) | Type::Seq(_)) => value,
                    _ => this.convert_because(value, &Type::Float, |error| {
                        error.note("only numbers have decimals")
                    })?,
                };
                Some(Piece::Value { value, decimals: precision.map(usize::from) })
            }
        })
    }

    pub(super) fn record(&mut self, written: &ast::Reference, value: &ast::Expr) -> Option<StmtKind> {
        let (name, metrics) = (&written.name, &self.symbols.metrics);
        let Some(&id) = metrics.get(&name.text) else {
            return self.missing(unknown("tally or gauge", &name.text, name.span, metrics.names()));
        };
        let metric = &self.program.metrics[id];
        let given = written.args.as_deref().unwrap_or_default();
        let keys = self.arguments(&name.text, (&metric.keys, metric.span), given, written.span);
        let value = self.expect_because(value, &metric.ty, |error| error.also(metric.span, "declared here"));
        Some(StmtKind::Record { metric: id, keys: keys?, value: value? })
    }
}
