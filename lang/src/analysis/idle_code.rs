//! The warnings about a handler or a phase that is never live when what it waits for happens.

use super::Unanimous;
use crate::diagnostic::Diagnostic;
use crate::ir::{AgentType, Handler, Home, ListId, Milestone, OWN_LIST, Program, State, Trigger};

pub fn never_run(program: &Program) -> Vec<Diagnostic> {
    let mut verdicts = Unanimous::new();
    for agent in &program.agent_types {
        for handler in &agent.handlers {
            verdicts.vote(handler.span, idle_handler(agent, handler));
        }
        for state in agent.behaviors.iter().flat_map(|behavior| &behavior.states) {
            verdicts.vote(state.span, never_done(state));
        }
    }
    verdicts.warnings()
}

fn idle_handler(agent: &AgentType, handler: &Handler) -> Option<Diagnostic> {
    let warn = |reason: String, help: String| {
        Diagnostic::warning(format!("this handler never runs, since {reason}"), handler.span).help(help)
    };
    match (&handler.trigger, &handler.home) {
        (Trigger::Start, Home::Lists(lists)) => {
            let name = &agent.lists[*lists.first()?].name;
            (!lists.iter().any(|&list| is_active_at_start(agent, list))).then(|| {
                warn(
                    format!("`{name}` is not active when the agent starts"),
                    format!("write `on activate {name}`, or mark the list `startup`"),
                )
            })
        }
        (Trigger::Start, Home::Behavior(behavior) | Home::State(behavior, _)) => {
            let name = &agent.roles[agent.behaviors[*behavior].role].name;
            Some(warn(
                format!("`{name}` is not running when the agent starts"),
                format!("write `on start {name}`, or use a state's `enter`"),
            ))
        }
        (&Trigger::Role(role, milestone), Home::Behavior(behavior) | Home::State(behavior, _)) => {
            // With parameters there can be other instances, which do hear of it.
            let is_alone = agent.behaviors[*behavior].role == role && agent.roles[role].parameters.is_empty();
            let is_over = matches!(milestone, Milestone::Finish | Milestone::Cancel | Milestone::Suspend);
            let name = &agent.roles[role].name;
            (is_alone && is_over).then(|| {
                warn(
                    format!("the handlers of `{name}` are no longer live by then"),
                    format!("move it out of `{name}`"),
                )
            })
        }
        _ => None,
    }
}

fn is_active_at_start(agent: &AgentType, list: ListId) -> bool {
    list == OWN_LIST
        || agent.lists[list].startup
        || agent.lists.iter().any(|aspect| aspect.startup && aspect.uses.contains(&list))
}

fn never_done(state: &State) -> Option<Diagnostic> {
    (state.done.is_some() && state.duration.is_none() && state.runs.is_none()).then(|| {
        Diagnostic::warning(
            format!("the `done` of `{}` never runs, since the state waits", state.name),
            state.span,
        )
        .help("give the state a `for` or a `runs`, or write `exit`, which runs however it is left")
    })
}
