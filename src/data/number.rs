//! Numbers as spreadsheets write them, with a decimal point or a decimal comma, and digits in groups.

use std::borrow::Cow;

use super::quoted;

/// The marks that the numbers of a file show to be decimal.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    point: bool,
    comma: bool,
    /// A number such as `1.234,5` has shown points between thousands.
    grouping_points: bool,
}

impl Habits {
    pub fn note(&mut self, cell: &str) {
        let number = Number::split(cell);
        if let (Marks::Decimal(mark), true) = (number.marks(), !number.digits.is_empty()) {
            *(if mark == '.' { &mut self.point } else { &mut self.comma }) = true;
            self.grouping_points |= mark == ',' && number.digits.contains('.');
        }
    }
}

/// What decides whether the mark in `1,234` or `1.234` is decimal.
pub struct Notation<'a> {
    /// The file is separated by semicolons, as it is where the decimal mark is a comma.
    pub expects_commas: bool,
    pub habits: &'a dyn Fn() -> Habits,
}

/// A cell in three parts.
pub struct Number<'c> {
    cell: &'c str,
    negative: bool,
    /// With their marks.
    digits: &'c str,
    /// An exponent, a unit, or something wrong.
    rest: &'c str,
}

enum Marks {
    None,
    Decimal(char),
    /// One mark with three digits after it.
    Doubtful(char),
}

const GROUPERS: [char; 7] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_'];

fn is_mark(c: char) -> bool {
    c == '.' || c == ','
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

impl<'c> Number<'c> {
    pub fn split(cell: &'c str) -> Self {
        let unsigned = cell.strip_prefix(['+', '-', '−']).unwrap_or(cell);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && !is_mark(c) && !GROUPERS.contains(&c));
        let digits = unsigned[..end.unwrap_or(unsigned.len())].trim_end();
        Number { cell, negative: cell.starts_with(['-', '−']), digits, rest: &unsigned[digits.len()..] }
    }

    fn marks(&self) -> Marks {
        let Some(at) = self.digits.rfind(is_mark) else { return Marks::None };
        let (whole, mark, after) =
            (&self.digits[..at], self.digits.as_bytes()[at] as char, &self.digits[at + 1..]);
        let could_group = after.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        match () {
            () if whole.contains(mark) => Marks::Decimal(other(mark)),
            () if could_group && self.exponent().is_empty() => Marks::Doubtful(mark),
            () => Marks::Decimal(mark),
        }
    }

    fn exponent(&self) -> &'c str {
        let Some(signed) = self.rest.strip_prefix(['e', 'E']) else { return "" };
        let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
        let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        if after.len() < digits.len() { &self.rest[..self.rest.len() - after.len()] } else { "" }
    }

    /// What follows the number.
    pub fn unit(&self) -> &'c str {
        self.rest[self.exponent().len()..].trim_start()
    }

    /// The number as a model writes it, or `None` if the cell has none. The error is that it may mean two things.
    pub fn plain(&self, notation: &Notation, is_whole: bool) -> Result<Option<Cow<'c, str>>, String> {
        let decimal = match self.marks() {
            Marks::None => '.',
            Marks::Decimal(mark) => mark,
            Marks::Doubtful(mark) => self.decide(mark, notation, is_whole)?,
        };
        let (whole, fraction) = self.digits.split_once(decimal).unwrap_or((self.digits, ""));
        if !is_digits(fraction) || whole.len() + fraction.len() == 0 {
            return Ok(None);
        }
        let is_ordinary = self.rest.is_empty() && decimal == '.' && !self.cell.starts_with(['+', '−']);
        if is_ordinary && is_digits(whole) {
            return Ok(Some(self.cell.into()));
        }
        let groups: Vec<&str> = whole.split(|c| c == other(decimal) || GROUPERS.contains(&c)).collect();
        let (sign, point) =
            (if self.negative { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
        let plain = || format!("{sign}{}{point}{fraction}{}", groups.concat(), self.exponent()).into();
        Ok(are_groups(&groups).then(plain))
    }

    /// The decimal mark of a number whose only mark may also stand between thousands.
    fn decide(&self, mark: char, notation: &Notation, is_whole: bool) -> Result<char, String> {
        let Habits { point, comma, grouping_points } = (notation.habits)();
        let (is_used, is_other_used) = if mark == '.' { (point, comma) } else { (comma, point) };
        let is_expected = (mark == ',') == notation.expects_commas;
        match (is_used, is_other_used) {
            (true, false) => Ok(mark),
            (false, false) if is_expected => Ok(mark),
            // One stray comma must not make a thousand of every `1.234` in an ordinary file.
            (false, true) if mark == ',' || notation.expects_commas || grouping_points => Ok(other(mark)),
            _ if is_whole && !is_expected && !self.digits.ends_with("000") => Ok(other(mark)),
            _ => {
                let (cell, sign) = (quoted(self.cell), if self.negative { "-" } else { "" });
                let (large, small) = (self.digits.replace(mark, ""), self.digits.replace(mark, "."));
                Err(format!(
                    "{cell} is ambiguous: it may be {sign}{large} or {sign}{small}; write it without a separator \
                     of thousands, or with one more decimal"
                ))
            }
        }
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Thousands, or the Indian `12,34,567`.
fn are_groups(groups: &[&str]) -> bool {
    groups.iter().all(|group| is_digits(group))
        && match groups {
            [first, middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && last.len() == 3
                    && [2, 3].iter().any(|&size| middle.iter().all(|group| group.len() == size))
            }
            _ => true,
        }
}
