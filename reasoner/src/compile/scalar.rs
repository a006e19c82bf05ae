//! Expressions that give one word.

use tenet_kb::{Word, from_float};
use tenet_lang::ir::{BinaryOp, Expr, ExprKind, GroupId, MetricId, Statistic, Type, UnaryOp};

use super::arithmetic::{accepts, arithmetic, comparison, finite, nearest};
use super::{Compiler, Operand, computed};
use crate::fault::{Fault, if_present};
use crate::host::Host;
use crate::roster::THE_WORLD;
use crate::shape::is_scalar;

impl<H: Host> Compiler<'_, H> {
    pub fn word(&mut self, expr: &Expr) -> Operand<H> {
        self.scoped(|this| this.scalar(expr))
    }

    fn scalar(&mut self, expr: &Expr) -> Operand<H> {
        use ExprKind::*;
        let span = expr.span;
        match &expr.kind {
            Word(word) => Operand::Constant(*word),
            Float(value) => Operand::Constant(from_float(*value)),
            Text(text) => match self.library.names.texts.word(text) {
                Some(word) => Operand::Constant(word),
                None => computed(move |_, _| {
                    Err(Fault::new("too many new texts have been used in questions", span))
                }),
            },
            Local(_) | Global(_) | Attribute(_) | Seen(..) | Field(..) | Index(..) => {
                self.place(expr).into_word()
            }
            Now => Operand::Now,
            SelfAgent if self.mode.visiting => computed(|m, _| Ok(m.subject)),
            SelfAgent => Operand::Me,
            World => Operand::Constant(THE_WORLD),
            Sender => computed(|m, _| Ok(m.sender)),
            Elapsed => computed(|m: &mut crate::Machine<H>, _| Ok(m.host.elapsed(m.now))),
            Instance(group, index) => self.instance(*group, index.as_deref(), expr),
            Push(target, value) => Operand::Code(self.push(target, value, span)),
            Pop(target) => Operand::Code(self.pop_word(target, span)),
            Unary(op, operand) => self.unary(*op, operand, expr),
            Binary(op, a, b) => self.binary(*op, a, b, expr),
            Choose(parts) => {
                let [test, yes, no] = parts.each_ref().map(|part| self.word(part));
                computed(move |m, env| if test.get(m, env)? != 0 { yes.get(m, env) } else { no.get(m, env) })
            }
            Is(agent, wanted) => {
                let (agent, types) = (self.word(agent), self.subtypes(*wanted));
                computed(move |m, env| {
                    let actual = env.library.names.roster().type_of(agent.get(m, env)?);
                    Ok(actual.is_some_and(|actual| types.contains(actual)).into())
                })
            }
            Narrow(agent) => self.narrow(agent, expr),
            Builtin(builtin, arguments) => self.builtin(*builtin, arguments, expr),
            Call(..) | CallOn { .. } => Operand::Code(self.call(expr, None)),
            Spawn(agent_type, values) => Operand::Code(self.spawn(*agent_type, values, span)),
            Holds(condition) => Operand::Code(self.holds(condition)),
            Aggregate { .. } => {
                let slot = self.temp(1);
                Operand::Code(self.aggregate(expr, slot))
            }
            Clock(op, moment) => self.clock(*op, moment),
            Metric { metric, keys, statistic, quantile } => {
                self.metric(*metric, keys, *statistic, quantile, expr)
            }
            Instances(_) | Make(_) | Seq(_) | Repeat(..) => {
                unreachable!("the checker gives these wide types")
            }
        }
    }

    /// A bool in the place of a literal, where a value that does not exist makes it false.
    pub fn test(&mut self, expr: &Expr) -> Operand<H> {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => negation(super::deeper(|| self.test(inner))),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                super::deeper(|| junction(*op, self.test(a), self.test(b)))
            }
            _ if may_be_absent(expr) => {
                let truth = self.word(expr);
                computed(move |m, env| Ok(if_present(truth.get(m, env))?.unwrap_or(0)))
            }
            _ => self.word(expr),
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr, expr: &Expr) -> Operand<H> {
        match (op, self.word(operand)) {
            (UnaryOp::Not, truth) => negation(truth),
            (UnaryOp::Negate, value) => {
                arithmetic(BinaryOp::Subtract, (Operand::Constant(0), &expr.ty), (value, &expr.ty), expr.span)
            }
            (UnaryOp::IntToFloat, Operand::Constant(int)) => Operand::Constant(from_float(int as f64)),
            (UnaryOp::IntToFloat, int) => computed(move |m, env| Ok(from_float(int.get(m, env)? as f64))),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: &Expr, b: &Expr, expr: &Expr) -> Operand<H> {
        use BinaryOp::*;
        match op {
            And | Or => junction(op, self.word(a), self.word(b)),
            Add | Subtract | Multiply | Divide | Remainder => {
                arithmetic(op, (self.word(a), &a.ty), (self.word(b), &b.ty), expr.span)
            }
            _ if is_scalar(&a.ty) => comparison(op, self.word(a), self.word(b)),
            _ => {
                let (a, b) = (self.arguments([a]), self.arguments([b]));
                computed(move |m, env| {
                    a.evaluate(m, env)?;
                    b.evaluate(m, env)?;
                    let order = if a.shape.seqs.is_empty() {
                        a.words(m).cmp(b.words(m))
                    } else {
                        a.values(m).cmp(&b.values(m))
                    };
                    Ok(accepts(op, order).into())
                })
            }
        }
    }

    fn instance(&mut self, group: GroupId, index: Option<&Expr>, expr: &Expr) -> Operand<H> {
        let (first, len) = self.library.names.roster().group(group);
        let (name, span) = (self.program.groups[group].name.clone(), expr.span);
        match index.map_or(Operand::Constant(0), |index| self.word(index)) {
            Operand::Constant(index) if (index as usize) < len => Operand::Constant(first + index),
            index => computed(move |m, env| match index.get(m, env)? {
                index if (index as usize) < len => Ok(first + index),
                index => Err(Fault::new(
                    format!("there is no `{name}[{index}]`: the group has {len} agents"),
                    span,
                )),
            }),
        }
    }

    fn narrow(&mut self, agent: &Expr, expr: &Expr) -> Operand<H> {
        let (agent, span) = (self.word(agent), expr.span);
        let Type::Agent(Some(wanted)) = expr.ty else { return agent };
        computed(move |m, env| {
            let (agent, names) = (agent.get(m, env)?, &env.library.names);
            if names.fits(agent, wanted) {
                return Ok(agent);
            }
            let (name, wanted) = (names.roster().name(agent), &names.program.agent_types[wanted].name);
            Err(Fault::new(format!("a `{wanted}` is needed here, and `{name}` is not one"), span))
        })
    }

    /// `now OP moment`, which sets an alarm for when it will flip.
    fn clock(&mut self, op: BinaryOp, moment: &Expr) -> Operand<H> {
        let moment = self.word(moment);
        let alarm = self
            .rule
            .as_ref()
            .and_then(|rule| rule.alarm)
            .map(|alarm| (alarm.slot, self.slots_of(&alarm.variables)));
        let lag = Word::from(matches!(op, BinaryOp::Greater | BinaryOp::LessEqual));
        computed(move |m, env| {
            let moment = moment.get(m, env)?;
            let flip = moment.saturating_add(lag);
            if let (None, Some((table, variables))) = (env.past, &alarm)
                && flip > m.now
            {
                let mut row = m.gather(variables);
                row.insert(0, flip);
                m.reminders.push((*table, row));
            }
            Ok(accepts(op, env.past.map_or(m.now, |past| past.now).cmp(&moment)).into())
        })
    }

    fn metric(
        &mut self,
        metric: MetricId,
        keys: &[Expr],
        statistic: Statistic,
        quantile: &Option<Box<Expr>>,
        expr: &Expr,
    ) -> Operand<H> {
        let keys = self.arguments(keys);
        let quantile = quantile.as_ref().map_or(Operand::Constant(0), |quantile| self.word(quantile));
        let (is_float, span) = (expr.ty == Type::Float, expr.span);
        computed(move |m, env| {
            keys.evaluate(m, env)?;
            let quantile = tenet_kb::to_float(quantile.get(m, env)?);
            if !(0.0..=1.0).contains(&quantile) {
                return Err(Fault::new(
                    format!("a quantile lies between 0 and 1, and {quantile} does not"),
                    span,
                ));
            }
            let value = m.host.statistic(metric, keys.words(m), statistic, quantile);
            let value =
                value.ok_or_else(|| Fault::absence("too little was recorded to give this a value", span))?;
            if is_float { finite(value) } else { nearest(value) }
                .ok_or_else(|| Fault::new("overflow in this statistic", span))
        })
    }
}

fn negation<H: Host>(truth: Operand<H>) -> Operand<H> {
    computed(move |m, env| Ok(truth.get(m, env)? ^ 1))
}

fn junction<H: Host>(op: BinaryOp, a: Operand<H>, b: Operand<H>) -> Operand<H> {
    let decides = Word::from(op == BinaryOp::Or);
    computed(move |m, env| if a.get(m, env)? == decides { Ok(decides) } else { b.get(m, env) })
}

fn may_be_absent(expr: &Expr) -> bool {
    let mut found = false;
    tenet_lang::ir::Node::Expr(expr).walk(&mut |node| {
        use ExprKind::*;
        found |= matches!(
            node,
            tenet_lang::ir::Node::Expr(Expr {
                kind: Seen(..) | CallOn { .. } | Aggregate { .. } | Metric { .. },
                ..
            })
        );
    });
    found
}
