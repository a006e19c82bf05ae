//! Files that a command is asked to write.

use std::io;
use std::path::{Path, PathBuf};

use tenet::Error;
use tenet::files::cause;

/// Refuses a path that leads to one of `inputs`, by any name or link, or to some other model.
pub fn spare_inputs(path: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    if !path.is_file() {
        return Ok(());
    }
    // Opening a pipe to compare it could block.
    let is_same = |input: &&PathBuf| input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
    let victim = match inputs.iter().find(is_same) {
        Some(input) => format!("`{}`, which the model reads", input.display()),
        None if path.extension().is_some_and(|extension| extension == "tenet") => "a model".into(),
        None => return Ok(()),
    };
    Err(Error::invalid(format!("writing to `{}` would overwrite {victim}", path.display()))
        .help("choose another file"))
}

/// A sentence that names a file and says why it could not be written.
pub fn unwritable(path: &Path, error: &io::Error) -> String {
    let cause = if error.kind() == io::ErrorKind::NotFound {
        "its folder does not exist".into()
    } else {
        cause(error)
    };
    format!("cannot write `{}`: {cause}", path.display())
}
