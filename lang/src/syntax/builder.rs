//! What the grammar's actions call. The grammar's locations are indices of tokens.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::convert::Infallible;

use lalrpop_util::ParseError;

use super::explain::Mistake;
use super::limits::{self, MAX_ERRORS, MAX_LITERALS};
use super::token::{Input, Lexeme, Token};
use super::{grammar, literal, template};
use crate::ast::{
    Atom, BinaryOp, Block, ColumnRole, Condition, Expr, ExprKind, File, Modifiers, Name, Query, Quoted,
    Reference, Template,
};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// The tree for each goal.
pub enum Parsed {
    File(File),
    Block(Block),
    Query(Query),
    Expr(Expr),
}

/// Makes nodes from tokens, and gathers the errors met on the way.
pub struct Builder<'t> {
    input: Input<'t>,
    lexemes: &'t [Lexeme<'t>],
    errors: RefCell<Vec<Diagnostic>>,
    /// The constructs that have had their error; a second one would only follow from the first.
    broken: RefCell<BTreeSet<u32>>,
}

impl<'t> Builder<'t> {
    pub fn new(input: Input<'t>, lexemes: &'t [Lexeme<'t>]) -> Builder<'t> {
        Builder { input, lexemes, errors: RefCell::default(), broken: RefCell::default() }
    }

    /// Runs the grammar over the tokens.
    pub fn run(self) -> (Option<Parsed>, Vec<Diagnostic>) {
        let tokens = self.lexemes.iter().enumerate().map(|(at, lexeme)| Ok((at, lexeme.token, at + 1)));
        let tokens = tokens.take_while(|_| !self.has_given_up());
        let parsed =
            grammar::GoalParser::new().parse(&self, tokens).map_err(|error| self.recover(error)).ok();
        (parsed, self.errors.into_inner())
    }

    fn has_given_up(&self) -> bool {
        self.errors.borrow().len() > MAX_ERRORS
    }

    fn report(&self, error: Diagnostic) {
        self.errors.borrow_mut().push(error);
    }

    pub fn recover(&self, error: ParseError<usize, Token, Infallible>) {
        let (at, expected) = match error {
            ParseError::UnrecognizedToken { token: (at, ..), expected } => (at, expected),
            ParseError::UnrecognizedEof { expected, .. } => (self.lexemes.len(), expected),
            ParseError::ExtraToken { token: (at, ..) } | ParseError::InvalidToken { location: at } => {
                (at, Vec::new())
            }
        };
        if !self.has_given_up() && self.broken.borrow_mut().insert(self.lexemes[at - 1].construct) {
            self.report(Mistake::new(self.input, self.lexemes, at, &expected).explain());
        }
    }

    pub fn span(&self, from: usize, to: usize) -> Span {
        self.input.span(self.lexemes[from].start as usize..self.lexemes[to - 1].end as usize)
    }

    pub fn name(&self, at: usize) -> Name {
        Name { text: self.input.text_of(&self.lexemes[at]).to_owned(), span: self.span(at, at + 1) }
    }

    pub fn expr(&self, from: usize, kind: ExprKind, to: usize) -> Expr {
        Expr { kind, span: self.span(from, to) }
    }

    pub fn binary(&self, from: usize, left: Expr, op: BinaryOp, right: Expr, to: usize) -> Expr {
        self.expr(from, ExprKind::Binary { op, left: Box::new(left), right: Box::new(right) }, to)
    }

    pub fn number(&self, at: usize) -> ExprKind {
        literal::number(self.input.text_of(&self.lexemes[at]), self.span(at, at + 1)).unwrap_or_else(
            |error| {
                self.report(*error);
                literal::stand_in(self.input.text_of(&self.lexemes[at]))
            },
        )
    }

    pub fn quoted(&self, at: usize) -> Quoted {
        let bytes = literal::between_quotes(self.input, self.lexemes[at].range());
        let text = literal::unescape(self.input, bytes, &mut self.errors.borrow_mut());
        Quoted { text, span: self.span(at, at + 1) }
    }

    pub fn template(&self, at: usize) -> Template {
        let bytes = literal::between_quotes(self.input, self.lexemes[at].range());
        let pieces = template::pieces(self.input, bytes, &mut self.errors.borrow_mut());
        Template { pieces, span: self.span(at, at + 1) }
    }

    pub fn condition(&self, from: usize, literals: Vec<Expr>, to: usize) -> Condition {
        if let Some(excess) = literals.get(MAX_LITERALS) {
            self.report(limits::too_many_literals(excess.span));
        }
        Condition { literals, span: self.span(from, to) }
    }

    pub fn modified(&self, mut modifiers: Modifiers, at: usize) -> Modifiers {
        let word = self.name(at);
        let slot = match word.text.as_str() {
            "override" => &mut modifiers.overrides,
            "private" => &mut modifiers.private,
            "initial" => &mut modifiers.initial,
            _ => &mut modifiers.startup,
        };
        if slot.replace(word.span).is_some() {
            self.report(Diagnostic::error(format!("`{}` is written twice", word.text), word.span));
        }
        modifiers
    }

    pub fn role(&self, word: Name) -> Option<ColumnRole> {
        match word.text.as_str() {
            "key" => return Some(ColumnRole::Key),
            "min" => return Some(ColumnRole::Min),
            "max" => return Some(ColumnRole::Max),
            _ => {}
        }
        let error =
            Diagnostic::error("only `key`, `min` or `max` can stand before a column's name", word.span);
        self.report(error.suggest(&word.text, ["key", "min", "max"]));
        None
    }
}

/// `(x)` is `x`; `(a, b)` is a group.
pub fn parenthesised(mut condition: Condition) -> ExprKind {
    match condition.literals.len() {
        1 => condition.literals.remove(0).kind,
        _ => ExprKind::Group(condition),
    }
}

/// `world (a, b)` holds the two literals, and `world p(X)` the one.
pub fn seen_by_world(operand: Expr) -> ExprKind {
    match operand.kind {
        ExprKind::Group(condition) => ExprKind::World(condition),
        _ => ExprKind::World(Condition { span: operand.span, literals: vec![operand] }),
    }
}

/// `send Ping to …` is `send Ping() to …`.
pub fn event(reference: Reference) -> Atom {
    Atom { name: reference.name, args: reference.args.unwrap_or_default(), span: reference.span }
}

/// A list with one more element.
pub fn pushed<T>(mut list: Vec<T>, last: T) -> Vec<T> {
    list.push(last);
    list
}
