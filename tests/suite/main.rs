//! The tests that drive the `tenet` program: one binary, with a module per topic.

mod beliefs;
mod cases;
mod checkpoints;
mod data;
mod docs;
mod files;
#[cfg(unix)]
mod process;
mod proofs;
mod query;
mod repl;
mod repl_support;
mod resume;
mod run;
mod support;
mod time_travel;
mod trace;
mod why;
