//! The entry points: from a model's files to its program, and from a query's text to a query.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::check::{self, Setting, Symbols};
use crate::ir::{AgentTypeId, Program, Query};
use crate::{Diagnostic, Sources, Span, analysis, ast, syntax};

/// How long a chain of imports may be.
const DEEPEST_IMPORT: usize = 100;
const STACK_BYTES: usize = 128 << 20;

/// A file as [`Files`] hands it over.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The same for every path to one file, so that it is read only once.
    pub identity: String,
    /// What messages call it, and the `importer` of what it imports.
    pub name: String,
    pub text: String,
}

/// Where a model's text comes from.
pub trait Files {
    /// Reads `path` as the file named `importer` wrote it, or as the user gave it. The error is a sentence
    /// that names the file and the cause.
    fn read(&mut self, importer: Option<&str>, path: &str) -> Result<SourceFile, String>;
}

/// Files held in memory, under paths with `/` between their parts.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    texts: BTreeMap<String, String>,
}

impl MemoryFiles {
    /// No files.
    pub fn new() -> MemoryFiles {
        MemoryFiles::default()
    }

    /// Adds a file.
    pub fn with(mut self, path: &str, text: impl Into<String>) -> MemoryFiles {
        self.texts.insert(resolve(None, path), text.into());
        self
    }
}

impl Files for MemoryFiles {
    fn read(&mut self, importer: Option<&str>, path: &str) -> Result<SourceFile, String> {
        let name = resolve(importer.filter(|_| !path.starts_with("std/") && !path.starts_with('/')), path);
        let text = self.texts.get(&name).ok_or_else(|| format!("there is no file `{name}`"))?.clone();
        Ok(SourceFile { identity: name.clone(), name, text })
    }
}

fn resolve(importer: Option<&str>, path: &str) -> String {
    let mut parts: Vec<&str> = importer.map(|name| name.split('/').collect()).unwrap_or_default();
    parts.pop();
    for part in path.split('/') {
        match part {
            "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// What the user adds to a model from outside.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// More files, imported after the model.
    pub with: Vec<String>,
    /// Names of params, each with the text of its value. The last of one name counts.
    pub set: Vec<(String, String)>,
}

/// The outcome of [`compile`].
#[derive(Debug)]
pub struct Compiled {
    pub sources: Sources,
    /// Errors and warnings, by place.
    pub diagnostics: Vec<Diagnostic>,
    /// Present unless there is an error.
    pub model: Option<Model>,
}

/// A checked model, with the names that a query needs. Clones share it.
#[derive(Clone, Debug)]
pub struct Model {
    program: Arc<Program>,
    pub(crate) symbols: Arc<Symbols>,
}

impl Model {
    /// The checked program.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Checks a query, as an agent of the type `asked` sees things, or as an observer.
    pub fn query(&self, text: &str, asked: Option<AgentTypeId>) -> Result<Query, (Sources, Vec<Diagnostic>)> {
        on_deep_stack(|| self.check_query(text, asked))
    }

    fn check_query(
        &self,
        text: &str,
        asked: Option<AgentTypeId>,
    ) -> Result<Query, (Sources, Vec<Diagnostic>)> {
        let mut sources = self.program.sources.clone();
        let file = sources.add("<query>", text);
        let checked = syntax::parse_condition(file, text)
            .and_then(|query| check::query(&self.program, &self.symbols, &query, asked));
        let mut errors = match checked {
            Ok((locals, search)) => {
                let query = Query { sources: sources.clone(), asked, locals, search };
                let errors = analysis::check_query(&self.program, &query);
                if !errors.iter().any(Diagnostic::is_error) {
                    return Ok(query);
                }
                errors
            }
            Err(errors) => errors,
        };
        tidy(&mut errors);
        Err((sources, errors))
    }
}

/// Reads, parses and checks the model at `path`, with all that it imports.
pub fn compile(path: &str, files: &mut dyn Files, options: &Options) -> Compiled {
    on_deep_stack(|| check_files(path, files, options))
}

/// The passes recurse over trees as deep as the limits on source text allow, whatever thread calls them.
pub(crate) fn on_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES, work)
}

fn check_files(path: &str, files: &mut dyn Files, options: &Options) -> Compiled {
    let mut loader = Loader::new(files);
    for path in [path].into_iter().chain(options.with.iter().map(String::as_str)) {
        loader.load(None, path, 0);
    }
    let Loader { mut sources, items, mut diagnostics, .. } = loader;
    let incomplete = !diagnostics.is_empty();
    let settings: Vec<_> = options.set.iter().map(|(name, text)| setting(&mut sources, name, text)).collect();
    let (mut program, symbols) = check::model(&items, &settings, incomplete, &mut diagnostics);
    program.sources = sources.clone();
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(analysis::analyse(&mut program));
        diagnostics.extend(check::early_reads(&program));
    }
    tidy(&mut diagnostics);
    let sound = !diagnostics.iter().any(Diagnostic::is_error);
    let model = sound.then(|| Model { program: Arc::new(program), symbols: Arc::new(symbols) });
    Compiled { sources, diagnostics, model }
}

fn setting(sources: &mut Sources, name: &str, text: &str) -> Setting {
    let file = sources.add(format!("--set {name}"), text);
    let span = Span::new(file, 0..text.len());
    Setting { name: name.into(), text: text.into(), span, parsed: syntax::parse_expression(file, text) }
}

pub(crate) fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort();
    diagnostics.dedup_by(|a, b| a.span == b.span && a.title == b.title);
}

/// Gathers the items of all files, each import's in its place.
struct Loader<'a> {
    files: &'a mut dyn Files,
    read: BTreeSet<String>,
    sources: Sources,
    items: Vec<ast::Item>,
    diagnostics: Vec<Diagnostic>,
}

impl Loader<'_> {
    fn new(files: &mut dyn Files) -> Loader<'_> {
        let sources = Sources::new();
        Loader { files, read: BTreeSet::new(), sources, items: Vec::new(), diagnostics: Vec::new() }
    }

    fn load(&mut self, importer: Option<(&str, Span)>, path: &str, depth: usize) {
        let read = if depth > DEEPEST_IMPORT {
            Err(format!("imports nest more than {DEEPEST_IMPORT} deep"))
        } else {
            self.files.read(importer.map(|(name, _)| name), path)
        };
        match read {
            Ok(file) if self.read.insert(file.identity.clone()) => self.take(file, depth),
            Ok(_) => {}
            Err(cause) => {
                let span = importer.map(|(_, span)| span);
                self.diagnostics.push(Diagnostic { span, ..Diagnostic::unplaced(cause) });
            }
        }
    }

    fn take(&mut self, file: SourceFile, depth: usize) {
        let (tree, errors) = syntax::parse_file(self.sources.add(&file.name, &file.text), &file.text);
        self.diagnostics.extend(errors);
        for item in tree.items {
            match &item.kind {
                ast::ItemKind::Import(path) => {
                    self.load(Some((&file.name, path.span)), &path.text, depth + 1)
                }
                _ => self.items.push(item),
            }
        }
    }
}
