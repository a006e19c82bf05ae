//! Flattens inheritance: gives each agent type all its members, the overridden ones taken out.

use std::collections::BTreeMap;
use std::iter::successors;

use super::placement::{Holder, Precedent, check_override, check_placement, name_of};
use super::symbols::{Function, Signature};
use super::types::described;
use super::{Checker, UNKNOWN};
use crate::Diagnostic;
use crate::ast::{self, MemberKind};
use crate::ir::{AgentTypeId, Attribute, ListId, OWN_LIST};

/// How long a chain of `extends` may be, among types or among lists.
pub(super) const DEEPEST_INHERITANCE: usize = 64;

/// A piece of syntax with the type that declares it.
pub(super) struct Declared<'a, T> {
    pub origin: AgentTypeId,
    pub syntax: &'a T,
}

impl<T> Clone for Declared<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Declared<'_, T> {}

/// The syntax behind an agent type.
#[derive(Default)]
pub(super) struct Plan<'a> {
    pub parent: Option<&'a ast::Name>,
    /// The members of its declaration and of its `extend`s.
    pub written: Vec<&'a ast::Member>,
    /// Inherited ones first, and each list followed by what is written in it.
    pub members: Vec<(ListId, Declared<'a, ast::Member>)>,
    /// By attribute: its last declaration.
    pub attributes: Vec<Declared<'a, ast::Binding>>,
    /// As [`super::symbols::Members::functions`].
    pub functions: Vec<&'a ast::Function>,
    /// By behavior: its states, with the shared ones in place.
    pub states: Vec<Vec<(Declared<'a, ast::State>, bool)>>,
}

/// Members of different kinds may share a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Attribute,
    Function,
    Behavior,
    State,
    List,
}

pub(super) fn key_of(member: &ast::Member) -> Option<(Kind, &str)> {
    let kind = match member.kind {
        MemberKind::Var(_) | MemberKind::Const(_) => Kind::Attribute,
        MemberKind::Function(_) => Kind::Function,
        MemberKind::Behavior(_) => Kind::Behavior,
        MemberKind::State(_) => Kind::State,
        _ => Kind::List,
    };
    Some((kind, &name_of(member)?.text))
}

impl<'a> Checker<'a> {
    pub(super) fn lay_out_agents(&mut self) {
        self.link_parents();
        for ty in 0..self.plans.len() {
            for member in &self.plans[ty].written {
                self.symbols.incomplete |= check_placement(member, Holder::Agent, &mut self.diagnostics);
            }
            let members = self.inherit(ty);
            self.lay_out_lists(ty, &members);
            self.lay_out_attributes(ty);
            self.lay_out_functions(ty);
            self.lay_out_roles(ty);
        }
    }

    fn link_parents(&mut self) {
        for ty in 0..self.plans.len() {
            let Some(name) = self.plans[ty].parent else { continue };
            let parent = self.symbols.agent_type(name, &mut self.diagnostics);
            if parent.is_some_and(|parent| self.program.is_subtype(parent, ty)) {
                let title = format!("`{}` extends itself", self.program.agent_types[ty].name);
                self.report(Diagnostic::error(title, name.span).label("through this type"));
            } else {
                self.program.agent_types[ty].parent = parent;
            }
        }
        for ty in 0..self.plans.len() {
            if let Some(name) = self.plans[ty].parent
                && self.lineage(ty).nth(DEEPEST_INHERITANCE).is_some()
            {
                self.report(too_deep(name));
                self.program.agent_types[ty].parent = None;
            }
        }
        // What a lost parent would have declared is not to be missed.
        let mut types = self.plans.iter().zip(&self.program.agent_types);
        self.symbols.incomplete |= types.any(|(plan, ty)| plan.parent.is_some() && ty.parent.is_none());
    }

    /// The type, its parent, and so on.
    fn lineage(&self, ty: AgentTypeId) -> impl Iterator<Item = AgentTypeId> {
        successors(Some(ty), |&id| self.program.agent_types[id].parent)
    }

