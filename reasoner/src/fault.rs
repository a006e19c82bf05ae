//! Why code stopped short.

use tenet_kb::Word;
use tenet_lang::{Diagnostic, Span};

pub type Outcome<T = Word> = Result<T, Fault>;

/// Boxed, so that an outcome fits in two registers.
#[derive(Clone, Debug)]
pub struct Fault(Box<Cause>);

#[derive(Clone, Debug)]
struct Cause {
    kind: Kind,
    diagnostic: Diagnostic,
    callers: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Error,
    /// A value that does not exist. That fails a literal, and is an error anywhere else.
    Absence,
    /// `die` is unwinding the block.
    Death,
}

const CALLERS_SHOWN: usize = 3;

impl Fault {
    #[cold]
    pub fn new(message: impl Into<String>, span: Span) -> Self {
        Diagnostic::error(message, span).into()
    }

    #[cold]
    pub(crate) fn absence(message: impl Into<String>, span: Span) -> Self {
        Fault::new(message, span).of_kind(Kind::Absence)
    }

    #[cold]
    pub fn death(span: Span) -> Self {
        Fault::new("an agent cannot die before it has started", span).of_kind(Kind::Death)
    }

    pub(crate) fn is_absence(&self) -> bool {
        self.0.kind == Kind::Absence
    }

    pub fn is_death(&self) -> bool {
        self.0.kind == Kind::Death
    }

    /// No literal or block will catch it any more.
    pub(crate) fn into_error(self) -> Self {
        self.of_kind(Kind::Error)
    }

    /// Notes that it came out of a call.
    #[cold]
    pub(crate) fn through_call(mut self, call: Span) -> Self {
        if self.0.callers < CALLERS_SHOWN {
            self.0.callers += 1;
            self.0.diagnostic = self.0.diagnostic.also(call, "called here");
        }
        if self.is_absence() { self.into_error() } else { self }
    }

    pub fn into_diagnostic(self) -> Diagnostic {
        self.0.diagnostic
    }

    fn of_kind(mut self, kind: Kind) -> Self {
        self.0.kind = kind;
        self
    }
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Self {
        Fault(Box::new(Cause { kind: Kind::Error, diagnostic, callers: 0 }))
    }
}

/// Turns a value that does not exist into `None`.
#[inline]
pub(crate) fn if_present<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(fault) if fault.is_absence() => Ok(None),
        Err(fault) => Err(fault),
    }
}
