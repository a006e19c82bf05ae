//! Noticing that a model's files have been edited.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// `None` for what is not a file on disk.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub struct Edits(BTreeMap<PathBuf, Stamp>);

impl Edits {
    /// Watches these too. One that is watched already keeps its stamp, so an edit made since is not lost.
    pub fn watch(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.0.entry(path).or_insert_with_key(|path| stamp(path));
        }
    }

    /// Whether any file has changed since the last call.
    pub fn take(&mut self) -> bool {
        let mut is_edited = false;
        for (path, known) in &mut self.0 {
            is_edited |= std::mem::replace(known, stamp(path)) != *known;
        }
        is_edited
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok().filter(|metadata| metadata.is_file())?;
    Some((metadata.modified().ok()?, metadata.len()))
}
