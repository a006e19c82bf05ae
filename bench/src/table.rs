//! The results as Markdown.

use crate::workload::{Comparison, Judged, Outcome, Target, Workload};

/// A row for each program.
pub fn measurements(results: &[Judged]) -> String {
    let rows =
        results.iter().flat_map(|result| result.outcomes.iter().map(|it| measurement(result.workload, it)));
    "| Workload | Program | Rate | Time | Peak memory | Answer |\n|---|---|--:|--:|--:|---|\n".to_owned()
        + &rows.collect::<String>()
}

/// A row for each comparison.
pub fn targets(results: &[Judged]) -> String {
    let rows =
        results.iter().flat_map(|result| result.comparisons.iter().map(|it| target(result.workload, it)));
    "| Workload | Measure | Result | Target | Verdict |\n|---|---|--:|--:|---|\n".to_owned()
        + &rows.collect::<String>()
}

fn measurement(workload: &Workload, outcome: &Outcome) -> String {
    format!(
        "| {} | {} | {:.3} M {}/s | {:.3} s | {:.1} MB | {} {} |\n",
        workload.name,
        outcome.name,
        outcome.rate() / 1e6,
        workload.unit,
        outcome.seconds,
        outcome.peak_bytes / 1e6,
        workload.answer,
        (outcome.answer.value * 1e3).round() / 1e3,
    )
}

fn target(workload: &Workload, Comparison { measure, value, target }: &Comparison) -> String {
    let verdict = |met| if met { "met" } else { "**missed**" };
    let (target, verdict) = match target {
        Some(Target::AtLeast(bound)) => (format!("at least {bound}"), verdict(value >= bound)),
        Some(Target::Under(bound)) => (format!("under {bound}"), verdict(value < bound)),
        None => (String::new(), ""),
    };
    format!("| {} | {measure} | {value:.2} | {target} | {verdict} |\n", workload.name)
}
