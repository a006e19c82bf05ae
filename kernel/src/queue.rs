//! Pending messages, handed out a round at a time.

use tenet_lang::ir::Phase;
use tenet_reasoner::Time;

use crate::ladder::Ladder;
use crate::message::{Message, Ticket};
use crate::tag::Tag;

const PHASES: [Phase; 3] = [Phase::Pre, Phase::Sim, Phase::Post];

/// Cancelled timers stay where they are until their time comes, or until the queue has doubled.
#[derive(Clone, Default)]
pub(crate) struct Queue {
    /// The round in hand, or the last one.
    pub tag: Tag,
    store: Vec<Message>,
    free: Vec<u32>,
    next_round: Vec<u32>,
    /// Round 0 of each phase that this instant has yet to reach.
    phases: [Vec<u32>; 3],
    later: Ladder<Ticket>,
    len_when_purged: usize,
}

impl Queue {
    #[inline]
    pub fn len(&self) -> usize {
        self.store.len() - self.free.len()
    }

    /// Stores a message, which is not due anywhere until it is scheduled.
    #[inline]
    pub fn put(&mut self, message: Message) -> u32 {
        match self.free.pop() {
            Some(place) => {
                self.store[place as usize] = message;
                place
            }
            None => {
                self.store.push(message);
                self.store.len() as u32 - 1
            }
        }
    }

    #[inline]
    pub fn get(&self, place: u32) -> &Message {
        &self.store[place as usize]
    }

    #[inline]
    pub fn take(&mut self, place: u32) -> Message {
        self.free.push(place);
        let stored = &mut self.store[place as usize];
        Message { values: std::mem::take(&mut stored.values), ..*stored }
    }

    #[inline]
    pub fn schedule(&mut self, tag: Tag, place: u32) {
        if tag.time > self.tag.time {
            self.later.push(tag.time.0, Ticket { place, phase: tag.phase });
        } else if tag.phase == self.tag.phase {
            self.next_round.push(place);
        } else {
            self.phases[tag.phase as usize].push(place);
        }
    }

    /// Whether the instant in hand has more rounds.
    #[inline]
    pub fn is_mid_instant(&self) -> bool {
        !self.next_round.is_empty() || self.phases.iter().any(|phase| !phase.is_empty())
    }

    /// Moves to the next round at or before `end`, if there is one, and fills the empty `round` with it.
    #[inline]
    pub fn advance(&mut self, end: Time, round: &mut Vec<u32>) -> bool {
        if !self.next_round.is_empty() {
            self.tag = self.tag.next_round();
            std::mem::swap(round, &mut self.next_round);
            return true;
        }
        if !self.is_mid_instant() {
            let Some(time) = self.later.next_time().filter(|&time| time <= end.0) else { return false };
            self.tag.time = Time(time);
            while let Some(ticket) = self.later.pop_at(time) {
                if ticket.phase == Phase::Sim {
                    &mut *round
                } else {
                    &mut self.phases[ticket.phase as usize]
                }
                .push(ticket.place);
            }
            if !round.is_empty() && self.phases[Phase::Pre as usize].is_empty() {
                (self.tag.phase, self.tag.round) = (Phase::Sim, 0);
                return true;
            }
            std::mem::swap(round, &mut self.phases[Phase::Sim as usize]);
        }
        let phase =
            PHASES.into_iter().find(|&phase| !self.phases[phase as usize].is_empty()).unwrap_or_default();
        (self.tag.phase, self.tag.round) = (phase, 0);
        std::mem::swap(round, &mut self.phases[phase as usize]);
        true
    }

    #[inline]
    pub fn wants_purging(&self) -> bool {
        self.len() > 2 * self.len_when_purged + 1024
    }

    /// Drops the later messages that no longer count.
    pub fn purge(&mut self, counts: impl Fn(&Message) -> bool) {
        let (store, mut dropped) = (&self.store, Vec::new());
        self.later.retain(|ticket| {
            counts(&store[ticket.place as usize]) || {
                dropped.push(ticket.place);
                false
            }
        });
        dropped.into_iter().for_each(|place| _ = self.take(place));
        self.len_when_purged = self.len();
    }

    /// Every scheduled message with its tag, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (Tag, &Message)> {
        let first_round = |time, phase| Tag { time, phase, round: 0 };
        let next = self.next_round.iter().map(|&place| (self.tag.next_round(), place));
        let phases = PHASES.into_iter().zip(&self.phases);
        let today = phases.flat_map(move |(phase, places)| {
            places.iter().map(move |&place| (first_round(self.tag.time, phase), place))
        });
        let later = self
            .later
            .iter()
            .map(move |(time, ticket)| (first_round(Time(time), ticket.phase), ticket.place));
        next.chain(today).chain(later).map(|(tag, place)| (tag, self.get(place)))
    }
}
