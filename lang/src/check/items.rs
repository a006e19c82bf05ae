//! Lowers the code in top-level declarations.

use super::lower::{Context, Site};
use super::symbols::{Table, Value, unknown};
use super::{Checker, Setting};
use crate::ast::{self, ItemKind};
use crate::ir::{
    AgentTypeId, DataFile, GlobalId, GroupId, GroupSize, Load, PredicateKind, Report, RoutineId, Type, WORLD,
};
use crate::{Diagnostic, Span};

impl<'a> Checker<'a> {
    pub(super) fn lower_items(&mut self, settings: &[Setting]) {
        self.refuse_sequences_in_inferred_columns();
        settings.iter().for_each(|setting| self.check_setting(setting));
        (0..self.globals.len()).for_each(|id| self.lower_global(id, settings));
        (0..self.groups.len()).for_each(|id| self.lower_group(id));
        let (mut reports, mut until) = (Table::default(), None);
        for item in self.items {
            match &item.kind {
                ItemKind::Function(function) => self.lower_function(function),
                ItemKind::Event { name, importance: Some(importance), .. } => {
                    self.lower_importance(name, importance)
                }
                ItemKind::Rule(rule) if rule.body.is_some() => self.lower_common_rule(rule),
                ItemKind::Load(load) => self.lower_load(load, None),
                ItemKind::Report { name, value } => {
                    reports.declare(name, (), &mut self.diagnostics);
                    let value = self.lone_value(Site::Observer, &name.text, value, None);
                    self.program.reports.push(Report { name: name.text.as_str().into(), value });
                }
                ItemKind::Until(end) => self.lower_until(end, item.span, &mut until),
                _ => {}
            }
        }
        let facts = self.top_level_facts(false);
        self.program.common_facts = self.lower(Context::at(Site::Setup), |lowerer| {
            let stores = facts.iter().filter_map(|fact| lowerer.fact(fact)).collect();
            lowerer.facts_routine(stores)
        });
    }

    fn refuse_sequences_in_inferred_columns(&mut self) {
        for (id, origins) in self.symbols.inferred.clone() {
            let mut columns = self.program.predicates[id].columns.clone();
            for (column, origin) in columns.iter_mut().zip(origins) {
                self.refuse_sequence(&mut column.ty, origin, "a column");
            }
            self.program.predicates[id].columns = columns;
        }
    }

    fn lone_value(&mut self, site: Site, name: &str, value: &ast::Expr, ty: Option<&Type>) -> RoutineId {
        self.lower(Context::at(site), |lowerer| lowerer.value_routine(name, value, ty))
    }

    fn check_setting(&mut self, Setting { name, .. }: &Setting) {
        let globals = &self.program.globals;
        let error = match self.symbols.values.get(name) {
            Some(&Value::Global(id)) if globals[id].is_param => return,
            Some(&Value::Global(id)) => Diagnostic::error(
                format!("`--set` cannot change `{name}`, which is a `const`"),
                globals[id].span,
            )
            .help("declare it with `param`"),
            _ => {
                let params: Vec<&str> = globals.iter().filter(|g| g.is_param).map(|g| &*g.name).collect();
                let mut error = Diagnostic { span: None, ..unknown("param", name, Span::default(), &params) };
                error.help.get_or_insert_with(|| match params.as_slice() {
                    [] => "the model has no params".into(),
                    _ => format!("the model's params are `{}`", params.join("`, `")),
                });
                error
            }
        };
        self.report_missing(error);
    }

    fn lower_global(&mut self, id: GlobalId, settings: &[Setting]) {
        let (binding, global) = (self.globals[id], self.program.globals[id].clone());
        let name = &*global.name;
        let setting = settings.iter().rfind(|setting| global.is_param && setting.name == name);
        if binding.value.is_none() && binding.ty.is_some() && setting.is_none() {
            let error = Diagnostic::error(format!("`{name}` has no value"), global.span);
            let outside =
                if global.is_param { format!(", or give `--set {name}=…`") } else { String::new() };
            self.report(error.help(format!("write `= …` after its type{outside}")));
        }
        let given = setting.and_then(|setting| self.value_of(setting, &global.ty));
        let wanted = Some(&global.ty).filter(|ty| binding.ty.is_some() || **ty != super::UNKNOWN);
        if let Some(value) = &binding.value {
            let count = self.program.routines.len();
            self.program.globals[id].value = self.lone_value(Site::Setup, name, value, wanted);
            if given.is_some() {
                self.program.routines.truncate(count);
            }
        }
        if let Some(value) = given {
            self.program.globals[id].value = self.lone_value(Site::Setup, name, &value, Some(&global.ty));
        }
    }

    /// Text needs no quotes, since a shell takes them off.
    fn value_of(&mut self, setting: &Setting, ty: &Type) -> Option<ast::Expr> {
        match &setting.parsed {
            Ok(value) if *ty != Type::Text || matches!(value.kind, ast::ExprKind::Text(_)) => {
                Some(value.clone())
            }
            Err(errors) if *ty != Type::Text => {
                self.diagnostics.extend_from_slice(errors);
                None
            }
            _ => Some(ast::Expr { kind: ast::ExprKind::Text(setting.text.clone()), span: setting.span }),
        }
    }

