//! Source text to a syntax tree.
//!
//! The `lexer` cuts the text into tokens, `brackets` pairs them up, and `layout` decides which words are
//! keywords and where each declaration or statement starts. The grammar does the rest, and after an error
//! goes on at the next such start.

mod brackets;
mod builder;
mod explain;
mod hints;
mod layout;
mod lexer;
pub mod limits;
mod literal;
mod template;
mod token;
mod vocabulary;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    grammar,
    "/syntax/grammar.rs"
);

pub use literal::{number, unit_meant_by};

use crate::ast::{Block, Expr, File, Query};
use crate::diagnostic::Diagnostic;
use builder::{Builder, Parsed};
use token::{Goal, Input};

/// Parses a model's file. The tree lacks whatever the diagnostics are about.
pub fn parse_file(file: u32, text: &str) -> (File, Vec<Diagnostic>) {
    match parse(Goal::File, Input::whole(file, text)) {
        (Some(Parsed::File(file)), errors) => (file, errors),
        (_, errors) => (File::default(), errors),
    }
}

/// Parses a query: a condition, perhaps with `by`, perhaps with a final `.`.
pub fn parse_condition(file: u32, text: &str) -> Result<Query, Vec<Diagnostic>> {
    match parse(Goal::Query, Input::whole(file, text)) {
        (Some(Parsed::Query(query)), errors) if errors.is_empty() => Ok(query),
        (_, errors) => Err(errors),
    }
}

/// Parses one expression.
pub fn parse_expression(file: u32, text: &str) -> Result<Expr, Vec<Diagnostic>> {
    expression(Input::whole(file, text))
}

/// Parses statements that have no braces around them.
pub fn parse_block(file: u32, text: &str) -> Result<Block, Vec<Diagnostic>> {
    match parse(Goal::Statements, Input::whole(file, text)) {
        (Some(Parsed::Block(block)), errors) if errors.is_empty() => Ok(block),
        (_, errors) => Err(errors),
    }
}

fn expression(input: Input) -> Result<Expr, Vec<Diagnostic>> {
    match parse(Goal::Expression, input) {
        (Some(Parsed::Expr(expr)), errors) if errors.is_empty() => Ok(expr),
        (_, errors) => Err(errors),
    }
}

fn parse(goal: Goal, input: Input) -> (Option<Parsed>, Vec<Diagnostic>) {
    let mut errors = Vec::new();
    let parsed = parse_within_limits(goal, input, &mut errors).unwrap_or_else(|refusal| {
        errors.push(*refusal);
        None
    });
    errors.sort();
    limits::cap_errors(&mut errors);
    (parsed, errors)
}

fn parse_within_limits(
    goal: Goal,
    input: Input,
    errors: &mut Vec<Diagnostic>,
) -> Result<Option<Parsed>, limits::Refusal> {
    limits::check_size(input)?;
    let lexed = lexer::lex(input, errors);
    let pairs = brackets::pair(input, &lexed.lexemes)?;
    let lexemes = layout::lay_out(goal, input, &lexed.lexemes, &pairs);
    limits::check_operators(input, &lexemes)?;

    let (mut parsed, mut found) = Builder::new(input, &lexemes).run();
    // Past an unclosed text or an unpaired brace the structure is a guess, and so would the errors be.
    let unpaired = pairs.unpaired_brace(input, &lexed.lexemes).filter(|_| lexed.unclosed.is_none());
    if let Some(doubt) = lexed.unclosed.or(unpaired.as_ref().and_then(|error| error.span)) {
        found.retain(|error| error.span.is_some_and(|span| span.end < doubt.start));
        if let Some(Parsed::File(file)) = &mut parsed {
            file.items.retain(|item| item.span.end <= doubt.start);
        }
    }
    errors.extend(found.into_iter().chain(unpaired));
    Ok(parsed)
}
