//! Tenet's front end: source text to a checked program.

pub mod analysis;
pub mod ast;
mod check;
mod compile;
pub mod diagnostic;
pub mod ir;
pub mod source;
mod statements;
pub mod syntax;

pub use compile::{Compiled, Files, MemoryFiles, Model, Options, SourceFile, compile};
pub use diagnostic::{Diagnostic, Severity};
pub use source::{Sources, Span};
pub use statements::Statements;
