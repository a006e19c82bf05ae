//! The predicates on which the world has a say. The rest are the agents' own notions, neither true nor false.

use tenet_lang::ir::{LiteralKind, Node, PredicateId, PredicateKind, Program, Rule, Runner, StmtKind, WORLD};
use tenet_reasoner::Bits;

/// Who can put facts into which predicates, by the model's text.
#[derive(Default)]
struct Authors {
    world: Bits,
    /// Top-level facts, data and rules.
    common: Bits,
    agents: Bits,
}

/// What the world keeps itself, and the common knowledge that does not rest on an agent's own notions.
/// `stocked` are the predicates of which the world has stored facts now, which a what-if may have put there.
pub(super) fn judged_predicates(program: &Program, stocked: impl Iterator<Item = PredicateId>) -> Bits {
    let mut authors = Authors::default();
    authors.note_declarations(program);
    authors.note_statements(program);
    let common_rules = authors.note_rules(program);
    let (Authors { mut world, common, agents }, all) = (authors, 0..program.predicates.len());
    stocked.filter(|&id| !common.contains(id)).for_each(|id| world.insert(id));
    let is_held = |id: usize| world.contains(id) || common.contains(id);
    let mut notions: Bits = all.clone().filter(|&id| agents.contains(id) && !is_held(id)).collect();
    while let Some(rule) = common_rules.iter().find(|rule| {
        !world.contains(rule.predicate) && !notions.contains(rule.predicate) && reads_any(rule, &notions)
    }) {
        notions.insert(rule.predicate);
    }
    all.filter(|&id| is_held(id) && !notions.contains(id)).collect()
}

impl Authors {
    fn note_declarations(&mut self, program: &Program) {
        for (id, predicate) in program.predicates.iter().enumerate() {
            if predicate.kind == PredicateKind::Relation {
                self.world.insert(id);
            }
        }
        for load in &program.loads {
            match &load.holders {
                None => self.common.insert(load.predicate),
                Some(holders) if holders.contains(&WORLD) => self.world.insert(load.predicate),
                Some(_) => self.agents.insert(load.predicate),
            }
        }
    }

    fn note_statements(&mut self, program: &Program) {
        for (id, routine) in program.routines.iter().enumerate() {
            let is_common = program.common_facts == Some(id);
            let is_worldly =
                routine.runner == Runner::Agent(WORLD) || program.agent_types[WORLD].shared_facts == Some(id);
            Node::Routine(routine).walk(&mut |node| {
                let Node::Stmt(statement) = node else { return };
                match statement.kind {
                    StmtKind::Believe { predicate, .. } if is_common => self.common.insert(predicate),
                    StmtKind::Believe { predicate, .. } if is_worldly => self.world.insert(predicate),
                    StmtKind::Assert { predicate, .. } | StmtKind::Retract { predicate, .. } => {
                        self.world.insert(predicate)
                    }
                    StmtKind::Believe { predicate, .. } | StmtKind::Tell { predicate, .. } => {
                        self.agents.insert(predicate)
                    }
                    _ => {}
                }
            });
        }
    }

    /// Gives the rules that the world shares with agents.
    fn note_rules<'p>(&mut self, program: &'p Program) -> Vec<&'p Rule> {
        let rules_of = |ty: usize| program.agent_types[ty].rules.iter().map(|&rule| &program.rules[rule]);
        let mut of_agents = std::collections::BTreeSet::new();
        for rule in (0..program.agent_types.len()).filter(|&ty| ty != WORLD).flat_map(rules_of) {
            self.agents.insert(rule.predicate);
            of_agents.insert(rule.span);
        }
        let (common, own): (Vec<_>, Vec<_>) = rules_of(WORLD).partition(|it| of_agents.contains(&it.span));
        own.iter().for_each(|rule| self.world.insert(rule.predicate));
        common.iter().for_each(|rule| self.common.insert(rule.predicate));
        common
    }
}

fn reads_any(rule: &Rule, predicates: &Bits) -> bool {
    let mut found = false;
    for part in rule.head.iter().map(Node::Expr).chain([Node::Condition(&rule.body)]) {
        part.walk(&mut |node| {
            if let Node::Literal(literal) = node
                && let LiteralKind::Atom(atom) = &literal.kind
            {
                found |= predicates.contains(atom.predicate);
            }
        });
    }
    found
}
