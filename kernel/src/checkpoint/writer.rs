//! From words, ids and spans to an image's names and items.

use rustc_hash::FxHashMap;
use tenet_kb::{FOREVER, Stamp, Word, to_float};
use tenet_lang::Span;
use tenet_lang::ir::{self, Field, PredicateId, Program, Type};
use tenet_reasoner::{Names, Seq, Values};

use super::blocks::Blocks;
use super::image::{self, Bindings, Item, Items, Name, Place};
use crate::agent::Cause;
use crate::tag::Tag;

pub(super) struct Writer<'a> {
    pub program: &'a Program,
    pub blocks: Blocks,
    words: &'a Names,
    pub names: Vec<String>,
    by_text: FxHashMap<String, Name>,
    by_agent: FxHashMap<Word, Name>,
}

/// Flattened values, by place.
type Lanes<'v> = &'v dyn Fn(usize) -> (Word, &'v Seq);

impl<'a> Writer<'a> {
    pub fn new(words: &'a Names) -> Self {
        let (program, by_text, by_agent) = (&*words.program, FxHashMap::default(), FxHashMap::default());
        Writer { program, blocks: Blocks::of(program), words, names: Vec::new(), by_text, by_agent }
    }

    pub fn name(&mut self, text: &str) -> Name {
        if let Some(&name) = self.by_text.get(text) {
            return name;
        }
        let name = Name(self.names.len() as u32);
        self.names.push(text.into());
        self.by_text.insert(text.into(), name);
        name
    }

    pub fn agent_name(&mut self, agent: Word) -> Name {
        if let Some(&name) = self.by_agent.get(&agent) {
            return name;
        }
        let name = self.name(&self.words.roster().name(agent));
        self.by_agent.insert(agent, name);
        name
    }

    pub fn place(&mut self, span: Span) -> Place {
        let file = self.program.sources.file(span.file).map_or("", |file| &file.name);
        Place { file: self.name(file), start: span.start, end: span.end }
    }

    pub fn cause(&mut self, cause: Cause) -> image::Cause {
        match cause {
            Cause::Declaration => image::Cause::Declaration,
            Cause::Condition => image::Cause::Condition,
            Cause::Command(span) => image::Cause::Command(self.place(span)),
        }
    }

    pub fn items(&mut self, fields: &[Field], values: &Values) -> Items {
        let (mut items, mut place) = (Items::with_capacity(values.len()), 0);
        for field in fields {
            self.write(&field.ty, &|at| (values.words()[at], values.seq(at)), &mut place, &mut items);
        }
        items
    }

    /// A stored row, with its stamp.
    pub fn fact(&mut self, predicate: PredicateId, row: &[Word]) -> image::Fact {
        let (fact, Stamp { at, from, until }) = Stamp::split(row);
        let columns = self.items(&self.program.predicates[predicate].columns, &Values::of_words(fact));
        image::Fact { columns, at, from: self.agent_name(from), until: (until != FOREVER).then_some(until) }
    }

    /// The items of the value at `place`, which moves past it.
    pub fn items_at(&mut self, ty: &Type, values: &Values, place: &mut usize) -> Items {
        let mut items = Items::with_capacity(1);
        self.write(ty, &|at| (values.words()[at], values.seq(at)), place, &mut items);
        items
    }

    pub fn bindings<'t>(
        &mut self,
        declared: impl Iterator<Item = (&'t ir::Name, &'t Type)>,
        values: &Values,
    ) -> Bindings {
        let mut place = 0;
        declared.map(|(name, ty)| (self.name(name), self.items_at(ty, values, &mut place))).collect()
    }

    fn write(&mut self, ty: &Type, lanes: Lanes<'_>, place: &mut usize, items: &mut Items) {
        let program = self.program;
        let mut next = || {
            *place += 1;
            lanes(*place - 1)
        };
        match ty {
            Type::Unit => {}
            Type::Int => items.push(Item::Int(next().0)),
            Type::Float => items.push(Item::Float(to_float(next().0))),
            Type::Time => items.push(Item::Time(next().0)),
            Type::Bool => items.push(Item::Bool(next().0 != 0)),
            Type::Text => items.push(Item::Text(self.name(&self.words.texts.text(next().0)))),
            Type::Enum(id) => {
                items.push(Item::Member(self.name(&program.enums[*id].members[next().0 as usize])))
            }
            Type::Agent(_) => items.push(Item::Agent(self.agent_name(next().0))),
            Type::Vec => (0..3).for_each(|_| self.write(&Type::Float, lanes, place, items)),
            Type::Struct(id) => program.structs[*id]
                .fields
                .iter()
                .for_each(|field| self.write(&field.ty, lanes, place, items)),
            Type::Seq(element) => {
                let (seq, mut place) = (next().1, 0);
                items.push(Item::Sequence(seq.len() as u64));
                for _ in 0..seq.len() {
                    self.write(element, &|at| (seq.word(at), seq.seq(at)), &mut place, items);
                }
            }
        }
    }
}

impl From<ir::Phase> for image::Phase {
    fn from(phase: ir::Phase) -> Self {
        match phase {
            ir::Phase::Pre => image::Phase::Pre,
            ir::Phase::Sim => image::Phase::Sim,
            ir::Phase::Post => image::Phase::Post,
        }
    }
}

impl From<Tag> for image::Round {
    fn from(tag: Tag) -> Self {
        image::Round { time: tag.time.0, phase: tag.phase.into(), number: tag.round }
    }
}
