//! Resolves atoms, the kernel's included, and lowers the rows that statements store.

use super::goals::{Conjunction, Goal, GoalKind, View, named_if_wildcard, variable_in};
use super::{Lowerer, Site};
use crate::ast::{self, ExprKind};
use crate::check::counted;
use crate::check::infer::Slot;
use crate::check::symbols::{Value, unknown};
use crate::ir::{Expr, PredicateId, PredicateKind, Type};
use crate::{Diagnostic, Span};

/// The predicates that a kernel fact may mean, each with its arguments after the agent.
type Readings = Vec<(PredicateId, Vec<ast::Expr>)>;

const STAMP: [Type; 2] = [Type::Time, Type::Agent(None)];

impl<'a> Lowerer<'a> {
    /// Stands for a literal that has been refused, and binds all its variables so that none is missed.
    pub(super) fn faulty_goal(&self, literal: &ast::Expr) -> GoalKind {
        GoalKind::Atom {
            predicate: None,
            args: self.variables_anywhere(literal).into_iter().cloned().collect(),
        }
    }

    pub(super) fn atom_goal(&mut self, atom: &ast::Expr, view: &View) -> GoalKind {
        self.resolve_atom(atom, view).unwrap_or_else(|| self.faulty_goal(atom))
    }

    fn resolve_atom(&mut self, atom: &ast::Expr, view: &View) -> Option<GoalKind> {
        let ExprKind::Call { callee, args, .. } = &atom.kind else { return None };
        let ExprKind::Name(name) = &callee.kind else { return None };
        let (declared, is_kernel) = (self.symbols.predicates.get(name), self.is_kernel_fact(name, args));
        if declared.is_none() && !is_kernel {
            return self.missing(self.unknown_callee(name, callee.span));
        }
        if self.context.site == Site::Setup {
            return self.out_of_place("a query of facts", atom.span);
        }
        let Some(&predicate) = declared.filter(|_| !is_kernel) else {
            return self.kernel_goal(name, args, view, atom.span);
        };
        self.reads.push(Slot::Predicate(predicate));
        let is_sound = self.check_columns(predicate, args.len(), atom.span);
        is_sound.then(|| GoalKind::Atom { predicate: Some(predicate), args: args.clone() })
    }

    pub(super) fn stamped_goal(&mut self, atom: &ast::Expr, stamp: [&ast::Expr; 2], view: &View) -> GoalKind {
        let goal = self.is_atom(atom).then(|| self.atom_goal(atom, view));
        let is_stored = |id: PredicateId| {
            matches!(self.program.predicates[id].kind, PredicateKind::Fact | PredicateKind::Relation)
        };
        let mut goal = match goal {
            Some(goal @ GoalKind::Atom { predicate, .. }) if predicate.is_none_or(is_stored) => goal,
            _ => {
                self.report(Diagnostic::error("only the atom of a stored fact can have `@`", atom.span));
                self.faulty_goal(atom)
            }
        };
        if let GoalKind::Atom { args, .. } = &mut goal {
            args.extend(stamp.map(ast::Expr::clone));
        }
        goal
    }

    /// A model may have predicates of these names too: then the second argument decides.
    fn is_kernel_fact(&self, name: &str, args: &[ast::Expr]) -> bool {
        let subject = args.get(1).map(|subject| match &subject.kind {
            ExprKind::Call { callee: inner, .. } | ExprKind::Field { base: inner, .. } => inner,
            _ => subject,
        });
        let names_member =
            |name: &str| self.symbols.active.contains_key(name) || self.symbols.running.contains_key(name);
        matches!(name, "active" | "running" | "in_state")
            && (!self.symbols.predicates.has(name) || subject.and_then(variable_in).is_some_and(names_member))
    }

