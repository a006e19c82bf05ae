//! The `tenet` program.

mod cli;
mod output;
mod repl;

use std::process::ExitCode;
use std::thread;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A model's calls nest on this stack. Only the part that is used takes memory.
const STACK_BYTES: usize = 512 << 20;

fn main() -> ExitCode {
    match thread::Builder::new().name("tenet".into()).stack_size(STACK_BYTES).spawn(cli::main) {
        Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        // The address space or the number of threads is limited.
        Err(_) => cli::main(),
    }
}
