//! Blocks, branches and loops.

use tenet_kb::Word;
use tenet_lang::Span;
use tenet_lang::ir::{Expr, Guard, Literal, LiteralKind, LocalId, Search, Stmt, StmtKind};

use super::{BREAK, CONTINUE, Compiler, NEXT, Operand, RETURN};
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::machine::{Code, Env, Machine, code};
use crate::shape::is_scalar;
use crate::toil::Toil;

/// Runs steps until one changes the flow.
pub(crate) fn sequence<H: Host>(steps: Vec<Code<H>>) -> Code<H> {
    fn unrolled<H: Host, const N: usize>(steps: [Code<H>; N]) -> Code<H> {
        code(move |m, env| run_steps(&steps, m, env))
    }
    let few = <[_; 1]>::try_from(steps).map(|[only]| only);
    let few = few.or_else(|steps| <[_; 2]>::try_from(steps).map(unrolled));
    let few = few.or_else(|steps| <[_; 3]>::try_from(steps).map(unrolled));
    few.unwrap_or_else(|steps| code(move |m, env| run_steps(&steps, m, env)))
}

#[inline(always)]
fn run_steps<H: Host>(steps: &[Code<H>], m: &mut Machine<H>, env: &Env<H>) -> Outcome {
    let Some((last, rest)) = steps.split_last() else { return Ok(NEXT) };
    for step in rest {
        let flow = step(m, env)?;
        if flow != NEXT {
            return Ok(flow);
        }
    }
    last(m, env)
}

/// The bool that is all of a search.
fn lone_test(search: &Search) -> Option<&Expr> {
    match &search.condition.literals[..] {
        [Literal { kind: LiteralKind::Test(test), .. }] if search.by.is_empty() => Some(test),
        _ => None,
    }
}

/// The body of a loop.
struct Body<H> {
    block: Code<H>,
    span: Span,
}

impl<H: Host> Body<H> {
    /// The flow with which the loop ends, if it does.
    #[inline(always)]
    fn turn(&self, m: &mut Machine<H>, env: &Env<H>) -> Outcome<Option<Word>> {
        m.count_turn(self.span)?;
        Ok(match (self.block)(m, env)? {
            NEXT | CONTINUE => None,
            BREAK => Some(NEXT),
            flow => Some(flow),
        })
    }
}

