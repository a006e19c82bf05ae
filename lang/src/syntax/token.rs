//! Tokens, and the text that they are cut from.

use std::ops::Range;

use crate::source::Span;

/// What the parser is asked to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    File,
    Statements,
    Query,
    Expression,
}

/// What stands between a pair of braces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// Declarations or members.
    Members,
    Statements,
    /// A list with commas: the fields of a `spawn` or a struct, or the members of an enum.
    Fields,
}

/// A terminal of the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'t> {
    Name,
    Capitalised,
    Wildcard,
    Number,
    Text,
    Keyword(&'t str),
    Symbol(&'t str),
    /// A `.` that selects a field. The one that ends a rule is a `Symbol`.
    Select,
    Open(Body),
    Close(Body),
    /// Takes no room; stands before each declaration, member and statement.
    Start,
    /// Takes no room; stands first.
    Goal(Goal),
}

impl Token<'_> {
    /// Whether an operator, and not an operand, would come next.
    pub fn ends_operand(self) -> bool {
        matches!(
            self,
            Token::Name
                | Token::Capitalised
                | Token::Wildcard
                | Token::Number
                | Token::Text
                | Token::Keyword("true" | "false" | "none")
                | Token::Symbol(")" | "]")
                | Token::Close(Body::Fields)
        )
    }
}

/// A token in its place.
#[derive(Clone, Copy, Debug)]
pub struct Lexeme<'t> {
    pub token: Token<'t>,
    pub start: u32,
    pub end: u32,
    pub starts_line: bool,
    /// The index of the [`Token::Start`] of the innermost declaration or statement around it.
    pub construct: u32,
}

impl Lexeme<'_> {
    /// Its bytes in the [`Input`].
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The text to parse: a file, or the inside of a `{…}` in interpolated text.
#[derive(Clone, Copy)]
pub struct Input<'t> {
    pub file: u32,
    pub text: &'t str,
    /// Where `text` starts in the file.
    pub base: usize,
}

impl<'t> Input<'t> {
    pub fn whole(file: u32, text: &'t str) -> Input<'t> {
        Input { file, text, base: 0 }
    }

    pub fn span(self, bytes: Range<usize>) -> Span {
        Span::new(self.file, self.base + bytes.start..self.base + bytes.end)
    }

    pub fn span_of(self, lexeme: &Lexeme) -> Span {
        self.span(lexeme.range())
    }

    pub fn text_of(self, lexeme: &Lexeme) -> &'t str {
        &self.text[lexeme.range()]
    }
}

/// The start of a piece of source, short enough to quote in a sentence.
pub fn abridged(text: &str) -> String {
    const LONGEST: usize = 40;
    match text.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}
