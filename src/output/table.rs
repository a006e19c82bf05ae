//! Tables for people.

use std::io::{self, Write};

use anstyle::Style;
use tenet::Value;
use unicode_width::UnicodeWidthStr;

const GAP: usize = 2;
/// A longer cell sticks out of its column, rather than widen every row.
const WIDEST_COLUMN: usize = 80;

pub struct Cell {
    text: String,
    is_number: bool,
}

impl Cell {
    /// Control characters are shown escaped, so that a row stays on its line.
    pub fn text(text: impl Into<String>) -> Cell {
        let mut text = text.into();
        if text.contains(char::is_control) {
            let escape =
                |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
            text = text.chars().map(escape).collect();
        }
        Cell { text, is_number: false }
    }

    /// A column with numbers in it is aligned to the right.
    pub fn number(text: impl Into<String>) -> Cell {
        Cell { text: text.into(), is_number: true }
    }
}

impl From<&Value> for Cell {
    fn from(value: &Value) -> Cell {
        match value {
            Value::Int(_) | Value::Float(_) | Value::Time(_) => Cell::number(value.to_string()),
            _ => Cell::text(value.to_string()),
        }
    }
}

#[derive(Clone, Default)]
struct Column {
    width: usize,
    is_right_aligned: bool,
}

/// Rows wait until [`Table::write`], which may be called again and again: columns only ever widen.
pub struct Table {
    columns: Vec<Column>,
    /// Until it is written.
    header: Option<(Vec<Cell>, Style)>,
    waiting: Vec<Vec<Cell>>,
}

impl Table {
    /// `style` is that of the header: see [`super::terminal::heading_style`].
    pub fn new(header: &[impl AsRef<str>], style: Style) -> Table {
        let header: Vec<Cell> = header.iter().map(|name| Cell::text(name.as_ref())).collect();
        let columns =
            header.iter().map(|cell| Column { width: cell.text.width(), ..Column::default() }).collect();
        Table { columns, header: Some((header, style)), waiting: Vec::new() }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        let row: Vec<Cell> = row.into_iter().collect();
        for (column, cell) in self.columns.iter_mut().zip(&row) {
            column.width = column.width.max(cell.text.width().min(WIDEST_COLUMN));
            column.is_right_aligned |= cell.is_number;
        }
        self.waiting.push(row);
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Writes the rows that wait, after the header if they are the first.
    pub fn write(&mut self, out: &mut impl Write) -> io::Result<()> {
        if let Some((header, style)) = self.header.take() {
            writeln!(out, "{style}{}{style:#}", line(&self.columns, &header))?;
        }
        self.waiting.drain(..).try_for_each(|row| writeln!(out, "{}", line(&self.columns, &row)))
    }
}

fn line(columns: &[Column], row: &[Cell]) -> String {
    // Spaces are owed until there is text to follow them.
    let (mut line, mut owed) = (String::new(), 0);
    for (column, cell) in columns.iter().zip(row) {
        let padding = column.width.saturating_sub(cell.text.width());
        let (before, after) = if column.is_right_aligned { (padding, 0) } else { (0, padding) };
        owed += before;
        if !cell.text.is_empty() {
            line.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
            line.push_str(&cell.text);
        }
        owed += after + GAP;
    }
    line
}
