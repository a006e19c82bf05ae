//! The one error type.

use std::{fmt, io};

use tenet_lang::{Diagnostic, Sources};

/// Why something could not be done, with the sources that its excerpts come from.
#[derive(Clone)]
pub struct Error {
    pub kind: ErrorKind,
    /// Empty where there is nothing to say.
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The call, the model or a data file is wrong.
    Invalid,
    /// A run or a query failed, or its output could not be written.
    Failed,
    /// The user pressed Ctrl-C.
    Interrupted,
    /// Nothing reads the output any more.
    Closed,
}

impl ErrorKind {
    /// The status that the program ends with.
    pub fn exit_status(self) -> u8 {
        match self {
            ErrorKind::Closed => 0,
            ErrorKind::Failed => 1,
            ErrorKind::Invalid => 2,
            ErrorKind::Interrupted => 130,
        }
    }
}

impl Error {
    /// An error whose diagnostics point into `sources`.
    pub fn new(
        kind: ErrorKind,
        sources: &Sources,
        diagnostics: impl IntoIterator<Item = Diagnostic>,
    ) -> Error {
        Error { kind, diagnostics: diagnostics.into_iter().collect(), sources: sources.clone() }
    }

    /// A wrong call.
    pub fn invalid(title: impl Into<String>) -> Error {
        Diagnostic::unplaced(title).into()
    }

    /// A failure that has no place in the source.
    pub fn failed(title: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Failed, ..Error::invalid(title) }
    }

    /// Says what to do about the last diagnostic.
    pub fn help(mut self, text: impl Into<String>) -> Error {
        if let Some(last) = self.diagnostics.last_mut() {
            last.help = Some(text.into());
        }
        self
    }

    /// Every message with its excerpts, without a final line end.
    pub fn render(&self, colour: bool) -> String {
        let messages = self.diagnostics.iter().map(|diagnostic| diagnostic.render(&self.sources, colour));
        messages.collect::<Vec<_>>().join("\n\n")
    }
}

/// An error that needs no words.
impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Error {
        Error::new(kind, &Sources::new(), [])
    }
}

/// A wrong call, told by a diagnostic that has no place.
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::new(ErrorKind::Invalid, &Sources::new(), [diagnostic])
    }
}

/// A failure to write to standard output. An error of any other file must name that file.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::Closed.into(),
            _ => Error::failed(format!("cannot write the output: {}", crate::files::cause(&error))),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.diagnostics.is_empty() {
            write!(out, "{:?}", self.kind)
        } else {
            out.write_str(&self.render(false))
        }
    }
}

/// The same as [`fmt::Display`], so that `unwrap` and `?` in `main` show the excerpt.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
