//! The locals of the routine being lowered, and the two warnings about variables.

use super::goals::is_made_up;
use super::{Lowerer, Site};
use crate::check::UNKNOWN;
use crate::ir::{Expr, ExprKind, Field, Local, LocalId, Type};
use crate::{Diagnostic, Span};

/// What a local is, as far as assigning to it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Nature {
    Mutable,
    Constant,
    /// A behavior's parameter.
    Argument,
    /// A logic variable.
    Variable,
}

/// A parameter or a variable of a behavior.
#[derive(Clone, Debug)]
pub(in crate::check) struct Member {
    pub field: Field,
    pub span: Span,
    pub nature: Nature,
    /// Its name does not reach it.
    pub hidden: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub name: String,
    pub ty: Type,
    pub nature: Nature,
    pub span: Span,
    /// It is mentioned somewhere besides `span`.
    pub reused: bool,
}

#[derive(Debug)]
pub(super) struct Frame {
    /// By local.
    pub entries: Vec<Entry>,
    /// The locals that names reach, innermost last.
    pub scope: Vec<LocalId>,
    pub parameters: Vec<LocalId>,
    pub members: usize,
    /// `None` if the type written is wrong.
    pub returns: Option<Type>,
    /// Around an `after` or an `ask` block: the frame whose locals it copies as it mentions them.
    pub outer: Option<Box<Frame>>,
    /// The outer local that each parameter copies.
    pub copied: Vec<LocalId>,
}

impl Default for Frame {
    fn default() -> Frame {
        Frame {
            entries: Vec::new(),
            scope: Vec::new(),
            parameters: Vec::new(),
            members: 0,
            returns: Some(Type::Unit),
            outer: None,
            copied: Vec::new(),
        }
    }
}

impl Frame {
    fn add(&mut self, name: &str, ty: Type, nature: Nature, span: Span) -> LocalId {
        self.entries.push(Entry { name: name.into(), ty, nature, span, reused: false });
        self.entries.len() - 1
    }

    /// The local of this name, which is mentioned at `span`.
    pub fn find(&mut self, name: &str, span: Span) -> Option<LocalId> {
        if let Some(local) = self.find_here(name) {
            self.entries[local].reused |= self.entries[local].span != span;
            return Some(local);
        }
        let original = self.outer.as_mut()?.find(name, span)?;
        self.copy(original)
    }

    /// The local of this name, unless it belongs to an outer frame.
    pub fn find_here(&self, name: &str) -> Option<LocalId> {
        self.scope.iter().copied().rfind(|&local| self.entries[local].name == name)
    }

    /// The parameter that copies an outer local.
    pub fn copy(&mut self, original: LocalId) -> Option<LocalId> {
        if let Some(index) = self.copied.iter().position(|&copied| copied == original) {
            return Some(self.parameters[index]);
        }
        let local = self.entries.len();
        self.entries.push(Entry { reused: true, ..self.outer.as_ref()?.entries[original].clone() });
        self.parameters.push(local);
        self.copied.push(original);
        Some(local)
    }

    /// What names reach, in outer frames too.
    pub fn visible(&self) -> impl Iterator<Item = &Entry> {
        let frames = std::iter::successors(Some(self), |frame| frame.outer.as_deref());
        frames.flat_map(|frame| frame.scope.iter().map(|&local| &frame.entries[local]))
    }
}

impl Lowerer<'_> {
    /// Starts a routine, with the behavior's members as its first parameters.
    pub fn begin(&mut self) {
        self.frame = Frame::default();
        for member in self.members.clone() {
            self.add_member(&member);
        }
    }

    pub fn add_member(&mut self, member: &Member) -> LocalId {
        let local = self.frame.add(&member.field.name, member.field.ty.clone(), member.nature, member.span);
        self.frame.scope.extend((!member.hidden).then_some(local));
        self.frame.parameters.push(local);
        self.frame.members += 1;
        local
    }

    pub fn parameter(&mut self, name: &str, ty: Type, span: Span) {
        let local = self.declare(name, ty, Nature::Mutable, span);
        self.add_parameters(&[local]);
    }

    pub fn add_parameters(&mut self, locals: &[LocalId]) {
        self.frame.parameters.extend(locals);
    }

    pub(super) fn declare(&mut self, name: &str, ty: Type, nature: Nature, span: Span) -> LocalId {
        let local = self.frame.add(name, ty, nature, span);
        self.frame.scope.push(local);
        local
    }

    /// Declares a logic variable.
    pub fn variable(&mut self, name: &str, ty: Type, span: Span) -> LocalId {
        if let Some((other, place)) = self.namesake(name) {
            let warning = Diagnostic::warning(format!("`{name}` differs only by case from `{other}`"), span)
                .label("this is a new variable, which matches anything")
                .also(place, format!("`{other}` is declared here"))
                .help(format!("write `{other}` if that is what you mean, or else rename the variable"));
            self.report(warning);
        }
        self.declare(name, ty, Nature::Variable, span)
    }

    /// A name in scope that differs from this one only by case.
    fn namesake(&self, name: &str) -> Option<(String, Span)> {
        if let Some(local) = self.frame.visible().find(|entry| entry.name.eq_ignore_ascii_case(name)) {
            return Some((local.name.clone(), local.span));
        }
        let attributes = match self.context.site {
            Site::Agent { origin, .. } => Some(&self.symbols.agents[origin].attributes),
            _ => None,
        };
        let mut uncapitalised = name.to_owned();
        uncapitalised.get_mut(..1)?.make_ascii_lowercase();
        [uncapitalised, name.to_lowercase()].into_iter().find_map(|other| {
            let place =
                attributes.and_then(|table| table.place(&other)).or(self.symbols.values.place(&other));
            Some((other, place?))
        })
    }

    /// A local that no name reaches.
    pub(super) fn nameless(&mut self, ty: Type, span: Span) -> LocalId {
        self.frame.add("", ty, Nature::Constant, span)
    }

    pub fn is_in_scope(&self, name: &str) -> bool {
        self.frame.visible().any(|entry| entry.name == name)
    }

    pub(super) fn type_of(&self, local: LocalId) -> &Type {
        &self.frame.entries[local].ty
    }

    pub(super) fn read_local(&self, local: LocalId, span: Span) -> Option<Expr> {
        let ty = self.type_of(local);
        (*ty != UNKNOWN).then(|| Expr::typed(ExprKind::Local(local), ty.clone(), span))
    }

    /// Ends the routine, rule or query, and warns of the variables that it used once.
    pub fn take_locals(&mut self) -> Vec<Local> {
        let Frame { entries, outer, .. } = std::mem::take(&mut self.frame);
        match outer {
            Some(outer) => self.frame = *outer,
            None => self.narrowed.clear(),
        }
        let is_lone = |entry: &&Entry| entry.nature == Nature::Variable && !entry.reused;
        for Entry { name, span, .. } in entries.iter().filter(is_lone).filter(|e| !e.name.starts_with('_')) {
            let others =
                entries.iter().filter(|other| other.nature == Nature::Variable && other.name.len() > 2);
            let mut warning = Diagnostic::warning(format!("the variable `{name}` is used only once"), *span)
                .suggest(name, others.map(|other| &other.name));
            warning.help.get_or_insert(format!("if any value will do, write `_` or `_{name}`"));
            self.report(warning);
        }
        let shown = |name: &str| if is_made_up(name) { "".into() } else { name.into() };
        entries.into_iter().map(|entry| Local { name: shown(&entry.name), ty: entry.ty }).collect()
    }
}
