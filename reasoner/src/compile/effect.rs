//! Statements that reach beyond the frame: facts, messages, output and commands.

use std::fmt::Write;

use tenet_kb::{FOREVER, Pattern, Stamp, Word, row_of};
use tenet_lang::Span;
use tenet_lang::ir::{
    self, EventId, Expr, ExprKind, Phase, Piece, PredicateId, RoleId, Stmt, StmtKind, Type, WORLD,
};

use super::call::Site;
use super::{Arguments, Compiler, NEXT, Operand};
use crate::fault::{Fault, Outcome};
use crate::host::{Command, Content, Ending, Host, Output, Post};
use crate::machine::{Code, Env, Machine, code};
use crate::value::Time;
use crate::values::Values;

/// A message, before its expressions have values.
struct Envelope<H> {
    values: Arguments<H>,
    to: Operand<H>,
    delay: Duration<H>,
    phase: Phase,
    span: Span,
}

impl<H: Host> Envelope<H> {
    fn post(
        self,
        content: impl Fn(&mut Machine<H>, &Env<H>) -> Outcome<Content> + Send + Sync + 'static,
    ) -> Code<H> {
        code(move |m, env| {
            self.values.evaluate(m, env)?;
            let (to, delay) = (self.to.get(m, env)?, self.delay.get(m, env)?);
            let post = Post { to, delay, phase: self.phase, content: content(m, env)? };
            m.post(post, self.values.start, &self.values.shape, &self.span).map(|()| NEXT)
        })
    }
}

