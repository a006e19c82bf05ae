//! Turns literals into the links of a join.

use tenet_lang::ir::{Expr, Literal, LiteralKind, LocalId, Node};

use super::order::{Planner, reversed_alias};
use super::{GO_ON, Link, STOP};
use crate::compile::{Compiler, Operand};
use crate::fault::if_present;
use crate::host::Host;
use crate::machine::{Code, code};
use crate::shape::is_scalar;

/// What ends a join.
pub(super) enum Sink<'s, 'a, H> {
    /// Stops at the first solution.
    First,
    /// Adds the number of solutions to a slot. The join must give none twice.
    Count(usize),
    Custom(Build<'s, 'a, H>),
}

type Build<'s, 'a, H> = Box<dyn FnOnce(&mut Compiler<'a, H>) -> Code<H> + 's>;

impl<'a, H: Host> Compiler<'a, H> {
    /// `sorted` are variables of the planner's lead, whose rows then come in their order.
    pub(super) fn chain(
        &mut self,
        planner: Planner<'_>,
        sorted: &[LocalId],
        sink: Sink<'_, 'a, H>,
    ) -> Code<H> {
        self.scoped(|this| this.links(planner, sorted, sink))
    }

    fn links(&mut self, mut planner: Planner<'_>, sorted: &[LocalId], sink: Sink<'_, 'a, H>) -> Code<H> {
        let mut links: Vec<Link<H>> = Vec::new();
        let last = loop {
            let Some(literal) = planner.take() else { break self.sink(sink) };
            if let LiteralKind::Atom(atom) = &literal.kind {
                let is_lead = planner.lead.is_some_and(|lead| std::ptr::eq(lead, literal));
                let scan = self.scan(atom, &planner.unbound, if is_lead { sorted } else { &[] });
                let is_last = planner.waiting().next().is_none();
                match sink {
                    Sink::Count(total) if is_last && scan.takes_every_row() => break scan.count_into(total),
                    _ if is_lead => links.push(scan.link()),
                    _ => links.push(self.near_link(scan, atom, &planner)),
                }
            } else {
                let outer = self.enter_literal(literal);
                links.push(self.link(literal, &planner));
                self.leave_literal(outer);
            }
            planner.bind(literal);
        };
        links.into_iter().rev().fold(last, |next, link| link(next))
    }

    fn sink(&mut self, sink: Sink<'_, 'a, H>) -> Code<H> {
        match sink {
            Sink::First => code(|_, _| Ok(STOP)),
            Sink::Count(total) => code(move |m, _| {
                *m.word_mut(total) += 1;
                Ok(GO_ON)
            }),
            Sink::Custom(build) => build(self),
        }
    }

    /// The link of anything but an atom.
    pub(super) fn link(&mut self, literal: &Literal, planner: &Planner<'_>) -> Link<H> {
        if let Some((known, unknown)) = reversed_alias(literal, &planner.unbound) {
            let (from, to, shape) = (self.slots[known], self.slots[unknown], self.shape_of_locals(&[known]));
            return Box::new(move |next| {
                code(move |m, env| {
                    m.copy(to, from, &shape);
                    next(m, env)
                })
            });
        }
        match &literal.kind {
            LiteralKind::Test(test) => filter(self.test(test)),
            LiteralKind::Equal(local, value) if planner.is_bound(*local) => {
                filter(self.equals(*local, value))
            }
            LiteralKind::Equal(local, value) => self.binding(*local, value),
            LiteralKind::InRange { local, from, to, inclusive } => {
                self.range(*local, planner.is_bound(*local), [from, to], *inclusive)
            }
            LiteralKind::InSeq(local, seq) => self.membership(*local, planner.is_bound(*local), seq),
            LiteralKind::Or(branches) => self.alternatives(branches, planner),
            LiteralKind::Atom(_) => unreachable!("atoms are scanned"),
        }
    }

    fn equals(&mut self, local: LocalId, value: &Expr) -> Operand<H> {
        let slot = self.slots[local];
        if is_scalar(&value.ty) {
            let value = self.word(value);
            return Operand::Code(code(move |m, env| {
                Ok((if_present(value.get(m, env))? == Some(m.get(slot))).into())
            }));
        }
        let value = self.arguments([value]);
        Operand::Code(code(move |m, env| {
            let present = if_present(value.evaluate(m, env))?.is_some();
            Ok((present && value.values(m) == m.values_at(slot, &value.shape)).into())
        }))
    }

    fn binding(&mut self, local: LocalId, value: &Expr) -> Link<H> {
        let slot = self.slots[local];
        if !is_scalar(&value.ty) {
            let put = self.put(value, slot);
            return Box::new(|next| {
                code(move |m, env| if_present(put(m, env))?.map_or(Ok(GO_ON), |_| next(m, env)))
            });
        }
        let value = self.word(value);
        Box::new(move |next| {
            code(move |m, env| {
                let Some(word) = if_present(value.get(m, env))? else { return Ok(GO_ON) };
                m.set(slot, word);
                next(m, env)
            })
        })
    }

    fn range(&mut self, local: LocalId, is_bound: bool, ends: [&Expr; 2], inclusive: bool) -> Link<H> {
        let (slot, span, [from, to]) =
            (self.slots[local], ends[0].span.to(ends[1].span), ends.map(|end| self.word(end)));
        Box::new(move |next| {
            code(move |m, env| {
                let (Some(from), Some(to)) = (if_present(from.get(m, env))?, if_present(to.get(m, env))?)
                else {
                    return Ok(GO_ON);
                };
                let Some(last) = to.checked_sub((!inclusive).into()) else { return Ok(GO_ON) };
                if is_bound {
                    return if (from..=last).contains(&m.get(slot)) { next(m, env) } else { Ok(GO_ON) };
                }
                for number in from..=last {
                    m.count_turn(span)?;
                    m.effort += 1;
                    m.set(slot, number);
                    if next(m, env)? == STOP {
                        return Ok(STOP);
                    }
                }
                Ok(GO_ON)
            })
        })
    }

    fn membership(&mut self, local: LocalId, is_bound: bool, seq: &Expr) -> Link<H> {
        let (slot, shape, elements) =
            (self.slots[local], self.shape_of_locals(&[local]), self.elements(local, seq));
        Box::new(move |next| {
            code(move |m, env| {
                let Some(seq) = if_present(elements.evaluate(m, env))? else { return Ok(GO_ON) };
                let wanted = is_bound.then(|| m.values_at(slot, &shape));
                for index in 0..seq.len() {
                    m.effort += 1;
                    elements.bind(m, &seq, index);
                    match &wanted {
                        Some(wanted) if *wanted == m.values_at(slot, &shape) => return next(m, env),
                        None if next(m, env)? == STOP => return Ok(STOP),
                        _ => {}
                    }
                }
                wanted.iter().for_each(|wanted| m.put_values(slot, wanted));
                Ok(GO_ON)
            })
        })
    }

    /// Gives each distinct binding once, whichever branches find it.
    fn alternatives(&mut self, branches: &[Vec<Literal>], planner: &Planner<'_>) -> Link<H> {
        let mentions = |branch: &Vec<Literal>, local| {
            branch.iter().any(|literal| Node::Literal(literal).free_locals().contains(local))
        };
        let binds: Vec<LocalId> = planner
            .unbound
            .iter()
            .filter(|local| branches.iter().all(|branch| mentions(branch, local)))
            .copied()
            .collect();
        let planners =
            branches.iter().map(|branch| Planner::new(self.program, branch, planner.unbound.clone()));
        let planners: Vec<_> = planners.collect();
        if binds.is_empty() {
            let tests: Vec<_> =
                planners.into_iter().map(|planner| self.chain(planner, &[], Sink::First)).collect();
            return filter(Operand::Code(crate::compile::sequence(tests)));
        }
        let finder = self.finder(planners, &binds);
        Box::new(move |next| code(move |m, env| finder.each(m, env, |m| next(m, env))))
    }
}

fn filter<H: Host>(test: Operand<H>) -> Link<H> {
    Box::new(|next| code(move |m, env| if test.get(m, env)? != 0 { next(m, env) } else { Ok(GO_ON) }))
}

/// Moves the words of a row into the frame.
#[derive(Clone, Debug, Default)]
pub(super) struct Unpack {
    /// Each a place in the row and a slot.
    pub binds: Vec<(usize, usize)>,
    /// Places that must equal slots which have values already, or get them from this row.
    pub checks: Vec<(usize, usize)>,
}

impl Unpack {
    /// `slots` has, for each place in the row, its slot and whether that has a value.
    pub fn new(slots: impl IntoIterator<Item = Option<(usize, bool)>>) -> Self {
        let mut unpack = Unpack::default();
        for (place, slot) in slots.into_iter().enumerate() {
            let Some((slot, is_bound)) = slot else { continue };
            let is_known = is_bound || unpack.binds.iter().any(|(_, earlier)| *earlier == slot);
            if is_known { unpack.checks.push((place, slot)) } else { unpack.binds.push((place, slot)) }
        }
        unpack
    }

    /// Says whether the row fits.
    #[inline(always)]
    pub fn apply<H: Host>(&self, m: &mut crate::Machine<H>, row: &[tenet_kb::Word]) -> bool {
        for &(place, slot) in &self.binds {
            m.set(slot, row[place]);
        }
        for &(place, slot) in &self.checks {
            if m.get(slot) != row[place] {
                return false;
            }
        }
        true
    }
}
