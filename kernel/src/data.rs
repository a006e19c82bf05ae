//! The contents of a model's data files, read by whoever has the files.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use tenet_lang::ir::{DataFile, Name, Type};
use tenet_reasoner::{Fault, Names, Value, Values};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    /// One for each of the program's `load`s, with the predicate's columns in their order.
    pub loads: Vec<Sheet>,
    /// One for each group that is spawned from a file, in their order. Its columns name attributes.
    pub groups: Vec<Sheet>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub columns: Vec<Name>,
    /// Row after row.
    pub cells: Vec<Value>,
    /// The places among `cells` that hold nothing, so that their attributes take their defaults.
    pub blanks: BTreeSet<usize>,
    /// The line of its file on which each row starts.
    pub lines: Vec<u64>,
}

impl Data {
    pub(crate) fn texts(&self) -> BTreeSet<Name> {
        fn add<'v>(value: &'v Value, texts: &mut FxHashSet<&'v Name>) {
            match value {
                Value::Text(text) => _ = texts.insert(text),
                Value::Struct(_, fields) => fields.iter().for_each(|(_, value)| add(value, texts)),
                Value::Seq(values) => values.iter().for_each(|value| add(value, texts)),
                _ => {}
            }
        }
        let mut texts = FxHashSet::default();
        self.loads
            .iter()
            .chain(&self.groups)
            .flat_map(|sheet| &sheet.cells)
            .for_each(|cell| add(cell, &mut texts));
        texts.into_iter().cloned().collect()
    }
}

impl Sheet {
    pub(crate) fn cell(
        &self,
        names: &Names,
        file: &DataFile,
        row: usize,
        column: usize,
        ty: &Type,
    ) -> Result<Values, Fault> {
        names.flatten([(ty, &self.cells[row * self.columns.len() + column])]).map_err(|cause| {
            let (path, line, column) = (&file.path, self.lines[row], &self.columns[column]);
            Fault::new(format!("{path}, line {line}, column `{column}`: {cause}"), file.span)
        })
    }
}

pub(crate) fn unread(file: &DataFile) -> Fault {
    Fault::new(format!("the data of `{}` has not been given", file.path), file.span)
}
