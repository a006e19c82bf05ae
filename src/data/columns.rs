//! Which of a file's columns hold the values that a model wants.

use std::collections::BTreeSet;

use tenet_lang::Diagnostic;
use tenet_lang::diagnostic::did_you_mean;
use tenet_lang::ir::{Field, Name, Program, Type};

use super::quoted;

/// A predicate's column or an agent's attribute.
pub struct Wanted<'p> {
    pub name: &'p Name,
    pub ty: &'p Type,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Column,
    Attribute,
    /// An attribute that has a default.
    Optional,
}

/// Where a value is in each row.
pub enum Source {
    Cell(usize, Type),
    /// A `vec` or a struct with a column for each field. A `vec` may lack its `z`.
    Parts(Type, Vec<Source>),
}

impl Source {
    /// The cells that it reads.
    pub fn cells(&self) -> Vec<(usize, &Type)> {
        match self {
            Source::Cell(column, ty) => vec![(*column, ty)],
            Source::Parts(_, parts) => parts.iter().flat_map(Source::cells).collect(),
        }
    }
}

/// A name without what people vary: letter case, and the marks between words.
pub fn loose(name: &str) -> String {
    let kept = name.chars().filter(|c| !c.is_whitespace() && !"_-.\"\u{feff}".contains(*c));
    kept.flat_map(char::to_lowercase).collect()
}

/// The fields of a `vec` or a struct. Other types have none.
pub fn fields_of(program: &Program, ty: &Type) -> Vec<Field> {
    match ty {
        Type::Vec => ["x", "y", "z"].map(|name| Field { name: name.into(), ty: Type::Float }).into(),
        Type::Struct(id) => program.structs[*id].fields.clone(),
        _ => Vec::new(),
    }
}

/// Every header that would mean something, such as `pos` and `pos.x`.
pub fn names(program: &Program, wanted: &[Wanted]) -> BTreeSet<String> {
    let mut open: Vec<(String, Type)> =
        wanted.iter().map(|it| (it.name.to_string(), it.ty.clone())).collect();
    let mut names = BTreeSet::new();
    while let Some((name, ty)) = open.pop() {
        open.extend(
            fields_of(program, &ty).into_iter().map(|field| (format!("{name}.{}", field.name), field.ty)),
        );
        names.insert(name);
    }
    names
}

/// Its errors have no place yet, and their titles continue one that names the file.
pub struct Matcher<'a> {
    program: &'a Program,
    header: &'a [String],
    keys: Vec<String>,
    names: &'a BTreeSet<String>,
}

type Found<T> = Result<T, Box<Diagnostic>>;

impl<'a> Matcher<'a> {
    pub fn new(program: &'a Program, header: &'a [String], names: &'a BTreeSet<String>) -> Self {
        Matcher { program, header, keys: header.iter().map(|name| loose(name)).collect(), names }
    }

    /// The source of each wanted value that has one, which is at least one.
    pub fn sources<'w>(&self, wanted: &'w [Wanted]) -> Found<Vec<(&'w Wanted<'w>, Source)>> {
        let (mut sources, mut missing) = (Vec::new(), Vec::new());
        for it in wanted {
            match self.source(it.name, it.ty)? {
                Some(source) => sources.push((it, source)),
                None => missing.push(it),
            }
        }
        if !sources.is_empty() || missing.iter().any(|it| it.need != Need::Optional) {
            missing.retain(|it| it.need != Need::Optional);
        }
        if missing.is_empty() { Ok(sources) } else { Err(self.lacking(&missing).into()) }
    }

    /// A column that nothing reads, and whose name is close to `name`.
    pub fn near_miss(&self, name: &str) -> Option<&str> {
        let known: BTreeSet<String> = self.names.iter().map(|name| loose(name)).collect();
        let unused = || self.keys.iter().zip(self.header).filter(|(key, _)| !known.contains(*key));
        let wanted = loose(name);
        let has_unit = |key: &str| key.strip_prefix(&wanted).is_some_and(|rest| rest.starts_with(['(', '[']));
        let meant = did_you_mean(&wanted, unused().map(|(key, _)| key));
        unused()
            .find(|(key, _)| has_unit(key) || Some(*key) == meant.as_ref())
            .map(|(_, header)| header.as_str())
    }

    fn source(&self, name: &str, ty: &Type) -> Found<Option<Source>> {
        let (whole, fields) = (self.column(name)?, fields_of(self.program, ty));
        let paths: Vec<String> = fields.iter().map(|field| format!("{name}.{}", field.name)).collect();
        let parts = paths.iter().zip(&fields).map(|(path, field)| self.source(path, &field.ty));
        let parts: Vec<Option<Source>> = parts.collect::<Found<_>>()?;
        let Some(present) = parts.iter().position(Option::is_some) else {
            return Ok(whole.map(|column| Source::Cell(column, ty.clone())));
        };
        let absent = parts.iter().position(Option::is_none).filter(|&part| *ty != Type::Vec || part < 2);
        let error = match (whole, absent) {
            (None, None) => {
                return Ok(Some(Source::Parts(ty.clone(), parts.into_iter().flatten().collect())));
            }
            (Some(_), _) => {
                Diagnostic::unplaced(format!("both `{name}` and `{}` have columns", paths[present]))
                    .help(format!("give `{name}` in one column, or in one for each field"))
            }
            (None, Some(absent)) => Diagnostic::unplaced(format!(
                "`{}` has a column, but `{}` has none",
                paths[present], paths[absent]
            ))
            .help("add the column, or rename the one that is meant"),
        };
        Err(error.into())
    }

    fn column(&self, name: &str) -> Found<Option<usize>> {
        let key = loose(name);
        let is_anothers =
            |column: usize| self.header[column] != name && self.names.contains(&self.header[column]);
        let mut columns =
            (0..self.keys.len()).filter(|&column| self.keys[column] == key && !is_anothers(column));
        match (columns.next(), columns.next()) {
            (Some(first), Some(second)) => {
                let title = format!("columns {} and {} are both called `{name}`", first + 1, second + 1);
                Err(Diagnostic::unplaced(title).help("rename or remove the one that is not meant").into())
            }
            (column, _) => Ok(column),
        }
    }

    fn lacking(&self, missing: &[&Wanted]) -> Diagnostic {
        const SHOWN: usize = 12;
        let names: Vec<String> = missing.iter().map(|it| format!("`{}`", it.name)).collect();
        let mut header: Vec<String> = self.header.iter().take(SHOWN).map(|name| quoted(name)).collect();
        header.extend((self.header.len() > SHOWN).then(|| "…".into()));
        let Wanted { name, ty, need } = missing[0];
        let parts: Vec<_> =
            fields_of(self.program, ty).iter().map(|it| format!("`{name}.{}`", it.name)).collect();
        let mut help = match self.near_miss(name) {
            Some(meant) => format!("if {} is meant, rename it to `{name}`", quoted(meant)),
            None if parts.is_empty() => format!("add a column `{name}` under a header row"),
            None => format!("add a column `{name}`, or one for each of {}", parts.join(", ")),
        };
        if *need == Need::Attribute {
            help += "; or give the attribute a default, or a value in the `spawn`";
        }
        Diagnostic::unplaced(format!("there is no column {}", names.join(" or ")))
            .note(format!("this line has {}", header.join(", ")))
            .help(help)
    }
}
