//! Which members and modifiers may stand where.

use super::symbols::declared_twice;
use super::unsupported;
use crate::Diagnostic;
use crate::ast::{Member, MemberKind, Modifiers, Name};

/// What a member stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Agent,
    List,
    Aspect,
    Behavior,
    State,
}

impl Holder {
    fn described(self) -> &'static str {
        match self {
            Holder::Agent => "an agent",
            Holder::List => "a list",
            Holder::Aspect => "an aspect",
            Holder::Behavior => "a behavior",
            Holder::State => "a state",
        }
    }
}

/// The kind of member in words, and where it may stand.
fn homes(kind: &MemberKind) -> (&'static str, &'static [Holder]) {
    use Holder::*;
    match kind {
        MemberKind::Var(_) => ("`var`", &[Agent, Behavior]),
        MemberKind::Const(_) => ("`const`", &[Agent, Behavior]),
        MemberKind::Function(_) => ("a function", &[Agent, List, Aspect]),
        MemberKind::Rule(_) => ("a fact or a rule", &[Agent]),
        MemberKind::Load(_) => ("`load`", &[Agent]),
        MemberKind::Part { .. } => ("`part`", &[Agent]),
        MemberKind::Forward(_) => ("`forward`", &[Agent]),
        MemberKind::Defer(_) | MemberKind::Handler(_) => {
            ("a handler", &[Agent, List, Aspect, Behavior, State])
        }
        MemberKind::Behavior(_) => ("a behavior", &[Agent, List, Aspect]),
        MemberKind::State(_) => ("a state", &[Behavior, Agent]),
        MemberKind::List(_) => ("a list", &[Agent]),
        MemberKind::Aspect(_) => ("an aspect", &[Agent]),
        MemberKind::Use(_) => ("`use`", &[Aspect]),
        MemberKind::ActivateWhen(_) => ("`activate when`", &[List, Aspect]),
        MemberKind::DeactivateWhen(_) => ("`deactivate when`", &[List, Aspect]),
        MemberKind::Enter(_) => ("`enter`", &[State]),
        MemberKind::Done(_) => ("`done`", &[State]),
        MemberKind::Exit(_) => ("`exit`", &[State]),
    }
}

pub(super) fn name_of(member: &Member) -> Option<&Name> {
    match &member.kind {
        MemberKind::Var(binding) | MemberKind::Const(binding) => Some(&binding.name),
        MemberKind::Function(function) => Some(&function.name),
        MemberKind::Behavior(behavior) => Some(&behavior.name),
        MemberKind::State(state) => Some(&state.name),
        MemberKind::List(list) | MemberKind::Aspect(list) => Some(&list.name),
        _ => None,
    }
}

/// Reports what is misplaced in `member` and below it. Returns whether a declaration is lost by that.
pub(super) fn check_placement(member: &Member, holder: Holder, diagnostics: &mut Vec<Diagnostic>) -> bool {
    let (what, homes) = homes(&member.kind);
    if matches!(member.kind, MemberKind::Part { .. } | MemberKind::Forward(_)) {
        diagnostics.push(unsupported("compounds (`part` and `forward`) are", member.span));
        return true;
    }
    if !homes.contains(&holder) {
        let homes: Vec<_> = homes.iter().map(|home| home.described()).collect();
        let span = name_of(member).map_or(member.span, |name| name.span);
        let error =
            Diagnostic::error(format!("{what} cannot stand directly in {}", holder.described()), span);
        diagnostics.push(error.help(format!("it belongs in {}", homes.join(" or "))));
        return name_of(member).is_some() || matches!(member.kind, MemberKind::Rule(_));
    }
    check_modifiers(member, holder, diagnostics);
    let (inner, holder) = match &member.kind {
        MemberKind::List(list) => (list.members.as_slice(), Holder::List),
        MemberKind::Aspect(aspect) => (aspect.members.as_slice(), Holder::Aspect),
        MemberKind::Behavior(behavior) => (behavior.members.as_slice(), Holder::Behavior),
        MemberKind::State(state) => (state.members.as_deref().unwrap_or_default(), Holder::State),
        _ => return false,
    };
    inner.iter().fold(false, |lost, member| lost | check_placement(member, holder, diagnostics))
}

fn check_modifiers(member: &Member, holder: Holder, diagnostics: &mut Vec<Diagnostic>) {
    let Modifiers { overrides, private, initial, startup } = member.modifiers;
    let in_list = matches!(holder, Holder::List | Holder::Aspect);
    let can_override = name_of(member).is_some() && (in_list || holder == Holder::Agent);
    let is_switch = matches!(
        member.kind,
        MemberKind::ActivateWhen(_) | MemberKind::DeactivateWhen(_) | MemberKind::Use(_)
    );
    let is_list = matches!(member.kind, MemberKind::List(_) | MemberKind::Aspect(_));
    let rules = [
        ("override", overrides, can_override, "the named members of an agent or a list"),
        ("private", private, in_list && !is_switch, "the behaviors, functions and handlers of a list"),
        ("initial", initial, matches!(member.kind, MemberKind::Behavior(_)), "behaviors"),
        ("startup", startup, is_list, "lists and aspects"),
    ];
    for (word, written, allowed, purpose) in rules {
        if let Some(span) = written.filter(|_| !allowed) {
            let error = Diagnostic::error(format!("`{word}` means nothing here"), span);
            diagnostics.push(error.help(format!("it is for {purpose}")));
        }
    }
}

/// How a member's name relates to those before it.
pub(super) enum Precedent<'a> {
    None,
    /// A name declared in the same type or list.
    Sibling(&'a Name),
    Inherited(&'a Name),
}

/// The error, if `override` is missing or stands in vain.
pub(super) fn check_override(member: &Member, name: &Name, precedent: Precedent) -> Option<Diagnostic> {
    match (precedent, member.modifiers.overrides) {
        (Precedent::None, Some(span)) => Some(
            Diagnostic::error(format!("`{}` overrides nothing", name.text), name.span)
                .also(span, "nothing of this kind and name is inherited"),
        ),
        (Precedent::Sibling(first), None) => Some(declared_twice(name, first.span)),
        (Precedent::Inherited(first), None) => Some(
            Diagnostic::error(
                format!("`{}` is inherited, so replacing it needs `override`", name.text),
                name.span,
            )
            .also(first.span, "inherited from here")
            .help("write `override` before the declaration, or choose another name"),
        ),
        _ => None,
    }
}
