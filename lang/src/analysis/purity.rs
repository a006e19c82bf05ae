//! The places where code may only compute: standing conditions, observers, constants and their like.

use super::effects;
use super::graph::{self, Step};
use super::summary::{Call, Effect, Summaries, Summary};
use crate::diagnostic::Diagnostic;
use crate::ir::{GroupSize, Node, Program, Query, RoutineId, Stmt};

/// What the code in one kind of place may not do. It may never act or draw.
struct Ban {
    subject: &'static str,
    /// Whether it also may not read the clock, or call a function that reads that or facts.
    is_timeless: bool,
    reason: &'static str,
    help: &'static str,
}

const STANDING: Ban = Ban {
    subject: "a standing condition",
    is_timeless: true,
    reason: "rules, `when` and list conditions are tried again only when something written in them changes",
    help: "write the test in the condition itself, or work out the value in a handler and store it",
};
const OBSERVER: Ban = Ban {
    subject: "an observer",
    is_timeless: false,
    reason: "a report or a query never changes the run",
    help: "do it in a handler, and keep the result in an attribute",
};
const CONSTANT: Ban = Ban {
    subject: "a constant expression",
    is_timeless: true,
    reason: "it is worked out once, before any agent exists",
    help: "make it an attribute of an agent or of the world",
};
const FACT: Ban = Ban {
    subject: "a fact in the text",
    is_timeless: true,
    reason: "it holds before the run starts",
    help: "store it with `believe` or `assert` in `on start { … }`",
};
const IMPORTANCE: Ban = Ban {
    subject: "an event's importance",
    is_timeless: false,
    reason: "it only orders the messages of a round",
    help: "work the value out before `send`, and pass it as an argument of the event",
};
const ON_OTHER: Ban = Ban {
    subject: "a function called on another agent",
    is_timeless: false,
    reason: "agents affect each other only by messages",
    help: "send that agent an event",
};

/// Needs the effects of the routines.
pub fn check_program(program: &Program, summaries: &Summaries) -> Vec<Diagnostic> {
    let mut check = Check { program, errors: Vec::new() };
    for summary in summaries.rules.iter().chain(&summaries.standing) {
        check.code(summary, &STANDING);
    }
    for report in &program.reports {
        check.code(&summaries.routines[report.value], &OBSERVER);
    }
    for importance in program.events.iter().filter_map(|event| event.importance) {
        check.code(&summaries.routines[importance], &IMPORTANCE);
    }
    for constant in constant_expressions(program) {
        check.code(&summaries.routines[constant], &CONSTANT);
    }
    let typed_facts = program.agent_types.iter().flat_map(|agent| [agent.shared_facts, agent.own_facts]);
    for facts in typed_facts.chain([program.common_facts]).flatten() {
        let rows = program.routines[facts].body.iter().flat_map(|stmt: &Stmt| Node::Stmt(stmt).children());
        check.code(&Summary::of(rows), &FACT);
    }
    for summary in summaries.routines.iter().chain(&summaries.rules).chain(&summaries.standing) {
        check.calls_on_others(summary);
    }
    check.errors
}

pub fn check_query(program: &Program, query: &Query) -> Vec<Diagnostic> {
    let mut check = Check { program, errors: Vec::new() };
    let summary = Summary::of([Node::Search(&query.search)]);
    check.code(&summary, &OBSERVER);
    check.calls_on_others(&summary);
    check.errors.dedup_by(|later, first| later.span == first.span);
    check.errors
}

/// The errors in statements from outside a run.
pub fn check_statements(program: &Program, routine: &crate::ir::Routine) -> Vec<Diagnostic> {
    let mut check = Check { program, errors: Vec::new() };
    check.calls_on_others(&Summary::of_routine(routine));
    check.errors
}

