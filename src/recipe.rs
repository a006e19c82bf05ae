//! All that a model was made from, so that it can be made again with its files gone.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tenet_lang::ir::{DataFile, Program};
use tenet_lang::{Files, Options, SourceFile};

use crate::files::{Disk, data_path};

/// A part of version 1 of the checkpoint format, so its fields never change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// The model's path, as it was given.
    pub model: String,
    pub with: Vec<String>,
    pub set: Vec<(String, String)>,
    pub sources: Vec<Text>,
    pub imports: Vec<Mention>,
    pub data: Vec<Text>,
    pub loads: Vec<Mention>,
}

/// A file as it was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    pub name: String,
    pub text: String,
}

/// The file that a path led to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    /// The name of the source file that has the path, or `None` for the command line.
    pub writer: Option<String>,
    pub path: String,
    pub name: String,
}

fn find<'r>(mentions: &[Mention], texts: &'r [Text], writer: Option<&str>, path: &str) -> Option<&'r Text> {
    let mention = mentions.iter().find(|it| it.writer.as_deref() == writer && it.path == path)?;
    texts.iter().find(|text| text.name == mention.name)
}

impl Recipe {
    pub fn options(&self) -> Options {
        Options { with: self.with.clone(), set: self.set.clone() }
    }

    /// The text of a data file that has been gathered.
    pub fn data_of(&self, program: &Program, file: &DataFile) -> Option<&str> {
        let writer = program.sources.location(file.span).name;
        find(&self.loads, &self.data, Some(writer), &file.path).map(|data| data.text.as_str())
    }

    /// Where its files were.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.sources.iter().chain(&self.data).map(|file| file.name.clone().into())
    }
}

/// Hands out the files of a recipe, and adds those that it lacks from the disk.
pub(crate) struct Gatherer {
    pub recipe: Recipe,
    /// How many of the recipe's sources came from a checkpoint. What those mention is never sought on the disk.
    saved: usize,
    /// The `--with` files that may be read, beside the model's own.
    arguments: Vec<String>,
    /// That of each source that was read from the disk.
    identities: Vec<String>,
}

impl Gatherer {
    pub fn of_model(model: &str, options: &Options) -> Gatherer {
        let Options { with, set } = options.clone();
        let arguments = with.iter().cloned().chain([model.into()]).collect();
        let recipe = Recipe { model: model.into(), with, set, ..Recipe::default() };
        Gatherer { recipe, saved: 0, arguments, identities: Vec::new() }
    }

    /// A checkpoint's recipe, with more files to import.
    pub fn of_saved(mut recipe: Recipe, with: &[String]) -> Result<Gatherer, String> {
        for path in with {
            match find(&recipe.imports, &recipe.sources, None, path) {
                Some(saved) if Disk.read(None, path).is_ok_and(|file| file.text != saved.text) => {
                    return Err(changed(path));
                }
                Some(_) => {}
                None => recipe.with.push(path.clone()),
            }
        }
        Ok(Gatherer { saved: recipe.sources.len(), recipe, arguments: with.to_vec(), identities: Vec::new() })
    }

    /// Whether the source file with this name came from a checkpoint.
    pub fn is_saved(&self, name: &str) -> bool {
        self.recipe.sources[..self.saved].iter().any(|source| source.name == name)
    }

    pub fn gather_data(&mut self, program: &Program, file: &DataFile) -> Result<(), String> {
        if self.recipe.data_of(program, file).is_some() {
            return Ok(());
        }
        let (writer, path) = (program.sources.location(file.span).name, data_path(program, file));
        let name = path.display().to_string();
        if self.is_saved(writer) {
            return Err(lost(&file.path));
        }
        if self.recipe.data.iter().all(|data| data.name != name) {
            self.recipe.data.push(Text { name: name.clone(), text: crate::data::read_file(&path)? });
        }
        self.recipe.loads.push(Mention { writer: Some(writer.into()), path: file.path.clone(), name });
        Ok(())
    }

    /// The source that a file on the disk is: one that was read by another path, a saved one, or a new one.
    fn admit(&mut self, file: SourceFile) -> Result<usize, String> {
        let sources = &mut self.recipe.sources;
        let read = self.identities.iter().position(|it| *it == file.identity).map(|index| self.saved + index);
        if let Some(known) = read.or_else(|| sources[..self.saved].iter().position(|it| it.text == file.text))
        {
            return Ok(known);
        }
        if sources.iter().any(|source| source.name == file.name) {
            return Err(changed(&file.name));
        }
        self.identities.push(file.identity);
        sources.push(Text { name: file.name, text: file.text });
        Ok(sources.len() - 1)
    }
}

impl Files for Gatherer {
    fn read(&mut self, importer: Option<&str>, path: &str) -> Result<SourceFile, String> {
        let Text { name, text } = match find(&self.recipe.imports, &self.recipe.sources, importer, path) {
            Some(known) => known.clone(),
            None if importer.map_or(!self.arguments.iter().any(|it| it == path), |it| self.is_saved(it)) => {
                return Err(lost(path));
            }
            None => {
                let index = self.admit(Disk.read(importer, path)?)?;
                let source = self.recipe.sources[index].clone();
                let (writer, name) = (importer.map(String::from), source.name.clone());
                self.recipe.imports.push(Mention { writer, path: path.into(), name });
                source
            }
        };
        Ok(SourceFile { identity: name.clone(), name, text })
    }
}

fn lost(path: &str) -> String {
    format!("the checkpoint is damaged: it lacks `{path}`")
}

fn changed(name: &str) -> String {
    format!(
        "`{name}` has changed since the checkpoint, which holds its own copy; put the new rules in another file"
    )
}
