//! Tenet's front end: source text to a checked program.

pub mod analysis;
pub mod ast;
pub mod diagnostic;
pub mod source;
pub mod syntax;

pub use diagnostic::{Diagnostic, Severity};
pub use source::{Sources, Span};
pub mod ir;
