//! Types as written, and how types relate.

use std::iter::successors;
use std::sync::Arc;

use super::symbols::{Symbols, Table, unknown};
use super::{Checker, UNKNOWN};
use crate::ir::{AgentTypeId, Field, Program, Type};
use crate::{Diagnostic, Span, ast};

/// How deep structs and sequences may nest in a type.
pub(super) const DEEPEST_TYPE: usize = 32;

const BUILT_IN: [(&str, Type); 7] = [
    ("int", Type::Int),
    ("float", Type::Float),
    ("time", Type::Time),
    ("bool", Type::Bool),
    ("text", Type::Text),
    ("vec", Type::Vec),
    ("agent", Type::Agent(None)),
];

impl Symbols {
    /// The type written, or `UNKNOWN`.
    pub(super) fn resolve(&self, ty: &ast::Type, diagnostics: &mut Vec<Diagnostic>) -> Type {
        match &ty.kind {
            ast::TypeKind::Named(name) => self.named_type(name, ty.span, diagnostics),
            ast::TypeKind::Sequence(element) => match self.resolve(element, diagnostics) {
                UNKNOWN => UNKNOWN,
                element => sequence_of(element, ty.span, diagnostics).unwrap_or(UNKNOWN),
            },
        }
    }

    fn named_type(&self, name: &str, span: Span, diagnostics: &mut Vec<Diagnostic>) -> Type {
        let built_in = BUILT_IN.into_iter().find(|(word, _)| *word == name).map(|(_, ty)| ty);
        if let Some(ty) = built_in.or_else(|| self.types.get(name).cloned()) {
            return ty;
        }
        let error = unknown("type", name, span, self.types.names().chain(BUILT_IN.map(|(word, _)| word)));
        let meant = match name.to_lowercase().as_str() {
            "string" | "str" | "symbol" => Some("text"),
            "number" | "integer" | "unsigned" | "i32" | "i64" | "u32" | "u64" | "usize" => Some("int"),
            "double" | "real" | "f32" | "f64" => Some("float"),
            "boolean" => Some("bool"),
            "duration" => Some("time"),
            _ => None,
        };
        match meant {
            Some(meant) => diagnostics.push(error.help(format!("did you mean `{meant}`?"))),
            None if self.incomplete => {}
            None => diagnostics.push(error),
        }
        UNKNOWN
    }

    /// The agent type of this name.
    pub(super) fn agent_type(
        &self,
        name: &ast::Name,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<AgentTypeId> {
        match self.types.get(&name.text) {
            Some(Type::Agent(id)) => return *id,
            Some(_) => diagnostics
                .push(Diagnostic::error(format!("`{}` is not an agent type", name.text), name.span)),
            None if self.incomplete => {}
            None => diagnostics.push(unknown("agent type", &name.text, name.span, self.types.names())),
        }
        None
    }
}

impl Checker<'_> {
    pub(super) fn resolve(&mut self, ty: &ast::Type) -> Type {
        self.symbols.resolve(ty, &mut self.diagnostics)
    }

    pub(super) fn fields(&mut self, parameters: &[ast::Parameter]) -> Vec<Field> {
        let mut seen = Table::default();
        parameters.iter().map(|parameter| self.field(&parameter.name, &parameter.ty, &mut seen)).collect()
    }

    pub(super) fn field(&mut self, name: &ast::Name, ty: &ast::Type, seen: &mut Table<()>) -> Field {
        seen.declare(name, (), &mut self.diagnostics);
        Field { name: name.text.as_str().into(), ty: self.resolve(ty) }
    }

    /// The type written after a name, or `UNKNOWN` until it is inferred from the value.
    pub(super) fn written_type(&mut self, binding: &ast::Binding) -> Type {
        if binding.ty.is_none() && binding.value.is_none() {
            self.report(needs_type_or_value(&binding.name));
        }
        binding.ty.as_ref().map_or(UNKNOWN, |ty| self.resolve(ty))
    }
}

pub(super) fn needs_type_or_value(name: &ast::Name) -> Diagnostic {
    let ast::Name { text, span } = name;
    Diagnostic::error(format!("`{text}` needs a type or a value"), *span)
        .help(format!("write `{text}: int` or `{text} = 0`, for example"))
}

pub(super) fn sequence_of(element: Type, span: Span, diagnostics: &mut Vec<Diagnostic>) -> Option<Type> {
    if layers(&element).count() > DEEPEST_TYPE {
        diagnostics.push(Diagnostic::error(format!("sequences nest more than {DEEPEST_TYPE} deep"), span));
        return None;
    }
    Some(Type::Seq(Arc::new(element)))
}

/// The type, its element if it is a sequence, and so on.
pub(super) fn layers(ty: &Type) -> impl Iterator<Item = &Type> {
    successors(Some(ty), |ty| match ty {
        Type::Seq(element) => Some(element),
        _ => None,
    })
}

/// Whether this is the type of `[]` or `[[]]`, which the context must complete.
pub(super) fn is_open(ty: &Type) -> bool {
    layers(ty).any(|layer| *layer == UNKNOWN)
}

/// Whether a value of type `from` is a value of type `to` as it stands.
pub(super) fn fits(program: &Program, from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Agent(_), Type::Agent(None)) => true,
        (Type::Agent(Some(narrow)), Type::Agent(Some(wide))) => program.is_subtype(*narrow, *wide),
        (Type::Seq(from), Type::Seq(to)) => **from == UNKNOWN || fits(program, from, to),
        _ => from == to,
    }
}

/// The narrowest type that takes values of both.
pub(super) fn join(program: &Program, a: &Type, b: &Type) -> Option<Type> {
    Some(match (a, b) {
        (&UNKNOWN, other) | (other, &UNKNOWN) => other.clone(),
        (Type::Int, Type::Float) | (Type::Float, Type::Int) => Type::Float,
        (Type::Agent(a), Type::Agent(b)) => {
            let mut ancestors = successors(*a, |&id| program.agent_types[id].parent);
            Type::Agent(b.and_then(|b| ancestors.find(|&ancestor| program.is_subtype(b, ancestor))))
        }
        (Type::Seq(a), Type::Seq(b)) => Type::Seq(Arc::new(join(program, a, b)?)),
        _ if a == b => a.clone(),
        _ => return None,
    })
}

/// The type of the values that are of both. Where there are none, either will do.
pub(super) fn meet(program: &Program, a: &Type, b: &Type) -> Type {
    match (a, b) {
        (&UNKNOWN, _) | (_, &UNKNOWN) => UNKNOWN,
        (Type::Float, Type::Int) => Type::Int,
        _ if fits(program, a, b) => a.clone(),
        _ if fits(program, b, a) => b.clone(),
        (Type::Agent(_), Type::Agent(_)) => a.min(b).clone(),
        _ => a.clone(),
    }
}

/// The type with its article, for a sentence: "an `int`".
pub(super) fn described(program: &Program, ty: &Type) -> String {
    match ty {
        Type::Unit => "nothing".into(),
        Type::Text => "`text`".into(),
        _ if is_open(ty) => "a sequence".into(),
        _ => {
            let name = program.type_name(ty);
            let vowel = name.starts_with(['a', 'e', 'i', 'o', 'A', 'E', 'I', 'O']);
            format!("{} `{name}`", if vowel { "an" } else { "a" })
        }
    }
}
