//! Counts heavy work as several turns, so that an endless `while` meets the limit on turns within seconds and
//! before memory runs out, whatever it does in each.

use crate::host::Host;
use crate::machine::Machine;

pub(crate) const TURNS_PER_LOG: u64 = 100;
const TURNS_PER_MESSAGE: u64 = 64;
/// On top of one for each row that is read.
const TURNS_PER_SEARCH: u64 = 32;
/// A loop whose first look at the facts sets off a large derivation is not endless for that.
const MOST_AT_ONCE: u64 = 1 << 20;

/// How much had been done when a loop was last charged.
pub(crate) struct Toil {
    effort: u64,
    backlog: u64,
}

impl Toil {
    #[inline(always)]
    pub fn so_far<H: Host>(m: &Machine<H>) -> Self {
        Toil { effort: m.effort, backlog: m.host.backlog() }
    }

    /// Adds what has been done since to the step's turns.
    #[inline(always)]
    pub fn charge<H: Host>(&mut self, m: &mut Machine<H>) {
        let before = std::mem::replace(self, Toil::so_far(m));
        let (rows, messages) = (self.effort.saturating_sub(before.effort), self.backlog - before.backlog);
        let searching = if rows > 0 { rows + TURNS_PER_SEARCH } else { 0 };
        m.turns += MOST_AT_ONCE.min(searching + messages * TURNS_PER_MESSAGE);
    }
}
