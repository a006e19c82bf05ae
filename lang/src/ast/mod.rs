//! The syntax tree: a model as it was written, before any name is resolved.
//!
//! One expression grammar serves atoms, calls and conditions; the checker tells them apart.
//! What could not be parsed is left out of the tree and has been reported.

mod expr;
mod item;
mod member;
mod statement;

pub use expr::*;
pub use item::*;
pub use member::*;
pub use statement::*;

use crate::source::Span;

/// A name and where it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A type as written.
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

/// The forms of a [`Type`].
#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    /// `int`, `agent`, `Radar`.
    Named(String),
    /// `[T]`.
    Sequence(Box<Type>),
}

/// `name: type`, in a struct, an event, a function, a behavior or the keys of a metric.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    pub ty: Type,
}
