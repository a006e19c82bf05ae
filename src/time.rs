//! Times written outside a model.

use tenet_kernel::Time;
use tenet_lang::ast::ExprKind;
use tenet_lang::syntax::parse_expression;

use crate::error::Error;

const UNITS: &str = "ns, us, ms, s, min, h and d";

/// Reads an instant as a model writes it, such as `1.5s` or `2min`.
pub fn parse_time(text: &str) -> Result<Time, Error> {
    let refusal = match parse_expression(0, text).map(|expr| expr.kind) {
        Ok(ExprKind::Time(nanoseconds)) if nanoseconds >= 0 => return Ok(Time(nanoseconds)),
        Ok(ExprKind::Time(_)) => "a run starts at 0s, so a time cannot be negative".into(),
        Ok(ExprKind::Int(_) | ExprKind::Float(_)) => {
            format!("a time needs a unit: write `{}s` for seconds (the units are {UNITS})", text.trim())
        }
        _ if let Some(joined) = without_spaces(text) => {
            format!("a unit follows its number directly: write `{joined}`")
        }
        Err(errors) if errors.len() == 1 && !text.trim().is_empty() => {
            let error = &errors[0];
            let help = error
                .help
                .clone()
                .unwrap_or_else(|| format!("a time is a number with one of the units {UNITS}"));
            format!("{}; {help}", error.title)
        }
        _ => format!("a time is a number with a unit, such as `30s` or `1.5min` (the units are {UNITS})"),
    };
    Err(Error::invalid(refusal))
}

/// The time that `30 s` was meant to be.
fn without_spaces(text: &str) -> Option<String> {
    let [number, unit] = text.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let joined = format!("{number}{unit}");
    let is_time = parse_expression(0, &joined).is_ok_and(|expr| matches!(expr.kind, ExprKind::Time(_)));
    (is_time && unit.starts_with(char::is_alphabetic)).then_some(joined)
}
