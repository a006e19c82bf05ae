//! One traversal for every pass over the code.

use super::{Atom, Command, Condition, Expr, ExprKind, Guard, Literal, LiteralKind, LocalId, Piece};
use super::{Routine, Search, Source, Stmt, StmtKind, Term};

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Routine(&'a Routine),
    Stmt(&'a Stmt),
    Expr(&'a Expr),
    Search(&'a Search),
    Condition(&'a Condition),
    Literal(&'a Literal),
}

impl<'a> Node<'a> {
    /// Visits this node and all below it, parents first. It does not follow ids into other routines.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }

    pub fn children(self) -> Vec<Node<'a>> {
        let mut children = Children(Vec::new());
        match self {
            Node::Routine(routine) => {
                children.0.extend(routine.guard.iter().map(Node::Search));
                children.block(&routine.body)
            }
            Node::Stmt(stmt) => children.of_stmt(&stmt.kind),
            Node::Expr(expr) => children.of_expr(&expr.kind),
            Node::Search(search) => children.node(Node::Condition(&search.condition)).exprs(&search.by),
            Node::Condition(condition) => children.literals(&condition.literals),
            Node::Literal(literal) => children.of_literal(&literal.kind),
        };
        children.0
    }

    /// Sorted: the locals mentioned here or below, less the variables of the conditions here or below.
    pub fn free_locals(self) -> Vec<LocalId> {
        let (mut mentioned, mut declared) = (Vec::new(), Vec::new());
        self.walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Local(local), .. }) => mentioned.push(*local),
            Node::Condition(condition) => declared.extend(condition.named.iter().chain(&condition.hidden)),
            Node::Literal(literal) => match &literal.kind {
                LiteralKind::Atom(atom) => mentioned.extend(atom.locals().chain(atom.believer())),
                LiteralKind::Equal(local, _)
                | LiteralKind::InRange { local, .. }
                | LiteralKind::InSeq(local, _) => {
                    mentioned.push(*local);
                }
                LiteralKind::Test(_) | LiteralKind::Or(_) => {}
            },
            _ => {}
        });
        declared.sort_unstable();
        mentioned.sort_unstable();
        mentioned.dedup();
        mentioned.retain(|local| declared.binary_search(local).is_err());
        mentioned
    }
}

impl Atom {
    /// The locals in its columns and its stamp.
    pub fn locals(&self) -> impl Iterator<Item = LocalId> + '_ {
        self.terms.iter().chain(self.stamp.iter().flatten()).filter_map(|term| match term {
            Term::Local(local) => Some(*local),
            Term::Any => None,
        })
    }

    pub fn believer(&self) -> Option<LocalId> {
        match self.source {
            Source::BeliefsOf(local) => Some(local),
            Source::Own | Source::World => None,
        }
    }
}

struct Children<'a>(Vec<Node<'a>>);

impl<'a> Children<'a> {
    fn node(&mut self, node: Node<'a>) -> &mut Self {
        self.0.push(node);
        self
    }

