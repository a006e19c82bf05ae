//! The warning about an event sent to a type that never handles it.

use std::collections::BTreeSet;

use super::Unanimous;
use super::summary::{Receiver, Sent, Summaries};
use crate::diagnostic::Diagnostic;
use crate::ir::{AgentTypeId, EventId, Program, Runner, Trigger};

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
    for (routine, summary) in program.routines.iter().zip(&summaries.routines) {
        for sent in &summary.sends {
            let (receiver, is_handled) = match (sent.receiver, routine.runner) {
                (Receiver::Itself, Runner::Agent(exact)) | (Receiver::Exactly(exact), _) => {
                    (Some(exact), handled.contains(&(exact, sent.event)))
                }
                (Receiver::Itself, _) => (None, may_handle.contains(&MayHandle(None, sent.event))),
                (Receiver::Within(bound), _) => (bound, may_handle.contains(&MayHandle(bound, sent.event))),
            };
            verdicts.vote(sent.span, (!is_handled).then(|| warning(program, sent, receiver)));
        }
    }
    verdicts.warnings()
}

fn warning(program: &Program, sent: &Sent, receiver: Option<AgentTypeId>) -> Diagnostic {
    let event = &program.events[sent.event].name;
    let (title, home) = match receiver.map(|receiver| &program.agent_types[receiver].name) {
        Some(receiver) => {
            (format!("`{event}` is sent to `{receiver}`, which never handles it"), format!("`{receiver}`"))
        }
        None => (format!("`{event}` is sent, but no agent handles it"), "the receiver's type".to_owned()),
    };
    Diagnostic::warning(title, sent.span)
        .label("this message will be dropped")
        .help(format!("add `on {event}(…) {{ … }}` to {home}"))
}
