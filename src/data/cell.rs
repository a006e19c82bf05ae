//! The value in one cell.

use std::borrow::Cow;
use std::collections::HashSet;

use tenet_kernel::{Time, Value};
use tenet_lang::Span;
use tenet_lang::ast::ExprKind;
use tenet_lang::ir::{Enum, Name, Program, Type};
use tenet_lang::syntax::{number as literal, unit_meant_by};

use super::columns::{fields_of, loose};
use super::number::{Notation, Number};
use super::quoted;

/// The error is a sentence with the cause and the fix.
type Read<T> = Result<T, String>;

pub struct Cells<'a> {
    program: &'a Program,
    notation: Notation<'a>,
    /// Equal texts share their memory.
    texts: HashSet<Name>,
}

impl<'a> Cells<'a> {
    pub fn new(program: &'a Program, notation: Notation<'a>) -> Self {
        Cells { program, notation, texts: HashSet::new() }
    }

    /// `cell` has no spaces around it.
    pub fn read(&mut self, cell: &str, ty: &Type) -> Read<Value> {
        match ty {
            Type::Text => Ok(Value::Text(self.text(cell))),
            Type::Agent(_) => Ok(Value::Agent((!cell.is_empty() && cell != "none").then(|| cell.into()))),
            Type::Seq(element) => self.sequence(cell, element),
            _ if cell.is_empty() => {
                Err(format!("the cell is empty; it needs a value of type `{}`", self.program.type_name(ty)))
            }
            Type::Int => self.int(cell).map(Value::Int),
            Type::Float => self.float(cell).map(Value::Float),
            Type::Time => self.time(cell).map(|time| Value::Time(Time(time))),
            Type::Bool => truth(cell).map(Value::Bool),
            Type::Enum(id) => member(cell, &self.program.enums[*id]),
            Type::Vec | Type::Struct(_) | Type::Unit => self.compound(cell, ty),
        }
    }

    /// A `vec` or a struct with these fields.
    pub fn assemble(&self, ty: &Type, fields: Vec<Value>) -> Value {
        if let Type::Struct(id) = ty {
            let declared = &self.program.structs[*id];
            let names = declared.fields.iter().map(|field| field.name.clone());
            return Value::Struct(declared.name.clone(), names.zip(fields).collect());
        }
        Value::Vec(
            [0, 1, 2].map(|axis| if let Some(&Value::Float(part)) = fields.get(axis) { part } else { 0.0 }),
        )
    }

    fn text(&mut self, cell: &str) -> Name {
        let text: Cow<str> =
            if cell.contains('\r') { cell.replace("\r\n", "\n").into() } else { cell.into() };
        self.texts.get(&*text).cloned().unwrap_or_else(|| {
            let text = Name::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    fn plain<'c>(&self, cell: &'c str, is_whole: bool) -> Read<Cow<'c, str>> {
        let number = Number::split(cell);
        match (number.plain(&self.notation, is_whole)?, number.unit()) {
            (Some(plain), "") => Ok(plain),
            (Some(_), "%") => {
                Err(format!("{} is a percentage; format the column as plain numbers", quoted(cell)))
            }
            _ => Err(format!(
                "{} is not a number; write one such as `12` or `2.5`, and nothing else",
                quoted(cell)
            )),
        }
    }

    fn int(&self, cell: &str) -> Read<i64> {
        /// Up to here a float holds every whole number.
        const EXACT: f64 = (1_u64 << 53) as f64;
        if let Ok(int) = cell.parse() {
            return Ok(int);
        }
        let plain = self.plain(cell, true)?;
        let whole = plain.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|byte| byte == b'0'));
        whole.map_or(&*plain, |(whole, _)| whole).parse().or_else(|_| match plain.parse::<f64>() {
            Ok(number) if number.abs() >= EXACT => {
                Err(format!("{} is too large to be exact as an int", quoted(cell)))
            }
            Ok(number) if number.fract() == 0.0 => Ok(number as i64),
            _ => Err(format!(
                "{} is not a whole number; round it, or declare the column a `float`",
                quoted(cell)
            )),
        })
    }

    fn float(&self, cell: &str) -> Read<f64> {
        let number = self.plain(cell, false)?.parse::<f64>().ok().filter(|number| number.is_finite());
        number.ok_or_else(|| format!("{} is out of range for a float", quoted(cell)))
    }

    fn time(&self, cell: &str) -> Read<i64> {
        let number = Number::split(cell);
        let wrong =
            || format!("{} is not a time; write one such as `1.5s`, `2min` or `1:30:00`", quoted(cell));
        let plain = number.plain(&self.notation, false)?.ok_or_else(wrong)?;
        match number.unit() {
            "" if plain.parse() == Ok(0.0) => Ok(0),
            "" => Err(format!(
                "{} needs a unit, one of ns, us, ms, s, min, h and d: `{plain:.40}s` is seconds",
                quoted(cell)
            )),
            clock if clock.starts_with(':') => clock_time(&plain, &clock[1..]).ok_or_else(wrong),
            unit => nanoseconds(&plain, unit_meant_by(&unit.to_lowercase()).ok_or_else(wrong)?),
        }
    }

    fn sequence(&mut self, cell: &str, element: &Type) -> Read<Value> {
        let inside = cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(cell);
        let elements = split(inside, element).into_iter().map(|part| self.read(&unquote(part), element));
        elements.collect::<Read<_>>().map(Value::Seq)
    }

    fn compound(&mut self, cell: &str, ty: &Type) -> Read<Value> {
        let (name, fields) = (self.program.type_name(ty), fields_of(self.program, ty));
        let inside = match cell.split_once(['(', '[']).zip(cell.strip_suffix([')', ']'])) {
            Some(((before, _), rest)) if before.is_empty() || before.trim().eq_ignore_ascii_case(&name) => {
                &rest[before.len() + 1..]
            }
            _ => cell,
        };
        let parts = split(inside, ty);
        if parts.len() != fields.len() && (*ty != Type::Vec || parts.len() != 2) {
            let fields: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
            let (cell, fields) = (quoted(cell), fields.join(", "));
            return Err(format!(
                "{cell} is not a `{name}`; write `{name}({fields})`, or give each field a column"
            ));
        }
        let values = parts.into_iter().zip(&fields).map(|(part, field)| self.read(&unquote(part), &field.ty));
        let values = values.collect::<Read<_>>()?;
        Ok(self.assemble(ty, values))
    }
}

