//! The one executor: turns checked code into a tree of closures.
//!
//! A scalar expression gives its word. Anything wider is put into the frame, whose slots hold first the
//! parameters, then the other locals, then temporaries, which come and go like a stack.

mod arithmetic;
mod assign;
mod builtin;
mod call;
mod draw;
mod effect;
mod place;
mod scalar;
mod statement;
mod wide;

use tenet_kb::Word;
use tenet_lang::ir::{
    AgentTypeId, Expr, ExprKind, Local, LocalId, Node, Program, RoutineId, Stmt, StmtKind, Type,
};

pub(crate) use arithmetic::{finite, nearest_quotient};
pub(crate) use builtin::{is_near, wrap};
pub use effect::negative;
pub(crate) use statement::sequence;
pub(crate) use wide::vec_at;

use crate::fault::Outcome;
use crate::host::{Ending, Host};
use crate::library::Library;
use crate::machine::{Code, Env, Machine, SPARE_SLOTS, code};
use crate::plan::RuleContext;
use crate::shape::{Shape, is_scalar};
use crate::theory::Theory;

/// What a statement gives, to say how control goes on.
pub(crate) const NEXT: Word = 0;
const BREAK: Word = 1;
const CONTINUE: Word = 2;
/// This and all above it end the routine, and are an [`Ending`].
pub(crate) const RETURN: Word = 3;

/// Whose code it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode {
    pub agent_type: AgentTypeId,
    /// `self` is the machine's subject, seen from outside, and not the running agent.
    pub visiting: bool,
}

impl Mode {
    #[inline]
    pub fn own(agent_type: AgentTypeId) -> Mode {
        Mode { agent_type, visiting: false }
    }
}

/// Code with the frame that it needs.
pub(crate) struct Compiled<H> {
    pub code: Code<H>,
    pub size: usize,
    pub uses_seqs: bool,
    /// It has no parameters or sequences, and fits in the spare slots, so it runs with no preparation.
    pub is_light: bool,
    pub parameter_width: usize,
    pub member_width: usize,
    pub member_seqs: Box<[usize]>,
    pub assigns_members: bool,
    /// Its code gives its result, which is a scalar. Any other is put at `result`.
    pub gives_word: bool,
    pub result: usize,
    pub result_shape: Shape,
}

impl<H: Host> Compiled<H> {
    pub fn of(library: &Library<H>, mode: Mode, routine: &tenet_lang::ir::Routine) -> Self {
        let mut compiler = Compiler::new(library, mode, &routine.locals, &routine.parameters);
        let result_shape = compiler.shape(&routine.returns);
        compiler.result = compiler.temp(result_shape.width.max(1));
        let guard = routine.guard.as_ref().map(|guard| compiler.first(guard));
        let body = compiler.body_of(routine);
        let run = match guard {
            Some(guard) => code(move |m, env| match guard(m, env)? {
                0 => Ok(Ending::DECLINED.flow()),
                _ if m.rehearsing => Ok(NEXT),
                _ => body(m, env),
            }),
            None => body,
        };
        let members = &routine.parameters[..routine.members];
        let member_shape = compiler.shape_of_locals(members);
        Compiled {
            parameter_width: compiler.shape_of_locals(&routine.parameters).width,
            member_width: member_shape.width,
            member_seqs: member_shape.seqs,
            assigns_members: assigns_any(Node::Routine(routine), members),
            // Spawning runs code above the frame, so a routine that spawns must make room as usual.
            is_light: routine.parameters.is_empty()
                && !compiler.uses_seqs
                && compiler.size <= SPARE_SLOTS
                && !compiler.spawns,
            gives_word: call::gives_word(routine),
            result_shape,
            ..compiler.finish(run)
        }
    }
}

fn assigns_any(node: Node<'_>, locals: &[LocalId]) -> bool {
    let mut assigns = false;
    node.walk(&mut |node| {
        let place = match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign { place, .. }, .. }) => place,
            Node::Expr(Expr { kind: ExprKind::Push(place, _) | ExprKind::Pop(place), .. }) => place,
            _ => return,
        };
        assigns |= matches!(place::root_of(place).kind, ExprKind::Local(local) if locals.contains(&local));
    });
    assigns
}

/// A scalar expression. The commonest kinds are read without a call.
pub(crate) enum Operand<H> {
    Constant(Word),
    Slot(usize),
    Attribute(usize),
    Me,
    Now,
    Code(Code<H>),
}

impl<H: Host> Operand<H> {
    #[inline(always)]
    pub fn get(&self, m: &mut Machine<H>, env: &Env<H>) -> Outcome {
        match self {
            Operand::Code(code) => code(m, env),
            Operand::Constant(word) => Ok(*word),
            Operand::Slot(slot) => Ok(m.get(*slot)),
            Operand::Now => Ok(m.now),
            Operand::Me => Ok(m.host.mind().me),
            Operand::Attribute(place) => Ok(m.host.mind().appearance.attributes.words()[*place]),
        }
    }

    pub fn into_code(self) -> Code<H> {
        match self {
            Operand::Code(code) => code,
            operand => code(move |m, env| operand.get(m, env)),
        }
    }
}

fn computed<H>(run: impl Fn(&mut Machine<H>, &Env<H>) -> Outcome + Send + Sync + 'static) -> Operand<H> {
    Operand::Code(Box::new(run))
}

/// Values that are evaluated in order into neighbouring slots.
pub(crate) struct Arguments<H> {
    /// A scalar with its slot, or code that puts something wider.
    parts: Box<[(Operand<H>, Option<usize>)]>,
    pub start: usize,
    pub shape: Shape,
}

