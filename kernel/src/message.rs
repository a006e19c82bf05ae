//! Everything that waits in the queue for an agent.

use std::cmp::Reverse;

use tenet_kb::Word;
use tenet_lang::ir::Phase;
use tenet_reasoner::Values;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Message {
    pub to: Word,
    /// For an `after` block: the sender of the event that set it.
    pub from: Word,
    pub origin: Origin,
    pub what: What,
    pub values: Values,
}

/// The tag at which a message was sent, and its number within the sender's step. A count that ran on from step
/// to step would renumber every later message after a rollback.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub time: Word,
    /// The phase in the top two bits, then the round.
    pub moment: u32,
    pub ordinal: u32,
}

impl Origin {
    #[inline(always)]
    pub fn first_at(tag: crate::Tag) -> Origin {
        Origin { time: tag.time.0, moment: (tag.phase as u32) << 30 | tag.round, ordinal: 0 }
    }

    pub fn tag(self) -> crate::Tag {
        let phase = [Phase::Pre, Phase::Sim, Phase::Post][(self.moment >> 30) as usize];
        crate::Tag { time: crate::Time(self.time), phase, round: self.moment & !(3 << 30) }
    }
}

/// How high a list's priority is among those of its type: 0 is the highest.
pub(crate) type Rank = u16;

/// Ids are narrowed to keep messages small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum What {
    #[default]
    Start,
    /// A fact may expire, or a condition on the clock flip.
    Wake,
    /// A relation that names the receiver has gained or lost this stamped row.
    Relation {
        predicate: u32,
        holds: bool,
    },
    /// One of the world's tables has, in a part that the receiver watches.
    Truth {
        table: u32,
        holds: bool,
    },
    /// The appearance of this agent has changed.
    Sighted(Word),
    /// Stands for all such news that was on its way when the run was saved.
    CatchUp,

    /// An event that was deferred.
    Again {
        event: u32,
    },
    Event {
        event: u32,
        importance: Word,
    },
    Store {
        predicate: u32,
        lasts: Word,
    },
    Remove {
        predicate: u32,
    },
    Ask {
        routine: u32,
    },

    After {
        rank: Rank,
        routine: u32,
        instance: Word,
    },
    /// These two have the instance as their value, and count only while their token is the agent's.
    State {
        rank: Rank,
        token: Word,
    },
    Every {
        rank: Rank,
        handler: u32,
        token: Word,
    },
}

/// The order in which an agent takes its inputs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Turn {
    Start,
    News(Origin),
    Deferred(Origin),
    Ordinary(Reverse<Word>, Queueing),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Queueing {
    Timer(Rank, Origin),
    Message(Word, Origin),
}

impl Message {
    pub fn turn(&self) -> Turn {
        let sent = Queueing::Message(self.from, self.origin);
        match self.what {
            What::Start => Turn::Start,
            What::Wake | What::Relation { .. } | What::Truth { .. } | What::Sighted(_) | What::CatchUp => {
                Turn::News(self.origin)
            }
            What::Again { .. } => Turn::Deferred(self.origin),
            What::Event { importance, .. } => Turn::Ordinary(Reverse(importance), sent),
            What::Store { .. } | What::Remove { .. } | What::Ask { .. } => Turn::Ordinary(Reverse(0), sent),
            What::After { rank, .. } | What::State { rank, .. } | What::Every { rank, .. } => {
                Turn::Ordinary(Reverse(0), Queueing::Timer(rank, self.origin))
            }
        }
    }

    /// Whether it is the start, or a change in the world or the clock.
    #[inline(always)]
    pub fn is_news(&self) -> bool {
        matches!(
            self.what,
            What::Start
                | What::Wake
                | What::Relation { .. }
                | What::Truth { .. }
                | What::Sighted(_)
                | What::CatchUp
        )
    }

    pub fn is_timer(&self) -> bool {
        matches!(self.what, What::After { .. } | What::State { .. } | What::Every { .. })
    }

    /// The behavior's instance that a state's or an `every`'s timer belongs to, or zero.
    #[inline(always)]
    pub fn instance(&self) -> Word {
        self.values.words().first().copied().unwrap_or(0)
    }
}

/// A message's place in the queue's store, and the phase that it is for. As one word it stays in a register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket(u64);

impl Ticket {
    #[inline(always)]
    pub fn new(place: u32, phase: Phase) -> Ticket {
        Ticket((phase as u64) << 32 | u64::from(place))
    }

    #[inline(always)]
    pub fn place(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn phase(self) -> Phase {
        match self.0 >> 32 {
            0 => Phase::Pre,
            1 => Phase::Sim,
            _ => Phase::Post,
        }
    }
}
