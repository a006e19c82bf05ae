//! The models among the project's cases compile, without warnings, unless they are meant to fail `check`.
#![expect(clippy::disallowed_methods, reason = "the cases are files")]

use std::fs;
use std::path::{Path, PathBuf};

use tenet_lang::{Files, Options, SourceFile, compile};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

struct Disk;

impl Files for Disk {
    fn read(&mut self, importer: Option<&str>, path: &str) -> Result<SourceFile, String> {
        let path = match importer {
            _ if path.starts_with("std/") => root().join(path).with_extension("tenet"),
            Some(importer) => Path::new(importer).with_file_name(path),
            None => path.into(),
        };
        let name = fs::canonicalize(path).map_err(|error| error.to_string())?.display().to_string();
        let text = fs::read_to_string(&name).map_err(|error| error.to_string())?;
        Ok(SourceFile { identity: name.clone(), name, text })
    }
}

fn models_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(root().join("tests/cases").join(folder)).unwrap();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "tenet"))
}

#[test]
fn cases_compile_unless_they_are_meant_not_to() {
    let models: Vec<_> = ["core", "worlds"].into_iter().flat_map(models_in).collect();
    assert!(models.len() >= 19, "cases are missing");
    for path in models {
        let text = fs::read_to_string(&path).unwrap();
        let is_faulty = text.contains("//$ check") && text.contains("//! 2");
        let compiled = compile(path.to_str().unwrap(), &mut Disk, &Options::default());
        let told: Vec<_> =
            compiled.diagnostics.iter().map(|one| one.render(&compiled.sources, false)).collect();
        assert_eq!(compiled.model.is_none(), is_faulty, "{}\n{}", path.display(), told.join("\n"));
        assert!(is_faulty || told.is_empty(), "{}", told.join("\n"));
    }
}
