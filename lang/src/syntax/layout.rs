//! The pass between the lexer and the grammar.
//!
//! It makes a keyword of a name where no name could stand, says what each pair of braces holds, and puts a
//! [`Token::Start`] before each declaration and statement. The grammar recovers from errors at those.

use super::brackets::Pairs;
use super::token::{Body, Goal, Input, Lexeme, Token};
use super::vocabulary;

/// The tokens that the grammar reads.
pub fn lay_out<'t>(goal: Goal, input: Input<'t>, raw: &[Lexeme<'t>], pairs: &Pairs) -> Vec<Lexeme<'t>> {
    let body = match goal {
        Goal::File => Body::Members,
        Goal::Statements => Body::Statements,
        Goal::Query | Goal::Expression => Body::Fields,
    };
    let first = Lexeme { token: Token::Goal(goal), start: 0, end: 0, starts_line: false, construct: 0 };
    let mut out = Vec::with_capacity(raw.len() + raw.len() / 4 + 1);
    out.push(first);
    let mut layout = Layout { input, raw, pairs, at: 0, out, frame: Frame::new(body), outer: Vec::new() };
    while layout.at < raw.len() {
        layout.step();
        layout.at += 1;
    }
    layout.out
}

/// The inside of a pair of brackets. Parentheses count as [`Body::Fields`]: nothing starts in them.
struct Frame<'t> {
    body: Body,
    /// The keyword that leads the construct being read; empty for a rule, an assignment or a call.
    lead: &'t str,
    construct: u32,
    /// Whether the last construct has ended.
    between: bool,
}

impl Frame<'_> {
    fn new(body: Body) -> Self {
        Frame { body, lead: "", construct: 0, between: body != Body::Fields }
    }
}

struct Layout<'a, 't> {
    input: Input<'t>,
    raw: &'a [Lexeme<'t>],
    pairs: &'a Pairs,
    at: usize,
    out: Vec<Lexeme<'t>>,
    frame: Frame<'t>,
    outer: Vec<Frame<'t>>,
}