fn nanoseconds(plain: &str, unit: &str) -> Read<i64> {
    match literal(&format!("{plain}{unit}"), Span::default()) {
        Ok(ExprKind::Time(time)) => Ok(time),
        Ok(_) => Err(format!("{} is not a time", quoted(plain))),
        Err(error) => Err(format!("{}; {}", error.title, error.help.unwrap_or_default())),
    }
}

/// `h:mm:ss`, perhaps with a fraction. With one colon it could be hours or minutes, so that is refused.
fn clock_time(hours: &str, rest: &str) -> Option<i64> {
    let (minutes, seconds) = rest.split_once(':')?;
    let seconds = seconds.replace(',', ".");
    let is_sixtieth = |part: &str| {
        part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
            && part.parse().is_ok_and(|it: f64| it < 60.0)
    };
    (hours.parse::<i64>().is_ok() && is_sixtieth(minutes) && is_sixtieth(&seconds)).then_some(())?;
    let parts = [(hours.trim_start_matches('-'), "h"), (minutes, "min"), (&seconds, "s")];
    let size =
        parts.iter().try_fold(0_i64, |sum, (part, unit)| sum.checked_add(nanoseconds(part, unit).ok()?))?;
    Some(if hours.starts_with('-') { -size } else { size })
}

fn truth(cell: &str) -> Read<bool> {
    let is_among = |words: [&str; 5]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    match () {
        () if is_among(["true", "yes", "t", "y", "1"]) => Ok(true),
        () if is_among(["false", "no", "f", "n", "0"]) => Ok(false),
        () => Err(format!("{} is not a bool; write `true` or `false`", quoted(cell))),
    }
}

fn member(cell: &str, declared: &Enum) -> Read<Value> {
    let members = || declared.members.iter();
    let loosely = || {
        let key = loose(cell);
        let mut alike = members().filter(|member| loose(member) == key);
        alike.next().filter(|_| alike.next().is_none())
    };
    let found = members().find(|member| ***member == *cell).or_else(loosely);
    found.map(|member| Value::Member(member.clone())).ok_or_else(|| {
        let some: Vec<String> = members().take(12).map(|member| format!("`{member}`")).collect();
        format!("{} is not a `{}`, which has {}", quoted(cell), declared.name, some.join(", "))
    })
}

/// The parts of a list that is of `ty` or makes one up. Semicolons separate them if there are any, so that
/// commas can be decimal; else commas; else, between numbers, spaces.
fn split<'c>(list: &'c str, ty: &Type) -> Vec<&'c str> {
    let list = list.trim();
    let by = |is_separator: fn(char, &str) -> bool| {
        let cuts = outermost(list).filter(|&(at, c)| is_separator(c, &list[at + c.len_utf8()..]));
        let (mut parts, mut start) = (Vec::new(), 0);
        for end in cuts.map(|(at, _)| at).chain([list.len()]) {
            parts.push(list[start..end].trim());
            start = end + 1;
        }
        Some(parts).filter(|parts| parts.len() > 1)
    };
    let are_numbers = matches!(ty, Type::Vec | Type::Int | Type::Float) && !list.contains(['(', '[']);
    let words =
        || Some(list.split_whitespace().collect::<Vec<_>>()).filter(|words| are_numbers && words.len() > 1);
    by(|c, _| c == ';')
        .or_else(|| by(|c, after| c == ',' && after.starts_with(' ')).and_then(|_| by(|c, _| c == ',')))
        .or_else(|| words().filter(|words| !words.iter().any(|word| word.starts_with(','))))
        .or_else(|| by(|c, _| c == ','))
        .unwrap_or_else(|| Vec::from_iter((!list.is_empty()).then_some(list)))
}

/// The characters that are outside all brackets and quotes.
fn outermost(list: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut in_quotes, mut escaped) = (0_usize, false, false);
    list.char_indices().filter(move |&(_, c)| {
        match c {
            _ if std::mem::take(&mut escaped) => {}
            '\\' if in_quotes => escaped = true,
            '"' => in_quotes = !in_quotes,
            '(' | '[' if !in_quotes => depth += 1,
            ')' | ']' if !in_quotes => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && !in_quotes
    })
}

/// A text inside a list may be quoted as in a model.
fn unquote(part: &str) -> Cow<'_, str> {
    match part.starts_with('"').then(|| tenet_lang::syntax::parse_expression(0, part).map(|expr| expr.kind)) {
        Some(Ok(ExprKind::Text(text))) => text.into(),
        _ => part.into(),
    }
}
