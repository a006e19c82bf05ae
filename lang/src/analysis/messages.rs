//! The warning about an event sent to a type that never handles it.

use std::collections::BTreeSet;

use super::Unanimous;
use super::summary::{Sent, Summaries};
use crate::diagnostic::Diagnostic;
use crate::ir::{AgentTypeId, EventId, Program, Trigger};

crepe::crepe! {
    @input
    struct Handles(AgentTypeId, EventId);
    @input
    struct Extends(AgentTypeId, AgentTypeId);

    // A reference of this type, or of any, may be to an agent that handles the event.
    @output
    struct MayHandle(Option<AgentTypeId>, EventId);
    struct SomeSubtypeHandles(AgentTypeId, EventId);

    SomeSubtypeHandles(agent, event) <- Handles(agent, event);
    SomeSubtypeHandles(parent, event) <- SomeSubtypeHandles(child, event), Extends(child, parent);
    MayHandle(Some(agent), event) <- SomeSubtypeHandles(agent, event);
    MayHandle(None, event) <- Handles(_, event);
}

pub fn unhandled(program: &Program, summaries: &Summaries) -> Vec<Diagnostic> {
    let mut handled = BTreeSet::new();
    let mut rules = Crepe::new();
    for (id, agent) in program.agent_types.iter().enumerate() {
        rules.extend(agent.parent.map(|parent| Extends(id, parent)));
        handled.extend(agent.handlers.iter().filter_map(|handler| match handler.trigger {
            Trigger::Event(event) => Some((id, event)),
            _ => None,
        }));
    }
    rules.extend(handled.iter().map(|&(agent, event)| Handles(agent, event)));
    let (may_handle,) = rules.run();

    let mut verdicts = Unanimous::new();
    for sent in summaries.routines.iter().flat_map(|summary| &summary.sends) {
        let is_handled = match sent.receiver {
            Some(receiver) if sent.is_exact => handled.contains(&(receiver, sent.event)),
            receiver => may_handle.contains(&MayHandle(receiver, sent.event)),
        };
        verdicts.vote(sent.span, (!is_handled).then(|| warning(program, sent)));
    }
    verdicts.warnings()
}

fn warning(program: &Program, sent: &Sent) -> Diagnostic {
    let event = &program.events[sent.event].name;
    let (title, home) = match sent.receiver.map(|receiver| &program.agent_types[receiver].name) {
        Some(receiver) => {
            (format!("`{event}` is sent to `{receiver}`, which never handles it"), format!("`{receiver}`"))
        }
        None => (format!("`{event}` is sent, but no agent handles it"), "the receiver's type".to_owned()),
    };
    Diagnostic::warning(title, sent.span)
        .label("this message will be dropped")
        .help(format!("add `on {event}(…) {{ … }}` to {home}"))
}
