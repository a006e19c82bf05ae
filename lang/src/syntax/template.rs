//! The interpolated text of `log` and `fail`.

use std::ops::Range;

use super::limits::MAX_ERRORS;
use super::literal;
use super::token::Input;
use crate::ast::Piece;
use crate::diagnostic::Diagnostic;

/// More decimals than any float has that is worth printing in full.
const MAX_PRECISION: u8 = 30;

/// Splits the bytes between a pair of quotes into text and values.
pub fn pieces(input: Input, bytes: Range<usize>, errors: &mut Vec<Diagnostic>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut at = bytes.start;
    while at < bytes.end && errors.len() <= MAX_ERRORS {
        let open = at + plain_length(&input.text[at..bytes.end]);
        if open > at {
            let text = literal::unescape(input, at..open, errors);
            pieces.push(Piece::Text(text.replace("{{", "{").replace("}}", "}")));
        }
        if open == bytes.end {
            break;
        }
        let Some((inside, length)) = hole(&input.text[open + 1..bytes.end]) else {
            let error = Diagnostic::error("this `{` is never closed", input.span(open..open + 1));
            errors.push(
                error.help("write `{value}` to show a value, `{{` for a brace, and `\\\"` for a quote"),
            );
            break;
        };
        match value(Input { file: input.file, text: &inside, base: input.base + open + 1 }) {
            Ok(piece) => pieces.push(piece),
            Err(found) => errors.extend(found),
        }
        at = open + length + 2;
    }
    pieces
}

/// The length of the text before the first `{` that is not doubled.
fn plain_length(text: &str) -> usize {
    let mut at = 0;
    while let Some(found) = text[at..].find('{') {
        at += found;
        if !text[at..].starts_with("{{") {
            return at;
        }
        at += 2;
    }
    text.len()
}

/// The source up to the closing `}`, and its length. Each `\"` becomes a quote and a space, so that every
/// byte keeps its place.
fn hole(text: &str) -> Option<(String, usize)> {
    let mut source = String::new();
    let mut quoted = false;
    let mut characters = text.char_indices();
    while let Some((at, c)) = characters.next() {
        match c {
            '}' if !quoted => return Some((source, at)),
            '\\' => match characters.next()?.1 {
                '"' => {
                    source.push_str(if quoted { "\" " } else { " \"" });
                    quoted = !quoted;
                }
                escaped => source.extend([c, escaped]),
            },
            _ => source.push(c),
        }
    }
    None
}

fn value(input: Input) -> Result<Piece, Vec<Diagnostic>> {
    if input.text.trim().is_empty() {
        let mut span = input.span(0..input.text.len() + 1);
        span.start -= 1;
        let error = Diagnostic::error("these braces hold no value", span);
        return Err(vec![error.help("put the value inside, as in `{x}`, or write `{{` for a brace")]);
    }
    let format = input.text.rsplit_once(":.").filter(|(_, format)| !format.contains('"'));
    let Some((source, decimals)) = format else {
        return Ok(Piece::Value { value: super::expression(input)?, precision: None });
    };
    let Some(precision) = decimals.trim_end().parse().ok().filter(|&precision| precision <= MAX_PRECISION)
    else {
        let error = Diagnostic::error("this format is not known", input.span(source.len()..input.text.len()));
        return Err(vec![
            error.help(format!("write `{{x:.2}}` for two decimals; the most is {MAX_PRECISION}")),
        ]);
    };
    Ok(Piece::Value {
        value: super::expression(Input { text: source, ..input })?,
        precision: Some(precision),
    })
}
