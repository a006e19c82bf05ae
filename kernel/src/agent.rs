//! An agent: one persistent value, of which a clone is a snapshot.

use tenet_kb::{FOREVER, Word};
use tenet_lang::Span;
use tenet_lang::ir::{EventId, HandlerId, ListId};
use tenet_reasoner::{Bits, Mind, Time, Values};

use crate::instance::{Instances, Timer};
use crate::message::{Message, What};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Agent {
    pub mind: Mind,
    pub started: bool,
    pub instances: Instances,
    /// The last number given to an instance, a spell or a timer.
    pub serial: Word,
    /// How many agents it has spawned.
    pub spawned: u64,
    /// The time of its one [`What::Wake`] that counts.
    pub wake_at: Word,
    lists: Option<Box<ListState>>,
    deferred: Option<Box<Deferred>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ListState {
    /// The switches that are on.
    pub switches: Bits,
    /// The last flip of each switch that has had one.
    pub flips: Vec<Flip>,
    /// The timers of the `every` handlers in its lists.
    pub everys: Vec<(HandlerId, Timer)>,
}

/// When and why a switch last moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flip {
    pub list: ListId,
    pub at: Time,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It is marked `startup` or, for a behavior, `initial`.
    Declaration,
    Condition,
    Command(Span),
}

/// Events that wait for their `defer` to end, oldest first, each with its sender.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Deferred {
    pub events: im::Vector<(EventId, Word, Values)>,
    pub kinds: Bits,
}

impl Agent {
    pub fn new(mind: Mind) -> Self {
        let instances = Instances::default();
        Agent {
            mind,
            started: false,
            instances,
            serial: 0,
            spawned: 0,
            wake_at: FOREVER,
            lists: None,
            deferred: None,
        }
    }

    #[inline(always)]
    pub fn next_serial(&mut self) -> Word {
        self.serial += 1;
        self.serial
    }

    #[inline(always)]
    pub fn active(&self) -> &Bits {
        &self.mind.appearance.active
    }

    pub fn lists(&self) -> Option<&ListState> {
        self.lists.as_deref()
    }

    pub fn lists_mut(&mut self) -> &mut ListState {
        self.lists.get_or_insert_default()
    }

    #[inline]
    pub fn is_switched_on(&self, list: ListId) -> bool {
        self.lists().is_some_and(|lists| lists.switches.contains(list))
    }

    #[inline(always)]
    pub fn deferred(&self) -> Option<&Deferred> {
        self.deferred.as_deref()
    }

    pub fn defer(&mut self, event: EventId, sender: Word, values: Values) {
        let deferred = self.deferred.get_or_insert_default();
        deferred.events.push_back((event, sender, values));
        deferred.kinds.insert(event);
    }

    pub fn take_deferred(&mut self) -> Deferred {
        self.deferred.take().map(|deferred| *deferred).unwrap_or_default()
    }

    /// The timers of the `every` handlers of one instance or, for zero, of the lists.
    pub fn everys_mut(&mut self, instance: Word) -> Option<&mut Vec<(HandlerId, Timer)>> {
        if instance == 0 {
            Some(&mut self.lists_mut().everys)
        } else {
            self.instances.get_mut(instance).map(|found| &mut found.everys)
        }
    }

    /// False for a timer that has been cancelled. An `every` with token zero never is.
    #[inline(always)]
    pub fn awaits(&self, message: &Message) -> bool {
        let instance = || self.instances.get(message.instance());
        let has =
            |everys: &[(HandlerId, Timer)], token| everys.iter().any(|(_, timer)| timer.has_token(token));
        match message.what {
            What::State { token, .. } => instance().is_some_and(|instance| instance.timer.has_token(token)),
            What::Every { token: 0, .. } => true,
            What::Every { token, .. } if message.instance() == 0 => {
                self.lists().is_some_and(|lists| has(&lists.everys, token))
            }
            What::Every { token, .. } => instance().is_some_and(|instance| has(&instance.everys, token)),
            What::Wake => message.instance() == self.wake_at,
            _ => true,
        }
    }
}
