//! Pending messages, in both directions.

use tenet_kb::{FOREVER, Word};
use tenet_lang::ir::{AgentTypeId, EventId, PredicateId, PredicateKind, RoutineId, WORLD};
use tenet_reasoner::{NONE, THE_WORLD, Time, Values};

use super::blocks::parameters;
use super::image::{self, Block, Content, Items, Schedule};
use super::reader::{Reader, duration};
use super::writer::Writer;
use super::{Fit, require};
use crate::message::{Message, Origin, What};
use crate::queue::Queue;
use crate::tag::Tag;

pub(super) fn schedule_of(tag: Tag, message: &Message) -> Schedule {
    let Origin { ordinal, .. } = message.origin;
    Schedule { time: tag.time.0, phase: tag.phase.into(), sent: message.origin.tag().into(), ordinal }
}

impl Writer<'_> {
    /// `None` for timers and news, which an image keeps with their agents or derives.
    pub fn message(&mut self, tag: Tag, message: &Message) -> Option<image::Message> {
        let (predicates, values) = (&self.program.predicates, &message.values);
        let content = match message.what {
            What::Event { event, importance } => {
                Content::Event { event: self.event(event as usize, values), importance }
            }
            What::Again { event } => Content::Released(self.event(event as usize, values)),
            What::Store { predicate, lasts } => Content::Store {
                predicate: self.name(&predicates[predicate as usize].name),
                columns: self.items(&predicates[predicate as usize].columns, values),
                lasts: (lasts != FOREVER).then_some(lasts),
            },
            What::Remove { predicate } => Content::Remove {
                predicate: self.name(&predicates[predicate as usize].name),
                columns: self.pattern(predicate as usize, values),
            },
            What::Ask { routine } => Content::Ask(self.block(routine as usize, values)),
            _ => {
                debug_assert!(message.is_timer() || message.is_news(), "{:?} is not saved", message.what);
                return None;
            }
        };
        let (from, to) = (self.agent_name(message.from), self.agent_name(message.to));
        Some(image::Message { from, to, schedule: schedule_of(tag, message), content })
    }

    pub fn event(&mut self, event: EventId, values: &Values) -> image::Event {
        let event = &self.program.events[event];
        image::Event { name: self.name(&event.name), fields: self.items(&event.fields, values) }
    }

    pub fn block(&mut self, id: RoutineId, values: &Values) -> Block {
        let routine = &self.program.routines[id];
        Block {
            place: self.place(routine.span),
            behavior: self.blocks.behavior(id).map(|span| self.place(span)),
            locals: self.bindings(parameters(routine, 0), values),
        }
    }

    fn pattern(&mut self, predicate: PredicateId, values: &Values) -> Vec<Option<Items>> {
        let columns = &self.program.predicates[predicate].columns;
        let (given, mut place) = (columns.iter().zip(values.words()), columns.len());
        given
            .map(|(column, &flag)| (flag != 0).then(|| self.items_at(&column.ty, values, &mut place)))
            .collect()
    }
}

impl Reader<'_> {
    /// Gives a message its origin, and puts it in the queue.
    pub fn enqueue(&self, queue: &mut Queue, schedule: Schedule, message: Message) -> Fit<()> {
        let tag = Tag { time: Time(schedule.time), phase: schedule.phase.into(), round: 0 };
        let is_ahead = (self.present..FOREVER).contains(&schedule.time)
            && (tag.time, tag.phase) >= (queue.tag.time, queue.tag.phase);
        require(is_ahead, "a message or a timer is due in the past")?;
        let origin = Origin { ordinal: schedule.ordinal, ..Origin::first_at(self.round(schedule.sent)?) };
        let place = queue.put(Message { origin, ..message });
        queue.schedule(tag, place);
        Ok(())
    }

    pub fn message(&self, queue: &mut Queue, message: &image::Message) -> Fit<()> {
        let (from, to) = (self.agent(message.from)?, self.agent(message.to)?);
        require(to != NONE, "a message is for `none`")?;
        let (what, values) = self.content(&message.content, from, to)?;
        self.enqueue(queue, message.schedule, Message { to, from, what, values, ..Message::default() })
    }

    fn content(&self, content: &Content, from: Word, to: Word) -> Fit<(What, Values)> {
        Ok(match content {
            &Content::Event { ref event, importance } => {
                let (event, values) = self.event(event)?;
                (What::Event { event: event as u32, importance }, values)
            }
            Content::Released(event) => {
                let (event, values) = self.event(event)?;
                (What::Again { event: event as u32 }, values)
            }
            Content::Store { predicate, columns, lasts } => {
                let (id, lasts) = (self.held_by(to, *predicate)?, duration(lasts.unwrap_or(FOREVER))?);
                let values = self.values(&self.program.predicates[id].columns, columns)?;
                (What::Store { predicate: id as u32, lasts }, values)
            }
            Content::Remove { predicate, columns } => {
                let id = self.held_by(to, *predicate)?;
                (What::Remove { predicate: id as u32 }, self.pattern(id, columns)?)
            }
            Content::Ask(block) => {
                // The world answers the others within their round.
                require(from == THE_WORLD && to == THE_WORLD, "an agent's `ask` is still waiting")?;
                let (routine, values) = self.block(WORLD, block)?;
                (What::Ask { routine: routine as u32 }, values)
            }
        })
    }

    /// A predicate whose facts this agent can store.
    pub fn held_by(&self, agent: Word, predicate: image::Name) -> Fit<PredicateId> {
        let id = self.predicate(predicate)?;
        let may_hold = agent == THE_WORLD || self.program.predicates[id].kind == PredicateKind::Fact;
        require(may_hold, "a relation is stored outside the world").map(|()| id)
    }

    pub fn block(&self, runner: AgentTypeId, block: &Block) -> Fit<(RoutineId, Values)> {
        let (place, behavior) =
            (self.span(block.place)?, block.behavior.map(|it| self.span(it)).transpose()?);
        let id = self.blocks.find(self.program, runner, place, behavior).ok_or_else(|| {
            format!("the model has no `after` or `ask` block at {}", self.program.sources.location(place))
        })?;
        Ok((id, self.bindings(parameters(&self.program.routines[id], 0), &block.locals)?))
    }

    fn pattern(&self, predicate: PredicateId, given: &[Option<Items>]) -> Fit<Values> {
        let columns = &self.program.predicates[predicate].columns;
        require(given.len() == columns.len(), "a pattern has the wrong number of columns")?;
        let mut words: Vec<Word> = given.iter().map(|items| Word::from(items.is_some())).collect();
        for (column, items) in columns.chunks(1).zip(given) {
            if let Some(items) = items {
                words.extend(self.values(column, items)?.words());
            }
        }
        Ok(Values::of_words(&words))
    }
}