    fn kernel_goal(&mut self, name: &str, args: &[ast::Expr], view: &View, span: Span) -> Option<GoalKind> {
        let [agent, subject] = args else { return self.fail(kernel_usage(name, span)) };
        let is_self = matches!(&agent.kind, ExprKind::Name(name) if name == "self");
        if !self.context.has_sight()
            && !is_self
            && !matches!(agent.kind, ExprKind::Variable(_) | ExprKind::Wildcard)
        {
            let error = Diagnostic::error(format!("an agent knows `{name}` only of itself"), agent.span);
            return self.fail(
                error.help(format!("write `self`, or borrow the world's sight with `world {name}(…)`")),
            );
        }
        let readings = match name {
            "active" => self.active_readings(subject)?,
            "running" => self.running_readings(agent, subject)?,
            _ => self.state_readings(subject)?,
        };
        // A `_` inside an `or` would not be counted.
        let agent = if readings.len() > 1 { named_if_wildcard(agent) } else { agent.clone() };
        let mut atoms: Vec<_> = readings
            .into_iter()
            .map(|(id, rest)| GoalKind::Atom {
                predicate: Some(id),
                args: [vec![agent.clone()], rest].concat(),
            })
            .collect();
        if atoms.len() == 1 {
            return atoms.pop();
        }
        let branch = |kind| Conjunction {
            goals: vec![Goal { span, view: view.clone(), kind }],
            ..Conjunction::default()
        };
        Some(GoalKind::Or(atoms.into_iter().map(branch).collect()))
    }

    /// Whether a kernel fact here is about the running agent alone, so that it must name its own members.
    fn looks_inward(&self) -> bool {
        matches!(self.context.site, Site::Agent { .. }) && !self.context.has_sight()
    }

    fn member_name(&mut self, fact: &str, subject: &ast::Expr) -> Option<ast::Name> {
        match variable_in(subject) {
            Some(name) => Some(ast::Name { text: name.into(), span: subject.span }),
            None => self.fail(kernel_usage(fact, subject.span)),
        }
    }

    fn active_readings(&mut self, subject: &ast::Expr) -> Option<Readings> {
        let (name, lists) = (self.member_name("active", subject)?, &self.symbols.active);
        if self.looks_inward() {
            self.list(&name)?;
        }
        match lists.get(&name.text) {
            Some(&id) => Some(vec![(id, Vec::new())]),
            None => self.missing(unknown("list or aspect", &name.text, name.span, lists.keys())),
        }
    }

    /// The predicate of a role in the type of `agent`, if that is a declared instance.
    fn role_of_instance(&self, agent: &ast::Expr, role: &str) -> Option<PredicateId> {
        let group = if let ExprKind::Index { base, .. } = &agent.kind { base } else { agent };
        let ExprKind::Name(name) = &group.kind else { return None };
        let is_shadowed = self.is_in_scope(name) || self.own_attribute(name).is_some();
        let Some(&Value::Group(group)) = self.symbols.values.get(name).filter(|_| !is_shadowed) else {
            return None;
        };
        let ty = self.program.groups[group].agent_type;
        Some(self.program.agent_types[ty].roles[*self.symbols.agents[ty].roles.get(role)?].fact)
    }

    fn running_readings(&mut self, agent: &ast::Expr, subject: &ast::Expr) -> Option<Readings> {
        let (callee, given) = match &subject.kind {
            ExprKind::Call { callee, args, filter: None } => (&**callee, Some(args)),
            _ => (subject, None),
        };
        let (name, roles) = (self.member_name("running", callee)?, &self.symbols.running);
        let own = if self.looks_inward() {
            Some(self.role(&name)?.1.fact)
        } else {
            self.role_of_instance(agent, &name.text)
        };
        let Some(namesakes) = roles.get(&name.text) else {
            return self.missing(unknown("behavior", &name.text, name.span, roles.keys()));
        };
        let namesakes = namesakes.iter().filter(|(_, id)| own.is_none_or(|own| own == *id));
        let mut readings = Readings::new();
        for (types, id) in
            namesakes.clone().filter(|(types, _)| given.is_none_or(|given| given.len() == types.len()))
        {
            let mut args = vec![any_instance(subject.span)];
            for (number, ty) in types.iter().enumerate() {
                let arg = given.map_or(any_instance(subject.span), |given| given[number].clone());
                if !self.program.holds_sequence(ty) {
                    args.push(arg);
                } else if arg.kind != ExprKind::Wildcard {
                    return self.fail(Diagnostic::error("only `_` can match a sequence here", arg.span));
                }
            }
            readings.push((*id, args));
        }
        if readings.is_empty() {
            let takes = counted(namesakes.map(|(types, _)| types.len()).next()?, "argument");
            let title = format!("`{}` takes {takes}, not {}", name.text, given?.len());
            return self.fail(Diagnostic::error(title, subject.span));
        }
        Some(readings)
    }