    /// The members written directly in the type and its ancestors. Overridden attributes and functions stay,
    /// since they keep their place or may be reached by `super`.
    fn inherit(&mut self, ty: AgentTypeId) -> Vec<Declared<'a, ast::Member>> {
        let lineage: Vec<_> = self.lineage(ty).collect();
        let written = |&origin: &AgentTypeId| {
            self.plans[origin].written.iter().map(move |&syntax| Declared { origin, syntax })
        };
        let all: Vec<_> = lineage.iter().rev().flat_map(written).collect();
        let mut last: BTreeMap<(Kind, &str), usize> = BTreeMap::new();
        for (index, member) in all.iter().enumerate() {
            let (Some(key), Some(name)) = (key_of(member.syntax), name_of(member.syntax)) else { continue };
            let before = last.get(&key).and_then(|&at| Some((all[at].origin, name_of(all[at].syntax)?)));
            let precedent = match before {
                Some((origin, first)) if origin == member.origin => Precedent::Sibling(first),
                Some((_, first)) => Precedent::Inherited(first),
                None => Precedent::None,
            };
            match check_override(member.syntax, name, precedent) {
                Some(error) if before.is_some() => self.report(error),
                Some(error) if member.origin == ty => {
                    let alike = last.keys().filter(|(kind, _)| *kind == key.0).map(|(_, name)| name);
                    self.report_missing(error.suggest(&name.text, alike));
                }
                _ => {}
            }
            last.insert(key, index);
        }
        let survives = |index: usize, member: &ast::Member| match key_of(member) {
            None | Some((Kind::Attribute | Kind::Function, _)) => true,
            Some(key) => last[&key] == index,
        };
        let survivors = all.iter().enumerate().filter(|(index, member)| survives(*index, member.syntax));
        survivors.map(|(_, member)| *member).collect()
    }

    fn lay_out_attributes(&mut self, ty: AgentTypeId) {
        for (list, Declared { origin, syntax: member }) in self.plans[ty].members.clone() {
            let (OWN_LIST, MemberKind::Var(binding) | MemberKind::Const(binding)) = (list, &member.kind)
            else {
                continue;
            };
            let constant = matches!(member.kind, MemberKind::Const(_));
            let declared = Declared { origin, syntax: binding };
            let written = self.written_type(binding);
            let (members, attributes) =
                (&mut self.symbols.agents[ty], &mut self.program.agent_types[ty].attributes);
            if let Some(&id) = members.attributes.get(&binding.name.text) {
                members.constant[id] = constant;
                members.has_value[id] = binding.value.is_some();
                self.plans[ty].attributes[id] = declared;
            } else {
                members.attributes.declare(&binding.name, attributes.len(), &mut self.diagnostics);
                members.constant.push(constant);
                members.has_value.push(binding.value.is_some());
                let (name, span) = (binding.name.text.as_str().into(), binding.name.span);
                attributes.push(Attribute { name, span, ty: written, initial: None });
                self.plans[ty].attributes.push(declared);
            }
        }
    }

    /// Types may be inferred, so this waits until they are known.
    pub(super) fn keeps_its_type(&mut self, attribute: &Attribute, binding: &ast::Binding) -> bool {
        let Some(written) = &binding.ty else { return true };
        let ty = self.resolve(written);
        if ty != attribute.ty && ty != UNKNOWN && attribute.ty != UNKNOWN {
            let title = format!("an override cannot change the type of `{}`", attribute.name);
            let first = format!("it is {} here", described(&self.program, &attribute.ty));
            self.report(Diagnostic::error(title, written.span).also(attribute.span, first));
            return false;
        }
        true
    }

    fn lay_out_functions(&mut self, ty: AgentTypeId) {
        let mut by_place = BTreeMap::new();
        for (list, Declared { origin, syntax: member }) in self.plans[ty].members.clone() {
            let MemberKind::Function(function) = &member.kind else { continue };
            let (name, signature) = (function.name.text.clone(), self.signature(function));
            let members = &mut self.symbols.agents[ty];
            by_place.insert(member.span, members.functions.len());
            members.functions.push(Function { name, signature, origin, list });
            self.plans[ty].functions.push(function);
        }
        for (list, held) in self.held_members(ty, Kind::Function).into_iter().enumerate() {
            let held = held.into_iter().map(|(name, member)| (name.to_owned(), by_place[&member.span]));
            self.symbols.agents[ty].holdings[list].functions = held.collect();
        }
        let members = &self.symbols.agents[ty];
        for function in &members.functions {
            let extended = members.holdings[function.list].parent;
            for other in [Some(OWN_LIST), extended].into_iter().flatten() {
                let other = members.held(other, &function.name).map(|other| &other.signature);
                self.diagnostics.extend(other.and_then(|other| disagreement(function, other)));
            }
        }
    }
}

fn disagreement(function: &Function, other: &Signature) -> Option<Diagnostic> {
    let own = &function.signature;
    let is_sound =
        |one: &Signature| one.returns.is_some() && one.parameters.iter().all(|field| field.ty != UNKNOWN);
    (!own.agrees_with(other) && is_sound(own) && is_sound(other)).then(|| {
        let (first, second) = if function.list == OWN_LIST { (own, other) } else { (other, own) };
        let title = format!("`{}` differs in its parameters or result from what it overrides", function.name);
        Diagnostic::error(title, second.span).also(first.span, "it must agree with this one")
    })
}

pub(super) fn too_deep(parent: &ast::Name) -> Diagnostic {
    Diagnostic::error(format!("this chain of `extends` is longer than {DEEPEST_INHERITANCE}"), parent.span)
}
