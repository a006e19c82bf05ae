//! A parse error as a sentence.

use super::hints;
use super::token::{Body, Goal, Input, Lexeme, Token, abridged};
use super::vocabulary::{self, Place};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// What can go on from any operand. Listing them would bury what is really missing.
const OPERATORS: &[&str] = &[
    "or", "and", "?", "=", "==", "!=", "<", "<=", ">", ">=", "in", "is", "believes", "..", "..=", "+", "-",
    "*", "/", "%", "(", "[", "@", "select", "+=", "-=", "*=", "/=",
];

/// The place where the grammar could not go on.
pub struct Mistake<'a> {
    input: Input<'a>,
    lexemes: &'a [Lexeme<'a>],
    /// The index of the token that does not fit; past the last one if the text ends too soon.
    at: usize,
    /// The grammar's names of the tokens that would fit.
    expected: Vec<&'a str>,
}

impl<'a> Mistake<'a> {
    pub fn new(
        input: Input<'a>,
        lexemes: &'a [Lexeme<'a>],
        at: usize,
        expected: &'a [String],
    ) -> Mistake<'a> {
        Mistake { input, lexemes, at, expected: expected.iter().map(|name| name.trim_matches('"')).collect() }
    }

    /// The error, with the most specific words that apply.
    pub fn explain(&self) -> Diagnostic {
        let specific = self.reserved_word().or_else(|| self.wrong_case()).or_else(|| self.wrong_lead());
        specific.or_else(|| self.missing_end()).unwrap_or_else(|| self.unexpected())
    }

    fn lexeme(&self, offset: isize) -> Option<&'a Lexeme<'a>> {
        self.lexemes.get(self.at.checked_add_signed(offset)?)
    }

    /// The token so many places after the one that does not fit.
    pub fn token(&self, offset: isize) -> Option<Token<'a>> {
        self.lexeme(offset).map(|lexeme| lexeme.token)
    }

    pub fn text(&self, offset: isize) -> &'a str {
        self.lexeme(offset).map_or("", |lexeme| self.input.text_of(lexeme))
    }

    fn span(&self, offset: isize) -> Span {
        self.lexeme(offset).map_or_else(|| self.gap(), |lexeme| self.input.span_of(lexeme))
    }

    /// The place right after the last token that fitted.
    fn gap(&self) -> Span {
        let end = self.lexemes[self.at - 1].end as usize;
        self.input.span(end..end)
    }

    pub fn expects(&self, terminal: &str) -> bool {
        self.expected.contains(&terminal)
    }

    /// Whether the text is the inside of a `{…}` in a `log` or a `fail`.
    pub fn is_interpolated(&self) -> bool {
        self.input.base > 0
    }

    fn construct_start(&self) -> usize {
        self.lexemes[self.at - 1].construct as usize
    }

    /// The tokens of the declaration or statement so far, less its modifiers.
    pub fn construct(&self) -> impl Iterator<Item = Token<'a>> {
        let tokens = self.lexemes[self.construct_start() + 1..self.at].iter().map(|lexeme| lexeme.token);
        tokens.skip_while(|token| matches!(token, Token::Keyword(word) if vocabulary::is_modifier(word)))
    }

    /// Where the declaration or statement stands; `None` in a query or a lone expression.
    pub fn place(&self) -> Option<Place> {
        let mut depth = 0_usize;
        for lexeme in self.lexemes[..=self.construct_start()].iter().rev() {
            match lexeme.token {
                Token::Close(_) => depth += 1,
                Token::Open(_) if depth > 0 => depth -= 1,
                Token::Open(Body::Members) => return Some(Place::Agent),
                Token::Open(_) | Token::Goal(Goal::Statements) => return Some(Place::Block),
                Token::Goal(Goal::File) => return Some(Place::TopLevel),
                _ => {}
            }
        }
        None
    }

    fn reserved_word(&self) -> Option<Diagnostic> {
        let is_reserved = |offset| matches!(self.token(offset), Some(Token::Keyword(word)) if vocabulary::is_reserved(word));
        let used_as_name =
            |offset: isize| matches!(self.text(offset + 1), "=" | "+=" | "-=" | ":" | ";" | "," | ")");
        let offset = if is_reserved(0) && self.expects("name") && (!self.expects("number") || used_as_name(0))
        {
            (self.token(-1) != Some(Token::Start) || used_as_name(0) || self.text(1) == "(").then_some(0)?
        } else {
            (is_reserved(-1)
                && self.token(-2) == Some(Token::Start)
                && matches!(self.text(0), "=" | "+=" | "-="))
            .then_some(-1)?
        };
        let word = self.text(offset);
        let error =
            Diagnostic::error(format!("`{word}` is a reserved word and cannot be a name"), self.span(offset));
        Some(error.help(format!("choose another name, such as `{word}_`")))
    }

    fn wrong_case(&self) -> Option<Diagnostic> {
        let word = abridged(self.text(0));
        let mut letters = word.chars();
        let first = letters.next()?;
        let (case, fixed, kinds) = match self.token(0)? {
            Token::Capitalised
                if self.expects("name") && (self.construct().next().is_some() || self.text(1) == "(") =>
            {
                (
                    "lower-case",
                    first.to_lowercase().to_string(),
                    "values, predicates, functions, instances and enum members",
                )
            }
            Token::Name if self.expects("Name") => (
                "capital",
                first.to_uppercase().to_string(),
                "types, events, lists, aspects, behaviors and states",
            ),
            _ => return None,
        };
        let error = Diagnostic::error(
            format!("the name `{word}` must start with a {case} letter here"),
            self.span(0),
        );
        let error = error.note(format!("the names of {kinds} do"));
        Some(match hints::for_wrong_case(self) {
            Some(hint) => error.help(hint),
            None if first.is_alphabetic() => error.help(format!("write `{fixed}{}`", letters.as_str())),
            None => error,
        })
    }

    /// A first word that starts nothing, or nothing that may stand here.
    fn wrong_lead(&self) -> Option<Diagnostic> {
        let place = self.place()?;
        let mut construct = self.construct();
        let names_follow = matches!(
            self.token(0),
            Some(Token::Name | Token::Capitalised | Token::Text | Token::Number | Token::Open(_))
        );
        let offset = match (construct.next(), construct.next()) {
            (None, _) if !matches!(self.token(0)?, Token::Start | Token::Close(_)) => 0,
            (Some(Token::Name), None) if names_follow || matches!(self.token(0)?, Token::Keyword(_)) => -1,
            _ => return None,
        };
        let word = self.text(offset);
        let (thing, things) = match place {
            Place::TopLevel => ("a declaration", "at the top level of a file"),
            Place::Agent => ("a member", "among an agent's members"),
            Place::Block => ("a statement", "among statements"),
        };
        if let Some(home) = vocabulary::leads().find(|lead| lead.word == word && offset == 0) {
            let error = Diagnostic::error(format!("`{word}` cannot stand {things}"), self.span(0));
            return Some(error.help(hints::for_misplaced(word, home.place, place)));
        }
        let error =
            Diagnostic::error(format!("`{}` does not start {thing}", abridged(word)), self.span(offset));
        Some(match hints::for_unknown_lead(self, word) {
            Some(hint) => error.help(hint),
            None => error
                .suggest(word, vocabulary::leads().filter(|lead| lead.place == place).map(|lead| lead.word)),
        })
    }

    /// Whether what went before stops here, with its line or its block.
    fn is_cut_short(&self) -> bool {
        self.lexeme(0).is_none_or(|found| match found.token {
            Token::Start | Token::Close(Body::Members | Body::Statements) => true,
            Token::Name | Token::Capitalised | Token::Keyword(_) => {
                found.starts_line && self.token(-1).is_some_and(Token::ends_operand)
            }
            _ => false,
        })
    }

    fn missing_end(&self) -> Option<Diagnostic> {
        let (end, thing) = match self.place()? {
            _ if self.expects(".") && self.expects(":-") => (".", "fact"),
            _ if self.expects(".") => (".", "rule"),
            _ if !self.expects(";") || self.expects("]") => return None,
            Place::Block => (";", "statement"),
            _ => (";", "declaration"),
        };
        if end == "." && self.token(0) == Some(Token::Select) {
            let error = Diagnostic::error(
                format!("the `.` that ends this {thing} needs a space after it"),
                self.span(0),
            );
            return Some(
                error
                    .note("a `.` directly before a letter selects a field")
                    .help("add a space or a line break"),
            );
        }
        let title = format!("this {thing} does not end with `{end}`");
        if self.is_cut_short() {
            let error = Diagnostic::error(title, self.gap()).label(format!("add `{end}` here"));
            return Some(if thing == "rule" { error.help("or add `,` if the rule goes on") } else { error });
        }
        let is_other_end =
            matches!(self.token(0)?, Token::Symbol("." | ";")) && hints::for_unexpected(self).is_none();
        let error = Diagnostic::error(title, self.span(0)).label(format!("write `{end}` here"));
        let error = error.note("facts and rules end with `.`, and everything else with `;` or a block");
        is_other_end
            .then(|| if thing == "rule" { error.help("for alternatives, write `a or b`") } else { error })
    }

    fn unexpected(&self) -> Diagnostic {
        let wanted = self.wanted();
        let error = if self.is_cut_short() && self.at > 1 {
            let title = format!("expected {wanted} after `{}`", abridged(self.text(-1)));
            Diagnostic::error(title, self.gap())
        } else if self.token(0).is_none() {
            Diagnostic::error(format!("expected {wanted}, found nothing"), self.gap())
        } else {
            Diagnostic::error(format!("expected {wanted}, found `{}`", abridged(self.text(0))), self.span(0))
        };
        match hints::for_unexpected(self).or_else(|| self.form()) {
            Some(hint) => error.help(hint),
            None => error,
        }
    }

    /// How the construct is written, unless the mistake is inside one of its expressions.
    fn form(&self) -> Option<String> {
        let (place, Token::Keyword(word)) = (self.place()?, self.construct().next()?) else { return None };
        let in_brackets = self.expects(")") || self.expects("]");
        let lead = vocabulary::leads().find(|lead| lead.word == word && lead.place == place)?;
        let in_expression = (self.expects("number") && self.token(-1) != Some(Token::Keyword(word)))
            || (in_brackets && self.expects("select"));
        (!in_expression).then(|| format!("the form is `{}`", lead.form))
    }

    /// What would fit, in words.
    fn wanted(&self) -> String {
        if self.expects("number") {
            return "an expression".to_owned();
        }
        if self.expects("name") && self.expects("Name") {
            return if self.expects("[") { "a type" } else { "a name" }.to_owned();
        }
        if self.expects("Name") && self.expects("suspend") {
            return "an event, or a word such as `start` or `enter`".to_owned();
        }
        let after_operand = self.expects("and") || self.expects("@");
        let listed = self.expected.iter().filter(|terminal| !(after_operand && OPERATORS.contains(terminal)));
        let mut words: Vec<String> = listed.filter_map(|terminal| describe(terminal)).collect();
        if self.expects("+=") {
            words.insert(0, "`=`".to_owned());
        }
        if self.place().is_none()
            && !self.expects(")")
            && !self.expects("]")
            && !self.expects(":")
            && after_operand
        {
            words.retain(|word| word != "`.`");
            words.insert(0, "an operator".to_owned());
        }
        words.retain(|word| word != "`where`" || !self.expects(")"));
        words.dedup();
        match words.split_last() {
            None if self.is_interpolated() => "`}`".to_owned(),
            None => "nothing more".to_owned(),
            Some((only, [])) => only.clone(),
            Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
        }
    }
}

fn describe(terminal: &str) -> Option<String> {
    Some(match terminal {
        "<start>" => return None,
        "name" => "a name".to_owned(),
        "Name" => "a capitalised name".to_owned(),
        "text" => "quoted text".to_owned(),
        "select" => "`.`".to_owned(),
        "{members" | "{statements" | "{fields" => "`{`".to_owned(),
        "members}" | "statements}" | "fields}" => "`}`".to_owned(),
        spelling => format!("`{spelling}`"),
    })
}
