//! What each name of a model stands for.

use std::collections::BTreeMap;

use crate::ir::{
    AgentTypeId, AttributeId, Candidates, EnumId, EventId, Field, GlobalId, GroupId, ListId, MetricId,
    OWN_LIST, PredicateId, RoleId, RoutineId, Type,
};
use crate::{Diagnostic, Span, ast};

/// The names of a model, kept after checking for its queries.
#[derive(Debug, Default)]
pub(crate) struct Symbols {
    /// Some text could not be read, so a name that is not here may yet have been declared.
    pub(super) incomplete: bool,
    pub(super) types: Table<Type>,
    pub(super) values: Table<Value>,
    pub(super) functions: Table<Signature>,
    pub(super) predicates: Table<PredicateId>,
    pub(super) events: Table<EventId>,
    pub(super) metrics: Table<MetricId>,
    /// For each predicate that has no declaration, where each column got its type.
    pub(super) inferred: BTreeMap<PredicateId, Vec<Span>>,
    /// One per agent type.
    pub(super) agents: Vec<Members>,
    /// The predicates of the kernel's facts, under the name of their list, behavior or `Behavior.State`.
    pub(super) active: BTreeMap<String, PredicateId>,
    pub(super) running: BTreeMap<String, Vec<(Vec<Type>, PredicateId)>>,
    pub(super) in_state: BTreeMap<String, PredicateId>,
}

impl Symbols {
    pub(super) fn is_enum_member(&self, name: &str) -> bool {
        matches!(self.values.get(name), Some(Value::Member(_)))
    }
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Global(GlobalId),
    Group(GroupId),
    /// Several enums may have a member of one name.
    Member(Vec<(EnumId, usize)>),
}

#[derive(Clone, Debug)]
pub(super) struct Signature {
    pub span: Span,
    pub routine: RoutineId,
    pub parameters: Vec<Field>,
    /// `None` if the type written is wrong.
    pub returns: Option<Type>,
}

impl Signature {
    pub fn agrees_with(&self, other: &Signature) -> bool {
        self.returns == other.returns && same_types(&self.parameters, &other.parameters)
    }
}

pub(super) fn same_types(a: &[Field], b: &[Field]) -> bool {
    a.iter().map(|field| &field.ty).eq(b.iter().map(|field| &field.ty))
}

/// The names inside an agent type, inherited ones included.
#[derive(Debug, Default)]
pub(super) struct Members {
    /// Its [`crate::ir::PredicateKind::Living`] predicate.
    pub living: PredicateId,
    pub attributes: Table<AttributeId>,
    /// By attribute.
    pub constant: Vec<bool>,
    /// By attribute: its declaration gives it a value.
    pub has_value: Vec<bool>,
    /// Those that were overridden too, for `super`.
    pub functions: Vec<Function>,
    pub lists: Table<ListId>,
    /// By list.
    pub holdings: Vec<Holding>,
    /// The lists, best first.
    pub ranking: Vec<ListId>,
    pub roles: Table<RoleId>,
}

#[derive(Debug)]
pub(super) struct Function {
    pub name: String,
    pub signature: Signature,
    /// The type that declares it.
    pub origin: AgentTypeId,
    pub list: ListId,
}

/// What a list holds.
#[derive(Debug, Default)]
pub(super) struct Holding {
    pub parent: Option<ListId>,
    /// It has a `while`.
    pub follows: bool,
    /// Indexes of [`Members::functions`].
    pub functions: BTreeMap<String, usize>,
}

impl Members {
    /// The function of this name that `list` holds.
    pub fn held(&self, list: ListId, name: &str) -> Option<&Function> {
        self.holdings[list].functions.get(name).map(|&index| &self.functions[index])
    }

    /// The functions that may run in place of `function`, which runs itself if no list of theirs is active.
    pub fn candidates(&self, function: &Function) -> Candidates<RoutineId> {
        let fallback = function.signature.routine;
        let mut candidates: Candidates<RoutineId> = (self.ranking.iter())
            .filter_map(|&list| Some((list, &self.held(list, &function.name)?.signature)))
            .filter(|(_, signature)| signature.agrees_with(&function.signature))
            .map(|(list, signature)| (list, signature.routine))
            .collect();
        if let Some(own) = candidates.iter().position(|&(list, _)| list == OWN_LIST) {
            candidates.truncate(own + 1);
        } else if candidates.last().is_none_or(|&(_, last)| last != fallback) {
            candidates.push((function.list, fallback));
        }
        match candidates[0] {
            (_, first) if candidates.iter().all(|&(_, routine)| routine == first) => vec![(OWN_LIST, first)],
            _ => candidates,
        }
    }
}

/// Names of one kind, each with the place of its declaration.
#[derive(Clone, Debug)]
pub(super) struct Table<T>(BTreeMap<String, (T, Span)>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(BTreeMap::new())
    }
}

impl<T> Table<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name).map(|(value, _)| value)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.0.get_mut(name).map(|(value, _)| value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn place(&self, name: &str) -> Option<Span> {
        self.0.get(name).map(|(_, span)| *span)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Enters a name and returns true, or reports that it is taken.
    pub fn declare(&mut self, name: &ast::Name, value: T, diagnostics: &mut Vec<Diagnostic>) -> bool {
        if let Some(first) = self.place(&name.text) {
            diagnostics.push(declared_twice(name, first));
            return false;
        }
        diagnostics.extend(reserved(name));
        self.0.insert(name.text.clone(), (value, name.span));
        true
    }
}

pub(super) fn declared_twice(name: &ast::Name, first: Span) -> Diagnostic {
    Diagnostic::error(format!("`{}` is declared twice", name.text), name.span.max(first))
        .label("declared again here")
        .also(name.span.min(first), "first declared here")
}

pub(super) fn reserved(name: &ast::Name) -> Option<Diagnostic> {
    matches!(name.text.as_str(), "self" | "super" | "world" | "now").then(|| {
        Diagnostic::error(format!("the name `{}` is built in", name.text), name.span)
            .help("choose another name")
    })
}

/// The error for a name that is none of the `candidates`.
pub(super) fn unknown<S: AsRef<str>>(
    kind: &str,
    name: &str,
    span: Span,
    candidates: impl IntoIterator<Item = S>,
) -> Diagnostic {
    Diagnostic::error(format!("there is no {kind} `{name}`"), span).suggest(name, candidates)
}
