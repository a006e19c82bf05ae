//! From an image's names and items to words, ids and spans, checking each against the model.

use std::collections::BTreeMap;

use tenet_kb::{FOREVER, Row, Stamp, Word, from_float};
use tenet_lang::Span;
use tenet_lang::ir::{self, EventId, Field, PredicateId, PredicateKind, Program, Type};
use tenet_reasoner::{Names, Seq, Time, Values};

use super::blocks::Blocks;
use super::image::{self, Bindings, Image, Item, Name, Nanoseconds, Place};
use super::{Fit, require};
use crate::agent::Cause;
use crate::tag::Tag;

/// No run gets near these, and below them no count can overflow.
const LARGEST_COUNT: u64 = 1 << 62;
const LARGEST_ROUND: u32 = 1 << 29;

pub(super) struct Reader<'a> {
    pub program: &'a Program,
    pub blocks: Blocks,
    /// No time in the image's past is later than this, and none in its future is earlier.
    pub present: Word,
    words: &'a Names,
    names: &'a [String],
    /// By name: the agent that has it.
    agents: Vec<Option<Word>>,
    files: BTreeMap<&'a str, u32>,
    events: BTreeMap<&'a str, EventId>,
    predicates: BTreeMap<&'a str, PredicateId>,
}

/// Values as they are read.
#[derive(Default)]
struct Lanes {
    words: Row,
    seqs: Vec<Seq>,
}

impl Lanes {
    fn into_values(mut self) -> Values {
        if !self.seqs.is_empty() {
            self.seqs.resize(self.words.len(), Seq::default());
        }
        Values::of(&self.words, &self.seqs)
    }
}

impl<'a> Reader<'a> {
    pub fn new(words: &'a Names, image: &'a Image) -> Self {
        let program = &*words.program;
        let stored =
            program.predicates.iter().zip(0..).filter(|(predicate, _)| {
                matches!(predicate.kind, PredicateKind::Fact | PredicateKind::Relation)
            });
        Reader {
            program,
            blocks: Blocks::of(program),
            present: image.now.max(image.last_round.time),
            words,
            names: &image.names,
            agents: image.names.iter().map(|name| words.roster().find(name)).collect(),
            files: program.sources.iter().map(|file| file.name.as_str()).zip(0..).collect(),
            events: program.events.iter().map(|event| &*event.name).zip(0..).collect(),
            predicates: stored.map(|(predicate, id)| (&*predicate.name, id)).collect(),
        }
    }

