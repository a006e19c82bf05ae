//! A proof as JSON: a flat list of steps that refer to each other by index, so that depth is no obstacle.

use std::io::{self, Write};

use serde::Serialize;
use tenet::explain::reason;
use tenet::kernel::proof::{Basis, Proof, Role, Step, StepId};
use tenet::lang::Sources;
use tenet::{Time, Value};

use super::json::{Json, Object, Seconds};

#[derive(Serialize)]
struct Entry<'p, V> {
    id: StepId,
    claim: &'p str,
    holds: bool,
    holder: &'p str,
    kind: &'static str,
    reason: String,
    #[serde(flatten)]
    place: Option<Place<'p>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Seconds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'p str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<Seconds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<V>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    premises: Vec<StepId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    contributors: Vec<StepId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    instead: Vec<StepId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    closest: Vec<StepId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    others: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    wrong: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    truth: Option<&'p str>,
}

#[derive(Serialize)]
struct Place<'p> {
    file: &'p str,
    line: usize,
}

/// One object, with a line for each step.
pub fn write_json(out: &mut impl Write, proof: &Proof, sources: &Sources) -> io::Result<()> {
    let (time, holds, solutions) = (to_json(&Seconds(proof.time))?, proof.holds(), proof.solutions);
    let (question, agent, roots) =
        (to_json(&proof.question)?, to_json(&proof.asker.as_deref())?, to_json(&proof.roots)?);
    write!(out, r#"{{"time":{time},"question":{question},"agent":{agent},"holds":{holds},"#)?;
    write!(out, r#""solutions":{solutions},"roots":{roots},"steps":["#)?;
    for (id, step) in proof.steps.iter().enumerate() {
        write!(out, "{}\n  {}", if id == 0 { "" } else { "," }, to_json(&entry(id, step, sources))?)?;
    }
    writeln!(out, "\n]}}")
}

fn to_json(value: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string(value)?)
}

fn entry<'p>(id: StepId, step: &'p Step, sources: &'p Sources) -> Entry<'p, impl Serialize> {
    let (since, source, expires) = match &step.basis {
        Basis::Stored { at, from, until } => (Some(*at), from.as_deref(), *until),
        Basis::Given(_) => (Some(Time(0)), None, None),
        Basis::Loaded(file) => (Some(Time(0)), Some(file.as_str()), None),
        Basis::Kernel { since, .. } => (*since, None, None),
        _ => (None, None, None),
    };
    let span = match step.basis {
        Basis::Rule(span) | Basis::Attempt(span) | Basis::Condition(span) => Some(span),
        Basis::Given(place) | Basis::Kernel { place, .. } => place,
        _ => None,
    };
    let linked = |role| step.links.iter().filter(|link| link.role == role).map(|link| link.step).collect();
    let values = step.values.iter().map(|(text, value): &(String, Value)| (text, Json(value)));
    Entry {
        id,
        claim: &step.claim,
        holds: step.holds,
        holder: step.holder.as_deref().unwrap_or("world"),
        kind: kind(&step.basis),
        reason: reason(step, sources),
        place: span.map(|span| sources.location(span)).map(|at| Place { file: at.name, line: at.line }),
        since: since.map(Seconds),
        source,
        expires: expires.map(Seconds),
        values: (!step.values.is_empty()).then_some(Object(values)),
        premises: linked(Role::Premise),
        contributors: linked(Role::Contributor),
        instead: linked(Role::Instead),
        closest: linked(Role::Closest),
        others: Some(step.others.count).filter(|&count| count > 0),
        wrong: step.error.is_some(),
        truth: step.error.as_ref().and_then(|error| error.instead.as_deref()),
    }
}

fn kind(basis: &Basis) -> &'static str {
    match basis {
        Basis::Rule(_) => "rule",
        Basis::Stored { .. } => "stored",
        Basis::Given(_) => "given",
        Basis::Loaded(_) => "loaded",
        Basis::Derived => "derived",
        Basis::Outlived => "outlived",
        Basis::Evaluated => "expression",
        Basis::Negation => "negation",
        Basis::Compound => "compound",
        Basis::Missing(_) => "missing",
        Basis::Attempt(_) => "attempt",
        Basis::Condition(_) => "condition",
        Basis::Kernel { .. } => "kernel",
    }
}
