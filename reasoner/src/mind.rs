//! The part of an agent that its code and its rules work on.

use tenet_kb::{Knowledge, Word};
use tenet_lang::ir::AgentTypeId;

use crate::bits::Bits;
use crate::random::Random;
use crate::values::Values;

/// A value: a clone is a snapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct Mind {
    pub me: Word,
    pub appearance: Appearance,
    pub random: Random,
    pub beliefs: Beliefs,
}

/// What the world's sight shows of an agent, which is enough to run its effect-free functions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Appearance {
    pub agent_type: AgentTypeId,
    pub attributes: Values,
    /// The active lists.
    pub active: Bits,
}

/// A knowledge base with what has been derived in it. The world's beliefs are the truth.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Beliefs {
    pub(crate) knowledge: Knowledge,
    /// The strata whose tables are up to date and are kept so. All that a fresh stratum reads is fresh.
    pub(crate) fresh: Bits,
    /// The strata that code has read since the last sweep.
    pub(crate) asked: Bits,
    /// The work spent since the last sweep on strata that no standing condition reads.
    pub(crate) upkeep: u32,
    /// How many alarms and watches may pile up before the needless ones are cleared out.
    pub(crate) reminder_allowance: u32,
}

impl Beliefs {
    pub fn knowledge(&self) -> &Knowledge {
        &self.knowledge
    }
}
