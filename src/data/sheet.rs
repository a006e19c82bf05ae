//! One file, read whole or not at all.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use csv::StringRecord;
use tenet_kernel::{Sheet, Value};
use tenet_lang::Diagnostic;
use tenet_lang::ir::{DataFile, Program, Type};

use super::cell::Cells;
use super::columns::{self, Matcher, Need, Source, Wanted, loose};
use super::number::{Habits, Notation};
use super::quoted;
use super::table::{Flaw, Table};

/// The faults that are listed for one file.
const FAULTS_SHOWN: usize = 10;

type Sources<'w> = [(&'w Wanted<'w>, Source)];

pub fn read(
    program: &Program,
    file: &DataFile,
    wanted: &[Wanted],
    text: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Sheet, Box<Diagnostic>> {
    let names = columns::names(program, wanted);
    let keys: BTreeSet<String> = names.iter().map(|name| loose(name)).collect();
    let table = Table::find(text, |cell| keys.contains(&loose(cell))).map_err(|flaw| explain(file, flaw))?;
    let (matcher, place) = (Matcher::new(program, &table.header, &names), at_line(file, table.header_line));
    let sources = matcher.sources(wanted).map_err(|error| Diagnostic {
        span: Some(file.span),
        title: format!("{place}: {}", error.title),
        ..*error
    })?;
    warnings.extend(near_misses(&matcher, wanted, &sources).map(|(header, name)| {
        Diagnostic::warning(format!("{place}: nothing reads the column {}", quoted(header)), file.span)
            .help(format!("if it is meant to set `{name}`, rename it"))
    }));

    let habits = LazyCell::new(|| habits(&table, &sources));
    let notation = Notation { expects_commas: table.delimiter == b';', habits: &|| *habits };
    let mut rows = Rows::new(file, &table, Cells::new(program, notation), &sources);
    table.each_row(|line, row| rows.read(&sources, line, row));
    if let (true, Some(&line)) = (rows.ends_in_total, rows.sheet.lines.last()) {
        let title = format!("{}: the last row looks like a total", at_line(file, line));
        warnings.push(
            Diagnostic::warning(title, file.span).help("it is read like any other; remove it if it is one"),
        );
    }
    rows.finish()
}

/// Each header that is close to the name of an attribute which has no column, with that name.
fn near_misses<'a>(
    matcher: &'a Matcher,
    wanted: &'a [Wanted],
    sources: &'a Sources,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let unset = wanted.iter().filter(|it| sources.iter().all(|(found, _)| found.name != it.name));
    unset.filter_map(|it| Some((matcher.near_miss(it.name)?, &**it.name)))
}

fn at_line(file: &DataFile, line: u64) -> String {
    format!("{}, line {line}", file.path)
}

fn explain(file: &DataFile, flaw: Flaw) -> Diagnostic {
    match flaw {
        Flaw::Empty => Diagnostic::error(format!("{} is empty", file.path), file.span)
            .help("a data file has a header that names its columns, even if it has no rows"),
        Flaw::Quote(line) => {
            let title =
                format!("{}: a cell opens with a quote and does not end with one", at_line(file, line));
            Diagnostic::error(title, file.span)
                .help("put the whole cell in quotes, and double each quote inside it: \"The \"\"Mill\"\"\"")
        }
    }
}

fn habits(table: &Table, sources: &Sources) -> Habits {
    let cells = sources.iter().flat_map(|(_, source)| source.cells());
    let numeric: Vec<usize> = cells
        .filter(|(_, ty)| matches!(ty, Type::Int | Type::Float | Type::Time))
        .map(|(at, _)| at)
        .collect();
    let mut habits = Habits::default();
    table.each_row(|_, row| {
        numeric.iter().filter_map(|&at| row.get(at)).for_each(|cell| habits.note(cell.trim()))
    });
    habits
}

