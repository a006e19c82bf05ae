//! The warnings about lists: one that nothing can activate, and an ending that one is never there to see.

use std::collections::BTreeSet;

use super::Unanimous;
use super::summary::Summaries;
use crate::diagnostic::Diagnostic;
use crate::ir::{
    AgentType, Condition, ExprKind, Handler, Home, List, ListId, LiteralKind, Node, OWN_LIST, Program, Term,
    Trigger,
};

crepe::crepe! {
    @input
    struct SwitchesOn(ListId);
    @input
    struct Uses(ListId, ListId);

    @output
    struct MayBeActive(ListId);

    MayBeActive(list) <- SwitchesOn(list);
    MayBeActive(list) <- MayBeActive(aspect), Uses(aspect, list);
}

pub fn never_active(program: &Program, summaries: &Summaries) -> Vec<Diagnostic> {
    let mut verdicts = Unanimous::new();
    for (id, agent) in program.agent_types.iter().enumerate() {
        let mut rules = Crepe::new();
        rules.extend(
            summaries.owned_by(id).flat_map(|summary| &summary.activates).map(|&list| SwitchesOn(list)),
        );
        for (index, list) in agent.lists.iter().enumerate() {
            rules.extend(switches_itself_on(list).then_some(SwitchesOn(index)));
            rules.extend(list.uses.iter().map(|&used| Uses(index, used)));
        }
        let (may_be_active,) = rules.run();
        // A list that others extend serves without being active.
        let extended: BTreeSet<ListId> = agent.lists.iter().filter_map(|list| list.extends).collect();
        for (index, list) in agent.lists.iter().enumerate().filter(|&(index, _)| index != OWN_LIST) {
            let serves = may_be_active.contains(&MayBeActive(index)) || extended.contains(&index);
            verdicts.vote(list.span, (!serves).then(|| never_active_warning(list)));
        }
    }
    verdicts.warnings()
}

fn switches_itself_on(list: &List) -> bool {
    list.startup || list.follows.is_some() || !list.activate_when.is_empty()
}

fn never_active_warning(list: &List) -> Diagnostic {
    let kind = if list.is_aspect { "aspect" } else { "list" };
    Diagnostic::warning(format!("nothing can activate the {kind} `{}`", list.name), list.span).help(format!(
        "mark it `startup`, give it a `while` or an `activate when`, or write `activate {};` in a handler",
        list.name
    ))
}

/// Warns of each `when no longer C` that is live only `while C`.
pub fn unseen_endings(program: &Program) -> Vec<Diagnostic> {
    let mut verdicts = Unanimous::new();
    for agent in &program.agent_types {
        for handler in &agent.handlers {
            if let Trigger::When { no_longer: true, search } = &handler.trigger {
                verdicts.vote(handler.span, unseen_ending(agent, handler, &search.condition));
            }
        }
    }
    verdicts.warnings()
}

fn unseen_ending(agent: &AgentType, handler: &Handler, watched: &Condition) -> Option<Diagnostic> {
    let holders: Vec<ListId> = match &handler.home {
        Home::Lists(lists) => lists.clone(),
        Home::Behavior(behavior) | Home::State(behavior, _) => {
            let candidates = &agent.roles[agent.behaviors[*behavior].role].candidates;
            candidates.iter().filter(|(_, candidate)| candidate == behavior).map(|&(list, _)| list).collect()
        }
    };
    if holders.contains(&OWN_LIST) {
        return None;
    }
    let can_activate_it = |(index, list): &(ListId, &List)| {
        switches_itself_on(list)
            && (holders.contains(index) || list.uses.iter().any(|used| holders.contains(used)))
    };
    let switches: Vec<&List> =
        agent.lists.iter().enumerate().filter(can_activate_it).map(|(_, list)| list).collect();
    let watched_shape = shape(watched);
    let follows_it = |list: &&List| {
        list.follows.as_ref().is_some_and(|follows| shape(&follows.condition) == watched_shape)
    };
    let list = switches.first().filter(|_| switches.iter().all(follows_it))?;

    let title = format!("`{}` is no longer active by the time this stops holding", list.name);
    let missed = if watched.named.is_empty() {
        "this `when no longer` never fires"
    } else {
        "this `when no longer` misses the last solution to end"
    };
    let warning = Diagnostic::warning(title, watched.span).label(missed).also(
        list.follows.as_ref()?.condition.span,
        format!("`{}` is active only while this holds", list.name),
    );
    Some(
        warning.help(format!(
            "move the handler out of the list, or write `on deactivate {} {{ … }}`",
            list.name
        )),
    )
}

/// A condition with its variables and places left out, so that `threat(_)` and `threat(T)` compare equal.
fn shape(condition: &Condition) -> Vec<String> {
    let mut parts = Vec::new();
    Node::Condition(condition).walk(&mut |node| match node {
        Node::Literal(literal) => parts.push(match &literal.kind {
            LiteralKind::Atom(atom) => {
                let is_computed =
                    |term: &Term| matches!(term, Term::Local(local) if condition.hidden.contains(local));
                format!(
                    "{:?}",
                    (atom.source, atom.predicate, atom.terms.iter().map(is_computed).collect::<Vec<_>>())
                )
            }
            other => format!("{:?}", std::mem::discriminant(other)),
        }),
        Node::Expr(expr) => parts.push(match &expr.kind {
            ExprKind::Unary(op, _) => format!("{op:?}"),
            ExprKind::Binary(op, ..) | ExprKind::Clock(op, _) => format!("{op:?}"),
            ExprKind::Builtin(builtin, _) => format!("{builtin:?}"),
            ExprKind::Aggregate { op, .. } => format!("{op:?}"),
            ExprKind::Call(candidates, _) => format!("{candidates:?}"),
            ExprKind::Seen(_, id)
            | ExprKind::Field(_, id)
            | ExprKind::Instance(id, _)
            | ExprKind::Is(_, id) => id.to_string(),
            leaf if !matches!(leaf, ExprKind::Local(_)) && node.children().is_empty() => format!("{leaf:?}"),
            other => format!("{:?}", std::mem::discriminant(other)),
        }),
        _ => {}
    });
    parts
}
