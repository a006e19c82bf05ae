//! All that the program prints or writes.

pub mod destination;
pub mod json;
pub mod progress;
pub mod proof;
pub mod results;
pub mod rows;
pub mod save;
pub mod table;
pub mod terminal;
pub mod trace;

/// `1 event`, `2 events`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
