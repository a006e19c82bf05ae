//! True facts that contradict an agent's `not`.

use tenet_kb::Row;
use tenet_lang::ir::{Atom, Literal, LiteralKind, Node, PredicateKind, Source, Term};

use super::Prover;
use super::frame::Frame;
use super::missing::CANDIDATES;
use super::tree::Contradiction;
use crate::evaluate::Outline;
use crate::host::Host;
use crate::roster::THE_WORLD;
use crate::values::Values;

impl<H: Host> Prover<'_, H> {
    /// What the world says against literals that have no solution in an agent's beliefs.
    pub(super) fn contradiction(&mut self, frame: &Frame, denied: &[Literal]) -> Option<Contradiction> {
        let facts = (frame.holder != THE_WORLD).then(|| self.true_facts(frame, denied))??;
        Some(Contradiction { instead: Some(facts.join(", ")) })
    }

    /// The world's facts that would satisfy the literals, if the agent believed them. A proof stands even if the
    /// truth cannot be worked out, so that is no error here.
    fn true_facts(&mut self, frame: &Frame, literals: &[Literal]) -> Option<Vec<String>> {
        let Some((first, rest)) = literals.split_first() else { return Some(Vec::new()) };
        match &first.kind {
            LiteralKind::Atom(atom) if self.is_belief(atom) => self.true_match(frame, atom, rest),
            _ if self.reads_beliefs(first) => None,
            _ => {
                let frames = self.solutions(frame, &literals[..1], CANDIDATES).ok()?;
                frames.iter().find_map(|frame| crate::deeper(|| self.true_facts(frame, rest)))
            }
        }
    }

    fn true_match(&mut self, frame: &Frame, atom: &Atom, rest: &[Literal]) -> Option<Vec<String>> {
        (self.judged.contains(atom.predicate) && atom.stamp.is_none()).then_some(())?;
        let (truth, mut others) = (self.living_holdings(THE_WORLD, atom.predicate).ok()?, None);
        let row = truth.find(&truth.visible, &frame.outline(atom), |row: &Row| {
            let frame = matched(frame, atom, &truth.outline(row));
            others = frame.and_then(|frame| crate::deeper(|| self.true_facts(&frame, rest)));
            others.is_some()
        })?;
        Some([vec![self.library.names.fact(atom.predicate, &row)], others?].concat())
    }

    fn is_belief(&self, atom: &Atom) -> bool {
        atom.source == Source::Own
            && self.library.program().predicates[atom.predicate].kind == PredicateKind::Fact
    }

    fn reads_beliefs(&self, literal: &Literal) -> bool {
        let mut found = false;
        Node::Literal(literal).walk(&mut |node| {
            found |= matches!(node, Node::Literal(Literal { kind: LiteralKind::Atom(it), .. }) if self.is_belief(it));
        });
        found
    }
}

/// The frame with an atom's variables bound to a fact's columns, unless one that repeats would differ.
fn matched(frame: &Frame, atom: &Atom, fact: &Outline) -> Option<Frame> {
    let mut frame = frame.clone();
    for (&term, words) in atom.terms.iter().zip(fact.iter().flatten()) {
        let Term::Local(local) = term else { continue };
        match frame.words(local) {
            Some(bound) => (bound == &words[..]).then_some(())?,
            None => frame.bind(local, &Values::of_words(words)),
        }
    }
    Some(frame)
}
