//! The checker: from the syntax tree to the program, in three steps.
//!
//! 1. `declare` enters the top-level names, and `layout` flattens each agent type's members.
//! 2. `infer` finds the types that were not written.
//! 3. `items` and `members` hand every piece of code to `lower`.
//!
//! A declared thing whose type is not known, because of an error or because inference has yet to reach it,
//! has the type [`UNKNOWN`]. Code that touches it lowers to nothing and says nothing, so errors never cascade.

mod behaviors;
mod declare;
mod handlers;
mod infer;
mod items;
mod layout;
mod lists;
mod lower;
mod members;
mod placement;
mod predicates;
mod roles;
mod structs;
mod symbols;
mod types;

use std::collections::BTreeSet;

use layout::Plan;
use lower::{Context, Lowerer, Site};
pub(crate) use members::early_reads;
pub(crate) use symbols::Symbols;

use crate::ir::{AgentTypeId, Local, Program, Search, Type};
use crate::{Diagnostic, Span, ast};

const UNKNOWN: Type = Type::Unit;

/// A value for a param, given from outside the model.
pub(crate) struct Setting {
    pub name: String,
    pub text: String,
    pub span: Span,
    pub parsed: Result<ast::Expr, Vec<Diagnostic>>,
}

/// Checks a model. `incomplete` says that some of its text could not be read.
pub(crate) fn model(
    items: &[ast::Item],
    settings: &[Setting],
    incomplete: bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Program, Symbols) {
    let mut checker = Checker { items, ..Checker::default() };
    checker.symbols.incomplete = incomplete;
    checker.declare();
    checker.lay_out_agents();
    checker.declare_derived_predicates();
    checker.infer();
    checker.lower_items(settings);
    checker.lower_agents();
    checker.check_unplaced_states();
    diagnostics.extend(checker.diagnostics);
    diagnostics.extend(without_repeats(checker.inherited, diagnostics));
    if diagnostics.iter().any(Diagnostic::is_error) {
        // Faulty code is checked only in part, so its warnings may be false.
        diagnostics.retain(Diagnostic::is_error);
    }
    (checker.program, checker.symbols)
}

/// Checks a query against a checked model.
pub(crate) fn query(
    program: &Program,
    symbols: &Symbols,
    query: &ast::Query,
    asked: Option<AgentTypeId>,
) -> Result<(Vec<Local>, Search), Vec<Diagnostic>> {
    let site = asked.map_or(Site::Observer, Site::of);
    let mut lowerer = Lowerer::new(program, symbols, Context::at(site));
    let search = lowerer.search(query);
    let locals = lowerer.take_locals();
    lowerer.diagnostics.retain(Diagnostic::is_error);
    match search {
        Some(search) if lowerer.diagnostics.is_empty() => Ok((locals, search)),
        _ => Err(lowerer.diagnostics),
    }
}

/// Checks statements against a checked model, as code of one type.
pub(crate) fn statements(
    program: &Program,
    symbols: &Symbols,
    block: &ast::Block,
    agent_type: AgentTypeId,
) -> Result<crate::ir::Routine, Vec<Diagnostic>> {
    let mut lowerer = Lowerer::new(program, symbols, Context::at(Site::of(agent_type)));
    let body = lowerer.block(block);
    lowerer.add_routine("statements", block.span, Type::Unit, None, body);
    lowerer.diagnostics.retain(Diagnostic::is_error);
    lowerer.routines.pop().filter(|_| lowerer.diagnostics.is_empty()).ok_or(lowerer.diagnostics)
}

/// Inherited code is checked once per type, but each of its faults is told once.
fn without_repeats(mut inherited: Vec<Diagnostic>, told: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut places: BTreeSet<_> = told.iter().map(|told| (told.span, told.severity)).collect();
    inherited.retain(|diagnostic| places.insert((diagnostic.span, diagnostic.severity)));
    inherited
}

#[derive(Default)]
struct Checker<'a> {
    items: &'a [ast::Item],
    program: Program,
    symbols: Symbols,
    /// The declaration of each of the program's globals.
    globals: Vec<&'a ast::Binding>,
    /// The declaration of each of the program's groups.
    groups: Vec<&'a ast::Spawn>,
    /// One per agent type.
    plans: Vec<Plan<'a>>,
    diagnostics: Vec<Diagnostic>,
    /// What was found in members while checking a type that inherits them.
    inherited: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Reports that something is missing, unless it may be in text that could not be read.
    fn report_missing(&mut self, diagnostic: Diagnostic) {
        if !self.symbols.incomplete {
            self.report(diagnostic);
        }
    }

    /// Runs `work` with a lowerer, and keeps the routines and the diagnostics that it made.
    fn lower<T>(&mut self, context: Context, work: impl FnOnce(&mut Lowerer) -> T) -> T {
        let mut lowerer = Lowerer::new(&self.program, &self.symbols, context);
        let result = work(&mut lowerer);
        let Lowerer { routines, diagnostics, .. } = lowerer;
        self.program.routines.extend(routines);
        match context.site {
            Site::Agent { ty, origin } if ty != origin => {
                let heir = &self.program.agent_types[ty].name;
                let note = format!("this is so in `{heir}`, which inherits the code");
                self.inherited.extend(diagnostics.into_iter().map(|diagnostic| diagnostic.note(&note)));
            }
            _ => self.diagnostics.extend(diagnostics),
        }
        result
    }
}

/// "1 column", "2 columns".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn unsupported(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error(format!("{what} not supported yet"), span)
}
