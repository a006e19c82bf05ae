//! Lays out a type's lists and aspects, and works out what each of them holds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use super::Checker;
use super::layout::{DEEPEST_INHERITANCE, Declared, Kind, key_of, too_deep};
use super::placement::{Precedent, check_override, name_of};
use super::symbols::{Holding, Members, unknown};
use crate::Diagnostic;
use crate::ast::{self, MemberKind};
use crate::ir::{AgentTypeId, List, ListId, OWN_LIST};

/// Named members of one kind.
type Held<'a> = BTreeMap<&'a str, &'a ast::Member>;

impl Members {
    /// The list, the one that it extends, and so on.
    fn lineage(&self, list: ListId) -> impl Iterator<Item = ListId> {
        successors(Some(list), |&list| self.holdings[list].parent)
    }

    /// The lists that hold a handler written in `list`, best first.
    pub(super) fn holders(&self, list: ListId, private: bool) -> Vec<ListId> {
        let inherits = |heir: ListId| !private && self.lineage(heir).any(|ancestor| ancestor == list);
        self.ranking.iter().copied().filter(|&holder| holder == list || inherits(holder)).collect()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn lay_out_lists(&mut self, ty: AgentTypeId, members: &[Declared<'a, ast::Member>]) {
        let agent = &mut self.program.agent_types[ty];
        agent.lists.push(List {
            name: agent.name.clone(),
            span: agent.span,
            startup: true,
            ..List::default()
        });
        self.symbols.agents[ty].holdings.push(Holding::default());
        let mut lists = Vec::new();
        for &member in members {
            let (MemberKind::List(list) | MemberKind::Aspect(list)) = &member.syntax.kind else {
                self.plans[ty].members.push((OWN_LIST, member));
                continue;
            };
            let id = self.add_list(ty, member.syntax, list);
            let inner = list.members.iter().map(|syntax| (id, Declared { origin: member.origin, syntax }));
            self.plans[ty].members.extend([(id, member)].into_iter().chain(inner));
            lists.push((id, list));
        }
        for &(id, list) in &lists {
            self.link_list(ty, id, list);
        }
        self.close_uses(ty);
        let lists = &self.program.agent_types[ty].lists;
        let mut ranking: Vec<ListId> = (0..lists.len()).collect();
        ranking.sort_by_key(|&list| Reverse((lists[list].priority, list)));
        self.symbols.agents[ty].ranking = ranking;
    }

    fn add_list(&mut self, ty: AgentTypeId, member: &ast::Member, list: &ast::List) -> ListId {
        let priority = match &list.priority {
            None => 0,
            Some(ast::Expr { kind: ast::ExprKind::Int(priority), .. }) => *priority,
            Some(other) => {
                self.report(Diagnostic::error("a priority must be a whole number, written out", other.span));
                0
            }
        };
        let fact = Some(self.active_predicate(&list.name));
        let (lists, members) = (&mut self.program.agent_types[ty].lists, &mut self.symbols.agents[ty]);
        members.lists.declare(&list.name, lists.len(), &mut self.diagnostics);
        members.holdings.push(Holding { follows: list.condition.is_some(), ..Holding::default() });
        lists.push(List {
            name: list.name.text.as_str().into(),
            span: list.name.span,
            is_aspect: matches!(member.kind, MemberKind::Aspect(_)),
            startup: member.modifiers.startup.is_some(),
            priority,
            fact,
            ..List::default()
        });
        lists.len() - 1
    }

    fn find_list(&mut self, ty: AgentTypeId, name: &ast::Name) -> Option<ListId> {
        let lists = &self.symbols.agents[ty].lists;
        let found = lists.get(&name.text).copied();
        if found.is_none() {
            self.report_missing(unknown("list", &name.text, name.span, lists.names()));
        }
        found
    }

    /// Resolves what a list extends and uses.
    fn link_list(&mut self, ty: AgentTypeId, id: ListId, list: &ast::List) {
        if let Some(name) = &list.parent
            && let Some(parent) = self.find_list(ty, name)
        {
            let members = &mut self.symbols.agents[ty];
            if members.lineage(parent).any(|ancestor| ancestor == id) {
                let error = Diagnostic::error(format!("`{}` extends itself", list.name.text), name.span);
                self.report(error.label("through this list"));
            } else if members.lineage(parent).count() >= DEEPEST_INHERITANCE {
                self.report(too_deep(name));
            } else {
                members.holdings[id].parent = Some(parent);
                self.program.agent_types[ty].lists[id].extends = Some(parent);
            }
        }
        for member in &list.members {
            if let MemberKind::Use(names) = &member.kind {
                let used: Vec<_> = names.iter().filter_map(|name| self.find_list(ty, name)).collect();
                self.program.agent_types[ty].lists[id].uses.extend(used);
            }
        }
    }

    /// Adds to what each aspect uses all that those use.
    fn close_uses(&mut self, ty: AgentTypeId) {
        let lists = &mut self.program.agent_types[ty].lists;
        let direct: Vec<Vec<ListId>> = lists.iter().map(|list| list.uses.clone()).collect();
        for (id, list) in lists.iter_mut().enumerate() {
            let (mut reached, mut unvisited) = (BTreeSet::new(), direct[id].clone());
            while let Some(used) = unvisited.pop() {
                if reached.insert(used) {
                    unvisited.extend(&direct[used]);
                }
            }
            if reached.contains(&id) {
                self.diagnostics.push(Diagnostic::error(format!("`{}` uses itself", list.name), list.span));
            }
            list.uses = reached.into_iter().collect();
        }
    }

    /// By list: the functions or the behaviors that it holds, those of the lists that it extends included.
    pub(super) fn held_members(&mut self, ty: AgentTypeId, kind: Kind) -> Vec<Held<'a>> {
        let members = &self.symbols.agents[ty];
        let mut written = vec![Vec::new(); members.holdings.len()];
        for &(list, Declared { syntax: member, .. }) in &self.plans[ty].members {
            if let (Some((found, _)), Some(name)) = (key_of(member), name_of(member))
                && found == kind
            {
                written[list].push((name, member));
            }
        }
        let parents: Vec<_> = members.holdings.iter().map(|holding| holding.parent).collect();
        let mut order: Vec<ListId> = (0..parents.len()).collect();
        order.sort_by_cached_key(|&list| members.lineage(list).count());
        let mut held = vec![Held::new(); parents.len()];
        for list in order {
            let mut inherited = parents[list].map(|parent| held[parent].clone()).unwrap_or_default();
            inherited.retain(|_, member| member.modifiers.private.is_none());
            let mut own = Held::new();
            for &(name, member) in &written[list] {
                if list != OWN_LIST {
                    self.check_list_override(member, name, [&own, &inherited, &held[OWN_LIST]]);
                }
                own.insert(&name.text, member);
            }
            inherited.extend(own);
            held[list] = inherited;
        }
        held
    }

    /// `override` is needed over an extended list's member, and allowed over the agent's own.
    fn check_list_override(&mut self, member: &ast::Member, name: &ast::Name, tables: [&Held; 3]) {
        let [sibling, inherited, agents] =
            tables.map(|held| held.get(name.text.as_str()).and_then(|member| name_of(member)));
        let precedent = match (sibling, inherited, agents) {
            (Some(first), ..) => Precedent::Sibling(first),
            (_, Some(first), _) => Precedent::Inherited(first),
            (_, _, Some(_)) => return,
            _ => {
                let Some(error) = check_override(member, name, Precedent::None) else { return };
                return self
                    .report_missing(error.suggest(&name.text, tables.into_iter().flat_map(Held::keys)));
            }
        };
        self.diagnostics.extend(check_override(member, name, precedent));
    }
}
