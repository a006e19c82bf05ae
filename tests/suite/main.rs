//! The tests that drive the `tenet` program: one binary, with a module per topic.

mod cases;
mod docs;
mod support;
