//! Enters the top-level names, so that any of them may be used before its declaration.

use super::layout::Plan;
use super::symbols::{Members, Signature, Table, Value};
use super::types::described;
use super::{Checker, UNKNOWN};
use crate::ast::{self, ItemKind};
use crate::ir::{
    AgentType, DataFile, Effects, Enum, Event, Global, Group, GroupSize, Metric, MetricKind, Routine, Runner,
    Struct, Type, WORLD,
};
use crate::{Diagnostic, Span};

impl<'a> Checker<'a> {
    pub(super) fn declare(&mut self) {
        self.add_agent_type("world", Span::default());
        self.declare_types();
        for item in self.items {
            match &item.kind {
                ItemKind::Param(binding) => self.declare_global(binding, true),
                ItemKind::Const(binding) => self.declare_global(binding, false),
                ItemKind::Function(function) => {
                    let signature = self.signature(function);
                    self.symbols.functions.declare(&function.name, signature, &mut self.diagnostics);
                }
                ItemKind::Event { name, parameters, .. } => self.declare_event(name, parameters),
                ItemKind::Spawn(spawn) => self.declare_group(spawn),
                ItemKind::Tally(metric) => self.declare_metric(metric, MetricKind::Tally),
                ItemKind::Gauge(metric) => self.declare_metric(metric, MetricKind::Gauge),
                ItemKind::Extend { name, members } => {
                    if let Some(ty) = self.symbols.agent_type(name, &mut self.diagnostics) {
                        self.plans[ty].written.extend(members);
                    }
                }
                ItemKind::World(members) => {
                    self.program.agent_types[WORLD].span = item.span;
                    self.plans[WORLD].written.extend(members);
                }
                _ => {}
            }
        }
        self.declare_predicates();
    }

    fn declare_types(&mut self) {
        let mut structs = Vec::new();
        for item in self.items {
            match &item.kind {
                ItemKind::Enum { name, members } => self.declare_enum(name, members),
                ItemKind::Struct { name, fields } if self.name_type(name, Type::Struct(structs.len())) => {
                    self.refuse_empty(name, fields.is_empty(), "field");
                    self.program.structs.push(Struct { name: name.text.as_str().into(), fields: Vec::new() });
                    structs.push(fields.as_slice());
                }
                ItemKind::Agent { name, parent, members }
                    if self.name_type(name, Type::Agent(Some(self.plans.len()))) =>
                {
                    let plan = self.add_agent_type(&name.text, name.span);
                    plan.parent = parent.as_ref();
                    plan.written.extend(members);
                }
                _ => {}
            }
        }
        for (id, fields) in structs.iter().enumerate() {
            self.program.structs[id].fields = self.fields(fields);
        }
        self.bound_structs(&structs);
    }

    fn name_type(&mut self, name: &ast::Name, ty: Type) -> bool {
        self.symbols.types.declare(name, ty, &mut self.diagnostics)
    }

    fn refuse_empty(&mut self, name: &ast::Name, empty: bool, part: &str) {
        if empty {
            self.report_missing(Diagnostic::error(
                format!("`{}` needs at least one {part}", name.text),
                name.span,
            ));
        }
    }

