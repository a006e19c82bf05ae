//! Rules, list conditions and `when`s as clauses.

use tenet_lang::Span;
use tenet_lang::ir::{Atom, BinaryOp, Condition, Expr, ExprKind, Literal, LiteralKind, Local, LocalId, Node};
use tenet_lang::ir::{PredicateId, PredicateKind, Program, Routine, Rule, Search, Source, Term, Type, WORLD};

use super::Clause;
use super::reading::{Reading, atoms};
use crate::shape::{offsets, places_where};

/// The predicate of all living agents.
pub(super) fn everyone(program: &Program) -> Option<PredicateId> {
    program.predicates.iter().position(|predicate| predicate.kind == PredicateKind::Living(WORLD))
}

impl Clause {
    /// Gives each computed column of the head a variable.
    pub(super) fn new(rule: Rule) -> Clause {
        let mut clause = Clause { rule, head: Vec::new(), is_copy: false, boxed_members: Vec::new() };
        for column in std::mem::take(&mut clause.rule.head) {
            let variable = match column.kind {
                ExprKind::Local(local) => local,
                _ => clause.define(column),
            };
            clause.head.push(variable);
        }
        clause
    }

    pub(super) fn of_rule(program: &Program, rule: &Rule) -> Clause {
        let mut clause = Clause::new(rule.clone());
        if program.predicates[rule.predicate].kind == PredicateKind::Relation
            && let Some(everyone) = everyone(program)
        {
            for variable in clause.head.clone() {
                clause.require_living(program, everyone, clause.mention(variable));
            }
        }
        clause
    }

    /// `head(X, …) :- source(X, …).`
    pub(super) fn copying(program: &Program, head: PredicateId, source: PredicateId) -> Clause {
        let (span, columns) = (program.predicates[head].span, &program.predicates[head].columns);
        let locals = columns.iter().map(|column| Local { name: "".into(), ty: column.ty.clone() }).collect();
        let named: Vec<LocalId> = (0..columns.len()).collect();
        let body = Condition {
            span,
            literals: vec![atom(span, source, &named)],
            named: named.clone(),
            hidden: vec![],
        };
        Clause {
            rule: Rule { span, locals, predicate: head, head: vec![], body },
            head: named,
            is_copy: true,
            boxed_members: vec![],
        }
    }

    /// A relation never holds of the dead.
    fn require_living(&mut self, program: &Program, everyone: PredicateId, value: Expr) {
        let span = value.span;
        match &value.ty {
            Type::Agent(_) => {
                let compare = |other| {
                    let other = Expr { span, ty: Type::Agent(None), kind: other };
                    let kind = ExprKind::Binary(BinaryOp::Equal, Box::new(value.clone()), Box::new(other));
                    vec![Literal { span, kind: LiteralKind::Test(Expr { span, ty: Type::Bool, kind }) }]
                };
                let (nobody, the_world) = (compare(ExprKind::Word(0)), compare(ExprKind::World));
                let variable =
                    if let ExprKind::Local(local) = value.kind { local } else { self.define(value) };
                let branches = vec![vec![atom(span, everyone, &[variable])], nobody, the_world];
                self.rule.body.literals.push(Literal { span, kind: LiteralKind::Or(branches) });
            }
            Type::Struct(id) => {
                for (index, field) in program.structs[*id].fields.iter().enumerate() {
                    let kind = ExprKind::Field(Box::new(value.clone()), index);
                    self.require_living(program, everyone, Expr { span, ty: field.ty.clone(), kind });
                }
            }
            _ => {}
        }
    }

    fn define(&mut self, value: Expr) -> LocalId {
        let variable = self.new_variable(value.ty.clone());
        self.rule.body.literals.push(Literal { span: value.span, kind: LiteralKind::Equal(variable, value) });
        variable
    }

    fn new_variable(&mut self, ty: Type) -> LocalId {
        self.rule.locals.push(Local { name: "".into(), ty });
        self.rule.body.hidden.push(self.rule.locals.len() - 1);
        self.rule.locals.len() - 1
    }

    fn mention(&self, local: LocalId) -> Expr {
        Expr { span: self.rule.span, ty: self.rule.locals[local].ty.clone(), kind: ExprKind::Local(local) }
    }

    pub fn variables(&self) -> Vec<LocalId> {
        [&self.rule.body.named[..], &self.rule.body.hidden].concat()
    }

    pub(super) fn types_of<'a>(&'a self, locals: &'a [LocalId]) -> impl Iterator<Item = &'a Type> {
        locals.iter().map(|&local| &self.rule.locals[local].ty)
    }
}

/// A `when` on its way to becoming a clause.
pub(super) struct When {
    pub clause: Clause,
    /// The variables of the scope's atom.
    pub scope: Vec<LocalId>,
    pub member_places: Vec<usize>,
    pub orders_late: bool,
}

impl When {
    /// `scope` is the predicate of its spells, unless it is always live.
    pub fn new(
        program: &Program,
        routine: &Routine,
        search: &Search,
        head: PredicateId,
        scope: Option<PredicateId>,
    ) -> When {
        let members = &routine.parameters[..routine.members];
        let (span, body) = (search.condition.span, search.condition.clone());
        let orders_late = !search.by.iter().all(|key| depends_only_on(program, key, &body.named));
        let by = if orders_late { Vec::new() } else { search.by.clone() };
        let mut clause =
            Clause::new(Rule { span, locals: routine.locals.clone(), predicate: head, head: by, body });
        clause.head.extend(&search.condition.named);
        let mut when = When { clause, scope: Vec::new(), member_places: Vec::new(), orders_late };
        if let Some(scope) = scope {
            when.enter_scope(program, scope, members, &Node::Condition(&search.condition).free_locals());
        }
        when
    }

    fn enter_scope(&mut self, program: &Program, scope: PredicateId, members: &[LocalId], read: &[LocalId]) {
        let clause = &mut self.clause;
        self.scope = vec![clause.new_variable(Type::Int), clause.new_variable(Type::Int)];
        clause.head.splice(0..0, self.scope.clone());
        let offsets = offsets(program, clause.types_of(members));
        for (index, &member) in members.iter().enumerate().filter(|(_, member)| read.contains(member)) {
            if places_where(program, clause.types_of(&[member]), |ty| matches!(ty, Type::Seq(_))).1.is_empty()
            {
                clause.rule.body.hidden.push(member);
                self.scope.push(member);
                self.member_places.extend(offsets[index]..offsets[index + 1]);
            } else {
                clause.boxed_members.push((member, offsets[index]));
            }
        }
        clause.rule.body.literals.insert(0, atom(clause.rule.span, scope, &self.scope));
    }
}

fn depends_only_on(program: &Program, expr: &Expr, variables: &[LocalId]) -> bool {
    let node = Node::Expr(expr);
    let mut reading = Reading::default();
    reading.add(program, node);
    reading == Reading { identity: reading.identity, ..Reading::default() }
        && atoms(node).is_empty()
        && !program.holds_sequence(&expr.ty)
        && node.free_locals().iter().all(|local| variables.contains(local))
}

fn atom(span: Span, predicate: PredicateId, locals: &[LocalId]) -> Literal {
    let terms = locals.iter().map(|&local| Term::Local(local)).collect();
    Literal { span, kind: LiteralKind::Atom(Atom { source: Source::Own, predicate, terms, stamp: None }) }
}
