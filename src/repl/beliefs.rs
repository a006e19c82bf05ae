//! `beliefs`, as things stand or over the time so far.

use tenet::kernel::{Extent, History, Selection};
use tenet::{AgentId, Error, Record, Run};

use super::command::misuse;
use super::timeline::{Follower, Goal, Rest, Timeline};
use crate::cli::beliefs::{print_beliefs, print_history};
use crate::output::rows::Format;

pub fn print(timeline: &mut Timeline, words: &str, focus: Option<AgentId>) -> Result<(), Error> {
    let (mut selection, mut is_history) = (Selection { agent: focus, extent: Extent::Notable }, false);
    for (index, word) in words.split_whitespace().enumerate() {
        match (word, selection.extent) {
            ("--wrong", Extent::Notable) if !is_history => selection.extent = Extent::Wrong,
            ("--all", Extent::Notable) => selection.extent = Extent::All,
            ("--history", Extent::Notable | Extent::All) => is_history = true,
            _ if index == 0 && !word.starts_with('-') => selection.agent = Some(timeline.run.agent(word)?),
            _ => {
                return Err(misuse("beliefs").help("--wrong goes alone; --history and --all go together too"));
            }
        }
    }
    if is_history {
        print_history(timeline.run.simulation.blueprint(), replay(timeline, selection)?, Format::Table)
    } else {
        print_beliefs(&mut timeline.run, selection, Format::Table)
    }
}

/// Takes a copy of the timeline through all its steps again.
fn replay(timeline: &Timeline, selection: Selection) -> Result<History, Error> {
    let mut copy = timeline.clone();
    copy.seek(Goal::steps(0), &mut ())?;
    let mut history = History::new(&mut copy.run.simulation, selection);
    if !copy.run.simulation.is_mid_instant() {
        history.wants_rest(&mut copy.run)?;
    }
    match copy.advance(Goal::steps(timeline.steps()), &mut history)? {
        Rest::Interrupted => Err(Error::failed("interrupted before the history was complete")),
        _ => Ok(history),
    }
}

impl Follower for History {
    fn wants_trace(&self) -> bool {
        true
    }

    fn hear(&mut self, _: &Run, records: &[Record], _: bool) -> Result<(), Error> {
        records.iter().for_each(|record| self.record(record.clone()));
        Ok(())
    }

    fn wants_rest(&mut self, run: &mut Run) -> Result<bool, Error> {
        self.instant(&mut run.simulation).map(|()| false).map_err(|failure| run.error(failure))
    }
}
