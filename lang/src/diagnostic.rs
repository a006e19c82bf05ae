//! Errors and warnings as data, and their one renderer.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::{SourceFile, Sources, Span};

/// Whether a [`Diagnostic`] stops the model from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Error,
    Warning,
}

/// Words about one place in the source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// An error or a warning. Diagnostics order by their place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Diagnostic {
    /// The place at fault; `None` for a fault of the model as a whole.
    pub span: Option<Span>,
    pub severity: Severity,
    /// One sentence, in lower case and without a full stop.
    pub title: String,
    /// The words under `span`.
    pub label: String,
    /// Other places that explain the fault.
    pub others: Vec<Label>,
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error at a place.
    pub fn error(title: impl Into<String>, span: Span) -> Diagnostic {
        Diagnostic { span: Some(span), ..Diagnostic::unplaced(title) }
    }

    /// A warning at a place.
    pub fn warning(title: impl Into<String>, span: Span) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(title, span) }
    }

    /// An error that has no place in the source.
    pub fn unplaced(title: impl Into<String>) -> Diagnostic {
        Diagnostic {
            span: None,
            severity: Severity::Error,
            title: title.into(),
            label: String::new(),
            others: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    /// Sets the words under the place at fault.
    pub fn label(mut self, text: impl Into<String>) -> Diagnostic {
        self.label = text.into();
        self
    }

    /// Points at one more place.
    pub fn also(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.others.push(Label { span, text: text.into() });
        self
    }

    /// Adds a note below the excerpt.
    pub fn note(mut self, text: impl Into<String>) -> Diagnostic {
        self.notes.push(text.into());
        self
    }

    /// Says what to do about it.
    pub fn help(mut self, text: impl Into<String>) -> Diagnostic {
        self.help = Some(text.into());
        self
    }

    /// Sets the help to "did you mean …?" if one of the candidates is close to `name`.
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Diagnostic {
        match did_you_mean(name, candidates) {
            Some(meant) => self.help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// Whether this is an error and not a warning.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message with its source excerpts, without a final line end.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.title));
        let primary = self.span.map(|span| (span, self.label.as_str(), AnnotationKind::Primary));
        let others =
            self.others.iter().map(|other| (other.span, other.text.as_str(), AnnotationKind::Context));
        let marks: Vec<Mark> = primary.into_iter().chain(others).collect();
        for (index, &(Span { file, .. }, ..)) in marks.iter().enumerate() {
            let first_of_its_file = marks[..index].iter().all(|mark| mark.0.file != file);
            if let Some(source) = sources.file(file).filter(|_| first_of_its_file) {
                let marks: Vec<Mark> = marks.iter().copied().filter(|mark| mark.0.file == file).collect();
                group = group.element(excerpt(source, &marks));
            }
        }
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(notes.chain(help))])
    }
}

type Mark<'a> = (Span, &'a str, AnnotationKind);

/// Only the marked lines go to the renderer, so that its work does not grow with the file.
fn excerpt<'a>(file: &'a SourceFile, marks: &[Mark<'a>]) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let first = marks.iter().map(|mark| file.line_of(mark.0.start as usize)).min().unwrap_or(0);
    let last = marks.iter().map(|mark| file.line_of(mark.0.end as usize)).max().unwrap_or(0).max(first);
    let base = file.line_range(first).start;
    let text = &file.text[base..file.line_range(last).end];
    let within = |offset: u32| text.floor_char_boundary((offset as usize).saturating_sub(base));
    let annotations = marks.iter().map(|&(span, label, kind)| {
        let bytes = within(span.start)..within(span.end.max(span.start));
        kind.span(bytes).label(Some(label).filter(|label| !label.is_empty()))
    });
    Snippet::source(text).path(&file.name).line_start(first + 1).annotations(annotations)
}

/// The candidate that `name` most likely misspells, if any is close. Ties go to the least.
pub fn did_you_mean<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    const LONGEST_NAME: usize = 100;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let folded = name.to_lowercase();
    let tolerance = (name.chars().count() + 1) / 3;
    let scored = candidates.into_iter().filter_map(|candidate| {
        let candidate = candidate.as_ref();
        if candidate == name || candidate.len().abs_diff(name.len()) > tolerance {
            return None;
        }
        let distance = strsim::osa_distance(&folded, &candidate.to_lowercase());
        (distance <= tolerance).then(|| (distance, candidate.to_owned()))
    });
    scored.min().map(|(_, candidate)| candidate)
}
