//! Enters predicates: those declared, those that facts and rules imply, and the kernel's.

use super::symbols::{Table, declared_twice};
use super::{Checker, UNKNOWN};
use crate::ast::{self, ColumnRole, ItemKind, MemberKind};
use crate::ir::{AgentTypeId, Best, Field, Predicate, PredicateId, PredicateKind, Type, WORLD};
use crate::{Diagnostic, Span};

impl<'a> Checker<'a> {
    pub(super) fn declare_predicates(&mut self) {
        for item in self.items {
            match &item.kind {
                ItemKind::Fact(predicate) => self.declare_predicate(predicate, PredicateKind::Fact),
                ItemKind::Relation(predicate) => self.declare_predicate(predicate, PredicateKind::Relation),
                _ => {}
            }
        }
    }

    fn declare_predicate(&mut self, declared: &ast::Predicate, kind: PredicateKind) {
        let ast::Name { text, span } = &declared.name;
        let mut predicate = plain(text, *span, kind, Vec::new());
        let mut seen = Table::default();
        for (number, column) in declared.columns.iter().enumerate() {
            let mut field = self.field(&column.name, &column.ty, &mut seen);
            self.refuse_sequence(&mut field.ty, column.ty.span, "a column");
            predicate.columns.push(field);
            match column.role {
                None => {}
                Some(ColumnRole::Key) => predicate.key.push(number),
                Some(_) if predicate.best.is_some() => {
                    let title = format!("`{text}` has more than one `min` or `max` column");
                    self.report(Diagnostic::error(title, column.name.span).label("this is the second"));
                }
                Some(ColumnRole::Min) => predicate.best = Some((number, Best::Min)),
                Some(ColumnRole::Max) => predicate.best = Some((number, Best::Max)),
            }
        }
        let names_agent =
            predicate.columns.iter().any(|column| matches!(column.ty, Type::Agent(_) | UNKNOWN));
        if kind == PredicateKind::Relation && !names_agent {
            let error = Diagnostic::error(format!("the relation `{text}` has no column of agents"), *span);
            self.report(error.help("a predicate that relates no agents is declared with `fact`"));
        }
        self.name_predicate(&declared.name, predicate);
    }

    fn name_predicate(&mut self, name: &ast::Name, predicate: Predicate) -> PredicateId {
        if let Some(function) = self.symbols.functions.place(&name.text) {
            self.report(
                declared_twice(name, function).note("a predicate and a function cannot share a name"),
            );
        }
        let id = self.add_predicate(predicate);
        self.symbols.predicates.declare(name, id, &mut self.diagnostics);
        id
    }

    fn add_predicate(&mut self, predicate: Predicate) -> PredicateId {
        self.program.predicates.push(predicate);
        self.program.predicates.len() - 1
    }

    /// Enters the predicates that have facts or rules but no declaration. The first head gives the width.
    pub(super) fn declare_derived_predicates(&mut self) {
        for (_, rule) in self.written_rules() {
            let ast::Atom { name, args, .. } = &rule.head;
            if !self.symbols.predicates.has(&name.text) {
                let column = |number: usize| Field { name: number.to_string().into(), ty: UNKNOWN };
                let columns = (1..=args.len()).map(column).collect();
                let id =
                    self.name_predicate(name, plain(&name.text, name.span, PredicateKind::Fact, columns));
                self.symbols.inferred.insert(id, args.iter().map(|arg| arg.span).collect());
            }
        }
    }

    /// Every fact and rule in the order written, with the type that declares it.
    pub(super) fn written_rules(&self) -> Vec<(Option<AgentTypeId>, &'a ast::Rule)> {
        let top_level = self.items.iter().filter_map(|item| match &item.kind {
            ItemKind::Rule(rule) => Some((None, rule)),
            _ => None,
        });
        let members = self.plans.iter().enumerate().flat_map(|(ty, plan)| {
            plan.written.iter().filter_map(move |&member| match &member.kind {
                MemberKind::Rule(rule) => Some((Some(ty), rule)),
                _ => None,
            })
        });
        let mut rules: Vec<_> = top_level.chain(members).collect();
        rules.sort_by_key(|(_, rule)| rule.span);
        rules
    }

    /// The world's predicate stands for every living agent.
    pub(super) fn living_predicate(&mut self, ty: AgentTypeId) -> PredicateId {
        let of = Some(ty).filter(|&ty| ty != WORLD);
        let name = self.program.type_name(&Type::Agent(of));
        let span = self.program.agent_types[ty].span;
        self.add_predicate(plain(&name, span, PredicateKind::Living(ty), vec![agent_column(of)]))
    }

    pub(super) fn active_predicate(&mut self, list: &ast::Name) -> PredicateId {
        if let Some(&id) = self.symbols.active.get(&list.text) {
            return id;
        }
        let id =
            self.add_predicate(plain(&list.text, list.span, PredicateKind::Active, vec![agent_column(None)]));
        self.symbols.active.insert(list.text.clone(), id);
        id
    }

    pub(super) fn running_predicate(&mut self, role: &ast::Name, parameters: &[Field]) -> PredicateId {
        let types: Vec<Type> = parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        let mut namesakes = self.symbols.running.get(&role.text).into_iter().flatten();
        if let Some((_, id)) = namesakes.find(|(known, _)| *known == types) {
            return *id;
        }
        let mut columns = instance_columns();
        columns.extend(parameters.iter().filter(|field| !self.program.holds_sequence(&field.ty)).cloned());
        let id = self.add_predicate(plain(&role.text, role.span, PredicateKind::Running, columns));
        self.symbols.running.entry(role.text.clone()).or_default().push((types, id));
        id
    }

    pub(super) fn state_predicate(&mut self, role: &str, state: &ast::Name) -> PredicateId {
        let name = format!("{role}.{}", state.text);
        if let Some(&id) = self.symbols.in_state.get(&name) {
            return id;
        }
        let id = self.add_predicate(plain(&name, state.span, PredicateKind::InState, instance_columns()));
        self.symbols.in_state.insert(name, id);
        id
    }
}

fn plain(name: &str, span: Span, kind: PredicateKind, columns: Vec<Field>) -> Predicate {
    Predicate { name: name.into(), span, kind, columns, key: Vec::new(), best: None }
}

fn agent_column(ty: Option<AgentTypeId>) -> Field {
    Field { name: "agent".into(), ty: Type::Agent(ty) }
}

fn instance_columns() -> Vec<Field> {
    vec![agent_column(None), Field { name: "instance".into(), ty: Type::Int }]
}
