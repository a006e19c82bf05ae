//! The data files that a model names in `load` and `spawn … from`.

use tenet_kernel::Data;
use tenet_lang::Diagnostic;
use tenet_lang::ir::Program;

/// Reads every data file of a program.
pub fn read(_program: &Program) -> Result<Data, Vec<Diagnostic>> {
    Ok(Data::default())
}
