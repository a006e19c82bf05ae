//! What a tree of code reads.

use tenet_lang::ir::{Atom, AttributeId, ExprKind, Literal, LiteralKind, LocalId, Node, Program, RoutineId};

/// Every atom at or below a node.
pub(crate) fn atoms(node: Node<'_>) -> Vec<&Atom> {
    let mut atoms = Vec::new();
    node.walk(&mut |node| {
        if let Node::Literal(Literal { kind: LiteralKind::Atom(atom), .. }) = node {
            atoms.push(atom);
        }
    });
    atoms
}

/// The literals that compare `now`, at any depth, among these and the branches of their `or`s.
pub(crate) fn clock_literals(literals: &[Literal]) -> Vec<&Literal> {
    let mut found = Vec::new();
    for literal in literals {
        if let LiteralKind::Or(branches) = &literal.kind {
            found.extend(branches.iter().flat_map(|branch| clock_literals(branch)));
        } else {
            let mut reads_clock = false;
            Node::Literal(literal).walk(&mut |node| {
                reads_clock |= matches!(node, Node::Expr(expr) if matches!(expr.kind, ExprKind::Clock(..)));
            });
            found.extend(reads_clock.then_some(literal));
        }
    }
    found
}

/// The locals in the expressions of a literal that is neither an atom nor an `or`.
pub(crate) fn inputs_of(literal: &Literal) -> Vec<LocalId> {
    let mut inputs: Vec<_> =
        Node::Literal(literal).children().into_iter().flat_map(Node::free_locals).collect();
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}

/// What expressions depend on, besides their locals and their atoms.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Reading {
    pub attributes: Vec<AttributeId>,
    pub lists: bool,
    pub others: bool,
    pub clock: bool,
    /// It may name `self`.
    pub identity: bool,
}

impl Reading {
    pub fn add(&mut self, program: &Program, node: Node<'_>) {
        node.walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            match &expr.kind {
                ExprKind::Attribute(attribute) => self.attributes.push(*attribute),
                ExprKind::SelfAgent => self.identity = true,
                ExprKind::Clock(..) => self.clock = true,
                ExprKind::Seen(..) | ExprKind::CallOn { .. } => self.others = true,
                ExprKind::Call(candidates, _) => {
                    self.lists |= candidates.len() > 1;
                    candidates.iter().for_each(|(_, routine)| self.add_call(program, *routine));
                }
                _ => {}
            }
        });
        self.attributes.sort_unstable();
        self.attributes.dedup();
    }

    fn add_call(&mut self, program: &Program, routine: RoutineId) {
        let effects = &program.routines[routine].effects;
        self.attributes.extend(&effects.reads_attributes);
        self.lists |= effects.reads_lists;
        self.others |= effects.reads_others;
        self.identity |= may_name_self(program, routine);
    }
}

/// Whether a function's result depends on who calls it.
pub(crate) fn is_personal(program: &Program, routine: RoutineId) -> bool {
    let mut reading = Reading::default();
    reading.add_call(program, routine);
    reading != Reading::default()
}

fn may_name_self(program: &Program, routine: RoutineId) -> bool {
    let (mut reached, mut next, mut found) = (vec![routine], 0, false);
    while let Some(&routine) = reached.get(next) {
        next += 1;
        Node::Routine(&program.routines[routine]).walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            found |= matches!(expr.kind, ExprKind::SelfAgent | ExprKind::Sender | ExprKind::Elapsed);
            if let ExprKind::Call(candidates, _) = &expr.kind {
                let new: Vec<_> =
                    candidates.iter().map(|(_, id)| *id).filter(|id| !reached.contains(id)).collect();
                reached.extend(new);
            }
        });
    }
    found
}
