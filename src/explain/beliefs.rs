//! Beliefs and their history as the rows of a table. A cell that does not apply is `None`.

use tenet_kernel::{AgentId, Belief, Blueprint, Loss, Omitted, Source, Spell, Time, Value};

pub const BELIEF_COLUMNS: [&str; 8] =
    ["agent", "belief", "truth", "instead", "source", "since", "age", "expires"];
pub const SPELL_COLUMNS: [&str; 6] = ["agent", "belief", "source", "gained", "lost", "how"];

/// The cells of [`BELIEF_COLUMNS`].
pub fn belief_row(blueprint: &Blueprint, belief: &Belief, now: Time) -> [Option<Value>; 8] {
    [
        agent(blueprint, belief.agent),
        text(&belief.fact),
        belief.is_true.map(Value::Bool),
        belief.instead.as_ref().and_then(text),
        source(blueprint, belief.source),
        belief.since.map(Value::Time),
        belief.since.map(|since| Value::Time(Time(now.0 - since.0))),
        belief.until.map(Value::Time),
    ]
}

/// The cells of [`SPELL_COLUMNS`].
pub fn spell_row(blueprint: &Blueprint, spell: &Spell) -> [Option<Value>; 6] {
    let how = spell.lost.as_ref().and_then(|(_, loss)| match loss {
        Loss::Forgotten => text("forgotten"),
        Loss::Expired => text("expired"),
        Loss::Replaced(rival) => text(format!("replaced by {rival}")),
        Loss::Lapsed => text("no longer holds"),
        Loss::Fleeting => text("gone within the instant"),
        Loss::Died => text("the agent died"),
    });
    [
        agent(blueprint, spell.agent),
        text(&spell.fact),
        source(blueprint, spell.source),
        Some(Value::Time(spell.gained)),
        spell.lost.as_ref().map(|(time, _)| Value::Time(*time)),
        how,
    ]
}

/// `None` if nothing was left out.
pub fn describe_omitted(omitted: &Omitted) -> Option<String> {
    let counts: Vec<String> = omitted.iter().map(|(name, count)| format!("{count} of `{name}`")).collect();
    (!counts.is_empty())
        .then(|| format!("beliefs held unchanged from the start are left out: {}", counts.join(", ")))
}

fn source(blueprint: &Blueprint, source: Source) -> Option<Value> {
    match source {
        Source::Given => text("(given)"),
        Source::Derived => text("(derived)"),
        Source::Relation => text("(relation)"),
        Source::Agent(from) => agent(blueprint, from),
    }
}

fn agent(blueprint: &Blueprint, agent: AgentId) -> Option<Value> {
    Some(Value::Agent(Some(blueprint.name_of(agent))))
}

fn text(shown: impl ToString) -> Option<Value> {
    Some(Value::Text(shown.to_string().into()))
}
