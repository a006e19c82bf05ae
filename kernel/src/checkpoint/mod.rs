//! A run as a logical [`Image`], and back.
//!
//! An image holds only what cannot be derived, under the names that the model gives it. Restoring reads that
//! back (`restore`), and then derives the rest (`rebuild`). An image may come from a damaged file, so
//! restoring checks all that the engine takes for granted.

mod blocks;
pub mod image;
mod messages;
mod metrics;
mod reader;
mod rebuild;
mod restore;
mod save;
mod writer;

pub use image::Image;

/// What in an image does not fit the model, as a sentence.
type Fit<T> = Result<T, String>;

fn require(holds: bool, otherwise: &str) -> Fit<()> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
