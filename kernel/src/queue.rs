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
    has_phases: bool,
    later: Ladder<Ticket>,
    purge_at: usize,
}

pub(crate) enum Round {
    None,
    One(u32),
    Several,
}

impl Queue {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.store.len() - self.free.len()
    }

    /// Stores a message, which is not due anywhere until it is scheduled.
    pub fn put(&mut self, message: Message) -> u32 {
        let place = self.vacancy().unwrap_or_else(|| self.enlarge());
        self.store[place as usize] = message;
        place
    }

    /// A free place in the store, whose message has no values.
    #[inline(always)]
    pub fn vacancy(&mut self) -> Option<u32> {
        self.free.pop()
    }

    pub fn enlarge(&mut self) -> u32 {
        self.store.push(Message::default());
        self.store.len() as u32 - 1
    }

    #[inline(always)]
    pub fn get_mut(&mut self, place: u32) -> &mut Message {
        &mut self.store[place as usize]
    }

    /// As [`Self::take`], but into a message without values, whose memory for them is used again.
    /// It leaves out the origin, which only orders the inputs of one round.
    #[inline(always)]
    pub fn take_into(&mut self, place: u32, message: &mut Message) {
        let stored = &mut self.store[place as usize];
        (message.to, message.from, message.what) = (stored.to, stored.from, stored.what);
        stored.values.move_into(&mut message.values);
        self.free.push(place);
    }

    #[inline(always)]
    pub fn get(&self, place: u32) -> &Message {
        &self.store[place as usize]
    }

    #[inline]
    pub fn take(&mut self, place: u32) -> Message {
        self.free.push(place);
        let stored = &mut self.store[place as usize];
        Message { values: std::mem::take(&mut stored.values), ..*stored }
    }

    #[inline(always)]
    pub fn schedule(&mut self, tag: Tag, place: u32) {
        if tag.time > self.tag.time {
            self.schedule_far(tag, place);
        } else if tag.phase == self.tag.phase {
            self.next_round.push(place);
        } else {
            self.await_phase(Ticket::new(place, tag.phase));
        }
    }

    /// For a time after the present one.
    #[inline(always)]
    pub fn schedule_later(&mut self, time: Time, phase: Phase, place: u32) {
        self.later.push(time.0, Ticket::new(place, phase));
    }

    #[inline(never)]
    fn schedule_far(&mut self, tag: Tag, place: u32) {
        self.schedule_later(tag.time, tag.phase, place);
    }

    fn await_phase(&mut self, ticket: Ticket) {
        self.phases[ticket.phase() as usize].push(ticket.place());
        self.has_phases = true;
    }

    /// A later message that is due after `skipped` others, if that is known yet.
    #[inline(always)]
    pub fn upcoming(&self, skipped: usize) -> Option<&Message> {
        self.store.get(self.later.upcoming(skipped)?.place() as usize)
    }

    /// Whether the instant in hand has more rounds.
    #[inline(always)]
    pub fn is_mid_instant(&self) -> bool {
        !self.next_round.is_empty() || self.has_phases
    }

    /// Moves to the next round at or before `end`. One of several inputs goes into the empty `round`.
    #[inline(always)]
    pub fn advance(&mut self, end: Time, round: &mut Vec<u32>) -> Round {
        if let Some(&last) = self.next_round.last() {
            self.tag = self.tag.next_round();
            if self.next_round.len() > 1 {
                std::mem::swap(round, &mut self.next_round);
                return Round::Several;
            }
            self.next_round.clear();
            return Round::One(last);
        }
        if !self.has_phases {
            let Some((time, ticket)) = self.later.pop_until(end.0) else { return Round::None };
            self.tag = Tag { time: Time(time), phase: ticket.phase(), round: 0 };
            let Some(tie) = self.later.pop_at(time) else { return Round::One(ticket.place()) };
            self.gather_instant([ticket, tie]);
        }
        self.next_phase(round)
    }

    #[inline(never)]
    fn gather_instant(&mut self, first: [Ticket; 2]) {
        first.into_iter().for_each(|ticket| self.await_phase(ticket));
        while let Some(ticket) = self.later.pop_at(self.tag.time.0) {
            self.await_phase(ticket);
        }
    }

    #[inline(never)]
    fn next_phase(&mut self, round: &mut Vec<u32>) -> Round {
        let phase =
            PHASES.into_iter().find(|&phase| !self.phases[phase as usize].is_empty()).unwrap_or_default();
        (self.tag.phase, self.tag.round) = (phase, 0);
        std::mem::swap(round, &mut self.phases[phase as usize]);
        self.has_phases = self.phases.iter().any(|phase| !phase.is_empty());
        Round::Several
    }

    #[inline(always)]
    pub fn wants_purging(&self) -> bool {
        self.len() > self.purge_at
    }

    /// Drops the later messages that no longer count.
    pub fn purge(&mut self, counts: impl Fn(&Message) -> bool) {
        let (store, mut dropped) = (&self.store, Vec::new());
        self.later.retain(|ticket| {
            counts(&store[ticket.place() as usize]) || {
                dropped.push(ticket.place());
                false
            }
        });
        dropped.into_iter().for_each(|place| _ = self.take(place));
        self.purge_at = 2 * self.len() + 1024;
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
            .map(move |(time, ticket)| (first_round(Time(time), ticket.phase()), ticket.place()));
        next.chain(today).chain(later).map(|(tag, place)| (tag, self.get(place)))
    }
}
