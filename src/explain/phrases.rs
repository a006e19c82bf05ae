//! What is said beside each claim of a proof.

use std::path::Path;

use tenet_kernel::proof::{Basis, Gap, Others, Step};
use tenet_lang::{Sources, Span};

/// `file:line`. The file goes without its folder, unless another has the same name.
pub fn place(sources: &Sources, span: Span) -> String {
    let location = sources.location(span);
    let stem = Path::new(location.name).file_name();
    let is_clear = sources.iter().filter(|file| Path::new(&file.name).file_name() == stem).count() == 1;
    let name = stem.and_then(|stem| stem.to_str()).filter(|_| is_clear).unwrap_or(location.name);
    format!("{name}:{}", location.line)
}

/// Why a step holds or does not, in a few words. Empty where its claim says it all.
pub fn reason(step: &Step, sources: &Sources) -> String {
    let at = |span: &Span| place(sources, *span);
    match &step.basis {
        Basis::Rule(span) => format!("by the rule at {}", at(span)),
        Basis::Stored { at, from, until } => {
            let how = match (from.as_deref(), step.holder.as_deref()) {
                (None, _) => "stored".into(),
                (Some("world"), None) => "asserted by the world".into(),
                (Some(from), None) => format!("asserted by {from}"),
                (Some(from), Some(holder)) if from == holder => format!("stored by {from}"),
                (Some(from), _) => format!("told by {from}"),
            };
            format!("{how} at {at}{}", until.map(|until| format!(", expires at {until}")).unwrap_or_default())
        }
        Basis::Given(Some(span)) => format!("given at {}", at(span)),
        Basis::Given(None) => "given in the model".into(),
        Basis::Loaded(file) => format!("loaded from {file}"),
        Basis::Derived => "derived".into(),
        Basis::Outlived => "derived from a value that it has since beaten".into(),
        Basis::Evaluated => {
            let values: Vec<_> =
                step.values.iter().map(|(text, value)| format!("{text} is {}", brief(value))).collect();
            values.join(", ")
        }
        Basis::Negation if step.holds => "there is none".into(),
        Basis::Negation | Basis::Compound => String::new(),
        Basis::Missing(gap) => missing(*gap, step).into(),
        Basis::Attempt(_) if step.holds => "gives it, but not as the best".into(),
        Basis::Attempt(_) => String::new(),
        Basis::Condition(span) => at(span),
        Basis::Kernel { reason, since, place } => {
            let since = since.map(|since| format!("since {since}: ")).unwrap_or_default();
            format!("{since}{reason}{}", place.map(|span| format!(" ({})", at(&span))).unwrap_or_default())
        }
    }
}

fn missing(gap: Gap, step: &Step) -> &'static str {
    match gap {
        Gap::NotStored => "nothing has stored it, or it is gone",
        Gap::NotDerived => "not stored, and no rule gives it",
        Gap::Replaced => "another fact has its key",
        Gap::NotBest => "another value is the best",
        Gap::NotNamed => "an agent knows only the relations that name it",
        Gap::Dead if step.holder.is_some() => "the dead believe nothing",
        Gap::Dead => "a relation never holds of the dead",
        Gap::Mismatch => "no fact matches in every part",
        Gap::Repeated => "as above",
        Gap::Unexplored => "does not hold; ask about it to go on",
    }
}

/// A value, less the middle of a long sequence.
fn brief(value: &crate::Value) -> String {
    const ELEMENTS: usize = 8;
    match value {
        crate::Value::Seq(elements) if elements.len() > ELEMENTS => {
            let shown: Vec<_> = elements[..ELEMENTS].iter().map(brief).collect();
            format!("[{}, and {} more]", shown.join(", "), elements.len() - ELEMENTS)
        }
        _ => format!("{value:#}"),
    }
}

/// The last line under a step that stands for more than it shows.
pub(super) fn others(step: &Step) -> Option<String> {
    let Others { count, at_least } = step.others;
    let number = if at_least { format!("at least {count}") } else { count.to_string() };
    match (count, &step.basis) {
        (0, _) => None,
        (_, Basis::Evaluated) => Some(format!("and {number} more")),
        (1, _) => Some("1 other binding gets as far".into()),
        _ => Some(format!("{number} other bindings get as far")),
    }
}

/// What the world says against a belief.
pub(super) fn objection(step: &Step) -> Option<String> {
    step.error.as_ref().map(|error| match &error.instead {
        Some(truth) => format!("FALSE: in the world, {truth}"),
        None => "FALSE".into(),
    })
}

/// Control characters are shown escaped, so that a text in a fact cannot break a line or steer the terminal.
pub(super) fn printable(text: String) -> String {
    if !text.contains(char::is_control) {
        return text;
    }
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
