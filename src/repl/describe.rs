//! Records and cards, in words.

use std::io::{self, Write};

use tenet::kernel::{Activity, Applied, Card, Happening, Input, Pending, StatePhase};
use tenet::lang::Span;
use tenet::lang::ir::{Milestone, Name};
use tenet::{AgentId, Record, Run, Time, Value};

/// A card shows this many behaviors, and this many of what is pending.
const ENTRIES_SHOWN: usize = 30;
const LONGEST_VALUE: usize = 200;

/// `radar enters Rotate.Sweep`.
pub fn record(run: &Run, record: &Record) -> String {
    let deed = match &record.happening {
        Happening::Log(text) => format!("logs {text}"),
        Happening::Input(taken) => input(run, taken),
        Happening::Spawned(child) => format!("spawns {}", name(run, *child)),
        Happening::Died => "dies".into(),
        Happening::Switch { list, active: true, .. } => format!("activates {list}"),
        Happening::Switch { list, active: false, .. } => format!("deactivates {list}"),
        Happening::Behavior { behavior, milestone } => format!("{} {}", verb(*milestone), short(behavior)),
        Happening::Phase { behavior, state, phase } => {
            let verb = match phase {
                StatePhase::Enter => "enters",
                StatePhase::Done => "is done with",
                StatePhase::Exit => "exits",
            };
            format!("{verb} {}.{state}", short(behavior))
        }
        Happening::Belief { fact, held, until, .. } => {
            let verb = match (record.agent == AgentId::WORLD, held) {
                (true, true) => "asserts",
                (true, false) => "retracts",
                (false, true) => "believes",
                (false, false) => "forgets",
            };
            let expiry = until.filter(|_| *held).map(|until| format!(" until {until}")).unwrap_or_default();
            format!("{verb} {fact}{expiry}")
        }
        Happening::Measured { metric, value } => format!("records {} = {value}", short(metric)),
    };
    format!("{} {deed}", name(run, record.agent))
}

fn input(run: &Run, input: &Input) -> String {
    match input {
        Input::Start => "starts".into(),
        Input::Event { event, from } => format!("receives {event} from {}", name(run, *from)),
        Input::Told { fact, from } => format!("is told {fact} by {}", name(run, *from)),
        Input::Untold { predicate, from } => format!("is told to forget {predicate} by {}", name(run, *from)),
        Input::Ask { from, span } => format!("is asked by {} at {}", name(run, *from), line(run, *span)),
        Input::Timer(span) => format!("takes the timer of {}", line(run, *span)),
        Input::When { span, solution } if solution.is_empty() => {
            format!("fires the when of {}", line(run, *span))
        }
        Input::When { span, solution } => {
            let solution = bindings(solution.iter().map(|(variable, value)| (variable, value)));
            format!("fires the when of {} for {solution}", line(run, *span))
        }
    }
}

fn verb(milestone: Milestone) -> &'static str {
    match milestone {
        Milestone::Start => "starts",
        Milestone::Finish => "finishes",
        Milestone::Cancel => "cancels",
        Milestone::Suspend => "suspends",
        Milestone::Resume => "resumes",
    }
}

/// `X = 1, Y = "a"`.
pub fn bindings<'a>(bindings: impl Iterator<Item = (&'a Name, &'a Value)>) -> String {
    bindings.map(|(name, value)| format!("{name} = {value:#}")).collect::<Vec<_>>().join(", ")
}

/// Without empty parentheses.
pub fn short(applied: &Applied) -> String {
    if applied.arguments.is_empty() { applied.name.to_string() } else { applied.to_string() }
}

/// Cuts off what would flood the screen.
pub fn clipped(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(LONGEST_VALUE) {
        text.truncate(end);
        text.push('…');
    }
    text
}

/// `in Sweep for 0.5s, suspended since 2s`.
pub fn progress(activity: &Activity) -> String {
    let state = activity.state.as_ref().map(|state| format!("in {state} for {}", activity.elapsed));
    let suspension = activity.suspended_since.map(|since| format!(", suspended since {since}"));
    let held = activity.held.map(|left| format!(" with {left} to go"));
    [state.or(Some("running".into())), suspension, held].into_iter().flatten().collect()
}

pub fn write_card(out: &mut impl Write, run: &Run, agent: AgentId, card: &Card) -> io::Result<()> {
    let kind = if agent == AgentId::WORLD { String::new() } else { format!(" ({})", card.agent_type) };
    writeln!(out, "{}{kind} at {}", name(run, agent), run.simulation.now())?;
    let attributes = card.attributes.iter().map(|(name, value)| clipped(format!("{name} = {value:#}")));
    write_section(out, "attributes", attributes, usize::MAX)?;
    write_section(out, "active lists", card.lists.iter().map(Name::to_string), usize::MAX)?;
    write_section(out, "behaviors", card.behaviors.iter().map(behavior), ENTRIES_SHOWN)?;
    let deferred = card.deferred.iter().map(|(event, from)| format!("{event} from {}", name(run, *from)));
    write_section(out, "deferred", deferred, ENTRIES_SHOWN)?;
    let coming = run.simulation.pending(agent);
    write_section(out, "pending", coming.iter().map(|(time, what)| pending(run, *time, what)), ENTRIES_SHOWN)
}

fn write_section(
    out: &mut impl Write,
    title: &str,
    lines: impl ExactSizeIterator<Item = String>,
    most: usize,
) -> io::Result<()> {
    let count = lines.len();
    if count > 0 {
        writeln!(out, "{title}")?;
    }
    lines.take(most).try_for_each(|line| writeln!(out, "  {line}"))?;
    if count > most { writeln!(out, "  and {} more", count - most) } else { Ok(()) }
}

fn behavior(activity: &Activity) -> String {
    let variables = bindings(activity.variables.iter().map(|(name, value)| (name, value)));
    let separator = if variables.is_empty() { "" } else { "; " };
    format!("{} {}{separator}{}", short(&activity.behavior), progress(activity), clipped(variables))
}

fn pending(run: &Run, time: Time, pending: &Pending) -> String {
    let what = match pending {
        Pending::State { behavior, state } => format!("{}.{state} is done", short(behavior)),
        Pending::Every(span) => format!("the every of {}", line(run, *span)),
        Pending::After(span) => format!("the after of {}", line(run, *span)),
        Pending::Event { event, from } => format!("{event} from {}", name(run, *from)),
        Pending::Told { fact, from } => format!("tell {fact} from {}", name(run, *from)),
        Pending::Untold { predicate, from } => format!("untell {predicate} from {}", name(run, *from)),
        Pending::Ask { from } => format!("ask from {}", name(run, *from)),
        Pending::Wake => "a belief may expire, or a condition on the clock flip".into(),
    };
    format!("{time}: {}", clipped(what))
}

fn name(run: &Run, agent: AgentId) -> String {
    run.simulation.blueprint().name_of(agent)
}

fn line(run: &Run, span: Span) -> String {
    let location = run.sources().location(span);
    format!("{}:{}", location.name, location.line)
}