    pub fn text(&self, name: Name) -> Fit<&'a str> {
        self.names.get(name.0 as usize).map(String::as_str).ok_or_else(|| "a name is missing".into())
    }

    /// What `find` gives for a name, which is that of a `kind` of thing.
    pub fn look_up<T>(&self, kind: &str, name: Name, find: impl FnOnce(&str) -> Option<T>) -> Fit<T> {
        let text = self.text(name)?;
        find(text).ok_or_else(|| format!("the model has no {kind} `{text:.80}` where one is named"))
    }

    /// The place of a name among those of some declarations.
    pub fn position<'d>(
        &self,
        kind: &str,
        name: Name,
        mut declared: impl Iterator<Item = &'d ir::Name>,
    ) -> Fit<usize> {
        self.look_up(kind, name, |text| declared.position(|other| **other == *text))
    }

    pub fn agent(&self, name: Name) -> Fit<Word> {
        self.look_up("agent", name, |_| self.agents[name.0 as usize])
    }

    pub fn event(&self, event: &image::Event) -> Fit<(EventId, Values)> {
        let id = self.look_up("event", event.name, |text| self.events.get(text).copied())?;
        Ok((id, self.values(&self.program.events[id].fields, &event.fields)?))
    }

    /// One whose facts can be stored.
    pub fn predicate(&self, name: Name) -> Fit<PredicateId> {
        self.look_up("predicate", name, |text| self.predicates.get(text).copied())
    }

    pub fn span(&self, place: Place) -> Fit<Span> {
        let file = self.look_up("file", place.file, |text| self.files.get(text).copied())?;
        let span = Span { file, start: place.start, end: place.end };
        let is_there =
            self.program.sources.file(file).is_some_and(|file| file.text.get(span.range()).is_some());
        require(is_there, "a place lies outside its file").map(|()| span)
    }

    pub fn cause(&self, cause: image::Cause) -> Fit<Cause> {
        Ok(match cause {
            image::Cause::Declaration => Cause::Declaration,
            image::Cause::Condition => Cause::Condition,
            image::Cause::Command(place) => Cause::Command(self.span(place)?),
        })
    }

    pub fn past(&self, time: Nanoseconds) -> Fit<Word> {
        require((0..=self.present).contains(&time), "a time lies outside the run").map(|()| time)
    }

    pub fn round(&self, round: image::Round) -> Fit<Tag> {
        require(round.number < LARGEST_ROUND, "a round's number is too large")?;
        Ok(Tag { time: Time(self.past(round.time)?), phase: round.phase.into(), round: round.number })
    }

    pub fn values(&self, fields: &[Field], items: &[Item]) -> Fit<Values> {
        let mut lanes = Lanes::default();
        self.read_all(fields.iter().map(|field| &field.ty), items, &mut lanes)?;
        Ok(lanes.into_values())
    }

    pub fn fact(&self, predicate: PredicateId, fact: &image::Fact) -> Fit<(Values, Stamp)> {
        let stamp = Stamp {
            at: self.past(fact.at)?,
            from: self.agent(fact.from)?,
            until: fact.until.unwrap_or(FOREVER),
        };
        require(stamp.until >= self.present, "a fact is held after it has expired")?;
        Ok((self.values(&self.program.predicates[predicate].columns, &fact.columns)?, stamp))
    }

    /// Puts values in the order of their declarations. One that nothing declares any longer is left out.
    pub fn bindings<'t>(
        &self,
        declared: impl Iterator<Item = (&'t ir::Name, &'t Type)>,
        bindings: &Bindings,
    ) -> Fit<Values> {
        let (mut lanes, mut next) = (Lanes::default(), 0);
        for (name, ty) in declared {
            // Searching on from the last find is quick, and tells a local from the member that it hides.
            let found = (next..bindings.len())
                .chain(0..next)
                .find(|&index| self.text(bindings[index].0).is_ok_and(|text| *text == **name))
                .ok_or_else(|| format!("`{name}` has no value"))?;
            self.read_all([ty].into_iter(), &bindings[found].1, &mut lanes)
                .map_err(|cause| format!("in `{name}`, {cause}"))?;
            next = found + 1;
        }
        Ok(lanes.into_values())
    }

    fn read_all<'t>(
        &self,
        mut types: impl Iterator<Item = &'t Type>,
        mut items: &[Item],
        lanes: &mut Lanes,
    ) -> Fit<()> {
        types.try_for_each(|ty| self.read(ty, &mut items, lanes))?;
        require(items.is_empty(), "there are more values than places for them")
    }

    fn read(&self, ty: &Type, items: &mut &[Item], lanes: &mut Lanes) -> Fit<()> {
        let misfit = || format!("a value is not of type `{}`", self.program.type_name(ty));
        match ty {
            Type::Unit => Ok(()),
            Type::Vec => (0..3).try_for_each(|_| self.read(&Type::Float, items, lanes)),
            Type::Struct(id) => self.program.structs[*id]
                .fields
                .iter()
                .try_for_each(|field| self.read(&field.ty, items, lanes)),
            Type::Seq(element) => match items.split_off_first() {
                Some(&Item::Sequence(len)) if len <= items.len() as u64 => {
                    lanes.seqs.resize(lanes.words.len(), Seq::default());
                    lanes.seqs.push(self.sequence(element, len, items)?);
                    lanes.words.push(0);
                    Ok(())
                }
                _ => Err(misfit()),
            },
            _ => {
                let word = items.split_off_first().and_then(|&item| self.scalar(ty, item));
                word.map(|word| lanes.words.push(word)).ok_or_else(misfit)
            }
        }
    }

    fn sequence(&self, element: &Type, len: u64, items: &mut &[Item]) -> Fit<Seq> {
        let mut seq = Seq::default();
        for _ in 0..len {
            let mut lanes = Lanes::default();
            self.read(element, items, &mut lanes)?;
            let values = lanes.into_values();
            seq.push(values.words(), values.seqs());
        }
        Ok(seq)
    }

    fn scalar(&self, ty: &Type, item: Item) -> Option<Word> {
        match (ty, item) {
            (Type::Int, Item::Int(word)) | (Type::Time, Item::Time(word)) => Some(word),
            (Type::Float, Item::Float(number)) if number.is_finite() => Some(from_float(number)),
            (Type::Bool, Item::Bool(truth)) => Some(Word::from(truth)),
            (Type::Text, Item::Text(text)) => self.words.texts.word(self.text(text).ok()?),
            (Type::Enum(id), Item::Member(name)) => self
                .position("member", name, self.program.enums[*id].members.iter())
                .ok()
                .map(|at| at as Word),
            (Type::Agent(wanted), Item::Agent(name)) => self.agent(name).ok().filter(|&agent| {
                let types = self.words.roster().type_of(agent).zip(*wanted);
                types.is_none_or(|(actual, wanted)| self.program.is_subtype(actual, wanted))
            }),
            _ => None,
        }
    }
}

pub(super) fn count(count: u64) -> Fit<u64> {
    require(count < LARGEST_COUNT, "a count is too large").map(|()| count)
}

pub(super) fn duration(time: Nanoseconds) -> Fit<Word> {
    require(time >= 0, "a duration is negative").map(|()| time)
}

impl From<image::Phase> for ir::Phase {
    fn from(phase: image::Phase) -> Self {
        match phase {
            image::Phase::Pre => ir::Phase::Pre,
            image::Phase::Sim => ir::Phase::Sim,
            image::Phase::Post => ir::Phase::Post,
        }
    }
}
