//! Persistent relations and knowledge bases. This crate knows no rules.
//!
//! Everything here is a value: a clone is a snapshot, costs the same whatever the size, and shares all
//! that neither copy changes afterwards.
//!
//! From the bottom up: a [`Word`] is a scalar, [`Rows`] is a sorted set of rows, a [`Table`] is such a set
//! with its indexes, and [`Knowledge`] is the tables of one holder: what an agent believes, or what is true.

mod batch;
mod delta;
mod knowledge;
mod prefetch;
mod rows;
mod run;
mod stored;
mod table;
mod word;

pub use batch::Batch;
pub use delta::Delta;
pub use knowledge::{Knowledge, Slot};
pub use prefetch::prefetch;
pub use rows::{Rows, Scan};
pub use stored::{FOREVER, Pattern, STAMP_WIDTH, Stamp, StoredShape};
pub use table::{Order, Table};
pub use word::{Row, Word, from_float, row_from, row_of, same_words, to_float};
