//! How the world finds the agents that a change concerns.
//!
//! An agent's rules leave a [`Watch`] on each part of the world that they look at. A part is named by a hash,
//! its **topic**, so that the world can work out a change's topics and wake just those who watch them.

use tenet_kb::{Row, Slot, Word};

use crate::host::Host;
use crate::library::Library;
use crate::machine::{Env, Machine};
use crate::random::mix;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watch {
    pub topic: Word,
    pub lens: Lens,
}

/// A way of looking something up in the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lens {
    /// By some words of a table's rows: `given` has a bit for each.
    Table { slot: Slot, given: u64 },
    /// By agent.
    Appearance,
    /// By place, for a `near`. The number is that of one of the library's neighbourhoods.
    Neighbourhood(usize),
}

/// Something that has changed in the world's present step.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    Row(Slot, &'a [Word]),
    Appearance(Word),
}

impl Lens {
    fn to_words(self) -> [Word; 2] {
        match self {
            Lens::Table { slot, given } => [slot as Word, given as Word],
            Lens::Appearance => [-1, 0],
            Lens::Neighbourhood(id) => [-2, id as Word],
        }
    }

    pub(crate) fn topic(self, key: impl IntoIterator<Item = Word>) -> Word {
        self.to_words().into_iter().chain(key).fold(0, |hash, word| mix(hash, word as u64)) as Word
    }
}

impl Watch {
    pub(crate) fn from_row(row: &[Word]) -> Watch {
        let lens = match row[1] {
            -1 => Lens::Appearance,
            -2 => Lens::Neighbourhood(row[2] as usize),
            slot => Lens::Table { slot: slot as Slot, given: row[2] as u64 },
        };
        Watch { topic: row[0], lens }
    }
}

impl<H: Host> Machine<H> {
    /// Notes that a rule has looked up `key` in the world.
    #[inline]
    pub(crate) fn note_watch(&mut self, lens: Lens, key: &[Word], env: &Env<H>) {
        if let (Some(slot), None) = (self.watching, env.past) {
            let [kind, detail] = lens.to_words();
            self.reminders.push((slot, Row::from_slice(&[lens.topic(key.iter().copied()), kind, detail])));
        }
    }

    /// Runs `work` without noting what it looks at.
    #[inline]
    pub(crate) fn unwatched<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let watching = self.watching.take();
        let result = work(self);
        self.watching = watching;
        result
    }

    /// Adds the topics under which those who look through a lens would notice a change.
    pub fn topics(&mut self, library: &Library<H>, lens: Lens, change: Change<'_>, topics: &mut Vec<Word>) {
        match (lens, change) {
            (Lens::Table { slot, given }, Change::Row(changed, row)) if slot == changed => {
                let given = row.iter().take(64).enumerate().filter(|(place, _)| given >> place & 1 == 1);
                topics.push(lens.topic(given.map(|(_, word)| *word)));
            }
            (Lens::Appearance, Change::Appearance(agent)) => topics.push(lens.topic([agent])),
            (Lens::Neighbourhood(id), _) => {
                library.neighbourhoods.get(id).topics(self, library, lens, change, topics)
            }
            _ => {}
        }
    }
}
