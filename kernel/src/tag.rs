//! When things happen.

use tenet_lang::ir::Phase;
use tenet_reasoner::Time;

/// An instant has three phases, and each phase has rounds until it is quiet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag {
    pub time: Time,
    pub phase: Phase,
    pub round: u32,
}

impl Tag {
    /// Where something lands that asks for a later `time`, or for this one, and for a phase.
    #[inline]
    pub(crate) fn landing(self, time: Time, phase: Phase) -> Tag {
        if time > self.time || (phase == Phase::Post && self.phase != Phase::Post) {
            Tag { time, phase, round: 0 }
        } else {
            self.next_round()
        }
    }

    #[inline]
    pub(crate) fn next_round(self) -> Tag {
        Tag { round: self.round + 1, ..self }
    }
}
