//! Calls of functions, and spawning.

use tenet_kb::Word;
use tenet_lang::Span;
use tenet_lang::ir::{AgentTypeId, AttributeId, Candidates, Expr, ExprKind, Node, Routine, RoutineId};
use tenet_lang::ir::{Stmt, StmtKind, Type};

use super::{Arguments, Compiler, Mode, deeper};
use crate::bits::Bits;
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::library::Library;
use crate::machine::{Code, Env, Machine, code};
use crate::shape::is_scalar;
use crate::values::Values;

/// Where a call's frame starts, and where a wide result goes.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub frame: usize,
    pub result: Option<usize>,
    pub span: Span,
}

/// The stack is checked once in this many nested calls.
const CALLS_PER_STACK_CHECK: usize = 4;

/// The most nodes in a function that is compiled in the place of its call.
const LARGEST_INLINED: usize = 256;

fn releasing<H: Host>(body: Code<H>, slots: std::ops::Range<usize>) -> Code<H> {
    code(move |m, env| {
        let outcome = body(m, env);
        m.release_slots(slots.clone());
        outcome
    })
}

pub(super) fn gives_word(routine: &Routine) -> bool {
    routine.returns != Type::Unit && is_scalar(&routine.returns)
}

#[inline]
fn live(candidates: &Candidates<RoutineId>, active: &Bits) -> RoutineId {
    candidates.iter().find(|(list, _)| active.contains(*list)).unwrap_or(&candidates[candidates.len() - 1]).1
}

impl<H: Host> Compiler<'_, H> {
    /// Gives the result if it is a scalar, and otherwise puts it at `result`.
    pub(super) fn call(&mut self, expr: &Expr, result: Option<usize>) -> Code<H> {
        let (mode, span) = (self.mode, expr.span);
        match &expr.kind {
            ExprKind::Call(candidates, arguments) => {
                let (arguments, candidates) = (self.arguments(arguments), candidates.clone());
                if let [(_, routine)] = candidates[..]
                    && self.is_worth_inlining(routine)
                {
                    return self.inline(routine, arguments, result, span);
                }
                let site = Site { frame: arguments.start, result, span };
                if let [(_, routine)] = candidates[..] {
                    return code(move |m, env| {
                        arguments.evaluate(m, env)?;
                        m.call(env, mode, routine, site)
                    });
                }
                let types = self.subtypes(mode.agent_type);
                code(move |m, env| {
                    arguments.evaluate(m, env)?;
                    let me = if mode.visiting {
                        m.sight_of(m.subject, &types, env, span)?
                    } else {
                        &m.host.mind().appearance
                    };
                    m.call(env, mode, live(&candidates, &me.active), site)
                })
            }
            ExprKind::CallOn { agent, by_type, arguments } => {
                let (agent, arguments, by_type) =
                    (self.word(agent), self.arguments(arguments), by_type.clone());
                let site = Site { frame: arguments.start, result, span };
                let types: Bits = by_type.iter().map(|(agent_type, _)| *agent_type).collect();
                code(move |m, env| {
                    let agent = agent.get(m, env)?;
                    arguments.evaluate(m, env)?;
                    m.note_sighting(agent, env);
                    let seen = m.sight_of(agent, &types, env, span)?;
                    let found = by_type.iter().find(|(agent_type, _)| *agent_type == seen.agent_type);
                    let routine = live(&found.expect("its type was checked").1, &seen.active);
                    let mode = Mode { agent_type: seen.agent_type, visiting: true };
                    let caller = std::mem::replace(&mut m.subject, agent);
                    let outcome = m.call(env, mode, routine, site);
                    m.subject = caller;
                    outcome
                })
            }
            _ => unreachable!("only calls come here"),
        }
    }

    fn is_worth_inlining(&self, routine: RoutineId) -> bool {
        let mut size = 0;
        Node::Routine(&self.program.routines[routine]).walk(&mut |_| size += 1);
        // A smaller size at each level bounds the growth of the code.
        !self.inlining.contains(&routine) && size <= LARGEST_INLINED >> (2 * self.inlining.len())
    }

    /// Compiles a function's body into the caller's frame, with its parameters where the arguments go.
    fn inline(
        &mut self,
        id: RoutineId,
        arguments: Arguments<H>,
        result: Option<usize>,
        span: Span,
    ) -> Code<H> {
        let routine = &self.program.routines[id];
        let caller =
            (self.locals, std::mem::take(&mut self.slots), self.result, self.joining, self.rule.take());
        (self.locals, self.slots, self.joining) =
            (&routine.locals, vec![usize::MAX; routine.locals.len()], false);
        self.top = arguments.start;
        self.allocate(&routine.parameters);
        let locals = arguments.start..self.top;
        let holds_seqs = routine.locals.iter().any(|local| self.program.holds_sequence(&local.ty));
        self.result = result.unwrap_or_else(|| self.temp(1));
        self.inlining.push(id);
        let (body, mask) = (self.body_of(routine), -Word::from(gives_word(routine)));
        self.inlining.pop();
        (self.locals, self.slots, self.result, self.joining, self.rule) = caller;
        let body = if holds_seqs { releasing(body, locals) } else { body };
        let run = move |m: &mut Machine<H>, env: &Env<H>| {
            body(m, env).map(|word| word & mask).map_err(|fault| fault.through_call(span))
        };
        match arguments.into_lone() {
            Ok((argument, slot)) => code(move |m, env| {
                let word = argument.get(m, env)?;
                m.set(slot, word);
                run(m, env)
            }),
            Err(arguments) => code(move |m, env| arguments.evaluate(m, env).and_then(|()| run(m, env))),
        }
    }

    /// Code that gives the routine's result if that is a scalar, and otherwise how it ended.
    pub(super) fn body_of(&mut self, routine: &Routine) -> Code<H> {
        match &routine.body[..] {
            body if !gives_word(routine) => self.block(body),
            [Stmt { kind: StmtKind::Return(Some(value)), .. }] => self.word(value).into_code(),
            body => {
                let (block, result) = (self.block(body), self.result);
                code(move |m, env| block(m, env).map(|_| m.get(result)))
            }
        }
    }

    pub(super) fn spawn(
        &mut self,
        agent_type: AgentTypeId,
        values: &[(AttributeId, Expr)],
        span: Span,
    ) -> Code<H> {
        let values: Vec<_> =
            values.iter().map(|(attribute, value)| (*attribute, self.arguments([value]))).collect();
        let given: Bits = values.iter().map(|(attribute, _)| *attribute).collect();
        let top = self.top;
        self.spawns = true;
        code(move |m, env| {
            values.iter().try_for_each(|(_, value)| value.evaluate(m, env))?;
            // The scratch space for changes serves one agent at a time.
            m.above(top, |m| m.flush(env.library));
            m.host.begin_spawn(agent_type, span)?;
            let (newborn, spawner) = (m.host.mind().me, (m.appearance_changed, m.timing_changed, m.author));
            for (attribute, value) in &values {
                m.set_attribute(env.library, *attribute, &value.values(m));
            }
            m.author = newborn;
            let outcome = m.above(top, |m| m.initialise(env.library, &given));
            (m.appearance_changed, m.timing_changed, m.author) = spawner;
            m.host.end_spawn();
            m.welcome(env.library, newborn, agent_type);
            outcome.map(|()| newborn).map_err(|fault| fault.through_call(span))
        })
    }
}

