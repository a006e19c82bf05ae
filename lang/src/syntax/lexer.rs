//! Text to tokens. A habit from another language is reported and then read as what it means.

use logos::Logos;

use super::limits::MAX_ERRORS;
use super::literal;
use super::token::{Input, Lexeme, Token};
use super::vocabulary;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// How a token begins. [`Lexer::token`] reads the rest.
#[derive(Logos, Clone, Copy)]
#[logos(skip r"[ \t\r\x0C]+")]
enum Opening {
    #[token("\n")]
    LineEnd,
    #[token("//")]
    LineComment,
    #[token("/*")]
    BlockComment,
    #[regex("[a-zA-Z_]")]
    Word,
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9]+)?")]
    Number,
    #[token("\"")]
    Quote,
    #[regex(r"[(){}\[\],;:?@.%]|[-+*/<>=]=?|!=|:-|->|\.\.=?")]
    Symbol,
    #[regex(r"&&?|\|\|?|!|\\\+|\\==?|=\\=|<>|=<|===|!==|=:=|:=|=>|\*\*|\^|::")]
    ForeignOperator,
}

/// The tokens of a text.
pub struct Lexed<'t> {
    pub lexemes: Vec<Lexeme<'t>>,
    /// The first text or comment that is never closed.
    pub unclosed: Option<Span>,
}

/// Cuts the text into tokens. Every soft keyword is still a name, and every brace a symbol.
pub fn lex<'t>(input: Input<'t>, errors: &mut Vec<Diagnostic>) -> Lexed<'t> {
    let lexed = Lexed { lexemes: Vec::new(), unclosed: None };
    let raw = Opening::lexer(input.text);
    let mut lexer = Lexer { input, raw, lexed, errors, starts_line: true, seen_foreign_comment: false };
    while let Some(opening) = lexer.raw.next() {
        if let Some(token) = lexer.token(opening.ok()) {
            lexer.push(token);
        }
    }
    lexer.lexed
}

struct Lexer<'t, 'e> {
    input: Input<'t>,
    raw: logos::Lexer<'t, Opening>,
    lexed: Lexed<'t>,
    errors: &'e mut Vec<Diagnostic>,
    starts_line: bool,
    seen_foreign_comment: bool,
}