impl<H: Host> Compiler<'_, H> {
    pub fn block(&mut self, block: &[Stmt]) -> Code<H> {
        sequence(block.iter().map(|stmt| self.scoped(|this| this.statement(stmt))).collect())
    }

    fn statement(&mut self, stmt: &Stmt) -> Code<H> {
        use StmtKind::*;
        let span = stmt.span;
        match &stmt.kind {
            Assign { place, op, value } => self.assign(place, *op, value, span),
            Expr(expr) if is_scalar(&expr.ty) => {
                let value = self.word(expr);
                match value {
                    // These give `NEXT` as they are.
                    Operand::Code(run) if expr.ty == tenet_lang::ir::Type::Unit => run,
                    value => code(move |m, env| value.get(m, env).map(|_| NEXT)),
                }
            }
            Expr(expr) => {
                let slot = self.temp(self.program.width(&expr.ty));
                self.put(expr, slot)
            }
            If { arms, otherwise } => self.branch(arms, otherwise),
            While(guard, body) => {
                let (guard, body) = (self.guard(guard), self.body(body, span));
                code(move |m, env| {
                    let mut toil = Toil::so_far(m);
                    while guard.get(m, env)? != 0 {
                        toil.charge(m);
                        if let Some(flow) = body.turn(m, env)? {
                            return Ok(flow);
                        }
                    }
                    Ok(NEXT)
                })
            }
            For(search, body) => self.for_solutions(search, body, span),
            ForRange { local, from, to, inclusive, body } => {
                self.for_range(*local, [from, to], *inclusive, body, span)
            }
            ForSeq { local, seq, body } => self.for_elements(*local, seq, body, span),
            Return(None) => code(|_, _| Ok(RETURN)),
            Return(Some(value)) => {
                let put = self.put(value, self.result);
                code(move |m, env| put(m, env).map(|_| RETURN))
            }
            Break => code(|_, _| Ok(BREAK)),
            Continue => code(|_, _| Ok(CONTINUE)),
            Die => code(move |_, _| Err(Fault::death(span))),
            _ => self.effect(stmt),
        }
    }

    fn guard(&mut self, guard: &Guard) -> Operand<H> {
        match guard {
            Guard::Bool(test) => self.test(test),
            Guard::First(search) if let Some(test) = lone_test(search) => self.test(test),
            Guard::First(search) => Operand::Code(self.first(search)),
        }
    }

    fn body(&mut self, block: &[Stmt], span: Span) -> Body<H> {
        Body { block: self.block(block), span }
    }

    fn branch(&mut self, arms: &[(Guard, Vec<Stmt>)], otherwise: &[Stmt]) -> Code<H> {
        let mut arms: Vec<_> =
            arms.iter().map(|(guard, block)| (self.guard(guard), self.block(block))).collect();
        if otherwise.is_empty() && arms.len() == 1 {
            let (guard, block) = arms.remove(0);
            return code(move |m, env| if guard.get(m, env)? != 0 { block(m, env) } else { Ok(NEXT) });
        }
        let otherwise = self.block(otherwise);
        code(move |m, env| {
            for (guard, block) in &arms {
                if guard.get(m, env)? != 0 {
                    return block(m, env);
                }
            }
            otherwise(m, env)
        })
    }

    fn for_solutions(&mut self, search: &Search, body: &[Stmt], span: Span) -> Code<H> {
        let (finder, body) = (self.all(search), self.body(body, span));
        code(move |m, env| {
            let turn = |m: &mut Machine<H>| Ok(body.turn(m, env)?.map_or(NEXT, |flow| flow.max(BREAK)));
            finder.each(m, env, turn).map(|flow| if flow == BREAK { NEXT } else { flow })
        })
    }

    fn for_range(
        &mut self,
        local: LocalId,
        ends: [&Expr; 2],
        inclusive: bool,
        body: &[Stmt],
        span: Span,
    ) -> Code<H> {
        let (slot, [from, to], body) =
            (self.slots[local], ends.map(|end| self.word(end)), self.body(body, span));
        code(move |m, env| {
            let (from, to) = (from.get(m, env)?, to.get(m, env)?);
            for counter in (from..to).chain((inclusive && from <= to).then_some(to)) {
                m.set(slot, counter);
                if let Some(flow) = body.turn(m, env)? {
                    return Ok(flow);
                }
            }
            Ok(NEXT)
        })
    }

    fn for_elements(&mut self, local: LocalId, seq: &Expr, body: &[Stmt], span: Span) -> Code<H> {
        let (elements, body) = (self.elements(local, seq), self.body(body, span));
        code(move |m, env| {
            let seq = elements.evaluate(m, env)?;
            for index in 0..seq.len() {
                elements.bind(m, &seq, index);
                if let Some(flow) = body.turn(m, env)? {
                    return Ok(flow);
                }
            }
            Ok(NEXT)
        })
    }

    /// A sequence whose elements go into a local in turn.
    pub fn elements(&mut self, local: LocalId, seq: &Expr) -> Elements<H> {
        let source = self.temp(1);
        Elements {
            put: self.put(seq, source),
            source,
            slot: self.slots[local],
            shape: self.shape_of_locals(&[local]),
        }
    }
}

pub(crate) struct Elements<H> {
    put: Code<H>,
    source: usize,
    slot: usize,
    shape: crate::shape::Shape,
}

impl<H: Host> Elements<H> {
    pub fn evaluate(&self, m: &mut Machine<H>, env: &Env<H>) -> Outcome<crate::Seq> {
        (self.put)(m, env)?;
        Ok(std::mem::take(m.seq_mut(self.source)))
    }

    #[inline]
    pub fn bind(&self, m: &mut Machine<H>, seq: &crate::Seq, index: usize) {
        let start = index * self.shape.width;
        (0..self.shape.width).for_each(|place| m.set(self.slot + place, seq.word(start + place)));
        self.shape
            .seqs
            .iter()
            .for_each(|place| *m.seq_mut(self.slot + place) = seq.seq(start + place).clone());
    }
}