fn constant_expressions(program: &Program) -> impl Iterator<Item = RoutineId> {
    let sizes = program.groups.iter().filter_map(|group| match group.size {
        GroupSize::Count(size) => Some(size),
        GroupSize::Single | GroupSize::Rows(_) => None,
    });
    program.globals.iter().map(|global| global.value).chain(sizes).chain(program.until)
}

struct Check<'a> {
    program: &'a Program,
    errors: Vec<Diagnostic>,
}

impl Check<'_> {
    fn code(&mut self, summary: &Summary, ban: &Ban) {
        let banned = |effect| match effect {
            Effect::Acts | Effect::Draws => true,
            Effect::ReadsFacts | Effect::ReadsClock => ban.is_timeless,
            _ => false,
        };
        for &(effect, span) in &summary.effects {
            if banned(effect) && effect != Effect::ReadsFacts {
                let error = Diagnostic::error(format!("{} cannot {}", ban.subject, words(effect).0), span);
                self.errors.push(error.note(ban.reason).help(ban.help));
            }
        }
        for call in &summary.calls {
            let all = [Effect::Acts, Effect::Draws, Effect::ReadsFacts, Effect::ReadsClock];
            if let Some(effect) =
                all.into_iter().find(|&effect| banned(effect) && self.passes_on(call, effect))
            {
                let title = format!("{} cannot call a function that {}", ban.subject, words(effect).1);
                self.report_call(title, call, effect, ban);
            }
        }
    }

    fn calls_on_others(&mut self, summary: &Summary) {
        for call in summary.calls.iter().filter(|call| call.on.is_some()) {
            let effects = &self.program.routines[call.callee].effects;
            if let Some(effect) =
                [Effect::Acts, Effect::Draws].into_iter().find(|&effect| effects::includes(effects, effect))
            {
                let title = format!("{} cannot {}", ON_OTHER.subject, words(effect).0);
                self.report_call(title, call, effect, &ON_OTHER);
            }
        }
    }

    fn passes_on(&self, call: &Call, effect: Effect) -> bool {
        (call.on.is_none() || effects::crosses_agents(effect))
            && effects::includes(&self.program.routines[call.callee].effects, effect)
    }

    /// Reports a call, with the shortest chain of further calls that leads to the effect.
    fn report_call(&mut self, title: String, call: &Call, effect: Effect, ban: &Ban) {
        let routines = &self.program.routines;
        let cause = |routine: RoutineId| {
            Summary::of_routine(&routines[routine]).effects.into_iter().find(|&(own, _)| own == effect)
        };
        let steps_from = |from: RoutineId| {
            let calls = Summary::of_routine(&routines[from])
                .calls
                .into_iter()
                .filter(|call| self.passes_on(call, effect));
            calls.map(|call| Step { from, to: call.callee, span: call.span }).collect()
        };
        let chain = graph::shortest_path(call.callee, |routine| cause(routine).is_some(), steps_from);
        let last = chain.last().map_or(call.callee, |step| step.to);

        let name = |routine: RoutineId| &*routines[routine].name;
        let mut error =
            Diagnostic::error(title, call.span).label(format!("this calls `{}`", name(call.callee)));
        error = graph::show_steps(error, &chain, |step| {
            format!("`{}` calls `{}`", name(step.from), name(step.to))
        });
        if let Some((_, span)) = cause(last) {
            error = error.also(span, format!("`{}` {} here", name(last), words(effect).1));
        }
        if !chain.is_empty() {
            error = error.note(format!("the calls are {}", graph::route(&chain, name)));
        }
        self.errors.push(error.note(ban.reason).help(ban.help));
    }
}

/// What follows "cannot", and what follows "a function that".
fn words(effect: Effect) -> (&'static str, &'static str) {
    match effect {
        Effect::Draws => ("draw random numbers", "draws random numbers"),
        Effect::ReadsFacts => ("read facts", "reads facts"),
        Effect::ReadsClock => ("use the value of the clock", "reads the clock"),
        _ => ("have effects", "has effects"),
    }
}
