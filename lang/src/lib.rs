//! Tenet's front end: source text to a checked program.

pub mod ast;
pub mod diagnostic;
pub mod source;

pub use diagnostic::{Diagnostic, Severity};
pub use source::{Sources, Span};