    fn expr(&mut self, expr: &'a Expr) -> &mut Self {
        self.node(Node::Expr(expr))
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> &mut Self {
        self.0.extend(exprs.into_iter().map(Node::Expr));
        self
    }

    fn block(&mut self, block: &'a [Stmt]) -> &mut Self {
        self.0.extend(block.iter().map(Node::Stmt));
        self
    }

    fn literals(&mut self, literals: impl IntoIterator<Item = &'a Literal>) -> &mut Self {
        self.0.extend(literals.into_iter().map(Node::Literal));
        self
    }

    fn guard(&mut self, guard: &'a Guard) -> &mut Self {
        match guard {
            Guard::Bool(test) => self.expr(test),
            Guard::First(search) => self.node(Node::Search(search)),
        }
    }

    fn of_literal(&mut self, literal: &'a LiteralKind) -> &mut Self {
        match literal {
            LiteralKind::Atom(_) => self,
            LiteralKind::Equal(_, expr) | LiteralKind::InSeq(_, expr) | LiteralKind::Test(expr) => {
                self.expr(expr)
            }
            LiteralKind::InRange { from, to, .. } => self.exprs([from, to]),
            LiteralKind::Or(branches) => self.literals(branches.iter().flatten()),
        }
    }

    fn of_stmt(&mut self, stmt: &'a StmtKind) -> &mut Self {
        use StmtKind::*;
        match stmt {
            Assign { place, value, .. } => self.exprs([place, value]),
            Expr(expr) => self.expr(expr),
            If { arms, otherwise } => {
                arms.iter().fold(self, |this, (guard, block)| this.guard(guard).block(block)).block(otherwise)
            }
            While(guard, body) => self.guard(guard).block(body),
            For(search, body) => self.node(Node::Search(search)).block(body),
            ForRange { from, to, body, .. } => self.exprs([from, to]).block(body),
            ForSeq { seq, body, .. } => self.expr(seq).block(body),
            Return(value) => self.exprs(value),
            Believe { row, lasts: delay, .. } | Assert { row, after: delay, .. } => {
                self.exprs(row).exprs(delay)
            }
            Forget { pattern, .. } => self.exprs(pattern.iter().flatten()),
            Tell { row, to, after, lasts, .. } => self.exprs(row).expr(to).exprs(after).exprs(lasts),
            Untell { pattern, to, after, .. } => self.exprs(pattern.iter().flatten()).expr(to).exprs(after),
            Retract { pattern, after, .. } => self.exprs(pattern.iter().flatten()).exprs(after),
            Send { arguments, to, after, .. } => self.exprs(arguments).expr(to).exprs(after),
            After { delay, arguments, .. } => self.expr(delay).exprs(arguments),
            Ask { arguments, .. } => self.exprs(arguments),
            Log(pieces) | Fail(pieces) => self.exprs(pieces.iter().filter_map(|piece| match piece {
                Piece::Value { value, .. } => Some(value),
                Piece::Text(_) => None,
            })),
            Record { keys, value, .. } => self.exprs(keys).expr(value),
            Command(command) => self.of_command(command),
            Break | Continue | Die | Stop => self,
        }
    }

    fn of_command(&mut self, command: &'a Command) -> &mut Self {
        use Command::*;
        match command {
            Start { arguments, .. } => self.exprs(arguments),
            Cancel(_, which) | Suspend(_, which) | Resume(_, which) => self.exprs(which.iter().flatten()),
            Activate(_) | Deactivate(_) | Goto(_) | Finish => self,
        }
    }

    fn of_expr(&mut self, expr: &'a ExprKind) -> &mut Self {
        use ExprKind::*;
        match expr {
            Word(_) | Float(_) | Text(_) | Local(_) | Global(_) | Attribute(_) | Instances(_) => self,
            Now | SelfAgent | World | Sender | Elapsed => self,
            Seen(a, _) | Field(a, _) | Pop(a) | Unary(_, a) | Is(a, _) | Narrow(a) | Clock(_, a) => {
                self.expr(a)
            }
            Instance(_, index) => self.exprs(index.as_deref()),
            Make(items) | Seq(items) | Builtin(_, items) | Call(_, items) => self.exprs(items),
            Repeat(a, b) | Index(a, b) | Push(a, b) | Binary(_, a, b) => self.expr(a).expr(b),
            Choose(parts) => self.exprs(parts.iter()),
            CallOn { agent, arguments, .. } => self.expr(agent).exprs(arguments),
            Spawn(_, values) => self.exprs(values.iter().map(|(_, value)| value)),
            Holds(condition) => self.node(Node::Condition(condition)),
            Aggregate { term, condition, .. } => self.node(Node::Condition(condition)).exprs(term.as_deref()),
            Metric { keys, quantile, .. } => self.exprs(keys).exprs(quantile.as_deref()),
        }
    }
}