    fn lower_group(&mut self, id: GroupId) {
        let (spawn, ty) = (self.groups[id], self.program.groups[id].agent_type);
        match (&spawn.count, &spawn.table) {
            (Some(count), None) => {
                let size = self.lone_value(Site::Setup, &spawn.name.text, count, Some(&Type::Int));
                self.program.groups[id].size = GroupSize::Count(size);
            }
            (Some(count), Some(table)) => {
                let error = Diagnostic::error("a group that is read from a file has no count", count.span);
                self.report(error.also(table.span, "it has one agent per row of this"));
            }
            (None, _) => {}
        }
        if ty == WORLD {
            return;
        }
        self.program.groups[id].values = self.lower(Context::at(Site::Newborn(ty)), |lowerer| {
            if spawn.table.is_none() {
                lowerer.check_all_given(ty, &spawn.ty, &spawn.fields);
            }
            let given = lowerer.given_attributes(ty, &spawn.fields);
            let routines = given.into_iter().map(|(attribute, wanted, field)| {
                lowerer.parameter("index", Type::Int, spawn.name.span);
                (attribute, lowerer.value_routine(&field.name.text, &field.value, Some(wanted)))
            });
            routines.collect()
        });
    }

    fn lower_function(&mut self, function: &ast::Function) {
        let declared = self.symbols.functions.get(&function.name.text);
        if let Some(signature) = declared.filter(|signature| signature.span == function.name.span).cloned() {
            self.program.routines[signature.routine] =
                self.lower(Context::at(Site::Caller), |lowerer| lowerer.function(function, &signature));
        }
    }

    fn lower_importance(&mut self, name: &ast::Name, importance: &ast::Expr) {
        let Some(&id) = self.symbols.events.get(&name.text) else { return };
        let fields = self.program.events[id].fields.clone();
        self.program.events[id].importance = Some(self.lower(Context::at(Site::Caller), |lowerer| {
            for field in fields {
                lowerer.parameter(&field.name, field.ty, name.span);
            }
            lowerer.value_routine(&format!("importance of {}", name.text), importance, Some(&Type::Int))
        }));
    }

    fn lower_until(&mut self, end: &ast::Expr, span: Span, first: &mut Option<Span>) {
        if let Some(first) = first.replace(span) {
            self.report(
                Diagnostic::error("the model has two `until`s", span).also(first, "this is the other"),
            );
        }
        self.program.until = Some(self.lone_value(Site::Setup, "until", end, Some(&Type::Time)));
    }

    fn lower_common_rule(&mut self, rule: &ast::Rule) {
        let (site, holders) = match self.is_relation(&rule.head.name) {
            true => (Site::of(WORLD), WORLD..WORLD + 1),
            false => (Site::Common, 0..self.plans.len()),
        };
        self.add_rule(Context::at(site), rule, holders);
    }

    pub(super) fn add_rule(
        &mut self,
        context: Context,
        rule: &ast::Rule,
        holders: std::ops::Range<AgentTypeId>,
    ) {
        let Some(rule) = self.lower(context, |lowerer| lowerer.rule(rule)) else { return };
        for holder in &mut self.program.agent_types[holders] {
            holder.rules.push(self.program.rules.len());
        }
        self.program.rules.push(rule);
    }

    fn is_relation(&self, name: &ast::Name) -> bool {
        let predicate = self.symbols.predicates.get(&name.text);
        predicate.is_some_and(|&id| self.program.predicates[id].kind == PredicateKind::Relation)
    }

    /// The top-level facts of relations, or the others.
    pub(super) fn top_level_facts(&self, of_relations: bool) -> Vec<&'a ast::Atom> {
        let facts = self.items.iter().filter_map(|item| match &item.kind {
            ItemKind::Rule(ast::Rule { head, body: None, .. }) => Some(head),
            _ => None,
        });
        facts.filter(|fact| self.is_relation(&fact.name) == of_relations).collect()
    }

    /// `owner` is the type in which the `load` is written.
    pub(super) fn lower_load(&mut self, load: &ast::Load, owner: Option<AgentTypeId>) {
        let name = &load.predicate;
        let owner = owner.or(self.is_relation(name).then_some(WORLD));
        let context = Context::at(owner.map_or(Site::Setup, Site::of));
        let Some(predicate) = self.lower(context, |lowerer| lowerer.own_predicate(name)) else { return };
        if self.symbols.inferred.contains_key(&predicate) {
            let title = format!("`{}` must be declared, since `load` finds columns by name", name.text);
            let help = format!("name its columns, as in `fact {}(name: type);`", name.text);
            self.report_missing(Diagnostic::error(title, name.span).help(help));
        }
        let heirs = |owner| (0..self.plans.len()).filter(|&ty| self.program.is_subtype(ty, owner)).collect();
        let file = DataFile { path: load.path.text.clone(), span: load.path.span };
        self.program.loads.push(Load { predicate, file, holders: owner.map(heirs) });
    }
}
