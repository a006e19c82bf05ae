//! Conditions that code asks about: whether one holds, its first solution, or all of them.

use tenet_kb::Knowledge;
use tenet_lang::ir::{
    Condition, Expr, ExprKind, Literal, LiteralKind, LocalId, Node, Search, Source, Term, WORLD,
};

use super::chain::Sink;
use super::order::Planner;
use super::solutions::{Columns, Finder};
use crate::compile::Compiler;
use crate::fault::Fault;
use crate::host::Host;
use crate::machine::{Code, Env, code};
use crate::theory::atoms;

impl<H: Host> Compiler<'_, H> {
    pub(super) fn planner<'l>(&self, condition: &'l Condition) -> Planner<'l> {
        Planner::new(self.program, &condition.literals, [&condition.named[..], &condition.hidden].concat())
    }

    /// Gives whether there is a solution.
    pub fn holds(&mut self, condition: &Condition) -> Code<H> {
        self.with_knowledge(Node::Condition(condition), |this| {
            this.chain(this.planner(condition), &[], Sink::First)
        })
    }

    /// Binds the first solution, and gives whether there is one.
    pub fn first(&mut self, search: &Search) -> Code<H> {
        let keys: Option<Vec<LocalId>> = search
            .by
            .iter()
            .map(|key| if let ExprKind::Local(local) = key.kind { Some(local) } else { None })
            .collect();
        match keys.and_then(|keys| self.in_order(&search.condition, &keys)) {
            Some((planner, sorted)) => {
                self.with_knowledge(Node::Search(search), |this| this.chain(planner, &sorted, Sink::First))
            }
            None => self.scoped(|this| this.all(search).into_first()),
        }
    }

    /// A plan whose first binding is the least by `keys` and then by the named variables, if there is one:
    /// when at most one literal has several bindings, and an index can give those in that order.
    pub(super) fn in_order<'l>(
        &self,
        condition: &'l Condition,
        keys: &[LocalId],
    ) -> Option<(Planner<'l>, Vec<LocalId>)> {
        let mut planner = self.planner(condition);
        if condition.named.is_empty() {
            return Some((planner, Vec::new()));
        }
        let mut open = planner.unbound.clone();
        for literal in &condition.literals {
            let locals = Node::Literal(literal).free_locals();
            if !matches!(literal.kind, LiteralKind::Equal(..))
                && locals.iter().any(|local| open.contains(local))
            {
                planner.lead.replace(literal).is_none().then_some(())?;
            }
            open.retain(|local| !locals.contains(local));
        }
        let Some(lead) = planner.lead else { return Some((planner, Vec::new())) };
        let sorted = sort_columns(lead, condition, keys).filter(|_| !planner.as_written)?;
        Some((planner, sorted))
    }

    /// All solutions, in the order that the search asks for.
    pub fn all(&mut self, search: &Search) -> Finder<H> {
        let condition = &search.condition;
        let solution = self.columns(&condition.named, condition.span);
        let keys = self.shape_of(search.by.iter().map(|key| &key.ty));
        let start = self.temp(keys.width);
        let columns =
            Columns::new(start..start + keys.width, &keys.seqs, condition.span).followed_by(&solution);
        let join = self.with_knowledge(Node::Search(search), |this| {
            let finder = this.finder(vec![this.planner(condition)], &condition.named);
            if search.by.is_empty() {
                finder.join
            } else {
                this.keyed(finder, &search.by, start, columns.clone())
            }
        });
        Finder { join, columns }
    }

    /// Collects each solution behind its keys, which are evaluated once for each.
    fn keyed(&mut self, finder: Finder<H>, keys: &[Expr], start: usize, columns: Columns) -> Code<H> {
        let keys = self.arguments_at(start, keys.iter());
        code(move |m, env| finder.each(m, env, |m| keys.evaluate(m, env).and_then(|()| columns.collect(m))))
    }

    /// Compiles code that reads atoms, behind whatever brings their tables up to date. It reads a snapshot,
    /// so a function that it calls may change the facts meanwhile.
    pub(super) fn with_knowledge(
        &mut self,
        node: Node<'_>,
        compile: impl FnOnce(&mut Self) -> Code<H>,
    ) -> Code<H> {
        if self.joining {
            return self.scoped(compile);
        }
        let (top, mode) = (self.top, self.mode);
        self.joining = true;
        let inner = self.scoped(compile);
        self.joining = false;
        let (mut own, mut of_world) = (Vec::new(), Vec::new());
        for atom in atoms(node) {
            match atom.source {
                Source::World if mode.agent_type != WORLD => of_world.push(atom.predicate),
                Source::World | Source::Own => own.push(atom.predicate),
                Source::BeliefsOf(_) => {}
            }
        }
        if own.is_empty() && of_world.is_empty() {
            return inner;
        }
        let (strata, span) = (self.theory.producers(&own), span_of(node));
        code::<H>(move |m, env| {
            let library = env.library;
            if m.unforeseen && !mode.visiting {
                let (own, world) = m.above(top, |m| m.unforeseen_knowledge(library, &own, &of_world))?;
                return inner(m, &Env { library, own: &own, world: &world, past: None });
            }
            let own = m.above(top, |m| match m.observation {
                _ if own.is_empty() => Ok(Knowledge::EMPTY),
                Some(_) => {
                    m.observe_living(library, if mode.visiting { m.subject } else { m.host.mind().me }, &own)
                }
                None if mode.visiting => {
                    Err(Fault::new("the world's sight does not show what an agent believes", span))
                }
                None => m.knowledge_with(library, &strata),
            })?;
            let world = m.above(top, |m| m.truth_with(library, &of_world))?;
            inner(m, &Env { library, own: &own, world: &world, past: None })
        })
    }
}

/// The variables of an atom that decide the order of solutions, if nothing else takes part.
fn sort_columns(lead: &Literal, condition: &Condition, keys: &[LocalId]) -> Option<Vec<LocalId>> {
    let LiteralKind::Atom(atom) = &lead.kind else { return None };
    let mut open: Vec<LocalId> = atom.locals().filter(|local| condition.named.contains(local)).collect();
    let mut sorted = Vec::new();
    for &key in keys.iter().chain(&condition.named).filter(|key| condition.named.contains(key)) {
        if open.is_empty() {
            break;
        }
        if !sorted.contains(&key) {
            sorted.push(atom.terms.contains(&Term::Local(key)).then_some(key)?);
            open.retain(|&local| local != key);
        }
    }
    Some(sorted)
}

fn span_of(node: Node<'_>) -> tenet_lang::Span {
    match node {
        Node::Search(search) => search.condition.span,
        Node::Condition(condition) => condition.span,
        Node::Expr(expr) => expr.span,
        _ => tenet_lang::Span::default(),
    }
}