    fn state_readings(&mut self, subject: &ast::Expr) -> Option<Readings> {
        let ExprKind::Field { base, name: state } = &subject.kind else {
            return self.fail(kernel_usage("in_state", subject.span));
        };
        let (behavior, states) = (self.member_name("in_state", base)?, &self.symbols.in_state);
        if self.looks_inward() {
            self.role(&behavior)?;
        }
        let name = format!("{}.{}", behavior.text, state.text);
        match states.get(&name) {
            Some(&id) => Some(vec![(id, vec![any_instance(subject.span)])]),
            None => self.missing(unknown("state", &name, subject.span, states.keys())),
        }
    }

    /// Whether as many arguments are given as the predicate has columns.
    pub(super) fn check_columns(&mut self, id: PredicateId, given: usize, span: Span) -> bool {
        let predicate = &self.program.predicates[id];
        if predicate.columns.len() != given {
            let title = format!(
                "`{}` has {}, not {given}",
                predicate.name,
                counted(predicate.columns.len(), "column")
            );
            let origin =
                if self.symbols.inferred.contains_key(&id) { "first used here" } else { "declared here" };
            self.report(Diagnostic::error(title, span).also(predicate.span, origin));
        }
        predicate.columns.len() == given
    }

    /// The type of an atom's argument. Those after its columns are its stamp's.
    pub(super) fn column_type(&self, id: PredicateId, number: usize) -> Type {
        let columns = &self.program.predicates[id].columns;
        columns.get(number).map_or_else(|| STAMP[number - columns.len()].clone(), |column| column.ty.clone())
    }

    /// Adds to an error where the column got its type.
    pub(super) fn explain_column(
        &self,
        id: PredicateId,
        number: usize,
    ) -> impl Fn(Diagnostic) -> Diagnostic + use<'a> {
        let (program, origins) = (self.program, self.symbols.inferred.get(&id));
        move |error| {
            let predicate = &program.predicates[id];
            match (predicate.columns.get(number), origins, predicate.kind) {
                (Some(_), Some(origins), _) => error.also(
                    origins[number],
                    format!("column {} of `{}` gets its type here", number + 1, predicate.name),
                ),
                (Some(column), None, PredicateKind::Fact | PredicateKind::Relation) => {
                    let declared = format!(
                        "`{}` has `{}: {}`",
                        predicate.name,
                        column.name,
                        program.type_name(&column.ty)
                    );
                    error.also(predicate.span, declared)
                }
                _ => error,
            }
        }
    }

    fn cell(&mut self, predicate: PredicateId, number: usize, arg: &ast::Expr) -> Option<Expr> {
        let around = std::mem::replace(&mut self.context.in_logic, true);
        let (ty, explain) = (self.column_type(predicate, number), self.explain_column(predicate, number));
        let value = self.value_like(arg, Some(&ty)).and_then(|value| self.settled(value));
        self.context.in_logic = around;
        self.convert_because(value?, &ty, explain)
    }

    /// A value for each column.
    pub(super) fn row(&mut self, predicate: PredicateId, atom: &ast::Atom) -> Option<Vec<Expr>> {
        self.check_columns(predicate, atom.args.len(), atom.span).then_some(())?;
        self.all(atom.args.iter().enumerate(), |this, (number, arg)| this.cell(predicate, number, arg))
    }

    /// A value or `_` for each column.
    pub(super) fn pattern(&mut self, predicate: PredicateId, atom: &ast::Atom) -> Option<Vec<Option<Expr>>> {
        self.check_columns(predicate, atom.args.len(), atom.span).then_some(())?;
        self.all(atom.args.iter().enumerate(), |this, (number, arg)| match arg.kind {
            ExprKind::Wildcard => Some(None),
            _ => this.cell(predicate, number, arg).map(Some),
        })
    }
}

fn any_instance(span: Span) -> ast::Expr {
    ast::Expr { kind: ExprKind::Wildcard, span }
}

fn kernel_usage(name: &str, span: Span) -> Diagnostic {
    let (what, example) = match name {
        "active" => ("a list", "Search"),
        "running" => ("a behavior", "Engage"),
        _ => ("a state", "Engage.Aim"),
    };
    Diagnostic::error(format!("`{name}` takes an agent and the name of {what}"), span)
        .help(format!("write it as in `{name}(self, {example})`"))
}
