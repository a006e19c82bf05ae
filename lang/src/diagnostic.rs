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
        let primary = self.span.map(|span| (span, self.label.as_str(), AnnotationKind::Primary));
        let others =
            self.others.iter().map(|other| (other.span, other.text.as_str(), AnnotationKind::Context));
        let group = Group::with_title(level.primary_title(&self.title)).elements(
            gather(sources, primary.into_iter().chain(others))
                .iter()
                .map(|(file, marks)| excerpt(file, marks)),
        );
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(notes.chain(help))])
    }
}

type Mark<'a> = (Span, &'a str, AnnotationKind);

/// Sorts marks into excerpts. A long line is trimmed around all of its excerpt's marks, so those that are
/// far to the side of the first get another.
fn gather<'a>(
    sources: &'a Sources,
    marks: impl Iterator<Item = Mark<'a>>,
) -> Vec<(&'a SourceFile, Vec<Mark<'a>>)> {
    const WIDEST: usize = 200;
    let mut excerpts: Vec<(&SourceFile, Vec<Mark>)> = Vec::new();
    for mark in marks {
        let Some(file) = sources.file(mark.0.file) else { continue };
        let column = |span: Span| (span.start as usize).saturating_sub(file.line_start(span.start as usize));
        let is_near =
            |span: Span| span.file == mark.0.file && column(span).abs_diff(column(mark.0)) <= WIDEST;
        match excerpts.iter_mut().find(|(_, marks)| is_near(marks[0].0)) {
            Some((_, marks)) => marks.push(mark),
            None => excerpts.push((file, vec![mark])),
        }
    }
    excerpts
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_trimmed_around_each_mark() {
        let mut sources = Sources::new();
        let file = sources.add("long.tenet", format!("first {} last", "é ".repeat(10_000)));
        let end = sources.file(file).unwrap().text.len();
        let error =
            Diagnostic::error("wrong", Span::new(file, 0..5)).also(Span::new(file, end - 4..end), "here");
        let text = error.render(&sources, false);
        assert!(text.contains("first") && text.contains("last") && text.len() < 1_000, "{text}");
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        let names = ["bearing", "range", "x"];
        assert_eq!(did_you_mean("baering", names).as_deref(), Some("bearing"));
        assert_eq!(did_you_mean("Range", names).as_deref(), Some("range"));
        assert_eq!(did_you_mean("speed", names), None);
        assert_eq!(did_you_mean("y", names), None);
    }
}
