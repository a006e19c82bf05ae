//! Which bracket closes which.

use super::limits::{self, MAX_NESTING, Refusal};
use super::token::{Input, Lexeme, Token};
use crate::diagnostic::Diagnostic;

/// For each bracket among the lexer's tokens, the index of its partner.
pub struct Pairs {
    partners: Vec<Option<u32>>,
}

/// Pairs the brackets. A brace never gives way to a parenthesis, so a missing `)` stays a local fault.
pub fn pair(input: Input, lexemes: &[Lexeme]) -> Result<Pairs, Refusal> {
    let mut partners = vec![None; lexemes.len()];
    let mut open: Vec<(usize, &str)> = Vec::new();
    for (index, lexeme) in lexemes.iter().enumerate() {
        let opener = match lexeme.token {
            Token::Symbol("(" | "[" | "{") if open.len() == MAX_NESTING => {
                return Err(limits::too_deeply_nested(input.span_of(lexeme)));
            }
            Token::Symbol(bracket @ ("(" | "[" | "{")) => {
                open.push((index, bracket));
                continue;
            }
            Token::Symbol(")") => "(",
            Token::Symbol("]") => "[",
            Token::Symbol("}") => "{",
            _ => continue,
        };
        let nearest = open.iter().rposition(|&(_, bracket)| bracket == opener || bracket == "{");
        if let Some(depth) = nearest.filter(|&depth| open[depth].1 == opener) {
            partners[index] = Some(open[depth].0 as u32);
            partners[open[depth].0] = Some(index as u32);
            open.truncate(depth);
        }
    }
    Ok(Pairs { partners })
}

impl Pairs {
    pub fn partner(&self, index: usize) -> Option<usize> {
        self.partners[index].map(|partner| partner as usize)
    }

    /// The error about the first brace that has no partner, if there is one.
    pub fn unpaired_brace(&self, input: Input, lexemes: &[Lexeme]) -> Option<Diagnostic> {
        let is_brace = |index: usize| matches!(lexemes[index].token, Token::Symbol("{" | "}"));
        let unpaired = (0..lexemes.len()).find(|&index| is_brace(index) && self.partner(index).is_none())?;
        if lexemes[unpaired].token == Token::Symbol("}") {
            let error = Diagnostic::error("this `}` closes nothing", input.span_of(&lexemes[unpaired]));
            return Some(error.help("remove it, or add the `{` that is missing before it"));
        }
        let culprit = self.outdented_pair(input, lexemes, unpaired).unwrap_or(unpaired);
        let error = Diagnostic::error("this `{` is never closed", input.span_of(&lexemes[culprit]));
        Some(error.help("add a `}` where its body ends"))
    }

    /// The first `{` after `from` that took the `}` of an outer one, to judge by the indentation.
    fn outdented_pair(&self, input: Input, lexemes: &[Lexeme], from: usize) -> Option<usize> {
        let mut indentation = 0;
        let mut indentations = Vec::with_capacity(lexemes.len());
        for lexeme in lexemes {
            if lexeme.starts_line {
                let before = &input.text[..lexeme.start as usize];
                indentation = before.len() - before.trim_end_matches([' ', '\t']).len();
            }
            indentations.push(indentation);
        }
        let closers = (from..lexemes.len()).filter(|&index| lexemes[index].token == Token::Symbol("}"));
        closers
            .filter(|&close| lexemes[close].starts_line)
            .find_map(|close| self.partner(close).filter(|&open| indentations[open] > indentations[close]))
    }
}
