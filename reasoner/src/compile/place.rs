//! Places: a local, an attribute or a constant, under any number of fields and indexes.

use smallvec::SmallVec;
use tenet_kb::{Row, Word};
use tenet_lang::Span;
use tenet_lang::ir::{AgentTypeId, AttributeId, Expr, ExprKind, Type};

use super::{Compiler, Operand, computed};
use crate::bits::Bits;
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::machine::{Code, Env, Machine, code};
use crate::mind::Appearance;
use crate::roster::NONE;
use crate::seq::Seq;
use crate::shape::Shape;
use crate::values::Values;
use crate::watch::Lens;

pub(super) struct Place<H> {
    pub root: Root<H>,
    pub offset: usize,
    pub path: Vec<Hop<H>>,
}

pub(super) enum Root<H> {
    /// With the code that puts the value there, if it is a temporary.
    Frame(Option<Code<H>>),
    Attributes,
    Constant(Values),
    Seen {
        agent: Operand<H>,
        types: Bits,
        span: Span,
    },
}

/// A step into an element of a sequence.
pub(super) struct Hop<H> {
    pub index: Operand<H>,
    stride: usize,
    offset: usize,
    span: Span,
}

/// The evaluated parts of a place.
pub(super) struct Address {
    agent: Word,
    indexes: SmallVec<[Word; 2]>,
}

