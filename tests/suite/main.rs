//! The tests that drive the `tenet` program: one binary, with a module per topic.

mod cases;
mod files;
#[cfg(unix)]
mod process;
mod query;
mod run;
mod docs;
mod support;
mod trace;
