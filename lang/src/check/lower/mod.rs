//! Checks code and lowers it: expressions, conditions, statements and the routines made of them.
//!
//! `None` from any method means that an error explains it, here or at a declaration. Every part is checked
//! before a `None` is passed on, so that one pass finds all errors.

mod aggregates;
mod atoms;
mod builtins;
mod calls;
mod commands;
mod condition;
mod convert;
mod effects;
mod expr;
mod frame;
mod goals;
mod names;
mod operators;
mod routines;
mod schedule;
mod select;
mod stmt;
mod variables;

use frame::Frame;
pub(super) use frame::{Member, Nature};
pub(super) use goals::made_up_variable;

use super::infer::Slot;
use super::symbols::Symbols;
use crate::diagnostic::Severity;
use crate::ir::{
    AgentTypeId, AttributeId, BehaviorId, Expr, ExprKind, ListId, OWN_LIST, Phase, Program, Routine, Source,
    Type, WORLD,
};
use crate::{Diagnostic, Span, ast};

/// Where code is written, which decides what it can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Site {
    /// A value that is worked out before the run.
    Setup,
    /// A top-level rule.
    Common,
    /// A top-level function.
    Caller,
    Observer,
    /// A value in a top-level `spawn`. It runs as the new agent, but sees only top-level names.
    Newborn(AgentTypeId),
    /// Code that `ty` runs. It sees the names of `origin`, the type that declares it.
    Agent {
        ty: AgentTypeId,
        origin: AgentTypeId,
    },
}

impl Site {
    pub fn of(ty: AgentTypeId) -> Site {
        Site::Agent { ty, origin: ty }
    }

    /// Whether the world's sight is its own, and not borrowed.
    fn is_sighted(self) -> bool {
        self == Site::Observer || self == Site::of(WORLD)
    }

    fn described(self) -> &'static str {
        match self {
            Site::Setup => "a value that is worked out before the run",
            Site::Common => "a top-level rule",
            Site::Caller => "a top-level function",
            Site::Observer => "a query or a report",
            Site::Newborn(_) => "a top-level `spawn`",
            Site::Agent { .. } => "an agent",
        }
    }
}

/// What surrounds the code being lowered.
#[derive(Clone, Copy, Debug)]
pub(super) struct Context {
    pub site: Site,
    pub list: ListId,
    pub behavior: Option<BehaviorId>,
    /// Indexes the functions of the site's type.
    pub function: Option<usize>,
    /// `goto` and `finish` may stand here.
    pub steers: bool,
    /// In a shared state that no behavior places, where the behavior's variables and states are unknown.
    pub unplaced: bool,
    /// In an `on enter` or an `on exit`, which has a state even outside a behavior.
    pub in_phase_hook: bool,
    pub in_loop: bool,
    /// In the initial value of this attribute.
    pub attributes_before: Option<AttributeId>,
    pub standing: bool,
    /// In a condition or an atom, where a stray name may be a habit from another logic language.
    pub in_logic: bool,
    /// Whose knowledge atoms read.
    pub source: Source,
    /// A variable in a column of unknown type has no type either.
    pub waits_for_columns: bool,
}

impl Context {
    pub fn at(site: Site) -> Context {
        Context {
            site,
            list: OWN_LIST,
            behavior: None,
            function: None,
            steers: false,
            unplaced: false,
            in_phase_hook: false,
            in_loop: false,
            attributes_before: None,
            standing: false,
            in_logic: false,
            source: Source::Own,
            waits_for_columns: false,
        }
    }

    fn has_state(&self) -> bool {
        self.behavior.is_some() || self.unplaced || self.in_phase_hook
    }

    fn has_sight(&self) -> bool {
        self.site.is_sighted() || self.source == Source::World
    }
}

/// Lowers code against tables that it never changes, one routine, rule or query at a time.
pub(super) struct Lowerer<'a> {
    pub program: &'a Program,
    symbols: &'a Symbols,
    pub context: Context,
    /// Those of the behavior that the code is in.
    pub members: Vec<Member>,
    frame: Frame,
    /// Names that an `is` has shown to be of a narrower type than they were declared with.
    narrowed: Vec<(String, AgentTypeId)>,
    /// The routines made, which follow those of the program.
    pub routines: Vec<Routine>,
    pub diagnostics: Vec<Diagnostic>,
    /// What was read that may have an inferred type.
    pub reads: Vec<Slot>,
}

impl<'a> Lowerer<'a> {
    pub fn new(program: &'a Program, symbols: &'a Symbols, context: Context) -> Lowerer<'a> {
        Lowerer {
            program,
            symbols,
            context,
            members: Vec::new(),
            frame: Frame::default(),
            narrowed: Vec::new(),
            routines: Vec::new(),
            diagnostics: Vec::new(),
            reads: Vec::new(),
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.report(error);
        None
    }

    /// Fails for want of something, in silence if it may be in text that could not be read.
    pub fn missing<T>(&mut self, error: Diagnostic) -> Option<T> {
        let severity = if self.context.unplaced { Severity::Warning } else { error.severity };
        if self.symbols.incomplete { None } else { self.fail(Diagnostic { severity, ..error }) }
    }

    /// Fails because `what` has no meaning at this site.
    fn out_of_place<T>(&mut self, what: &str, span: Span) -> Option<T> {
        self.fail(Diagnostic::error(
            format!("{what} cannot stand in {}", self.context.site.described()),
            span,
        ))
    }

    /// Runs `work`, and then forgets the names that it declared and what it changed of the context.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (visible, narrowed, context) = (self.frame.scope.len(), self.narrowed.len(), self.context);
        let result = work(self);
        self.frame.scope.truncate(visible);
        self.narrowed.truncate(narrowed);
        self.context = context;
        result
    }

    /// Lowers every item, even after one has failed.
    fn all<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut lower: impl FnMut(&mut Self, I) -> Option<T>,
    ) -> Option<Vec<T>> {
        let lowered: Vec<_> = items.into_iter().map(|item| lower(self, item)).collect();
        lowered.into_iter().collect()
    }
}

impl Expr {
    fn typed(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr { span, ty, kind }
    }

    /// Whether this is `none`, which is of every agent type.
    pub(in crate::check) fn is_none(&self) -> bool {
        matches!((&self.kind, &self.ty), (ExprKind::Word(0), Type::Agent(_)))
    }
}

pub(super) fn phase(written: Option<ast::Phase>) -> Phase {
    match written {
        Some(ast::Phase::Pre) => Phase::Pre,
        Some(ast::Phase::Post) => Phase::Post,
        None => Phase::Sim,
    }
}
