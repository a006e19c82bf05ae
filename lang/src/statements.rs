//! Statements that come from outside a run, to be carried out by one of its agents.

use crate::compile::{on_deep_stack, tidy};
use crate::ir::{AgentTypeId, ExprKind, Node, Program, Routine, StmtKind};
use crate::{Diagnostic, Model, Sources, analysis, check, syntax};

/// A checked block of statements. It adds nothing to the program's tables.
#[derive(Clone, Debug)]
pub struct Statements {
    /// The program's sources and the statements' text.
    pub sources: Sources,
    pub agent_type: AgentTypeId,
    pub routine: Routine,
}

impl Model {
    /// Checks statements without braces around them, as code of one type of agent or of the world.
    pub fn statements(
        &self,
        text: &str,
        agent_type: AgentTypeId,
    ) -> Result<Statements, (Sources, Vec<Diagnostic>)> {
        let mut sources = self.program().sources.clone();
        let file = sources.add("<statements>", text);
        match on_deep_stack(|| self.check_statements(file, text, agent_type)) {
            Ok(routine) => Ok(Statements { sources, agent_type, routine }),
            Err(mut errors) => {
                tidy(&mut errors);
                Err((sources, errors))
            }
        }
    }

    fn check_statements(&self, file: u32, text: &str, ty: AgentTypeId) -> Result<Routine, Vec<Diagnostic>> {
        let (program, block) = (self.program(), syntax::parse_block(file, text)?);
        let routine = check::statements(program, &self.symbols, &block, ty)?;
        let mut errors = analysis::check_statements(program, &routine);
        Node::Routine(&routine).walk(&mut |node| errors.extend(refusal(program, node)));
        if errors.is_empty() { Ok(routine) } else { Err(errors) }
    }
}

/// A run has no place for code that outlives the statements, and no names for agents that it did not expect.
fn refusal(program: &Program, node: Node<'_>) -> Option<Diagnostic> {
    match node {
        Node::Stmt(stmt) if matches!(stmt.kind, StmtKind::After { .. }) => Some(
            Diagnostic::error("an `after` block can only be written in the model", stmt.span)
                .help("`send`, `tell` and `assert` take a delay: `send Ping() to self after 1s;`"),
        ),
        Node::Stmt(stmt) if matches!(stmt.kind, StmtKind::Ask { .. }) => Some(
            Diagnostic::error("`ask world` can only be written in the model", stmt.span)
                .help("let the world carry out these statements itself"),
        ),
        Node::Expr(expr) => match expr.kind {
            ExprKind::Spawn(id, _) if !program.agent_types[id].usage.spawned => {
                let name = &program.agent_types[id].name;
                let title = format!("the model never spawns a `{name}` during a run, so none can be added");
                Some(Diagnostic::error(title, expr.span).help("declare one with a top-level `spawn`"))
            }
            _ => None,
        },
        _ => None,
    }
}
