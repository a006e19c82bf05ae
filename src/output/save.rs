//! `run --save`.

use std::path::{self, Path, PathBuf};

use tenet::checkpoint::{self, is_checkpoint};
use tenet::{Error, Run};

use super::destination::{spare_inputs, unwritable};
use super::terminal;

/// A place where a checkpoint may be written.
pub struct Save(PathBuf);

impl Save {
    /// Finds fault with the path before the run, whose work would be lost. A checkpoint may be replaced, even the
    /// one that the run goes on from.
    pub fn plan(path: &Path, run: &Run, trace: Option<&Path>) -> Result<Save, Error> {
        if !is_checkpoint(path) {
            spare_inputs(path, &run.inputs)?;
        }
        if trace.is_some_and(|trace| are_the_same(trace, path)) {
            return Err(Error::invalid(format!("`--save` and `--trace` both name `{}`", path.display())));
        }
        checkpoint::try_writing(path).map_err(|error| Error::invalid(unwritable(path, &error)))?;
        Ok(Save(path.into()))
    }

    /// After a failure it leaves the file as it was.
    pub fn write(self, run: &Run) -> Result<(), Error> {
        let Save(path) = self;
        let Ok(bytes) = run.checkpoint() else {
            terminal::note(&format!("the run failed, so `{}` is not written", path.display()));
            return Ok(());
        };
        checkpoint::replace(&path, &bytes).map_err(|error| Error::failed(unwritable(&path, &error)))?;
        terminal::note(&format!("saved the run at {} to `{}`", run.simulation.now(), path.display()));
        Ok(())
    }
}

/// Neither need exist.
fn are_the_same(a: &Path, b: &Path) -> bool {
    let place = |path: &Path| {
        let path = path.canonicalize().or_else(|_| path::absolute(path)).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    place(a).is_some_and(|a| Some(a) == place(b))
}