struct Rows<'a> {
    file: &'a DataFile,
    table: &'a Table<'a>,
    cells: Cells<'a>,
    /// The columns that every row must reach.
    needed: BTreeSet<usize>,
    sheet: Sheet,
    ends_in_total: bool,
    shown: Vec<String>,
    faults: usize,
}

impl<'a> Rows<'a> {
    fn new(file: &'a DataFile, table: &'a Table<'a>, cells: Cells<'a>, sources: &Sources) -> Self {
        let required = sources.iter().filter(|(it, _)| it.need != Need::Optional);
        let needed = required.flat_map(|(_, source)| source.cells()).map(|(column, _)| column).collect();
        let sheet =
            Sheet { columns: sources.iter().map(|(it, _)| it.name.clone()).collect(), ..Sheet::default() };
        Rows { file, table, cells, needed, sheet, ends_in_total: false, shown: Vec::new(), faults: 0 }
    }

    fn read(&mut self, sources: &Sources, line: u64, row: &StringRecord) {
        let (length, width) = (row.len(), self.table.header.len());
        if row.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            let delimiter = self.table.delimiter.escape_ascii();
            let cause = format!(
                "the row has {length} cells and the header {width}; put a cell with `{delimiter}` in quotes"
            );
            return self.fault(line, None, &cause);
        }
        if let Some(&column) = self.needed.range(length..).next() {
            return self.fault(
                line,
                Some(column),
                "the row ends before this column; complete it, or remove it",
            );
        }
        self.sheet.lines.push(line);
        self.ends_in_total = row.iter().map(str::trim).find(|cell| !cell.is_empty()).is_some_and(is_total);
        for (wanted, source) in sources {
            let value = if wanted.need == Need::Optional && is_blank(source, row) {
                self.sheet.blanks.insert(self.sheet.cells.len());
                Some(Value::Bool(false))
            } else {
                self.value(source, line, row)
            };
            self.sheet.cells.extend(value.filter(|_| self.faults == 0));
        }
    }

    fn value(&mut self, source: &Source, line: u64, row: &StringRecord) -> Option<Value> {
        match source {
            Source::Cell(column, ty) => {
                let value = self.cells.read(row.get(*column).unwrap_or_default().trim(), ty);
                value.map_err(|cause| self.fault(line, Some(*column), &cause)).ok()
            }
            Source::Parts(ty, parts) => {
                let lacks_z = *ty == Type::Vec && parts.get(2).is_some_and(|z| is_blank(z, row));
                let parts = parts[..parts.len() - usize::from(lacks_z)].iter();
                let fields: Vec<Option<Value>> = parts.map(|part| self.value(part, line, row)).collect();
                Some(self.cells.assemble(ty, fields.into_iter().collect::<Option<_>>()?))
            }
        }
    }

    fn fault(&mut self, line: u64, column: Option<usize>, cause: &str) {
        self.faults += 1;
        if self.shown.len() < FAULTS_SHOWN {
            let column = column.map(|column| format!(", column {}", quoted(&self.table.header[column])));
            self.shown.push(format!("{}{}: {cause}", at_line(self.file, line), column.unwrap_or_default()));
        }
    }

    fn finish(self) -> Result<Sheet, Box<Diagnostic>> {
        let more = Some(self.faults - self.shown.len()).filter(|&more| more > 0);
        let mut lines = self.shown.into_iter().chain(more.map(|more| format!("and {more} more")));
        match lines.next() {
            Some(first) => Err(lines.fold(Diagnostic::error(first, self.file.span), Diagnostic::note).into()),
            None => Ok(self.sheet),
        }
    }
}

fn is_total(cell: &str) -> bool {
    ["total", "totals", "grand total", "sum"]
        .iter()
        .any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word))
}

fn is_blank(source: &Source, row: &StringRecord) -> bool {
    match source {
        Source::Cell(column, _) => row.get(*column).is_none_or(|cell| cell.trim().is_empty()),
        Source::Parts(_, parts) => parts.iter().all(|part| is_blank(part, row)),
    }
}
