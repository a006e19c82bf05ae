//! Changing places: assignment, `push` and `pop`.

use smallvec::SmallVec;
use tenet_kb::Row;
use tenet_lang::Span;
use tenet_lang::ir::{BinaryOp, Expr, ExprKind, Type};

use super::arithmetic::{add_overflow, arithmetic};
use super::place::{Place, Root, root_of};
use super::wide::vec_arithmetic;
use super::{Compiler, NEXT, Operand};
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::machine::{Code, Machine, code};
use crate::seq::Seq;
use crate::shape::{Shape, is_scalar};
use crate::theory::StratumId;

/// Who must hear of a change to an attribute.
struct Listeners {
    strata: Vec<StratumId>,
    the_world: bool,
}

#[inline(always)]
fn notify<H: Host>(listeners: &Option<Listeners>, m: &mut Machine<H>) {
    if let Some(Listeners { strata, the_world }) = listeners {
        m.appearance_changed |= the_world;
        m.work().redo(strata);
    }
}

impl<H: Host> Compiler<'_, H> {
    pub(super) fn assign(
        &mut self,
        target: &Expr,
        op: Option<BinaryOp>,
        value: &Expr,
        span: Span,
    ) -> Code<H> {
        match op {
            Some(op) => self.update(target, op, value, span),
            None if is_scalar(&target.ty) => {
                let value = self.word(value);
                let place = self.place(target);
                self.write_word(target, place, value)
            }
            None => {
                let slot = self.temp(self.program.width(&target.ty));
                let put = self.put(value, slot);
                let place = self.place(target);
                self.write_wide(target, place, put, slot)
            }
        }
    }

    /// `target op= value`. The value is evaluated first, and each index once.
    fn update(&mut self, target: &Expr, op: BinaryOp, value: &Expr, span: Span) -> Code<H> {
        let is_plain = matches!(target.kind, ExprKind::Local(_) | ExprKind::Attribute(_));
        let is_count = op == BinaryOp::Add && matches!(target.ty, Type::Int | Type::Time);
        if is_plain && is_count && self.listeners(target).is_none() {
            let (value, place, ty) = (self.word(value), self.place(target), target.ty.clone());
            if let (Operand::Constant(step), Root::Attributes) = (&value, &place.root) {
                let (step, offset) = (*step, place.offset);
                return code::<H>(move |m, _| {
                    let word = &mut m.host.mind_mut().appearance.attributes.words_mut()[offset];
                    *word = word.checked_add(step).ok_or_else(|| add_overflow(&ty, *word, step, span))?;
                    Ok(NEXT)
                });
            }
            return code(move |m, env| {
                let step = value.get(m, env)?;
                let word = place.root_word(m, 0);
                *word = word.checked_add(step).ok_or_else(|| add_overflow(&ty, *word, step, span))?;
                Ok(NEXT)
            });
        }
        let operand = self.temp(self.program.width(&value.ty));
        let mut steps = vec![self.put(value, operand)];
        let indexes = self.temp(depth_of(target));
        let (mut read, mut write) = (self.place(target), self.place(target));
        for (slot, (read, write)) in (indexes..).zip(read.path.iter_mut().zip(&mut write.path)) {
            let index = std::mem::replace(&mut read.index, Operand::Slot(slot));
            write.index = Operand::Slot(slot);
            steps.push(code(move |m, env| index.get(m, env).map(|index| m.set(slot, index)).map(|()| NEXT)));
        }
        let store = if target.ty == Type::Vec {
            let slot = self.temp(3);
            steps.push(read.copy_to(slot, self.shape(&Type::Vec)));
            self.write_wide(
                target,
                write,
                vec_arithmetic(op, (slot, &target.ty), (operand, &value.ty), slot, span),
                slot,
            )
        } else {
            let result =
                arithmetic(op, (read.into_word(), &target.ty), (Operand::Slot(operand), &value.ty), span);
            self.write_word(target, write, result)
        };
        steps.push(store);
        super::statement::sequence(steps)
    }

    fn write_word(&mut self, target: &Expr, place: Place<H>, value: Operand<H>) -> Code<H> {
        match (self.listeners(target), &place.root, place.path.is_empty()) {
            (None, Root::Frame(_), true) => code(move |m, env| {
                let word = value.get(m, env)?;
                m.set(place.offset, word);
                Ok(NEXT)
            }),
            (None, _, true) => code(move |m, env| {
                *place.root_word(m, 0) = value.get(m, env)?;
                Ok(NEXT)
            }),
            (listeners, ..) => code(move |m, env| {
                let word = value.get(m, env)?;
                if std::mem::replace(place.open_word(m, env)?, word) != word {
                    notify(&listeners, m);
                }
                Ok(NEXT)
            }),
        }
    }

    /// Runs `put`, and moves what it leaves at `slot` to the place.
    fn write_wide(&mut self, target: &Expr, place: Place<H>, put: Code<H>, slot: usize) -> Code<H> {
        let (listeners, shape) = (self.listeners(target), self.shape(&target.ty));
        code(move |m, env| {
            put(m, env)?;
            let address = place.address(m, env)?;
            let mut changed = !shape.seqs.is_empty();
            for extra in 0..shape.width {
                let word = m.get(slot + extra);
                changed |= std::mem::replace(place.word_mut(m, &address, extra)?, word) != word;
            }
            for &extra in &shape.seqs {
                let seq = std::mem::take(m.seq_mut(slot + extra));
                *place.seq_mut(m, &address, extra)? = seq;
            }
            if changed {
                notify(&listeners, m);
            }
            Ok(NEXT)
        })
    }

    pub(super) fn push(&mut self, target: &Expr, value: &Expr, span: Span) -> Code<H> {
        let listeners = self.listeners(target);
        let has_room = move |seq: &Seq, limit: usize| {
            if seq.size() < limit { Ok(()) } else { Err(too_long(limit, span)) }
        };
        if is_scalar(&value.ty) {
            let (value, place) = (self.word(value), self.place(target));
            return code(move |m, env| {
                let (word, limit) = (value.get(m, env)?, m.limits.sequence_size);
                let seq = place.open_seq(m, env)?;
                has_room(seq, limit)?;
                seq.push(&[word], &[]);
                notify(&listeners, m);
                Ok(NEXT)
            });
        }
        let (element, place) = (self.arguments([value]), self.place(target));
        code(move |m, env| {
            element.evaluate(m, env)?;
            let (element, limit) = (element.values(m), m.limits.sequence_size);
            let seq = place.open_seq(m, env)?;
            has_room(seq, limit)?;
            seq.push(element.words(), element.seqs());
            notify(&listeners, m);
            Ok(NEXT)
        })
    }

    pub(super) fn pop_word(&mut self, target: &Expr, span: Span) -> Code<H> {
        let (place, listeners) = (self.place(target), self.listeners(target));
        code(move |m, env| {
            let mut word = [0];
            nonempty(place.open_seq(m, env)?, span)?.pop(&mut word, &mut []);
            notify(&listeners, m);
            Ok(word[0])
        })
    }

    /// Moves the first element to the slot `to`.
    pub(super) fn pop(&mut self, target: &Expr, element: Shape, to: usize, span: Span) -> Code<H> {
        let (place, listeners) = (self.place(target), self.listeners(target));
        code(move |m, env| {
            let mut words = Row::from_elem(0, element.width);
            let boxed = if element.seqs.is_empty() { 0 } else { element.width };
            let mut seqs = SmallVec::<[Seq; 2]>::from_elem(Seq::default(), boxed);
            nonempty(place.open_seq(m, env)?, span)?.pop(&mut words, &mut seqs);
            words.iter().enumerate().for_each(|(extra, word)| m.set(to + extra, *word));
            seqs.into_iter().enumerate().for_each(|(extra, seq)| *m.seq_mut(to + extra) = seq);
            notify(&listeners, m);
            Ok(NEXT)
        })
    }

    fn listeners(&self, target: &Expr) -> Option<Listeners> {
        let ExprKind::Attribute(attribute) = root_of(target).kind else { return None };
        let strata = self.theory.attribute_readers[attribute].clone();
        let the_world = self.program.agent_types[self.mode.agent_type].usage.seen.contains(&attribute);
        (the_world || !strata.is_empty()).then_some(Listeners { strata, the_world })
    }
}

#[inline(always)]
fn nonempty(seq: &mut Seq, span: Span) -> Outcome<&mut Seq> {
    if seq.is_empty() { Err(Fault::new("cannot pop from an empty sequence", span)) } else { Ok(seq) }
}

/// How many indexes a place has.
fn depth_of(place: &Expr) -> usize {
    match &place.kind {
        ExprKind::Field(inner, _) => depth_of(inner),
        ExprKind::Index(inner, _) => 1 + depth_of(inner),
        _ => 0,
    }
}

#[cold]
pub(super) fn too_long(limit: usize, span: Span) -> Fault {
    Fault::new(format!("this sequence would hold over {limit} numbers, which is the limit"), span)
}
