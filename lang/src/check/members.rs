//! Lowers the members of each agent type, the inherited ones afresh.

use super::layout::Declared;
use super::lower::{Context, Site};
use super::{Checker, UNKNOWN};
use crate::ast::{self, MemberKind};
use crate::ir::{
    AgentType, AgentTypeId, Attribute, Expr, ExprKind, Home, ListId, Node, OWN_LIST, Program, Standing, Stmt,
    Type, WORLD,
};
use crate::{Diagnostic, Span};

impl Checker<'_> {
    pub(super) fn lower_agents(&mut self) {
        for ty in 0..self.plans.len() {
            self.lower_attributes(ty);
            self.lower_functions(ty);
            self.lower_facts(ty);
            let mut behaviors = 0..;
            for (list, Declared { origin, syntax: member }) in self.plans[ty].members.clone() {
                let context = Context { list, ..Context::at(Site::Agent { ty, origin }) };
                if let MemberKind::Behavior(behavior) = &member.kind {
                    self.lower_behavior(ty, behaviors.next().unwrap_or_default(), behavior, context);
                } else {
                    self.lower_member(ty, member, context);
                }
            }
        }
    }

    fn lower_member(&mut self, ty: AgentTypeId, member: &ast::Member, context: Context) {
        let list = context.list;
        match &member.kind {
            MemberKind::Rule(rule) if rule.body.is_some() => self.add_rule(context, rule, ty..ty + 1),
            MemberKind::Load(load) if context.site == Site::of(ty) => self.lower_load(load, Some(ty)),
            MemberKind::Handler(_) | MemberKind::Defer(_) => {
                let holders = self.symbols.agents[ty].holders(list, member.modifiers.private.is_some());
                let handlers = self.lower(context, |lowerer| lowerer.handlers(member, &Home::Lists(holders)));
                self.program.agent_types[ty].handlers.extend(handlers);
            }
            MemberKind::List(ast::List { condition: Some(condition), .. })
            | MemberKind::Aspect(ast::List { condition: Some(condition), .. }) => {
                self.program.agent_types[ty].lists[list].follows = self.standing(condition, context);
            }
            MemberKind::ActivateWhen(condition) if self.may_switch(ty, list, member) => {
                let standing = self.standing(condition, context);
                self.program.agent_types[ty].lists[list].activate_when.extend(standing);
            }
            MemberKind::DeactivateWhen(condition) if self.may_switch(ty, list, member) => {
                let standing = self.standing(condition, context);
                self.program.agent_types[ty].lists[list].deactivate_when.extend(standing);
            }
            _ => {}
        }
    }

    fn standing(&mut self, condition: &ast::Condition, context: Context) -> Option<Standing> {
        self.lower(Context { standing: true, ..context }, |lowerer| {
            let condition = lowerer.condition(&condition.literals, condition.span);
            let locals = lowerer.take_locals();
            Some(Standing { locals, condition: condition? })
        })
    }

    fn may_switch(&mut self, ty: AgentTypeId, list: ListId, member: &ast::Member) -> bool {
        if self.symbols.agents[ty].holdings[list].follows {
            let declared = &self.program.agent_types[ty].lists[list];
            let title = format!("`{}` has a `while`, so nothing else can move its switch", declared.name);
            let error = Diagnostic::error(title, member.span).also(declared.span, "declared here");
            self.report(error.help("keep either the `while`, or `activate when` and `deactivate when`"));
        }
        list != OWN_LIST
    }

    fn lower_attributes(&mut self, ty: AgentTypeId) {
        for (id, Declared { origin, syntax: binding }) in
            self.plans[ty].attributes.clone().into_iter().enumerate()
        {
            let attribute = self.program.agent_types[ty].attributes[id].clone();
            if !self.keeps_its_type(&attribute, binding) {
                continue;
            }
            let Some(value) = &binding.value else {
                if ty == WORLD && !matches!(attribute.ty, Type::Seq(_) | UNKNOWN) {
                    let title = format!("the world's `{}` needs a value", attribute.name);
                    self.report(Diagnostic::error(title, attribute.span).note("no `spawn` can give it one"));
                }
                continue;
            };
            let context = Context { attributes_before: Some(id), ..Context::at(Site::Agent { ty, origin }) };
            let wanted = Some(&attribute.ty).filter(|ty| binding.ty.is_some() || **ty != UNKNOWN);
            let initial =
                self.lower(context, |lowerer| lowerer.value_routine(&attribute.name, value, wanted));
            self.program.agent_types[ty].attributes[id].initial = Some(initial);
        }
    }

    fn lower_functions(&mut self, ty: AgentTypeId) {
        for (index, syntax) in self.plans[ty].functions.clone().into_iter().enumerate() {
            let function = &self.symbols.agents[ty].functions[index];
            let site = Site::Agent { ty, origin: function.origin };
            let context = Context { list: function.list, function: Some(index), ..Context::at(site) };
            let signature = function.signature.clone();
            self.program.routines[signature.routine] =
                self.lower(context, |lowerer| lowerer.function(syntax, &signature));
        }
    }

    fn lower_facts(&mut self, ty: AgentTypeId) {
        let relations = if ty == WORLD { self.top_level_facts(true) } else { Vec::new() };
        let written = self.plans[ty].members.iter().filter_map(|(_, member)| match &member.syntax.kind {
            MemberKind::Rule(ast::Rule { head, body: None, .. }) => Some((member.origin, head)),
            _ => None,
        });
        let facts: Vec<_> = relations.into_iter().map(|fact| (WORLD, fact)).chain(written).collect();
        let (shared, own) = self.lower(Context::at(Site::of(ty)), |lowerer| {
            let stores = facts.into_iter().filter_map(|(origin, fact)| {
                lowerer.context.site = Site::Agent { ty, origin };
                lowerer.fact(fact)
            });
            let (shared, own): (Vec<_>, Vec<_>) = stores.partition(is_the_same_for_all);
            // Only the own facts can have locals, and the first routine takes them.
            let own = lowerer.facts_routine(own);
            (lowerer.facts_routine(shared), own)
        });
        let agent = &mut self.program.agent_types[ty];
        (agent.shared_facts, agent.own_facts) = (shared, own);
    }
}

