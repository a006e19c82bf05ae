//! What the Tab key offers.

use std::collections::BTreeSet;

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};
use tenet::kernel::Blueprint;
use tenet::lang::ir::PredicateKind;
use tenet::{AgentId, Run};

use super::breakpoints::PHASES;
use super::command::{COMMANDS, STATEMENTS};

const MOST_OFFERED: usize = 500;

/// The names of a model, as of one prompt.
pub struct Vocabulary {
    blueprint: Blueprint,
    agents: Vec<AgentId>,
}

impl Vocabulary {
    pub fn of(run: &Run) -> Vocabulary {
        Vocabulary { blueprint: run.simulation.blueprint().clone(), agents: run.simulation.agents() }
    }

    /// Where the last word of a text starts, and the words that it may be the beginning of.
    fn offers(&self, text: &str) -> (usize, Vec<String>) {
        let before = text.trim_end_matches(|c: char| c.is_alphanumeric() || "_.[]/#".contains(c));
        let (words, prefix) = (before.split_whitespace().collect::<Vec<_>>(), &text[before.len()..]);
        let fitting = self.candidates(&words, prefix).filter(|word| word.starts_with(prefix));
        (before.len(), fitting.take(MOST_OFFERED).collect::<BTreeSet<_>>().into_iter().collect())
    }

    fn candidates(&self, words: &[&str], prefix: &str) -> Box<dyn Iterator<Item = String> + '_> {
        let phase = |word: &str| PHASES.iter().find(|(known, _)| *known == word);
        let commands = COMMANDS.iter().map(|command| command.0).chain(STATEMENTS).map(String::from);
        match *words {
            [] => Box::new(commands.chain(self.names(prefix))),
            ["as" | "agent" | "beliefs" | "compare"] => Box::new(self.agents()),
            ["as", _, ref rest @ ..] => self.candidates(rest, prefix),
            ["break"] => Box::new(PHASES.iter().map(|(word, _)| word.to_string()).chain(self.names(prefix))),
            ["break", word] | ["break", "on", word] if let Some((_, phase)) = phase(word) => {
                Box::new(phase.names(self.blueprint.program()).into_iter())
            }
            _ => Box::new(self.names(prefix)),
        }
    }

    fn agents(&self) -> impl Iterator<Item = String> {
        self.agents.iter().map(|&agent| self.blueprint.name_of(agent))
    }

    /// All that a condition or a statement may name. After an agent's name and a dot, that is its attributes too.
    fn names(&self, prefix: &str) -> impl Iterator<Item = String> + use<'_> {
        let program = self.blueprint.program();
        let predicates = program.predicates.iter().filter_map(|predicate| match predicate.kind {
            PredicateKind::Fact | PredicateKind::Relation => Some(format!("{}(", predicate.name)),
            PredicateKind::Living(_) => None,
            _ => Some(predicate.name.to_string()),
        });
        let mut names: Vec<String> = predicates.collect();
        names.extend(["active(", "running(", "in_state(", "believes"].map(String::from));
        names.extend(program.events.iter().map(|event| format!("{}(", event.name)));
        names.extend(program.agent_types.iter().skip(1).map(|ty| ty.name.to_string()));
        if let Some((owner, _)) = prefix.rsplit_once('.')
            && let Some(agent) = self.blueprint.agent_named(owner)
        {
            let attributes = &program.agent_types[self.blueprint.type_of(agent)].attributes;
            names.extend(attributes.iter().map(|attribute| format!("{owner}.{}", attribute.name)));
        }
        names.into_iter().chain(self.agents())
    }
}

impl Completer for Vocabulary {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.offers(&line[..cursor]))
    }
}

impl Hinter for Vocabulary {
    type Hint = String;
}

impl Highlighter for Vocabulary {}
impl Validator for Vocabulary {}
impl Helper for Vocabulary {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offers_depend_on_the_words_before() {
        let run = tenet::open("tests/cases/core/radar.tenet", &tenet::Setup::default()).unwrap();
        let offers = |text| Vocabulary::of(&run).offers(text).1;
        assert_eq!(offers("ba"), ["back"]);
        assert_eq!(offers("as "), ["jet", "radar", "world"]);
        assert_eq!(offers("as radar why t"), ["threat(", "track("]);
        assert_eq!(offers("as radar forg"), ["forget"]);
        assert_eq!(offers("break enter Rotate.S"), ["Rotate.Sweep"]);
        assert_eq!(offers("track(j"), ["jet"]);
        assert_eq!(offers("X = radar.b"), ["radar.bearing"]);
    }
}