    fn add_agent_type(&mut self, name: &str, span: Span) -> &mut Plan<'a> {
        let id = self.plans.len();
        self.program.agent_types.push(AgentType { name: name.into(), span, ..AgentType::default() });
        let living = self.living_predicate(id);
        self.symbols.agents.push(Members { living, ..Members::default() });
        self.plans.push(Plan::default());
        &mut self.plans[id]
    }

    fn declare_enum(&mut self, name: &ast::Name, members: &[ast::Name]) {
        let id = self.program.enums.len();
        if !self.name_type(name, Type::Enum(id)) {
            return;
        }
        self.refuse_empty(name, members.is_empty(), "member");
        let mut seen = Table::default();
        for (number, member) in members.iter().enumerate() {
            if !seen.declare(member, (), &mut self.diagnostics) {
                continue;
            }
            if let Some(Value::Member(namesakes)) = self.symbols.values.get_mut(&member.text) {
                namesakes.push((id, number));
            } else {
                self.symbols.values.declare(member, Value::Member(vec![(id, number)]), &mut self.diagnostics);
            }
        }
        let members = members.iter().map(|member| member.text.as_str().into()).collect();
        self.program.enums.push(Enum { name: name.text.as_str().into(), members });
    }

    fn declare_global(&mut self, binding: &'a ast::Binding, is_param: bool) {
        let ast::Name { text, span } = &binding.name;
        let ty = self.written_type(binding);
        self.symbols.values.declare(&binding.name, Value::Global(self.globals.len()), &mut self.diagnostics);
        self.globals.push(binding);
        let name = text.as_str().into();
        self.program.globals.push(Global {
            name,
            span: *span,
            ty,
            is_param,
            value: 0,
            needs_instances: false,
        });
    }

    /// Reserves a routine for the function, so that it can be called before it is lowered.
    pub(super) fn signature(&mut self, function: &ast::Function) -> Signature {
        let (span, routine) = (function.name.span, self.program.routines.len());
        self.program.routines.push(Routine {
            name: function.name.text.as_str().into(),
            span,
            runner: Runner::Caller,
            locals: Vec::new(),
            parameters: Vec::new(),
            members: 0,
            returns: Type::Unit,
            guard: None,
            body: Vec::new(),
            effects: Effects::default(),
        });
        let returns = match &function.result {
            Some(result) => Some(self.resolve(result)).filter(|ty| *ty != UNKNOWN),
            None => Some(Type::Unit),
        };
        Signature { span, routine, parameters: self.fields(&function.parameters), returns }
    }

    fn declare_event(&mut self, name: &ast::Name, parameters: &[ast::Parameter]) {
        let fields = self.fields(parameters);
        if self.symbols.events.declare(name, self.program.events.len(), &mut self.diagnostics) {
            let (name, span) = (name.text.as_str().into(), name.span);
            self.program.events.push(Event { name, span, fields, importance: None });
        }
    }

    /// A group whose type is wrong stands as one of the world, which no sound group is.
    fn declare_group(&mut self, spawn: &'a ast::Spawn) {
        self.symbols.values.declare(&spawn.name, Value::Group(self.groups.len()), &mut self.diagnostics);
        self.groups.push(spawn);
        let size = match (&spawn.table, &spawn.count) {
            (Some(path), _) => GroupSize::Rows(DataFile { path: path.text.clone(), span: path.span }),
            (None, Some(_)) => GroupSize::Count(0),
            (None, None) => GroupSize::Single,
        };
        self.program.groups.push(Group {
            name: spawn.name.text.as_str().into(),
            span: spawn.name.span,
            agent_type: self.symbols.agent_type(&spawn.ty, &mut self.diagnostics).unwrap_or(WORLD),
            size,
            values: Vec::new(),
        });
    }

    fn declare_metric(&mut self, metric: &ast::Metric, kind: MetricKind) {
        let mut keys = self.fields(&metric.keys);
        for (key, written) in keys.iter_mut().zip(&metric.keys) {
            self.refuse_sequence(&mut key.ty, written.ty.span, "a key");
        }
        let mut ty = self.resolve(&metric.ty);
        if !matches!(ty, Type::Int | Type::Float | Type::Time | UNKNOWN) {
            let title = format!("{} cannot be measured", described(&self.program, &ty));
            let error = Diagnostic::error(title, metric.ty.span);
            self.report(error.help("a tally or a gauge holds an `int`, a `float` or a `time`"));
            ty = UNKNOWN;
        }
        self.symbols.metrics.declare(&metric.name, self.program.metrics.len(), &mut self.diagnostics);
        let (name, span) = (metric.name.text.as_str().into(), metric.name.span);
        self.program.metrics.push(Metric { name, span, kind, keys, ty });
    }

    pub(super) fn refuse_sequence(&mut self, ty: &mut Type, span: Span, place: &str) {
        if self.program.holds_sequence(ty) {
            self.report(Diagnostic::error(format!("{place} cannot hold a sequence"), span));
            *ty = UNKNOWN;
        }
    }
}
