//! Tenet's executor and incremental Datalog reasoner.
//!
//! A [`Library`] is a checked program made ready to run. A [`Machine`] runs its code and keeps its rules up to
//! date for one agent at a time, which it sees only through a [`Host`].

mod bits;
mod compile;
mod evaluate;
mod fault;
mod host;
mod library;
mod limits;
mod machine;
mod mind;
mod names;
mod plan;
pub mod proof;
pub mod random;
mod roster;
mod seq;
mod shape;
mod texts;
mod theory;
mod toil;
mod unforeseen;
mod value;
mod values;
mod watch;

pub use bits::Bits;
pub use compile::{deeper, negative};
pub use evaluate::{Due, Holdings, Lessons, Outline, PreparedQuery};
pub use fault::{Fault, Outcome};
pub use host::{Command, Content, Ending, Host, Output, Post, Sightings};
pub use library::Library;
pub use limits::Limits;
pub use machine::Machine;
pub use mind::{Appearance, Beliefs, Mind};
pub use names::Names;
pub use roster::{NONE, Roster, THE_WORLD};
pub use seq::Seq;
pub use shape::{offsets, places_where};
pub use texts::Texts;
pub use theory::Theory;
pub use unforeseen::Unforeseen;
pub use value::{Time, Value};
pub use values::Values;
pub use watch::{Change, Lens, Watch};