impl<H: Host> Machine<H> {
    /// Gives a new agent's attribute its first value.
    pub fn set_attribute(&mut self, library: &Library<H>, attribute: AttributeId, value: &Values) {
        let offset = library.theory(self.agent_type()).attribute_offsets[attribute];
        self.host.mind_mut().appearance.attributes.splice(offset, value);
    }

    /// Gives a new agent's attributes their declared values, except for those that were `given` one, and
    /// stores the facts that depend on them.
    pub fn initialise(&mut self, library: &Library<H>, given: &Bits) -> Outcome<()> {
        let attributes = &library.program().agent_types[self.agent_type()].attributes;
        let outcome = attributes.iter().enumerate().try_for_each(|(id, attribute)| {
            if let Some(routine) = attribute.initial.filter(|_| !given.contains(id)) {
                let value =
                    self.nested(attribute.span, |m| m.evaluate_values(library, routine, &Values::default()))?;
                self.set_attribute(library, id, &value);
            }
            Ok(())
        });
        let outcome = outcome.and_then(|()| self.store_own_facts(library));
        self.flush(library);
        outcome.map_err(Fault::into_error)
    }

    fn store_own_facts(&mut self, library: &Library<H>) -> Outcome<()> {
        let Some(facts) = library.program().agent_types[self.agent_type()].own_facts else { return Ok(()) };
        let author = std::mem::replace(&mut self.author, crate::NONE);
        let outcome = self.run(library, facts, 0, &Values::default());
        self.author = author;
        outcome.map(drop)
    }

    #[inline(always)]
    pub(super) fn call(&mut self, env: &Env<H>, mode: Mode, routine: RoutineId, site: Site) -> Outcome {
        let library = env.library;
        let callee = if mode.visiting {
            library.routine(mode, routine)
        } else {
            library.own_routine(routine, || mode.agent_type)
        };
        self.base += site.frame;
        self.reserve(callee.size);
        let outcome = self.nested(site.span, |m| (callee.code)(m, env));
        self.base -= site.frame;
        if let Some(to) = site.result {
            self.copy(to, site.frame + callee.result, &callee.result_shape);
        }
        self.above(site.frame, |m| m.release(callee));
        outcome
            .map(|word| if callee.gives_word { word } else { super::NEXT })
            .map_err(|fault| fault.through_call(site.span))
    }

    #[inline(always)]
    fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.count_turn(span)?;
        self.depth += 1;
        let outcome = if !self.depth.is_multiple_of(CALLS_PER_STACK_CHECK) {
            work(self)
        } else {
            self.deeply(span, work)
        };
        self.depth -= 1;
        outcome
    }

    #[inline(never)]
    fn deeply<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let limit = self.limits.call_depth as Word;
        if self.depth as Word > limit {
            return Err(Fault::new(
                format!("functions are nested over {limit} calls deep; does one never return?"),
                span,
            ));
        }
        deeper(|| work(self))
    }
}
