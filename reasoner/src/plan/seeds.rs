//! Finds the places where a change can enter a rule.

use tenet_lang::ir::{Atom, Expr, ExprKind, Literal, LiteralKind, LocalId, Node, Program, Term, UnaryOp};

use crate::theory::inputs_of;

/// One such place.
pub(super) struct Entry<'l> {
    pub change: Change<'l>,
    /// What a changed row is joined with.
    pub literals: Vec<&'l Literal>,
    pub variables: Vec<LocalId>,
    /// `None` if that join gives the rule's solutions. Otherwise it gives values of these variables, for which
    /// the whole rule is tried again.
    pub affects: Option<Vec<LocalId>>,
}

#[derive(Clone, Copy)]
pub(super) enum Change<'l> {
    Fact(&'l Atom),
    /// A fact that the literal, which is not among the entry's, denies as a whole.
    Denial(&'l Atom, &'l Literal),
    /// An agent's appearance, and the variable that names the agent.
    Appearance(Option<LocalId>),
}

/// The local that an expression is, perhaps under a narrower type.
pub(super) fn variable(expr: &Expr) -> Option<LocalId> {
    match &expr.kind {
        ExprKind::Local(local) => Some(*local),
        ExprKind::Narrow(inner) => variable(inner),
        _ => None,
    }
}

pub(super) fn entries<'l>(
    program: &Program,
    literals: &'l [Literal],
    variables: &[LocalId],
) -> Vec<Entry<'l>> {
    let mut finder = Finder { program, entries: Vec::new() };
    finder.literals(
        &Context { before: Vec::new(), after: Vec::new(), variables: variables.to_vec(), affects: None },
        literals,
    );
    finder.entries
}

/// The atom of `not p(X, Y)`, if all its columns are variables that are bound elsewhere.
fn denied_atom(literal: &Literal) -> Option<&Atom> {
    let LiteralKind::Test(Expr { kind: ExprKind::Unary(UnaryOp::Not, inner), .. }) = &literal.kind else {
        return None;
    };
    let ExprKind::Holds(condition) = &inner.kind else { return None };
    let [Literal { kind: LiteralKind::Atom(atom), .. }] = &condition.literals[..] else { return None };
    let is_whole =
        condition.named.is_empty() && condition.hidden.is_empty() && !atom.terms.contains(&Term::Any);
    (is_whole && atom.stamp.is_none()).then_some(atom)
}

struct Finder<'p, 'l> {
    program: &'p Program,
    entries: Vec<Entry<'l>>,
}

/// What surrounds some literals.
#[derive(Clone)]
struct Context<'l> {
    before: Vec<&'l Literal>,
    after: Vec<&'l Literal>,
    variables: Vec<LocalId>,
    /// Inside a nested condition: the rule's variables that the outermost literal reads.
    affects: Option<Vec<LocalId>>,
}

impl<'l> Finder<'_, 'l> {
    fn literals(&mut self, outer: &Context<'l>, literals: &'l [Literal]) {
        for (index, literal) in literals.iter().enumerate() {
            let mut context = outer.clone();
            context.before.extend(&literals[..index]);
            context.after.splice(0..0, &literals[index + 1..]);
            match &literal.kind {
                LiteralKind::Atom(atom) => {
                    let Context { before, after, variables, affects } = context;
                    self.entries.push(Entry {
                        change: Change::Fact(atom),
                        literals: [before, after].concat(),
                        variables,
                        affects,
                    });
                }
                _ if let (Some(atom), None) = (denied_atom(literal), &context.affects) => {
                    let (literals, variables) = ([context.before, context.after].concat(), context.variables);
                    self.entries.push(Entry {
                        change: Change::Denial(atom, literal),
                        literals,
                        variables,
                        affects: None,
                    });
                }
                LiteralKind::Or(branches) => {
                    branches.iter().for_each(|branch| self.literals(&context, branch))
                }
                _ => Node::Literal(literal)
                    .children()
                    .into_iter()
                    .for_each(|node| self.expr(&context, Some(literal), node)),
            }
        }
    }

    /// `literal` holds the expression, unless that is an aggregate's term.
    fn expr(&mut self, context: &Context<'l>, literal: Option<&'l Literal>, node: Node<'l>) {
        let Node::Expr(expr) = node else { return };
        let (condition, term) = match &expr.kind {
            ExprKind::Holds(condition) => (condition, None),
            ExprKind::Aggregate { condition, term, .. } => (condition, term.as_deref()),
            _ => {
                self.appearances(expr).into_iter().for_each(|agent| self.appearance(context, literal, agent));
                return node.children().into_iter().for_each(|child| self.expr(context, literal, child));
            }
        };
        let read = || literal.map(inputs_of).unwrap_or_default();
        let mut inner = Context {
            before: context.before.clone(),
            after: Vec::new(),
            variables: [&context.variables[..], &condition.named, &condition.hidden].concat(),
            affects: Some(context.affects.clone().unwrap_or_else(read)),
        };
        inner
            .affects
            .iter_mut()
            .for_each(|affects| affects.retain(|local| context.variables.contains(local)));
        self.literals(&inner, &condition.literals);
        inner.before.extend(&condition.literals);
        term.into_iter().for_each(|term| self.expr(&inner, None, Node::Expr(term)));
    }

    /// The variables that name the agents which an expression looks at; `None` for one that none names.
    fn appearances(&self, expr: &Expr) -> Vec<Option<LocalId>> {
        let looks_further = |candidates: &[(usize, usize)]| {
            candidates.iter().any(|(_, routine)| self.program.routines[*routine].effects.reads_others)
        };
        match &expr.kind {
            ExprKind::Seen(agent, _) => vec![variable(agent)],
            ExprKind::CallOn { by_type, .. }
                if by_type.iter().any(|(_, candidates)| looks_further(candidates)) =>
            {
                vec![None]
            }
            ExprKind::CallOn { agent, .. } => vec![variable(agent)],
            ExprKind::Call(candidates, _) if looks_further(candidates) => vec![None],
            _ => Vec::new(),
        }
    }

    fn appearance(&mut self, context: &Context<'l>, literal: Option<&'l Literal>, agent: Option<LocalId>) {
        let (literals, affects) = match (agent, &context.affects) {
            (Some(_), Some(affects)) => (
                context.before.iter().copied().chain(literal).chain(context.after.iter().copied()).collect(),
                affects.clone(),
            ),
            _ => (Vec::new(), agent.into_iter().collect()),
        };
        let is_same = |entry: &Entry<'l>| {
            matches!(entry.change, Change::Appearance(other) if other == agent)
                && entry.affects.as_ref() == Some(&affects)
                && entry
                    .literals
                    .iter()
                    .map(|literal| &raw const **literal)
                    .eq(literals.iter().map(|literal| &raw const **literal))
        };
        if !self.entries.iter().any(is_same) {
            let variables = context.variables.clone();
            self.entries.push(Entry {
                change: Change::Appearance(agent),
                literals,
                variables,
                affects: Some(affects),
            });
        }
    }
}
