//! The values of numbers, times and quoted text.

use std::ops::Range;

use super::token::{Input, abridged};
use crate::ast::ExprKind;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// A unit of time, with its length in nanoseconds and the other ways in which people write it.
struct Unit(&'static str, i128, &'static [&'static str]);

const UNITS: &[Unit] = &[
    Unit("ns", 1, &["nsec", "nanosecond", "nanoseconds"]),
    Unit("us", 1_000, &["µs", "μs", "usec", "microsecond", "microseconds"]),
    Unit("ms", 1_000_000, &["msec", "millis", "millisecond", "milliseconds"]),
    Unit("s", 1_000_000_000, &["sec", "secs", "second", "seconds"]),
    Unit("min", 60_000_000_000, &["m", "mins", "minute", "minutes"]),
    Unit("h", 3_600_000_000_000, &["hr", "hrs", "hour", "hours"]),
    Unit("d", 86_400_000_000_000, &["day", "days"]),
];

/// The unit of time that a word is, or is a spelling of.
pub fn unit_meant_by(word: &str) -> Option<&'static str> {
    UNITS.iter().find(|unit| unit.0 == word || unit.2.contains(&word)).map(|unit| unit.0)
}

/// The value of a number token.
pub fn number(text: &str, span: Span) -> Result<ExprKind, Box<Diagnostic>> {
    let (written, suffix) = text.split_at(digits_length(text));
    let digits = written.replace('_', "");
    let out_of_range = |kind: &str, help: &str| {
        Box::new(
            Diagnostic::error(format!("`{}` is out of range for {kind}", abridged(text)), span).help(help),
        )
    };
    if !suffix.is_empty() {
        let Some(unit) = UNITS.iter().find(|unit| unit.0 == suffix) else {
            return Err(Box::new(bad_unit(written, suffix, span)));
        };
        return match nanoseconds(&digits, unit.1) {
            None => Err(out_of_range("a time", "the longest time is about 292 years, or 106751d")),
            Some(0) if !is_zero(&digits) => Err(out_of_range("a time", "the shortest time is 1ns")),
            Some(time) => Ok(ExprKind::Time(time)),
        };
    }
    if digits.contains(['.', 'e', 'E']) {
        let value = digits.parse::<f64>().ok().filter(|value| value.is_finite());
        // Adding zero turns -0.0 into 0.0.
        let value = value.map(|value| ExprKind::Float(value + 0.0));
        return value.ok_or_else(|| out_of_range("a float", "the largest float is about 1.8e308"));
    }
    let help = "the largest int is 9223372036854775807; add `.0` to make it a float";
    digits.parse().map(ExprKind::Int).map_err(|_| out_of_range("an int", help))
}

/// A value of the type that a faulty number was meant to have, so that no error about types follows.
pub fn stand_in(text: &str) -> ExprKind {
    let (digits, suffix) = text.split_at(digits_length(text));
    match unit_meant_by(&suffix.trim_start().to_lowercase()) {
        Some(_) => ExprKind::Time(1),
        None if digits.contains(['.', 'e', 'E']) => ExprKind::Float(1.0),
        None => ExprKind::Int(1),
    }
}

/// The length of the number before its unit.
fn digits_length(text: &str) -> usize {
    let run = |from: usize, also: &str| {
        let length = text[from..].find(|c: char| !c.is_ascii_digit() && !also.contains(c));
        length.map_or(text.len(), |length| from + length)
    };
    let mantissa = run(0, "-._");
    let exponent = text[mantissa..].strip_prefix(['e', 'E']).map(|rest| rest.trim_start_matches(['+', '-']));
    match exponent {
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => run(text.len() - rest.len(), ""),
        _ => mantissa,
    }
}

fn is_zero(digits: &str) -> bool {
    digits.chars().take_while(|c| !matches!(c, 'e' | 'E')).all(|c| matches!(c, '0' | '.' | '-'))
}

/// `digits × unit` to the nearest whole, in integers, since a float cannot hold every time.
fn nanoseconds(digits: &str, unit: i128) -> Option<i64> {
    const PRECISION: usize = 22;
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let significant = all.trim_start_matches(['-', '0']);
    let kept = &significant[..significant.len().min(PRECISION)];
    let Ok(value) = kept.parse::<i128>() else { return Some(0) };
    let scale = i64::from(exponent.parse::<i32>().ok()?) + (significant.len() - kept.len()) as i64
        - fraction.len() as i64;
    let power = u32::try_from(scale.abs()).ok().and_then(|power| 10_i128.checked_pow(power));
    let size = match power {
        _ if scale >= 0 => (value * unit).checked_mul(power?)?,
        Some(power) => (value * unit + power / 2) / power,
        None => 0,
    };
    i64::try_from(if digits.starts_with('-') { -size } else { size }).ok()
}

fn bad_unit(digits: &str, suffix: &str, span: Span) -> Diagnostic {
    let word = suffix.trim_start();
    let meant = unit_meant_by(&word.to_lowercase());
    let title = match meant {
        Some(unit) if unit == word => "a time has no space before its unit".to_owned(),
        _ => format!("`{}` is not a unit of time", abridged(word)),
    };
    let help = match meant {
        Some(unit) => format!("write `{}{unit}`", abridged(digits)),
        None => "a number is decimal, and may end in one of `ns us ms s min h d`; to multiply, write `*`"
            .to_owned(),
    };
    Diagnostic::error(title, span).help(help)
}

/// The bytes between the quotes of a text token; none if the lexer has found fault with its quotes.
pub fn between_quotes(input: Input, token: Range<usize>) -> Range<usize> {
    let inside = input.text[token.clone()].strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.map_or(token.start..token.start, |_| token.start + 1..token.end - 1)
}

/// The text that these bytes stand for.
pub fn unescape(input: Input, bytes: Range<usize>, errors: &mut Vec<Diagnostic>) -> String {
    let mut text = String::with_capacity(bytes.len());
    let mut characters = input.text[bytes.clone()].char_indices();
    let mut reported = false;
    while let Some((at, c)) = characters.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        match characters.next().map_or('\\', |(_, escaped)| escaped) {
            'n' => text.push('\n'),
            't' => text.push('\t'),
            plain @ ('"' | '\\') => text.push(plain),
            other if !std::mem::replace(&mut reported, true) => {
                let span = input.span(bytes.start + at..bytes.start + at + 1 + other.len_utf8());
                let help = r#"the escapes are `\"`, `\\`, `\n` and `\t`; in a path, write `/`"#;
                errors.push(Diagnostic::error(format!("`\\{other}` is not an escape"), span).help(help));
            }
            _ => {}
        }
    }
    text
}
