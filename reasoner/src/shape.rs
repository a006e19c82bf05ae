//! How types flatten into places.

use tenet_lang::ir::{Program, Type};

/// The places of one value, or of several in a row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shape {
    pub width: usize,
    /// The places that hold sequences.
    pub seqs: Box<[usize]>,
}

impl Shape {
    pub fn of<'a>(program: &Program, types: impl IntoIterator<Item = &'a Type>) -> Shape {
        let (width, seqs) = places_where(program, types, |ty| matches!(ty, Type::Seq(_)));
        Shape { width, seqs: seqs.into() }
    }
}

/// The width of values in a row, and the places among them whose type passes a test.
pub fn places_where<'a>(
    program: &Program,
    types: impl IntoIterator<Item = &'a Type>,
    test: fn(&Type) -> bool,
) -> (usize, Vec<usize>) {
    let (mut width, mut places) = (0, Vec::new());
    for ty in types {
        if let Type::Struct(id) = ty {
            let fields: Vec<&Type> = program.structs[*id].fields.iter().map(|field| &field.ty).collect();
            let (inner, found) = places_where(program, fields, test);
            places.extend(found.iter().map(|place| width + place));
            width += inner;
        } else {
            places.extend(test(ty).then_some(width));
            width += program.width(ty);
        }
    }
    (width, places)
}

/// Where each of several values in a row starts, and then where the last one ends.
pub fn offsets<'a>(program: &Program, types: impl IntoIterator<Item = &'a Type>) -> Vec<usize> {
    let mut offsets = vec![0];
    for ty in types {
        offsets.push(offsets[offsets.len() - 1] + program.width(ty));
    }
    offsets
}

/// Whether an expression of this type gives its value as one word.
pub(crate) fn is_scalar(ty: &Type) -> bool {
    !matches!(ty, Type::Struct(_) | Type::Vec | Type::Seq(_))
}
