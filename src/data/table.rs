//! A file's delimiter, its header and its rows.

use std::borrow::Cow;
use std::cmp::Reverse;

use csv::{Reader, ReaderBuilder, StringRecord};

/// The first stands for a file of one column, whose commas separate nothing.
const DELIMITERS: [u8; 5] = [b'\x1f', b',', b';', b'\t', b'|'];
/// The header is among this many first rows, and this many first bytes.
const HEAD_ROWS: usize = 200;
const HEAD_BYTES: usize = 4 << 20;

pub struct Table<'t> {
    pub delimiter: u8,
    pub header: Vec<String>,
    pub header_line: u64,
    /// From the header on.
    text: Cow<'t, str>,
}

pub enum Flaw {
    Empty,
    /// The quote that opens a cell on this line is not closed, or not at the end of the cell.
    Quote(u64),
}

impl<'t> Table<'t> {
    /// The header is the row that has the most cells which `is_wanted`, by the delimiter that gives it those.
    pub fn find(text: &'t str, is_wanted: impl Fn(&str) -> bool) -> Result<Table<'t>, Flaw> {
        let text = text.trim_start_matches('\u{feff}');
        let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            let rows = reader(head, delimiter).into_records().map_while(Result::ok);
            rows.filter(|row| !is_blank(row)).take(HEAD_ROWS).map(move |row| (delimiter, row))
        });
        let best = candidates.min_by_key(|(_, row)| {
            let count = |test: &dyn Fn(&str) -> bool| row.iter().filter(|cell| test(cell.trim())).count();
            (Reverse((count(&is_wanted), count(&|cell| !cell.is_empty()))), start_of(head, row))
        });
        let (delimiter, row) = best.ok_or(Flaw::Empty)?;
        let (title, rest) = text.split_at(start_of(head, &row));
        let header_line = 1 + line_ends(title);
        let text =
            tidy_quotes(rest, delimiter).map_err(|at| Flaw::Quote(header_line + line_ends(&rest[..at])))?;
        let header = reader(&text, delimiter).into_records().find_map(Result::ok).ok_or(Flaw::Empty)?;
        Ok(Table {
            delimiter,
            header: header.iter().map(|name| name.trim().into()).collect(),
            header_line,
            text,
        })
    }

    /// Gives `visit` each row with the line on which it starts, but none that is empty or is the header again.
    pub fn each_row(&self, mut visit: impl FnMut(u64, &StringRecord)) {
        let (mut reader, mut row) = (reader(&self.text, self.delimiter), StringRecord::new());
        let (mut line, mut counted) = (self.header_line, 0);
        // Nothing can fail: the text is in memory and is UTF-8, and rows may have any length.
        while reader.read_record(&mut row).unwrap_or(false) {
            if !is_blank(&row) && !row.iter().map(str::trim).eq(&self.header) {
                let start = start_of(&self.text, &row);
                (line, counted) = (line + line_ends(&self.text[counted..start]), start);
                visit(line, &row);
            }
        }
    }
}

fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

fn is_blank(row: &StringRecord) -> bool {
    row.as_slice().trim_start().is_empty()
}

/// The reader's own position is before any line ends that it skips.
fn start_of(text: &str, row: &StringRecord) -> usize {
    let position = row.position().map_or(0, |position| position.byte() as usize);
    text.len() - text[position..].trim_start_matches(['\r', '\n']).len()
}

/// LF, CRLF or a lone CR.
fn line_ends(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let ends_line =
        |&(at, &byte): &(usize, &u8)| byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    bytes.iter().enumerate().filter(ends_line).count() as u64
}

/// Does what the csv crate leaves undone. It drops spaces before a cell's opening quote, which would make that an
/// ordinary character, and it fails at a quote that would silently swallow the cells after it.
fn tidy_quotes(text: &str, delimiter: u8) -> Result<Cow<'_, str>, usize> {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| [delimiter, b'\r', b'\n'].contains(byte));
    let (mut tidied, mut copied, mut from) = (String::new(), 0, 0);
    while let Some(open) = text[from..].find('"').map(|at| from + at) {
        from = open + 1;
        let before = text[..open].trim_end_matches(' ');
        if !is_edge(before.as_bytes().last()) {
            continue;
        }
        from = past_closing_quote(text, from).ok_or(open)?;
        if !is_edge(text[from..].trim_start_matches(' ').as_bytes().first()) {
            return Err(open);
        }
        if before.len() < open {
            tidied.push_str(&before[copied..]);
            copied = open;
        }
    }
    Ok(if copied == 0 { text.into() } else { (tidied + &text[copied..]).into() })
}

fn past_closing_quote(text: &str, mut from: usize) -> Option<usize> {
    loop {
        from += text[from..].find('"')? + 1;
        if !text[from..].starts_with('"') {
            return Some(from);
        }
        from += 1;
    }
}
