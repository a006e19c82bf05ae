//! The limits on source text. They bound the depth of the tree, which later passes walk by recursion.

use super::token::{Body, Input, Lexeme, Token};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// The size of one file, in bytes.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// How deep brackets of all kinds may nest.
pub const MAX_NESTING: usize = 256;
/// The operators of one expression; of a list or a call's arguments, only the longest counts.
pub const MAX_OPERATORS: usize = 2_000;
/// The literals of one condition.
pub const MAX_LITERALS: usize = 2_000;
/// The syntax errors reported for one file.
pub const MAX_ERRORS: usize = 50;

/// The error that ends parsing when a limit is passed.
pub(super) type Refusal = Box<Diagnostic>;

pub(super) fn check_size(input: Input) -> Result<(), Refusal> {
    if input.text.len() <= MAX_FILE_BYTES {
        return Ok(());
    }
    let title = format!("this file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    Err(Diagnostic::error(title, input.span(0..0)).help("keep bulk facts in a table and `load` it").into())
}

pub(super) fn too_deeply_nested(span: Span) -> Refusal {
    let title = format!("brackets are nested deeper than the limit of {MAX_NESTING}");
    Diagnostic::error(title, span).help("move the inner parts into functions or variables").into()
}

pub(super) fn too_many_literals(span: Span) -> Diagnostic {
    let title = format!("this condition has more literals than the limit of {MAX_LITERALS}");
    Diagnostic::error(title, span).help("split it into several rules")
}

/// The inside of one pair of brackets.
#[derive(Default)]
struct Level {
    /// The operators of the element being read.
    operators: usize,
    /// The depth of the deepest brackets in that element.
    inner: usize,
    /// The depth of the deepest element so far.
    deepest: usize,
}

/// Counts operators, which is never less than the depth of the tree that they make.
pub(super) fn check_operators(input: Input, lexemes: &[Lexeme]) -> Result<(), Refusal> {
    let (mut level, mut outer) = (Level::default(), Vec::new());
    for lexeme in lexemes {
        match lexeme.token {
            Token::Symbol("(" | "[") | Token::Open(Body::Fields) => {
                level.operators += 1;
                outer.push(std::mem::take(&mut level));
            }
            Token::Symbol(")" | "]") | Token::Close(Body::Fields) => {
                let closed = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.inner = level.inner.max(closed.deepest);
            }
            Token::Start | Token::Open(_) | Token::Close(_) => {
                level = Level::default();
                outer.clear();
            }
            Token::Symbol("," | ";") => (level.operators, level.inner) = (0, 0),
            Token::Symbol(_) | Token::Select => level.operators += 1,
            Token::Keyword("not" | "and" | "or" | "in" | "is" | "believes" | "world") => level.operators += 1,
            _ => {}
        }
        level.deepest = level.deepest.max(level.operators + level.inner);
        if level.deepest > MAX_OPERATORS {
            let title = format!("this expression has more operators than the limit of {MAX_OPERATORS}");
            let error = Diagnostic::error(title, input.span_of(lexeme)).label("the limit is passed here");
            return Err(error.help("split it with `let`, or compute it in a loop").into());
        }
    }
    Ok(())
}

pub(super) fn cap_errors(errors: &mut Vec<Diagnostic>) {
    if errors.len() > MAX_ERRORS {
        errors.truncate(MAX_ERRORS);
        errors[MAX_ERRORS - 1].notes.push(format!("only the first {MAX_ERRORS} syntax errors are shown"));
    }
}