/// A time that must not be negative.
struct Duration<H>(Operand<H>, &'static str, Span);

impl<H: Host> Duration<H> {
    #[inline(always)]
    fn get(&self, m: &mut Machine<H>, env: &Env<H>) -> Outcome {
        let duration = self.0.get(m, env)?;
        if duration < 0 { Err(negative(self.1, duration, self.2)) } else { Ok(duration) }
    }
}

#[cold]
pub fn negative(what: &str, time: Word, span: Span) -> Fault {
    Fault::new(format!("this {what} is negative: {}", Time(time)), span)
}

impl<H: Host> Compiler<'_, H> {
    pub(super) fn effect(&mut self, stmt: &Stmt) -> Code<H> {
        use StmtKind::*;
        let (span, is_world) = (stmt.span, self.mode.agent_type == WORLD);
        let the_world = ir::Expr { span, ty: Type::Agent(None), kind: ExprKind::World };
        match &stmt.kind {
            Believe { predicate, row, lasts } => self.store(*predicate, row, lasts, span),
            Assert { predicate, row, after: None } if is_world => self.store(*predicate, row, &None, span),
            Assert { predicate, row, after } => self.tell(*predicate, row, &the_world, after, &None, span),
            Tell { predicate, row, to, after, lasts } => self.tell(*predicate, row, to, after, lasts, span),
            Forget { predicate, pattern } => self.forget(*predicate, pattern),
            Retract { predicate, pattern, after: None } if is_world => self.forget(*predicate, pattern),
            Retract { predicate, pattern, after } => {
                self.untell(*predicate, pattern, &the_world, after, span)
            }
            Untell { predicate, pattern, to, after } => self.untell(*predicate, pattern, to, after, span),
            Send { event, arguments, to, after } => self.send(*event, arguments, to, after, span),
            After { delay, phase, routine, arguments } => {
                let me = ir::Expr { kind: ExprKind::SelfAgent, ..the_world };
                let content = Content::After(*routine);
                Envelope { phase: *phase, ..self.envelope(arguments, &me, Some(delay), span) }
                    .post(move |_, _| Ok(content))
            }
            Ask { routine, arguments } => {
                let content = Content::Ask(*routine);
                self.envelope(arguments, &the_world, None, span).post(move |_, _| Ok(content))
            }
            Log(pieces) => {
                let text = self.text(pieces);
                code(move |m: &mut Machine<H>, env| {
                    m.turns += crate::toil::TURNS_PER_LOG;
                    text(m, env).and_then(|text| m.host.emit(Output::Log(text), span)).map(|()| NEXT)
                })
            }
            Fail(pieces) => {
                let text = self.text(pieces);
                code(move |m, env| Err(Fault::new(text(m, env)?, span)))
            }
            Record { metric, keys, value } => {
                let (metric, keys, value) = (*metric, self.arguments(keys), self.word(value));
                code(move |m, env| {
                    keys.evaluate(m, env)?;
                    let value = value.get(m, env)?;
                    let keys = (keys.shape.width > 0).then(|| keys.values(m));
                    m.host.record(metric, keys.as_ref().unwrap_or(Values::EMPTY), value, &span).map(|()| NEXT)
                })
            }
            Command(command) => self.command(command, span),
            Stop => code(move |m: &mut Machine<H>, _| m.host.emit(Output::Stop, span).map(|()| NEXT)),
            _ => unreachable!("the other statements only steer"),
        }
    }

    fn duration(&mut self, time: Option<&Expr>, what: &'static str, default: Word) -> Duration<H> {
        match time {
            Some(time) => Duration(self.word(time), what, time.span),
            None => Duration(Operand::Constant(default), what, Span::default()),
        }
    }

    fn store(&mut self, predicate: PredicateId, row: &[Expr], lasts: &Option<Expr>, span: Span) -> Code<H> {
        let (row, lasts) = (self.arguments(row), self.duration(lasts.as_ref(), "duration", FOREVER));
        let agent_type = self.mode.agent_type;
        code(move |m, env| {
            row.evaluate(m, env)?;
            let stamp = Stamp { at: m.now, from: m.author, until: lasts.get(m, env)?.saturating_add(m.now) };
            let fact = row_of(row.words(m));
            m.store_in(env.library, env.library.theory(agent_type), predicate, &fact, stamp, span)
                .map(|()| NEXT)
        })
    }

    fn forget(&mut self, predicate: PredicateId, pattern: &[Option<Expr>]) -> Code<H> {
        let place = &self.theory.places[predicate];
        let given = place.words_of((0..pattern.len()).filter(|&column| pattern[column].is_some()));
        let (values, pattern) =
            (self.arguments(pattern.iter().flatten()), Pattern::new(&given, place.width()));
        let agent_type = self.mode.agent_type;
        code(move |m, env| {
            values.evaluate(m, env)?;
            let values = row_of(values.words(m));
            m.forget_in(env.library, env.library.theory(agent_type), predicate, &pattern, &values)
                .map(|()| NEXT)
        })
    }

    fn envelope(&mut self, values: &[Expr], to: &Expr, delay: Option<&Expr>, span: Span) -> Envelope<H> {
        let (values, to, delay) = (self.arguments(values), self.word(to), self.duration(delay, "delay", 0));
        Envelope { values, to, delay, phase: Phase::Sim, span }
    }

    fn tell(
        &mut self,
        predicate: PredicateId,
        row: &[Expr],
        to: &Expr,
        after: &Option<Expr>,
        lasts: &Option<Expr>,
        span: Span,
    ) -> Code<H> {
        let envelope = self.envelope(row, to, after.as_ref(), span);
        let lasts = self.duration(lasts.as_ref(), "duration", FOREVER);
        envelope.post(move |m, env| Ok(Content::Store { predicate, lasts: lasts.get(m, env)? }))
    }

    fn untell(
        &mut self,
        predicate: PredicateId,
        pattern: &[Option<Expr>],
        to: &Expr,
        after: &Option<Expr>,
        span: Span,
    ) -> Code<H> {
        let flag = |column: &Option<Expr>| Expr {
            span,
            ty: Type::Bool,
            kind: ExprKind::Word(column.is_some().into()),
        };
        let values: Vec<Expr> = pattern.iter().map(flag).chain(pattern.iter().flatten().cloned()).collect();
        self.envelope(&values, to, after.as_ref(), span).post(move |_, _| Ok(Content::Remove(predicate)))
    }

    fn send(
        &mut self,
        event: EventId,
        arguments: &[Expr],
        to: &Expr,
        after: &Option<Expr>,
        span: Span,
    ) -> Code<H> {
        let envelope = self.envelope(arguments, to, after.as_ref(), span);
        let Some(routine) = self.program.events[event].importance else {
            return envelope.post(move |_, _| Ok(Content::Event { event, importance: 0 }));
        };
        let (fields, shape) = (envelope.values.start, envelope.values.shape.clone());
        let (mode, site) = (self.mode, Site { frame: self.temp(shape.width), result: None, span });
        envelope.post(move |m, env| {
            m.copy(site.frame, fields, &shape);
            Ok(Content::Event { event, importance: m.call(env, mode, routine, site)? })
        })
    }

    fn command(&mut self, command: &ir::Command, span: Span) -> Code<H> {
        use ir::Command::*;
        let end = |ending: Ending| code(move |_, _| Ok(ending.flow()));
        match *command {
            Start { role, ref arguments, ref at } => {
                let (arguments, at) = (self.arguments(arguments), at.clone());
                code::<H>(move |m, env| {
                    arguments.evaluate(m, env)?;
                    let arguments = arguments.values(m);
                    if m.host.would_start(role, &arguments) {
                        m.host.command(Command::Start { role, arguments, at: at.clone() }, span);
                    }
                    Ok(NEXT)
                })
            }
            Cancel(role, ref which) => self.order_instances(role, which, Command::Cancel, span),
            Suspend(role, ref which) => self.order_instances(role, which, Command::Suspend, span),
            Resume(role, ref which) => self.order_instances(role, which, Command::Resume, span),
            Activate(list) => self.order(&[], span, move |_| Command::Switch(list, true)),
            Deactivate(list) => self.order(&[], span, move |_| Command::Switch(list, false)),
            Goto(state) => end(Ending::goto(state)),
            Finish => end(Ending::FINISH),
        }
    }

    fn order(
        &mut self,
        arguments: &[Expr],
        span: Span,
        command: impl Fn(Values) -> Command + Send + Sync + 'static,
    ) -> Code<H> {
        let arguments = self.arguments(arguments);
        code(move |m, env| {
            arguments.evaluate(m, env)?;
            m.host.command(command(arguments.values(m)), span);
            Ok(NEXT)
        })
    }

    fn order_instances(
        &mut self,
        role: RoleId,
        which: &Option<Vec<Expr>>,
        command: fn(RoleId, Option<Values>) -> Command,
        span: Span,
    ) -> Code<H> {
        let is_one = which.is_some();
        self.order(which.as_deref().unwrap_or_default(), span, move |arguments| {
            command(role, is_one.then_some(arguments))
        })
    }

    fn text(&mut self, pieces: &[Piece]) -> impl Fn(&mut Machine<H>, &Env<H>) -> Outcome<String> + use<H> {
        let pieces: Vec<_> = pieces
            .iter()
            .map(|piece| match piece {
                Piece::Text(text) => (text.clone(), None),
                Piece::Value { value, decimals } => (
                    String::new(),
                    Some((self.scoped(|this| this.arguments([value])), value.ty.clone(), *decimals)),
                ),
            })
            .collect();
        move |m, env| {
            let mut line = String::new();
            for (text, value) in &pieces {
                line.push_str(text);
                let Some((value, ty, decimals)) = value else { continue };
                value.evaluate(m, env)?;
                let value = env.library.names.value(ty, &value.values(m));
                _ = match *decimals {
                    Some(decimals) => write!(line, "{value:.decimals$}"),
                    None => write!(line, "{value}"),
                };
            }
            Ok(line)
        }
    }
}
