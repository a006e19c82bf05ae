//! Lowers the commands to behaviors and lists.

use super::{Lowerer, Site};
use crate::ast::{self, StatementKind};
use crate::check::symbols::unknown;
use crate::ir::{AgentType, AgentTypeId, Command, Expr, ListId, Name, Role, RoleId, State, StmtKind};
use crate::{Diagnostic, Span};

impl<'a> Lowerer<'a> {
    /// The type that runs the code, which `what` needs.
    fn runner(&mut self, what: &str, span: Span) -> Option<(AgentTypeId, &'a AgentType)> {
        match self.context.site {
            Site::Agent { ty, .. } => Some((ty, &self.program.agent_types[ty])),
            _ => self.out_of_place(what, span),
        }
    }

    /// The role of this name, with the place of its first behavior.
    pub fn role(&mut self, name: &ast::Name) -> Option<(RoleId, &'a Role, Span)> {
        let (ty, agent) = self.runner("a command", name.span)?;
        let roles = &self.symbols.agents[ty].roles;
        match roles.get(&name.text).zip(roles.place(&name.text)) {
            Some((&id, place)) => Some((id, &agent.roles[id], place)),
            None => self.missing(unknown("behavior", &name.text, name.span, roles.names())),
        }
    }

    pub fn list(&mut self, name: &ast::Name) -> Option<ListId> {
        let lists = &self.symbols.agents[self.runner("a command", name.span)?.0].lists;
        let found = lists.get(&name.text).copied();
        found.or_else(|| self.missing(unknown("list or aspect", &name.text, name.span, lists.names())))
    }

    pub fn start(&mut self, behavior: &ast::Reference, at: Option<&ast::Name>) -> Option<(RoleId, StmtKind)> {
        let (id, role, place) = self.role(&behavior.name)?;
        let given = behavior.args.as_deref().unwrap_or_default();
        let arguments = self.arguments(&role.name, (&role.parameters, place), given, behavior.span);
        let at = match at {
            Some(state) => Some(self.entry_state(id, state)?),
            None => None,
        };
        Some((id, StmtKind::Command(Command::Start { role: id, arguments: arguments?, at })))
    }

    fn entry_state(&mut self, role: RoleId, name: &ast::Name) -> Option<Name> {
        let (_, agent) = self.runner("a command", name.span)?;
        let states = agent.behaviors.iter().filter(|behavior| behavior.role == role).flat_map(|b| &b.states);
        self.find_state(&agent.roles[role].name, states, name)?;
        Some(name.text.as_str().into())
    }

    fn find_state(
        &mut self,
        behavior: &str,
        states: impl Iterator<Item = &'a State> + Clone,
        name: &ast::Name,
    ) -> Option<usize> {
        let names = states.map(|state| &*state.name);
        names.clone().position(|state| state == name.text).or_else(|| {
            let error = Diagnostic::error(format!("`{behavior}` has no state `{}`", name.text), name.span);
            self.missing(error.suggest(&name.text, names))
        })
    }

    pub(super) fn command(&mut self, command: &StatementKind, span: Span) -> Option<Command> {
        match command {
            StatementKind::Cancel(which) => self.instances(which, Command::Cancel),
            StatementKind::Suspend(which) => self.instances(which, Command::Suspend),
            StatementKind::Resume(which) => self.instances(which, Command::Resume),
            StatementKind::Activate(list) => self.switch(list).map(Command::Activate),
            StatementKind::Deactivate(list) => self.switch(list).map(Command::Deactivate),
            StatementKind::Goto(state) => {
                let (name, states) = self.steered("goto", span)?;
                self.find_state(name, states.iter(), state).map(Command::Goto)
            }
            _ => self.steered("finish", span).map(|_| Command::Finish),
        }
    }

    fn instances(
        &mut self,
        which: &ast::Reference,
        command: fn(RoleId, Option<Vec<Expr>>) -> Command,
    ) -> Option<Command> {
        let (id, role, place) = self.role(&which.name)?;
        let arguments = match &which.args {
            Some(args) => Some(self.arguments(&role.name, (&role.parameters, place), args, which.span)?),
            None => None,
        };
        Some(command(id, arguments))
    }

    fn switch(&mut self, name: &ast::Name) -> Option<ListId> {
        let list = self.list(name)?;
        let (ty, agent) = self.runner("a command", name.span)?;
        if self.symbols.agents[ty].holdings[list].follows {
            let title = format!("`{}` has a `while`, so no command can move its switch", name.text);
            let error = Diagnostic::error(title, name.span).also(agent.lists[list].span, "declared here");
            return self
                .fail(error.help("use `activate when` and `deactivate when` in place of the `while`"));
        }
        Some(list)
    }

    /// The name and the states of the behavior that `goto` or `finish` acts on.
    fn steered(&mut self, word: &str, span: Span) -> Option<(&'a str, &'a [State])> {
        if self.context.unplaced {
            return None;
        }
        let (Site::Agent { ty, .. }, Some(behavior)) = (self.context.site, self.context.behavior) else {
            let error = Diagnostic::error(format!("`{word}` can stand only in a behavior"), span);
            return self.fail(error.help("from outside, use `cancel B;` and `start B at S;`"));
        };
        if !self.context.steers {
            let error = Diagnostic::error(format!("`{word}` cannot stand in `exit` or under `after`"), span);
            return self.fail(error.note("the state may have been left by the time this runs"));
        }
        let agent = &self.program.agent_types[ty];
        let behavior = &agent.behaviors[behavior];
        Some((&agent.roles[behavior.role].name, &behavior.states))
    }
}
