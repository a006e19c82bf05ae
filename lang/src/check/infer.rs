//! Finds the types that were not written: of globals, of attributes and of undeclared predicates' columns.
//!
//! Each value and each rule is lowered on trial, and the types that come out widen those of its slot. It is
//! tried again whenever a slot that it read has changed. Types only widen, so this ends.

use std::collections::{BTreeMap, BTreeSet};

use super::lower::{Context, Lowerer, Site};
use super::types::{is_open, join};
use super::{Checker, UNKNOWN};
use crate::ir::{AgentTypeId, AttributeId, Expr, GlobalId, PredicateId, Type};
use crate::{Diagnostic, Span, ast};

/// Something whose type may be inferred. An attribute is known by the place of its first declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slot {
    Global(GlobalId),
    Attribute(Span),
    Predicate(PredicateId),
}

#[derive(Clone, Copy)]
enum Task<'a> {
    Global(GlobalId, &'a ast::Expr),
    Attribute(AgentTypeId, AttributeId, &'a ast::Expr),
    Rule(PredicateId, Site, &'a ast::Rule),
}

/// How much a trial takes on trust. Each stage runs to its end before the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// A variable waits for the types of all its columns, so the order of trials cannot show.
    Strict,
    /// A variable takes the types that are known, which reaches rules that only feed each other.
    Lenient,
    /// A column that has seen nothing but `none` holds any agent.
    Last,
}

#[derive(Default)]
struct Trials {
    /// The tasks that read each slot.
    readers: BTreeMap<Slot, BTreeSet<usize>>,
    /// The tasks whose last trial found an error.
    faulty: BTreeSet<usize>,
    /// The tasks whose last trial left a type open.
    unfinished: BTreeSet<usize>,
}

impl<'a> Checker<'a> {
    pub(super) fn infer(&mut self) {
        let tasks = self.tasks();
        let mut trials = Trials { unfinished: (0..tasks.len()).collect(), ..Trials::default() };
        for stage in [Stage::Strict, Stage::Lenient, Stage::Last] {
            let mut due = trials.unfinished.clone();
            while let Some(index) = due.pop_first() {
                if self.try_task(index, tasks[index], stage, &mut trials) {
                    due.extend(trials.readers.get(&self.slot_of(tasks[index])).into_iter().flatten());
                }
            }
        }
        self.report_unknown(&tasks, &trials);
    }

    fn tasks(&self) -> Vec<Task<'a>> {
        let mut tasks = Vec::new();
        for (id, binding) in self.globals.iter().enumerate() {
            if let ast::Binding { ty: None, value: Some(value), .. } = binding {
                tasks.push(Task::Global(id, value));
            }
        }
        tasks.extend(self.attribute_tasks());
        for (origin, rule) in self.written_rules() {
            let predicate = self.symbols.predicates.get(&rule.head.name.text);
            if let Some(&id) = predicate.filter(|id| self.symbols.inferred.contains_key(id)) {
                let top_level = if rule.body.is_some() { Site::Common } else { Site::Setup };
                tasks.push(Task::Rule(id, origin.map_or(top_level, Site::of), rule));
            }
        }
        tasks
    }

    /// An attribute's first declaration gives its type, whatever overrides it.
    fn attribute_tasks(&self) -> Vec<Task<'a>> {
        let mut tasks = Vec::new();
        for (ty, plan) in self.plans.iter().enumerate() {
            for &member in &plan.written {
                if let ast::MemberKind::Var(binding) | ast::MemberKind::Const(binding) = &member.kind
                    && let ast::Binding { name, ty: None, value: Some(value) } = binding
                    && let Some(&id) = self.symbols.agents[ty].attributes.get(&name.text)
                    && name.span == self.attribute_place(ty, id)
                {
                    tasks.push(Task::Attribute(ty, id, value));
                }
            }
        }
        tasks
    }

    fn attribute_place(&self, ty: AgentTypeId, id: AttributeId) -> Span {
        self.program.agent_types[ty].attributes[id].span
    }

    fn slot_of(&self, task: Task) -> Slot {
        match task {
            Task::Global(id, _) => Slot::Global(id),
            Task::Attribute(ty, id, _) => Slot::Attribute(self.attribute_place(ty, id)),
            Task::Rule(id, ..) => Slot::Predicate(id),
        }
    }

    /// Returns whether the task's slot has changed.
    fn try_task(&mut self, index: usize, task: Task, stage: Stage, trials: &mut Trials) -> bool {
        let context = match task {
            Task::Global(..) => Context::at(Site::Setup),
            Task::Attribute(ty, id, _) => {
                Context { attributes_before: Some(id), ..Context::at(Site::of(ty)) }
            }
            Task::Rule(_, site, _) => Context::at(site),
        };
        let context = Context { waits_for_columns: stage == Stage::Strict, ..context };
        let mut lowerer = Lowerer::new(&self.program, &self.symbols, context);
        let values = match task {
            Task::Global(_, value) | Task::Attribute(_, _, value) => vec![lowerer.settled_value(value)],
            Task::Rule(_, _, rule) => lowerer.head_values(rule),
        };
        for slot in lowerer.reads {
            trials.readers.entry(slot).or_default().insert(index);
        }
        let faulty = lowerer.diagnostics.iter().any(Diagnostic::is_error);
        mark(&mut trials.faulty, index, faulty);
        if faulty && stage == Stage::Last && matches!(task, Task::Attribute(..)) {
            // If it is overridden, this value is lowered nowhere else.
            self.diagnostics.extend(lowerer.diagnostics);
        }
        let finished = values.iter().all(|value| value.as_ref().is_some_and(|value| !value.is_none()));
        mark(&mut trials.unfinished, index, !finished);
        match (task, values.as_slice()) {
            (Task::Global(id, _), [Some(value)]) => self.widen_global(id, &value.ty),
            (Task::Attribute(ty, id, _), [Some(value)]) => self.widen_attribute(ty, id, &value.ty),
            (Task::Rule(id, ..), _) => self.widen_columns(id, &values, stage),
            _ => false,
        }
    }

    /// The join, if it is wider than `old`.
    fn widened(&self, old: &Type, new: &Type) -> Option<Type> {
        join(&self.program, old, new).filter(|joined| joined != old)
    }

    fn widen_global(&mut self, id: GlobalId, ty: &Type) -> bool {
        let wider = self.widened(&self.program.globals[id].ty, ty);
        wider.map(|wider| self.program.globals[id].ty = wider).is_some()
    }

    fn widen_attribute(&mut self, owner: AgentTypeId, id: AttributeId, ty: &Type) -> bool {
        let Some(wider) = self.widened(&self.program.agent_types[owner].attributes[id].ty, ty) else {
            return false;
        };
        for heir in 0..self.plans.len() {
            if self.program.is_subtype(heir, owner) {
                self.program.agent_types[heir].attributes[id].ty = wider.clone();
            }
        }
        true
    }

    fn widen_columns(&mut self, id: PredicateId, values: &[Option<Expr>], stage: Stage) -> bool {
        let mut changed = false;
        for (column, value) in values.iter().enumerate() {
            let Some(value) = value else { continue };
            let old = &self.program.predicates[id].columns[column].ty;
            if is_open(&value.ty) || value.is_none() && (stage < Stage::Last || *old != UNKNOWN) {
                continue;
            }
            if let Some(wider) = self.widened(old, &value.ty) {
                self.program.predicates[id].columns[column].ty = wider;
                self.symbols.inferred.entry(id).and_modify(|origins| origins[column] = value.span);
                changed = true;
            }
        }
        changed
    }

    /// Reports the slots left without a type, other than those that an error explains.
    fn report_unknown(&mut self, tasks: &[Task], trials: &Trials) {
        let mut explained = BTreeSet::new();
        let declarations_are_sound = self.diagnostics.is_empty();
        let faulty = trials.faulty.iter().map(|&index| (index, true));
        for (index, is_faulty) in faulty.chain(trials.unfinished.iter().map(|&index| (index, false))) {
            let slot = self.slot_of(tasks[index]);
            let Some(error) = self.unknown_type(tasks[index]).filter(|_| !explained.contains(&slot)) else {
                continue;
            };
            if !is_faulty && declarations_are_sound {
                self.report_missing(error);
            }
            let mut affected = vec![slot];
            while let Some(slot) = affected.pop() {
                if explained.insert(slot) {
                    let readers = trials.readers.get(&slot).into_iter().flatten();
                    affected.extend(readers.map(|&reader| self.slot_of(tasks[reader])));
                }
            }
        }
    }

    fn unknown_type(&self, task: Task) -> Option<Diagnostic> {
        let (name, span, ty) = match task {
            Task::Global(id, _) => {
                let global = &self.program.globals[id];
                (&global.name, global.span, &global.ty)
            }
            Task::Attribute(ty, id, _) => {
                let attribute = &self.program.agent_types[ty].attributes[id];
                (&attribute.name, attribute.span, &attribute.ty)
            }
            Task::Rule(id, _, rule) => {
                let predicate = &self.program.predicates[id];
                let (name, column) =
                    (&predicate.name, predicate.columns.iter().position(|c| c.ty == UNKNOWN)?);
                let title = format!("nothing gives a type to column {} of `{name}`", column + 1);
                let help = format!("declare the predicate, as in `fact {name}(name: type);`");
                return Some(Diagnostic::error(title, rule.head.span).help(help));
            }
        };
        (*ty == UNKNOWN).then(|| {
            Diagnostic::error(format!("the value of `{name}` depends on itself, so it has no type"), span)
        })
    }
}

fn mark(set: &mut BTreeSet<usize>, index: usize, belongs: bool) {
    if belongs {
        set.insert(index);
    } else {
        set.remove(&index);
    }
}