impl<'t> Lexer<'t, '_> {
    fn token(&mut self, opening: Option<Opening>) -> Option<Token<'t>> {
        match opening {
            Some(Opening::LineEnd) => self.starts_line = true,
            Some(Opening::LineComment) => self.take_while(|c| c != '\n'),
            Some(Opening::BlockComment) => self.block_comment(),
            Some(Opening::Word) => return Some(self.word()),
            Some(Opening::Number) => return Some(self.number()),
            Some(Opening::Quote) => return Some(self.text()),
            Some(Opening::Symbol) => return self.symbol(),
            Some(Opening::ForeignOperator) => return Some(self.foreign_operator(self.raw.slice())),
            None => return self.other_character(),
        }
        None
    }

    fn push(&mut self, token: Token<'t>) {
        let bytes = self.raw.span();
        let starts_line = std::mem::take(&mut self.starts_line);
        let (start, end) = (bytes.start as u32, bytes.end as u32);
        self.lexed.lexemes.push(Lexeme { token, start, end, starts_line, construct: 0 });
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) {
        let rest = self.raw.remainder();
        self.raw.bump(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    }

    fn span(&self) -> Span {
        self.input.span(self.raw.span())
    }

    fn report(&mut self, error: Diagnostic) {
        if self.errors.len() <= MAX_ERRORS {
            self.errors.push(error);
        }
    }

    fn unclosed(&mut self, error: Diagnostic) {
        self.lexed.unclosed = self.lexed.unclosed.or(error.span);
        self.report(error);
    }

    fn block_comment(&mut self) {
        let rest = self.raw.remainder();
        let length = rest.find("*/").map(|at| at + 2);
        if length.is_none() {
            self.unclosed(
                Diagnostic::error("this comment is never closed", self.span()).help("end it with `*/`"),
            );
        }
        self.raw.bump(length.unwrap_or(rest.len()));
        self.starts_line |= self.raw.slice().contains('\n');
    }

    fn word(&mut self) -> Token<'t> {
        self.take_while(is_word_character);
        let word = self.raw.slice();
        match word.trim_start_matches('_').chars().next() {
            None => Token::Wildcard,
            Some(first) if first.is_uppercase() => Token::Capitalised,
            Some(_) if vocabulary::is_reserved(word) => Token::Keyword(word),
            Some(_) => Token::Name,
        }
    }

    /// A unit after a space is taken in too, so that the error about `30 s` can show the fix.
    fn number(&mut self) -> Token<'t> {
        let rest = self.raw.remainder();
        let spaced = rest.trim_start_matches([' ', '\u{a0}']);
        let word = &spaced[..spaced.find(|c| !is_word_character(c)).unwrap_or(spaced.len())];
        if spaced.len() == rest.len() || literal::unit_meant_by(word).is_some() {
            self.raw.bump(rest.len() - spaced.len() + word.len());
        }
        Token::Number
    }

    fn text(&mut self) -> Token<'t> {
        let mut escaped = false;
        let rest = self.raw.remainder();
        let stop = rest.find(|c| {
            let ends = c == '\n' || (c == '"' && !escaped);
            escaped = c == '\\' && !escaped;
            ends
        });
        match stop.filter(|&at| rest[at..].starts_with('"')) {
            Some(quote) => self.raw.bump(quote + 1),
            None => {
                self.take_while(|c| c != '\n' && c != '\r');
                let error = Diagnostic::error("this text has no closing quote", self.span());
                self.unclosed(error.help("end it with `\"` on the same line; `\\n` stands for a line break"));
            }
        }
        Token::Text
    }

    fn symbol(&mut self) -> Option<Token<'t>> {
        let follows_operand = self.lexed.lexemes.last().is_some_and(|last| last.token.ends_operand());
        let selects = |c: char| c.is_alphabetic() || c == '*';
        match self.raw.slice() {
            "." if self.raw.remainder().starts_with(selects) => Some(Token::Select),
            "%" if !follows_operand => self.foreign_comment(),
            symbol => Some(Token::Symbol(symbol)),
        }
    }

    /// Only the first is reported: a file that has one has many.
    fn foreign_comment(&mut self) -> Option<Token<'t>> {
        if !std::mem::replace(&mut self.seen_foreign_comment, true) {
            let title = format!("`{}` does not start a comment", self.raw.slice());
            self.report(Diagnostic::error(title, self.span()).help("write comments as `// …` or `/* … */`"));
        }
        self.take_while(|c| c != '\n');
        None
    }

    fn foreign_operator(&mut self, written: &str) -> Token<'t> {
        let (token, fix) = match written {
            "&&" | "&" | "∧" => {
                (Token::Keyword("and"), "`and`, or `,` between the literals of a condition")
            }
            "||" | "|" | "∨" => (Token::Keyword("or"), "`or`"),
            "!" | "\\+" | "~" | "¬" => (Token::Keyword("not"), "`not`"),
            "=<" | "≤" => (Token::Symbol("<="), "`<=`"),
            "=>" | "≥" => (Token::Symbol(">="), "`>=` to compare, or `head :- body.` for a rule"),
            "===" | "=:=" => (Token::Symbol("=="), "`==`"),
            ":=" => (Token::Symbol("="), "`=`"),
            "**" | "^" => (Token::Symbol("*"), "`pow(base, exponent)`"),
            "×" => (Token::Symbol("*"), "`*`"),
            "−" | "–" | "—" => (Token::Symbol("-"), "a plain `-`"),
            "::" => (Token::Select, "an enum's member by its name alone, and `a.b` for a field"),
            _ => (Token::Symbol("!="), "`!=`"),
        };
        let error = Diagnostic::error(format!("`{written}` is not an operator in Tenet"), self.span());
        self.report(error.help(format!("write {fix}")));
        token
    }

    fn other_character(&mut self) -> Option<Token<'t>> {
        match self.raw.slice().chars().next()? {
            c if c.is_whitespace() || c == '\u{feff}' => None,
            c if c.is_alphabetic() => Some(self.word()),
            '#' => self.foreign_comment(),
            '“' | '”' | '„' => Some(self.foreign_text(&['”', '“', '"'], "curly quotes")),
            '‘' | '’' => Some(self.foreign_text(&['’', '‘', '\''], "curly quotes")),
            '\'' => Some(self.foreign_text(&['\''], "single quotes")),
            '`' => Some(self.foreign_text(&['`'], "backquotes")),
            '~' | '¬' | '∧' | '∨' | '≤' | '≥' | '≠' | '×' | '−' | '–' | '—' => {
                Some(self.foreign_operator(self.raw.slice()))
            }
            c => {
                let title = format!("the character `{}` has no meaning here", c.escape_debug());
                let error = Diagnostic::error(title, self.span()).label(format!("U+{:04X}", u32::from(c)));
                self.report(error.help("remove it, or put it in quotes"));
                None
            }
        }
    }

    fn foreign_text(&mut self, closers: &[char], kind: &str) -> Token<'t> {
        self.take_while(|c| c != '\n' && c != '\r' && !closers.contains(&c));
        let closer = self.raw.remainder().chars().next().filter(|c| closers.contains(c));
        self.raw.bump(closer.map_or(0, char::len_utf8));
        let error = Diagnostic::error(format!("text cannot be written in {kind}"), self.span())
            .help("use straight double quotes: \"…\"");
        if closer.is_some() {
            self.report(error)
        } else {
            self.unclosed(error)
        }
        Token::Text
    }
}

/// Combining accents count, since some systems save `é` as two characters.
fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || ('\u{300}'..='\u{36f}').contains(&c)
}