/// What holds a value that has been found.
#[derive(Clone, Copy)]
enum Holder<'a, H> {
    Frame(&'a Machine<H>),
    Values(&'a Values),
    Elements(&'a Seq),
}

impl<'a, H: Host> Holder<'a, H> {
    #[inline(always)]
    fn word(&self, place: usize) -> Word {
        match self {
            Holder::Frame(m) => m.get(place),
            Holder::Values(values) => values.words()[place],
            Holder::Elements(seq) => seq.word(place),
        }
    }

    #[inline(always)]
    fn seq(&self, place: usize) -> &'a Seq {
        match *self {
            Holder::Frame(m) => m.seq(place),
            Holder::Values(values) => values.seq(place),
            Holder::Elements(seq) => seq.seq(place),
        }
    }
}

pub(super) fn root_of(place: &Expr) -> &Expr {
    match &place.kind {
        ExprKind::Field(inner, _) | ExprKind::Index(inner, _) => root_of(inner),
        _ => place,
    }
}

impl<H> Hop<H> {
    /// Where the value starts among the elements' places.
    #[inline(always)]
    pub fn within(&self, seq: &Seq, index: Word) -> Outcome<usize> {
        if (index as usize) < seq.len() {
            Ok(index as usize * self.stride + self.offset)
        } else {
            Err(out_of_range(index, seq.len(), self.span))
        }
    }
}

#[cold]
fn out_of_range(index: Word, len: usize, span: Span) -> Fault {
    Fault::new(format!("index {index} is out of range for a sequence of length {len}"), span)
}

impl<H: Host> Place<H> {
    #[inline(always)]
    pub fn address(&self, m: &mut Machine<H>, env: &Env<H>) -> Outcome<Address> {
        let mut address = Address { agent: NONE, indexes: SmallVec::new() };
        match &self.root {
            Root::Frame(Some(put)) => _ = put(m, env)?,
            Root::Seen { agent, .. } => {
                address.agent = agent.get(m, env)?;
                m.note_sighting(address.agent, env);
            }
            Root::Frame(None) | Root::Attributes | Root::Constant(_) => {}
        }
        for hop in &self.path {
            address.indexes.push(hop.index.get(m, env)?);
        }
        Ok(address)
    }

    #[inline(always)]
    fn find<'m>(&'m self, m: &'m Machine<H>, env: &Env<H>, at: &Address) -> Outcome<(Holder<'m, H>, usize)> {
        let mut holder = match &self.root {
            Root::Frame(_) => Holder::Frame(m),
            Root::Attributes => Holder::Values(&m.host.mind().appearance.attributes),
            Root::Constant(values) => Holder::Values(values),
            Root::Seen { types, span, .. } => {
                Holder::Values(&m.sight_of(at.agent, types, env, *span)?.attributes)
            }
        };
        let mut place = self.offset;
        for (hop, &index) in self.path.iter().zip(&at.indexes) {
            let seq = holder.seq(place);
            (holder, place) = (Holder::Elements(seq), hop.within(seq, index)?);
        }
        Ok((holder, place))
    }

    /// Finds the sequence here, to change it. The place is a local or an attribute.
    #[inline(always)]
    pub fn open_seq<'m>(&self, m: &'m mut Machine<H>, env: &Env<H>) -> Outcome<&'m mut Seq> {
        if self.path.is_empty() { Ok(self.root_seq(m, 0)) } else { self.open_inner_seq(m, env) }
    }

    #[inline(never)]
    fn open_inner_seq<'m>(&self, m: &'m mut Machine<H>, env: &Env<H>) -> Outcome<&'m mut Seq> {
        let address = self.address(m, env)?;
        self.seq_mut(m, &address, 0)
    }

    /// Finds the word here, to change it.
    #[inline(always)]
    pub fn open_word<'m>(&self, m: &'m mut Machine<H>, env: &Env<H>) -> Outcome<&'m mut Word> {
        if let [hop] = &self.path[..] {
            let index = hop.index.get(m, env)?;
            let seq = self.root_seq(m, 0);
            return Ok(seq.word_mut(hop.within(seq, index)?));
        }
        let address = self.address(m, env)?;
        self.word_mut(m, &address, 0)
    }

    /// The sequence `extra` places into the value. The place is a local or an attribute.
    #[inline(always)]
    pub fn seq_mut<'m>(&self, m: &'m mut Machine<H>, at: &Address, extra: usize) -> Outcome<&'m mut Seq> {
        Ok(match self.innermost(m, at)? {
            Ok((seq, place)) => seq.seq_mut(place + extra),
            Err(m) => self.root_seq(m, extra),
        })
    }

    #[inline(always)]
    pub fn word_mut<'m>(&self, m: &'m mut Machine<H>, at: &Address, extra: usize) -> Outcome<&'m mut Word> {
        Ok(match self.innermost(m, at)? {
            Ok((seq, place)) => seq.word_mut(place + extra),
            Err(m) => self.root_word(m, extra),
        })
    }

    /// The sequence that holds the value and the place there, or the machine back if no sequence does.
    #[inline(always)]
    fn innermost<'m>(&self, m: &'m mut Machine<H>, at: &Address) -> Outcome<Innermost<'m, H>> {
        let Some((first, rest)) = self.path.split_first() else { return Ok(Err(m)) };
        let mut seq = self.root_seq(m, 0);
        let mut place = first.within(seq, at.indexes[0])?;
        for (hop, &index) in rest.iter().zip(&at.indexes[1..]) {
            seq = seq.seq_mut(place);
            place = hop.within(seq, index)?;
        }
        Ok(Ok((seq, place)))
    }

    #[inline(always)]
    pub fn root_word<'m>(&self, m: &'m mut Machine<H>, extra: usize) -> &'m mut Word {
        match self.root {
            Root::Attributes => &mut m.host.mind_mut().appearance.attributes.words_mut()[self.offset + extra],
            _ => m.word_mut(self.offset + extra),
        }
    }

    #[inline(always)]
    fn root_seq<'m>(&self, m: &'m mut Machine<H>, extra: usize) -> &'m mut Seq {
        match self.root {
            Root::Attributes => m.host.mind_mut().appearance.attributes.seq_mut(self.offset + extra),
            _ => m.seq_mut(self.offset + extra),
        }
    }

    pub fn into_word(mut self) -> Operand<H> {
        let offset = self.offset;
        match (&self.root, self.path.len()) {
            (Root::Frame(None), 0) => Operand::Slot(offset),
            (Root::Attributes, 0) => Operand::Attribute(offset),
            (Root::Constant(values), 0) => Operand::Constant(values.words()[offset]),
            (Root::Attributes, 1) => {
                let hop = self.path.remove(0);
                computed(move |m, env| {
                    let index = hop.index.get(m, env)?;
                    let seq = m.host.mind().appearance.attributes.seq(offset);
                    Ok(seq.word(hop.within(seq, index)?))
                })
            }
            _ => computed(move |m, env| {
                let address = self.address(m, env)?;
                self.find(m, env, &address).map(|(holder, place)| holder.word(place))
            }),
        }
    }

    /// Code that gives something about the sequence here, without copying it.
    pub fn inspect(self, look: impl Fn(&Seq, &Machine<H>) -> Word + Send + Sync + 'static) -> Code<H> {
        if let (Root::Attributes, []) = (&self.root, &self.path[..]) {
            return code::<H>(move |m, _| Ok(look(m.host.mind().appearance.attributes.seq(self.offset), m)));
        }
        code(move |m, env| {
            let address = self.address(m, env)?;
            self.find(m, env, &address).map(|(holder, place)| look(holder.seq(place), m))
        })
    }

    pub fn copy_to(self, to: usize, shape: Shape) -> Code<H> {
        if matches!(self.root, Root::Frame(None)) && self.path.is_empty() {
            return code(move |m, _| {
                m.copy(to, self.offset, &shape);
                Ok(0)
            });
        }
        code(move |m, env| {
            let address = self.address(m, env)?;
            let (holder, place) = self.find(m, env, &address)?;
            if shape.width == 3 && shape.seqs.is_empty() {
                let words = [0, 1, 2].map(|extra| holder.word(place + extra));
                (0..3).for_each(|extra| m.set(to + extra, words[extra]));
                return Ok(0);
            }
            let words: Row = (0..shape.width).map(|extra| holder.word(place + extra)).collect();
            let seqs: SmallVec<[Seq; 2]> =
                shape.seqs.iter().map(|extra| holder.seq(place + extra).clone()).collect();
            words.iter().enumerate().for_each(|(extra, word)| m.set(to + extra, *word));
            shape.seqs.iter().zip(seqs).for_each(|(extra, seq)| *m.seq_mut(to + extra) = seq);
            Ok(0)
        })
    }
}