/// The initial values that read, through a function, an attribute whose own has yet to be worked out.
/// Needs the effects of the routines.
pub(crate) fn early_reads(program: &Program) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for AgentType { attributes, .. } in &program.agent_types {
        for (id, attribute) in attributes.iter().enumerate() {
            let Some(initial) = attribute.initial.map(|routine| &program.routines[routine]) else { continue };
            let later = initial.effects.reads_attributes.iter().filter(|&&read| read >= id);
            let unset = later.map(|&read| &attributes[read]).find(|read| read.initial.is_some());
            errors.extend(
                unset.map(|read| no_value_yet(read, initial.span).label("a function called here reads it")),
            );
        }
    }
    errors
}

pub(super) fn no_value_yet(attribute: &Attribute, span: Span) -> Diagnostic {
    Diagnostic::error(format!("`{}` has no value yet", attribute.name), span)
        .also(attribute.span, "declared here")
        .help("an attribute's initial value may read only the attributes declared before it")
}

fn is_the_same_for_all(store: &Stmt) -> bool {
    use ExprKind::*;
    let mut same = true;
    Node::Stmt(store).walk(&mut |node| match node {
        Node::Expr(Expr { kind: Builtin(builtin, _), .. }) => same &= !builtin.draws(),
        Node::Expr(Expr { kind: SelfAgent | Attribute(_) | Seen(..) | Now | Sender, .. })
        | Node::Expr(Expr { kind: Call(..) | CallOn { .. } | Spawn(..), .. })
        | Node::Condition(_) => same = false,
        _ => {}
    });
    same
}
