//! Values as people and other programs read them.

use std::fmt::{self, Display, Formatter};

use tenet_kb::Word;
use tenet_lang::ir::Name;

/// A value that needs no program to be understood. It prints as `log` prints it; the alternate form, `{:#}`,
/// quotes texts as a model would, and a precision applies to every number in it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(i64),
    Float(f64),
    Time(Time),
    Bool(bool),
    Text(Name),
    /// A member of an enum.
    Member(Name),
    /// An agent's name, or `none`.
    Agent(Option<String>),
    Vec([f64; 3]),
    Struct(Name, Vec<(Name, Value)>),
    Seq(Vec<Value>),
}

/// Nanoseconds, which print as seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub Word);

impl Time {
    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

impl Display for Time {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if let Some(decimals) = out.precision() {
            return write!(out, "{:.decimals$}s", self.seconds());
        }
        let (sign, nanoseconds) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        let digits = format!("{}.{:09}", nanoseconds / 1_000_000_000, nanoseconds % 1_000_000_000);
        write!(out, "{sign}{}s", digits.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Int(number) if out.precision().is_some() => write_float(*number as f64, out),
            Value::Int(number) => write!(out, "{number}"),
            Value::Float(number) => write_float(*number, out),
            Value::Time(time) => time.fmt(out),
            Value::Bool(truth) => write!(out, "{truth}"),
            Value::Text(text) if out.alternate() => {
                let escaped =
                    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\t', "\\t");
                write!(out, "\"{escaped}\"")
            }
            Value::Text(name) | Value::Member(name) => out.write_str(name),
            Value::Agent(name) => out.write_str(name.as_deref().unwrap_or("none")),
            Value::Vec(parts) => {
                let shown = if parts[2] == 0.0 { 2 } else { 3 };
                write_list(out, "vec(", &parts.map(Value::Float)[..shown], ")")
            }
            Value::Struct(name, fields) => {
                write_list(out, &format!("{name}("), fields.iter().map(|(_, value)| value), ")")
            }
            Value::Seq(elements) => write_list(out, "[", elements, "]"),
        }
    }
}

fn write_float(number: f64, out: &mut Formatter<'_>) -> fmt::Result {
    if let Some(decimals) = out.precision() {
        let text = format!("{number:.decimals$}");
        let is_zero = text.bytes().all(|byte| b"-0.".contains(&byte));
        return out.write_str(if is_zero { text.trim_start_matches('-') } else { &text });
    }
    let shortest = format!("{number:?}");
    match shortest.split_once('e') {
        Some((digits, exponent)) if !digits.contains('.') => write!(out, "{digits}.0e{exponent}"),
        _ => out.write_str(&shortest),
    }
}

fn write_list<'a>(
    out: &mut Formatter<'_>,
    open: &str,
    items: impl IntoIterator<Item = &'a Value>,
    close: &str,
) -> fmt::Result {
    out.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        out.write_str(if index == 0 { "" } else { ", " })?;
        item.fmt(out)?;
    }
    out.write_str(close)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_print_as_a_model_writes_them() {
        let times = [0, 1_500_000_000, 90_000_000_000, -1].map(|nanoseconds| Time(nanoseconds).to_string());
        assert_eq!(times, ["0s", "1.5s", "90s", "-0.000000001s"]);
        assert_eq!([2.0, 0.1, 1e21].map(|number| Value::Float(number).to_string()), ["2.0", "0.1", "1.0e21"]);
        let nested = Value::Seq(vec![Value::Vec([1.0, -0.001, 0.0]), Value::Text("a\"b".into())]);
        assert_eq!(format!("{nested}"), "[vec(1.0, -0.001), a\"b]");
        assert_eq!(format!("{nested:#.1}"), "[vec(1.0, 0.0), \"a\\\"b\"]");
    }
}
