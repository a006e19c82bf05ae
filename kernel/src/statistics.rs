//! The summaries behind `tally` and `gauge`. Their memory is bounded, and they use only arithmetic that
//! gives the same bits on every platform.

mod gauge;
mod sketch;
mod tally;

pub use gauge::Gauge;
pub use sketch::Sketch;
pub use tally::{Kept, Tally};