impl<'t> Layout<'_, 't> {
    fn step(&mut self) {
        let token = self.raw[self.at].token;
        match token {
            Token::Symbol(";") if self.frame.between => return,
            Token::Symbol("}") => {}
            Token::Keyword("else") if matches!(self.last(), Token::Close(_)) => self.frame.between = false,
            _ if self.frame.between || self.starts_after_missing_end() => self.start(),
            _ => {}
        }
        match token {
            Token::Name | Token::Keyword(_) => self.word(),
            Token::Symbol(symbol) => self.symbol(symbol),
            _ => self.push(token),
        }
    }

    fn last(&self) -> Token<'t> {
        self.out[self.out.len() - 1].token
    }

    fn peek(&self, ahead: usize) -> Option<Token<'t>> {
        self.raw.get(self.at + ahead).map(|lexeme| lexeme.token)
    }

    fn text(&self, ahead: usize) -> &'t str {
        self.raw.get(self.at + ahead).map_or("", |lexeme| self.input.text_of(lexeme))
    }

    fn touches_next(&self) -> bool {
        self.raw.get(self.at + 1).is_some_and(|next| next.start == self.raw[self.at].end)
    }

    fn push(&mut self, token: Token<'t>) {
        self.out.push(Lexeme { token, construct: self.frame.construct, ..self.raw[self.at] });
    }

    /// Pushes one token in place of this one and the next.
    fn push_joined(&mut self, token: Token<'t>) {
        let end = self.raw[self.at + 1].end;
        self.out.push(Lexeme { token, end, construct: self.frame.construct, ..self.raw[self.at] });
        self.at += 1;
    }

    fn start(&mut self) {
        self.frame =
            Frame { construct: self.out.len() as u32, between: false, ..Frame::new(self.frame.body) };
        self.push(Token::Start);
    }

    /// Whether this word starts a line and cannot go on from the one before, which thus lacks its `;` or `.`.
    fn starts_after_missing_end(&self) -> bool {
        let here = &self.raw[self.at];
        if self.frame.body == Body::Fields || !here.starts_line || !self.last().ends_operand() {
            return false;
        }
        match (here.token, self.text(0)) {
            (Token::Keyword("if"), _) => self.frame.lead != "on",
            (Token::Keyword("while"), _) => !matches!(self.frame.lead, "list" | "aspect"),
            (Token::Keyword("for"), _) => !matches!(self.frame.lead, "believe" | "tell" | "state" | "inject"),
            (Token::Keyword(word), _) => matches!(word, "let" | "fn" | "spawn"),
            (Token::Name, "after") => {
                !matches!(self.frame.lead, "send" | "tell" | "untell" | "assert" | "retract")
            }
            (Token::Name, word) => !vocabulary::is_joining(word),
            _ => false,
        }
    }

    fn word(&mut self) {
        let (token, word) = (self.raw[self.at].token, self.text(0));
        if self.last() == Token::Keyword("when") && word == "no" && self.text(1) == "longer" {
            return self.push_joined(Token::Keyword("no longer"));
        }
        let leads = match self.last() {
            Token::Start => true,
            Token::Keyword(last) => vocabulary::is_modifier(last),
            _ => false,
        };
        let is_keyword = token == Token::Name && if leads { self.is_lead(word) } else { self.is_inner(word) };
        let token = if is_keyword { Token::Keyword(word) } else { token };
        if let (true, Token::Keyword(lead)) = (leads, token) {
            self.frame.lead = lead;
        }
        self.push(token);
    }

    /// Whether the first word of a construct is a keyword: `state Idle` but not `state = 1` or `state(1).`
    fn is_lead(&self, word: &str) -> bool {
        let fits = match self.peek(1) {
            Some(Token::Symbol("(")) => vocabulary::takes_expression(word) && !self.is_atom_or_call(word),
            Some(Token::Symbol("[")) => {
                vocabulary::takes_expression(word) && (word == "return" || !self.touches_next())
            }
            Some(Token::Symbol("-")) => vocabulary::takes_expression(word),
            Some(Token::Symbol(symbol)) => matches!(symbol, "{" | "}" | ";"),
            Some(Token::Select) => false,
            _ => true,
        };
        fits && vocabulary::is_lead(word)
    }

    /// Whether `word(…)` is a rule's head or a whole call, and not a keyword before a parenthesis.
    fn is_atom_or_call(&self, word: &str) -> bool {
        let after = self.pairs.partner(self.at + 1).and_then(|close| self.raw.get(close + 1));
        match (self.frame.body, after.map(|lexeme| lexeme.token)) {
            (Body::Members, Some(Token::Symbol("." | ":-"))) => true,
            (Body::Statements, Some(Token::Symbol(";"))) => {
                word != "return" && self.outer.first().is_none_or(|top| top.lead != "test")
            }
            _ => false,
        }
    }

    /// Whether a word inside a construct is a keyword.
    fn is_inner(&self, word: &str) -> bool {
        match self.last() {
            Token::Select => false,
            Token::Keyword(last) if vocabulary::completes(last, word) => true,
            // In `key to: int`, the column's name follows a name.
            last if last.ends_operand() => {
                vocabulary::is_joining(word) && self.peek(1) != Some(Token::Symbol(":"))
            }
            Token::Keyword("to") => false,
            _ => word == "world" && self.condition_follows(),
        }
    }

    fn condition_follows(&self) -> bool {
        let opens = |ahead| self.peek(ahead) == Some(Token::Symbol("("));
        opens(1) || (self.peek(1) == Some(Token::Name) && opens(2))
    }

    fn symbol(&mut self, symbol: &'t str) {
        let token = Token::Symbol(symbol);
        let paired = self.pairs.partner(self.at).is_some();
        match symbol {
            "{" => self.open_brace(),
            "}" if paired => self.close_brace(),
            "(" | "[" if paired => {
                self.push(token);
                self.enter(Body::Fields);
            }
            ")" | "]" if paired => {
                self.leave();
                self.push(token);
            }
            "-" if !self.last().ends_operand()
                && self.peek(1) == Some(Token::Number)
                && self.touches_next() =>
            {
                self.push_joined(Token::Number);
            }
            // `{ x:-1 }` holds no rule.
            ":-" if self.frame.body == Body::Fields && !self.outer.is_empty() => {
                self.push(Token::Symbol(":"));
                self.push(Token::Symbol("-"));
            }
            _ => {
                self.push(token);
                self.frame.between = self.ends_construct(symbol);
            }
        }
    }

    fn ends_construct(&self, symbol: &str) -> bool {
        let ends_line = self.raw.get(self.at + 1).is_none_or(|next| next.starts_line);
        match (self.frame.body, symbol) {
            (Body::Fields, _) => false,
            (_, ";") => true,
            (Body::Members, ".") if self.frame.lead.is_empty() => true,
            (_, "." | "}") => ends_line,
            _ => false,
        }
    }

    /// The braces of a construct that makes no sense count as fields, so that recovery skips them whole.
    fn open_brace(&mut self) {
        let spawns = matches!(self.out.as_slice(), [.., word, _] if word.token == Token::Keyword("spawn"));
        let body = match self.frame.lead {
            _ if spawns => Body::Fields,
            "agent" | "extend" | "world" | "list" | "aspect" | "behavior" | "state" => Body::Members,
            _ if self.peek(2) == Some(Token::Symbol(":")) => Body::Fields,
            "fn" | "on" | "when" | "every" | "enter" | "done" | "exit" | "test" => Body::Statements,
            "if" | "for" | "while" | "after" | "ask" => Body::Statements,
            _ => Body::Fields,
        };
        self.push(Token::Open(body));
        self.enter(body);
    }

    fn close_brace(&mut self) {
        let body = self.frame.body;
        self.leave();
        self.push(Token::Close(body));
        self.frame.between = body != Body::Fields || matches!(self.frame.lead, "enum" | "struct");
    }

    fn enter(&mut self, body: Body) {
        let inner = Frame { construct: self.frame.construct, ..Frame::new(body) };
        self.outer.push(std::mem::replace(&mut self.frame, inner));
    }

    fn leave(&mut self) {
        if let Some(outer) = self.outer.pop() {
            self.frame = outer;
        }
    }
}
