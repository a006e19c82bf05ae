//! The text of claims.

use tenet_lang::Span;
use tenet_lang::ir::{Atom, BinaryOp, Expr, ExprKind, Literal, LiteralKind, LocalId, Node, PredicateId};
use tenet_lang::ir::{PredicateKind, Source, Term, WORLD};

use super::Prover;
use super::frame::Frame;
use crate::evaluate::Outline;
use crate::host::Host;
use crate::roster::THE_WORLD;
use crate::values::Values;

impl<H: Host> Prover<'_, H> {
    /// The text under a span, on one line.
    pub fn text(&self, span: Span) -> String {
        self.sources.text(span).lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }

    /// The text under a span, with values in the place of those free variables of `literals` that have them.
    pub(super) fn filled_in(&self, frame: &Frame, span: Span, literals: &[Literal]) -> String {
        let free: Vec<LocalId> =
            literals.iter().flat_map(|literal| Node::Literal(literal).free_locals()).collect();
        let (text, values) = (self.text(span), frame.bindings(&self.library.names, &free));
        let (mut filled, mut rest) = (String::new(), text.as_str());
        while !rest.is_empty() {
            let (token, after) = rest.split_at(token_length(rest));
            let is_selected = filled.ends_with('.') && !filled.ends_with("..");
            match values.iter().find(|(name, _)| name == token && !is_selected) {
                Some((_, value)) => filled.push_str(&format!("{value:#}")),
                None => filled.push_str(token),
            }
            rest = after;
        }
        filled
    }

    /// A fact, with `_` for the columns that an outline leaves open.
    pub fn outline_text(&self, predicate: PredicateId, outline: &Outline) -> String {
        self.applied(predicate, outline, |_| "_".into())
    }

    /// An atom, with names for the variables that have no value.
    pub(super) fn atom_text(&self, frame: &Frame, atom: &Atom) -> String {
        let text = self.applied(atom.predicate, &frame.outline(atom), |column| {
            self.term_text(frame, atom.terms[column])
        });
        match atom.stamp {
            Some([at, from]) => {
                format!("{text} @ ({}, {})", self.term_text(frame, at), self.term_text(frame, from))
            }
            None => text,
        }
    }

    /// The same, and whose knowledge it reads.
    pub(super) fn sourced_text(&self, frame: &Frame, atom: &Atom) -> String {
        let text = self.atom_text(frame, atom);
        match atom.source {
            Source::World if frame.holder != THE_WORLD => format!("world {text}"),
            Source::BeliefsOf(agent) => {
                format!("{} believes {text}", self.term_text(frame, Term::Local(agent)))
            }
            _ => text,
        }
    }

    pub(super) fn term_text(&self, frame: &Frame, term: Term) -> String {
        let Term::Local(local) = term else { return "_".into() };
        match frame.value(&self.library.names, local) {
            Some(value) => format!("{value:#}"),
            None if frame.is_hidden(local) => "_".into(),
            None => frame.name(local).into(),
        }
    }

    /// Any literal but an atom.
    pub(super) fn literal_text(&self, frame: &Frame, literal: &Literal) -> String {
        match (&literal.kind, type_check(literal)) {
            (_, Some((local, wanted))) => {
                format!("{} is {}", frame.name(local), self.library.program().agent_types[wanted].name)
            }
            (LiteralKind::Equal(local, value), _) if frame.is_hidden(*local) => {
                format!("{} = {}", self.text(value.span), self.term_text(frame, Term::Local(*local)))
            }
            _ => self.text(literal.span),
        }
    }

    fn applied(&self, predicate: PredicateId, outline: &Outline, open: impl Fn(usize) -> String) -> String {
        let (names, program) = (&self.library.names, self.library.program());
        let (declared, name) = (&program.predicates[predicate], &program.predicates[predicate].name);
        let column = |(index, words): (usize, &Option<tenet_kb::Row>)| match words {
            Some(words) => {
                format!("{:#}", names.value(&declared.columns[index].ty, &Values::of_words(words)))
            }
            None => open(index),
        };
        let columns: Vec<String> = outline.iter().enumerate().map(column).collect();
        match declared.kind {
            PredicateKind::Fact | PredicateKind::Relation => format!("{name}({})", columns.join(", ")),
            PredicateKind::Living(WORLD) => format!("{} is an agent", columns[0]),
            PredicateKind::Living(wanted) => {
                format!("{} is {}", columns[0], program.agent_types[wanted].name)
            }
            PredicateKind::Active => format!("active({}, {name})", columns[0]),
            PredicateKind::InState => format!("in_state({}, {name})", columns[0]),
            PredicateKind::Running if columns[2..].iter().all(|column| column == "_") => {
                format!("running({}, {name})", columns[0])
            }
            PredicateKind::Running => format!("running({}, {name}({}))", columns[0], columns[2..].join(", ")),
        }
    }
}

/// The variable and the type, if the checker made this literal up to narrow an agent.
pub(super) fn type_check(literal: &Literal) -> Option<(LocalId, usize)> {
    let LiteralKind::Test(Expr { kind: ExprKind::Binary(BinaryOp::Or, test, _), .. }) = &literal.kind else {
        return None;
    };
    let ExprKind::Is(agent, wanted) = &test.kind else { return None };
    let ExprKind::Local(local) = agent.kind else { return None };
    (test.span == literal.span).then_some((local, *wanted))
}

/// The bytes of the word, the quoted text or the other character with which some code starts.
fn token_length(code: &str) -> usize {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    if let Some(quoted) = code.strip_prefix('"') {
        let mut escaped = false;
        let closes = |letter| {
            let is_plain = !escaped;
            escaped = is_plain && letter == '\\';
            is_plain && letter == '"'
        };
        return quoted.find(closes).map_or(code.len(), |end| end + 2);
    }
    match code.find(|letter| !is_word(letter)) {
        Some(0) => code.chars().next().map_or(0, char::len_utf8),
        end => end.unwrap_or(code.len()),
    }
}
