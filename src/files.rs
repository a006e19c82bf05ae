//! A model's files on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tenet_lang::diagnostic::did_you_mean;
use tenet_lang::ir::{DataFile, Program};
use tenet_lang::syntax::limits::MAX_FILE_BYTES;
use tenet_lang::{Files, SourceFile};

/// Reads source files from the file system.
#[derive(Debug)]
pub struct Disk;

impl Files for Disk {
    fn read(&mut self, importer: Option<&str>, path: &str) -> Result<SourceFile, String> {
        if importer.is_some() && path.starts_with("std/") {
            return Err(format!(
                "there is no `{path}` in the built-in library, which is empty in this version; \
                 for a file of your own, write `./{path}`"
            ));
        }
        let path = importer.map_or_else(|| path.into(), |importer| beside(importer, path));
        let text = without_lone_returns(read_limited(&path, MAX_FILE_BYTES, "source file")?);
        // A pipe has no canonical path.
        let identity = fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
        let name = path.display().to_string();
        Ok(SourceFile { identity: identity.display().to_string(), name, text })
    }
}

/// Where `path` is, when the source file named `writer` mentions it.
pub fn beside(writer: &str, path: &str) -> PathBuf {
    Path::new(writer).parent().unwrap_or(Path::new("")).join(path).components().collect()
}

/// Where a data file is.
pub fn data_path(program: &Program, file: &DataFile) -> PathBuf {
    beside(program.sources.location(file.span).name, &file.path)
}

/// What went wrong, in words fit for the end of a sentence.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_lowercase()
}

/// A sentence that names a file and says why it could not be read.
pub fn unreadable(path: &Path, error: &io::Error) -> String {
    let name = path.display();
    if path.is_dir() {
        return format!("`{name}` is a directory, not a file");
    }
    match (error.kind(), similar_file(path)) {
        (io::ErrorKind::NotFound, Some(meant)) => {
            format!("there is no file `{name}`; did you mean `{}`?", meant.display())
        }
        (io::ErrorKind::NotFound, None) => format!("there is no file `{name}`"),
        _ => format!("cannot read `{name}`: {}", cause(error)),
    }
}

/// The text of a `kind` of file that has at most `limit` bytes.
pub(crate) fn read_limited(path: &Path, limit: usize, kind: &str) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() > limit {
        let (name, limit) = (path.display(), limit >> 20);
        return Err(format!("`{name}` is larger than {limit} MiB, the limit for a {kind}"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        format!("`{}` is not UTF-8 text, from line {line} on; save it as UTF-8", path.display())
    })
}

/// A CR by itself ends a line too. Otherwise the first `//` would hide the rest of such a file.
fn without_lone_returns(text: String) -> String {
    if !text.contains('\r') {
        return text;
    }
    text.split("\r\n").map(|line| line.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

fn similar_file(path: &Path) -> Option<PathBuf> {
    let with_extension = path.with_added_extension("tenet");
    if with_extension.is_file() {
        return Some(with_extension);
    }
    let folder = Path::new(".").join(path.parent()?);
    let names = fs::read_dir(folder).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let extension = format!(".{}", path.extension()?.to_str()?);
    let stems = names.filter_map(|name| name.strip_suffix(&extension).map(String::from));
    Some(path.with_file_name(did_you_mean(path.file_stem()?.to_str()?, stems)? + &extension))
}
