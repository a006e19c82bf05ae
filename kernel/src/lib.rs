//! Tenet's discrete-event kernel.
//!
//! A [`Blueprint`] is a checked program made ready to run, and a [`Simulation`] is one run of it. Everything
//! happens at a [`Tag`]. In each round the agents take a step each, independently, and the world goes last.
//! The reasoner decides which lists are active and which `when`s are due; the kernel fires them. Only committed
//! [`Record`]s leave it.

mod agent;
mod agent_map;
mod beliefs;
mod blueprint;
mod card;
mod checkpoint;
mod contrast;
mod data;
mod digest;
mod gallery;
mod host;
mod instance;
mod intervention;
mod kind;
mod ladder;
mod message;
mod metrics;
mod observe;
mod outside;
mod populate;
mod queue;
mod record;
mod round;
mod simulation;
mod state;
mod statistics;
mod step;
mod tag;
mod undo;
mod why;

pub use agent::{Cause, Flip};
pub use beliefs::{Belief, Extent, History, Loss, Omitted, Selection, Source, Spell};
pub use blueprint::Blueprint;
pub use card::{Activity, AgentSnapshot, Card, Pending};
pub use checkpoint::{Image, image};
pub use contrast::Contrast;
pub use data::{Data, Sheet};
pub use intervention::Intervention;
pub use observe::{Answer, Measure, Question, Summary};
pub use record::{AgentId, Applied, Happening, Input, Record, StatePhase};
pub use simulation::{Bound, Failure, Halt, Settings, Simulation};
pub use tag::Tag;
pub use tenet_reasoner::{Limits, Time, Value, proof};