type Innermost<'m, H> = Result<(&'m mut Seq, usize), &'m mut Machine<H>>;

impl<H: Host> Machine<H> {
    /// How an agent of one of these types looks to the world's sight.
    #[inline]
    pub(super) fn sight_of(
        &self,
        agent: Word,
        types: &Bits,
        env: &Env<H>,
        span: Span,
    ) -> Outcome<&Appearance> {
        let earlier = env.past.is_some_and(|past| past.earlier_sightings);
        match self.host.sight(agent, earlier) {
            Some(appearance) if types.contains(appearance.agent_type) => Ok(appearance),
            found => Err(unseen(&env.library.names.roster().name(agent), agent, found.is_some(), span)),
        }
    }

    #[inline]
    pub(super) fn note_sighting(&mut self, agent: Word, env: &Env<H>) {
        if self.watching.is_some() {
            self.note_watch(Lens::Appearance, &[agent], env);
        }
    }
}

#[cold]
fn unseen(name: &str, agent: Word, alive: bool, span: Span) -> Fault {
    let reason = match (agent, alive) {
        (NONE, _) => "this is `none`, which has no attributes or functions".into(),
        (_, false) => format!("`{name}` is not alive, so its attributes and functions cannot be read"),
        (_, true) => format!("`{name}` is not of the type that has this"),
    };
    Fault::absence(reason, span)
}

impl<H: Host> Compiler<'_, H> {
    /// Anything that is not a place is put into a temporary, which is one.
    pub(super) fn place(&mut self, expr: &Expr) -> Place<H> {
        let at = |root, offset| Place { root, offset, path: Vec::new() };
        match &expr.kind {
            ExprKind::Local(local) => at(Root::Frame(None), self.slots[*local]),
            ExprKind::Global(global) => at(Root::Constant(self.library.global(*global).clone()), 0),
            ExprKind::Attribute(attribute) if self.mode.visiting => {
                self.seen(computed(|m, _| Ok(m.subject)), self.mode.agent_type, *attribute, expr.span)
            }
            ExprKind::Attribute(attribute) => at(Root::Attributes, self.theory.attribute_offsets[*attribute]),
            ExprKind::Seen(agent, attribute) => {
                let agent_type =
                    if let Type::Agent(Some(id)) = agent.ty { id } else { tenet_lang::ir::WORLD };
                let agent = self.word(agent);
                self.seen(agent, agent_type, *attribute, expr.span)
            }
            ExprKind::Field(inner, field) => {
                let mut place = super::deeper(|| self.place(inner));
                *place.path.last_mut().map_or(&mut place.offset, |hop| &mut hop.offset) += match &inner.ty {
                    Type::Struct(id) => {
                        self.program.fields_width(&self.program.structs[*id].fields[..*field])
                    }
                    _ => *field,
                };
                place
            }
            ExprKind::Index(inner, index) => {
                let mut place = super::deeper(|| self.place(inner));
                let (index, stride) = (self.word(index), self.program.width(&expr.ty));
                place.path.push(Hop { index, stride, offset: 0, span: expr.span });
                place
            }
            _ => {
                let slot = self.temp(self.program.width(&expr.ty));
                at(Root::Frame(Some(self.put(expr, slot))), slot)
            }
        }
    }

    fn seen(
        &self,
        agent: Operand<H>,
        agent_type: AgentTypeId,
        attribute: AttributeId,
        span: Span,
    ) -> Place<H> {
        let offset = self.library.theory(agent_type).attribute_offsets[attribute];
        Place { root: Root::Seen { agent, types: self.subtypes(agent_type), span }, offset, path: Vec::new() }
    }

    pub(super) fn subtypes(&self, wide: AgentTypeId) -> Bits {
        (0..self.program.agent_types.len()).filter(|&narrow| self.program.is_subtype(narrow, wide)).collect()
    }
}
