//! Rows of values on standard output, in the format that the user chose, written as they come.

use std::fmt::Write as _;
use std::io::{self, Write};

use tenet::{Error, Value};

use super::json::{Json, Object};
use super::table::{Cell, Table};
use super::terminal::{self, Stdout};

/// A table's columns are fitted to this many rows at a time.
const ROWS_FITTED: usize = 10_000;

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

/// Nothing is printed before the first row or [`Rows::finish`].
pub struct Rows {
    columns: Vec<String>,
    writer: Writer,
    is_empty: bool,
}

enum Writer {
    Table(Table, Stdout),
    /// With room for one field.
    Csv(Box<csv::Writer<Stdout>>, String),
    Json(Stdout),
}

impl Rows {
    pub fn new(format: Format, columns: &[impl AsRef<str>]) -> Rows {
        let out = terminal::stdout();
        let writer = match format {
            Format::Table => Writer::Table(Table::new(columns, terminal::heading_style(&io::stdout())), out),
            Format::Csv => Writer::Csv(Box::new(csv::Writer::from_writer(out)), String::new()),
            Format::Json => Writer::Json(out),
        };
        Rows { columns: columns.iter().map(|name| name.as_ref().into()).collect(), writer, is_empty: true }
    }

    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    pub fn push(&mut self, row: &[Value]) -> Result<(), Error> {
        let is_first = std::mem::take(&mut self.is_empty);
        match &mut self.writer {
            Writer::Table(table, out) => {
                table.push(row.iter().map(Cell::from));
                if table.waiting() >= ROWS_FITTED {
                    table.write(out)?;
                }
            }
            Writer::Csv(csv, field) => {
                if is_first {
                    csv.write_record(&self.columns).map_err(io_error)?;
                }
                write_csv_row(csv, field, row).map_err(io_error)?;
            }
            Writer::Json(out) => {
                out.write_all(if is_first { b"[\n  " } else { b",\n  " })?;
                let object = Object(self.columns.iter().zip(row.iter().map(Json)));
                serde_json::to_writer(out, &object).map_err(io::Error::from)?;
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        Ok(match &mut self.writer {
            _ if self.is_empty => Ok(()),
            Writer::Table(table, out) => table.write(out).and_then(|()| out.flush()),
            Writer::Csv(csv, _) => csv.flush(),
            Writer::Json(out) => out.flush(),
        }?)
    }

    pub fn finish(mut self) -> Result<(), Error> {
        match (&mut self.writer, std::mem::take(&mut self.is_empty)) {
            (Writer::Csv(csv, _), true) => csv.write_record(&self.columns).map_err(io_error)?,
            (Writer::Json(out), is_empty) => out.write_all(if is_empty { b"[]\n" } else { b"\n]\n" })?,
            _ => {}
        }
        self.flush()
    }
}

fn write_csv_row(csv: &mut csv::Writer<Stdout>, field: &mut String, row: &[Value]) -> csv::Result<()> {
    for value in row {
        field.clear();
        let guard = if matches!(value, Value::Text(text) if looks_like_formula(text)) { "'" } else { "" };
        _ = write!(field, "{guard}{value}");
        csv.write_field(&field)?;
    }
    csv.write_record(None::<&[u8]>)
}

/// Whether a spreadsheet might evaluate it. A leading apostrophe keeps it text.
fn looks_like_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// The library's own conversion hides the kind, and with it a closed pipe.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
