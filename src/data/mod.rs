//! The data files that a model names in `load` and `spawn … from`.
//!
//! `table` finds the header and the rows, `columns` matches the header to what the model wants, and `cell` and
//! `number` read the values. docs/files.md says what is accepted.

mod cell;
mod columns;
mod number;
mod sheet;
mod table;

use std::path::Path;

use tenet_kernel::{Data, Sheet};
use tenet_lang::Diagnostic;
use tenet_lang::ir::{DataFile, Group, GroupSize, Load, Program, Type};

use crate::files::read_limited;
use columns::{Need, Wanted};

/// The size of one data file, in bytes.
pub const MAX_DATA_BYTES: usize = 1 << 30;

/// The text of a data file, or a sentence that names it and says what is wrong.
pub fn read_file(path: &Path) -> Result<String, String> {
    if path
        .extension()
        .is_some_and(|it| ["xlsx", "xls", "ods"].iter().any(|book| it.eq_ignore_ascii_case(book)))
    {
        return Err(format!("`{}` is a workbook; save the sheet as CSV UTF-8", path.display()));
    }
    read_limited(path, MAX_DATA_BYTES, "data file")
}

/// Every file that a program names: those of its `load`s, then those of its `spawn`s.
pub fn files(program: &Program) -> impl Iterator<Item = &DataFile> {
    program.loads.iter().map(|load| &load.file).chain(groups(program).map(|(_, file)| file))
}

/// Reads the texts of a program's [`files`], given in that order. It adds errors and warnings to `diagnostics`,
/// and gives nothing unless every file is sound.
pub fn parse<'t>(
    program: &Program,
    texts: impl IntoIterator<Item = &'t str>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Data> {
    let wanted = program.loads.iter().map(|load| wanted_by_load(program, load));
    let wanted = wanted.chain(groups(program).map(|(group, _)| wanted_by_group(program, group)));
    let sheets = files(program).zip(wanted).zip(texts).map(|((file, wanted), text)| {
        sheet::read(program, file, &wanted, text, diagnostics).map_err(|error| diagnostics.push(*error)).ok()
    });
    let sheets: Vec<Option<Sheet>> = sheets.collect();
    let mut loads: Vec<Sheet> = sheets.into_iter().collect::<Option<_>>()?;
    let groups = loads.split_off(program.loads.len().min(loads.len()));
    Some(Data { loads, groups })
}

fn groups(program: &Program) -> impl Iterator<Item = (&Group, &DataFile)> {
    program.groups.iter().filter_map(|group| match &group.size {
        GroupSize::Rows(file) => Some((group, file)),
        _ => None,
    })
}

fn wanted_by_load<'p>(program: &'p Program, load: &Load) -> Vec<Wanted<'p>> {
    let columns = program.predicates[load.predicate].columns.iter();
    columns.map(|column| Wanted { name: &column.name, ty: &column.ty, need: Need::Column }).collect()
}

/// The attributes to which the `spawn` itself gives no value.
fn wanted_by_group<'p>(program: &'p Program, group: &Group) -> Vec<Wanted<'p>> {
    let attributes = program.agent_types[group.agent_type].attributes.iter().enumerate();
    let open = attributes.filter(|(id, _)| group.values.iter().all(|(given, _)| given != id));
    let wanted = open.map(|(_, attribute)| {
        let has_default = attribute.initial.is_some() || matches!(attribute.ty, Type::Seq(_));
        let need = if has_default { Need::Optional } else { Need::Attribute };
        Wanted { name: &attribute.name, ty: &attribute.ty, need }
    });
    wanted.collect()
}

/// A cell or a header as a message shows it: short, and on one line.
fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let shown: String = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(SHOWN).is_some() { "…" } else { "" })
}
