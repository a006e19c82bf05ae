//! Parts of conditions, asked one at a time with some variables given. Proofs are searched for with these.

use tenet_kb::Word;
use tenet_lang::ir::{AgentTypeId, Condition, Expr, Literal, LiteralKind, Local, LocalId, Node};

use super::chain::Sink;
use super::order::Planner;
use super::solutions::{Columns, Finder};
use super::{GO_ON, STOP};
use crate::compile::{Arguments, Compiled, Compiler, Mode};
use crate::fault::Outcome;
use crate::host::Host;
use crate::library::Library;
use crate::machine::{Code, Env, Machine, code};
use crate::shape::Shape;
use crate::values::Values;

/// How many atoms compete to lead a join.
const CONTENDERS: usize = 4;
/// An atom with at most this many rows leads without a look at those after it.
const FEW_ROWS: usize = 16;

/// Literals whose solutions are whole frames: the values of all locals, in their order.
pub(crate) struct Probe<H> {
    finder: Finder<H>,
    frame: Compiled<H>,
    shape: Shape,
    /// The slot that says how many solutions are wanted.
    wanted: usize,
}

impl<H: Host> Probe<H> {
    /// `found` are those of the `unbound` locals that every solution gives a value.
    pub fn new(
        library: &Library<H>,
        agent_type: AgentTypeId,
        locals: &[Local],
        literals: &[Literal],
        unbound: &[LocalId],
        found: &[LocalId],
    ) -> Self {
        let span = literals.first().map(|literal| literal.span).unwrap_or_default();
        let condition = Condition { span, literals: literals.to_vec(), ..Condition::default() };
        let mut compiler = Compiler::new(library, Mode::own(agent_type), locals, &[]);
        let (columns, wanted) = (compiler.columns(found, span), compiler.temp(1));
        let join = compiler.with_knowledge(Node::Condition(&condition), |this| {
            this.narrowest_first(literals, unbound, &columns, wanted)
        });
        let shape = compiler.shape_of(locals.iter().map(|local| &local.ty));
        Probe { finder: Finder { join, columns }, shape, wanted, frame: compiler.finish(code(|_, _| Ok(0))) }
    }

    /// Up to `limit` solutions for the running agent. For use while observing.
    pub fn run(
        &self,
        m: &mut Machine<H>,
        library: &Library<H>,
        given: &Values,
        limit: usize,
    ) -> Outcome<Vec<Values>> {
        m.reserve(self.frame.size);
        m.put_values(0, given);
        m.set(self.wanted, Word::try_from(limit).unwrap_or(Word::MAX));
        let mut frames = Vec::new();
        let outcome = self.finder.each(m, &Env::new(library), |m| {
            frames.push(m.values_at(0, &self.shape));
            Ok(GO_ON)
        });
        m.release(&self.frame);
        outcome.map(|_| frames)
    }
}

impl<H: Host> Compiler<'_, H> {
    /// A rule that is read backwards has no best order that holds for all data, so each run starts from the
    /// atom that has the fewest rows just then.
    fn narrowest_first(
        &mut self,
        literals: &[Literal],
        unbound: &[LocalId],
        columns: &Columns,
        wanted: usize,
    ) -> Code<H> {
        let contenders = literals.iter().filter_map(|literal| match &literal.kind {
            LiteralKind::Atom(atom) if atom.believer().is_none() => {
                let open = atom.locals().filter(|local| unbound.contains(local)).count();
                (0 < open && open < atom.locals().count()).then_some((literal, atom))
            }
            _ => None,
        });
        let contenders: Vec<_> = contenders.take(CONTENDERS).collect();
        let join = |this: &mut Self, lead| {
            let (mut planner, columns) =
                (Planner::new(this.program, literals, unbound.to_vec()), columns.clone());
            planner.lead = lead;
            this.chain(planner, &[], Sink::Custom(Box::new(move |_| collect_up_to(columns, wanted))))
        };
        if contenders.len() < 2 {
            return join(self, None);
        }
        let plans: Vec<_> = contenders
            .into_iter()
            .map(|(literal, atom)| (self.scan(atom, unbound, &[]), join(self, Some(literal))))
            .collect();
        code(move |m, env| {
            let mut rows = FEW_ROWS;
            loop {
                for (scan, join) in &plans {
                    if !scan.exceeds(m, env, rows)? {
                        return join(m, env);
                    }
                }
                rows *= 4;
            }
        })
    }
}

fn collect_up_to<H: Host>(columns: Columns, wanted: usize) -> Code<H> {
    code(move |m, _| {
        columns.collect(m)?;
        let found = m.solutions.last().map_or(0, |solutions| solutions.len());
        Ok(if found as Word >= m.get(wanted) { STOP } else { GO_ON })
    })
}

/// An expression over a frame.
pub(crate) struct Formula<H> {
    value: Arguments<H>,
    frame: Compiled<H>,
}

impl<H: Host> Formula<H> {
    pub fn new(library: &Library<H>, agent_type: AgentTypeId, locals: &[Local], expr: &Expr) -> Self {
        let mut compiler = Compiler::new(library, Mode::own(agent_type), locals, &[]);
        Formula { value: compiler.arguments([expr]), frame: compiler.finish(code(|_, _| Ok(0))) }
    }

    pub fn run(&self, m: &mut Machine<H>, library: &Library<H>, given: &Values) -> Outcome<Values> {
        m.reserve(self.frame.size);
        m.put_values(0, given);
        let outcome = self.value.evaluate(m, &Env::new(library)).map(|()| self.value.values(m));
        m.release(&self.frame);
        outcome
    }
}