impl<H: Host> Arguments<H> {
    #[inline(always)]
    pub fn evaluate(&self, m: &mut Machine<H>, env: &Env<H>) -> Outcome<()> {
        for (part, slot) in &self.parts {
            let word = part.get(m, env)?;
            if let Some(slot) = slot {
                m.set(*slot, word);
            }
        }
        Ok(())
    }

    /// The one scalar, if that is all there is.
    pub fn into_lone(mut self) -> Result<(Operand<H>, usize), Self> {
        match &mut self.parts[..] {
            [(part, Some(slot))] => Ok((std::mem::replace(part, Operand::Constant(0)), *slot)),
            _ => Err(self),
        }
    }

    #[inline(always)]
    pub fn words<'m>(&self, m: &'m Machine<H>) -> &'m [Word] {
        m.words_at(self.start, self.shape.width)
    }

    #[inline(always)]
    pub fn values(&self, m: &Machine<H>) -> crate::Values {
        m.values_at(self.start, &self.shape)
    }
}

pub(crate) struct Compiler<'a, H> {
    pub library: &'a Library<H>,
    pub program: &'a Program,
    pub theory: &'a Theory,
    pub mode: Mode,
    pub locals: &'a [Local],
    /// Where each local starts.
    pub slots: Vec<usize>,
    /// The first slot that is not in use.
    pub top: usize,
    pub size: usize,
    result: usize,
    uses_seqs: bool,
    spawns: bool,
    /// The functions whose bodies are being compiled in the place of their calls.
    inlining: Vec<RoutineId>,
    /// The code is inside a condition, so its environment has the knowledge that atoms read.
    pub joining: bool,
    /// Set for a plan that keeps a stratum up to date.
    pub rule: Option<RuleContext<'a>>,
}

impl<'a, H: Host> Compiler<'a, H> {
    pub fn new(library: &'a Library<H>, mode: Mode, locals: &'a [Local], parameters: &[LocalId]) -> Self {
        let mut compiler = Compiler {
            library,
            program: library.program(),
            theory: library.theory(mode.agent_type),
            mode,
            locals,
            slots: vec![usize::MAX; locals.len()],
            top: 0,
            size: 0,
            result: 0,
            uses_seqs: false,
            spawns: false,
            inlining: Vec::new(),
            joining: false,
            rule: None,
        };
        compiler.allocate(parameters);
        compiler
    }

    /// Gives a slot to each local that has none, first to `parameters`.
    fn allocate(&mut self, parameters: &[LocalId]) {
        for local in parameters.iter().copied().chain(0..self.locals.len()) {
            if self.slots[local] == usize::MAX {
                let width = self.shape_of_locals(&[local]).width;
                self.slots[local] = self.temp(width);
            }
        }
    }

    pub fn finish(self, code: Code<H>) -> Compiled<H> {
        Compiled {
            code,
            size: self.size,
            uses_seqs: self.uses_seqs,
            is_light: false,
            parameter_width: 0,
            member_width: 0,
            member_seqs: Box::default(),
            assigns_members: false,
            gives_word: false,
            result: self.result,
            result_shape: Shape::default(),
        }
    }

    pub fn temp(&mut self, width: usize) -> usize {
        self.top += width;
        self.size = self.size.max(self.top);
        self.top - width
    }

    /// Frees the temporaries that `compile` takes, and keeps deep nesting from overflowing the stack.
    pub fn scoped<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let top = self.top;
        let result = deeper(|| compile(self));
        self.top = top;
        result
    }

    pub fn shape(&mut self, ty: &Type) -> Shape {
        self.shape_of([ty])
    }

    pub fn shape_of<'t>(&mut self, types: impl IntoIterator<Item = &'t Type>) -> Shape {
        let shape = Shape::of(self.program, types);
        self.uses_seqs |= !shape.seqs.is_empty();
        shape
    }

    pub fn shape_of_locals(&mut self, locals: &[LocalId]) -> Shape {
        let all = self.locals;
        self.shape_of(locals.iter().map(|&local| &all[local].ty))
    }

    /// The slots of every word of these locals.
    pub fn slots_of(&self, locals: &[LocalId]) -> Vec<usize> {
        let range = |&local: &LocalId| {
            self.slots[local]..self.slots[local] + self.program.width(&self.locals[local].ty)
        };
        locals.iter().flat_map(range).collect()
    }

    /// Evaluates into new temporaries.
    pub fn arguments<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr, IntoIter: Clone>,
    ) -> Arguments<H> {
        let exprs = exprs.into_iter();
        let width = exprs.clone().map(|expr| self.program.width(&expr.ty)).sum();
        let start = self.temp(width);
        self.arguments_at(start, exprs)
    }

    pub fn arguments_at<'e>(
        &mut self,
        start: usize,
        exprs: impl Iterator<Item = &'e Expr> + Clone,
    ) -> Arguments<H> {
        let shape = self.shape_of(exprs.clone().map(|expr| &expr.ty));
        let mut next = start;
        let parts = exprs.map(|expr| {
            let slot = next;
            next += self.program.width(&expr.ty);
            if is_scalar(&expr.ty) {
                (self.word(expr), Some(slot))
            } else {
                (Operand::Code(self.put(expr, slot)), None)
            }
        });
        Arguments { parts: parts.collect(), start, shape }
    }
}

/// Runs `work` on a new stretch of stack if little is left.
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 16 << 20, work)
}
